/*
 * local.c
 *	  The local back end: finding, describing and creating Hive's tables in a schema.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/xlog.h"
#include "catalog/namespace.h"
#include "catalog/pg_am.h"
#include "catalog/pg_index.h"
#include "catalog/pg_largeobject.h"
#include "catalog/pg_largeobject_metadata.h"
#include "catalog/pg_opfamily.h"
#include "common/hashfn.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/acl.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "base/chars.h"
#include "base/compat.h"
#include "metastore/local.h"
#include "metastore/remote.h"

#define CHOOSE_METASTORE_HINT \
	"Name the schema that holds Hive's tables in the argument \"metastore\" or the setting \"skewprune.metastore\"."

static Oid
find_relation(const Metastore *metastore, const char *name)
{
	Oid relation =
		get_relname_relid(name, ((const LocalMetastore *) metastore)->schema_id);

	switch (OidIsValid(relation) ? get_rel_relkind(relation) : '\0')
	{
		case RELKIND_RELATION:
		case RELKIND_PARTITIONED_TABLE:
		case RELKIND_FOREIGN_TABLE:
		case RELKIND_VIEW:
		case RELKIND_MATVIEW:
			return relation;
		default:
			return InvalidOid;
	}
}

/* Try the letter case that TBLS has first: "partitions" may be someone else's table. */
Oid
metastore_relation(Metastore *metastore, const char *table)
{
	bool lower_case = ((LocalMetastore *) metastore)->lower_case;
	Oid relation = find_relation(metastore, lower_case ? chars_lower(table) : table);

	if (OidIsValid(relation))
		return relation;
	return find_relation(metastore, lower_case ? table : chars_lower(table));
}

/*
 * Describing tables
 */

/*
 * The column at this position of an index, if the index orders it as ORDER BY would;
 * or NULL.  columns has an element for each attribute of the table.
 */
static ColumnDescription *
ordered_column(Relation index, int position, List *columns)
{
	AttrNumber number = index->rd_index->indkey.values[position];
	Oid family = index->rd_opfamily[position];
	ColumnDescription *column = number > 0 ? list_nth(columns, number - 1) : NULL;

	if (column != NULL && index->rd_indoption[position] == 0 &&
		(family == INTEGER_BTREE_FAM_OID || family == TEXT_BTREE_FAM_OID) &&
		index->rd_indcollation[position] == column->collation)
		return column;
	return NULL;
}

static void
describe_index(Oid oid, List *columns)
{
	Relation index = index_open(oid, AccessShareLock);
	ColumnDescription *first = ordered_column(index, 0, columns);

	if (first != NULL && index->rd_rel->relam == BTREE_AM_OID &&
		index->rd_index->indisvalid &&
		heap_attisnull(index->rd_indextuple, Anum_pg_index_indpred, NULL))
	{
		first->leads_index = true;
		if (index->rd_index->indisunique && index->rd_index->indnkeyatts == 2)
			first->unique_with =
				lappend(first->unique_with, ordered_column(index, 1, columns));
	}
	index_close(index, AccessShareLock);
}

static ColumnDescription *
describe_column(Form_pg_attribute attribute)
{
	ColumnDescription *column = palloc(sizeof(ColumnDescription));
	const char *name = pstrdup(NameStr(attribute->attname));
	bool has_width =
		attribute->atttypid == VARCHAROID && attribute->atttypmod >= VARHDRSZ;

	*column = (ColumnDescription){
		.name = name,
		.sql = quote_identifier(name),
		.type = attribute->atttypid,
		.width = has_width ? attribute->atttypmod - VARHDRSZ : PG_INT32_MAX,
		.collation = attribute->attcollation,
		.takes_like = OidIsValid(attribute->attcollation) &&
					  get_collation_isdeterministic(attribute->attcollation),
		.not_null = attribute->attnotnull};
	return column;
}

static TableDescription *
describe_table(Metastore *metastore, const char *name)
{
	Oid oid = metastore_relation(metastore, name);
	Relation relation =
		OidIsValid(oid) ? try_relation_open(oid, AccessShareLock) : NULL;
	TableDescription *table;
	ListCell *cell;

	if (relation == NULL)
		return NULL;
	table = palloc0(sizeof(TableDescription));
	table->sql = quote_qualified_identifier(metastore->schema,
											RelationGetRelationName(relation));
	table->kind = pg_relation_kind(relation->rd_rel->relkind);
	table->is_updatable =
		pg_class_aclcheck(oid, GetUserId(), ACL_UPDATE) == ACLCHECK_OK;
	table->is_readable = pg_class_aclcheck(oid, GetUserId(), ACL_SELECT) == ACLCHECK_OK;
	for (int i = 0; i < RelationGetNumberOfAttributes(relation); i++)
		table->columns =
			lappend(table->columns,
					describe_column(TupleDescAttr(RelationGetDescr(relation), i)));
	foreach(cell, RelationGetIndexList(relation))
		describe_index(lfirst_oid(cell), table->columns);
	relation_close(relation, AccessShareLock);
	return table;
}

