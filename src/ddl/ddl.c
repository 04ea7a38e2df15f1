/*
 * ddl.c
 *	  The statements for a step of a plan, for a spec, and for a move.
 *
 * All three are built from the same statements, under the same rules.  This file
 * has those for partitions, and object_ddl.c those for other objects.
 *
 * A statement can express only a partition's values and location, and the engines
 * alter even those in some cases.  Each such case is a "flaw".  In a script for one
 * engine, a flaw makes a comment of the statement.  The export of a spec does not
 * know its engine, so there most flaws are warnings.
 */
#include "postgres.h"

#include "base/chars.h"
#include "base/queue.h"
#include "ddl/script.h"
#include "read/read.h"

#define PARTITIONS_PER_STATEMENT 100

#define DDL_FIELDS (PARTITION_VALUES | PARTITION_LOCATION | PARTITION_STORAGE)

typedef enum Flaw
{
	FLAW_VALUES,
	FLAW_PATTERN,
	FLAW_DEFAULT,
	FLAW_STORAGE,
	FLAW_SKEW_MAP,
	FLAW_NEEDS_HIVE,
	FLAW_NO_LOCATION
} Flaw;

#define NUM_FLAWS (FLAW_NO_LOCATION + 1)

static const struct
{
	const char *message; /* to be followed by the partitions */
	const char *reason;
	const char *hint;
} flaws[NUM_FLAWS] = {
	[FLAW_VALUES] =
		{"DDL cannot express the values of", NULL,
		 "Run the statements in Spark with spark.sql.legacy.skipTypeValidationOnAlterPartition=true."},
	[FLAW_PATTERN] =
		{"Spark may drop other partitions along with",
		 "Spark reads a value as a pattern, and may drop other partitions.",
		 "Run the statements in Hive."},
	[FLAW_DEFAULT] = {"Hive will refuse to add",
					  "Hive refuses to add the default partition.",
					  "Run the statements in Spark, or use add_partitions()."},
	[FLAW_STORAGE] =
		{"DDL cannot express the storage of",
		 "The partition would get its table's storage, and not its own.",
		 "add_partitions() and partition_spec_to_thrift() keep the storage."},
	[FLAW_SKEW_MAP] =
		{"DDL does not move the skew directories of",
		 "SET LOCATION leaves the recorded directories of skewed values as they are.",
		 "Move it with relocation_changes() and plan_to_ddl(), or with alter_partitions()."},
	[FLAW_NEEDS_HIVE] = {"only Hive can safely move", SPARK_ERASES,
						 "Run the statements in Hive."},
	[FLAW_NO_LOCATION] = {"there is no location to set for", "No statement is written.",
						  NULL},
};

/* The lines for a plan or a spec. */
typedef struct DdlStream
{
	RowStream stream;
	Queue queue; /* of DdlLines */
	DdlPlan plan;
	int steps_done;
	Dict *still_managed; /* the tables that Spark has failed to make external */
	Dict *disowned;		 /* those that a step has kept from deleting their files */
	MemoryContext step_context;
	MemoryContext scratch; /* reset after each partition is checked */
	StringInfo buffer;	   /* for the same checks */
	int batch_size;
	int64 warnings[NUM_FLAWS];

	/* The current step, or the spec. */
	Script script;
	ChangeAction action;	  /* for a spec, an alter only sets locations */
	const Storage *inherited; /* what ADD PARTITION gives; NULL if unknown */
	bool has_typed_key;		  /* that is no string */
	Statement opening;		  /* of each of its statements */
	PartitionSource *source;  /* NULL at its end */
	Comparison *altered;	  /* in place of the source, for a step that alters */
} DdlStream;

/*
 * What the engines make of a key's value; NULL if they can make nothing of it.
 * Where they differ, it is the answer of one that changes the value.
 */
static const char *
convert_value(const char *type_name, const char *value)
{
	HiveType type = hive_type_parse(type_name);
	const char *converted =
		type.kind == HIVE_STRING ? value : hive_type_respell(type, value);

	/* Spark prints every digit of a decimal's scale; Hive drops closing zeros. */
	if (type.kind == HIVE_DECIMAL && chars_equal(converted, value))
		return hive_decimal_text(hive_decimal_from_text(value), type.scale);
	return converted;
}

