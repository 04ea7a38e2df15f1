/*
 * retention.c
 *	  The plans that drop old partitions, by one cutoff or by a table of policies.
 *
 * Each table is read twice.  Its names alone are cheap, and all of them are needed
 * to tell how to read its dates.  Whole partitions are then read only as far as the
 * last one that has expired.
 *
 * A "rule" is a policy that has been checked, as JSON.  The SQL functions policy_* in
 * the extension's script make the rules, and read values by their formats.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "base/row_type.h"
#include "hive/table_dates.h"
#include "plan/planner.h"

/* Many tables have the same dates, so we remember what policy_time() made of them. */
#define TIME_CACHE_BYTES (16 * 1024 * 1024)

/* The start of the year 10000, in seconds since 1970. */
#define END_OF_TIME INT64CONST(253402300800)

/* What the rows of policies say about one table or one database. */
typedef struct Policy
{
	ObjectName name;
	Jsonb *rule;
	bool is_found; /* has the metastore such a table, or a table in that database? */
} Policy;

typedef struct Retention
{
	Planner planner;
	Dict *policies; /* by name; NULL if one limit and key_name hold for all tables */
	Dict *rules;	/* by the text of their columns, since many rows have the same */
	Cache *times;

	/* The current table's rule.  unit is NULL if the survey reads the names itself. */
	AgeLimit limit;
	const char *key_name; /* or NULL */
	const char *unit;
	const char *format; /* NULL if the date is that of the last change */
	int nkeys;
	int keys[MAX_PARTITION_KEYS]; /* the positions of those that the format reads */

	/* The current table */
	DateSurvey *survey;
	StringInfo sample; /* some of its names, each followed by a line break */
	int sample_kept;   /* the length of that without the latest, unless that stays */
	List *doubtful;	   /* names that may have no date */
	Expiry expiry;	   /* its count falls as partitions are dropped or skipped */
	int64 left;		   /* how many partitions have not been dropped */
} Retention;

/* A name as the survey takes it. */
typedef struct DatedName
{
	int nkeys; /* -1 if it has not one level for each key */
	NameLevel levels[MAX_PARTITION_KEYS];
	int time;
} DatedName;

static Oid
sql_function(const char *name)
{
	require_extension_update();
	return DatumGetObjectId(DirectFunctionCall1(
		regprocin, CStringGetDatum(psprintf("skewprune.%s", name))));
}

/* table_name is NULL for a database's. */
static ObjectName
policy_name(const Retention *retention, const char *db_name, const char *table_name)
{
	return (ObjectName){table_name != NULL ? KIND_TABLE : KIND_DATABASE,
						retention->planner.scan.catalog_name, db_name, table_name};
}

static Policy *
find_policy(const Retention *retention, const char *db_name, const char *table_name)
{
	return dict_get(retention->policies,
					object_name_key(policy_name(retention, db_name, table_name)));
}

/* Notes the key's position.  It is an error only for a table that a user names. */
static const char *
find_key(Retention *retention, const char *name)
{
	const CatalogScan *scan = &retention->planner.scan;
	const TableInfo *table = &scan->table->info;
	StringInfo keys = makeStringInfo();

	for (int key = 0; key < table->nkeys; key++)
	{
		if (chars_same_name(table->key_names[key], name) &&
			retention->nkeys < table->nkeys)
		{
			retention->keys[retention->nkeys++] = key;
			return NULL;
		}
		appendStringInfo(keys, "%s%s", key > 0 ? ", " : "", table->key_names[key]);
	}
	if (scan->table_name != NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("table \"%s\" has no partition key \"%s\"",
					   table_info_label(table), chars_excerpt(name)),
				errhint("Its keys are %s.", keys->data));
	return psprintf("The table has no partition key \"%s\".", chars_excerpt(name));
}

