/*
 * spec.c
 *	  The type partition_spec, and the SQL functions that make, read and move one.
 */
#include "postgres.h"

#include "libpq/pqformat.h"
#include "utils/builtins.h"

#include "api/args.h"
#include "api/sinks.h"
#include "base/compat.h"
#include "base/row_type.h"
#include "hive/path.h"

PG_FUNCTION_INFO_V1(skewprune_partition_spec_in);
PG_FUNCTION_INFO_V1(skewprune_partition_spec_out);
PG_FUNCTION_INFO_V1(skewprune_partition_spec_recv);
PG_FUNCTION_INFO_V1(skewprune_partition_spec_send);
PG_FUNCTION_INFO_V1(skewprune_partition_spec_from_jsonb);
PG_FUNCTION_INFO_V1(skewprune_partition_spec_to_jsonb);
PG_FUNCTION_INFO_V1(skewprune_partition_spec_eq);
PG_FUNCTION_INFO_V1(skewprune_partition_spec_ne);
PG_FUNCTION_INFO_V1(skewprune_make_partition_spec);
PG_FUNCTION_INFO_V1(skewprune_spec_info);
PG_FUNCTION_INFO_V1(skewprune_relocate_path);
PG_FUNCTION_INFO_V1(skewprune_relocate);
PG_FUNCTION_INFO_V1(skewprune_retarget);

Datum
skewprune_partition_spec_in(PG_FUNCTION_ARGS)
{
	return spec_from_json(PG_GETARG_CSTRING(0));
}

Datum
skewprune_partition_spec_out(PG_FUNCTION_ARGS)
{
	PG_RETURN_CSTRING(spec_to_json(spec_open(PG_GETARG_DATUM(0)), MAX_SPEC_SIZE));
}

Datum
skewprune_partition_spec_recv(PG_FUNCTION_ARGS)
{
	StringInfo message = (StringInfo) PG_GETARG_POINTER(0);
	int length = message->len - message->cursor;

	return spec_receive(pq_getmsgbytes(message, length), length);
}

Datum
skewprune_partition_spec_send(PG_FUNCTION_ARGS)
{
	StringInfoData out;

	pq_begintypsend(&out);
	spec_send(&out, PG_GETARG_DATUM(0));
	PG_RETURN_BYTEA_P(pq_endtypsend(&out));
}

Datum
skewprune_partition_spec_from_jsonb(PG_FUNCTION_ARGS)
{
	return spec_from_json(json_from_jsonb(PG_GETARG_JSONB_P(0)));
}

Datum
skewprune_partition_spec_to_jsonb(PG_FUNCTION_ARGS)
{
	PG_RETURN_JSONB_P(
		json_to_jsonb(spec_to_json(spec_open(PG_GETARG_DATUM(0)), JENTRY_OFFLENMASK)));
}

Datum
skewprune_partition_spec_eq(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(
		spec_equal(spec_open(PG_GETARG_DATUM(0)), spec_open(PG_GETARG_DATUM(1))));
}

Datum
skewprune_partition_spec_ne(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(
		!spec_equal(spec_open(PG_GETARG_DATUM(0)), spec_open(PG_GETARG_DATUM(1))));
}

Datum
skewprune_make_partition_spec(PG_FUNCTION_ARGS)
{
	TableInfo *table = spec_make_table(
		arg_text_or_null(fcinfo, 6), arg_text_or_null(fcinfo, 0),
		arg_text_or_null(fcinfo, 1), arg_strings(fcinfo, 3, "key_names"),
		arg_strings(fcinfo, 4, "key_types"));

	table->root = arg_text_or_null(fcinfo, 2);
	table->storage = storage_cache_from_jsonb(
		storage_cache_create(), arg_jsonb_or_null(fcinfo, 5), table->root);
	return spec_builder_finish(spec_builder_create(table), SPEC_SHARED_SD);
}

Datum
skewprune_spec_info(PG_FUNCTION_ARGS)
{
	const Spec *spec = arg_spec(fcinfo, 0);
	const TableInfo *table = spec_table_identity(spec);
	Datum values[9];
	bool nulls[9] = {0};

	row_set_text(values, nulls, 0, table->catalog_name);
	row_set_text(values, nulls, 1, table->db_name);
	row_set_text(values, nulls, 2, table->table_name);
	row_set_text(values, nulls, 3, spec_kind_name(spec_kind(spec)));
	row_set_text(values, nulls, 4, table->root);
	values[5] = strings_to_array(table->key_names, table->nkeys);
	values[6] = strings_to_array(table->key_types, table->nkeys);
	values[7] = Int64GetDatum(spec_partition_count(spec));
	values[8] = Int32GetDatum(spec_descriptor_count(spec));
	return row_form(call_site_row_type(fcinfo), values, nulls);
}

/* Scans the spec in the first argument, with the filter in the second. */
static PartitionSource *
scan_arguments(FunctionCallInfo fcinfo, PartitionFields fields)
{
	Spec *spec = arg_spec(fcinfo, 0);

	return spec_scan(spec,
					 predicate_compile_filter(arg_text_or_null(fcinfo, 1),
											  DIALECT_HIVEQL, spec_table(spec)),
					 fields);
}

static RowStream *
open_partitions(FunctionCallInfo fcinfo, ColumnSet wanted)
{
	if (PG_ARGISNULL(0))
		return NULL;
	return partition_rows(scan_arguments(fcinfo, partition_row_fields(wanted)), wanted);
}

LAZY_FUNCTION(skewprune_partitions, open_partitions);

static RowStream *
open_partition_names(FunctionCallInfo fcinfo, ColumnSet wanted)
{
	if (PG_ARGISNULL(0))
		return NULL;
	return partition_name_rows(scan_arguments(fcinfo, PARTITION_NAME_ONLY));
}

LAZY_FUNCTION(skewprune_partition_names, open_partition_names);

static RowStream *
open_split_spec(FunctionCallInfo fcinfo, ColumnSet wanted)
{
	if (PG_ARGISNULL(0))
		return NULL;
	return split_rows(spec_scan(arg_spec(fcinfo, 0), NULL, PARTITION_ALL),
					  arg_size(fcinfo, 1, "max_spec_size"));
}

LAZY_FUNCTION(skewprune_split_spec, open_split_spec);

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
