/*
 * descriptor.c
 *	  Reading the skew metadata in a storage descriptor, and deciding whether it
 *	  can be trusted.
 *
 * Hive does not keep the list of skewed values, the map from value to directory,
 * and the files consistent.  We may skip directories only if they are.  So at any
 * sign that they are not, the metadata is marked as untrusted, and the whole
 * partition is read.  Directories that the map records outside the partition must
 * then be read too, so we keep each of those even if its map entry is invalid.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/chars.h"
#include "hive/engine.h"
#include "hive/path.h"
#include "skew/format.h"

typedef struct Reader
{
	StorageFields fields;
	const char *location;
	SkewDraft draft;
	Dict *values; /* the declared ones, numbered as in the draft */
	StringInfoData key;
} Reader;

/* Marks the metadata as untrusted.  Of several reasons, the last in the enum wins. */
static void
distrust(Reader *reader, SkewTrust trust)
{
	reader->draft.trust = Max(reader->draft.trust, trust);
}

/* Makes the key for a value; false if it is of the wrong width or has a NULL. */
static bool
make_key(Reader *reader, Strings value)
{
	resetStringInfo(&reader->key);
	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < value.count; i++)
	{
		if (value.items[i] == NULL)
			return false;
		appendBinaryStringInfo(&reader->key, value.items[i],
							   (int) strlen(value.items[i]) + 1);
	}
	return value.count > 0 && value.count == reader->draft.names.count;
}

/* The number of a declared value, or -1. */
static int
find_value(Reader *reader, Strings value)
{
	if (!make_key(reader, value))
		return -1;
	return dict_find(reader->values, reader->key.data, reader->key.len);
}

static bool
are_usable_names(Strings names)
{
	if (names.count > MAX_SKEWED_COLUMNS)
		return false;
	for (int i = 0; i < names.count; i++)
	{
		if (names.items[i] == NULL || names.items[i][0] == '\0')
			return false;
		for (int j = 0; j < i; j++)
			if (chars_same_name(names.items[i], names.items[j]))
				return false;
	}
	return true;
}

static const char *
column_type(const Storage *storage, const char *name)
{
	const Column *column = storage_find_column(storage, name);

	return column != NULL ? column->type : NULL;
}

/* Queries see a partition's values in the table's type.  Do they stay the same? */
static bool
reads_alike(HiveType own, HiveType table)
{
	if (hive_is_integer(own.kind) && hive_is_integer(table.kind))
		return own.kind <= table.kind;
	if (own.kind == HIVE_VARCHAR && table.kind == HIVE_STRING)
		return true;
	return own.kind == table.kind && own.scale == table.scale &&
		   own.length <= table.length;
}

/*
 * Where a column was only widened, the table's type is the one to use: it is
 * the type of a query's arithmetic, and of the rows that later loads bring.
 */
static void
read_columns(Reader *reader, const Storage *storage, const Storage *table_storage)
{
	Strings names = reader->fields.skew_columns;
	SkewDraft *draft = &reader->draft;

	if (!are_usable_names(names))
	{
		distrust(reader, SKEW_DAMAGED);
		return;
	}

	for (int i = 0; i < names.count; i++)
	{
		const char *type = column_type(storage, names.items[i]);
		const char *table_type = column_type(table_storage, names.items[i]);

		if (!hive_type_exists(type))
		{
			distrust(reader, SKEW_DAMAGED);
			type = "string";
		}
		else if (table_type != NULL &&
				 !reads_alike(hive_type_parse(type), hive_type_parse(table_type)))
			distrust(reader, SKEW_RETYPED);
		else if (hive_type_exists(table_type) &&
				 hive_type_parse(type).kind != HIVE_CHAR)
			type = table_type;

		/* Paths are derived from names in lower case. */
		*array_push(draft->names.items, draft->names.count) =
			chars_lower(names.items[i]);
		*array_push(draft->types.items, draft->types.count) = type;
	}
}

