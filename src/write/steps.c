/*
 * steps.c
 *	  Carrying out the steps of a plan.
 *
 * The loop in apply.c carries out one step after another.  What concerns more than one
 * step is decided here: a step is skipped if it depends on one that was skipped,
 * and is passed over if an earlier run got further with the same object.
 */
#include "postgres.h"

#include "hive/table_kind.h"
#include "write/attachments.h"
#include "write/partitions.h"
#include "write/plan.h"
#include "write/rows.h"

/*
 * A table that one step has added.  If the next step adds partitions to it before the
 * commit, it needs no lock and no lookup, and the rows of both stay in the queue.  That
 * makes a catalog of small tables several times as fast to copy.
 */
typedef struct NewTable
{
	const Subject *subject;
	const MetastoreTable *table;
	ColumnLists *column_lists;
	int64 commits; /* of the session at that time */
} NewTable;

struct PlanRun
{
	ChangePlan *plan;
	const WriteOptions *options;
	Dict *subjects; /* by object_name_key() */
	int pass;		/* 1 is the dry run */
	bool in_step;
	int64 step;			 /* the number of the current one, for errors */
	NewTable *new_table; /* that the current step has added, or NULL */
	MemoryContext new_table_context;
};

typedef struct PlanStep
{
	WriteStep base;
	PlanRun *run;
	int position;
	CatalogChange planned;
	ObjectName name; /* for partitions, that of their table */
	Subject *subject;
	bool is_due; /* if not, its objects are only counted */

	/* For a step on partitions. */
	PartitionChange *partitions;
	const NewTable *new_table; /* may be NULL */
	bool has_begun;
	int64 unread;
} PlanStep;

/* NULL if the plan has no step on that object. */
static Subject *
find_subject(PlanRun *run, ObjectName name)
{
	Subject *subject = dict_get(run->subjects, object_name_key(name));

	if (subject != NULL && subject->findings.pass != run->pass)
		subject->findings = (Findings){run->pass};
	return subject;
}

static Jsonb *
current_state(WriteSession *session, ObjectName name, int64 id)
{
	return state_normalize(session->metastore, name,
						   session_find_state(session, name, id));
}

/*
 * Take a plan that drops a table and adds another of that name.  Once it has run, the
 * table matches neither side of the first step, and yet there is no conflict.  So if an
 * object is still as the last run left it, we go on from there.
 */
static void
compare_with_journal(PlanStep *step, WriteSession *session)
{
	Subject *subject = step->subject;
	CatalogChange last =
		step->run->plan->read_step(step->run->plan, subject->last_done);
	Jsonb *current =
		current_state(session, step->name, session_find_id(session, step->name));

	subject->findings.is_compared = true;
	subject->findings.is_resumed =
		judge_step(session->metastore, step->name, &last, current).outcome ==
		OUTCOME_DONE;
	subject->findings.is_dropped =
		subject->findings.is_resumed && last.action == ACTION_DROP;
}

/*
 * May the later steps on what an object holds go ahead without this one?  Not if it
 * makes a table external: its new partitions' files would then be Hive's to delete.
 */
static bool
children_may_proceed_if_skipped(const CatalogChange *change)
{
	return change->action == ACTION_ALTER &&
		   (change->kind != KIND_TABLE || ((table_kinds_of_state(change->old_state) ^
											table_kinds_of_state(change->new_state)) &
										   TABLE_OWNS_DATA) == 0);
}

/* An error, unless conflicts are to be skipped. */
static void
skip_step(PlanStep *step, WriteSession *session, const char *reason)
{
	const CatalogChange *planned = &step->planned;
	Findings *findings = &step->subject->findings;
	const char *label = object_name_label(step->name);

	if (planned->kind == KIND_PARTITIONS)
		label = psprintf("partitions of %s", label);
	else
	{
		findings->is_skipped = true;
		findings->contents_skipped |= !children_may_proceed_if_skipped(planned);
	}
	report_conflict(session, planned, label, reason);
}

/* Is the step neither overtaken by later ones, nor dependent on a skipped one? */
static bool
step_may_run(PlanStep *step, WriteSession *session)
{
	const Findings *findings = &step->subject->findings;
	const Subject *database =
		find_subject(step->run, object_name_of_database(step->name));
	bool of_partitions = step->planned.kind == KIND_PARTITIONS;

	if ((of_partitions ? findings->contents_skipped : findings->is_skipped) ||
		(database != NULL && database->findings.contents_skipped))
	{
		skip_step(step, session, "It depends on an earlier step, which was skipped.");
		return false;
	}
	if (!findings->is_compared && step->subject->last_done != NO_STEP)
		compare_with_journal(step, session);
	return !findings->is_resumed ||
		   step->position > (of_partitions ? step->subject->last_done_drop
										   : step->subject->last_done);
}

/* A database's state is kept, since the events of its tables consult it. */
static void
finish_step(PlanStep *step, WriteSession *session)
{
	if (step->position == step->subject->last_use && step->name.kind != KIND_DATABASE)
		session_forget_state(session, step->name);
}

