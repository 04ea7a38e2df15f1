/*
 * reports.c
 *	  The SQL functions that report on a metastore.
 */
#include "postgres.h"

#include "api/args.h"
#include "api/metastore_arg.h"
#include "api/sinks.h"
#include "base/chars.h"
#include "hive/table_kind.h"
#include "report/report.h"

/* A stream of rows about many tables. */
typedef struct CatalogRows
{
	RowStream stream;
	CatalogScan scan;
	PartitionFields fields; /* for table_report */
	Checker *checker;
	bool is_for_iceberg;
	uint64 storage_id;	/* of the previous partition */
	IdList from_hive_1; /* the tables to whose partitions it has written */
} CatalogRows;

typedef struct PartitionReportRows
{
	RowStream stream;
	PartitionSource *source;
	PartitionFields fields;
	const char *open_format;
} PartitionReportRows;

/* The fields that each column needs. */
static const PartitionFields table_report_fields[] = {
	[5] = PARTITION_STORAGE, [6] = PARTITION_LOCATION,
	[7] = PARTITION_STORAGE, [8] = PARTITION_PARAMS,
	[9] = PARTITION_PARAMS,	 [10] = PARTITION_PARAMS,
	[11] = PARTITION_PARAMS, [12] = PARTITION_PARAMS,
	[13] = PARTITION_PARAMS, [14] = PARTITION_PARAMS | PARTITION_TIMES,
};
static const PartitionFields partition_report_fields[] = {
	[1] = PARTITION_VALUES,
	[2] = PARTITION_LOCATION,
	[3] = PARTITION_CLASSES,
	[4] = PARTITION_PARAMS,
	[5] = PARTITION_PARAMS,
	[6] = PARTITION_PARAMS,
	[7] = PARTITION_PARAMS | PARTITION_TIMES,
};

static void
row_set_statistic(Datum *values, bool *nulls, int column, int64 statistic)
{
	values[column] = Int64GetDatum(statistic);
	nulls[column] = statistic == NO_STATISTIC;
}

static void
row_set_numeric(Datum *values, bool *nulls, int column, Numeric number)
{
	values[column] = NumericGetDatum(number);
	nulls[column] = number == NULL;
}

static bool
next_table_report(RowStream *stream, Datum *values, bool *nulls)
{
	CatalogRows *rows = (CatalogRows *) stream;
	const MetastoreTable *table;
	TableSummary summary;

	if (!catalog_scan_next_table(&rows->scan))
		return false;
	table = rows->scan.table;
	summary = summarize_table(&rows->scan, rows->fields);

	row_set_text(values, nulls, 0, table->info.db_name);
	row_set_text(values, nulls, 1, table->info.table_name);
	row_set_text(values, nulls, 2, table->table_type);
	row_set_text(values, nulls, 3, table->info.root);
	row_set_statistic(values, nulls, 4, summary.partitions);
	values[5] = Int32GetDatum((int32) summary.descriptors);
	values[6] = Int64GetDatum(summary.outside_root);
	values[7] = Int64GetDatum(summary.list_bucketed);
	values[8] = Int64GetDatum(summary.without_statistics);
	row_set_statistic(values, nulls, 9, summary.files);
	row_set_numeric(values, nulls, 10, summary.rows);
	row_set_numeric(values, nulls, 11, summary.bytes);
	row_set_statistic(values, nulls, 12, summary.largest_bytes);
	row_set_statistic(values, nulls, 13, summary.median_bytes);
	row_set_time(values, nulls, 14, summary.last_change);
	return true;
}

static RowStream *
open_table_report(FunctionCallInfo fcinfo, ColumnSet wanted)
{
	CatalogRows *rows = make_struct(CatalogRows, {next_table_report});

	rows->scan = arg_catalog(fcinfo, 1, arg_text_or_null(fcinfo, 0), NULL, TABLE_WHOLE);
	rows->fields =
		fields_for_columns(wanted, table_report_fields, lengthof(table_report_fields));
	return &rows->stream;
}

LAZY_FUNCTION(skewprune_table_report, open_table_report);

static bool
next_partition_report(RowStream *stream, Datum *values, bool *nulls)
{
	PartitionReportRows *rows = (PartitionReportRows *) stream;
	const TableInfo *table = rows->source->table;
	const Partition *partition = rows->source->next(rows->source);

	if (partition == NULL)
		return false;
	row_set_text(values, nulls, 0, partition->name);
	if (rows->fields & PARTITION_VALUES)
		values[1] = strings_to_array(partition->values, table->nkeys);
	if (rows->fields & PARTITION_LOCATION)
		row_set_text(values, nulls, 2, partition->location);
	if (rows->fields & PARTITION_CLASSES)
		row_set_text(values, nulls, 3,
					 partition_format(table, rows->open_format, rows->source));
	if (rows->fields & PARTITION_PARAMS)
	{
		Statistics statistics =
			statistics_of_partition(table, rows->open_format, partition);

		row_set_statistic(values, nulls, 4, statistics.files);
		row_set_statistic(values, nulls, 5, statistics.rows);
		row_set_statistic(values, nulls, 6, statistics.bytes);
		row_set_time(values, nulls, 7, statistics.last_change);
	}
	return true;
}

