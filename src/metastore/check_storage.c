/*
 * check_storage.c
 *	  The problems that show in one storage descriptor.
 *
 * A partition keeps the descriptor that it was created with.  "Drift" is what
 * has come between that and its table's.  Each function here returns a sentence
 * or two on one kind of problem, or NULL if it finds none.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/chars.h"
#include "base/dict.h"
#include "hive/type.h"
#include "metastore/check_storage.h"

/* How many differing columns to spell out. */
#define MAX_NAMED_COLUMNS 5

static List *add_finding(List *findings, const char *code, const char *detail);
static List *add_skew_findings(List *findings, const TableInfo *table,
							   const Storage *storage, bool holds_files);
static const char *column_drift(const StorageFields *own, const StorageFields *table);
static const char *format_drift(const StorageFields *own, const StorageFields *table);
static const char *bucket_drift(const StorageFields *own, const StorageFields *table);
static const char *skew_unmapped(const StorageFields *fields);
static const char *skew_misspelt(const TableInfo *table, const Storage *storage);

List *
check_table_storage(const TableInfo *table)
{
	return add_skew_findings(NIL, table, table->storage, table->nkeys == 0);
}

List *
check_partition_storage(const TableInfo *table, const Storage *storage)
{
	List *findings = NIL;

	if (table->storage != NULL)
	{
		const StorageFields *own = &storage->fields;
		const StorageFields *model = &table->storage->fields;

		findings = add_finding(findings, "column_drift", column_drift(own, model));
		findings = add_finding(findings, "format_drift", format_drift(own, model));
		findings = add_finding(findings, "bucket_drift", bucket_drift(own, model));
	}
	return add_skew_findings(findings, table, storage, true);
}

static List *
add_finding(List *findings, const char *code, const char *detail)
{
	Problem *finding;

	if (detail == NULL)
		return findings;
	finding = palloc(sizeof(Problem));
	*finding = (Problem){NULL, code, detail};
	return lappend(findings, finding);
}

/* A partitioned table holds no files itself, and so has no directories to map. */
static List *
add_skew_findings(List *findings, const TableInfo *table, const Storage *storage,
				  bool holds_files)
{
	if (storage->fields.skew_columns.count <= 0)
		return findings;
	if (holds_files)
	{
		findings =
			add_finding(findings, "skew_unmapped", skew_unmapped(&storage->fields));
	}
	return add_finding(findings, "skew_misspelt", skew_misspelt(table, storage));
}

static const char *
or_none(const char *text)
{
	return text != NULL ? text : "(none)";
}

/* Letter case and spaces mean nothing in names and types. */
static bool
same_words(const char *a, const char *b)
{
	a = or_none(a);
	b = or_none(b);
	for (;; a++, b++)
	{
		a += strspn(a, " ");
		b += strspn(b, " ");
		if (pg_ascii_tolower(*a) != pg_ascii_tolower(*b))
			return false;
		if (*a == '\0')
			return true;
	}
}

/* Hive matches columns by position.  Comments do not count. */
static const char *
column_drift(const StorageFields *own, const StorageFields *table)
{
	StringInfoData text;
	int count = 0;

	initStringInfo(&text);
	for (int i = 0; i < Max(own->ncolumns, table->ncolumns); i++)
	{
		const Column *mine = i < own->ncolumns ? &own->columns[i] : NULL;
		const Column *model = i < table->ncolumns ? &table->columns[i] : NULL;
		bool same_name = mine != NULL && model != NULL &&
						 chars_same_name(or_none(mine->name), or_none(model->name));

		if ((same_name && same_words(mine->type, model->type)) ||
			++count > MAX_NAMED_COLUMNS)
			continue;
		if (text.len > 0)
			appendStringInfoChar(&text, ' ');
		if (same_name)
			appendStringInfo(&text, "Column \"%s\" is %s, but %s in the table.",
							 or_none(mine->name), or_none(mine->type),
							 or_none(model->type));
		else if (mine != NULL && model != NULL)
			appendStringInfo(&text, "Column %d is \"%s\", but \"%s\" in the table.",
							 i + 1, or_none(mine->name), or_none(model->name));
		else if (mine != NULL)
			appendStringInfo(&text, "The table lacks column \"%s\".",
							 or_none(mine->name));
		else if (model != NULL)
			appendStringInfo(&text, "It lacks the table's column \"%s\".",
							 or_none(model->name));
	}
	if (count > MAX_NAMED_COLUMNS)
		appendStringInfo(&text, " In all, %d columns differ.", count);
	return count > 0 ? text.data : NULL;
}

