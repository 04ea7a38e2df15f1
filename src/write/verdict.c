/*
 * verdict.c
 *	  Is a step on a database, table or function due, done, or in conflict?
 *
 * An add and a drop compare the whole object.  An alter is a three-way merge of
 * its old side, its new side and the object as it is now.  The merge descends into
 * JSON objects, so each parameter and each field of a descriptor stands by itself.
 * A list, such as the columns, is one value.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/chars.h"
#include "hive/engine.h"
#include "hive/table_kind.h"
#include "write/objects.h"

/* In this file, a NULL value stands for a member that is left out. */
static bool
is_object(Jsonb *value)
{
	return value != NULL && JB_ROOT_IS_OBJECT(value);
}

bool
states_differ(Jsonb *a, Jsonb *b, const char *key)
{
	return !states_equal(state_member(a, key), state_member(b, key));
}

/* The keys that either object has. */
static List *
keys_of_both(Jsonb *a, Jsonb *b)
{
	List *keys = state_keys(a);

	foreach_ptr(char, key, state_keys(b))
	{
		if (state_member(a, key) == NULL)
			keys = lappend(keys, key);
	}
	return keys;
}

static const char *
path_below(const char *path, const char *key)
{
	return path != NULL ? psprintf("%s.%s", path, key) : key;
}

static const char *
describe_value(Jsonb *value)
{
	return value != NULL ? chars_excerpt(json_from_jsonb(value)) : "not set";
}

/* A sentence on the first place where two values differ; NULL if they do not. */
static const char *
describe_difference(Jsonb *current, Jsonb *expected, const char *path)
{
	CHECK_FOR_INTERRUPTS();
	if (states_equal(current, expected))
		return NULL;
	foreach_ptr(const char, key,
				is_object(current) && is_object(expected)
					? keys_of_both(current, expected)
					: NIL)
	{
		const char *difference =
			describe_difference(state_member(current, key), state_member(expected, key),
								path_below(path, key));

		if (difference != NULL)
			return difference;
	}
	return psprintf("Its %s is %s, but in the plan it is %s.", chars_excerpt(path),
					describe_value(current), describe_value(expected));
}

/*
 * Returns current with the change from old to new.  Sets *conflict if it cannot.
 * Normal states are only a few levels deep, which bounds the recursion.
 */
static Jsonb *
merge(Jsonb *current, Jsonb *old, Jsonb *new, const char *path, const char **conflict)
{
	StringInfo merged;

	CHECK_FOR_INTERRUPTS();
	if (states_equal(old, new) || states_equal(current, new))
		return current;
	if (states_equal(current, old))
		return new;
	if (!is_object(current) || !is_object(old) || !is_object(new))
	{
		if (*conflict == NULL)
			*conflict = describe_difference(current, old, path);
		return current;
	}

	merged = makeStringInfo();
	json_begin_object(merged);
	foreach_ptr(const char, key, keys_of_both(current, new))
	{
		Jsonb *value = merge(state_member(current, key), state_member(old, key),
							 state_member(new, key), path_below(path, key), conflict);

		if (value != NULL)
			json_write_raw(json_key(merged, key), json_from_jsonb(value));
	}
	json_end_object(merged);
	return json_to_jsonb(merged->data);
}

/* A state that gives no creation time matches an object of any age. */
static const char *
compare_whole(Jsonb *current, Jsonb *expected)
{
	if (state_member(expected, "createTime") == NULL)
	{
		Jsonb *params = state_object(current, "parameters");

		current = state_with(current, "createTime", NULL);
		if (state_member(current, "sd") != NULL &&
			params_find(state_params(expected), LAST_DDL_TIME_PARAM) == NULL)
			current = state_with(current, "parameters",
								 state_with(params, LAST_DDL_TIME_PARAM, NULL));
	}
	return describe_difference(current, expected, NULL);
}

/*
 * Files are copied before a move is applied, so the new location may lack what was
 * written since.  A side that was made by hand says nothing of the parameters that it
 * leaves out.
 */
const char *
move_refusal(Params stored, Params old, Params new, bool old_is_whole)
{
	static const char *const signs[] = {"numFiles", "totalSize", LAST_DDL_TIME_PARAM};

	for (size_t i = 0; i < lengthof(signs); i++)
	{
		const char *found = params_get(stored, signs[i]);
		const char *expected = params_get(old, signs[i]);

		if ((expected != NULL || old_is_whole) && !chars_equal(found, expected) &&
			!chars_equal(found, params_get(new, signs[i])))
			return psprintf(
				"It has been written to, so the other location may lack rows: its %s was %s, and is %s.",
				signs[i], expected != NULL ? chars_excerpt(expected) : "not set",
				found != NULL ? chars_excerpt(found) : "not set");
	}
	return NULL;
}

/* Spark keeps the true location in the serde's parameter "path". */
static bool
table_moves(Jsonb *before, Jsonb *after)
{
	Jsonb *old = state_object(before, "sd");
	Jsonb *new = state_object(after, "sd");

	return states_differ(old, new, "location") ||
		   states_differ(state_object(state_object(old, "serdeInfo"), "parameters"),
						 state_object(state_object(new, "serdeInfo"), "parameters"),
						 "path");
}

