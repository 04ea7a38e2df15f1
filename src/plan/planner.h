/*
 * planner.h
 *	  What the planners have in common.
 */
#ifndef SKEWPRUNE_PLAN_PLANNER_H
#define SKEWPRUNE_PLAN_PLANNER_H

#include "base/chars.h"
#include "base/queue.h"
#include "hive/engine.h"
#include "hive/path.h"
#include "hive/table_kind.h"
#include "plan/plan.h"
#include "write/write.h"

#define FILES_STAY "The files stay."

#define PREFIX_HINT \
	"A prefix is literal text, with the scheme, host and port, and ends at a slash."

/* An archived partition cannot follow a move. */
#define ARCHIVED_REFUSAL \
	"An archived partition has the old path inside its har: location."
#define partition_is_archived(partition) \
	params_match((partition)->params, "is_archived", "true")

/* The changes to one table's partitions that have not been emitted yet. */
typedef struct TableSteps
{
	MemoryContext context;
	const TableInfo *old_table; /* NULL between tables */
	const TableInfo *new_table;
	const Storage *inherited;		   /* what a new partition gets of its descriptor */
	struct Step *filling[ACTION_SKIP]; /* for each of the other actions, or NULL */
	Dict *skips;					   /* see skips_add() */
	Dict *names;					   /* see planner_take_name() */

	/* The planner may set these. */
	const char *notes[ACTION_SKIP];
	const char *drop_refusal; /* of every drop */
	bool empties_table;		  /* do the drops leave no partition? */
} TableSteps;

typedef void (*PartitionVisitor)(void *state, const Partition *partition);

/* Embed this as the first member of a planner's state, which the callbacks get. */
typedef struct Planner
{
	ChangeSource source;
	Queue queue;		 /* of CatalogChanges */
	Validator validator; /* for the metastore that the plan is to change */
	const ColumnDescription *name_column; /* its PART_NAME */
	TableSteps steps;

	/* For a planner that walks over that metastore. */
	CatalogScan scan;
	void (*begin_table)(void *state);
	PartitionVisitor visit; /* gets the partitions, if begin_table() starts on them */
	Dict *iceberg_roots;	/* NULL until a drop needs them */
} Planner;

/* A normal form of Unicode, such as "NFC".  The database must be in UTF8. */
static inline char *
unicode_form(const char *string, const char *form)
{
	return TextDatumGetCString(DirectFunctionCall2(unicode_normalize_func,
												   CStringGetTextDatum(string),
												   CStringGetTextDatum(form)));
}

/*
 * planner.c
 */

/* advance() does a small piece of work, such as one partition. */
extern void planner_init(Planner *planner, Metastore *metastore, QueueRefill advance);

/* The same for a walk.  Its advance() is planner_advance(), or ends by calling that. */
extern void planner_init_walk(Planner *planner, const CatalogScan *scan,
							  QueueRefill advance, void (*begin_table)(void *state),
							  PartitionVisitor visit);
extern bool planner_advance(void *state);

/*
 * Visits the partitions of the scan's table at once, each in a context that is then
 * reset; it is a child of the current one.  To stop this or a walk's visits early, set
 * scan->partitions to NULL.
 */
extern void visit_partitions(CatalogScan *scan, PartitionFields fields,
							 PartitionVisitor visit, void *state);

/* A change without sides.  Both copy their strings; the second also queues it. */
extern CatalogChange *change_create(ChangeAction action, ObjectName name,
									const char *note);
extern CatalogChange *planner_emit(Planner *planner, ChangeAction action,
								   ObjectName name, const char *note);

/* The states must last until the queue is empty.  One of them may be NULL. */
extern void planner_emit_states(Planner *planner, ObjectName name, Jsonb *old,
								Jsonb *new, const char *note);

/* Emits a skip for the scan's table, in place of all that is planned for it. */
extern void planner_skip_table(Planner *planner, const char *refusal);

/* Starts the scan on whole partitions, for drops whose notes say what stays behind. */
extern void planner_begin_drops(Planner *planner);

/* Why no spec can describe the table. */
extern const char *table_damage_refusal(const TableInfo *table);

/* Why the table cannot have these uses, be it for its kind or for damage. */
extern const char *planner_table_refusal(const MetastoreTable *table, TableUse uses);

/* The same for a job that changes its partitions. */
extern const char *planner_partitions_refusal(const MetastoreTable *table,
											  TableUse uses);

/* Has it no partitions anywhere, so that a job on partitions need not mention it? */
extern bool table_is_unpartitioned(const MetastoreTable *table);

/*
 * steps.c: cutting the changes to a table's partitions into steps
 */

/* The steps live in the current context, and the tables must last as long. */
extern void planner_begin_steps(Planner *planner, const TableInfo *old_table,
								const TableInfo *new_table);

/* planner_emit() for a step on a table's partitions. */
extern CatalogChange *planner_emit_on_partitions(Planner *planner, ChangeAction action,
												 const TableInfo *table,
												 const char *note);

/* Emits the last steps and the skips.  It does nothing between tables. */
extern void planner_end_steps(Planner *planner);

/*
 * Plans to add a partition (old is NULL), to drop it (new is NULL) or to alter it, best
 * in the order of their names.  If the caller or planner_change_refusal() has a
 * refusal, the partition is skipped and the result is false.
 */
extern bool planner_change(Planner *planner, const Partition *old, const Partition *new,
						   const char *refusal);

/* The same for a change that has been checked already. */
extern void planner_add_to_step(Planner *planner, const Partition *old,
								const Partition *new);

/* Why the writer or an undo would not do that.  In a walk, old is the scan's latest. */
extern const char *planner_change_refusal(Planner *planner, const Partition *old,
										  const Partition *new);

/*
 * MySQL may ignore letter case, accents and closing blanks in a partition's name.  So
 * before an add, pass the stored names that may thus be taken for the new one.  The
 * result is false if an earlier name is.
 */
extern bool planner_take_name(Planner *planner, const char *name);

/* Counts a skipped partition.  Each reason becomes a step that names a few. */
extern void skips_add(Dict *skips, const char *reason, const char *name);
extern void planner_emit_skips(Planner *planner, const TableInfo *table,
							   const Dict *skips);

#endif /* SKEWPRUNE_PLAN_PLANNER_H */
