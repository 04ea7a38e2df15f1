/*
 * partition_list.c
 *	  The rows of PARTITIONS that a filter selects, in the order of their names.
 *
 * No cursor may stay open between rows, so the list is read a page at a time,
 * each page by queries of its own.  There are three ways.
 *
 * With Hive's unique index on table and name, we normally follow that index.  It is
 * quicker to read all of a table's rows and sort the selected ones in two cases: for
 * a filter that selects few rows but gives no ranges of names to visit; and for a small
 * table before Hive 4, whose index has the name first, and so mixes the entries of all
 * tables.  Without that index, as on foreign tables and views, we list by skipping.
 */
#include "postgres.h"

#include <locale.h>

#include "catalog/pg_collation.h"
#include "catalog/pg_operator.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/tuplesort.h"
#include "utils/varlena.h"

#include "base/bytes.h"
#include "base/compat.h"
#include "read/partition_list.h"

/*
 * A Hive table counts as small if it holds under about 1/256 of all partitions,
 * whose number we estimate from the size of PARTITIONS.  So at most 256 tables
 * follow the index, and listing every table takes linear time.
 */
#define BYTES_PER_PARTITION 96
#define SMALL_TABLE_SHARE 256
#define ALWAYS_SMALL_ROWS 256

/* Beyond this size of PARTITIONS, a pass over its whole index is too slow. */
#define CROWDED_BYTES (16 * 1024 * 1024)

/* Rows to examine for a page.  Pages start small, for the sake of LIMIT. */
#define FIRST_PAGE_ROWS 256
#define MAX_PAGE_ROWS 16384
#define PAGE_GROWTH 8

#define MAX_SORTED_ENTRIES 65536
#define MAX_PROBED_RANGES 16

/* The pages of a listing by skipping.  The bytes hold about a million entries. */
#define FIRST_PAGE_ENTRIES 1024
#define MAX_PAGE_BYTES(numbers) (((numbers) > 0 ? 56 : 30) * 1024 * 1024)

/* For partition_list_sort(): its memory, and the pages of its result. */
#define SORT_KILOBYTES 16384
#define SORTED_PAGE_BYTES (1024 * 1024)

/* All names but NULL, which lies in no range. */
static const NameRange any_name = {NULL, NULL};

struct PartitionList
{
	Metastore *metastore;
	int64 table_id;
	NameFilter *names;
	bool filtered;
	const char *condition; /* SQL that passes at least the filter's names; or NULL */
	Oid collation;		   /* of PART_NAME */
	int64 wanted;		   /* entries that the limit still allows */
	bool has_index;
	bool finished;

	PartitionPage page;
	MemoryContext query_context; /* reset for each page */
	int64 examined;				 /* rows that were tested for it, selected or not */

	/* The row at which the previous page ended, if there was one. */
	bool has_last;
	StringInfoData last_name;
	int64 last_id;
	bool skipping; /* has the current query yet to pass that row? */

	/* For following the index. */
	int64 page_rows;
	List *ranges;	  /* the NameRanges that are left */
	NameRange *usual; /* if not NULL, look for names outside it after the ranges */
	bool crowded;	  /* is the index large, with the name first? */
	bool skipped_odd; /* has skipping passed a name below the usual ones? */

	/* When to leave the index.  Each is tried only once. */
	int64 small_rows;		/* at once, if the table has at most this many rows */
	bool sort_if_selective; /* when the filter may be selecting little */
	bool skip_after_a_page;

	ByteReader sorted; /* what is left of the result of partition_list_sort(), if any */
};

/*
 * What the three ways share.  Each list_by_ function adds the next entries to the
 * page, and returns true if it has reached the end of the table.
 */

static void
list_add(PartitionList *list, TupleTableSlot *row, RowName name)
{
	list->examined++;
	page_add(&list->page, row, name, list->filtered ? list->names : NULL);
}

/* Takes back all but the first entries of the page. */
static void
keep_entries(PartitionPage *page, int count)
{
	if (count < page->count)
		page->data.len = page->offsets[count] - 1;
	page->count = count;
}

