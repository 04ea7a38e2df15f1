/*
 * partitions.c
 *	  The metastore as a source of partitions.
 *
 * The partition list gives the selected rows of PARTITIONS, a page at a time.
 * Whatever else the caller has asked for is fetched from Hive's other tables for
 * a batch of those rows.  Each Partition is assembled only when it is returned.
 *
 * That takes a dozen statements for even the smallest table.  So in a walk over many
 * tables, one page holds the rows of many small ones, and a batch runs on from one
 * table into the next.  A table's source then returns its own stretch of that page.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/chars.h"
#include "read/fetch.h"
#include "read/partition_list.h"

static const FetchTarget params_target = {HMS_PARTITION_PARAMS, {PARAM_COLUMNS}};
static const FetchTarget values_target = {HMS_PARTITION_KEY_VALS,
										  {LIST_COLUMNS("PART_KEY_VAL")}};
static const FetchTarget sd_target = {HMS_SDS,
									  {"LOCATION", "INPUT_FORMAT", "SERDE_ID"}};
static const FetchTarget serde_target = {HMS_SERDES, {"SLIB"}};

/* The fields that are not in PARTITIONS itself. */
#define FETCHED_FIELDS \
	((PARTITION_ALL | PARTITION_ATTACHMENTS | PARTITION_CLASSES) & ~PARTITION_TIMES)

/* The values of so many partitions are read in under a millisecond. */
#define MAX_CHECKED_NAMES 1000

/* A table with more partitions than this is not small, and gets a list of its own. */
#define SMALL_TABLE_ROWS 1024

/* A walk's pages start small, for the sake of LIMIT.  Both limits end a page. */
#define FIRST_PAGE_TABLES 8
#define MAX_PAGE_TABLES 4096
#define PAGE_GROWTH 8
#define PAGE_ROWS_PER_TABLE 8

/*
 * A caller may skip most tables, or want the details of few partitions.  So a walk
 * keeps reading ahead only while that is cheaper than statements for each table.  We
 * count in rows: each of these events pays for reading so many.
 */
#define CREDIT_PER_USED_ROW 2
#define CREDIT_PER_OPENED_TABLE 96
#define CREDIT_PER_PASSED_TABLE 16

/* What has been asked of a page or batch since it was read. */
typedef struct Demand
{
	int first_table; /* the position in the walk at which that was */
	int64 credit;
} Demand;

/* The batch of one set of fields. */
typedef struct Details
{
	PartitionRows rows;
	Demand demand;
} Details;

struct PartitionWalk
{
	Metastore *metastore;
	List *tables;  /* MetastoreObjects */
	int *sizes;	   /* of each; any number above SMALL_TABLE_ROWS if it is large */
	int sizes_end; /* the position up to which those have been counted */
	PartitionFields fields; /* all that have been asked for */
	List *details;			/* one for each set of fields that has been asked for */

	/* The page of the tables from demand.first_table up to page_end. */
	MemoryContext page_context;
	const PartitionPage *page;
	Demand demand;
	int page_end;
	int *starts;  /* each table's first entry, and the end */
	int capacity; /* the most tables that it could have */
};

typedef struct PartitionScan
{
	PartitionSource source;
	const MetastoreTable *table;
	int table_position; /* in a walk */
	Predicate *filter;
	NameFilter *names;
	Details *details;

	PartitionList *list; /* gives further pages; NULL if the page is a walk's */
	const PartitionPage *page;
	int position; /* of the next entry in the page */
	int end;	  /* the position after the table's last entry */

	/* The partition returned last. */
	MemoryContext partition_context;
	int64 numbers[ENTRY_NUMBERS];
	Partition partition;
	const char *partition_values[MAX_PARTITION_KEYS];
	PartitionDamage damage;
} PartitionScan;

/*
 * The rows outside PARTITIONS
 */

