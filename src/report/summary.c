/*
 * summary.c
 *	  Counting a table's partitions, and adding up their statistics.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "hive/path.h"
#include "hive/table_kind.h"
#include "report/report.h"

static Numeric
sum_value(const Sum *sum)
{
	if (!sum->has_terms)
		return NULL;
	return numeric_add_opt_error(numeric_mul_opt_error(int64_to_numeric(sum->carries),
													   int64_to_numeric(PG_INT64_MAX),
													   NULL),
								 int64_to_numeric(sum->rest), NULL);
}

static void
sum_add(Sum *sum, int64 term)
{
	sum->has_gaps |= term == NO_STATISTIC;
	if (term == NO_STATISTIC)
		return;
	sum->has_terms = true;
	if (sum->rest > PG_INT64_MAX - term)
	{
		sum->carries++;
		sum->rest -= PG_INT64_MAX;
	}
	sum->rest += term;
}

/*
 * Spark's ANALYZE TABLE puts its figures on the table alone.  They stand in for
 * a sum with gaps, unless they are plainly out of date.
 */
static Numeric
sum_or_recorded(const Sum *sum, int64 recorded)
{
	if (sum->has_gaps && sum->carries == 0 && recorded > sum->rest)
		return int64_to_numeric(recorded);
	return sum_value(sum);
}

void
totals_add(Totals *totals, Statistics statistics)
{
	totals->partitions++;
	sum_add(&totals->files, statistics.files);
	sum_add(&totals->rows, statistics.rows);
	sum_add(&totals->bytes, statistics.bytes);
	if (totals->last_change == 0 ||
		(statistics.last_change != 0 && statistics.last_change > totals->last_change))
		totals->last_change = statistics.last_change;
}

void
summary_set_totals(TableSummary *summary, Totals totals, const TableInfo *table)
{
	Statistics own = statistics_of_table(table);
	bool left_over = table_open_format(table) != NULL;

	summary->partitions =
		left_over && totals.partitions > 0 ? NO_STATISTIC : totals.partitions;
	summary->last_change =
		totals.last_change != 0 ? totals.last_change : own.last_change;
	if (totals.has_large_objects)
	{
		summary->last_change = 0;
		totals = (Totals){0};
	}
	if (table->nkeys == 0 || left_over)
	{
		totals = (Totals){0};
		totals_add(&totals, own);
	}
	summary->files = totals.files.has_terms && totals.files.carries == 0
						 ? totals.files.rest
						 : NO_STATISTIC;
	summary->rows = sum_or_recorded(&totals.rows, own.rows);
	summary->bytes = sum_or_recorded(&totals.bytes, own.bytes);
}

const char *
partition_format(const TableInfo *table, const char *open_format,
				 const PartitionSource *source)
{
	const char *format = open_format;
	const char *input_format;
	const char *serde;

	if (format == NULL)
		format = file_format_name(table->params, NULL, NULL);
	metastore_partition_classes(source, &input_format, &serde);
	return format != NULL ? format : file_format_name((Params){0}, input_format, serde);
}

TableSummary
summarize_table(CatalogScan *scan, PartitionFields fields)
{
	MemoryContext caller = MemoryContextSwitchTo(scan->table_context);
	const TableInfo *table = &scan->table->info;
	const char *open_format = table_open_format(table);
	IdList descriptors = {0}; /* their hashes */
	TableSummary summary = {0};
	Totals totals = {0};
	int64 *sizes = NULL; /* each that is known */
	int nsizes = 0;
	const Partition *partition;

	catalog_scan_begin_partitions(scan, fields);
	while ((partition = catalog_scan_next_partition(scan)) != NULL)
	{
		const Storage *storage = fields & PARTITION_STORAGE ? partition->storage : NULL;
		Statistics figures = {NO_STATISTIC, NO_STATISTIC, NO_STATISTIC};

		if ((fields & PARTITION_LOCATION) && table->root != NULL &&
			partition->location != NULL)
			summary.outside_root +=
				path_after(partition->location, table->root) == NULL;
		if (storage != NULL)
		{
			id_list_add(&descriptors,
						(int64) hash_bytes_extended((const uint8 *) storage->json,
													storage->json_length, 0));
			summary.list_bucketed += storage->fields.stored_as_directories &&
									 storage->fields.skew_columns.count > 0;
		}
		if (fields & PARTITION_PARAMS)
			figures = statistics_of_partition(table, open_format, partition);
		totals_add(&totals, figures);
		summary.without_statistics += figures.files == NO_STATISTIC ||
									  figures.rows == NO_STATISTIC ||
									  figures.bytes == NO_STATISTIC;
		if (figures.bytes != NO_STATISTIC)
			*array_push(sizes, nsizes) = figures.bytes;
	}
	summary_set_totals(&summary, totals, table);
	id_list_sort(&descriptors);
	summary.descriptors = descriptors.count;
	if (nsizes == 0)
		*array_push(sizes, nsizes) =
			table->nkeys == 0 ? statistics_of_table(table).bytes : NO_STATISTIC;
	numbers_sort(sizes, nsizes);
	summary.largest_bytes = sizes[nsizes - 1];
	summary.median_bytes = sizes[(nsizes - 1) / 2];
	MemoryContextSwitchTo(caller);
	return summary;
}
