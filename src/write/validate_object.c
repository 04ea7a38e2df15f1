/*
 * validate_object.c
 *	  The databases, tables and functions that Hive could not use.
 *
 * An add is checked as a whole.  An alter is checked only in the members that it
 * changes, so that an oddity elsewhere in the object does not stop a move.
 */
#include "postgres.h"

#include "base/chars.h"
#include "hive/table_kind.h"
#include "write/objects.h"
#include "write/rows.h"

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_"

/* Hive 4's metastore also takes a dot, but HiveQL cannot name such a table. */
#define HIVE_4_PUNCTUATION " \"%&'()*+,-/:;<=>?[]|{}$^!~#@`"

/* The arguments of validate_object(). */
typedef struct ObjectCheck
{
	Validator *validator;
	ObjectName name;
	Jsonb *before;
	Jsonb *after;
} ObjectCheck;

static bool
changes(const ObjectCheck *check, const char *key)
{
	return check->before == NULL || states_differ(check->before, check->after, key);
}

static void
refuse_object(const ObjectCheck *check, int sqlstate, const char *reason,
			  const char *detail)
{
	note_refusal(check->validator,
				 (Refusal){sqlstate,
						   psprintf("cannot write %s: %s",
									object_name_label(check->name), reason),
						   detail});
}

/* Returns the member, or an empty string if it is refused. */
static const char *
require_text(const ObjectCheck *check, Jsonb *state, const char *key)
{
	const char *text = state_text(state, key);

	if (text == NULL || text[0] == '\0')
		refuse_object(check, ERRCODE_INVALID_PARAMETER_VALUE,
					  psprintf("the member \"%s\" is missing or empty", key), NULL);
	return text != NULL ? text : "";
}

/* choices is like "A, B, C".  The member may also be left out. */
static void
check_choice(const ObjectCheck *check, const char *key, const char *choices)
{
	const char *text = state_text(check->after, key);

	if (text != NULL && changes(check, key) &&
		(strchr(text, ',') != NULL ||
		 strstr(psprintf(" %s,", choices), psprintf(" %s,", text)) == NULL))
		refuse_object(check, ERRCODE_INVALID_PARAMETER_VALUE,
					  psprintf("its \"%s\" is \"%s\"", key, chars_excerpt(text)),
					  psprintf("It must be one of %s.", choices));
}

static void
check_range(const ObjectCheck *check, Jsonb *state, const char *key, int64 min,
			int64 max)
{
	int64 number = state_number(state, key, min);

	if (number < min || number > max)
		refuse_object(
			check, ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE,
			psprintf("its \"%s\" is " INT64_FORMAT, key, number),
			psprintf("Hive takes " INT64_FORMAT " to " INT64_FORMAT ".", min, max));
}

/* Checks the length of each member that is a column of that table. */
static void
check_row(const ObjectCheck *check, HmsTable table, Jsonb *state)
{
	for (const HmsColumn *column = hms_tables[table].columns; column->name; column++)
	{
		if (column->field != NULL && hms_value_type(column) == TEXTOID)
			check_text(check->validator, table, column->name,
					   state_text(state, column->field));
	}
}

/* The name is in lower case already. */
static void
check_name(const ObjectCheck *check, const char *kind, const char *name,
		   const char *punctuation)
{
	if (name[0] == '\0' ||
		name[strspn(name, psprintf(WORD_CHARACTERS "%s", punctuation))] != '\0')
		note_refusal(
			check->validator,
			(Refusal){
				ERRCODE_INVALID_NAME,
				psprintf("Hive does not allow \"%s\" as the name of a %s",
						 chars_excerpt(name), kind),
				.hint =
					"Letters from a to z, digits and underscores are always allowed.  retarget() gives a spec other names."});
}

static void
check_new_name(const ObjectCheck *check)
{
	ObjectName name = check->name;
	bool is_hive_4 = metastore_hive_version(check->validator->metastore) >= 4;

	if (name.kind == KIND_DATABASE)
	{
		check_name(check, "catalog", name.catalog_name, "");
		check_name(check, "database", name.db_name,
				   is_hive_4 ? HIVE_4_PUNCTUATION : "");
	}
	else if (name.kind == KIND_TABLE)
		check_name(check, "table", name.name, is_hive_4 ? HIVE_4_PUNCTUATION : "/");
	else
		check_name(check, "function", name.name, "");
}

