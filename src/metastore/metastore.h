/*
 * metastore.h
 *	  Finding Hive's tables in a schema, and Hive tables in those.
 */
#ifndef SKEWPRUNE_METASTORE_H
#define SKEWPRUNE_METASTORE_H

#include "nodes/pg_list.h"

#include "predicate/predicate.h"

/* The setting skewprune.metastore. */
extern char *metastore_setting;

/* A probed schema.  It lasts for one statement. */
typedef struct Metastore Metastore;

/* schema NULL means the setting.  An error if it holds no metastore. */
extern Metastore *metastore_open(const char *schema);
extern const char *metastore_schema(const Metastore *metastore);

/* Names are Hive's, in upper case, however the schema spells them. */
extern Oid metastore_relation(Metastore *metastore,
							  const char *table); /* or InvalidOid */
extern bool metastore_has_column(Metastore *metastore, const char *table,
								 const char *column);

/*
 * Expands a query template.  {SDS} becomes that table's qualified and quoted
 * name, and {SDS.SD_ID} that column's quoted name; a missing one is an error.
 * {DBS.CTLG_NAME?} is a column that older schemas lack, and there becomes NULL.
 */
extern char *metastore_sql(Metastore *metastore, const char *template);

/*
 * Bracket every use of SPI.  Between the two, SPI is connected, its context is
 * current, search_path holds only pg_catalog, and JIT is off.  Brackets nest.
 * The readers below need none, and see what the active snapshot sees.
 */
extern void metastore_connect(Metastore *metastore);
extern void metastore_disconnect(Metastore *metastore);

/* Changes a setting until the innermost bracket closes, or an error ends it. */
extern void metastore_set_option(const char *name, const char *value);

/* One row of TBLS, with what hangs from it. */
typedef struct MetastoreTable
{
	TableInfo info;
	int64 table_id;
	int64 db_id;
	int64 cd_id; /* of its column list; -1 if it has none */
	const char *table_type;
	Params params;
	const char *damage; /* a sentence on why it is incomplete; usually NULL */
} MetastoreTable;

/* Is it a view, whether virtual or materialized? */
extern bool metastore_is_view(const MetastoreTable *table);

/* How much of a table to read.  What is left out is NULL or empty. */
typedef enum TableDetail
{
	TABLE_KEYS,	   /* its identity, type and partition keys */
	TABLE_SUMMARY, /* its root and parameters too */
	TABLE_WHOLE	   /* and its descriptor */
} TableDetail;

/*
 * The tables of a catalog, of one database or of one name, ordered by database
 * and name and read in batches.  table_name may be NULL, and then db_name too.
 * A name that matches nothing is an error; a damaged table is not.
 */
typedef struct TableScan TableScan;

extern TableScan *metastore_select_tables(Metastore *metastore,
										  const char *catalog_name, const char *db_name,
										  const char *table_name, TableDetail detail);

/* Each table lasts until the next call. */
extern const MetastoreTable *metastore_next_table(TableScan *scan);

/* The one table of that name, or an error if it is damaged. */
extern MetastoreTable *metastore_find_table(Metastore *metastore,
											const char *catalog_name,
											const char *db_name, const char *table_name,
											TableDetail detail);

/* A scan lists a table with too many keys, but nothing else can take one. */
extern void metastore_check_key_count(const MetastoreTable *table);

/*
 * The selected partitions in the order of PART_NAME.  filter may be NULL; a
 * negative limit is none.
 */
extern PartitionSource *metastore_scan_partitions(Metastore *metastore,
												  const MetastoreTable *table,
												  Predicate *filter,
												  PartitionFields fields, int64 limit);

/*
 * A filter goes by names.  This raises an error if it would select a partition
 * by its stored values, and the name says otherwise.  No index finds a value, so
 * a large table is not looked at.  In a table without keys, any partition is an
 * error.  filter may be NULL.
 */
extern void metastore_check_names(Metastore *metastore, const MetastoreTable *table,
								  Predicate *filter);

/*
 * A scan raises an error at a damaged partition, unless its fields include
 * this flag.  It then yields what there is: the stored values, with NULL for
 * any that are missing; the empty string for a NULL name; and no descriptor
 * in place of a broken one.  A filter lets through a name that it cannot read.
 */
#define PARTITION_EVEN_IF_DAMAGED 0x100

/* Each is a sentence, or NULL if nothing is wrong with the fields that were read. */
typedef struct PartitionDamage
{
	const char *name;	 /* it is no name, or is not that of the values */
	const char *storage; /* rows of the descriptor are missing */
} PartitionDamage;

/* What is wrong with the partition that such a scan returned last. */
extern PartitionDamage metastore_partition_damage(const PartitionSource *source);

#endif /* SKEWPRUNE_METASTORE_H */
