/*
 * view_rows.c
 *	  The rows of the four views, for a metastore on another server.
 *
 * They must equal those of sql/extension/views.sql, which shows what is stored: in any
 * catalog, in any letter case, and however damaged.  A CatalogScan shows less than
 * that, so we use the batches that it is made of.  An "object" is a database in the
 * view "databases", and a table in the others.  We list the objects, and then fetch
 * those "parts" of a batch of them that the wanted columns need.
 */
#include "postgres.h"

#include "common/string.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/date.h"
#include "utils/rel.h"

#include "api/args.h"
#include "api/views.h"
#include "base/chars.h"
#include "hive/secrets.h"
#include "hive/table_dates.h"
#include "hive/table_kind.h"
#include "metastore/remote.h"
#include "read/fetch.h"
#include "report/report.h"

/* clang-format off */

/* The parts, and then what is added up over a table's partitions. */
typedef enum Need
{
	DATABASE, DATABASE_PARAMS, TABLE, PARAMS, KEYS, SD, SKEWED, BUCKETS, SERDE,
	SERDE_PARAMS, COLUMNS, COUNT, DATES, LAST_CHANGE, FILES, ROWS, BYTES
} Need;

/* The columns of the parts. */
enum {DB_OWNER, DB_COMMENT, DB_LOCATION, DB_MANAGED_LOCATION};
enum {OWNER, CREATE_TIME, ORIGINAL_TEXT, EXPANDED_TEXT};
enum {LOCATION, INPUT_FORMAT, NUM_BUCKETS, SERDE_ID, CD_ID};
enum {ITEM_TYPE = LIST_ITEM + 1, ITEM_COMMENT};

/* clang-format on */

static const FetchTarget parts[] = {
	[DATABASE] = {HMS_DBS,
				  {"OWNER_NAME", "DESC", "DB_LOCATION_URI", "DB_MANAGED_LOCATION_URI"}},
	[DATABASE_PARAMS] = {HMS_DATABASE_PARAMS, {PARAM_COLUMNS}},
	[TABLE] = {HMS_TBLS,
			   {"OWNER", "CREATE_TIME", "VIEW_ORIGINAL_TEXT", "VIEW_EXPANDED_TEXT"}},
	[PARAMS] = {HMS_TABLE_PARAMS, {PARAM_COLUMNS}},
	[KEYS] = {HMS_PARTITION_KEYS,
			  {LIST_COLUMNS("PKEY_NAME"), "PKEY_TYPE", "PKEY_COMMENT"}},
	[SD] = {HMS_SDS, {"LOCATION", "INPUT_FORMAT", "NUM_BUCKETS", "SERDE_ID", "CD_ID"}},
	[SERDE] = {HMS_SERDES, {"SLIB"}},
	[SERDE_PARAMS] = {HMS_SERDE_PARAMS, {PARAM_COLUMNS}},
	[COLUMNS] = {HMS_COLUMNS_V2, {LIST_COLUMNS("COLUMN_NAME"), "TYPE_NAME", "COMMENT"}},
	[SKEWED] = {HMS_SKEWED_COL_NAMES, {LIST_COLUMNS("SKEWED_COL_NAME")}},
	[BUCKETS] = {HMS_BUCKETING_COLS, {LIST_COLUMNS("BUCKET_COL_NAME")}}};

/* A set of needs has PartitionFields in its low bits. */
#define FIELD_BITS 14
#define WITH(need) ((uint32) 1 << (FIELD_BITS + (need)))
#define KIND (WITH(PARAMS) | WITH(SD) | WITH(SERDE))
#define ROOT (WITH(PARAMS) | WITH(SD) | WITH(SERDE_PARAMS))
#define STORED_PARAMS (PARTITION_PARAMS | PARTITION_UNRESOLVED)
#define TOTAL(need) (KIND | WITH(COUNT) | WITH(need))
#define FIGURE(need) (TOTAL(need) | ROOT | WITH(KEYS) | WITH(LAST_CHANGE))

