/*
 * repair.c
 *	  The plan that makes tables' partitions agree with a listing of their files.
 *
 * We go through the catalog once to tell a ListingIndex what to watch for, and then
 * through the listing.  After that we compare each table's locations with the index,
 * go through its new directories, and read whole partitions as far as the last that
 * must be dropped or altered.
 *
 * A partition is judged by its location and never by its name, so one that lies in a
 * directory of another name is neither dropped nor added again.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "common/string.h"
#include "utils/timestamp.h"

#include "plan/listing_index.h"

typedef struct Repair
{
	Planner planner;
	const char *listed_root;
	TimestampTz listed_at;
	const char *time_refusal; /* of every drop, if listed_at is of no use */
	ListingIndex *index;
	IdList replication_sources; /* the databases to which the writer may not add */
	IdList skewed;	 /* the tables in which any partition has skew directories */
	Dict *journaled; /* the labels of the tables that runs have changed */

	/* The current table */
	const ListedTable *table; /* or NULL */
	List *directories;
	int directories_done;
	bool any_listed;
	int64 missing; /* partitions that are yet to be dropped or skipped */
	int64 loose;   /* partitions with loose files that are yet to be looked at */
	int64 left;	   /* how many the table has after the changes so far */
	IdList placed; /* hashes of the names that runs added or moved since the listing */
	const char *refusal; /* of every drop */
} Repair;

/* Does the listing cover the table's root, or a part of it? */
static PathWithin
coverage(const Repair *repair, const TableInfo *table)
{
	return Max(path_within(table->root, repair->listed_root),
			   path_within(repair->listed_root, table->root));
}

static const char *
repair_refusal(const Repair *repair, const MetastoreTable *table)
{
	const char *refusal = planner_partitions_refusal(table, USE_MAINTAIN);

	if (refusal != NULL)
		return refusal;
	if (coverage(repair, &table->info) != PATH_WITHIN)
		return psprintf(
			"The location \"%s\" spells its scheme, host or port otherwise than listed_root.",
			table->info.root);
	if (id_list_has(repair->replication_sources, table->db_id))
		return "The database is a replication source, so only Hive may add to it.";
	return NULL;
}

/* Tells the index of each table that the listing covers. */
static void
index_catalog(Repair *repair)
{
	const CatalogScan *whole = &repair->planner.scan;
	MemoryContext scratch = scratch_begin();
	const char *example = NULL;
	bool any_covered = false;
	CatalogScan scan;

	catalog_scan_begin(&scan, whole->metastore, whole->catalog_name, whole->db_name,
					   NULL, TABLE_WHOLE);
	MemoryContextSwitchTo(scan.table_context);
	while (catalog_scan_next_table(&scan))
	{
		if (example == NULL && scan.table->info.root != NULL)
			example = MemoryContextStrdup(scratch, scan.table->info.root);
		if (coverage(repair, &scan.table->info) == PATH_NOT_WITHIN)
			continue;
		listing_index_add_table(repair->index, &scan,
								repair_refusal(repair, scan.table) == NULL);
		any_covered = true;
	}
	if (!any_covered && example != NULL)
		ereport(WARNING,
				errmsg("no table lies under listed_root \"%s\"", repair->listed_root),
				errdetail("One table's location is \"%s\".", example));
	scratch_end(scratch);
}

static bool
index_path(TupleTableSlot *row, void *index)
{
	const char *path = query_string(row, 0);

	/* It may have been loaded from a file without read_listing(). */
	if (path != NULL)
		listing_index_add_path(index, listing_skip_blanks(path));
	return true;
}

/* What the listing shows of a partition. */
typedef struct Finding
{
	Presence presence;
	NewDirectory *namesake; /* a new directory of its name, or NULL */
	bool is_missing;
	bool has_loose_file; /* in a table where that may matter */
} Finding;

static Finding
look_up(const Repair *repair, const Partition *partition)
{
	Finding found = {.namesake =
						 find_new_directory(repair->directories, partition->name)};

	found.presence = listing_index_presence(repair->index, repair->table,
											partition->location, &found.has_loose_file);

	/* If a directory of its name is listed, the partition's location may be wrong. */
	found.is_missing = found.presence == PRESENCE_MISSING && found.namesake == NULL;
	found.has_loose_file &=
		id_list_has(repair->skewed, repair->planner.scan.table->table_id);
	return found;
}

/* Counts what is to be done, and settles a new directory of the same name. */
static void
compare_partition(void *state, const Partition *partition)
{
	Repair *repair = state;
	Dict *skips = repair->planner.steps.skips;
	Finding found = look_up(repair, partition);

	planner_take_name(&repair->planner, partition->name);
	repair->left++;
	repair->any_listed |= found.presence == PRESENCE_LISTED;
	repair->loose += found.has_loose_file;
	if (found.is_missing && repair->refusal != NULL)
		skips_add(skips, repair->refusal, partition->name);
	else
		repair->missing += found.is_missing;
	if (found.namesake == NULL)
		return;

	/* Some writers keep each version of a partition in a subdirectory. */
	found.namesake->is_settled = true;
	if (found.presence == PRESENCE_MISSING || found.namesake->has_twin ||
		path_within(partition->location,
					listed_table_location(repair->table, found.namesake)) ==
			PATH_NOT_WITHIN)
		skips_add(
			skips,
			"The partition has a directory, but is registered at another location.",
			partition->name);
}