/*
 * Both engines convert a value to its key's type and print it again, so '010'
 * becomes '10' and the clause names another partition.  Returns a sentence about
 * such a value, or NULL.  *fails is set if a value is not of its type at all.
 */
static const char *
values_refusal(const TableInfo *table, const Partition *partition, bool *fails)
{
	const char *refusal = NULL;

	for (int i = 0; i < table->nkeys; i++)
	{
		const char *value = name_value_or_null(partition->values[i]);
		const char *converted =
			value != NULL ? convert_value(table->key_types[i], value) : NULL;

		if (chars_equal(value, converted))
			continue;
		if (converted == NULL)
		{
			*fails = true;
			return psprintf("Hive and Spark refuse \"%s\" as a value of type %s.",
							chars_excerpt(value), table->key_types[i]);
		}
		refuse(
			&refusal,
			psprintf(
				"Hive or Spark reads the %s \"%s\" as \"%s\", which names another partition.",
				table->key_types[i], chars_excerpt(value), chars_excerpt(converted)));
	}
	return refusal;
}

/* Why a statement might hit another partition than the one of this name. */
static const char *
name_refusal(const TableInfo *table, const Partition *partition, StringInfo buffer)
{
	resetStringInfo(buffer);
	name_append(buffer, table->key_names, partition->values, table->nkeys);
	return strcmp(partition->name, buffer->data) != 0
			   ? "The partition's name does not match its values."
			   : NULL;
}

/*
 * Hive converts each value to its key's type before it compares, so the statement for
 * n=1 also drops its "twin" n=01.  A step does not show the partitions that it leaves,
 * and it may have been edited or be an undo.  Nor does it show whether the engine could
 * carry out an earlier step on its table.  So we look at the "live" table.
 */

/* The name under which the engine compares a partition.  An invalid value is NULL. */
static char *
converted_name(const TableInfo *table, const char *name, HiveEngine engine)
{
	NameLevel levels[MAX_PARTITION_KEYS];
	const char *values[MAX_PARTITION_KEYS];

	if (name_parse(name, levels) != table->nkeys)
		return pstrdup(name);
	for (int key = 0; key < table->nkeys; key++)
	{
		HiveType type = hive_type_parse(table->key_types[key]);
		HiveValue value;

		values[key] = levels[key].value;
		if (values[key] == NULL || type.kind == HIVE_OPAQUE)
			continue;
		value = hive_parse(type, hive_string(values[key]), engine);
		values[key] = value.state == VALUE_KNOWN ? hive_print(type, value).text : NULL;
	}
	return name_make(table->key_names, values, table->nkeys);
}

/* Leaves *live as it is if the table cannot be read. */
static void
read_table(LiveTable *live, Metastore *metastore, const TableInfo *table,
		   bool wants_twins)
{
	CatalogScan scan;
	const Partition *partition;
	MemoryContext scratch;

	if (metastore_find_member(
			metastore, HMS_TBLS,
			metastore_find_database(metastore, table->catalog_name, table->db_name),
			table->table_name) == NULL_NUMBER)
		return;
	catalog_scan_begin(&scan, metastore, table->catalog_name, table->db_name,
					   table->table_name, TABLE_SUMMARY);
	catalog_scan_next_table(&scan);
	live->exists = true;
	live->owns_data =
		(table_kinds(&scan.table->info, scan.table->table_type) & TABLE_OWNS_DATA) != 0;
	live->is_managed = !params_match(scan.table->info.params, "EXTERNAL", "true");
	if (!wants_twins)
		return;

	live->twins = dict_create();
	catalog_scan_begin_partitions(&scan, PARTITION_NAME_ONLY);
	scratch = scratch_begin();
	while ((partition = catalog_scan_next_partition(&scan)) != NULL)
	{
		const char *name = converted_name(table, partition->name, live->engine);

		if (strcmp(name, partition->name) != 0)
			dict_add_string(live->twins, name);
		MemoryContextReset(scratch);
	}
	scratch_end(scratch);
}

