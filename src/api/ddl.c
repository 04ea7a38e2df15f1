/*
 * ddl.c
 *	  The SQL functions that write specs, plans, moves and skew lists as HiveQL.
 */
#include "postgres.h"

#include "api/args.h"
#include "api/change_row.h"
#include "api/metastore_arg.h"
#include "base/queue.h"
#include "ddl/ddl.h"
#include "plan/plan.h"

PG_FUNCTION_INFO_V1(skewprune_skew_info_to_ddl);

/* The rows of relocation_plan: one for each path that moves. */
typedef struct PathRows
{
	RowStream stream;
	ChangeSource *planner;
	const ObjectMove *move;
	Queue lines; /* of that move; each DdlLine is followed by its undo */
	bool has_warned;
} PathRows;

static RowStream *
open_spec_ddl(FunctionCallInfo fcinfo, ColumnSet wanted)
{
	if (PG_ARGISNULL(0))
		return NULL;
	return ddl_of_spec(spec_open(PG_GETARG_DATUM(0)), arg_text(fcinfo, 1, "action"),
					   arg_size(fcinfo, 2, "batch_size"));
}

LAZY_FUNCTION(skewprune_partition_spec_to_ddl, open_spec_ddl);

static CatalogChange
read_lone_step(void *change, int position)
{
	return *(CatalogChange *) change;
}

static RowStream *
open_change_ddl(FunctionCallInfo fcinfo, ColumnSet wanted)
{
	CatalogChange *change = palloc(sizeof(CatalogChange));

	if (PG_ARGISNULL(0))
		return NULL;
	arg_require(fcinfo, 2, "undo");
	*change = change_from_row(PG_GETARG_DATUM(0));
	if (PG_GETARG_BOOL(2))
		*change = change_reverse(change);
	return ddl_of_plan((DdlPlan){1, read_lone_step, change,
								 arg_text(fcinfo, 1, "engine"), false,
								 call_site_state(fcinfo, sizeof(LiveTable))});
}

LAZY_FUNCTION(skewprune_change_to_ddl, open_change_ddl);

static CatalogChange
read_stored_step(void *state, int position)
{
	StoredPlan *stored = state;
	CatalogChange change = stored->plan.read_step(&stored->plan, position);

	if (change.metastore == NULL)
		change.metastore = stored->noted_metastore;
	return change;
}

static RowStream *
open_plan_ddl(FunctionCallInfo fcinfo, ColumnSet wanted)
{
	StoredPlan *stored;

	arg_require(fcinfo, 0, "plan");
	arg_require(fcinfo, 2, "undo");
	stored = stored_plan_from_table(PG_GETARG_OID(0));
	stored->is_reversed = PG_GETARG_BOOL(2);
	return ddl_of_plan((DdlPlan){
		stored->plan.count, read_stored_step, stored, arg_text(fcinfo, 1, "engine"),
		!PG_ARGISNULL(3) && PG_GETARG_BOOL(3), palloc0(sizeof(LiveTable))});
}

LAZY_FUNCTION(skewprune_plan_to_ddl, open_plan_ddl);

static bool
write_next_move(void *state)
{
	PathRows *rows = state;
	List *lines;
	List *undo;

	rows->move = (const ObjectMove *) rows->planner->next(rows->planner);
	if (rows->move == NULL)
		return false;
	lines = ddl_of_move(rows->move, false);
	undo = ddl_of_move(rows->move, true);
	for (int i = 0; i < Min(list_length(lines), list_length(undo)); i++)
	{
		queue_add(&rows->lines, list_nth(lines, i));
		queue_add(&rows->lines, list_nth(undo, i));
	}
	return true;
}

static bool
next_path(RowStream *stream, Datum *values, bool *nulls)
{
	PathRows *rows = (PathRows *) stream;
	const DdlLine *line = queue_next(&rows->lines);
	const Partition *partition;

	if (line == NULL)
		return false;
	if (line->needs_hive && !rows->has_warned)
		ereport(
			WARNING,
			errmsg("only Hive can safely move some tables, such as \"%s\"",
				   table_info_label(rows->move->tables[0])),
			errdetail(SPARK_ERASES),
			errhint("Run the statements in Hive, or get Spark's from plan_to_ddl()."));
	rows->has_warned |= line->needs_hive;
	partition = rows->move->partitions[0];
	row_set_text(values, nulls, 0, line->path_kind);
	row_set_text(values, nulls, 1, rows->move->change.db_name);
	row_set_text(values, nulls, 2, rows->move->change.table_name);
	row_set_text(values, nulls, 3, partition != NULL ? partition->name : NULL);
	row_set_text(values, nulls, 4, line->old_path);
	row_set_text(values, nulls, 5, line->new_path);
	row_set_text(values, nulls, 6, line->text);
	line = queue_next(&rows->lines);
	row_set_text(values, nulls, 7, line->text);
	return true;
}

static RowStream *
open_relocation_plan(FunctionCallInfo fcinfo, ColumnSet wanted)
{
	const char *old_prefix = arg_prefix(fcinfo, 0, "old_prefix");
	const char *new_prefix = arg_absolute_path(fcinfo, 1, "new_prefix");
	PathRows *rows = palloc0(sizeof(PathRows));
	CatalogScan scan =
		arg_catalog(fcinfo, 3, arg_text_or_null(fcinfo, 2), NULL, TABLE_WHOLE);

	rows->stream.next = next_path;
	rows->planner = plan_relocation(&scan, old_prefix, new_prefix, true);
	queue_init(&rows->lines, write_next_move, rows);
	return &rows->stream;
}

LAZY_FUNCTION(skewprune_relocation_plan, open_relocation_plan);

Datum
skewprune_skew_info_to_ddl(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(cstring_to_text(ddl_of_skew(skew_open(PG_GETARG_DATUM(0)))));
}
