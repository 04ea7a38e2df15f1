/*
 * script.c
 *	  Quoting, comments, and the statements that alter locations and parameters.
 *
 * apply_changes touches no file, and exactly the objects that a step names.  A
 * statement that might do otherwise is put into a comment, after the reason.  So
 * is a change for which the engine has no statement.  A script made of all the
 * lines therefore runs, and does no harm.
 *
 * We write only syntax that means the same to both engines.  For example, we never
 * double a quote, because Hive reads 'a''b' as two strings and Spark as one.
 *
 * Both engines replace ${name} with a setting or an environment variable before
 * they parse a statement, even inside quotes.  So "${" must never appear in our
 * output.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/bytes.h"
#include "base/chars.h"
#include "ddl/script.h"
#include "hive/engine.h"

/* For the callers that raise an error in place of a comment. */
void
require_quotable_name(const char *name)
{
	if (strstr(name, "${") != NULL)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_NAME),
			errmsg("name \"%s\" cannot be written in HiveQL", name),
			errdetail("Hive and Spark would take \"${\" for the start of a variable."));
}

/* A name has no escapes, so one with a line break or "${" is refused. */
void
append_name(Statement *statement, const char *before, const char *name)
{
	StringInfo out = &statement->text;

	bytes_append(out, before, strlen(before));
	appendStringInfoCharMacro(out, '`');
	if (name == NULL)
		refuse(&statement->refusal, "A name is missing.");
	for (const char *p = name; p != NULL && *p != '\0'; p++)
	{
		if (*p == '\n' || *p == '\r' || (*p == '$' && p[1] == '{'))
			refuse(&statement->refusal, "A name cannot be quoted.");
		else if (*p == '`')
			appendStringInfoChar(out, '`');
		appendStringInfoCharMacro(out, *p);
	}
	appendStringInfoCharMacro(out, '`');
}

static bool
needs_escape(const char *text, const char *p)
{
	unsigned char c = *p;

	return c < ' ' || c == 0x7F || c == '\'' || c == '\\' ||
		   (c == '{' && p > text && p[-1] == '$');
}

/* Appends nothing at all if text is NULL. */
void
append_string(Statement *statement, const char *before, const char *text)
{
	static const char named[] = "'\\\t\n\r"; /* the others have octal escapes */
	StringInfo out = &statement->text;

	if (text == NULL)
		return;
	bytes_append(out, before, strlen(before));
	appendStringInfoCharMacro(out, '\'');
	for (const char *p = text;; p++)
	{
		const char *plain = p;

		/* The terminator ends a run too. */
		while (!needs_escape(text, p))
			p++;
		bytes_append(out, plain, p - plain);
		if (*p == '\0')
			break;
		if (strchr(named, *p) != NULL)
			appendStringInfo(out, "\\%c", "'\\tnr"[strchr(named, *p) - named]);
		else
			appendStringInfo(out, "\\%03o", *p);
	}
	appendStringInfoCharMacro(out, '\'');
}

/* ('k1'='v1', 'k2'='v2'), or nothing if there are none.  No value may be NULL. */
void
append_properties(Statement *statement, const char *before, Params params)
{
	if (params.count <= 0)
		return;
	appendStringInfoString(&statement->text, before);
	for (int i = 0; i < params.count; i++)
	{
		append_string(statement, i == 0 ? "(" : ", ", params.items[i].key);
		append_string(statement, "=", params.items[i].value);
	}
	appendStringInfoChar(&statement->text, ')');
}

/* PARTITION (`k1`='v1', `k2`='v2') */
void
append_partition(Statement *statement, const char *before, const TableInfo *table,
				 const Partition *partition)
{
	appendStringInfoString(&statement->text, before);
	for (int key = 0; key < table->nkeys; key++)
	{
		const char *value = name_value_or_null(partition->values[key]);

		append_name(statement, key == 0 ? "PARTITION (" : ", ", table->key_names[key]);
		append_string(statement, "=", value != NULL ? value : HIVE_DEFAULT_PARTITION);
	}
	appendStringInfoChar(&statement->text, ')');
}

