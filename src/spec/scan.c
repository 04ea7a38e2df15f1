/*
 * scan.c
 *	  Reading the partitions of a spec, a block at a time.
 *
 * A filter is applied in four steps, each more costly than the one before:
 *
 *	1. The index has each block's least and greatest value of each key.  A block
 *	   is skipped, without being fetched, if the filter rules out that range.
 *	   The bounds are in byte order, so they help with an integer or date key
 *	   only if that is the order of the values too: not if a block has both "9"
 *	   and "10", or both "01" and "1".
 *	2. The block's keys are fetched.  It is skipped if the filter rules out every
 *	   distinct value of some key.
 *	3. A row is skipped if one of its values was ruled out in step 2.
 *	4. The filter is evaluated, unless the keys that it uses are the same as in
 *	   the previous row.
 *
 * The rest of a block is fetched only when one of its rows has passed.  Every count
 * and code is checked as its column is decoded, so that making a row needs no checks.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/builtins.h"

#include "spec/value.h"

/* The memory for decoded descriptors. */
#define DESCRIPTOR_CACHE_BYTES ((Size) 32 * 1024 * 1024)

/* An estimate filters at most this many blocks. */
#define SAMPLE_BLOCKS 16

/* A partition key: what the filter says of it, and its column in the current block. */
typedef struct Key
{
	bool has_ranges;
	KeyRanges ranges;
	ByteReader unread;
	TextColumn column; /* texts and codes are NULL until they are decoded */
	bool *possible;	   /* by code: may the filter select it? */
	Text *levels;	   /* by code: "key=value", made on first use */
} Key;

/* The cells of one parameter.  Each pointer stands at its next unread cell. */
typedef struct ParamColumn
{
	int ncells;
	const int64 *kinds;
	const int64 *numbers;
	TextColumn texts;
	char digits[MAXINT8LEN + 1];
} ParamColumn;

typedef struct KindCounts
{
	int numbers;
	int texts;
} KindCounts;

/* A list of parameter keys, as codes. */
typedef struct Shape
{
	int size; /* UNSET_COUNT in shape 0 */
	const int64 *keys;
} Shape;

/* Where the current block's keys, or its details, lie in their region. */
typedef struct BlockPart
{
	uint64 start;
	uint64 end;
	SpecWindow window;
} BlockPart;

/* The columns of a block besides its keys.  They are decoded once a row has passed. */
typedef struct Block
{
	ByteReader unread_names;
	TextColumn names;
	TextColumn locations;
	int64 *location_forms;
	int64 *descriptors;
	int64 *create_times;
	int64 *last_access_times;
	int64 *write_ids;

	int64 *row_shapes; /* NULL unless the parameters are decoded */
	Shape *shapes;
	TextColumn param_keys;
	ParamColumn *params; /* by the code of the key */
	int param_row;		 /* the row at which they stand */
	KeyValue *items;	 /* of the latest row */
} Block;

typedef struct SpecScan
{
	PartitionSource source;
	Spec *spec;
	PartitionFields fields;
	int nkeys;
	Key *keys;

	Predicate *filter;
	KeySet used;	/* by the filter */
	int judged_row; /* the latest in this block to be evaluated, or -1 */
	bool verdict;

	SpecWindow index_window;
	ByteReader index;
	int rows_left; /* in the blocks after the current one */
	BlockPart key_part;
	BlockPart detail_part;

	MemoryContext block_context;
	Block block;
	int nrows;
	int row; /* the latest */
	Partition partition;
	StringInfo name;
	StringInfo location;
	StringInfo level;

	Cache *descriptors; /* from a descriptor's number to its Storage */
	int descriptor;
} SpecScan;

/*
 * Choosing blocks and rows
 */

/* Does any of the ranges hold a text from least to greatest? */
static bool
ranges_overlap(const KeyRanges *ranges, const char *least, const char *greatest)
{
	int low = 0;
	int high = ranges->count;
	const TextRange *range;

	/* Find the first that does not end below least. */
	while (low < high)
	{
		int middle = low + (high - low) / 2;

		range = &ranges->ranges[middle];
		if (range->high != NULL && strcmp(range->high, least) < !range->high_inclusive)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == ranges->count)
		return false;
	range = &ranges->ranges[low];
	return range->low == NULL || strcmp(range->low, greatest) < range->low_inclusive;
}