void
partition_set_stored_times(Partition *partition, int64 created, int64 accessed,
						   int64 write_id)
{
	partition->create_time = created != NULL_NUMBER ? created : 0;
	partition->last_access_time = accessed != NULL_NUMBER ? accessed : 0;
	partition->write_id = write_id > 0 ? write_id : NO_WRITE_ID;
}

void
partition_rows_init(PartitionRows *rows, Metastore *metastore, PartitionFields fields,
					bool for_walk)
{
	*rows = (PartitionRows){.fields = fields};
	batch_init(&rows->batch, metastore, for_walk ? WALK_BATCH_BYTES : BATCH_BYTES);
	rows->batch.hides_cut_text =
		(fields & (PARTITION_UNRESOLVED | PARTITION_CLASSES)) != 0;
	if (fields & PARTITION_PARAMS)
		rows->large_objects =
			metastore->ops->locate_large_objects(metastore, "PARTITION_PARAMS");
	if ((fields & (PARTITION_LOCATION | PARTITION_STORAGE)) &&
		!(fields & PARTITION_CLASSES))
		rows->descriptors =
			descriptor_reader_create((fields & PARTITION_STORAGE) != 0, for_walk);
}

void
partition_rows_fetch(PartitionRows *rows, IdList part_ids, IdList sd_ids)
{
	id_list_sort(&part_ids);
	if (rows->fields & PARTITION_VALUES)
		rows->values = fetch_rows(&rows->batch, &values_target, &part_ids);
	if (rows->fields & PARTITION_PARAMS)
		rows->params = fetch_rows(&rows->batch, &params_target, &part_ids);
	if (rows->descriptors != NULL)
		descriptors_fetch(rows->descriptors, &rows->batch, &sd_ids);
	if (rows->fields & PARTITION_SKEW_PARAMS)
		rows->params = fetch_rows(
			&rows->batch, &params_target,
			descriptors_have_skew(rows->descriptors) ? &part_ids : &(IdList){0});
	if (rows->fields & PARTITION_CLASSES)
	{
		IdList serde_ids = {0};

		rows->sds = fetch_rows(&rows->batch, &sd_target, &sd_ids);
		fetched_collect(rows->sds, 2, &serde_ids);
		rows->serdes = fetch_rows(&rows->batch, &serde_target, &serde_ids);
	}
	if (rows->fields & PARTITION_ATTACHMENTS)
		rows->attachments = attachments_fetch(rows->batch.metastore, &rows->batch,
											  HMS_PARTITIONS, part_ids);
}

PartitionDamage
partition_rows_get(PartitionRows *rows, int64 part_id, int64 sd_id,
				   Partition *partition)
{
	PartitionDamage damage = {0};

	partition->attachments = fetched_attachments(rows->attachments, part_id);
	if (rows->fields & PARTITION_PARAMS)
	{
		partition->params =
			rows_to_params(fetched_rows_noting(rows->params, part_id, &damage.storage));
		if (!(rows->fields & PARTITION_UNRESOLVED))
			damage.params = large_objects_resolve(
				rows->batch.metastore, rows->large_objects, partition->params);
	}
	else if (rows->fields & PARTITION_SKEW_PARAMS)
		partition->params = rows_to_params(fetched_rows(rows->params, part_id));
	if (rows->descriptors != NULL)
	{
		Descriptor descriptor = descriptors_get(rows->descriptors, sd_id);

		partition->location = descriptor.location;
		partition->storage = descriptor.storage;
		if (descriptor.damage != NULL)
			damage.storage = descriptor.damage;
	}
	if (rows->fields & PARTITION_CLASSES)
	{
		Rows sd = fetched_rows(rows->sds, sd_id);

		partition->location = sd.count > 0 ? sd.cells[0].text : NULL;
	}
	return damage;
}

/*
 * One table's partitions
 */

/* Has reading ahead through so many rows paid?  This also starts a new count. */
static bool
demand_has_paid(Demand *demand, int table, int64 rows)
{
	int64 credit = demand->credit +
				   CREDIT_PER_PASSED_TABLE * (int64) (table - demand->first_table);

	*demand = (Demand){table};
	return rows <= credit;
}

