/*
 * page.c
 *	  Reading the pages that the AWS CLI prints for Glue.
 *
 * Glue's objects are mostly Hive's under other names, so tables drive the translation:
 * those below, and sd_fields[] for a descriptor.  A member that they do not list is a
 * loss, unless it is empty.  AWS adds members from time to time, and none of those may
 * vanish in silence.
 *
 * A page is invalid if it breaks Glue's own schema.  An object that keeps to it, but
 * that Hive cannot hold, is refused instead, and does not stop the others.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "base/chars.h"
#include "base/containers.h"
#include "glue/glue.h"

#define DIGITS "0123456789"

/* A database needs a location in Hive, but not in Glue.  This is Hive's default. */
#define DEFAULT_WAREHOUSE "/user/hive/warehouse"

#define OF_DATABASE (1 << GLUE_DATABASE)
#define OF_TABLE (1 << GLUE_TABLE)
#define OF_PARTITION (1 << GLUE_PARTITION)

#define FIELD(name, holds, member) \
	.glue_name = (name), .type = (holds), .offset = offsetof(GlueObject, member)

#define IS_LINK "It is a link to another catalog, whose own pages describe it."
#define IS_FEDERATED "It is federated: Glue finds it in another system."

/* clang-format off */

/* The members that we read into a GlueObject.  Each bigint is a time. */
static const struct
{
	int kinds;
	SdField field;
} members[] = {
	{OF_DATABASE | OF_TABLE | OF_PARTITION, {FIELD("CatalogId", HOLDS_TEXT, catalog_id)}},
	{OF_DATABASE | OF_TABLE | OF_PARTITION, {FIELD("Parameters", HOLDS_PARAMS, params)}},
	{OF_DATABASE | OF_TABLE, {FIELD("Description", HOLDS_TEXT, description)}},
	{OF_DATABASE | OF_TABLE, {FIELD("CreateTime", HOLDS_BIGINT, create_time)}},
	{OF_DATABASE, {FIELD("LocationUri", HOLDS_TEXT, location)}},
	{OF_TABLE | OF_PARTITION, {FIELD("LastAccessTime", HOLDS_BIGINT, access_time)}},
	{OF_TABLE | OF_PARTITION, {FIELD("StorageDescriptor", HOLDS_STRUCT, fields),
		.flag_offset = offsetof(GlueObject, has_descriptor),
		.first = FIELD_COLUMNS, .last = FIELD_AS_DIRECTORIES}},
	{OF_TABLE, {FIELD("TableType", HOLDS_TEXT, type)}},
	{OF_TABLE, {FIELD("Owner", HOLDS_TEXT, owner)}},
	{OF_TABLE, {FIELD("Retention", HOLDS_INT, retention)}},
	{OF_TABLE, {FIELD("ViewOriginalText", HOLDS_TEXT, query)}},
	{OF_TABLE, {FIELD("ViewExpandedText", HOLDS_TEXT, expanded_query)}},
	{OF_TABLE, {FIELD("PartitionKeys", HOLDS_STRUCTS, keys),
		.count_offset = offsetof(GlueObject, nkeys), .item_size = sizeof(Column),
		.first = FIELD_COLUMN_NAME, .last = FIELD_COLUMN_COMMENT}},
	{OF_PARTITION, {FIELD("CreationTime", HOLDS_BIGINT, create_time)}},
	{OF_PARTITION, {FIELD("Values", HOLDS_STRINGS, values)}}};

/*
 * The other members that we know.  Hive cannot hold an object in which one with a
 * refusal is not empty.  The rest are names, which we read first, or Glue's bookkeeping.
 */
static KeyValue other_members[] = { /* in order, as Params */
	{"CreatedBy"},
	{"DatabaseName"},
	{"FederatedDatabase", IS_FEDERATED},
	{"FederatedTable", IS_FEDERATED},
	{"IsMaterializedView", "It is a materialized view, which only Glue can refresh."},
	{"Name"},
	{"TableName"},
	{"TargetDatabase", IS_LINK},
	{"TargetTable", IS_LINK},
	{"UpdateTime"},
	{"VersionId"},
	{"ViewDefinition", "It is a view that only Lake Formation can resolve."}};
/* clang-format on */

/* The member of a page that holds the objects of each kind. */
static const char *const list_names[] = {"DatabaseList", "TableList", "Partitions"};

/*
 * Taking values out of a jsonb.  key is the member that holds them, for errors.
 */

