/*
 * copy.c
 *	  Planning the changes that make a metastore equal to another catalog.
 *
 * Both sides list their databases, functions, tables and partitions by name, so
 * each level is a merge join.  For an object of the source we work out the state
 * that the target should have (copy_state.c), and compare the target with that.
 * So the same code plans a first copy and a catch-up, and finds nothing to do when
 * the two are equal.
 *
 * Whatever is not carried must show as a skip.  That includes an object which
 * apply_changes would refuse (see write/validate.h), as it would stop the whole plan.
 *
 * The plan is made piece by piece as its rows are asked for.  A piece is one database,
 * function, table or partition.
 */
#include "postgres.h"

#include "plan/copy_plan.h"

#define DEFAULT_DATABASE "default"

#define PROJECTION_NOTE \
	"Its projected partitions are stored nowhere, so only Athena and Trino see them. For Hive and Spark, set projection.enabled to false and register them with repair_changes()."

/* One name, what each side has under it, and what is to become of that. */
typedef struct Pair
{
	ObjectName name;
	const CatalogObject *source; /* either may be NULL */
	const CatalogObject *target;

	/* decide() sets these.  The states are normal. */
	Jsonb *current;		 /* NULL if the target lacks the object */
	Jsonb *wanted;		 /* NULL if it is to be dropped */
	List *attachments;	 /* those that it is to have */
	Losses losses;		 /* what it is not to have of them */
	bool must_go;		 /* is it to be dropped, perhaps to be added anew? */
	const char *refusal; /* if it is to be left as it is: why */
} Pair;

/* One side's place among the tables of a database. */
typedef struct TableCursor
{
	CatalogReader *reader;
	MemoryContext context;		/* holds the table */
	const CatalogObject *table; /* NULL at the end */
	bool is_used;				/* is it time for the next? */
} TableCursor;

/* One side's place among the partitions of a table. */
typedef struct PartitionCursor
{
	CatalogReader *reader;
	PartitionSource *source;
	const Partition *partition;
	const char *name;	 /* of that partition; NULL at the end */
	const char *refusal; /* if this is set, the partition has only its name */
	StringInfo previous_name;
} PartitionCursor;

typedef struct Progress
{
	Copy copy;
	List *databases;			/* the Pairs that are still to do */
	const char *roles_database; /* whose step is to bring the roles, or NULL */

	/* With drop_missing: the databases and tables that other rows depend on. */
	IdList depended_on[KIND_PARTITIONS];

	MemoryContext database_context;
	Pair *database;		 /* NULL between two */
	bool keeps_contents; /* will anything stay in the target's database? */
	List *functions;	 /* their Pairs */
	int functions_done;
	TableCursor source;
	TableCursor target;

	MemoryContext table_context;
	Pair *table;
	bool is_in_table; /* are its partitions being planned? */
	PartitionCursor source_partition;
	PartitionCursor target_partition; /* between tables, both are at their ends */
	const char *partitions_refusal;	  /* why none of them can be written */
} Progress;

/*
 * Pairing and deciding
 */

/* Which side of a merge goes on: the source if negative, the target if positive. */
static int
merge_order(const char *source, const char *target)
{
	return source == NULL ? 1 : target == NULL ? -1 : strcmp(source, target);
}

/* Pairs the lesser of two objects with the other if that has the same name. */
static Pair *
pair_up(ObjectKind kind, ObjectName within, const CatalogObject *source,
		const CatalogObject *target)
{
	int order = merge_order(source ? source->name : NULL, target ? target->name : NULL);
	const char *name = (order <= 0 ? source : target)->name;

	within.kind = kind;
	*(kind == KIND_DATABASE ? &within.db_name : &within.name) = name;
	return make_struct(Pair, within, order <= 0 ? source : NULL,
					   order >= 0 ? target : NULL);
}

static List *
pair_lists(ObjectKind kind, ObjectName within, List *source, List *target)
{
	List *pairs = NIL;

	for (int s = 0, t = 0; s < list_length(source) || t < list_length(target);)
	{
		Pair *pair =
			pair_up(kind, within, s < list_length(source) ? list_nth(source, s) : NULL,
					t < list_length(target) ? list_nth(target, t) : NULL);

		s += pair->source != NULL;
		t += pair->target != NULL;
		pairs = lappend(pairs, pair);
	}
	return pairs;
}

