/*
 * compare.c
 *	  Comparing the contents of two specs, by merging their scans.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "base/chars.h"
#include "spec/compare.h"
#include "spec/value.h"

/* Verdicts on pairs of descriptors are remembered in this many slots. */
#define VERDICT_SLOTS 256

typedef struct Verdict
{
	int a; /* descriptor numbers; zeroes in an empty slot */
	int b;
	bool equivalent;
	bool paths_decide; /* they are alike wherever their full paths are */
} Verdict;

struct SpecDiff
{
	PartitionSource *a_source;
	PartitionSource *b_source;
	const Partition *a;
	const Partition *b;
	int order; /* of their names; the lesser has been dealt with */
	ChangeSet fields;
	bool compare_values;
	MemoryContext scratch;
	Verdict verdicts[VERDICT_SLOTS];
};

static bool
same_values(const Partition *a, const Partition *b, int nkeys)
{
	for (int key = 0; key < nkeys; key++)
		if (!chars_equal(name_value_or_null(a->values[key]),
						 name_value_or_null(b->values[key])))
			return false;
	return true;
}

/* Any but the storage, which can be compared in more than one way. */
static ChangeSet
changed_fields(const Partition *a, const Partition *b, ChangeSet fields)
{
	ChangeSet changes = 0;

	if ((fields & CHANGE_BIT(CHANGE_LOCATION)) &&
		!chars_equal(a->location, b->location))
		changes |= CHANGE_BIT(CHANGE_LOCATION);
	if ((fields & CHANGE_BIT(CHANGE_PARAMETERS)) && !params_equal(a->params, b->params))
		changes |= CHANGE_BIT(CHANGE_PARAMETERS);
	if (a->create_time != b->create_time || a->last_access_time != b->last_access_time)
		changes |= CHANGE_BIT(CHANGE_TIMES);
	if (a->write_id != b->write_id)
		changes |= CHANGE_BIT(CHANGE_WRITE_ID);
	return changes & fields;
}

bool
spec_partitions_identical(const Partition *a, const Partition *b, int nkeys)
{
	return same_values(a, b, nkeys) && changed_fields(a, b, ALL_FIELD_CHANGES) == 0 &&
		   a->params.count == b->params.count &&
		   storage_identical(a->storage, b->storage);
}

/* What counts is the descriptor that users see, with every path in full. */
static bool
storage_differs(SpecDiff *diff)
{
	const Partition *a = diff->a;
	const Partition *b = diff->b;
	int a_number = spec_scan_descriptor(diff->a_source);
	int b_number = spec_scan_descriptor(diff->b_source);
	Verdict *verdict = &diff->verdicts[(a_number * 31U + b_number) % VERDICT_SLOTS];
	MemoryContext caller;
	bool is_relative;
	bool differs;

	if (a->storage == NULL || b->storage == NULL)
		return a->storage != b->storage;
	is_relative = a->storage->is_relative || b->storage->is_relative;

	caller = MemoryContextSwitchTo(diff->scratch);
	if (verdict->a != a_number || verdict->b != b_number)
		*verdict = (Verdict){
			a_number, b_number, storage_equivalent(a->storage, b->storage),
			is_relative && storage_equivalent_but_for_paths(a->storage, b->storage)};
	if (verdict->equivalent)
		differs = is_relative && !chars_equal(a->location, b->location);
	else
		differs = !verdict->paths_decide ||
				  !storage_same_paths(a->storage, a->location, b->storage, b->location);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(diff->scratch);
	return differs;
}

SpecDiff *
spec_diff_open(Spec *a, Spec *b, ChangeSet fields, PartitionFields wanted)
{
	SpecDiff *diff = palloc0(sizeof(SpecDiff));

	if (fields & CHANGE_BIT(CHANGE_LOCATION))
		wanted |= PARTITION_LOCATION;
	if (fields & CHANGE_BIT(CHANGE_STORAGE))
		wanted |= PARTITION_STORAGE;
	if (fields & CHANGE_BIT(CHANGE_PARAMETERS))
		wanted |= PARTITION_PARAMS;
	wanted |= PARTITION_TIMES;

	diff->a_source = spec_scan(a, NULL, wanted);
	diff->b_source = spec_scan(b, NULL, wanted);
	diff->fields = fields;
	diff->scratch = AllocSetContextCreate(CurrentMemoryContext, "spec comparison",
										  ALLOCSET_DEFAULT_SIZES);
	return diff;
}

ChangeSet
spec_diff_next(SpecDiff *diff, const Partition **a, const Partition **b)
{
	ChangeSet changes = 0;

	while (changes == 0)
	{
		if (diff->order <= 0)
			diff->a = diff->a_source->next(diff->a_source);
		if (diff->order >= 0)
			diff->b = diff->b_source->next(diff->b_source);
		if (diff->a == NULL && diff->b == NULL)
			return 0;

		if (diff->a == NULL || diff->b == NULL)
			diff->order = diff->a == NULL ? 1 : -1;
		else
			diff->order = strcmp(diff->a->name, diff->b->name);

		if (diff->order != 0)
			changes = CHANGE_BIT(diff->order < 0 ? CHANGE_ONLY_A : CHANGE_ONLY_B);
		else if (diff->compare_values &&
				 !same_values(diff->a, diff->b, diff->a_source->table->nkeys))
			changes = CHANGE_BIT(CHANGE_ONLY_A) | CHANGE_BIT(CHANGE_ONLY_B);
		else
		{
			changes = changed_fields(diff->a, diff->b, diff->fields);
			if ((diff->fields & CHANGE_BIT(CHANGE_STORAGE)) && storage_differs(diff))
				changes |= CHANGE_BIT(CHANGE_STORAGE);
		}
	}
	*a = diff->order <= 0 ? diff->a : NULL;
	*b = diff->order >= 0 ? diff->b : NULL;
	return changes;
}

/*
 * Rows do not carry their table's own descriptor, and a spec must equal the
 * aggregate of its rows.  So that descriptor counts only in a template, where
 * it is the content.
 */
bool
spec_equal(Spec *a, Spec *b)
{
	SpecDiff *diff;
	const Partition *a_partition;
	const Partition *b_partition;

	if (spec_partition_count(a) != spec_partition_count(b) ||
		!spec_same_table(spec_table_identity(a), spec_table_identity(b)))
		return false;
	if (spec_partition_count(a) == 0)
		return storage_equivalent(spec_table(a)->storage, spec_table(b)->storage);

	diff = spec_diff_open(a, b, ALL_FIELD_CHANGES, PARTITION_VALUES);
	diff->compare_values = true;
	return spec_diff_next(diff, &a_partition, &b_partition) == 0;
}
