/*
 * containers.c
 *	  The dictionary and the cache.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "utils/hsearch.h"

#include "base/containers.h"

/*
 * The dictionary
 *
 * The keys are kept in an array, indexed by their number, and found through a
 * hash table with linear probing.  Discovery keeps a key for each of millions of
 * partitions, so memory matters: a slot is a third of the size that simplehash
 * would need, and short keys are packed into shared pages.
 */

#define INITIAL_CAPACITY 8

/* Pages of packed keys double between these sizes. */
#define MIN_PAGE 128
#define MAX_PAGE 8192

typedef struct DictSlot
{
	uint32 hash;
	int number; /* from 1; 0 if the slot is free */
} DictSlot;

typedef struct DictEntry
{
	const char *bytes;
	int length;
	void *payload;
} DictEntry;

struct Dict
{
	MemoryContext context;
	int count;
	Size capacity;		/* a power of two */
	DictEntry *entries; /* that many */
	DictSlot *slots;	/* twice that many */
	char *page;			/* the unused end of the latest */
	int page_left;
	int page_size;
};

Dict *
dict_create(void)
{
	return make_struct(Dict, .context = CurrentMemoryContext,
					   .capacity = INITIAL_CAPACITY,
					   .entries = palloc(INITIAL_CAPACITY * sizeof(DictEntry)),
					   .slots = palloc0(2 * sizeof(DictSlot) * INITIAL_CAPACITY));
}

/* The key's slot, or the free one where it belongs.  A NULL key is a new one. */
static DictSlot *
find_slot(const Dict *dict, const char *key, int length, uint32 hash)
{
	for (Size i = hash;; i++)
	{
		DictSlot *slot = &dict->slots[i & (2 * dict->capacity - 1)];
		const DictEntry *entry;

		if (slot->number == 0)
			return slot;
		if (slot->hash != hash || key == NULL)
			continue;
		entry = &dict->entries[slot->number - 1];
		if (entry->length == length && memcmp(entry->bytes, key, length) == 0)
			return slot;
	}
}