/* Unpacks a rule for the current table, or returns a refusal. */
static const char *
adopt_rule(Retention *retention, Jsonb *rule)
{
	const TableInfo *table = &retention->planner.scan.table->info;
	List *keys = state_list(rule, "date_keys");
	const char *refusal = NULL;

	retention->unit = state_text(rule, "unit");
	retention->format = state_text(rule, "date_format");
	retention->limit =
		(AgeLimit){.cutoff = state_number(rule, "cutoff", 0),
				   .keep_latest = (int) state_number(rule, "keep_latest", 0),
				   .today = retention->limit.today,
				   .period_months = (int) state_number(rule, "period_months", 0),
				   .period_seconds = state_number(rule, "period_seconds", 0),
				   .has_times = chars_equal(retention->unit, "time"),
				   .is_epoch = state_flag(rule, "is_epoch"),
				   .is_exact = state_flag(rule, "by_last_change")};
	for (int i = 0; i < list_length(keys) && refusal == NULL; i++)
		refusal = find_key(retention, state_text(list_nth(keys, i), "name"));
	retention->key_name = keys != NIL ? state_text(linitial(keys), "name") : NULL;
	if (retention->unit == NULL || refusal != NULL)
		return refusal;

	for (int key = 0; keys == NIL && key < table->nkeys; key++)
		retention->keys[retention->nkeys++] = key;

	/* A key's own name may show a longer period, as week_start and fiscal_year do. */
	retention->key_name = retention->unit;
	if (retention->format != NULL && strcmp(retention->unit, "week") != 0 &&
		(retention->nkeys == 1 || strcmp(retention->unit, "month") == 0))
		retention->key_name =
			psprintf("%s_%s", retention->unit, table->key_names[retention->keys[0]]);
	return NULL;
}

/* What policy_time() makes of a name's values by the rule's format. */
static Timestamp
time_by_format(Retention *retention, const DatedName *name)
{
	const TableInfo *table = &retention->planner.scan.table->info;
	StringInfo key = makeStringInfo();
	Timestamp *time;

	/* The cache's key is the format and the joined values, with a zero between them. */
	appendStringInfoString(key, retention->format);
	for (int i = 0; i < retention->nkeys; i++)
	{
		const NameLevel *level = &name->levels[retention->keys[i]];

		if (name->nkeys < 0 || level->value == NULL ||
			!chars_same_name(level->key, table->key_names[retention->keys[i]]))
			return DT_NOBEGIN;
		appendStringInfoChar(key, i > 0 ? '/' : '\0');
		appendStringInfoString(key, level->value);
	}
	cache_trim(retention->times);
	if ((time = cache_find(retention->times, key->data, key->len)) == NULL)
	{
		Datum result =
			OidFunctionCall2Coll(sql_function("policy_time"), C_COLLATION_OID,
								 CStringGetTextDatum(key->data + strlen(key->data) + 1),
								 CStringGetTextDatum(key->data));

		cache_begin_entry();
		time =
			cache_add(retention->times, key->data, key->len, palloc(sizeof(Timestamp)));
		*time = DatumGetTimestamp(result);
	}
	return *time;
}

/*
 * Parses a partition's name.  If the rule says how to date it, the date replaces its
 * first key in a form that the survey reads, such as month=2031-03, and the other
 * keys lose their names.  The result is then that of policy_time(), and otherwise 0.
 */
