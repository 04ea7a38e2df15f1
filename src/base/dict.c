/*
 * dict.c
 *	  A dictionary that numbers byte strings in order of first appearance.
 *
 * The keys stand in an array by number, and a simplehash table finds them.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "utils/memutils.h"

#include "base/dict.h"

typedef struct DictKey
{
	const char *bytes;
	int length;
	uint32 hash;
} DictKey;

typedef struct DictSlot
{
	DictKey key;
	int number;
	char status;
} DictSlot;

#define SH_PREFIX slots
#define SH_ELEMENT_TYPE DictSlot
#define SH_KEY_TYPE DictKey
#define SH_KEY key
#define SH_HASH_KEY(table, k) ((k).hash)
#define SH_EQUAL(table, a, b) \
	((a).hash == (b).hash && (a).length == (b).length && \
	 memcmp((a).bytes, (b).bytes, (a).length) == 0)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

typedef struct DictEntry
{
	const char *bytes;
	int length;
	void *payload;
} DictEntry;

struct Dict
{
	MemoryContext context;
	slots_hash *slots;
	DictEntry *entries;
	int count;
	Size capacity;
};

#define INITIAL_CAPACITY 8

Dict *
dict_create(void)
{
	Dict *dict = palloc(sizeof(Dict));

	dict->context = CurrentMemoryContext;
	dict->slots = slots_create(CurrentMemoryContext, INITIAL_CAPACITY, NULL);
	dict->entries = palloc(INITIAL_CAPACITY * sizeof(DictEntry));
	dict->count = 0;
	dict->capacity = INITIAL_CAPACITY;
	return dict;
}

int
dict_add_hashed(Dict *dict, const char *key, int length, uint32 hash, bool *added)
{
	bool found;
	DictSlot *slot = slots_insert(dict->slots, (DictKey){key, length, hash}, &found);

	if (!found)
	{
		char *copy = MemoryContextAllocHuge(dict->context, (Size) length + 1);

		memcpy(copy, key, length);
		copy[length] = '\0';
		if ((Size) dict->count == dict->capacity)
		{
			dict->capacity *= 2;
			dict->entries =
				repalloc_huge(dict->entries, dict->capacity * sizeof(DictEntry));
		}
		slot->key.bytes = copy;
		slot->number = dict->count++;
		dict->entries[slot->number] = (DictEntry){copy, length, NULL};
	}
	if (added != NULL)
		*added = !found;
	return slot->number;
}

int
dict_find_hashed(const Dict *dict, const char *key, int length, uint32 hash)
{
	DictSlot *slot = slots_lookup(dict->slots, (DictKey){key, length, hash});

	return slot != NULL ? slot->number : -1;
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
	return dict_find_hashed(dict, key, length,
							hash_bytes((const unsigned char *) key, length));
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
