/*
 * constraints.c
 *	  The ids and positions in a constraint.
 *
 * A row of KEY_CONSTRAINTS has a parent side and, for a foreign key, a child side. Each
 * is a table and the position of a column or partition key, which an attachment has as
 * names.
 */
#include "postgres.h"

#include "base/chars.h"
#include "write/attachments.h"

/* Values of CONSTRAINT_TYPE.  Hive 2 knows only the first two. */
#define PRIMARY_KEY "0"
#define FOREIGN_KEY "1"
#define CHECK "5"

ConstraintSide
constraint_side(const Attachment *row, bool of_child)
{
	const char *const *values =
		&row->values[hms_column(row->table, of_child ? "CHILD_DB" : "PARENT_DB") -
					 hms_tables[row->table].columns];

	return (ConstraintSide){values[0], values[1], values[2], values[3]};
}

bool
constraint_side_is(ConstraintSide side, ObjectName table)
{
	return chars_equal(side.db_name, table.db_name) &&
		   chars_equal(side.table_name, table.name);
}

bool
constraint_is_foreign_key(const Attachment *row)
{
	return chars_equal(attachment_value(row, "CONSTRAINT_TYPE"), FOREIGN_KEY);
}

bool
constraint_names_are_global(Metastore *metastore)
{
	return metastore_hive_version(metastore) < 4;
}

const char *
constraint_refusal(Metastore *metastore, const Attachment *row)
{
	const char *type = attachment_value(row, "CONSTRAINT_TYPE");
	bool is_hive_2 =
		!metastore_has_column(metastore, "KEY_CONSTRAINTS", "DEFAULT_VALUE");

	if (is_hive_2 && !chars_equal(type, PRIMARY_KEY) && !chars_equal(type, FOREIGN_KEY))
		return "Hive 2 has only primary and foreign keys.";
	for (int of_child = 0; of_child <= constraint_is_foreign_key(row); of_child++)
	{
		ConstraintSide side = constraint_side(row, of_child);

		if (side.db_name == NULL || side.table_name == NULL ||
			(side.column == NULL && side.key == NULL && !chars_equal(type, CHECK)))
			return "They refer to a table or column that does not exist.";
		if (is_hive_2 && side.column == NULL)
			return "Hive 2 has no constraints on partition keys.";
	}
	return NULL;
}

static bool
list_has_name(List *columns, const char *name)
{
	foreach_ptr(Jsonb, column, columns)
	{
		if (chars_equal(chars_lower_or_null(state_text(column, "name")), name))
			return true;
	}
	return false;
}

bool
constraint_has_columns(const Attachment *row, ObjectName table, Jsonb *state)
{
	for (int of_child = 0; row->table == HMS_KEY_CONSTRAINTS && of_child <= 1;
		 of_child++)
	{
		ConstraintSide side = constraint_side(row, of_child);

		if (constraint_side_is(side, table) &&
			((side.column != NULL &&
			  !list_has_name(state_list(state_object(state, "sd"), "cols"),
							 side.column)) ||
			 (side.key != NULL &&
			  !list_has_name(state_list(state, "partitionKeys"), side.key))))
			return false;
	}
	return true;
}

static bool
keep_position(TupleTableSlot *row, void *state)
{
	ConstraintPlace *place = state;

	place->cd_id = query_number(row, 0);
	place->position = query_number(row, 1);
	return false;
}

