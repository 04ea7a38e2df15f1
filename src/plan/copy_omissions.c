/*
 * copy_omissions.c
 *	  Counting the rows of a metastore that a copy, or an export to Glue, leaves behind.
 *
 * Each of Hive's tables is either copied, listed here, part of a table that is listed
 * here, or the bookkeeping of a running Hive: transactions, locks, events, counters,
 * metrics and credentials.  test/hive/test_copy_layouts.py checks that against the
 * real schemas.
 */
#include "postgres.h"

#include <limits.h>

#include "plan/copy_plan.h"
#include "read/fetch.h"

/* What a row belongs to, from the widest to the narrowest. */
typedef enum Owner
{
	OF_METASTORE,
	OF_DATABASE,
	OF_TABLE,
	OF_PARTITION
} Owner;

/* For a table that came with a minor release: no major version is sure to have it. */
#define SOME_RELEASES INT_MAX

typedef struct Omission
{
	const char *table;
	const char *what;
	Owner owner;
	const char *columns[2]; /* that hold an owner's id */
	int since; /* the first and last major versions of Hive that have the table */
	int until;
	const char *condition; /* for a table of which not all rows count */
} Omission;

/* clang-format off */
static const Omission omissions[] = {
	{"TAB_COL_STATS", "column statistics of tables", OF_TABLE, {"TBL_ID"}},
	{"PART_COL_STATS", "column statistics of partitions", OF_PARTITION, {"PART_ID"}},
	{"KEY_CONSTRAINTS", "constraints", OF_TABLE, {"PARENT_TBL_ID", "CHILD_TBL_ID"}, .since = 2},
	{"IDXS", "indexes", OF_TABLE, {"ORIG_TBL_ID"}, .until = 3},
	{"GLOBAL_PRIVS", "grants on the whole metastore"},
	{"DB_PRIVS", "grants on databases", OF_DATABASE, {"DB_ID"}},
	{"TBL_PRIVS", "grants on tables", OF_TABLE, {"TBL_ID"}},
	{"TBL_COL_PRIVS", "grants on columns of tables", OF_TABLE, {"TBL_ID"}},
	{"PART_PRIVS", "grants on partitions", OF_PARTITION, {"PART_ID"}},
	{"PART_COL_PRIVS", "grants on columns of partitions", OF_PARTITION, {"PART_ID"}},
	{"DC_PRIVS", "grants on data connectors", .since = 4},
	{"ROLES", "roles"},
	{"ROLE_MAP", "members of roles"},
	{"STORED_PROCS", "stored procedures", OF_DATABASE, {"DB_ID"}, .since = 4},
	{"PACKAGES", "packages of stored procedures", OF_DATABASE, {"DB_ID"}, .since = 4},
	{"DATACONNECTORS", "data connectors", .since = 4},
	{"SCHEDULED_QUERIES", "scheduled queries", .since = 4},
	{"WM_RESOURCEPLAN", "resource plans", .since = 3},
	{"I_SCHEMA", "registered schemas", OF_DATABASE, {"DB_ID"}, .since = 3},
	/* Each Hive makes the row of the default catalog from its own settings. */
	{"CTLGS", "descriptions and locations of catalogs", .since = 3,
	 .condition = "{CTLGS.NAME} <> '" DEFAULT_CATALOG "'"},
	{"CATALOG_PARAMS", "parameters of catalogs", .since = SOME_RELEASES},
	{"PARTITION_EVENTS", "marks that a partition is loaded"},
	{"TYPES", "named types"},
};

/* Rows that nothing leads to, and that Hive does not show either. */
static const struct
{
	const char *table;
	const char *rows;
} strays[] = {
	{"DBS", "{DBS} WHERE {DBS.NAME} IS NULL"},
	{"TBLS", "{TBLS} t LEFT JOIN {DBS} d ON d.{DBS.DB_ID} = t.{TBLS.DB_ID}"
			 " WHERE d.{DBS.DB_ID} IS NULL OR t.{TBLS.TBL_NAME} IS NULL"},
	{"FUNCS", "{FUNCS} f LEFT JOIN {DBS} d ON d.{DBS.DB_ID} = f.{FUNCS.DB_ID}"
			  " WHERE d.{DBS.DB_ID} IS NULL OR f.{FUNCS.FUNC_NAME} IS NULL"},
	{"PARTITIONS", "{PARTITIONS} p LEFT JOIN {TBLS} t ON t.{TBLS.TBL_ID} = p.{PARTITIONS.TBL_ID}"
				   " WHERE t.{TBLS.TBL_ID} IS NULL"},
};
/* clang-format on */

typedef struct Tally
{
	MemoryContext context;
	Metastore *metastore;
	ObjectName scope; /* what is copied; a NULL name stands for any */
	StringInfo ids;	  /* of its tables if it names one, or else its databases */
	List *skips;
	List *catalog_skips; /* one for each other catalog */
} Tally;

static void
add_skip(Tally *tally, ObjectKind kind, const char *note)
{
	tally->scope.kind = kind;
	tally->skips =
		lappend(tally->skips, change_create(ACTION_SKIP, tally->scope, note));
}

/* Adds a skip if there are such rows, which is what follows FROM in a query. */
static void
count_rows(Tally *tally, ObjectKind kind, const char *what, const char *table,
		   const char *rows)
{
	ReadQuery query = {psprintf("SELECT count(*) FROM %s", rows), PLAN_IN_BULK};
	int64 count = query_value(tally->metastore, &query);

	if (count > 0)
		add_skip(tally, kind,
				 psprintf("%s are not copied: %s of %s.", what,
						  copy_count(count, "row"), table));
}

