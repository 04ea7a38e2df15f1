/*
 * name_filter.c
 *	  Testing a predicate on partition names, and finding ranges of matching names.
 *
 * A name contains its values, so a filter needs nothing but PARTITIONS.  But names
 * do not sort as values do: "a:b" is written "a%3Ab", and "a" is followed by
 * a slash, which puts it after "a-b".  Bounds on values therefore rely only on
 * "plain" characters, which no version of Hive escapes and which mean nothing
 * in SQL.  A bound is cut short at the first character that is not plain.  Another
 * writer may escape even those, so each character adds a range for such names.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/varlena.h"

#include "base/chars.h"
#include "read/partition_list.h"

#define PLAIN_CHARACTERS \
	"-._0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

/* Each range costs a query, so more than this are merged into one. */
#define MAX_VALUE_RANGES 256

/* Bounds are cut here too, since each character may add a range. */
#define MAX_BOUND_LENGTH 64

struct NameFilter
{
	const TableInfo *table;
	Predicate *predicate;
	KeySet used;

	/* The name parsed last: its unescaped values, and their text. */
	const char *values[MAX_PARTITION_KEYS];
	StringInfoData text;

	/* Neighbours often agree up to the last key used, and so share a verdict. */
	StringInfoData decided_prefix;
	NameVerdict decided;
};

NameFilter *
name_filter_create(const TableInfo *table, Predicate *predicate)
{
	NameFilter *filter = palloc0(sizeof(NameFilter));

	Assert(table->nkeys <= MAX_PARTITION_KEYS);
	filter->table = table;
	filter->predicate = predicate;
	filter->used = predicate != NULL ? predicate_keys_used(predicate) : 0;
	initStringInfo(&filter->text);
	initStringInfo(&filter->decided_prefix);
	return filter;
}

bool
name_filter_has_predicate(const NameFilter *filter)
{
	return filter->predicate != NULL;
}

/* Where the value starts if the level is this key's, else NULL. */
static const char *
skip_key(const char *level, const char *end, const char *key)
{
	const char *p = level;
	const char *equals;

	for (const char *k = key; p < end && *p == *k; k++)
		p++;
	if (p < end && *p == '=' && key[p - level] == '\0')
		return p + 1;

	equals = memchr(level, '=', end - level);
	if (equals == NULL ||
		!chars_same_name(name_unescape(level, (int) (equals - level)), key))
		return NULL;
	return equals + 1;
}

/*
 * Parses a name, or the rest of one from the level of first_key, and sets the
 * values of the wanted keys.  Returns the length of the name up to and including
 * the slash after the last of them, 0 if no slash follows it, or -1 if the name
 * does not consist of the table's keys.
 */
static int
parse_name(NameFilter *filter, const char *name, int length, int first_key,
		   KeySet wanted)
{
	const TableInfo *table = filter->table;
	StringInfo text = &filter->text;
	const char *end = name + length;
	const char *level = name;
	int prefix_length = 0;

	/* Make room for all the values now, so that pointers to them stay valid. */
	if (wanted != 0)
	{
		resetStringInfo(text);
		enlargeStringInfo(text, 2 * length + 2 * MAX_MULTIBYTE_CHAR_LEN);
	}

	for (int key = first_key; key < table->nkeys; key++)
	{
		const char *slash = memchr(level, '/', end - level);
		const char *level_end = slash != NULL ? slash : end;
		const char *value = skip_key(level, level_end, table->key_names[key]);

		if (value == NULL || (slash == NULL) != (key == table->nkeys - 1))
			return -1;
		if (wanted & KEY_BIT(key))
		{
			int start = text->len;

			name_append_unescaped(text, value, (int) (level_end - value));
			text->data[text->len++] = '\0';
			filter->values[key] = name_value_or_null(text->data + start);
			prefix_length = slash != NULL ? (int) (slash + 1 - name) : 0;
		}
		if (slash != NULL)
			level = slash + 1;
	}
	return table->nkeys > 0 ? prefix_length : -1;
}

