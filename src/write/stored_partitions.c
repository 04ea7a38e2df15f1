/*
 * stored_partitions.c
 *	  Finding the partitions of a chunk by their names, and reading them.
 */
#include "postgres.h"

#include "read/fetch.h"
#include "write/partitions.h"
#include "write/rows.h"

/* clang-format off */
enum {ROW_NAME, ROW_PART_ID, ROW_SD_ID, ROW_CREATED, ROW_ACCESSED, ROW_WRITE_ID, ROW_TBL_ID};
/* clang-format on */

#define ROW_COLUMNS \
	"{PARTITIONS.PART_NAME}, {PARTITIONS.PART_ID}, {PARTITIONS.SD_ID}," \
	" {PARTITIONS.CREATE_TIME}, {PARTITIONS.LAST_ACCESS_TIME}, {PARTITIONS.WRITE_ID?}," \
	" {PARTITIONS.TBL_ID}"

#define MIN_NAMES_FOR_RANGE 100

struct StoredPartitions
{
	const PartitionChange *change;
	StoredPartition **found; /* by position in the chunk; NULL if it is missing */

	PartitionRows rows;
};

static int
compare_name(const void *name, const void *partition)
{
	return strcmp(name, ((const Partition *) partition)->name);
}

/* Takes a row of ROW_COLUMNS.  A spec gives its partitions in the order of strcmp. */
static bool
keep_row(TupleTableSlot *row, void *state)
{
	StoredPartitions *stored = state;
	const PartitionChange *change = stored->change;
	char *name = query_name_string(row, ROW_NAME);
	const Partition *wanted = name != NULL
								  ? bsearch(name, change->partitions, change->count,
											sizeof(Partition), compare_name)
								  : NULL;
	StoredPartition **found;

	if (wanted == NULL || query_name(row, ROW_NAME).is_cut ||
		query_number(row, ROW_TBL_ID) != change->table_id)
		return true;
	pfree(name);
	found = &stored->found[wanted - change->partitions];
	if (*found != NULL)
	{
		/* One row can come twice, where the collation takes two names for one. */
		if ((*found)->part_id != query_number(row, ROW_PART_ID))
			(*found)->damage = "PARTITIONS has more than one row of its name.";
		return true;
	}
	*found = make_struct(StoredPartition, {wanted->name, wanted->values},
						 query_number(row, ROW_PART_ID), query_number(row, ROW_SD_ID));
	partition_set_stored_times(&(*found)->partition, query_number(row, ROW_CREATED),
							   query_number(row, ROW_ACCESSED),
							   query_number(row, ROW_WRITE_ID));
	return true;
}

/*
 * A chunk's names usually follow each other in the table, and then one range scan is
 * much cheaper than looking up each.  It may pass other rows, so it locks none.
 */
static void
find_in_range(StoredPartitions *stored, Metastore *metastore, RowLock lock)
{
	const PartitionChange *change = stored->change;
	ReadQuery range = {
		"SELECT " ROW_COLUMNS " FROM {PARTITIONS} WHERE {PARTITIONS.TBL_ID} = $1"
		" AND {PARTITIONS.PART_NAME} BETWEEN $2 AND $3",
		.arguments =
			ARGUMENTS(NUMBER_ARGUMENT(change->table_id),
					  TEXT_ARGUMENT(change->partitions[0].name),
					  TEXT_ARGUMENT(change->partitions[change->count - 1].name)),
		.order_by =
			psprintf("ORDER BY {PARTITIONS.PART_NAME} LIMIT %d", 2 * change->count)};
	ReadQuery by_id = {"SELECT " ROW_COLUMNS " FROM {PARTITIONS}",
					   .only = {"PARTITIONS", "PART_ID"}};

	metastore->ops->select_current(metastore, &range, ROWS_UNLOCKED, keep_row, stored);
	for (int i = 0; lock != ROWS_UNLOCKED && i < change->count; i++)
	{
		if (stored->found[i] != NULL)
			id_list_add(&by_id.only.ids, stored->found[i]->part_id);
		stored->found[i] = NULL;
	}
	if (by_id.only.ids.count > 0)
		metastore->ops->select_current(metastore, &by_id, lock, keep_row, stored);
}