/* Does nothing if that table was read last. */
static void
live_table_read(LiveTable *live, const char *schema, const TableInfo *table,
				bool for_spark, bool wants_twins)
{
	char *label = psprintf("%d%d/%s/%s", for_spark, wants_twins,
						   schema != NULL ? schema : "", table_info_label(table));
	MemoryContext caller;
	Metastore *metastore;

	if (chars_equal(label, live->label))
		return;
	if (live->context != NULL)
		MemoryContextDelete(live->context);
	caller = MemoryContextSwitchTo(GetMemoryChunkContext(live));
	*live = (LiveTable){scratch_begin(), .engine = ENGINE_HIVE4};
	if ((metastore = metastore_open_if_readable(schema)) != NULL)
	{
		if (!for_spark && metastore_hive_version(metastore) < 3)
			live->engine = ENGINE_HIVE2;
		read_table(live, metastore, table, wants_twins);
	}
	live->label = pstrdup(label);
	MemoryContextSwitchTo(caller);
}

static const char *
twin_refusal(const LiveTable *live, const TableInfo *table, const char *name)
{
	if (live->twins == NULL)
		return "The metastore does not show whether another partition spells these values differently, and would be dropped too.";
	if (dict_has_string(live->twins, name) ||
		strcmp(converted_name(table, name, live->engine), name) != 0)
		return "Hive may read another partition's values as equal to these, and drop that too.";
	return NULL;
}

/* With characters NULL, this looks for the default partition's value. */
static bool
any_value_has(const TableInfo *table, const Partition *partition,
			  const char *characters)
{
	for (int key = 0; key < table->nkeys; key++)
	{
		const char *value = partition->values[key];

		if (characters == NULL ? value == NULL
							   : value != NULL && strpbrk(value, characters) != NULL)
			return true;
	}
	return false;
}

/*
 * Would an added partition be left with the wrong storage?  A step follows ADD
 * PARTITION with more statements, but none of them sets the format or the buckets.
 */
static bool
loses_storage(const DdlStream *ddl, const Storage *own)
{
	const Storage *table = ddl->inherited;

	if (own == NULL || table == NULL)
		return false;
	if (ddl->script.engine == FOR_EITHER)
		return !storage_equivalent(own, table);
	return !chars_equal(own->fields.input_format, table->fields.input_format) ||
		   !chars_equal(own->fields.serde.library, table->fields.serde.library) ||
		   Max(own->fields.num_buckets, 0) != Max(table->fields.num_buckets, 0);
}

static bool
has_location(const Partition *partition)
{
	return partition->location != NULL && partition->location[0] != '\0';
}

/*
 * Notes a flaw of the script's partition, and returns the refusal that it calls for in
 * a step.  A spec gets a warning of the first at once, since the caller may stop early.
 */
static const char *
note_flaw(DdlStream *ddl, Flaw flaw, const char *reason)
{
	reason = reason != NULL ? reason : flaws[flaw].reason;
	if (ddl->script.engine != FOR_EITHER)
		return reason;
	if (ddl->warnings[flaw]++ == 0)
		ereport(WARNING,
				errmsg("%s partition \"%s\"", flaws[flaw].message,
					   ddl->script.partition->name),
				errdetail_internal("%s", reason),
				flaws[flaw].hint != NULL ? errhint("%s", flaws[flaw].hint) : 0);

	/* These lose the skew map in any engine, or the buckets in the likely one. */
	return flaw == FLAW_SKEW_MAP ||
				   (flaw == FLAW_NEEDS_HIVE && script_suggests_spark(&ddl->script))
			   ? reason
			   : NULL;
}

