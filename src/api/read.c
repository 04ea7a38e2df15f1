/*
 * read.c
 *	  The SQL functions that list a metastore's tables and partitions.
 */
#include "postgres.h"

#include "api/args.h"
#include "api/metastore_arg.h"
#include "api/sinks.h"

PG_FUNCTION_INFO_V1(skewprune_table_template);
PG_FUNCTION_INFO_V1(skewprune_table_spec);

/* The arguments of the three list_partition functions. */
enum
{
	ARG_DB_NAME,
	ARG_TABLE_NAME,
	ARG_PREDICATE,
	ARG_MAX_PARTS,
	ARG_DIALECT,
	ARG_METASTORE,
	ARG_CATALOG_NAME,
	ARG_MAX_SPEC_SIZE
};

/* The columns of list_tables. */
enum
{
	TABLES_DB_NAME,
	TABLES_TABLE_NAME,
	TABLES_TABLE_TYPE,
	TABLES_LOCATION,
	TABLES_KEY_NAMES,
	TABLES_KEY_TYPES,
	TABLES_PARAMETERS
};

typedef struct TableRows
{
	RowStream stream;
	CatalogScan scan;
	ColumnSet wanted;
} TableRows;

static bool
next_table_row(RowStream *stream, Datum *values, bool *nulls)
{
	TableRows *rows = (TableRows *) stream;
	const MetastoreTable *table;

	if (!catalog_scan_next_table(&rows->scan))
		return false;
	table = rows->scan.table;
	row_set_text(values, nulls, TABLES_DB_NAME, table->info.db_name);
	row_set_text(values, nulls, TABLES_TABLE_NAME, table->info.table_name);
	row_set_text(values, nulls, TABLES_TABLE_TYPE, table->table_type);
	row_set_text(values, nulls, TABLES_LOCATION, table->info.root);
	values[TABLES_KEY_NAMES] =
		strings_to_array(table->info.key_names, table->info.nkeys);
	values[TABLES_KEY_TYPES] =
		strings_to_array(table->info.key_types, table->info.nkeys);
	if (rows->wanted & COLUMN_BIT(TABLES_PARAMETERS))
		row_set_jsonb(values, nulls, TABLES_PARAMETERS,
					  params_to_jsonb(table->info.params));
	return true;
}

static RowStream *
open_tables(FunctionCallInfo fcinfo, ColumnSet wanted)
{
	TableRows *rows = palloc(sizeof(TableRows));
	ColumnSet summary = COLUMN_BIT(TABLES_LOCATION) | COLUMN_BIT(TABLES_PARAMETERS);

	rows->stream.next = next_table_row;
	rows->wanted = wanted;
	rows->scan = arg_catalog(fcinfo, 1, arg_text_or_null(fcinfo, 0), NULL,
							 (wanted & summary) ? TABLE_SUMMARY : TABLE_KEYS);
	return &rows->stream;
}

LAZY_FUNCTION(skewprune_list_tables, open_tables);

static PartitionSource *
listed_partitions(FunctionCallInfo fcinfo, TableDetail detail, PartitionFields fields)
{
	PredicateDialect dialect =
		predicate_dialect(arg_text(fcinfo, ARG_DIALECT, "dialect"));
	Metastore *metastore;
	MetastoreTable *table = arg_table(fcinfo, ARG_METASTORE, detail, &metastore);
	Predicate *filter = predicate_compile_filter(
		arg_text_or_null(fcinfo, ARG_PREDICATE), dialect, &table->info);

	return metastore_scan_partitions(
		metastore, table, filter, fields,
		PG_ARGISNULL(ARG_MAX_PARTS) ? -1 : PG_GETARG_INT64(ARG_MAX_PARTS));
}

static RowStream *
open_partitions(FunctionCallInfo fcinfo, ColumnSet wanted)
{
	return partition_rows(
		listed_partitions(fcinfo, TABLE_KEYS, partition_row_fields(wanted)), wanted);
}

LAZY_FUNCTION(skewprune_list_partitions, open_partitions);

static RowStream *
open_partition_names(FunctionCallInfo fcinfo, ColumnSet wanted)
{
	return partition_name_rows(
		listed_partitions(fcinfo, TABLE_KEYS, PARTITION_NAME_ONLY));
}

LAZY_FUNCTION(skewprune_list_partition_names, open_partition_names);

static RowStream *
open_partition_specs(FunctionCallInfo fcinfo, ColumnSet wanted)
{
	return split_rows(listed_partitions(fcinfo, TABLE_WHOLE, PARTITION_ALL),
					  arg_size(fcinfo, ARG_MAX_SPEC_SIZE, "max_spec_size"));
}

LAZY_FUNCTION(skewprune_list_partition_specs, open_partition_specs);

Datum
skewprune_table_template(PG_FUNCTION_ARGS)
{
	Metastore *metastore;
	MetastoreTable *table = arg_table(fcinfo, 2, TABLE_WHOLE, &metastore);

	return spec_builder_finish(spec_builder_create(&table->info), SPEC_SHARED_SD);
}

Datum
skewprune_table_spec(PG_FUNCTION_ARGS)
{
	Metastore *metastore;
	MetastoreTable *table = arg_table(fcinfo, 3, TABLE_WHOLE, &metastore);
	Predicate *filter = predicate_compile_filter(
		arg_text_or_null(fcinfo, ARG_PREDICATE), DIALECT_HIVEQL, &table->info);

	return spec_from_source(
		metastore_scan_partitions(metastore, table, filter, PARTITION_ALL, -1));
}