static void
find_by_name(StoredPartitions *stored, Metastore *metastore, RowLock lock)
{
	const PartitionChange *change = stored->change;
	Strings names = {0, palloc(sizeof(char *) * change->count)};

	if (change->count >= MIN_NAMES_FOR_RANGE && change->step->action != ACTION_ADD &&
		metastore_has_index(metastore, "PARTITIONS", "TBL_ID", "PART_NAME"))
		find_in_range(stored, metastore, lock);
	for (int i = 0; i < change->count; i++)
	{
		if (stored->found[i] == NULL)
			names.items[names.count++] = change->partitions[i].name;
	}
	if (names.count > 0)
		metastore->ops->select_partitions(metastore, ROW_COLUMNS, change->table_id,
										  names, lock, keep_row, stored);
}

/* Hive may change these rows without touching that of PARTITIONS. */
static void
lock_fields(StoredPartitions *stored, WriteSession *session, PartitionFields fields)
{
	IdList part_ids = {0};
	IdList sd_ids = {0};

	for (int i = 0; i < stored->change->count; i++)
	{
		if (stored->found[i] == NULL)
			continue;
		id_list_add(&part_ids, stored->found[i]->part_id);
		id_list_add(&sd_ids, stored->found[i]->sd_id);
	}
	if (fields & PARTITION_PARAMS)
		lock_rows(session, HMS_PARTITION_PARAMS, part_ids);
	if (fields & PARTITION_STORAGE)
		lock_objects(session, HMS_SDS, sd_ids);
	else if (fields & PARTITION_LOCATION)
		lock_rows(session, HMS_SDS, sd_ids);
	query_await(session->metastore);
}

StoredPartitions *
stored_partitions_find(const PartitionChange *change, WriteSession *session,
					   PartitionFields fields, PartitionFields locked)
{
	StoredPartitions *stored = palloc0(sizeof(StoredPartitions));
	Metastore *metastore = session->metastore;
	bool lock = locked != 0 && !session->dry_run;

	stored->change = change;
	stored->found = palloc0(sizeof(StoredPartition *) * change->count);
	refuse_unless_writable(metastore, "PARTITIONS");
	if (lock)
		partition_lock_table(change, session);
	find_by_name(stored, metastore, lock ? ROWS_LOCKED : ROWS_UNLOCKED);
	if (lock)
		lock_fields(stored, session, locked);
	metastore_renew_snapshot();

	partition_rows_init(&stored->rows, metastore, fields & ~PARTITION_VALUES, false);
	return stored;
}

static void
fetch_batch(void *state)
{
	StoredPartitions *stored = state;
	IdList part_ids = {0};
	IdList sd_ids = {0};

	for (int i = stored->rows.batch.start; i < stored->rows.batch.end; i++)
	{
		if (stored->found[i] == NULL)
			continue;
		id_list_add(&part_ids, stored->found[i]->part_id);
		id_list_add(&sd_ids, stored->found[i]->sd_id);
	}
	partition_rows_fetch(&stored->rows, part_ids, sd_ids);
}

const StoredPartition *
stored_partitions_get(StoredPartitions *stored, int position)
{
	StoredPartition *found = stored->found[position];
	PartitionDamage damage;

	if (found == NULL || found->damage != NULL)
		return found;
	if (position >= stored->rows.batch.end)
		batch_read(&stored->rows.batch, position, stored->change->count, fetch_batch,
				   stored);
	damage = partition_rows_get(&stored->rows, found->part_id, found->sd_id,
								&found->partition);
	found->damage = damage.params != NULL ? damage.params : damage.storage;
	return found;
}
