/*
 * table.c
 *	  The plans that alter or drop one table.
 *
 * Neither lets an engine delete the table's files, now or later.
 */
#include "postgres.h"

#include "hive/secrets.h"
#include "plan/planner.h"

typedef struct TablePlanner
{
	Planner planner;
	ObjectName name;
	Jsonb *state; /* NULL if the table is skipped for its damage */
} TablePlanner;

/* Why the writer would not take the table from one state to the other, or NULL. */
static const Refusal *
validate(TablePlanner *table, Jsonb *before, Jsonb *after)
{
	Metastore *metastore = table->planner.scan.metastore;

	return validate_object(&table->planner.validator, table->name,
						   state_normalize(metastore, table->name, before),
						   state_normalize(metastore, table->name, after));
}

/* Drops the next partition, and in the end the table. */
static bool
advance_drop(void *state)
{
	TablePlanner *table = state;
	Planner *planner = state;
	const Partition *partition = catalog_scan_next_partition(&planner->scan);

	if (partition != NULL)
		planner_add_to_step(planner, partition, NULL);
	else
	{
		planner_end_steps(planner);
		planner_emit_states(planner, table->name, table->state, NULL, FILES_STAY);
	}
	return partition != NULL;
}

/* Reads the scan's one table.  The plan has no more than the caller emits. */
static TablePlanner *
begin_plan(const CatalogScan *scan)
{
	TablePlanner *table = palloc0(sizeof(TablePlanner));
	CatalogScan *own = &table->planner.scan;
	const char *refusal;

	planner_init_walk(&table->planner, scan, NULL, NULL, NULL);
	catalog_scan_next_table(own);
	table->name = object_name_of_table(&own->table->info);
	if ((refusal = planner_table_refusal(own->table, 0)) != NULL)
		planner_skip_table(&table->planner, refusal);
	else
		table->state = metastore_table_state(own->metastore, own->table);
	return table;
}

/*
 * Users take parameters from the view "tables", and pass them back with one more.  Is
 * this the stored one as the view shows it?  A secret shows as NULL, which otherwise
 * removes it.  So that counts only beside the table's time, which nobody writes by
 * hand.
 */
static bool
is_only_masked(KeyValue param, Params stored, Params given)
{
	const KeyValue *found = params_find(stored, param.key);

	return found != NULL && chars_equal(param.value, secrets_mask_parameter(*found)) &&
		   (param.value != NULL || params_find(given, LAST_DDL_TIME_PARAM) != NULL);
}

/* Emits the alter, if it changes anything, or returns a refusal. */
static const char *
alter_table(TablePlanner *table, const char *owner, Params given, const bool *external)
{
	Jsonb *old = table->state;
	Jsonb *new = old;
	Params params = state_params(old);
	const char *type = state_text(old, "tableType");
	bool is_managed = chars_equal(type, "MANAGED_TABLE");

	/* Hive, too, takes the parameter for a change of type. */
	bool make_external = external != NULL
							 ? *external
							 : is_managed && params_match(given, "EXTERNAL", "true");
	const char *refusal;

	if (external != NULL && !*external && !is_managed)
		return "Making a table managed hands its files to Hive, and is left to Hive.";
	if (make_external && !is_managed && !chars_equal(type, "EXTERNAL_TABLE"))
		return "Only a managed table can be made external.";
	if (make_external)
	{
		new = state_with_text(new, "tableType", "EXTERNAL_TABLE");
		params = external_params(params);
	}
	for (int i = 0; i < given.count; i++)
	{
		if (!is_only_masked(given.items[i], state_params(old), given))
			params = params_with(params, given.items[i].key, given.items[i].value);
	}
	new = state_with(new, "parameters", params_to_jsonb(params));
	if (owner != NULL && !chars_equal(owner, state_text(old, "owner")))
	{
		new = state_with_text(new, "owner", owner);
		if (state_text(old, "ownerType") != NULL)
			new = state_with_text(new, "ownerType", "USER");
	}

	if ((table_kinds_of_state(new) & TABLE_OWNS_DATA) &&
		(make_external || !(table_kinds_of_state(old) & TABLE_OWNS_DATA)))
		return "With these parameters, Hive would delete the table's files when it drops the table. Set them in Hive.";
	if (states_equal(old, new))
		return NULL;
	if ((refusal = refusal_note(validate(table, old, new))) == NULL)
		planner_emit_states(&table->planner, table->name, old, new, NULL);
	return refusal;
}

ChangeSource *
plan_table_alter(const CatalogScan *scan, const char *owner, Params given,
				 const bool *external)
{
	TablePlanner *table = begin_plan(scan);
	const char *refusal =
		table->state != NULL ? alter_table(table, owner, given, external) : NULL;

	if (refusal != NULL)
		planner_skip_table(&table->planner, refusal);
	return &table->planner.source;
}

/* Why the table itself cannot be dropped, and added again by an undo; or NULL. */
static const char *
drop_refusal(TablePlanner *table)
{
	Metastore *metastore = table->planner.scan.metastore;
	const MetastoreTable *stored = table->planner.scan.table;
	TableKinds kinds = table_kinds(&stored->info, stored->table_type);
	const char *refusal = refusal_note(validate(table, table->state, NULL));
	const Refusal *add = validate(table, NULL, table->state);

	if (add == NULL && !(kinds & TABLE_IS_VIEW) && events_may_be_logged(metastore))
		add = validate_logged_add(
			table->name.db_name,
			metastore_object_state(metastore, HMS_DBS, stored->db_id, NULL));
	if (refusal == NULL)
		refusal = validate_drop(metastore, table->name, stored->table_id, table->state);

	/* Nothing else in the metastore may show that a backup's directories are in use. */
	if (refusal == NULL)
		refusal = table_refusal(kinds & TABLE_IS_ICEBERG_BACKUP, USE_MAINTAIN);
	return refusal != NULL ? refusal : refusal_note_for_drop(add);
}

static void
check_partition(void *state, const Partition *partition)
{
	const char *refusal = planner_change_refusal(state, partition, NULL);

	if (refusal != NULL)
		planner_skip_table(state, psprintf("Partition \"%s\" cannot be dropped. %s",
										   chars_excerpt(partition->name), refusal));
}

ChangeSource *
plan_table_drop(const CatalogScan *scan)
{
	TablePlanner *table = begin_plan(scan);
	Planner *planner = &table->planner;
	const MetastoreTable *stored = planner->scan.table;
	const char *refusal = table->state != NULL ? drop_refusal(table) : NULL;
	bool has_partitions = table->state != NULL && refusal == NULL &&
						  catalog_scan_count_partitions(&planner->scan) > 0;

	if (has_partitions)
		refusal = refusal_note(validate_partitioned_table(&planner->validator, stored,
														  &stored->info, true));
	if (refusal != NULL)
		planner_skip_table(planner, refusal);
	else if (has_partitions)
	{
		/* Check all partitions beforehand, so that no table is left half empty. */
		planner_begin_steps(planner, &stored->info, &stored->info);
		planner_begin_drops(planner);
		visit_partitions(&planner->scan, PARTITION_ALL, check_partition, planner);
		catalog_scan_begin_partitions(&planner->scan, PARTITION_ALL);
	}
	if (table->state != NULL && planner->queue.items == NIL)
		planner->queue.refill = advance_drop;
	return &planner->source;
}
