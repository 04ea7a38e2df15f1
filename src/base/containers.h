/*
 * containers.h
 *	  Places to keep things: arrays, scratch memory, a dictionary and a cache.
 */
#ifndef SKEWPRUNE_BASE_CONTAINERS_H
#define SKEWPRUNE_BASE_CONTAINERS_H

#include "nodes/pg_list.h"
#include "utils/memutils.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */

/* Allocates a struct in the current context.  The other arguments initialize it. */
#define make_struct(type, ...) \
	((type *) memcpy(palloc(sizeof(type)), &(type){__VA_ARGS__}, sizeof(type)))

/*
 * A loop over a list of pointers, which declares "type *item".  The server has it since
 * version 17.  Before that, foreach_delete_current() does not work in it.
 */
#ifndef foreach_ptr
#define foreach_ptr(type, item, list) \
	for (ForEachState item##__state = {list, 0}; item##__state.i == 0; \
		 item##__state.i = -1) \
		for (type * item; \
			 item##__state.l != NIL && item##__state.i < item##__state.l->length && \
			 (item = list_nth(item##__state.l, item##__state.i), true); \
			 item##__state.i++)
#endif

/* NOLINTEND(bugprone-macro-parentheses) */

/*
 * Arrays that grow one item at a time.
 */

/*
 * Adds an item to an array, and returns the item's address.  The capacity is not
 * stored, but taken to be the count rounded up to a power of two.  So the array
 * must have grown only through this macro, from a count of 0.  It lives in the
 * memory context that was current when its first item was added.
 */
#define array_push(items, count) \
	((items) = array_make_room(items, count, sizeof(*(items))), &(items)[(count)++])

static inline void *
array_make_room(void *items, int count, Size item_size)
{
	if (count == 0)
		return palloc(item_size);
	if ((count & (count - 1)) != 0)
		return items;
	if ((Size) count > MaxAllocSize / 2 / item_size)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a list has more than %d items", count));
	return repalloc(items, 2 * (Size) count * item_size);
}

/*
 * Scratch memory.
 */

/* A child of the current memory context.  name must be a string constant. */
#define context_create(name) \
	AllocSetContextCreate(CurrentMemoryContext, name, ALLOCSET_DEFAULT_SIZES)

/* Makes such a child, and switches to it. */
static inline MemoryContext
scratch_begin(void)
{
	MemoryContext scratch = context_create("skewprune scratch");

	MemoryContextSwitchTo(scratch);
	return scratch;
}

/* Switches back to the context that scratch_begin() left, and frees scratch. */
static inline void
scratch_end(MemoryContext scratch)
{
	MemoryContextSwitchTo(MemoryContextGetParent(scratch));
	MemoryContextDelete(scratch);
}

/*
 * A dictionary that numbers byte strings in order of first appearance.
 */

typedef struct Dict Dict;

/* The dictionary and its copies of the keys live in the current context. */
extern Dict *dict_create(void);

/* Returns the key's number, from 0, adding it if new.  added may be NULL. */
extern int dict_add(Dict *dict, const char *key, int length, bool *added);

/* Returns the key's number, or -1. */
extern int dict_find(const Dict *dict, const char *key, int length);

/* dict_add() for a caller that already knows hash_bytes() of the key. */
extern int dict_add_hashed(Dict *dict, const char *key, int length, uint32 hash,
						   bool *added);

extern int dict_count(const Dict *dict);

/*
 * The key with this number.  It is not aligned, and a zero byte follows it.
 * length may be NULL.
 */
extern const char *dict_key(const Dict *dict, int number, int *length);

/* A pointer that the caller may keep beside each key; NULL at first. */
extern void *dict_payload(const Dict *dict, int number);
extern void dict_set_payload(Dict *dict, int number, void *payload);

/* As a set of strings.  The first returns whether the string is new. */
extern bool dict_add_string(Dict *dict, const char *key);
extern bool dict_has_string(const Dict *dict, const char *key);

/*
 * As a map from strings, or from ids, to payloads.  A missing key gives NULL.
 * dict_put() returns its payload.
 */
extern PGDLLEXPORT void *dict_get(const Dict *dict, const char *key);
extern PGDLLEXPORT void *dict_put(Dict *dict, const char *key, void *payload);
extern void *dict_get_id(const Dict *dict, int64 id);
extern void dict_put_id(Dict *dict, int64 id, void *payload);

/*
 * A cache from byte strings to values, bounded by the memory that it takes.
 *
 * Each entry has a memory context of its own, so a value may be any structure:
 *
 *		cache_trim(cache);
 *		value = cache_find(cache, key, length);
 *		if (value == NULL)
 *		{
 *			cache_begin_entry();
 *			value = cache_add(cache, key, length, make_value());
 *		}
 *
 * Only cache_trim() evicts, so a value stays valid until the next cache_trim()
 * of its cache.  Call that wherever no value is in use, such as before each row
 * or batch.  Entries are evicted one by one, so a value must not point into
 * another entry: it can hold that entry's key, or a number that is never reused.
 */

typedef struct Cache Cache;

/* The cache lives in the current memory context.  budget is in bytes. */
extern Cache *cache_create(Size budget);

/* Returns the key's value, or NULL.  Repeating the previous key needs no hashing. */
extern void *cache_find(Cache *cache, const void *key, int length);

/*
 * cache_begin_entry() switches to a new memory context.  cache_add() gives that
 * context to the cache, switches back, and returns value, which must not be
 * NULL.  The key is copied, and must not be in the cache yet.  Whatever was
 * allocated in between counts against the budget; an entry takes at least 1 kB.
 */
extern void cache_begin_entry(void);
extern void *cache_add(Cache *cache, const void *key, int length, void *value);

/*
 * Evicts entries until the cache is within its budget.  It keeps a few entries
 * however large they are, among them the one that was found or added last.
 */
extern void cache_trim(Cache *cache);

#endif /* SKEWPRUNE_BASE_CONTAINERS_H */
