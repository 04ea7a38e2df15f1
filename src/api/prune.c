/*
 * prune.c
 *	  The SQL functions that prune a skew_info, a spec or a metastore's table.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "api/args.h"
#include "api/metastore_arg.h"
#include "api/sinks.h"
#include "base/bytes.h"
#include "base/chars.h"
#include "hive/engine.h"
#include "hive/path.h"
#include "hive/table_kind.h"
#include "spec/prune.h"

PG_FUNCTION_INFO_V1(skewprune_table_skew_info);

/* The arguments of prune_table and table_skew_info. */
enum
{
	ARG_PREDICATE = 2,
	ARG_PARTITION_NAME = ARG_PREDICATE,
	ARG_METASTORE
};

/* The columns of prune.  Those of prune_spec are a name, and then these. */
enum
{
	PRUNE_DIRECTORY,
	PRUNE_KIND,
	PRUNE_SKEWED_VALUE,
	PRUNE_VERDICT,
	PRUNE_RECORDED,

	EXPLAIN_SELECTED = PRUNE_VERDICT,
	EXPLAIN_REASON
};

/* The predicate of a call site's latest call, for the next one to use again. */
typedef struct KeptPredicate
{
	MemoryContext context;
	const char *text;
	StringInfoData columns;
	Predicate *predicate;
} KeptPredicate;

typedef struct DirectoryRows
{
	RowStream stream;
	ColumnSet wanted;
	SelectionDetail detail;
	SkewLayout layout;
	Predicate *predicate;
	SkewSelection *selection;
	int position;
} DirectoryRows;

typedef struct PrunedTableRows
{
	RowStream stream;
	ColumnSet wanted; /* counted as in prune */
	TablePruner *pruner;
	PartitionSource *source; /* NULL if there is just the one partition */
	const Partition *partition;
	PrunedPartition pruned;
	int position;
} PrunedTableRows;

/* Sets the columns of prune, but for the directory's path. */
static void
set_directory(Datum *values, bool *nulls, ColumnSet wanted, const SkewLayout *layout,
			  SkewDirectory directory)
{
	static const char *const kinds[] = {[DIRECTORY_SKEWED] = "skewed",
										[DIRECTORY_DEFAULT] = "default",
										[DIRECTORY_WHOLE] = "whole"};
	const char *texts[MAX_SKEWED_COLUMNS];

	if (wanted & COLUMN_BIT(PRUNE_KIND))
		row_set_text(values, nulls, PRUNE_KIND, kinds[directory.kind]);

	if ((wanted & COLUMN_BIT(PRUNE_SKEWED_VALUE)) &&
		directory.kind == DIRECTORY_SKEWED && directory.value < layout->skew->nvalues)
	{
		skew_value_texts(layout->skew, directory.value, texts);
		values[PRUNE_SKEWED_VALUE] = strings_to_array(texts, layout->skew->ncolumns);
	}
	else
		nulls[PRUNE_SKEWED_VALUE] = true;
	row_set_verdict(values, nulls, PRUNE_VERDICT, directory.verdict);
	values[PRUNE_RECORDED] =
		BoolGetDatum(skew_directory_is_recorded(layout, directory));
}

static bool
next_directory(RowStream *stream, Datum *values, bool *nulls)
{
	DirectoryRows *rows = (DirectoryRows *) stream;
	const SkewLayout *layout = &rows->layout;
	SkewDirectory directory;

	if (rows->position == rows->selection->count)
		return false;
	directory = rows->selection->directories[rows->position++];

	if (rows->wanted & COLUMN_BIT(PRUNE_DIRECTORY))
		row_set_text(values, nulls, PRUNE_DIRECTORY,
					 skew_directory_path(layout, directory));
	set_directory(values, nulls, rows->wanted, layout, directory);
	if (rows->detail == SELECT_EVERYTHING)
	{
		values[EXPLAIN_SELECTED] = BoolGetDatum(directory.verdict != VERDICT_NONE);
		nulls[EXPLAIN_SELECTED] = false;
		row_set_text(values, nulls, EXPLAIN_REASON,
					 skew_explain(layout, rows->predicate, rows->selection, directory));
	}
	return true;
}

