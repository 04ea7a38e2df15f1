/*
 * table_kind.c
 *	  What a table is, and what may therefore be done with it.
 *
 * Each engine has its own way to mark a table, and most have several.  Any one mark
 * counts.  To mistake an ordinary table for a special one costs a skip, while the
 * opposite mistake can cost its data.
 */
#include "postgres.h"

#include "common/string.h"

#include "base/chars.h"
#include "hive/engine.h"
#include "hive/table_kind.h"

/* Spark's migrate renames the Hive table by adding this. */
#define BACKUP_SUFFIX "_backup_"

/* These marks mean nothing on a table without partition keys. */
#define KINDS_OF_PARTITIONED \
	(TABLE_IS_PROJECTED | TABLE_HAS_PARTITION_GRANTS | TABLE_IS_UNTRACKED)

#define USE_ANY_COPY (USE_MIRROR | USE_TAKEOVER)
#define USE_ANY_CHANGE (USE_MOVE | USE_MAINTAIN | USE_WRITE)

/* The systems that a class, a package or a short name can stand for. */
static const struct
{
	const char *word; /* as in the name, in lower case and between dots */
	TableKinds kind;
	const char *format;
} systems[] = {
	{".iceberg.", TABLE_IS_ICEBERG, "iceberg"}, {".delta.", TABLE_IS_DELTA, "delta"},
	{".hudi", TABLE_IS_HUDI, "hudi"},			{".hoodie", TABLE_IS_HUDI, "hudi"},
	{".paimon.", TABLE_IS_PAIMON, "paimon"},	{".kudu.", TABLE_IS_KUDU, "kudu"},
};

/* The parameters that mark a table.  Keys and values ignore letter case. */
static const struct
{
	const char *key;
	const char *value; /* NULL for any */
	TableKinds kind;
	bool names_system; /* may the value stand for one of the systems? */
} marks[] = {
	{"table_type", .names_system = true},
	{PROVIDER_PARAM, .names_system = true},
	{"classification", .names_system = true}, /* from Glue's crawlers */
	{"storage_handler", NULL, TABLE_IS_NON_NATIVE, .names_system = true},
	{"metadata_location", NULL, TABLE_IS_ICEBERG},
	{"last_commit_time_sync", NULL, TABLE_IS_HUDI},
	{"kudu.table_id", NULL, TABLE_IS_KUDU},
	{"kudu.table_name", NULL, TABLE_IS_KUDU},
	{"delta.lastUpdateVersion", NULL, TABLE_IS_DELTA},
	{"connector", .names_system = true},
	{"flink.connector", NULL, TABLE_IS_FLINK, .names_system = true},
	{"flink.connector.type", NULL, TABLE_IS_FLINK},
	{"flink.schema.0.name", NULL, TABLE_IS_FLINK},
	{"transactional", "true", TABLE_IS_TRANSACTIONAL},
	{"projection.enabled", "true", TABLE_IS_PROJECTED},
	{"PARTITION_LEVEL_PRIVILEGE", "true", TABLE_HAS_PARTITION_GRANTS},
	{"external.table.purge", "true", TABLE_OWNS_DATA},
};

/*
 * The first rule that applies gives the reason.  It needs all of its kinds.  A reason
 * begins with "It", and its first clause says what the table is.
 */
