/*
 * engine.c
 *	  A table as the engine that made it sees it.
 *
 * Spark, Flink and Trino keep their schemas outside Hive's own fields.  Flink has
 * parameters for each column.  Trino has JSON, and so has Spark:
 *
 *		{"type": "struct", "fields": [
 *			{"name": "id", "type": "long", "metadata": {"comment": "the key"}},
 *			{"name": "tags", "type": {"type": "array", "elementType": "string"}}]}
 */
#include "postgres.h"

#include "common/base64.h"
#include "miscadmin.h"

#include "base/chars.h"
#include "base/containers.h"
#include "hive/engine.h"
#include "hive/path.h"

#define PLACEHOLDER_SUFFIX "-__PLACEHOLDER__"
#define SCHEMA_PARAM "spark.sql.sources.schema"

/* Levels of JSON, of which a struct takes three.  Each level is read once more. */
#define MAX_DEPTH 150

static Column read_spark_column(JsonSpan field);

/*
 * JSON.  Anyone may have written it, and one damaged table must not stop a report on
 * all of them.  So the text is checked first, and after that a member that is missing
 * or of the wrong kind just reads as absent.
 */

/* The whole of a text, which may be NULL.  Its start is NULL if it is not JSON. */
static JsonSpan
checked_json(const char *text)
{
	if (text == NULL || *text == '\0' || !json_is_valid(text, MAX_DEPTH))
		return (JsonSpan){NULL, 0};
	text += strspn(text, " \t\r\n");
	return (JsonSpan){text, (int) strlen(text)};
}

static bool
starts_with(JsonSpan value, char first)
{
	return value.start != NULL && value.start[0] == first;
}

/* The member of an object.  Its start is NULL if there is none. */
static JsonSpan
member(JsonSpan object, const char *name)
{
	JsonSpan found = {NULL, 0};
	JsonReader reader;
	const char *key;

	if (!starts_with(object, '{'))
		return found;
	json_reader_init(&reader, object.start, object.length, SCHEMA_PARAM);
	for (json_enter_object(&reader); (key = json_next_key(&reader)) != NULL;)
	{
		JsonSpan value = json_read_raw(&reader);

		if (strcmp(key, name) == 0)
			found = value;
	}
	json_reader_finish(&reader);
	return found;
}

static const char *
string_or_null(JsonSpan value)
{
	JsonReader reader;
	const char *string;

	if (!starts_with(value, '"'))
		return NULL;
	json_reader_init(&reader, value.start, value.length, SCHEMA_PARAM);
	string = json_read_string(&reader);
	json_reader_finish(&reader);
	return string;
}

static const char *
member_string(JsonSpan object, const char *name)
{
	return string_or_null(member(object, name));
}

/* A Column for each element of an array; NIL if any of them is damaged. */
static List *
read_columns(JsonSpan fields, Column (*read_column)(JsonSpan field))
{
	List *columns = NIL;
	JsonReader reader;

	if (!starts_with(fields, '['))
		return NIL;
	json_reader_init(&reader, fields.start, fields.length, SCHEMA_PARAM);
	for (json_enter_array(&reader); json_next_element(&reader);)
	{
		Column *column = palloc(sizeof(Column));

		*column = read_column(json_read_raw(&reader));
		if (column->name == NULL || column->type == NULL)
			return NIL;
		columns = lappend(columns, column);
	}
	json_reader_finish(&reader);
	return columns;
}

/*
 * Types.  Spark has a name such as "long", or an object whose member "type" is
 * "struct", "array", "map" or "udt".  Trino and Flink spell them in SQL, as row("a"
 * array(varchar)) and ROW<`a` ARRAY<STRING>>.
 */

/* Hive's name for a type that has no parts.  One that Hive lacks keeps its own. */
static const char *
spell_primitive(const char *name)
{
	static const KeyValue hive_names[] = {{"byte", "tinyint"},
										  {"short", "smallint"},
										  {"integer", "int"},
										  {"long", "bigint"},
										  {"real", "float"},
										  {"null", "void"},
										  {"unknown", "void"},
										  {"varchar", "string"},
										  {"varchar(2147483647)", "string"},
										  {"bytes", "binary"},
										  {"varbinary", "binary"},
										  {"varbinary(2147483647)", "binary"}};

	for (size_t i = 0; i < lengthof(hive_names); i++)
	{
		if (strcmp(name, hive_names[i].key) == 0)
			return hive_names[i].value;
	}

	/* Hive's timestamp has no precision. */
	return strncmp(name, "timestamp(", 10) == 0 && strchr(name, ' ') == NULL
			   ? "timestamp"
			   : name;
}

