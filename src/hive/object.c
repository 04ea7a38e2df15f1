/*
 * object.c
 *	  Whole databases, tables and functions as JSON, and changes to them.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "base/chars.h"
#include "hive/engine.h"
#include "hive/object.h"

const char *const change_action_names[] = {"add", "alter", "drop", "skip", NULL};
const char *const object_kind_names[] = {"database", "table", "function", "partitions",
										 NULL};

static void __attribute__((noreturn)) wrong_type(const char *key, const char *expected)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("the member \"%s\" of an object's state must be %s", key, expected));
}

static JsonbContainer *
require_object(Jsonb *state)
{
	if (!JB_ROOT_IS_OBJECT(state))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("an object's state must be a JSON object"));
	return &state->root;
}

/* NULL only if the member is left out, or state is NULL. */
static JsonbValue *
find_any_member(Jsonb *state, const char *key)
{
	if (state == NULL)
		return NULL;
	return getKeyJsonValueFromContainer(require_object(state), key, (int) strlen(key),
										NULL);
}

Jsonb *
state_member(Jsonb *state, const char *key)
{
	JsonbValue *value = find_any_member(state, key);

	return value != NULL ? JsonbValueToJsonb(value) : NULL;
}

bool
state_is_null(Jsonb *member)
{
	JsonbValue value;

	return JsonbExtractScalar(&member->root, &value) && value.type == jbvNull;
}

List *
state_keys(Jsonb *state)
{
	JsonbIterator *iterator = JsonbIteratorInit(require_object(state));
	JsonbIteratorToken token;
	JsonbValue value;
	List *keys = NIL;

	while ((token = JsonbIteratorNext(&iterator, &value, true)) != WJB_DONE)
	{
		if (token == WJB_KEY)
			keys = lappend(keys, pnstrdup(value.val.string.val, value.val.string.len));
	}
	return keys;
}

bool
states_equal(Jsonb *a, Jsonb *b)
{
	if (a == NULL || b == NULL)
		return a == b;
	return compareJsonbContainers(&a->root, &b->root) == 0;
}

Jsonb *
state_copy(Jsonb *state, MemoryContext context)
{
	if (state == NULL)
		return NULL;
	return memcpy(MemoryContextAlloc(context, VARSIZE(state)), state, VARSIZE(state));
}

/* NULL if it is null or left out.  An error if it has another type. */
static JsonbValue *
find_member(Jsonb *state, const char *key, enum jbvType type, const char *expected)
{
	JsonbValue *value = find_any_member(state, key);

	if (value == NULL || value->type == jbvNull)
		return NULL;
	if (value->type != type)
		wrong_type(key, expected);
	return value;
}

const char *
state_text(Jsonb *state, const char *key)
{
	JsonbValue *value = find_member(state, key, jbvString, "a string");

	return value != NULL ? pnstrdup(value->val.string.val, value->val.string.len)
						 : NULL;
}

Jsonb *
state_object(Jsonb *state, const char *key)
{
	JsonbValue *value = find_member(state, key, jbvBinary, "an object");

	if (value != NULL && !JsonContainerIsObject(value->val.binary.data))
		wrong_type(key, "an object");
	return value != NULL ? JsonbValueToJsonb(value) : NULL;
}

int64
state_number(Jsonb *state, const char *key, int64 if_absent)
{
	JsonbValue *value = find_member(state, key, jbvNumeric, "a number");

	if (value == NULL)
		return if_absent;
	if (fabs(DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow,
												NumericGetDatum(value->val.numeric)))) >
		-(double) PG_INT64_MIN)
		wrong_type(key, "a number that fits in 64 bits");
	return DatumGetInt64(
		DirectFunctionCall1(numeric_int8, NumericGetDatum(value->val.numeric)));
}

bool
state_flag(Jsonb *state, const char *key)
{
	JsonbValue *value = find_member(state, key, jbvBool, "true or false");

	return value != NULL && value->val.boolean;
}

List *
state_list(Jsonb *state, const char *key)
{
	const char *expected = "an array of objects";
	JsonbValue *value = find_member(state, key, jbvBinary, expected);
	List *elements = NIL;

	if (value == NULL)
		return NIL;
	if (!JsonContainerIsArray(value->val.binary.data))
		wrong_type(key, expected);
	for (uint32 i = 0; i < JsonContainerSize(value->val.binary.data); i++)
	{
		JsonbValue *element = getIthJsonbValueFromContainer(value->val.binary.data, i);

		if (element->type != jbvBinary ||
			!JsonContainerIsObject(element->val.binary.data))
			wrong_type(key, expected);
		elements = lappend(elements, JsonbValueToJsonb(element));
	}
	return elements;
}

