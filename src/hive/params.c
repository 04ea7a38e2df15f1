/*
 * params.c
 *	  Hive's lists of strings, and its maps from string to string.
 */
#include "postgres.h"

#include "base/chars.h"
#include "base/containers.h"
#include "hive/params.h"
#include "hive/path.h"

bool
strings_equal(Strings a, Strings b)
{
	if (Max(a.count, 0) != Max(b.count, 0))
		return false;
	for (int i = 0; i < a.count; i++)
	{
		if (!chars_equal(a.items[i], b.items[i]))
			return false;
	}
	return true;
}

Strings
strings_copy(Strings strings)
{
	Strings copy = {strings.count, palloc(Max(strings.count, 0) * sizeof(char *))};

	for (int i = 0; i < strings.count; i++)
		copy.items[i] = chars_copy(strings.items[i]);
	return copy;
}

Strings
strings_read_json(JsonReader *reader)
{
	Strings strings = {0, NULL};

	if (json_read_null(reader))
		return (Strings){UNSET_COUNT, NULL};
	for (json_enter_array(reader); json_next_element(reader);)
	{
		const char *item = json_read_scalar(reader);

		*array_push(strings.items, strings.count) = item;
	}
	return strings;
}

void
strings_write_json(StringInfo out, Strings strings)
{
	if (strings.count == UNSET_COUNT)
		json_write_null(out);
	else
		json_write_strings(out, strings.items, strings.count);
}

static int
compare_params(const void *a, const void *b)
{
	return strcmp(((const KeyValue *) a)->key, ((const KeyValue *) b)->key);
}

const char *
params_sort(Params *params)
{
	if (params->count > 1)
		qsort(params->items, params->count, sizeof(KeyValue), compare_params);
	for (int i = 1; i < params->count; i++)
	{
		if (compare_params(&params->items[i - 1], &params->items[i]) == 0)
			return params->items[i].key;
	}
	return NULL;
}

const KeyValue *
params_find(Params params, const char *key)
{
	KeyValue wanted = {key, NULL};

	if (params.count <= 0)
		return NULL;
	return bsearch(&wanted, params.items, params.count, sizeof(KeyValue),
				   compare_params);
}

const char *
params_get(Params params, const char *key)
{
	const KeyValue *found = params_find(params, key);

	return found != NULL ? found->value : NULL;
}

Params
params_with(Params params, const char *key, const char *value)
{
	Params result = {0, palloc((Max(params.count, 0) + 1) * sizeof(KeyValue))};

	for (int i = 0; i < params.count; i++)
	{
		if (strcmp(params.items[i].key, key) != 0)
			result.items[result.count++] = params.items[i];
	}
	if (value != NULL)
		result.items[result.count++] = (KeyValue){key, value};
	(void) params_sort(&result);
	return result;
}

bool
params_match(Params params, const char *key, const char *value)
{
	for (int i = 0; i < params.count; i++)
	{
		const KeyValue *param = &params.items[i];

		if (chars_same_name(param->key, key) &&
			(value == NULL ||
			 (param->value != NULL && chars_same_name(param->value, value))))
			return true;
	}
	return false;
}

/*
 * Any tool may keep a path in a parameter, so we go by looks: a URI is a path,
 * and "/x" is one if its key says so.  A delimiter may well be "/".
 */
bool
param_is_path(KeyValue param)
{
	static const char *const endings[] = {"path", "location", "url", "uri", "dir"};
	size_t key_length = strlen(param.key);
	const char *colon;

	if (param.value == NULL || chars_same_name(param.key, "comment"))
		return false;
	colon = strpbrk(param.value, ":/ ");
	if (colon != NULL && colon > param.value && strncmp(colon, ":/", 2) == 0)
		return true;
	for (size_t i = 0; i < lengthof(endings); i++)
	{
		size_t length = strlen(endings[i]);

		if (key_length >= length &&
			chars_same_name(param.key + key_length - length, endings[i]))
			return true;
	}
	return false;
}

Params
params_relocate(Params params, const PathMove *move)
{
	Params moved = params;

	for (int i = 0; i < params.count; i++)
	{
		const char *value = path_move(move, params.items[i].value);

		if (value == params.items[i].value || !param_is_path(params.items[i]))
			continue;
		if (moved.items == params.items)
			moved = params_copy(params);
		moved.items[i].value = value;
	}
	return moved;
}

bool
param_equal(const KeyValue *a, const KeyValue *b)
{
	return a == NULL || b == NULL ? a == b : chars_equal(a->value, b->value);
}