static int64
relation_bytes(Oid oid)
{
	Relation relation = relation_open(oid, AccessShareLock);
	int64 bytes = RELKIND_HAS_STORAGE(relation->rd_rel->relkind) &&
						  !relation->rd_rel->relhassubclass
					  ? (int64) RelationGetNumberOfBlocks(relation) * BLCKSZ
					  : UNKNOWN_SIZE;

	relation_close(relation, AccessShareLock);
	return bytes;
}

static int64
table_bytes(Metastore *metastore, const char *table)
{
	return relation_bytes(metastore_relation(metastore, table));
}

static LargeObjects
locate_large_objects(Metastore *metastore, const char *table)
{
	if (metastore_describe(metastore, table, false)->kind != RELATION_TABLE)
		return LARGE_OBJECTS_ELSEWHERE;
	return relation_bytes(LargeObjectMetadataRelationId) > 0 ? LARGE_OBJECTS_HERE
															 : LARGE_OBJECTS_NONE;
}

/* Reading checks the caller's privilege on the object. */
static bool
read_large_object(Metastore *metastore, Oid object, const char **contents)
{
	if (!LargeObjectExists(object))
		return false;
	if (contents != NULL)
	{
		bytea *bytes =
			DatumGetByteaPP(DirectFunctionCall1(be_lo_get, ObjectIdGetDatum(object)));

		*contents = pg_any_to_server(text_to_cstring(bytes),
									 (int) VARSIZE_ANY_EXHDR(bytes), PG_UTF8);
	}
	return true;
}

/*
 * Opening a schema
 */

static const PgOps local_ops = {{.describe = describe_table,
								 .table_bytes = table_bytes,
								 .select = local_select,
								 .locate_large_objects = locate_large_objects,
								 .read_large_object = read_large_object,
								 .write_rows = local_write_rows,
								 .lock_writers = local_lock_writers,
								 .lock_table = local_lock_table,
								 PG_DIALECT_OPS},
								local_execute,
								local_may_skip_triggers,
								local_locate_blocks};

/* Any role could put views in a temporary schema, and have a reader run their code. */
static void
refuse_temporary(const char *schema)
{
	if (strcmp(schema, "pg_temp") == 0 ||
		(strlen(schema) < NAMEDATALEN &&
		 isAnyTempNamespace(get_namespace_oid(schema, true))))
		ereport(ERROR, errcode(ERRCODE_INVALID_SCHEMA_NAME),
				errmsg("temporary schema \"%s\" cannot be a metastore", schema),
				errhint(CHOOSE_METASTORE_HINT));
}

static Oid
find_schema(const char *schema, bool missing_ok)
{
	Oid id =
		strlen(schema) < NAMEDATALEN ? get_namespace_oid(schema, true) : InvalidOid;
	AclResult access;

	if (missing_ok && (!OidIsValid(id) || isAnyTempNamespace(id) ||
					   schema_aclcheck(id, GetUserId(), ACL_USAGE) != ACLCHECK_OK))
		return InvalidOid;
	refuse_temporary(schema);
	if (!OidIsValid(id))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_SCHEMA),
				errmsg("metastore schema \"%s\" does not exist", chars_excerpt(schema)),
				errhint(CHOOSE_METASTORE_HINT));
	access = schema_aclcheck(id, GetUserId(), ACL_USAGE);
	if (access != ACLCHECK_OK)
		aclcheck_error(access, OBJECT_SCHEMA, schema);
	return id;
}

static bool
is_readable(Metastore *metastore)
{
	for (HmsTable table = 0; table < HMS_TABLE_COUNT; table++)
	{
		const TableDescription *described;

		if (hms_tables[table].optional)
			continue;
		described = metastore_describe(metastore, hms_tables[table].name, true);
		if (described == NULL || !described->is_readable)
			return false;
	}
	return true;
}

