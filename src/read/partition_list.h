/*
 * partition_list.h
 *	  The rows of PARTITIONS that a filter selects, in the order of their names.
 */
#ifndef SKEWPRUNE_READ_PARTITION_LIST_H
#define SKEWPRUNE_READ_PARTITION_LIST_H

#include "read/read.h"

/*
 * name_filter.c
 */

typedef struct NameFilter NameFilter;

typedef enum NameVerdict
{
	NAME_REJECTED,
	NAME_SELECTED,
	NAME_UNREADABLE /* it is not key=value for each of the table's keys */
} NameVerdict;

/* predicate may be NULL, but not for name_filter_test(). */
extern NameFilter *name_filter_create(const TableInfo *table, Predicate *predicate);
extern bool name_filter_has_predicate(const NameFilter *filter);

/* The name needs no terminator.  Call this and the next in a short-lived context. */
extern NameVerdict name_filter_test(NameFilter *filter, const char *name, int length);

/* Does the name, once unescaped, hold exactly these values? */
extern bool name_filter_spells(NameFilter *filter, const char *name,
							   const char *const *values);

extern int compare_names(const char *a, const char *b, Oid collation);

/* The names from low up to but not including high.  NULL is no end. */
typedef struct NameRange
{
	const char *low;
	const char *high;
	bool is_rare; /* in most tables it is empty */
} NameRange;

/* The names that start with the first key; NULL if Hive might escape the key. */
extern NameRange *name_filter_first_key(const NameFilter *filter);

/*
 * Two ways to narrow a query on PARTITIONS.  Both keep every name that the filter
 * selects, and malformed names in which a key that the filter limits is missing.
 *
 * The first returns NameRanges in byte order, ascending, disjoint and within
 * name_filter_first_key(); or NIL if the filter gives no ranges.  The second
 * returns an SQL condition made of LIKE, which suits any collation; or NULL.
 */
extern List *name_filter_ranges(NameFilter *filter);
extern char *name_filter_condition(NameFilter *filter, const char *column);

/*
 * name_filter_ranges() and, in *first_key, name_filter_first_key() for a
 * collation that is not bytewise, and in its order.
 */
extern List *name_filter_collated_ranges(NameFilter *filter, Oid collation,
										 NameRange **first_key);

/*
 * partition_page.c
 */

#define NAME_COLUMN "{PARTITIONS.PART_NAME}"
#define ID_COLUMN "{PARTITIONS.PART_ID}"

/* In our queries, all columns but the first. */
#define NUMBER_COLUMNS (~1U)

/* clang-format off */
enum {ENTRY_PART_ID, ENTRY_SD_ID, ENTRY_CREATED, ENTRY_ACCESSED, ENTRY_WRITE_ID, ENTRY_NUMBERS};
/* clang-format on */

typedef enum NameDamage
{
	NAME_IS_SOUND,
	NAME_IS_UNREADABLE, /* it is NULL, or the filter could not parse it */
	NAME_IS_CUT
} NameDamage;

/*
 * A list of entries, which are rows of PARTITIONS.  A million must fit, so each is
 * packed as a NameDamage in one byte, its name, a zero byte, and its numbers as
 * varints.  An offset is that of the name, which is empty in place of NULL.
 */
typedef struct PartitionPage
{
	int numbers; /* how many of an entry's numbers are read, from the first */
	StringInfoData data;
	int *offsets;
	int count;
	int allocated;
	Oid collation; /* by which it is being sorted */
} PartitionPage;

/* How many numbers these fields need.  Without any, an index-only scan is possible. */
static inline int
page_numbers(PartitionFields fields)
{
	if (fields & PARTITION_TIMES)
		return 5;
	return (fields & ~PARTITION_EVEN_IF_DAMAGED) != PARTITION_NAME_ONLY ? 2 : 0;
}

static inline const char *
page_name(const PartitionPage *page, int position)
{
	return page->data.data + page->offsets[position];
}

static inline NameDamage
page_damage(const PartitionPage *page, int position)
{
	return (NameDamage) page_name(page, position)[-1];
}

/* The query for the name, and then so many of an entry's numbers. */
extern char *page_select(int numbers, const char *more_columns);

extern bool names_are_unique(Metastore *metastore);

extern void page_init(PartitionPage *page, int numbers);

/* Adds a row of page_select(), unless the filter, if any, rejects its name. */
extern void page_add(PartitionPage *page, TupleTableSlot *row, RowName name,
					 NameFilter *filter);

/* Sorts the entries from this position on. */
extern void page_sort(PartitionPage *page, int start, Oid collation);

/* Sets those of the ENTRY_NUMBERS that the page has. */
extern void page_get_numbers(const PartitionPage *page, int position, int64 *numbers);

/*
 * All the rows of some small tables, by one query and in the order of table_ids, which
 * may hold NULL_NUMBER.  Sets starts[i] to the position of each one's first entry, and
 * starts[count] to the end.
 */
extern PartitionPage *page_of_tables(Metastore *metastore, const int64 *table_ids,
									 int count, PartitionFields fields, int *starts);

/*
 * partition_list.c
 */

typedef struct PartitionList PartitionList;

/* fields says which columns are needed.  A negative limit means no limit. */
extern PartitionList *partition_list_open(Metastore *metastore, int64 table_id,
										  NameFilter *names, PartitionFields fields,
										  int64 limit);

/* Reads the next page, which lasts until the next call.  It is empty at the end. */
extern const PartitionPage *partition_list_next_page(PartitionList *list);

/* Reads the rest of the list, whose pages then give that in bytewise order. */
extern void partition_list_sort(PartitionList *list);

/* Call this when no other query is due before the next page is read. */
extern void partition_list_prefetch(PartitionList *list);

#endif /* SKEWPRUNE_READ_PARTITION_LIST_H */