/* Why the writer would not add the object with this state, or NULL. */
static const Refusal *
add_refusal(Copy *copy, ObjectName name, Jsonb *state)
{
	if (name.kind == KIND_TABLE && copy->add_refusal != NULL &&
		!(table_kinds_of_state(state) & TABLE_IS_VIEW))
		return copy->add_refusal;
	return validate_object(&copy->planner.validator, name, NULL, state);
}

/* Why the target's object cannot be dropped, and added again by an undo; or NULL. */
static const char *
drop_refusal(Progress *progress, const Pair *pair)
{
	Copy *copy = &progress->copy;
	bool is_needed =
		id_list_has(progress->depended_on[pair->name.kind], pair->target->id);
	const char *refusal = refusal_note(
		validate_object(&copy->planner.validator, pair->name, pair->current, NULL));

	if (refusal == NULL)
		refusal =
			validate_drop(copy->metastore, pair->name,
						  is_needed ? pair->target->id : NULL_NUMBER, pair->current);
	if (refusal == NULL && pair->name.kind == KIND_TABLE)
		refusal = table_refusal(table_kinds_of_name(pair->name.name), USE_MAINTAIN);
	return refusal != NULL
			   ? refusal
			   : refusal_note_for_drop(add_refusal(copy, pair->name, pair->current));
}

/* Fills in the rest of a pair, and returns its refusal. */
static const char *
decide(Progress *progress, Pair *pair)
{
	Copy *copy = &progress->copy;
	ObjectName name = pair->name;
	const CatalogObject *source = pair->source;
	const CatalogObject *target = pair->target;
	const char *refusal;
	Params params;

	CHECK_FOR_INTERRUPTS();
	if (source == NULL && !copy->options.drop_missing)
		return "Only the target has it, and drop_missing is off.";
	if (source != NULL && source->refusal != NULL)
		return source->refusal;
	if (target != NULL && target->refusal != NULL)
		return psprintf("The target's %s cannot be changed. %s",
						object_kind_names[name.kind], target->refusal);
	if (target != NULL)
		pair->current = state_normalize(copy->metastore, name, target->state);
	if ((pair->must_go = source == NULL))
		return drop_refusal(progress, pair);
	if (name.kind == KIND_TABLE &&
		(refusal = copy_refusal(copy, source->state)) != NULL)
		return refusal;

	pair->wanted = copy_wanted_state(copy, name, source->state, pair->current);
	params = state_params(pair->wanted);
	pair->attachments = copy_wanted_attachments(
		copy, source->attachments, target != NULL ? target->attachments : NIL,
		name.kind == KIND_TABLE ? &params : NULL, &pair->losses);
	if (claims_differ(params, state_params(pair->wanted)))
		pair->wanted = state_with(pair->wanted, "parameters", params_to_jsonb(params));
	if (target == NULL)
		return refusal_note(add_refusal(copy, name, pair->wanted));
	if (states_equal(pair->current, pair->wanted))
		return NULL;

	/* Partitions are named after the keys, so none can stay if those change. */
	pair->must_go = name.kind == KIND_TABLE &&
					!same_key_names(pair->current, pair->wanted) &&
					copy->target->count_partitions(copy->target) > 0;
	if (!pair->must_go)
		return refusal_note(validate_object(&copy->planner.validator, name,
											pair->current, pair->wanted));
	if (!copy->options.drop_missing)
		return "Its partition keys have changed. The target's partitions would have to be dropped, and drop_missing is off.";
	refusal = drop_refusal(progress, pair);
	return refusal != NULL ? refusal
						   : refusal_note(add_refusal(copy, name, pair->wanted));
}

/* contents is like "3 partitions", or NULL. */
static void
emit_skip(Progress *progress, const Pair *pair, const char *contents)
{
	const char *note = pair->refusal;

	if (contents != NULL)
		note = psprintf("%s It holds %s.", note, contents);
	if (pair->source != NULL && pair->target != NULL)
		note = psprintf("%s The target's %s of this name is left as it is.", note,
						object_kind_names[pair->name.kind]);
	planner_emit(&progress->copy.planner, ACTION_SKIP, pair->name, note);
	progress->keeps_contents = true;
}

/* The journal gets the attachments of a dropped object as they are by then. */
static void
emit_drop(Copy *copy, const Pair *pair)
{
	copy_release_constraints(copy, pair->target->attachments);
	planner_emit_states(&copy->planner, pair->name, pair->current, NULL,
						pair->name.kind != KIND_FUNCTION ? FILES_STAY : NULL);
}

