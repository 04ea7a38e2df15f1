/*
 * object.h
 *	  Whole databases, tables and functions as JSON, and changes to them.
 *
 * The "state" of an object is a jsonb object with the field names of Hive's
 * Thrift struct for it: Database, Table or Function.  It holds what is stored,
 * Spark's stubs included.  A field that is NULL, or that the metastore is too
 * old to have, is left out.  A table's "sd" is a storage descriptor in its
 * public form (see storage.h), with the member "location" added.
 *
 * States are stored in plans, where users may edit them.  So a member of the
 * wrong type is an error (SQLSTATE 22023) that names it.
 */
#ifndef SKEWPRUNE_HIVE_OBJECT_H
#define SKEWPRUNE_HIVE_OBJECT_H

#include "hive/partition.h"

/*
 * States
 */

/* The value of a member; NULL if it is null or left out.  state may be NULL. */
extern const char *state_text(Jsonb *state, const char *key);
extern Jsonb *state_object(Jsonb *state, const char *key);
extern int64 state_number(Jsonb *state, const char *key, int64 if_absent);
extern bool state_flag(Jsonb *state, const char *key);

/* A member of any type.  It is NULL only if it is left out. */
extern Jsonb *state_member(Jsonb *state, const char *key);
extern bool state_is_null(Jsonb *member);

/* The names of its members. */
extern List *state_keys(Jsonb *state);

/* NULL equals only NULL. */
extern bool states_equal(Jsonb *a, Jsonb *b);

extern Jsonb *state_copy(Jsonb *state, MemoryContext context);

/* The elements of a member that is an array of objects, each a Jsonb *. */
extern List *state_list(Jsonb *state, const char *key);

/* The member "parameters".  It is empty, and never unset, if there is none. */
extern Params state_params(Jsonb *state);

/* Copies with one member replaced, or removed if the value is NULL. */
extern Jsonb *state_with(Jsonb *state, const char *key, Jsonb *value);
extern Jsonb *state_with_text(Jsonb *state, const char *key, const char *value);

/* To and from the member "sd".  Each gives NULL for a descriptor that has nothing. */
extern Jsonb *state_of_storage(const Storage *storage, const char *location);
extern Storage *state_to_storage(Jsonb *sd);

/* Gives the fields of a table's descriptor the file format that CREATE TABLE would. */
extern void state_complete_format(Jsonb *state, StorageFields *fields);

/* The table that a state describes, as its engine sees it. */
extern TableInfo *state_to_table(Jsonb *state, const char *catalog_name,
								 const char *db_name, const char *table_name);

/*
 * What a step on partitions has for a state: the member "table", which tells the table
 * from a namesake.  NULL if table is NULL, or comes from no metastore.
 */
extern Jsonb *state_of_identity(const TableInfo *table);

/*
 * One step of a plan: the SQL type catalog_change as plain data.  Planners (src/plan)
 * make these, apply_changes carries them out, and change_to_ddl prints them.  An add
 * has no old side and a drop no new side.
 */

/* Planners put at most this many partitions into one step. */
#define MAX_STEP_PARTITIONS 10000

typedef enum ChangeAction
{
	ACTION_ADD,
	ACTION_ALTER,
	ACTION_DROP,
	ACTION_SKIP /* changes nothing; its note says what was left, and why */
} ChangeAction;

typedef enum ObjectKind
{
	KIND_DATABASE,
	KIND_TABLE, /* or view */
	KIND_FUNCTION,
	KIND_PARTITIONS
} ObjectKind;

typedef struct CatalogChange
{
	int64 step;
	ChangeAction action;
	ObjectKind kind;
	const char *catalog_name; /* names are in lower case */
	const char *db_name;	  /* NULL only in a skip */
	const char *table_name;	  /* or a function's name; NULL for a database */
	int64 partition_count;	  /* counts only for KIND_PARTITIONS; negative if unknown */
	Jsonb *old_state;		  /* for KIND_PARTITIONS, see state_of_identity() */
	Jsonb *new_state;
	Datum old_spec; /* the specs are for KIND_PARTITIONS; 0 for none */
	Datum new_spec;
	const char *note;	   /* may be NULL */
	const char *metastore; /* that a stored step names, or NULL */
	bool is_undo; /* are its sides as they were stored, with nothing to fill in? */
	int64 key;	  /* by which the journal knows the step */
} CatalogChange;

/*
 * A planner.  next() runs in a context that is reset between calls, and returns
 * NULL at the end.  It need not fill in step, nor partition_count if there is a spec.
 */
typedef struct ChangeSource ChangeSource;
struct ChangeSource
{
	const CatalogChange *(*next)(ChangeSource *source);
};

/* As they are spelled in SQL, in the order of the enums and ended by NULL. */
extern const char *const change_action_names[];
extern const char *const object_kind_names[];

/* An add has no old side, and a drop no new one. */
static inline ChangeAction
action_between(const void *old, const void *new)
{
	return old == NULL ? ACTION_ADD : new == NULL ? ACTION_DROP : ACTION_ALTER;
}

/* A spec that has the step's partitions; 0 for a step of another kind. */
static inline Datum
change_spec(const CatalogChange *change)
{
	return change->new_spec != 0 ? change->new_spec : change->old_spec;
}

/* The change that takes this one back. */
extern CatalogChange change_reverse(const CatalogChange *change);

/*
 * relocate.c: moving every path that a partition, a table or a state holds.  The
 * results share with their originals whatever has not changed.
 */

/* Moves many partitions.  It lives in the current context, and move must as long. */
typedef struct Relocator Relocator;

extern Relocator *relocator_create(const struct PathMove *move);

/*
 * Each fills in *moved, and returns whether any path has moved.  A partition must
 * have its location, storage and parameters.  Its copy lasts until the next call.
 */
extern bool relocate_partition(Relocator *relocator, const Partition *partition,
							   Partition *moved);
extern bool relocate_table(const struct PathMove *move, const TableInfo *table,
						   TableInfo *moved);

/* The state of a database, table or function; state itself if no path moves. */
extern Jsonb *relocate_state(const struct PathMove *move, Jsonb *state);

#endif /* SKEWPRUNE_HIVE_OBJECT_H */
