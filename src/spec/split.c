/*
 * split.c
 *	  Grouping a stream of partitions into specs.
 *
 * Partitions that lie under the table's root and have the same descriptor form a
 * group.  Each time that a group reaches the maximum size, it becomes a shared_sd
 * spec.  All other partitions (the "rest" below) go into list specs: those outside
 * the root, and those whose descriptor no other partition has.  List specs are
 * held back until all shared ones have been returned.  If the source has just one
 * partition, that becomes a shared spec, as it does in Hive.
 *
 * A spec also ends early if its partitions are large, as Spark's statistics make
 * them.  We count their bytes before compression, because whoever prints the
 * spec or turns it into Thrift needs memory for all of those.
 *
 * A table may have no root, for example when partition_spec_agg() finds its
 * partitions on two file systems.  Then a group is the partitions with the same
 * descriptor and parent directory, which becomes the root of the group's specs.
 *
 * Keeping every group open and every list spec back would take unbounded memory.
 * So when the groups grow too large we close them all, and a descriptor that comes
 * again starts a new group.  When too many list specs wait, we return them early.
 */
#include "postgres.h"

#include "nodes/pg_list.h"
#include "utils/datum.h"

#include "base/compat.h"
#include "hive/path.h"
#include "spec/value.h"

/*
 * A spec is full once its partitions have this many bytes beyond an allowance for
 * each.  Thanks to the allowance, only their number limits ordinary partitions.
 */
#define MAX_EXCESS_BYTES (2 * 1024 * 1024)
#define PARTITION_ALLOWANCE 512

/*
 * A list spec should hold all the descriptors that its partitions use in turn.  While
 * descriptors compress by this factor, only that share of their bytes counts.
 */
#define DESCRIPTOR_DISCOUNT 4

#define GROUP_MEMORY (32 * 1024 * 1024)
#define MAX_HELD_PARTITIONS 100000
#define MAX_HELD_BYTES (8 * 1024 * 1024)

/* A lower limit for the groups' first partitions, which closing the groups may copy. */
#define MAX_FIRST_BYTES (4 * 1024 * 1024)

/* Adding up the groups' memory is slow, so do it after about this much input. */
#define MEASURE_INTERVAL (1024 * 1024)
#define PARTITION_WEIGHT 1024

/* A hive_partition takes at least this much for its header and three arrays. */
#define ROW_OVERHEAD 96

/* A spec in the making. */
typedef struct PendingSpec
{
	MemoryContext context; /* NULL while it is empty */
	SpecBuilder *builder;
	int count;
	Size bytes;
	Dict *descriptor_hashes; /* of a list spec; each descriptor counts once */
	Size descriptor_bytes;
} PendingSpec;

typedef struct SharedGroup
{
	Partition *first; /* its first partition, until a second one comes */
	PendingSpec pending;
} SharedGroup;

struct SpecSplitter
{
	MemoryContext context;
	PartitionSource *source; /* NULL once it has ended */
	int max_size;
	int64 count; /* of partitions read so far */

	MemoryContext group_context;
	Dict *groups; /* the payloads are SharedGroups */
	StringInfoData key;
	Size first_bytes; /* of each group's first partition and descriptor */
	Size unmeasured;
	PendingSpec rest;
	bool incompressible; /* the latest list's descriptors compressed poorly */

	List *held; /* finished list specs */
	int held_partitions;
	Size held_bytes;
	List *ready; /* specs to return */
	int returned;
};

/* Lets the list specs that were held back be returned. */
static void
release_held(SpecSplitter *splitter)
{
	splitter->ready = list_concat(splitter->ready, splitter->held);
	list_free(splitter->held);
	splitter->held = NIL;
	splitter->held_partitions = 0;
	splitter->held_bytes = 0;
}

static Size
text_size(const char *text)
{
	return text != NULL ? strlen(text) : 0;
}

static Size
jsonb_size(const Jsonb *jsonb)
{
	return jsonb != NULL ? VARSIZE(jsonb) : 0;
}

/* Do the partitions, as hive_partition rows, surely take this many bytes? */
static bool
rows_exceed(Spec *spec, Size size)
{
	PartitionSource *source = spec_scan(spec, NULL, PARTITION_ALL);
	MemoryContext scratch = scratch_begin();
	const Partition *partition;
	Size total = 0;

	while (total < size && (partition = source->next(source)) != NULL)
	{
		const char *location = partition->location;

		total += ROW_OVERHEAD + strlen(partition->name) + text_size(location) +
				 jsonb_size(params_to_jsonb(partition->params)) +
				 jsonb_size(storage_to_jsonb(partition->storage, location));
		MemoryContextReset(scratch);
	}
	scratch_end(scratch);
	return total >= size;
}

