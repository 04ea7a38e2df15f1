/*
 * engine.h
 *	  A table as the engine that made it sees it.
 *
 * Spark keeps the truth about its "data source" tables in their parameters, and
 * may leave stubs in Hive's own fields.  Flink and Trino do the like.  Everything
 * that depends on this is declared here.  For any other table, these functions give
 * what Hive's fields say.
 */
#ifndef SKEWPRUNE_HIVE_ENGINE_H
#define SKEWPRUNE_HIVE_ENGINE_H

#include "hive/partition.h"

/* What Spark records in place of a type that Hive lacks. */
#define SPARK_STUB_TYPE "<derived from deserializer>"

#define PROVIDER_PARAM "spark.sql.sources.provider"

/* The provider of a data source table, such as "parquet"; NULL for other tables. */
extern const char *engine_spark_provider(Params table_params);

/*
 * Given a table as Hive's fields describe it, puts the true root and key types
 * in place of the stubs, and moves those to stored_location and
 * stored_key_types.  The root is left alone if the storage was not read.
 */
extern void engine_replace_stubs(TableInfo *table);
extern void engine_replace_root(TableInfo *table, Params serde_params);

/* Is this the location that Spark makes up for a table that Hive cannot read? */
extern bool engine_is_placeholder(const char *location);

/* The table's storage with the true columns.  It has none if they are not known. */
extern const Storage *engine_storage(const TableInfo *table);

typedef struct EngineColumn
{
	Column column;
	bool is_key;
} EngineColumn;

/* Is it a view of Trino, Presto or Athena?  view_text is its original text, or NULL. */
extern bool engine_is_trino_view(const char *view_text);

/*
 * The EngineColumns of such a view, or of a table of Spark or Flink, with types as Hive
 * spells them.  The keys come last, and are all that is known if the schema is damaged.
 */
extern List *engine_columns(const TableInfo *table, const char *view_text);

/* The true comment and query.  Either may be NULL. */
extern const char *engine_comment(Params table_params, const char *view_text);
extern const char *engine_query(const char *view_text);

/* The true buckets, given those in the descriptor.  The count is 0 for none. */
extern int engine_bucket_count(Params table_params, int64 stored);
extern Strings engine_bucket_columns(Params table_params, Strings stored);

/* The name of a key in the letter case that its directories have. */
extern const char *engine_key_name(const TableInfo *table, int key);

/* Where the engine would put a new partition of this name.  NULL without a root. */
extern char *engine_partition_location(const TableInfo *table, const char *name);

/* What a faithful copy of the table has in Hive's own fields. */
static inline const char *
engine_stored_location(const TableInfo *table)
{
	return table->stored_location != NULL ? table->stored_location : table->root;
}

static inline const char *
engine_stored_key_type(const TableInfo *table, int key)
{
	return (table->stored_key_types != NULL ? table->stored_key_types
											: table->key_types)[key];
}

/*
 * file_format.c: the names of file formats, and the classes that STORED AS stands for
 */

/*
 * The format of a table or of one of its partitions: "orc", "json", "iceberg"
 * and the like.  For one that we do not know it is Spark's provider, or else
 * the input format's class, which may be NULL.
 */
extern const char *file_format_name(Params table_params, const char *input_format,
									const char *serde);

/*
 * Gives a descriptor the formats and the serde that it leaves out: those that
 * go with the ones it names, or else those of model.  A NULL model is Hive's
 * default, which is text files.  A verbatim descriptor is left as it is.
 */
extern void file_format_complete(StorageFields *fields, const StorageFields *model);

/*
 * statistics.c: the statistics that Hive and Spark keep in parameters
 */

/*
 * The "claim" says which statistics Hive trusts, as in
 * {"BASIC_STATS":"true","COLUMN_STATS":{"price":"true"}}.
 */
#define CLAIM_PARAM "COLUMN_STATS_ACCURATE"

extern bool claim_names(Params params, const char *column);
extern bool claims_differ(Params a, Params b);

/* Takes all other columns out of the claim, unless the owner is known to be empty. */
extern Params claim_limit(Params params, Strings columns);

/*
 * expected with the stored claim, if that differs from its own or from other's only in
 * the columns.  A writer may have limited it, so that is no conflict.
 */
extern Params claim_expect(Params expected, Params other, Params stored);

extern bool statistics_describe_same_files(Params a, Params b);

/* Stands for a statistic that is absent, negative or not a number. */
#define NO_STATISTIC (-1)

typedef struct Statistics
{
	int64 files;
	int64 rows;
	int64 bytes;
	int64 last_change; /* seconds since 1970; 0 if unknown */
} Statistics;

/* What is recorded on the table itself, and on one of its partitions. */
extern Statistics statistics_of_table(const TableInfo *table);
extern Statistics statistics_of_partition(const TableInfo *table,
										  const char *open_format,
										  const Partition *partition);

/*
 * The same rules, for a caller that has the parameters' values, which may be
 * NULL.  has_data is for row counts: with it, a count of 0 is not believed.
 */
extern int64 statistics_choose(const char *hive, const char *spark, bool spark_first,
							   bool has_data);
extern int64 statistics_last_change(const char *last_ddl_time, int64 create_time);

/* As a time this is in 2001, before Hive.  As a number of files it is absurd. */
#define BILLION 1000000000

/* The value, if it could be the number of a large object; or InvalidOid. */
extern Oid statistics_as_oid(const char *value);

#endif /* SKEWPRUNE_HIVE_ENGINE_H */