/* The parameters of partitions that each total needs.  Rows need the size too. */
static const struct
{
	const char *key;
	uint32 needs;
} figure_keys[] = {{LAST_DDL_TIME_PARAM, WITH(LAST_CHANGE)},
				   {"numFiles", WITH(FILES)},
				   {"numRows", WITH(ROWS)},
				   {"spark.sql.statistics.numRows", WITH(ROWS)},
				   {"totalSize", WITH(ROWS) | WITH(BYTES)},
				   {"spark.sql.statistics.totalSize", WITH(ROWS) | WITH(BYTES)}};

typedef struct Entry
{
	MetastoreObject stored;
	const char *names[MAX_VIEW_NAMES];
} Entry;

/* An object of the batch.  What was not needed is empty. */
typedef struct Object
{
	const Entry *entry;
	Rows parts[lengthof(parts)];
	TableInfo info;
	const char *open_format;
	Totals totals;
	DateSurvey *survey;
} Object;

struct ViewRows
{
	const ViewKind *kind;
	ScanState *scan;
	ColumnSet wanted;
	uint32 needs;
	bool is_dry_run; /* are we only collecting those? */
	ExprState *filter;
	ObjectStore store;
	List *entries;
	PartitionWalk *walk;

	Batch batch;
	Object *objects;
	Dict *by_id; /* those, while their partitions are added up */

	/* The current object, or NULL. */
	const Object *object;
	int position;
	MemoryContext object_context;
	DateReading reading;
	bool has_dates;
	List *columns; /* its ViewColumns */
	bool has_engine_schema;
	PartitionSource *partitions;

	/* Its current row. */
	int row;
	const Partition *partition;
	int column; /* the next to be put */
};

typedef struct ViewColumn
{
	Column column;
	bool is_key;
	int64 ordinal; /* NO_STATISTIC if it is damaged */
} ViewColumn;

/* SQL NULL is NO_STATISTIC for a number, 0 for a time, and otherwise NULL. */
typedef union ColumnValue
{
	const char *text;
	int64 number;
	const void *pointer;
	const DateADT *date;
} ColumnValue;

static const char *
text_of(const Object *object, Need part, int column)
{
	return object->parts[part].count > 0 ? object->parts[part].cells[column].text
										 : NULL;
}

static int64
number_of(const Object *object, Need part, int column)
{
	return object->parts[part].count > 0 ? object->parts[part].cells[column].number
										 : NULL_NUMBER;
}

/*
 * Filling in a row
 */

/* Moves on by a column, and tells whether to compute it.  Users can alter its type. */
static bool
is_wanted(ViewRows *rows, Oid type, uint32 needs)
{
	TupleDesc columns = RelationGetDescr(rows->scan->ss_currentRelation);
	int column = rows->column++;

	if (column >= columns->natts || !(rows->wanted & COLUMN_BIT(column)))
		return false;
	if (TupleDescAttr(columns, column)->atttypid != type)
		ereport(ERROR, errcode(ERRCODE_FDW_INVALID_DATA_TYPE),
				errmsg("column %d of foreign table \"%s\" must have the type %s",
					   column + 1,
					   RelationGetRelationName(rows->scan->ss_currentRelation),
					   format_type_be(type)),
				errhint("Run create_views() again."));
	rows->needs |= needs;
	return !rows->is_dry_run;
}

static void
put_value(ViewRows *rows, Oid type, ColumnValue value)
{
	Datum *values = rows->scan->ss_ScanTupleSlot->tts_values;
	bool *nulls = rows->scan->ss_ScanTupleSlot->tts_isnull;
	int column = rows->column - 1;

	if (type == TEXTOID)
		row_set_text(values, nulls, column, value.text);
	else if (type == TIMESTAMPTZOID)
		row_set_time(values, nulls, column, statistics_last_change(NULL, value.number));
	else if (type == INT8OID || type == INT4OID || type == BOOLOID)
	{
		nulls[column] = value.number == NO_STATISTIC;
		values[column] = type == INT8OID ? Int64GetDatum(value.number)
										 : Int32GetDatum((int32) value.number);
	}
	else if (!(nulls[column] = value.pointer == NULL))
		values[column] = type == DATEOID ? DateADTGetDatum(*value.date)
										 : PointerGetDatum(value.pointer);
}