/* Notes the name at which the page ends, and returns false, to stop the query. */
static bool
end_page(PartitionList *list, RowName name)
{
	resetStringInfo(&list->last_name);
	bytes_append(&list->last_name, name.text != NULL ? name.text : "", name.length);
	list->has_last = true;
	return false;
}

static bool
is_last_name(const PartitionList *list, RowName name)
{
	return list->has_last && name.length == list->last_name.len &&
		   (name.text == NULL ||
			memcmp(name.text, list->last_name.data, name.length) == 0);
}

/* The table's rows that meet a condition, in which $2 and $3 are a range's ends. */
static ReadQuery
make_query(const PartitionList *list, int numbers, const char *condition,
		   NameRange range)
{
	Argument *arguments = palloc0(4 * sizeof(Argument));

	arguments[0] = NUMBER_ARGUMENT(list->table_id);
	arguments[1] = TEXT_ARGUMENT(range.low != NULL ? range.low : "");
	arguments[2] = TEXT_ARGUMENT(range.high != NULL ? range.high : "");
	return (ReadQuery){psprintf("%s WHERE {PARTITIONS.TBL_ID} = $1 AND %s AND %s",
								page_select(numbers, ""), condition,
								list->condition != NULL ? list->condition : "true"),
					   .arguments = arguments,
					   .streamed_numbers = list->filtered ? 0 : NUMBER_COLUMNS};
}

/* Those in a range, in order.  On MySQL, a name may sort before the empty one. */
static ReadQuery
range_query(const PartitionList *list, NameRange range)
{
	ReadQuery query = make_query(
		list, list->page.numbers,
		psprintf(NAME_COLUMN " %s %s", range.low != NULL ? ">= $2" : "IS NOT NULL",
				 range.high != NULL ? "AND " NAME_COLUMN " < $3" : ""),
		range);

	query.order_by = "ORDER BY " NAME_COLUMN;
	return query;
}

/*
 * Listing by skipping
 *
 * Without the index we cannot ask for the names after the last one, because a remote
 * server might sort under one collation while that condition is tested under another.
 * So each page runs the same query, and skips to the row at which the last page ended.
 * The first page is small, for the sake of LIMIT.  The others hold about a million
 * names each, so that the query is seldom repeated.
 */

static int64
max_entries(const PartitionList *list)
{
	return Min(list->wanted, list->has_last ? PG_INT64_MAX : FIRST_PAGE_ENTRIES);
}

static bool
handle_skipping_row(TupleTableSlot *row, void *state)
{
	PartitionList *list = state;
	RowName name = query_name(row, 0);
	int64 id = list->has_index ? 0 : query_number(row, 1);

	if (list->skipping)
	{
		list->skipped_odd |= list->usual != NULL &&
							 strcmp(query_name_string(row, 0), list->usual->low) < 0;
		list->skipping = id != list->last_id || !is_last_name(list, name);
		return true;
	}
	list_add(list, row, name);
	if (list->page.count < max_entries(list) &&
		list->page.data.len < MAX_PAGE_BYTES(list->page.numbers))
		return true;
	list->last_id = id;
	return end_page(list, name);
}

static bool
list_by_skipping(PartitionList *list)
{
	ReadQuery query = {page_select(Max(list->page.numbers, 1), ""),
					   .only = {"PARTITIONS", "TBL_ID", {1, &list->table_id}},
					   .and_where = list->condition,
					   .order_by = "ORDER BY " NAME_COLUMN ", " ID_COLUMN,
					   .may_grow = true};
	bool complete;

	if (list->has_index)
		query = range_query(list, any_name);
	else if (!list->filtered && !list->has_last)
		query.order_by =
			psprintf("%s LIMIT " INT64_FORMAT, query.order_by, max_entries(list));
	list->skipping = list->has_last;
	complete = query_run(list->metastore, &query, handle_skipping_row, list);

	/* Some wrappers, such as MySQL's, keep no snapshot from query to query. */
	if (list->skipping)
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("the metastore in schema \"%s\" changed while it was being read",
					   list->metastore->schema),
				errhint("Run the statement again."));
	return complete;
}