static void __attribute__((noreturn)) invalid_page(const char *detail)
{
	ereport(
		ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		errmsg("invalid page of AWS Glue"), errdetail_internal("%s", detail),
		errhint(
			"Each row must hold what one call of \"aws glue get-databases\", \"get-tables\" or \"get-partitions\" prints as JSON."));
}

static void __attribute__((noreturn)) wrong_type(const char *key, const char *expected)
{
	invalid_page(
		psprintf("Expected %s in the member \"%s\".", expected, chars_excerpt(key)));
}

/* NULL if it is null or left out. */
static JsonbValue *
find_member(JsonbContainer *object, const char *key)
{
	JsonbValue *value =
		getKeyJsonValueFromContainer(object, key, (int) strlen(key), NULL);

	return value != NULL && value->type != jbvNull ? value : NULL;
}

/* Returns the value, which may be NULL, or raises an error unless it has the type. */
static const JsonbValue *
expect(const JsonbValue *value, enum jbvType type, const char *key)
{
	static const char *const names[] = {[jbvString] = "a string",
										[jbvNumeric] = "a number",
										[jbvBool] = "true or false",
										[jbvArray] = "an array",
										[jbvObject] = "an object"};

	if (value == NULL ||
		type != (value->type != jbvBinary						 ? value->type
				 : JsonContainerIsObject(value->val.binary.data) ? jbvObject
																 : jbvArray))
		wrong_type(key, names[type]);
	return value;
}

static char *
as_text(const JsonbValue *value, const char *key)
{
	expect(value, jbvString, key);
	return pnstrdup(value->val.string.val, value->val.string.len);
}

/* Glue does not tell an empty text from none. */
static const char *
null_if_empty(const char *text)
{
	return text != NULL && text[0] != '\0' ? text : NULL;
}

static double
as_number(const JsonbValue *value, const char *key)
{
	return DatumGetFloat8(DirectFunctionCall1(
		numeric_float8_no_overflow,
		NumericGetDatum(expect(value, jbvNumeric, key)->val.numeric)));
}

static int32
as_integer(const JsonbValue *value, const char *key)
{
	double number = as_number(value, key);

	if (number != floor(number) || number < PG_INT32_MIN || number > PG_INT32_MAX)
		wrong_type(key, "an integer of 32 bits");
	return (int32) number;
}

/*
 * Seconds since 1970, or NAN.  We look at the text before the server does, which would
 * also take "today", and would read a time without a zone in the session's.
 */
static double
parse_time(const char *text)
{
	const char *iso = "0000-00-00";
	char *end;
	double seconds = strtod(text, &end);
	TimestampTz time;

	if (end != text && *end == '\0')
		return seconds;
	for (int i = 0; iso[i] != '\0'; i++)
	{
		if (iso[i] == '-' ? text[i] != '-' : !isdigit((unsigned char) text[i]))
			return NAN;
	}
	if (strspn(text, DIGITS "-+:.TZ ") != strlen(text))
		return NAN;
	if (strpbrk(text + strlen(iso), "+-Z") == NULL)
		text = psprintf("%s Z", text);
	time = DatumGetTimestampTz(DirectFunctionCall3(
		timestamptz_in, CStringGetDatum(text), InvalidOid, Int32GetDatum(-1)));
	return (double) timestamptz_to_time_t(time);
}

/* Version 1 of the CLI prints a number of seconds, and version 2 prints ISO 8601. */
static int64
as_time(const JsonbValue *value, const char *key)
{
	double seconds = value->type == jbvString	 ? parse_time(as_text(value, key))
					 : value->type == jbvNumeric ? as_number(value, key)
												 : NAN;

	if (isnan(seconds) || !FLOAT8_FITS_IN_INT64(seconds) ||
		!partition_time_is_valid((int64) seconds))
		wrong_type(key, "a time, as seconds since 1970 or in ISO 8601,");
	return (int64) seconds;
}

static bool
is_empty(const JsonbValue *value)
{
	return value->type == jbvBool	  ? !value->val.boolean
		   : value->type == jbvString ? value->val.string.len == 0
		   : value->type == jbvBinary ? JsonContainerSize(value->val.binary.data) == 0
									  : false;
}

/* Returns the name of an object's next member that is not null, or NULL at the end. */
static char *
next_member(JsonbIterator **iterator, JsonbValue *value)
{
	JsonbIteratorToken token;
	JsonbValue key;

	while ((token = JsonbIteratorNext(iterator, &key, true)) != WJB_DONE)
	{
		CHECK_FOR_INTERRUPTS();
		if (token == WJB_KEY && JsonbIteratorNext(iterator, value, true) == WJB_VALUE &&
			value->type != jbvNull)
			return pnstrdup(key.val.string.val, key.val.string.len);
	}
	return NULL;
}