static void
read_values(Reader *reader)
{
	SkewDraft *draft = &reader->draft;
	int nelements = 0;

	for (int i = 0; i < reader->fields.nskew_values; i++)
	{
		Strings value = reader->fields.skew_values[i];
		bool added = false;

		if (make_key(reader, value))
			dict_add(reader->values, reader->key.data, reader->key.len, &added);
		else
			distrust(reader, SKEW_DAMAGED);

		for (int j = 0; added && j < value.count; j++)
			*array_push(draft->elements, nelements) = value.items[j];
	}
	draft->nvalues = dict_count(reader->values);
	if (draft->nvalues == 0)
		distrust(reader, SKEW_NO_VALUES);
}

/* Records one entry of the map from values to directories, and checks it. */
static void
read_map_entry(Reader *reader, const SkewLocation *entry)
{
	SkewDraft *draft = &reader->draft;
	int value = find_value(reader, entry->values);
	bool is_outside = path_after(entry->path, reader->location) == NULL;

	if (entry->path == NULL || entry->path[0] == '\0')
	{
		distrust(reader, SKEW_DAMAGED);
		return;
	}
	if (is_outside)
		draft->home = reader->location;

	if (value < 0 || (draft->locations.items[value] != NULL &&
					  strcmp(draft->locations.items[value], entry->path) != 0))
	{
		distrust(reader, value < 0 ? SKEW_STRAY_KEY : SKEW_MOVED);

		/* It must be read, although no declared value accounts for it. */
		if (is_outside)
			*array_push(draft->stray_locations.items, draft->stray_locations.count) =
				entry->path;
		return;
	}

	draft->locations.items[value] = entry->path;
	if (!skew_is_derived_directory(entry->path, reader->location, draft->names.items,
								   entry->values.items, entry->values.count))
		distrust(reader, SKEW_MOVED);
}

/*
 * Does the table declare the same columns and values?  Order and repeats of values do
 * not matter.
 */
static bool
is_same_list(Reader *reader, const StorageFields *table)
{
	Strings names = reader->draft.names;
	bool *seen = palloc0(reader->draft.nvalues);
	int nseen = 0;

	if (table->skew_columns.count != names.count)
		return false;
	for (int i = 0; i < names.count; i++)
		if (table->skew_columns.items[i] == NULL ||
			!chars_same_name(table->skew_columns.items[i], names.items[i]))
			return false;

	for (int i = 0; i < table->nskew_values; i++)
	{
		int value = find_value(reader, table->skew_values[i]);

		if (value < 0)
			return false;
		nseen += !seen[value];
		seen[value] = true;
	}
	return nseen == reader->draft.nvalues;
}

/* Are there more files than directories?  Hive records none whose value has a "=". */
static bool
has_spare_files(const StorageFields *fields, int64 files)
{
	int64 spare = files - Max(fields->nskew_locations, 0) - 1;

	if (files > (int64) fields->nskew_values + 1)
		return spare > 0;
	for (int i = 0; i < fields->nskew_values && spare > 0; i++)
	{
		Strings value = fields->skew_values[i];
		bool is_unrecorded = false;

		for (int j = 0; j < value.count; j++)
			is_unrecorded |=
				value.items[j] != NULL && strchr(value.items[j], '=') != NULL;
		spare -= is_unrecorded;
	}
	return spare > 0;
}

/*
 * A further INSERT INTO of Hive 3 or 4 does not add to a directory, but makes a copy
 * such as a=1_copy_1.  Hive 3 records a skewed value's copy, which is then a stray key,
 * but not the default directory's.  Hive 4 may record neither.
 *
 * Hive's loads leave a number of files.  There is no copy if that is still the first
 * load's, or is accurate and allows just one file for each directory.  A partition that
 * was added over existing files has no row count, or one from another time.
 */
