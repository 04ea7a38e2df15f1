/*
 * partitions.c
 *	  The steps on partitions: finding their table, reading them in chunks, and adding
 *	  or dropping them.  No file is touched.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/chars.h"
#include "hive/engine.h"
#include "write/attachments.h"
#include "write/events.h"
#include "write/partitions.h"
#include "write/rows.h"

/* A chunk ends early once its partitions take this much memory. */
#define CHUNK_BYTES (16 * 1024 * 1024)

PartitionChange *
partitions_begin(const CatalogChange *step)
{
	PartitionChange *change = palloc(sizeof(PartitionChange));
	Spec *spec = spec_open(change_spec(step));

	*change = (PartitionChange){step, spec_scan(spec, NULL, PARTITION_ALL),
								.unread = spec_partition_count(spec),
								.column_lists = column_lists_create(),
								.table_id = NULL_NUMBER};
	change->old_attachments = state_object(step->old_state, ATTACHMENTS_MEMBER);
	change->new_attachments = state_object(step->new_state, ATTACHMENTS_MEMBER);
	if (step->action == ACTION_ALTER && step->old_spec != 0)
		change->old_source = spec_scan(spec_open(step->old_spec), NULL, PARTITION_ALL);
	return change;
}

/*
 * The table
 */

static void
require_same_table(const PartitionChange *change, int64 table_id)
{
	if (table_id != change->table_id)
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("table \"%s\" was %s while partitions were being written",
					   table_info_label(change->source->table),
					   table_id == NULL_NUMBER ? "dropped or renamed" : "replaced"));
}

void
partition_lock_table(const PartitionChange *change, WriteSession *session)
{
	session_lock_row(session, HMS_TBLS, change->table_id);
	metastore_renew_snapshot();
	require_same_table(
		change, session_find_id(session, object_name_of_table(change->source->table)));
}

/*
 * Reads the table as it is now, and checks that we may change its partitions.  Returns
 * a conflict, or NULL.
 */
static const char *
find_table(PartitionChange *change, WriteSession *session)
{
	const TableInfo *wanted = change->source->table;
	const MetastoreTable *table = change->new_table != NULL
									  ? change->new_table
									  : session_find_table(session, wanted);
	const char *conflict;

	if (change->table_id != NULL_NUMBER)
		require_same_table(change, table->table_id);
	else if (!session->options->is_direct &&
			 table_is_namesake(table, change->step, wanted))
		return "The table has been replaced by another of its name.";
	refuse_remote_database(session->metastore, table->db_id, table->info.db_name);
	conflict = refusal_as_conflict(
		session, validate_partitioned_table(&session->validator, table, wanted,
											!session->options->is_direct));
	if (conflict != NULL)
		return conflict;
	if (session->dry_run && change->step->action == ACTION_ADD &&
		session->options->is_direct && !chars_equal(wanted->root, table->info.root))
		refuse_special_origin(session->metastore, wanted);
	change->table = table;
	change->inherited = storage_for_new_partition(table->info.storage);
	change->table_id = table->table_id;
	change->cd_id = table->cd_id;
	return NULL;
}

/*
 * An add locks the table and its column list, before any id is taken.  That waits for
 * a drop or a change of columns that is under way, and holds off later ones.  An alter
 * or a drop locks the table with its chunk, so that it can give way to Hive.
 */
const char *
partitions_prepare(PartitionChange *change, WriteSession *session)
{
	bool must_lock = change->step->action == ACTION_ADD && !session->dry_run &&
					 change->new_table == NULL;
	const char *conflict;
	int64 locked_cd_id;

	if (!must_lock)
		return find_table(change, session);
	if (change->table_id == NULL_NUMBER &&
		(conflict = find_table(change, session)) != NULL)
		return conflict;

	session_lock_row(session, HMS_TBLS, change->table_id);
	do
	{
		locked_cd_id = change->cd_id;
		session_lock_row(session, HMS_CDS, locked_cd_id);
		metastore_renew_snapshot();
		conflict = find_table(change, session);
	} while (change->cd_id != locked_cd_id);
	return conflict;
}

/*
 * Partitions that are not as the step expects
 */

static char *
partition_label(const PartitionChange *change, const char *name)
{
	return psprintf("partition \"%s\" of table \"%s\"", chars_excerpt(name),
					table_info_label(&change->table->info));
}