/* Empties a batch, and counts its start from where the next page begins. */
static void
leave_page(Details *details, const PartitionPage *page)
{
	Batch *batch = &details->rows.batch;

	batch->start = Max(batch->start - page->count, -PG_INT32_MAX / 2);
	batch->end = 0;
}

static void
fetch_details(void *state)
{
	PartitionScan *scan = state;
	PartitionRows *rows = &scan->details->rows;
	IdList part_ids = {0};
	IdList sd_ids = {0};

	for (int i = rows->batch.start; i < rows->batch.end; i++)
	{
		int64 numbers[ENTRY_NUMBERS];

		page_get_numbers(scan->page, i, numbers);
		id_list_add(&part_ids, numbers[ENTRY_PART_ID]);
		id_list_add(&sd_ids, numbers[ENTRY_SD_ID]);
	}
	partition_rows_fetch(rows, part_ids, sd_ids);
}

/* Sees to it that the batch holds the scan's next entry. */
static void
need_details(PartitionScan *scan)
{
	Details *details = scan->details;
	Batch *batch = &details->rows.batch;

	if (scan->position < batch->start || scan->position >= batch->end)
	{
		if (!demand_has_paid(&details->demand, scan->table_position,
							 scan->position - batch->start))
			batch->capacity = Min(batch->capacity, FIRST_BATCH_MEMBERS);
		batch_read(batch, scan->position, scan->page->count, fetch_details, scan);
		if (scan->list != NULL && batch->end == scan->end)
			partition_list_prefetch(scan->list);
	}
	details->demand.credit += CREDIT_PER_USED_ROW;
}

/*
 * Filters test the name while callers use the values, so the two must agree.
 * Returns what is wrong, or NULL.
 */
static const char *
assemble_values(PartitionScan *scan)
{
	const char *cut =
		page_damage(scan->page, scan->position) == NAME_IS_CUT ? CUT_NAME_DAMAGE : NULL;
	Rows rows = fetched_rows_noting(scan->details->rows.values,
									scan->numbers[ENTRY_PART_ID], &cut);
	const TableInfo *table = scan->source.table;
	const char **values = scan->partition_values;

	for (int i = 0; i < table->nkeys; i++)
		values[i] = i < rows.count
						? name_value_or_null(rows_at(rows, i)[LIST_ITEM].text)
						: NULL;
	if (cut != NULL)
		return cut;
	if (rows.count != table->nkeys)
		return psprintf(
			"The number of its values is %d, but that of the table's keys is %d.",
			rows.count, table->nkeys);
	if (!name_filter_spells(scan->names, scan->partition.name, values))
		return psprintf("Its values would give it the name \"%s\".",
						name_make(table->key_names, values, table->nkeys));
	return NULL;
}

static void
refuse_damage(const PartitionScan *scan)
{
	const char *name = chars_excerpt(scan->partition.name);
	const char *table = table_info_label(scan->source.table);

	if (scan->damage.params != NULL)
		ereport(
			ERROR, errcode(ERRCODE_DATA_EXCEPTION),
			errmsg("could not read partition \"%s\" of Hive table \"%s\"", name, table),
			errdetail_internal("%s", scan->damage.params),
			errhint(
				"Read PARTITION_PARAMS through a view that calls lo_get(), in the database that has the objects."));
	ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
			errmsg("partition \"%s\" of Hive table \"%s\" is damaged", name, table),
			errdetail_internal("%s", metastore_partition_fault(&scan->source)),
			errhint("check_tables() lists the faults of a table."));
}

