/*
 * object_ddl.c
 *	  The statements that create, alter and drop databases, tables and functions.
 *
 * script.c says what becomes a comment.  A created object gets its owner and
 * its times from the engine.
 */
#include "postgres.h"

#include "base/chars.h"
#include "ddl/script.h"
#include "hive/engine.h"
#include "hive/value.h"

#define TYPE_CHARACTERS \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* Adds a comment if the states differ in more than the given members and the times. */
static void
comment_on_the_rest(Script script, const CatalogChange *change,
					const char *const *handled)
{
	Jsonb *old = state_with(state_with(change->old_state, "createTime", NULL),
							"lastAccessTime", NULL);
	Jsonb *new = state_with(state_with(change->new_state, "createTime", NULL),
							"lastAccessTime", NULL);

	for (; *handled != NULL; handled++)
	{
		old = state_with(old, *handled, NULL);
		new = state_with(new, *handled, NULL);
	}
	script.refusal = "No statement is given for the other changes.";
	if (script.engine != FOR_EITHER && !states_equal(old, new))
		script_add(script, statement_begin_alter(script, "..."));
}

static void
alter_database(Script script, const CatalogChange *change)
{
	Jsonb *old = change->old_state;
	Jsonb *new = change->new_state;
	Script location = script;
	Script managed = script;

	/* A state names its catalog from Hive 3 on. */
	if (state_text(old, "catalogName") == NULL)
		refuse(&location.refusal, "Only Hive 3 and later can move a database.");
	if (script.engine == FOR_SPARK)
		refuse(&managed.refusal, "Spark knows no managed location.");

	script_set_location(location, "database", "SET LOCATION",
						state_text(old, "locationUri"), state_text(new, "locationUri"));
	script_set_location(managed, "managed_location", "SET MANAGEDLOCATION",
						state_text(old, "managedLocationUri"),
						state_text(new, "managedLocationUri"));
	script_alter_params(script, "parameter", "DBPROPERTIES", state_params(old),
						state_params(new));
	comment_on_the_rest(
		script, change,
		(const char *[]){"locationUri", "managedLocationUri", "parameters", NULL});
}

static void
change_database(Script script, const CatalogChange *change)
{
	Jsonb *new = change->new_state;
	Statement statement;

	if (change->action == ACTION_ALTER)
		alter_database(script, change);
	else if (change->action == ACTION_DROP)
	{
		if (!script.delete_files)
			script.refusal = "This deletes the database's directories too.";
		script_add(script, statement_begin(script, "DROP DATABASE IF EXISTS"));
	}
	else
	{
		statement = statement_begin(script, "CREATE DATABASE IF NOT EXISTS");
		append_string(&statement, " COMMENT ", state_text(new, "description"));
		append_string(&statement, " LOCATION ", state_text(new, "locationUri"));
		if (script.engine != FOR_SPARK)
			append_string(&statement, " MANAGEDLOCATION ",
						  state_text(new, "managedLocationUri"));
		append_properties(&statement, " WITH DBPROPERTIES ",
						  params_changed((Params){0}, state_params(new)));
		script_add(script, statement);
	}
}

/* A move has one statement for each path, and so none for a function's resource. */
static void
comment_on_resources(Script script, List *old, List *new)
{
	refuse(&script.refusal, "No statement alters a function. See change_to_ddl().");
	for (int i = 0; i < Min(list_length(old), list_length(new)); i++)
	{
		const char *old_uri = state_text(list_nth(old, i), "uri");
		const char *new_uri = state_text(list_nth(new, i), "uri");

		if (!chars_equal(old_uri, new_uri))
			script_add_move(script, (Statement){.refusal = script.refusal}, "function",
							old_uri, new_uri);
	}
}