static Params
as_params(const JsonbValue *value, const char *key)
{
	JsonbIterator *iterator =
		JsonbIteratorInit(expect(value, jbvObject, key)->val.binary.data);
	Params params = {0};
	JsonbValue item;

	while ((key = next_member(&iterator, &item)) != NULL)
		*array_push(params.items, params.count) = (KeyValue){key, as_text(&item, key)};
	(void) params_sort(&params);
	return params;
}

/*
 * From a page to a GlueObject
 */

/* What follows a length and its mark, as in "2$"; NULL if the text starts otherwise. */
static const char *
skip_length(const char *text)
{
	const char *mark = text + strspn(text, DIGITS);

	return mark > text && (*mark == '$' || *mark == '%') ? mark + 1 : NULL;
}

/*
 * AWS's Hive client writes ("ab", "c") as "2$ab1$c", with lengths as Java counts them.
 * AWS's migration script writes "%" for "$".  The count is unset for any other text.
 */
static Strings
split_tuple(const char *flat)
{
	const char *end = flat + strlen(flat);
	Strings tuple = {0};

	while (flat < end)
	{
		const char *start = skip_length(flat);
		int64 left = strtoll(flat, NULL, 10);

		if (start == NULL)
			return (Strings){UNSET_COUNT};
		for (flat = start; left > 0 && flat < end;)
		{
			pg_wchar code;

			flat += chars_decode(flat, end, &code);
			left -= code > 0xFFFF ? 2 : 1;
		}
		if (left != 0)
			return (Strings){UNSET_COUNT};
		*array_push(tuple.items, tuple.count) = pnstrdup(start, flat - start);
	}
	return tuple;
}

/* Those who call Glue's API themselves write a single column's value as it is. */
static Strings
read_tuple(GlueObject *object, const char *flat)
{
	Strings tuple = skip_length(flat) == NULL && object->fields.skew_columns.count == 1
						? strings_copy((Strings){1, &flat})
						: split_tuple(flat);

	if (tuple.count == UNSET_COUNT)
		object->refusal = psprintf(
			"The skewed value \"%s\" is not of the form 2$ab1$c.", chars_excerpt(flat));
	return tuple;
}

/* Notes each name once, though every column may have the member. */
static void
note_loss(GlueObject *object, const char *name)
{
	const char *line = psprintf("\n%s\n", chars_excerpt(name));

	if (object->losses == NULL)
		object->losses = makeStringInfo();
	if (strstr(object->losses->data, line) == NULL)
		appendStringInfoString(object->losses, line);
}

/* The field with this name, or NULL.  parent is as for read_struct(). */
static const SdField *
find_field(GlueKind kind, const SdField *parent, const char *key)
{
	for (size_t i = 0; parent == NULL && i < lengthof(members); i++)
		if ((members[i].kinds & 1 << kind) &&
			strcmp(members[i].field.glue_name, key) == 0)
			return &members[i].field;
	if (parent != NULL)
		foreach_member(field, parent)
			if (chars_equal(field->glue_name, key))
				return field;
	return NULL;
}

static void read_field(GlueObject *object, const SdField *field,
					   const JsonbValue *value, void *base);

/*
 * Reads a JSON object whose members are those of parent, or with no parent those of the
 * object itself.  A jsonb has the shorter keys first, so the names of the skewed
 * columns are known before their values.
 */
static void
read_struct(GlueObject *object, const SdField *parent, const JsonbValue *json,
			void *base)
{
	JsonbIterator *iterator = JsonbIteratorInit(
		expect(json, jbvObject,
			   parent != NULL ? parent->glue_name : list_names[object->kind])
			->val.binary.data);
	JsonbValue value;
	const char *key;

	while ((key = next_member(&iterator, &value)) != NULL)
	{
		const SdField *field = find_field(object->kind, parent, key);
		const KeyValue *other =
			parent == NULL
				? params_find((Params){lengthof(other_members), other_members}, key)
				: NULL;

		if (field != NULL)
			read_field(object, field, &value, base);
		else if (is_empty(&value))
			continue;
		else if (parent != NULL && parent->first == FIELD_COLUMNS &&
				 strcmp(key, "Location") == 0)
			object->location = as_text(&value, key);
		else if (other == NULL)
			note_loss(object, parent != NULL && parent->first == FIELD_COLUMN_NAME
								  ? psprintf("Columns.%s", key)
								  : key);
		else if (other->value != NULL)
			object->refusal = other->value;
	}
}