static void
check_database(const ObjectCheck *check)
{
	Validator *validator = check->validator;

	if (!metastore_has_column(validator->metastore, "DBS", "CTLG_NAME") &&
		strcmp(check->name.catalog_name, DEFAULT_CATALOG) != 0)
		note_refusal(validator,
					 (Refusal){ERRCODE_FEATURE_NOT_SUPPORTED,
							   psprintf("metastore \"%s\" cannot hold catalog \"%s\"",
										metastore_schema(validator->metastore),
										chars_excerpt(check->name.catalog_name)),
							   "Catalogs came with Hive 3.",
							   "Use catalog \"" DEFAULT_CATALOG
							   "\".  retarget() moves a spec there."});
	if (changes(check, "locationUri"))
		check_absolute(validator, require_text(check, check->after, "locationUri"));
	if (changes(check, "managedLocationUri"))
		check_absolute(validator, state_text(check->after, "managedLocationUri"));

	/* A remote database needs a data connector, which a state does not hold. */
	check_choice(check, "type", "NATIVE");
	check_params(validator, HMS_DATABASE_PARAMS, state_params(check->after));
}

static void
check_function(const ObjectCheck *check)
{
	Metastore *metastore = check->validator->metastore;

	if (!metastore_has_table(metastore, "FUNCS"))
		note_refusal(
			check->validator,
			(Refusal){
				ERRCODE_UNDEFINED_TABLE,
				psprintf(
					"metastore \"%s\" cannot hold functions: it lacks the table \"FUNCS\"",
					metastore_schema(metastore)),
				"skewprune 0.1.0 created metastores without FUNCS and FUNC_RU.",
				"Delete the steps on functions from the plan, or copy the metastore into a new one with create_metastore() and copy_changes()."});
	if (changes(check, "className"))
		require_text(check, check->after, "className");
	check_range(check, check->after, "functionType", 1, 1);
	if (!changes(check, "resourceUris"))
		return;
	foreach_ptr(Jsonb, resource, state_list(check->after, "resourceUris"))
	{
		require_text(check, resource, "uri");
		check_range(check, resource, "resourceType", 1, 3);
		check_row(check, HMS_FUNC_RU, resource);
	}
}

/* Refuses a table that has more to it than a state holds, as a takeover would. */
static void
check_kind(const ObjectCheck *check, Jsonb *state)
{
	TableKinds kinds = table_kinds_of_state(state);
	const char *reason;

	/* An alter leaves the rows alone that tie such a table to others. */
	if (!states_differ(check->before, check->after, "tableType"))
		kinds &= ~(TABLE_IS_MATERIALIZED_VIEW | TABLE_IS_INDEX);
	if ((reason = table_refusal(kinds, USE_TAKEOVER)) != NULL)
		refuse_object(check, ERRCODE_FEATURE_NOT_SUPPORTED,
					  table_refusal_summary(reason), reason);
}

static void
check_descriptor(const ObjectCheck *check, const Storage *storage)
{
	Validator *validator = check->validator;
	Jsonb *old = state_object(check->before, "sd");
	Jsonb *new = state_object(check->after, "sd");
	const char *location = state_text(new, "location");
	StorageFields before = storage_resolve(state_to_storage(old), NULL);
	StorageFields after = storage_resolve(storage, location);

	if (new == NULL)
		refuse_object(check, ERRCODE_INVALID_PARAMETER_VALUE,
					  "the member \"sd\" is missing",
					  "Even a view has a storage descriptor, for its columns.");
	if (location == NULL &&
		!(table_kinds_of_state(check->after) & TABLE_NEEDS_NO_LOCATION))
		refuse_object(check, ERRCODE_WRONG_OBJECT_TYPE, "it has no location",
					  "Only a view is without one.");
	if (states_differ(old, new, "location"))
		check_absolute(validator, location);
	for (int i = 0; i < after.nskew_locations && states_differ(old, new, "skewedInfo");
		 i++)
		check_absolute(validator, after.skew_locations[i].path);
	check_text(validator, HMS_SDS, "LOCATION", location);
	check_storage(validator, old != NULL ? &before : NULL, &after);
}

