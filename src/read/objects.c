/*
 * objects.c
 *	  Finding databases, tables and functions by name, and reading their states.
 *
 * Names are always compared here, whatever SQL has found: a remote server may
 * ignore trailing spaces or accents.  Hive stores them in lower case, and so do we.
 * An "odd" name is one that some other program has stored otherwise.
 *
 * metastore/schema.c gives the Thrift name of each column that belongs in a
 * state, so a column that is added there is read here.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "base/chars.h"
#include "read/fetch.h"

typedef struct ObjectTable
{
	const char *name_column;
	const char *select; /* its id, its name, what it lies in, and more for a table */
	HmsTable parts;		/* the rows that make up one more member of its state */
	const char *member;
} ObjectTable;

static const ObjectTable object_tables[HMS_TABLE_COUNT] = {
	[HMS_DBS] = {"NAME", "SELECT {DBS.DB_ID}, {DBS.NAME}, {DBS.CTLG_NAME?} FROM {DBS}",
				 HMS_DATABASE_PARAMS, "parameters"},
	[HMS_TBLS] = {"TBL_NAME",
				  "SELECT {TBLS.TBL_ID}, {TBLS.TBL_NAME}, {TBLS.DB_ID}, {TBLS.SD_ID},"
				  " {TBLS.TBL_TYPE}, {TBLS.CREATE_TIME} FROM {TBLS}",
				  HMS_PARTITION_KEYS, "partitionKeys"},
	[HMS_FUNCS] =
		{"FUNC_NAME",
		 "SELECT {FUNCS.FUNC_ID}, {FUNCS.FUNC_NAME}, {FUNCS.DB_ID} FROM {FUNCS}",
		 HMS_FUNC_RU, "resourceUris"},
};

typedef struct Search
{
	Metastore *metastore;
	HmsTable table;
	const char *name;		  /* in lower case; NULL for any */
	const char *catalog_name; /* for databases */
	Dict *databases;		  /* for the others: the MetastoreObject of each DB_ID */
	int64 db_id;			  /* if there is just one of those; otherwise NULL_NUMBER */
	MemoryContext context;
	List *found;
} Search;

/* The columns of one of Hive's tables that hold fields of a state. */
typedef struct StateColumns
{
	FetchTarget target;
	const HmsColumn *columns[HMS_MAX_COLUMNS];
	int count;
	Fetched *rows; /* of the current batch */
} StateColumns;

struct StateReader
{
	Batch *batch;
	List *objects;
	StateColumns own;
	StateColumns parts; /* count is 0 if their table is missing */
};

/*
 * Names
 */

/* A key of metastore->odd_names.  That of a NULL name says that all are noted. */
static char *
odd_name_key(const Search *search, const char *name)
{
	return psprintf("%d " INT64_FORMAT "%s%s", search->table, search->db_id,
					name != NULL ? " " : "", name != NULL ? name : "");
}

static bool
handle_object(TupleTableSlot *row, void *state)
{
	Search *search = state;
	RowName stored = query_name(row, 1);
	MetastoreObject object = {query_number(row, 0),
							  .damage = stored.is_cut ? CUT_NAME_DAMAGE : NULL};
	MemoryContext caller;

	if (stored.text == NULL)
		return true;
	stored.text = pnstrdup(stored.text, stored.length);
	object.name = chars_lower(stored.text);
	object.is_odd = stored.is_cut || strcmp(stored.text, object.name) != 0;
	if (search->name != NULL && object.is_odd)
		dict_add_string(search->metastore->odd_names,
						odd_name_key(search, object.name));
	if (search->name != NULL && strcmp(object.name, search->name) != 0)
		return true;
	if (search->table == HMS_DBS)
	{
		/* Before Hive 3 there was only the default catalog. */
		const char *catalog = query_name_string(row, 2);

		if (object.id == NULL_NUMBER ||
			!chars_same_name(catalog != NULL ? catalog : DEFAULT_CATALOG,
							 search->catalog_name))
			return true;
	}
	else if ((object.database = dict_get_id(search->databases, query_number(row, 2))) ==
			 NULL)
		return true;

	caller = MemoryContextSwitchTo(search->context);
	object.name = pstrdup(object.name);
	if (search->table == HMS_TBLS)
	{
		object.sd_id = query_number(row, 3);
		object.type = query_name_string(row, 4);
		object.create_time = Max(query_number(row, 5), 0);
	}
	search->found =
		lappend(search->found, memcpy(palloc(sizeof(object)), &object, sizeof(object)));
	MemoryContextSwitchTo(caller);
	return true;
}