/* Reads a list of strings, columns, sort columns or skewed values. */
static void
read_list(GlueObject *object, const SdField *field, JsonbContainer *array, void *base)
{
	int count = (int) JsonContainerSize(array);

	if (field->type == HOLDS_STRINGS)
		field_as(Strings, field, base) =
			(Strings){count, palloc(count * sizeof(char *))};
	else
		field_make_list(field, base, count);
	for (int i = 0; i < count; i++)
	{
		JsonbValue *element = getIthJsonbValueFromContainer(array, i);

		CHECK_FOR_INTERRUPTS();
		if (field->first == FIELD_SORT_NAME)
			object->fields.sort_columns[i].order = 1;
		if (field->type == HOLDS_STRINGS)
			field_as(Strings, field, base).items[i] =
				as_text(element, field->glue_name);
		else if (field->type == HOLDS_TUPLES)
			object->fields.skew_values[i] =
				read_tuple(object, as_text(element, field->glue_name));
		else
			read_struct(object, field, element, field_item(field, base, i));
	}
}

static void
read_field(GlueObject *object, const SdField *field, const JsonbValue *value,
		   void *base)
{
	const char *key = field->glue_name;

	field_mark_set(field, base);
	if (field->type == HOLDS_TEXT)
		field_as(const char *, field, base) = as_text(value, key);
	else if (field->type == HOLDS_BOOL)
		field_as(bool, field, base) = expect(value, jbvBool, key)->val.boolean;
	else if (field->type == HOLDS_INT)
		field_as(int32, field, base) = as_integer(value, key);
	else if (field->type == HOLDS_BIGINT)
		field_as(int64, field, base) = as_time(value, key);
	else if (field->type == HOLDS_PARAMS)
		field_as(Params, field, base) = as_params(value, key);
	else if (field->type == HOLDS_STRUCT)
		read_struct(object, field, value, base);
	else if (field->type != HOLDS_SKEW_MAP)
		read_list(object, field, expect(value, jbvArray, key)->val.binary.data, base);
	else
	{
		Params map = as_params(value, key);

		field_make_list(field, base, map.count);
		for (int i = 0; i < map.count; i++)
			object->fields.skew_locations[i] = (SkewLocation){
				read_tuple(object, map.items[i].key), map.items[i].value};
	}
}

/* A name that must be there, in lower case. */
static const char *
read_name(const JsonbValue *entry, const char *key)
{
	JsonbValue *name = find_member(entry->val.binary.data, key);

	if (name == NULL || is_empty(name))
		wrong_type(key, "a name");
	return chars_lower(as_text(name, key));
}

/* Adds the entry that is being read to an error. */
static void
report_place(void *argument)
{
	const GlueObject *object = argument;

	errcontext("entry %d of a page's \"%s\"%s%s%s%s", object->position + 1,
			   list_names[object->kind], object->db_name != NULL ? ", for " : "",
			   object->db_name != NULL ? chars_excerpt(object->db_name) : "",
			   object->table_name != NULL ? "." : "",
			   object->table_name != NULL ? chars_excerpt(object->table_name) : "");
}

/* Hive keeps a table's description as the parameter "comment". */
static void
move_description(GlueObject *table)
{
	const char *description = null_if_empty(table->description);
	const char *comment = params_get(table->params, "comment");

	if (description != NULL && comment == NULL)
		table->params = params_with(table->params, "comment", description);
	else if (description != NULL &&
			 strncmp(comment, description, strlen(description)) != 0)
		note_loss(table, "Description");
	table->description = NULL;
}