/* No statement alters a function, so it is dropped and created again. */
static void
change_function(Script script, const CatalogChange *change)
{
	static const char *const resource_types[] = {NULL, "JAR", "FILE", "ARCHIVE"};
	const char *class_name = state_text(change->new_state, "className");
	List *resources = state_list(change->new_state, "resourceUris");
	Statement create = statement_begin(script, "CREATE FUNCTION");

	if (script.engine == FOR_EITHER)
	{
		comment_on_resources(script, state_list(change->old_state, "resourceUris"),
							 resources);
		return;
	}

	append_string(&create, " AS ", class_name);
	if (change->action != ACTION_DROP && class_name == NULL)
		create.refusal = "The function has no class.";
	for (int i = 0; i < list_length(resources); i++)
	{
		int64 type = state_number(list_nth(resources, i), "resourceType", 1);
		const char *uri = state_text(list_nth(resources, i), "uri");

		if (type < 1 || type >= (int64) lengthof(resource_types) || uri == NULL)
			create.refusal = "A resource lacks its URI, or is of an unknown type.";
		else
			append_string(
				&create,
				psprintf("%s %s ", i == 0 ? " USING" : ",", resource_types[type]), uri);
	}

	/* It must not be dropped unless it can be created again. */
	script.refusal = create.refusal;
	if (change->action != ACTION_ADD)
		script_add(script, statement_begin(script, "DROP FUNCTION IF EXISTS"));
	if (change->action != ACTION_DROP)
		script_add(script, create);
}

static TableInfo *
table_of(const CatalogChange *change, Jsonb *state)
{
	return state_to_table(state, change->catalog_name, change->db_name,
						  change->table_name);
}

/*
 * The fields of a struct are quoted, since they may be reserved words.  The rest
 * cannot be, so this returns false if it holds anything that could end the type early.
 */
static bool
append_type(Statement *statement, const char *type)
{
	int depth = 0;

	while (*type != '\0')
	{
		size_t length = strcspn(type, "<>,:(");
		char *word;

		if (type[length] == '(')
			length +=
				strcspn(type + length, ")") + (strchr(type + length, ')') != NULL);
		word = pnstrdup(type, length);
		type += length;
		if (*type == ':')
			append_name(statement, "", word + strspn(word, " "));
		else if (word[strspn(word, depth > 0 ? " " TYPE_CHARACTERS
											 : TYPE_CHARACTERS)] == '\0' ||
				 (hive_type_exists(word) && strpbrk(word, "\r\n") == NULL))
			appendStringInfoString(&statement->text, word);
		else
			return false;

		if (*type == '\0')
			break;
		if (*type != '<' && (depth == 0 || strchr(">,:", *type) == NULL))
			return false;
		depth += (*type == '<') - (*type == '>');
		appendStringInfoChar(&statement->text, *type++);
	}
	return depth == 0;
}

static void
append_column(Statement *statement, const char *before, Column column)
{
	append_name(statement, before, column.name);
	appendStringInfoChar(&statement->text, ' ');
	if (column.type == NULL || !append_type(statement, column.type))
		refuse(&statement->refusal, "A column's type cannot be written.");
	append_string(statement, " COMMENT ", column.comment);
}

static void
append_keys(Statement *statement, const TableInfo *table, Jsonb *state)
{
	List *keys = state_list(state, "partitionKeys");

	for (int key = 0; key < table->nkeys; key++)
		append_column(statement, key == 0 ? " PARTITIONED BY (" : ", ",
					  (Column){engine_key_name(table, key), table->key_types[key],
							   state_text(list_nth(keys, key), "comment")});
	appendStringInfoString(&statement->text, table->nkeys > 0 ? ")" : "");
}

static void
append_buckets(Statement *statement, const StorageFields *fields)
{
	appendStringInfoString(&statement->text, " CLUSTERED BY (");
	for (int i = 0; i < fields->bucket_columns.count; i++)
		append_name(statement, i == 0 ? "" : ", ", fields->bucket_columns.items[i]);
	for (int i = 0; i < fields->nsort_columns; i++)
	{
		append_name(statement, i == 0 ? ") SORTED BY (" : ", ",
					fields->sort_columns[i].name);
		appendStringInfoString(&statement->text,
							   fields->sort_columns[i].order != 0 ? " ASC" : " DESC");
	}
	appendStringInfo(&statement->text, ") INTO %d BUCKETS", fields->num_buckets);
}

static void
append_skew(Statement *statement, const StorageFields *fields)
{
	bool is_tuple = fields->skew_columns.count > 1;

	for (int i = 0; i < fields->skew_columns.count; i++)
		append_name(statement, i == 0 ? " SKEWED BY (" : ", ",
					fields->skew_columns.items[i]);
	appendStringInfoString(&statement->text, ") ON (");
	for (int i = 0; i < fields->nskew_values; i++)
	{
		if (fields->skew_values[i].count != fields->skew_columns.count)
			refuse(&statement->refusal,
				   "A skewed value does not fit the skewed columns.");
		appendStringInfo(&statement->text, "%s%s", i > 0 ? ", " : "",
						 is_tuple ? "(" : "");
		append_skewed_value(statement, fields->skew_values[i]);
		appendStringInfoString(&statement->text, is_tuple ? ")" : "");
	}
	appendStringInfoString(&statement->text, fields->stored_as_directories
												 ? ") STORED AS DIRECTORIES"
												 : ")");
	if (fields->nskew_values <= 0)
		refuse(&statement->refusal,
			   "The table has skewed columns, but no skewed values.");
}

