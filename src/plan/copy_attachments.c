/*
 * copy_attachments.c
 *	  The column statistics, constraints, grants and roles that the target is to have.
 *
 * Most travel in their owner's step.  Steps at the end of the plan bring the roles, the
 * foreign keys, whose other table may come later, and the constraints whose name a
 * table that is to be dropped may still have.
 */
#include "postgres.h"

#include "plan/copy_plan.h"

/* The target's row as the source would hold it, or NULL if the source cannot say. */
static const Attachment *
as_in_source(Copy *copy, const Attachment *row)
{
	Metastore *source = copy->source->metastore;

	copy->source_validator.metastore = source;
	return source != NULL && attachments_are_readable(source, row->table)
			   ? attachment_fit(&copy->source_validator, row, NULL)
			   : NULL;
}

List *
copy_wanted_attachments(Copy *copy, List *source, List *current, Params *params,
						Losses *losses)
{
	List *kept = NIL;
	List *carried = NIL;

	foreach_ptr(Attachment, row, current)
	{
		const Attachment *original = attachments_find(source, row);
		const Attachment *seen =
			attachment_equal(row, original) ? row : as_in_source(copy, row);

		if (seen == NULL || attachment_equal(seen, original))
			kept = lappend(kept, row);
		else if (original == NULL && row->table <= HMS_LAST_GRANTS &&
				 !copy->options.drop_missing)
		{
			kept = lappend(kept, row);
			losses_add(
				losses,
				psprintf(
					"Only the target has some of its rows of %s, and drop_missing is off.",
					hms_tables[row->table].name));
		}
	}
	foreach_ptr(Attachment, given, source)
	{
		Attachment *row = attachments_find(kept, given);

		if (row == NULL &&
			(row = attachment_fit(&copy->planner.validator, given, losses)) == NULL)
			continue;
		if (attachments_are_readable(copy->metastore, row->table))
			carried = lappend(carried, row);
		else
			losses_add_rows(losses, row->table,
							"The target's cannot be read. Grant SELECT on that table.");
	}

	/* A mirror is not told when the files change. */
	if (params != NULL)
		*params = copy->options.takeover ? attachments_limit_claim(*params, carried)
										 : params_with(*params, CLAIM_PARAM, NULL);
	foreach_ptr(Attachment, row, kept)
	{
		if (attachments_find(source, row) == NULL)
			carried = lappend(carried, row);
	}
	return attachments_sort(carried);
}

void
copy_emit_skips(Copy *copy, ObjectName name, Losses losses)
{
	foreach_ptr(Node, loss, losses)
		planner_emit(&copy->planner, ACTION_SKIP, name, strVal(loss));
}

/*
 * Constraints
 */

/* The payload of a name that the target has, until we meet its constraint. */
static char unknown_holder[] = "";

static bool
add_name(TupleTableSlot *row, void *state)
{
	const char *name = query_string(row, 0);

	if (name != NULL)
		dict_put(state, name, unknown_holder);
	return true;
}

void
copy_begin_attachments(Copy *copy)
{
	copy->name_holders = dict_create();
	copy->constrained = dict_create();
	copy->deferred_keys = dict_create();
	if (constraint_names_are_global(copy->metastore) &&
		attachments_are_readable(copy->metastore, HMS_KEY_CONSTRAINTS))
		query_run(copy->metastore,
				  &(ReadQuery){
					  "SELECT {KEY_CONSTRAINTS.CONSTRAINT_NAME} FROM {KEY_CONSTRAINTS}",
					  .may_grow = true},
				  add_name, copy->name_holders);
}

static char *
table_key(ConstraintSide side)
{
	return side.table_name != NULL && side.db_name != NULL
			   ? object_name_key(
					 (ObjectName){KIND_TABLE, "", side.db_name, side.table_name})
			   : "";
}

/* Gives the constraint its name in the target, unless one of another table has it. */
static bool
take_name(Copy *copy, const Attachment *row)
{
	const char *holder = psprintf("%s %s", table_key(constraint_side(row, false)),
								  table_key(constraint_side(row, true)));
	const char *name = attachment_value(row, "CONSTRAINT_NAME");
	const char *taken;

	if (!constraint_names_are_global(copy->metastore))
		return true;
	taken = dict_get(copy->name_holders, name);
	if (taken == NULL)
		dict_put(copy->name_holders, name,
				 MemoryContextStrdup(GetMemoryChunkContext(copy), holder));
	return taken == NULL || strcmp(taken, holder) == 0;
}

void
copy_release_constraints(Copy *copy, List *current)
{
	foreach_ptr(Attachment, held, current)
	{
		if (held->table == HMS_KEY_CONSTRAINTS &&
			constraint_names_are_global(copy->metastore))
			dict_put(copy->name_holders, attachment_value(held, "CONSTRAINT_NAME"),
					 NULL);
	}
}

/* Keeps an alter of nothing but these attachments for the end of the plan. */
static void
defer(Copy *copy, ObjectName name, Jsonb *state, List *old, List *new)
{
	Jsonb *bare = state_with(json_to_jsonb("{}"), "createTime",
							 state_member(state, "createTime"));
	Jsonb *old_state = state_with_attachments(bare, old);
	Jsonb *new_state = state_with_attachments(bare, new);
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(copy));
	CatalogChange *step = change_create(ACTION_ALTER, name, NULL);

	step->old_state = state_copy(old_state, CurrentMemoryContext);
	step->new_state = state_copy(new_state, CurrentMemoryContext);
	copy->deferred = lappend(copy->deferred, step);
	MemoryContextSwitchTo(caller);
}