/* Looks for flaws in the script's partition.  Returns why it must be a comment. */
static const char *
check_partition(DdlStream *ddl)
{
	const Script *script = &ddl->script;
	const TableInfo *table = script->table;
	const Partition *partition = script->partition;
	const Storage *own = ddl->action != ACTION_DROP ? partition->storage : NULL;
	const char *refusal = script->refusal;

	/* A spec's add harms no other partition; Spark can be told to keep spellings. */
	bool must_be_exact = ddl->action != ACTION_ADD || script->engine != FOR_EITHER;
	const char *misread =
		must_be_exact ? name_refusal(table, partition, ddl->buffer) : NULL;

	if (misread == NULL && ddl->has_typed_key)
		misread = values_refusal(table, partition, &must_be_exact);
	if (misread != NULL)
		note_flaw(ddl, FLAW_VALUES, misread);
	if (must_be_exact)
		refuse(&refusal, misread);

	if (ddl->action == ACTION_ADD)
	{
		if (script->engine != FOR_SPARK && any_value_has(table, partition, NULL))
			refuse(&refusal, note_flaw(ddl, FLAW_DEFAULT, NULL));
		if (loses_storage(ddl, own))
			refuse(&refusal, note_flaw(ddl, FLAW_STORAGE, NULL));
	}
	else if (ddl->action == ACTION_DROP)
	{
		if (script->engine != FOR_HIVE &&
			any_value_has(table, partition, ".*+?|^$\\()[]{}"))
			refuse(&refusal, note_flaw(ddl, FLAW_PATTERN, NULL));
		if (ddl->has_typed_key && script->engine != FOR_EITHER)
			refuse(&refusal, twin_refusal(ddl->plan.live, table, partition->name));
	}
	else if (!has_location(partition))
		note_flaw(ddl, FLAW_NO_LOCATION, NULL);
	else if (own != NULL && own->fields.nskew_locations > 0)
		refuse(&refusal, note_flaw(ddl, FLAW_SKEW_MAP, NULL));
	else if (own != NULL && script_needs_hive(script, &own->fields))
		refuse(&refusal, note_flaw(ddl, FLAW_NEEDS_HIVE, NULL));
	return refusal;
}

static void
alter_partition(Script script, const Partition *old, const Partition *new)
{
	bool fails;

	script.partition = new;
	refuse(&script.refusal, name_refusal(script.table, new, makeStringInfo()));
	refuse(&script.refusal, values_refusal(script.table, new, &fails));
	script_alter_storage(script, old->location,
						 storage_resolve(old->storage, old->location), new->location,
						 storage_resolve(new->storage, new->location));
	script.refusal = "No statement changes a partition's parameters.";
	script_alter_params(script, "parameter", "...", old->params, new->params);
}

/* Hive 2.3 alters a partition in the current database, whatever the statement says. */
static void
use_database(Script script)
{
	script.name = script.refusal = NULL;
	if (script.engine == FOR_HIVE)
		script_add(script, statement_begin(script, "USE"));
}

/* Gives an added partition what it does not inherit, such as its skew directories. */
static void
complete_partition(const DdlStream *ddl, List **lines)
{
	Script script = ddl->script;
	const Storage *own = script.partition->storage;
	const char *location = script.partition->location;

	script.lines = lines;
	if (ddl->inherited != NULL && own != NULL &&
		!storage_identical(ddl->inherited, own))
		script_alter_storage(script, location,
							 storage_resolve(ddl->inherited, location), location,
							 storage_resolve(own, location));
}

/* Adds the script's partition to the statement, and begins that if it has no text. */
static void
append_clause(const DdlStream *ddl, Statement *statement)
{
	const Partition *partition = ddl->script.partition;
	const char *separator = ddl->action == ACTION_DROP ? ", " : " ";

	if (statement->text.data == NULL)
	{
		*statement = (Statement){.refusal = ddl->opening.refusal};
		initStringInfo(&statement->text);
		separator = ddl->opening.text.data;
	}
	append_partition(statement, separator, ddl->script.table, partition);
	if (ddl->action != ACTION_DROP && has_location(partition))
		append_string(statement,
					  ddl->action == ACTION_ADD ? " LOCATION " : " SET LOCATION ",
					  partition->location);
}

