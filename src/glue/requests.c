/*
 * requests.c
 *	  The requests that build a metastore's catalog in AWS Glue.
 *
 * The databases come first, and then each table with its partitions.  Whatever Glue
 * cannot hold is a skip: an object that is left out, or a field that an object loses.
 * The steps are made as they are asked for, so memory holds one request at a time.
 */
#include "postgres.h"

#include "base/chars.h"
#include "glue/glue.h"
#include "hive/table_kind.h"

typedef struct Database
{
	const MetastoreObject *object;
	bool has_twin; /* has another row of DBS its name? */
	bool is_done;
	bool is_skipped;
} Database;

typedef struct GlueRequests
{
	CatalogScan scan;
	Dict *databases; /* the payloads are Databases */
	int next_database;

	StringInfoData previous_table; /* see is_repeat() */
	bool is_in_table;			   /* are its partitions being exported? */
	GlueBatch batch;
	List *losses; /* of the current table and its partitions */
	Queue steps;
} GlueRequests;

static void
skip(GlueRequests *self, const char *db_name, const char *table_name, const char *note)
{
	queue_add(&self->steps,
			  make_struct(GlueStep, "skip", db_name, table_name, NULL, note));
}

static void
export_database(GlueRequests *self, Database *database)
{
	const char *name = database->object->name;
	const char *type = state_text(database->object->state, "type");
	GlueWriter written = glue_database_request(name, database->object->state);

	if (database->has_twin)
		written.refusal = "DBS has several rows with its name.";
	else if (database->object->damage != NULL)
		written.refusal = database->object->damage;
	else if (type != NULL && chars_same_name(type, "REMOTE"))
		written.refusal =
			"It is a remote database, whose tables are in another system.";
	database->is_done = true;
	database->is_skipped = written.refusal != NULL;
	if (database->is_skipped)
		skip(self, name, NULL,
			 psprintf("The database is left out. %s", written.refusal));
	else
	{
		queue_add(&self->steps, make_struct(GlueStep, "create-database", name, NULL,
											json_to_jsonb(written.out->data)));
		foreach_ptr(char, loss, written.losses)
			skip(self, name, NULL, loss);
	}
	if (self->scan.table_name == NULL)
		foreach_ptr(MetastoreObject, function,
					metastore_functions(self->scan.metastore, database->object))
			skip(
				self, name, NULL,
				psprintf(
					"Function \"%s\" is not exported. Create it again through Hive or Spark.",
					function->name));
}

/* Tables come in the order of their names, in which letter case does not count. */
static bool
is_repeat(GlueRequests *self, const TableInfo *table)
{
	char *key = psprintf("%zu %s", strlen(table->db_name), table_info_label(table));
	bool is_same = strcmp(key, self->previous_table.data) == 0;

	resetStringInfo(&self->previous_table);
	appendStringInfoString(&self->previous_table, key);
	return is_same;
}

/* Why the current table has no place in Glue, whatever its fields hold; or NULL. */
static const char *
export_refusal(GlueRequests *self, const Database *database)
{
	const MetastoreTable *table = self->scan.table;

	if (is_repeat(self, &table->info))
		return "Another table has the same name.";
	if (database == NULL || database->is_skipped)
		return "So is its database.";
	if (table->damage != NULL)
		return psprintf("It is damaged. %s", table->damage);
	if (table->info.nkeys > MAX_PARTITION_KEYS)
		return psprintf("It has more than %d partition keys.", MAX_PARTITION_KEYS);
	return table_refusal(table_kinds(&table->info, table->table_type), USE_TAKEOVER);
}

/* Skips the current table, and says how many partitions go with it. */
static void
skip_table(GlueRequests *self, const char *refusal)
{
	const TableInfo *table = &self->scan.table->info;
	int64 count = catalog_scan_count_partitions(&self->scan);

	skip(self, table->db_name, table->table_name,
		 count == 0 ? psprintf("The table is left out. %s", refusal)
					: psprintf("The table is left out. %s It holds " INT64_FORMAT
							   " partition%s.",
							   refusal, count, count == 1 ? "" : "s"));
}

