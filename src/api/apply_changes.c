/*
 * apply_changes.c
 *	  The procedure apply_changes: one run, from choosing its steps to reading them
 *	  back.
 *
 * Inside a transaction block we cannot commit.  We then take a plan that fits in one
 * batch, so that batch_size still bounds the work for which Hive may have to wait.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/parsenodes.h"
#include "tcop/utility.h"
#include "utils/snapmgr.h"

#include "api/args.h"
#include "api/change_row.h"
#include "base/chars.h"
#include "base/row_type.h"

/* A run changes what was overwritten again, this many times at most. */
#define MAX_MENDS 3

#define OID_ARGUMENT(oid) ((Argument){OIDOID, ObjectIdGetDatum(oid)})
#define FLAG_ARGUMENT(flag) ((Argument){BOOLOID, BoolGetDatum(flag)})
#define CALLER_ARGUMENT OID_ARGUMENT(GetUserId())

PG_FUNCTION_INFO_V1(skewprune_apply_changes);
PG_FUNCTION_INFO_V1(skewprune_journal_spec_without);

typedef struct Run
{
	Oid table;		/* of the plan */
	Argument label; /* its name, as the caller would write it */
	WriteOptions options;
	int64 run_to_undo; /* the last one of its job */
	IdList ids;		   /* what keep_id() has collected */
} Run;

static void
report_batch(const WriteProgress *progress)
{
	ereport(NOTICE, errmsg("%lld of %lld objects done, %lld changed",
						   (long long) progress->done, (long long) progress->total,
						   (long long) progress->changed));
}

static WriteOptions
read_options(FunctionCallInfo fcinfo)
{
	const char *on_conflict;

	arg_require(fcinfo, 2, "on_conflict");
	on_conflict = arg_text_or_null(fcinfo, 2);
	if (!chars_same_name(on_conflict, "error") && !chars_same_name(on_conflict, "skip"))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("on_conflict must be 'error' or 'skip', not %s",
					   quote_literal_cstr(chars_excerpt(on_conflict))));
	return (WriteOptions){.schema = arg_text_or_null(fcinfo, 4),
						  .skip_conflicts = chars_same_name(on_conflict, "skip"),
						  .batch_size = arg_size(fcinfo, 3, "batch_size"),
						  .report_batch = report_batch};
}

static bool
keep_id(TupleTableSlot *row, void *run)
{
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(run));

	id_list_add(&((Run *) run)->ids, query_number(row, 0));
	MemoryContextSwitchTo(caller);
	return true;
}

/* The numbers that a query on the journal gives, sorted. */
static IdList
query_ids(Run *run, const char *sql, const Argument *arguments)
{
	run->ids = (IdList){0};
	journal_query(sql, arguments, keep_id, run);
	id_list_sort(&run->ids);
	return run->ids;
}

/* Reads the plan, and chooses the metastore. */
static StoredPlan *
read_plan(Run *run)
{
	const char **schema = &run->options.schema;
	StoredPlan *stored;

	/* A procedure's own snapshot may be older than its caller's last statements. */
	PushActiveSnapshot(GetTransactionSnapshot());
	stored = stored_plan_from_table(run->table);
	PopActiveSnapshot();

	if (*schema == NULL)
	{
		*schema = stored->metastore == NULL || stored->has_unnamed
					  ? pstrdup(metastore_setting)
					  : stored->metastore;
		require_same_metastore(stored->noted_metastore, *schema);
	}
	require_same_metastore(stored->metastore, *schema);
	return stored;
}

static bool
keep_run_to_undo(TupleTableSlot *row, void *state)
{
	Run *run = state;

	run->run_to_undo = query_number(row, 0);
	run->options.schema =
		MemoryContextStrdup(GetMemoryChunkContext(run), query_string(row, 1));
	return true;
}