bool
constraint_locate(Metastore *metastore, const char *catalog_name, ConstraintSide side,
				  ConstraintPlace *place)
{
	int64 db_id = metastore_find_database(metastore, catalog_name, side.db_name);
	ReadQuery query = {
		side.column != NULL
			? "SELECT s.{SDS.CD_ID}, c.{COLUMNS_V2.INTEGER_IDX} FROM {TBLS} t"
			  " JOIN {SDS} s ON s.{SDS.SD_ID} = t.{TBLS.SD_ID}"
			  " JOIN {COLUMNS_V2} c ON c.{COLUMNS_V2.CD_ID} = s.{SDS.CD_ID}"
			  " WHERE t.{TBLS.TBL_ID} = $1 AND lower(c.{COLUMNS_V2.COLUMN_NAME}) = $2"
			: "SELECT NULL, {PARTITION_KEYS.INTEGER_IDX} FROM {PARTITION_KEYS}"
			  " WHERE {PARTITION_KEYS.TBL_ID} = $1 AND lower({PARTITION_KEYS.PKEY_NAME}) = $2",
		PLAN_BY_INDEX};

	/* A check on the whole table keeps the position -1. */
	*place = (ConstraintPlace){NULL_NUMBER, NULL_NUMBER, -1};
	if (db_id != NULL_NUMBER)
		place->table_id =
			metastore_find_member(metastore, HMS_TBLS, db_id, side.table_name);
	if (place->table_id == NULL_NUMBER || (side.column == NULL && side.key == NULL))
		return place->table_id != NULL_NUMBER;
	query.arguments =
		ARGUMENTS(NUMBER_ARGUMENT(place->table_id),
				  TEXT_ARGUMENT(side.column != NULL ? side.column : side.key));
	return !query_run(metastore, &query, keep_position, place);
}

/* Would the primary key of KEY_CONSTRAINTS refuse the row? */
static bool
is_taken(Metastore *metastore, const Attachment *row, int64 parent_id)
{
	return query_has_rows(
		metastore,
		&(ReadQuery){
			psprintf(
				"SELECT 1 FROM {KEY_CONSTRAINTS} WHERE {KEY_CONSTRAINTS.CONSTRAINT_NAME} = $1"
				" AND {KEY_CONSTRAINTS.POSITION} = $2 AND {KEY_CONSTRAINTS.PARENT_TBL_ID} %s",
				constraint_names_are_global(metastore)
					? "IN ($3, {KEY_CONSTRAINTS.PARENT_TBL_ID})"
					: "= $3"),
			PLAN_BY_INDEX,
			ARGUMENTS(
				TEXT_ARGUMENT(attachment_value(row, "CONSTRAINT_NAME")),
				NUMBER_ARGUMENT(strtoll(attachment_value(row, "POSITION"), NULL, 10)),
				NUMBER_ARGUMENT(parent_id))});
}

/* This must not stop an undo, which would leave the table dropped. */
static bool
leave_out(const Attachment *row, ObjectName table, const char *refusal)
{
	ereport(WARNING, errcode(ERRCODE_WARNING),
			errmsg("constraint \"%s\" of %s is left out",
				   chars_excerpt(attachment_value(row, "CONSTRAINT_NAME")),
				   object_name_label(table)),
			errdetail_internal("%s", refusal));
	return false;
}

bool
constraint_link(WriteSession *session, ObjectName table, const Attachment *row,
				InsertValue *values)
{
	Metastore *metastore = session->metastore;
	ConstraintPlace parent;
	ConstraintPlace child = {NULL_NUMBER, NULL_NUMBER, NULL_NUMBER};

	if (session->dry_run)
		return false;
	rows_flush(session);
	metastore_renew_snapshot();
	if (!constraint_locate(metastore, table.catalog_name, constraint_side(row, false),
						   &parent) ||
		(constraint_is_foreign_key(row) &&
		 !constraint_locate(metastore, table.catalog_name, constraint_side(row, true),
							&child)))
		return leave_out(row, table,
						 "It refers to a table or column that does not exist.");
	if (is_taken(metastore, row, parent.table_id))
		return leave_out(row, table, "Another constraint has its name.");
	values[0] = (InsertValue){"PARENT_TBL_ID", parent.table_id};
	values[1] = (InsertValue){"PARENT_CD_ID", parent.cd_id};
	values[2] = (InsertValue){"PARENT_INTEGER_IDX", parent.position};
	values[3] = (InsertValue){"CHILD_TBL_ID", child.table_id};
	values[4] = (InsertValue){"CHILD_CD_ID", child.cd_id};
	values[5] = (InsertValue){"CHILD_INTEGER_IDX", child.position};
	return true;
}