/* The view's next column.  Its value is computed only if the query wants it. */
#define PUT(type, needs, value) \
	if (is_wanted(rows, type, needs)) \
	put_value(rows, type, (ColumnValue){value})
#define PUT_TEXT(needs, value) PUT(TEXTOID, needs, .text = (value))
#define PUT_MASKED(needs, value) PUT_TEXT(needs, secrets_mask(value))
#define PUT_NUMBER(type, needs, value) PUT(type, needs, .number = (value))
#define PUT_POINTER(type, needs, value) PUT(type, needs, .pointer = (value))

/* Stores the current row in the slot; without put_columns, only its names. */
static TupleTableSlot *
store_row(ViewRows *rows, void (*put_columns)(ViewRows *rows))
{
	TupleTableSlot *slot = ExecClearTuple(rows->scan->ss_ScanTupleSlot);

	memset(slot->tts_isnull, true, slot->tts_tupleDescriptor->natts);
	rows->column = 0;
	for (int i = 0; i < rows->kind->names; i++)
		PUT_TEXT(0, rows->object->entry->names[i]);
	if (put_columns != NULL)
		put_columns(rows);
	return ExecStoreVirtualTuple(slot);
}

static Jsonb *
shown_parameters(ViewRows *rows, Params params)
{
	return params_to_jsonb(
		secrets_mask_parameters(view_hide_large_objects(&rows->store, params)));
}

/*
 * Reading objects
 */

static bool
add_entry(TupleTableSlot *row, void *state)
{
	ViewRows *rows = state;
	ExprContext *context = rows->scan->ps.ps_ExprContext;
	Entry entry = {.stored = {query_number(row, 0), .sd_id = query_number(row, 4)}};
	MemoryContext caller;

	for (int i = 0; i < MAX_VIEW_NAMES; i++)
		entry.names[i] = query_name_string(row, i + 1);
	rows->object = &(Object){&entry};
	context->ecxt_scantuple = store_row(rows, NULL);
	rows->object = NULL;
	if (!ExecQualAndReset(rows->filter, context))
		return true;

	caller = MemoryContextSwitchTo(GetMemoryChunkContext(rows));
	for (int i = 0; i < MAX_VIEW_NAMES; i++)
		entry.names[i] = chars_copy(entry.names[i]);
	entry.stored.type = query_name_string(row, 5);
	rows->entries =
		lappend(rows->entries, memcpy(palloc(sizeof(Entry)), &entry, sizeof(Entry)));
	MemoryContextSwitchTo(caller);
	return true;
}

/* A name beyond ASCII is not sent, as the other server's character set may lack it. */
static void
list_entries(ViewRows *rows, const char *const *names)
{
	static const char *const columns[] = {"COALESCE({DBS.CTLG_NAME?}, 'hive')",
										  "d.{DBS.NAME}", "t.{TBLS.TBL_NAME}"};
	Argument arguments[MAX_VIEW_NAMES + 1] = {{InvalidOid}};
	int count = 0;
	ReadQuery query = {.arguments = arguments, .order_by = "ORDER BY 1"};

	query.template = psprintf(
		rows->kind->names < MAX_VIEW_NAMES
			? "SELECT {DBS.DB_ID}, %s, {DBS.NAME}, NULL, NULL, NULL FROM {DBS} d WHERE true"
			: "SELECT {TBLS.TBL_ID}, %s, d.{DBS.NAME}, {TBLS.TBL_NAME}, {TBLS.SD_ID},"
			  " {TBLS.TBL_TYPE} FROM {DBS} d, {TBLS} t WHERE t.{TBLS.DB_ID} = d.{DBS.DB_ID}",
		columns[0]);
	for (int i = 0; i < MAX_VIEW_NAMES; i++)
	{
		if (names[i] == NULL || !pg_is_ascii(names[i]))
			continue;
		arguments[count++] = TEXT_ARGUMENT(names[i]);
		query.template = psprintf("%s AND %s = $%d", query.template, columns[i], count);
	}
	query_run(rows->batch.metastore, &query, add_entry, rows);
}