/* A collision could only keep a partition. */
static int64
name_hash(const char *name)
{
	return (int64) (hash_bytes_extended((const unsigned char *) name,
										(int) strlen(name), 0) >>
					1);
}

/* Takes a row of journal_scan_partitions(). */
static bool
heed_run(TupleTableSlot *row, void *state)
{
	Repair *repair = state;
	const char *name = query_string(row, 0);
	NewDirectory *directory = find_new_directory(repair->directories, name);
	MemoryContext caller;

	if (query_flag(row, 1) && directory != NULL && !directory->is_settled)
	{
		directory->is_settled = true;
		skips_add(
			repair->planner.steps.skips,
			"A run dropped the partition. To have it again, undo that run, forget it with DELETE FROM runs, or use add_partitions().",
			name);
	}
	caller = MemoryContextSwitchTo(repair->planner.scan.table_context);
	if (repair->missing > 0 && query_number(row, 2) >= repair->listed_at)
		id_list_add(&repair->placed, name_hash(name));
	MemoryContextSwitchTo(caller);
	return true;
}

static void
begin_table(void *state)
{
	Repair *repair = state;
	Planner *planner = state;
	CatalogScan *scan = &planner->scan;
	const TableInfo *info = &scan->table->info;
	const char *label = table_info_label(info);

	repair->table = listing_index_find_table(repair->index, scan->table->table_id);
	if (repair->table == NULL)
	{
		/* A table that has lost its location may well lie within the listing. */
		bool is_covered = coverage(repair, info) != PATH_NOT_WITHIN ||
						  (info->root == NULL && scan->table->damage != NULL);
		const char *refusal = is_covered ? repair_refusal(repair, scan->table) : NULL;

		if (refusal != NULL && !table_is_unpartitioned(scan->table))
			planner_skip_table(planner, refusal);
		return;
	}

	planner_begin_steps(planner, info, info);
	planner->steps.notes[ACTION_ALTER] =
		"Files lie beside the skew directories. With an empty skew map, each partition is read whole.";
	repair->refusal = repair->time_refusal;
	if (repair->refusal == NULL && repair->table->cut_reason != NULL)
		repair->refusal = psprintf(
			"The listing looks cut short: %s. List again or, if the files are gone, use drop_partitions().",
			repair->table->cut_reason);
	repair->directories = listed_table_directories(repair->table);
	repair->directories_done = 0;
	repair->any_listed = repair->directories != NIL;
	repair->missing = repair->loose = repair->left = 0;
	repair->placed = (IdList){0};
	visit_partitions(scan, PARTITION_LOCATION, compare_partition, repair);

	if ((repair->missing > 0 || repair->directories != NIL) &&
		dict_has_string(repair->journaled, label))
		journal_scan_partitions(scan->metastore, info, heed_run, repair);
	id_list_sort(&repair->placed);
	if (!repair->any_listed)
		planner_skip_table(planner, "No partition of the table is listed.");
	else if (repair->missing + repair->loose > 0)
		planner_begin_drops(planner);
}

static void
add_directory(Repair *repair, const NewDirectory *directory)
{
	NameLevel levels[MAX_PARTITION_KEYS];
	const char *values[MAX_PARTITION_KEYS];
	Partition partition = {directory->name, values,
						   listed_table_location(repair->table, directory),
						   repair->planner.steps.inherited, .write_id = NO_WRITE_ID};

	for (int key = name_parse(directory->name, levels) - 1; key >= 0; key--)
		values[key] = levels[key].value;
	if (!directory->is_settled)
		repair->left += planner_change(
			&repair->planner, NULL, &partition,
			directory->has_twin
				? "Two directories spell the partition's name in different ways."
				: NULL);
}

static bool
has_skew_directory_elsewhere(const Partition *partition)
{
	const Storage *storage = partition->storage;

	for (int i = 0; storage != NULL && i < storage->fields.nskew_locations; i++)
	{
		if (!storage->fields.skew_locations[i].is_relative)
			return true;
	}
	return false;
}

/* Times are in whole seconds, so the second in which the listing began is too late. */
static bool
precedes_listing(const Repair *repair, int64 seconds)
{
	return seconds > 0 && seconds < timestamptz_to_time_t(repair->listed_at);
}

