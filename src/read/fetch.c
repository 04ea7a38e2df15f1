/*
 * fetch.c
 *	  Reading the rows of one of Hive's tables for a set of ids, a batch at a time.
 *
 * A partition is spread over a dozen tables.  A join would descend an index of
 * each for every partition and repeat the wide columns for every parameter.  So
 * each table is read on its own, and the rows are matched up here.  A row's
 * "owner" is the id by which it is fetched, such as the PART_ID of a parameter.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "hive/engine.h"
#include "base/bytes.h"
#include "read/fetch.h"

#define BATCH_GROWTH 8
#define SHORT_LIST_MEMBERS (4 * FIRST_BATCH_MEMBERS)
#define FIRST_REMOTE_BATCH_MEMBERS 1024

/* A batch that exceeds its budget by this much is read again with fewer members. */
#define BATCH_OVERFLOW_BYTES (3 * BATCH_BYTES)

/* However little a member takes, it counts for this much. */
#define MIN_MEMBER_BYTES 700

#define STRING_SPACE_BYTES 4096

/* Each row is its owner's position in the list, then its columns. */
struct Fetched
{
	Batch *batch;
	MemoryContext context; /* holds all of this */
	const HmsTableInfo *table;
	Oid types[HMS_MAX_COLUMNS];
	bool is_id[HMS_MAX_COLUMNS];
	IdList owners;
	int last_owner; /* the position found last */
	int stride;
	Cell *cells;
	int count;
	int allocated;
	bool ungrouped; /* did the owners come out of order? */
	int *starts;	/* each owner's first row, and the end */
	IdList cut;		/* the owners that have text with a zero byte */
	char *space;	/* unused room for strings */
	int space_left;
};

void
batch_init(Batch *batch, Metastore *metastore, Size budget)
{
	*batch = (Batch){metastore, .budget = budget, .capacity = FIRST_BATCH_MEMBERS};

	/* Over a network, rows cost less than statements. */
	if (metastore->has_latency)
	{
		batch->budget = Max(budget, WALK_BATCH_BYTES);
		batch->capacity = FIRST_REMOTE_BATCH_MEMBERS;
	}
	batch->context = context_create("skewprune metastore batch");
}

void
batch_read(Batch *batch, int start, int count, void (*fetch)(void *state), void *state)
{
	MemoryContext caller = MemoryContextSwitchTo(batch->context);

	/* A second batch would cost more than reading all of a short list. */
	if (batch->capacity == FIRST_BATCH_MEMBERS && count <= SHORT_LIST_MEMBERS)
		batch->capacity = SHORT_LIST_MEMBERS;
	do
	{
		int members = Min(batch->capacity, count - start);
		Size fit;

		MemoryContextReset(batch->context);
		batch->start = start;
		batch->end = start + members;
		batch->bytes = 0;
		batch->overflowed = false;
		batch->pending = NIL;
		fetch(state);
		fit = !batch_await(batch)
				  ? (Size) members / BATCH_GROWTH
				  : batch->budget / Max(batch->bytes / members, MIN_MEMBER_BYTES);
		batch->capacity = Max(Min((int) fit, batch->capacity * BATCH_GROWTH), 1);
	} while (batch->overflowed);
	MemoryContextSwitchTo(caller);
}

bool
batch_grow(Batch *batch, Size bytes)
{
	batch->bytes += bytes;
	batch->overflowed = batch->bytes > batch->budget + BATCH_OVERFLOW_BYTES &&
						batch->end - batch->start > 1;
	return !batch->overflowed;
}

/* Strings are many and short, so they are packed without palloc's headers. */
static const char *
keep_text(Fetched *fetched, TupleTableSlot *row, int column)
{
	int length;
	const char *text = query_raw_text(row, column, &length);
	char *copy;

	if (text == NULL)
		return NULL;
	if (memchr(text, '\0', length) != NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(fetched->context);

		if (!fetched->batch->hides_cut_text)
			id_list_add(&fetched->cut, query_number(row, 0));
		MemoryContextSwitchTo(caller);
		return NULL;
	}
	if (length >= fetched->space_left)
	{
		fetched->space_left = Max(length + 1, STRING_SPACE_BYTES);
		fetched->space = MemoryContextAlloc(fetched->context, fetched->space_left);
		fetched->batch->bytes += fetched->space_left;
	}
	copy = memcpy(fetched->space, text, length);
	copy[length] = '\0';
	fetched->space += length + 1;
	fetched->space_left -= length + 1;
	return copy;
}

