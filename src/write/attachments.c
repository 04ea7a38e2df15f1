/*
 * attachments.c
 *	  Writing column statistics, constraints, grants and roles with their owner.
 *
 * An add writes those of its new side.  An alter is a three-way merge, in which each
 * row stands by itself.  A drop does not compare them, but reads them for the journal.
 *
 * Hive answers min() and max() from the statistics of each column that the parameter
 * COLUMN_STATS_ACCURATE names, and merges later inserts into them.  We call that the
 * "claim".  It may name a column only if we know that the row describes the files.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/chars.h"
#include "hive/engine.h"
#include "write/attachments.h"

static bool
is_statistic(const Attachment *row)
{
	return row->table == HMS_TAB_COL_STATS || row->table == HMS_PART_COL_STATS;
}

/* Adds the row's column, if it is a statistic of the engine that the claim names. */
static void
add_claimable(Strings *columns, const Attachment *row)
{
	const char *engine = is_statistic(row) ? attachment_value(row, "ENGINE") : "";

	if (engine == NULL || strcmp(engine, "hive") == 0)
		*array_push(columns->items, columns->count) =
			attachment_value(row, "COLUMN_NAME");
}

Params
attachments_limit_claim(Params params, List *rows)
{
	Strings columns = {0};

	foreach_ptr(Attachment, row, rows)
		add_claimable(&columns, row);
	return claim_limit(params, columns);
}

/*
 * What a metastore can hold
 */

/* Returns why the metastore cannot hold the row, or else fits it to its columns. */
static const char *
fit_row(Validator *validator, Attachment *row, Losses *losses)
{
	Metastore *metastore = validator->metastore;
	const HmsTableInfo *table = &hms_tables[row->table];
	const char *refusal = NULL;

	if (!metastore_has_table(metastore, table->name))
		return "The metastore lacks that table.";
	if (row->table == HMS_KEY_CONSTRAINTS &&
		(refusal = constraint_refusal(metastore, row)) != NULL)
		return refusal;

	validator->refusal = NULL;
	for (const HmsColumn *column = table->columns; column->name; column++)
	{
		const char **value = &row->values[column - table->columns];

		if (column->use == NOT_ATTACHED)
			continue;
		if (column->since > 0 &&
			!metastore_has_column(metastore, table->name, column->name))
		{
			/*
			 * Another engine's statistics, or another authorizer's grants, would pass
			 * for Hive's.
			 */
			if (*value != NULL && column->use == ATTACHED_KEY &&
				!chars_equal(*value, column->implied))
				return psprintf(
					"Their %s is \"%s\", which this version of Hive cannot record.",
					column->name, chars_excerpt(*value));
			if (*value != NULL && column->use == ATTACHED_VALUE)
				losses_add(
					losses,
					psprintf(
						"The values of %s.%s are left out. This version of Hive has no such column.",
						table->name, column->name));
			*value = NULL;
		}
		else if (*value == NULL && strstr(column->definition, "NOT NULL") != NULL &&
				 (*value = column->implied) == NULL)
			return psprintf("They have no %s.", column->name);
		else if (column->lookup == NULL)
			check_text(validator, row->table, column->name, *value);
	}
	return refusal_note(validator->refusal);
}

void
losses_add(Losses *losses, const char *sentence)
{
	if (losses != NULL)
		*losses = list_append_unique(*losses, makeString(unconstify(char *, sentence)));
}

void
losses_add_rows(Losses *losses, HmsTable table, const char *refusal)
{
	losses_add(losses, psprintf("Rows of %s are left out. %s", hms_tables[table].name,
								refusal));
}

Attachment *
attachment_fit(Validator *validator, const Attachment *row, Losses *losses)
{
	Attachment *fitted = memcpy(palloc(sizeof(Attachment)), row, sizeof(Attachment));
	const char *refusal = fit_row(validator, fitted, losses);

	if (refusal != NULL)
		losses_add_rows(losses, row->table, refusal);
	return refusal == NULL ? fitted : NULL;
}

/* A step's new side as it can be stored.  Warns once of each kind of loss. */
static List *
fit_new_side(WriteSession *session, ObjectName name, List *old, List *new)
{
	List *fitted = NIL;
	Losses losses = NIL;
	ListCell *cell;

	foreach_ptr(Attachment, row, new)
	{
		if (attachment_equal(row, attachments_find(old, row)) ||
			(row = attachment_fit(&session->validator, row, &losses)) != NULL)
			fitted = lappend(fitted, row);
	}
	foreach(cell, losses)
	{
		const char *loss = strVal(lfirst(cell));

		if (dict_add_string(session->lost_fields, loss))
			ereport(
				WARNING, errcode(ERRCODE_WARNING),
				errmsg("not all that is attached to %s will be stored",
					   object_name_label(name)),
				errdetail("%s  The same goes for any other object of the plan.", loss));
	}
	return fitted;
}