void
partition_conflict(const PartitionChange *change, WriteSession *session, int position,
				   const char *reason)
{
	change->in_conflict[position] = true;
	report_conflict(session, change->step,
					partition_label(change, change->partitions[position].name), reason);
}

bool
partition_is_sound(const PartitionChange *change, WriteSession *session, int position,
				   const StoredPartition *stored)
{
	const char *name = change->partitions[position].name;
	bool is_drop = change->step->action == ACTION_DROP;

	if (stored != NULL && stored->damage == NULL)
		return true;
	if (!session->options->is_direct)
	{
		if (stored != NULL || !is_drop)
			partition_conflict(change, session, position,
							   stored != NULL ? stored->damage : "It does not exist.");
	}
	else if (stored != NULL)
		ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
				errmsg("%s is damaged", partition_label(change, name)),
				errdetail_internal("%s", stored->damage),
				errhint("check_tables() lists the faults of a table."));
	else if (!session->options->may_be_done)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("%s does not exist", partition_label(change, name)),
				is_drop
					? errhint("Pass if_exists => true to skip those that do not.")
					: errhint("Leave it out of the spec, or use add_partitions()."));
	return false;
}

/* What an add or a drop must read of a stored partition, to compare it. */
static PartitionFields
compared_fields(const WriteSession *session)
{
	return session->options->is_direct ? PARTITION_NAME_ONLY : PARTITION_ALL;
}

/* How the stored partition differs from the step's, as a sentence; or NULL. */
static const char *
difference(const PartitionChange *change, const WriteSession *session,
		   const StoredPartition *stored, const Partition *expected)
{
	Partition lenient = *expected;

	if (session->options->is_direct)
		return NULL;
	if (stored->damage != NULL)
		return stored->damage;
	lenient.params =
		claim_expect(expected->params, expected->params, stored->partition.params);
	return partition_difference(&change->table->info, change->inherited,
								&stored->partition, &lenient);
}

/*
 * Adding
 */

/* Looks up the chunk's names, and returns whether more of them exist than we knew. */
static bool
mark_existing(PartitionChange *change, WriteSession *session)
{
	StoredPartitions *found =
		stored_partitions_find(change, session, compared_fields(session), 0);
	MemoryContext scratch = scratch_begin();
	bool has_more = false;

	for (int i = 0; i < change->count; i++)
	{
		const Partition *wanted = &change->partitions[i];
		const StoredPartition *stored;
		const char *conflict;

		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(scratch);
		stored = stored_partitions_get(found, i);
		if (stored == NULL || change->exists[i])
			continue;
		if (session->options->is_direct && !session->options->may_be_done)
			ereport(ERROR, errcode(ERRCODE_UNIQUE_VIOLATION),
					errmsg("%s already exists", partition_label(change, wanted->name)),
					errhint("Pass if_not_exists => true to skip those that exist."));
		if ((conflict = difference(change, session, stored, wanted)) != NULL)
			partition_conflict(change, session, i,
							   psprintf("It exists already.  %s", conflict));
		change->exists[i] = has_more = true;
	}
	scratch_end(scratch);
	return has_more;
}

/*
 * Fills in the location and the times, as Hive would.  But a plan that has a partition
 * from a metastore must add it as it was, even if it had no time.
 */
static Partition
with_defaults(const PartitionChange *change, WriteSession *session,
			  const Partition *given)
{
	Partition partition = *given;

	partition.location = partition_location(&change->table->info, given);
	if (change->step->is_undo ||
		(!session->options->is_direct &&
		 (given->create_time != 0 ||
		  params_find(given->params, LAST_DDL_TIME_PARAM) != NULL)))
		return partition;
	if (partition.create_time == 0)
		partition.create_time = session->now;
	if (params_find(partition.params, LAST_DDL_TIME_PARAM) == NULL)
		partition.params = params_with(partition.params, LAST_DDL_TIME_PARAM,
									   psprintf(INT64_FORMAT, partition.create_time));
	return partition;
}