/* The id's position, or -1.  Most searches are at or just after the last. */
static int
find_owner(Fetched *fetched, int64 id)
{
	IdList owners = fetched->owners;
	int position = fetched->last_owner;

	if (position + 1 < owners.count && owners.items[position + 1] <= id)
		position++;
	if (owners.items[position] > id ||
		(position + 1 < owners.count && owners.items[position + 1] <= id))
		position =
			Min(numbers_search(owners.items, owners.count, id), owners.count - 1);
	fetched->last_owner = position;
	return owners.items[position] == id ? position : -1;
}

static inline Cell *
row_at(const Fetched *fetched, int i)
{
	return fetched->cells + (Size) i * fetched->stride;
}

/* Takes rows in any order.  Returns false if the batch has outgrown its memory. */
static bool
keep_row(TupleTableSlot *row, void *state)
{
	Fetched *fetched = state;
	int owner = find_owner(fetched, query_number(row, 0));
	Batch *batch = fetched->batch;
	Size row_size = fetched->stride * sizeof(Cell);
	Cell *cells;

	if (owner < 0)
		return true;
	if (fetched->count == fetched->allocated)
	{
		if (fetched->allocated > PG_INT32_MAX / 4)
			ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("too many rows of \"%s\" belong together",
						   fetched->table->name));
		fetched->allocated *= 2;
		fetched->cells = repalloc_huge(fetched->cells, fetched->allocated * row_size);
	}
	if (fetched->count > 0 && row_at(fetched, fetched->count - 1)->number > owner)
		fetched->ungrouped = true;
	cells = row_at(fetched, fetched->count++);
	cells[0].number = owner;
	for (int i = 1; i < fetched->stride; i++)
	{
		if (fetched->types[i - 1] == TEXTOID)
			cells[i].text = keep_text(fetched, row, i);
		else if (fetched->types[i - 1] == BOOLOID && !row->tts_isnull[i])
			cells[i].number = query_flag(row, i);
		else
			cells[i].number = query_number(row, i);
	}
	return batch_grow(batch, row_size);
}

/* Looks up the target's columns, and has the query select them. */
static void
describe_target(Fetched *fetched, const FetchTarget *target, ReadQuery *query)
{
	const char *table = fetched->table->name;
	StringInfo sql = makeStringInfo();

	appendStringInfo(sql, "SELECT {%s.%s}", table, fetched->table->columns[0].name);
	fetched->stride = query->streamed_numbers = 1;
	for (int i = 0; i < HMS_MAX_COLUMNS && target->columns[i] != NULL; i++)
	{
		const HmsColumn *column = hms_column(target->table, target->columns[i]);

		fetched->types[i] = hms_value_type(column);
		fetched->is_id[i] = column->link != LINK_NONE;
		query->streamed_numbers |= (fetched->types[i] == INT8OID) << fetched->stride++;
		appendStringInfo(sql, ", {%s.%s%s}", table, column->name,
						 column->since != 0 ? "?" : "");
	}
	query->template = psprintf("%s FROM {%s}", sql->data, table);
}

/* By owner, and then by the first column.  NULL comes first. */
static inline int
compare_rows(const Cell *a, const Cell *b, const Fetched *fetched)
{
	const char *x = a[1].text;
	const char *y = b[1].text;

	if (a[0].number != b[0].number)
		return numbers_compare(a[0].number, b[0].number);
	if (fetched->types[0] != TEXTOID)
		return numbers_compare(a[1].number, b[1].number);
	if (x == NULL || y == NULL)
		return (x != NULL) - (y != NULL);
	return *x != *y ? (unsigned char) *x - (unsigned char) *y : strcmp(x, y);
}

