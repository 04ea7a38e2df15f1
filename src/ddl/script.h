/*
 * script.h
 *	  Building the statements on one database, table, function or partition.
 */
#ifndef SKEWPRUNE_DDL_SCRIPT_H
#define SKEWPRUNE_DDL_SCRIPT_H

#include "ddl/ddl.h"
#include "hive/table_kind.h"

#define MAY_DELETE_FILES "This may delete the files too."

/* What only one engine gets wrong is refused only in a script for that engine. */
typedef enum DdlEngine
{
	FOR_HIVE,
	FOR_SPARK,
	FOR_EITHER
} DdlEngine;

/*
 * Where statements go, and what they are about.  It is passed by value, so that a
 * partition or a refusal that a function sets holds for that function's statements.
 */
typedef struct Script
{
	List **lines; /* of DdlLine */
	DdlEngine engine;
	const char *db_name;
	const char *name;			/* of a table or function; NULL for a database */
	const TableInfo *table;		/* must be set for a partition */
	const Partition *partition; /* or NULL */
	const char *refusal;		/* makes a comment of every statement */
	bool delete_files;			/* may a drop make the engine delete files? */
	bool needs_hive;			/* for its DdlLines */
} Script;

typedef struct Statement
{
	StringInfoData text;
	const char *refusal; /* makes a comment of it */
} Statement;

/* Keeps the first reason that is given.  reason may be NULL. */
static inline void
refuse(const char **refusal, const char *reason)
{
	if (*refusal == NULL)
		*refusal = reason;
}

/* script.c.  A statement begins with these words and the script's object's name. */
extern Statement statement_begin(Script script, const char *words);

/* ALTER, the script's object or partition, and the clause. */
extern Statement statement_begin_alter(Script script, const char *clause);

/* Each appends the text before, and then its argument in quotes. */
extern void append_name(Statement *statement, const char *before, const char *name);
extern void append_string(Statement *statement, const char *before, const char *text);
extern void append_properties(Statement *statement, const char *before, Params params);
extern void append_partition(Statement *statement, const char *before,
							 const TableInfo *table, const Partition *partition);
extern void append_skewed_value(Statement *statement, Strings values);

extern void require_quotable_name(const char *name);

extern void script_add(Script script, Statement statement);
extern void script_add_move(Script script, Statement statement, const char *path_kind,
							const char *old, const char *new);
extern void script_set_table(Script *script, const TableInfo *table,
							 const char *table_type, bool drops);

extern Params params_changed(Params old, Params new);

extern const char *script_set_location(Script script, const char *path_kind,
									   const char *clause, const char *old,
									   const char *new);
extern void script_alter_params(Script script, const char *path_kind,
								const char *clause, Params old, Params new);
extern void script_alter_storage(Script script, const char *old_location,
								 StorageFields old, const char *new_location,
								 StorageFields new);

/* Would Spark erase a part of this descriptor when it alters the script's object? */
extern bool script_needs_hive(const Script *script, const StorageFields *fields);

/* Is the script for Spark, or for either engine and a table that Spark has marked? */
extern bool script_suggests_spark(const Script *script);

/* object_ddl.c */
extern void script_change_object(Script script, const CatalogChange *change);
extern void script_alter_table(Script script, const char *table_type,
							   const TableInfo *old, const TableInfo *new);

#endif /* SKEWPRUNE_DDL_SCRIPT_H */