/* Emits the add or the alter, unless there is no difference. */
static void
emit_write(Copy *copy, const Pair *pair)
{
	List *old = pair->current != NULL ? pair->target->attachments : NIL;
	List *new = pair->attachments;

	if (pair->name.kind == KIND_TABLE)
		new = copy_defer_constraints(copy, pair->name, pair->wanted, old, new);
	if (!states_equal(pair->current, pair->wanted) || !attachments_equal(old, new))
		planner_emit_states(&copy->planner, pair->name,
							state_with_attachments(pair->current, old),
							state_with_attachments(pair->wanted, new), NULL);
	copy_emit_skips(copy, pair->name, pair->losses);
}

/*
 * Partitions.  Two count as equal if apply_changes would find the one already added
 * when asked to add the other.
 */

static void
next_partition(PartitionCursor *cursor)
{
	StringInfo previous = cursor->previous_name;

	cursor->partition = cursor->source->next(cursor->source);
	cursor->name = cursor->partition != NULL ? cursor->partition->name : NULL;
	if (cursor->name == NULL)
		return;

	/* The merge would take such a name for missing, and might drop the partition. */
	if (strcmp(cursor->name, previous->data) < 0)
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("%s changed while it was being read", cursor->reader->label),
				errhint("Run the statement again."));
	cursor->refusal = cursor->reader->partition_refusal(cursor->reader, cursor->source);
	if (cursor->refusal == NULL && strcmp(cursor->name, previous->data) == 0)
		cursor->refusal = "Another partition has the same name.";
	if (cursor->refusal == NULL &&
		(!partition_time_is_valid(cursor->partition->create_time) ||
		 !partition_time_is_valid(cursor->partition->last_access_time)))
		cursor->refusal = "One of the partition's times is out of range.";
	resetStringInfo(previous);
	appendStringInfoString(previous, cursor->name);
}

static void
open_partitions(PartitionCursor *cursor, CatalogReader *reader)
{
	*cursor = (PartitionCursor){reader, reader->partitions(reader),
								.previous_name = makeStringInfo()};
	next_partition(cursor);
}

/* Starts on the table's partitions: to drop them all, or after its add or alter. */
static void
begin_partitions(Progress *progress, const Pair *pair)
{
	Copy *copy = &progress->copy;
	Planner *planner = &copy->planner;
	PartitionCursor *source = &progress->source_partition;
	PartitionCursor *target = &progress->target_partition;
	MetastoreTable *table = palloc0(sizeof(MetastoreTable));
	Jsonb *state = pair->must_go ? pair->current : pair->wanted;
	ObjectName name = pair->name;

	progress->is_in_table = true;
	if (!pair->must_go)
	{
		emit_write(copy, pair);
		if (table_kinds_of_state(state) & TABLE_IS_PROJECTED)
			planner_emit(planner, ACTION_SKIP, name, PROJECTION_NOTE)->kind =
				KIND_PARTITIONS;
		open_partitions(source, copy->source);
	}
	if (pair->current != NULL)
		open_partitions(target, copy->target);
	if (source->name == NULL && target->name == NULL)
		return;

	table->info = *state_to_table(state, name.catalog_name, name.db_name, name.name);
	table->table_id = pair->current != NULL ? pair->target->id : PLANNED_ID;
	table->table_type = state_text(state, "tableType");
	if ((progress->partitions_refusal = table_damage_refusal(&table->info)) == NULL)
		progress->partitions_refusal = refusal_note(
			validate_partitioned_table(&planner->validator, table, &table->info, true));
	planner_begin_steps(planner, &table->info, &table->info);
	planner->steps.notes[ACTION_DROP] = FILES_STAY;
	planner->steps.drop_refusal = refusal_note_for_drop(copy->add_refusal);

	/* A name in another letter case may come much later in the merge. */
	if (planner->name_column->ignores_case && source->name && target->name)
	{
		MemoryContext scratch = scratch_begin();

		for (; target->name != NULL; next_partition(target))
		{
			planner_take_name(planner, target->name);
			MemoryContextReset(scratch);
		}
		scratch_end(scratch);
		open_partitions(target, copy->target);
	}
}