/* The next partitions share a statement, but each refused one has a comment. */
static void
write_batch(DdlStream *ddl)
{
	Script *script = &ddl->script;
	Statement shared = {0};
	List *afterwards = NIL;

	for (int i = 0; i < ddl->batch_size &&
					(script->partition = ddl->source->next(ddl->source)) != NULL;
		 i++)
	{
		Statement alone = {0};
		const char *refusal;

		MemoryContextSwitchTo(ddl->scratch);
		refusal = check_partition(ddl);
		MemoryContextSwitchTo(ddl->queue.context);
		if (ddl->action != ACTION_ALTER || has_location(script->partition))
			append_clause(ddl, refusal != NULL ? &alone : &shared);
		if (alone.text.data != NULL)
			script_add(*script, (Statement){alone.text, refusal});
		else if (ddl->action == ACTION_ADD && script->engine != FOR_EITHER)
			complete_partition(ddl, &afterwards);
		MemoryContextReset(ddl->scratch);
	}
	if (shared.text.data != NULL)
		script_add(*script, shared);
	if (afterwards != NIL)
		use_database(*script);
	queue_add_all(&ddl->queue, afterwards);
	if (script->partition == NULL)
		ddl->source = NULL;
}

/* Alters the next partition that differs. */
static void
write_alter(DdlStream *ddl)
{
	const Partition *old;
	const Partition *new;

	if (compare_next(ddl->altered, &old, &new) == 0)
		ddl->altered = NULL;
	else if (old != NULL && new != NULL)
		alter_partition(ddl->script, old, new);
	else
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("partition \"%s\" is on only one side of an alter",
					   old != NULL ? old->name : new->name));
}

/* A statement would reach the namesake in the default catalog. */
static const char *
catalog_refusal(const char *catalog_name)
{
	return strcmp(catalog_name, DEFAULT_CATALOG) != 0
			   ? psprintf("No statement can name the catalog \"%s\".", catalog_name)
			   : NULL;
}

static bool
has_typed_key(const TableInfo *table)
{
	for (int key = 0; key < table->nkeys; key++)
		if (hive_type_parse(table->key_types[key]).kind != HIVE_STRING)
			return true;
	return false;
}

/* Prepares for statements on the partitions of the script's table. */
static void
prepare_batches(DdlStream *ddl, ChangeAction action, const Storage *table_storage)
{
	static const char *const clauses[] = {[ACTION_ADD] = "ADD IF NOT EXISTS ",
										  [ACTION_ALTER] = "",
										  [ACTION_DROP] = "DROP IF EXISTS "};

	ddl->action = action;
	ddl->inherited = storage_for_new_partition(table_storage);
	ddl->opening = statement_begin_alter(ddl->script, clauses[action]);
	ddl->has_typed_key = has_typed_key(ddl->script.table);
}

/* Since the plan was made, the table may have come to own its files. */
static void
check_live_owner(DdlStream *ddl, const TableInfo *table)
{
	if (!ddl->plan.delete_files && ddl->plan.live->owns_data &&
		!dict_has_string(ddl->disowned, table_info_label(table)))
		refuse(&ddl->script.refusal, MAY_DELETE_FILES);
}

/* Starts on a step's partitions, or returns why the whole step is left out. */
static const char *
begin_partitions(DdlStream *ddl, const CatalogChange *change)
{
	Spec *spec = spec_open(change_spec(change));
	const TableInfo *table = spec_table(spec);
	const char *label = table_info_label(table);
	bool for_spark = ddl->script.engine == FOR_SPARK;
	bool must_be_external =
		for_spark && params_match(table->params, "EXTERNAL", "true");
	StorageFields own = storage_resolve(table->storage, table->root);
	bool drops = change->action == ACTION_DROP;

	if (drops || must_be_external)
		live_table_read(ddl->plan.live, change->metastore, table, for_spark,
						drops && has_typed_key(table));

	/* A spec that was built from rows lacks the parameters that would tell. */
	if (drops && table->params.count <= 0 && ddl->plan.live->exists &&
		!ddl->plan.live->owns_data)
		ddl->script.delete_files = true;
	script_set_table(&ddl->script, table, NULL, drops);
	if (drops)
		check_live_owner(ddl, table);
	prepare_batches(ddl, change->action,
					table->storage != NULL ? storage_from_fields(&own, NULL) : NULL);

	/* The step would give a managed table files to delete, or would delete them. */
	if ((must_be_external && ddl->plan.live->is_managed) ||
		dict_has_string(ddl->still_managed, label))
		return psprintf("Skipped %s: Spark cannot make the table external first.",
						label);

	if (change->action != ACTION_ALTER)
	{
		ddl->source = spec_scan(spec, NULL, DDL_FIELDS);
		return NULL;
	}
	use_database(ddl->script);
	ddl->altered =
		compare_open(spec_scan(spec_open(change->old_spec), NULL, PARTITION_ALL),
					 spec_scan(spec, NULL, PARTITION_ALL),
					 CHANGE_BIT(CHANGE_LOCATION) | CHANGE_BIT(CHANGE_STORAGE) |
						 CHANGE_BIT(CHANGE_PARAMETERS));
	return NULL;
}