/* A view's text cannot be quoted, and could hold further statements. */
static void
create_view(Script script, const char *text)
{
	Statement statement = statement_begin(script, "CREATE VIEW");

	statement.refusal = "A view's text is code, so read it before you run it.";
	appendStringInfo(&statement.text, " AS %s", text != NULL ? text : "...");
	script_add(script, statement);
}

/* Leaves out what the statement itself says, and what Spark reserves for itself. */
static Params
settable(Script script, Params params)
{
	Params kept = {0, palloc(Max(params.count, 0) * sizeof(KeyValue))};

	for (int i = 0; i < params.count; i++)
	{
		const char *key = params.items[i].key;

		if (script.engine != FOR_SPARK ||
			(strncmp(key, "spark.sql.", strlen("spark.sql.")) != 0 &&
			 !chars_same_name(key, "EXTERNAL") && strcmp(key, "location") != 0 &&
			 strcmp(key, "owner") != 0 && strcmp(key, "provider") != 0 &&
			 !chars_same_name(key, SERDE_PATH_PARAM)))
			kept.items[kept.count++] = params.items[i];
	}
	return kept;
}

/* Why CREATE EXTERNAL TABLE would not give this table.  provider is as below. */
static const char *
creation_refusal(Script script, const char *table_type, const char *provider,
				 const StorageFields *fields)
{
	if (!chars_equal(table_type, "EXTERNAL_TABLE"))
		return "The table is not external, and this would make it so.";
	if (provider == NULL &&
		(fields->serde.library == NULL || fields->input_format == NULL ||
		 fields->output_format == NULL))
		return "The table lacks a serde or a file format.";
	if (script.engine == FOR_SPARK && fields->skew_columns.count > 0)
		return "Spark knows no skewed values.";
	if (script.engine == FOR_SPARK &&
		(fields->num_buckets > 0 ||
		 params_find(script.table->params, "spark.sql.sources.schema.numBuckets")))
		return "This would lack the table's buckets.";
	return NULL;
}

/* Hive recreates a data source table from its stubs, and Spark from its schema. */
static void
create_table(Script script, const CatalogChange *change)
{
	TableInfo *table = table_of(change, change->new_state);
	const char *type = state_text(change->new_state, "tableType");
	const char *provider =
		script.engine == FOR_SPARK ? engine_spark_provider(table->params) : NULL;
	StorageFields fields = storage_resolve(
		provider != NULL ? engine_storage(table) : table->storage, table->root);
	StorageFields created;
	Params serde_params;
	Statement statement;

	if (table_kinds(table, type) & (TABLE_IS_VIEW | TABLE_IS_MATERIALIZED_VIEW))
	{
		create_view(script, state_text(change->new_state, "viewExpandedText"));
		return;
	}
	if (provider == NULL)
		state_complete_format(change->new_state, &fields);
	serde_params = settable(script, params_changed((Params){0}, fields.serde.params));
	script_set_table(&script, table, type, false);
	refuse(&script.refusal, creation_refusal(script, type, provider, &fields));

	statement = statement_begin(script, "CREATE EXTERNAL TABLE IF NOT EXISTS");
	for (int i = 0; i < fields.ncolumns; i++)
		append_column(&statement, i == 0 ? " (" : ", ", fields.columns[i]);
	appendStringInfoString(&statement.text, fields.ncolumns > 0 ? ")" : "");
	if (provider != NULL)
	{
		append_name(&statement, " USING ", provider);
		append_properties(&statement, " OPTIONS ", serde_params);
	}
	append_keys(&statement, table, change->new_state);
	if (provider == NULL)
	{
		if (fields.num_buckets > 0)
			append_buckets(&statement, &fields);
		if (fields.skew_columns.count > 0 && script.engine != FOR_SPARK)
			append_skew(&statement, &fields);
		append_string(&statement, " ROW FORMAT SERDE ", fields.serde.library);
		append_properties(&statement, " WITH SERDEPROPERTIES ", serde_params);
		append_string(&statement, " STORED AS INPUTFORMAT ", fields.input_format);
		append_string(&statement, " OUTPUTFORMAT ", fields.output_format);
	}
	append_string(&statement, " LOCATION ",
				  provider != NULL ? table->root : engine_stored_location(table));
	append_properties(&statement, " TBLPROPERTIES ",
					  settable(script, params_changed((Params){0}, table->params)));
	script_add(script, statement);

	/* The directories of skewed values need statements of their own. */
	created = fields;
	created.nskew_locations = 0;
	script.refusal = statement.refusal;
	if (fields.nskew_locations > 0)
		script_alter_storage(script, NULL, created, NULL, fields);
}

