/*
 * metastore.c
 *	  What all back ends share: finding names, expanding templates, and decoding rows.
 *
 * The version that a metastore declares is not trusted, and imports rename and
 * retype things, so everything is looked up by name.  Hive spells its names in
 * upper case; an import may have folded them to lower case.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/namespace.h"
#include "common/shortest_dec.h"
#include "storage/proc.h"
#include "utils/guc.h"
#include "utils/snapmgr.h"
#include "lib/qunique.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "base/attempt.h"
#include "base/chars.h"
#include "metastore/local.h"
#include "metastore/remote.h"

char *metastore_setting = NULL;

void
metastore_refuse_ambiguity(const char *name)
{
	ereport(
		ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
		errmsg("\"%s\" cannot be the name of both a schema and a metastore's server",
			   name),
		errhint("Give one of them another name."));
}

static Metastore *
open_by_name(const char *name, bool missing_ok)
{
	ForeignServer *server = remote_find_server(name);

	if (server == NULL)
		return local_open(name, missing_ok);
	if (OidIsValid(get_namespace_oid(name, true)))
		metastore_refuse_ambiguity(name);
	return remote_open(server, GetUserId(), missing_ok);
}

Metastore *
metastore_open(const char *schema)
{
	return open_by_name(schema != NULL ? schema : metastore_setting, false);
}

Metastore *
metastore_open_if_readable(const char *schema)
{
	return open_by_name(schema != NULL ? schema : metastore_setting, true);
}

void
metastore_init(Metastore *metastore, const MetastoreOps *ops, const char *name)
{
	*metastore = (Metastore){ops, CurrentMemoryContext, pstrdup(name),
							 .descriptions = dict_create(), .odd_names = dict_create()};
}

const char *
metastore_schema(const Metastore *metastore)
{
	return metastore->schema;
}

/*
 * Descriptions
 */

const TableDescription *
metastore_describe(Metastore *metastore, const char *table, bool missing_ok)
{
	const TableDescription *description = dict_get(metastore->descriptions, table);

	if (description == NULL && !dict_has_string(metastore->descriptions, table))
	{
		MemoryContext caller = MemoryContextSwitchTo(metastore->context);

		description = dict_put(metastore->descriptions, table,
							   metastore->ops->describe(metastore, table));
		MemoryContextSwitchTo(caller);
	}
	if (description == NULL && !missing_ok)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("the metastore in schema \"%s\" lacks the table \"%s\"",
					   metastore->schema, table),
				errhint("Restore or import all of Hive's tables."));
	return description;
}

const ColumnDescription *
metastore_describe_column(Metastore *metastore, const char *table, const char *column,
						  bool missing_ok)
{
	const TableDescription *described =
		metastore_describe(metastore, table, missing_ok);
	const ColumnDescription *found = NULL;

	foreach_ptr(const ColumnDescription, candidate,
				described != NULL ? described->columns : NIL)
	{
		if (pg_strcasecmp(candidate->name, column) != 0)
			continue;
		found = candidate;
		if (strcmp(candidate->name, column) == 0)
			break;
	}
	if (found == NULL && !missing_ok)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("the metastore in schema \"%s\" lacks the column \"%s\" of "
					   "table \"%s\"",
					   metastore->schema, column, table));
	return found;
}

bool
metastore_has_table(Metastore *metastore, const char *table)
{
	return metastore_describe(metastore, table, true) != NULL;
}

bool
metastore_table_is_empty(Metastore *metastore, const char *table)
{
	return metastore_describe(metastore, table, false)->is_readable &&
		   metastore->ops->table_bytes(metastore, table) == 0;
}

bool
metastore_has_column(Metastore *metastore, const char *table, const char *column)
{
	return metastore_describe_column(metastore, table, column, true) != NULL;
}

int
metastore_hive_version(Metastore *metastore)
{
	if (metastore_has_column(metastore, "DBS", "DB_MANAGED_LOCATION_URI"))
		return 4;
	if (metastore_has_column(metastore, "DBS", "CTLG_NAME"))
		return 3;
	return metastore_has_column(metastore, "TBLS", "IS_REWRITE_ENABLED") ? 2 : 1;
}

bool
metastore_has_index(Metastore *metastore, const char *table, const char *first,
					const char *second)
{
	const ColumnDescription *column =
		metastore_describe_column(metastore, table, first, false);

	if (second == NULL)
		return column->leads_index;
	return list_member_ptr(column->unique_with,
						   metastore_describe_column(metastore, table, second, false));
}

/*
 * Ids
 */

#define ST_SORT sort_numbers
#define ST_ELEMENT_TYPE int64
#define ST_COMPARE(a, b) numbers_compare(*(a), *(b))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* An empty array may be NULL, on which the template would do arithmetic. */
void
numbers_sort(int64 *data, size_t n)
{
	if (n > 1)
		sort_numbers(data, n);
}