static void
write_object(DdlStream *ddl, const CatalogChange *step)
{
	TableInfo table = {step->catalog_name, step->db_name, step->table_name};
	TableKinds old = table_kinds_of_state(step->old_state);

	if (step->kind == KIND_TABLE && step->action == ACTION_DROP &&
		!(old & TABLE_IS_VIEW))
	{
		live_table_read(ddl->plan.live, step->metastore, &table,
						ddl->script.engine == FOR_SPARK, false);
		check_live_owner(ddl, &table);
	}
	script_change_object(ddl->script, step);
	if (step->kind != KIND_TABLE || step->action != ACTION_ALTER)
		return;
	if (ddl->script.engine == FOR_SPARK &&
		!params_match(state_params(step->old_state), "EXTERNAL", "true") &&
		params_match(state_params(step->new_state), "EXTERNAL", "true"))
		dict_add_string(ddl->still_managed, table_info_label(&table));
	else if (old & ~table_kinds_of_state(step->new_state) & TABLE_OWNS_DATA)
		dict_add_string(ddl->disowned, table_info_label(&table));
}

static void
begin_step(DdlStream *ddl, CatalogChange step)
{
	const char *name =
		psprintf("%s%s%s", step.db_name ? step.db_name : "", step.table_name ? "." : "",
				 step.table_name ? step.table_name : "");
	const char *refusal = step.action == ACTION_SKIP
							  ? psprintf("Skipped %s%s%s", name, step.note ? ": " : "",
										 step.note ? step.note : "")
							  : catalog_refusal(step.catalog_name);

	ddl->script = (Script){&ddl->queue.items, ddl->script.engine, step.db_name,
						   step.table_name, .delete_files = ddl->plan.delete_files};
	if (refusal == NULL && step.kind == KIND_PARTITIONS)
		refusal = begin_partitions(ddl, &step);
	else if (refusal == NULL)
		write_object(ddl, &step);
	if (refusal != NULL)
		script_add(ddl->script, (Statement){.refusal = refusal});
}

static bool
refill(void *state)
{
	DdlStream *ddl = state;

	if (ddl->source != NULL)
		write_batch(ddl);
	else if (ddl->altered != NULL)
		write_alter(ddl);
	else if (ddl->steps_done < ddl->plan.count)
	{
		MemoryContextReset(ddl->step_context);
		MemoryContextSwitchTo(ddl->step_context);
		begin_step(ddl, ddl->plan.read_step(ddl->plan.steps, ddl->steps_done++));
	}
	else
	{
		for (Flaw flaw = 0; flaw < NUM_FLAWS; flaw++)
		{
			if (ddl->warnings[flaw] > 1)
				ereport(WARNING,
						errmsg("%s %lld partitions in all", flaws[flaw].message,
							   (long long) ddl->warnings[flaw]));
		}
		return false;
	}
	return true;
}

static bool
next_line(RowStream *stream, Datum *values, bool *nulls)
{
	const DdlLine *line = queue_next(&((DdlStream *) stream)->queue);

	if (line != NULL)
		values[0] = CStringGetTextDatum(line->text);
	return line != NULL;
}