List *
copy_defer_constraints(Copy *copy, ObjectName name, Jsonb *state, List *current,
					   List *wanted)
{
	const char *key = table_key((ConstraintSide){name.db_name, name.name});
	List *now = NIL;
	List *old = NIL;
	List *new = NIL;

	copy_release_constraints(copy, current);
	foreach_ptr(Attachment, row, wanted)
	{
		Attachment *stored = attachments_find(current, row);
		bool is_first;

		if (row->table != HMS_KEY_CONSTRAINTS)
		{
			now = lappend(now, row);
			continue;
		}
		dict_add_string(copy->constrained, key);
		if (stored != NULL)
			take_name(copy, row);
		if (!attachment_equal(row, stored) && !constraint_has_columns(row, name, state))
			planner_emit(
				&copy->planner, ACTION_SKIP, name,
				psprintf(
					"Its constraint \"%s\" is left out, as it is on a column that the table no longer has.",
					attachment_value(row, "CONSTRAINT_NAME")));
		else if (attachment_equal(row, stored) ||
				 (!constraint_is_foreign_key(row) && take_name(copy, row)))
			now = lappend(now, row);
		else
		{
			now = stored != NULL ? lappend(now, stored) : now;
			is_first = dict_add_string(copy->deferred_keys, row->key);
			old = is_first && stored != NULL ? lappend(old, stored) : old;
			new = is_first ? lappend(new, row) : new;
		}
	}
	if (new != NIL)
		defer(copy, name, state, old, new);
	return now;
}

/* Why the target will not be able to take a deferred constraint, or NULL. */
static const char *
deferred_refusal(Copy *copy, const Attachment *row)
{
	for (int of_child = 0; of_child <= constraint_is_foreign_key(row); of_child++)
	{
		ConstraintSide side = constraint_side(row, of_child);
		const char *key = table_key(side);
		ConstraintPlace place;

		if (!dict_has_string(copy->constrained, key) &&
			!constraint_locate(copy->metastore, copy->options.catalog_name, side,
							   &place))
			return psprintf("The target lacks the table %s.%s, or its column.",
							side.db_name, side.table_name);
	}
	return take_name(copy, row)
			   ? NULL
			   : "Another table's has that name, which only Hive 4 allows.";
}

/* Queues an alter of nothing but attachments, if there is a change. */
static void
emit_alter(Copy *copy, ObjectName name, Jsonb *bare, List *old, List *new,
		   const char *note)
{
	if (!attachments_equal(old, new))
		planner_emit_states(&copy->planner, name, state_with_attachments(bare, old),
							state_with_attachments(bare, new), note);
}

void
copy_plan_deferred(Copy *copy)
{
	const CatalogChange *step = linitial(copy->deferred);
	ObjectName name = {KIND_TABLE, step->catalog_name, step->db_name, step->table_name};
	Losses losses = NIL;
	List *new = NIL;

	copy->deferred = list_delete_first(copy->deferred);
	foreach_ptr(Attachment, row,
				state_attachments(step->new_state, ATTACHMENTS_MEMBER, HMS_TBLS))
	{
		const char *refusal = deferred_refusal(copy, row);

		if (refusal == NULL)
			new = lappend(new, row);
		else
			losses_add(&losses,
					   psprintf("Its constraint \"%s\" is left out. %s",
								attachment_value(row, "CONSTRAINT_NAME"), refusal));
	}
	emit_alter(copy, name, state_with(step->new_state, ATTACHMENTS_MEMBER, NULL),
			   state_attachments(step->old_state, ATTACHMENTS_MEMBER, HMS_TBLS), new,
			   "Its constraints that had to wait for other tables.");
	copy_emit_skips(copy, name, losses);
}

/*
 * Roles
 */

/* Without those that each Hive makes when it starts: two roles, and a grant to one. */
static List *
read_roles(Metastore *metastore)
{
	const char *grant =
		"GLOBAL_PRIVS [\"admin\",\"ROLE\",\"admin\",\"ROLE\",\"All\",null]";
	List *rows = NIL;

	foreach_ptr(Attachment, row, metastore_attachments(metastore, HMS_WHOLE, 0))
	{
		if (strcmp(row->key, "ROLES [\"admin\"]") != 0 &&
			strcmp(row->key, "ROLES [\"public\"]") != 0 && strcmp(row->key, grant) != 0)
			rows = lappend(rows, row);
	}
	return rows;
}

void
copy_plan_roles(Copy *copy, const char *db_name)
{
	ObjectName name = {KIND_DATABASE, copy->options.catalog_name, db_name};
	Losses losses = NIL;
	List *current;
	List *wanted;

	if (copy->options.db_name != NULL || copy->source->metastore == NULL)
		return;
	current = read_roles(copy->metastore);
	wanted = copy_wanted_attachments(copy, read_roles(copy->source->metastore), current,
									 NULL, &losses);
	if (db_name != NULL)
		emit_alter(copy, name, json_to_jsonb("{}"), current, wanted,
				   "The roles and global grants of the whole metastore.");
	else if (!attachments_equal(current, wanted))
		losses_add(&losses,
				   "Roles and global grants are left out, as no database is copied.");
	name.db_name = NULL;
	copy_emit_skips(copy, name, losses);
}