int
numbers_search(const int64 *numbers, int count, int64 sought)
{
	int low = 0;
	int high = count;

	while (low < high)
	{
		int middle = low + (high - low) / 2;

		if (numbers[middle] < sought)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void
id_list_add(IdList *list, int64 id)
{
	if (id != NULL_NUMBER)
		*array_push(list->items, list->count) = id;
}

static int
compare_ids(const void *a, const void *b)
{
	return numbers_compare(*(const int64 *) a, *(const int64 *) b);
}

void
id_list_sort(IdList *list)
{
	if (list->count < 2)
		return;
	numbers_sort(list->items, list->count);
	list->count = (int) qunique(list->items, list->count, sizeof(int64), compare_ids);
}

IdList
id_list_sorted_copy(IdList list)
{
	Size size = sizeof(int64) * list.count;

	if (size > 0)
		list.items = memcpy(palloc(size), list.items, size);
	id_list_sort(&list);
	return list;
}

int
id_list_find(IdList list, int64 id)
{
	int position = numbers_search(list.items, list.count, id);

	return position < list.count && list.items[position] == id ? position : -1;
}

bool
id_list_has(IdList list, int64 id)
{
	return id_list_find(list, id) >= 0;
}

bool
id_list_is_dense(IdList list, int step)
{
	uint64 span = (uint64) list.items[list.count - 1] - (uint64) list.items[0];

	return span < (uint64) list.count * step;
}

/*
 * Queries
 */

/* The SQL for the text between a pair of braces, which it overwrites. */
static const char *
expand_name(Metastore *metastore, char *table)
{
	char *column = strchr(table, '.');
	char *mark = strchr(table, '?');
	const ColumnDescription *described;

	if (column == NULL)
		return metastore_describe(metastore, table, false)->sql;
	*column++ = '\0';
	if (mark != NULL)
		*mark = '\0';
	described = metastore_describe_column(metastore, table, column, mark != NULL);
	return described != NULL ? described->sql : "NULL";
}

char *
metastore_sql(Metastore *metastore, const char *template)
{
	StringInfoData sql;
	const char *open;

	initStringInfo(&sql);
	while ((open = strchr(template, '{')) != NULL)
	{
		const char *close = strchr(open, '}');

		if (close == NULL)
			elog(ERROR, "unclosed brace in query template");
		appendBinaryStringInfo(&sql, template, (int) (open - template));
		appendStringInfoString(
			&sql, expand_name(metastore, pnstrdup(open + 1, close - open - 1)));
		template = close + 1;
	}
	appendStringInfoString(&sql, template);
	return sql.data;
}

bool
query_run(Metastore *metastore, const ReadQuery *query, RowHandler handler, void *state)
{
	if (query->only.table != NULL && query->only.ids.count == 0)
		return true;
	return metastore->ops->select(metastore, query, handler, state);
}

void
query_await(Metastore *metastore)
{
	if (metastore->ops->await != NULL)
		metastore->ops->await(metastore);
}

static bool
stop_at_first_row(TupleTableSlot *row, void *state)
{
	return false;
}

bool
query_has_rows(Metastore *metastore, const ReadQuery *query)
{
	ReadQuery first = *query;

	first.max_rows = query->order_by == NULL;
	return !query_run(metastore, &first, stop_at_first_row, NULL);
}

bool
query_keep_number(TupleTableSlot *row, void *number)
{
	*(int64 *) number = query_number(row, 0);
	return true;
}

bool
query_keep_text(TupleTableSlot *row, void *text)
{
	*(const char **) text = query_string(row, 0);
	return true;
}

int64
query_value(Metastore *metastore, const ReadQuery *query)
{
	int64 number = NULL_NUMBER;

	query_run(metastore, query, query_keep_number, &number);
	return number;
}

typedef struct IdCollector
{
	MemoryContext context;
	IdList *ids;
} IdCollector;

static bool
collect_id(TupleTableSlot *row, void *state)
{
	IdCollector *collector = state;
	IdList *ids = collector->ids;
	int64 id = query_number(row, 0);
	MemoryContext caller = MemoryContextSwitchTo(collector->context);

	if (ids->count == 0 || ids->items[ids->count - 1] != id)
		id_list_add(ids, id);
	MemoryContextSwitchTo(caller);
	return true;
}

void
query_add_ids(Metastore *metastore, const ReadQuery *query, IdList *ids)
{
	IdCollector collector = {CurrentMemoryContext, ids};

	query_run(metastore, query, collect_id, &collector);
	id_list_sort(ids);
}

typedef struct RowCounts
{
	IdList ids;
	int64 *counts; /* for each of those */
} RowCounts;

static bool
add_count(TupleTableSlot *row, void *state)
{
	RowCounts *result = state;
	int position = id_list_find(result->ids, query_number(row, 0));

	if (position >= 0)
		result->counts[position] += query_number(row, 1);
	return true;
}

int64 *
metastore_count_rows(Metastore *metastore, IdFilter filter, int64 limit)
{
	RowCounts result = {filter.ids, palloc0(filter.ids.count * sizeof(int64))};

	if (filter.ids.count > 0)
		metastore->ops->count(metastore, filter, limit, add_count, &result);
	return result.counts;
}

/*
 * Transactions
 */

/*
 * Hive fetches ids on a second connection, so the server cannot see a deadlock
 * between Hive and us.  Only a timeout ends it.  This one applies unless the
 * user has set another.
 */
#define DEFAULT_LOCK_TIMEOUT "5s"

int
metastore_begin_write(Metastore *metastore)
{
	int level = NewGUCNestLevel();

	metastore->write_transactions++;
	if (metastore->ops->begin_write != NULL)
		metastore->ops->begin_write(metastore);
	if (LockTimeout == 0)
		metastore_set_option("lock_timeout", DEFAULT_LOCK_TIMEOUT);
	CommandCounterIncrement();
	PushActiveSnapshot(GetTransactionSnapshot());
	return level;
}

void
metastore_end_write(int level)
{
	PopActiveSnapshot();
	AtEOXact_GUC(true, level);
}

void
metastore_commit(void)
{
	if (SPI_connect_ext(SPI_OPT_NONATOMIC) != SPI_OK_CONNECT)
		elog(ERROR, "SPI_connect failed");
	SPI_commit();
	SPI_start_transaction();
	SPI_finish();
}

void
metastore_renew_snapshot(void)
{
	PopActiveSnapshot();
	CommandCounterIncrement();
	PushActiveSnapshot(GetTransactionSnapshot());
}

ErrorData *
metastore_try(void (*function)(void *argument), void *argument, int lock_wait_ms)
{
	int level = NewGUCNestLevel();
	ErrorData *error;

	if (LockTimeout > lock_wait_ms)
		metastore_set_option("lock_timeout", psprintf("%d", lock_wait_ms));
	error = attempt(function, argument);
	AtEOXact_GUC(true, level);
	return error;
}

/*
 * Rows
 */

static inline Oid
column_type(TupleTableSlot *row, int column)
{
	return TupleDescAttr(row->tts_tupleDescriptor, column)->atttypid;
}

/* The slow way, for the rarer types.  No setting may change the text of these two. */
static char *
print_column(TupleTableSlot *row, int column)
{
	Oid output;
	bool is_varlena;

	if (column_type(row, column) == FLOAT8OID)
		return double_to_shortest_decimal(DatumGetFloat8(row->tts_values[column]));
	if (column_type(row, column) == BYTEAOID)
		return psprintf("\\x%s", TextDatumGetCString(DirectFunctionCall2(
									 binary_encode, row->tts_values[column],
									 CStringGetTextDatum("hex"))));
	getTypeOutputInfo(column_type(row, column), &output, &is_varlena);
	return OidOutputFunctionCall(output, row->tts_values[column]);
}

int64
query_number(TupleTableSlot *row, int column)
{
	if (row->tts_isnull[column])
		return NULL_NUMBER;
	switch (column_type(row, column))
	{
		case INT8OID:
			return DatumGetInt64(row->tts_values[column]);
		case INT4OID:
			return DatumGetInt32(row->tts_values[column]);
		default:
			return DatumGetInt64(DirectFunctionCall1(
				int8in, CStringGetDatum(print_column(row, column))));
	}
}

/* Other databases hold a boolean as a bit, as 1 and 0, or as Y and N. */
bool
query_flag(TupleTableSlot *row, int column)
{
	const char *text;
	int length;

	if (column_type(row, column) == BOOLOID)
		return !row->tts_isnull[column] && DatumGetBool(row->tts_values[column]);
	text = query_raw_text(row, column, &length);
	return text != NULL && strpbrk(pnstrdup(text, length), "1YyTt") != NULL;
}

const char *
query_raw_text(TupleTableSlot *row, int column, int *length)
{
	Oid type = column_type(row, column);
	const char *printed;

	*length = 0;
	if (row->tts_isnull[column])
		return NULL;
	if (type == VARCHAROID || type == TEXTOID)
	{
		struct varlena *value =
			(struct varlena *) DatumGetPointer(row->tts_values[column]);

		if (VARATT_IS_COMPRESSED(value) || VARATT_IS_EXTERNAL(value))
			value = pg_detoast_datum_packed(value);
		*length = VARSIZE_ANY_EXHDR(value);
		return VARDATA_ANY(value);
	}
	printed = print_column(row, column);
	*length = (int) strlen(printed);
	return printed;
}

const char *
query_text(TupleTableSlot *row, int column, int *length)
{
	const char *text = query_raw_text(row, column, length);

	if (text != NULL && memchr(text, '\0', *length) != NULL)
		ereport(ERROR, errcode(ERRCODE_CHARACTER_NOT_IN_REPERTOIRE),
				errmsg("the metastore's text \"%s\" goes on with a zero byte",
					   chars_excerpt(text)));
	return text;
}

char *
query_string(TupleTableSlot *row, int column)
{
	int length;
	const char *text = query_text(row, column, &length);

	return text != NULL ? pnstrdup(text, length) : NULL;
}
