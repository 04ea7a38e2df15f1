/*
 * write.c
 *	  The SQL functions that write to a metastore.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/parsenodes.h"
#include "tcop/utility.h"

#include "api/args.h"
#include "metastore/metastore.h"
#include "write/write.h"

PG_FUNCTION_INFO_V1(skewprune_create_metastore);
PG_FUNCTION_INFO_V1(skewprune_add_table);
PG_FUNCTION_INFO_V1(skewprune_add_partitions);
PG_FUNCTION_INFO_V1(skewprune_add_partitions_in_batches);
PG_FUNCTION_INFO_V1(skewprune_alter_partitions);
PG_FUNCTION_INFO_V1(skewprune_drop_partitions);

static void
report_batch(const WriteProgress *progress)
{
	ereport(NOTICE, errmsg("%lld of %lld partitions done, %lld added",
						   (long long) progress->done, (long long) progress->total,
						   (long long) progress->changed));
}

/* The arguments that add_partitions and add_partitions_in_batches share. */
static WriteOptions
add_options(FunctionCallInfo fcinfo)
{
	arg_require(fcinfo, 1, "if_not_exists");
	arg_require(fcinfo, 2, "without_events");
	return (WriteOptions){.schema = arg_text_or_null(fcinfo, 3),
						  .without_events = PG_GETARG_BOOL(2),
						  .is_direct = true,
						  .may_be_done = PG_GETARG_BOOL(1)};
}

/* Writes the spec in the first argument, and returns how many partitions changed. */
static Datum
write_partitions(FunctionCallInfo fcinfo, ChangeAction action, WriteOptions options)
{
	PreventCommandIfReadOnly(psprintf("%s_partitions()", change_action_names[action]));
	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	if (action != ACTION_ADD && predicate_was_misspelt())
		ereport(
			ERROR, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
			errmsg("cannot %s partitions that a misspelled predicate may have selected",
				   change_action_names[action]),
			errdetail(
				"This statement has compared a partition key with a constant that is not written as its values are."),
			errhint(
				"Correct the predicate.  If it is meant, store the spec in an earlier statement."));
	PG_RETURN_INT64(
		write_plan(plan_for_partitions(action, PG_GETARG_DATUM(0)), &options));
}

Datum
skewprune_create_metastore(PG_FUNCTION_ARGS)
{
	metastore_create(PG_ARGISNULL(0) ? metastore_setting : arg_text_or_null(fcinfo, 0),
					 arg_text_or_null(fcinfo, 1));
	PG_RETURN_VOID();
}

Datum
skewprune_add_table(PG_FUNCTION_ARGS)
{
	WriteOptions options = {.schema = arg_text_or_null(fcinfo, 2), .is_direct = true};

	PreventCommandIfReadOnly("add_table()");
	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	arg_require(fcinfo, 3, "without_events");
	options.without_events = PG_GETARG_BOOL(3);
	write_plan(plan_for_new_table(PG_GETARG_DATUM(0),
								  params_from_jsonb(arg_jsonb_or_null(fcinfo, 1))),
			   &options);
	PG_RETURN_VOID();
}

Datum
skewprune_add_partitions(PG_FUNCTION_ARGS)
{
	return write_partitions(fcinfo, ACTION_ADD, add_options(fcinfo));
}

Datum
skewprune_add_partitions_in_batches(PG_FUNCTION_ARGS)
{
	WriteOptions options = add_options(fcinfo);
	Datum spec;

	PreventCommandIfReadOnly("add_partitions_in_batches()");
	options.batch_size = arg_size(fcinfo, 4, "batch_size");
	if (castNode(CallContext, fcinfo->context)->atomic)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_TRANSACTION_TERMINATION),
			errmsg(
				"add_partitions_in_batches() cannot run inside a transaction block or a function"),
			errdetail("It commits each batch."),
			errhint("Call it by itself, or use add_partitions()."));

	if (PG_ARGISNULL(0))
		PG_RETURN_VOID();

	/* A toasted value may be gone after a commit. */
	spec = PointerGetDatum(PG_DETOAST_DATUM_COPY(PG_GETARG_DATUM(0)));
	options.report_batch = report_batch;
	write_plan(plan_for_partitions(ACTION_ADD, spec), &options);
	PG_RETURN_VOID();
}

Datum
skewprune_alter_partitions(PG_FUNCTION_ARGS)
{
	return write_partitions(
		fcinfo, ACTION_ALTER,
		(WriteOptions){arg_text_or_null(fcinfo, 1), .is_direct = true});
}

Datum
skewprune_drop_partitions(PG_FUNCTION_ARGS)
{
	arg_require(fcinfo, 1, "if_exists");
	arg_require(fcinfo, 2, "allow_all");
	return write_partitions(fcinfo, ACTION_DROP,
							(WriteOptions){arg_text_or_null(fcinfo, 3),
										   .is_direct = true,
										   .may_be_done = PG_GETARG_BOOL(1),
										   .may_empty = PG_GETARG_BOOL(2)});
}