/*
 * Listing by the index
 *
 * Each page starts at the name with which the last one ended.  Names are distinct
 * under the index's collation, whatever that is, so none is lost or repeated.
 *
 * If the filter gives ranges of names for that collation, we visit only those,
 * and the "odd" names: those that do not start with the table's first key.  They
 * are damaged or spelled unusually, and a filter must not hide them.
 *
 * Before Hive 4 the index has the name first, so a page passes the entries of other
 * tables, and compares each with its starting name.  Where names are all that we
 * read, that is most of the work.  So after the first page we ask for all the names
 * at once, as Hive does, and skip those of that page.
 */

/*
 * Does the collation sort by bytes?  The server's own test differs between
 * versions and leaves out C.UTF-8.  If ICU is a database's provider, its libc
 * locale means nothing, so we also try one comparison.
 */
static bool
is_bytewise(Oid collation)
{
	static const char *const names[] = {"C",	  "POSIX",	   "C.UTF-8",
										"C.utf8", "ucs_basic", "pg_c_utf8"};
	const char *name = collation == DEFAULT_COLLATION_OID
						   ? setlocale(LC_COLLATE, NULL)
						   : get_collation_name(collation);

	for (size_t i = 0; i < lengthof(names); i++)
		if (name != NULL && pg_strcasecmp(name, names[i]) == 0)
			return varstr_cmp("B", 1, "a", 1, collation) < 0;
	return false;
}

/* Surrounds the ranges with those of the names below and above the usual ones. */
static List *
add_odd_ranges(List *ranges, const NameRange *usual)
{
	return lappend(lcons(make_struct(NameRange, NULL, usual->low, true), ranges),
				   make_struct(NameRange, usual->high, NULL, true));
}

/*
 * Drops the rare ranges, unless one of them has a name.  One statement looks into many,
 * which is quicker than a query for each.
 */
static List *
drop_empty_ranges(PartitionList *list, List *ranges)
{
	Argument arguments[2 * MAX_PROBED_RANGES + 2] = {NUMBER_ARGUMENT(list->table_id)};
	StringInfo sql = makeStringInfo();
	List *common = NIL;
	int count = 1;

	foreach_ptr(NameRange, range, ranges)
	{
		if (range->is_rare)
		{
			appendStringInfo(
				sql, "%s(SELECT 1 FROM {PARTITIONS} WHERE {PARTITIONS.TBL_ID} = $1",
				sql->len > 0 ? " UNION ALL " : "");
			for (int i = 0; i < 2; i++)
			{
				const char *bound = i == 0 ? range->low : range->high;

				if (bound == NULL)
					continue;
				arguments[count++] = TEXT_ARGUMENT(bound);
				appendStringInfo(sql, " AND " NAME_COLUMN " %s $%d",
								 i == 0 ? ">=" : "<", count);
			}
			appendStringInfoString(sql, " ORDER BY " NAME_COLUMN " LIMIT 1)");
		}
		else
			common = lappend(common, range);

		if (count > 1 &&
			(count + 2 >= (int) lengthof(arguments) || range == llast(ranges)))
		{
			/* The empty order_by keeps a back end from adding a second LIMIT. */
			ReadQuery query = {sql->data, PLAN_BY_INDEX, arguments, .order_by = ""};

			arguments[count] = (Argument){InvalidOid};
			if (query_has_rows(list->metastore, &query))
				return ranges;
			resetStringInfo(sql);
			count = 1;
		}
	}
	return common;
}

/*
 * In a crowded index, the ranges of odd names hold the entries of all the tables
 * that have another first key.  So there we leave them to the end, which a LIMIT
 * does not reach, even if there is no filter.  Returns false if it finds no ranges.
 */
static bool
choose_ranges(PartitionList *list, const ColumnDescription *column)
{
	bool has_collation = OidIsValid(list->collation);
	NameRange *usual = NULL;
	List *ranges = NIL;

	if (has_collation && !is_bytewise(list->collation))
		ranges = name_filter_collated_ranges(list->names, list->collation, &usual);
	else if ((has_collation || column->sorts_ascii) &&
			 (usual = name_filter_first_key(list->names)) != NULL)
		ranges = list->crowded && !list->filtered ? list_make1(usual)
												  : name_filter_ranges(list->names);
	if (ranges == NIL)
		list->ranges = list_make1(make_struct(NameRange, NULL, NULL));
	else if (!list->crowded)
		list->ranges = drop_empty_ranges(list, add_odd_ranges(ranges, usual));
	else
	{
		list->ranges = drop_empty_ranges(list, ranges);
		list->usual = usual;
	}
	return ranges != NIL;
}

