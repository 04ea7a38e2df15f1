/*
 * metastore.h
 *	  The one door to a metastore: describing, reading and writing its tables.
 *
 * A Metastore has a back end, which alone knows where the tables are and which
 * dialect of SQL they need.  Callers write portable SQL, and ask what the back end
 * can do, never which one it is.  Tables and columns go by Hive's names, in upper
 * case, however the metastore at hand spells them.
 */
#ifndef SKEWPRUNE_METASTORE_METASTORE_H
#define SKEWPRUNE_METASTORE_METASTORE_H

#include "catalog/pg_type.h"
#include "executor/tuptable.h"
#include "utils/queryenvironment.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "base/containers.h"
#include "hive/fields.h"

/*
 * Hive's own schema (schema.c).  The metastore at hand may be older, or may have
 * been imported with other types; metastore_describe() tells.
 */

#define HMS_MAX_COLUMNS 26
#define HMS_MAX_KEYS 5

#define HMS_SEQUENCE_PREFIX "org.apache.hadoop.hive.metastore.model."

/* What a foreign key means for the row that holds it, and for its target. */
typedef enum HmsLink
{
	LINK_NONE,
	LINK_PART_OF,  /* this row is deleted with the target */
	LINK_OWNS,	   /* the target is deleted with this row */
	LINK_SHARES,   /* the target is deleted with the last row that refers to it */
	LINK_CHILD_OF, /* the target cannot be dropped while this row exists */
	LINK_BY_NAME   /* the same, but the column holds the target's NAME */
} HmsLink;

/* The tables of attachments (see read/read.h).  Roles and grants come first. */
#define HMS_FIRST_ATTACHED HMS_ROLES
#define HMS_LAST_GRANTS HMS_PART_COL_PRIVS
#define HMS_LAST_ATTACHED HMS_PART_COL_STATS

/* As the owner of attachments, the whole metastore.  Its id is 0. */
#define HMS_WHOLE HMS_CTLGS

/* What a column of such a table is to an attachment. */
typedef enum HmsUse
{
	NOT_ATTACHED, /* it is an id, a position, or a name of the owner */
	ATTACHED_KEY, /* it tells the row from the owner's others */
	ATTACHED_VALUE
} HmsUse;

/*
 * since and until are the first and last major version of Hive that have a
 * column or key; 0 is no limit.  A column that changed is listed once for each
 * of its forms, the oldest first.
 */
typedef struct HmsColumn
{
	const char *name;
	const char *definition; /* its type and constraints, as in CREATE TABLE */
	HmsLink link;
	HmsTable target; /* of the link */
	int since;
	int until;
	const char *field; /* its name in an object's state (hive/object.h), or NULL */

	/* For attachments. */
	HmsUse use;
	const char
		*implied;		/* the value that a Hive without the column takes for granted */
	const char *lookup; /* if the table does not have it: SQL on the table's joins */
} HmsColumn;

typedef struct HmsKey
{
	const char *kind; /* "PRIMARY KEY", "UNIQUE" or "INDEX" */
	const char *first;
	const char *rest; /* further columns, with blanks between them; or NULL */
	int since;
	int until;
	const char *name; /* if one of Hive's upgrade scripts drops it by name */
} HmsKey;

/*
 * The first column is the id by which rows are fetched: the row's own id, or
 * that of the row which it is part of.  Both arrays end with an empty element.
 */
typedef struct HmsTableInfo
{
	const char *name;
	HmsColumn columns[HMS_MAX_COLUMNS + 1];
	HmsKey keys[HMS_MAX_KEYS + 1];
	const char *sequence; /* Hive's class, which names its row in SEQUENCE_TABLE */
	bool optional;		  /* can partitions be read without this table? */
	int since;

	/* For attachments, whose first column is their own id if they have a sequence. */
	HmsTable owner;
	const char *joins; /* to follow "FROM table k"; or NULL */
} HmsTableInfo;

extern PGDLLEXPORT const HmsTableInfo hms_tables[HMS_TABLE_COUNT];

/* A column that refers to a row of a described table. */
typedef struct HmsReference
{
	const char *table; /* NULL at the end of an array */
	const char *column;
	HmsLink link;
	HmsTable target;
} HmsReference;