/* The id by which an object's part is fetched. */
static int64
owner_id(const Object *object, Need part)
{
	if (part == SD || part == SKEWED || part == BUCKETS)
		return object->entry->stored.sd_id;
	if (part == SERDE || part == SERDE_PARAMS || part == COLUMNS)
		return number_of(object, SD, part == COLUMNS ? CD_ID : SERDE_ID);
	return object->entry->stored.id;
}

static void
assemble_table(ViewRows *rows, Object *table)
{
	TableInfo *info = &table->info;
	StorageFields fields = storage_unset_fields();

	fields.input_format = text_of(table, SD, INPUT_FORMAT);
	fields.has_serde = true;
	fields.serde.library = text_of(table, SERDE, 0);
	fields.serde.params = rows_to_params(table->parts[SERDE_PARAMS]);
	info->table_name = "";
	info->root = text_of(table, SD, LOCATION);
	info->storage = rows->needs & WITH(SD) ? storage_from_fields(&fields, NULL) : NULL;
	info->params =
		view_hide_large_objects(&rows->store, rows_to_params(table->parts[PARAMS]));
	table_info_set_keys(info, rows_to_strings(table->parts[KEYS], LIST_ITEM),
						rows_to_strings(table->parts[KEYS], ITEM_TYPE));
	engine_replace_stubs(info);
	table->open_format = table_open_format(info);
	table->survey = rows->needs & WITH(DATES) ? date_survey_create(NULL, NULL) : NULL;
}

/* Its statistics, without those in large objects.  Sets *is_hidden if its time is. */
static Statistics
partition_figures(ViewRows *rows, const Object *table, Partition partition,
				  bool *is_hidden)
{
	const char *time = params_get(partition.params, LAST_DDL_TIME_PARAM);
	Oid number = statistics_as_oid(time);
	Statistics figures;

	if (table->open_format != NULL ||
		(!OidIsValid(rows->store.limit) && !(OidIsValid(number) && number < BILLION)))
		return statistics_of_partition(&table->info, table->open_format, &partition);
	partition.params = params_copy(partition.params);
	for (int i = 0; i < partition.params.count; i++)
	{
		if (view_is_large_object(&rows->store, time, partition.params.items[i].value))
			partition.params.items[i].value = NULL;
	}
	figures = statistics_of_partition(&table->info, table->open_format, &partition);
	if (time != NULL && params_get(partition.params, LAST_DDL_TIME_PARAM) == NULL)
	{
		figures.last_change = 0;
		*is_hidden = true;
	}
	return figures;
}

static bool
add_to_totals(TupleTableSlot *row, void *state)
{
	ViewRows *rows = state;
	Object *table = dict_get_id(rows->by_id, query_number(row, 0));
	KeyValue items[lengthof(figure_keys)];
	Partition partition = {query_name_string(row, 1), .params = {0, items},
						   .create_time = query_number(row, 2)};
	NameLevel levels[MAX_PARTITION_KEYS];

	if (table == NULL)
		return true;
	for (int i = 3; i < row->tts_nvalid; i += 2)
	{
		int length;
		const char *value = query_raw_text(row, i + 1, &length);

		if (value != NULL && memchr(value, '\0', length) == NULL)
			items[partition.params.count++] =
				(KeyValue){query_string(row, i), pnstrdup(value, length)};
	}
	params_sort(&partition.params);
	totals_add(&table->totals, partition_figures(rows, table, partition,
												 &table->totals.has_large_objects));
	if (table->survey != NULL && partition.name != NULL)
		date_survey_add(table->survey, partition.name, levels,
						name_parse_stored(partition.name, levels), 0);
	return true;
}

/*
 * One statement serves the whole batch, however many partitions it has.  It gives each
 * parameter's key too, since the other server may ignore letter case or a closing
 * blank.
 */