/* Sets the partition's fields besides its name, and their damage. */
static void
read_fields(PartitionScan *scan)
{
	PartitionRows *rows = &scan->details->rows;
	Partition *partition = &scan->partition;
	int64 *numbers = scan->numbers;
	MemoryContext caller;

	page_get_numbers(scan->page, scan->position, numbers);
	partition_set_stored_times(partition, numbers[ENTRY_CREATED],
							   numbers[ENTRY_ACCESSED], numbers[ENTRY_WRITE_ID]);
	if (!(rows->fields & FETCHED_FIELDS))
		return;
	caller = MemoryContextSwitchTo(scan->partition_context);
	MemoryContextReset(scan->partition_context);
	need_details(scan);
	scan->damage = partition_rows_get(rows, numbers[ENTRY_PART_ID],
									  numbers[ENTRY_SD_ID], partition);
	if (rows->fields & PARTITION_VALUES)
		scan->damage.name = assemble_values(scan);
	MemoryContextSwitchTo(caller);
}

static const Partition *
next_partition(PartitionSource *source)
{
	static const char *const damages[] = {
		[NAME_IS_UNREADABLE] = "Its name does not spell the table's keys.",
		[NAME_IS_CUT] = CUT_NAME_DAMAGE};
	PartitionScan *scan = (PartitionScan *) source;

	CHECK_FOR_INTERRUPTS();
	if (scan->position == scan->end && scan->list != NULL)
	{
		if (scan->page != NULL)
			leave_page(scan->details, scan->page);
		scan->page = partition_list_next_page(scan->list);
		scan->position = 0;
		scan->end = scan->page->count;
	}
	if (scan->position == scan->end)
		return NULL;

	scan->partition.name = page_name(scan->page, scan->position);
	scan->damage = (PartitionDamage){0};
	if (scan->page->numbers > 0)
		read_fields(scan);
	if (scan->damage.name == NULL)
		scan->damage.name = damages[page_damage(scan->page, scan->position)];
	scan->position++;
	if (metastore_partition_fault(source) != NULL &&
		!(scan->details->rows.fields & PARTITION_EVEN_IF_DAMAGED))
		refuse_damage(scan);
	return &scan->partition;
}

static PartitionSource *
open_sample(PartitionSource *source, int limit)
{
	PartitionScan *scan = (PartitionScan *) source;

	return metastore_scan_partitions(
		scan->details->rows.batch.metastore, scan->table, NULL,
		PARTITION_NAME_ONLY | PARTITION_EVEN_IF_DAMAGED, limit);
}

static const Partition *
first_filtered_partition(PartitionSource *source)
{
	const Partition *first = next_partition(source);

	source->next = next_partition;
	predicate_check_spelling(((PartitionScan *) source)->filter, source, first,
							 open_sample);
	return first;
}

static PartitionScan *
create_scan(const MetastoreTable *table, Predicate *filter, Details *details)
{
	PartitionScan *scan = palloc0(sizeof(PartitionScan));

	metastore_check_key_count(table);
	scan->source.table = &table->info;
	scan->source.next = filter != NULL ? first_filtered_partition : next_partition;
	scan->table = table;
	scan->filter = filter;
	scan->names = name_filter_create(&table->info, filter);
	scan->details = details;
	scan->partition_context = context_create("skewprune metastore partition");
	scan->partition.values = scan->partition_values;
	scan->partition.write_id = NO_WRITE_ID;
	return scan;
}

PartitionSource *
metastore_scan_partitions(Metastore *metastore, const MetastoreTable *table,
						  Predicate *filter, PartitionFields fields, int64 limit)
{
	PartitionScan *scan = create_scan(table, filter, palloc0(sizeof(Details)));

	partition_rows_init(&scan->details->rows, metastore, fields, false);
	scan->list =
		partition_list_open(metastore, table->table_id, scan->names, fields, limit);
	return &scan->source;
}

static int64
count_partitions(Metastore *metastore, int64 table_id, int64 limit)
{
	IdFilter filter = {"PARTITIONS", "TBL_ID", {1, &table_id}};

	return table_id != NULL_NUMBER ? metastore_count_rows(metastore, filter, limit)[0]
								   : 0;
}