static void
insert_partition(WriteSession *session, const PartitionChange *change,
				 const Partition *partition, int64 sd_id)
{
	int64 id = ids_take(session, HMS_PARTITIONS);

	insert_row(session, HMS_PARTITIONS, {"PART_ID", id}, {"TBL_ID", change->table_id},
			   {"SD_ID", sd_id}, {"PART_NAME", .text = partition->name},
			   {"CREATE_TIME", partition->create_time},
			   {"LAST_ACCESS_TIME", partition->last_access_time},
			   {"WRITE_ID", Max(partition->write_id, 0)});
	for (int i = 0; i < change->table->info.nkeys; i++)
	{
		const char *value = partition->values[i];

		insert_row(
			session, HMS_PARTITION_KEY_VALS, {"PART_ID", id},
			{"PART_KEY_VAL", .text = value != NULL ? value : HIVE_DEFAULT_PARTITION},
			{"INTEGER_IDX", i});
	}
	insert_params(session, HMS_PARTITION_PARAMS, id, partition->params);
	attachments_write(session,
					  &(AttachmentOwner){id, object_name_of_table(&change->table->info),
										 partition->name},
					  NIL, partition->attachments);
}

static void
add_partition(PartitionChange *change, WriteSession *session, const Partition *given)
{
	Partition partition = with_defaults(change, session, given);
	StorageFields fields =
		storage_complete(partition.storage, change->inherited, partition.location);
	Attached attached =
		attachments_for_add(session, object_name_of_table(&change->table->info),
							attached_of_partition(&partition));

	partition.attachments = attached.rows;
	partition.params = attached.params;
	refusal_raise(validate_partition(&session->validator, &change->table->info,
									 change->inherited, NULL, &partition));
	insert_partition(
		session, change, &partition,
		insert_storage(session, change->column_lists, &fields, partition.location));
	events_note_new_partition(session, change->table, &partition, &fields);
	if (partition.storage == NULL)
		partition.storage = change->inherited;
	partition_note_done(change, session, NULL, &partition);
}

static void
partition_error_context(void *name)
{
	if (name != NULL)
		errcontext("while checking partition \"%s\"", chars_excerpt(name));
}

static int
add_chunk(PartitionChange *change, WriteSession *session)
{
	ErrorContextCallback context = {error_context_stack, partition_error_context};
	MemoryContext scratch;
	int added = 0;

	column_lists_begin_chunk(change->column_lists, &change->inherited->fields,
							 change->cd_id);
	scratch = scratch_begin();

	/* Only in the dry run: a failed INSERT is seldom about the latest partition. */
	if (session->dry_run)
		error_context_stack = &context;
	for (int i = 0; i < change->count; i++)
	{
		if (change->exists[i])
			continue;
		context.arg = unconstify(char *, change->partitions[i].name);
		add_partition(change, session, &change->partitions[i]);
		added++;
		MemoryContextReset(scratch);
	}
	error_context_stack = context.previous;
	scratch_end(scratch);
	return added;
}

/*
 * Dropping
 */

/*
 * The dry run has deleted nothing, so it looks past as many rows as it would have.
 * Otherwise we lock a row that remains, since our snapshot may show one that is gone.
 */
static void
refuse_to_empty(const PartitionChange *change, WriteSession *session, int64 dropped)
{
	IdFilter own = {"PARTITIONS", "TBL_ID", {1, (int64[]){change->table_id}}};

	if (!session->options->is_direct || session->options->may_empty || dropped == 0 ||
		change->unread > 0 ||
		select_ids(
			session->metastore, "1", own,
			psprintf("LIMIT 1 OFFSET " INT64_FORMAT, session->dry_run ? dropped : 0),
			session->dry_run ? ROWS_UNLOCKED : ROWS_KEPT, NULL) > 0)
		return;
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot drop every partition of table \"%s\"",
				   table_info_label(&change->table->info)),
			errdetail("It has " INT64_FORMAT ", and the spec names them all.", dropped),
			errhint("Pass allow_all => true if that is meant."));
}