static void
add_up_partitions(ViewRows *rows, IdList ids)
{
	ReadQuery query = {.planning = PLAN_BY_INDEX,
					   .only = {"PARTITIONS", "TBL_ID", ids}};
	char *columns = rows->needs & WITH(DATES) ? "{PARTITIONS.PART_NAME}" : "NULL";
	char *joins = "";

	columns = psprintf("{PARTITIONS.TBL_ID}, %s, {PARTITIONS.CREATE_TIME}", columns);
	for (int i = 0; i < (int) lengthof(figure_keys); i++)
	{
		const char *x = psprintf("x%d.{PARTITION_PARAMS", i);

		if (!(rows->needs & figure_keys[i].needs))
			continue;
		columns = psprintf("%s, %s.PARAM_KEY}, %s.PARAM_VALUE}", columns, x, x);
		joins = psprintf("%s LEFT JOIN {PARTITION_PARAMS} x%d ON %s.PARAM_KEY} = '%s'"
						 " AND %s.PART_ID} = p.{PARTITIONS.PART_ID}",
						 joins, i, x, figure_keys[i].key, x);
	}
	query.template = psprintf("SELECT %s FROM {PARTITIONS} p%s", columns, joins);
	query_run(rows->batch.metastore, &query, add_to_totals, rows);
}

/* Asks for all of these parts before it waits for any. */
static void
fetch_parts(ViewRows *rows, Need first, Need last)
{
	int count = rows->batch.end - rows->batch.start;
	IdList *owners = palloc0(lengthof(parts) * sizeof(IdList));
	Fetched *fetched[lengthof(parts)];

	for (Need part = first; part <= last; part++)
	{
		for (int i = 0; i < count && (rows->needs & WITH(part)); i++)
			id_list_add(&owners[part], owner_id(&rows->objects[i], part));
		fetched[part] = fetch_rows(&rows->batch, &parts[part], &owners[part]);
	}
	for (Object *object = rows->objects; object < rows->objects + count; object++)
		for (Need part = first; part <= last; part++)
			object->parts[part] = fetched_rows(fetched[part], owner_id(object, part));
}

static void
fetch_objects(void *state)
{
	ViewRows *rows = state;
	int count = rows->batch.end - rows->batch.start;
	Object *objects = rows->objects = palloc0(count * sizeof(Object));
	IdList ids = {0};

	for (int i = 0; i < count; i++)
		objects[i].entry = list_nth(rows->entries, rows->batch.start + i);
	fetch_parts(rows, DATABASE, BUCKETS);
	fetch_parts(rows, SERDE, COLUMNS);

	rows->by_id = dict_create();
	for (int i = 0; i < count && batch_await(&rows->batch); i++)
	{
		assemble_table(rows, &objects[i]);
		id_list_add(&ids, objects[i].entry->stored.id);
		dict_put_id(rows->by_id, objects[i].entry->stored.id, &objects[i]);
	}
	if (!batch_await(&rows->batch) || !(rows->needs & WITH(COUNT)))
		return;
	id_list_sort(&ids);
	add_up_partitions(rows, ids);
}

/*
 * The views
 */

static bool
next_only_row(ViewRows *rows)
{
	return rows->row == 0;
}

static void
put_database(ViewRows *rows)
{
	const Object *database = rows->object;

	for (int i = DB_OWNER; i <= DB_MANAGED_LOCATION; i++)
		PUT_MASKED(WITH(DATABASE), text_of(database, DATABASE, i));
	PUT_POINTER(
		JSONBOID, WITH(DATABASE_PARAMS),
		shown_parameters(rows, rows_to_params(database->parts[DATABASE_PARAMS])));
}

