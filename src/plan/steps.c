/*
 * steps.c
 *	  Cutting the changes to a table's partitions into steps.
 */
#include "postgres.h"

#include "common/string.h"

#include "plan/planner.h"
#include "spec/spec.h"

/*
 * A step is one row, and is held in memory as a whole.  It is full once one side
 * has this much text, with each distinct descriptor counted once.
 */
#define MAX_STEP_BYTES (8 * 1024 * 1024)

/* The note of a skip names so many partitions. */
#define MAX_NAMED_SKIPS 5

/* A reason may name a value, so there could be as many reasons as partitions. */
#define MAX_REASONS 10

/* The old or the new side of a step. */
typedef struct Side
{
	SpecBuilder *spec; /* NULL if the action has no such side */
	Dict *descriptors; /* their hashes */
	Size bytes;
	StringInfoData attachments;
} Side;

/* A step that is being filled.  It has a memory context of its own. */
typedef struct Step
{
	Side old;
	Side new;
	int count;
} Step;

typedef struct SkipCount
{
	int64 count;
	StringInfo names;
} SkipCount;

void
planner_begin_steps(Planner *planner, const TableInfo *old_table,
					const TableInfo *new_table)
{
	planner->steps = (TableSteps){CurrentMemoryContext,
								  old_table,
								  new_table,
								  storage_for_new_partition(new_table->storage),
								  .skips = dict_create(),
								  .names = dict_create()};
}

CatalogChange *
planner_emit_on_partitions(Planner *planner, ChangeAction action,
						   const TableInfo *table, const char *note)
{
	CatalogChange *change =
		planner_emit(planner, action, object_name_of_table(table), note);

	change->kind = KIND_PARTITIONS;
	return change;
}

static Size
text_size(const char *text)
{
	return text != NULL ? strlen(text) : 0;
}

/* partition may be NULL. */
static void
add_to_side(Side *side, const TableInfo *table, const Partition *partition)
{
	const Storage *storage;
	bool is_new = false;

	if (partition == NULL)
		return;
	if (side->spec == NULL)
		*side = (Side){spec_builder_create(table), dict_create(), 0, *makeStringInfo()};
	spec_builder_add(side->spec, partition);
	attachments_collect(&side->attachments, partition);

	side->bytes += strlen(partition->name) + text_size(partition->location);
	for (int i = 0; i < partition->params.count; i++)
		side->bytes += strlen(partition->params.items[i].key) +
					   text_size(partition->params.items[i].value);
	storage = partition->storage;
	if (storage != NULL)
		dict_add_hashed(side->descriptors, (const char *) &storage->hash,
						sizeof(storage->hash), storage->hash, &is_new);
	if (is_new)
		side->bytes += storage->json_length;
}

static void
finish_side(Side *side, const TableInfo *table, Jsonb **state, Datum *spec)
{
	if (side->spec == NULL)
		return;
	*state = state_with_collected(state_of_identity(table), &side->attachments);
	*spec = spec_builder_finish(side->spec, SPEC_SHARED_SD);
}

/* Emits the step of this action that is being filled, if there is one. */
static void
emit_step(Planner *planner, ChangeAction action)
{
	TableSteps *steps = &planner->steps;
	Step *step = steps->filling[action];
	CatalogChange *change;
	MemoryContext caller;

	if (step == NULL)
		return;
	change = planner_emit_on_partitions(planner, action, steps->old_table,
										steps->notes[action]);
	caller = MemoryContextSwitchTo(planner->queue.context);
	finish_side(&step->old, steps->old_table, &change->old_state, &change->old_spec);
	finish_side(&step->new, steps->new_table, &change->new_state, &change->new_spec);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(GetMemoryChunkContext(step));
	steps->filling[action] = NULL;
}

void
planner_end_steps(Planner *planner)
{
	TableSteps *steps = &planner->steps;
	const char *note = steps->notes[ACTION_DROP];

	if (steps->old_table == NULL)
		return;
	if (steps->empties_table)
		steps->notes[ACTION_DROP] =
			psprintf("%s%sThe table is left without partitions.", note ? note : "",
					 note ? " " : "");
	for (ChangeAction action = ACTION_ADD; action < ACTION_SKIP; action++)
		emit_step(planner, action);
	planner_emit_skips(planner, steps->old_table, steps->skips);
	steps->old_table = NULL;
}

/* The name as a collation that ignores case sees it: without accents too. */
static const char *
fold_name(const char *name)
{
	char *folded = chars_lower(name);
	char *out;

	if (pg_is_ascii(folded) || GetDatabaseEncoding() != PG_UTF8)
		return folded;
	out = folded = unicode_form(folded, "NFD");
	for (const char *p = folded; *p != '\0'; p++)
	{
		/* The accents are the characters from U+0300 to U+033F. */
		if (*p == '\xCC')
			p++;
		else
			*out++ = *p;
	}
	*out = '\0';
	return folded;
}