/* NULL if the type is damaged. */
static const char *
spell_spark_type(JsonSpan type)
{
	const char *name = string_or_null(type);
	const char *kind = member_string(type, "type");
	const char *first;
	const char *second;
	StringInfoData text;

	check_stack_depth();
	if (name != NULL)
		return spell_primitive(name);
	if (chars_equal(kind, "udt"))
		return spell_spark_type(member(type, "sqlType"));
	if (chars_equal(kind, "array") &&
		(first = spell_spark_type(member(type, "elementType"))) != NULL)
		return psprintf("array<%s>", first);
	if (chars_equal(kind, "map") &&
		(first = spell_spark_type(member(type, "keyType"))) != NULL &&
		(second = spell_spark_type(member(type, "valueType"))) != NULL)
		return psprintf("map<%s,%s>", first, second);
	if (!chars_equal(kind, "struct"))
		return NULL;

	initStringInfo(&text);
	foreach_ptr(const Column, field,
				read_columns(member(type, "fields"), read_spark_column))
		appendStringInfo(&text, "%s%s:%s", text.len > 0 ? "," : "", field->name,
						 field->type);
	return psprintf("struct<%s>", text.data);
}

/* The end of the quoted text at s, within which a quote is doubled. */
static const char *
skip_quoted(const char *s)
{
	char quote = *s;

	while (*s == quote && strchr(s + 1, quote) != NULL)
		s = strchr(s + 1, quote) + 1;
	return *s == quote ? s + strlen(s) : s;
}

/* Appends a type in SQL that has no parts, and returns its end. */
static const char *
append_sql_primitive(StringInfo out, const char *s)
{
	int start = out->len;

	for (bool in_parentheses = false;
		 *s != '\0' && pg_strncasecmp(s, " not null", 9) != 0; s++)
	{
		if (strchr(in_parentheses ? "<>'" : ",)<>'", *s) != NULL)
			break;
		in_parentheses = *s == '(' || (in_parentheses && *s != ')');
		if (*s != ' ' || !(in_parentheses || s[1] == '\''))
			appendStringInfoChar(out, (char) pg_ascii_tolower(*s));
	}
	out->len = start;
	appendStringInfoString(out, spell_primitive(pstrdup(out->data + start)));
	return s;
}

/* Appends the name of a row's field and a colon, if it has a name. */
static const char *
append_field_name(StringInfo out, const char *s)
{
	bool is_quoted = *s == '"' || *s == '`';
	const char *end = is_quoted ? skip_quoted(s) : s + strcspn(s, " ,()<>");

	if (*end != ' ')
		return s;
	appendBinaryStringInfo(out, s + is_quoted, (int) (end - s) - 2 * is_quoted);
	appendStringInfoChar(out, ':');
	return end + 1;
}

/* Appends the type at s in Hive's spelling, and returns its end. */
static const char *
append_sql_type(StringInfo out, const char *s, int depth)
{
	size_t length = strcspn(s, " ,()<>");
	const char *name = chars_lower(pnstrdup(s, length));
	bool is_row = strcmp(name, "row") == 0;

	CHECK_FOR_INTERRUPTS();
	if (depth < MAX_DEPTH &&
		(s[length] == '<' ||
		 (s[length] == '(' &&
		  (is_row || strcmp(name, "array") == 0 || strcmp(name, "map") == 0))))
	{
		appendStringInfo(out, "%s<", is_row ? "struct" : name);
		s += length;
		do
		{
			s += 1 + strspn(s + 1, " ");
			s = append_sql_type(out, is_row ? append_field_name(out, s) : s, depth + 1);
			appendStringInfoChar(out, *s == ',' ? ',' : '>');
		} while (*s == ',');
		s += *s != '\0';
	}
	else
		s = append_sql_primitive(out, s);

	/* Flink goes on with NOT NULL, and with a field's comment. */
	s += pg_strncasecmp(s, " not null", 9) == 0 ? 9 : 0;
	s += strspn(s, " ");
	return *s == '\'' ? skip_quoted(s) : s;
}

static const char *
spell_sql_type(const char *type)
{
	StringInfoData out;

	if (type == NULL)
		return NULL;
	initStringInfo(&out);
	return *append_sql_type(&out, type, 0) == '\0' ? out.data : type;
}

/*
 * Schemas.  Each is a list of Column, with the partition keys, and NIL if the table has
 * none or it is damaged.  Names keep their letter case.
 */

static Column
read_spark_column(JsonSpan field)
{
	JsonSpan metadata = member(field, "metadata");

	/* Spark records char and varchar as "string", with the real type here. */
	const char *declared = member_string(metadata, "__CHAR_VARCHAR_TYPE_STRING");

	return (Column){member_string(field, "name"),
					declared != NULL ? declared
									 : spell_spark_type(member(field, "type")),
					member_string(metadata, "comment")};
}