static void
put_table(ViewRows *rows)
{
	const Object *table = rows->object;
	const TableInfo *info = &table->info;
	const char *text = text_of(table, TABLE, ORIGINAL_TEXT);
	int buckets = engine_bucket_count(info->params, number_of(table, SD, NUM_BUCKETS));
	TableSummary sums;

	summary_set_totals(&sums, table->totals, info);
	PUT_TEXT(0, table->entry->stored.type);
	PUT_MASKED(WITH(TABLE), text_of(table, TABLE, OWNER));
	PUT_MASKED(WITH(TABLE) | WITH(PARAMS), engine_comment(info->params, text));
	PUT_MASKED(KIND,
			   chars_equal(table->entry->stored.type, "VIRTUAL_VIEW")
				   ? NULL
				   : file_format_name(info->params, text_of(table, SD, INPUT_FORMAT),
									  text_of(table, SERDE, 0)));
	PUT_MASKED(ROOT, info->root);
	PUT_NUMBER(BOOLOID, WITH(PARAMS),
			   (table_kinds(info, NULL) & TABLE_IS_TRANSACTIONAL) != 0);
	PUT_POINTER(TEXTARRAYOID, WITH(KEYS),
				view_lower_names(rows_to_strings(table->parts[KEYS], LIST_ITEM)));
	PUT_POINTER(TEXTARRAYOID, WITH(KEYS) | WITH(PARAMS),
				DatumGetPointer(strings_to_array(info->key_types, info->nkeys)));
	PUT_NUMBER(TIMESTAMPTZOID, WITH(TABLE), number_of(table, TABLE, CREATE_TIME));
	PUT_NUMBER(TIMESTAMPTZOID, TOTAL(LAST_CHANGE), sums.last_change);
	PUT_NUMBER(INT8OID, TOTAL(COUNT), sums.partitions);
	PUT_POINTER(DATEOID, TOTAL(DATES),
				rows->has_dates ? &rows->reading.dates.first : NULL);
	PUT_POINTER(DATEOID, TOTAL(DATES),
				rows->has_dates ? &rows->reading.dates.last : NULL);
	PUT_NUMBER(INT8OID, FIGURE(FILES), sums.files);
	PUT_POINTER(NUMERICOID, FIGURE(ROWS), sums.rows);
	PUT_POINTER(NUMERICOID, FIGURE(BYTES), sums.bytes);
	PUT_MASKED(
		WITH(TABLE),
		engine_query(text != NULL ? text : text_of(table, TABLE, EXPANDED_TEXT)));
	PUT_POINTER(JSONBOID, WITH(PARAMS), shown_parameters(rows, info->params));
	PUT_MASKED(WITH(SD) | WITH(SERDE), text_of(table, SERDE, 0));
	PUT_NUMBER(INT4OID, WITH(SD) | WITH(PARAMS), buckets > 0 ? buckets : NO_STATISTIC);
	PUT_POINTER(TEXTARRAYOID, WITH(BUCKETS) | WITH(PARAMS),
				view_lower_names(engine_bucket_columns(
					info->params, rows_to_strings(table->parts[BUCKETS], LIST_ITEM))));
}

/* As :has_engine_schema in views.sql. */
static bool
has_engine_schema(const Object *table)
{
	Params stored = rows_to_params(table->parts[PARAMS]);
	const char *text = text_of(table, TABLE, ORIGINAL_TEXT);
	const char *provider =
		params_get(stored, chars_equal(table->entry->stored.type, "VIRTUAL_VIEW")
							   ? "spark.sql.create.version"
							   : PROVIDER_PARAM);

	return (provider != NULL && !chars_same_name(provider, "hive")) ||
		   params_find(stored, "flink.schema.0.name") != NULL ||
		   engine_is_trino_view(text);
}

static bool
has_item(Rows items, const char *name, bool (*is_same)(const char *, const char *))
{
	for (int i = 0; i < items.count && name != NULL; i++)
	{
		const char *item = rows_at(items, i)[LIST_ITEM].text;

		if (item != NULL && is_same(item, name))
			return true;
	}
	return false;
}