Metastore *
local_open(const char *schema, bool missing_ok)
{
	LocalMetastore *local = palloc0(sizeof(LocalMetastore));
	Metastore *metastore = &local->base;

	metastore_init(metastore, &local_ops.base, schema);
	local->schema_id = find_schema(schema, missing_ok);
	metastore->identity =
		hash_combine(hash_combine(murmurhash32((uint32) GetSystemIdentifier()),
								  murmurhash32(MyDatabaseId)),
					 murmurhash32(local->schema_id));
	local->lower_case = !OidIsValid(find_relation(metastore, "TBLS"));
	local->zone_maps = dict_create();

	if (missing_ok && !is_readable(metastore))
		return NULL;
	if (!OidIsValid(metastore_relation(metastore, "TBLS")) &&
		!OidIsValid(metastore_relation(metastore, "DBS")))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("schema \"%s\" holds no Hive metastore", metastore->schema),
				errdetail("It has neither of the tables \"DBS\" and \"TBLS\"."),
				errhint(CHOOSE_METASTORE_HINT " create_metastore() makes a new one."));
	for (HmsTable table = 0; table < HMS_TABLE_COUNT; table++)
	{
		const char *name = hms_tables[table].name;

		/* Most are ordinary tables, and may never have to be described. */
		if (!hms_tables[table].optional &&
			get_rel_relkind(metastore_relation(metastore, name)) != RELKIND_RELATION &&
			metastore_describe(metastore, name, false)->kind != RELATION_TABLE)
			local->may_be_remote = true;
	}
	metastore->has_all_tables = !local->may_be_remote;
	return metastore;
}

/*
 * Creating an empty metastore from the description in schema.c
 */

void
query_check_schema_name(const char *schema)
{
	if (schema[0] == '\0' || strlen(schema) >= NAMEDATALEN)
		ereport(ERROR, errcode(ERRCODE_INVALID_SCHEMA_NAME),
				errmsg("\"%s\" cannot be the name of a schema", chars_excerpt(schema)),
				errdetail("A name has 1 to %d bytes.", NAMEDATALEN - 1));
}

static void
check_schema(const char *schema)
{
	Oid id;

	query_check_schema_name(schema);
	refuse_temporary(schema);
	if (remote_find_server(schema) != NULL)
		metastore_refuse_ambiguity(schema);
	id = get_namespace_oid(schema, true);
	for (HmsTable table = 0; table < HMS_TABLE_COUNT; table++)
	{
		const char *name = hms_tables[table].name;

		if (!OidIsValid(get_relname_relid(name, id)))
			name = chars_lower(name);
		if (OidIsValid(get_relname_relid(name, id)))
			ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
					errmsg("schema \"%s\" already holds tables of a metastore", schema),
					errdetail("One of them is \"%s\".", name),
					errhint("Name another schema."));
	}
}

static bool
version_is_between(int version, int since, int until)
{
	return version >= since && (until == 0 || version <= until);
}

/* schema is quoted already. */
static void
append_table(StringInfo sql, const char *schema, const HmsTableInfo *table, int version)
{
	const char *separator = "";

	appendStringInfo(sql, "CREATE TABLE %s.\"%s\" (", schema, table->name);
	for (const HmsColumn *column = table->columns; column->name; column++)
	{
		if (!version_is_between(version, column->since, column->until) ||
			column->lookup != NULL)
			continue;
		appendStringInfo(sql, "%s\"%s\" %s", separator, column->name,
						 column->definition);
		if (column->link != LINK_NONE)
			appendStringInfo(sql, " REFERENCES %s.\"%s\" %s", schema,
							 hms_tables[column->target].name,
							 column->link == LINK_BY_NAME ? "(\"NAME\")"
														  : "DEFERRABLE");
		separator = ", ";
	}
	appendStringInfoString(sql, ");");

	for (const HmsKey *key = table->keys; key->kind; key++)
	{
		const char *name = key->name != NULL ? quote_identifier(key->name) : "";

		if (!version_is_between(version, key->since, key->until))
			continue;
		if (strcmp(key->kind, "INDEX") == 0)
			appendStringInfo(sql, "CREATE INDEX %s ON %s.\"%s\"", name, schema,
							 table->name);
		else
			appendStringInfo(sql, "ALTER TABLE %s.\"%s\" ADD %s %s %s", schema,
							 table->name, key->name != NULL ? "CONSTRAINT" : "", name,
							 key->kind);
		appendStringInfo(sql, " (\"%s\"", key->first);
		for (const char *rest = key->rest; rest != NULL; rest = strchr(rest, ' '))
		{
			rest += *rest == ' ';
			appendStringInfo(sql, ", \"%.*s\"", (int) strcspn(rest, " "), rest);
		}
		appendStringInfoString(sql, ");");
	}
}

/*
 * A Hive that checks its own tables, as with datanucleus.schema.autoCreateAll, looks
 * for their indexes in every schema, and may fail on a name found twice.  So a new
 * index whose name is taken elsewhere gets another.  If Hive's upgrade scripts drop it
 * by name, we leave them something to drop that has no columns.
 */