bool
params_equal(Params a, Params b)
{
	if (Max(a.count, 0) != Max(b.count, 0))
		return false;
	for (int i = 0; i < a.count && a.items != b.items; i++)
	{
		if (strcmp(a.items[i].key, b.items[i].key) != 0 ||
			!chars_equal(a.items[i].value, b.items[i].value))
			return false;
	}
	return true;
}

Params
params_copy(Params params)
{
	Params copy = {params.count, palloc(Max(params.count, 0) * sizeof(KeyValue))};

	for (int i = 0; i < params.count; i++)
		copy.items[i] =
			(KeyValue){pstrdup(params.items[i].key), chars_copy(params.items[i].value)};
	return copy;
}

Params
params_read_json(JsonReader *reader)
{
	Params params = {0, NULL};
	const char *key;

	if (json_read_null(reader))
		return (Params){UNSET_COUNT, NULL};
	for (json_enter_object(reader); (key = json_next_key(reader)) != NULL;)
	{
		KeyValue param = {key, json_read_scalar(reader)};

		*array_push(params.items, params.count) = param;
	}
	if ((key = params_sort(&params)) != NULL)
		json_invalid(reader, psprintf("The parameter \"%s\" is given twice.",
									  chars_excerpt(key)));
	return params;
}

/* The usual case, an object of strings, without a detour through text. */
static bool
read_string_object(Jsonb *jsonb, Params *params)
{
	JsonbIterator *iterator = JsonbIteratorInit(&jsonb->root);
	JsonbValue item;

	if (JsonbIteratorNext(&iterator, &item, true) != WJB_BEGIN_OBJECT)
		return false;
	*params = (Params){0, palloc(JB_ROOT_COUNT(jsonb) * sizeof(KeyValue))};
	while (JsonbIteratorNext(&iterator, &item, true) == WJB_KEY)
	{
		KeyValue *param = &params->items[params->count++];

		param->key = pnstrdup(item.val.string.val, item.val.string.len);
		(void) JsonbIteratorNext(&iterator, &item, true);
		if (item.type != jbvString)
			return false;
		param->value = pnstrdup(item.val.string.val, item.val.string.len);
	}
	(void) params_sort(params);
	return true;
}

Params
params_from_json(const char *json, const char *what)
{
	JsonReader reader;
	Params params;

	json_reader_init(&reader, json, (int) strlen(json), what);
	params = params_read_json(&reader);
	json_reader_finish(&reader);
	return params;
}

Params
params_from_jsonb(Jsonb *jsonb)
{
	Params params = {UNSET_COUNT, NULL};

	if (jsonb != NULL && !read_string_object(jsonb, &params))
		return params_from_json(json_from_jsonb(jsonb), "parameters");
	return params;
}

void
params_write_json(StringInfo out, Params params)
{
	if (params.count == UNSET_COUNT)
	{
		json_write_null(out);
		return;
	}
	json_begin_object(out);
	for (int i = 0; i < params.count; i++)
		json_write_string(json_key(out, params.items[i].key), params.items[i].value);
	json_end_object(out);
}

static JsonbValue
jsonb_string(const char *string)
{
	JsonbValue value = {.type = jbvNull};

	if (string != NULL)
	{
		value.type = jbvString;
		value.val.string.val = unconstify(char *, string);
		value.val.string.len = (int) strlen(string);
	}
	return value;
}

/* jsonb keeps an object's keys by their length, and then by their bytes. */
#define ST_SORT sort_pairs
#define ST_ELEMENT_TYPE JsonbPair
#define ST_COMPARE(a, b) \
	((a)->key.val.string.len != (b)->key.val.string.len \
		 ? (a)->key.val.string.len - (b)->key.val.string.len \
		 : strcmp((a)->key.val.string.val, (b)->key.val.string.val))
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* NULL if the map is unset.  This runs for every row, so it does not go by text. */
Jsonb *
params_to_jsonb(Params params)
{
	JsonbValue object = {.type = jbvObject};
	JsonbPair *pairs;

	if (params.count == UNSET_COUNT)
		return NULL;
	pairs = palloc(params.count * sizeof(JsonbPair));
	for (int i = 0; i < params.count; i++)
		pairs[i] = (JsonbPair){jsonb_string(params.items[i].key),
							   jsonb_string(params.items[i].value)};
	sort_pairs(pairs, params.count);
	object.val.object.nPairs = params.count;
	object.val.object.pairs = pairs;
	return JsonbValueToJsonb(&object);
}