/* As :data_columns and :key_columns in views.sql. */
static List *
stored_columns(const Rows *stored, Need part)
{
	List *columns = NIL;

	for (int i = 0; i < stored[part].count; i++)
	{
		const Cell *row = rows_at(stored[part], i);
		Column column = {row[LIST_ITEM].text, row[ITEM_TYPE].text,
						 row[ITEM_COMMENT].text};
		int64 index = row[LIST_INDEX].number;
		int first = part == KEYS ? stored[COLUMNS].count + 1 : 1;

		CHECK_FOR_INTERRUPTS();
		if (part != KEYS || !has_item(stored[COLUMNS], column.name, chars_equal))
			columns = lappend(columns, make_struct(ViewColumn, column, part == KEYS,
												   index >= 0 && index <= 1000000
													   ? first + index
													   : NO_STATISTIC));
	}
	return columns;
}

static bool
next_column(ViewRows *rows)
{
	const Object *table = rows->object;

	if (rows->row > 0)
		return rows->row < list_length(rows->columns);
	rows->columns = NIL;
	if (!(rows->has_engine_schema = has_engine_schema(table)))
		rows->columns = list_concat(stored_columns(table->parts, COLUMNS),
									stored_columns(table->parts, KEYS));
	else
		foreach_ptr(const EngineColumn, it,
					engine_columns(&table->info, text_of(table, TABLE, ORIGINAL_TEXT)))
			rows->columns =
				lappend(rows->columns, make_struct(ViewColumn, it->column, it->is_key,
												   list_length(rows->columns) + 1));
	return rows->columns != NIL;
}

/* Before Hive 4, DESCRIBE asks the CSV serde, which reads each column as a string. */
static bool
reads_strings(const ViewRows *rows)
{
	return chars_equal(text_of(rows->object, SERDE, 0),
					   "org.apache.hadoop.hive.serde2.OpenCSVSerde") &&
		   metastore_hive_version(rows->batch.metastore) < 4;
}

static void
put_column(ViewRows *rows)
{
	const ViewColumn *it =
		rows->is_dry_run ? &(ViewColumn){0} : list_nth(rows->columns, rows->row);

	rows->needs |= WITH(TABLE) | WITH(PARAMS) | WITH(KEYS) | WITH(SD) | WITH(COLUMNS);
	PUT_TEXT(0, chars_lower_or_null(it->column.name));
	PUT_NUMBER(INT4OID, 0, it->ordinal);
	PUT_TEXT(WITH(SERDE),
			 !it->is_key && reads_strings(rows) ? "string" : it->column.type);
	PUT_MASKED(0, it->column.comment);
	PUT_NUMBER(BOOLOID, 0, it->is_key);
	PUT_NUMBER(
		BOOLOID, WITH(SKEWED),
		!it->is_key && !rows->has_engine_schema &&
			has_item(rows->object->parts[SKEWED], it->column.name, chars_same_name));
}

/* The reader is told of no keys, so that it lists any table, however many it has. */
static bool
next_partition(ViewRows *rows)
{
	if (rows->row == 0)
	{
		MetastoreTable *table = palloc0(sizeof(MetastoreTable));

		table->table_id = rows->object->entry->stored.id;
		rows->partitions = partition_walk_open(rows->walk, rows->position, table,
											   (rows->needs & (WITH(0) - 1)) |
												   PARTITION_EVEN_IF_DAMAGED);
	}
	return (rows->partition = rows->partitions->next(rows->partitions)) != NULL;
}

static const DateADT *
date_of(const ViewRows *rows, const char *name, DateSpan *span)
{
	NameLevel levels[MAX_PARTITION_KEYS];

	if (!rows->has_dates || name == NULL ||
		!date_reading_span(&rows->reading, levels, name_parse_stored(name, levels),
						   span))
		return NULL;
	return &span->first;
}