/* Would the engine refuse to set a parameter that new adds or changes? */
static bool
changes_reserved_param(Script script, Params old, Params new)
{
	Params changed = params_changed(old, new);

	return settable(script, changed).count < changed.count;
}

/*
 * Hive's SET LOCATION changes the location alone.  Spark's also sets the serde
 * parameter "path", by which it finds the files of a data source table.  So a
 * statement that Spark may run must name the true root, and never a stub.
 */
static void
alter_table_storage(Script script, const TableInfo *old, const TableInfo *new)
{
	const char *old_location = engine_stored_location(old);
	const char *new_location = engine_stored_location(new);

	if (script.engine == FOR_SPARK ||
		(script.engine == FOR_EITHER && engine_is_placeholder(old_location) &&
		 !chars_equal(old->root, new->root)))
	{
		old_location = old->root;
		new_location = new->root;
	}
	else if (script.engine == FOR_EITHER && old->stored_location != NULL)
	{
		Script stub = script;

		refuse(&stub.refusal,
			   "Spark reads this table elsewhere, and would follow the new location.");
		script_set_location(stub, "table", "SET LOCATION", old_location, new_location);
		new_location = old_location;
	}
	script_alter_storage(script, old_location, storage_resolve(old->storage, old->root),
						 new_location, storage_resolve(new->storage, new->root));
}

/* Parameters go first: Hive reads an Avro table's schema for any statement on it. */
void
script_alter_table(Script script, const char *table_type, const TableInfo *old,
				   const TableInfo *new)
{
	Script params;

	script_set_table(&script, new, table_type, false);
	script_set_table(&script, old, table_type, false);

	/* Otherwise a table that is still managed could get another table's files. */
	if (script.engine == FOR_SPARK && !chars_equal(params_get(old->params, "EXTERNAL"),
												   params_get(new->params, "EXTERNAL")))
		refuse(&script.refusal, "Spark cannot change whether a table is external.");

	params = script;
	if (changes_reserved_param(script, old->params, new->params) ||
		changes_reserved_param(script, new->params, old->params))
		params.refusal = "Spark reserves some of these parameters.";
	script_alter_params(params, "parameter", "TBLPROPERTIES", old->params, new->params);
	alter_table_storage(script, old, new);
}

static void
alter_table(Script script, const CatalogChange *change)
{
	script_alter_table(script, state_text(change->old_state, "tableType"),
					   table_of(change, change->old_state),
					   table_of(change, change->new_state));
	comment_on_the_rest(script, change, (const char *[]){"parameters", "sd", NULL});
}

/* Unlike apply_changes, the engines also drop any partitions that are left. */
static void
drop_table(Script script, const CatalogChange *change)
{
	TableInfo *table = table_of(change, change->old_state);
	const char *type = state_text(change->old_state, "tableType");
	bool is_view = (table_kinds(table, type) & TABLE_IS_VIEW) != 0;

	/* Hive deletes a view's location too, if it has one, as it does a table's. */
	if (!is_view || (table->root != NULL && table->root[0] != '\0'))
		script_set_table(&script, table, is_view ? NULL : type, true);
	script_add(script, statement_begin(script, is_view ? "DROP VIEW IF EXISTS"
													   : "DROP TABLE IF EXISTS"));
}

/* The statements for a step on a database, table or function. */
void
script_change_object(Script script, const CatalogChange *change)
{
	if (change->kind == KIND_DATABASE)
		change_database(script, change);
	else if (change->kind == KIND_FUNCTION)
		change_function(script, change);
	else if (change->action == ACTION_ADD)
		create_table(script, change);
	else if (change->action == ACTION_ALTER)
		alter_table(script, change);
	else
		drop_table(script, change);
}
