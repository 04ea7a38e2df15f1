/*
 * info.c
 *	  Reading a stored skew_info: its values, its cells and their directories.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/chars.h"
#include "hive/names.h"
#include "hive/path.h"
#include "skew/format.h"

const SkewTrustWords skew_trusts[SKEW_TRUST_COUNT] = {
	[SKEW_TRUSTED] = {"trusted", "the skew metadata is sound"},
	[SKEW_NOT_DIRECTORIES] = {"not_directories", "it is not stored as directories"},
	[SKEW_NO_VALUES] = {"no_values", "it has no skewed values"},
	[SKEW_EMPTY_MAP] = {"empty_map", "no skewed value has a recorded directory"},
	[SKEW_STRAY_KEY] = {"stray_key",
						"a directory is recorded for a value that is not declared"},
	[SKEW_MOVED] = {"moved", "a recorded directory is not where Hive writes its value"},
	[SKEW_DAMAGED] = {"damaged", "its skewed columns or values are damaged"},
	[SKEW_RETYPED] = {"retyped", "a skewed column has another type in the table"},
	[SKEW_RELOADED] =
		{"reloaded", "a later load may have put rows beside the recorded directories"},
};

SkewInfo *
skew_open(Datum value)
{
	const StoredSkew *head = (const StoredSkew *) PG_DETOAST_DATUM(value);
	const char *bytes = (const char *) head;
	SkewInfo *skew = palloc(sizeof(SkewInfo));

	if (head->version != SKEW_FORMAT_VERSION)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("skew_info has the unknown format version %d", head->version),
				errhint("A later release of skewprune may have written it."));

	*skew = (SkewInfo){
		bytes,
		(int) head->ncolumns,
		(int) head->nvalues,
		(int) head->nstrays,
		head->trust,
		.keep_default = head->flags & SKEW_KEEP_DEFAULT,
		.has_copies = head->flags & SKEW_HAS_COPIES,
		.home = head->home != 0 ? bytes + head->home : NULL,
		.columns = palloc(head->ncolumns * sizeof(SkewColumn)),
		.cells = (const uint32 *) (bytes + head->cells),
		.sorted = (const uint32 *) (bytes + head->sorted),
		.map =
			(head->flags & SKEW_HAS_MAP) ? (const uint32 *) (bytes + head->map) : NULL,
		.list = hive_text((const char *) &head->ncolumns,
						  (int) (head->map - offsetof(StoredSkew, ncolumns))),
		.memo = palloc0(sizeof(SkewMemo))};
	for (int i = 0; i < skew->ncolumns; i++)
	{
		const StoredColumn *column = &head->columns[i];

		skew->names[i] = bytes + column->name;
		skew->types[i] = hive_type_parse(bytes + column->type);
		skew->columns[i] = (SkewColumn){bytes + column->type, (int) column->nelements,
										(const uint32 *) (bytes + column->starts),
										(const uint32 *) (bytes + column->sorted)};
	}
	return skew;
}

int
skew_find_element(const SkewInfo *skew, int column, HiveValue value)
{
	HiveType type = skew->types[column];
	HiveValue text = type.kind == HIVE_STRING ? value : hive_print(type, value);
	int low = 0;
	int high = skew_element_count(skew, column);

	while (low < high)
	{
		int middle = (low + high) / 2;
		int number = (int) skew->columns[column].sorted[middle];
		HiveValue element = skew_element(skew, column, number);
		int order = hive_compare(HIVE_STRING, &element, &text);

		if (order == 0)
			return number;
		if (order < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return skew_element_count(skew, column);
}

int
skew_find_value(const SkewInfo *skew, const int *cell)
{
	int low = 0;
	int high = skew->nvalues;

	while (low < high)
	{
		int middle = (low + high) / 2;
		const uint32 *row = skew->cells + (Size) skew->sorted[middle] * skew->ncolumns;
		int i = 0;

		while (i < skew->ncolumns && (int) row[i] == cell[i])
			i++;
		if (i == skew->ncolumns)
			return (int) skew->sorted[middle];
		if ((int) row[i] < cell[i])
			low = middle + 1;
		else
			high = middle;
	}
	return -1;
}

void
skew_value_texts(const SkewInfo *skew, int value, const char **texts)
{
	const uint32 *row = skew->cells + (Size) value * skew->ncolumns;

	for (int i = 0; i < skew->ncolumns; i++)
		texts[i] = skew_element(skew, i, (int) row[i]).text;
}

const char *
skew_location(const SkewInfo *skew, int value)
{
	return skew->map != NULL && skew->map[value] != 0 ? skew->bytes + skew->map[value]
													  : NULL;
}

double
skew_cell_count(const SkewInfo *skew)
{
	double count = 1;

	for (int column = 0; column < skew->ncolumns; column++)
		count *= skew_element_count(skew, column) + 1.0;
	return count;
}

/*
 * The directories of a list-bucketed partition, and which rows each holds.
 */