static void
put_partition(ViewRows *rows)
{
	const Object *table = rows->object;
	const Partition *partition = rows->partition;
	const char *name = NULL;
	Statistics figures = {0};
	DateSpan span;

	if (!rows->is_dry_run && metastore_partition_damage(rows->partitions).name == NULL)
		name = partition->name;
	if (!rows->is_dry_run && (rows->needs & PARTITION_PARAMS))
		figures = partition_figures(rows, table, *partition, &(bool){false});
	PUT_TEXT(0, secrets_mask_partition_name(name));
	PUT_POINTER(TEXTARRAYOID, 0, view_part_values(name));
	PUT_POINTER(DATEOID, TOTAL(DATES), date_of(rows, name, &span));
	PUT_MASKED(PARTITION_LOCATION | PARTITION_UNRESOLVED, partition->location);
	PUT_MASKED(KIND | PARTITION_CLASSES,
			   partition_format(&table->info, table->open_format, rows->partitions));
	PUT_NUMBER(TIMESTAMPTZOID, PARTITION_TIMES, partition->create_time);
	PUT_NUMBER(TIMESTAMPTZOID, KIND | STORED_PARAMS | PARTITION_TIMES,
			   figures.last_change);
	PUT_NUMBER(INT8OID, KIND | STORED_PARAMS, figures.files);
	PUT_NUMBER(INT8OID, KIND | STORED_PARAMS, figures.rows);
	PUT_NUMBER(INT8OID, KIND | STORED_PARAMS, figures.bytes);
	PUT_POINTER(JSONBOID, STORED_PARAMS, shown_parameters(rows, partition->params));
}

const ViewKind *
view_kind(Oid foreign_table)
{
	static const ViewKind kinds[] = {
		{"databases", 2, 1, put_database, next_only_row},
		{"tables", 3, 1, put_table, next_only_row},
		{"columns", 3, 20, put_column, next_column},
		{"partitions", 3, 100, put_partition, next_partition}};
	const char *name = remote_option(GetForeignTable(foreign_table)->options, "view");

	for (size_t i = 0; i < lengthof(kinds); i++)
	{
		if (chars_equal(name, kinds[i].name))
			return &kinds[i];
	}
	ereport(
		ERROR, errcode(ERRCODE_FDW_TABLE_NOT_FOUND),
		errmsg(
			"this wrapper serves only the foreign tables that create_views() makes"));
}

ViewRows *
view_rows_open(Metastore *metastore, ScanState *scan, ColumnSet wanted,
			   ExprState *filter, const char *const *names)
{
	ViewRows *rows = make_struct(
		ViewRows, view_kind(RelationGetRelid(scan->ss_currentRelation)), scan, wanted,
		.filter = filter, .store = {metastore}, .position = -1);

	if (metastore->ops->locate_large_objects(metastore, "TABLE_PARAMS") ==
		LARGE_OBJECTS_HERE)
		rows->store.limit = OID_MAX;
	rows->object_context = context_create("skewprune view's object");

	/* A dry run on a blank object finds out what the wanted columns need. */
	rows->is_dry_run = true;
	rows->object = &(Object){.entry = &(Entry){.names = {NULL}}, .info.table_name = ""};
	store_row(rows, rows->kind->put_columns);
	rows->is_dry_run = false;
	rows->object = NULL;

	batch_init(&rows->batch, metastore, BATCH_BYTES);
	rows->batch.hides_cut_text = true;

	/* One table may have a million partitions to add up, which a LIMIT may not want. */
	if (rows->needs & WITH(COUNT))
		rows->batch.capacity = 1;
	list_entries(rows, names);
	rows->walk = partition_walk_create(metastore, rows->entries);
	return rows;
}

TupleTableSlot *
view_rows_next(ViewRows *rows)
{
	MemoryContext caller = MemoryContextSwitchTo(rows->object_context);

	for (rows->row++; rows->object == NULL || !rows->kind->next(rows); rows->row = 0)
	{
		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(rows->object_context);
		rows->object = NULL;
		if (rows->position + 1 == list_length(rows->entries))
			break;
		if (++rows->position == rows->batch.end)
			batch_read(&rows->batch, rows->position, list_length(rows->entries),
					   fetch_objects, rows);
		rows->object = &rows->objects[rows->position - rows->batch.start];
		rows->has_dates =
			rows->object->survey != NULL && rows->object->open_format == NULL &&
			date_survey_reading(rows->object->survey, &rows->reading) == NULL;
	}
	MemoryContextSwitchTo(caller);
	return rows->object != NULL ? store_row(rows, rows->kind->put_columns)
								: ExecClearTuple(rows->scan->ss_ScanTupleSlot);
}