/*
 * A list must be no larger than its rows, and rows do not carry their table's
 * own descriptor.  So a short list omits one that is too large: a view's, or
 * that of a table that has gained many columns.
 */
static Datum
fit_list(Datum value)
{
	Spec *spec = spec_open(value);
	TableInfo table;

	if (spec->head.table_descriptor <= spec->head.descriptor_count ||
		rows_exceed(spec, VARSIZE(DatumGetPointer(value))))
		return value;
	table = *spec_table(spec);
	table.storage = NULL;
	return spec_rewrite(spec, &table, SPEC_LIST, NULL);
}

/* Builds a pending spec, unless it is empty, and queues it to be returned or held. */
static void
finish_spec(SpecSplitter *splitter, PendingSpec *pending, SpecKind kind)
{
	Datum value;
	const Spec *spec;

	if (pending->context == NULL)
		return;
	MemoryContextSwitchTo(pending->context);
	value = spec_builder_finish(pending->builder, kind);
	spec = spec_open(value);
	kind = spec_kind(spec);
	if (pending == &splitter->rest)
		splitter->incompressible = spec->head.region_sizes[REGION_DESCRIPTORS] >
								   pending->descriptor_bytes / DESCRIPTOR_DISCOUNT;
	if (kind == SPEC_LIST)
		value = fit_list(value);
	MemoryContextSwitchTo(splitter->context);
	value = datumCopy(value, false, -1);

	if (kind != SPEC_LIST)
		splitter->ready = lappend(splitter->ready, DatumGetPointer(value));
	else
	{
		splitter->held = lappend(splitter->held, DatumGetPointer(value));
		splitter->held_partitions += pending->count;
		splitter->held_bytes += VARSIZE(DatumGetPointer(value));
		if (splitter->held_partitions >= MAX_HELD_PARTITIONS ||
			splitter->held_bytes >= MAX_HELD_BYTES)
			release_held(splitter);
	}
	MemoryContextDelete(pending->context);
	*pending = (PendingSpec){0};
}

/* The bytes of a partition's texts, without its descriptor. */
static Size
partition_size(const Partition *partition)
{
	Size size = text_size(partition->name) + text_size(partition->location);

	for (int i = 0; i < partition->params.count; i++)
		size += text_size(partition->params.items[i].key) +
				text_size(partition->params.items[i].value);
	return size;
}

/* Adds a partition to a pending spec, and finishes that if it is now full. */
static void
add_to_spec(SpecSplitter *splitter, PendingSpec *pending, const Partition *partition)
{
	bool is_rest = pending == &splitter->rest;
	const Storage *storage = partition->storage;
	Size size = partition_size(partition);

	if (pending->context == NULL)
	{
		const TableInfo *table = splitter->source->table;

		pending->context =
			AllocSetContextCreate(is_rest ? splitter->context : splitter->group_context,
								  "pending spec", SPEC_CONTEXT_SIZES);
		MemoryContextSwitchTo(pending->context);
		pending->builder = is_rest || table->root != NULL
							   ? spec_builder_create(table)
							   : spec_builder_create_rootless(table);
		pending->descriptor_hashes = is_rest ? dict_create() : NULL;
		splitter->unmeasured += MemoryContextMemAllocated(pending->context, false);
		MemoryContextSwitchTo(splitter->context);
	}
	spec_builder_add(pending->builder, partition);

	if (is_rest && storage != NULL)
	{
		bool added;

		dict_add(pending->descriptor_hashes, (const char *) &storage->hash,
				 sizeof(storage->hash), &added);
		if (added)
			pending->descriptor_bytes += storage->json_length;

		/* Counting the first descriptor would let a large one fill every spec. */
		if (added && dict_count(pending->descriptor_hashes) > 1)
			size += storage->json_length /
					(splitter->incompressible ? 1 : DESCRIPTOR_DISCOUNT);
	}
	pending->bytes += size;
	splitter->unmeasured += size;
	if (++pending->count == splitter->max_size ||
		pending->bytes >=
			MAX_EXCESS_BYTES + (Size) pending->count * PARTITION_ALLOWANCE)
		finish_spec(splitter, pending, is_rest ? SPEC_LIST : SPEC_SHARED_SD);
}

