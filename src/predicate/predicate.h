/*
 * predicate.h
 *	  A HiveQL WHERE clause, compiled once and tested against many rows.
 */
#ifndef SKEWPRUNE_PREDICATE_PREDICATE_H
#define SKEWPRUNE_PREDICATE_PREDICATE_H

#include "hive/partition.h"

typedef struct Predicate Predicate;

typedef enum PredicateDialect
{
	DIALECT_HIVEQL,
	DIALECT_METASTORE /* the filter strings of listPartitionsByFilter */
} PredicateDialect;

/* An error that lists the choices if name is neither dialect. */
extern PredicateDialect predicate_dialect(const char *name);

/*
 * Compiles an exact filter on the table's partition keys, in the current
 * context.  Anything that the keys cannot decide is an error.  Returns NULL,
 * which selects everything, if text is NULL or blank.  text must outlast the result.
 */
extern Predicate *predicate_compile_filter(const char *text, PredicateDialect dialect,
										   const TableInfo *table);

/*
 * A filter for the one partition whose values are spelled exactly like these, so
 * that "01" is not "1".  A NULL value is the default partition.
 */
extern Predicate *predicate_for_values(const TableInfo *table,
									   const char *const *values);

/* A set of partition keys, counted from 0. */
typedef uint64 KeySet;

#define KEY_BIT(key) ((KeySet) 1 << (key))
#define ALL_KEYS (~(KeySet) 0)

/* The keys whose values the predicate looks at. */
extern KeySet predicate_keys_used(const Predicate *predicate);

/*
 * Is a partition with these values selected?  Only the values of the used keys
 * are read.  For a filter this means that the predicate is true, and for a
 * pruning predicate that it can be.  This function and the next allocate nothing
 * in the current context.
 */
extern bool predicate_selects(Predicate *predicate, const char *const *values);

/* Might a partition be selected, if only the values of the known keys are given? */
extern bool predicate_may_select(Predicate *predicate, const char *const *values,
								 KeySet known);

/*
 * Might a partition be selected whose value of this key lies between least and
 * greatest, inclusive?  The answer is always yes unless the key is an integer or
 * a date.
 */
extern bool predicate_may_select_between(Predicate *predicate, int key,
										 const char *least, const char *greatest);

/* An interval of unescaped values in byte order; a NULL bound is none. */
typedef struct TextRange
{
	const char *low;
	const char *high;
	bool low_inclusive;
	bool high_inclusive;
} TextRange;

/* Where the stored text of a key must lie for a partition to be selected. */
typedef struct KeyRanges
{
	int count;
	TextRange *ranges; /* ascending and disjoint */
	bool or_default;   /* the default partition may be selected too */
} KeyRanges;

/*
 * Finds the ranges of one key's text that a source needs to read.  They may
 * include values that do not match, so the source must still call
 * predicate_selects().  Returns false if the text cannot be restricted, as for
 * an integer key, where "01" and "1" are the same value.
 */
extern bool predicate_key_ranges(Predicate *predicate, int key, KeyRanges *result);

/* Opens an unfiltered scan of the same table, for its first limit names. */
typedef PartitionSource *(*SampleOpener)(PartitionSource *scan, int limit);

/*
 * Warns if the predicate writes a date in another way than the table's values
 * do, as dt < '20140603' does on 2014-06-03.  A source calls this before it
 * returns its first partition, which is NULL if none is selected.  Later calls
 * for the same predicate do nothing.
 */
extern void predicate_check_spelling(Predicate *predicate, PartitionSource *scan,
									 const Partition *first, SampleOpener open_sample);

/* Has the current statement selected partitions despite such a warning? */
extern bool predicate_was_misspelt(void);

#endif /* SKEWPRUNE_PREDICATE_PREDICATE_H */