static const struct
{
	TableKinds kinds;
	TableUse refused;
	const char *reason;
} rules[] = {
	{TABLE_IS_MATERIALIZED_VIEW, USE_MAINTAIN | USE_WRITE | USE_ANY_COPY,
	 "It is a materialized view, which only Hive can tie to its tables."},
	{TABLE_IS_INDEX, USE_ANY_COPY,
	 "It is an index table, which only Hive can tie to its table. Hive 3 has none."},
	{TABLE_IS_TRANSACTIONAL, USE_ANY_CHANGE | USE_ANY_COPY,
	 "It is transactional: its files belong to write ids that only its own Hive knows."},

	{TABLE_IS_ICEBERG, USE_MIRROR,
	 "It is an Iceberg table, which two catalogs must not share. A plan with takeover copies it."},
	{TABLE_IS_DELTA, USE_MIRROR,
	 "It is a Delta table, which two catalogs must not share. A plan with takeover copies it."},
	{TABLE_IS_HUDI, USE_MIRROR,
	 "It is a Hudi table, which two catalogs must not share. A plan with takeover copies it."},
	{TABLE_IS_PAIMON, USE_MIRROR,
	 "It is a Paimon table, which two catalogs must not share. A plan with takeover copies it."},
	{TABLE_IS_ICEBERG, USE_PRUNE | USE_ANY_CHANGE | USE_COPY_MOVED,
	 "It is an Iceberg table, whose own files list its data files by their absolute paths."},
	{TABLE_IS_DELTA, USE_PRUNE | USE_ANY_CHANGE,
	 "It is a Delta table, whose own log says which files belong to it."},
	{TABLE_IS_HUDI, USE_PRUNE | USE_ANY_CHANGE,
	 "It is a Hudi table, whose own timeline says which files belong to it."},
	{TABLE_IS_PAIMON, USE_PRUNE | USE_ANY_CHANGE,
	 "It is a Paimon table, whose own snapshots say which files belong to it."},

	{TABLE_IS_KUDU | TABLE_OWNS_DATA, USE_DROP,
	 "It is a Kudu table that owns its data. Kudu follows Hive's events, and would delete the data with it."},
	{TABLE_IS_KUDU, USE_PRUNE | USE_ANY_CHANGE,
	 "It is a Kudu table, so it has no files."},
	{TABLE_IS_NON_NATIVE, USE_PRUNE | USE_ANY_CHANGE,
	 "It is not a native table: a storage handler keeps its data in another system."},
	{TABLE_IS_FLINK, USE_PRUNE | USE_MAINTAIN,
	 "It is a Flink table, whose connector says where its data is."},
	{TABLE_IS_VIEW, USE_PRUNE | USE_MAINTAIN | USE_WRITE,
	 "It is a view, whose contents follow from its query."},

	{TABLE_IS_PROJECTED, USE_MIRROR,
	 "It has partition projection, so Hive and Spark would read the copy without the projected partitions. A plan with takeover copies it, for Trino or Athena."},
	{TABLE_IS_PROJECTED, USE_PRUNE | USE_MOVE | USE_MAINTAIN | USE_COPY_MOVED,
	 "It has partition projection: Athena and Trino compute its partitions from its parameters. Change those, or set projection.enabled to false and register the partitions with repair_changes()."},
	{TABLE_IS_SYMLINK, USE_PRUNE | USE_MOVE | USE_COPY_MOVED,
	 "It is a symlink table, whose own files are lists of absolute paths."},
	{TABLE_IS_ICEBERG_BACKUP, USE_MOVE | USE_MAINTAIN,
	 "It is the backup that Iceberg's migrate left, and the Iceberg table still reads its files."},
	{TABLE_IS_UNTRACKED, USE_PRUNE | USE_MAINTAIN,
	 "It is a Spark table without stored partitions: Spark finds them in its directories."},
	{TABLE_HAS_PARTITION_GRANTS, USE_MOVE | USE_MAINTAIN,
	 "It has privileges on each partition, which only Hive can keep up."},
};

/* The systems that a name such as "DELTA" or "org.apache.hudi" stands for. */
static TableKinds
named_systems(const char *name)
{
	TableKinds kinds = 0;
	const char *words;

	/* Nearly every descriptor names one of Hive's own classes. */
	if (name == NULL || (strncmp(name, "org.apache.hadoop.", 18) == 0 &&
						 strstr(name, ".kudu.") == NULL))
		return 0;
	words = psprintf(".%s.", chars_lower(name));
	for (size_t i = 0; i < lengthof(systems); i++)
	{
		if (strstr(words, systems[i].word) != NULL)
			kinds |= systems[i].kind;
	}
	return kinds;
}

static TableKinds
marked_kinds(KeyValue param)
{
	for (size_t i = 0; i < lengthof(marks); i++)
	{
		if (pg_ascii_tolower(param.key[0]) != pg_ascii_tolower(marks[i].key[0]) ||
			!chars_same_name(param.key, marks[i].key))
			continue;
		if (marks[i].value != NULL &&
			(param.value == NULL || !chars_same_name(param.value, marks[i].value)))
			break;
		return marks[i].kind | (marks[i].names_system ? named_systems(param.value) : 0);
	}
	return 0;
}

