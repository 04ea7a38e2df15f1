/*
 * attachments.c
 *	  Reading the column statistics, constraints, grants and roles of a metastore.
 *
 * These rows are "attachments": each hangs from an "owner", which is a partition, a
 * table, a database or the whole metastore.  We hold them without ids and positions, so
 * that they mean the same in any metastore.  metastore/schema.c says which columns
 * those are, and which names are looked up in their place.
 *
 * A foreign key hangs from both of its tables, since it goes with either.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/chars.h"
#include "read/fetch.h"

/* The columns of a query that precede the values. */
/* clang-format off */
enum {ROW_ID, ROW_OWNER, ROW_OTHER_OWNER, ROW_VALUES};
/* clang-format on */

struct FetchedAttachments
{
	MemoryContext context;
	Batch *batch;	/* or NULL */
	HmsTable table; /* in a copy that a query's handler gets */
	IdList owners;
	List **rows; /* of each */
};

const char *
attachment_value(const Attachment *row, const char *column)
{
	return row->values[hms_column(row->table, column) - hms_tables[row->table].columns];
}

/* Like: TAB_COL_STATS ["price",null].  What an older Hive implies counts as null. */
static const char *
make_key(const Attachment *row)
{
	const HmsTableInfo *table = &hms_tables[row->table];
	StringInfoData values;
	char *key;

	initStringInfo(&values);
	json_begin_array(&values);
	for (int i = 0; table->columns[i].name != NULL; i++)
	{
		if (table->columns[i].use == ATTACHED_KEY)
			json_write_string(&values,
							  chars_equal(row->values[i], table->columns[i].implied)
								  ? NULL
								  : row->values[i]);
	}
	json_end_array(&values);
	key = psprintf("%s %s", table->name, values.data);
	pfree(values.data);
	return key;
}

static int
compare_keys(const void *a, const void *b)
{
	const Attachment *x = lfirst((const ListCell *) a);
	const Attachment *y = lfirst((const ListCell *) b);

	CHECK_FOR_INTERRUPTS();
	return x->table != y->table ? (int) x->table - (int) y->table
								: strcmp(x->key, y->key);
}

static int
compare_newest_first(const ListCell *a, const ListCell *b)
{
	int order = compare_keys(a, b);

	return order != 0 ? order
					  : numbers_compare(((Attachment *) lfirst(b))->id,
										((Attachment *) lfirst(a))->id);
}

/* No unique key keeps Hive from storing a row twice.  The newest stands for all. */
List *
attachments_sort(List *rows)
{
	List *distinct = NIL;
	Attachment *previous = NULL;

	list_sort(rows, compare_newest_first);
	foreach_ptr(Attachment, row, rows)
	{
		if (previous != NULL && strcmp(previous->key, row->key) == 0)
			previous->duplicate = row;
		else
			distinct = lappend(distinct, row);
		previous = row;
	}
	return distinct;
}

Attachment *
attachments_find(List *rows, Attachment *like)
{
	ListCell *cell = rows != NIL ? bsearch(&list_make_ptr_cell(like), rows->elements,
										   rows->length, sizeof(ListCell), compare_keys)
								 : NULL;

	return cell != NULL ? lfirst(cell) : NULL;
}

bool
attachment_equal(const Attachment *a, const Attachment *b)
{
	for (int i = 0; a != NULL && b != NULL && i < HMS_MAX_COLUMNS; i++)
	{
		if (!chars_equal(a->values[i], b->values[i]))
			return false;
	}
	return a != NULL && b != NULL ? a->table == b->table : a == b;
}

bool
attachments_equal(List *a, List *b)
{
	ListCell *x;
	ListCell *y;

	forboth(x, a, y, b)
	{
		if (!attachment_equal(lfirst(x), lfirst(y)))
			return false;
	}
	return list_length(a) == list_length(b);
}

/*
 * JSON
 */

void
attachments_write_json(StringInfo out, List *rows)
{
	const HmsTableInfo *table = NULL;

	json_begin_object(out);
	foreach_ptr(const Attachment, row, rows)
	{
		if (table != &hms_tables[row->table])
		{
			if (table != NULL)
				json_end_array(out);
			table = &hms_tables[row->table];
			json_begin_array(json_key(out, table->name));
		}
		json_begin_object(out);
		for (int i = 0; i < HMS_MAX_COLUMNS; i++)
		{
			if (row->values[i] != NULL)
				json_write_string(json_key(out, table->columns[i].name),
								  row->values[i]);
		}
		json_end_object(out);
	}
	if (table != NULL)
		json_end_array(out);
	json_end_object(out);
}

