/*
 * build.c
 *	  Checking a draft, and writing it as a skew_info.
 *
 * Equal content gives equal bytes: names are in lower case, types are spelled
 * as Hive spells them, and a repeated value counts once.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/chars.h"
#include "skew/format.h"

typedef struct Builder
{
	const SkewDraft *draft;
	int ncolumns;
	Dict *elements[MAX_SKEWED_COLUMNS];
	Dict *values; /* each key is a row of element numbers, and has the location */
	StringInfoData out;
	StoredSkew *head; /* it is copied into the start of out when it is complete */
} Builder;

void
skew_check_size(int64 ncolumns, int64 nvalues)
{
	if (ncolumns > MAX_SKEWED_COLUMNS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("there can be at most %d skewed columns", MAX_SKEWED_COLUMNS));
	if (nvalues > MAX_SKEWED_VALUES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("there can be at most %d skewed values", MAX_SKEWED_VALUES));
}

static void
check_count(Strings given, int wanted, const char *what, const char *per)
{
	if (given.count != UNSET_COUNT && given.count != wanted)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the number of %s (%d) differs from the number of %s (%d)", what,
					   given.count, per, wanted));
}

static void
check_columns(const SkewDraft *draft)
{
	Strings names = draft->names;

	/* A table that is not skewed has no columns, and is marked as untrusted. */
	if (names.count <= 0 && (draft->trust == SKEW_TRUSTED || draft->nvalues > 0))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("there must be at least one skewed column"));
	check_count(draft->types, Max(names.count, 0), "column types", "columns");

	for (int i = 0; i < names.count; i++)
	{
		if (names.items[i] == NULL)
			ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
					errmsg("the name of a skewed column must not be null"));
		if (names.items[i][0] == '\0')
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("the name of a skewed column must not be empty"));
		for (int j = 0; j < i; j++)
			if (chars_same_name(names.items[i], names.items[j]))
				ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
						errmsg("skewed column \"%s\" is named twice",
							   chars_excerpt(names.items[i])));
		if (draft->types.count != UNSET_COUNT)
			hive_type_check(draft->types.items[i]);
	}
}

/* Gives a value the location at this position of the draft.  Repeats must agree. */
static void
record_location(Builder *builder, int value, int position)
{
	const char *location = builder->draft->locations.items[position];
	const char *earlier = dict_payload(builder->values, value);

	if (location == NULL)
		return;
	if (location[0] == '\0')
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the location of skewed value %d is empty", position + 1),
				errhint("Use NULL for a value that has no recorded directory."));
	if (earlier != NULL && strcmp(earlier, location) != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("skewed value %d repeats an earlier one with another location",
					   position + 1),
				errdetail("The locations are \"%s\" and \"%s\".",
						  chars_excerpt(earlier), chars_excerpt(location)));
	dict_set_payload(builder->values, value, unconstify(char *, location));
}

/* Numbers each column's distinct elements, and the distinct rows of those numbers. */
static void
number_values(Builder *builder)
{
	const SkewDraft *draft = builder->draft;
	const char **element = draft->elements;

	builder->values = dict_create();
	for (int i = 0; i < builder->ncolumns; i++)
		builder->elements[i] = dict_create();

	for (int position = 0; position < draft->nvalues; position++)
	{
		uint32 row[MAX_SKEWED_COLUMNS];
		int value;

		CHECK_FOR_INTERRUPTS();
		for (int i = 0; i < builder->ncolumns; i++, element++)
		{
			if (*element == NULL)
				ereport(
					ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
					errmsg("skewed value %d has a null for column \"%s\"", position + 1,
						   chars_excerpt(draft->names.items[i])),
					errhint(
						"Rows with a null always belong to the default directory."));
			row[i] =
				dict_add(builder->elements[i], *element, (int) strlen(*element), NULL);
		}
		value = dict_add(builder->values, (char *) row,
						 (int) (builder->ncolumns * sizeof(uint32)), NULL);
		if (draft->locations.count != UNSET_COUNT)
			record_location(builder, value, position);
	}
}

/* The buffer moves as it grows, so this must be used afresh after each write. */
static uint32 *
words_at(Builder *builder, uint32 offset)
{
	return (uint32 *) (builder->out.data + offset);
}

/* Appends so many zero words, aligned; returns their offset. */
static uint32
write_words(Builder *builder, Size count)
{
	StringInfo out = &builder->out;
	uint32 offset = INTALIGN(out->len);
	int size = (int) (offset - out->len + count * sizeof(uint32));

	enlargeStringInfo(out, size);
	memset(out->data + out->len, 0, size);
	out->len += size;
	return offset;
}

/* Appends a text with its zero byte.  Returns its offset, or 0 for NULL. */
static uint32
write_text(Builder *builder, const char *text)
{
	uint32 offset = builder->out.len;

	if (text == NULL)
		return 0;
	CHECK_FOR_INTERRUPTS();
	appendBinaryStringInfo(&builder->out, text, (int) strlen(text) + 1);
	return offset;
}

