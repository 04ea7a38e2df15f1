/*
 * text.c
 *	  The JSON form of skew_info; see docs/formats.md.
 */
#include "postgres.h"

#include "base/chars.h"
#include "skew/skew.h"

static StringInfo
write_key(StringInfo out, const char *key)
{
	return json_space(json_key(json_space(out), key));
}

static void
write_locations(StringInfo out, const SkewInfo *skew, int first, int count)
{
	const char **locations = palloc(count * sizeof(char *));

	for (int i = 0; i < count; i++)
		locations[i] = skew_location(skew, first + i);
	json_write_strings(out, locations, count);
}

char *
skew_to_json(const SkewInfo *skew)
{
	StringInfo out = makeStringInfo();
	const char *texts[MAX_SKEWED_COLUMNS];

	json_begin_object(out);
	json_write_integer(write_key(out, "version"), SKEW_FORMAT_VERSION);
	json_write_strings(write_key(out, "column_names"), skew->names, skew->ncolumns);

	for (int i = 0; i < skew->ncolumns; i++)
		texts[i] = skew->columns[i].type_name;
	json_write_strings(write_key(out, "column_types"), texts, skew->ncolumns);

	json_begin_array(write_key(out, "skewed_values"));
	for (int value = 0; value < skew->nvalues; value++)
	{
		skew_value_texts(skew, value, texts);
		json_write_strings(json_space(out), texts, skew->ncolumns);
	}
	json_end_array(out);

	if (skew->map != NULL)
		write_locations(write_key(out, "locations"), skew, 0, skew->nvalues);
	if (skew->keep_default)
		json_write_bool(write_key(out, "keep_default"), true);
	if (skew->has_copies)
		json_write_bool(write_key(out, "default_has_copies"), true);
	if (skew->trust != SKEW_TRUSTED)
		json_write_string(write_key(out, "untrusted"), skew_trusts[skew->trust].name);
	if (skew->home != NULL)
		json_write_string(write_key(out, "home"), skew->home);
	if (skew->nstrays > 0)
		write_locations(write_key(out, "stray_locations"), skew, skew->nvalues,
						skew->nstrays);
	json_end_object(out);
	return out->data;
}

/*
 * Reads the skewed values.  Returns their width, which the caller checks later, because
 * the columns may not have been read yet.
 */
static int
read_values(JsonReader *reader, SkewDraft *draft)
{
	int nelements = 0;
	int width = 0;

	for (json_enter_array(reader); json_next_element(reader);)
	{
		int count = 0;

		draft->nvalues++;
		for (json_enter_array(reader); json_next_element(reader);)
		{
			const char *element = json_read_scalar(reader);

			skew_check_size(++count, draft->nvalues);
			*array_push(draft->elements, nelements) = element;
		}
		if (count == 0 || (draft->nvalues > 1 && count != width))
			json_invalid(reader,
						 psprintf("Skewed value %d has the wrong number of elements.",
								  draft->nvalues));
		width = count;
	}
	return width;
}

static SkewTrust
read_trust(JsonReader *reader)
{
	const char *name = json_read_string(reader);

	for (SkewTrust trust = SKEW_TRUSTED + 1; trust < SKEW_TRUST_COUNT; trust++)
		if (strcmp(name, skew_trusts[trust].name) == 0)
			return trust;
	json_invalid(reader,
				 psprintf("\"%s\" is no reason for distrust.", chars_excerpt(name)));
}

/* Checks what only the text form can get wrong.  skew_build() checks the rest. */
static void
check_draft(JsonReader *reader, const SkewDraft *draft, const Dict *seen, int width)
{
	static const char *const required[] = {"version", "column_names", "skewed_values"};
	Strings strays = draft->stray_locations;

	for (int i = 0; i < (int) lengthof(required); i++)
		if (!dict_has_string(seen, required[i]))
			json_invalid(reader, psprintf("Member \"%s\" is missing.", required[i]));

	skew_check_size(draft->names.count, draft->nvalues);
	if (draft->nvalues > 0 && width != draft->names.count)
		json_invalid(reader,
					 "The skewed values do not have one element for each column.");

	if ((draft->home != NULL || strays.count > 0) &&
		(draft->trust == SKEW_TRUSTED || draft->locations.count == UNSET_COUNT))
		json_invalid(
			reader,
			"\"home\" and \"stray_locations\" need \"untrusted\" and \"locations\".");
	for (int i = 0; i < strays.count; i++)
		if (strays.items[i] == NULL)
			json_invalid(reader, "A stray location is null.");
}

Datum
skew_from_json(const char *json)
{
	Strings unset = {UNSET_COUNT, NULL};
	SkewDraft draft = {.types = unset, .locations = unset};
	Dict *seen = dict_create();
	JsonReader reader;
	const char *key;
	int width = 0;

	json_reader_init(&reader, json, (int) strlen(json), "skew_info");
	for (json_enter_object(&reader); (key = json_next_key(&reader)) != NULL;)
	{
		if (!dict_add_string(seen, key))
			json_invalid(&reader, psprintf("Member \"%s\" is given twice.", key));
		else if (strcmp(key, "column_names") == 0)
			draft.names = strings_read_json(&reader);
		else if (strcmp(key, "column_types") == 0)
			draft.types = strings_read_json(&reader);
		else if (strcmp(key, "skewed_values") == 0)
			width = read_values(&reader, &draft);
		else if (strcmp(key, "locations") == 0)
			draft.locations = strings_read_json(&reader);
		else if (strcmp(key, "keep_default") == 0)
			draft.keep_default = json_read_bool(&reader);
		else if (strcmp(key, "default_has_copies") == 0)
			draft.has_copies = json_read_bool(&reader);
		else if (strcmp(key, "untrusted") == 0)
			draft.trust = read_trust(&reader);
		else if (strcmp(key, "home") == 0)
			draft.home = json_read_string(&reader);
		else if (strcmp(key, "stray_locations") == 0)
			draft.stray_locations = strings_read_json(&reader);
		else if (strcmp(key, "version") != 0)
			json_unknown_key(&reader);
		else if (json_read_integer(&reader, 0, PG_INT32_MAX) != SKEW_FORMAT_VERSION)
			json_invalid(&reader, psprintf("The only known version is %d.",
										   SKEW_FORMAT_VERSION));
	}
	json_reader_finish(&reader);
	check_draft(&reader, &draft, seen, width);
	return skew_build(&draft);
}
