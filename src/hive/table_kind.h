/*
 * table_kind.h
 *	  What a table is, and what may therefore be done with it.
 *
 * Many engines register their tables in the metastore, and for many of those
 * Hive's own fields do not say where the data is.  This is the one place that
 * recognizes them.  Readers, planners, writers and exporters all ask here, so
 * they cannot disagree.
 */
#ifndef SKEWPRUNE_HIVE_TABLE_KIND_H
#define SKEWPRUNE_HIVE_TABLE_KIND_H

#include "hive/object.h"

/* A set of the flags below.  An ordinary table has none, and some have several. */
typedef uint32 TableKinds;

#define TABLE_IS_ICEBERG (1 << 0)
#define TABLE_IS_DELTA (1 << 1)
#define TABLE_IS_HUDI (1 << 2)
#define TABLE_IS_PAIMON (1 << 3)
#define TABLE_IS_KUDU (1 << 4)
#define TABLE_IS_NON_NATIVE (1 << 5) /* it has a storage handler */
#define TABLE_IS_FLINK (1 << 6)
#define TABLE_IS_TRANSACTIONAL (1 << 7)
#define TABLE_IS_VIEW (1 << 8) /* a virtual one */
#define TABLE_IS_MATERIALIZED_VIEW (1 << 9)
#define TABLE_IS_INDEX (1 << 10)
#define TABLE_IS_PROJECTED (1 << 11)
#define TABLE_IS_SYMLINK (1 << 12)
#define TABLE_HAS_PARTITION_GRANTS (1 << 13)
#define TABLE_OWNS_DATA (1 << 14) /* an engine deletes the data when it is dropped */

/* Only table_kinds() can tell these. */
#define TABLE_IS_ICEBERG_BACKUP (1 << 15)
#define TABLE_IS_UNTRACKED (1 << 16) /* Spark keeps no partitions in the metastore */

/*
 * An open table format lists its data files in files of its own.  Any partitions
 * and statistics that the metastore has for it may be stale.
 */
#define TABLE_IS_OPEN_FORMAT \
	(TABLE_IS_ICEBERG | TABLE_IS_DELTA | TABLE_IS_HUDI | TABLE_IS_PAIMON)

/* Its data need not lie under any location of Hive's. */
#define TABLE_NEEDS_NO_LOCATION (TABLE_IS_VIEW | TABLE_IS_NON_NATIVE | TABLE_IS_FLINK)

/* Iceberg's migrate is not meant for these. */
#define TABLE_CANNOT_MIGRATE \
	(TABLE_IS_OPEN_FORMAT | TABLE_NEEDS_NO_LOCATION | TABLE_IS_KUDU | \
	 TABLE_IS_MATERIALIZED_VIEW | TABLE_IS_INDEX | TABLE_IS_ICEBERG_BACKUP)

typedef enum TableUse
{
	USE_PRUNE = 1 << 0,		 /* name the directories that hold its rows */
	USE_MOVE = 1 << 1,		 /* change the paths that the metastore has for it */
	USE_MAINTAIN = 1 << 2,	 /* let a retention or a repair choose its partitions */
	USE_WRITE = 1 << 3,		 /* add, alter or drop the partitions that a user names */
	USE_MIRROR = 1 << 4,	 /* copy it, while the original stays in use */
	USE_TAKEOVER = 1 << 5,	 /* copy it, to take the original's place */
	USE_COPY_MOVED = 1 << 6, /* copy it with other paths */
	USE_DROP = 1 << 7		 /* remove it from the metastore, and keep its data */
} TableUse;

/* Goes by these facts alone.  Each of the strings may be NULL if it is unknown. */
extern TableKinds table_classify(const char *table_type, Params params,
								 const char *input_format, const char *serde);

/* The same for a table that was read with its descriptor.  table_type may be NULL. */
extern TableKinds table_kinds(const TableInfo *table, const char *table_type);

/* The same for a table's state, but without the last two kinds. */
extern TableKinds table_kinds_of_state(Jsonb *state);

/* Those that its name alone shows. */
extern TableKinds table_kinds_of_name(const char *table_name);

/* "iceberg", "kudu" and the like; NULL if the descriptor tells the format. */
extern const char *table_kind_format(TableKinds kinds);

/*
 * The name of a table's open format, such as Iceberg, or NULL.  Such a table's
 * partitions are left over, and no guide to its data.  Ask once for each table.
 */
extern const char *table_open_format(const TableInfo *table);

/* Why such a table cannot have one of these uses, as sentences; or NULL. */
extern const char *table_refusal(TableKinds kinds, TableUse uses);

/* For an error: the end of its message, such as "it is a view", and its SQLSTATE. */
extern char *table_refusal_summary(const char *refusal);
extern int table_refusal_sqlstate(TableKinds kinds);

/*
 * An error if the table cannot have the uses.  action is like "prune", and the table's
 * name follows it.
 */
extern void table_require_use(const TableInfo *table, const char *table_type,
							  TableUse uses, const char *action);

/*
 * mirror.c: what keeps Hive from touching the files of a table that is only a copy
 */

/* The parameters with which Hive neither deletes nor moves a table's files. */
extern Params external_params(Params params);

/*
 * The parameters for the mirror of a table that has these.  The given ones, which
 * may be unset, override them where that is safe, and a NULL value removes one.
 */
extern Params mirror_params(Params params, Params given);

/*
 * A directory that nobody uses, for a database or catalog of this name.  Hive
 * deletes such a directory with its owner, whatever it holds.  The tag tells it
 * from the directories of other mirrors.
 */
extern char *mirror_directory(const char *beside, const char *name, uint64 tag);

/* Has the path, which may be NULL, that form?  If so, this sets *tag. */
extern bool mirror_directory_tag(const char *path, const char *name, uint64 *tag);

#endif /* SKEWPRUNE_HIVE_TABLE_KIND_H */