NameVerdict
name_filter_test(NameFilter *filter, const char *name, int length)
{
	StringInfo prefix = &filter->decided_prefix;
	int prefix_length;

	if (prefix->len > 0 && prefix->len <= length &&
		memcmp(name, prefix->data, prefix->len) == 0)
	{
		/* The verdict is known, but the rest of the name may still be damaged. */
		int first_unused = pg_leftmost_one_pos64(filter->used) + 1;

		return parse_name(filter, name + prefix->len, length - prefix->len,
						  first_unused, 0) < 0
				   ? NAME_UNREADABLE
				   : filter->decided;
	}

	prefix_length = parse_name(filter, name, length, 0, filter->used);
	if (prefix_length < 0)
		return NAME_UNREADABLE;
	filter->decided = predicate_selects(filter->predicate, filter->values)
						  ? NAME_SELECTED
						  : NAME_REJECTED;
	prefix->len = 0;
	appendBinaryStringInfoNT(prefix, name, prefix_length);
	return filter->decided;
}

bool
name_filter_spells(NameFilter *filter, const char *name, const char *const *values)
{
	if (parse_name(filter, name, (int) strlen(name), 0, ~(KeySet) 0) < 0)
		return false;
	for (int key = 0; key < filter->table->nkeys; key++)
		if (!chars_equal(filter->values[key], values[key]))
			return false;
	return true;
}

static int
plain_length(const char *text)
{
	return text != NULL ? (int) Min(strspn(text, PLAIN_CHARACTERS), MAX_BOUND_LENGTH)
						: 0;
}

static bool
is_plain(const char *text)
{
	return text != NULL && text[plain_length(text)] == '\0';
}

/* The length of the plain prefix that all values in the range have. */
static int
shared_length(const TextRange *range)
{
	int limit = Min(plain_length(range->low), plain_length(range->high));
	int length = 0;

	while (length < limit && range->low[length] == range->high[length])
		length++;
	return length;
}

/* Like predicate_key_ranges(), but also false if Hive might escape the key's name. */
static bool
bound_key(const NameFilter *filter, int key, int max_ranges, KeyRanges *bounds)
{
	if (key >= filter->table->nkeys || !(filter->used & KEY_BIT(key)) ||
		!is_plain(filter->table->key_names[key]) ||
		!predicate_key_ranges(filter->predicate, key, bounds))
		return false;
	if (bounds->count > max_ranges)
		*bounds =
			(KeyRanges){1,
						make_struct(TextRange, bounds->ranges[0].low,
									bounds->ranges[bounds->count - 1].high, true, true),
						bounds->or_default};
	return true;
}

/* The least string after all that start with prefix, whose last byte is ASCII. */
static char *
successor(const char *prefix)
{
	char *next = pstrdup(prefix);

	next[strlen(next) - 1]++;
	return next;
}

NameRange *
name_filter_first_key(const NameFilter *filter)
{
	const char *const *keys = filter->table->key_names;

	if (filter->table->nkeys == 0 || !is_plain(keys[0]))
		return NULL;
	return make_struct(NameRange, psprintf("%s=", keys[0]),
					   successor(psprintf("%s=", keys[0])));
}

static void
add_range(List **ranges, const char *low, const char *high, bool is_rare)
{
	*ranges = lappend(*ranges, make_struct(NameRange, low, high, is_rare));
}

/*
 * Adds the names that start with head, follow the value for a while, and then have an
 * escape.  Little sorts between "%" and "0", so before such a character a range runs on
 * to the next one.  That halves their number for a date.
 */
static void
add_escapes(List **ranges, const char *head, const char *value)
{
	for (int i = 0; i < plain_length(value); i++)
		add_range(ranges, psprintf("%s%.*s%%", head, i, value),
				  psprintf("%s%.*s&", head, i + (value[i] <= '0'), value), true);
}

/*
 * Adds the names that start with head and go on with a value in the range.
 *
 * The first plain character in which a value differs from a bound puts the name
 * on the same side as the value.  That leaves values which follow a bound for a
 * while and then have an escape, or end:
 *
 *	  "%" sorts before every plain character, so it may fall below the low bound;
 *	  "/" sorts after "-" and ".", so it may rise above the high one.
 *
 * MySQL pads a bound with blanks, so a value that follows the low one and then has an
 * unescaped tab falls below it too.  The range therefore starts a little earlier.
 */