void
metastore_check_names(Metastore *metastore, const MetastoreTable *table,
					  Predicate *filter)
{
	bool is_keyless = table->info.nkeys == 0;
	PartitionSource *source;
	const Partition *partition;

	if (!is_keyless &&
		(filter == NULL || count_partitions(metastore, table->table_id,
											MAX_CHECKED_NAMES + 1) > MAX_CHECKED_NAMES))
		return;
	source = metastore_scan_partitions(
		metastore, table, NULL, PARTITION_VALUES | PARTITION_EVEN_IF_DAMAGED, -1);
	while ((partition = source->next(source)) != NULL)
	{
		if (metastore_partition_damage(source).name != NULL &&
			(is_keyless || predicate_selects(filter, partition->values)))
			refuse_damage((PartitionScan *) source);
	}
}

PartitionDamage
metastore_partition_damage(const PartitionSource *source)
{
	Assert(source->next == next_partition);
	return ((const PartitionScan *) source)->damage;
}

void
metastore_partition_classes(const PartitionSource *source, const char **input_format,
							const char **serde)
{
	const PartitionScan *scan = (const PartitionScan *) source;
	const PartitionRows *rows = &scan->details->rows;
	Rows sd = fetched_rows(rows->sds, scan->numbers[ENTRY_SD_ID]);
	Rows found =
		fetched_rows(rows->serdes, sd.count > 0 ? sd.cells[2].number : NULL_NUMBER);

	*input_format = sd.count > 0 ? sd.cells[1].text : NULL;
	*serde = found.count > 0 ? found.cells[0].text : NULL;
}

const char *
metastore_partition_fault(const PartitionSource *source)
{
	const PartitionDamage *damage = &((const PartitionScan *) source)->damage;

	return damage->name != NULL		 ? damage->name
		   : damage->storage != NULL ? damage->storage
									 : damage->params;
}

/*
 * A walk over many tables
 */

PartitionWalk *
partition_walk_create(Metastore *metastore, List *tables)
{
	return make_struct(PartitionWalk, metastore, tables,
					   palloc(list_length(tables) * sizeof(int)),
					   .page_context = context_create("skewprune small tables"));
}

static int64
table_id_at(const PartitionWalk *walk, int position)
{
	return ((const MetastoreObject *) list_nth(walk->tables, position))->id;
}

/* Counts the partitions of as many tables as a page may have. */
static void
count_ahead(PartitionWalk *walk, int first)
{
	IdFilter filter = {"PARTITIONS", "TBL_ID"};
	const int64 *counts;

	walk->sizes_end = Min(first + walk->capacity, list_length(walk->tables));
	for (int i = first; i < walk->sizes_end; i++)
		id_list_add(&filter.ids, table_id_at(walk, i));
	id_list_sort(&filter.ids);
	counts = metastore_count_rows(walk->metastore, filter, SMALL_TABLE_ROWS + 1);
	for (int i = first; i < walk->sizes_end; i++)
	{
		int found = id_list_find(filter.ids, table_id_at(walk, i));

		walk->sizes[i] =
			found >= 0 ? (int) Min(counts[found], SMALL_TABLE_ROWS + 1) : 0;
	}
}

/* Lists the small ones among the tables from this position on. */
static void
read_page(PartitionWalk *walk, int first)
{
	MemoryContext caller = MemoryContextSwitchTo(walk->page_context);
	int rows = 0;
	int count = 0;
	int64 *ids;

	if (demand_has_paid(&walk->demand, first, walk->page ? walk->page->count : 0) &&
		walk->page != NULL)
		walk->capacity = Min(walk->capacity * PAGE_GROWTH, MAX_PAGE_TABLES);
	else
		walk->capacity = FIRST_PAGE_TABLES;
	foreach_ptr(Details, kept, walk->details)
		leave_page(kept, walk->page);
	MemoryContextReset(walk->page_context);

	ids = palloc(walk->capacity * sizeof(int64));
	for (int i = first; i < list_length(walk->tables) && count < walk->capacity &&
						rows < walk->capacity * PAGE_ROWS_PER_TABLE;
		 i++)
	{
		bool is_small;

		if (i >= walk->sizes_end)
			count_ahead(walk, i);
		is_small = walk->sizes[i] <= SMALL_TABLE_ROWS;
		ids[count++] = is_small ? table_id_at(walk, i) : NULL_NUMBER;
		rows += is_small ? walk->sizes[i] : 0;
	}
	walk->starts = palloc((count + 1) * sizeof(int));
	walk->page =
		page_of_tables(walk->metastore, ids, count, walk->fields, walk->starts);
	walk->page_end = first + count;
	MemoryContextSwitchTo(caller);
}