/*
 * Asks for the name as it is.  Returns false if it cannot: a name that Hive would not
 * allow may not exist in the character set behind a foreign table.
 */
static bool
find_exact_name(Search *search)
{
	const char *table = hms_tables[search->table].name;
	const char *name = object_tables[search->table].name_column;
	const char *column = psprintf("{%s.%s}", table, name);
	bool is_member = search->table != HMS_DBS;
	ReadQuery query = {
		psprintf("%s WHERE %s", object_tables[search->table].select,
				 is_member ? psprintf("{%s.DB_ID} = $2 AND", table) : ""),
		.arguments =
			ARGUMENTS(TEXT_ARGUMENT(search->name), NUMBER_ARGUMENT(search->db_id)),
		.may_grow = true};

	/*
	 * Without statistics a planner would as soon take the index on DB_ID alone.  So we
	 * ask for a range of names, in an order that only the right index can give.
	 */
	if (metastore_has_index(search->metastore, table, name, NULL) ||
		(is_member && metastore_has_index(search->metastore, table, "DB_ID", name)))
	{
		query.template = psprintf("%s %s BETWEEN $1 AND $1", query.template, column);
		query.order_by = psprintf("ORDER BY %s", column);
		query.planning = PLAN_BY_INDEX;
	}
	else if (search->name[strspn(search->name,
								 "abcdefghijklmnopqrstuvwxyz0123456789_")] == '\0')
		query.template = psprintf("%s %s = $1", query.template, column);
	else
		return false;
	query_run(search->metastore, &query, handle_object, search);
	return true;
}

/* Of several rows with one name, the one that find_exact_name() finds comes first. */
static int
compare_objects(const ListCell *a, const ListCell *b)
{
	const MetastoreObject *x = lfirst(a);
	const MetastoreObject *y = lfirst(b);
	int order =
		x->database != y->database ? strcmp(x->database->name, y->database->name) : 0;

	CHECK_FOR_INTERRUPTS();
	if (order == 0)
		order = strcmp(x->name, y->name);
	if (order == 0)
		order = x->is_odd - y->is_odd;
	return order != 0 ? order : numbers_compare(x->id, y->id);
}

/*
 * An odd name can be found only by reading all names.  A plan that adds thousands of
 * tables must not do that for each, so the first such reading notes the odd ones.
 */
static List *
run_search(Search search)
{
	const char *table = hms_tables[search.table].name;
	Dict *odd_names = search.metastore->odd_names;
	ReadQuery query = {object_tables[search.table].select, .may_grow = true};

	search.name = chars_lower_or_null(search.name);
	search.context = CurrentMemoryContext;
	if (search.name == NULL ||
		(search.table != HMS_DBS && search.db_id == NULL_NUMBER) ||
		!find_exact_name(&search) ||
		(search.found == NIL &&
		 (!dict_has_string(odd_names, odd_name_key(&search, NULL)) ||
		  dict_has_string(odd_names, odd_name_key(&search, search.name)))))
	{
		if (search.db_id != NULL_NUMBER)
		{
			query.only = (IdFilter){table, "DB_ID", {1, &search.db_id}};
			query.planning = PLAN_BY_INDEX;
		}
		query_run(search.metastore, &query, handle_object, &search);
		if (search.name != NULL)
			dict_add_string(odd_names, odd_name_key(&search, NULL));
	}
	list_sort(search.found, compare_objects);
	return search.found;
}