/* Before version 3.2, Spark cut the JSON into numbered parts.  Later ones may. */
static List *
spark_schema_columns(Params params)
{
	const char *whole = params_get(params, SCHEMA_PARAM);
	const char *part;
	StringInfoData parts;

	initStringInfo(&parts);
	for (int i = 0;
		 (part = params_get(params, psprintf(SCHEMA_PARAM ".part.%d", i))) != NULL; i++)
		appendStringInfoString(&parts, part);
	return read_columns(
		member(checked_json(whole != NULL ? whole : parts.data), "fields"),
		read_spark_column);
}

static const char *
flink_property(Params params, int column, const char *property)
{
	return params_get(params, psprintf("flink.schema.%d.%s", column, property));
}

static List *
flink_schema_columns(Params params)
{
	List *columns = NIL;
	const char *name;

	for (int i = 0; (name = flink_property(params, i, "name")) != NULL; i++)
		columns = lappend(
			columns, make_struct(Column, name,
								 spell_sql_type(flink_property(params, i, "data-type")),
								 flink_property(params, i, "comment")));
	return columns;
}

static Column
read_trino_column(JsonSpan column)
{
	return (Column){member_string(column, "name"),
					spell_sql_type(member_string(column, "type")),
					member_string(column, "comment")};
}

/* NULL unless this is UTF-8 in base64, and the database's encoding can hold it. */
static const char *
decode_text(const char *base64, int length)
{
	char *utf8 = palloc0(length + 1);

	length = pg_b64_decode(base64, length, (void *) utf8, length);
	if (length < 0 || !pg_verify_mbstr(PG_UTF8, utf8, length, true))
		return NULL;
	if (GetDatabaseEncoding() != PG_LATIN1)
		return utf8;

	/* The last character of Latin-1 begins with this byte. */
	for (int i = 0; i < length; i++)
	{
		if ((uint8) utf8[i] > 0xC3)
			return NULL;
	}
	return pg_any_to_server(utf8, length, PG_UTF8);
}

/*
 * Trino's definition of a view is JSON in base64, in a comment that stands for its
 * query.
 */
static JsonSpan
trino_definition(const char *view_text)
{
	const char *base64 =
		engine_is_trino_view(view_text) ? strchr(view_text, ':') + 2 : "";

	return checked_json(decode_text(base64, (int) strcspn(base64, " *")));
}

bool
engine_is_trino_view(const char *view_text)
{
	return view_text != NULL &&
		   (strncmp(view_text, "/* Presto View: ", 16) == 0 ||
			strncmp(view_text, "/* Presto Materialized View: ", 29) == 0);
}

/*
 * The table without its stubs
 */

const char *
engine_spark_provider(Params table_params)
{
	const char *provider = params_get(table_params, PROVIDER_PARAM);

	return provider != NULL && !chars_same_name(provider, "hive") ? provider : NULL;
}

bool
engine_is_placeholder(const char *location)
{
	int start = path_trimmed_length(location) - (int) strlen(PLACEHOLDER_SUFFIX);

	return start >= 0 && strncmp(location + start, PLACEHOLDER_SUFFIX,
								 strlen(PLACEHOLDER_SUFFIX)) == 0;
}

/* Spark reads the serde parameter "path", in any letter case, and not the location. */
void
engine_replace_root(TableInfo *table, Params serde_params)
{
	const char *path = NULL;

	if (engine_spark_provider(table->params) == NULL || table->root == NULL)
		return;
	for (int i = 0; i < serde_params.count; i++)
	{
		if (chars_same_name(serde_params.items[i].key, SERDE_PATH_PARAM))
			path = serde_params.items[i].value;
	}

	/* A table without files, such as one over JDBC, has a placeholder and no path. */
	if (path == NULL ? engine_is_placeholder(table->root)
					 : strcmp(path, table->root) != 0)
	{
		table->stored_location = table->root;
		table->root = path;
	}
}

/* The schema's column for a key, or else the key as Hive has it. */
static Column
key_column(const TableInfo *table, int key, List *schema)
{
	Column found = {table->key_names[key], table->key_types[key]};

	foreach_ptr(const Column, column, schema)
	{
		if (chars_same_name(column->name, table->key_names[key]))
			found = *column;
	}
	return found;
}