static int
drop_chunk(PartitionChange *change, WriteSession *session)
{
	StoredPartitions *found = stored_partitions_find(
		change, session,
		compared_fields(session) |
			(journal_is_kept(session) ? PARTITION_ATTACHMENTS : 0),
		compared_fields(session) | PARTITION_TIMES);
	IdList ids = {0, palloc(sizeof(int64) * change->count)};
	MemoryContext scratch = scratch_begin();

	if (!session->options->is_direct)
		attachments_require_readable(session->metastore, HMS_PARTITIONS);
	for (int i = 0; i < change->count; i++)
	{
		const Partition *wanted = &change->partitions[i];
		const StoredPartition *stored;
		const char *conflict;

		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(scratch);
		stored = stored_partitions_get(found, i);
		if (!partition_is_sound(change, session, i, stored))
			continue;
		if ((conflict = difference(change, session, stored, wanted)) != NULL)
			partition_conflict(change, session, i, conflict);
		else
		{
			ids.items[ids.count++] = stored->part_id;
			events_note_partition(session, change->table, &stored->partition, NULL);
			partition_note_done(change, session, &stored->partition, NULL);
		}
	}
	scratch_end(scratch);

	delete_rows(session, HMS_PARTITIONS, ids, change->cd_id);
	refuse_to_empty(change, session, change->changed + ids.count);
	return ids.count;
}

/*
 * Chunks
 */

/* The old side of an alter's next partition.  new is NULL at the end. */
static const Partition *
next_old_side(PartitionChange *change, const Partition *new)
{
	const Partition *old = change->old_source->next(change->old_source);
	int order = old != NULL && new != NULL ? strcmp(old->name, new->name)
										   : (old == NULL) - (new == NULL);

	if (order == 0)
		return old;
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("step " INT64_FORMAT " of the plan is invalid", change->step->step),
			errdetail("Only one of its two specs has partition \"%s\".",
					  chars_excerpt(order > 0 ? new->name : old->name)));
}

/* limit must not exceed the number of partitions that are left. */
int
partitions_read_chunk(PartitionChange *change, WriteSession *session, int limit)
{
	PartitionSource *old_source = change->old_source;
	Dict *descriptors = dict_create();
	int count = 0;

	change->partitions = palloc(sizeof(Partition) * limit);
	change->old = old_source != NULL ? palloc(sizeof(Partition) * limit) : NULL;
	for (; count < limit &&
		   MemoryContextMemAllocated(CurrentMemoryContext, true) < CHUNK_BYTES;
		 count++)
	{
		Partition *partition = &change->partitions[count];
		Partition old;
		bool keeps_params;

		*partition = partition_copy(change->source->next(change->source),
									change->table->info.nkeys, descriptors);
		partition->attachments =
			state_attachments(change->new_attachments, partition->name, HMS_PARTITIONS);
		if (old_source == NULL)
			continue;

		/* Most alters leave the parameters alone.  Shared ones compare quickly. */
		old = *next_old_side(change, partition);
		keeps_params =
			old.params.count > 0 && params_equal(old.params, partition->params);
		if (keeps_params)
			old.params.count = 0;
		change->old[count] =
			partition_copy(&old, old_source->table->nkeys, descriptors);
		if (keeps_params)
			change->old[count].params = partition->params;
		change->old[count].attachments =
			state_attachments(change->old_attachments, partition->name, HMS_PARTITIONS);
	}
	change->count = count;
	change->unread -= count;
	if (old_source != NULL && change->unread == 0)
		next_old_side(change, NULL);

	change->exists = palloc0(sizeof(bool) * count);
	change->in_conflict = palloc0(sizeof(bool) * count);
	if (change->step->action == ACTION_ADD && change->new_table == NULL)
		mark_existing(change, session);
	return count;
}

/* Starts one side of the journal's record of a chunk. */
static SpecBuilder *
begin_side(const TableInfo *table, Jsonb **state)
{
	Jsonb *identity = state_of_identity(table);

	*state = state_with(identity != NULL ? identity : json_to_jsonb("{}"), "verbatim",
						json_to_jsonb("true"));
	return spec_builder_create(table);
}

/* Starts a record of what the chunk changes. */
static void
begin_record(PartitionChange *change, WriteSession *session)
{
	MemoryContext caller = MemoryContextSwitchTo(change->chunk_context);
	CatalogChange *done = &change->done;

	*done = *change->step;
	done->old_state = done->new_state = NULL;
	done->partition_count = 0;
	if (journal_is_kept(session) && done->action != ACTION_ADD)
		change->done_old = begin_side(&change->table->info, &done->old_state);
	if (journal_is_kept(session) && done->action != ACTION_DROP)
		change->done_new = begin_side(&change->table->info, &done->new_state);
	resetStringInfo(&change->done_attachments[0]);
	resetStringInfo(&change->done_attachments[1]);
	MemoryContextSwitchTo(caller);
}

