/*
 * views.h
 *	  What the local views and those on a connection share.
 */
#ifndef SKEWPRUNE_API_VIEWS_H
#define SKEWPRUNE_API_VIEWS_H

#include "base/lazy.h"
#include "metastore/metastore.h"
#include "nodes/execnodes.h"

/* views.c: the rules that both follow */

/* Which large objects there are. */
typedef struct ObjectStore
{
	Metastore *metastore; /* NULL for this database */
	Oid limit;			  /* none has a higher number */
} ObjectStore;

/* Goes by an object's transient_lastDdlTime, and by another of its values, if any. */
extern bool view_is_large_object(ObjectStore *store, const char *last_ddl_time,
								 const char *value);

/* Sets all values to NULL if they are numbers of large objects.  Returns params. */
extern Params view_hide_large_objects(ObjectStore *store, Params params);

/* Each gives a text array, though the first may give NULL. */
extern void *view_part_values(const char *name);
extern void *view_lower_names(Strings names);

/* view_rows.c: the rows of a view on a connection */

/* A view starts with catalog_name, db_name and, but for "databases", table_name. */
#define MAX_VIEW_NAMES 3

typedef struct ViewRows ViewRows;

typedef struct ViewKind
{
	const char *name;
	int names;			 /* how many of those columns it has */
	int rows_per_object; /* a guess, for each database or table */
	void (*put_columns)(ViewRows *rows);
	bool (*next)(ViewRows *rows); /* moves to the object's next row, if it has one */
} ViewKind;

/* The view that a foreign table of our wrapper serves. */
extern const ViewKind *view_kind(Oid foreign_table);

/*
 * Reads only the databases or tables whose names pass the filter.  Where names[] is not
 * NULL, it has a value that the filter demands.  The rows go to the scan's slot.
 */
extern ViewRows *view_rows_open(Metastore *metastore, ScanState *scan, ColumnSet wanted,
								ExprState *filter, const char *const *names);
extern TupleTableSlot *view_rows_next(ViewRows *rows);

#endif /* SKEWPRUNE_API_VIEWS_H */