/* Finds the run, and with it the metastore.  The plan's rows play no part. */
static void
find_run_to_undo(Run *run)
{
	const char *given = run->options.schema;

	journal_query(
		"SELECT run_id, metastore FROM skewprune.journal_run_to_undo($1, $2, $3, $4, $5)",
		ARGUMENTS(OID_ARGUMENT(run->table), run->label, CALLER_ARGUMENT,
				  {TEXTOID, given != NULL ? CStringGetTextDatum(given) : 0},
				  TEXT_ARGUMENT(metastore_setting)),
		keep_run_to_undo, run);
}

/* How many of a plan's objects are as they were before their steps. */
static int64
count_due(const Run *run, StoredPlan *stored)
{
	return write_plan(&stored->plan,
					  &(WriteOptions){run->options.schema, .skip_conflicts = true,
									  .only_count = true});
}

/*
 * Finds out if the unconfirmed batch of an interrupted run was committed; see
 * journal.c.  It was committed whole or not at all, but other writers may have changed
 * its objects since, so the majority decides.  In a tie we keep it: an undo passes over
 * what was never done.
 */
static void
resolve_batch(const Run *run, int64 run_id)
{
	MemoryContext scratch = scratch_begin();
	StoredPlan *batch = stored_plan_from_journal("journal_unconfirmed($1)",
												 ARGUMENTS(NUMBER_ARGUMENT(run_id)));
	int64 as_before;
	int64 as_after;

	/* The commit may still be under way. */
	write_await_turn(run->options.schema);

	as_before = count_due(run, batch);
	batch->is_reversed = true;
	as_after = count_due(run, batch);
	journal_query(
		"SELECT skewprune.journal_resolve($1, $2)",
		ARGUMENTS(NUMBER_ARGUMENT(run_id), FLAG_ARGUMENT(as_after >= as_before)), NULL,
		NULL);
	scratch_end(scratch);
}

static void
begin_run(Run *run, const StoredPlan *stored)
{
	WriteOptions *options = &run->options;

	options->run_id =
		query_ids(run, "SELECT skewprune.journal_begin($1, $2, $3, $4, $5, $6, $7)",
				  ARGUMENTS(OID_ARGUMENT(run->table), run->label,
							TEXT_ARGUMENT(options->schema),
							FLAG_ARGUMENT(stored->metastore != NULL),
							FLAG_ARGUMENT(options->is_undo), CALLER_ARGUMENT,
							{INT8ARRAYOID, stored_plan_keys(stored)}))
			.items[0];
	if (!options->is_undo)
		options->done_steps = query_ids(run, "SELECT skewprune.journal_done_steps($1)",
										ARGUMENTS(NUMBER_ARGUMENT(options->run_id)));
	if (options->batch_size > 0)
	{
		journal_lock_run(options->run_id);
		metastore_commit();
	}
}

static void
finish_run(const WriteOptions *options)
{
	journal_query(
		"UPDATE skewprune.journal_runs SET finished = clock_timestamp(), objects_total = objects_done WHERE run_id = $1",
		ARGUMENTS(NUMBER_ARGUMENT(options->run_id)), NULL, NULL);
	if (options->batch_size > 0)
	{
		metastore_commit();
		journal_unlock_run(options->run_id);
	}
}

/*
 * Hive reads a partition without a lock, and later writes all of it back, as in ADD
 * COLUMNS ... CASCADE.  That takes back whatever we altered in between, so we look, and
 * alter it again.
 */
static void
read_back(const Run *run)
{
	const WriteOptions *options = &run->options;
	StoredPlan *alters = stored_plan_from_journal(
		"journal_alters($1)", ARGUMENTS(NUMBER_ARGUMENT(options->run_id)));
	WriteOptions mend = {options->schema, .skip_conflicts = true,
						 .batch_size = options->batch_size};

	for (int mends = 0; alters->objects > 0; mends++)
	{
		int64 lost;
		int64 mended;

		write_await_transactions(options->schema);
		if ((lost = count_due(run, alters)) == 0)
			return;
		if (mends == MAX_MENDS || (mended = write_plan(&alters->plan, &mend)) == 0)
		{
			ereport(options->skip_conflicts ? WARNING : ERROR,
					errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("another writer has taken back the change to %lld objects",
						   (long long) lost),
					errhint("Make the plan anew, once that writer has finished."));
			return;
		}
		ereport(
			NOTICE,
			errmsg("changed %lld objects again, which another writer had overwritten",
				   (long long) mended));
	}
}

