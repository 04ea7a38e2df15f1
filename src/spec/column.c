/*
 * column.c
 *	  The columns of a stored spec: first those of integers, then those of text.
 *
 * Integers have three encodings, and the writer picks the one that is shortest:
 *
 *	packed	each cell minus the minimum, all in the same number of bits; a
 *			constant column needs no bits
 *	sized	the same differences, each in as many bits as it needs, which suits
 *			statistics that spread over orders of magnitude
 *	steps	run-length encoded differences between neighbouring cells, which
 *			suits times, and dictionary codes that are sorted or repeat in cycles
 *
 * The code calls the first two "flat".  In the third, the differences and the run
 * lengths are themselves flat columns.  All arithmetic is modulo 2^64.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "port/pg_bswap.h"

#include "spec/value.h"

/* A column's first byte.  Up to TAG_WIDEST it is the width of a packed one. */
#define TAG_WIDEST 64
#define TAG_SIZED 65
#define TAG_STEPS 66

/* What the tag, the base and the like are taken to cost when choosing. */
#define HEADER_BITS 24

typedef struct FlatPlan
{
	int64 base;
	int tag;
	int64 bits;
} FlatPlan;

/* Bits fill each byte from its low end.  We move 32 at most at a time. */
typedef struct BitReader
{
	const char *bytes;
	uint64 size;
	uint64 position; /* in bits */
} BitReader;

/*
 * The longest prefix, and the longest suffix, that a text shares with the one before.
 * Each text also stores a byte of its own, so this bounds how far a dictionary expands.
 */
#define MAX_SHARED 255

static inline int
bit_length(uint64 value)
{
	return value == 0 ? 0 : pg_leftmost_one_pos64(value) + 1;
}

/* value - base, modulo 2^64. */
static inline uint64
distance(int64 value, int64 base)
{
	return (uint64) value - (uint64) base;
}

/* Loading a whole word saves a loop whose length the processor could not predict. */
static inline uint64
get_few_bits(BitReader *bits, int width)
{
	uint64 at = bits->position / 8;
	uint64 word = 0;

	if (likely(at + sizeof(word) <= bits->size))
		memcpy(&word, bits->bytes + at, sizeof(word));
	else
		memcpy(&word, bits->bytes + at, bits->size - at);
#ifdef WORDS_BIGENDIAN
	word = pg_bswap64(word);
#endif
	word >>= bits->position % 8;
	bits->position += width;
	return word & ((UINT64CONST(1) << width) - 1);
}

static inline uint64
get_bits(BitReader *bits, int width)
{
	uint64 low = get_few_bits(bits, Min(width, 32));

	return width > 32 ? low | get_few_bits(bits, width - 32) << 32 : low;
}

/* The base, the width and the size of the packed encoding. */
static FlatPlan
plan_packed(const int64 *cells, int count)
{
	int64 min = cells[0];
	int64 max = cells[0];
	int width;

	for (int i = 1; i < count; i++)
	{
		min = Min(min, cells[i]);
		max = Max(max, cells[i]);
	}
	width = bit_length(distance(max, min));
	return (FlatPlan){min, width, HEADER_BITS + (int64) width * count};
}

/* Chooses the shorter of the packed and the sized encoding. */
static FlatPlan
plan_flat(const int64 *cells, int count)
{
	FlatPlan plan = plan_packed(cells, count);
	int64 bits = 2 * HEADER_BITS + (int64) bit_length(plan.tag) * count;

	for (int i = 0; i < count && bits < plan.bits; i++)
		bits += bit_length(distance(cells[i], plan.base) >> 1);
	if (bits < plan.bits)
		return (FlatPlan){plan.base, TAG_SIZED, bits};
	return plan;
}

/*
 * In the sized encoding the sizes come first, and each top bit, always 1, is left out.
 */
