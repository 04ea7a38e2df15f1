/*
 * check.c
 *	  Finding the problems of tables and partitions.
 *
 * Most problems show in one partition.  The others are between two: a shared or
 * nested location, or one value in two spellings.  For those, the first visit to
 * a table's partitions collects hashes, and if these show a duplicate, a second
 * visit names the partitions concerned.  That also names those at odd locations, once
 * it is known that they follow no layout of their own.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "base/chars.h"
#include "discovery/discovery.h"
#include "hive/path.h"
#include "hive/table_kind.h"
#include "hive/value.h"
#include "report/report.h"
#include "skew/skew.h"

/* How much to keep of what was found about a table's descriptors. */
#define MAX_FINDINGS_BYTES (8 * 1024 * 1024)

/* How many differing columns to spell out. */
#define MAX_NAMED_COLUMNS 5

/* Hashes of locations have this seed.  Those of the values of key i have i. */
#define LOCATION_SEED MAX_PARTITION_KEYS

/*
 * A location, whose variants are the partitions that lie there, or a value, whose
 * variants are its spellings.  A million strings would not fit in memory, and a lazy
 * stream can hold no file to sort them in, so we keep only hashes.  Among a million,
 * two collide once in thirty million reports, which costs a wrong line.
 */
typedef struct Seen
{
	uint64 hash;
	uint32 first_variant;
	uint32 others : 31; /* how often another variant came */
	uint32 status : 1;
} Seen;

#define SH_PREFIX seen
#define SH_ELEMENT_TYPE Seen
#define SH_KEY_TYPE uint64
#define SH_KEY hash
#define SH_HASH_KEY(table, key) ((uint32) (key))
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* The location of a table, in any catalog. */
typedef struct Root
{
	const char *key; /* see location_key() */
	int64 table_id;
	const char *label;
	const char *location;
} Root;

struct Checker
{
	Queue problems;
	CatalogScan *scan;
	bool with_objects;
	List *roots; /* in the order of their keys */

	/* The current table */
	const TableInfo *table;
	const Partition *partition; /* NULL for the table's own problems */
	const char *open_format;
	HiveType key_types[MAX_PARTITION_KEYS];
	bool has_root_inside;	 /* does another table lie at or under its root? */
	bool needs_second_visit; /* has it a duplicate, or an odd location? */
	bool is_second_visit;
	uint32 visited;
	seen_hash *seen;
	LayoutSurvey survey;
	Cache *findings; /* a List ** of problems for each descriptor */
};

/* NULL if the detail is.  The queue leaves that out. */
static Problem *
make_problem(const char *code, const char *detail)
{
	return detail != NULL ? make_struct(Problem, code, detail) : NULL;
}

static void
report(Checker *checker, const char *code, const char *detail)
{
	queue_add(&checker->problems, make_problem(code, detail));
}

/*
 * Descriptors.  A partition keeps the one that it was created with.  "Drift" is what
 * has come between that and its table's.  Each test for it returns a sentence or two,
 * or NULL if it finds none.
 */

/* A sentence about these skewed values, or NULL if there are none. */
static const char *
describe_values(const char *opening, Strings values)
{
	if (values.count <= 0)
		return NULL;
	if (values.count == 1)
		return psprintf("%s the skewed value %s.", opening, values.items[0]);
	return psprintf("%s %d skewed values, such as %s.", opening, values.count,
					values.items[0]);
}

/* A partitioned table holds no files itself, and so has no directories to map. */
static List *
skew_problems(const TableInfo *table, const Storage *storage, const char *location,
			  bool holds_files)
{
	const char *unmapped = NULL;
	const char *untrusted = NULL;
	SkewAudit audit;

	if (storage == NULL || storage->fields.skew_columns.count <= 0)
		return NIL;

	audit = skew_audit(storage, location, table->storage);
	if (audit.trust == SKEW_EMPTY_MAP)
		unmapped =
			"It records no directory for any skewed value, so it cannot be pruned.";
	else if (audit.trust == SKEW_TRUSTED)
		unmapped = describe_values("It records no directory for", audit.unmapped);
	else if (audit.is_bucketed || storage->fields.nskew_locations > 0)
		untrusted =
			psprintf("It cannot be pruned: %s.", skew_trusts[audit.trust].reason);

	return list_make3(
		make_problem("skew_unmapped", holds_files ? unmapped : NULL),
		make_problem("skew_untrusted", holds_files ? untrusted : NULL),
		make_problem("skew_misspelt", describe_values("Hive prints no row's value like",
													  audit.misspelt)));
}