/* 'v1', 'v2'.  Hive puts a skewed value in lower case, and undoes no escape in it. */
void
append_skewed_value(Statement *statement, Strings values)
{
	int start = statement->text.len;

	for (int i = 0; i < values.count; i++)
	{
		const char *value = values.items[i];

		append_string(statement, i > 0 ? ", " : "", value != NULL ? value : "");
		if (value == NULL || strcmp(chars_lower(value), value) != 0)
			refuse(&statement->refusal,
				   "Hive would put the skewed value in lower case.");
	}
	if (values.count <= 0 || strchr(statement->text.data + start, '\\') != NULL)
		refuse(&statement->refusal, "The skewed value cannot be quoted.");
}

Statement
statement_begin(Script script, const char *words)
{
	Statement statement = {.refusal = script.refusal};

	initStringInfo(&statement.text);
	appendStringInfoString(&statement.text, words);
	append_name(&statement, " ", script.db_name);
	if (script.name != NULL)
		append_name(&statement, ".", script.name);
	return statement;
}

Statement
statement_begin_alter(Script script, const char *clause)
{
	Statement statement =
		statement_begin(script, script.name != NULL ? "ALTER TABLE" : "ALTER DATABASE");

	if (script.partition != NULL)
		append_partition(&statement, " ", script.table, script.partition);
	appendStringInfoChar(&statement.text, ' ');
	appendStringInfoString(&statement.text, clause);
	return statement;
}

/*
 * A comment ends with its line, except that Spark continues it after a backslash.
 * Some shells split a script at each semicolon, and all expand "${" before they
 * parse.  In the statement, those two get the escapes that a string would take.
 */
static char *
make_comment(const char *reason, const char *statement)
{
	int length = (int) strlen(reason);
	const char *text = reason;
	StringInfo line = makeStringInfo();

	if (statement != NULL)
	{
		length -= length > 0 && reason[length - 1] == '.';
		text = psprintf("%.*s: %s", length, reason, statement);
	}
	appendStringInfoString(line, "-- ");
	for (const char *p = text; *p != '\0'; p++)
	{
		if (*p == ';' && p < text + length)
			appendStringInfoChar(line, ',');
		else if (*p == ';' || (*p == '{' && p > text && p[-1] == '$'))
			appendStringInfo(line, "\\%03o", *p);
		else
			appendStringInfoChar(line, *p == '\r' || *p == '\n' ? ' ' : *p);
	}
	if (line->data[line->len - 1] == '\\')
		appendStringInfoChar(line, ' ');
	return line->data;
}

/* Adds a statement that replaces one path by another, or a comment if it is refused. */
void
script_add_move(Script script, Statement statement, const char *path_kind,
				const char *old, const char *new)
{
	DdlLine *line = make_struct(DdlLine, statement.text.data, path_kind, old, new,
								script.needs_hive && statement.refusal == NULL);

	CHECK_FOR_INTERRUPTS();
	if (statement.refusal != NULL)
		line->text = make_comment(statement.refusal, statement.text.data);
	*script.lines = lappend(*script.lines, line);
}

/* The same for any other statement.  One that is refused need not have a text. */
void
script_add(Script script, Statement statement)
{
	script_add_move(script, statement, NULL, NULL, NULL);
}

/*
 * Makes this the script's table.  Its statements are refused if apply_changes would
 * not write to it, or if they drop something and the engine would delete data.
 */
void
script_set_table(Script *script, const TableInfo *table, const char *table_type,
				 bool drops)
{
	TableKinds kinds = table_kinds(table, table_type);

	script->table = table;
	refuse(&script->refusal, table_refusal(kinds, USE_WRITE | (drops ? USE_DROP : 0)));
	if (drops && (kinds & TABLE_OWNS_DATA) && !script->delete_files)
		refuse(&script->refusal, MAY_DELETE_FILES);
	if (script->engine == FOR_HIVE && table->stored_key_types != NULL)
		refuse(&script->refusal, "Hive does not know the type of a partition key.");
}