static const char *
read_bound(ByteReader *index)
{
	return bytes_read(index, strnlen(index->pos, bytes_left(index)) + 1);
}

/* May the filter select a row of a block, given one key's entry in the index? */
static bool
bounds_may_select(const SpecScan *scan, int key, int flags, const char *least,
				  const char *greatest)
{
	const Key *k = &scan->keys[key];

	if ((flags & BOUNDS_DEFAULT) && (!k->has_ranges || k->ranges.or_default))
		return true;
	if (least == NULL)
		return flags & BOUNDS_VALUES;
	if (k->has_ranges)
		return ranges_overlap(&k->ranges, least, greatest);
	return !(flags & BOUNDS_UNIFORM) ||
		   predicate_may_select_between(scan->filter, key, least, greatest);
}

/* Moves a part on to the next block, whose size comes next in the index. */
static void
read_extent(ByteReader *index, BlockPart *part)
{
	part->start = part->end;
	part->end += bytes_read_index(index, MaxAllocSize);
}

static ByteReader
fetch_part(const SpecScan *scan, BlockPart *part, SpecRegion region)
{
	return spec_read(scan->spec, &part->window, region, part->start,
					 part->end - part->start);
}

/* Step 1: moves through the index to the next block whose bounds suit the filter. */
static bool
next_candidate(SpecScan *scan)
{
	const int *sizes = scan->spec->head.region_sizes;
	ByteReader *index = &scan->index;

	while (scan->rows_left > 0)
	{
		bool may_select = true;

		CHECK_FOR_INTERRUPTS();
		scan->nrows = bytes_read_index(index, Min(scan->rows_left, BLOCK_MAX_ROWS) + 1);
		if (scan->nrows == 0)
			spec_invalid("A block is empty.");
		scan->rows_left -= scan->nrows;
		for (int key = 0; key < scan->nkeys; key++)
		{
			int flags = bytes_read_index(index, 2 * BOUNDS_UNIFORM);
			const char *least = flags & BOUNDS_GIVEN ? read_bound(index) : NULL;
			const char *greatest = flags & BOUNDS_GIVEN ? read_bound(index) : NULL;

			if (may_select && (scan->used & KEY_BIT(key)))
				may_select = bounds_may_select(scan, key, flags, least, greatest);
		}
		read_extent(index, &scan->key_part);
		read_extent(index, &scan->detail_part);
		if (may_select)
			return true;
	}
	scan->nrows = 0;
	bytes_expect_end(index);
	if (scan->key_part.end != (uint64) sizes[REGION_KEYS] ||
		scan->detail_part.end != (uint64) sizes[REGION_DETAILS])
		spec_invalid("The blocks do not fill their regions.");
	return false;
}

/* A reader of the next section, which starts with its length. */
static ByteReader
read_section(ByteReader *part)
{
	uint64 length = bytes_read_varint(part);

	return bytes_reader(bytes_read(part, length), length, part->what);
}

/* Decodes the codes of these keys, and any dictionary that step 2 has not. */
static void
load_keys(SpecScan *scan, KeySet keys)
{
	for (int key = 0; key < scan->nkeys; key++)
	{
		Key *k = &scan->keys[key];

		if (!(keys & KEY_BIT(key)))
			continue;
		if (k->column.texts == NULL)
			k->column = text_column_read_dictionary(&k->unread, scan->nrows,
													scan->spec->encoding);
		k->column.codes =
			int_column_read_within(&k->unread, scan->nrows, 0, k->column.ntexts);
		k->levels = palloc0((k->column.ntexts + 1) * sizeof(Text));
		bytes_expect_end(&k->unread);
	}
}

/*
 * Step 2: fetches the candidate's keys, and tests each distinct value of each used key,
 * and NULL, on its own.  Returns false if that rules out the block.
 */
