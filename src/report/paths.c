/*
 * paths.c
 *	  Every path that a metastore's objects lie in or read, in all of its catalogs.
 *
 * People delete what is not among these, so doubt adds a path.  The SQL function
 * unused_directories() compares them with a listing.
 */
#include "postgres.h"

#include "common/base64.h"

#include "base/chars.h"
#include "hive/path.h"
#include "hive/table_kind.h"
#include "report/report.h"

#define IMPALA_FUNCTION "impala_registered_function_"

typedef struct PathScan
{
	Queue queue; /* of UsedPaths */
	MemoryContext context;
	Metastore *metastore;
	List *catalogs; /* the names of those that are yet to be read */
	CatalogScan scan;
	const char *db_name; /* of the current object */
	const char *table_name;
} PathScan;

static void
add_path(PathScan *paths, const char *path, bool is_read)
{
	queue_add(&paths->queue,
			  make_struct(UsedPath, paths->db_name, paths->table_name, path, is_read));
}

/* Leaves out a location that is NULL or relative, and then returns false. */
static bool
add_location(PathScan *paths, const char *location, bool is_read)
{
	if (location == NULL || !path_is_absolute(location))
		return false;
	add_path(paths, location, is_read);
	return true;
}

/* Impala keeps a function in Thrift and base64.  Adds each URI's directory. */
static void
add_impala_function(PathScan *paths, const char *base64)
{
	int size = (int) strlen(base64);
	char *bytes = palloc0(size + 1);
	int length = pg_b64_decode(base64, size, (void *) bytes, size);

	for (int i = 0; i < length; i++)
	{
		int end = i + 1;

		if (strncmp(bytes + i, ":/", 2) != 0)
			continue;
		for (int next = end; bytes[next] >= ' ' && !IS_HIGHBIT_SET(bytes[next]); next++)
			end = bytes[next] == '/' ? next : end;
		add_path(paths, psprintf("any%.*s/", end - i, bytes + i), true);
	}
}

/* A parameter that repeats the owner's root says nothing new. */
static void
add_params(PathScan *paths, Params params, const char *root)
{
	for (int i = 0; i < params.count; i++)
	{
		const char *key = params.items[i].key;
		const char *value = params.items[i].value;
		const char *rest = path_after(value, root);

		if (value == NULL || chars_same_name(key, "comment") ||
			(rest != NULL && path_trimmed_length(rest) == 0))
			continue;
		if (strncmp(key, IMPALA_FUNCTION, strlen(IMPALA_FUNCTION)) == 0)
			add_impala_function(paths, value);
		else if (strstr(value, ":/") != NULL ||
				 (value[0] == '/' && param_is_path(params.items[i])))
			add_path(paths, value, true);

		/* The data of an Iceberg table lies beside its metadata, wherever that is. */
		if (strstr(key, "metadata_location") != NULL &&
			strstr(value, "/metadata/") != NULL)
			add_path(paths, psprintf("%s/../..", value), true);
	}
}

static void
add_storage(PathScan *paths, const Storage *storage, const char *location)
{
	const char *root = paths->scan.table->info.root;
	StorageFields fields;

	if (storage == NULL)
		return;
	fields = storage_resolve(storage, location);
	for (int i = 0; i < fields.nskew_locations; i++)
		add_location(paths, fields.skew_locations[i].path, true);
	add_params(paths, fields.serde.params, root);
	add_params(paths, fields.params, root);
}

/*
 * An Iceberg table reads whatever its manifests name: files that migrate, snapshot or
 * add_files took in, and those at any earlier location.  The metastore need show no
 * trace of that, so only a table that shows no sign of ever having had data is known.
 * Nor need it show that a Delta table is a shallow clone, or a Hudi table bootstrapped.
 */
static bool
reads_anywhere(Params params, TableKinds kinds, bool has_root)
{
	static const char *const signs[] = {"previous_metadata_location",
										"current-snapshot-id",
										"schema.name-mapping.default", "snapshot"};

	for (int i = 0; i < lengthof(signs) && (kinds & TABLE_IS_ICEBERG); i++)
	{
		/* Only Trino writes its materialized views. */
		if (params_match(params, signs[i], NULL))
			return !(kinds & TABLE_IS_VIEW);
	}
	if (has_root)
		return (kinds & (TABLE_IS_SYMLINK | TABLE_IS_DELTA | TABLE_IS_HUDI)) != 0;
	return !(kinds & TABLE_NEEDS_NO_LOCATION);
}

/* Spark's queries can name a directory, as in parquet.`s3a://lake/t`. */
static void
add_query(PathScan *paths, const char *query)
{
	for (const char *s = query; s != NULL && (s = strchr(s, '`')) != NULL;)
	{
		s++;
		add_location(paths, pnstrdup(s, strcspn(s, "`")), true);
	}
}

