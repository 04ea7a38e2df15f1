/*
 * plan_index.c
 *	  Which steps of a plan concern each object.
 *
 * A database, table or function may have any number of steps, since the dry run
 * keeps its state in memory.  It cannot do so for millions of partitions, so each
 * of those may have only one.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "base/chars.h"
#include "write/plan.h"

ObjectName
step_subject(const CatalogChange *change)
{
	return (ObjectName){change->kind == KIND_PARTITIONS ? KIND_TABLE : change->kind,
						change->catalog_name, change->db_name, change->table_name};
}

/* A step names a partition. */
typedef struct Mention
{
	uint64 name_hash;
	uint32 step_key; /* a copy of a step is passed over, and does no harm */
	int position;
} Mention;

static int
compare_mentions(const void *a, const void *b)
{
	const Mention *x = a;
	const Mention *y = b;

	if (x->name_hash != y->name_hash)
		return x->name_hash > y->name_hash ? 1 : -1;
	return x->position - y->position;
}

static uint64
hash_name(const Partition *partition)
{
	return hash_bytes_extended((const unsigned char *) partition->name,
							   (int) strlen(partition->name), 0);
}

static void
refuse_repeat(ChangePlan *plan, Mention first, Mention second)
{
	CatalogChange earlier = plan->read_step(plan, first.position);
	CatalogChange later = plan->read_step(plan, second.position);
	PartitionSource *source =
		spec_scan(spec_open(change_spec(&later)), NULL, PARTITION_NAME_ONLY);
	const Partition *partition;

	do
		partition = source->next(source);
	while (hash_name(partition) != second.name_hash);
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("steps " INT64_FORMAT " and " INT64_FORMAT
				   " both change partition \"%s\" of %s",
				   earlier.step, later.step, chars_excerpt(partition->name),
				   object_name_label(step_subject(&later))),
			errdetail("The second change cannot be checked before the first is made."),
			errhint("Apply them as two plans."));
}

/* Checks that no two of these steps on one table name the same partition. */
static void
refuse_repeated_partitions(ChangePlan *plan, List *positions)
{
	MemoryContext whole;
	MemoryContext scratch;
	Mention *mentions = NULL;
	int count = 0;
	ListCell *cell;

	if (list_length(positions) < 2)
		return;
	whole = scratch_begin();
	scratch = scratch_begin();
	foreach(cell, positions)
	{
		CatalogChange change;
		PartitionSource *source;
		const Partition *partition;

		MemoryContextSwitchTo(scratch);
		change = plan->read_step(plan, lfirst_int(cell));
		source = spec_scan(spec_open(change_spec(&change)), NULL, PARTITION_NAME_ONLY);
		MemoryContextSwitchTo(whole);
		while ((partition = source->next(source)) != NULL)
			*array_push(mentions, count) =
				(Mention){hash_name(partition), (uint32) change.key, lfirst_int(cell)};
		MemoryContextReset(scratch);
	}

	if (count > 1)
		qsort(mentions, count, sizeof(Mention), compare_mentions);
	for (int i = 1; i < count; i++)
	{
		if (mentions[i].name_hash == mentions[i - 1].name_hash &&
			mentions[i].step_key != mentions[i - 1].step_key)
			refuse_repeat(plan, mentions[i - 1], mentions[i]);
	}
	scratch_end(whole);
}

Dict *
plan_list_subjects(ChangePlan *plan, const WriteOptions *options)
{
	/* Several runs may have changed one partition, and an undo takes them all back. */
	bool may_repeat = options->skip_conflicts || options->is_undo;
	Dict *subjects = dict_create();
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext scratch = scratch_begin();

	for (int position = 0; position < plan->count; position++)
	{
		CatalogChange change;
		const char *key;
		Subject *subject;

		MemoryContextSwitchTo(scratch);
		MemoryContextReset(scratch);
		change = plan->read_step(plan, position);
		if (change.action == ACTION_SKIP)
			continue;
		key = object_name_key(step_subject(&change));

		MemoryContextSwitchTo(caller);
		if ((subject = dict_get(subjects, key)) == NULL)
			subject = dict_put(
				subjects, key,
				make_struct(Subject, .last_done = NO_STEP, .last_done_drop = NO_STEP));
		subject->last_use = position;
		if (change.kind == KIND_PARTITIONS)
		{
			if (!may_repeat)
				subject->on_partitions = lappend_int(subject->on_partitions, position);
			continue;
		}

		subject->own_steps++;
		if (id_list_has(options->done_steps, change.key))
			subject->last_done = position;
		if (change.action == ACTION_DROP)
		{
			refuse_repeated_partitions(plan, subject->on_partitions);
			subject->on_partitions = NIL;
			if (subject->last_done == position)
				subject->last_done_drop = position;
		}
	}
	scratch_end(scratch);

	for (int i = 0; i < dict_count(subjects); i++)
		refuse_repeated_partitions(
			plan, ((Subject *) dict_payload(subjects, i))->on_partitions);
	return subjects;
}
