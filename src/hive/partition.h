/*
 * partition.h
 *	  Tables, partitions, and the one interface through which partitions flow.
 *
 * A source (a spec, the metastore) yields partitions to a sink (rows, a spec
 * builder, the pruner, an exporter, a writer).  No sink knows its source.
 */
#ifndef SKEWPRUNE_HIVE_PARTITION_H
#define SKEWPRUNE_HIVE_PARTITION_H

#include "datatype/timestamp.h"

#include "base/containers.h"
#include "hive/names.h"
#include "hive/storage.h"

#define DEFAULT_CATALOG "hive"

/*
 * What the partitions of one table have in common.  Names are in lower case.
 * The root and the key types are those that the table's engine uses.
 */
typedef struct TableInfo
{
	const char *catalog_name;
	const char *db_name;
	const char *table_name;
	int nkeys; /* 0 for an unpartitioned table */
	const char **key_names;
	const char **key_types;
	const char *root;		/* may be NULL */
	const Storage *storage; /* the table's own, relative to root; may be NULL */
	bool transactional;
	Params params; /* the table's own; empty if they are not known */

	/* Its TBL_ID and CREATE_TIME, or 0 if unknown.  A spec does not store them. */
	int64 id;
	int64 create_time;

	/*
	 * Where Hive's own fields hold something else, as they do for some of
	 * Spark's tables, these hold that.  Otherwise they are NULL.  Only those
	 * who copy a table need them; see hive/engine.h.
	 */
	const char *stored_location;
	const char **stored_key_types;
} TableInfo;

typedef struct Partition
{
	const char *name;
	const char **values;	/* one per key; NULL is the default partition */
	const char *location;	/* may be NULL */
	const Storage *storage; /* relative to location; may be NULL */
	Params params;
	int64 create_time;		  /* seconds since 1970; 0 if unknown */
	int64 last_access_time;	  /* likewise */
	int64 write_id;			  /* NO_WRITE_ID if it has none */
	struct List *attachments; /* no spec or copy has them; see read/read.h */
} Partition;

#define NO_WRITE_ID (-1)

/* When a table or partition last changed.  Hive sets it on each that lacks it. */
#define LAST_DDL_TIME_PARAM "transient_lastDdlTime"

/* The fields that a sink needs besides the name.  The others are undefined. */
typedef uint32 PartitionFields;

#define PARTITION_NAME_ONLY 0x00
#define PARTITION_VALUES 0x01
#define PARTITION_LOCATION 0x02
#define PARTITION_STORAGE 0x04 /* implies the location */
#define PARTITION_PARAMS 0x08
#define PARTITION_TIMES 0x10 /* both times and the write id */
#define PARTITION_ALL 0x1F

/* With PARTITION_STORAGE: the parameters of at least the list-bucketed partitions. */
#define PARTITION_SKEW_PARAMS 0x20

/*
 * next() returns NULL at the end.  The partition and all that it points to,
 * its descriptor too, last until the following call.  A source keeps its state
 * in the context in which it was opened.  It leaves nothing in the context
 * that is current during next(), and it checks for interrupts.
 */
typedef struct PartitionSource PartitionSource;
struct PartitionSource
{
	const TableInfo *table;
	const Partition *(*next)(PartitionSource *source);
};

extern TableInfo *table_info_copy(const TableInfo *table);

/* Takes over both arrays, in lower case.  Returns false if it put "" for a NULL. */
extern bool table_info_set_keys(TableInfo *table, Strings names, Strings types);

/* "db.table", for messages. */
extern char *table_info_label(const TableInfo *table);

/* Raises an error if the table is transactional; action is like "export". */
extern void table_info_refuse_transactional(const TableInfo *table, const char *action);

/* Takes over one value for each key, and names a partition that has no name yet. */
extern void partition_set_values(Partition *partition, const TableInfo *table,
								 const char **values);

/*
 * For those who must hold a partition back.  Copies that are made with one
 * dictionary of descriptors, which may be NULL, share those that are identical.
 */
extern Partition partition_copy(const Partition *partition, int nkeys,
								Dict *descriptors);
extern const Storage *storage_share(const Storage *storage, Dict *descriptors);

/* Can these seconds since 1970 be a timestamptz? */
extern bool partition_time_is_valid(int64 seconds);

/* Converts them, or raises an error if they cannot. */
extern TimestampTz partition_timestamp(int64 seconds);

#endif /* SKEWPRUNE_HIVE_PARTITION_H */
