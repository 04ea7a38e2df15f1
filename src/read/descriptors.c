/*
 * descriptors.c
 *	  Assembling storage descriptors from SDS and the tables below it.
 *
 * Hive stores a descriptor for each partition, and nearly all of a table's are
 * the same but for the location.  Making a Storage is costly, so we cache each
 * under the rows that it was made from: every column that was fetched, except
 * for ids and the location.  A field that is added to sd_fields[] is thus
 * part of the key without further ado.  Whether two descriptors are the same is
 * not decided here, but by their JSON; see hive/storage.h.
 *
 * Column lists can be long, and descriptors share them by CD_ID.  So each distinct
 * list gets a number, and a descriptor's key holds only that.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/bytes.h"
#include "read/fetch.h"

#define CACHE_BYTES ((Size) 32 * 1024 * 1024)
#define WALK_CACHE_BYTES (CACHE_BYTES / 8)

/* The first columns that are fetched from SDS.  They hold no field of a descriptor. */
/* clang-format off */
enum {SD_LOCATION, SD_CD_ID, SD_SERDE_ID};
/* clang-format on */

/* The tables that are read for each SD_ID. */
static const HmsTable sd_tables[] = {HMS_SDS, HMS_SD_PARAMS, HMS_BUCKETING_COLS,
									 HMS_SORT_COLS, HMS_SKEWED_COL_NAMES};

/* The columns to fetch from each table.  add_field_columns() completes these. */
static FetchTarget targets[HMS_TABLE_COUNT] = {
	[HMS_SDS].columns = {"LOCATION", "CD_ID", "SERDE_ID"},
	[HMS_SD_PARAMS].columns = {PARAM_COLUMNS},
	[HMS_SERDE_PARAMS].columns = {PARAM_COLUMNS},
	[HMS_COLUMNS_V2].columns = {"INTEGER_IDX"},
	[HMS_BUCKETING_COLS].columns = {"INTEGER_IDX"},
	[HMS_SORT_COLS].columns = {"INTEGER_IDX"},
	[HMS_SKEWED_COL_NAMES].columns = {"INTEGER_IDX"},
	[HMS_SKEWED_VALUES].columns = {"INTEGER_IDX"},
	[HMS_SKEWED_STRING_LIST_VALUES].columns = {LIST_COLUMNS("STRING_LIST_VALUE")},
};
static const FetchTarget location_target = {HMS_SDS, {[SD_LOCATION] = "LOCATION"}};

/* For each field that has a column, its place in a row of its target. */
static int cell_of[lengthof(sd_fields)];

typedef struct ColumnList
{
	Fetched *rows;
	int64 number;
} ColumnList;

struct DescriptorReader
{
	bool with_storage;
	bool has_skew;					 /* has any of the current batch skewed columns? */
	Fetched *parts[HMS_TABLE_COUNT]; /* of the current batch */
	const char *damage;				 /* that part_rows() has met */

	/* The rows of COLUMNS_V2 outlast their batch, as later ones often share them. */
	MemoryContext list_context;
	Size list_budget;
	Dict *known_lists;	/* ColumnLists, by CD_ID */
	Fetched *new_lists; /* the current batch's others */

	Cache *storages; /* Storages, by the key of their rows */
	Cache *lists;	 /* the numbers of column lists, likewise; none is used twice */
	int64 last_list_number;
	StringInfoData key;
};

/* Does its work once for each process. */
static void
add_field_columns(void)
{
	if (targets[HMS_SDS].table == HMS_SDS)
		return;
	for (HmsTable table = 0; table < HMS_TABLE_COUNT; table++)
		targets[table].table = table;
	for (size_t id = 0; id < lengthof(sd_fields); id++)
	{
		const char **columns = targets[sd_fields[id].table].columns;

		while (columns[cell_of[id]] != NULL)
			cell_of[id]++;
		columns[cell_of[id]] = sd_fields[id].column;
	}
}