/* Hive parses a new location with java.net.URI, though it stores any text. */
static const char *
location_refusal(Script script, const char *location)
{
	const char *slash = strchr(location, '/');
	bool is_uri = slash != NULL && slash > location && slash[-1] == ':';

	if (script.engine != FOR_HIVE)
		return NULL;
	for (const char *p = location; is_uri && *p != '\0'; p++)
		is_uri =
			*p == '%'
				? isxdigit((unsigned char) p[1]) && isxdigit((unsigned char) p[2])
				: (unsigned char) *p > ' ' && strchr("\"<>[\\]^`{|}\x7F", *p) == NULL;
	return is_uri ? NULL
				  : "Hive sets a location only if it is a valid URI with a scheme.";
}

/* Adds the statement if the location changes.  Returns its refusal. */
const char *
script_set_location(Script script, const char *path_kind, const char *clause,
					const char *old, const char *new)
{
	Statement statement;

	if (chars_equal(old, new))
		return NULL;
	statement = statement_begin_alter(script, clause);
	append_string(&statement, " ", new);
	refuse(&statement.refusal, new != NULL ? location_refusal(script, new)
										   : "No statement removes a location.");
	script_add_move(script, statement, path_kind, old, new);
	return statement.refusal;
}

/* The parameters that new adds or changes. */
Params
params_changed(Params old, Params new)
{
	Params changed = {0, palloc(Max(new.count, 0) * sizeof(KeyValue))};

	for (int i = 0; i < new.count; i++)
	{
		KeyValue param = new.items[i];

		/* The engine sets the time itself. */
		if (param.value != NULL && strcmp(param.key, LAST_DDL_TIME_PARAM) != 0 &&
			!chars_equal(params_get(old, param.key), param.value))
			changed.items[changed.count++] = param;
	}
	return changed;
}

/*
 * Sets the parameters that differ, and removes those that new lacks.  clause is like
 * "SERDEPROPERTIES".  In a script for either engine, each gets its own statement.
 */
void
script_alter_params(Script script, const char *path_kind, const char *clause,
					Params old, Params new)
{
	Params changed = params_changed(old, new);
	Params outdated = params_changed(new, old);
	int group = script.engine == FOR_EITHER ? 1 : changed.count;
	Statement unset = {0};

	for (int i = 0; i < changed.count; i += group)
	{
		KeyValue *param = &changed.items[i];
		Statement set = statement_begin_alter(script, psprintf("SET %s", clause));
		bool is_serde_path = strcmp(path_kind, "serde_parameter") == 0 &&
							 strcmp(param->key, SERDE_PATH_PARAM) == 0;

		append_properties(&set, " ", (Params){group, param});
		script_add_move(script, set, is_serde_path ? "serde_path" : path_kind,
						params_get(old, param->key), param->value);
	}

	for (int i = 0; i < outdated.count; i++)
	{
		bool is_first = unset.text.data == NULL;

		if (params_get(new, outdated.items[i].key) != NULL)
			continue;
		if (is_first)
			unset = statement_begin_alter(script, psprintf("UNSET %s", clause));
		append_string(&unset, is_first ? " IF EXISTS (" : ", ", outdated.items[i].key);
	}
	if (unset.text.data == NULL)
		return;
	appendStringInfoChar(&unset.text, ')');
	if (strcmp(clause, "TBLPROPERTIES") != 0)
		refuse(&unset.refusal, "No statement removes such a parameter.");
	script_add(script, unset);
}

