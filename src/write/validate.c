/*
 * validate.c
 *	  The values, descriptors and partitions that a metastore cannot take.
 *
 * The metastore's columns would hold nearly any text.  Hive checks more before it
 * stores an object, and cannot use one that got past those checks.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/chars.h"
#include "hive/table_kind.h"
#include "hive/value.h"
#include "write/partitions.h"

void
refusal_raise(const Refusal *refusal)
{
	if (refusal != NULL)
		ereport(ERROR, errcode(refusal->sqlstate),
				errmsg_internal("%s", refusal->message),
				refusal->detail != NULL ? errdetail_internal("%s", refusal->detail) : 0,
				refusal->hint != NULL ? errhint("%s", refusal->hint) : 0);
}

const char *
refusal_note(const Refusal *refusal)
{
	if (refusal == NULL)
		return NULL;
	return psprintf("The writer would refuse it: %s.%s%s", refusal->message,
					refusal->detail != NULL ? " " : "",
					refusal->detail != NULL ? refusal->detail : "");
}

const char *
refusal_note_for_drop(const Refusal *refusal)
{
	if (refusal == NULL)
		return NULL;
	return psprintf("An undo could not add it again. %s", refusal_note(refusal));
}

static const Refusal *
copy_refusal(Refusal refusal)
{
	return memcpy(palloc(sizeof(Refusal)), &refusal, sizeof(Refusal));
}

void
note_refusal(Validator *validator, Refusal refusal)
{
	if (validator->refusal == NULL)
		validator->refusal = copy_refusal(refusal);
}

/*
 * Values
 */

/* NULL if this metastore lacks the column. */
static const ColumnDescription *
find_column(Validator *validator, HmsTable table, const char *name)
{
	const ColumnDescription **column =
		&validator->columns[table][hms_column(table, name) - hms_tables[table].columns];

	if (*column == NULL)
		*column = metastore_describe_column(validator->metastore,
											hms_tables[table].name, name, true);
	return *column;
}

/* The server would not always object to long text: it cuts off excess spaces. */
void
check_text(Validator *validator, HmsTable table, const char *column, const char *text)
{
	const ColumnDescription *described;
	const char *reason;

	CHECK_FOR_INTERRUPTS();
	if (text == NULL || validator->refusal != NULL)
		return;
	described = find_column(validator, table, column);
	if (described == NULL)
		note_refusal(
			validator,
			(Refusal){
				ERRCODE_FEATURE_NOT_SUPPORTED,
				psprintf("this version of the metastore has no column %s.%s",
						 hms_tables[table].name, column),
				psprintf("The value \"%s\" would be lost.", chars_excerpt(text))});
	else if (strlen(text) > (size_t) described->width &&
			 pg_mbstrlen(text) > described->width)
		note_refusal(
			validator,
			(Refusal){ERRCODE_STRING_DATA_RIGHT_TRUNCATION,
					  psprintf("value is too long for the metastore's column %s.%s",
							   hms_tables[table].name, column),
					  psprintf("\"%s\" has %d characters, and the limit is %d.",
							   chars_excerpt(text), pg_mbstrlen(text),
							   described->width)});
	else if (described->refusal != NULL &&
			 (reason = described->refusal(described, text)) != NULL)
		note_refusal(
			validator,
			(Refusal){ERRCODE_DATA_EXCEPTION,
					  psprintf("the metastore's column %s.%s cannot hold \"%s\"",
							   hms_tables[table].name, column, chars_excerpt(text)),
					  reason});
}

/* For a column that older versions lack, and in which 0 means that it is not set. */
static void
check_optional_number(Validator *validator, HmsTable table, const char *column,
					  int64 number)
{
	if (number != 0)
		check_text(validator, table, column, psprintf(INT64_FORMAT, number));
}

static void
check_strings(Validator *validator, HmsTable table, const char *column, Strings strings)
{
	for (int i = 0; i < strings.count; i++)
		check_text(validator, table, column, strings.items[i]);
}