/*
 * Steps on databases, tables and functions
 */

/* What stands in the way of a step that is otherwise due; NULL if nothing does. */
static const char *
find_refusal(WriteSession *session, ObjectWrite *write)
{
	const char *refusal;

	if (write->after == NULL && (refusal = object_drop_refusal(session, write)) != NULL)
		return refusal;
	if (write->before == NULL && write->name.kind != KIND_DATABASE)
	{
		write->db_id = session_find_id(session, object_name_of_database(write->name));
		if (write->db_id == NULL_NUMBER)
			return "Its database does not exist.";
	}
	return refusal_as_conflict(
		session,
		validate_object(&session->validator, write->name, write->before, write->after));
}

/* Returns the object's id.  While we wait, Hive may give its name to another. */
static int64
lock_object(WriteSession *session, ObjectName name)
{
	int64 id = session_find_id(session, name);
	int64 locked = NULL_NUMBER;

	while (!session->dry_run && id != NULL_NUMBER && id != locked)
	{
		locked = id;
		lock_objects(session, object_table(name.kind), (IdList){1, &locked});
		metastore_renew_snapshot();
		id = session_find_id(session, name);
	}
	return id;
}

/* Works out what to write.  Returns false if the step is done, or is skipped. */
static bool
judge_object(PlanStep *step, WriteSession *session, ObjectWrite *write)
{
	const CatalogChange *planned = &step->planned;
	bool is_add = planned->action == ACTION_ADD;
	StepVerdict verdict;

	write->id = is_add ? session_find_id(session, step->name)
					   : lock_object(session, step->name);
	if (session->options->is_direct && write->id != NULL_NUMBER)
	{
		/* The database that add_table() needs may exist, but its table must not. */
		if (planned->kind == KIND_DATABASE)
			return false;
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
				errmsg("%s already exists in metastore \"%s\"",
					   object_name_label(step->name),
					   metastore_schema(session->metastore)),
				errhint("Give the copy another name with retarget()."));
	}
	if (session->options->is_direct && session->dry_run && planned->kind == KIND_TABLE)
		refuse_special_origin(session->metastore,
							  spec_table(spec_open(planned->new_spec)));
	write->before = current_state(session, step->name, write->id);
	verdict = judge_step(session->metastore, step->name, planned, write->before);
	attachments_judge(session, planned, write, &verdict);
	if (planned->kind == KIND_TABLE && planned->action == ACTION_DROP &&
		write->before == NULL && !step->subject->findings.is_dropped)
		verdict.reason = "It does not exist."; /* it may have been renamed */
	else if (verdict.outcome == OUTCOME_DONE)
		journal_add_passed(session, planned, NULL);
	else if (verdict.outcome == OUTCOME_DUE)
	{
		write->after =
			is_add ? state_with_times(planned->kind, verdict.result, session->now)
				   : verdict.result;
		verdict.reason = find_refusal(session, write);
	}
	if (verdict.reason != NULL)
		skip_step(step, session, verdict.reason);
	else if (session->dry_run && !session->options->is_direct)
		state_warn_of_loss(session, step->name, planned->new_state);
	return verdict.outcome == OUTCOME_DUE && verdict.reason == NULL;
}

static void
add_new_table(PlanStep *step, WriteSession *session, ObjectWrite *write)
{
	MemoryContext context = step->run->new_table_context;
	MemoryContext caller = CurrentMemoryContext;
	ObjectName name = step->name;
	NewTable *added;
	int64 id;

	MemoryContextReset(context);
	MemoryContextSwitchTo(context);
	write->column_lists = column_lists_create();
	id = object_write(session, write);
	name = (ObjectName){KIND_TABLE, pstrdup(name.catalog_name), pstrdup(name.db_name),
						pstrdup(name.name)};
	added = step->run->new_table = palloc(sizeof(NewTable));
	*added = (NewTable){
		step->subject,
		table_from_state(name, state_copy(write->after, context), id, write->db_id),
		write->column_lists, session->commits};
	MemoryContextSwitchTo(caller);
}

static int
write_object(PlanStep *step, WriteSession *session)
{
	ObjectWrite write = {step->name};
	bool is_due = step->is_due && judge_object(step, session, &write);

	/* An event for partitions reads their table from the metastore. */
	if (is_due && write.before == NULL && step->name.kind == KIND_TABLE &&
		step->position < step->subject->last_use && session->events == NULL)
		add_new_table(step, session, &write);
	else if (is_due)
		object_write(session, &write);

	if (is_due)
	{
		CatalogChange done = step->planned;

		done.old_state = write.before;
		done.new_state = write.after;
		journal_add(session, &done, NULL);
		step->subject->findings.is_dropped = write.after == NULL;
	}
	finish_step(step, session);
	return is_due;
}

/*
 * Steps on partitions, which partitions.c carries out
 */