DescriptorReader *
descriptor_reader_create(bool with_storage, bool for_walk)
{
	Size cache_bytes = for_walk ? WALK_CACHE_BYTES : CACHE_BYTES;
	DescriptorReader *reader = palloc0(sizeof(DescriptorReader));

	add_field_columns();
	reader->with_storage = with_storage;
	if (with_storage)
	{
		reader->storages = cache_create(cache_bytes);
		reader->lists = cache_create(cache_bytes / 2);
		reader->list_context = context_create("skewprune column lists");
		reader->list_budget = cache_bytes / 2;
		initStringInfo(&reader->key);
	}
	return reader;
}

static void
fetch_part(DescriptorReader *reader, Batch *batch, HmsTable table, IdList *ids)
{
	reader->parts[table] = fetch_rows(batch, &targets[table], ids);
}

static Rows
part_rows(DescriptorReader *reader, HmsTable table, int64 id)
{
	return fetched_rows_noting(reader->parts[table], id, &reader->damage);
}

static void
fetch_columns(DescriptorReader *reader, Batch *batch)
{
	IdList used = {0};
	IdList missing = {0};
	MemoryContext caller;

	fetched_collect(reader->parts[HMS_SDS], SD_CD_ID, &used);
	id_list_sort(&used);
	for (int i = 0; i < used.count && reader->known_lists != NULL; i++)
		if (dict_get_id(reader->known_lists, used.items[i]) == NULL)
			id_list_add(&missing, used.items[i]);

	caller = MemoryContextSwitchTo(reader->list_context);
	if (reader->known_lists == NULL ||
		(missing.count > 0 &&
		 MemoryContextMemAllocated(reader->list_context, true) > reader->list_budget))
	{
		MemoryContextReset(reader->list_context);
		reader->known_lists = dict_create();
		missing = used;
	}
	if (missing.count > 0)
	{
		missing = id_list_sorted_copy(missing);
		reader->new_lists = fetch_rows(batch, &targets[HMS_COLUMNS_V2], &missing);
	}
	MemoryContextSwitchTo(caller);
}

/*
 * The number of the list of one of the batch's CD_IDs.  This also lets part_rows() give
 * its rows.  A list becomes known only here, since a batch that overflows has just
 * some.
 */
static int64
list_number(DescriptorReader *reader, int64 cd_id)
{
	StringInfo key = &reader->key;
	ColumnList *list = dict_get_id(reader->known_lists, cd_id);
	Rows rows;
	int64 *number;

	reader->parts[HMS_COLUMNS_V2] = list != NULL ? list->rows : reader->new_lists;
	rows = part_rows(reader, HMS_COLUMNS_V2, cd_id);
	if (list != NULL)
		return list->number;

	resetStringInfo(key);
	rows_append_key(key, rows, NULL);
	cache_trim(reader->lists);
	if ((number = cache_find(reader->lists, key->data, key->len)) == NULL)
	{
		cache_begin_entry();
		number = cache_add(reader->lists, key->data, key->len,
						   make_struct(int64, ++reader->last_list_number));
	}
	list = MemoryContextAlloc(reader->list_context, sizeof(ColumnList));
	*list = (ColumnList){reader->new_lists, *number};
	dict_put_id(reader->known_lists, cd_id, list);
	return list->number;
}

/* Like Hive, ignores the skewed values of a descriptor without skewed columns. */
static void
fetch_skew(DescriptorReader *reader, Batch *batch, IdList sd_ids)
{
	IdList skewed = {0};
	IdList list_ids = {0};

	for (int i = 0; i < sd_ids.count; i++)
		if (part_rows(reader, HMS_SKEWED_COL_NAMES, sd_ids.items[i]).count > 0)
			id_list_add(&skewed, sd_ids.items[i]);
	reader->has_skew = skewed.count > 0;
	fetch_part(reader, batch, HMS_SKEWED_VALUES, &skewed);
	fetch_part(reader, batch, HMS_SKEWED_COL_VALUE_LOC_MAP, &skewed);
	fetched_collect(reader->parts[HMS_SKEWED_VALUES], LIST_ITEM, &list_ids);
	fetched_collect(reader->parts[HMS_SKEWED_COL_VALUE_LOC_MAP],
					cell_of[FIELD_ENTRY_VALUES], &list_ids);
	fetch_part(reader, batch, HMS_SKEWED_STRING_LIST_VALUES, &list_ids);
}