/* No page ends at a name from which a query could not start. */
static bool
handle_index_row(TupleTableSlot *row, void *state)
{
	PartitionList *list = state;
	RowName name = query_name(row, 0);

	/* The query starts at the row with which the last page ended. */
	if (list->examined == 0 && is_last_name(list, name))
		return true;
	list_add(list, row, name);
	if (list->examined < list->page_rows || name.text == NULL || name.is_cut)
		return list->page.count < list->wanted;
	list->page_rows = Min(list->page_rows * PAGE_GROWTH, MAX_PAGE_ROWS);
	return end_page(list, name);
}

/* The query that goes on in the first of the ranges. */
static ReadQuery
page_query(const PartitionList *list)
{
	const NameRange *range = linitial(list->ranges);
	ReadQuery query = range_query(
		list,
		(NameRange){list->has_last ? list->last_name.data : range->low, range->high});

	query.planning = PLAN_BY_INDEX;
	query.max_rows = list->page_rows + 1;
	return query;
}

/* Returns false if the page has filled up. */
static bool
read_range(PartitionList *list)
{
	ReadQuery query = page_query(list);
	int count = list->page.count;

	if (!query_run(list->metastore, &query, handle_index_row, list))
		return false;
	if (list->examined < list->page_rows)
		return true;

	/* The page could not end where it should, and max_rows may have left rows out. */
	keep_entries(&list->page, count);
	list->examined = query.max_rows = 0;
	return query_run(list->metastore, &query, handle_index_row, list);
}

/*
 * Leaves the ranges of the odd names, if there are any.  The planner is free here, as
 * it may be cheaper to look at all of this table's rows than to pass the others'.
 */
static void
look_for_odd_names(PartitionList *list)
{
	ReadQuery query = make_query(
		list, 0, "(" NAME_COLUMN " < $2 OR " NAME_COLUMN " >= $3)", *list->usual);

	if (list->skipped_odd || query_has_rows(list->metastore, &query))
	{
		MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(list));

		/* A listing by skipping has had those above the usual ones. */
		list->ranges =
			list_truncate(add_odd_ranges(NIL, list->usual), list->skipped_odd ? 1 : 2);
		MemoryContextSwitchTo(caller);
	}
	list->usual = NULL;
	list->skip_after_a_page = false;
}

static bool
list_by_index(PartitionList *list)
{
	ReadQuery nulls;

	while (list->ranges != NIL)
	{
		bool skips = list->skip_after_a_page && list->has_last;

		if (!(skips ? list_by_skipping(list) : read_range(list)))
			return false;
		list->ranges = list_delete_first(list->ranges);
		list->has_last = false;
		if (skips)
			list->examined = 0;
		if (list->ranges == NIL && (skips ? list->skipped_odd : list->usual != NULL))
			look_for_odd_names(list);
	}
	nulls = make_query(list, list->page.numbers, NAME_COLUMN " IS NULL", any_name);
	nulls.planning = PLAN_BY_INDEX;
	nulls.order_by = "ORDER BY " NAME_COLUMN;
	return query_run(list->metastore, &nulls, handle_index_row, list);
}

/*
 * Listing by sorting
 *
 * This is a short cut that may take over from the index between two pages.
 * If there are too many rows it gives up, and leaves the listing where it was.
 */

static bool
handle_unsorted_row(TupleTableSlot *row, void *state)
{
	PartitionList *list = state;
	PartitionPage *page = &list->page;
	int position = page->count;

	/* Filter first, as comparing is slower.  Then drop what an earlier page had. */
	list_add(list, row, query_name(row, 0));
	if (page->count > position && list->has_last && !row->tts_isnull[0] &&
		compare_names(page_name(page, position), list->last_name.data,
					  list->collation) <= 0)
		keep_entries(page, position);
	return page->count <= MAX_SORTED_ENTRIES;
}

