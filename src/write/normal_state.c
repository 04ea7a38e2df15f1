/*
 * normal_state.c
 *	  The normal form of an object's state.
 *
 * A state in a plan may be written by hand, or come from another version of Hive.
 * It may leave out what has a default, spell a type in capitals, or have a field
 * that this metastore lacks.  The normal form removes those differences, so that
 * an object which a step has written compares as equal to that step.
 *
 * Only the shape of a state is checked here.  An existing object may hold things
 * that Hive would refuse today, and it must still be possible to move or drop it.
 */
#include "postgres.h"

#include "base/chars.h"
#include "hive/value.h"
#include "write/objects.h"

/* The value of a field that a state leaves out, as JSON. */
static const struct
{
	HmsTable table;
	const char *field;
	const char *value;
} defaults[] = {
	{HMS_DBS, "type", "\"NATIVE\""},	  {HMS_TBLS, "lastAccessTime", "0"},
	{HMS_TBLS, "retention", "0"},		  {HMS_TBLS, "rewriteEnabled", "false"},
	{HMS_TBLS, "writeId", "0"},			  {HMS_FUNCS, "functionType", "1"},
	{HMS_FUNCS, "ownerType", "\"USER\""}, {HMS_FUNC_RU, "resourceType", "1"},
};

/* The members of each kind of state that are not columns of its own row. */
static const char *const other_members[][7] = {
	[KIND_DATABASE] = {"parameters", ATTACHMENTS_MEMBER},
	[KIND_TABLE] = {"catName", "dbName", "parameters", "partitionKeys", "sd",
					ATTACHMENTS_MEMBER},
	[KIND_FUNCTION] = {"catName", "dbName", "resourceUris"},
};

HmsTable
object_table(ObjectKind kind)
{
	return kind == KIND_DATABASE ? HMS_DBS : kind == KIND_TABLE ? HMS_TBLS : HMS_FUNCS;
}

static bool
is_member(const char *key, HmsTable table, const char *const *others)
{
	for (const HmsColumn *column = hms_tables[table].columns; column->name; column++)
	{
		if (chars_equal(column->field, key))
			return true;
	}
	for (; others != NULL && *others != NULL; others++)
	{
		if (strcmp(*others, key) == 0)
			return true;
	}
	return false;
}

/*
 * A misspelled member must not be passed over in silence.  A null one says nothing,
 * and a Thrift client prints such members for the fields that are not stored.
 */
static void
refuse_unknown_members(Jsonb *state, HmsTable table, const char *const *others)
{
	foreach_ptr(char, key, state_keys(state))
	{
		if (!is_member(key, table, others) && !state_is_null(state_member(state, key)))
			ereport(
				ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("an object's state has the unknown member \"%s\"",
					   chars_excerpt(key)),
				errhint(
					"Members have the names of Hive's Thrift fields, in the same letter case."));
	}
}

/* The field's value as JSON text, or else its default.  NULL if it has neither. */
static const char *
field_json(Jsonb *state, HmsTable table, const HmsColumn *column)
{
	Oid type = hms_value_type(column);
	Jsonb *value = state_member(state, column->field);
	StringInfo json;

	if (value == NULL || state_is_null(value))
	{
		for (size_t i = 0; i < lengthof(defaults); i++)
		{
			if (defaults[i].table == table &&
				strcmp(defaults[i].field, column->field) == 0)
				return defaults[i].value;
		}
		return NULL;
	}

	json = makeStringInfo();
	if (type == TEXTOID)
		json_write_string(json, state_text(state, column->field));
	else if (type == BOOLOID)
		json_write_bool(json, state_flag(state, column->field));
	else
		json_write_integer(json, state_number(state, column->field, 0));
	return json->data;
}

static bool
is_too_new(Metastore *metastore, HmsTable table, const HmsColumn *column)
{
	return column->since > 0 &&
		   !metastore_has_column(metastore, hms_tables[table].name, column->name);
}

/* Writes the members that are columns of one of Hive's tables. */
static void
write_fields(StringInfo out, Metastore *metastore, HmsTable table, Jsonb *state)
{
	for (const HmsColumn *column = hms_tables[table].columns; column->name; column++)
	{
		const char *json =
			column->field != NULL ? field_json(state, table, column) : NULL;

		if (json != NULL && !is_too_new(metastore, table, column))
			json_write_raw(json_key(out, column->field), json);
	}
}

static const char *
normal_type(const char *type)
{
	const char *spelling = column_type_spelling(type);

	return spelling != NULL ? spelling : type;
}

/* Writes a member that is a list of rows: partition keys, or a function's resources. */
static void
write_list(StringInfo out, Metastore *metastore, HmsTable table, Jsonb *state,
		   const char *key)
{
	json_begin_array(json_key(out, key));
	foreach_ptr(Jsonb, row, state_list(state, key))
	{
		refuse_unknown_members(row, table, NULL);
		if (table == HMS_PARTITION_KEYS)
		{
			row = state_with_text(row, "name",
								  chars_lower_or_null(state_text(row, "name")));
			row = state_with_text(row, "type", normal_type(state_text(row, "type")));
		}
		json_begin_object(out);
		write_fields(out, metastore, table, row);
		json_end_object(out);
	}
	json_end_array(out);
}

