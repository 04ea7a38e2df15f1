/*
 * alter_partitions.c
 *	  Altering partitions.
 *
 * We read and lock only the fields that the chunk changes.  For most moves, that is
 * the location alone.  A move also reads the parameters, to see if files were written.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/chars.h"
#include "hive/engine.h"
#include "write/attachments.h"
#include "write/events.h"
#include "write/partitions.h"
#include "write/rows.h"

/* The changes to the descriptors of one chunk. */
typedef struct Updates
{
	MemoryContext context;
	int count;
	StorageUpdate *items;
	Dict *descriptors;
} Updates;

/* What must be locked of the chunk's stored partitions. */
static PartitionFields
locked_fields(const PartitionChange *change, const WriteSession *session)
{
	PartitionFields fields = PARTITION_TIMES;

	if (change->old == NULL)
		return PARTITION_ALL | PARTITION_ATTACHMENTS;
	for (int i = 0; i < change->count; i++)
	{
		const Partition *old = &change->old[i];
		const Partition *new = &change->partitions[i];

		fields |= partition_altered_fields(old, new);
		if (old->attachments != NIL || new->attachments != NIL ||
			attachments_may_change(attached_of_partition(old),
								   attached_of_partition(new)))
			fields |= PARTITION_PARAMS | PARTITION_ATTACHMENTS;
	}

	/* An event holds the whole partition. */
	if (session->events != NULL)
		fields |= PARTITION_ALL;
	return fields;
}

static bool
same_storage(const Partition *a, const Partition *b)
{
	StorageFields x;
	StorageFields y;

	if (!chars_equal(a->location, b->location))
		return false;
	if (storage_identical(a->storage, b->storage))
		return true;
	x = storage_resolve(a->storage, a->location);
	y = storage_resolve(b->storage, b->location);
	return storage_find_difference(&x, &y, COMPARE_AS_STORED) == NULL;
}

/*
 * The parameters that alter_partitions() is to write.  A partition from
 * make_partition() that was given none keeps the stored ones.
 *
 * Hive answers count(*) from the figures that COLUMN_STATS_ACCURATE vouches for.  So
 * that goes if they were kept for another directory, or read before the latest write.
 */
static Params
replace_params(const Partition *stored, const Partition *given)
{
	int64 read_at =
		statistics_last_change(params_get(given->params, LAST_DDL_TIME_PARAM), 0);
	int64 written_at =
		statistics_last_change(params_get(stored->params, LAST_DDL_TIME_PARAM), 0);
	Params params = given->params;
	bool is_stale = read_at > 0 && read_at < written_at &&
					!statistics_describe_same_files(stored->params, params);

	if (params.count <= 0 && given->create_time == 0)
	{
		params = stored->params;
		is_stale =
			given->location != NULL && !chars_equal(given->location, stored->location);
	}
	return is_stale ? params_with(params, CLAIM_PARAM, NULL) : params;
}

/*
 * What alter_partitions() makes of a partition.  As in Hive's metastore, parameters
 * without transient_lastDdlTime get the present time.  We spare that if nothing
 * changes.
 */
static Partition
replace_fields(WriteSession *session, const Partition *stored, const Partition *given)
{
	Partition new = *stored;
	Partition result = *stored;

	new.location = given->location;
	new.storage = given->storage;
	new.params = replace_params(stored, given);
	(void) partition_merge(&result, stored, &new, false);

	if (params_find(given->params, LAST_DDL_TIME_PARAM) == NULL)
	{
		const char *last_time = params_get(stored->params, LAST_DDL_TIME_PARAM);

		if (last_time != NULL)
			result.params = params_with(result.params, LAST_DDL_TIME_PARAM, last_time);
		if (!params_equal(stored->params, result.params) ||
			!same_storage(stored, &result))
			result.params = params_with(result.params, LAST_DDL_TIME_PARAM,
										psprintf(INT64_FORMAT, session->now));
	}
	return result;
}

/* Writes the partition's row of PARTITIONS, and returns whether it changes. */
static bool
update_times(WriteSession *session, const StoredPartition *stored,
			 const Partition *after)
{
	const Partition *before = &stored->partition;
	InsertValue id = {"PART_ID", stored->part_id};
	bool created = before->create_time != after->create_time;
	bool accessed = before->last_access_time != after->last_access_time;
	bool written = before->write_id != after->write_id;

	if (created)
		update_row(session, HMS_PARTITIONS, id, {"CREATE_TIME", after->create_time});
	if (accessed)
		update_row(session, HMS_PARTITIONS, id,
				   {"LAST_ACCESS_TIME", after->last_access_time});
	if (written)
		update_row(session, HMS_PARTITIONS, id, {"WRITE_ID", Max(after->write_id, 0)});
	return created || accessed || written;
}

/* Notes a change of the descriptor, in the context of the chunk. */
static void
add_update(Updates *updates, const StoredPartition *stored, const Partition *after)
{
	MemoryContext scratch = MemoryContextSwitchTo(updates->context);
	Dict *descriptors = updates->descriptors;

	updates->items[updates->count++] = (StorageUpdate){
		.owner_id = stored->part_id,
		.sd_id = stored->sd_id,
		.old_storage = storage_share(stored->partition.storage, descriptors),
		.old_location = chars_copy(stored->partition.location),
		.new_storage = storage_share(after->storage, descriptors),
		.new_location = chars_copy(after->location)};
	MemoryContextSwitchTo(scratch);
}