void
descriptors_fetch(DescriptorReader *reader, Batch *batch, IdList *sd_ids)
{
	IdList serde_ids = {0};

	if (!reader->with_storage)
	{
		reader->parts[HMS_SDS] = fetch_rows(batch, &location_target, sd_ids);
		return;
	}
	for (size_t i = 0; i < lengthof(sd_tables); i++)
		fetch_part(reader, batch, sd_tables[i], sd_ids);
	fetched_collect(reader->parts[HMS_SDS], SD_SERDE_ID, &serde_ids);
	fetch_part(reader, batch, HMS_SERDES, &serde_ids);
	fetch_part(reader, batch, HMS_SERDE_PARAMS, &serde_ids);
	fetch_columns(reader, batch);
	fetch_skew(reader, batch, *sd_ids);
}

bool
descriptors_have_skew(const DescriptorReader *reader)
{
	return reader->has_skew;
}

/*
 * Returns what is wrong with a descriptor's rows, or NULL.  Skewed values of the
 * wrong width are no fault here, since the pruner distrusts them.  But it could
 * not know of a value that is missing, and would overlook its directory.
 */
static const char *
find_damage(DescriptorReader *reader, int64 sd_id, int64 serde_id)
{
	int serdes = part_rows(reader, HMS_SERDES, serde_id).count;
	Rows values = part_rows(reader, HMS_SKEWED_VALUES, sd_id);

	if (serde_id != NULL_NUMBER && serdes != 1)
		return psprintf("SERDES has %d rows with its SERDE_ID " INT64_FORMAT ".",
						serdes, serde_id);
	for (int i = 0; i < values.count; i++)
		if (rows_at(values, i)[LIST_INDEX].number != i)
			return psprintf(
				"SKEWED_VALUES lacks INTEGER_IDX %d of its SD_ID " INT64_FORMAT ".", i,
				sd_id);
	return NULL;
}

/*
 * Makes the key of all the rows but the column list.  A Storage holds the serde's
 * path and the skew directories relative to the location, so the key does too.
 */
static void
make_key(DescriptorReader *reader, int64 sd_id, const Cell *sd)
{
	StringInfo key = &reader->key;
	const char *location = sd[SD_LOCATION].text;
	Rows serde_params = part_rows(reader, HMS_SERDE_PARAMS, sd[SD_SERDE_ID].number);
	const char *path = params_get(rows_to_params(serde_params), SERDE_PATH_PARAM);
	Rows values = part_rows(reader, HMS_SKEWED_VALUES, sd_id);
	Rows map = part_rows(reader, HMS_SKEWED_COL_VALUE_LOC_MAP, sd_id);

	resetStringInfo(key);
	for (size_t i = 0; i < lengthof(sd_tables); i++)
		rows_append_key(key, part_rows(reader, sd_tables[i], sd_id), location);
	rows_append_key(key, part_rows(reader, HMS_SERDES, sd[SD_SERDE_ID].number), NULL);
	rows_append_key(key, serde_params,
					storage_path_is_location(path, location) ? path : NULL);

	rows_append_key(key, values, NULL);
	for (int i = 0; i < values.count; i++)
		rows_append_key(key,
						part_rows(reader, HMS_SKEWED_STRING_LIST_VALUES,
								  rows_at(values, i)[LIST_ITEM].number),
						NULL);
	for (int i = 0; i < map.count; i++)
	{
		Rows entry = {1, map.stride, rows_at(map, i), map.source};
		const char *directory = entry.cells[cell_of[FIELD_ENTRY_LOCATION]].text;
		const char *relative = storage_relative_directory(directory, location);

		rows_append_key(key, entry, relative != NULL ? directory : NULL);
		if (relative != NULL)
			appendBinaryStringInfoNT(key, relative, (int) strlen(relative) + 1);
		rows_append_key(key,
						part_rows(reader, HMS_SKEWED_STRING_LIST_VALUES,
								  entry.cells[cell_of[FIELD_ENTRY_VALUES]].number),
						NULL);
	}
}

/*
 * Sets the members of a struct, or of a list's item.  row is
 * the struct's own row, and owner is the id by which its other rows were fetched.
 */