Jsonb *
state_with_attachments(Jsonb *state, List *rows)
{
	StringInfo json;

	if (rows == NIL)
		return state;
	json = makeStringInfo();
	attachments_write_json(json, rows);
	return state_with(state, ATTACHMENTS_MEMBER, json_to_jsonb(json->data));
}

void
attachments_collect(StringInfo json, const Partition *partition)
{
	if (partition->attachments == NIL)
		return;
	if (json->len == 0)
		json_begin_object(json);
	attachments_write_json(json_key(json, partition->name), partition->attachments);
}

Jsonb *
state_with_collected(Jsonb *state, StringInfo json)
{
	if (json->len == 0)
		return state;
	json_end_object(json);
	return state_with(state != NULL ? state : json_to_jsonb("{}"), ATTACHMENTS_MEMBER,
					  json_to_jsonb(json->data));
}

static void __attribute__((noreturn)) refuse_member(const char *name)
{
	ereport(
		ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		errmsg("an object's \"" ATTACHMENTS_MEMBER "\" cannot have the member \"%s\"",
			   chars_excerpt(name)),
		errhint(
			"Their members are Hive's tables that hang from such an object, and the columns of those, without ids."));
}

static Attachment *
row_from_json(HmsTable table, Params members)
{
	const HmsColumn *columns = hms_tables[table].columns;
	Attachment *row = palloc0(sizeof(Attachment));

	row->table = table;
	for (int m = 0; m < members.count; m++)
	{
		int i = 0;

		while (columns[i].name != NULL &&
			   strcmp(columns[i].name, members.items[m].key) != 0)
			i++;
		if (columns[i].use == NOT_ATTACHED)
			refuse_member(members.items[m].key);
		row->values[i] = members.items[m].value;
	}
	row->key = make_key(row);
	return row;
}

List *
state_attachments(Jsonb *state, const char *member, HmsTable owner)
{
	Jsonb *tables = state_object(state, member);
	List *rows = NIL;
	ListCell *name;
	ListCell *cell;

	foreach(name, tables != NULL ? state_keys(tables) : NIL)
	{
		HmsTable table = hms_attached_table(lfirst(name));

		/* A plan has no step for the whole metastore, so a database's stands in. */
		if (table == HMS_TABLE_COUNT ||
			(hms_tables[table].owner == HMS_WHOLE ? HMS_DBS
												  : hms_tables[table].owner) != owner)
			refuse_member(lfirst(name));
		foreach(cell, state_list(tables, lfirst(name)))
			rows = lappend(rows, row_from_json(table, params_from_jsonb(lfirst(cell))));
	}
	return attachments_sort(rows);
}

/*
 * Reading
 */

bool
attachments_are_readable(Metastore *metastore, HmsTable table)
{
	const TableDescription *found =
		metastore_describe(metastore, hms_tables[table].name, true);

	return found != NULL && found->is_readable &&
		   (table != HMS_ROLE_MAP || attachments_are_readable(metastore, HMS_ROLES));
}

/* Adds the row to one of its owners, if that was asked for.  Returns its size. */
static Size
add_row(FetchedAttachments *fetched, TupleTableSlot *slot, int64 owner_id)
{
	const HmsColumn *columns = hms_tables[fetched->table].columns;
	int owner = id_list_find(fetched->owners, owner_id);
	Size bytes = 2 * sizeof(Attachment); /* with its key and palloc's headers */
	Attachment *row;

	if (owner < 0)
		return 0;
	row = make_struct(Attachment, fetched->table, query_number(slot, ROW_ID), owner_id);
	for (int i = 0, selected = ROW_VALUES; columns[i].name != NULL; i++)
	{
		if (columns[i].use != NOT_ATTACHED &&
			(row->values[i] = query_string(slot, selected++)) != NULL)
			bytes += 2 * strlen(row->values[i]);
	}
	row->key = make_key(row);
	fetched->rows[owner] = lappend(fetched->rows[owner], row);
	return bytes;
}