static RowStream *
open_partition_report(FunctionCallInfo fcinfo, ColumnSet wanted)
{
	PartitionReportRows *rows =
		make_struct(PartitionReportRows, {next_partition_report});
	Metastore *metastore;
	PartitionFields fields = fields_for_columns(wanted, partition_report_fields,
												lengthof(partition_report_fields));
	bool needs_params = (fields & (PARTITION_CLASSES | PARTITION_PARAMS)) != 0;
	MetastoreTable *table =
		arg_table(fcinfo, 3, needs_params ? TABLE_WHOLE : TABLE_KEYS, &metastore);
	Predicate *filter = predicate_compile_filter(arg_text_or_null(fcinfo, 2),
												 DIALECT_HIVEQL, &table->info);

	rows->fields = fields;
	rows->open_format = needs_params ? table_open_format(&table->info) : NULL;
	rows->source = metastore_scan_partitions(
		metastore, table, filter, rows->fields | PARTITION_EVEN_IF_DAMAGED, -1);
	return &rows->stream;
}

LAZY_FUNCTION(skewprune_partition_report, open_partition_report);

/*
 * The columns that iceberg_inputs has beyond those of check_tables.  A partition comes
 * without its descriptor if the previous one had the same.
 */
static void
put_iceberg_input(CatalogRows *rows, const Partition *partition, Datum *values,
				  bool *nulls)
{
	const MetastoreTable *table = rows->scan.table;

	if (partition != NULL)
	{
		uint64 id = partition->storage != NULL ? partition->storage->id : 0;

		row_set_time(values, nulls, 5, partition->create_time);
		if (id != rows->storage_id)
			row_set_jsonb(values, nulls, 6,
						  storage_to_jsonb(partition->storage, partition->location));
		rows->storage_id = id;
	}
	else
	{
		TableKinds kinds =
			table_kinds(&table->info, table->table_type) & ~TABLE_HAS_PARTITION_GRANTS;
		const char *refusal =
			table_refusal(kinds, USE_PRUNE | USE_MAINTAIN | USE_TAKEOVER);

		row_set_jsonb(values, nulls, 6,
					  storage_to_jsonb(engine_storage(&table->info), table->info.root));
		row_set_text(values, nulls, 7, refusal ? table_refusal_summary(refusal) : NULL);
		values[8] = BoolGetDatum((kinds & TABLE_CANNOT_MIGRATE) == 0);
		values[9] = BoolGetDatum(id_list_has(rows->from_hive_1, table->table_id));
		nulls[8] = nulls[9] = false;
		rows->storage_id = 0;
	}
}

static bool
next_problem(RowStream *stream, Datum *values, bool *nulls)
{
	CatalogRows *rows = (CatalogRows *) stream;
	const Partition *partition;
	const Problem *problem = checker_next(rows->checker, &partition);

	if (problem == NULL)
		return false;
	row_set_text(values, nulls, 0, rows->scan.table->info.db_name);
	row_set_text(values, nulls, 1, rows->scan.table->info.table_name);
	row_set_text(values, nulls, 2, partition != NULL ? partition->name : NULL);
	row_set_text(values, nulls, 3, problem->code);
	row_set_text(values, nulls, 4, problem->detail);
	if (rows->is_for_iceberg)
		memset(nulls + 5, true, 5);
	if (problem->code == NULL)
		put_iceberg_input(rows, partition, values, nulls);
	return true;
}

static RowStream *
open_check_tables(FunctionCallInfo fcinfo, ColumnSet wanted)
{
	CatalogRows *rows = make_struct(CatalogRows, {next_problem});

	rows->scan = arg_catalog(fcinfo, 2, arg_text_or_null(fcinfo, 0),
							 arg_text_or_null(fcinfo, 1), TABLE_WHOLE);
	rows->checker = checker_create(&rows->scan, false);
	return &rows->stream;
}

LAZY_FUNCTION(skewprune_check_tables, open_check_tables);

/* Since Hive 2, the claim to accurate statistics is JSON. */
static RowStream *
open_iceberg_inputs(FunctionCallInfo fcinfo, ColumnSet wanted)
{
	CatalogRows *rows =
		make_struct(CatalogRows, {next_problem}, .is_for_iceberg = true);
	const char *engine = arg_text_or_null(fcinfo, 1);
	ReadQuery from_hive_1 = {
		"SELECT DISTINCT p.{PARTITIONS.TBL_ID} FROM {PARTITIONS} p JOIN {PARTITION_PARAMS} x"
		" ON x.{PARTITION_PARAMS.PART_ID} = p.{PARTITIONS.PART_ID}"
		" WHERE x.{PARTITION_PARAMS.PARAM_KEY} = '" CLAIM_PARAM "'"
		" AND x.{PARTITION_PARAMS.PARAM_VALUE} IN ('true', 'false')"};

	if (!chars_name_among(engine, (const char *[]){"spark", "trino"}, 2))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("unknown engine %s", engine ? psprintf("\"%s\"", engine) : "NULL"),
			errhint("Valid engines are \"spark\" and \"trino\"."));
	rows->scan = arg_catalog(fcinfo, 2, arg_text_or_null(fcinfo, 0), NULL, TABLE_WHOLE);
	rows->checker = checker_create(&rows->scan, true);
	query_add_ids(rows->scan.metastore, &from_hive_1, &rows->from_hive_1);
	return &rows->stream;
}

LAZY_FUNCTION(skewprune_iceberg_inputs, open_iceberg_inputs);