void
check_params(Validator *validator, HmsTable table, Params params)
{
	const ColumnDescription *column =
		params.count > 1 ? find_column(validator, table, "PARAM_KEY") : NULL;
	Dict *keys = column != NULL && column->ignores_case ? dict_create() : NULL;

	for (int i = 0; i < params.count; i++)
	{
		const char *key = params.items[i].key;

		check_text(validator, table, "PARAM_KEY", key);
		check_text(validator, table, "PARAM_VALUE", params.items[i].value);
		if (keys != NULL && !dict_add_string(keys, chars_lower(key)))
			note_refusal(
				validator,
				(Refusal){
					ERRCODE_UNIQUE_VIOLATION,
					psprintf(
						"the metastore cannot tell parameter \"%s\" from one in another letter case",
						chars_excerpt(key))});
	}
}

/* Hive stores absolute locations.  Readers would not agree on a relative one. */
void
check_absolute(Validator *validator, const char *location)
{
	const char *slash = location != NULL ? strchr(location, '/') : NULL;

	if (location != NULL && (slash == NULL || (slash != location && slash[-1] != ':')))
		note_refusal(
			validator,
			(Refusal){
				ERRCODE_INVALID_PARAMETER_VALUE,
				psprintf("location \"%s\" is not absolute", chars_excerpt(location)),
				.hint = "Give it in full, as in \"s3a://bucket/path\"."});
}

/*
 * Descriptors
 */

void
check_column_type(Validator *validator, const char *column, const char *type)
{
	if (column_type_spelling(type) == NULL)
		note_refusal(
			validator,
			(Refusal){
				ERRCODE_INVALID_PARAMETER_VALUE,
				psprintf("column \"%s\" has the type \"%s\", which Hive does not know",
						 chars_excerpt(column), chars_excerpt(type)),
				.hint = HIVE_TYPES_HINT
				" They nest in array<T>, map<K,V>, struct<name:T,...> and uniontype<T,...>. A field's name has letters, digits, blanks, \"_\", \".\" and \"$\"."});
}

static void
check_columns(Validator *validator, const StorageFields *fields)
{
	Dict *names = dict_create();

	for (int i = 0; i < fields->ncolumns && validator->refusal == NULL; i++)
	{
		const Column *column = &fields->columns[i];
		const char *name = chars_lower_or_null(column->name);

		if (name == NULL || name[0] == '\0' || column->type == NULL)
		{
			note_refusal(
				validator,
				(Refusal){
					ERRCODE_INVALID_COLUMN_DEFINITION,
					psprintf(
						"column %d of the storage descriptor lacks a name or a type",
						i + 1)});
			return;
		}
		if (!dict_add_string(names, name))
			note_refusal(
				validator,
				(Refusal){
					ERRCODE_DUPLICATE_COLUMN,
					psprintf("the storage descriptor has column \"%s\" more than once",
							 chars_excerpt(name))});
		check_column_type(validator, name, column->type);
		check_text(validator, HMS_COLUMNS_V2, "COLUMN_NAME", name);
		check_text(validator, HMS_COLUMNS_V2, "TYPE_NAME",
				   column_type_spelling(column->type));
		check_text(validator, HMS_COLUMNS_V2, "COMMENT", column->comment);
	}
}

/* Checks the lengths of all text in a descriptor's field, but for its columns. */
static void
check_field(Validator *validator, const SdField *field, const void *base)
{
	if (field->type == HOLDS_TEXT && field->column != NULL)
		check_text(validator, field->table, field->column,
				   field_as(const char *, field, base));
	else if (field->type == HOLDS_INT && field->since_hive_3)
		check_optional_number(validator, field->table, field->column,
							  field_as(int32, field, base));
	else if (field_id(field) == FIELD_TUPLE || field_id(field) == FIELD_ENTRY_VALUES)
		check_strings(validator, HMS_SKEWED_STRING_LIST_VALUES, "STRING_LIST_VALUE",
					  field_as(Strings, field, base));
	else if (field->type == HOLDS_STRINGS)
		check_strings(validator, field->table, field->column,
					  field_as(Strings, field, base));
	else if (field->type == HOLDS_PARAMS)
		check_params(validator, field->table, field_as(Params, field, base));
	else if (field->type == HOLDS_STRUCT)
	{
		foreach_member(member, field)
			check_field(validator, member, base);
	}
	else if (field->type >= HOLDS_STRUCTS && field_id(field) != FIELD_COLUMNS)
	{
		for (int i = 0; i < field_count(field, base); i++)
		{
			foreach_member(member, field)
				check_field(validator, member, field_item(field, base, i));
		}
	}
}

