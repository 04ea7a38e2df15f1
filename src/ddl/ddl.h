/*
 * ddl.h
 *	  Statements with which Hive or Spark would make a change.
 *
 * A statement takes one line and has no closing semicolon, which Hive's JDBC
 * driver would refuse.  One that is not safe comes as a comment that says why.
 */
#ifndef SKEWPRUNE_DDL_DDL_H
#define SKEWPRUNE_DDL_DDL_H

#include "base/lazy.h"
#include "hive/object.h"
#include "hive/value.h"
#include "skew/skew.h"
#include "spec/spec.h"

/* What the metastore shows of the latest step's table.  Allocate it as zeroes. */
typedef struct LiveTable
{
	MemoryContext context;
	const char *label; /* of the table that was read last */
	bool exists;
	bool is_managed;
	bool owns_data;
	HiveEngine engine;
	Dict *twins; /* the names that other names convert to; NULL if they are unknown */
} LiveTable;

/* The steps of a plan, and how to write them. */
typedef struct DdlPlan
{
	int count;
	CatalogChange (*read_step)(void *steps, int position);
	void *steps;
	const char *engine; /* "hive" or "spark" */
	bool delete_files;	/* if not, a drop that deletes files is a comment */
	LiveTable *live;
} DdlPlan;

/* Both give rows of text.  action is an argument of partition_spec_to_ddl(). */
extern RowStream *ddl_of_plan(DdlPlan plan);
extern RowStream *ddl_of_spec(Spec *spec, const char *action, int batch_size);

/*
 * A database, function, table or partition with paths that move.  The change has its
 * names and, for the first two, its states.  Its note is why the move is refused.
 */
typedef struct ObjectMove
{
	CatalogChange change;
	const char *table_type;
	const TableInfo *tables[2]; /* before and after */
	const Partition *partitions[2];
} ObjectMove;

#define SPARK_ERASES \
	"Spark would erase the skewed values, buckets or storage parameters."

/* A statement or a comment.  The other members are for one that moves a path. */
typedef struct DdlLine
{
	const char *text;
	const char *path_kind; /* as relocation_plan's object_kind */
	const char *old_path;
	const char *new_path;
	bool needs_hive; /* would Spark erase something? */
} DdlLine;

/* A DdlLine for each path, for either engine.  An undo keeps their order. */
extern List *ddl_of_move(const ObjectMove *move, bool undo);

/* The SKEWED BY clause.  A value whose directory would get no rows is an error. */
extern char *ddl_of_skew(const SkewInfo *skew);

#endif /* SKEWPRUNE_DDL_DDL_H */