/* Spark keeps a data source's "path" in step itself, and reads only the table's. */
static void
alter_serde_params(Script script, Params old, Params new)
{
	if (script.engine != FOR_HIVE &&
		engine_spark_provider(script.table->params) != NULL)
	{
		Params changed = params_changed(old, new);
		bool is_only_path =
			changed.count == 1 &&
			new.count >= old.count &&params_find(changed, SERDE_PATH_PARAM) != NULL;

		if (script.engine == FOR_SPARK && (script.partition != NULL || is_only_path))
			return;
		if (script.partition != NULL)
			refuse(&script.refusal,
				   "Spark ignores this path and refuses to change it. In Hive");
	}
	script_alter_params(script, "serde_parameter", "SERDEPROPERTIES", old, new);
}

/* The directory of a skewed value, or NULL.  It is usually at the given position. */
static const char *
skewed_location(const StorageFields *fields, Strings values, int position)
{
	for (int i = 0; i < fields->nskew_locations; i++)
	{
		SkewLocation entry =
			fields->skew_locations[(position + i) % fields->nskew_locations];

		if (strings_equal(entry.values, values))
			return entry.path;
	}
	return NULL;
}

static void
alter_skewed_locations(Script script, const StorageFields *old,
					   const StorageFields *new)
{
	for (int i = 0; i < new->nskew_locations; i++)
	{
		SkewLocation entry = new->skew_locations[i];
		const char *old_path = skewed_location(old, entry.values, i);
		Statement statement;

		if (entry.path == NULL || chars_equal(entry.path, old_path))
			continue;
		statement = statement_begin_alter(script, "SET SKEWED LOCATION ((");
		append_skewed_value(&statement, entry.values);
		append_string(&statement, ")=", entry.path);
		appendStringInfoChar(&statement.text, ')');
		refuse(&statement.refusal, location_refusal(script, entry.path));
		script_add_move(script, statement, "skew_location", old_path, entry.path);
	}
}

/* Is there a difference for which script_alter_storage() has no line of its own? */
static bool
differs_otherwise(StorageFields old, StorageFields new)
{
	if (old.nskew_locations > Max(new.nskew_locations, 0))
		return true;
	old.params = new.params;
	old.serde.params = new.serde.params;
	old.nskew_locations = new.nskew_locations = 0;
	return !storage_equivalent(storage_from_fields(&old, NULL),
							   storage_from_fields(&new, NULL));
}

bool
script_needs_hive(const Script *script, const StorageFields *fields)
{
	return fields->skew_columns.count > 0 ||
		   (script->partition != NULL && fields->params.count > 0) ||
		   (fields->num_buckets > 0 &&
			engine_spark_provider(script->table->params) == NULL);
}

bool
script_suggests_spark(const Script *script)
{
	Params params = script->table->params;

	for (int i = 0; i < params.count && script->engine == FOR_EITHER; i++)
	{
		if (strncmp(params.items[i].key, "spark.", strlen("spark.")) == 0)
			return true;
	}
	return script->engine == FOR_SPARK;
}

/* Alters the location and resolved descriptor of the script's table or partition. */
void
script_alter_storage(Script script, const char *old_location, StorageFields old,
					 const char *new_location, StorageFields new)
{
	script.needs_hive = script_needs_hive(&script, &old);
	if (script.needs_hive && script_suggests_spark(&script))
		refuse(&script.refusal, SPARK_ERASES);

	/* If the location stays behind, so must the paths that follow it. */
	refuse(&script.refusal,
		   script_set_location(script, script.partition != NULL ? "partition" : "table",
							   "SET LOCATION", old_location, new_location));
	alter_serde_params(script, old.serde.params, new.serde.params);
	alter_skewed_locations(script, &old, &new);

	script.refusal = "No statement changes a storage descriptor's parameters.";
	script_alter_params(script, "storage_parameter", "...", old.params, new.params);

	/* A script for either engine only moves paths. */
	script.refusal = "No statement is given for the other changes to the storage.";
	if (script.engine != FOR_EITHER && differs_otherwise(old, new))
		script_add(script, statement_begin_alter(script, "..."));
}