/* Those of Hive's other tables, which we never create and a metastore may lack. */
extern const HmsReference hms_other_references[];

/* Those and the described ones. */
extern const HmsReference *hms_references(void);

/* The oldest form of a column.  If its "since" is not 0, a metastore may lack it. */
extern const HmsColumn *hms_column(HmsTable table, const char *name);

/* The table of attachments that has this name, or HMS_TABLE_COUNT. */
extern HmsTable hms_attached_table(const char *name);

/*
 * The type in which we hold a column's values: TEXTOID, INT8OID or BOOLOID.  Column
 * statistics also have FLOAT8OID and BYTEAOID.
 */
extern Oid hms_value_type(const HmsColumn *column);

/*
 * Opening a metastore
 */

/* The setting skewprune.metastore. */
extern char *metastore_setting;

/* A back end embeds this.  Do not keep one beyond the user's statement. */
typedef struct Metastore
{
	const struct MetastoreOps *ops;
	MemoryContext context; /* holds all of this */
	const char *schema;	   /* the name by which the user knows it */
	uint32 identity;	   /* a hash of where it is kept */

	bool has_all_tables; /* if not, a missing table may have rows that we cannot see */
	bool has_latency;	 /* does each statement cost a round trip over a network? */

	int64 write_transactions;		/* how many have begun */
	struct KeyChecker *key_checker; /* see pg_keys.c */

	Dict *descriptions; /* the answers of metastore_describe() */
	Dict *odd_names;	/* see read/objects.c */
} Metastore;

/*
 * Takes the name of a schema or of a server of our wrapper; NULL means the setting.
 * An error if that holds no metastore.
 */
extern Metastore *metastore_open(const char *schema);

/* The same, but NULL if there is none, or if the caller may not read its tables. */
extern Metastore *metastore_open_if_readable(const char *schema);
extern const char *metastore_schema(const Metastore *metastore);

/* An error unless this can be the name of a schema, or of a server. */
extern void query_check_schema_name(const char *schema);

/* Creates Hive's tables in a schema of this database. */
extern void metastore_create(const char *schema, const char *hive_version);

/*
 * Describing its tables
 */

typedef struct ColumnDescription
{
	const char *name; /* as the metastore spells it */
	const char *sql;  /* the same, quoted */
	Oid type;		  /* in which its values arrive */
	int width;		  /* the most characters that it holds, or PG_INT32_MAX */
	Oid collation;	  /* of this server, that sorts as it does; or InvalidOid */
	bool sorts_ascii; /* without one: does it compare with ASCII text by bytes? */
	bool takes_like;  /* is it known that its collation allows LIKE? */
	bool not_null;
	bool leads_index;  /* is it the first column of an ordered index? */
	List *unique_with; /* the second columns of such indexes that are unique pairs */
	bool ignores_case; /* do its keys take "A" for "a"? */

	/*
	 * Why it would not keep a value exactly, as a sentence, or NULL.  The value is
	 * given as PostgreSQL prints it.  NULL if the width is its only limit.
	 */
	const char *(*refusal)(const struct ColumnDescription *column, const char *value);
} ColumnDescription;

typedef enum RelationKind
{
	RELATION_TABLE,
	RELATION_VIEW,
	RELATION_FOREIGN
} RelationKind;

typedef struct TableDescription
{
	const char *sql; /* its name, qualified and quoted */
	RelationKind kind;
	bool is_readable; /* may the caller select all its columns? */
	bool is_updatable;
	int64 bytes; /* for a back end that learns the size along with the rest */
	List *columns;
} TableDescription;

/* A missing table or column is an error, or gives NULL if missing_ok. */
extern PGDLLEXPORT const TableDescription *metastore_describe(Metastore *metastore,
															  const char *table,
															  bool missing_ok);
extern PGDLLEXPORT const ColumnDescription *metastore_describe_column(
	Metastore *metastore, const char *table, const char *column, bool missing_ok);

extern PGDLLEXPORT bool metastore_has_table(Metastore *metastore, const char *table);
extern bool metastore_has_column(Metastore *metastore, const char *table,
								 const char *column);

/* The major version of Hive, as the columns show it. */
extern int metastore_hive_version(Metastore *metastore);