static bool
open_block(SpecScan *scan)
{
	MemoryContext caller = MemoryContextSwitchTo(scan->block_context);
	ByteReader part = fetch_part(scan, &scan->key_part, REGION_KEYS);
	const char **values = scan->partition.values;
	bool may_select = true;

	MemoryContextReset(scan->block_context);
	for (int key = 0; key < scan->nkeys; key++)
	{
		scan->keys[key].unread = read_section(&part);
		scan->keys[key].column.texts = NULL;
	}
	scan->block = (Block){read_section(&part)};
	bytes_expect_end(&part);
	scan->row = scan->judged_row = -1;

	for (int key = 0; may_select && key < scan->nkeys; key++)
	{
		Key *k = &scan->keys[key];

		if (!(scan->used & KEY_BIT(key)))
			continue;
		k->column =
			text_column_read_dictionary(&k->unread, scan->nrows, scan->spec->encoding);
		k->possible = palloc((k->column.ntexts + 1) * sizeof(bool));
		may_select = false;
		for (int code = 0; code <= k->column.ntexts; code++)
		{
			values[key] = k->column.texts[code].data;
			k->possible[code] =
				predicate_may_select(scan->filter, values, KEY_BIT(key));
			may_select |= k->possible[code];
		}
	}
	if (may_select)
		load_keys(scan, scan->used);
	MemoryContextSwitchTo(caller);
	return may_select;
}

/* Steps 3 and 4. */
static bool
row_is_selected(SpecScan *scan, int row)
{
	bool is_new = scan->judged_row < 0;

	for (KeySet left = scan->used; left != 0; left &= left - 1)
	{
		int key = pg_rightmost_one_pos64(left);
		const TextColumn *column = &scan->keys[key].column;
		int64 code = column->codes[row];

		if (!scan->keys[key].possible[code])
			return false;
		is_new = is_new || code != column->codes[scan->judged_row];
		scan->partition.values[key] = column->texts[code].data;
	}
	if (is_new)
	{
		scan->verdict = predicate_selects(scan->filter, scan->partition.values);
		scan->judged_row = row;
	}
	return scan->verdict;
}

/*
 * Turning columns into rows
 */

/* Reads the shapes and their keys, and counts the cells of each key. */
static void
load_shapes(Block *block, ByteReader *section, int nrows, int encoding)
{
	int nshapes = bytes_read_index(section, nrows + 1);
	int64 *sizes = int_column_read_within(section, nshapes, 0, MAX_PARTITION_PARAMS);
	int *uses = palloc0((nshapes + 1) * sizeof(int));
	const int64 *keys;
	int64 ncells = 0;
	int nkeys = 0;

	block->row_shapes = int_column_read_within(section, nrows, 0, nshapes);
	for (int row = 0; row < nrows; row++)
	{
		int64 shape = block->row_shapes[row];

		if (ncells >= BLOCK_FULL_PARAMS)
			bytes_invalid(section, "A block has too many parameters.");
		ncells += shape > 0 ? sizes[shape - 1] : 0;
		uses[shape]++;
	}
	for (int shape = 1; shape <= nshapes; shape++)
	{
		if (uses[shape] == 0)
			bytes_invalid(section, "A list of parameter keys is not used.");
		nkeys += (int) sizes[shape - 1];
	}

	block->param_keys = text_column_read(section, nkeys, encoding);
	block->params = palloc0((block->param_keys.ntexts + 1) * sizeof(ParamColumn));
	block->items = palloc(block->param_keys.ntexts * sizeof(KeyValue));
	block->shapes = palloc((nshapes + 1) * sizeof(Shape));
	block->shapes[0] = (Shape){UNSET_COUNT, NULL};
	keys = block->param_keys.codes;
	for (int shape = 1; shape <= nshapes; shape++)
	{
		int size = (int) sizes[shape - 1];

		for (int i = 0; i < size; i++)
		{
			if (keys[i] <= (i > 0 ? keys[i - 1] : 0))
				bytes_invalid(section, "The keys of parameters are out of order.");
			block->params[keys[i]].ncells += uses[shape];
		}
		block->shapes[shape] = (Shape){size, keys};
		keys += size;
	}
}

/* Counts how many of the cells are stored as numbers, and how many as text. */
static inline KindCounts
count_kinds(const int64 *kinds, int count)
{
	KindCounts counts = {0};

	/* Usually all are the same, which memcmp() sees quicker than we can count. */
	if (count > 1 && memcmp(kinds, kinds + 1, (count - 1) * sizeof(int64)) == 0)
		return (KindCounts){kinds[0] == PARAM_AS_NUMBER ? count : 0,
							kinds[0] == PARAM_AS_TEXT ? count : 0};
	for (int i = 0; i < count; i++)
	{
		counts.numbers += kinds[i] == PARAM_AS_NUMBER;
		counts.texts += kinds[i] == PARAM_AS_TEXT;
	}
	return counts;
}