static void
write_flat(StringInfo out, const int64 *cells, int count, FlatPlan plan)
{
	bool is_sized = plan.tag == TAG_SIZED;
	uint64 pending = 0;
	int npending = 0;
	char *end;

	appendStringInfoCharMacro(out, (char) plan.tag);
	bytes_write_varint(out, zigzag_encode(plan.base));
	if (is_sized)
	{
		int64 *sizes = palloc(count * sizeof(int64));

		for (int i = 0; i < count; i++)
			sizes[i] = bit_length(distance(cells[i], plan.base));
		write_flat(out, sizes, count, plan_packed(sizes, count));
		pfree(sizes);
	}
	if (plan.tag == 0)
		return;

	enlargeStringInfo(out, count * (int) sizeof(int64));
	end = out->data + out->len;
	for (int i = 0; i < count; i++)
	{
		uint64 value = distance(cells[i], plan.base);

		for (int left = is_sized ? bit_length(value) - 1 : plan.tag; left > 0;
			 left -= 32, value >>= 32)
		{
			pending |= (value & ((UINT64CONST(1) << Min(left, 32)) - 1)) << npending;
			for (npending += Min(left, 32); npending >= 8; npending -= 8, pending >>= 8)
				*end++ = (char) pending;
		}
	}
	*end = (char) pending;
	out->len = (int) (end - out->data) + (npending > 0);
}

/* Writes the steps coding only if it takes fewer bits than limit. */
static bool
write_steps(StringInfo out, const int64 *cells, int count, int64 limit)
{
	int64 *steps = palloc(2 * sizeof(int64) * count);
	int64 *lengths = steps + count;
	int nruns = 0;
	FlatPlan step_plan;
	FlatPlan length_plan;
	bool is_shorter;

	for (int i = 1; i < count; i++)
	{
		int64 step = (int64) distance(cells[i], cells[i - 1]);

		if (nruns == 0 || steps[nruns - 1] != step)
		{
			steps[nruns] = step;
			lengths[nruns++] = 0;
		}
		lengths[nruns - 1]++;
	}

	step_plan = plan_flat(steps, nruns);
	length_plan = plan_flat(lengths, nruns);
	is_shorter = HEADER_BITS + step_plan.bits + length_plan.bits < limit;
	if (is_shorter)
	{
		appendStringInfoCharMacro(out, TAG_STEPS);
		bytes_write_varint(out, zigzag_encode(cells[0]));
		bytes_write_varint(out, nruns);
		write_flat(out, steps, nruns, step_plan);
		write_flat(out, lengths, nruns, length_plan);
	}
	pfree(steps);
	return is_shorter;
}

/* Reads a column whose tag has been read, and must be at most max_tag. */
static void
read_flat(ByteReader *reader, int tag, int max_tag, int64 *cells, int count)
{
	uint64 nbits = tag == TAG_SIZED ? 0 : (uint64) tag * count;
	uint64 base;
	BitReader bits;

	if (tag > max_tag)
		bytes_invalid(reader, "A column has an unknown coding.");
	base = zigzag_decode(bytes_read_varint(reader));
	if (tag == TAG_SIZED)
		read_flat(reader, bytes_read_byte(reader), TAG_WIDEST, cells, count);
	for (int i = 0; tag == TAG_SIZED && i < count; i++)
	{
		if (cells[i] < 0 || cells[i] > 64)
			bytes_invalid(reader, "A number has more than 64 bits.");
		nbits += Max(cells[i] - 1, 0);
	}

	/* Claim all the bytes at once, so that get_bits() need not check. */
	bits = (BitReader){bytes_read(reader, (nbits + 7) / 8), (nbits + 7) / 8};
	if (tag == 0)
		for (int i = 0; i < count; i++)
			cells[i] = (int64) base;
	else if (tag != TAG_SIZED)
		for (int i = 0; i < count; i++)
			cells[i] = (int64) (base + get_bits(&bits, tag));
	else
		for (int i = 0; i < count; i++)
		{
			int width = (int) cells[i] - 1;

			cells[i] = (int64) (base + (width < 0 ? 0
												  : UINT64CONST(1) << width |
														get_bits(&bits, width)));
		}
}

static void
read_steps(ByteReader *reader, int64 *cells, int count)
{
	uint64 value = zigzag_decode(bytes_read_varint(reader));
	int nruns = bytes_read_index(reader, count);
	int64 *steps = palloc(2 * sizeof(int64) * nruns);
	int64 *lengths = steps + nruns;
	int filled = 0;

	read_flat(reader, bytes_read_byte(reader), TAG_SIZED, steps, nruns);
	read_flat(reader, bytes_read_byte(reader), TAG_SIZED, lengths, nruns);

	cells[filled++] = (int64) value;
	for (int run = 0; run < nruns; run++)
	{
		uint64 step = steps[run];

		if (lengths[run] < 1 || lengths[run] > count - filled)
			bytes_invalid(reader, "A run does not fit its column.");
		for (int64 left = lengths[run]; left > 0; left--)
		{
			value += step;
			cells[filled++] = (int64) value;
		}
	}
	if (filled < count)
		bytes_invalid(reader, "The runs do not fill their column.");
	pfree(steps);
}

