/*
 * views.c
 *	  create_views, and the functions that the views call.
 *
 * The views pass whatever the metastore holds, so a damaged value must give NULL
 * and never an error.  Each function that returns free text masks its secrets.
 * Views that 0.2.0 made call some of these, and may come back in a dump.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/stratnum.h"
#include "access/table.h"
#include "catalog/pg_largeobject.h"
#include "catalog/pg_largeobject_metadata.h"
#include "utils/fmgroids.h"

#include "api/args.h"
#include "api/views.h"
#include "base/chars.h"
#include "hive/secrets.h"
#include "hive/table_kind.h"
#include "report/report.h"

/* The large objects of one partition get their numbers at about the same moment. */
#define NEAR_OIDS 100

#define TEXT_ARG(n) arg_text_or_null(fcinfo, n)

/* Defines the SQL entry point of a function whose result is this string, or NULL. */
#define TEXT_FUNCTION(name, result) \
	PG_FUNCTION_INFO_V1(name); \
	Datum name(PG_FUNCTION_ARGS) \
	{ \
		return return_text(fcinfo, result); \
	} \
	extern int no_such_variable

PG_FUNCTION_INFO_V1(skewprune_create_views);
PG_FUNCTION_INFO_V1(skewprune_replace_view);
PG_FUNCTION_INFO_V1(skewprune_view_has_large_objects);
PG_FUNCTION_INFO_V1(skewprune_view_is_large_object);
PG_FUNCTION_INFO_V1(skewprune_view_count);
PG_FUNCTION_INFO_V1(skewprune_view_time);
PG_FUNCTION_INFO_V1(skewprune_view_part_values);
PG_FUNCTION_INFO_V1(skewprune_view_parameters);
PG_FUNCTION_INFO_V1(skewprune_view_open_format);
PG_FUNCTION_INFO_V1(skewprune_view_is_transactional);
PG_FUNCTION_INFO_V1(skewprune_view_bucket_count);
PG_FUNCTION_INFO_V1(skewprune_view_bucket_columns);
PG_FUNCTION_INFO_V1(skewprune_view_table_count);
PG_FUNCTION_INFO_V1(skewprune_view_key_types);
PG_FUNCTION_INFO_V1(skewprune_view_spark_columns);

static Datum
return_text(FunctionCallInfo fcinfo, const char *text)
{
	fcinfo->isnull = text == NULL;
	return text != NULL ? CStringGetTextDatum(text) : 0;
}

static Datum
return_statistic(FunctionCallInfo fcinfo, int64 statistic)
{
	fcinfo->isnull = statistic == NO_STATISTIC;
	return Int64GetDatum(statistic);
}

Datum
skewprune_create_views(PG_FUNCTION_ARGS)
{
	const char *view_schema = arg_text(fcinfo, 0, "view_schema");

	views_create(metastore_open(TEXT_ARG(1)), view_schema);
	PG_RETURN_VOID();
}

/* For the scripts that update the extension. */
Datum
skewprune_replace_view(PG_FUNCTION_ARGS)
{
	views_replace(metastore_open(arg_text(fcinfo, 2, "metastore")),
				  arg_text(fcinfo, 1, "name"), PG_GETARG_OID(0));
	PG_RETURN_VOID();
}

/*
 * Large objects.  Some builds of Hive store their numbers in place of parameters (see
 * read/fetch.c).  A view could read them only with its reader's rights, so it
 * shows NULL.
 */

/* Does this database have a large object with this number or a higher one? */
static bool
has_large_objects_from(Oid least)
{
	Relation objects = table_open(LargeObjectMetadataRelationId, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	bool found;

	ScanKeyInit(&key, Anum_pg_largeobject_metadata_oid, BTGreaterEqualStrategyNumber,
				F_OIDGE, ObjectIdGetDatum(least));
	scan =
		systable_beginscan(objects, LargeObjectMetadataOidIndexId, true, NULL, 1, &key);
	found = HeapTupleIsValid(systable_getnext(scan));
	systable_endscan(scan);
	table_close(objects, AccessShareLock);
	return found;
}

Datum
skewprune_view_has_large_objects(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(has_large_objects_from(InvalidOid));
}

/* The limit spares a lookup for each row where all objects' numbers are lower. */
static ObjectStore *
local_store(FunctionCallInfo fcinfo)
{
	ObjectStore *store = fcinfo->flinfo->fn_extra;

	if (store == NULL)
	{
		store = fcinfo->flinfo->fn_extra =
			MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(ObjectStore));
		if (has_large_objects_from(InvalidOid))
			store->limit = has_large_objects_from(BILLION) ? OID_MAX : BILLION;
	}
	return store;
}