static void
add_table(PathScan *paths)
{
	const MetastoreTable *table = paths->scan.table;
	const TableInfo *info = &table->info;
	TableKinds kinds = table_kinds(info, table->table_type);

	/* Only an ordinary table reads nothing under its root but its partitions. */
	bool reads_root = info->nkeys == 0 || table->damage != NULL ||
					  table_refusal(kinds, USE_MAINTAIN) != NULL;

	paths->db_name = info->db_name;
	paths->table_name = info->table_name;
	if (reads_anywhere(info->params, kinds,
					   add_location(paths, info->root, reads_root)))
		add_path(paths, NULL, true);
	add_location(paths, info->stored_location, reads_root);
	add_params(paths, info->params, info->root);
	add_storage(paths, info->storage, info->root);
	if (kinds & TABLE_IS_VIEW)
		add_query(paths, state_text(metastore_table_state(paths->metastore, table),
									"viewOriginalText"));
	catalog_scan_begin_partitions(&paths->scan, PARTITION_STORAGE | PARTITION_PARAMS);
}

static void
add_partition(PathScan *paths, const Partition *partition)
{
	const char *root = paths->scan.table->info.root;
	const Storage *storage = partition->storage;

	if ((!add_location(paths, partition->location, true) && root != NULL) ||
		(storage != NULL &&
		 (table_classify(NULL, (Params){0}, storage->fields.input_format, NULL) &
		  TABLE_IS_SYMLINK)))
		add_path(paths, NULL, true);
	add_params(paths, partition->params, root);
	add_storage(paths, storage, partition->location);
}

static void
add_database(PathScan *paths, const MetastoreObject *database)
{
	const char *location = state_text(database->state, "locationUri");

	paths->db_name = database->name;
	paths->table_name = NULL;
	add_location(paths, location, false);
	add_location(paths, state_text(database->state, "managedLocationUri"), false);
	add_params(paths, state_params(database->state), location);
	foreach_ptr(const MetastoreObject, function,
				metastore_functions(paths->metastore, database))
		foreach_ptr(Jsonb, resource, state_list(function->state, "resourceUris"))
			add_location(paths, state_text(resource, "uri"), true);
}

static bool
refill(void *state)
{
	PathScan *paths = state;
	const Partition *partition = catalog_scan_next_partition(&paths->scan);

	if (partition != NULL)
		add_partition(paths, partition);
	else if (paths->scan.metastore != NULL && catalog_scan_next_table(&paths->scan))
		add_table(paths);
	else if (paths->catalogs == NIL)
		return false;
	else
	{
		foreach_ptr(const MetastoreObject, database,
					metastore_databases(paths->metastore, llast(paths->catalogs), NULL))
			add_database(paths, database);
		MemoryContextSwitchTo(paths->context);
		catalog_scan_begin(&paths->scan, paths->metastore, llast(paths->catalogs), NULL,
						   NULL, TABLE_WHOLE);
		paths->catalogs = list_delete_last(paths->catalogs);
	}
	return true;
}

static bool
add_catalog(TupleTableSlot *row, void *state)
{
	PathScan *paths = state;
	MemoryContext caller = MemoryContextSwitchTo(paths->context);

	paths->catalogs = lappend(paths->catalogs, query_string(row, 0));
	MemoryContextSwitchTo(caller);
	return true;
}

Queue *
used_paths(Metastore *metastore)
{
	static const char *const tables[] = {"DBS", "TBLS", "PARTITIONS", "SDS", "FUNCS"};
	ReadQuery catalogs = {"SELECT DISTINCT {DBS.CTLG_NAME?} FROM {DBS}"};
	ReadQuery strays = {
		"SELECT 1 FROM {TBLS} t LEFT JOIN {DBS} d"
		" ON d.{DBS.DB_ID} = t.{TBLS.DB_ID} WHERE d.{DBS.NAME} IS NULL"};
	PathScan *paths = palloc(sizeof(PathScan));

	for (int i = 0; i < lengthof(tables); i++)
	{
		const TableDescription *table =
			metastore_describe(metastore, tables[i], metastore->has_all_tables);

		if (table != NULL && table->kind == RELATION_VIEW)
			ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("%s is a view, which may hide paths that are in use",
						   table->sql),
					errhint("Name the metastore that has Hive's own tables."));
	}
	*paths = (PathScan){.context = CurrentMemoryContext, .metastore = metastore};
	queue_init(&paths->queue, refill, paths);
	query_run(metastore, &catalogs, add_catalog, paths);

	/* No scan reaches a table that has lost its database. */
	if (query_has_rows(metastore, &strays))
		add_path(paths, NULL, true);
	return &paths->queue;
}