static void
load_params(Block *block, ByteReader *section, int nrows, int encoding)
{
	load_shapes(block, section, nrows, encoding);
	for (int code = 1; code <= block->param_keys.ntexts; code++)
	{
		ParamColumn *column = &block->params[code];
		KindCounts counts;

		CHECK_FOR_INTERRUPTS();
		column->kinds = int_column_read_within(section, column->ncells, PARAM_AS_TEXT,
											   PARAM_AS_CREATE_TIME);
		counts = count_kinds(column->kinds, column->ncells);
		column->numbers = int_column_read(section, counts.numbers);
		column->texts = text_column_read(section, counts.texts, encoding);
	}
	bytes_expect_end(section);
}

static const Storage *
find_descriptor(SpecScan *scan, int number)
{
	const Storage *storage;
	MemoryContext scratch;
	MemoryContext caller;

	if (number == NO_DESCRIPTOR)
		return NULL;
	cache_trim(scan->descriptors);
	storage = cache_find(scan->descriptors, &number, sizeof(number));
	if (storage != NULL)
		return storage;

	/* Decoding takes twice the memory of its result, so cache a copy. */
	scratch = context_create("spec descriptor");
	caller = MemoryContextSwitchTo(scratch);
	storage = spec_read_descriptor(scan->spec, number);
	MemoryContextSwitchTo(caller);
	cache_begin_entry();
	storage =
		cache_add(scan->descriptors, &number, sizeof(number), storage_copy(storage));
	MemoryContextDelete(scratch);
	return storage;
}

/* Gives the scan's partition the descriptor of a row, and returns that. */
static inline const Storage *
set_storage(SpecScan *scan, int row)
{
	if (scan->block.descriptors[row] != scan->descriptor)
	{
		scan->descriptor = (int) scan->block.descriptors[row];
		scan->partition.storage = find_descriptor(scan, scan->descriptor);
	}
	return scan->partition.storage;
}

static bool
needs_params(SpecScan *scan)
{
	for (int row = 0; (scan->fields & PARTITION_SKEW_PARAMS) && row < scan->nrows;
		 row++)
	{
		const Storage *storage = set_storage(scan, row);

		if (storage != NULL && storage->fields.stored_as_directories)
			return true;
	}
	return (scan->fields & PARTITION_PARAMS) != 0;
}

/* Decodes the columns that the scan's fields need. */
static void
load_block(SpecScan *scan)
{
	Block *block = &scan->block;
	int nrows = scan->nrows;
	int encoding = scan->spec->encoding;
	ByteReader details;
	ByteReader section;

	load_keys(scan, ~scan->used);
	block->names = text_column_read(&block->unread_names, nrows, encoding);
	bytes_expect_end(&block->unread_names);
	if ((scan->fields & PARTITION_ALL & ~PARTITION_VALUES) == 0)
		return;

	details = fetch_part(scan, &scan->detail_part, REGION_DETAILS);
	section = read_section(&details);
	if (scan->fields & PARTITION_LOCATION)
	{
		block->locations = text_column_read(&section, nrows, encoding);
		block->location_forms =
			int_column_read_within(&section, nrows, 0, 2 * LOCATION_FORMS - 1);
		block->descriptors = int_column_read_within(&section, nrows, NO_DESCRIPTOR,
													scan->spec->head.descriptor_count);
		bytes_expect_end(&section);
	}
	section = read_section(&details);
	if (scan->fields & (PARTITION_TIMES | PARTITION_PARAMS))
	{
		block->create_times = int_column_read(&section, nrows);
		block->last_access_times = int_column_read(&section, nrows);
		block->write_ids = int_column_read(&section, nrows);
		bytes_expect_end(&section);
	}
	if (!needs_params(scan))
		return;

	/* An empty section says that the parameters follow it, compressed. */
	section = read_section(&details);
	if (bytes_left(&section) == 0)
		section = bytes_read_packed(&details, BLOCK_MAX_PACKED_BYTES);
	load_params(block, &section, nrows, encoding);
	bytes_expect_end(&details);
}