static bool
keep_row(TupleTableSlot *slot, void *state)
{
	FetchedAttachments *fetched = state;
	MemoryContext caller = MemoryContextSwitchTo(fetched->context);
	Size bytes = add_row(fetched, slot, query_number(slot, ROW_OWNER));

	if (query_number(slot, ROW_OTHER_OWNER) != query_number(slot, ROW_OWNER))
		bytes += add_row(fetched, slot, query_number(slot, ROW_OTHER_OWNER));
	MemoryContextSwitchTo(caller);
	return fetched->batch == NULL || batch_grow(fetched->batch, bytes);
}

/* The query for the rows of these owners. */
static ReadQuery
make_query(Metastore *metastore, HmsTable table, IdList owners)
{
	const HmsTableInfo *info = &hms_tables[table];
	const char *name = info->name;
	const char *owner = hms_tables[info->owner].columns[0].name;
	ReadQuery query = {.planning = PLAN_IN_BULK, .may_grow = true, .is_deferred = true};
	StringInfo sql = makeStringInfo();

	if (table == HMS_KEY_CONSTRAINTS)
		appendStringInfo(
			sql,
			"SELECT k.{%s.PARENT_TBL_ID}, k.{%s.PARENT_TBL_ID}, k.{%s.CHILD_TBL_ID}",
			name, name, name);
	else
		appendStringInfo(sql, "SELECT k.{%s.%s}, %s, NULL", name, info->columns[0].name,
						 info->owner == HMS_WHOLE ? "0"
												  : psprintf("k.{%s.%s}", name, owner));

	for (const HmsColumn *column = info->columns; column->name; column++)
	{
		if (column->use != NOT_ATTACHED)
			appendStringInfo(sql, ", %s",
							 column->lookup != NULL ? column->lookup
							 : metastore_has_column(metastore, name, column->name)
								 ? psprintf("k.{%s.%s}", name, column->name)
								 : "NULL");
	}
	appendStringInfo(sql, " FROM {%s} k %s", name,
					 info->joins != NULL ? info->joins : "");

	if (table == HMS_KEY_CONSTRAINTS)
	{
		StringInfo ids = makeStringInfo();

		for (int i = 0; i < owners.count; i++)
			appendStringInfo(ids, "%s" INT64_FORMAT, i > 0 ? "," : "", owners.items[i]);
		appendStringInfo(
			sql, " WHERE k.{%s.PARENT_TBL_ID} IN (%s) OR k.{%s.CHILD_TBL_ID} IN (%s)",
			name, ids->data, name, ids->data);
	}
	else if (info->owner != HMS_WHOLE)
	{
		query.planning = PLAN_BY_INDEX;
		query.only = (IdFilter){name, owner, owners, true};
	}
	query.template = sql->data;
	return query;
}

FetchedAttachments *
attachments_fetch(Metastore *metastore, Batch *batch, HmsTable owner, IdList ids)
{
	FetchedAttachments *fetched = palloc(sizeof(FetchedAttachments));

	id_list_sort(&ids);
	*fetched = (FetchedAttachments){CurrentMemoryContext, batch, .owners = ids,
									.rows = palloc0(sizeof(List *) * ids.count)};
	for (HmsTable table = HMS_FIRST_ATTACHED; table <= HMS_LAST_ATTACHED; table++)
	{
		ReadQuery query;

		if (hms_tables[table].owner != owner || ids.count == 0 ||
			(batch != NULL && batch->overflowed) ||
			!attachments_are_readable(metastore, table) ||
			metastore_table_is_empty(metastore, hms_tables[table].name))
			continue;
		query = make_query(metastore, table, ids);
		query_run(metastore, &query, keep_row,
				  make_struct(FetchedAttachments, fetched->context, batch, table, ids,
							  fetched->rows));
	}
	query_await(metastore);
	for (int i = 0; i < ids.count; i++)
		fetched->rows[i] = attachments_sort(fetched->rows[i]);
	return fetched;
}

List *
fetched_attachments(const FetchedAttachments *fetched, int64 id)
{
	int owner = fetched != NULL ? id_list_find(fetched->owners, id) : -1;

	return owner >= 0 ? fetched->rows[owner] : NIL;
}

List *
metastore_attachments(Metastore *metastore, HmsTable owner, int64 id)
{
	return attachments_fetch(metastore, NULL, owner, (IdList){1, &id})->rows[0];
}
