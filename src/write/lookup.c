/*
 * lookup.c
 *	  Finding the databases, tables and functions that a change is about.
 *
 * A step of a plan may depend on earlier ones: it adds partitions to a table that
 * the plan creates, or drops a table that the plan empties.  The dry run writes
 * nothing, so it keeps notes of what each step would have done, and every lookup
 * consults those notes before the metastore.
 */
#include "postgres.h"

#include "base/chars.h"
#include "hive/path.h"
#include "hive/table_kind.h"
#include "read/read.h"
#include "write/rows.h"

/* What the steps so far will have made of one object. */
typedef struct PlannedObject
{
	bool is_changed; /* if not, only growth counts */
	int64 id;
	Jsonb *state;
	int64 growth; /* of the number of objects in it */
} PlannedObject;

typedef struct PlannedObjects
{
	MemoryContext context;
	Dict *by_name;
} PlannedObjects;

ObjectName
object_name_of_table(const TableInfo *table)
{
	return (ObjectName){KIND_TABLE, table->catalog_name, table->db_name,
						table->table_name};
}

ObjectName
object_name_of_database(ObjectName member)
{
	return (ObjectName){KIND_DATABASE, member.catalog_name, member.db_name};
}

/* The lengths keep names apart whatever characters they hold. */
char *
object_name_key(ObjectName name)
{
	return psprintf("%d %zu %zu %s%s%s", name.kind, strlen(name.catalog_name),
					strlen(name.db_name), name.catalog_name, name.db_name,
					name.name != NULL ? name.name : "");
}

char *
object_name_label(ObjectName name)
{
	if (name.kind == KIND_DATABASE)
		return psprintf("database \"%s\"", chars_excerpt(name.db_name));
	return psprintf("%s \"%s.%s\"", object_kind_names[name.kind],
					chars_excerpt(name.db_name), chars_excerpt(name.name));
}

PlannedObjects *
planned_objects_create(void)
{
	return make_struct(PlannedObjects, CurrentMemoryContext, dict_create());
}

/* The notes on an object.  NULL outside the dry run, or if there are none. */
static PlannedObject *
find_planned(WriteSession *session, ObjectName name, bool create)
{
	Dict *by_name = session->planned->by_name;
	const char *key = object_name_key(name);

	if (!session->dry_run)
		return NULL;
	if (create && !dict_has_string(by_name, key))
		dict_put(
			by_name, key,
			MemoryContextAllocZero(session->planned->context, sizeof(PlannedObject)));
	return dict_get(by_name, key);
}

static const PlannedObject *
find_changed(WriteSession *session, ObjectName name)
{
	const PlannedObject *object = find_planned(session, name, false);

	return object != NULL && object->is_changed ? object : NULL;
}

bool
session_has_planned(WriteSession *session, ObjectName name)
{
	return find_changed(session, name) != NULL;
}

void
session_plan_object(WriteSession *session, ObjectName name, int64 id, Jsonb *state)
{
	PlannedObject *object = find_planned(session, name, true);

	if (object == NULL)
		return;
	session_forget_state(session, name);
	object->is_changed = true;
	object->id = id;
	object->state = state_copy(state, session->planned->context);
	if (state == NULL)
		object->growth = 0;
}

void
session_plan_contents(WriteSession *session, ObjectName name, int64 growth)
{
	PlannedObject *object = find_planned(session, name, true);

	if (object != NULL)
		object->growth += growth;
}

void
session_forget_state(WriteSession *session, ObjectName name)
{
	PlannedObject *object = find_planned(session, name, false);

	if (object != NULL && object->state != NULL)
	{
		pfree(object->state);
		object->state = NULL;
	}
}

int64
session_find_id(WriteSession *session, ObjectName name)
{
	const PlannedObject *planned = find_changed(session, name);
	int64 db_id;

	if (planned != NULL)
		return planned->id;
	if (name.kind == KIND_DATABASE)
		return metastore_find_database(session->metastore, name.catalog_name,
									   name.db_name);
	db_id = session_find_id(session, object_name_of_database(name));
	if (db_id == NULL_NUMBER || db_id == PLANNED_ID)
		return NULL_NUMBER;
	return metastore_find_member(session->metastore,
								 name.kind == KIND_TABLE ? HMS_TBLS : HMS_FUNCS, db_id,
								 name.name);
}

static const MetastoreTable *
read_table(Metastore *metastore, ObjectName name)
{
	return metastore_find_table(metastore, name.catalog_name, name.db_name, name.name,
								TABLE_WHOLE);
}

Jsonb *
session_find_state(WriteSession *session, ObjectName name, int64 id)
{
	const PlannedObject *planned = find_changed(session, name);
	Metastore *metastore = session->metastore;

	if (planned != NULL)
		return state_copy(planned->state, CurrentMemoryContext);
	if (id == NULL_NUMBER)
		return NULL;
	if (name.kind == KIND_DATABASE)
		return metastore_object_state(metastore, HMS_DBS, id, NULL);
	if (name.kind == KIND_FUNCTION)
		return metastore_object_state(metastore, HMS_FUNCS, id, name.db_name);
	return metastore_table_state(metastore, read_table(metastore, name));
}

