/*
 * fetch.h
 *	  The parts from which the readers are built: batches of rows, and what is
 *	  assembled from them.  The writer reads stored partitions with these too.
 */
#ifndef SKEWPRUNE_READ_FETCH_H
#define SKEWPRUNE_READ_FETCH_H

#include "read/read.h"

/*
 * fetch.c
 */

/* A batch holds the rows of its "members": some adjacent tables or partitions. */
typedef struct Batch
{
	Metastore *metastore;
	MemoryContext context; /* reset for each batch */
	Size budget;
	int capacity;		 /* members that the next batch may have */
	int start;			 /* the position of the first member in the list */
	int end;			 /* and that after the last */
	Size bytes;			 /* taken by rows so far */
	bool overflowed;	 /* is it too large?  Further fetches then return no rows. */
	List *pending;		 /* the Fetched whose rows may not have arrived */
	bool hides_cut_text; /* is text with a zero byte no damage? */
} Batch;

/*
 * Batches start small, for the sake of LIMIT, and grow to about their budget.  A walk
 * over a catalog gets more memory, so that it needs few statements.
 */
#define FIRST_BATCH_MEMBERS 32
#define BATCH_BYTES ((Size) 4 * 1024 * 1024)
#define WALK_BATCH_BYTES (3 * BATCH_BYTES)

extern void batch_init(Batch *batch, Metastore *metastore, Size budget);

/*
 * Reads a batch that starts at a position of a list with count items.  fetch runs in
 * the batch's context, and fetches the members' rows.  We learn how many members fit
 * in memory only by reading them, so it may be called again for fewer.
 */
extern void batch_read(Batch *batch, int start, int count, void (*fetch)(void *state),
					   void *state);

/*
 * Waits for the rows of the fetches so far.  Returns false if the batch has overflowed.
 */
extern bool batch_await(Batch *batch);

/* Counts the bytes of a row.  Returns false if the batch has overflowed. */
extern bool batch_grow(Batch *batch, Size bytes);

/*
 * Which columns to read of one of Hive's tables.  Their types, and the column
 * that holds the ids, come from metastore/schema.c.  A column that this
 * metastore is too old to have is read as NULL.
 */
typedef struct FetchTarget
{
	HmsTable table;
	const char *columns[HMS_MAX_COLUMNS];
} FetchTarget;

/* The columns of a table of parameters, and the first two of one that holds lists. */
#define PARAM_COLUMNS "PARAM_KEY", "PARAM_VALUE"
#define LIST_COLUMNS(item) [LIST_INDEX] = "INTEGER_IDX", [LIST_ITEM] = (item)
#define LIST_INDEX 0
#define LIST_ITEM 1

/* One column of one row. */
typedef union Cell
{
	const char *text; /* may be NULL */
	int64 number;	  /* may be NULL_NUMBER; otherwise 0 or 1 for a boolean */
} Cell;

typedef struct Fetched Fetched;

/* The rows of one id, ordered by the target's first column. */
typedef struct Rows
{
	int count;
	int stride;
	const Cell *cells;
	const Fetched *source;
} Rows;

/*
 * Sorts the list of owners, which must last as long as the result.  The query is
 * deferred until its rows are needed, or until batch_await().
 */
extern Fetched *fetch_rows(Batch *batch, const FetchTarget *target, IdList *owners);

/*
 * Text with a zero byte, which only MySQL can hold, is NULL.  If the rows have such
 * text, the second of these sets *damage to a sentence.
 */
extern Rows fetched_rows(Fetched *fetched, int64 id);
extern Rows fetched_rows_noting(Fetched *fetched, int64 id, const char **damage);

/* Adds one column of all the rows to a list. */
extern void fetched_collect(const Fetched *fetched, int column, IdList *ids);

static inline const Cell *
rows_at(Rows rows, int i)
{
	return rows.cells + (Size) i * rows.stride;
}

/*
 * The first makes a map from rows of PARAM_COLUMNS, and the second a list from
 * one column.  Both allocate the array, but point to the batch's strings.
 */
extern Params rows_to_params(Rows rows);
extern Strings rows_to_strings(Rows rows, int column);

/*
 * Appends the rows to a cache key, without the columns that are ids of other
 * rows.  If omitted is the very pointer in one of the cells, that cell's text is
 * replaced by a mark.
 */
extern void rows_append_key(StringInfo key, Rows rows, const char *omitted);