static bool
large_object_exists(ObjectStore *store, Oid oid)
{
	Metastore *remote = store->metastore;

	return OidIsValid(oid) && oid <= store->limit &&
		   (remote != NULL ? remote->ops->read_large_object(remote, oid, NULL)
						   : LargeObjectExists(oid));
}

bool
view_is_large_object(ObjectStore *store, const char *last_ddl_time, const char *value)
{
	Oid time = statistics_as_oid(last_ddl_time);
	Oid other = statistics_as_oid(value);

	if (value != NULL && !OidIsValid(other))
		return false;
	if (last_ddl_time == NULL)
		return large_object_exists(store, other);
	return OidIsValid(time) &&
		   (time < BILLION ||
			(time != other && Max(time, other) - Min(time, other) < NEAR_OIDS) ||
			large_object_exists(store, time));
}

Datum
skewprune_view_is_large_object(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(view_is_large_object(local_store(fcinfo), TEXT_ARG(0), NULL));
}

Params
view_hide_large_objects(ObjectStore *store, Params params)
{
	const char *time = params_get(params, LAST_DDL_TIME_PARAM);
	bool are_numbers = false;

	params.count = Max(params.count, 0);
	for (int i = 0; i < params.count; i++)
	{
		const char *value = params.items[i].value;

		if (value != NULL && !OidIsValid(statistics_as_oid(value)))
			return params;
		are_numbers |= view_is_large_object(store, time, value);
	}
	for (int i = 0; i < params.count && are_numbers; i++)
		params.items[i].value = NULL;
	return params;
}

/* The parameters in the first argument. */
static Params
arg_params(FunctionCallInfo fcinfo)
{
	return view_hide_large_objects(local_store(fcinfo),
								   params_from_jsonb(arg_jsonb_or_null(fcinfo, 0)));
}

/*
 * Figures and times
 */

/*
 * The fourth argument is the size if rows are counted, and otherwise NULL.  Only
 * view_figure has the fifth, which is the partition's transient_lastDdlTime.
 */
Datum
skewprune_view_count(PG_FUNCTION_ARGS)
{
	const char *hive = TEXT_ARG(0);
	const char *spark = TEXT_ARG(1);
	KeyValue provider = {PROVIDER_PARAM, TEXT_ARG(2)};
	bool spark_first =
		provider.value != NULL && engine_spark_provider((Params){1, &provider}) != NULL;
	bool has_data = !PG_ARGISNULL(3) && PG_GETARG_INT64(3) > 0;

	if (PG_NARGS() > 4 && view_is_large_object(local_store(fcinfo), TEXT_ARG(4),
											   hive != NULL ? hive : spark))
		PG_RETURN_NULL();
	return return_statistic(fcinfo,
							statistics_choose(hive, spark, spark_first, has_data));
}

Datum
skewprune_view_time(PG_FUNCTION_ARGS)
{
	Datum time;

	row_set_time(
		&time, &fcinfo->isnull, 0,
		statistics_last_change(TEXT_ARG(0), PG_ARGISNULL(1) ? 0 : PG_GETARG_INT64(1)));
	return time;
}

/*
 * Text
 */

TEXT_FUNCTION(skewprune_view_mask, secrets_mask(TEXT_ARG(0)));
TEXT_FUNCTION(skewprune_view_comment,
			  secrets_mask(engine_comment(arg_params(fcinfo), TEXT_ARG(1))));
TEXT_FUNCTION(skewprune_view_query, secrets_mask(engine_query(TEXT_ARG(0))));
TEXT_FUNCTION(skewprune_view_partition_name, secrets_mask_partition_name(TEXT_ARG(0)));
TEXT_FUNCTION(skewprune_view_parameter,
			  PG_ARGISNULL(0)
				  ? NULL
				  : secrets_mask_parameter((KeyValue){TEXT_ARG(0), TEXT_ARG(1)}));

/* Unlike lower(), this does not depend on a collation. */
TEXT_FUNCTION(skewprune_view_lower, chars_lower_or_null(TEXT_ARG(0)));

void *
view_lower_names(Strings names)
{
	for (int i = 0; i < names.count; i++)
		names.items[i] = chars_lower_or_null(names.items[i]);
	return DatumGetPointer(strings_to_array(names.items, names.count));
}

void *
view_part_values(const char *name)
{
	NameLevel levels[MAX_PARTITION_KEYS];
	const char *values[MAX_PARTITION_KEYS];
	int count = name != NULL
					? name_parse_stored(secrets_mask_partition_name(name), levels)
					: -1;

	for (int i = 0; i < count; i++)
		values[i] = levels[i].value;
	return count >= 0 ? DatumGetPointer(strings_to_array(values, count)) : NULL;
}

