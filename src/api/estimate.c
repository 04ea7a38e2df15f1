/*
 * estimate.c
 *	  The planner support function of all our set-returning functions.
 *
 * It estimates their rows from the arguments that are constants.  It evaluates
 * no other argument, not even a stable one: in partitions(table_spec(...)) that
 * would list the table twice.  Nor does it read a metastore.  Where it has no
 * answer, the function's ROWS applies.
 */
#include "postgres.h"

#include <math.h>

#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "api/estimate.h"
#include "base/compat.h"
#include "spec/prune.h"
#include "spec/spec.h"

PG_FUNCTION_INFO_V1(skewprune_lazy_support);

#define NO_ESTIMATE (-1.0)

/* Planning must stay cheap beside running.  Larger input is not looked into. */
#define MAX_PREDICATE_SIZE 2048
#define MAX_PRUNED_VALUES 1000

/* The share that such a predicate, or one that is no constant, is taken to select. */
#define UNKNOWN_SELECTIVITY 0.1

/* The argument, if it is a constant and not null. */
static Const *
constant_argument(List *args, int n)
{
	Node *arg = list_nth(args, n);

	return IsA(arg, Const) && !((Const *) arg)->constisnull ? (Const *) arg : NULL;
}

/* The second argument, which may be NULL.  Returns false if it is not to be used. */
static bool
known_predicate(List *args, const char **predicate)
{
	Const *arg = constant_argument(args, 1);

	*predicate = arg != NULL ? TextDatumGetCString(arg->constvalue) : NULL;
	return IsA(lsecond(args), Const) &&
		   (arg == NULL || strlen(*predicate) <= MAX_PREDICATE_SIZE);
}

static double
estimate_partitions(Datum value, List *args)
{
	Spec *spec = spec_open(value);
	const char *predicate;

	if (!known_predicate(args, &predicate))
		return spec_estimate_rows(spec, NULL) * UNKNOWN_SELECTIVITY;
	return spec_estimate_rows(
		spec, predicate_compile_filter(predicate, DIALECT_HIVEQL, spec_table(spec)));
}

/* Most partitions are not list-bucketed, and give one row. */
static double
estimate_prune_spec(Datum value, List *args)
{
	Spec *spec = spec_open(value);
	const char *predicate;

	if (!known_predicate(args, &predicate))
		return spec_estimate_rows(spec, NULL) * UNKNOWN_SELECTIVITY;
	return spec_estimate_rows(
		spec, table_pruner_filter(table_pruner_for_spec(spec, predicate)));
}

/* The rows are batches of partitions, whose size is argument n. */
static double
estimate_batches(Datum value, List *args, int n)
{
	Const *size = constant_argument(args, n);

	if (size == NULL || DatumGetInt32(size->constvalue) < 1)
		return NO_ESTIMATE;
	return ceil(spec_estimate_rows(spec_open(value), NULL) /
				DatumGetInt32(size->constvalue));
}

static double
estimate_split_spec(Datum value, List *args)
{
	return estimate_batches(value, args, 1);
}

static double
estimate_ddl(Datum value, List *args)
{
	return estimate_batches(value, args, 2);
}

static double
estimate_dimensions(Datum value, List *args)
{
	return skew_open(value)->ncolumns;
}

static double
estimate_cells(Datum value, List *args)
{
	SkewInfo *skew = skew_open(value);
	double cells = 1;

	for (int column = 0; column < skew->ncolumns; column++)
		cells *= skew_element_count(skew, column) + 1.0;
	return cells;
}

static double
estimate_explain_prune(Datum value, List *args)
{
	return skew_open(value)->nvalues + 1.0;
}

static double
estimate_prune(Datum value, List *args)
{
	SkewLayout layout = skew_layout(skew_open(value), NULL);
	double directories = layout.skew->nvalues + 1.0;
	const char *predicate;

	if (!known_predicate(args, &predicate))
		return directories * UNKNOWN_SELECTIVITY;
	if (layout.skew->nvalues > MAX_PRUNED_VALUES)
		return predicate != NULL ? directories * UNKNOWN_SELECTIVITY : directories;
	return skew_select(&layout, skew_compile(layout.skew, predicate),
					   SELECT_DIRECTORIES)
		->count;
}

/* A caller who gives max_parts expects about that many. */
static double
estimate_listing(Datum db_name, List *args)
{
	Const *max_parts = constant_argument(args, 3);

	return max_parts != NULL ? (double) DatumGetInt64(max_parts->constvalue)
							 : NO_ESTIMATE;
}

/* Each is given the function's first argument, and all of them. */
static const struct
{
	const char *function;
	double (*estimate)(Datum first, List *args);
} estimators[] = {
	{"explain_prune", estimate_explain_prune},
	{"list_partition_names", estimate_listing},
	{"list_partitions", estimate_listing},
	{"partition_names", estimate_partitions},
	{"partition_spec_to_ddl", estimate_ddl},
	{"partitions", estimate_partitions},
	{"prune", estimate_prune},
	{"prune_spec", estimate_prune_spec},
	{"skew_cells", estimate_cells},
	{"skew_dimensions", estimate_dimensions},
	{"split_spec", estimate_split_spec},
};

static double
estimate_call(const FuncExpr *call)
{
	const char *name = get_func_name(call->funcid);
	Const *first = constant_argument(call->args, 0);

	for (size_t i = 0; first != NULL && i < lengthof(estimators); i++)
	{
		if (strcmp(name, estimators[i].function) == 0)
			return estimators[i].estimate(first->constvalue, call->args);
	}
	return NO_ESTIMATE;
}

Datum
skewprune_lazy_support(PG_FUNCTION_ARGS)
{
	SupportRequestRows *request = (SupportRequestRows *) PG_GETARG_POINTER(0);
	MemoryContext scratch;
	MemoryContext caller;
	double rows;

	if (!IsA(request, SupportRequestRows) || request->node == NULL ||
		!IsA(request->node, FuncExpr))
		PG_RETURN_POINTER(NULL);

	scratch = AllocSetContextCreate(CurrentMemoryContext, "skewprune estimate",
									ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(scratch);
	rows = estimate_call((FuncExpr *) request->node);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);

	if (rows < 0)
		PG_RETURN_POINTER(NULL);
	request->rows = clamp_row_est(rows);
	PG_RETURN_POINTER(request);
}