static const char *
or_none(const char *text)
{
	return text != NULL ? text : "(none)";
}

/* Letter case and spaces mean nothing in names and types. */
static bool
same_words(const char *a, const char *b)
{
	a = or_none(a);
	b = or_none(b);
	for (;; a++, b++)
	{
		a += strspn(a, " ");
		b += strspn(b, " ");
		if (pg_ascii_tolower(*a) != pg_ascii_tolower(*b))
			return false;
		if (*a == '\0')
			return true;
	}
}

/* Hive matches columns by position.  Comments do not count. */
static const char *
column_drift(const StorageFields *own, const StorageFields *table)
{
	const char *text = "";
	int count = 0;

	for (int i = 0; i < Max(own->ncolumns, table->ncolumns); i++)
	{
		Column mine = i < own->ncolumns ? own->columns[i] : (Column){0};
		Column model = i < table->ncolumns ? table->columns[i] : (Column){0};
		const char *name = or_none(mine.name);
		bool same_name = i < Min(own->ncolumns, table->ncolumns) &&
						 chars_same_name(name, or_none(model.name));

		if ((same_name && same_words(mine.type, model.type)) ||
			++count > MAX_NAMED_COLUMNS)
			continue;
		if (same_name)
			text = psprintf("%s Column \"%s\" is %s, but %s in the table.", text, name,
							or_none(mine.type), or_none(model.type));
		else if (i >= table->ncolumns)
			text = psprintf("%s The table lacks column \"%s\".", text, name);
		else if (i >= own->ncolumns)
			text = psprintf("%s It lacks the table's column \"%s\".", text,
							or_none(model.name));
		else
			text = psprintf("%s Column %d is \"%s\", but \"%s\" in the table.", text,
							i + 1, name, or_none(model.name));
	}
	if (count > MAX_NAMED_COLUMNS)
		text = psprintf("%s In all, %d columns differ.", text, count);
	return count > 0 ? text + 1 : NULL;
}

static const char *
difference(const char *what, const char *own, const char *table)
{
	if (chars_equal(own, table))
		return NULL;
	return psprintf("Its %s is %s, but the table's is %s.", what, or_none(own),
					or_none(table));
}

static const char *
format_drift(const StorageFields *own, const StorageFields *table)
{
	const char *detail =
		difference("input format", own->input_format, table->input_format);

	if (detail == NULL)
		detail = difference("serde", own->serde.library, table->serde.library);
	if (detail == NULL)
		detail = difference("output format", own->output_format, table->output_format);
	return detail;
}

/* As in CREATE TABLE; NULL if there is none.  Both 0 and -1 mean no buckets. */
static const char *
describe_bucketing(const StorageFields *fields)
{
	StringInfoData text;

	if (fields->num_buckets <= 0 && fields->bucket_columns.count <= 0 &&
		fields->nsort_columns <= 0)
		return NULL;

	initStringInfo(&text);
	appendStringInfo(&text, "%d buckets by (", Max(fields->num_buckets, 0));
	for (int i = 0; i < fields->bucket_columns.count; i++)
		appendStringInfo(&text, "%s%s", i > 0 ? ", " : "",
						 chars_lower(or_none(fields->bucket_columns.items[i])));
	for (int i = 0; i < fields->nsort_columns; i++)
		appendStringInfo(&text, "%s%s %s", i > 0 ? ", " : ") sorted by (",
						 chars_lower(or_none(fields->sort_columns[i].name)),
						 fields->sort_columns[i].order != 0 ? "ASC" : "DESC");
	appendStringInfoChar(&text, ')');
	return text.data;
}

static List *
drift_problems(const TableInfo *table, const StorageFields *own)
{
	const StorageFields *model;

	/* Spark reads every partition of a data source table as the table says. */
	if (table->storage == NULL || engine_spark_provider(table->params) != NULL)
		return NIL;
	model = &table->storage->fields;
	return list_make3(
		make_problem("column_drift", column_drift(own, model)),
		make_problem("format_drift", format_drift(own, model)),
		make_problem("bucket_drift", difference("bucketing", describe_bucketing(own),
												describe_bucketing(model))));
}