void
check_storage(Validator *validator, const StorageFields *before,
			  const StorageFields *after)
{
	if (before == NULL || !field_equal(FIELD_COLUMNS, before, after, COMPARE_AS_STORED))
		check_columns(validator, after);
	check_field(validator, &sd_fields[FIELD_DESCRIPTOR], after);
}

/*
 * Partitions
 */

static char *
key_list(const TableInfo *table)
{
	StringInfo list = makeStringInfo();

	for (int i = 0; i < table->nkeys; i++)
		appendStringInfo(list, "%s%s", i > 0 ? ", " : "", table->key_names[i]);
	return list->data;
}

static void
refuse_table(Validator *validator, const TableInfo *table, int sqlstate,
			 const char *reason)
{
	note_refusal(validator,
				 (Refusal){sqlstate,
						   psprintf("cannot write \"%s\": %s", table_info_label(table),
									table_refusal_summary(reason)),
						   reason});
}

static void
check_has_location(Validator *validator, const TableInfo *table, const char *location)
{
	if (location == NULL || location[0] == '\0')
		refuse_table(validator, table, ERRCODE_WRONG_OBJECT_TYPE,
					 "It has no location, which only a view may lack.");
}

const Refusal *
validate_table_location(const TableInfo *table, const char *location)
{
	Validator validator = {0};

	check_has_location(&validator, table, location);
	check_absolute(&validator, location);
	return validator.refusal;
}

const Refusal *
validate_partitioned_table(Validator *validator, const MetastoreTable *table,
						   const TableInfo *source, bool in_plan)
{
	const TableInfo *info = &table->info;
	TableKinds stored = table_kinds(info, table->table_type);
	TableKinds given = table_kinds(source, NULL);

	/*
	 * A copy carries whatever partitions another engine's table has, and each
	 * partition's own grants.  Its specs then say what the table is, unlike those of a
	 * plan from before the table was converted.
	 */
	TableKinds carried = in_plan
							 ? stored & given &
								   (TABLE_IS_OPEN_FORMAT | TABLE_IS_KUDU |
									TABLE_IS_NON_NATIVE | TABLE_HAS_PARTITION_GRANTS)
							 : 0;
	const char *reason = table_refusal((stored | given) & ~carried, USE_WRITE);

	validator->refusal = NULL;
	if (reason != NULL)
		refuse_table(validator, info, table_refusal_sqlstate(stored), reason);
	check_has_location(validator, info, info->root);
	if (info->nkeys == 0)
		refuse_table(validator, info, ERRCODE_WRONG_OBJECT_TYPE,
					 "It is not partitioned: it has no partition keys.");

	/* The keys' types may differ, since Hive does not check values against them. */
	if (!strings_equal((Strings){info->nkeys, info->key_names},
					   (Strings){source->nkeys, source->key_names}))
		note_refusal(
			validator,
			(Refusal){
				ERRCODE_INVALID_PARAMETER_VALUE,
				psprintf("the spec's partition keys are not those of table \"%s\"",
						 table_info_label(info)),
				psprintf("The spec has (%s), and the table (%s).", key_list(source),
						 key_list(info)),
				"Make the partitions from table_template()."});

	if ((stored & ~carried & TABLE_HAS_PARTITION_GRANTS) &&
		(has_row(validator->metastore, "TBL_PRIVS", "{TBL_PRIVS.TBL_ID} = $1",
				 table->table_id) ||
		 has_row(validator->metastore, "TBL_COL_PRIVS", "{TBL_COL_PRIVS.TBL_ID} = $1",
				 table->table_id)))
		refuse_table(validator, info, ERRCODE_FEATURE_NOT_SUPPORTED,
					 table_refusal(TABLE_HAS_PARTITION_GRANTS, USE_MAINTAIN));
	return validator->refusal;
}

