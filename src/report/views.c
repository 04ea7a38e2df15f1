/*
 * views.c
 *	  Creating the four views from their SQL, which is in sql/extension/views.sql.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "parser/parse_func.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "metastore/local.h"
#include "metastore/remote.h"
#include "report/report.h"

#define LOWER_NAME_CHARS "abcdefghijklmnopqrstuvwxyz0123456789_"
#define UPPER_NAME_CHARS "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* The Makefile generates this. */
extern const char views_sql[];

/* A view that is being created. */
typedef struct View
{
	Metastore *metastore;
	const char *schema;
	const char *name;
	const char *kind; /* "tables" and so on */
	Oid owner;
	bool is_connection;
	bool has_lost_objects; /* see :lost_objects */
} View;

static char *expand(const View *view, const char *s);

/* The table for which an alias stands, as found in the first "TABLE" alias. */
static HmsTable
aliased_table(const char *alias)
{
	const char *pattern = psprintf("\" %s", alias);

	for (const char *end = views_sql; (end = strstr(end + 1, pattern)) != NULL;)
	{
		for (HmsTable table = 0; table < HMS_TABLE_COUNT; table++)
		{
			size_t length = strlen(hms_tables[table].name);

			if (strspn(end + 2, LOWER_NAME_CHARS) == strlen(alias) &&
				*(end - length - 1) == '"' &&
				strncmp(end - length, hms_tables[table].name, length) == 0)
				return table;
		}
	}
	elog(ERROR, "the views have no alias %s", alias);
}

/*
 * The SQL for a column, to which an import may have given any type.  A number is cast
 * only if it must be, to keep its index.  An optional one is NULL if it is missing.
 */
static const char *
expand_column(Metastore *metastore, const char *alias, const char *column,
			  bool is_optional)
{
	HmsTable table = aliased_table(alias);
	const ColumnDescription *found = metastore_describe_column(
		metastore, hms_tables[table].name, column, is_optional);
	bool is_text = hms_value_type(hms_column(table, column)) == TEXTOID;
	const char *cast = is_text ? "::text" : "::bigint";

	if (found == NULL)
		return psprintf("NULL%s", cast);
	if (!is_text && (found->type == INT4OID || found->type == NUMERICOID))
		cast = "";
	return psprintf("%s.%s%s", alias, found->sql, cast);
}

/* Runs a fragment that is a query, with the name of the metastore as $1. */
static bool
finds_rows(Metastore *metastore, const char *fragment)
{
	return query_has_rows(metastore, &(ReadQuery){expand(&(View){metastore}, fragment),
												  .arguments = ARGUMENTS(TEXT_ARGUMENT(
													  metastore_schema(metastore)))});
}

static bool
uses_mysql_fdw(Metastore *metastore)
{
	return local_may_be_remote(metastore) && finds_rows(metastore, ":mysql_fdw_tables");
}

/* The quoted name for which a variable stands, or NULL. */
static const char *
variable(const View *view, const char *name)
{
	if (strcmp(name, "view") == 0)
		return quote_qualified_identifier(view->schema, view->name);
	if (strcmp(name, "rows") == 0)
		return quote_qualified_identifier(view->schema,
										  psprintf("%s_rows", view->name));
	if (strcmp(name, "schema") == 0)
		return quote_identifier(view->schema);
	if (strcmp(name, "server") == 0)
		return quote_identifier(metastore_schema(view->metastore));
	if (strcmp(name, "owner") == 0)
		return quote_identifier(GetUserNameFromId(view->owner, false));
	return NULL;
}

/* What stands in for a fragment on this metastore; NULL if the fragment serves. */
static const char *
replacement(const View *view, const char *name)
{
	Metastore *metastore = view->metastore;

	if (strcmp(name, "before_hive_4") == 0)
		return metastore_hive_version(metastore) < 4 ? "true" : "false";
	if (strcmp(name, "catalog") == 0)
	{
		const ColumnDescription *column =
			metastore_describe_column(metastore, "DBS", "CTLG_NAME", true);

		return column == NULL	  ? "'hive'::text"
			   : column->not_null ? NULL
								  : ":nullable_catalog";
	}
	if (strcmp(name, "database_parameters") == 0 &&
		!metastore_has_table(metastore, "DATABASE_PARAMS"))
		return "NULL::jsonb";
	if (strcmp(name, "may_have_large_objects") == 0 &&
		(local_may_be_remote(metastore) || view->has_lost_objects))
		return "true";
	if (strstr(views_sql, psprintf("-- :remote_%s\n", name)) != NULL &&
		local_may_be_remote(metastore))
		return psprintf(":remote_%s", name);
	if (strcmp(name, "provider") == 0 && strcmp(view->kind, "partitions") == 0 &&
		!local_may_be_remote(metastore))
		return "own.provider";
	if (strcmp(name, "order_for_mysql_fdw") == 0 && !uses_mysql_fdw(metastore))
		return "";

	/* Views of 0.2.0 did not read this table, so their owner may lack a grant. */
	if (strcmp(name, "bucket_columns") == 0 &&
		pg_class_aclcheck(metastore_relation(metastore, "BUCKETING_COLS"), view->owner,
						  ACL_SELECT) != ACLCHECK_OK)
		return "NULL::text[]";
	return NULL;
}

static const char *
expand_name(const View *view, const char *name)
{
	const char *heading = psprintf("-- :%s\n", name);
	const char *fragment = strstr(views_sql, heading);
	const char *other = replacement(view, name);

	if (other != NULL || fragment != NULL)
		return expand(view, other != NULL ? other : fragment + strlen(heading));
	if (variable(view, name) == NULL)
		elog(ERROR, "the views have no fragment %s", name);
	return variable(view, name);
}

