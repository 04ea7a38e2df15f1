/*
 * prune.c
 *	  Pruning a table: partition keys and skewed columns decided together.
 *
 * Each partition has its own skew list, but most lists are alike.  So we cache
 *
 *	  the bound predicate		for each set of skewed columns and their types
 *	  the skew metadata			for each storage descriptor
 *	  the chosen directories	for each skew list, and each condition on the
 *								skewed columns that the keys' values leave
 */
#include "postgres.h"

#include "utils/datum.h"

#include "base/bytes.h"
#include "base/chars.h"
#include "hive/path.h"
#include "spec/prune.h"

/* The memory for each of the pruner's caches. */
#define CACHE_BYTES ((Size) 16 * 1024 * 1024)

/* Stands for the location in a descriptor that many partitions share. */
#define STAND_IN_LOCATION "."

/* The skew metadata of one descriptor. */
typedef struct DescriptorSkew
{
	SkewLayout layout;
	uint64 list_id; /* the same for descriptors that select the same directories */
} DescriptorSkew;

struct TablePruner
{
	const TableInfo *table;
	const Storage *typical; /* says which columns are structs; may be NULL */
	ParsedPredicate *parsed;
	Predicate *key_predicate; /* every other column is undecided */

	Cache *predicates;	/* by the names and types of the skewed columns */
	Cache *descriptors; /* DescriptorSkew, by the Storage's id and the location */
	Cache *list_ids;	/* by the SkewInfo's list */
	Cache *selections;	/* by list_id and the keys' signature */
	uint64 last_list_id;

	StringInfo key;
	MemoryContext scratch;
	SkewDirectory whole;
};

static TablePruner *
make_pruner(const TableInfo *table, const char *text, bool check_columns,
			const Storage *typical)
{
	ParsedPredicate *parsed = predicate_parse(text, DIALECT_HIVEQL);
	Predicate *keys = predicate_bind_pruning(
		parsed, &(PredicateScope){table, check_columns, typical});

	return make_struct(
		TablePruner, table, typical, parsed, keys, cache_create(CACHE_BYTES),
		cache_create(CACHE_BYTES), cache_create(CACHE_BYTES), cache_create(CACHE_BYTES),
		.key = makeStringInfo(), .scratch = context_create("table pruner scratch"));
}

TablePruner *
table_pruner_create(const TableInfo *table, const char *text)
{
	return make_pruner(table, text, true, NULL);
}

TablePruner *
table_pruner_for_spec(Spec *spec, const char *text)
{
	return make_pruner(spec_table(spec), text, false, spec_template_storage(spec));
}

Predicate *
table_pruner_filter(TablePruner *pruner)
{
	Predicate *filter = pruner->key_predicate;

	if (filter->used.keys == 0 && (predicate_evaluate(filter) & OUTCOME_TRUE) &&
		filter->expectations == NIL && filter->unquoted_date == NULL)
		return NULL;
	return filter;
}

/* Returns the key's value; or NULL, and then the caller must cache_add() one. */
static void *
find_or_begin(Cache *cache, const char *key, int length)
{
	void *value;

	cache_trim(cache);
	value = cache_find(cache, key, length);
	if (value == NULL)
		cache_begin_entry();
	return value;
}

/* The predicate, bound to the skewed columns. */
static Predicate *
find_predicate(TablePruner *pruner, const SkewInfo *skew)
{
	PredicateScope scope = skew_scope(skew);
	StringInfo key = pruner->key;
	Predicate *found;

	resetStringInfo(key);
	skew_append_scope_key(skew, key);
	if ((found = find_or_begin(pruner->predicates, key->data, key->len)) != NULL)
		return found;
	scope.table = pruner->table;
	scope.storage = pruner->typical;
	return cache_add(pruner->predicates, key->data, key->len,
					 predicate_bind_pruning(pruner->parsed, &scope));
}