static void
check_name(Validator *validator, const TableInfo *table, const Partition *partition)
{
	const char *name = name_make(table->key_names, partition->values, table->nkeys);

	if (strcmp(name, partition->name) != 0)
		note_refusal(validator, (Refusal){ERRCODE_INVALID_PARAMETER_VALUE,
										  "partition's name does not match its values",
										  psprintf("Hive would look for it as \"%s\".",
												   chars_excerpt(name))});
	check_text(validator, HMS_PARTITIONS, "PART_NAME", name);
	check_strings(validator, HMS_PARTITION_KEY_VALS, "PART_KEY_VAL",
				  (Strings){table->nkeys, partition->values});
}

static void
check_time(Validator *validator, int64 seconds)
{
	if (seconds < PG_INT32_MIN || seconds > PG_INT32_MAX)
		note_refusal(validator,
					 (Refusal){ERRCODE_DATETIME_VALUE_OUT_OF_RANGE,
							   psprintf("time is out of range for Hive: " INT64_FORMAT
										" seconds since 1970",
										seconds),
							   "Hive's times have 32 bits, and end in January 2038."});
}

/* model has a column list that is stored already, and that the partition may share. */
static void
check_partition_storage(Validator *validator, const Storage *model,
						const Storage *storage, const char *location)
{
	StorageFields fields = storage_complete(storage, model, location);
	uint64 id = storage != NULL ? storage->id : 0;
	uint64 *valid = &validator->valid_columns[id % VALIDATOR_CACHE_SIZE];

	/* Parsing the types is the slow part, and partitions have few distinct lists. */
	if (storage == NULL || *valid == id)
		check_storage(validator, &fields, &fields);
	else
		check_storage(validator, model != NULL ? &model->fields : NULL, &fields);
	if (validator->refusal == NULL)
		*valid = id;
}

const Refusal *
validate_partition(Validator *validator, const TableInfo *table,
				   const Storage *inherited, const Partition *before,
				   const Partition *after)
{
	const char *location = after->location;
	bool moves = before == NULL || !chars_equal(before->location, location);

	validator->refusal = NULL;
	if (before == NULL)
	{
		location = partition_location(table, after);
		check_name(validator, table, after);
	}
	check_time(validator, after->create_time);
	check_time(validator, after->last_access_time);
	check_optional_number(validator, HMS_PARTITIONS, "WRITE_ID",
						  Max(after->write_id, 0));
	if (before == NULL || before->params.items != after->params.items)
		check_params(validator, HMS_PARTITION_PARAMS, after->params);
	if (moves)
	{
		check_absolute(validator, location);
		check_text(validator, HMS_SDS, "LOCATION", location);
	}
	if (before == NULL || !storage_is_unchanged(before->storage, before->location,
												after->storage, location))
		check_partition_storage(
			validator,
			before != NULL && before->storage != NULL ? before->storage : inherited,
			after->storage, location);
	return validator->refusal;
}

/* Replication copies just the files that an event lists, and ours list none. */
const Refusal *
validate_logged_add(const char *db_name, Jsonb *database)
{
	const char *policies = params_get(state_params(database), REPLICATION_PARAM);

	if (policies == NULL || policies[0] == '\0')
		return NULL;
	return copy_refusal((Refusal){
		ERRCODE_FEATURE_NOT_SUPPORTED,
		psprintf("cannot add to database \"%s\": it is a replication source",
				 chars_excerpt(db_name)),
		psprintf(
			"Its parameter " REPLICATION_PARAM
			" is \"%s\". The events would list no files, so the replica would get no data.",
			chars_excerpt(policies)),
		"Run the output of partition_spec_to_ddl() or change_to_ddl() in Hive."});
}
