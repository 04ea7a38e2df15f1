/*
 * update.c
 *	  Changing stored parameters and descriptors.
 *
 * We write only the rows that differ, and they keep their ids, as they do when Hive
 * alters an object.  There are two exceptions.  A column list is never edited, since
 * it is shared: the descriptor is pointed at another.  And a descriptor or serde that
 * is wrongly shared is left to its other users, while this one gets a new descriptor.
 */
#include "postgres.h"

#include "utils/array.h"

#include "base/chars.h"
#include "read/fetch.h"
#include "write/rows.h"

/* One call of update_storages(). */
typedef struct Updater
{
	WriteSession *session;
	ColumnLists *lists;
	HmsTable owners;
	MemoryContext context; /* lasts for the call; the current one is reset often */

	Dict *links; /* SdLinks by SD_ID, unless only the location changes */
	IdList shared_sds;
	IdList shared_serdes;

	/* Rows that an update stopped using. */
	IdList old_sds;
	IdList old_column_lists;
} Updater;

/* What a row of SDS refers to.  Either may be NULL_NUMBER. */
typedef struct SdLinks
{
	int64 serde_id;
	int64 cd_id;
} SdLinks;

static void read_links(Updater *updater, const StorageUpdate *updates, int count);
static void update_storage(Updater *updater, const StorageUpdate *update);
static void replace_storage(Updater *updater, const StorageUpdate *update);
static void update_field(Updater *updater, const SdField *field, int64 sd_id,
						 const SdLinks *links, const StorageFields *old,
						 const StorageFields *new);
static bool move_skew_directories(WriteSession *session, int64 sd_id,
								  const StorageFields *old, const StorageFields *new);

void
update_params(WriteSession *session, HmsTable table, int64 owner_id, Params stored,
			  Params wanted)
{
	const char *owner = hms_tables[table].columns[0].name;

	for (int i = 0; i < stored.count; i++)
	{
		if (params_find(wanted, stored.items[i].key) == NULL)
			delete_row(session, table, {owner, owner_id},
					   {"PARAM_KEY", .text = stored.items[i].key});
	}
	for (int i = 0; i < wanted.count; i++)
	{
		KeyValue *param = &wanted.items[i];
		const KeyValue *before = params_find(stored, param->key);

		if (before == NULL)
			insert_params(session, table, owner_id, (Params){1, param});
		else if (!param_equal(before, param))
			update_row(session, table, {owner, owner_id},
					   {"PARAM_KEY", .text = param->key},
					   {"PARAM_VALUE", .text = param->value});
	}
}

void
update_table_storage(WriteSession *session, StorageUpdate update)
{
	ColumnLists *lists = column_lists_create();
	IdList sd_ids = {0};

	select_ids(session->metastore, "{TBLS.SD_ID}",
			   (IdFilter){"TBLS", "TBL_ID", {1, &update.owner_id}}, NULL, ROWS_UNLOCKED,
			   &sd_ids);
	update.sd_id = sd_ids.count > 0 ? sd_ids.items[0] : NULL_NUMBER;
	column_lists_begin_chunk(lists, NULL, NULL_NUMBER);
	update_storages(session, lists, HMS_TBLS, &update, 1, NULL_NUMBER);
}