/* A table's start and end in the page, or NULL if it needs a list of its own. */
static const int *
find_stretch(PartitionWalk *walk, int position, PartitionFields fields)
{
	if (list_length(walk->tables) == 1)
		return NULL;
	walk->fields |= fields;
	if (position >= walk->page_end || walk->page->numbers < page_numbers(walk->fields))
		read_page(walk, position);
	if (walk->sizes[position] > SMALL_TABLE_ROWS)
		return NULL;
	walk->demand.credit +=
		CREDIT_PER_OPENED_TABLE + CREDIT_PER_USED_ROW * walk->sizes[position];
	return &walk->starts[position - walk->demand.first_table];
}

static Details *
find_details(PartitionWalk *walk, PartitionFields fields)
{
	MemoryContext caller;
	Details *details;

	foreach_ptr(Details, kept, walk->details)
	{
		if (kept->rows.fields == fields)
			return kept;
	}
	caller = MemoryContextSwitchTo(GetMemoryChunkContext(walk));
	details = palloc0(sizeof(Details));
	partition_rows_init(&details->rows, walk->metastore, fields, true);
	walk->details = lappend(walk->details, details);
	MemoryContextSwitchTo(caller);
	return details;
}

static bool
is_in_bytewise_order(PartitionList *list)
{
	const PartitionPage *page;
	const char *last = "";

	while ((page = partition_list_next_page(list))->count > 0)
	{
		for (int i = 0; i < page->count; last = page_name(page, i++))
			if (strcmp(last, page_name(page, i)) > 0)
				return false;
		last = pstrdup(last);
	}
	return true;
}

/* The collation mostly agrees with bytewise order, as a pass over the names shows. */
static PartitionSource *
scan_bytewise(Metastore *metastore, const MetastoreTable *table, PartitionFields fields)
{
	PartitionScan *scan =
		(PartitionScan *) metastore_scan_partitions(metastore, table, NULL, fields, -1);
	MemoryContext scratch = scratch_begin();
	bool is_sorted = is_in_bytewise_order(partition_list_open(
		metastore, table->table_id, scan->names, PARTITION_NAME_ONLY, -1));

	scratch_end(scratch);
	if (!is_sorted)
		partition_list_sort(scan->list);
	return &scan->source;
}

PartitionSource *
partition_walk_open(PartitionWalk *walk, int position, const MetastoreTable *table,
					PartitionFields fields)
{
	const int *stretch = find_stretch(walk, position, fields);
	PartitionScan *scan;

	if (stretch == NULL && (fields & PARTITION_BYTEWISE))
		return scan_bytewise(walk->metastore, table, fields);
	if (stretch == NULL)
		return metastore_scan_partitions(walk->metastore, table, NULL, fields, -1);
	scan = create_scan(table, NULL, find_details(walk, fields));
	scan->details->demand.credit += CREDIT_PER_OPENED_TABLE;
	scan->table_position = position;
	scan->page = walk->page;
	scan->position = stretch[0];
	scan->end = stretch[1];
	return &scan->source;
}

int64
partition_walk_count(PartitionWalk *walk, int position)
{
	const int *stretch = find_stretch(walk, position, PARTITION_NAME_ONLY);

	return stretch != NULL
			   ? stretch[1] - stretch[0]
			   : count_partitions(walk->metastore, table_id_at(walk, position),
								  PG_INT64_MAX);
}