bool
planner_take_name(Planner *planner, const char *name)
{
	const ColumnDescription *column = planner->name_column;
	Dict *names = planner->steps.names;
	const char *key = column->ignores_case ? fold_name(name) : name;
	int length = (int) strlen(key);
	bool is_new = true;

	/* A column that ignores closing blanks refuses a new name that has one. */
	while (length > 0 && key[length - 1] == ' ' && column->refusal != NULL &&
		   column->refusal(column, name) != NULL)
		length--;
	if (column->ignores_case || key[length] != '\0' || dict_count(names) > 0)
		dict_add(names, key, length, &is_new);
	return is_new;
}

const char *
planner_change_refusal(Planner *planner, const Partition *old, const Partition *new)
{
	const TableSteps *steps = &planner->steps;
	const Refusal *refusal;

	if (new == NULL && steps->drop_refusal != NULL)
		return steps->drop_refusal;
	if (old != NULL && planner->scan.table != NULL)
	{
		if (metastore_partition_fault(planner->scan.partitions) != NULL ||
			!partition_time_is_valid(old->create_time) ||
			!partition_time_is_valid(old->last_access_time))
			return "A damaged partition cannot be restored; see check_tables().";
		if (old->location == NULL || !path_is_absolute(old->location))
			return "A partition without an absolute location cannot be restored.";
	}
	if (new == NULL)
		return refusal_note_for_drop(validate_partition(
			&planner->validator, steps->new_table, steps->inherited, NULL, old));
	refusal = validate_partition(&planner->validator, steps->new_table,
								 steps->inherited, old, new);
	if (refusal == NULL && old == NULL && !planner_take_name(planner, new->name))
		return "The metastore would take its name for another partition's, which differs in letter case, accents or closing blanks.";
	return refusal_note(refusal);
}

void
planner_add_to_step(Planner *planner, const Partition *old, const Partition *new)
{
	TableSteps *steps = &planner->steps;
	ChangeAction action = action_between(old, new);
	Step *step = steps->filling[action];
	MemoryContext caller = CurrentMemoryContext;

	if (step == NULL || step->count == MAX_STEP_PARTITIONS ||
		Max(step->old.bytes, step->new.bytes) >= MAX_STEP_BYTES ||
		step->old.attachments.len + step->new.attachments.len >= MAX_COLLECTED_BYTES)
	{
		emit_step(planner, action);
		step = steps->filling[action] = MemoryContextAllocZero(
			AllocSetContextCreate(steps->context, "skewprune step",
								  ALLOCSET_DEFAULT_SIZES),
			sizeof(Step));
	}
	MemoryContextSwitchTo(GetMemoryChunkContext(step));
	add_to_side(&step->old, steps->old_table, old);
	add_to_side(&step->new, steps->new_table, new);
	step->count++;
	MemoryContextSwitchTo(caller);
}

bool
planner_change(Planner *planner, const Partition *old, const Partition *new,
			   const char *refusal)
{
	if (refusal == NULL)
		refusal = planner_change_refusal(planner, old, new);
	if (refusal == NULL)
		planner_add_to_step(planner, old, new);
	else
		skips_add(planner->steps.skips, refusal, (new != NULL ? new : old)->name);
	return refusal == NULL;
}

void
skips_add(Dict *skips, const char *reason, const char *name)
{
	SkipCount *skipped;

	if (dict_count(skips) >= MAX_REASONS && !dict_has_string(skips, reason))
		reason = "More partitions are skipped, for reasons like those above.";
	if ((skipped = dict_get(skips, reason)) == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(skips));

		skipped = dict_put(skips, reason, make_struct(SkipCount, 0, makeStringInfo()));
		MemoryContextSwitchTo(caller);
	}
	if (skipped->count++ < MAX_NAMED_SKIPS)
		appendStringInfo(skipped->names, "%s\"%s\"", skipped->count > 1 ? ", " : "",
						 chars_excerpt(name));
}

void
planner_emit_skips(Planner *planner, const TableInfo *table, const Dict *skips)
{
	for (int i = 0; i < dict_count(skips); i++)
	{
		const SkipCount *skipped = dict_payload(skips, i);
		int64 unnamed = skipped->count - MAX_NAMED_SKIPS;
		const char *note = psprintf(
			"%s Skipped: %s%s.", dict_key(skips, i, NULL), skipped->names->data,
			unnamed > 0 ? psprintf(" and " INT64_FORMAT " more", unnamed) : "");

		planner_emit_on_partitions(planner, ACTION_SKIP, table, note)->partition_count =
			skipped->count;
	}
}