static bool
list_by_sorting(PartitionList *list, QueryPlanning planning)
{
	/* Reading PART_ID keeps the planner from an index-only scan of the unique index. */
	ReadQuery query = make_query(list, Max(list->page.numbers, 1), "true", any_name);

	query.planning = planning;
	if (!query_run(list->metastore, &query, handle_unsorted_row, list))
	{
		keep_entries(&list->page, 0);
		list->examined = 0;
		return false;
	}
	page_sort(&list->page, 0, list->collation);
	return true;
}

/*
 * Bytewise order
 *
 * The server's sort may use files, and none may stay open between rows.  So its result
 * is kept in memory, where each entry leaves out the start that it shares with the one
 * before.  For sorting, an entry's damage moves from its first byte to its last.
 */

static void
sort_entries(Tuplesortstate *sort, const PartitionPage *page)
{
	for (int i = 0; i < page->count; i++)
	{
		const char *name = page_name(page, i);
		ByteReader rest = {name + strlen(name) + 1, page->data.data + page->data.len,
						   "partition list"};
		int length;
		bytea *entry;

		for (int number = 0; number < page->numbers; number++)
			(void) bytes_read_varint(&rest);
		length = (int) (rest.pos - name);
		entry = cstring_to_text_with_len(name, length + 1);
		VARDATA(entry)[length] = (char) page_damage(page, i);
		tuplesort_putdatum(sort, PointerGetDatum(entry), false);
		pfree(entry);
	}
}

static void
pack_entries(Tuplesortstate *sort, StringInfo packed)
{
	StringInfo last = makeStringInfo();
	Datum entry;
	bool is_null;

	while (tuplesort_next_datum(sort, &entry, &is_null))
	{
		const char *bytes = VARDATA(DatumGetPointer(entry));
		int length = (int) VARSIZE(DatumGetPointer(entry)) - VARHDRSZ;
		int shared = 0;

		CHECK_FOR_INTERRUPTS();
		while (shared < Min(length, last->len) && bytes[shared] == last->data[shared])
			shared++;
		bytes_write_varint(packed, shared);
		bytes_write_varint(packed, length - shared);
		bytes_append(packed, bytes + shared, length - shared);
		last->len = shared;
		bytes_append(last, bytes + shared, length - shared);
		pfree(DatumGetPointer(entry));
	}
}

void
partition_list_sort(PartitionList *list)
{
	StringInfo packed = makeStringInfo();
	MemoryContext scratch = scratch_begin();
	Tuplesortstate *sort = tuplesort_begin_datum(
		BYTEAOID, ByteaLessOperator, InvalidOid, false, SORT_KILOBYTES, NULL, 0);

	while (partition_list_next_page(list)->count > 0)
		sort_entries(sort, &list->page);

	/* A page of a listing by skipping is large. */
	pfree(list->page.data.data);
	tuplesort_performsort(sort);
	pack_entries(sort, packed);
	tuplesort_end(sort);
	scratch_end(scratch);

	initStringInfo(&list->page.data);
	list->sorted = bytes_reader(packed->data, packed->len, "partition list");
	list->ranges = NIL;
	list->finished = false;
}

static bool
list_by_unpacking(PartitionList *list)
{
	PartitionPage *page = &list->page;
	StringInfo entry = &list->last_name;

	while (bytes_left(&list->sorted) > 0 && page->count < page->allocated &&
		   page->data.len < SORTED_PAGE_BYTES)
	{
		uint64 length;

		entry->len = (int) bytes_read_varint(&list->sorted);
		length = bytes_read_varint(&list->sorted);
		bytes_append(entry, bytes_read(&list->sorted, length), length);
		appendStringInfoCharMacro(&page->data, entry->data[entry->len - 1]);
		page->offsets[page->count++] = page->data.len;
		bytes_append(&page->data, entry->data, entry->len - 1);
	}
	return bytes_left(&list->sorted) == 0;
}

/*
 * Choosing among them
 */