/* Partitions that share a descriptor share its problems, which are found once. */
static void
check_descriptor(Checker *checker, const Storage *storage, const char *location)
{
	List **findings;

	cache_trim(checker->findings);
	findings = cache_find(checker->findings, storage->json, storage->json_length);
	if (findings == NULL)
	{
		cache_begin_entry();
		findings = palloc(sizeof(List *));
		*findings = list_concat(drift_problems(checker->table, &storage->fields),
								skew_problems(checker->table, storage, location, true));
		cache_add(checker->findings, storage->json, storage->json_length, findings);
	}
	queue_add_all(&checker->problems, *findings);
}

/*
 * Other tables' locations
 */

/* Its path with one closing slash, so that all that lies under it sorts right after. */
static char *
location_key(const char *location)
{
	const char *path = path_without_origin(location);

	return psprintf("%.*s/", path_trimmed_length(path), path);
}

static bool
add_root(TupleTableSlot *row, void *state)
{
	Checker *checker = state;
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(checker));
	const char *location = query_name_string(row, 3);

	if (location != NULL && engine_is_placeholder(location))
		location = query_name_string(row, 4);
	if (location != NULL && path_is_absolute(location))
		checker->roots =
			lappend(checker->roots,
					make_struct(Root, location_key(location), query_number(row, 0),
								psprintf("%s.%s", query_name_string(row, 1),
										 query_name_string(row, 2)),
								location));
	MemoryContextSwitchTo(caller);
	return true;
}

static int
compare_roots(const ListCell *a, const ListCell *b)
{
	const Root *x = lfirst(a);
	const Root *y = lfirst(b);
	int order = strcmp(x->key, y->key);

	return order != 0 ? order : numbers_compare(x->table_id, y->table_id);
}