static void
require_one_batch(const StoredPlan *stored, int batch_size)
{
	if (stored->objects > batch_size)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_TRANSACTION_TERMINATION),
			errmsg(
				"apply_changes() cannot commit inside a transaction block or a function"),
			errdetail("The plan has " INT64_FORMAT " objects, and a batch has %d.",
					  stored->objects, batch_size),
			errhint(
				"Send the CALL by itself, with autocommit on.  Or raise batch_size, if Hive can wait until you commit."));
}

Datum
skewprune_apply_changes(PG_FUNCTION_ARGS)
{
	MemoryContext context = scratch_begin();
	Run *run = palloc0(sizeof(Run));
	WriteOptions *options = &run->options;
	StoredPlan *stored = NULL;
	IdList in_doubt;

	*options = read_options(fcinfo);
	PreventCommandIfReadOnly("apply_changes()");
	arg_require(fcinfo, 0, "plan");
	arg_require(fcinfo, 1, "undo");
	require_extension_update();
	run->table = PG_GETARG_OID(0);
	run->label = TEXT_ARGUMENT(
		DatumGetCString(DirectFunctionCall1(regclassout, PG_GETARG_DATUM(0))));
	options->is_undo = PG_GETARG_BOOL(1);

	if (options->is_undo)
		find_run_to_undo(run);
	else
		stored = read_plan(run);

	in_doubt = query_ids(run, "SELECT skewprune.journal_runs_in_doubt($1, $2)",
						 ARGUMENTS(TEXT_ARGUMENT(options->schema), CALLER_ARGUMENT));
	for (int i = 0; i < in_doubt.count; i++)
		resolve_batch(run, in_doubt.items[i]);

	if (stored == NULL)
	{
		stored = stored_plan_from_journal(
			"journal_not_undone($1, $2)",
			ARGUMENTS(NUMBER_ARGUMENT(run->run_to_undo), CALLER_ARGUMENT));
		stored->is_reversed = true;
	}
	if (castNode(CallContext, fcinfo->context)->atomic)
	{
		require_one_batch(stored, options->batch_size);
		options->batch_size = 0;
	}

	/* An empty plan has no row to name its metastore, and the setting may name none. */
	begin_run(run, stored);
	if (stored->plan.count > 0 || !PG_ARGISNULL(4))
		write_plan(&stored->plan, options);

	/* Until we commit, nobody can overwrite a change. */
	if (options->batch_size > 0)
		read_back(run);
	finish_run(options);
	if (stored->plan.count == 0)
		ereport(NOTICE, errmsg("there is nothing to do"));
	else
		ereport(NOTICE, errmsg("the plan is %s in metastore \"%s\"",
							   options->is_undo ? "undone" : "done", options->schema));
	scratch_end(context);
	PG_RETURN_VOID();
}

/* For a resumed undo.  Unlike partition_spec_agg(), it keeps the spec's table whole. */
Datum
skewprune_journal_spec_without(PG_FUNCTION_ARGS)
{
	PartitionSource *source =
		spec_scan(spec_open(PG_GETARG_DATUM(0)), NULL, PARTITION_ALL);
	Strings names = arg_strings(fcinfo, 1, "names");
	SpecBuilder *rest = spec_builder_create(source->table);
	Dict *left_out = dict_create();
	const Partition *partition;

	for (int i = 0; i < names.count; i++)
	{
		if (names.items[i] != NULL)
			dict_add_string(left_out, names.items[i]);
	}
	while ((partition = source->next(source)) != NULL)
	{
		if (!dict_has_string(left_out, partition->name))
			spec_builder_add(rest, partition);
	}
	return spec_builder_finish(rest, SPEC_SHARED_SD);
}