/* What an alter leaves out stays as it is, so we fill in what an add would. */
static void
complete_partition(const TableSteps *steps, Partition *wanted, const Partition *current)
{
	const char *ddl_time = params_get(current->params, LAST_DDL_TIME_PARAM);

	wanted->location = partition_location(steps->new_table, wanted);
	if (!storage_is_complete(wanted->storage))
	{
		StorageFields fields =
			storage_complete(wanted->storage, steps->inherited, wanted->location);

		fields.is_verbatim = true;
		wanted->storage = storage_from_fields(&fields, wanted->location);
	}
	wanted->params.count = Max(wanted->params.count, 0);
	if (wanted->create_time == 0 && ddl_time != NULL &&
		params_find(wanted->params, LAST_DDL_TIME_PARAM) == NULL)
		wanted->params = params_with(wanted->params, LAST_DDL_TIME_PARAM, ddl_time);
}

/* current is NULL if the target lacks the partition. */
static void
copy_partition(Progress *progress, const Partition *source, const Partition *current)
{
	Copy *copy = &progress->copy;
	const TableSteps *steps = &copy->planner.steps;
	Partition wanted = copy_wanted_partition(copy, source, current);
	Losses losses = NIL;

	wanted.attachments = copy_wanted_attachments(
		copy, wanted.attachments, current != NULL ? current->attachments : NIL,
		&wanted.params, &losses);
	foreach_ptr(Node, loss, losses)
		skips_add(steps->skips, strVal(loss), wanted.name);
	if (wanted.location != source->location && partition_is_archived(source))
		skips_add(steps->skips, ARCHIVED_REFUSAL, wanted.name);
	else if (current == NULL)
		planner_change(&copy->planner, NULL, &wanted,
					   progress->partitions_refusal ? progress->partitions_refusal
													: refusal_note(copy->add_refusal));
	else if (partition_difference(steps->new_table, steps->inherited, current,
								  &wanted) != NULL ||
			 !attachments_equal(current->attachments, wanted.attachments))
	{
		complete_partition(steps, &wanted, current);
		planner_change(&copy->planner, current, &wanted, progress->partitions_refusal);
	}
}

/* Returns false if both sides have ended. */
static bool
plan_next_partition(Progress *progress)
{
	Planner *planner = &progress->copy.planner;
	PartitionCursor *source = &progress->source_partition;
	PartitionCursor *target = &progress->target_partition;
	int order = merge_order(source->name, target->name);

	if (source->name == NULL && target->name == NULL)
		return false;

	/* A name with closing blanks follows at once on the same name without. */
	if (order < 0 && target->name != NULL)
		planner_take_name(planner, target->name);

	if (order > 0 && !progress->copy.options.drop_missing)
		skips_add(planner->steps.skips,
				  "Only the target has these partitions, and drop_missing is off.",
				  target->name);
	else if (order <= 0 && source->refusal != NULL)
		skips_add(
			planner->steps.skips,
			psprintf("The source's partition cannot be copied. %s", source->refusal),
			source->name);
	else if (order >= 0 && target->refusal != NULL)
		skips_add(
			planner->steps.skips,
			psprintf("The target's partition cannot be changed. %s", target->refusal),
			target->name);
	else if (order <= 0)
		copy_partition(progress, source->partition,
					   order == 0 ? target->partition : NULL);
	else
	{
		/* The journal gets its attachments as they are by then. */
		Partition dropped = *target->partition;

		dropped.attachments = NIL;
		planner_change(planner, &dropped, NULL, progress->partitions_refusal);
	}

	if (order <= 0)
		next_partition(source);
	if (order >= 0)
		next_partition(target);
	return true;
}

/*
 * Tables
 */

static void
cursor_begin(TableCursor *cursor, const CatalogObject *database)
{
	cursor->table = NULL;
	cursor->is_used = database != NULL;
	if (database != NULL)
		cursor->reader->begin_tables(cursor->reader, database);
}

/* Moves on if the current table is used up.  Returns whether there is a table. */
static bool
cursor_fill(TableCursor *cursor)
{
	if (cursor->is_used)
	{
		MemoryContext caller = MemoryContextSwitchTo(cursor->context);

		MemoryContextReset(cursor->context);
		cursor->table = cursor->reader->next_table(cursor->reader);
		cursor->is_used = false;
		MemoryContextSwitchTo(caller);
	}
	return cursor->table != NULL;
}

