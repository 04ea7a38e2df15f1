/*
 * storage_cache.c
 *	  Storage descriptors to and from jsonb, converting each only once.
 *
 * A conversion costs many times as much as all the rest of a row, and most rows
 * repeat a descriptor.  One that repeats its partition's location, as Spark's
 * and list-bucketed ones do, has a different jsonb in each row.  But jsonb holds
 * strings as they are, so for locations of one length those differ in nothing
 * but the location's own bytes.  We keep a "stencil": the jsonb with zero bytes,
 * which no string can hold, in their places.
 */
#include "postgres.h"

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

typedef struct Stencil
{
	Jsonb *jsonb;
	List *offsets; /* of the places for the location */
} Stencil;

struct StorageCache
{
	Shelf from_jsonb; /* from a stencil's jsonb to a Storage */
	Shelf to_jsonb;	  /* from shared JSON and a location's length to a Stencil */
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

/* A copy with the location, or else zeroes, at each of the offsets. */
static Jsonb *
fill_in(const Jsonb *jsonb, const List *offsets, const char *location, size_t length)
{
	char *copy = memcpy(palloc(VARSIZE(jsonb)), jsonb, VARSIZE(jsonb));
	ListCell *cell;

	foreach(cell, offsets)
	{
		if (location != NULL)
			memcpy(copy + lfirst_int(cell), location, length);
		else
			memset(copy + lfirst_int(cell), 0, length);
	}
	return (Jsonb *) copy;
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
	const Jsonb *key = jsonb;
	const Storage *storage;
	List *offsets;

	if (jsonb == NULL || is_json_null(jsonb))
		return NULL;
	offsets = storage_find_location(jsonb, location);
	if (offsets != NIL)
		key = fill_in(jsonb, offsets, NULL, strlen(location));
	storage = shelf_find(&cache->from_jsonb, (const char *) key, (int) VARSIZE(key));
	if (storage != NULL)
		return storage;

	/* A path that was given as a number has no place in a stencil. */
	storage = storage_from_jsonb(jsonb, location);
	if (storage->nrelative == list_length(offsets))
	{
		MemoryContext caller = shelf_prepare(&cache->from_jsonb);

		shelf_put(&cache->from_jsonb, (const char *) key, (int) VARSIZE(key),
				  storage_copy(storage));
		MemoryContextSwitchTo(caller);
	}
	return storage;
}

/* Converts a descriptor, and keeps its stencil under the key. */
static const Jsonb *
convert_to_jsonb(Shelf *shelf, const char *key, int key_length, const Storage *storage,
				 const char *location)
{
	Jsonb *jsonb = storage_to_jsonb(storage, location);
	List *offsets = storage->is_relative ? storage_find_location(jsonb, location) : NIL;

	/* A path that is held in full may start with the location by chance. */
	if (list_length(offsets) == storage->nrelative)
	{
		MemoryContext caller = shelf_prepare(shelf);
		Stencil *stencil = palloc(sizeof(Stencil));

		stencil->jsonb =
			fill_in(jsonb, offsets, NULL, offsets != NIL ? strlen(location) : 0);
		stencil->offsets = list_copy(offsets);
		shelf_put(shelf, key, key_length, stencil);
		MemoryContextSwitchTo(caller);
	}
	return jsonb;
}

const Jsonb *
storage_cache_to_jsonb(StorageCache *cache, const Storage *storage,
					   const char *location)
{
	size_t length = location != NULL ? strlen(location) : 0;
	const Stencil *stencil;
	const char *key;
	int key_length;

	if (storage == NULL)
		return NULL;
	key = storage->json;
	key_length = storage->json_length;
	if (storage->is_relative)
	{
		char *longer = memcpy(palloc(key_length + sizeof(length)), key, key_length);

		memcpy(longer + key_length, &length, sizeof(length));
		key = longer;
		key_length += (int) sizeof(length);
	}

	stencil = shelf_find(&cache->to_jsonb, key, key_length);
	if (stencil == NULL)
		return convert_to_jsonb(&cache->to_jsonb, key, key_length, storage, location);
	if (stencil->offsets == NIL)
		return stencil->jsonb;
	return fill_in(stencil->jsonb, stencil->offsets, location, length);
}