/* Finishes every group.  The partition of a group of one joins the rest. */
static void
close_groups(SpecSplitter *splitter)
{
	for (int i = 0; splitter->groups != NULL && i < dict_count(splitter->groups); i++)
	{
		SharedGroup *group = dict_payload(splitter->groups, i);

		if (group->first != NULL)
			add_to_spec(splitter,
						splitter->count > 1 ? &splitter->rest : &group->pending,
						group->first);
		finish_spec(splitter, &group->pending, SPEC_SHARED_SD);
	}
	MemoryContextReset(splitter->group_context);
	splitter->groups = NULL;
	splitter->first_bytes = 0;
}

/* Returns the number of the partition's group, which may be new. */
static int
find_group(SpecSplitter *splitter, const Partition *partition, bool *added)
{
	const TableInfo *table = splitter->source->table;
	const Storage *storage = partition->storage;
	StringInfo key = &splitter->key;

	if (splitter->groups == NULL)
		splitter->groups = dict_create();
	if (table->root != NULL && storage != NULL)
		return dict_add_hashed(splitter->groups, storage->json, storage->json_length,
							   storage->hash, added);

	resetStringInfo(key);
	if (table->root == NULL)
		appendBinaryStringInfo(key, partition->location,
							   root_length_above_values(table, partition));
	appendStringInfoChar(key, '\0');
	if (storage != NULL)
		appendBinaryStringInfo(key, storage->json, storage->json_length);
	return dict_add(splitter->groups, key->data, key->len, added);
}

/* Adds a partition to its group, and closes all groups if they take too much memory. */
static void
add_to_group(SpecSplitter *splitter, const Partition *partition)
{
	const Storage *storage = partition->storage;
	SharedGroup *group;
	bool added;
	int number;

	MemoryContextSwitchTo(splitter->group_context);
	number = find_group(splitter, partition, &added);
	if (added)
	{
		group = palloc0(sizeof(SharedGroup));
		group->first = palloc(sizeof(Partition));
		*group->first = partition_copy(partition, splitter->source->table->nkeys, NULL);
		dict_set_payload(splitter->groups, number, group);
		splitter->first_bytes +=
			partition_size(partition) + (storage != NULL ? storage->json_length : 0);
	}
	MemoryContextSwitchTo(splitter->context);

	if (!added)
	{
		group = dict_payload(splitter->groups, number);
		if (group->first != NULL)
			add_to_spec(splitter, &group->pending, group->first);
		group->first = NULL;
		add_to_spec(splitter, &group->pending, partition);
	}

	splitter->unmeasured += PARTITION_WEIGHT;
	if (splitter->first_bytes > MAX_FIRST_BYTES && dict_count(splitter->groups) > 1)
		close_groups(splitter);
	else if (splitter->unmeasured >= MEASURE_INTERVAL)
	{
		splitter->unmeasured = 0;
		if (dict_count(splitter->groups) > 1 &&
			MemoryContextMemAllocated(splitter->group_context, true) > GROUP_MEMORY)
			close_groups(splitter);
	}
}

/* Takes one partition from the source, or finishes everything at its end. */
static void
advance(SpecSplitter *splitter)
{
	const Partition *partition = splitter->source->next(splitter->source);
	const char *root = splitter->source->table->root;

	splitter->count += partition != NULL;
	if (partition == NULL)
	{
		close_groups(splitter);
		finish_spec(splitter, &splitter->rest, SPEC_LIST);
		release_held(splitter);
		splitter->source = NULL;
	}
	else if (root != NULL ? path_after(partition->location, root) != NULL
						  : partition->location != NULL)
		add_to_group(splitter, partition);
	else
		add_to_spec(splitter, &splitter->rest, partition);
}

SpecSplitter *
spec_splitter_create(PartitionSource *source, int max_size)
{
	SpecSplitter *splitter = palloc0(sizeof(SpecSplitter));

	splitter->context = CurrentMemoryContext;
	splitter->source = source;
	initStringInfo(&splitter->key);
	splitter->max_size = Min(max_size, MAX_SPEC_PARTITIONS);
	splitter->group_context =
		AllocSetContextCreate(CurrentMemoryContext, "spec groups", SPEC_CONTEXT_SIZES);
	return splitter;
}

bool
spec_splitter_next(SpecSplitter *splitter, Datum *value)
{
	MemoryContext caller = MemoryContextSwitchTo(splitter->context);

	if (splitter->returned == list_length(splitter->ready))
	{
		list_free_deep(splitter->ready);
		splitter->ready = NIL;
		splitter->returned = 0;
	}
	while (splitter->ready == NIL && splitter->source != NULL)
		advance(splitter);
	MemoryContextSwitchTo(caller);

	if (splitter->ready == NIL)
		return false;
	*value = PointerGetDatum(list_nth(splitter->ready, splitter->returned++));
	return true;
}