static void
add_value_range(List **ranges, const char *head, const TextRange *range)
{
	int high_length = plain_length(range->high);
	char *low = psprintf("%s%.*s", head, plain_length(range->low),
						 range->low ? range->low : "");
	char *high = psprintf("%s%.*s", head, high_length, range->high ? range->high : "");

	if (plain_length(range->low) > 0)
	{
		low[strlen(low) - 1]--;
		low = psprintf("%s~", low);
	}
	add_range(ranges, low,
			  successor(is_plain(range->high) ? psprintf("%s/", high) : high), false);
	add_escapes(ranges, head, range->low);
	for (int i = shared_length(range); i < high_length; i++)
		if (range->high[i] < '/')
			add_range(ranges, psprintf("%s%.*s/", head, i, range->high),
					  psprintf("%s%.*s0", head, i, range->high), true);
}

/*
 * Adds the names that start with prefix and go on with this key.  Where the key
 * has but one value, the next key bounds them further.
 */
static void
add_key_ranges(const NameFilter *filter, List **ranges, const char *prefix, int key,
			   const KeyRanges *bounds, int max_ranges)
{
	static const TextRange defaults[] = {
		{HIVE_DEFAULT_PARTITION, HIVE_DEFAULT_PARTITION, true, true},
		{"", "", true, true},
	};
	char *head = psprintf("%s%s=", prefix, filter->table->key_names[key]);
	int share = max_ranges / Max(bounds->count, 1);
	KeyRanges next_bounds;
	bool next_is_bounded = share > 4 && bound_key(filter, key + 1, share, &next_bounds);

	CHECK_FOR_INTERRUPTS();
	if (key > 0)
	{
		/* Damaged names, in which something else follows the prefix. */
		add_range(ranges, prefix, head, true);
		add_range(ranges, successor(head), successor(prefix), true);
	}
	for (size_t i = 0; bounds->or_default && i < lengthof(defaults); i++)
		add_value_range(ranges, head, &defaults[i]);

	for (int i = 0; i < bounds->count; i++)
	{
		const TextRange *range = &bounds->ranges[i];

		if (next_is_bounded && is_plain(range->low) &&
			chars_equal(range->low, range->high))
		{
			char *name = psprintf("%s%s", head, range->low);

			/* A damaged name may end here.  MySQL would pad it with blanks. */
			add_range(ranges, name, psprintf("%s!", name), true);
			add_escapes(ranges, head, range->low);
			add_key_ranges(filter, ranges, psprintf("%s/", name), key + 1, &next_bounds,
						   share);
		}
		else
			add_value_range(ranges, head, range);
	}
}

int
compare_names(const char *a, const char *b, Oid collation)
{
	return varstr_cmp(a, (int) strlen(a), b, (int) strlen(b), collation);
}

static int
compare_ranges(const void *a, const void *b, void *collation)
{
	const NameRange *x = lfirst((const ListCell *) a);
	const NameRange *y = lfirst((const ListCell *) b);

	CHECK_FOR_INTERRUPTS();
	return compare_names(x->low, y->low, *(Oid *) collation);
}

/* Sorts the ranges, of which there are some, and joins those that overlap. */
static List *
merge_ranges(List *ranges, Oid collation)
{
	List *merged = NIL;

	qsort_arg(list_head(ranges), list_length(ranges), sizeof(ListCell), compare_ranges,
			  &collation);
	foreach_ptr(NameRange, range, ranges)
	{
		NameRange *last = merged != NIL ? llast(merged) : NULL;

		if (last == NULL || compare_names(last->high, range->low, collation) < 0)
			merged = lappend(merged, last = range);
		else if (compare_names(last->high, range->high, collation) < 0)
			last->high = range->high;
		last->is_rare &= range->is_rare;
	}
	return merged;
}

List *
name_filter_ranges(NameFilter *filter)
{
	KeyRanges bounds;
	List *ranges = NIL;

	if (!bound_key(filter, 0, MAX_VALUE_RANGES, &bounds))
		return NIL;
	add_key_ranges(filter, &ranges, "", 0, &bounds, MAX_VALUE_RANGES);

	/* If nothing can match, an empty range says so. */
	if (ranges == NIL)
		add_range(&ranges, "", "", false);
	return merge_ranges(ranges, C_COLLATION_OID);
}

/* Does the name lie strictly inside the range? */
static bool
lies_in(const NameRange *range, const char *name, Oid collation)
{
	return compare_names(range->low, name, collation) < 0 &&
		   compare_names(name, range->high, collation) < 0;
}