static DdlStream *
create_stream(DdlEngine engine, int batch_size)
{
	DdlStream *ddl = make_struct(DdlStream, {next_line}, .buffer = makeStringInfo(),
								 .batch_size = batch_size);

	queue_init(&ddl->queue, refill, ddl);
	ddl->script = (Script){&ddl->queue.items, engine};
	ddl->scratch = context_create("skewprune DDL check");
	return ddl;
}

RowStream *
ddl_of_plan(DdlPlan plan)
{
	bool for_spark = chars_same_name(plan.engine, "spark");
	DdlStream *ddl =
		create_stream(for_spark ? FOR_SPARK : FOR_HIVE, PARTITIONS_PER_STATEMENT);

	if (!for_spark && !chars_same_name(plan.engine, "hive"))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("unknown engine \"%s\"", chars_excerpt(plan.engine)),
				errhint("The engines are \"hive\" and \"spark\"."));
	ddl->plan = plan;
	ddl->still_managed = dict_create();
	ddl->disowned = dict_create();
	ddl->step_context = context_create("skewprune step");
	return &ddl->stream;
}

/* A spec that was built from rows has no parameters, so we ask the metastore. */
static bool
spec_table_owns_data(const TableInfo *table)
{
	LiveTable *live = palloc0(sizeof(LiveTable));

	if (table->params.count > 0)
		return (table_kinds(table, NULL) & TABLE_OWNS_DATA) != 0;
	live_table_read(live, NULL, table, false, false);
	return live->owns_data;
}

RowStream *
ddl_of_spec(Spec *spec, const char *action, int batch_size)
{
	const TableInfo *table = spec_table(spec);
	DdlStream *ddl = create_stream(FOR_EITHER, batch_size);
	bool keeps_files = chars_same_name(action, "drop");

	if (chars_same_name(action, "add"))
		ddl->action = ACTION_ADD;
	else if (keeps_files || chars_same_name(action, "drop_with_files"))
		ddl->action = ACTION_DROP;
	else if (chars_same_name(action, "set_location"))
		ddl->action = ACTION_ALTER;
	else
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("unknown action \"%s\"", chars_excerpt(action)),
			errhint(
				"The actions are \"add\", \"drop\", \"drop_with_files\" and \"set_location\"."));
	table_info_refuse_transactional(table, "export");
	require_quotable_name(table->db_name);
	require_quotable_name(table->table_name);
	for (int key = 0; key < table->nkeys; key++)
		require_quotable_name(table->key_names[key]);

	/* The grammar has no SET LOCATION for several partitions. */
	if (ddl->action == ACTION_ALTER)
		ddl->batch_size = 1;
	ddl->script.db_name = table->db_name;
	ddl->script.name = table->table_name;
	script_set_table(&ddl->script, table, NULL, false);

	if (keeps_files && spec_table_owns_data(table))
		refuse(&ddl->script.refusal,
			   "This deletes the files too, so it needs the action drop_with_files.");
	prepare_batches(ddl, ddl->action, spec_template_storage(spec));
	ddl->source = spec_scan(spec, NULL,
							ddl->action == ACTION_DROP ? PARTITION_VALUES : DDL_FIELDS);
	return &ddl->stream;
}

List *
ddl_of_move(const ObjectMove *move, bool undo)
{
	CatalogChange change = undo ? change_reverse(&move->change) : move->change;
	int old = undo ? 1 : 0;
	int new = undo ? 0 : 1;
	List *lines = NIL;
	Script script = {&lines, FOR_EITHER, change.db_name, change.table_name,
					 .refusal = move->change.note};

	refuse(&script.refusal, catalog_refusal(change.catalog_name));
	if (change.kind == KIND_PARTITIONS)
	{
		script.table = move->tables[old];
		alter_partition(script, move->partitions[old], move->partitions[new]);
	}
	else if (change.kind == KIND_TABLE)
		script_alter_table(script, move->table_type, move->tables[old],
						   move->tables[new]);
	else
		script_change_object(script, &change);
	return lines;
}