#define ST_SORT sort_rows
#define ST_ELEMENT_TYPE_VOID
#define ST_COMPARE(a, b, fetched) \
	compare_rows((const Cell *) (a), (const Cell *) (b), fetched)
#define ST_COMPARE_ARG_TYPE const Fetched
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* Rows from an index are grouped already, and only each group needs sorting. */
static void
arrange_rows(Fetched *fetched)
{
	Size row_size = fetched->stride * sizeof(Cell);
	int nowners = fetched->owners.count;
	int end = 0;

	if (fetched->ungrouped)
		sort_rows(fetched->cells, fetched->count, row_size, fetched);
	fetched->starts =
		MemoryContextAllocHuge(fetched->context, (nowners + 1) * sizeof(int));
	for (int owner = 0; owner < nowners; owner++)
	{
		int start = fetched->starts[owner] = end;

		while (end < fetched->count && row_at(fetched, end)->number == owner)
			end++;
		if (end - start > 1)
			sort_rows(row_at(fetched, start), end - start, row_size, fetched);
	}
	fetched->starts[nowners] = end;
	id_list_sort(&fetched->cut);
}

bool
batch_await(Batch *batch)
{
	if (batch->pending != NIL)
		query_await(batch->metastore);
	foreach_ptr(Fetched, fetched, batch->pending)
		arrange_rows(fetched);
	batch->pending = NIL;
	return !batch->overflowed;
}

static inline void
await_rows(const Fetched *fetched)
{
	if (fetched->cells != NULL && fetched->starts == NULL)
		batch_await(fetched->batch);
}

Fetched *
fetch_rows(Batch *batch, const FetchTarget *target, IdList *owners)
{
	Fetched *fetched = palloc(sizeof(Fetched));
	const HmsTableInfo *table = &hms_tables[target->table];
	ReadQuery query = {.planning = PLAN_BY_INDEX, .is_deferred = true};

	id_list_sort(owners);
	*fetched = (Fetched){batch, CurrentMemoryContext, table, .owners = *owners,
						 .allocated = owners->count};

	/* Several of a descriptor's tables are empty in most metastores. */
	if (owners->count == 0 || batch->overflowed ||
		metastore_table_is_empty(batch->metastore, table->name))
		return fetched;
	describe_target(fetched, target, &query);
	query.only = (IdFilter){table->name, table->columns[0].name, *owners, true};
	fetched->cells = palloc(sizeof(Cell) * fetched->allocated * fetched->stride);
	query_run(batch->metastore, &query, keep_row, fetched);
	batch->pending = lappend(batch->pending, fetched);
	return fetched;
}

Rows
fetched_rows_noting(Fetched *fetched, int64 id, const char **damage)
{
	int owner;

	await_rows(fetched);
	owner = fetched->count > 0 ? find_owner(fetched, id) : -1;
	if (owner < 0)
		return (Rows){0};
	if (fetched->cut.count > 0 && id_list_has(fetched->cut, id))
		*damage = psprintf("%s has text with a zero byte for its %s " INT64_FORMAT
						   ", which PostgreSQL cannot hold.",
						   fetched->table->name, fetched->table->columns[0].name, id);
	return (Rows){fetched->starts[owner + 1] - fetched->starts[owner], fetched->stride,
				  row_at(fetched, fetched->starts[owner]) + 1, fetched};
}

Rows
fetched_rows(Fetched *fetched, int64 id)
{
	return fetched_rows_noting(fetched, id, &(const char *){NULL});
}

void
fetched_collect(const Fetched *fetched, int column, IdList *ids)
{
	await_rows(fetched);
	for (int i = 0; i < fetched->count; i++)
		id_list_add(ids, row_at(fetched, i)[column + 1].number);
}

/* Only a table that has lost its primary key can hold a NULL or repeated key. */
Params
rows_to_params(Rows rows)
{
	Params params = {0, rows.count > 0 ? palloc(rows.count * sizeof(KeyValue)) : NULL};

	for (int i = 0; i < rows.count; i++)
	{
		const Cell *row = rows_at(rows, i);

		if (row[0].text != NULL &&
			(params.count == 0 ||
			 strcmp(params.items[params.count - 1].key, row[0].text) != 0))
			params.items[params.count++] = (KeyValue){row[0].text, row[1].text};
	}
	return params;
}