void
update_storages(WriteSession *session, ColumnLists *lists, HmsTable owners,
				const StorageUpdate *updates, int count, int64 table_cd_id)
{
	Updater updater = {session, lists, owners, CurrentMemoryContext, dict_create()};
	MemoryContext scratch = context_create("skewprune descriptor to update");

	read_links(&updater, updates, count);
	MemoryContextSwitchTo(scratch);
	for (int i = 0; i < count; i++)
	{
		update_storage(&updater, &updates[i]);
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(updater.context);
	rows_flush(session);
	delete_unused_rows(session, HMS_SDS, updater.old_sds, table_cd_id);
	delete_unused_rows(session, HMS_CDS, updater.old_column_lists, table_cd_id);
}

static bool
changes_only_location(const StorageUpdate *update)
{
	return storage_is_unchanged(update->old_storage, update->old_location,
								update->new_storage, update->new_location);
}

static bool
collect_links(TupleTableSlot *row, void *state)
{
	dict_put_id(state, query_number(row, 0),
				make_struct(SdLinks, query_number(row, 1), query_number(row, 2)));
	return true;
}

/*
 * Finds the serdes and column lists, and what is shared.  The latter is so rare that
 * the dry run does not look: ids_take() copes with a count that is too low.
 */
static void
read_links(Updater *updater, const StorageUpdate *updates, int count)
{
	Metastore *metastore = updater->session->metastore;
	IdList all = {0};
	IdList changed = {0};
	IdList serde_ids = {0};

	for (int i = 0; i < count; i++)
	{
		id_list_add(&all, updates[i].sd_id);
		if (!changes_only_location(&updates[i]))
			id_list_add(&changed, updates[i].sd_id);
	}
	if (changed.count > 0)
		metastore->ops->select_current(
			metastore,
			&(ReadQuery){"SELECT {SDS.SD_ID}, {SDS.SERDE_ID}, {SDS.CD_ID} FROM {SDS}",
						 .only = {"SDS", "SD_ID", changed}},
			ROWS_UNLOCKED, collect_links, updater->links);
	if (updater->session->dry_run)
		return;
	for (int i = 0; i < dict_count(updater->links); i++)
		id_list_add(&serde_ids,
					((SdLinks *) dict_payload(updater->links, i))->serde_id);
	updater->shared_sds = find_shared_rows(metastore, HMS_SDS, all);
	updater->shared_serdes = find_shared_rows(metastore, HMS_SERDES, serde_ids);
}

static void
remember(Updater *updater, IdList *list, int64 id)
{
	MemoryContext scratch = MemoryContextSwitchTo(updater->context);

	id_list_add(list, id);
	MemoryContextSwitchTo(scratch);
}

/*
 * Skewed values and directories are not read while there are no skewed columns.  Any
 * that are stored all the same must go before they would count.
 */
static bool
may_uncover_rows(SdFieldId id, const StorageFields *old, const StorageFields *new)
{
	return (id == FIELD_SKEW_VALUES || id == FIELD_SKEW_MAP) &&
		   old->skew_columns.count <= 0 && new->skew_columns.count > 0;
}

static void
update_storage(Updater *updater, const StorageUpdate *update)
{
	WriteSession *session = updater->session;
	int64 sd_id = update->sd_id;
	bool is_own = sd_id != NULL_NUMBER && !id_list_has(updater->shared_sds, sd_id);

	if (!changes_only_location(update))
	{
		StorageFields old = storage_resolve(update->old_storage, update->old_location);
		StorageFields new = storage_resolve(update->new_storage, update->new_location);
		const SdLinks *links = dict_get_id(updater->links, sd_id);

		is_own = is_own && links != NULL && links->serde_id != NULL_NUMBER &&
				 !id_list_has(updater->shared_serdes, links->serde_id);
		for (SdFieldId id = 0; is_own && id < NUM_STORAGE_FIELDS; id++)
		{
			if (!field_equal(id, &old, &new, COMPARE_AS_STORED) ||
				may_uncover_rows(id, &old, &new))
				update_field(updater, &sd_fields[id], sd_id, links, &old, &new);
		}
	}

	if (!is_own)
		replace_storage(updater, update);
	else if (!chars_equal(update->old_location, update->new_location))
		update_row(session, HMS_SDS, {"SD_ID", sd_id},
				   {"LOCATION", .text = update->new_location});
}

/* The stored descriptor, with every path in full, in the context of the call. */
static const Storage *
read_storage(Updater *updater, int64 sd_id)
{
	DescriptorReader *reader = descriptor_reader_create(true, true);
	Batch *batch = palloc(sizeof(Batch));
	Descriptor descriptor;
	StorageFields fields;
	MemoryContext scratch;
	const Storage *storage;

	batch_init(batch, updater->session->metastore, BATCH_BYTES);
	descriptors_fetch(reader, batch, &(IdList){1, &sd_id});
	batch_await(batch);
	descriptor = descriptors_get(reader, sd_id);
	if (descriptor.damage != NULL)
		ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
				errmsg("the storage descriptor to be changed is damaged"),
				errdetail_internal("%s", descriptor.damage));

	fields = storage_resolve(descriptor.storage, descriptor.location);
	scratch = MemoryContextSwitchTo(updater->context);
	storage = storage_from_fields(&fields, NULL);
	MemoryContextSwitchTo(scratch);
	return storage;
}