static void
plan_for_index(PartitionList *list, const ColumnDescription *column)
{
	Metastore *metastore = list->metastore;
	bool name_first =
		!metastore_has_index(metastore, "PARTITIONS", "TBL_ID", "PART_NAME");
	bool can_sort = OidIsValid(list->collation);

	if (name_first)
	{
		int64 size = metastore->ops->table_bytes(metastore, "PARTITIONS");

		list->crowded = size > CROWDED_BYTES && can_sort;
		if (metastore_has_index(metastore, "PARTITIONS", "TBL_ID", NULL))
			list->small_rows =
				Max(size / BYTES_PER_PARTITION / SMALL_TABLE_SHARE, ALWAYS_SMALL_ROWS);
	}
	list->sort_if_selective =
		!choose_ranges(list, column) && list->filtered && can_sort;
	list->skip_after_a_page = name_first && can_sort && list->page.numbers == 0 &&
							  !list->filtered && list->wanted > MAX_PAGE_ROWS;
}

PartitionList *
partition_list_open(Metastore *metastore, int64 table_id, NameFilter *names,
					PartitionFields fields, int64 limit)
{
	const ColumnDescription *column =
		metastore_describe_column(metastore, "PARTITIONS", "PART_NAME", false);
	PartitionList *list = make_struct(
		PartitionList, metastore, table_id, names, name_filter_has_predicate(names),
		.collation = column->collation, .wanted = limit >= 0 ? limit : PG_INT64_MAX,
		.has_index = names_are_unique(metastore), .finished = table_id == NULL_NUMBER,
		.page_rows = FIRST_PAGE_ROWS);

	initStringInfo(&list->last_name);
	page_init(&list->page, page_numbers(fields));
	list->query_context = context_create("skewprune partition list");

	/*
	 * Our filter is quicker than LIKE, but not if names must be sent or sorted first.
	 */
	if (list->filtered && (metastore->has_latency || !list->has_index) &&
		column->takes_like)
		list->condition = name_filter_condition(names, NAME_COLUMN);
	if (list->has_index)
		plan_for_index(list, column);
	return list;
}

/* Returns true at the end of the table. */
static bool
fill_page(PartitionList *list)
{
	IdFilter table = {"PARTITIONS", "TBL_ID", {1, &list->table_id}};
	int64 small_rows = list->small_rows;

	if (list->sorted.pos != NULL)
		return list_by_unpacking(list);
	if (!list->has_index)
		return list_by_skipping(list);

	list->small_rows = 0;
	if (small_rows > 0 &&
		metastore_count_rows(list->metastore, table, small_rows + 1)[0] <= small_rows)
	{
		/* If we cannot sort its names, the metastore's server does so. */
		list->has_index = OidIsValid(list->collation);
		if (!list->has_index)
			return list_by_skipping(list);
		if (list_by_sorting(list, PLAN_BY_INDEX))
			return true;
	}

	/*
	 * An empty page suggests that the filter selects little.  In a crowded index
	 * even one page is too costly to find that out.
	 */
	if (!(list->crowded && list->sort_if_selective))
	{
		if (list_by_index(list))
			return true;
		if (list->page.count > 0 || !list->sort_if_selective)
			return false;
	}
	list->sort_if_selective = false;
	return list_by_sorting(list, PLAN_FREELY);
}

const PartitionPage *
partition_list_next_page(PartitionList *list)
{
	MemoryContext caller = MemoryContextSwitchTo(list->query_context);
	PartitionPage *page = &list->page;

	page->count = 0;
	while (page->count == 0 && !list->finished && list->wanted > 0)
	{
		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(list->query_context);
		resetStringInfo(&page->data);
		list->examined = 0;
		list->finished = fill_page(list);
	}
	MemoryContextSwitchTo(caller);
	page->count = (int) Min(page->count, list->wanted);
	list->wanted -= page->count;
	return page;
}

/* Only once the pages are large, since a LIMIT would waste the work. */
void
partition_list_prefetch(PartitionList *list)
{
	MemoryContext caller = MemoryContextSwitchTo(list->query_context);
	Metastore *metastore = list->metastore;

	if (metastore->ops->prefetch != NULL && !list->finished && list->wanted > 0 &&
		list->page.count == MAX_PAGE_ROWS && list->ranges != NIL)
	{
		ReadQuery query = page_query(list);

		metastore->ops->prefetch(metastore, &query);
	}
	MemoryContextSwitchTo(caller);
}
