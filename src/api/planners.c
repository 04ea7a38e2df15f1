/*
 * planners.c
 *	  The SQL functions that plan a move, a retention, a repair, a copy or a change
 *	  to one table.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "api/args.h"
#include "api/change_row.h"
#include "api/metastore_arg.h"
#include "base/chars.h"
#include "hive/path.h"
#include "plan/plan.h"

static RowStream *
open_relocation_changes(FunctionCallInfo fcinfo, ColumnSet wanted)
{
	const char *old_prefix = arg_prefix(fcinfo, 0, "old_prefix");
	const char *new_prefix = arg_absolute_path(fcinfo, 1, "new_prefix");
	CatalogScan scan =
		arg_catalog(fcinfo, 3, arg_text_or_null(fcinfo, 2), NULL, TABLE_WHOLE);

	return change_rows(plan_relocation(&scan, old_prefix, new_prefix, false),
					   metastore_schema(scan.metastore));
}

LAZY_FUNCTION(skewprune_relocation_changes, open_relocation_changes);

static RowStream *
open_retention_changes(FunctionCallInfo fcinfo, ColumnSet wanted)
{
	CatalogScan scan;

	arg_require(fcinfo, 0, "older_than");
	if (PG_ARGISNULL(1))
		ereport(
			ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
			errmsg("db_name must not be null"),
			errhint("For several databases, give policy_changes() a row for each."));
	scan = arg_catalog(fcinfo, 4, arg_text_or_null(fcinfo, 1),
					   arg_text_or_null(fcinfo, 2), TABLE_WHOLE);
	return change_rows(
		plan_retention(&scan, PG_GETARG_DATEADT(0), arg_text_or_null(fcinfo, 3)),
		metastore_schema(scan.metastore));
}

LAZY_FUNCTION(skewprune_retention_changes, open_retention_changes);

static RowStream *
open_repair_changes(FunctionCallInfo fcinfo, ColumnSet wanted)
{
	const char *listed_root = arg_absolute_path(fcinfo, 1, "listed_root");
	TimestampTz listed_at = PG_GETARG_TIMESTAMPTZ(2);
	CatalogScan scan;

	/* A bare scheme would claim that every bucket or cluster was listed. */
	if (listed_root[0] != '/' &&
		strcspn(listed_root, ":") + 1 == path_trimmed_length(listed_root) &&
		strncmp(listed_root, "file:", strlen("file:")) != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("listed_root \"%s\" names no host or bucket",
					   chars_excerpt(listed_root)),
				errhint("Repair one at a time."));
	arg_require(fcinfo, 0, "listing");
	scan = arg_catalog(fcinfo, 4, arg_text_or_null(fcinfo, 3), NULL, TABLE_WHOLE);
	return change_rows(plan_repair(&scan, PG_GETARG_OID(0), listed_root,
								   PG_ARGISNULL(2) ? NULL : &listed_at),
					   metastore_schema(scan.metastore));
}

LAZY_FUNCTION(skewprune_repair_changes, open_repair_changes);

static RowStream *
open_policy_changes(FunctionCallInfo fcinfo, ColumnSet wanted)
{
	CatalogScan scan = arg_catalog(fcinfo, 2, NULL, NULL, TABLE_WHOLE);

	arg_require(fcinfo, 0, "policies");
	arg_require(fcinfo, 1, "as_of");
	if (DATE_NOT_FINITE(PG_GETARG_DATEADT(1)))
		ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
				errmsg("as_of must be finite"));
	return change_rows(plan_policies(&scan, PG_GETARG_OID(0), PG_GETARG_DATEADT(1)),
					   metastore_schema(scan.metastore));
}

LAZY_FUNCTION(skewprune_policy_changes, open_policy_changes);

static RowStream *
open_table_changes(FunctionCallInfo fcinfo, ColumnSet wanted)
{
	CatalogScan scan = arg_catalog(fcinfo, 5, arg_text(fcinfo, 0, "db_name"),
								   arg_text(fcinfo, 1, "table_name"), TABLE_WHOLE);
	const char *owner = arg_text_or_null(fcinfo, 2);
	bool external = PG_GETARG_BOOL(4);

	if (owner != NULL && owner[strspn(owner, " ")] == '\0')
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("owner must not be empty"));
	return change_rows(plan_table_alter(&scan, owner,
										params_from_jsonb(arg_jsonb_or_null(fcinfo, 3)),
										PG_ARGISNULL(4) ? NULL : &external),
					   metastore_schema(scan.metastore));
}

LAZY_FUNCTION(skewprune_table_changes, open_table_changes);

static RowStream *
open_drop_table_changes(FunctionCallInfo fcinfo, ColumnSet wanted)
{
	CatalogScan scan = arg_catalog(fcinfo, 2, arg_text(fcinfo, 0, "db_name"),
								   arg_text(fcinfo, 1, "table_name"), TABLE_WHOLE);

	return change_rows(plan_table_drop(&scan), metastore_schema(scan.metastore));
}

LAZY_FUNCTION(skewprune_drop_table_changes, open_drop_table_changes);

/* A NULL flag is off, since each of them widens the change. */
static RowStream *
open_copy_changes(FunctionCallInfo fcinfo, ColumnSet wanted)
{
	Metastore *source = metastore_open(arg_text(fcinfo, 0, "source"));
	Metastore *target = metastore_open(arg_text(fcinfo, 1, "target"));
	const char *catalog_name = arg_text_or_null(fcinfo, 7);
	CopyOptions options = {.catalog_name = catalog_name != NULL
											   ? chars_lower(catalog_name)
											   : DEFAULT_CATALOG,
						   .db_name = chars_lower_or_null(arg_text_or_null(fcinfo, 2)),
						   .takeover = !PG_ARGISNULL(3) && PG_GETARG_BOOL(3),
						   .drop_missing = !PG_ARGISNULL(4) && PG_GETARG_BOOL(4)};

	if (!PG_ARGISNULL(5) || !PG_ARGISNULL(6))
	{
		options.old_prefix = arg_prefix(fcinfo, 5, "old_prefix");
		options.new_prefix = arg_absolute_path(fcinfo, 6, "new_prefix");
	}
	if (source->identity == target->identity)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("metastore \"%s\" is both the source and the target",
				   metastore_schema(source)),
			errhint(
				"create_metastore() makes a new target.  To move a metastore's own locations, use relocation_changes()."));
	return change_rows(
		copy_plan(copy_read_metastore(source, options.catalog_name, options.db_name),
				  target, &options),
		metastore_schema(target));
}

LAZY_FUNCTION(skewprune_copy_changes, open_copy_changes);