/* Takes a catalog's name, and the number of its databases. */
static bool
handle_catalog(TupleTableSlot *row, void *state)
{
	Tally *tally = state;
	ObjectName name = {KIND_DATABASE, chars_lower(query_name_string(row, 0))};
	const char *note = psprintf(
		"Catalog \"%s\" is not copied. It holds %s. Name it as catalog_name in another plan.",
		name.catalog_name, copy_count(query_number(row, 1), "database"));
	MemoryContext caller = MemoryContextSwitchTo(tally->context);

	if (strcmp(name.catalog_name, tally->scope.catalog_name) != 0)
		tally->catalog_skips =
			lappend(tally->catalog_skips, change_create(ACTION_SKIP, name, note));
	MemoryContextSwitchTo(caller);
	return true;
}

/* What follows IN: the ids of all owners of that sort that are copied. */
static char *
owner_ids(const Tally *tally, Owner owner)
{
	if (owner == OF_PARTITION)
		return psprintf(
			"(SELECT {PARTITIONS.PART_ID} FROM {PARTITIONS} WHERE {PARTITIONS.TBL_ID} IN %s)",
			owner_ids(tally, OF_TABLE));
	if (owner == OF_TABLE && tally->scope.name == NULL)
		return psprintf("(SELECT {TBLS.TBL_ID} FROM {TBLS} WHERE {TBLS.DB_ID} IN %s)",
						owner_ids(tally, OF_DATABASE));
	return psprintf("(NULL%s)", tally->ids->data);
}

static void
count_omission(Tally *tally, const Omission *omission)
{
	const char *table = omission->table;
	const char *condition = omission->condition;
	bool has_others = tally->scope.db_name || tally->scope.name || tally->catalog_skips;

	for (size_t i = 0; i < lengthof(omission->columns) && has_others; i++)
	{
		const char *column = omission->columns[i];

		if (column != NULL && metastore_has_column(tally->metastore, table, column))
			condition = psprintf("{%s.%s} IN %s OR %s", table, column,
								 owner_ids(tally, omission->owner),
								 condition != NULL ? condition : "false");
	}
	count_rows(
		tally, omission->owner >= OF_TABLE ? KIND_TABLE : KIND_DATABASE,
		psprintf("The %s", omission->what), table,
		psprintf("{%s} WHERE %s", table, condition != NULL ? condition : "true"));
}

/*
 * A table that an import left out, or that the caller may not read, is not known to
 * be empty.  Any other metastore that lacks one was made by create_metastore().
 */
static void
count_omissions(Tally *tally, bool carries_attachments)
{
	Metastore *metastore = tally->metastore;
	int version = metastore_hive_version(metastore);
	Owner widest = tally->scope.name != NULL	  ? OF_TABLE
				   : tally->scope.db_name != NULL ? OF_DATABASE
												  : OF_METASTORE;
	StringInfo unseen = makeStringInfo();

	for (size_t i = 0; i < lengthof(omissions); i++)
	{
		const Omission *omission = &omissions[i];
		const TableDescription *table =
			metastore_describe(metastore, omission->table, true);
		bool is_expected = !metastore->has_all_tables && version >= omission->since &&
						   (omission->until == 0 || version <= omission->until);

		if (omission->owner < widest)
			continue;
		if (table != NULL ? !table->is_readable : is_expected)
			appendStringInfo(unseen, "%s%s", unseen->len > 0 ? ", " : "",
							 omission->table);
		else if (table != NULL &&
				 !(carries_attachments &&
				   hms_attached_table(omission->table) != HMS_TABLE_COUNT))
			count_omission(tally, omission);
	}
	if (unseen->len > 0)
		add_skip(
			tally, KIND_DATABASE,
			psprintf(
				"These of Hive's tables are not copied, and their rows could not be counted: %s. Import them, or grant SELECT on them.",
				unseen->data));
}

List *
metastore_omissions(Metastore *metastore, const char *catalog_name, const char *db_name,
					const char *table_name, bool carries_attachments)
{
	Tally tally = {CurrentMemoryContext,
				   metastore,
				   {KIND_TABLE, catalog_name, db_name, table_name},
				   makeStringInfo()};
	List *owners = list_databases(metastore, catalog_name, db_name);
	bool is_whole = db_name == NULL && table_name == NULL;
	ReadQuery catalogs = {"SELECT LOWER(COALESCE({DBS.CTLG_NAME?}, '" DEFAULT_CATALOG
						  "')),"
						  " count(*) FROM {DBS} GROUP BY 1",
						  .order_by = "ORDER BY 1", .may_grow = true};

	if (table_name != NULL)
		owners = list_members(metastore, HMS_TBLS, owners, table_name);
	foreach_ptr(MetastoreObject, owner, owners)
		appendStringInfo(tally.ids, ", " INT64_FORMAT, owner->id);
	if (is_whole)
		query_run(metastore, &catalogs, handle_catalog, &tally);
	count_omissions(&tally, carries_attachments);

	/* Listing partitions needs neither of these tables, so an import may lack them. */
	if (table_name == NULL && !metastore_has_table(metastore, "DATABASE_PARAMS"))
		add_skip(
			&tally, KIND_DATABASE,
			"The parameters of databases are not copied, as the source lacks the table DATABASE_PARAMS. Import it.");
	if (table_name == NULL && !metastore_has_table(metastore, "FUNCS") &&
		!metastore->has_all_tables)
		add_skip(
			&tally, KIND_FUNCTION,
			"Functions are not copied, as the source lacks the table FUNCS. Import it and FUNC_RU.");

	for (size_t i = 0; i < lengthof(strays) && is_whole; i++)
	{
		if (metastore_has_table(metastore, strays[i].table))
			count_rows(&tally, KIND_DATABASE,
					   "Rows that have no name or belong to nothing", strays[i].table,
					   strays[i].rows);
	}
	return list_concat(tally.skips, tally.catalog_skips);
}
