/*
 * partition_page.c
 *	  Rows of PARTITIONS, packed in memory.
 *
 * A listing fills one page after another.  In a walk over a catalog, the small tables
 * share one.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "miscadmin.h"
#include "utils/varlena.h"

#include "base/bytes.h"
#include "read/partition_list.h"

#define FIRST_CAPACITY 256

char *
page_select(int numbers, const char *more_columns)
{
	static const char *const columns[] = {
		ID_COLUMN, "{PARTITIONS.SD_ID}", "{PARTITIONS.CREATE_TIME}",
		"{PARTITIONS.LAST_ACCESS_TIME}", "{PARTITIONS.WRITE_ID?}"};
	char *list = NAME_COLUMN;

	for (int i = 0; i < numbers; i++)
		list = psprintf("%s, %s", list, columns[i]);
	return psprintf("SELECT %s%s FROM {PARTITIONS}", list, more_columns);
}

bool
names_are_unique(Metastore *metastore)
{
	return metastore_has_index(metastore, "PARTITIONS", "TBL_ID", "PART_NAME") ||
		   metastore_has_index(metastore, "PARTITIONS", "PART_NAME", "TBL_ID");
}

void
page_init(PartitionPage *page, int numbers)
{
	*page = (PartitionPage){numbers, .allocated = FIRST_CAPACITY};
	page->offsets = palloc(page->allocated * sizeof(int));
	initStringInfo(&page->data);
}

void
page_add(PartitionPage *page, TupleTableSlot *row, RowName name, NameFilter *filter)
{
	StringInfo data = &page->data;
	NameVerdict verdict = NAME_SELECTED;

	if (name.text == NULL)
		verdict = NAME_UNREADABLE;
	else if (filter != NULL && !name.is_cut)
		verdict = name_filter_test(filter, name.text, name.length);
	if (verdict == NAME_REJECTED)
		return;
	if (page->count == page->allocated)
	{
		page->allocated *= 2;
		page->offsets = repalloc(page->offsets, page->allocated * sizeof(int));
	}
	appendStringInfoCharMacro(data, name.is_cut					 ? NAME_IS_CUT
									: verdict == NAME_UNREADABLE ? NAME_IS_UNREADABLE
																 : NAME_IS_SOUND);
	page->offsets[page->count++] = data->len;
	bytes_append(data, name.text != NULL ? name.text : "", name.length);
	appendStringInfoCharMacro(data, '\0');

	/* NULL_NUMBER is common.  Adding one wraps its code round to 0: a single byte. */
	for (int i = 1; i <= page->numbers; i++)
		bytes_write_varint(data, zigzag_encode(query_number(row, i)) + 1);
}

void
page_get_numbers(const PartitionPage *page, int position, int64 *numbers)
{
	const char *name = page_name(page, position);
	ByteReader reader = {name + strlen(name) + 1, page->data.data + page->data.len,
						 "partition list"};

	for (int i = 0; i < page->numbers; i++)
		numbers[i] = zigzag_decode(bytes_read_varint(&reader) - 1);
}

static int
compare_entries(const void *a, const void *b, void *state)
{
	const PartitionPage *page = state;

	CHECK_FOR_INTERRUPTS();
	return compare_names(page->data.data + *(const int *) a,
						 page->data.data + *(const int *) b, page->collation);
}

void
page_sort(PartitionPage *page, int start, Oid collation)
{
	page->collation = collation;
	qsort_arg(page->offsets + start, page->count - start, sizeof(int), compare_entries,
			  page);
}

/* The query of page_of_tables(). */
typedef struct TableGroup
{
	PartitionPage *page;
	IdList ids;
	int *firsts; /* for each id, the position of its first row */
	int *counts;
} TableGroup;

static bool
handle_group_row(TupleTableSlot *row, void *state)
{
	TableGroup *group = state;
	int table = id_list_find(group->ids, query_number(row, row->tts_nvalid - 1));

	if (table >= 0 && group->counts[table]++ == 0)
		group->firsts[table] = group->page->count;
	page_add(group->page, row, query_name(row, 0), NULL);
	return true;
}

PartitionPage *
page_of_tables(Metastore *metastore, const int64 *table_ids, int count,
			   PartitionFields fields, int *starts)
{
	bool is_unique = names_are_unique(metastore);
	PartitionPage *page = palloc(sizeof(PartitionPage));
	TableGroup group = {
		page, {0}, palloc0(count * sizeof(int)), palloc0(count * sizeof(int))};
	ReadQuery query = {
		page_select(Max(page_numbers(fields), is_unique ? 0 : 1),
					", {PARTITIONS.TBL_ID}"),
		PLAN_BY_INDEX, .may_grow = true, .streamed_numbers = NUMBER_COLUMNS,
		.order_by = psprintf("ORDER BY {PARTITIONS.TBL_ID}, " NAME_COLUMN "%s",
							 is_unique ? "" : ", " ID_COLUMN)};
	const int *by_id;

	page_init(page, page_numbers(fields));
	for (int i = 0; i < count; i++)
		id_list_add(&group.ids, table_ids[i]);
	id_list_sort(&group.ids);
	query.only = (IdFilter){"PARTITIONS", "TBL_ID", group.ids};
	query_run(metastore, &query, handle_group_row, &group);

	by_id = page->offsets;
	page->count = 0;
	for (int i = 0; i < count; i++)
	{
		int table = id_list_find(group.ids, table_ids[i]);

		starts[i] = page->count;
		for (int row = 0; table >= 0 && row < group.counts[table]; row++)
			*array_push(page->offsets, page->count) = by_id[group.firsts[table] + row];
		if (fields & PARTITION_BYTEWISE)
			page_sort(page, starts[i], C_COLLATION_OID);
	}
	starts[count] = page->count;
	return page;
}