Strings
rows_to_strings(Rows rows, int column)
{
	Strings strings = {rows.count,
					   rows.count > 0 ? palloc(rows.count * sizeof(char *)) : NULL};

	for (int i = 0; i < rows.count; i++)
		strings.items[i] = rows_at(rows, i)[column].text;
	return strings;
}

void
rows_append_key(StringInfo key, Rows rows, const char *omitted)
{
	bytes_append(key, &rows.count, sizeof(rows.count));
	for (int i = 0; i < rows.count; i++)
	{
		const Cell *row = rows_at(rows, i);

		CHECK_FOR_INTERRUPTS();
		for (int column = 0; column < rows.stride - 1; column++)
		{
			const Cell *cell = &row[column];

			if (rows.source->is_id[column])
				continue;
			if (rows.source->types[column] != TEXTOID)
				bytes_append(key, &cell->number, sizeof(int64));
			else if (cell->text == NULL || cell->text == omitted)
				bytes_append(key, cell->text == NULL ? "N" : "O", 1);
			else
			{
				bytes_append(key, "T", 1);
				bytes_append(key, cell->text, strlen(cell->text) + 1);
			}
		}
	}
}

/*
 * Parameters in large objects
 *
 * Some builds between Hive 3.1 and 4.0 map PARAM_VALUE as a CLOB.  On PostgreSQL
 * they put each value in a large object, and that object's OID in the text
 * column.  Nothing in the schema says so, and an upgraded metastore has rows of
 * both kinds, so we decide for each table or partition from its own parameters.
 *
 * Many ordinary values are numbers too.  We take the values for OIDs only if
 * every one could be an OID, and the parameters that Hive itself sets make no
 * sense otherwise.
 */

static const char *
read_object(Metastore *metastore, Oid object)
{
	const char *contents = NULL;

	metastore->ops->read_large_object(metastore, object, &contents);
	return contents;
}

static bool
all_exist(Metastore *metastore, Params params)
{
	for (int i = 0; i < params.count; i++)
		if (params.items[i].value != NULL &&
			!metastore->ops->read_large_object(
				metastore, statistics_as_oid(params.items[i].value), NULL))
			return false;
	return true;
}

const char *
large_objects_resolve(Metastore *metastore, LargeObjects where, Params params)
{
	Oid time;
	Oid files;
	bool early_time;
	bool absurd;
	bool readable;

	for (int i = 0; i < params.count; i++)
		if (params.items[i].value != NULL &&
			!OidIsValid(statistics_as_oid(params.items[i].value)))
			return NULL;

	time = statistics_as_oid(params_get(params, LAST_DDL_TIME_PARAM));
	files = statistics_as_oid(params_get(params, "numFiles"));
	early_time = OidIsValid(time) && time < BILLION;

	/*
	 * COLUMN_STATS_ACCURATE is JSON or a boolean.  An early time may be made up by
	 * a user, so it is not enough by itself where we can see that there is no such
	 * object.
	 */
	absurd = params_get(params, CLAIM_PARAM) != NULL || files >= BILLION ||
			 (early_time && (OidIsValid(files) || where == LARGE_OBJECTS_ELSEWHERE));
	readable = where == LARGE_OBJECTS_HERE && all_exist(metastore, params);

	/* An OID above a billion looks like a time, so see whether its object holds one. */
	if (!absurd &&
		!(readable &&
		  (OidIsValid(time) ? statistics_as_oid(read_object(metastore, time)) >= BILLION
							: OidIsValid(files))))
		return NULL;

	for (int i = 0; i < params.count; i++)
		if (params.items[i].value != NULL)
			params.items[i].value =
				readable
					? read_object(metastore, statistics_as_oid(params.items[i].value))
					: NULL;
	if (readable)
		return NULL;
	return where == LARGE_OBJECTS_ELSEWHERE
			   ? "Its parameters are stored as large objects, which cannot be read through a foreign table or a view."
			   : "Its parameters are stored as large objects, which this database lacks.";
}
