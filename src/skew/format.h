/*
 * format.h
 *	  The stored form of skew_info (docs/formats.md), and the functions
 *	  that are private to this layer.
 *
 * A stored value is read in place, without decoding or checking.  That is safe
 * because only skew_build() writes one: text and binary input both go through it.
 * Every offset counts bytes from the start of the value.
 */
#ifndef SKEWPRUNE_SKEW_FORMAT_H
#define SKEWPRUNE_SKEW_FORMAT_H

#include "nodes/bitmapset.h"

#include "base/compat.h"
#include "skew/skew.h"

#define SKEW_HAS_MAP 0x01
#define SKEW_KEEP_DEFAULT 0x02
#define SKEW_HAS_COPIES 0x04

typedef struct StoredColumn
{
	uint32 name;
	uint32 type;
	uint32 nelements;
	uint32 starts; /* nelements + 1 offsets of terminated texts */
	uint32 sorted; /* the elements' numbers, in byte order */
} StoredColumn;

typedef struct StoredSkew
{
	int32 vl_len_;
	uint8 version;
	uint8 trust;
	uint8 flags;
	uint8 spare; /* zero */
	uint32 home; /* 0 if there is none */
	uint32 nstrays;

	/* SkewInfo's list runs from here to the map, and holds no locations. */
	uint32 ncolumns;
	uint32 nvalues;
	uint32 cells;  /* nvalues rows of ncolumns element numbers */
	uint32 sorted; /* the values' numbers, in the order of those rows */
	uint32 map;	   /* if there is one, an offset or 0 for each value and stray */
	StoredColumn columns[FLEXIBLE_ARRAY_MEMBER];
} StoredSkew;

/* What pays only for a value that is pruned many times. */
typedef struct SkewMemo
{
	bool was_pruned;
	char *checked_base; /* the latest base that skew_layout() found in order */
} SkewMemo;

/*
 * info.c
 */

/* The element whose text is how Hive prints this value, or "other". */
extern int skew_find_element(const SkewInfo *skew, int column, HiveValue value);

/* Is path the directory below base to which Hive would write this skewed value? */
extern bool skew_is_derived_directory(const char *path, const char *base,
									  const char *const *names,
									  const char *const *texts, int count);

/*
 * Must this value's directory be listed separately?  Not if the metadata is
 * untrusted and the directory lies inside the partition, which is then read
 * whole.
 */
extern bool skew_has_own_directory(const SkewLayout *layout, int value);

/*
 * index.c
 */

/* An element as a predicate's input. */
extern HiveValue skew_element_input(const SkewInfo *skew, int column, int element);

/*
 * Sets *values to the numbers of some skewed values, among which are all that can
 * match.  Returns false if it cannot narrow them down.
 */
extern bool skew_find_candidates(const SkewInfo *skew, Predicate *predicate,
								 Bitmapset **values);

/*
 * search.c
 */

/*
 * Searches for a row of the default directory for which the predicate can have
 * one of the outcomes in goal.
 *
 * The search chooses values for the columns that are unknown in the predicate.
 * These must be "other" in cell.  With only_others, it chooses only values
 * that are not elements.  If it finds a row, it stores that row's cell in cell.
 */
extern SearchResult skew_search(const SkewInfo *skew, Predicate *predicate,
								Outcomes goal, bool only_others, int *cell);

#endif /* SKEWPRUNE_SKEW_FORMAT_H */