List *
list_databases(Metastore *metastore, const char *catalog_name, const char *name)
{
	return run_search((Search){metastore, HMS_DBS, name,
							   catalog_name != NULL ? catalog_name : DEFAULT_CATALOG,
							   .db_id = NULL_NUMBER});
}

List *
list_members(Metastore *metastore, HmsTable table, List *databases, const char *name)
{
	Search search = {metastore, table, name, .databases = dict_create()};

	if (databases == NIL ||
		(table == HMS_FUNCS && !metastore_has_table(metastore, "FUNCS")))
		return NIL;
	foreach_ptr(MetastoreObject, database, databases)
	{
		dict_put_id(search.databases, database->id, database);
		search.db_id = list_length(databases) == 1 ? database->id : NULL_NUMBER;
	}
	return run_search(search);
}

static int64
first_id(List *objects)
{
	return objects != NIL ? ((MetastoreObject *) linitial(objects))->id : NULL_NUMBER;
}

int64
metastore_find_database(Metastore *metastore, const char *catalog_name,
						const char *db_name)
{
	return first_id(list_databases(metastore, catalog_name, db_name));
}

int64
metastore_find_member(Metastore *metastore, HmsTable table, int64 db_id,
					  const char *name)
{
	return first_id(
		list_members(metastore, table, list_make1(&(MetastoreObject){db_id}), name));
}

/*
 * States
 */

/* Rows are sorted by their first column, so a list's index comes first. */
static void
choose_columns(StateColumns *columns, Metastore *metastore, HmsTable table)
{
	columns->target.table = table;
	if (table == HMS_PARTITION_KEYS || table == HMS_FUNC_RU)
		columns->columns[columns->count++] = hms_column(table, "INTEGER_IDX");
	for (const HmsColumn *column = hms_tables[table].columns; column->name; column++)
	{
		if (column->field != NULL &&
			metastore_has_column(metastore, hms_tables[table].name, column->name))
			columns->columns[columns->count++] = column;
	}
	for (int i = 0; i < columns->count; i++)
		columns->target.columns[i] = columns->columns[i]->name;
}

StateReader *
state_reader_create(Batch *batch, HmsTable table, List *objects)
{
	StateReader *reader = make_struct(StateReader, batch, objects);

	choose_columns(&reader->own, batch->metastore, table);
	choose_columns(&reader->parts, batch->metastore, object_tables[table].parts);
	return reader;
}

void
states_fetch(void *state)
{
	StateReader *reader = state;
	IdList ids = {0};

	for (int i = reader->batch->start; i < reader->batch->end; i++)
		id_list_add(&ids, ((MetastoreObject *) list_nth(reader->objects, i))->id);
	reader->own.rows = fetch_rows(reader->batch, &reader->own.target, &ids);

	/* An import may lack DATABASE_PARAMS, since listing partitions does not need it. */
	if (reader->parts.count > 0)
		reader->parts.rows = fetch_rows(reader->batch, &reader->parts.target, &ids);
}

const char *
states_damage(StateReader *reader, const MetastoreObject *object)
{
	const char *damage = NULL;

	fetched_rows_noting(reader->own.rows, object->id, &damage);
	if (reader->parts.count > 0)
		fetched_rows_noting(reader->parts.rows, object->id, &damage);
	return object->damage != NULL ? object->damage : damage;
}

/* Writes the fields of a row that are not NULL. */
static void
write_fields(StringInfo json, const StateColumns *columns, const Cell *row)
{
	for (int i = 0; i < columns->count; i++)
	{
		const char *field = columns->columns[i]->field;
		Oid type = hms_value_type(columns->columns[i]);

		if (field == NULL ||
			(type == TEXTOID ? row[i].text == NULL : row[i].number == NULL_NUMBER))
			continue;
		json_key(json, field);
		if (type == TEXTOID)
			json_write_string(json, row[i].text);
		else if (type == BOOLOID)
			json_write_bool(json, row[i].number);
		else
			json_write_integer(json, row[i].number);
	}
}