static Timestamp
read_name(Retention *retention, const Partition *partition, DatedName *name)
{
	const TableInfo *table = &retention->planner.scan.table->info;
	NameLevel *level =
		&name->levels[retention->format != NULL ? retention->keys[0] : 0];
	Timestamp time;
	struct pg_tm tm;
	fsec_t fraction;

	name->time = 0;
	if ((name->nkeys = name_parse(partition->name, name->levels)) != table->nkeys)
		name->nkeys = -1;
	if (retention->unit == NULL)
		return 0;
	if (retention->format != NULL)
		time = time_by_format(retention, name);
	else
	{
		int64 seconds = statistics_last_change(
			params_get(partition->params, LAST_DDL_TIME_PARAM), partition->create_time);

		time = seconds > 0 && seconds < END_OF_TIME ? partition_timestamp(seconds)
													: DT_NOBEGIN;
		name->nkeys = 1;
	}
	if (TIMESTAMP_NOT_FINITE(time) ||
		timestamp2tm(time, NULL, &tm, &fraction, NULL, NULL) != 0)
		return time;

	for (int i = 0; i < name->nkeys; i++)
		name->levels[i].key = "";
	*level = (NameLevel){unconstify(char *, retention->key_name),
						 psprintf("%04d-%02d-%02d", tm.tm_year, tm.tm_mon, tm.tm_mday)};
	if (retention->unit[0] == 'y' || retention->unit[0] == 'm')
		level->value[strlen(retention->unit[0] == 'y' ? "YYYY" : "YYYY-MM")] = '\0';
	if (retention->limit.has_times)
		name->time =
			tm.tm_hour * SECS_PER_HOUR + tm.tm_min * SECS_PER_MINUTE + tm.tm_sec;
	return time;
}

static void
survey_partition(void *state, const Partition *partition)
{
	Retention *retention = state;
	DatedName name;
	Timestamp time = read_name(retention, partition, &name);

	retention->left++;

	/* Keep the 16th name, the 32nd and so on, and the last, for policy_advice(). */
	retention->sample->len = retention->sample_kept;
	appendStringInfo(retention->sample, "%s\n", partition->name);
	if (retention->left >= 16 && (retention->left & (retention->left - 1)) == 0)
		retention->sample_kept = retention->sample->len;

	if (TIMESTAMP_IS_NOEND(time))
		planner_skip_table(
			&retention->planner,
			psprintf(
				"\"%s\" fits date_format only with its fields in another order, so the other names may be misread.",
				chars_excerpt(partition->name)));
	else if (TIMESTAMP_IS_NOBEGIN(time))
		skips_add(retention->planner.steps.skips,
				  retention->format != NULL
					  ? "A partition that does not fit date_format is kept."
					  : "A partition whose last change is unknown is kept.",
				  partition->name);
	else if (!date_survey_add(retention->survey, partition->name, name.levels,
							  name.nkeys, name.time) &&
			 !retention->limit.is_exact)
	{
		MemoryContextSwitchTo(retention->planner.scan.table_context);
		retention->doubtful = lappend(retention->doubtful, pstrdup(partition->name));
	}
}

/* A refusal for unclear dates, with the row of policies that would settle it. */
static const char *
add_advice(const Retention *retention, const char *refusal)
{
	const TableInfo *table = &retention->planner.scan.table->info;
	Datum advice = OidFunctionCall5Coll(
		sql_function("policy_advice"), C_COLLATION_OID,
		CStringGetTextDatum(table->db_name), CStringGetTextDatum(table->table_name),
		CStringGetTextDatum(date_survey_choices(retention->survey)),
		CStringGetTextDatum(retention->sample->data),
		BoolGetDatum(retention->policies == NULL));

	return psprintf("%s %s", refusal, TextDatumGetCString(advice));
}

/* After the last name: skips the table, or goes on to its expired partitions. */
static void
end_survey(Retention *retention)
{
	Planner *planner = &retention->planner;
	DateReading reading;
	const char *refusal = date_survey_reading(retention->survey, &reading);

	if (refusal != NULL)
	{
		if (retention->left > 0 && dict_count(planner->steps.skips) == 0)
			planner_skip_table(planner, retention->unit == NULL
											? add_advice(retention, refusal)
											: refusal);
		return;
	}

	MemoryContextSwitchTo(planner->queue.context);
	foreach_ptr(char, doubtful, retention->doubtful)
	{
		DatedName name;
		DateSpan span;

		CHECK_FOR_INTERRUPTS();
		read_name(retention, &(Partition){doubtful}, &name);
		if (!date_reading_span(&reading, name.levels, name.nkeys, &span))
			skips_add(planner->steps.skips,
					  "A partition whose date is NULL or a stand-in is kept.",
					  doubtful);
	}

	retention->expiry = date_survey_expiry(retention->survey, &reading);
	if (retention->expiry.count > 0)
		planner_begin_drops(planner);
}