static void
skip_table(Progress *progress)
{
	CatalogReader *reader =
		progress->table->source != NULL ? progress->copy.source : progress->copy.target;
	int64 count = reader->count_partitions(reader);

	emit_skip(progress, progress->table,
			  count > 0 ? copy_count(count, "partition") : NULL);
}

static void
end_partitions(Progress *progress)
{
	Planner *planner = &progress->copy.planner;
	Pair *table = progress->table;

	MemoryContextSwitchTo(progress->table_context);
	if (planner->steps.old_table != NULL && dict_count(planner->steps.skips) > 0)
		table->refusal = "Some of the target's partitions cannot be dropped.";
	planner_end_steps(planner);
	progress->is_in_table = false;
	if (table->must_go && table->refusal != NULL)
		skip_table(progress);
	else if (table->must_go)
	{
		emit_drop(&progress->copy, table);
		table->must_go = false;
		table->current = NULL;
		if (table->wanted != NULL)
			begin_partitions(progress, table);
	}
}

/* Returns false after the database's last table. */
static bool
plan_next_table(Progress *progress)
{
	bool in_source = cursor_fill(&progress->source);
	Pair *table;

	if (!cursor_fill(&progress->target) && !in_source)
		return false;
	MemoryContextReset(progress->table_context);
	MemoryContextSwitchTo(progress->table_context);
	progress->table = table = pair_up(KIND_TABLE, progress->database->name,
									  progress->source.table, progress->target.table);
	progress->source.is_used = table->source != NULL;
	progress->target.is_used = table->target != NULL;
	if ((table->refusal = decide(progress, table)) != NULL)
		skip_table(progress);
	else
		begin_partitions(progress, table);
	return true;
}

/*
 * Databases and functions
 */

static List *
list_functions(CatalogReader *reader, const CatalogObject *database)
{
	return database != NULL && reader->functions != NULL
			   ? reader->functions(reader, database)
			   : NIL;
}

static void
plan_function(Progress *progress, Pair *function)
{
	if ((function->refusal = decide(progress, function)) != NULL)
		emit_skip(progress, function, NULL);
	else if (function->must_go)
		emit_drop(&progress->copy, function);
	else
		emit_write(&progress->copy, function);
}

static void
skip_database(Progress *progress, const Pair *pair)
{
	const CatalogObject *database = pair->source != NULL ? pair->source : pair->target;
	TableCursor *cursor = pair->source != NULL ? &progress->source : &progress->target;
	int functions = list_length(list_functions(cursor->reader, database));
	int64 tables = 0;

	for (cursor_begin(cursor, database); cursor_fill(cursor); cursor->is_used = true)
		tables++;
	emit_skip(progress, pair,
			  psprintf("%s and %s", copy_count(tables, "table"),
					   copy_count(functions, "function")));
}

static void
begin_database(Progress *progress, Pair *database)
{
	Copy *copy = &progress->copy;
	const char *name = database->name.db_name;
	List *functions;

	progress->functions = NIL;
	progress->functions_done = 0;
	MemoryContextReset(progress->database_context);
	MemoryContextSwitchTo(progress->database_context);
	if ((database->refusal = decide(progress, database)) != NULL)
	{
		skip_database(progress, database);
		return;
	}
	if (!database->must_go)
	{
		emit_write(copy, database);
		if (progress->roles_database == NULL || strcmp(name, DEFAULT_DATABASE) == 0)
			progress->roles_database = name;
	}
	progress->database = database;

	/* If the source has no such thing as functions, the target's stay. */
	functions = list_functions(copy->target, database->target);
	progress->keeps_contents = copy->source->functions == NULL && functions != NIL;
	if (copy->source->functions != NULL)
		progress->functions =
			pair_lists(KIND_FUNCTION, database->name,
					   list_functions(copy->source, database->source), functions);
	cursor_begin(&progress->source, database->source);
	cursor_begin(&progress->target, database->target);

	copy->add_refusal = validate_logged_add(name, database->current);
	if (copy->add_refusal != NULL && !events_may_be_logged(copy->metastore))
		copy->add_refusal = NULL;
}

static void
end_database(Progress *progress)
{
	Pair *database = progress->database;

	progress->database = NULL;
	if (!database->must_go)
		return;
	if (progress->keeps_contents)
		database->refusal =
			"Only the target has it, but not all that it holds can be dropped.";
	else if (strcmp(database->name.db_name, DEFAULT_DATABASE) == 0)
		database->refusal =
			"Only the target has it, but Hive needs its default database.";
	if (database->refusal != NULL)
		emit_skip(progress, database, NULL);
	else
		emit_drop(&progress->copy, database);
}