/*
 * A language's collation scatters a range of values, but not the names that
 * share a whole level and the next key.  It compares letters and digits from
 * the left, and looks at case, accents and punctuation only to break ties.  So
 * whatever follows "dt=1/country=", the name sorts after "dt=1", which has
 * fewer letters, and before "dt=1/zzzz", provided that a letter of "country"
 * already decides that.
 *
 * Where the letters stand depends on the language, so we ask the collation.
 * The sample name ends in more z's than the bound, and so cannot come before it
 * merely by being shorter, or by a tie-break.
 *
 * The same holds for the names that follow the value up to a needless escape.
 */
List *
name_filter_collated_ranges(NameFilter *filter, Oid collation, NameRange **first_key)
{
	const char *const *keys = filter->table->key_names;
	List *ranges = NIL;
	KeyRanges bounds;
	const char *value;

	if (filter->table->nkeys < 2 || !is_plain(keys[1]) ||
		!bound_key(filter, 0, MAX_VALUE_RANGES, &bounds) || bounds.count != 1 ||
		bounds.or_default || !is_plain(bounds.ranges[0].low) ||
		!chars_equal(bounds.ranges[0].low, bounds.ranges[0].high))
		return NIL;

	value = bounds.ranges[0].low;
	*first_key = make_struct(NameRange, keys[0], psprintf("%szzzz", keys[0]));
	for (const char *p = value; p <= value + strlen(value); p++)
	{
		/* An escape's digits may be in either case. */
		bool is_escape = *p != '\0';
		char *head = psprintf("%s=%.*s", keys[0], (int) (p - value), value);
		char *low = is_escape ? psprintf("%s%%%02X", head, *p) : head;
		char *last = is_escape ? psprintf("%s%%%02x", head, *p) : head;
		char *tail = psprintf("%s/%s=", p + is_escape, keys[1]);
		NameRange range = {low, psprintf("%s%szzzz", last, is_escape ? "" : "/")};

		if (!lies_in(&range, psprintf("%s%s", low, tail), collation) ||
			!lies_in(&range, psprintf("%s%szzzzzzzz", last, tail), collation) ||
			!lies_in(*first_key, range.low, collation) ||
			!lies_in(*first_key, range.high, collation))
			return NIL;
		add_range(&ranges, range.low, range.high, is_escape);
	}
	return merge_ranges(ranges, collation);
}

/* An underscore matches any character, which merely lets more names through. */
static void
append_key_condition(StringInfo sql, const char *column, const char *head,
					 const KeyRanges *bounds)
{
	int longest = bounds->or_default ? (int) strlen(HIVE_DEFAULT_PARTITION) : 0;

	appendStringInfo(sql, "%s(%s NOT LIKE '%s%%'", sql->len > 0 ? " AND " : "", column,
					 head);
	for (int i = 0; i < bounds->count; i++)
	{
		const TextRange *range = &bounds->ranges[i];

		appendStringInfo(sql, " OR %s LIKE '%s%.*s%%'", column, head,
						 shared_length(range), range->low != NULL ? range->low : "");
		longest = Max(longest, shared_length(range));
	}
	if (bounds->or_default)
		appendStringInfo(sql, " OR %s LIKE '%s%s%%' OR %s LIKE '%s' OR %s LIKE '%s/%%'",
						 column, head, HIVE_DEFAULT_PARTITION, column, head, column,
						 head);

	/*
	 * One of the characters that were compared may be escaped.  Most names have none.
	 */
	appendStringInfo(sql, " OR %s LIKE '%%!%%%%' ESCAPE '!' AND (false", column);
	for (int i = 0; i < longest; i++, head = psprintf("%s_", head))
		appendStringInfo(sql, " OR %s LIKE '%s!%%%%' ESCAPE '!'", column, head);
	appendStringInfo(sql, ") OR %s IS NULL)", column);
}

char *
name_filter_condition(NameFilter *filter, const char *column)
{
	StringInfoData sql;
	KeyRanges bounds;

	initStringInfo(&sql);
	for (int key = 0; key < filter->table->nkeys; key++)
		if (bound_key(filter, key, MAX_VALUE_RANGES / 8, &bounds))
			append_key_condition(
				&sql, column,
				psprintf("%s%s=", key > 0 ? "%/" : "", filter->table->key_names[key]),
				&bounds);
	return sql.len > 0 ? sql.data : NULL;
}