/* A number that is the same for skew lists that select the same directories. */
static uint64
find_list_id(TablePruner *pruner, const SkewInfo *skew)
{
	uint64 *id;

	/* For untrusted metadata, the selection depends on the map as well as the list. */
	if (skew->trust != SKEW_TRUSTED)
		return ++pruner->last_list_id;
	if ((id = find_or_begin(pruner->list_ids, skew->list.text, skew->list.length)) ==
		NULL)
		id = cache_add(pruner->list_ids, skew->list.text, skew->list.length,
					   make_struct(uint64, ++pruner->last_list_id));
	return *id;
}

static const DescriptorSkew *
find_descriptor(TablePruner *pruner, const Storage *storage, const char *location,
				LateRows late_rows)
{
	StringInfo key = pruner->key;
	const DescriptorSkew *found;
	MemoryContext entry;
	Datum value;
	SkewInfo *skew;

	resetStringInfo(key);
	bytes_append(key, &storage->id, sizeof(storage->id));
	bytes_append(key, &late_rows, sizeof(LateRows));
	if (location != NULL)
		bytes_append(key, location, strlen(location) + 1);
	if ((found = find_or_begin(pruner->descriptors, key->data, key->len)) != NULL)
		return found;

	entry = MemoryContextSwitchTo(pruner->scratch);
	value = skew_from_storage(storage, location, pruner->table->storage, late_rows);
	MemoryContextSwitchTo(entry);
	skew = skew_open(datumCopy(value, false, -1));
	MemoryContextReset(pruner->scratch);
	return cache_add(pruner->descriptors, key->data, key->len,
					 make_struct(DescriptorSkew,
								 {skew, chars_copy(location), skew->trust},
								 find_list_id(pruner, skew)));
}

/* The directories to read of a partition. */
static const SkewSelection *
find_selection(TablePruner *pruner, const DescriptorSkew *descriptor,
			   const Partition *partition)
{
	Predicate *predicate = find_predicate(pruner, descriptor->layout.skew);
	StringInfo key = pruner->key;
	const SkewSelection *found;

	resetStringInfo(key);
	bytes_append(key, &descriptor->list_id, sizeof(uint64));
	bytes_append(key, &descriptor->layout.skew->has_copies, sizeof(bool));
	predicate_append_key_signature(predicate, partition->values, key);
	if ((found = find_or_begin(pruner->selections, key->data, key->len)) != NULL)
		return found;
	return cache_add(pruner->selections, key->data, key->len,
					 skew_select(&descriptor->layout, predicate, SELECT_VERDICTS));
}

bool
skew_directories_are_relative(const Storage *storage, const char *location)
{
	if (location == NULL || location[0] == '\0' ||
		location[strlen(location) - 1] == '/')
		return false;
	for (int i = 0; i < storage->fields.nskew_locations; i++)
		if (!storage->fields.skew_locations[i].is_relative)
			return false;
	return true;
}

PrunedPartition
table_pruner_prune(TablePruner *pruner, const Partition *partition)
{
	const Storage *storage = partition->storage;

	if (storage != NULL && storage->fields.stored_as_directories)
	{
		bool is_shared = skew_directories_are_relative(storage, partition->location);
		const DescriptorSkew *descriptor = find_descriptor(
			pruner, storage, is_shared ? STAND_IN_LOCATION : partition->location,
			skew_late_rows(partition, pruner->table->storage));
		const SkewSelection *selection = find_selection(pruner, descriptor, partition);

		return (PrunedPartition){descriptor->layout, selection->count,
								 selection->directories, is_shared};
	}

	predicate_set_keys(pruner->key_predicate, partition->values, ALL_KEYS);
	pruner->whole = (SkewDirectory){
		DIRECTORY_WHOLE,
		.verdict = verdict_of(predicate_evaluate(pruner->key_predicate))};
	return (PrunedPartition){.count = pruner->whole.verdict != VERDICT_NONE,
							 &pruner->whole};
}

const char *
pruned_directory_path(const PrunedPartition *pruned, const char *location,
					  SkewDirectory directory)
{
	const char *path;

	if (directory.kind == DIRECTORY_WHOLE)
		return location;

	path = skew_directory_path(&pruned->layout, directory);
	return pruned->is_shared ? path_join(location, path + strlen(STAND_IN_LOCATION))
							 : path;
}