/*
 * Appends the row's name as its values make it, or just those values as in a positional
 * layout.  Each distinct value is escaped once.
 */
static inline void
append_levels(SpecScan *scan, StringInfo out, bool with_keys)
{
	for (int key = 0; key < scan->nkeys; key++)
	{
		const Key *k = &scan->keys[key];
		int64 code = k->column.codes[scan->row];
		Text *level = &k->levels[code];
		const char *start;

		if (level->data == NULL)
		{
			resetStringInfo(scan->level);
			name_append(scan->level, &scan->source.table->key_names[key],
						&k->column.texts[code].data, 1);
			*level = (Text){MemoryContextStrdup(scan->block_context, scan->level->data),
							scan->level->len};
		}
		start = with_keys ? level->data : strchr(level->data, '=') + 1;
		if (key > 0)
			appendStringInfoCharMacro(out, '/');
		bytes_append(out, start, level->data + level->length - start);
	}
}

static const char *
get_location(SpecScan *scan, Text name)
{
	const Block *block = &scan->block;
	StringInfo out = scan->location;
	Text prefix = block->locations.texts[block->locations.codes[scan->row]];
	int64 form = block->location_forms[scan->row];

	if (prefix.data == NULL)
		return NULL;
	out->len = 0;
	bytes_append(out, prefix.data, prefix.length);
	if (form % LOCATION_FORMS == LOCATION_NAMED)
		bytes_append(out, name.data, name.length);
	else if (form % LOCATION_FORMS == LOCATION_VALUES)
		append_levels(scan, out, false);
	if (form >= LOCATION_FORMS)
		appendStringInfoChar(out, '/');
	return out->data;
}

/* Moves the parameters' columns on to a row, by runs of rows with the same shape. */
static void
seek_params(Block *block, int row)
{
	while (block->param_row < row)
	{
		const int64 *shapes = block->row_shapes + block->param_row;
		Shape shape = block->shapes[shapes[0]];
		int run = 1;

		while (block->param_row + run < row && shapes[run] == shapes[0])
			run++;
		for (int i = 0; i < shape.size; i++)
		{
			ParamColumn *column = &block->params[shape.keys[i]];
			KindCounts counts = count_kinds(column->kinds, run);

			column->kinds += run;
			column->numbers += counts.numbers;
			column->texts.codes += counts.texts;
		}
		block->param_row += run;
	}
}

static Params
get_params(Block *block, int row)
{
	Shape shape = block->shapes[block->row_shapes[row]];

	seek_params(block, row);
	for (int i = 0; i < shape.size; i++)
	{
		ParamColumn *column = &block->params[shape.keys[i]];
		int64 kind = *column->kinds;

		block->items[i].key = block->param_keys.texts[shape.keys[i]].data;
		if (kind == PARAM_AS_TEXT)
			block->items[i].value = column->texts.texts[*column->texts.codes].data;
		else
		{
			pg_lltoa(kind == PARAM_AS_NUMBER ? *column->numbers
											 : block->create_times[row],
					 column->digits);
			block->items[i].value = column->digits;
		}
	}
	return (Params){shape.size, block->items};
}

/* Fills in the scan's partition from its current row. */
static void
get_row(SpecScan *scan)
{
	Block *block = &scan->block;
	Partition *partition = &scan->partition;
	int row = scan->row;
	Text name = block->names.texts[block->names.codes[row]];

	if (name.data == NULL)
	{
		scan->name->len = 0;
		append_levels(scan, scan->name, true);
		name = (Text){scan->name->data, scan->name->len};
	}
	partition->name = name.data;
	for (int key = 0; (scan->fields & PARTITION_VALUES) && key < scan->nkeys; key++)
		partition->values[key] =
			scan->keys[key].column.texts[scan->keys[key].column.codes[row]].data;
	if (scan->fields & PARTITION_LOCATION)
		partition->location = get_location(scan, name);
	if (scan->fields & PARTITION_TIMES)
	{
		partition->create_time = block->create_times[row];
		partition->last_access_time = block->last_access_times[row];
		partition->write_id = block->write_ids[row];
	}
	if (block->row_shapes != NULL)
		partition->params = get_params(block, row);
	if (scan->fields & PARTITION_STORAGE)
		set_storage(scan, row);
}