static const char *
drop_refusal(const Repair *repair, const Partition *partition)
{
	const char *changed = params_get(partition->params, LAST_DDL_TIME_PARAM);

	if (!precedes_listing(repair, partition->create_time) ||
		(changed != NULL &&
		 !precedes_listing(repair, statistics_last_change(changed, 0))))
		return "Nothing is listed under the partition, but it may have been made or changed since listed_at.";
	if (id_list_has(repair->placed, name_hash(partition->name)))
		return "Nothing is listed under the partition, but a run added or moved it since listed_at.";
	if (listing_index_is_garbled(repair->index) && !pg_is_ascii(partition->location))
		return "Nothing is listed under the partition, but the listing seems to have lost characters. List again in a UTF-8 locale.";
	if (has_skew_directory_elsewhere(partition))
		return "Nothing is listed under the partition, but it has a skew directory elsewhere.";
	return NULL;
}

/* Drops a missing partition, or empties the skew map of one with a loose file. */
static void
change_partition(void *state, const Partition *partition)
{
	Repair *repair = state;
	Planner *planner = state;
	Finding found = look_up(repair, partition);

	if (repair->missing > 0 && found.is_missing)
	{
		if (planner_change(planner, partition, NULL, drop_refusal(repair, partition)))
			planner->steps.empties_table = --repair->left == 0;
		repair->missing--;
	}
	else if (found.has_loose_file)
	{
		/* An INSERT INTO can leave a file that no pruner reads, given a skew map. */
		Partition whole = *partition;

		whole.storage = storage_for_new_partition(partition->storage);
		if (whole.storage != partition->storage)
			planner_change(
				planner, partition, &whole,
				has_skew_directory_elsewhere(partition)
					? "A file lies beside the skew directories, but the skew map is needed for one that lies elsewhere."
					: NULL);
		repair->loose--;
	}
	if (repair->missing + repair->loose == 0)
		planner->scan.partitions = NULL;
}

/* Emits the table's last steps, and skips for the paths that can be no partition. */
static void
end_table(Planner *planner, const ListedTable *table)
{
	planner_end_steps(planner);
	if (table->skips != NULL)
		planner_emit_skips(planner, table->layout.table, table->skips);
	if (table->ninvalid > 0)
		planner_emit_on_partitions(
			planner, ACTION_SKIP, table->layout.table,
			table->ninvalid == 1
				? psprintf("A path lies in no partition. It is %s.",
						   table->first_invalid)
				: psprintf(INT64_FORMAT " paths lie in no partition. One is %s.",
						   table->ninvalid, table->first_invalid));
}

static bool
advance(void *state)
{
	Repair *repair = state;

	if (repair->directories_done < list_length(repair->directories))
	{
		add_directory(repair,
					  list_nth(repair->directories, repair->directories_done++));
		return true;
	}
	if (repair->table != NULL && repair->planner.scan.partitions == NULL)
	{
		end_table(&repair->planner, repair->table);
		repair->directories = NIL;
	}
	return planner_advance(state);
}

static bool
add_label(TupleTableSlot *row, void *labels)
{
	dict_add_string(labels, query_string(row, 0));
	return true;
}

ChangeSource *
plan_repair(const CatalogScan *scan, Oid listing, const char *listed_root,
			const TimestampTz *listed_at)
{
	Repair *repair = palloc0(sizeof(Repair));
	const char *path = user_table_column(listing, "path", TEXTOID, "a listing",
										 "Make one from the rows of read_listing().");
	ReadQuery skewed = {"SELECT DISTINCT p.{PARTITIONS.TBL_ID}"
						" FROM {SKEWED_COL_VALUE_LOC_MAP} m JOIN {PARTITIONS} p"
						" ON p.{PARTITIONS.SD_ID} = m.{SKEWED_COL_VALUE_LOC_MAP.SD_ID}",
						.may_grow = true};

	planner_init_walk(&repair->planner, scan, advance, begin_table, change_partition);
	repair->listed_root = listed_root;
	repair->listed_at = listed_at != NULL ? *listed_at : time_t_to_timestamptz(0);
	if (listed_at == NULL)
		repair->time_refusal =
			"Nothing is listed under the partition. Give listed_at to drop it.";
	else if (*listed_at > GetCurrentTimestamp())
		repair->time_refusal =
			"Nothing is listed under the partition, but listed_at is in the future. Check its time zone.";
	repair->index =
		listing_index_create(listed_root, timestamptz_to_time_t(repair->listed_at));

	foreach_ptr(const MetastoreObject, database,
				metastore_databases(scan->metastore, scan->catalog_name, scan->db_name))
	{
		if (validate_logged_add(database->name, database->state) != NULL)
			id_list_add(&repair->replication_sources, database->id);
	}
	id_list_sort(&repair->replication_sources);
	query_add_ids(scan->metastore, &skewed, &repair->skewed);
	repair->journaled = dict_create();
	journal_scan_tables(scan->metastore, add_label, repair->journaled);

	index_catalog(repair);
	user_table_scan(listing, path, index_path, repair->index);
	listing_index_finish(repair->index);
	return &repair->planner.source;
}