Params
state_params(Jsonb *state)
{
	Jsonb *object = state_object(state, "parameters");

	return object != NULL ? params_from_jsonb(object) : (Params){0, NULL};
}

Jsonb *
state_with(Jsonb *state, const char *key, Jsonb *value)
{
	Datum path = CStringGetTextDatum(key);

	if (value == NULL)
		return DatumGetJsonbP(
			DirectFunctionCall2(jsonb_delete, JsonbPGetDatum(state), path));
	return DatumGetJsonbP(DirectFunctionCall4(
		jsonb_set, JsonbPGetDatum(state),
		PointerGetDatum(construct_array(&path, 1, TEXTOID, -1, false, TYPALIGN_INT)),
		JsonbPGetDatum(value), BoolGetDatum(true)));
}

Jsonb *
state_with_text(Jsonb *state, const char *key, const char *value)
{
	JsonbValue string = {.type = jbvString};

	if (value == NULL)
		return state_with(state, key, NULL);
	string.val.string.val = unconstify(char *, value);
	string.val.string.len = (int) strlen(value);
	return state_with(state, key, JsonbValueToJsonb(&string));
}

Jsonb *
state_of_storage(const Storage *storage, const char *location)
{
	if (storage == NULL && location == NULL)
		return NULL;
	return state_with_text(storage != NULL ? storage_to_jsonb(storage, location)
										   : json_to_jsonb("{}"),
						   "location", location);
}

Storage *
state_to_storage(Jsonb *sd)
{
	if (sd == NULL)
		return NULL;
	return storage_from_jsonb(state_with(sd, "location", NULL),
							  state_text(sd, "location"));
}

void
state_complete_format(Jsonb *state, StorageFields *fields)
{
	/* A state that was written by hand must not pass for one from a metastore. */
	if (state_number(state, "createTime", PG_INT64_MIN) == PG_INT64_MIN &&
		state_member(state_object(state, "sd"), "inputFormat") == NULL)
		fields->is_verbatim = false;
	file_format_complete(fields, NULL);
}

TableInfo *
state_to_table(Jsonb *state, const char *catalog_name, const char *db_name,
			   const char *table_name)
{
	TableInfo *table = palloc0(sizeof(TableInfo));
	Jsonb *sd = state_object(state, "sd");
	List *keys = state_list(state, "partitionKeys");

	table->catalog_name = catalog_name;
	table->db_name = db_name;
	table->table_name = table_name;
	table->nkeys = list_length(keys);
	table->key_names = palloc(table->nkeys * sizeof(char *));
	table->key_types = palloc(table->nkeys * sizeof(char *));
	for (int key = 0; key < table->nkeys; key++)
	{
		table->key_names[key] =
			chars_lower_or_null(state_text(list_nth(keys, key), "name"));
		table->key_types[key] =
			chars_lower_or_null(state_text(list_nth(keys, key), "type"));
		if (table->key_names[key] == NULL || table->key_types[key] == NULL)
			wrong_type("partitionKeys", "an array of objects with a name and a type");
	}
	table->root = state_text(sd, "location");
	table->storage = state_to_storage(sd);
	table->params = state_params(state);
	table->create_time = Max(state_number(state, "createTime", 0), 0);
	table->transactional = params_match(table->params, "transactional", "true");
	engine_replace_stubs(table);
	return table;
}

Jsonb *
state_of_identity(const TableInfo *table)
{
	StringInfo json;

	if (table == NULL || (table->id == 0 && table->create_time == 0))
		return NULL;
	json = makeStringInfo();
	json_begin_object(json);
	json_begin_object(json_key(json, "table"));
	json_write_integer(json_key(json, "id"), table->id);
	json_write_integer(json_key(json, "createTime"), table->create_time);
	json_write_string(json_key(json, "location"), table->root);
	json_end_object(json);
	json_end_object(json);
	return json_to_jsonb(json->data);
}

CatalogChange
change_reverse(const CatalogChange *change)
{
	CatalogChange reverse = *change;

	if (change->action == ACTION_ADD)
		reverse.action = ACTION_DROP;
	else if (change->action == ACTION_DROP)
		reverse.action = ACTION_ADD;
	reverse.old_state = change->new_state;
	reverse.new_state = change->old_state;
	reverse.old_spec = change->new_spec;
	reverse.new_spec = change->old_spec;
	reverse.is_undo = true;
	return reverse;
}