static void
begin_table(void *state)
{
	Retention *retention = state;
	Planner *planner = state;
	const TableInfo *table = &planner->scan.table->info;
	const char *refusal = planner_partitions_refusal(planner->scan.table, USE_MAINTAIN);
	const Policy *policy = NULL;
	bool is_named = planner->scan.table_name != NULL;

	if (retention->policies != NULL)
	{
		policy = find_policy(retention, table->db_name, table->table_name);
		if (!(is_named = policy != NULL))
			policy = find_policy(retention, table->db_name, NULL);
	}
	if (!is_named && table_is_unpartitioned(planner->scan.table))
		return;

	retention->nkeys = 0;
	if (refusal == NULL && policy != NULL)
		refusal = adopt_rule(retention, policy->rule);
	else if (refusal == NULL && retention->key_name != NULL)
		refusal = find_key(retention, retention->key_name);
	if (refusal != NULL)
	{
		planner_skip_table(planner, refusal);
		return;
	}
	planner_begin_steps(planner, table, table);
	retention->survey = date_survey_create(retention->key_name, &retention->limit);
	retention->doubtful = NIL;
	retention->left = retention->sample_kept = 0;
	visit_partitions(&planner->scan,
					 retention->limit.is_exact ? PARTITION_PARAMS | PARTITION_TIMES
											   : PARTITION_NAME_ONLY,
					 survey_partition, retention);
	if (planner->steps.old_table != NULL)
		end_survey(retention);
}

static void
drop_if_expired(void *state, const Partition *partition)
{
	Retention *retention = state;
	Planner *planner = state;
	DatedName name;
	Timestamp time = read_name(retention, partition, &name);

	if (TIMESTAMP_NOT_FINITE(time) ||
		!expiry_includes(&retention->expiry, name.levels, name.nkeys, name.time))
		return;
	if (planner_change(planner, partition, NULL, NULL))
		planner->steps.empties_table = --retention->left == 0;
	if (--retention->expiry.count == 0)
		planner->scan.partitions = NULL;
}

ChangeSource *
plan_retention(const CatalogScan *scan, DateADT older_than, const char *key_name)
{
	Retention *retention = palloc0(sizeof(Retention));

	planner_init_walk(&retention->planner, scan, planner_advance, begin_table,
					  drop_if_expired);
	retention->limit.cutoff = (int64) older_than * SECS_PER_DAY;
	retention->key_name = key_name;
	retention->sample = makeStringInfo();
	return &retention->planner.source;
}

/*
 * Reading a table of policies
 */

/* The column as text, however its name is written.  An optional one may be missing. */
static const char *
policy_column(Oid table, const char *wanted, bool is_optional)
{
	const char *name;

	for (AttrNumber i = 1; (name = get_attname(table, i, true)) != NULL; i++)
	{
		if (chars_same_name(name, wanted))
			break;
	}
	if (name == NULL && is_optional)
		return "NULL";
	return user_table_column(table, name != NULL ? name : wanted, TEXTOID,
							 "a table of policies",
							 "It needs the columns db_name, table_name and keep.");
}

/* The rule that the text of a policy's columns stands for. */
static Jsonb *
find_rule(Retention *retention, const char *columns)
{
	if (!dict_has_string(retention->rules, columns))
	{
		Datum rule = OidFunctionCall2Coll(sql_function("policy_rule"), C_COLLATION_OID,
										  CStringGetTextDatum(columns),
										  DateADTGetDatum(retention->limit.today));

		dict_put(retention->rules, columns,
				 state_copy(DatumGetJsonbP(rule), GetMemoryChunkContext(retention)));
	}
	return dict_get(retention->rules, columns);
}