/* Is it known without a query that the caller would get no rows from the table? */
extern bool metastore_table_is_empty(Metastore *metastore, const char *table);

/*
 * If second is NULL, does the table have an ordered index that starts with first?
 * Otherwise, does it have a unique one on exactly these two columns?
 */
extern bool metastore_has_index(Metastore *metastore, const char *table,
								const char *first, const char *second);

/*
 * Ids
 */

/* The number that stands for SQL NULL.  As an id, it means "none". */
#define NULL_NUMBER PG_INT64_MIN

/* It starts as zeroes, and grows in the context that is current at its first id. */
typedef struct IdList
{
	int count;
	int64 *items;
} IdList;

/* Leaves out NULL_NUMBER. */
extern void id_list_add(IdList *list, int64 id);

/* Sorts the list and removes repeats. */
extern void id_list_sort(IdList *list);
extern PGDLLEXPORT IdList id_list_sorted_copy(IdList list);

/* These need a sorted list.  The first gives the id's position, or -1. */
extern int id_list_find(IdList list, int64 id);
extern bool id_list_has(IdList list, int64 id);

/* Is one in so many numbers of its range in the sorted list?  It must not be empty. */
extern PGDLLEXPORT bool id_list_is_dense(IdList list, int step);

/* In an ascending array, the first position whose number is not below sought. */
extern int numbers_search(const int64 *numbers, int count, int64 sought);
extern void numbers_sort(int64 *data, size_t n);

static inline int
numbers_compare(int64 a, int64 b)
{
	return (a > b) - (a < b);
}

/*
 * Selecting rows
 *
 * A query is a template in the SQL that PostgreSQL and MySQL share.  {SDS} stands
 * for that table, and {SDS.SD_ID} for that column; a missing one is an error.
 * {DBS.CTLG_NAME?} is a column that older schemas lack, and there becomes NULL.
 */

/* The values of $1, $2 and so on.  A list of them ends with InvalidOid. */
typedef struct Argument
{
	Oid type;
	Datum value;
} Argument;

#define NUMBER_ARGUMENT(number) ((Argument){INT8OID, Int64GetDatum(number)})
#define TEXT_ARGUMENT(string) ((Argument){TEXTOID, CStringGetTextDatum(string)})
#define ARGUMENTS(...) ((const Argument[]){__VA_ARGS__, {InvalidOid}})

/* The rows of a table whose column holds one of the ids, which must be sorted. */
typedef struct IdFilter
{
	const char *table;
	const char *column;
	IdList ids;
	bool or_neighbours; /* may rows of the ids in between come too? */
} IdFilter;

/* Advice for the back end, which never changes the result. */
typedef enum QueryPlanning
{
	PLAN_FREELY,
	PLAN_BY_INDEX, /* an index gives the rows and their order, and it is run often */
	PLAN_IN_BULK   /* it joins whole tables, which may be larger than they seem */
} QueryPlanning;

typedef struct ReadQuery
{
	const char *template; /* up to ORDER BY; or up to WHERE, if "only" is set */
	QueryPlanning planning;
	const Argument *arguments; /* or NULL */
	IdFilter only;			   /* unless its table is NULL */
	const char *and_where;	   /* a condition in addition to "only", or NULL */
	const char *order_by;	   /* ORDER BY selected columns, and LIMIT; or NULL */
	bool may_grow; /* does Hive add to its rows in the normal course of work? */

	/* If not 0, a back end may leave out the rows after so many.  Not with a LIMIT. */
	int64 max_rows;

	/*
	 * May it wait, to share a round trip with the next statements?  Then its result
	 * means nothing, and its handler may run as late as in query_await(), which must be
	 * called before the handler's state is freed or the subtransaction changes.
	 */
	bool is_deferred;

	/*
	 * If not 0, the rows are "streamed": the handler may run while others are on their
	 * way.  So it must run no query, and an error in it may cost the connection.  Each
	 * bit stands for a column of integers, and the other columns may come as text.
	 */
	uint32 streamed_numbers;
} ReadQuery;

/*
 * Takes one row, and returns false to stop the query.  It runs in a context
 * that is reset after each row.
 */
typedef bool (*RowHandler)(TupleTableSlot *row, void *state);