/*
 * A table keeps its creation time when it is copied, or dropped and restored, but gets
 * another id.  That time counts only seconds, so then its location must match too.
 */
static bool
has_identity(const TableInfo *table, Jsonb *identity)
{
	return identity != NULL &&
		   state_number(identity, "createTime", 0) == table->create_time &&
		   (state_number(identity, "id", 0) == table->id ||
			chars_equal(state_text(identity, "location"), table->root));
}

bool
table_is_namesake(const MetastoreTable *table, const CatalogChange *step,
				  const TableInfo *planned)
{
	const TableInfo *found = &table->info;
	Jsonb *old = state_object(step->old_state, "table");
	Jsonb *new = state_object(step->new_state, "table");
	const char *changed = params_get(planned->params, LAST_DDL_TIME_PARAM);

	if (old != NULL || new != NULL)
		return !has_identity(found, old) && !has_identity(found, new);

	/*
	 * A plan of 0.2.0, or one made by hand, has only its spec.  The table is another if
	 * it was made after the spec's table last changed.  An external table over the same
	 * files may take new partitions all the same, since that is what add_table() makes.
	 */
	if (step->action == ACTION_ADD && chars_equal(found->root, planned->root) &&
		(table_kinds(found, table->table_type) & TABLE_OWNS_DATA) == 0)
		return false;
	return changed != NULL && found->create_time > strtoll(changed, NULL, 10) &&
		   !chars_equal(params_get(found->params, LAST_DDL_TIME_PARAM), changed);
}

static StepVerdict
judge_alter(Jsonb *current, Jsonb *old, Jsonb *new)
{
	bool is_whole = state_member(old, "createTime") != NULL;
	const char *conflict = NULL;
	Jsonb *merged;

	if (current == NULL)
		return (StepVerdict){OUTCOME_CONFLICT, .reason = "It does not exist."};

	if (is_whole && states_differ(current, old, "createTime") &&
		states_differ(current, new, "createTime"))
		return (StepVerdict){
			OUTCOME_CONFLICT,
			.reason =
				"It has been replaced by another of its name: its createTime is not as in the plan."};

	/* Only a database can do without a creation time. */
	if (state_member(current, "dbName") != NULL &&
		(state_member(old, "createTime") == NULL ||
		 state_member(new, "createTime") == NULL))
	{
		old = state_with(old, "createTime", NULL);
		new = state_with(new, "createTime", NULL);
	}
	merged = merge(current, old, new, NULL, &conflict);
	if (conflict == NULL && table_moves(current, merged))
		conflict = move_refusal(state_params(current), state_params(old),
								state_params(new), is_whole);
	if (conflict != NULL)
		return (StepVerdict){OUTCOME_CONFLICT, .reason = conflict};
	return (StepVerdict){states_equal(merged, current) ? OUTCOME_DONE : OUTCOME_DUE,
						 merged};
}

StepVerdict
judge_step(Metastore *metastore, ObjectName name, const CatalogChange *step,
		   Jsonb *current)
{
	Jsonb *old = state_normalize(metastore, name, step->old_state);
	Jsonb *new = state_normalize(metastore, name, step->new_state);
	bool is_add = step->action == ACTION_ADD;
	const char *difference;

	if (current != NULL && claims_differ(state_params(old), state_params(new)))
	{
		Jsonb **expected = is_add ? &new : &old;

		*expected = state_with(
			*expected, "parameters",
			params_to_jsonb(claim_expect(state_params(*expected), state_params(new),
										 state_params(current))));
	}
	if (step->action == ACTION_ALTER)
		return judge_alter(current, old, new);
	if (current == NULL)
		return (StepVerdict){is_add ? OUTCOME_DUE : OUTCOME_DONE, new};

	difference = compare_whole(current, is_add ? new : old);
	if (difference == NULL)
		return (StepVerdict){is_add ? OUTCOME_DONE : OUTCOME_DUE};
	return (StepVerdict){
		OUTCOME_CONFLICT,
		.reason = psprintf("%s%s", is_add ? "It exists already.  " : "", difference)};
}

void
report_conflict(WriteSession *session, const CatalogChange *step, const char *label,
				const char *reason)
{
	const char *action = change_action_names[step->action];

	if (!session->options->skip_conflicts)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot %s %s", action, label), errdetail_internal("%s", reason),
				errhint("Make the plan anew, or pass on_conflict => 'skip'."));
	if (!session->dry_run)
		ereport(
			WARNING, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("step " INT64_FORMAT " does not %s %s", step->step, action, label),
			errdetail_internal("%s", reason));
}

const char *
refusal_as_conflict(const WriteSession *session, const Refusal *refusal)
{
	const WriteOptions *options = session->options;

	if (!options->skip_conflicts || !(options->is_undo || options->only_count))
		refusal_raise(refusal);
	return refusal_note(refusal);
}