/* A table's name may have its database's before it, as in HiveQL. */
static ObjectName
read_policy_name(const Retention *retention, TupleTableSlot *row)
{
	char *db_name = chars_lower(query_string(row, 0));
	char *table_name = chars_lower_or_null(query_string(row, 1));
	char *dot = table_name != NULL ? strchr(table_name, '.') : NULL;
	char *qualifier = dot != NULL ? pnstrdup(table_name, dot - table_name) : NULL;

	if (dot != NULL && (db_name[0] == '\0' || strcmp(qualifier, db_name) == 0))
		return policy_name(retention, qualifier, dot + 1);
	return policy_name(retention, db_name, table_name);
}

/* Takes a row's two names, and its other columns as the text of an array. */
static bool
add_policy(TupleTableSlot *row, void *state)
{
	Retention *retention = state;
	Jsonb *rule = find_rule(retention, query_string(row, 2));
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(retention));
	ObjectName name = read_policy_name(retention, row);
	const char *key = object_name_key(name);
	Policy *policy = dict_get(retention->policies, key);

	if (policy == NULL)
		dict_put(retention->policies, key, make_struct(Policy, name, rule));
	else if (!states_equal(policy->rule, rule))
		policy->rule =
			json_to_jsonb("{\"refusal\": \"It has several policies, which differ.\"}");
	MemoryContextSwitchTo(caller);
	return true;
}

/* Could the table lose partitions?  Also notes that its policies have found it. */
static bool
has_cutoff(const MetastoreObject *table, void *retention)
{
	Policy *own = find_policy(retention, table->database->name, table->name);
	Policy *shared = find_policy(retention, table->database->name, NULL);

	if (shared != NULL)
		shared->is_found = true;
	if (own == NULL)
		return shared != NULL && state_member(shared->rule, "cutoff") != NULL;
	own->is_found = true;
	return state_member(own->rule, "cutoff") != NULL;
}

static const char *
policy_refusal(const CatalogScan *scan, const Policy *policy)
{
	if (policy->name.db_name[0] == '\0')
		return "The policy has no db_name.";
	if (chars_equal(policy->name.name, ""))
		return "The policy's table_name is empty. Only NULL stands for each table of the database.";
	if (!policy->is_found && policy->name.name != NULL)
		return "There is no such table.";
	if (!policy->is_found &&
		metastore_find_database(scan->metastore, scan->catalog_name,
								policy->name.db_name) == NULL_NUMBER)
		return "There is no such database.";
	return state_text(policy->rule, "refusal");
}

ChangeSource *
plan_policies(const CatalogScan *scan, Oid policies, DateADT as_of)
{
	Retention *retention = (Retention *) plan_retention(scan, as_of, NULL);
	const char *db_name = policy_column(policies, "db_name", false);
	const char *table_name = policy_column(policies, "table_name", false);

	retention->limit.today = as_of;
	retention->policies = dict_create();
	retention->rules = dict_create();
	retention->times = cache_create(TIME_CACHE_BYTES);
	user_table_scan(
		policies,
		psprintf("skewprune.policy_name(coalesce(%s, '')), skewprune.policy_name(%s),"
				 " ARRAY[%s, %s, %s, %s, %s, %s]::pg_catalog.text",
				 db_name, table_name, policy_column(policies, "keep", false),
				 policy_column(policies, "keep_latest", true),
				 policy_column(policies, "date_keys", true),
				 policy_column(policies, "date_format", true),
				 policy_column(policies, "period", true),
				 policy_column(policies, "age_by", true)),
		add_policy, retention);
	catalog_scan_keep(&retention->planner.scan, has_cutoff, retention);

	for (int i = 0; i < dict_count(retention->policies); i++)
	{
		const Policy *policy = dict_payload(retention->policies, i);
		const char *refusal = policy_refusal(scan, policy);

		if (refusal != NULL)
			planner_emit(&retention->planner, ACTION_SKIP, policy->name, refusal);
	}
	return &retention->planner.source;
}