/* The SQL up to the next fragment's heading, with all that it refers to filled in. */
static char *
expand(const View *view, const char *s)
{
	StringInfoData sql;

	initStringInfo(&sql);
	while (*s != '\0' && strncmp(s, "-- :", 4) != 0)
	{
		int length = (int) strspn(s + (*s == ':'), LOWER_NAME_CHARS);
		const char *quoted = s + length + (s[length] == '.');
		const char *name =
			*quoted == '"' ? pnstrdup(quoted + 1, strspn(quoted + 1, UPPER_NAME_CHARS))
						   : "";

		if (strncmp(s, "--", 2) == 0)
			s += strcspn(s, "\n");
		else if (*s == ':' && s[1] >= 'a' && s[1] <= 'z')
		{
			appendStringInfoString(&sql, expand_name(view, pnstrdup(s + 1, length)));
			s += 1 + length;
		}
		else if (*s != ':' && strlen(name) > strlen("C")) /* which is a collation */
		{
			const char *end = quoted + strlen(name) + 2;

			appendStringInfoString(
				&sql, length > 0
						  ? expand_column(view->metastore, pnstrdup(s, length), name,
										  *end == '?')
						  : metastore_describe(view->metastore, name, false)->sql);
			s = end + (*end == '?');
		}
		else
		{
			length = strncmp(s, "::", 2) == 0 ? 2 : Max(length, 1);
			appendBinaryStringInfo(&sql, s, length);
			s += length;
		}
	}
	return sql.data;
}

/* OR REPLACE keeps the owner, grants and users' own views.  This reads no table. */
static void
create_view(View view)
{
	Oid schema = get_namespace_oid(view.schema, false);
	Oid existing = get_relname_relid(view.name, schema);
	HeapTuple tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(existing));
	Oid rows = get_relname_relid(psprintf("%s_rows", view.name), schema);
	bool has_old_rows =
		get_rel_relkind(rows) == RELKIND_FOREIGN_TABLE &&
		remote_find_server(
			GetForeignServer(GetForeignTable(rows)->serverid)->servername) != NULL;

	if (OidIsValid(existing) && get_rel_relkind(existing) != RELKIND_VIEW)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("%s already exists and is not a view", variable(&view, "view")),
				errhint("Give the views a schema of their own."));
	view.owner = HeapTupleIsValid(tuple) ? ((Form_pg_class) GETSTRUCT(tuple))->relowner
										 : GetUserId();
	query_run_ddl(
		expand(&view, psprintf("%s :%s%s :%s_comments %s",
							   has_old_rows ? ":set_old_rows_aside" : "", view.kind,
							   view.is_connection ? "_on_connection" : "", view.kind,
							   has_old_rows ? ":drop_old_rows" : "")));
}

/* Whoever finds that the views block Hive's upgrade learns here what to do. */
static char *
upgrade_advice(Metastore *metastore, const char *schema)
{
	return psprintf(
		"\nThese views block an upgrade of Hive's schema. Before it, run:\n"
		"DROP VIEW %1$s.databases, %1$s.tables, %1$s.columns, %1$s.partitions;\n"
		"After it, run:\nSELECT skewprune.create_views(%2$s, %3$s);",
		quote_identifier(schema), quote_literal_cstr(schema),
		quote_literal_cstr(metastore_schema(metastore)));
}

void
views_create(Metastore *metastore, const char *schema)
{
	static const KeyValue views[] = {
		{"databases", "One row for each Hive database."},
		{"tables",
		 "One row for each Hive table or view, with totals over its partitions."},
		{"columns", "One row for each column of each table, partition keys included."},
		{"partitions", "One row for each partition of each table."}};
	View view = {metastore, schema,
				 .is_connection =
					 remote_find_server(metastore_schema(metastore)) != NULL};

	if (!OidIsValid(
			LookupFuncName(list_make2(makeString("skewprune"), makeString("view_mask")),
						   -1, NULL, true)))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the views need a newer version of the extension"),
				errhint("Run ALTER EXTENSION skewprune UPDATE."));
	if (!view.is_connection && uses_mysql_fdw(metastore))
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot create views on the tables of mysql_fdw in schema \"%s\"",
				   metastore_schema(metastore)),
			errdetail(
				"That wrapper gives wrong rows for some filters, and too few after a lost connection."),
			errhint(
				"Call connect_metastore(), and pass the connection's name to create_views()."));

	query_check_schema_name(schema);
	if (remote_find_server(schema) != NULL)
		metastore_refuse_ambiguity(schema);

	/* Anyone may look into a schema that we create, so a grant on a view suffices. */
	if (!OidIsValid(get_namespace_oid(schema, true)))
	{
		query_run_ddl(expand(&view, "CREATE SCHEMA :schema"));
		query_run_ddl(expand(&view, "GRANT USAGE ON SCHEMA :schema TO PUBLIC"));
	}
	view.has_lost_objects =
		!view.is_connection && !local_may_be_remote(metastore) &&
		metastore_describe(metastore, "PARTITION_PARAMS", false)->is_readable &&
		finds_rows(metastore, ":lost_objects");
	for (size_t i = 0; i < lengthof(views); i++)
	{
		const char *comment =
			psprintf("%s%s", views[i].value,
					 view.is_connection ? "" : upgrade_advice(metastore, schema));

		view.name = view.kind = views[i].key;
		create_view(view);
		query_run_ddl(psprintf("COMMENT ON VIEW %s IS %s", variable(&view, "view"),
							   quote_literal_cstr(comment)));
	}
}

void
views_replace(Metastore *metastore, const char *kind, Oid view)
{
	create_view((View){metastore, get_namespace_name(get_rel_namespace(view)),
					   get_rel_name(view), kind});
}
