/*
 * report.h
 *	  What the metastore says of itself: sizes and faults.
 */
#ifndef SKEWPRUNE_REPORT_REPORT_H
#define SKEWPRUNE_REPORT_REPORT_H

#include "utils/numeric.h"

#include "base/queue.h"
#include "hive/engine.h"
#include "read/read.h"

/*
 * summary.c
 */

/* A sum that cannot overflow: it is carries * PG_INT64_MAX + rest. */
typedef struct Sum
{
	bool has_terms;
	bool has_gaps; /* some term was not known */
	int64 carries;
	int64 rest;
} Sum;

/* The statistics of a table's partitions.  It starts as zeroes. */
typedef struct Totals
{
	int64 partitions;
	Sum files;
	Sum rows;
	Sum bytes;
	int64 last_change;
	bool has_large_objects; /* which hide some of them */
} Totals;

typedef struct TableSummary
{
	int64 partitions; /* NO_STATISTIC if they are left over */
	int64 descriptors;
	int64 outside_root;
	int64 list_bucketed;
	int64 without_statistics;
	int64 files;		 /* may be NO_STATISTIC */
	Numeric rows;		 /* may be NULL */
	Numeric bytes;		 /* may be NULL */
	int64 largest_bytes; /* may be NO_STATISTIC */
	int64 median_bytes;	 /* may be NO_STATISTIC */
	int64 last_change;
} TableSummary;

extern void totals_add(Totals *totals, Statistics statistics);

/* Sets the members that Totals has too, from those or from the table's own figures. */
extern void summary_set_totals(TableSummary *summary, Totals totals,
							   const TableInfo *table);

/* The format of the partition that a scan with PARTITION_CLASSES returned last. */
extern const char *partition_format(const TableInfo *table, const char *open_format,
									const PartitionSource *source);

/* Sums up the scan's current table.  What needs other fields is undefined. */
extern TableSummary summarize_table(CatalogScan *scan, PartitionFields fields);

/*
 * check.c
 */

typedef struct Problem
{
	const char *code;
	const char *detail;
} Problem;

typedef struct Checker Checker;

/*
 * The scan must read TABLE_WHOLE.  With with_objects, each table and partition also
 * gives one Problem whose code is NULL, so that the caller needs no walk of its own.
 */
extern Checker *checker_create(CatalogScan *scan, bool with_objects);

/* NULL at the end.  The scan stands at its table.  *partition is NULL for a table's. */
extern const Problem *checker_next(Checker *checker, const Partition **partition);

/*
 * paths.c
 */

typedef struct UsedPath
{
	const char *db_name;
	const char *table_name; /* NULL for a database or function */
	const char *path;		/* NULL if the table may read files anywhere */
	bool is_read;			/* is all that lies under it used too? */
} UsedPath;

extern Queue *used_paths(Metastore *metastore);

/* views.c.  Creates or replaces the views, and their schema if there is none. */
extern void views_create(Metastore *metastore, const char *schema);

/* Makes an existing view the one of this kind, such as "tables". */
extern void views_replace(Metastore *metastore, const char *kind, Oid view);

#endif /* SKEWPRUNE_REPORT_REPORT_H */