static void
end_record(PartitionChange *change, WriteSession *session, ArrayType *settled)
{
	CatalogChange *done = &change->done;

	if (change->done_old != NULL)
		done->old_spec = spec_builder_finish(change->done_old, SPEC_SHARED_SD);
	if (change->done_new != NULL)
		done->new_spec = spec_builder_finish(change->done_new, SPEC_SHARED_SD);
	done->old_state =
		state_with_collected(done->old_state, &change->done_attachments[0]);
	done->new_state =
		state_with_collected(done->new_state, &change->done_attachments[1]);
	journal_add(session, done, settled);
}

/* A chunk's statistics may take gigabytes, so they can fill several records. */
void
partition_note_done(PartitionChange *change, WriteSession *session,
					const Partition *before, const Partition *after)
{
	if (change->done_attachments[0].len + change->done_attachments[1].len >=
		MAX_COLLECTED_BYTES)
	{
		Datum name = CStringGetTextDatum((before != NULL ? before : after)->name);

		/*
		 * The chunk's last record has all the names.  None would settle the whole step.
		 */
		end_record(change, session,
				   session->options->is_undo
					   ? construct_array(&name, 1, TEXTOID, -1, false, TYPALIGN_INT)
					   : NULL);
		begin_record(change, session);
	}
	change->done.partition_count++;
	if (change->done_old != NULL)
	{
		spec_builder_add(change->done_old, before);
		attachments_collect(&change->done_attachments[0], before);
	}
	if (change->done_new != NULL)
	{
		spec_builder_add(change->done_new, after);
		attachments_collect(&change->done_attachments[1], after);
	}
}

static void
journal_chunk(PartitionChange *change, WriteSession *session, int changed)
{
	ArrayBuildState *names = NULL;
	ArrayType *settled = NULL;

	for (int i = 0; session->options->is_undo && i < change->count; i++)
	{
		if (!change->in_conflict[i])
			names =
				accumArrayResult(names, CStringGetTextDatum(change->partitions[i].name),
								 false, TEXTOID, CurrentMemoryContext);
	}
	if (names != NULL)
		settled = DatumGetArrayTypeP(makeArrayResult(names, CurrentMemoryContext));

	if (changed > 0)
		end_record(change, session, settled);
	else if (settled != NULL)
		journal_add_passed(session, change->step, settled);
}

int
partitions_write_chunk(PartitionChange *change, WriteSession *session)
{
	ChangeAction action = change->step->action;
	int changed;

	change->chunk_context = CurrentMemoryContext;
	initStringInfo(&change->done_attachments[0]);
	initStringInfo(&change->done_attachments[1]);
	begin_record(change, session);
	changed = action == ACTION_ADD	   ? add_chunk(change, session)
			  : action == ACTION_ALTER ? partitions_alter(change, session)
									   : drop_chunk(change, session);
	if (journal_is_kept(session))
		journal_chunk(change, session, changed);
	change->changed += changed;
	return changed;
}

bool
partitions_recheck_chunk(PartitionChange *change, WriteSession *session)
{
	column_lists_roll_back(change->column_lists, session);
	if (change->step->action == ACTION_ADD)
		return mark_existing(change, session);
	memset(change->in_conflict, 0, sizeof(bool) * change->count);
	return false;
}

/*
 * Filling in what a partition leaves out
 */

StorageFields
storage_complete(const Storage *storage, const Storage *model, const char *location)
{
	StorageFields fields = storage_resolve(storage != NULL ? storage : model, location);

	if (storage != NULL && model != NULL)
	{
		StorageFields whole = storage_resolve(model, location);

		if (fields.ncolumns == UNSET_COUNT)
		{
			fields.ncolumns = whole.ncolumns;
			fields.columns = whole.columns;
		}
		file_format_complete(&fields, &whole);
	}
	return fields;
}

const char *
partition_location(const TableInfo *table, const Partition *partition)
{
	if (partition->location != NULL && partition->location[0] != '\0')
		return partition->location;
	return engine_partition_location(table, partition->name);
}