/*
 * If the values of one table's or partition's parameters are numbers of large
 * objects, replaces them with those objects' contents.  If the objects cannot be
 * read, sets the values to NULL and returns a sentence that says so.  Otherwise
 * returns NULL.
 */
extern const char *large_objects_resolve(Metastore *metastore, LargeObjects where,
										 Params params);

/*
 * attachments.c
 */

typedef struct FetchedAttachments FetchedAttachments;

/*
 * Reads those of these owners into the current context, from the tables that are
 * readable.  It sorts the ids, which must last as long.  batch may be NULL.
 */
extern FetchedAttachments *attachments_fetch(Metastore *metastore, Batch *batch,
											 HmsTable owner, IdList ids);

/* fetched may be NULL. */
extern List *fetched_attachments(const FetchedAttachments *fetched, int64 id);

/*
 * descriptors.c
 */

typedef struct DescriptorReader DescriptorReader;

/* One row of SDS. */
typedef struct Descriptor
{
	const char *location;	/* may be NULL */
	const Storage *storage; /* NULL if not asked for, or damaged */
	int64 cd_id;			/* NULL_NUMBER if storage is NULL */
	const char *damage;		/* a sentence, or NULL */
} Descriptor;

/*
 * Without storage it reads only the locations.  A walk over a catalog gets small
 * caches.
 */
extern DescriptorReader *descriptor_reader_create(bool with_storage, bool for_walk);

/* Reads the rows behind these SD_IDs into the batch. */
extern void descriptors_fetch(DescriptorReader *reader, Batch *batch, IdList *sd_ids);
extern bool descriptors_have_skew(const DescriptorReader *reader);

/*
 * Returns one of the descriptors fetched last, or an empty one for NULL_NUMBER.  It
 * lasts until the next call.  Call this in a short-lived memory context.
 */
extern Descriptor descriptors_get(DescriptorReader *reader, int64 sd_id);

/*
 * objects.c
 */

/*
 * The MetastoreObjects of a catalog's databases, or of their tables or functions,
 * without states and in the order of their names.  name may be NULL for all.
 */
extern List *list_databases(Metastore *metastore, const char *catalog_name,
							const char *name);
extern List *list_members(Metastore *metastore, HmsTable table, List *databases,
						  const char *name);

/* Reads the states of a list of such objects, whose members are those of a batch. */
typedef struct StateReader StateReader;

extern StateReader *state_reader_create(Batch *batch, HmsTable table, List *objects);

/* Takes a StateReader.  Pass it to batch_read(), or call it from within that. */
extern void states_fetch(void *state);

/* NULL if the row is gone.  A table's state lacks its parameters and descriptor. */
extern Jsonb *states_get(StateReader *reader, const MetastoreObject *object);
extern const char *states_damage(StateReader *reader, const MetastoreObject *object);

/*
 * partitions.c
 */

/* Takes the three numbers of a row of PARTITIONS, which may be NULL_NUMBER. */
extern void partition_set_stored_times(Partition *partition, int64 created,
									   int64 accessed, int64 write_id);

/* The rows that a batch of partitions has outside PARTITIONS. */
typedef struct PartitionRows
{
	Batch batch;
	PartitionFields fields;
	Fetched *values;
	Fetched *params;
	Fetched *sds; /* these two are for PARTITION_CLASSES */
	Fetched *serdes;
	LargeObjects large_objects;
	DescriptorReader *descriptors; /* NULL if not even locations are wanted */
	FetchedAttachments *attachments;
} PartitionRows;

extern void partition_rows_init(PartitionRows *rows, Metastore *metastore,
								PartitionFields fields, bool for_walk);

/* Call this from within batch_read(). */
extern void partition_rows_fetch(PartitionRows *rows, IdList part_ids, IdList sd_ids);

/* Sets a member's parameters, location, descriptor and attachments, where wanted. */
extern PartitionDamage partition_rows_get(PartitionRows *rows, int64 part_id,
										  int64 sd_id, Partition *partition);

/* Reads the partitions of a list of tables, which must be asked for in order. */
typedef struct PartitionWalk PartitionWalk;

extern PartitionWalk *partition_walk_create(Metastore *metastore, List *tables);
extern PartitionSource *partition_walk_open(PartitionWalk *walk, int position,
											const MetastoreTable *table,
											PartitionFields fields);
extern int64 partition_walk_count(PartitionWalk *walk, int position);

#endif /* SKEWPRUNE_READ_FETCH_H */
