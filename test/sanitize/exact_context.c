/*
 * exact_context.c
 *	  Memory contexts in which each chunk is a malloc() of its exact size.
 *
 * An ordinary context rounds a chunk up and keeps it after pfree(), which hides
 * small overruns and stale pointers from ASan.  The sanitizer builds link this
 * in place of AllocSetContextCreate(), for the extension's own contexts.
 * PostgreSQL 15 is the last version that lets an extension add such a kind.
 */
#include "postgres.h"

#include "lib/ilist.h"
#include "utils/memutils.h"

typedef struct ExactContext
{
	MemoryContextData header;
	dlist_head chunks;
} ExactContext;

typedef struct Chunk
{
	dlist_node link;
	Size size;
	MemoryContext context; /* the server looks for this just before the data */
} Chunk;

extern MemoryContext exact_context_create(
	MemoryContext parent, const char *name, Size min_size, Size first_block,
	Size max_block) __asm__("__wrap_AllocSetContextCreateInternal");

static void *
exact_alloc(MemoryContext context, Size size)
{
	Chunk *chunk = malloc(sizeof(Chunk) + size);

	if (chunk == NULL)
		return NULL;
	chunk->size = size;
	chunk->context = context;
	dlist_push_head(&((ExactContext *) context)->chunks, &chunk->link);
	context->mem_allocated += sizeof(Chunk) + size;
	return chunk + 1;
}

static Size
exact_chunk_space(MemoryContext context, void *pointer)
{
	return sizeof(Chunk) + ((Chunk *) pointer - 1)->size;
}

static void
exact_free(MemoryContext context, void *pointer)
{
	Chunk *chunk = (Chunk *) pointer - 1;

	context->mem_allocated -= exact_chunk_space(context, pointer);
	dlist_delete(&chunk->link);
	free(chunk);
}

static void *
exact_realloc(MemoryContext context, void *pointer, Size size)
{
	void *moved = exact_alloc(context, size);

	if (moved != NULL)
	{
		memcpy(moved, pointer, Min(size, ((Chunk *) pointer - 1)->size));
		exact_free(context, pointer);
	}
	return moved;
}

static void
exact_reset(MemoryContext context)
{
	dlist_head *chunks = &((ExactContext *) context)->chunks;
	dlist_mutable_iter iterator;

	dlist_foreach_modify(iterator, chunks)
		free(dlist_container(Chunk, link, iterator.cur));
	dlist_init(chunks);
	context->mem_allocated = 0;
}

static void
exact_delete(MemoryContext context)
{
	exact_reset(context);
	free(context);
}

static bool
exact_is_empty(MemoryContext context)
{
	return context->mem_allocated == 0;
}

static void
exact_stats(MemoryContext context, MemoryStatsPrintFunc print, void *passthru,
			MemoryContextCounters *totals, bool to_stderr)
{
	if (totals != NULL)
		totals->totalspace += context->mem_allocated;
}

static const MemoryContextMethods exact_methods = {
	.alloc = exact_alloc,
	.free_p = exact_free,
	.realloc = exact_realloc,
	.reset = exact_reset,
	.delete_context = exact_delete,
	.get_chunk_space = exact_chunk_space,
	.is_empty = exact_is_empty,
	.stats = exact_stats,
};

MemoryContext
exact_context_create(MemoryContext parent, const char *name, Size min_size,
					 Size first_block, Size max_block)
{
	ExactContext *context = malloc(sizeof(ExactContext));

	if (context == NULL)
		elog(ERROR, "out of memory");
	dlist_init(&context->chunks);
	MemoryContextCreate(&context->header, T_AllocSetContext, &exact_methods, parent,
						name);
	return &context->header;
}