static const char *
difference(const char *what, const char *own, const char *table)
{
	if (chars_equal(own, table))
		return NULL;
	return psprintf("Its %s is %s, but the table's is %s.", what, or_none(own),
					or_none(table));
}

static const char *
format_drift(const StorageFields *own, const StorageFields *table)
{
	const char *detail =
		difference("input format", own->input_format, table->input_format);

	if (detail == NULL)
		detail = difference("serde", own->serde.library, table->serde.library);
	if (detail == NULL)
		detail = difference("output format", own->output_format, table->output_format);
	return detail;
}

/* As in CREATE TABLE; NULL if there is none.  Both 0 and -1 mean no buckets. */
static const char *
describe_bucketing(const StorageFields *fields)
{
	StringInfoData text;

	if (fields->num_buckets <= 0 && fields->bucket_columns.count <= 0 &&
		fields->nsort_columns <= 0)
		return NULL;

	initStringInfo(&text);
	appendStringInfo(&text, "%d buckets by (", Max(fields->num_buckets, 0));
	for (int i = 0; i < fields->bucket_columns.count; i++)
		appendStringInfo(&text, "%s%s", i > 0 ? ", " : "",
						 chars_lower(or_none(fields->bucket_columns.items[i])));
	for (int i = 0; i < fields->nsort_columns; i++)
		appendStringInfo(&text, "%s%s %s", i > 0 ? ", " : ") sorted by (",
						 chars_lower(or_none(fields->sort_columns[i].name)),
						 fields->sort_columns[i].order != 0 ? "ASC" : "DESC");
	appendStringInfoChar(&text, ')');
	return text.data;
}

static const char *
bucket_drift(const StorageFields *own, const StorageFields *table)
{
	return difference("bucketing", describe_bucketing(own), describe_bucketing(table));
}

static StringInfoData
describe_value(Strings value)
{
	StringInfoData text;

	initStringInfo(&text);
	strings_write_json(&text, value);
	return text;
}

static const char *
skew_unmapped(const StorageFields *fields)
{
	Dict *mapped = dict_create();
	const char *first = NULL;
	int count = 0;

	if (!fields->stored_as_directories)
		return NULL;
	if (fields->nskew_locations <= 0)
		return "It records no directory for any skewed value, so it cannot be pruned.";

	for (int i = 0; i < fields->nskew_locations; i++)
	{
		StringInfoData key = describe_value(fields->skew_locations[i].values);

		CHECK_FOR_INTERRUPTS();
		dict_add(mapped, key.data, key.len, NULL);
		pfree(key.data);
	}
	for (int i = 0; i < fields->nskew_values; i++)
	{
		StringInfoData key = describe_value(fields->skew_values[i]);

		CHECK_FOR_INTERRUPTS();
		if (dict_find(mapped, key.data, key.len) < 0 && count++ == 0)
			first = key.data;
		else
			pfree(key.data);
	}
	if (count == 0)
		return NULL;
	return psprintf(
		"It records no directory for %d of its %d skewed values, such as %s.", count,
		fields->nskew_values, first);
}

/* Hive prints a row's value, and compares that with the declared text. */
static const char *
skew_misspelt(const TableInfo *table, const Storage *storage)
{
	const StorageFields *fields = &storage->fields;

	for (int c = 0; c < fields->skew_columns.count; c++)
	{
		const char *name = fields->skew_columns.items[c];
		const Column *column = storage_find_column(storage, name);
		HiveType type;

		if (column == NULL)
			column = storage_find_column(table->storage, name);
		if (column == NULL || column->type == NULL)
			continue;
		type = hive_type_parse(column->type);
		if (type.kind == HIVE_OPAQUE || type.kind == HIVE_STRING)
			continue;

		for (int i = 0; i < fields->nskew_values; i++)
		{
			Strings tuple = fields->skew_values[i];
			const char *value = c < tuple.count ? tuple.items[c] : NULL;
			const char *printed = value != NULL ? hive_type_respell(type, value) : NULL;

			CHECK_FOR_INTERRUPTS();
			if (chars_equal(printed, value))
				continue;
			return psprintf(
				"No row reaches the skewed value \"%s\" of column \"%s\": %s.", value,
				name,
				printed != NULL ? psprintf("Hive spells it \"%s\"", printed)
								: psprintf("it is not of type %s", column->type));
		}
	}
	return NULL;
}