/*
 * What a step makes of them
 */

Attached
attachments_for_add(WriteSession *session, ObjectName name, Attached new)
{
	new.rows = fit_new_side(session, name, NIL, new.rows);
	new.params = attachments_limit_claim(new.params, new.rows);
	return new;
}

void
attachments_require_readable(Metastore *metastore, HmsTable owner)
{
	for (HmsTable table = HMS_FIRST_ATTACHED; table <= HMS_LAST_ATTACHED; table++)
	{
		const char *name = hms_tables[table].name;

		if (hms_tables[table].owner == owner && metastore_has_table(metastore, name) &&
			!attachments_are_readable(metastore, table))
			ereport(
				ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for table %s", name),
				errdetail(
					"An undo could not restore the rows that this step may delete from it."),
				errhint("Grant SELECT on it."));
	}
}

static const char *
row_differs(const Attachment *row)
{
	return psprintf("Its row of %s is not as in the plan.", chars_excerpt(row->key));
}

/* Makes the change from old to new in *rows.  Returns a conflict, or NULL. */
static const char *
merge_rows(List **rows, List *old, List *new)
{
	List *stored = *rows;
	List *merged = NIL;
	List *lost_roles = NIL;

	foreach_ptr(Attachment, row, stored)
	{
		const Attachment *before = attachments_find(old, row);
		const Attachment *after = attachments_find(new, row);

		if (attachment_equal(before, after) || attachment_equal(row, after))
			merged = lappend(merged, row);
		else if (!attachment_equal(row, before))
			return row_differs(row);
		else if (row->table == HMS_ROLES && after == NULL)
			lost_roles = lappend(lost_roles, row);
	}
	foreach_ptr(Attachment, row, new)
	{
		const Attachment *before = attachments_find(old, row);
		const Attachment *found = attachments_find(stored, row);

		if (attachment_equal(before, row) || attachment_equal(found, row))
			continue;

		/* A foreign key may have gone in a step on its other table. */
		if (before != NULL && found == NULL && row->table != HMS_KEY_CONSTRAINTS)
			return row_differs(row);
		merged = lappend(merged, row);
	}
	foreach_ptr(const Attachment, row, merged)
	{
		for (int i = 0; row->table == HMS_ROLE_MAP && i < list_length(lost_roles); i++)
		{
			if (chars_equal(attachment_value(row, "ROLE_NAME"),
							attachment_value(list_nth(lost_roles, i), "ROLE_NAME")))
				return psprintf("The role \"%s\" still has members.",
								attachment_value(row, "ROLE_NAME"));
		}
	}
	*rows = attachments_sort(merged);
	return NULL;
}

static bool
columns_differ(const Storage *before, const Storage *after)
{
	return before != after && after != NULL &&
		   (before == NULL || !field_equal(FIELD_COLUMNS, &before->fields,
										   &after->fields, COMPARE_AS_STORED));
}

bool
attachments_may_change(Attached before, Attached after)
{
	return (!params_equal(before.params, after.params) &&
			(claims_differ(before.params, after.params) ||
			 !statistics_describe_same_files(before.params, after.params))) ||
		   columns_differ(before.storage, after.storage);
}

/*
 * A row describes the files if the step brings both it and the figures of those files,
 * or if it was claimed before and the figures stay.  As in Hive, the statistics of a
 * column go if it goes or changes its type, unless the step brings them.
 */
const char *
attachments_for_alter(WriteSession *session, ObjectName name, Attached stored,
					  List *old, Attached new, Attached *result)
{
	bool has_new_files = statistics_describe_same_files(result->params, new.params);
	bool has_old_files = statistics_describe_same_files(result->params, stored.params);
	Strings lost = {0};
	Strings claimed = {0};
	const char *conflict;
	ListCell *cell;

	new.rows = fit_new_side(session, name, old, new.rows);
	result->rows = stored.rows;
	if ((conflict = merge_rows(&result->rows, old, new.rows)) != NULL)
		return conflict;

	if (stored.storage != NULL && result->storage != NULL)
		lost = storage_lost_columns(&stored.storage->fields, &result->storage->fields);
	foreach(cell, result->rows)
	{
		Attachment *row = lfirst(cell);
		bool is_brought = attachment_equal(row, attachments_find(new.rows, row));
		const char *column;

		if (!is_statistic(row))
			continue;
		column = attachment_value(row, "COLUMN_NAME");
		if (!is_brought && chars_name_among(column, lost.items, lost.count))
			result->rows = foreach_delete_current(result->rows, cell);
		else if ((is_brought && has_new_files) ||
				 (has_old_files && claim_names(stored.params, column)))
			add_claimable(&claimed, row);
	}
	result->params = claim_limit(result->params, claimed);

	/* Nor may the step bring back a claim to the figures of files that have changed. */
	if (!has_new_files && params_find(stored.params, CLAIM_PARAM) == NULL)
		result->params = params_with(result->params, CLAIM_PARAM, NULL);
	return NULL;
}