static bool
partitions_are_due(PlanStep *step, WriteSession *session)
{
	if (!step_may_run(step, session))
		return false;
	if (step->new_table != NULL || session->options->is_direct ||
		session_find_id(session, step->name) != NULL_NUMBER)
		return true;
	if (step->planned.action == ACTION_DROP && step->subject->findings.is_dropped)
		journal_add_passed(session, &step->planned, NULL);
	else
		skip_step(step, session, "The table does not exist.");
	return false;
}

static void
prepare_partitions(PlanStep *step, WriteSession *session)
{
	const WriteOptions *options = session->options;
	PartitionChange *partitions = step->partitions;
	bool is_new =
		step->new_table != NULL && step->new_table->commits == session->commits;
	const char *conflict;

	/* If a name that exists is an error anyway, a second try is of no use. */
	step->base.may_retry = !is_new && (step->planned.action != ACTION_ADD ||
									   !options->is_direct || options->may_be_done);
	step->base.may_queue = is_new;
	partitions->new_table = is_new ? step->new_table->table : NULL;
	if (is_new)
		partitions->column_lists = step->new_table->column_lists;
	else
		step->new_table = NULL;

	if (!step->has_begun)
		step->is_due = partitions_are_due(step, session);
	step->has_begun = true;
	if (step->is_due && (conflict = partitions_prepare(partitions, session)) != NULL)
	{
		step->is_due = false;
		skip_step(step, session, conflict);
	}
}

/*
 * The interface for the loop
 */

PlanRun *
plan_run_create(ChangePlan *plan, const WriteOptions *options)
{
	PlanRun *run =
		make_struct(PlanRun, plan, options, plan_list_subjects(plan, options));

	run->new_table_context = context_create("skewprune new table");
	return run;
}

void
plan_run_error_context(void *argument)
{
	const PlanRun *run = argument;

	if (run->in_step && run->pass == 1)
		errcontext("while checking step " INT64_FORMAT " of the plan", run->step);
	else if (run->in_step)
		errcontext("while applying the plan, at step " INT64_FORMAT, run->step);
}

WriteStep *
step_begin(PlanRun *run, int position)
{
	const NewTable *new_table = run->new_table;
	PlanStep *step;
	const CatalogChange *planned;

	run->new_table = NULL;
	run->in_step = false;
	run->pass += position == 0;
	if (position == run->plan->count)
		return NULL;

	step = palloc0(sizeof(PlanStep));
	step->run = run;
	step->position = position;
	step->planned = run->plan->read_step(run->plan, position);
	planned = &step->planned;
	run->step = planned->step;
	run->in_step = !run->options->is_direct;
	if (planned->action == ACTION_SKIP)
	{
		step->base = (WriteStep){.finished = true, .may_queue = true};
		return &step->base;
	}

	step->name = step_subject(planned);
	step->subject = find_subject(run, step->name);
	if (planned->kind == KIND_PARTITIONS)
	{
		step->partitions = partitions_begin(planned);
		step->unread = spec_partition_count(spec_open(change_spec(planned)));
		if (new_table != NULL && new_table->subject == step->subject &&
			planned->action == ACTION_ADD)
			step->new_table = new_table;
		step->base.may_queue = step->new_table != NULL;
	}
	else if (planned->action != ACTION_ADD)
		step->base.may_retry = true;
	else if (planned->kind != KIND_DATABASE)
		step->base.may_queue = step->subject->own_steps == 1;
	return &step->base;
}

void
step_prepare(WriteStep *base, WriteSession *session)
{
	PlanStep *step = (PlanStep *) base;

	if (step->partitions != NULL)
		prepare_partitions(step, session);
	else
		step->is_due = step_may_run(step, session);
}

/* Partitions that are passed over still count, so that both passes get one total. */
int
step_read_chunk(WriteStep *base, WriteSession *session, int limit)
{
	PlanStep *step = (PlanStep *) base;
	int count = (int) Min(step->unread, limit);

	if (step->partitions == NULL)
	{
		base->finished = true;
		return 1;
	}
	if (step->is_due)
		count = partitions_read_chunk(step->partitions, session, count);
	step->unread -= count;
	base->finished = step->unread == 0;
	if (base->finished)
		finish_step(step, session);
	return count;
}

int
step_write_chunk(WriteStep *base, WriteSession *session)
{
	PlanStep *step = (PlanStep *) base;
	ChangeAction action = step->planned.action;
	int changed;

	if (step->partitions == NULL)
		return write_object(step, session);
	changed = step->is_due ? partitions_write_chunk(step->partitions, session) : 0;
	if (action != ACTION_ALTER)
		session_plan_contents(session, step->name,
							  action == ACTION_ADD ? changed : -changed);
	return changed;
}

/* write_object() compares anew in any case. */
bool
step_recheck_chunk(WriteStep *base, WriteSession *session)
{
	PlanStep *step = (PlanStep *) base;

	return step->partitions != NULL &&
		   partitions_recheck_chunk(step->partitions, session);
}