static void
check_keys(const ObjectCheck *check, const Storage *storage)
{
	List *keys = state_list(check->after, "partitionKeys");
	Dict *names = dict_create();

	/* Trino's migration to Iceberg adds the keys to the columns, and keeps them. */
	bool may_be_columns = table_kinds_of_state(check->after) & TABLE_IS_OPEN_FORMAT;

	if (list_length(keys) > MAX_PARTITION_KEYS)
	{
		refuse_object(check, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
					  "it has too many partition keys",
					  psprintf("The limit is %d.", MAX_PARTITION_KEYS));
		return;
	}
	foreach_ptr(Jsonb, key, keys)
	{
		const char *name = require_text(check, key, "name");

		if (changes(check, "partitionKeys"))
			check_column_type(check->validator, name, require_text(check, key, "type"));
		check_row(check, HMS_PARTITION_KEYS, key);
		if (!dict_add_string(names, name))
			refuse_object(check, ERRCODE_DUPLICATE_COLUMN,
						  psprintf("it has partition key \"%s\" more than once",
								   chars_excerpt(name)),
						  NULL);
		if (!may_be_columns && storage != NULL &&
			storage_find_column(storage, name) != NULL)
			note_refusal(
				check->validator,
				(Refusal){
					ERRCODE_DUPLICATE_COLUMN,
					psprintf("\"%s\" is both a column and a partition key of %s",
							 chars_excerpt(name), object_name_label(check->name)),
					.hint = "Leave the partition keys out of the storage's \"cols\"."});
	}
}

bool
same_key_names(Jsonb *a, Jsonb *b)
{
	List *a_keys = state_list(a, "partitionKeys");
	List *b_keys = state_list(b, "partitionKeys");
	ListCell *x;
	ListCell *y;

	forboth(x, a_keys, y, b_keys)
	{
		if (states_differ(lfirst(x), lfirst(y), "name"))
			return false;
	}
	return list_length(a_keys) == list_length(b_keys);
}

static void
check_table(const ObjectCheck *check)
{
	Jsonb *sd = state_object(check->after, "sd");
	const Storage *storage = state_to_storage(sd);
	bool changes_columns = states_differ(state_object(check->before, "sd"), sd, "cols");

	check_kind(check, check->after);
	if (changes(check, "tableType"))
		require_text(check, check->after, "tableType");
	check_choice(check, "tableType", "EXTERNAL_TABLE, MANAGED_TABLE, VIRTUAL_VIEW");
	check_range(check, check->after, "lastAccessTime", PG_INT32_MIN, PG_INT32_MAX);
	check_range(check, check->after, "retention", PG_INT32_MIN, PG_INT32_MAX);
	if (changes(check, "sd") || changes(check, "tableType"))
		check_descriptor(check, storage);
	if (changes_columns || changes(check, "partitionKeys"))
		check_keys(check, storage);
	check_params(check->validator, HMS_TABLE_PARAMS, state_params(check->after));
}

const Refusal *
validate_object(Validator *validator, ObjectName name, Jsonb *before, Jsonb *after)
{
	ObjectCheck check = {validator, name, before, after};

	validator->refusal = NULL;
	if (before == NULL)
		check_new_name(&check);
	else if (name.kind == KIND_TABLE)
		check_kind(&check, before);
	else if (name.kind == KIND_DATABASE && database_is_remote(before))
		refuse_object(&check, ERRCODE_FEATURE_NOT_SUPPORTED, "it is remote",
					  REMOTE_DATABASE_DETAIL);
	if (after == NULL)
		return validator->refusal;

	check_choice(&check, "ownerType", "USER, ROLE, GROUP");
	check_range(&check, after, "createTime", PG_INT32_MIN, PG_INT32_MAX);
	if (name.kind == KIND_DATABASE)
		check_database(&check);
	else if (name.kind == KIND_TABLE)
		check_table(&check);
	else
		check_function(&check);
	check_row(&check, object_table(name.kind), after);
	return validator->refusal;
}

const char *
validate_drop(Metastore *metastore, ObjectName name, int64 id, Jsonb *state)
{
	const char *dependent =
		id != NULL_NUMBER ? find_dependent_table(metastore, object_table(name.kind), id)
						  : NULL;

	if (dependent != NULL)
		return psprintf("A row of Hive's table %s still depends on it.", dependent);
	return name.kind == KIND_TABLE
			   ? table_refusal(table_kinds_of_state(state), USE_DROP)
			   : NULL;
}

bool
database_is_remote(Jsonb *state)
{
	const char *type = state_text(state, "type");

	return type != NULL && chars_same_name(type, "REMOTE");
}