static Attached
attached_of_state(Jsonb *state, List *rows)
{
	return (Attached){rows, state_params(state),
					  state_to_storage(state_object(state, "sd"))};
}

static bool
names_roles(List *rows)
{
	return rows != NIL &&
		   hms_tables[((Attachment *) linitial(rows))->table].owner == HMS_WHOLE;
}

/* What the object has now.  Only a step that names roles gets the metastore's. */
static List *
read_stored(WriteSession *session, const ObjectWrite *write, List *old, List *new)
{
	Metastore *metastore = session->metastore;
	HmsTable owner = object_table(write->name.kind);

	/* The dry run has not made the earlier steps on the object. */
	if (session_has_planned(session, write->name))
		return old;
	if (!names_roles(old) && !names_roles(new))
		return metastore_attachments(metastore, owner, write->id);
	attachments_require_readable(metastore, HMS_WHOLE);
	return list_concat(metastore_attachments(metastore, HMS_WHOLE, 0),
					   metastore_attachments(metastore, owner, write->id));
}

void
attachments_judge(WriteSession *session, const CatalogChange *step, ObjectWrite *write,
				  StepVerdict *verdict)
{
	HmsTable owner = object_table(step->kind);
	List *old = state_attachments(step->old_state, ATTACHMENTS_MEMBER, owner);
	List *new = state_attachments(step->new_state, ATTACHMENTS_MEMBER, owner);
	Jsonb *after = verdict->result;
	Attached result = {new, state_params(after)};

	if (step->kind == KIND_FUNCTION || verdict->outcome == OUTCOME_CONFLICT ||
		(verdict->outcome == OUTCOME_DONE && step->action != ACTION_ALTER))
		return;
	if (step->action == ACTION_DROP)
	{
		attachments_require_readable(session->metastore, owner);
		if (!session->dry_run)
			write->before = state_with_attachments(
				write->before, read_stored(session, write, NIL, NIL));
		return;
	}
	if (step->action == ACTION_ADD)
		result = attachments_for_add(session, write->name, result);
	else
	{
		Attached stored = {NIL, state_params(write->before)};
		ListCell *cell;

		write->moves_columns = step->kind == KIND_TABLE &&
							   (states_differ(state_object(write->before, "sd"),
											  state_object(after, "sd"), "cols") ||
								!same_key_names(write->before, after));
		if (old == NIL && new == NIL && !write->moves_columns &&
			!attachments_may_change(stored, result))
			return;
		if (old != NIL || new != NIL || write->moves_columns)
			attachments_require_readable(session->metastore, owner);
		write->old_rows = read_stored(session, write, old, new);
		result = attached_of_state(after, NIL);
		verdict->reason = attachments_for_alter(
			session, write->name, attached_of_state(write->before, write->old_rows),
			old, (Attached){new, state_params(step->new_state)}, &result);
		foreach(cell,
				verdict->reason == NULL && write->moves_columns ? result.rows : NIL)
		{
			if (!constraint_has_columns(lfirst(cell), write->name, after))
				result.rows = foreach_delete_current(result.rows, cell);
		}
	}

	if (claims_differ(result.params, state_params(after)))
		after = state_with(after, "parameters", params_to_jsonb(result.params));
	write->new_rows = result.rows;
	write->changes_only_attachments = states_equal(write->before, after);
	verdict->outcome = verdict->reason != NULL ? OUTCOME_CONFLICT
					   : write->changes_only_attachments &&
							   attachments_equal(write->old_rows, result.rows)
						   ? OUTCOME_DONE
						   : OUTCOME_DUE;
	verdict->result = state_with_attachments(after, result.rows);
	write->before = state_with_attachments(write->before, write->old_rows);
}

/*
 * Writing
 */