LateRows
skew_late_rows(const Partition *partition, const Storage *table_storage)
{
	Params params = partition->params;
	int64 files = statistics_choose(params_get(params, "numFiles"), NULL, false, false);
	int64 created = partition->create_time;
	bool has_changed = statistics_last_change(params_get(params, LAST_DDL_TIME_PARAM),
											  created) != created;

	if (partition->storage == NULL || files == NO_STATISTIC ||
		(!has_changed && params_find(params, "numRows") != NULL))
		return LATE_ROWS_NONE;

	if (!has_spare_files(&partition->storage->fields, files) &&
		(!has_changed || params_find(params, CLAIM_PARAM) != NULL))
		return LATE_ROWS_NONE;

	/*
	 * The parameter came with Hive 4.  If the table is no longer list-bucketed, a load
	 * writes its files into the partition's own directory.
	 */
	if (params_find(params, "numFilesErasureCoded") != NULL ||
		(table_storage != NULL && !table_storage->fields.stored_as_directories))
		return LATE_ROWS_ANY;
	return LATE_ROWS_DEFAULT;
}

Datum
skew_from_storage(const Storage *storage, const char *location,
				  const Storage *table_storage, LateRows late_rows)
{
	Reader reader = {.location =
						 location != NULL && location[0] != '\0' ? location : NULL,
					 .values = dict_create()};
	SkewDraft *draft = &reader.draft;

	reader.fields = storage_resolve(storage, location);
	initStringInfo(&reader.key);

	read_columns(&reader, storage, table_storage);
	read_values(&reader);

	draft->locations =
		(Strings){draft->nvalues, palloc0(draft->nvalues * sizeof(char *))};
	for (int i = 0; i < reader.fields.nskew_locations; i++)
		read_map_entry(&reader, &reader.fields.skew_locations[i]);

	if (late_rows == LATE_ROWS_ANY && draft->trust == SKEW_TRUSTED &&
		reader.fields.nskew_locations > 0)
		draft->trust = SKEW_RELOADED;

	/* With no location, there is nothing that the recorded ones lie inside. */
	for (int i = 0; i < draft->nvalues && reader.location == NULL; i++)
		if (draft->trust != SKEW_TRUSTED && draft->locations.items[i] != NULL)
			*array_push(draft->stray_locations.items, draft->stray_locations.count) =
				draft->locations.items[i];

	if (!reader.fields.stored_as_directories)
	{
		draft->trust = SKEW_NOT_DIRECTORIES;
		draft->home = NULL;
		draft->stray_locations.count = 0;
	}

	/* A later load may have sorted its rows by the table's list. */
	draft->keep_default = draft->trust == SKEW_TRUSTED && table_storage != NULL &&
						  !is_same_list(&reader, &table_storage->fields);
	draft->has_copies = draft->trust == SKEW_TRUSTED && late_rows == LATE_ROWS_DEFAULT;
	return skew_build(draft);
}

/* A skewed value as in (1, a). */
static char *
format_value(const char *const *texts, int count)
{
	const char *label = "";

	for (int i = 0; i < count; i++)
		label = psprintf("%s%s%s", label, i == 0 ? "(" : ", ", chars_excerpt(texts[i]));
	return psprintf("%s)", label);
}

SkewAudit
skew_audit(const Storage *storage, const char *location, const Storage *table_storage)
{
	SkewInfo *skew =
		skew_open(skew_from_storage(storage, location, table_storage, LATE_ROWS_NONE));
	SkewAudit audit = {.trust = skew->trust,
					   .is_bucketed = skew->trust != SKEW_NOT_DIRECTORIES};

	for (int value = 0; audit.is_bucketed && value < skew->nvalues; value++)
	{
		const char *texts[MAX_SKEWED_COLUMNS];
		bool misspelt = false;

		CHECK_FOR_INTERRUPTS();
		skew_value_texts(skew, value, texts);
		for (int i = 0; i < skew->ncolumns; i++)
			misspelt |=
				!chars_equal(hive_type_respell(skew->types[i], texts[i]), texts[i]);

		if (misspelt)
			*array_push(audit.misspelt.items, audit.misspelt.count) =
				format_value(texts, skew->ncolumns);
		if (skew_location(skew, value) == NULL)
			*array_push(audit.unmapped.items, audit.unmapped.count) =
				format_value(texts, skew->ncolumns);
	}
	return audit;
}
