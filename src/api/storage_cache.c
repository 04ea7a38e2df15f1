/*
 * storage_cache.c
 *	  Storage descriptors to and from jsonb, converting each only once.
 *
 * A conversion costs many times as much as all the rest of a row, and most rows
 * repeat a descriptor.  One that says something of its partition's location
 * has a different jsonb in each row, and is not kept.
 */
#include "postgres.h"

#include "utils/datum.h"
#include "utils/memutils.h"

#include "api/storage_cache.h"
#include "base/compat.h"
#include "base/dict.h"

/* A shelf is emptied when it takes more than this. */
#define SHELF_SIZE (8 * 1024 * 1024)

/* What some bytes were converted to. */
typedef struct Shelf
{
	MemoryContext context;
	Dict *dict;
	int latest;
} Shelf;

struct StorageCache
{
	Shelf from_jsonb;
	Shelf to_jsonb;
};

static Shelf
create_shelf(void)
{
	return (Shelf){AllocSetContextCreate(CurrentMemoryContext, "storage cache",
										 ALLOCSET_START_SMALL_SIZES)};
}

StorageCache *
storage_cache_create(void)
{
	StorageCache *cache = palloc(sizeof(StorageCache));

	*cache = (StorageCache){create_shelf(), create_shelf()};
	return cache;
}

/* Comparing with the latest key is much cheaper than hashing. */
static void *
shelf_find(Shelf *shelf, const char *key, int length)
{
	const char *latest;
	int latest_length;

	if (shelf->dict == NULL)
		return NULL;
	latest = dict_key(shelf->dict, shelf->latest, &latest_length);
	if (length != latest_length || memcmp(key, latest, length) != 0)
	{
		int number = dict_find(shelf->dict, key, length);

		if (number < 0)
			return NULL;
		shelf->latest = number;
	}
	return dict_payload(shelf->dict, shelf->latest);
}

/* Makes room, and switches to the context in which to copy the next item. */
static MemoryContext
shelf_prepare(Shelf *shelf)
{
	if (MemoryContextMemAllocated(shelf->context, false) > SHELF_SIZE)
	{
		shelf->dict = NULL;
		MemoryContextReset(shelf->context);
	}
	return MemoryContextSwitchTo(shelf->context);
}

static void
shelf_put(Shelf *shelf, const char *key, int length, void *item)
{
	Dict *dict = shelf->dict != NULL ? shelf->dict : dict_create();

	shelf->latest = dict_add(dict, key, length, NULL);
	dict_set_payload(dict, shelf->latest, item);
	shelf->dict = dict;
}

static bool
starts_with(const char *path, const char *location)
{
	return path != NULL && strncmp(path, location, strlen(location)) == 0;
}

/* Might the descriptor's paths be held relative to this location? */
static bool
mentions(const Storage *storage, const char *location)
{
	const StorageFields *fields = &storage->fields;

	if (location == NULL)
		return false;
	for (int i = 0; i < fields->nskew_locations; i++)
		if (starts_with(fields->skew_locations[i].path, location))
			return true;
	return starts_with(params_get(fields->serde.params, SERDE_PATH_PARAM), location);
}

static bool
is_json_null(Jsonb *jsonb)
{
	JsonbValue scalar;

	return JB_ROOT_IS_SCALAR(jsonb) && JsonbExtractScalar(&jsonb->root, &scalar) &&
		   scalar.type == jbvNull;
}

const Storage *
storage_cache_from_jsonb(StorageCache *cache, Jsonb *jsonb, const char *location)
{
	const Storage *kept;
	const Storage *storage;

	if (jsonb == NULL || is_json_null(jsonb))
		return NULL;
	kept = shelf_find(&cache->from_jsonb, (const char *) jsonb, (int) VARSIZE(jsonb));
	if (kept != NULL && !mentions(kept, location))
		return kept;

	storage = storage_from_jsonb(jsonb, location);
	if (kept == NULL && !storage->is_relative)
	{
		MemoryContext caller = shelf_prepare(&cache->from_jsonb);

		shelf_put(&cache->from_jsonb, (const char *) jsonb, (int) VARSIZE(jsonb),
				  storage_copy(storage));
		MemoryContextSwitchTo(caller);
	}
	return storage;
}

const Jsonb *
storage_cache_to_jsonb(StorageCache *cache, const Storage *storage,
					   const char *location)
{
	Jsonb *jsonb;

	if (storage == NULL || storage->is_relative)
		return storage_to_jsonb(storage, location);
	jsonb = shelf_find(&cache->to_jsonb, storage->json, storage->json_length);
	if (jsonb == NULL)
	{
		MemoryContext caller;

		jsonb = storage_to_jsonb(storage, location);
		caller = shelf_prepare(&cache->to_jsonb);
		shelf_put(&cache->to_jsonb, storage->json, storage->json_length,
				  DatumGetPointer(datumCopy(PointerGetDatum(jsonb), false, -1)));
		MemoryContextSwitchTo(caller);
	}
	return jsonb;
}