MetastoreTable *
table_from_state(ObjectName name, Jsonb *state, int64 id, int64 db_id)
{
	MetastoreTable *table = palloc0(sizeof(MetastoreTable));

	table->info = *state_to_table(state, name.catalog_name, name.db_name, name.name);
	table->table_id = table->info.id = id;
	table->db_id = db_id;
	table->cd_id = NULL_NUMBER;
	table->table_type = state_text(state, "tableType");
	return table;
}

const MetastoreTable *
session_find_table(WriteSession *session, const TableInfo *wanted)
{
	ObjectName name = object_name_of_table(wanted);
	const PlannedObject *planned = find_changed(session, name);
	MetastoreTable *table;

	if (planned == NULL)
		return read_table(session->metastore, name);
	if (planned->state == NULL)
		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
			errmsg("an earlier step of the plan drops %s", object_name_label(name)));

	table = table_from_state(name, planned->state, planned->id,
							 session_find_id(session, object_name_of_database(name)));
	table->cd_id = PLANNED_ID;
	return table;
}

static int64
count_rows(Metastore *metastore, const char *table, const char *column, int64 id)
{
	IdList count = {0};

	if (!metastore_has_table(metastore, table))
		return 0;
	select_ids(metastore, "count(*)", (IdFilter){table, column, {1, &id}}, NULL,
			   ROWS_UNLOCKED, &count);
	return count.items[0];
}

int64
session_count_contents(WriteSession *session, ObjectName name, int64 id)
{
	const PlannedObject *planned = find_planned(session, name, false);
	Metastore *metastore = session->metastore;
	int64 count = planned != NULL ? planned->growth : 0;

	if (name.kind == KIND_TABLE)
		count += count_rows(metastore, "PARTITIONS", "TBL_ID", id);
	else if (name.kind == KIND_DATABASE)
		count += count_rows(metastore, "TBLS", "DB_ID", id) +
				 count_rows(metastore, "FUNCS", "DB_ID", id);
	return count;
}

void
refuse_remote_database(Metastore *metastore, int64 db_id, const char *db_name)
{
	if (db_id != PLANNED_ID &&
		has_row(metastore, "DBS", "{DBS.DB_ID} = $1 AND upper({DBS.TYPE?}) = 'REMOTE'",
				db_id))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot write to database \"%s\": it is remote", db_name),
				errdetail(REMOTE_DATABASE_DETAIL));
}

/* Takes the names of a table, and its catalog if the metastore has catalogs. */
static bool
collect_name(TupleTableSlot *row, void *state)
{
	List **names = state;
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(names));
	const char *catalog_name = query_string(row, 0);
	ObjectName *name = make_struct(
		ObjectName, KIND_TABLE, catalog_name != NULL ? catalog_name : DEFAULT_CATALOG,
		query_string(row, 1), query_string(row, 2));

	if (name->db_name != NULL && name->name != NULL)
		*names = lappend(*names, name);
	MemoryContextSwitchTo(caller);
	return true;
}

/* An error if a table that we may not write lies at this location. */
static void
refuse_special_table_at(Metastore *metastore, const char *root)
{
	ReadQuery query = {
		"SELECT {DBS.CTLG_NAME?}, d.{DBS.NAME}, t.{TBLS.TBL_NAME} FROM {TBLS} t"
		" JOIN {DBS} d ON d.{DBS.DB_ID} = t.{TBLS.DB_ID}"
		" JOIN {SDS} s ON s.{SDS.SD_ID} = t.{TBLS.SD_ID}"
		" WHERE s.{SDS.LOCATION} IN ($1, $2)",
		PLAN_FREELY};
	List **names = palloc0(sizeof(List *));

	root = pnstrdup(root, path_trimmed_length(root));
	query.arguments =
		ARGUMENTS(TEXT_ARGUMENT(root), TEXT_ARGUMENT(psprintf("%s/", root)));
	query_run(metastore, &query, collect_name, names);
	foreach_ptr(const ObjectName, name, *names)
	{
		const MetastoreTable *table = metastore_find_table(
			metastore, name->catalog_name, name->db_name, name->name, TABLE_WHOLE);

		table_require_use(&table->info, table->table_type, USE_WRITE,
						  "copy the partitions of");
	}
}

/* The rows do not name their metastore either, so we also ask the default one. */
void
refuse_special_origin(Metastore *metastore, const TableInfo *source)
{
	Metastore *other;

	if (source->root == NULL || source->params.count > 0 || source->storage != NULL)
		return;
	refuse_special_table_at(metastore, source->root);
	if (strcmp(metastore_setting, metastore_schema(metastore)) != 0 &&
		(other = metastore_open_if_readable(metastore_setting)) != NULL)
		refuse_special_table_at(other, source->root);
}

bool
has_row(Metastore *metastore, const char *table, const char *condition, int64 id)
{
	ReadQuery query = {psprintf("SELECT 1 FROM {%s} WHERE %s", table, condition),
					   PLAN_BY_INDEX, ARGUMENTS(NUMBER_ARGUMENT(id))};

	return metastore_has_table(metastore, table) && query_has_rows(metastore, &query);
}