/* A table's descriptor is completed as by CREATE TABLE.  A view has no format. */
static Jsonb *
normal_descriptor(Jsonb *state)
{
	Jsonb *sd = state_object(state, "sd");
	const char *location = state_text(sd, "location");
	StorageFields fields = storage_resolve(state_to_storage(sd), location);

	if (!chars_equal(state_text(state, "tableType"), "VIRTUAL_VIEW"))
		state_complete_format(state, &fields);
	storage_fill_unset(&fields);
	field_respell_list(FIELD_COLUMNS, &fields);
	field_respell_list(FIELD_SORT_COLUMNS, &fields);

	/* Skewed values are not read back unless there are skewed columns. */
	if (fields.skew_columns.count == 0)
		fields.nskew_values = fields.nskew_locations = 0;

	/* The arrays are those of a descriptor that nothing else uses. */
	for (int i = 0; i < fields.nskew_values; i++)
		fields.skew_values[i].count = Max(fields.skew_values[i].count, 0);
	for (int i = 0; i < fields.nskew_locations; i++)
		fields.skew_locations[i].values.count =
			Max(fields.skew_locations[i].values.count, 0);
	return state_with_text(storage_to_jsonb(storage_from_fields(&fields, NULL), NULL),
						   "location", location);
}

static Params
with_default(Params params, const char *key, const char *value)
{
	return params_find(params, key) != NULL ? params : params_with(params, key, value);
}

static void
write_table_members(StringInfo out, Metastore *metastore, Jsonb *state)
{
	Params params = state_params(state);

	/*
	 * It is the parameter, not the type, that keeps Hive from deleting the files.
	 * A state without a creation time was written by hand, and may well forget it.
	 */
	if (chars_equal(state_text(state, "tableType"), "EXTERNAL_TABLE") &&
		state_number(state, "createTime", NULL_NUMBER) == NULL_NUMBER)
		params = with_default(params, "EXTERNAL", "TRUE");
	params_write_json(json_key(out, "parameters"), params);
	write_list(out, metastore, HMS_PARTITION_KEYS, state, "partitionKeys");
	if (state_object(state, "sd") != NULL)
		json_write_raw(json_key(out, "sd"), json_from_jsonb(normal_descriptor(state)));
}

Jsonb *
state_normalize(Metastore *metastore, ObjectName name, Jsonb *state)
{
	HmsTable table = object_table(name.kind);
	StringInfo out;

	if (state == NULL)
		return NULL;
	refuse_unknown_members(state, table, other_members[name.kind]);

	/* The names come last.  In a jsonb, they replace those that the state has. */
	out = makeStringInfo();
	json_begin_object(out);
	write_fields(out, metastore, table, state);
	if (name.kind == KIND_DATABASE)
	{
		params_write_json(json_key(out, "parameters"), state_params(state));
		json_write_string(json_key(out, "name"), name.db_name);
		if (metastore_has_column(metastore, "DBS", "CTLG_NAME"))
			json_write_string(json_key(out, "catalogName"), name.catalog_name);
	}
	else
	{
		if (name.kind == KIND_TABLE)
			write_table_members(out, metastore, state);
		else
			write_list(out, metastore, HMS_FUNC_RU, state, "resourceUris");
		json_write_string(json_key(out, "dbName"), name.db_name);
		json_write_string(
			json_key(out, name.kind == KIND_TABLE ? "tableName" : "functionName"),
			name.name);
	}
	json_end_object(out);
	return json_to_jsonb(out->data);
}

bool
state_member_is_lost(Metastore *metastore, HmsTable table, const HmsColumn *column,
					 Jsonb *state)
{
	const char *json;

	if (column->field == NULL || !is_too_new(metastore, table, column))
		return false;

	/* The exceptions are what an older Hive takes for granted. */
	json = field_json(state, table, column);
	return json != NULL && !chars_equal(json, field_json(NULL, table, column)) &&
		   column->link != LINK_BY_NAME &&
		   (strcmp(column->field, "ownerType") != 0 || strcmp(json, "\"USER\"") != 0);
}

void
state_warn_of_loss(WriteSession *session, ObjectName name, Jsonb *state)
{
	HmsTable table = object_table(name.kind);

	for (const HmsColumn *column = hms_tables[table].columns; column->name; column++)
	{
		if (state_member_is_lost(session->metastore, table, column, state) &&
			dict_add_string(session->lost_fields, column->field))
			ereport(
				WARNING, errcode(ERRCODE_WARNING),
				errmsg("the \"%s\" of %s will not be stored", column->field,
					   object_name_label(name)),
				errdetail(
					"This version of the metastore has no column %s.%s.  The same goes for any other %s of the plan.",
					hms_tables[table].name, column->name,
					object_kind_names[name.kind]));
	}
}

Jsonb *
state_with_times(ObjectKind kind, Jsonb *state, int64 now)
{
	char *time = psprintf(INT64_FORMAT, now);

	/* A database need not have one: those that an older Hive made have none. */
	if (kind == KIND_DATABASE || state_member(state, "createTime") != NULL)
		return state;
	if (kind == KIND_TABLE)
		state = state_with(state, "parameters",
						   params_to_jsonb(with_default(state_params(state),
														LAST_DDL_TIME_PARAM, time)));
	return state_with(state, "createTime", json_to_jsonb(time));
}
