/*
 * spec_migrate.c
 *	  Moving, renaming and comparing specs.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "port/pg_bitutils.h"
#include "utils/builtins.h"
#include "utils/datetime.h"
#include "utils/json.h"

#include "api/args.h"
#include "api/spec_migrate.h"
#include "api/storage_cache.h"
#include "base/chars.h"
#include "base/compat.h"
#include "base/lazy.h"
#include "hive/path.h"
#include "spec/compare.h"

typedef enum DiffColumn
{
	DIFF_NAME,
	DIFF_CHANGE,
	DIFF_A_VALUE,
	DIFF_B_VALUE
} DiffColumn;

typedef struct DiffSide
{
	const Partition *partition; /* NULL if this side lacks it */
	int nkeys;
	StorageCache *storage;
} DiffSide;

typedef struct DiffStream
{
	RowStream stream;
	SpecDiff *diff;
	ColumnSet wanted;
	ChangeSet unreported; /* of the current name */
	DiffSide a;
	DiffSide b;
} DiffStream;

static const char *const change_names[] = {
	[CHANGE_LOCATION] = "location",		[CHANGE_STORAGE] = "storage",
	[CHANGE_PARAMETERS] = "parameters", [CHANGE_TIMES] = "times",
	[CHANGE_WRITE_ID] = "write_id",		[CHANGE_ONLY_A] = "only_a",
	[CHANGE_ONLY_B] = "only_b",
};

PG_FUNCTION_INFO_V1(skewprune_relocate_path);
PG_FUNCTION_INFO_V1(skewprune_relocate);
PG_FUNCTION_INFO_V1(skewprune_retarget);
PG_FUNCTION_INFO_V1(skewprune_diff_specs);

/* An empty prefix is more likely an unset variable than a wish for "/". */
const char *
arg_prefix(FunctionCallInfo fcinfo, int n, const char *name)
{
	const char *prefix = arg_text(fcinfo, n, name);

	if (prefix[0] == '\0')
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must not be empty", name),
				errhint("The top of a file system is \"/\"."));
	return prefix;
}

Datum
skewprune_relocate_path(PG_FUNCTION_ARGS)
{
	return CStringGetTextDatum(path_relocate(arg_text(fcinfo, 0, "path"),
											 arg_prefix(fcinfo, 1, "old_prefix"),
											 arg_prefix(fcinfo, 2, "new_prefix")));
}

Datum
skewprune_relocate(PG_FUNCTION_ARGS)
{
	return spec_relocate(spec_open(PG_GETARG_DATUM(0)),
						 arg_prefix(fcinfo, 1, "old_prefix"),
						 arg_prefix(fcinfo, 2, "new_prefix"));
}

Datum
skewprune_retarget(PG_FUNCTION_ARGS)
{
	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	return spec_retarget(spec_open(PG_GETARG_DATUM(0)), arg_text_or_null(fcinfo, 3),
						 arg_text_or_null(fcinfo, 1), arg_text_or_null(fcinfo, 2));
}

/* In UTC, so that the result does not depend on the session. */
static void
write_time(StringInfo out, int64 seconds)
{
	const int utc = 0;
	Datum time;
	bool is_null;

	row_set_time(&time, &is_null, 0, seconds);
	json_write_string(
		out, is_null ? NULL : JsonEncodeDateTime(NULL, time, TIMESTAMPTZOID, &utc));
}

static void
write_times(StringInfo out, const Partition *partition)
{
	appendStringInfoString(out, "\"create_time\":");
	write_time(out, partition->create_time);
	appendStringInfoString(out, ",\"last_access_time\":");
	write_time(out, partition->last_access_time);
}

static void
write_write_id(StringInfo out, int64 write_id)
{
	if (write_id == NO_WRITE_ID)
		json_write_string(out, NULL);
	else
		appendStringInfo(out, "%lld", (long long) write_id);
}