static void
assemble(DescriptorReader *reader, const SdField *parent, void *base, const Cell *row,
		 int64 owner)
{
	CHECK_FOR_INTERRUPTS();
	foreach_member(field, parent)
	{
		const Cell *cell = &row[cell_of[field_id(field)]];
		int64 id = owner;
		Rows rows;

		switch (field->type)
		{
			case HOLDS_TEXT:
				field_as(const char *, field, base) = cell->text;
				break;
			case HOLDS_BOOL:
				field_as(bool, field, base) = cell->number == 1;
				break;
			case HOLDS_INT:
				/* Hive holds these in 32 bits, however wide the column. */
				if (cell->number >= PG_INT32_MIN && cell->number <= PG_INT32_MAX)
					field_as(int32, field, base) = (int32) cell->number;
				else if (field_id(field) == FIELD_SORT_ORDER)
					field_as(int32, field, base) = 1;
				break;
			case HOLDS_STRINGS:
				rows =
					parent->item_size > 0
						? part_rows(reader, HMS_SKEWED_STRING_LIST_VALUES, cell->number)
						: part_rows(reader, field->table, owner);
				field_as(Strings, field, base) = rows_to_strings(rows, LIST_ITEM);
				break;
			case HOLDS_PARAMS:
				field_as(Params, field, base) =
					rows_to_params(part_rows(reader, field->table, owner));
				break;
			case HOLDS_STRUCT:
				if (field_id(field) != FIELD_SERDE)
					assemble(reader, field, base, row, owner);
				else if ((id = row[SD_SERDE_ID].number) != NULL_NUMBER)
					assemble(reader, field, base,
							 part_rows(reader, HMS_SERDES, id).cells, id);
				break;
			default:
				if (field_id(field) == FIELD_COLUMNS &&
					(id = row[SD_CD_ID].number) == NULL_NUMBER)
					break;
				rows = part_rows(reader, field->table, id);
				field_make_list(field, base, rows.count);
				for (int i = 0; i < rows.count; i++)
					assemble(reader, field, field_item(field, base, i),
							 rows_at(rows, i), owner);
		}
		if (id != NULL_NUMBER)
			field_mark_set(field, base);
	}
}

static const Storage *
find_storage(DescriptorReader *reader, int64 sd_id, const Cell *sd)
{
	StringInfo key = &reader->key;
	int64 cd_id = sd[SD_CD_ID].number;
	int64 list = cd_id != NULL_NUMBER ? list_number(reader, cd_id) : 0;
	const Storage *storage;
	StorageFields fields;

	make_key(reader, sd_id, sd);
	bytes_append(key, &list, sizeof(list));
	cache_trim(reader->storages);
	if ((storage = cache_find(reader->storages, key->data, key->len)) != NULL)
		return storage;

	fields = storage_unset_fields();
	assemble(reader, &sd_fields[FIELD_DESCRIPTOR], &fields, sd, sd_id);
	cache_begin_entry();
	return cache_add(reader->storages, key->data, key->len,
					 storage_from_fields(&fields, sd[SD_LOCATION].text));
}

Descriptor
descriptors_get(DescriptorReader *reader, int64 sd_id)
{
	Descriptor result = {.cd_id = NULL_NUMBER};
	Rows rows;

	if (sd_id == NULL_NUMBER)
		return result;
	reader->damage = NULL;
	rows = part_rows(reader, HMS_SDS, sd_id);
	if (rows.count != 1)
		result.damage = psprintf("SDS has %d rows with its SD_ID " INT64_FORMAT ".",
								 rows.count, sd_id);
	else if (reader->with_storage)
		result.damage = find_damage(reader, sd_id, rows.cells[SD_SERDE_ID].number);
	if (rows.count == 1)
		result.location = rows.cells[SD_LOCATION].text;
	if (result.damage == NULL && reader->with_storage)
	{
		result.cd_id = rows.cells[SD_CD_ID].number;
		result.storage = find_storage(reader, sd_id, rows.cells);
	}
	return reader->damage != NULL
			   ? (Descriptor){.cd_id = NULL_NUMBER, .damage = reader->damage}
			   : result;
}