/*
 * Runs a query under the active snapshot, and leaves no cursor open.  It is an
 * error if rows are lost on the way, so a query with a LIMIT must be stopped by its
 * handler when it reaches that limit.  Returns false if the handler stopped it.
 */
extern bool query_run(Metastore *metastore, const ReadQuery *query, RowHandler handler,
					  void *state);

/* Runs the deferred statements, in order.  Any other statement does so too. */
extern void query_await(Metastore *metastore);

/* RowHandlers that store the first column in an int64, or in a const char *. */
extern bool query_keep_number(TupleTableSlot *row, void *number);
extern bool query_keep_text(TupleTableSlot *row, void *text);

/* Has the query any row?  And the number that it gives, as from count(*). */
extern bool query_has_rows(Metastore *metastore, const ReadQuery *query);
extern int64 query_value(Metastore *metastore, const ReadQuery *query);

/* Adds the numbers in its first column to a list, and sorts that. */
extern void query_add_ids(Metastore *metastore, const ReadQuery *query, IdList *ids);

/* How many rows each of the filter's ids has.  Counting may stop at limit. */
extern int64 *metastore_count_rows(Metastore *metastore, IdFilter filter, int64 limit);

/*
 * One column of a row, counted from 0, in whichever type an import gave it.
 * Text is NULL for SQL NULL, and is not terminated.  MySQL allows a zero byte in it,
 * which is an error except to query_raw_text().
 */
extern PGDLLEXPORT int64 query_number(TupleTableSlot *row, int column);
extern PGDLLEXPORT bool query_flag(TupleTableSlot *row, int column);
extern const char *query_text(TupleTableSlot *row, int column, int *length);
extern const char *query_raw_text(TupleTableSlot *row, int column, int *length);

/* The text as a string in the current context, or NULL. */
extern PGDLLEXPORT char *query_string(TupleTableSlot *row, int column);

/* The SQL for a template, in the back end's dialect. */
extern PGDLLEXPORT char *metastore_sql(Metastore *metastore, const char *template);

/*
 * Writing
 *
 * A writer's changes belong to the current transaction of this server, whichever the
 * back end.  They commit with it, and each wait for a lock obeys lock_timeout.
 */

/* The order is that in which a writer's queue is flushed. */
typedef enum RowAction
{
	ROW_DELETE, /* the rows that have these values */
	ROW_INSERT,
	ROW_INSERT_IF_NEW, /* unless a unique key stands in the way */
	ROW_UPDATE /* sets the last column, in the rows that have the other values */
} RowAction;

typedef struct RowColumn
{
	const char *name;
	Oid type; /* of our values: see hms_value_type() */
	ArrayBuildState *values;
} RowColumn;

/* Rows of one table that one statement can write, given as columns. */
typedef struct RowBatch
{
	RowAction action;
	HmsTable table;
	int nrows;
	int ncolumns;
	RowColumn columns[HMS_MAX_COLUMNS];
} RowBatch;

typedef enum RowLock
{
	ROWS_UNLOCKED,
	ROWS_KEPT,	/* from being deleted, where the caller may lock them at all */
	ROWS_LOCKED /* against any change, and against new rows that refer to them */
} RowLock;

/* Stays in effect until metastore_end_write(), which takes the result. */
extern int metastore_begin_write(Metastore *metastore);
extern void metastore_end_write(int level);

/* Between those two.  Only for a procedure called outside a transaction block. */
extern void metastore_commit(void);

/* Lets query_run() see all that has been committed or written so far. */
extern void metastore_renew_snapshot(void);

/*
 * Calls the function behind a savepoint, and waits at most lock_wait_ms for each lock.
 * If it fails, this rolls back and returns the error.
 */
extern PGDLLEXPORT ErrorData *metastore_try(void (*function)(void *argument),
											void *argument, int lock_wait_ms);

/*
 * What a back end must implement
 */

/* Where the large objects would be that a table of parameters might refer to. */
typedef enum LargeObjects
{
	LARGE_OBJECTS_NONE,		/* the metastore's database has none */
	LARGE_OBJECTS_HERE,		/* it has some, and we can read them */
	LARGE_OBJECTS_ELSEWHERE /* the table is foreign, or a view that may be */
} LargeObjects;

#define UNKNOWN_SIZE (-1)