/* What one side says of the field that differs; NULL if it has no such thing. */
static const Jsonb *
side_value(DiffSide *side, SpecChange change)
{
	const Partition *partition = side->partition;
	StringInfoData out;

	if (partition == NULL ||
		(change == CHANGE_LOCATION && partition->location == NULL) ||
		(change == CHANGE_WRITE_ID && partition->write_id == NO_WRITE_ID))
		return NULL;

	initStringInfo(&out);
	switch (change)
	{
		case CHANGE_STORAGE:
			return storage_cache_to_jsonb(side->storage, partition->storage,
										  partition->location);
		case CHANGE_PARAMETERS:
			return params_to_jsonb(partition->params);
		case CHANGE_LOCATION:
			json_write_string(&out, partition->location);
			break;
		case CHANGE_WRITE_ID:
			write_write_id(&out, partition->write_id);
			break;
		case CHANGE_TIMES:
			appendStringInfoChar(&out, '{');
			write_times(&out, partition);
			appendStringInfoChar(&out, '}');
			break;
		case CHANGE_ONLY_A:
		case CHANGE_ONLY_B:
			appendStringInfoString(&out, "{\"part_values\":");
			json_write_strings(&out, partition->values, side->nkeys);
			appendStringInfoString(&out, ",\"location\":");
			json_write_string(&out, partition->location);
			appendStringInfoString(&out, ",\"parameters\":");
			params_write_json(&out, partition->params);
			appendStringInfoString(&out, ",\"write_id\":");
			write_write_id(&out, partition->write_id);
			appendStringInfoChar(&out, ',');
			write_times(&out, partition);
			appendStringInfoChar(&out, '}');
			break;
	}
	return json_to_jsonb(out.data);
}

static bool
next_difference(RowStream *stream, Datum *values, bool *nulls)
{
	DiffStream *rows = (DiffStream *) stream;
	SpecChange change;

	if (rows->unreported == 0)
		rows->unreported =
			spec_diff_next(rows->diff, &rows->a.partition, &rows->b.partition);
	if (rows->unreported == 0)
		return false;
	change = pg_rightmost_one_pos32(rows->unreported);
	rows->unreported &= ~CHANGE_BIT(change);

	row_set_text(values, nulls, DIFF_NAME,
				 (change == CHANGE_ONLY_B ? rows->b : rows->a).partition->name);
	row_set_text(values, nulls, DIFF_CHANGE, change_names[change]);
	if (rows->wanted & COLUMN_BIT(DIFF_A_VALUE))
		row_set_jsonb(values, nulls, DIFF_A_VALUE, side_value(&rows->a, change));
	if (rows->wanted & COLUMN_BIT(DIFF_B_VALUE))
		row_set_jsonb(values, nulls, DIFF_B_VALUE, side_value(&rows->b, change));
	return true;
}

static SpecChange
field_named(const char *name)
{
	for (int change = 0; name != NULL && change < CHANGE_ONLY_A; change++)
		if (pg_strcasecmp(name, change_names[change]) == 0)
			return change;
	ereport(
		ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		errmsg("cannot ignore \"%s\"", name != NULL ? chars_excerpt(name) : "NULL"),
		errhint(
			"The fields are \"location\", \"storage\", \"parameters\", \"times\" and \"write_id\"."));
}

static RowStream *
open_diff_specs(FunctionCallInfo fcinfo, ColumnSet wanted)
{
	Strings ignore = arg_strings(fcinfo, 2, "ignore");
	ChangeSet fields = ALL_FIELD_CHANGES;
	bool has_values = wanted & (COLUMN_BIT(DIFF_A_VALUE) | COLUMN_BIT(DIFF_B_VALUE));
	DiffStream *rows;
	Spec *a;
	Spec *b;

	for (int i = 0; i < ignore.count; i++)
		fields &= ~CHANGE_BIT(field_named(ignore.items[i]));
	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		return NULL;
	a = spec_open(PG_GETARG_DATUM(0));
	b = spec_open(PG_GETARG_DATUM(1));

	rows = palloc(sizeof(DiffStream));
	*rows = (DiffStream){
		.stream = {next_difference},
		.diff = spec_diff_open(a, b, fields,
							   has_values ? PARTITION_ALL & ~PARTITION_STORAGE : 0),
		.wanted = wanted,
		.a = {NULL, spec_table(a)->nkeys, storage_cache_create()},
		.b = {NULL, spec_table(b)->nkeys, storage_cache_create()}};
	return &rows->stream;
}

Datum
skewprune_diff_specs(PG_FUNCTION_ARGS)
{
	return lazy_rows(fcinfo, open_diff_specs);
}