/* Gives after its attachments and its claim.  Returns a conflict, or NULL. */
static const char *
judge_attachments(const PartitionChange *change, WriteSession *session, int position,
				  const Partition *stored, Partition *after)
{
	List *old = change->old != NULL ? change->old[position].attachments : NIL;
	Attached new = attached_of_partition(&change->partitions[position]);
	Attached result = attached_of_partition(after);
	const char *conflict;

	if (old != NIL || new.rows != NIL)
		attachments_require_readable(session->metastore, HMS_PARTITIONS);
	else if (!attachments_may_change(attached_of_partition(stored), result))
		return NULL;
	conflict =
		attachments_for_alter(session, object_name_of_table(&change->table->info),
							  attached_of_partition(stored), old, new, &result);
	after->attachments = result.rows;
	after->params = result.params;
	return conflict;
}

/* Works out what a partition of the chunk becomes.  False if it is to be skipped. */
static bool
judge(const PartitionChange *change, WriteSession *session, int position,
	  const StoredPartition *stored, Partition *after)
{
	const Partition *new = &change->partitions[position];
	const char *conflict = NULL;

	if (!partition_is_sound(change, session, position, stored))
		return false;
	*after = stored->partition;
	if (change->old == NULL)
		*after = replace_fields(session, &stored->partition, new);
	else
	{
		Partition old = change->old[position];

		if (claims_differ(old.params, new->params))
			old.params = claim_expect(old.params, new->params, after->params);
		conflict = partition_merge(after, &old, new, change->step->is_undo);
	}
	if (conflict == NULL && change->old != NULL && !session->options->only_count &&
		!chars_equal(stored->partition.location, after->location))
		conflict = move_refusal(stored->partition.params, change->old[position].params,
								new->params, change->old[position].create_time != 0);
	if (conflict == NULL)
		conflict =
			judge_attachments(change, session, position, &stored->partition, after);
	if (conflict != NULL)
		partition_conflict(change, session, position, conflict);
	return conflict == NULL;
}

/* The journal takes whole partitions, so the step supplies the unread fields. */
static Partition
with_unread_fields(Partition partition, const Partition *planned, PartitionFields read)
{
	if ((read & (PARTITION_LOCATION | PARTITION_STORAGE)) == 0)
		partition.location = planned->location;
	if ((read & PARTITION_STORAGE) == 0)
		partition.storage = planned->storage;
	if ((read & PARTITION_PARAMS) == 0)
		partition.params = planned->params;
	return partition;
}

static void
note_alter(PartitionChange *change, WriteSession *session, int position,
		   PartitionFields read, const Partition *stored, const Partition *result)
{
	const Partition *new = &change->partitions[position];
	bool moves = !chars_equal(stored->location, result->location);
	Partition before =
		with_unread_fields(*stored, moves ? &change->old[position] : new, read);
	Partition after = with_unread_fields(*result, new, read);

	partition_note_done(change, session, &before, &after);
}

int
partitions_alter(PartitionChange *change, WriteSession *session)
{
	PartitionFields locked = locked_fields(change, session);
	bool may_move = (locked & (PARTITION_LOCATION | PARTITION_STORAGE)) != 0 &&
					!session->options->only_count;
	PartitionFields read = may_move ? locked | PARTITION_PARAMS : locked;
	StoredPartitions *found = stored_partitions_find(change, session, read, locked);
	Updates updates = {CurrentMemoryContext, 0,
					   palloc(sizeof(StorageUpdate) * change->count), dict_create()};
	MemoryContext scratch = scratch_begin();
	int altered = 0;

	for (int i = 0; i < change->count; i++)
	{
		const StoredPartition *stored;
		Partition after;
		const char *conflict;
		bool is_changed;

		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(scratch);
		stored = stored_partitions_get(found, i);
		if (!judge(change, session, i, stored, &after))
			continue;

		/* A partition that had no descriptor gets what a new one would. */
		if (stored->sd_id == NULL_NUMBER && !same_storage(&stored->partition, &after))
		{
			StorageFields fields;

			after.location = partition_location(&change->table->info, &after);
			fields = storage_complete(after.storage, change->inherited, after.location);
			after.storage = storage_from_fields(&fields, after.location);
		}

		conflict = refusal_as_conflict(
			session, validate_partition(&session->validator, &change->table->info,
										change->inherited, &stored->partition, &after));
		if (conflict != NULL)
		{
			partition_conflict(change, session, i, conflict);
			continue;
		}
		is_changed = update_times(session, stored, &after);
		if (!params_equal(stored->partition.params, after.params))
		{
			update_params(session, HMS_PARTITION_PARAMS, stored->part_id,
						  stored->partition.params, after.params);
			is_changed = true;
		}
		if (!same_storage(&stored->partition, &after))
		{
			add_update(&updates, stored, &after);
			is_changed = true;
		}
		if (is_changed)
			events_note_partition(session, change->table, &stored->partition, &after);
		is_changed |= attachments_write(
			session,
			&(AttachmentOwner){stored->part_id,
							   object_name_of_table(&change->table->info), after.name},
			stored->partition.attachments, after.attachments);
		if (is_changed && journal_is_kept(session))
			note_alter(change, session, i, read, &stored->partition, &after);
		altered += is_changed;
	}
	scratch_end(scratch);

	column_lists_begin_chunk(change->column_lists, &change->inherited->fields,
							 change->cd_id);
	update_storages(session, change->column_lists, HMS_PARTITIONS, updates.items,
					updates.count, change->cd_id);
	return altered;
}