static void
append_renames(StringInfo sql, Oid schema, const HmsTableInfo *table, int version)
{
	Relation relation =
		relation_open(get_relname_relid(table->name, schema), AccessShareLock);
	const char *schema_name = get_namespace_name(schema);
	const char *target = quote_qualified_identifier(schema_name, table->name);
	List *foreign_keys = NIL; /* which Hive would add again to its own table */
	ListCell *cell;

	foreach(cell, RelationGetIndexList(relation))
	{
		const char *name = get_rel_name(lfirst_oid(cell));
		const char *new_name = psprintf("\"%.50s_%u\"", name, lfirst_oid(cell));
		CatCList *namesakes = SearchSysCacheList1(RELNAMENSP, CStringGetDatum(name));
		bool is_taken = namesakes->n_members > 1;

		ReleaseSysCacheList(namesakes);
		if (!is_taken)
			continue;
		foreign_keys = list_copy_deep(RelationGetFKeyList(relation));
		appendStringInfo(sql, "ALTER INDEX %s RENAME TO %s;",
						 quote_qualified_identifier(schema_name, name), new_name);
		for (const HmsKey *key = table->keys; key->kind; key++)
		{
			if (!chars_equal(key->name, name) ||
				!version_is_between(version, key->since, key->until))
				continue;
			if (strcmp(key->kind, "INDEX") == 0)
				appendStringInfo(sql, "CREATE INDEX \"%s\" ON %s ((0)) WHERE false;",
								 name, target);
			else
				appendStringInfo(sql,
								 "ALTER TABLE %s ADD CONSTRAINT \"%s\" CHECK (true);",
								 target, name);

			/* The script adds another primary key, and a table can have only one. */
			if (strcmp(key->kind, "PRIMARY KEY") == 0)
				appendStringInfo(
					sql,
					"ALTER TABLE %s DROP CONSTRAINT %s, ADD CONSTRAINT %s UNIQUE (\"%s\", \"%s\");",
					target, new_name, new_name, key->first, key->rest);
		}
	}
	foreach(cell, foreign_keys)
	{
		Oid id = lfirst_node(ForeignKeyCacheInfo, cell)->conoid;

		appendStringInfo(sql,
						 "ALTER TABLE %s RENAME CONSTRAINT \"%s\" TO \"%.50s_%u\";",
						 target, get_constraint_name(id), get_constraint_name(id), id);
	}
	relation_close(relation, AccessShareLock);
}

void
metastore_create(const char *schema, const char *hive_version)
{
	const char *name = schema;
	StringInfoData sql;
	int version;

	if (!chars_equal(hive_version, "2.3") && !chars_equal(hive_version, "3.1") &&
		!chars_equal(hive_version, "4.0"))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("unknown Hive version %s",
					   hive_version ? quote_literal_cstr(hive_version) : "NULL"),
				errhint("The versions are 2.3, 3.1 and 4.0."));
	version = hive_version[0] - '0';
	check_schema(schema);

	/* IF NOT EXISTS would need the right to create a schema even where there is one. */
	initStringInfo(&sql);
	if (!OidIsValid(get_namespace_oid(schema, true)))
		appendStringInfo(&sql, "CREATE SCHEMA %s;", quote_identifier(schema));
	schema = quote_identifier(schema);
	for (HmsTable table = 0; table < HMS_TABLE_COUNT; table++)
	{
		if (hms_tables[table].since <= version)
			append_table(&sql, schema, &hms_tables[table], version);
	}

	appendStringInfo(&sql,
					 "INSERT INTO %s.\"VERSION\""
					 " VALUES (1, '%s.0', 'Hive release version %s.0');",
					 schema, hive_version, hive_version);
	if (version >= 3)
		appendStringInfo(
			&sql,
			"INSERT INTO %s.\"CTLGS\" VALUES (1, 'hive', 'Default catalog for Hive', 'TBD');"
			"INSERT INTO %s.\"NOTIFICATION_SEQUENCE\" VALUES (1, 1);"
			"INSERT INTO %s.\"SEQUENCE_TABLE\" VALUES ('" HMS_SEQUENCE_PREFIX
			"%s', 1);",
			schema, schema, schema, hms_tables[HMS_NOTIFICATION_LOG].sequence);

	query_run_ddl(sql.data);

	resetStringInfo(&sql);
	for (HmsTable table = 0; table < HMS_TABLE_COUNT; table++)
	{
		if (hms_tables[table].since <= version)
			append_renames(&sql, get_namespace_oid(name, false), &hms_tables[table],
						   version);
	}
	query_run_ddl(sql.data);
}