/* Gives the owner a new descriptor of its own. */
static void
replace_storage(Updater *updater, const StorageUpdate *update)
{
	WriteSession *session = updater->session;
	StorageFields fields = storage_resolve(update->new_storage != NULL
											   ? update->new_storage
											   : read_storage(updater, update->sd_id),
										   update->new_location);
	int64 sd_id =
		insert_storage(session, updater->lists, &fields, update->new_location);

	update_row(session, updater->owners,
			   {hms_tables[updater->owners].columns[0].name, update->owner_id},
			   {"SD_ID", sd_id});
	remember(updater, &updater->old_sds, update->sd_id);
}

/* Writes a field that differs, in a descriptor and serde that nobody else uses. */
static void
update_field(Updater *updater, const SdField *field, int64 sd_id, const SdLinks *links,
			 const StorageFields *old, const StorageFields *new)
{
	WriteSession *session = updater->session;
	bool in_serde = field->table == HMS_SERDES || field->table == HMS_SERDE_PARAMS;
	InsertValue owner = {hms_tables[field->table].columns[0].name,
						 in_serde ? links->serde_id : sd_id};

	if (field_id(field) == FIELD_COLUMNS)
	{
		update_row(session, HMS_SDS, {"SD_ID", sd_id},
				   {"CD_ID", column_lists_get(updater->lists, session, new)});
		remember(updater, &updater->old_column_lists, links->cd_id);
	}
	else if (!field_has_count(field))
		update_row(session, field->table, owner,
				   field_insert_value(session, field, new));
	else if (field->type == HOLDS_PARAMS)
		update_params(session, field->table, owner.number, field_as(Params, field, old),
					  field_as(Params, field, new));
	else if (field->type != HOLDS_SKEW_MAP ||
			 !move_skew_directories(session, sd_id, old, new))
	{
		/* Rows that own string lists cannot wait in the queue. */
		if (field->type == HOLDS_TUPLES || field->type == HOLDS_SKEW_MAP)
			delete_rows(session, field->table, (IdList){1, &sd_id}, NULL_NUMBER);
		else if (field_count(field, old) > 0)
			delete_row(session, field->table, owner);
		insert_field_rows(session, field, sd_id, new);
	}
}

/* Adds a path to a set.  Returns false if it is NULL or was there already. */
static bool
add_new_path(Dict *paths, const char *path)
{
	return path != NULL && dict_add_string(paths, path);
}

/*
 * Updates a skew map in which only the directories change, so that no string list
 * need be deleted, which is slow.  We find each row by its old directory.  If that
 * would be ambiguous, or if the keys change too, this returns false.
 */
static bool
move_skew_directories(WriteSession *session, int64 sd_id, const StorageFields *old,
					  const StorageFields *new)
{
	const SkewLocation *before = storage_sorted_skew_map(old);
	const SkewLocation *after = storage_sorted_skew_map(new);
	int count = old->nskew_locations;
	Dict *paths = dict_create();

	if (count <= 0 || count != new->nskew_locations)
		return false;
	for (int i = 0; i < count; i++)
	{
		if (!strings_equal(before[i].values, after[i].values) ||
			!add_new_path(paths, before[i].path) ||
			(!chars_equal(before[i].path, after[i].path) &&
			 !add_new_path(paths, after[i].path)))
			return false;
	}
	for (int i = 0; i < count; i++)
	{
		if (!chars_equal(before[i].path, after[i].path))
			update_row(session, HMS_SKEWED_COL_VALUE_LOC_MAP, {"SD_ID", sd_id},
					   {"LOCATION", .text = before[i].path},
					   {"LOCATION", .text = after[i].path});
	}
	return true;
}