/* No cells take no bytes, and a single one needs no coding. */
void
int_column_write(StringInfo out, const IntColumn *column)
{
	FlatPlan plan;

	if (column->count == 1)
		bytes_write_varint(out, zigzag_encode(column->cells[0]));
	if (column->count <= 1)
		return;
	plan = plan_flat(column->cells, column->count);
	if (plan.tag == 0 || !write_steps(out, column->cells, column->count, plan.bits))
		write_flat(out, column->cells, column->count, plan);
}

int64 *
int_column_read(ByteReader *reader, int count)
{
	int64 *cells = palloc(count * sizeof(int64));

	if (count == 1)
		cells[0] = zigzag_decode(bytes_read_varint(reader));
	else if (count > 1)
	{
		int tag = bytes_read_byte(reader);

		if (tag == TAG_STEPS)
			read_steps(reader, cells, count);
		else
			read_flat(reader, tag, TAG_SIZED, cells, count);
	}
	return cells;
}

int64 *
int_column_read_within(ByteReader *reader, int count, int64 min, int64 max)
{
	/* Most columns are constant, and then one cell stands for all. */
	int checked = count > 1 && bytes_left(reader) > 0 && *reader->pos == 0 ? 1 : count;
	int64 *cells = int_column_read(reader, count);

	for (int i = 0; i < checked; i++)
		if (unlikely(cells[i] < min || cells[i] > max))
			bytes_invalid(reader, "A number in a column is out of range.");
	return cells;
}

/*
 * Dictionary-encoded columns of text.
 *
 * Neighbours in a sorted dictionary tend to differ in only a few bytes, as dates,
 * timestamps and paths do.  So for each text after the first we store the lengths
 * of the prefix and suffix that it shares with the previous one, and the rest.
 */

int
text_collector_add(TextCollector *collector, const char *text, int length)
{
	Text *latest = &collector->latest;
	bool added = false;

	if (text != NULL && (latest->data == NULL || latest->length != length ||
						 memcmp(latest->data, text, length) != 0))
	{
		int number;

		if (collector->dict == NULL)
			collector->dict = dict_create();
		number = dict_add(collector->dict, text, length, &added);
		latest->data = dict_key(collector->dict, number, &latest->length);
		collector->latest_code = number + 1;
	}
	int_column_add(&collector->codes, text != NULL ? collector->latest_code : 0);
	return added ? length : 0;
}

/*
 * How many bytes at each end text shares with before, leaving at least one of its own.
 */
static void
common_prefix_and_suffix(Text before, Text text, int *prefix, int *suffix)
{
	int most = Min(before.length, text.length - 1);
	int n = 0;

	while (n < Min(most, MAX_SHARED) && before.data[n] == text.data[n])
		n++;
	*prefix = n;
	most -= n;
	for (n = 0; n < Min(most, MAX_SHARED); n++)
		if (before.data[before.length - 1 - n] != text.data[text.length - 1 - n])
			break;
	*suffix = n;
}

/* Puts the collected texts in byte order, and numbers the cells accordingly. */
static TextColumn
sort_texts(const TextCollector *collector)
{
	int ntexts = collector->dict != NULL ? dict_count(collector->dict) : 0;
	int *new_codes = palloc0((ntexts + 1) * sizeof(int));
	TextColumn column = {ntexts, palloc0((ntexts + 1) * sizeof(Text)),
						 palloc(collector->codes.count * sizeof(int64))};
	Text *texts = column.texts + 1;

	for (int i = 0; i < ntexts; i++)
	{
		texts[i].data = dict_key(collector->dict, i, &texts[i].length);
		texts[i].code = i + 1;
	}
	qsort(texts, ntexts, sizeof(Text), pg_qsort_strcmp);
	for (int i = 0; i < ntexts; i++)
		new_codes[texts[i].code] = i + 1;
	for (int i = 0; i < collector->codes.count; i++)
		column.codes[i] = new_codes[collector->codes.cells[i]];
	return column;
}