GlueObject
glue_page_object(const GluePage *page, int position)
{
	GlueKind kind = page->kind;
	GlueObject object = {storage_unset_fields(), .kind = kind, .position = position,
						 .values.count = UNSET_COUNT};
	ErrorContextCallback place = {error_context_stack, report_place, &object};
	const JsonbValue *entry = getIthJsonbValueFromContainer(page->objects, position);

	error_context_stack = &place;
	expect(entry, jbvObject, list_names[kind]);
	object.db_name = read_name(entry, kind == GLUE_DATABASE ? "Name" : "DatabaseName");
	if (kind != GLUE_DATABASE)
		object.table_name = read_name(entry, kind == GLUE_TABLE ? "Name" : "TableName");
	read_struct(&object, NULL, entry, &object);
	object.catalog_id = null_if_empty(object.catalog_id);
	if (kind == GLUE_PARTITION && object.values.count == UNSET_COUNT)
		wrong_type("Values", "an array");

	if (kind == GLUE_TABLE)
	{
		const char *refusal;

		move_description(&object);
		refusal = glue_complete_table(&object);
		object.refusal = object.refusal != NULL ? object.refusal : refusal;
	}
	else if (kind == GLUE_DATABASE && null_if_empty(object.location) == NULL)
	{
		StringInfo name = makeStringInfo();

		name_append_escaped(name, object.db_name);
		object.location = psprintf(DEFAULT_WAREHOUSE "/%s.db", name->data);
	}
	if (page->twins != NULL &&
		compareJsonbContainers(
			entry->val.binary.data,
			expect(getIthJsonbValueFromContainer(page->twins, position), jbvObject,
				   list_names[kind])
				->val.binary.data) != 0)
		object.refusal = GLUE_HAS_ZERO;
	error_context_stack = place.previous;
	return object;
}

GluePage
glue_page_open(Jsonb *jsonb)
{
	GluePage page = {0};
	JsonbValue *token;

	if (!JB_ROOT_IS_OBJECT(jsonb))
		invalid_page("It is not a JSON object.");
	for (GlueKind kind = 0; kind < GLUE_KIND_COUNT; kind++)
	{
		JsonbValue *list = find_member(&jsonb->root, list_names[kind]);

		if (list == NULL)
			continue;
		if (page.objects != NULL)
			invalid_page(psprintf("It has both \"%s\" and \"%s\".",
								  list_names[page.kind], list_names[kind]));
		page.kind = kind;
		page.objects = expect(list, jbvArray, list_names[kind])->val.binary.data;
	}
	if (page.objects == NULL)
		invalid_page(psprintf(
			"It has no member \"DatabaseList\", \"TableList\" or \"Partitions\": %s",
			chars_excerpt(json_from_jsonb(jsonb))));
	token = find_member(&jsonb->root, "NextToken");
	page.count = (int) JsonContainerSize(page.objects);
	page.is_last = token == NULL || is_empty(token);
	return page;
}

/* Opens a page with \u000N in place of each \u0000, where N is the digit. */
static GluePage
open_without_zeros(const char *text, char digit)
{
	char *json = pstrdup(text);

	for (char *p = json; (p = strchr(p, '\\')) != NULL && p[1] != '\0'; p += 2)
	{
		if (strncmp(p, "\\u0000", 6) == 0)
			p[5] = digit;
	}
	return glue_page_open(json_to_jsonb(json));
}

/*
 * A jsonb cannot hold the character zero.  We read a page that may have one twice, with
 * two different stand-ins for it.  The objects that come out different have one.
 */
GluePage
glue_page_parse(const char *text)
{
	GluePage page;

	if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
		text += strlen(BYTE_ORDER_MARK);
	page = open_without_zeros(text, '1');
	if (strstr(text, "\\u0000") != NULL)
		page.twins = open_without_zeros(text, '2').objects;
	return page;
}

Jsonb *
glue_object_state(const GlueObject *object)
{
	StringInfo out = makeStringInfo();
	StorageFields keys = {object->nkeys, object->keys};
	Jsonb *state;

	json_begin_object(out);
	params_write_json(json_key(out, "parameters"), object->params);
	if (object->create_time != 0)
		json_write_integer(json_key(out, "createTime"), object->create_time);
	if (object->access_time != 0)
		json_write_integer(json_key(out, "lastAccessTime"), object->access_time);
	if (object->kind == GLUE_TABLE)
		json_write_integer(json_key(out, "retention"), object->retention);
	json_end_object(out);
	state = json_to_jsonb(out->data);
	state = state_with_text(state, "description", object->description);
	if (object->kind == GLUE_DATABASE)
		return state_with_text(state, "locationUri", object->location);

	state = state_with_text(state, "tableType", object->type);
	state = state_with_text(state, "owner", object->owner);
	state = state_with_text(state, "viewOriginalText", object->query);
	state = state_with_text(state, "viewExpandedText", object->expanded_query);

	/* Partition keys have the form of a descriptor's columns. */
	state = state_with(
		state, "partitionKeys",
		state_member(storage_to_jsonb(storage_from_fields(&keys, NULL), NULL), "cols"));
	return object->has_descriptor
			   ? state_with(state, "sd",
							state_of_storage(storage_from_fields(&object->fields, NULL),
											 object->location))
			   : state;
}