static const Partition *
next_partition(PartitionSource *source)
{
	SpecScan *scan = (SpecScan *) source;

	CHECK_FOR_INTERRUPTS();
	do
	{
		while (scan->row + 1 >= scan->nrows)
		{
			if (!next_candidate(scan))
				return NULL;
			if (!open_block(scan))
				scan->nrows = 0;
		}
		scan->row++;
	} while (scan->filter != NULL && !row_is_selected(scan, scan->row));

	if (scan->block.names.codes == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(scan->block_context);

		load_block(scan);
		MemoryContextSwitchTo(caller);
	}
	get_row(scan);
	return &scan->partition;
}

static PartitionSource *
open_sample(PartitionSource *source, int limit)
{
	return spec_scan(((SpecScan *) source)->spec, NULL, PARTITION_NAME_ONLY);
}

/* The first next() of a filtered scan, which also checks the predicate's spelling. */
static const Partition *
first_filtered_partition(PartitionSource *source)
{
	const Partition *first = next_partition(source);

	source->next = next_partition;
	predicate_check_spelling(((SpecScan *) source)->filter, source, first, open_sample);
	return first;
}

int
spec_scan_descriptor(const PartitionSource *source)
{
	const SpecScan *scan = (const SpecScan *) source;

	return (int) scan->block.descriptors[scan->row];
}

PartitionSource *
spec_scan(Spec *spec, Predicate *filter, PartitionFields fields)
{
	SpecScan *scan = palloc0(sizeof(SpecScan));
	const TableInfo *table = spec_table(spec);

	scan->source = (PartitionSource){table, filter != NULL ? first_filtered_partition
														   : next_partition};
	scan->spec = spec;
	scan->fields = fields & PARTITION_STORAGE ? fields | PARTITION_LOCATION : fields;
	scan->nkeys = table->nkeys;
	scan->keys = palloc0(table->nkeys * sizeof(Key));
	scan->partition.values = palloc0(table->nkeys * sizeof(char *));
	scan->name = makeStringInfo();
	scan->location = makeStringInfo();
	scan->level = makeStringInfo();

	scan->filter = filter;
	scan->used = filter != NULL ? predicate_keys_used(filter) : 0;
	for (int key = 0; key < table->nkeys; key++)
		scan->keys[key].has_ranges =
			(scan->used & KEY_BIT(key)) &&
			predicate_key_ranges(filter, key, &scan->keys[key].ranges);

	scan->index_window.context = CurrentMemoryContext;
	scan->key_part.window = scan->detail_part.window = scan->index_window;
	scan->index = spec_read(spec, &scan->index_window, REGION_INDEX, 0,
							spec->head.region_sizes[REGION_INDEX]);
	scan->rows_left = spec->head.partition_count;
	scan->block_context = context_create("spec scan");
	scan->descriptors = cache_create(DESCRIPTOR_CACHE_BYTES);
	return &scan->source;
}

double
spec_estimate_rows(Spec *spec, Predicate *filter)
{
	SpecScan *scan;
	int nblocks = 0;
	double candidates = 0;
	double sampled = 0;
	double selected = 0;
	int stride;

	if (filter == NULL)
		return spec->head.partition_count;

	scan = (SpecScan *) spec_scan(spec, filter, PARTITION_NAME_ONLY);
	for (; next_candidate(scan); nblocks++)
		candidates += scan->nrows;
	stride = 1 + Max(nblocks - 1, 0) / SAMPLE_BLOCKS;

	scan = (SpecScan *) spec_scan(spec, filter, PARTITION_NAME_ONLY);
	for (int i = 0; i < nblocks && next_candidate(scan); i++)
	{
		if (i % stride != stride / 2)
			continue;
		sampled += scan->nrows;
		if (open_block(scan))
			for (int row = 0; row < scan->nrows; row++)
				selected += row_is_selected(scan, row);
	}

	/* A sample that finds nothing does not show that there is nothing. */
	return sampled == candidates ? selected : Max(selected, 0.5) * candidates / sampled;
}