static void
grow(Dict *dict)
{
	DictSlot *old = dict->slots;
	Size old_slots = 2 * dict->capacity;

	dict->entries =
		repalloc_huge(dict->entries, 2 * dict->capacity * sizeof(DictEntry));
	dict->slots =
		MemoryContextAllocExtended(dict->context, 2 * old_slots * sizeof(DictSlot),
								   MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	dict->capacity *= 2;
	for (Size i = 0; i < old_slots; i++)
	{
		if (old[i].number != 0)
			*find_slot(dict, NULL, 0, old[i].hash) = old[i];
	}
	pfree(old);
}

/* Copies a key and adds a zero byte.  Short keys share pages. */
static const char *
copy_key(Dict *dict, const char *key, int length)
{
	char *copy;

	if (length >= MIN_PAGE)
		copy = MemoryContextAllocHuge(dict->context, (Size) length + 1);
	else
	{
		if (length >= dict->page_left)
		{
			dict->page_size = Min(Max(2 * dict->page_size, MIN_PAGE), MAX_PAGE);
			dict->page = MemoryContextAlloc(dict->context, dict->page_size);
			dict->page_left = dict->page_size;
		}
		copy = dict->page;
		dict->page += length + 1;
		dict->page_left -= length + 1;
	}
	memcpy(copy, key, length);
	copy[length] = '\0';
	return copy;
}

int
dict_add_hashed(Dict *dict, const char *key, int length, uint32 hash, bool *added)
{
	DictSlot *slot = find_slot(dict, key, length, hash);

	if (added != NULL)
		*added = slot->number == 0;
	if (slot->number == 0)
	{
		if ((Size) dict->count == dict->capacity)
		{
			grow(dict);
			slot = find_slot(dict, NULL, 0, hash);
		}
		dict->entries[dict->count] = (DictEntry){copy_key(dict, key, length), length};
		*slot = (DictSlot){hash, ++dict->count};
	}
	return slot->number - 1;
}

int
dict_add(Dict *dict, const char *key, int length, bool *added)
{
	return dict_add_hashed(dict, key, length,
						   hash_bytes((const unsigned char *) key, length), added);
}

int
dict_find(const Dict *dict, const char *key, int length)
{
	uint32 hash = hash_bytes((const unsigned char *) key, length);

	return find_slot(dict, key, length, hash)->number - 1;
}

int
dict_count(const Dict *dict)
{
	return dict->count;
}

const char *
dict_key(const Dict *dict, int number, int *length)
{
	Assert(number >= 0 && number < dict->count);
	if (length != NULL)
		*length = dict->entries[number].length;
	return dict->entries[number].bytes;
}

void *
dict_payload(const Dict *dict, int number)
{
	Assert(number >= 0 && number < dict->count);
	return dict->entries[number].payload;
}

void
dict_set_payload(Dict *dict, int number, void *payload)
{
	Assert(number >= 0 && number < dict->count);
	dict->entries[number].payload = payload;
}

bool
dict_add_string(Dict *dict, const char *key)
{
	bool added;

	dict_add(dict, key, (int) strlen(key), &added);
	return added;
}

bool
dict_has_string(const Dict *dict, const char *key)
{
	return dict_find(dict, key, (int) strlen(key)) >= 0;
}

void *
dict_get(const Dict *dict, const char *key)
{
	int number = dict_find(dict, key, (int) strlen(key));

	return number >= 0 ? dict_payload(dict, number) : NULL;
}

void *
dict_put(Dict *dict, const char *key, void *payload)
{
	dict_set_payload(dict, dict_add(dict, key, (int) strlen(key), NULL), payload);
	return payload;
}

void *
dict_get_id(const Dict *dict, int64 id)
{
	int number = dict_find(dict, (const char *) &id, sizeof(id));

	return number >= 0 ? dict_payload(dict, number) : NULL;
}

void
dict_put_id(Dict *dict, int64 id, void *payload)
{
	dict_set_payload(dict, dict_add(dict, (const char *) &id, sizeof(id), NULL),
					 payload);
}

/*
 * The cache
 *
 * A table's partitions often use their descriptors in a cycle.  Once a cycle is
 * a little larger than the cache, evicting the least recently used entry, or
 * emptying the cache, makes every lookup miss.  So we usually evict one of the
 * newest entries: the older ones stay, and their share of the cycle still hits.
 * Now and then we evict a random entry instead, so that entries which are no
 * longer used make way in the end.
 */

/* One eviction in this many takes a random entry. */
#define RANDOM_EVICTION_PERIOD 4

/* Without this, two entries that exceed the budget together would evict each other. */
#define MIN_ENTRIES 4

typedef struct CacheKey
{
	const void *bytes;
	int length;
} CacheKey;

typedef struct CacheEntry
{
	CacheKey key; /* must be first, for the hash table */
	void *value;
	MemoryContext context; /* holds the key's bytes and the value */
	Size size;
} CacheEntry;

struct Cache
{
	MemoryContext context;
	Size budget;
	Size size;
	HTAB *table;
	List *entries;		/* the newest are at the end */
	CacheEntry *latest; /* found or added last */
	uint32 draws;		/* random numbers are hashes of this counter */
};

static uint32
hash_key(const void *key, Size size)
{
	const CacheKey *k = key;

	return hash_bytes(k->bytes, k->length);
}

/* Returns 0 if the keys are equal. */
static int
compare_keys(const void *a, const void *b, Size size)
{
	const CacheKey *x = a;
	const CacheKey *y = b;

	return x->length != y->length || memcmp(x->bytes, y->bytes, x->length) != 0;
}

Cache *
cache_create(Size budget)
{
	Cache *cache = palloc(sizeof(Cache));
	HASHCTL options = {.keysize = sizeof(CacheKey),
					   .entrysize = sizeof(CacheEntry),
					   .hash = hash_key,
					   .match = compare_keys,
					   .hcxt = CurrentMemoryContext};

	*cache = (Cache){
		.context = CurrentMemoryContext,
		.budget = budget,
		.table = hash_create("skewprune cache", 16, &options,
							 HASH_ELEM | HASH_FUNCTION | HASH_COMPARE | HASH_CONTEXT)};
	return cache;
}

void *
cache_find(Cache *cache, const void *key, int length)
{
	CacheKey wanted = {key, length};
	CacheEntry *entry = cache->latest;

	if (entry == NULL || compare_keys(&entry->key, &wanted, sizeof(CacheKey)) != 0)
		entry = hash_search(cache->table, &wanted, HASH_FIND, NULL);
	if (entry == NULL)
		return NULL;
	cache->latest = entry;
	return entry->value;
}

/* Until it is added, the entry belongs to the caller's context, in case of an error. */
void
cache_begin_entry(void)
{
	MemoryContextSwitchTo(AllocSetContextCreate(
		CurrentMemoryContext, "skewprune cache entry", ALLOCSET_SMALL_SIZES));
}

void *
cache_add(Cache *cache, const void *key, int length, void *value)
{
	MemoryContext context = CurrentMemoryContext;
	MemoryContext caller = MemoryContextGetParent(context);
	CacheKey copy = {memcpy(palloc(length), key, length), length};
	bool found;
	CacheEntry *entry = hash_search(cache->table, &copy, HASH_ENTER, &found);

	if (found)
		elog(ERROR, "key is already in the cache");
	*entry =
		(CacheEntry){copy, value, context, MemoryContextMemAllocated(context, true)};
	MemoryContextSetParent(context, cache->context);
	MemoryContextSwitchTo(cache->context);
	cache->entries = lappend(cache->entries, entry);
	cache->size += entry->size;
	cache->latest = entry;
	MemoryContextSwitchTo(caller);
	return value;
}

/* The position of the entry to evict, among two or more. */
static int
choose_victim(Cache *cache)
{
	int count = list_length(cache->entries);
	uint32 draw = hash_bytes_uint32(cache->draws++);
	int victim = count - 1;

	if (draw % RANDOM_EVICTION_PERIOD == 0)
		victim = (int) (draw / RANDOM_EVICTION_PERIOD % count);
	if (list_nth(cache->entries, victim) == cache->latest)
		victim = (victim + count - 1) % count;
	return victim;
}

void
cache_trim(Cache *cache)
{
	while (cache->size > cache->budget && list_length(cache->entries) > MIN_ENTRIES)
	{
		ListCell *cell = list_nth_cell(cache->entries, choose_victim(cache));
		CacheEntry victim = *(CacheEntry *) lfirst(cell);

		/* The newest entry takes the victim's place, and so becomes an old one. */
		lfirst(cell) = llast(cache->entries);
		cache->entries = list_delete_last(cache->entries);
		cache->size -= victim.size;
		hash_search(cache->table, &victim.key, HASH_REMOVE, NULL);
		MemoryContextDelete(victim.context);
	}
}