static int
compare_elements(const void *a, const void *b, void *dict)
{
	CHECK_FOR_INTERRUPTS();
	return strcmp(dict_key(dict, *(const int *) a, NULL),
				  dict_key(dict, *(const int *) b, NULL));
}

static int
compare_values(const void *a, const void *b, void *arg)
{
	Builder *builder = arg;
	const uint32 *cells = words_at(builder, builder->head->cells);
	const uint32 *x = cells + ((const uint32 *) a)[0] * (Size) builder->ncolumns;
	const uint32 *y = cells + ((const uint32 *) b)[0] * (Size) builder->ncolumns;

	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < builder->ncolumns; i++)
		if (x[i] != y[i])
			return x[i] < y[i] ? -1 : 1;
	return 0;
}

/* Appends the numbers from 0 to count - 1, sorted. */
static uint32
write_order(Builder *builder, int count, qsort_arg_comparator compare, void *arg)
{
	uint32 offset = write_words(builder, count);
	uint32 *numbers = words_at(builder, offset);

	for (int i = 0; i < count; i++)
		numbers[i] = i;
	qsort_arg(numbers, count, sizeof(uint32), compare, arg);
	return offset;
}

static void
write_column(Builder *builder, int number)
{
	Dict *elements = builder->elements[number];
	int count = dict_count(elements);
	StoredColumn column = {.nelements = count};
	Strings types = builder->draft->types;
	const char *type_name = types.count != UNSET_COUNT ? types.items[number] : "string";
	HiveType type = hive_type_parse(type_name);

	column.name = write_text(builder, chars_lower(builder->draft->names.items[number]));
	column.type =
		write_text(builder, type.kind != HIVE_OPAQUE ? hive_type_name(type)
													 : chars_lower(type_name));
	column.sorted = write_order(builder, count, compare_elements, elements);
	column.starts = write_words(builder, count + 1);
	for (int i = 0; i <= count; i++)
	{
		words_at(builder, column.starts)[i] = builder->out.len;
		if (i < count)
			write_text(builder, dict_key(elements, i, NULL));
	}
	builder->head->columns[number] = column;
}

/* Appends the locations.  Returns whether there is any. */
static bool
write_map(Builder *builder)
{
	Strings strays = builder->draft->stray_locations;
	int nvalues = dict_count(builder->values);
	int count = nvalues + Max(strays.count, 0);
	uint32 map = write_words(builder, count);
	bool any = false;

	for (int i = 0; i < count; i++)
	{
		uint32 offset =
			write_text(builder, i < nvalues ? dict_payload(builder->values, i)
											: strays.items[i - nvalues]);

		words_at(builder, map)[i] = offset;
		any |= offset != 0;
	}
	builder->head->flags |= SKEW_HAS_MAP;
	builder->head->nstrays = count - nvalues;
	return any;
}

static void
write_skew(Builder *builder)
{
	const SkewDraft *draft = builder->draft;
	int nvalues = dict_count(builder->values);
	Size row_size = builder->ncolumns * sizeof(uint32);
	Size head_size =
		offsetof(StoredSkew, columns) + builder->ncolumns * sizeof(StoredColumn);
	StoredSkew *head = builder->head = palloc0(head_size);
	SkewTrust found = nvalues == 0 ? SKEW_NO_VALUES : SKEW_TRUSTED;

	*head = (StoredSkew){.version = SKEW_FORMAT_VERSION,
						 .flags = (draft->keep_default ? SKEW_KEEP_DEFAULT : 0) |
								  (draft->has_copies ? SKEW_HAS_COPIES : 0),
						 .ncolumns = builder->ncolumns,
						 .nvalues = nvalues};
	initStringInfo(&builder->out);
	write_words(builder, head_size / sizeof(uint32));
	for (int i = 0; i < builder->ncolumns; i++)
		write_column(builder, i);

	head->cells = write_words(builder, 0);
	for (int i = 0; i < nvalues; i++)
		appendBinaryStringInfo(&builder->out, dict_key(builder->values, i, NULL),
							   (int) row_size);
	head->sorted = write_order(builder, nvalues, compare_values, builder);

	head->map = builder->out.len;
	if (draft->locations.count != UNSET_COUNT && !write_map(builder) && nvalues > 0)
		found = SKEW_EMPTY_MAP;
	head->home = write_text(builder, draft->home);
	head->trust = draft->trust != SKEW_TRUSTED ? draft->trust : found;
	SET_VARSIZE(head, builder->out.len);
	memcpy(builder->out.data, head, head_size);
}

Datum
skew_build(const SkewDraft *draft)
{
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext scratch = scratch_begin();
	Builder builder = {.draft = draft, .ncolumns = Max(draft->names.count, 0)};
	void *result;

	skew_check_size(builder.ncolumns, draft->nvalues);
	check_columns(draft);
	check_count(draft->locations, draft->nvalues, "locations", "skewed values");
	number_values(&builder);
	write_skew(&builder);

	result = memcpy(MemoryContextAlloc(caller, builder.out.len), builder.out.data,
					builder.out.len);
	scratch_end(scratch);
	return PointerGetDatum(result);
}