typedef struct MetastoreOps
{
	/* In the current context; NULL if there is no such table. */
	TableDescription *(*describe)(Metastore *metastore, const char *table);

	/* About how large a table is, or UNKNOWN_SIZE.  0 only if it is surely empty. */
	int64 (*table_bytes)(Metastore *metastore, const char *table);

	/* For query_run().  A filter has at least one id. */
	bool (*select)(Metastore *metastore, const ReadQuery *query, RowHandler handler,
				   void *state);

	/* For query_await().  NULL if the back end defers nothing. */
	void (*await)(Metastore *metastore);

	/*
	 * Advice that this will be the next query, so that another server can work on it
	 * meanwhile.  May be NULL.
	 */
	void (*prefetch)(Metastore *metastore, const ReadQuery *query);

	/* For metastore_count_rows().  Gives rows of an id and a part of its count. */
	void (*count)(Metastore *metastore, IdFilter filter, int64 limit,
				  RowHandler handler, void *state);

	LargeObjects (*locate_large_objects)(Metastore *metastore, const char *table);

	/* Does the object exist?  If so, and contents is not NULL, this also reads it. */
	bool (*read_large_object)(Metastore *metastore, Oid object, const char **contents);

	/*
	 * The rest is for writers, and for tables of the kind RELATION_TABLE.  Each sees
	 * the rows as they are now, and returns how many it read or changed.  A handler may
	 * be NULL.  It runs in the caller's context, and must return true.
	 */

	/*
	 * For a back end with transactions of its own; otherwise NULL.  The first begins
	 * one, or raises an error if writing is not allowed.  The second makes it outlast
	 * the next local commit, with its locks.
	 */
	void (*begin_write)(Metastore *metastore);
	void (*defer_commit)(Metastore *metastore);

	/* A filter's ids need not be sorted. */
	uint64 (*select_current)(Metastore *metastore, const ReadQuery *query, RowLock lock,
							 RowHandler handler, void *state);

	/* These columns of a table's partitions with these names, and maybe of others. */
	uint64 (*select_partitions)(Metastore *metastore, const char *columns,
								int64 table_id, Strings names, RowLock lock,
								RowHandler handler, void *state);

	uint64 (*write_rows)(Metastore *metastore, const RowBatch *rows);

	/* The handler gets these columns of each deleted row, unless they are NULL. */
	uint64 (*delete_rows)(Metastore *metastore, IdFilter filter, const char *columns,
						  bool is_deferred, RowHandler handler, void *state);

	/*
	 * Both hold until the transaction ends.  The first admits one of our writers at a
	 * time.  The second stops even a table's readers, but lets them pass while it
	 * waits. It returns false after lock_timeout.
	 */
	void (*lock_writers)(Metastore *metastore);
	bool (*lock_table)(Metastore *metastore, const char *table);

	/*
	 * Waits for the other transactions that are using a table, if they end soon.
	 * Returns false if one that writes it is still open.  NULL if the back end cannot
	 * tell.
	 */
	bool (*await_transactions)(Metastore *metastore, const char *table);
} MetastoreOps;

extern void metastore_init(Metastore *metastore, const MetastoreOps *ops,
						   const char *name);

/*
 * Reading a table or view of this database that a user passes to us, such as a plan
 */

/*
 * These change settings until the caller closes its NewGUCNestLevel().  The
 * second leaves only pg_catalog on the search_path, and turns JIT off.
 */
extern void metastore_set_option(const char *name, const char *value);
extern void metastore_set_safe_options(void);

/*
 * An expression for one of its columns, cast to the wanted type.  If there is no such
 * column, the error says that the table is not what, such as "a plan", with this hint.
 */
extern char *user_table_column(Oid table, const char *column, Oid wanted,
							   const char *what, const char *hint);

/*
 * Selects these expressions from each row, under the active snapshot.  The query has
 * the caller's rights and search_path, for the sake of what a view may call.
 */
extern void user_table_scan(Oid table, const char *select_list, RowHandler handler,
							void *state);

/*
 * The same for any query.  It may name the relation, a tuplestore, unless that is NULL.
 */
extern void query_run_as_caller(const char *sql, EphemeralNamedRelation relation,
								RowHandler handler, void *state);

#endif /* SKEWPRUNE_METASTORE_METASTORE_H */