/* What to know before a table is used through both catalogs; or NULL. */
static const char *
table_warning(const MetastoreTable *table)
{
	TableKinds kinds = table_kinds(&table->info, table->table_type);
	const char *sharing =
		kinds & TABLE_IS_OPEN_FORMAT
			? psprintf(
				  "Its format is %s. Two catalogs must not share such a table, so write through only one.",
				  table_kind_format(kinds))
			: NULL;
	const char *deletion =
		params_match(table->info.params, "external.table.purge", "true")
			? "It has external.table.purge, so Hive deletes its files when it drops it from either catalog."
			: "It is a managed table. Hive and Spark delete its files when they drop it from either catalog.";

	if ((kinds & (TABLE_OWNS_DATA | TABLE_IS_VIEW)) != TABLE_OWNS_DATA)
		return sharing;
	return sharing != NULL ? psprintf("%s %s", sharing, deletion) : deletion;
}

/* Adds the current table's request, and starts on its partitions; or skips it. */
static void
export_table(GlueRequests *self)
{
	const MetastoreTable *table = self->scan.table;
	const TableInfo *info = &table->info;
	Database *database = dict_get(self->databases, info->db_name);
	GlueWriter written = {0};
	MemoryContext caller;

	if (database != NULL && !database->is_done)
		export_database(self, database);
	written.refusal = export_refusal(self, database);
	if (written.refusal == NULL)
	{
		Jsonb *state = metastore_table_state(self->scan.metastore, table);

		if (state != NULL)
			written = glue_table_request(info, state);
		else
			written.refusal = "It was dropped while it was being read.";
	}
	if (written.refusal != NULL)
	{
		skip_table(self, written.refusal);
		return;
	}
	queue_add(&self->steps,
			  make_struct(GlueStep, "create-table", info->db_name, info->table_name,
						  json_to_jsonb(written.out->data), table_warning(table)));

	self->is_in_table = true;
	catalog_scan_begin_partitions(&self->scan, PARTITION_ALL);
	caller = MemoryContextSwitchTo(self->scan.table_context);
	self->losses = list_copy(written.losses);
	(void) glue_batch_begin(&self->batch, info); /* the names have just passed */
	MemoryContextSwitchTo(caller);
}

/* Exports one more partition.  A request follows if the batch is full or the last. */
static void
continue_table(GlueRequests *self)
{
	const TableInfo *table = &self->scan.table->info;
	const Partition *partition = catalog_scan_next_partition(&self->scan);
	GlueWriter written = {0};

	if (partition != NULL &&
		(written.refusal = metastore_partition_fault(self->scan.partitions)) == NULL)
		written = glue_batch_add(&self->batch, partition);
	if (written.refusal != NULL)
		skip(self, table->db_name, table->table_name,
			 psprintf("Partition \"%s\" is left out. %s", partition->name,
					  written.refusal));
	if (partition == NULL ? self->batch.count > 0 : glue_batch_is_full(&self->batch))
		queue_add(&self->steps,
				  make_struct(GlueStep, "batch-create-partition", table->db_name,
							  table->table_name, glue_batch_flush(&self->batch)));

	MemoryContextSwitchTo(self->scan.table_context);
	if (written.refusal == NULL)
		self->losses = list_concat_unique_ptr(self->losses, written.losses);
	self->is_in_table = partition != NULL;
	if (partition == NULL)
		foreach_ptr(char, loss, self->losses)
			skip(self, table->db_name, table->table_name, loss);
}

/*
 * The QueueRefill: exports one database, one table or one partition.  With a table's
 * name, a database is exported only once it proves to have that table.
 */
static bool
advance(void *state)
{
	GlueRequests *self = state;

	if (self->is_in_table)
		continue_table(self);
	else if (self->scan.table_name == NULL &&
			 self->next_database < dict_count(self->databases))
		export_database(self, dict_payload(self->databases, self->next_database++));
	else if (catalog_scan_next_table(&self->scan))
		export_table(self);
	else
	{
		const CatalogScan *scan = &self->scan;

		/* These are the rows that no request carries, such as grants and statistics. */
		foreach_ptr(CatalogChange, omission,
					metastore_omissions(scan->metastore, scan->catalog_name,
										scan->db_name, scan->table_name, false))
			skip(self, scan->db_name, scan->table_name, omission->note);
		return false;
	}
	return true;
}

Queue *
glue_requests(const CatalogScan *scan)
{
	GlueRequests *self = palloc0(sizeof(GlueRequests));

	self->scan = *scan;
	self->databases = dict_create();
	foreach_ptr(const MetastoreObject, object,
				metastore_databases(scan->metastore, scan->catalog_name, scan->db_name))
		dict_put(self->databases, object->name,
				 make_struct(Database, object,
							 dict_has_string(self->databases, object->name)));

	initStringInfo(&self->previous_table);
	queue_init(&self->steps, advance, self);
	return &self->steps;
}