/*
 * The plan as a whole
 */

/* Plans the next piece, which may queue any number of changes. */
static bool
advance(void *state)
{
	Progress *progress = state;
	Copy *copy = state;

	if (progress->is_in_table)
	{
		if (!plan_next_partition(progress))
			end_partitions(progress);
	}
	else if (progress->functions_done < list_length(progress->functions))
		plan_function(progress,
					  list_nth(progress->functions, progress->functions_done++));
	else if (progress->database != NULL)
	{
		if (!plan_next_table(progress))
			end_database(progress);
	}
	else if (progress->databases != NIL)
	{
		begin_database(progress, linitial(progress->databases));
		progress->databases = list_delete_first(progress->databases);
	}
	else if (copy->deferred != NIL)
		copy_plan_deferred(copy);
	else
	{
		copy_plan_roles(copy, progress->roles_database);
		if (copy->relocator != NULL && !copy->has_moved)
			ereport(WARNING,
					errmsg("no copied path lies under old_prefix \"%s\"",
						   chars_excerpt(copy->move.old_prefix)),
					errhint(PREFIX_HINT));
		copy_emit_losses(copy);
		queue_add_all(&copy->planner.queue, copy->source->omissions(copy->source));
		return false;
	}
	return true;
}

/* Such a plan would look harmless, and take the original's tables from their owner. */
static void
refuse_swapped_sides(Copy *copy, const Pair *database)
{
	if (database->source != NULL && database->target != NULL &&
		copy_is_mirror_of(database->name.db_name, database->source->state,
						  database->target->state))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("the source's database \"%s\" is a mirror of the target's",
				   chars_excerpt(database->name.db_name)),
			errdetail("The plan would change the original in %s.", copy->target->label),
			errhint("Name the source first, and then the target."));
}

static List *
pair_databases(Copy *copy)
{
	const CopyOptions *options = &copy->options;
	List *source = copy->source->databases(copy->source);
	List *pairs =
		pair_lists(KIND_DATABASE, (ObjectName){.catalog_name = options->catalog_name},
				   source, copy->target->databases(copy->target));

	if (source == NIL && options->drop_missing)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("%s has no databases in catalog \"%s\"", copy->source->label,
				   chars_excerpt(options->catalog_name)),
			errdetail("With drop_missing, the plan would empty %s.",
					  copy->target->label),
			errhint("Check the source's name, and that it comes before the target's."));
	if (options->db_name == NULL)
		return pairs;
	foreach_ptr(Pair, pair, pairs)
	{
		if (strcmp(pair->name.db_name, options->db_name) == 0)
			return list_make1(pair);
	}
	ereport(
		ERROR, errcode(ERRCODE_UNDEFINED_DATABASE),
		errmsg("Hive database \"%s\" does not exist", chars_excerpt(options->db_name)),
		errdetail("Neither %s nor %s has it in catalog \"%s\".", copy->source->label,
				  copy->target->label, chars_excerpt(options->catalog_name)));
}

ChangeSource *
copy_plan(CatalogReader *source, Metastore *target, const CopyOptions *options)
{
	Progress *progress = palloc0(sizeof(Progress));
	Copy *copy = &progress->copy;

	planner_init(&copy->planner, target, advance);
	copy->options = *options;
	copy->source = source;
	copy->target = copy_read_metastore(target, options->catalog_name, options->db_name);
	copy->metastore = target;
	copy->move = (PathMove){options->old_prefix, options->new_prefix};
	if (options->old_prefix != NULL)
		copy->relocator = relocator_create(&copy->move);
	copy_begin_attachments(copy);
	for (ObjectKind kind = KIND_DATABASE; options->drop_missing && kind <= KIND_TABLE;
		 kind++)
		progress->depended_on[kind] =
			find_rows_with_dependents(target, object_table(kind));

	progress->databases = pair_databases(copy);
	foreach_ptr(Pair, pair, progress->databases)
		refuse_swapped_sides(copy, pair);
	progress->database_context = context_create("skewprune copied database");
	progress->table_context = context_create("skewprune copied table");
	progress->source =
		(TableCursor){copy->source, context_create("skewprune source table")};
	progress->target =
		(TableCursor){copy->target, context_create("skewprune target table")};
	return &copy->planner.source;
}
