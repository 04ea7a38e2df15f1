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
 */
extern char *metastore_sql(Metastore *metastore, const char *template);

/*
 * Bracket every use of SPI.  Between the two, SPI is connected, its context is
 * current, and search_path holds only pg_catalog.
 */
extern void metastore_connect(Metastore *metastore);
extern void metastore_disconnect(Metastore *metastore);

/* One row of TBLS, with what hangs from it. */
typedef struct MetastoreTable
{
	TableInfo info;
	int64 table_id;
	int64 db_id;
	int64 cd_id; /* of its column list; -1 if it has none */
	const char *table_type;
	Params params;
} MetastoreTable;

/* An error that says which is missing, the database or the table. */
extern MetastoreTable *metastore_find_table(Metastore *metastore,
											const char *catalog_name,
											const char *db_name,
											const char *table_name);

/*
 * The tables of a catalog or, unless db_name is NULL, of one database, ordered
 * by database and name and read in batches.  Each lasts until the next call.
 */
typedef struct TableScan TableScan;

extern TableScan *metastore_scan_tables(Metastore *metastore, const char *catalog_name,
										const char *db_name);
extern const MetastoreTable *metastore_next_table(TableScan *scan);

/*
 * The selected partitions in the order of PART_NAME.  filter may be NULL; a
 * negative limit is none.
 */
extern PartitionSource *metastore_scan_partitions(Metastore *metastore,
												  const MetastoreTable *table,
												  Predicate *filter,
												  PartitionFields fields, int64 limit);

#endif /* SKEWPRUNE_METASTORE_H */