Datum
skewprune_view_part_values(PG_FUNCTION_ARGS)
{
	void *values = view_part_values(TEXT_ARG(0));

	fcinfo->isnull = values == NULL;
	PG_RETURN_POINTER(values);
}

Datum
skewprune_view_parameters(PG_FUNCTION_ARGS)
{
	PG_RETURN_JSONB_P(params_to_jsonb(secrets_mask_parameters(arg_params(fcinfo))));
}

/*
 * What a table is
 */

/* The class of an unknown format is free text too. */
TEXT_FUNCTION(skewprune_view_format,
			  secrets_mask(file_format_name(arg_params(fcinfo), TEXT_ARG(1),
											TEXT_ARG(2))));

/* The second argument holds the table's input format and serde. */
Datum
skewprune_view_open_format(PG_FUNCTION_ARGS)
{
	Strings classes = arg_strings(fcinfo, 1, "classes");
	TableKinds kinds = table_classify(NULL, arg_params(fcinfo),
									  classes.count > 0 ? classes.items[0] : NULL,
									  classes.count > 1 ? classes.items[1] : NULL);

	return return_text(fcinfo, table_kind_format(kinds & TABLE_IS_OPEN_FORMAT));
}

Datum
skewprune_view_is_transactional(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL((table_classify(NULL, arg_params(fcinfo), NULL, NULL) &
					TABLE_IS_TRANSACTIONAL) != 0);
}

Datum
skewprune_view_bucket_count(PG_FUNCTION_ARGS)
{
	int count = engine_bucket_count(arg_params(fcinfo),
									PG_ARGISNULL(1) ? 0 : PG_GETARG_INT64(1));

	fcinfo->isnull = count == 0;
	PG_RETURN_INT32(count);
}

Datum
skewprune_view_bucket_columns(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(view_lower_names(
		engine_bucket_columns(arg_params(fcinfo), arg_strings(fcinfo, 1, "names"))));
}

/* The table with the arguments (parameters, location, serde_path), without stubs. */
static TableInfo
arg_located_table(FunctionCallInfo fcinfo)
{
	TableInfo table = {
		.table_name = "", .params = arg_params(fcinfo), .root = TEXT_ARG(1)};

	engine_replace_root(&table,
						(Params){1, &(KeyValue){SERDE_PATH_PARAM, TEXT_ARG(2)}});
	return table;
}

TEXT_FUNCTION(skewprune_view_location, secrets_mask(arg_located_table(fcinfo).root));

Datum
skewprune_view_table_count(PG_FUNCTION_ARGS)
{
	TableInfo table = arg_located_table(fcinfo);
	Statistics statistics = statistics_of_table(&table);
	const char *wanted = TEXT_ARG(3);

	return return_statistic(fcinfo,
							chars_equal(wanted, "files")   ? statistics.files
							: chars_equal(wanted, "rows")  ? statistics.rows
							: chars_equal(wanted, "bytes") ? statistics.bytes
							: chars_equal(wanted, "time") && statistics.last_change > 0
								? statistics.last_change
								: NO_STATISTIC);
}

/* The table with the arguments (parameters, key_names, key_types), without stubs. */
static TableInfo
arg_keyed_table(FunctionCallInfo fcinfo)
{
	TableInfo table = {.params = arg_params(fcinfo)};

	table_info_set_keys(&table, arg_strings(fcinfo, 1, "key_names"),
						arg_strings(fcinfo, 2, "key_types"));
	engine_replace_stubs(&table);
	return table;
}

Datum
skewprune_view_key_types(PG_FUNCTION_ARGS)
{
	TableInfo table = arg_keyed_table(fcinfo);

	return strings_to_array(table.key_types, table.nkeys);
}

/* A JSON object for each column.  Only view_engine_columns has a view's text. */
Datum
skewprune_view_spark_columns(PG_FUNCTION_ARGS)
{
	TableInfo table = arg_keyed_table(fcinfo);
	List *columns = engine_columns(&table, PG_NARGS() > 3 ? TEXT_ARG(3) : NULL);
	ArrayBuildState *array = initArrayResult(JSONBOID, CurrentMemoryContext, false);

	foreach_ptr(const EngineColumn, it, columns)
	{
		KeyValue members[] = {{"comment", secrets_mask(it->column.comment)},
							  {"is_key", it->is_key ? "true" : "false"},
							  {"name", chars_lower(it->column.name)},
							  {"ordinal", psprintf("%d", array->nelems + 1)},
							  {"type", it->column.type}};

		accumArrayResult(
			array,
			JsonbPGetDatum(params_to_jsonb((Params){lengthof(members), members})),
			false, JSONBOID, CurrentMemoryContext);
	}
	return makeArrayResult(array, CurrentMemoryContext);
}