bool
skew_is_derived_directory(const char *path, const char *base, const char *const *names,
						  const char *const *texts, int count)
{
	const char *rest = path_after(path, base);
	char *derived;
	bool same;

	if (base == NULL)
		return true; /* there is nothing to check it against */
	if (rest == NULL || rest[0] == '\0')
		return false;

	derived = name_make(names, texts, count);
	same = path_trimmed_length(rest + 1) == (int) strlen(derived) &&
		   strncmp(rest + 1, derived, strlen(derived)) == 0;
	pfree(derived);
	return same;
}

SkewLayout
skew_layout(const SkewInfo *skew, const char *base)
{
	SkewLayout layout = {skew, base != NULL && base[0] != '\0' ? base : NULL,
						 skew->trust};
	SkewMemo *memo = skew->memo;

	if (layout.base == NULL || skew->map == NULL ||
		chars_equal(memo->checked_base, base))
		return layout;

	for (int value = 0; value < skew->nvalues && layout.trust == SKEW_TRUSTED; value++)
	{
		const char *texts[MAX_SKEWED_COLUMNS];
		const char *location = skew_location(skew, value);

		CHECK_FOR_INTERRUPTS();
		skew_value_texts(skew, value, texts);
		if (location != NULL && !skew_is_derived_directory(location, base, skew->names,
														   texts, skew->ncolumns))
			layout.trust = SKEW_MOVED;
	}
	if (layout.trust == SKEW_TRUSTED)
	{
		char *copy = MemoryContextStrdup(GetMemoryChunkContext(memo), base);

		if (memo->checked_base != NULL)
			pfree(memo->checked_base);
		memo->checked_base = copy;
	}
	return layout;
}

bool
skew_has_own_directory(const SkewLayout *layout, int value)
{
	const SkewInfo *skew = layout->skew;
	const char *home = layout->base != NULL ? layout->base : skew->home;
	const char *location;

	if (layout->trust == SKEW_TRUSTED || value >= skew->nvalues)
		return true;

	location = skew_location(skew, value);
	return layout->trust != SKEW_NOT_DIRECTORIES && location != NULL && home != NULL &&
		   path_after(location, home) == NULL;
}

SkewDirectory
skew_cell_directory(const SkewLayout *layout, const int *cell)
{
	int value;

	if (layout->trust != SKEW_TRUSTED)
		return (SkewDirectory){.kind = DIRECTORY_WHOLE};

	value = skew_find_value(layout->skew, cell);
	return (SkewDirectory){.kind = value >= 0 ? DIRECTORY_SKEWED : DIRECTORY_DEFAULT,
						   .value = value};
}

SkewDirectory
skew_route(const SkewLayout *layout, const char *const *row)
{
	const SkewInfo *skew = layout->skew;
	int cell[MAX_SKEWED_COLUMNS] = {0};

	for (int i = 0; i < skew->ncolumns; i++)
	{
		HiveValue value = row[i] != NULL ? hive_string(row[i]) : HIVE_NULL;

		if (row[i] != NULL && skew->types[i].kind != HIVE_OPAQUE)
			value = hive_parse_stored(skew->types[i], value);
		cell[i] = value.state == VALUE_KNOWN ? skew_find_element(skew, i, value)
											 : skew_element_count(skew, i);
	}
	return skew_cell_directory(layout, cell);
}

bool
skew_directory_is_recorded(const SkewLayout *layout, SkewDirectory directory)
{
	return directory.kind == DIRECTORY_SKEWED &&
		   skew_location(layout->skew, directory.value) != NULL;
}

const char *
skew_directory_path(const SkewLayout *layout, SkewDirectory directory)
{
	const SkewInfo *skew = layout->skew;
	const char *texts[MAX_SKEWED_COLUMNS];
	StringInfoData path;

	if (skew_directory_is_recorded(layout, directory))
		return skew_location(skew, directory.value);
	if (directory.kind == DIRECTORY_WHOLE)
		return layout->base != NULL ? layout->base : "";

	initStringInfo(&path);
	if (directory.kind == DIRECTORY_SKEWED)
	{
		skew_value_texts(skew, directory.value, texts);
		name_append(&path, skew->names, texts, skew->ncolumns);
	}
	for (int i = 0; directory.kind == DIRECTORY_DEFAULT && i < skew->ncolumns; i++)
		appendStringInfoString(&path, i == 0 ? HIVE_DEFAULT_SKEW_DIRECTORY
											 : "/" HIVE_DEFAULT_SKEW_DIRECTORY);
	return layout->base != NULL ? path_join(layout->base, path.data) : path.data;
}