TableKinds
table_classify(const char *table_type, Params params, const char *input_format,
			   const char *serde)
{
	TableKinds kinds = named_systems(input_format) | named_systems(serde);
	const char *external = params_get(params, "EXTERNAL");

	for (int i = 0; i < params.count; i++)
		kinds |= marked_kinds(params.items[i]);
	if (input_format != NULL && strstr(input_format, "SymlinkTextInputFormat") != NULL)
		kinds |= TABLE_IS_SYMLINK;

	/* Hive goes by the parameter, and Kudu by the type. */
	if (external == NULL || !chars_same_name(external, "true") ||
		chars_equal(table_type, "MANAGED_TABLE"))
		kinds |= TABLE_OWNS_DATA;

	if (chars_equal(table_type, "VIRTUAL_VIEW"))
		kinds |= TABLE_IS_VIEW;
	else if (chars_equal(table_type, "MATERIALIZED_VIEW"))
		kinds |= TABLE_IS_MATERIALIZED_VIEW;
	else if (chars_equal(table_type, "INDEX_TABLE"))
		kinds |= TABLE_IS_INDEX;
	return kinds;
}

/* The name is enough: the Iceberg table may have another name or catalog by now. */
TableKinds
table_kinds_of_name(const char *table_name)
{
	return pg_str_endswith(table_name, BACKUP_SUFFIX) ? TABLE_IS_ICEBERG_BACKUP : 0;
}

TableKinds
table_kinds(const TableInfo *table, const char *table_type)
{
	const StorageFields *own = table->storage != NULL ? &table->storage->fields : NULL;
	TableKinds kinds = table_classify(table_type, table->params,
									  own != NULL ? own->input_format : NULL,
									  own != NULL ? own->serde.library : NULL);

	/* A spec may have this flag without the table's parameters. */
	if (table->transactional)
		kinds |= TABLE_IS_TRANSACTIONAL;

	kinds |= table_kinds_of_name(table->table_name);
	if (engine_spark_provider(table->params) != NULL &&
		!params_match(table->params, "spark.sql.partitionProvider", "catalog"))
		kinds |= TABLE_IS_UNTRACKED;
	return table->nkeys > 0 ? kinds : kinds & ~KINDS_OF_PARTITIONED;
}

TableKinds
table_kinds_of_state(Jsonb *state)
{
	Jsonb *sd = state_object(state, "sd");
	TableKinds kinds =
		table_classify(state_text(state, "tableType"), state_params(state),
					   state_text(sd, "inputFormat"),
					   state_text(state_object(sd, "serdeInfo"), "serializationLib"));

	return state_list(state, "partitionKeys") != NIL ? kinds
													 : kinds & ~KINDS_OF_PARTITIONED;
}

const char *
table_kind_format(TableKinds kinds)
{
	for (size_t i = 0; i < lengthof(systems); i++)
	{
		if (kinds & systems[i].kind)
			return systems[i].format;
	}
	return NULL;
}

const char *
table_open_format(const TableInfo *table)
{
	return table_kind_format(table_kinds(table, NULL) & TABLE_IS_OPEN_FORMAT);
}

const char *
table_refusal(TableKinds kinds, TableUse uses)
{
	for (size_t i = 0; i < lengthof(rules); i++)
	{
		if ((kinds & rules[i].kinds) == rules[i].kinds && (uses & rules[i].refused))
			return rules[i].reason;
	}
	return NULL;
}

char *
table_refusal_summary(const char *refusal)
{
	return psprintf("i%.*s", (int) strcspn(refusal + 1, ",:."), refusal + 1);
}

int
table_refusal_sqlstate(TableKinds kinds)
{
	return kinds & (TABLE_IS_VIEW | TABLE_IS_MATERIALIZED_VIEW)
			   ? ERRCODE_WRONG_OBJECT_TYPE
			   : ERRCODE_FEATURE_NOT_SUPPORTED;
}

void
table_require_use(const TableInfo *table, const char *table_type, TableUse uses,
				  const char *action)
{
	TableKinds kinds = table_kinds(table, table_type);
	const char *refusal = table_refusal(kinds, uses);

	if (refusal != NULL)
		ereport(ERROR, errcode(table_refusal_sqlstate(kinds)),
				errmsg("cannot %s \"%s\": %s", action, table_info_label(table),
					   table_refusal_summary(refusal)),
				errdetail_internal("%s", refusal));
}