/* The id of a member's role.  Hive may not have started yet to make its own two. */
static int64
find_role(WriteSession *session, const char *name)
{
	ReadQuery query = {
		"SELECT {ROLES.ROLE_ID} FROM {ROLES} WHERE {ROLES.ROLE_NAME} = $1",
		.arguments = ARGUMENTS(TEXT_ARGUMENT(name))};
	int64 id;

	rows_flush(session);
	metastore_renew_snapshot();
	id = query_value(session->metastore, &query);
	if (id == NULL_NUMBER && !session->dry_run)
	{
		id = ids_take(session, HMS_ROLES);
		insert_row(session, HMS_ROLES, {"ROLE_ID", id}, {"CREATE_TIME", session->now},
				   {"OWNER_NAME", .text = name}, {"ROLE_NAME", .text = name});
	}
	return id;
}

static void
insert_attachment(WriteSession *session, const AttachmentOwner *owner,
				  const Attachment *row)
{
	const HmsTableInfo *table = &hms_tables[row->table];
	InsertValue values[HMS_MAX_COLUMNS + 1] = {{NULL}};
	InsertValue *next = values;

	for (const HmsColumn *column = table->columns; column->name; column++)
	{
		const char *text = row->values[column - table->columns];

		if (column->use == NOT_ATTACHED || column->lookup != NULL)
			continue;
		*next = (InsertValue){column->name, NULL_NUMBER, text};
		if (text != NULL && hms_value_type(column) == INT8OID)
			next->number =
				DatumGetInt64(DirectFunctionCall1(int8in, CStringGetDatum(text)));
		next++;
	}

	if (row->table == HMS_KEY_CONSTRAINTS)
	{
		if (constraint_link(session, owner->name, row, next))
			queue_row(session, ROW_INSERT, row->table, values);
		return;
	}
	*next++ = (InsertValue){table->columns[0].name, ids_take(session, row->table)};
	if (row->table == HMS_ROLE_MAP)
		*next++ = (InsertValue){"ROLE_ID",
								find_role(session, attachment_value(row, "ROLE_NAME"))};
	else if (table->owner != HMS_WHOLE)
		*next++ = (InsertValue){hms_tables[table->owner].columns[0].name, owner->id};

	/* Up to 4.0, Hive finds statistics by these names. */
	if (is_statistic(row) &&
		metastore_has_column(session->metastore, table->name, "DB_NAME"))
	{
		*next++ = (InsertValue){"CAT_NAME", .text = owner->name.catalog_name};
		*next++ = (InsertValue){"DB_NAME", .text = owner->name.db_name};
		*next++ = (InsertValue){"TABLE_NAME", .text = owner->name.name};
		if (owner->partition != NULL)
			*next = (InsertValue){"PARTITION_NAME", .text = owner->partition};
	}
	queue_row(session, ROW_INSERT, row->table, values);
}

static void
delete_attachment(WriteSession *session, const Attachment *row)
{
	if (row->table == HMS_KEY_CONSTRAINTS)
		delete_row(
			session, row->table, {"PARENT_TBL_ID", row->id},
			{"CONSTRAINT_NAME", .text = attachment_value(row, "CONSTRAINT_NAME")},
			{"POSITION", strtoll(attachment_value(row, "POSITION"), NULL, 10)});
	else
		delete_row(session, row->table,
				   {hms_tables[row->table].columns[0].name, row->id});
}

bool
attachments_write(WriteSession *session, const AttachmentOwner *owner, List *before,
				  List *after)
{
	/* Backwards, so that members go before their role. */
	for (int i = list_length(before) - 1; i >= 0; i--)
	{
		Attachment *row = list_nth(before, i);
		const Attachment *wanted = attachments_find(after, row);

		if (attachment_equal(row, wanted))
			continue;
		for (; row != NULL && (wanted == NULL || row->table != HMS_ROLES);
			 row = row->duplicate)
			delete_attachment(session, row);
	}
	foreach_ptr(Attachment, row, after)
	{
		const Attachment *stored = attachments_find(before, row);

		if (attachment_equal(row, stored))
			continue;
		if (stored == NULL || row->table != HMS_ROLES)
			insert_attachment(session, owner, row);
		else
		{
			/* Its members refer to it. */
			update_row(session, HMS_ROLES, {"ROLE_ID", stored->id},
					   {"OWNER_NAME", .text = attachment_value(row, "OWNER_NAME")});
			update_row(session, HMS_ROLES, {"ROLE_ID", stored->id},
					   {"CREATE_TIME",
						strtoll(attachment_value(row, "CREATE_TIME"), NULL, 10)});
		}
	}
	return !attachments_equal(before, after);
}