void
engine_replace_stubs(TableInfo *table)
{
	List *columns = NIL;

	if (engine_spark_provider(table->params) == NULL)
		return;
	if (table->storage != NULL && table->root != NULL)
	{
		StorageFields fields = storage_resolve(table->storage, table->root);

		/*
		 * New partitions inherit "path" as it is, so it must not follow their location.
		 */
		table->storage = storage_from_fields(&fields, NULL);
		engine_replace_root(table, fields.serde.params);
	}
	for (int key = 0; key < Min(table->nkeys, MAX_PARTITION_KEYS); key++)
	{
		const char *type;

		if (strcmp(table->key_types[key], SPARK_STUB_TYPE) != 0)
			continue;
		if (columns == NIL)
			columns = spark_schema_columns(table->params);
		type = key_column(table, key, columns).type;
		if (type == table->key_types[key] || type[0] == '\0')
			continue;
		if (table->stored_key_types == NULL)
			table->stored_key_types =
				strings_copy((Strings){table->nkeys, table->key_types}).items;
		table->key_types[key] = chars_lower(type);
	}
}

const Storage *
engine_storage(const TableInfo *table)
{
	StorageFields fields;
	List *columns;

	if (engine_spark_provider(table->params) == NULL)
		return table->storage;

	columns = spark_schema_columns(table->params);
	fields = table->storage != NULL ? table->storage->fields : storage_unset_fields();
	fields.ncolumns = 0;
	fields.columns = palloc(list_length(columns) * sizeof(Column));
	foreach_ptr(const Column, column, columns)
	{
		if (!chars_name_among(column->name, table->key_names, table->nkeys))
			fields.columns[fields.ncolumns++] = *column;
	}
	return storage_from_fields(&fields, NULL);
}

List *
engine_columns(const TableInfo *table, const char *view_text)
{
	List *schema = flink_schema_columns(table->params);
	int nkeys = Min(table->nkeys, MAX_PARTITION_KEYS);
	List *columns = NIL;

	if (engine_is_trino_view(view_text))
		schema = read_columns(member(trino_definition(view_text), "columns"),
							  read_trino_column);
	else if (schema == NIL)
		schema = spark_schema_columns(table->params);
	foreach_ptr(const Column, column, schema)
	{
		if (!chars_name_among(column->name, table->key_names, nkeys))
			columns = lappend(columns, make_struct(EngineColumn, *column, false));
	}
	for (int key = 0; key < nkeys; key++)
		columns = lappend(
			columns, make_struct(EngineColumn, key_column(table, key, schema), true));
	return columns;
}

const char *
engine_comment(Params table_params, const char *view_text)
{
	const char *comment = params_get(table_params, "comment");

	if (engine_is_trino_view(view_text))
		return member_string(trino_definition(view_text), "comment");
	return comment != NULL ? comment : params_get(table_params, "flink.comment");
}

const char *
engine_query(const char *view_text)
{
	const char *query = member_string(trino_definition(view_text), "originalSql");

	return query != NULL ? query : view_text;
}

/* Spark hashes in its own way, so it tells Hive that the table has no buckets. */
int
engine_bucket_count(Params table_params, int64 stored)
{
	const char *spark = params_get(table_params, "spark.sql.sources.schema.numBuckets");
	int64 count = spark != NULL ? strtol(spark, NULL, 10) : stored;

	return count > 0 && count <= PG_INT32_MAX ? (int) count : 0;
}

Strings
engine_bucket_columns(Params table_params, Strings stored)
{
	Strings spark = {0, NULL};
	const char *name;

	while ((name = params_get(table_params,
							  psprintf("spark.sql.sources.schema.bucketCol.%d",
									   spark.count))) != NULL)
		*array_push(spark.items, spark.count) = name;
	return spark.count > 0 ? spark : stored;
}

/* The metastore has keys in lower case, but Spark's directories keep their capitals. */
const char *
engine_key_name(const TableInfo *table, int key)
{
	const char *spelled =
		params_get(table->params, psprintf("spark.sql.sources.schema.partCol.%d", key));

	return spelled != NULL && engine_spark_provider(table->params) != NULL &&
				   chars_same_name(spelled, table->key_names[key])
			   ? spelled
			   : table->key_names[key];
}

char *
engine_partition_location(const TableInfo *table, const char *name)
{
	NameLevel levels[MAX_PARTITION_KEYS];
	const char *keys[MAX_PARTITION_KEYS];
	const char *values[MAX_PARTITION_KEYS];
	bool differs = false;

	if (table->root == NULL)
		return NULL;
	if (engine_spark_provider(table->params) == NULL ||
		name_parse(name, levels) != table->nkeys)
		return path_join(table->root, name);

	for (int key = 0; key < table->nkeys; key++)
	{
		keys[key] = engine_key_name(table, key);
		values[key] = levels[key].value;
		differs |= strcmp(keys[key], table->key_names[key]) != 0;
	}
	return path_join(table->root,
					 differs ? name_make(keys, values, table->nkeys) : name);
}