/* Compiles the second argument, unless the last call had its text and its columns. */
static Predicate *
arg_predicate(FunctionCallInfo fcinfo, const SkewInfo *skew)
{
	KeptPredicate *kept = call_site_state(fcinfo, sizeof(KeptPredicate));
	const text *source = PG_ARGISNULL(1) ? cstring_to_text("") : PG_GETARG_TEXT_PP(1);
	size_t length = VARSIZE_ANY_EXHDR(source);
	StringInfoData columns;
	MemoryContext caller;

	initStringInfo(&columns);
	skew_append_scope_key(skew, &columns);
	if (kept->predicate != NULL && strlen(kept->text) == length &&
		memcmp(kept->text, VARDATA_ANY(source), length) == 0 &&
		kept->columns.len == columns.len &&
		memcmp(kept->columns.data, columns.data, columns.len) == 0)
		return kept->predicate;

	if (kept->context == NULL)
		kept->context = AllocSetContextCreate(
			fcinfo->flinfo->fn_mcxt, "skewprune predicate", ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(kept->context);
	kept->predicate = NULL;
	MemoryContextReset(kept->context);
	kept->text = text_to_cstring(source);
	kept->columns = (StringInfoData){
		memcpy(palloc(columns.len), columns.data, columns.len), columns.len};
	kept->predicate = skew_compile(skew, kept->text);
	MemoryContextSwitchTo(caller);
	return kept->predicate;
}

/* The rows of prune or explain_prune, for the arguments (skew, predicate). */
static RowStream *
open_directories(FunctionCallInfo fcinfo, ColumnSet wanted, const char *base,
				 SelectionDetail detail)
{
	DirectoryRows *rows;

	if (PG_ARGISNULL(0))
		return NULL;

	rows = make_struct(DirectoryRows, {next_directory}, wanted, detail,
					   skew_layout(arg_skew(fcinfo, 0), base));
	rows->predicate = arg_predicate(fcinfo, rows->layout.skew);
	rows->selection = skew_select(&rows->layout, rows->predicate, detail);
	return &rows->stream;
}

static RowStream *
open_pruned(FunctionCallInfo fcinfo, ColumnSet wanted)
{
	return open_directories(fcinfo, wanted, arg_text_or_null(fcinfo, 2),
							(wanted & COLUMN_BIT(PRUNE_VERDICT)) ? SELECT_VERDICTS
																 : SELECT_DIRECTORIES);
}

LAZY_FUNCTION(skewprune_prune, open_pruned);

static RowStream *
open_explained(FunctionCallInfo fcinfo, ColumnSet wanted)
{
	return open_directories(fcinfo, wanted, NULL, SELECT_EVERYTHING);
}

LAZY_FUNCTION(skewprune_explain_prune, open_explained);

static bool
next_table_directory(RowStream *stream, Datum *values, bool *nulls)
{
	PrunedTableRows *rows = (PrunedTableRows *) stream;
	SkewDirectory directory;

	while (rows->position == rows->pruned.count)
	{
		if (rows->source == NULL ||
			(rows->partition = rows->source->next(rows->source)) == NULL)
			return false;
		rows->pruned = table_pruner_prune(rows->pruner, rows->partition);
		rows->position = 0;
	}
	directory = rows->pruned.directories[rows->position++];

	row_set_text(values++, nulls++, 0, rows->partition->name);
	if (rows->wanted & COLUMN_BIT(PRUNE_DIRECTORY))
		row_set_text(
			values, nulls, PRUNE_DIRECTORY,
			pruned_directory_path(&rows->pruned, rows->partition->location, directory));
	set_directory(values, nulls, rows->wanted, &rows->pruned.layout, directory);

	/* A partition's own location is in the metadata too. */
	if (directory.kind == DIRECTORY_WHOLE)
		values[PRUNE_RECORDED] = BoolGetDatum(rows->partition->location != NULL);
	return true;
}

static RowStream *
open_pruned_spec(FunctionCallInfo fcinfo, ColumnSet wanted)
{
	Spec *spec;
	PrunedTableRows *rows;

	if (PG_ARGISNULL(0))
		return NULL;

	spec = arg_spec(fcinfo, 0);
	rows = make_struct(PrunedTableRows, {next_table_directory}, wanted >> 1);
	rows->pruner = table_pruner_for_spec(spec, arg_text_or_null(fcinfo, 1));
	rows->source =
		spec_scan(spec, table_pruner_filter(rows->pruner), TABLE_PRUNER_FIELDS);
	return &rows->stream;
}

LAZY_FUNCTION(skewprune_prune_spec, open_pruned_spec);

/*
 * The table as its own only partition, which has no name.
 *
 * Spark's INSERT INTO puts its file beside the skew directories.  In an unpartitioned
 * table it leaves a trace: the row count stays, but is no longer marked as accurate.
 * Without its skew map, such a table is read whole.  A partition gets no such trace.
 */
static const Partition *
own_partition(const TableInfo *table)
{
	const char *rows = params_get(table->params, "numRows");
	const Storage *storage = table->storage;

	if (storage != NULL && rows != NULL && rows[0] >= '1' &&
		params_find(table->params, CLAIM_PARAM) == NULL &&
		skew_directories_are_relative(storage, table->root))
		storage = storage_for_new_partition(storage);
	return make_struct(Partition, .location = table->root, .storage = storage,
					   .params = table->params, .create_time = table->create_time);
}

static RowStream *
open_pruned_table(FunctionCallInfo fcinfo, ColumnSet wanted)
{
	Metastore *metastore;
	MetastoreTable *table = arg_table(fcinfo, ARG_METASTORE, TABLE_WHOLE, &metastore);
	PrunedTableRows *rows =
		make_struct(PrunedTableRows, {next_table_directory}, wanted >> 1);
	Predicate *filter;

	table_require_use(&table->info, table->table_type, USE_PRUNE, "prune");
	rows->pruner =
		table_pruner_create(&table->info, arg_text_or_null(fcinfo, ARG_PREDICATE));
	filter = table_pruner_filter(rows->pruner);
	metastore_check_names(metastore, table, filter);
	if (table->info.nkeys > 0)
		rows->source = metastore_scan_partitions(metastore, table, filter,
												 TABLE_PRUNER_FIELDS, -1);
	else
	{
		rows->partition = own_partition(&table->info);
		rows->pruned = table_pruner_prune(rows->pruner, rows->partition);
	}
	return &rows->stream;
}

LAZY_FUNCTION(skewprune_prune_table, open_pruned_table);

/*
 * A filter for the partition whose values are spelled as in name, so that
 * "n=01" is not "n=1".  NULL if that is no name for this table.
 */
static Predicate *
filter_for_name(const TableInfo *table, const char *name)
{
	NameLevel levels[MAX_PARTITION_KEYS];
	const char *values[MAX_PARTITION_KEYS];

	if (name_parse(pnstrdup(name, path_trimmed_length(name)), levels) != table->nkeys)
		return NULL;
	for (int i = 0; i < table->nkeys; i++)
	{
		if (!chars_same_name(levels[i].key, table->key_names[i]))
			return NULL;
		values[i] = levels[i].value;
	}
	return predicate_for_values(table, values);
}

Datum
skewprune_table_skew_info(PG_FUNCTION_ARGS)
{
	Metastore *metastore;
	MetastoreTable *table = arg_table(fcinfo, ARG_METASTORE, TABLE_WHOLE, &metastore);
	const TableInfo *info = &table->info;
	const char *name = arg_text_or_null(fcinfo, ARG_PARTITION_NAME);
	const Partition *partition = name == NULL ? own_partition(info) : NULL;
	Predicate *filter = name != NULL ? filter_for_name(info, name) : NULL;

	if (filter != NULL)
	{
		PartitionSource *source =
			metastore_scan_partitions(metastore, table, filter, TABLE_PRUNER_FIELDS, 1);

		partition = source->next(source);
	}
	if (partition == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("table \"%s\" has no partition \"%s\"", table_info_label(info),
					   chars_excerpt(name)),
				errhint("list_partition_names gives the names that it has."));
	return skew_from_storage(partition->storage, partition->location,
							 name != NULL ? info->storage : NULL,
							 skew_late_rows(partition, info->storage));
}