TextColumn
text_column_write(StringInfo out, const TextCollector *collector)
{
	TextColumn column = sort_texts(collector);
	IntColumn prefixes = {0};
	IntColumn suffixes = {0};
	IntColumn lengths = {0};
	IntColumn codes = {collector->codes.count, column.codes};
	StringInfoData middles;

	if (codes.count == 0)
		return column;
	initStringInfo(&middles);
	for (int code = 1; code <= column.ntexts; code++)
	{
		Text text = column.texts[code];
		int prefix = 0;
		int suffix = 0;

		if (code > 1)
		{
			common_prefix_and_suffix(column.texts[code - 1], text, &prefix, &suffix);
			int_column_add(&prefixes, prefix);
			int_column_add(&suffixes, suffix);
		}
		int_column_add(&lengths, text.length - prefix - suffix);
		appendBinaryStringInfo(&middles, text.data + prefix,
							   text.length - prefix - suffix);
	}

	bytes_write_varint(out, column.ntexts);
	int_column_write(out, &prefixes);
	int_column_write(out, &suffixes);
	int_column_write(out, &lengths);
	appendBinaryStringInfo(out, middles.data, middles.len);
	int_column_write(out, &codes);
	pfree(middles.data);
	return column;
}

/*
 * Makes a text of before's prefix, middle bytes from the reader, and before's suffix.
 */
static Text
read_text(ByteReader *reader, Text before, int prefix, int middle, int suffix)
{
	const char *bytes = bytes_read(reader, middle);
	Text text = {NULL, prefix + middle + suffix};
	char *data;

	if (prefix + suffix > before.length)
		bytes_invalid(reader, "A text borrows more than there is.");
	if (memchr(bytes, '\0', middle) != NULL)
		bytes_invalid(reader, "A text holds a zero byte.");
	text.data = data = palloc(text.length + 1);
	memcpy(data, before.data, prefix);
	memcpy(data + prefix, bytes, middle);
	memcpy(data + prefix + middle, before.data + before.length - suffix, suffix);
	data[text.length] = '\0';
	return text;
}

TextColumn
text_column_read_dictionary(ByteReader *reader, int count, int encoding)
{
	int ntexts = count > 0 ? bytes_read_index(reader, count + 1) : 0;
	int nlater = Max(ntexts - 1, 0);
	int64 *prefixes = int_column_read_within(reader, nlater, 0, MAX_SHARED);
	int64 *suffixes = int_column_read_within(reader, nlater, 0, MAX_SHARED);
	int64 *middles =
		int_column_read_within(reader, ntexts, 0, MaxAllocSize - 2 * MAX_SHARED - 1);
	TextColumn column = {ntexts, palloc0((ntexts + 1) * sizeof(Text)), NULL};
	Text *texts = column.texts;

	if (ntexts > 0)
		texts[1] = read_text(reader, (Text){"", 0}, 0, (int) middles[0], 0);
	for (int i = 1; i < ntexts; i++)
	{
		texts[i + 1] = read_text(reader, texts[i], (int) prefixes[i - 1],
								 (int) middles[i], (int) suffixes[i - 1]);
		if (middles[i] == 0 || strcmp(texts[i].data, texts[i + 1].data) >= 0)
			bytes_invalid(reader, "A dictionary is out of order.");
	}
	if (encoding != STORED_ENCODING)
		for (int code = 1; code <= ntexts; code++)
			texts[code] = text_import(texts[code], encoding);
	return column;
}

TextColumn
text_column_read(ByteReader *reader, int count, int encoding)
{
	TextColumn column = text_column_read_dictionary(reader, count, encoding);

	column.codes = int_column_read_within(reader, count, 0, column.ntexts);
	return column;
}

/* Between two different encodings, SQL_ASCII stands for UTF-8, as in chars.h. */
Text
text_import(Text text, int encoding)
{
	int from = encoding == PG_SQL_ASCII ? PG_UTF8 : encoding;
	int to = GetDatabaseEncoding() == PG_SQL_ASCII ? PG_UTF8 : GetDatabaseEncoding();

	if (encoding == STORED_ENCODING)
		return text;
	CHECK_FOR_INTERRUPTS();
	if (from == to)
		pg_verifymbstr(text.data, text.length, false);
	else
	{
		text.data = (char *) pg_do_encoding_conversion(
			(unsigned char *) unconstify(char *, text.data), text.length, from, to);
		text.length = (int) strlen(text.data);
	}
	return text;
}