static void
write_parts(StringInfo json, const StateColumns *columns, Rows rows)
{
	if (columns->target.table == HMS_DATABASE_PARAMS)
	{
		json_write_raw(json, json_from_jsonb(params_to_jsonb(rows_to_params(rows))));
		return;
	}
	json_begin_array(json);
	for (int i = 0; i < rows.count; i++)
	{
		json_begin_object(json);
		write_fields(json, columns, rows_at(rows, i));
		json_end_object(json);
	}
	json_end_array(json);
}

Jsonb *
states_get(StateReader *reader, const MetastoreObject *object)
{
	StringInfo json = makeStringInfo();
	Rows own = fetched_rows(reader->own.rows, object->id);

	if (own.count == 0)
		return NULL;
	json_begin_object(json);
	write_fields(json, &reader->own, own.cells);
	if (object->database != NULL)
		json_write_string(json_key(json, "dbName"), object->database->name);
	if (reader->parts.count > 0)
		write_parts(json_key(json, object_tables[reader->own.target.table].member),
					&reader->parts, fetched_rows(reader->parts.rows, object->id));
	json_end_object(json);
	return json_to_jsonb(json->data);
}

/* Gives each object its state.  Returns those that have not been dropped meanwhile. */
static List *
read_states(Metastore *metastore, HmsTable table, List *objects)
{
	MemoryContext result = CurrentMemoryContext;
	MemoryContext reading = scratch_begin();
	Batch batch;
	StateReader *reader;
	List *kept = NIL;

	batch_init(&batch, metastore, BATCH_BYTES);
	reader = state_reader_create(&batch, table, objects);
	MemoryContextSwitchTo(result);
	foreach_ptr(MetastoreObject, object, objects)
	{
		MemoryContext scratch = scratch_begin();

		if (foreach_current_index(object) >= batch.end)
			batch_read(&batch, batch.end, list_length(objects), states_fetch, reader);
		object->state = state_copy(states_get(reader, object), result);
		scratch_end(scratch);
		object->damage = states_damage(reader, object);
		if (object->state != NULL)
			kept = lappend(kept, object);
	}
	MemoryContextDelete(reading);
	return kept;
}

List *
metastore_databases(Metastore *metastore, const char *catalog_name, const char *db_name)
{
	List *databases = read_states(metastore, HMS_DBS,
								  list_databases(metastore, catalog_name, db_name));

	foreach_ptr(MetastoreObject, database, databases)
		database->unread = databases;
	return databases;
}

List *
metastore_functions(Metastore *metastore, const MetastoreObject *database)
{
	List *databases = database->unread;
	MemoryContext caller;

	if (databases == NIL)
		return database->functions;
	caller = MemoryContextSwitchTo(GetMemoryChunkContext(databases));
	foreach_ptr(MetastoreObject, function,
				read_states(metastore, HMS_FUNCS,
							list_members(metastore, HMS_FUNCS, databases, NULL)))
		function->database->functions =
			lappend(function->database->functions, function);
	foreach_ptr(MetastoreObject, database, databases)
		database->unread = NIL;
	MemoryContextSwitchTo(caller);
	return database->functions;
}

Jsonb *
metastore_object_state(Metastore *metastore, HmsTable table, int64 id,
					   const char *db_name)
{
	MetastoreObject database = {.name = db_name};
	MetastoreObject object = {id, .database = db_name != NULL ? &database : NULL};

	read_states(metastore, table, list_make1(&object));
	if (object.damage != NULL)
		ereport(ERROR, errcode(ERRCODE_CHARACTER_NOT_IN_REPERTOIRE),
				errmsg("could not read an object of the metastore"),
				errdetail_internal("%s", object.damage));
	return object.state;
}