/* Another table's root that has this key, or with or_under one that begins so. */
static const Root *
find_root(const Checker *checker, const char *location, const char *key, bool or_under)
{
	int low = 0;

	for (int high = list_length(checker->roots); low < high;)
	{
		int middle = low + (high - low) / 2;

		if (strcmp(((Root *) list_nth(checker->roots, middle))->key, key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < list_length(checker->roots); low++)
	{
		const Root *root = list_nth(checker->roots, low);

		if (strncmp(root->key, key, strlen(key) + !or_under) != 0)
			break;
		if (root->table_id != checker->scan->table->table_id &&
			(or_under ? path_within(root->location, location)
					  : path_within(location, root->location)) != PATH_NOT_WITHIN)
			return root;
	}
	return NULL;
}

/*
 * Reports another table at or under the location, and returns true.  Failing that, and
 * with or_above, it reports the nearest one above.
 */
static bool
check_overlap(Checker *checker, const char *location, bool or_above)
{
	char *key;
	const Root *other;
	const char *relation;

	if (location == NULL || !path_is_absolute(location))
		return false;
	key = location_key(location);
	other = find_root(checker, location, key, true);
	relation = other == NULL				  ? "inside"
			   : strcmp(other->key, key) != 0 ? "around"
											  : "and";
	for (int i = (int) strlen(key) - 1; i > 0 && other == NULL && or_above; i--)
	{
		key[i] = '\0';
		if (key[i - 1] == '/')
			other = find_root(checker, location, key, false);
	}
	if (other != NULL)
		report(checker, "overlapping_table",
			   psprintf("It lies at \"%s\", %s table \"%s\" at \"%s\".", location,
						relation, other->label, other->location));
	return strcmp(relation, "inside") != 0;
}

/*
 * Partitions
 */

static void
note_variant(Checker *checker, int seed, const char *text, int length, uint32 variant)
{
	bool found;
	Seen *seen = seen_insert(
		checker->seen, hash_bytes_extended((const uint8 *) text, length, seed), &found);

	if (!found)
		*seen = (Seen){seen->hash, variant, 0, seen->status};
	seen->others += seen->first_variant != variant;
	checker->needs_second_visit |= seen->others > 0;
}

/* Exact for a location.  For a value, it only tells whether there are several. */
static int
count_variants(const Checker *checker, int seed, const char *text, int length)
{
	const Seen *seen = seen_lookup(
		checker->seen, hash_bytes_extended((const uint8 *) text, length, seed));

	return seen != NULL ? 1 + seen->others : 0;
}

/* The partition's usual directory, if it is elsewhere under the root; or NULL. */
static const char *
usual_location_instead(const TableInfo *table, const Partition *partition)
{
	const char *location = partition->location;
	const char *rest = path_after(location, table->root);
	int length = (int) strlen(partition->name);
	const char *usual;

	if (rest == NULL || (path_trimmed_length(rest) == 1 + length &&
						 memcmp(rest + 1, partition->name, length) == 0))
		return NULL;
	usual = engine_partition_location(table, partition->name);
	return strcmp(usual, pnstrdup(location, path_trimmed_length(location))) != 0 ? usual
																				 : NULL;
}

/* Hive cuts text down to its type's length, which is harmless only for spaces. */
static bool
is_cut_short(HiveTypeKind kind, const char *value, const char *spelling)
{
	const char *rest = value + Min(strlen(spelling), strlen(value));

	return hive_is_text(kind) && rest[strspn(rest, " ")] != '\0';
}

/* Reports the first invalid value, or on the second visit the first that has a twin. */
static void
check_values(Checker *checker, const Partition *partition)
{
	const TableInfo *table = checker->table;
	const char *detail = NULL;

	for (int i = 0; i < table->nkeys; i++)
	{
		const char *value = partition->values[i];
		HiveType type = checker->key_types[i];
		const char *spelling;
		const char *fault = NULL;

		if (value == NULL || type.kind == HIVE_STRING)
			continue;
		spelling = hive_type_respell(type, value);
		if (!checker->is_second_visit)
		{
			if (spelling != NULL)
				note_variant(checker, i, spelling, (int) strlen(spelling),
							 hash_bytes((const uint8 *) value, (int) strlen(value)));
			if (spelling == NULL || is_cut_short(type.kind, value, spelling))
				fault = psprintf("not of type %s", table->key_types[i]);
		}
		else if (spelling != NULL &&
				 count_variants(checker, i, spelling, (int) strlen(spelling)) > 1)
			fault = psprintf("the %s %s, which another partition spells differently",
							 table->key_types[i], spelling);

		if (fault != NULL && detail == NULL)
			detail = psprintf("Its value \"%s\" for key \"%s\" is %s.", value,
							  table->key_names[i], fault);
	}
	report(checker, checker->is_second_visit ? "twin_value" : "invalid_value", detail);
}

/* The first visit to a partition that has a location. */
static void
check_location(Checker *checker, const Partition *partition)
{
	const char *root = checker->table->root;
	const char *location = partition->location;
	bool is_outside = path_after(location, root) == NULL;

	note_variant(checker, LOCATION_SEED, location, path_trimmed_length(location),
				 checker->visited);
	layout_survey_add(&checker->survey, partition);
	checker->needs_second_visit |=
		is_outside || usual_location_instead(checker->table, partition) != NULL;
	if (is_outside || checker->has_root_inside)
		check_overlap(checker, location, is_outside);
	if (is_outside && root != NULL)
		report(
			checker, "outside_root",
			psprintf("It lies at \"%s\", outside the table's \"%s\".", location, root));
}

/* The second visit to it. */
static void
compare_location(Checker *checker, const Partition *partition)
{
	const char *location = partition->location;
	const char *usual = usual_location_instead(checker->table, partition);
	int length = path_trimmed_length(location);
	int count = count_variants(checker, LOCATION_SEED, location, length);

	if (usual != NULL && layout_survey_result(&checker->survey) == NULL)
		report(checker, "nonstandard_location",
			   psprintf("It lies at \"%s\", and not at \"%s\".", location, usual));
	if (count > 1)
		report(checker, "shared_location",
			   psprintf("It is one of %d partitions at \"%s\".", count, location));
	while (--length >= 0)
	{
		if (location[length] == '/' &&
			count_variants(checker, LOCATION_SEED, location, length) > 0)
		{
			report(checker, "nested_location",
				   psprintf("It lies at \"%s\", inside the partition at \"%.*s\".",
							location, length, location));
			break;
		}
	}
}

static void
check_partition(Checker *checker, const Partition *partition)
{
	PartitionDamage damage = metastore_partition_damage(checker->scan->partitions);

	checker->visited++;
	checker->needs_second_visit |= damage.name != NULL;
	report(checker, "name_mismatch", damage.name);
	report(checker, "damaged", damage.storage);
	if (damage.storage == NULL && partition->location == NULL &&
		checker->table->root != NULL)
		report(checker, "damaged", "It has no location, although its table has.");
	check_values(checker, partition);
	if (partition->location != NULL)
		check_location(checker, partition);

	/* An open format has changed its columns and format without these partitions. */
	if (partition->storage != NULL && checker->open_format == NULL)
		check_descriptor(checker, partition->storage, partition->location);
}

/* Also begins the first visit to its partitions. */
static void
check_table(Checker *checker, CatalogScan *scan)
{
	const TableInfo *table = checker->table = &scan->table->info;

	report(checker, "damaged", scan->table->damage);
	if (table->nkeys > MAX_PARTITION_KEYS)
		report(checker, "damaged",
			   psprintf("It has %d partition keys, and at most %d can be read.",
						table->nkeys, MAX_PARTITION_KEYS));
	checker->has_root_inside = check_overlap(checker, table->root, true);
	queue_add_all(&checker->problems,
				  skew_problems(table, table->storage, table->root, table->nkeys == 0));

	for (int i = 0; i < Min(table->nkeys, MAX_PARTITION_KEYS); i++)
		checker->key_types[i] = hive_type_parse(table->key_types[i]);
	checker->open_format = table_open_format(table);
	checker->needs_second_visit = checker->is_second_visit = false;
	checker->survey = (LayoutSurvey){table, scan->table_context};
	MemoryContextSwitchTo(scan->table_context);
	checker->seen = seen_create(scan->table_context, 32, NULL);
	checker->findings = cache_create(MAX_FINDINGS_BYTES);
	catalog_scan_begin_partitions(
		scan, PARTITION_VALUES | PARTITION_LOCATION | PARTITION_STORAGE |
				  (checker->with_objects ? PARTITION_TIMES : 0));
}

/* Takes the next table or partition; false at the end. */
static bool
visit_next(void *state)
{
	static Problem announcement = {NULL};
	Checker *checker = state;
	CatalogScan *scan = checker->scan;
	const Partition *partition = checker->partition = catalog_scan_next_partition(scan);

	if (partition != NULL && checker->is_second_visit)
	{
		if (partition->location != NULL)
			compare_location(checker, partition);
		check_values(checker, partition);
		return true;
	}
	if (partition == NULL && checker->needs_second_visit && !checker->is_second_visit)
	{
		checker->is_second_visit = true;
		catalog_scan_begin_partitions(scan, PARTITION_VALUES | PARTITION_LOCATION);
		return true;
	}

	if (partition != NULL)
		check_partition(checker, partition);
	else if (catalog_scan_next_table(scan))
		check_table(checker, scan);
	else
		return false;
	if (checker->with_objects)
		queue_add(&checker->problems, &announcement);
	return true;
}

Checker *
checker_create(CatalogScan *scan, bool with_objects)
{
	Checker *checker = make_struct(Checker, .scan = scan, .with_objects = with_objects);
	ReadQuery roots = {
		"SELECT t.{TBLS.TBL_ID}, d.{DBS.NAME}, t.{TBLS.TBL_NAME}, s.{SDS.LOCATION},"
		" p.{SERDE_PARAMS.PARAM_VALUE}"
		" FROM {TBLS} t JOIN {DBS} d ON d.{DBS.DB_ID} = t.{TBLS.DB_ID}"
		" JOIN {SDS} s ON s.{SDS.SD_ID} = t.{TBLS.SD_ID}"
		" LEFT JOIN {SERDE_PARAMS} p ON p.{SERDE_PARAMS.SERDE_ID} = s.{SDS.SERDE_ID}"
		" AND p.{SERDE_PARAMS.PARAM_KEY} = 'path'"
		" WHERE d.{DBS.NAME} IS NOT NULL AND t.{TBLS.TBL_NAME} IS NOT NULL",
		PLAN_BY_INDEX, .may_grow = true};

	queue_init(&checker->problems, visit_next, checker);
	query_run(scan->metastore, &roots, add_root, checker);
	list_sort(checker->roots, compare_roots);
	return checker;
}

const Problem *
checker_next(Checker *checker, const Partition **partition)
{
	const Problem *problem = queue_next(&checker->problems);

	*partition = checker->partition;
	return problem;
}
