/*
 * listing_index.c
 *	  What one pass over a listing shows of many tables.
 *
 * A listing may hold a whole file system, so we keep only what concerns the catalog.
 * A "place" is a directory that we watch for: a table's root, a partition's location,
 * or a new directory that has been seen already.  Places are found by a 64-bit hash,
 * which is built up one level at a time.  So a single walk down a path visits every
 * place above it, and doubled or closing slashes make no difference, as to Hadoop.
 * A collision could only keep a partition from being added or dropped.
 *
 * Two tables may share a directory, and only one of them have a partition there.  The
 * hash of a directory at a table's level of partitions therefore includes the table.
 *
 * A listing that was cut short looks like lost files, so we go by where the gaps are.
 * A "gap" is a run of missing partitions, in the order of roots and names, which is
 * nearly that of a sorted listing.  Files are lost a few partitions, or a few whole
 * days, at a time.  A cut or a missing page leaves one long gap, or a gap at the very
 * end; a cut in an unsorted listing leaves many short ones.  A "group" is the
 * partitions that have one value of the first key, such as those of one day.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "common/string.h"

#include "plan/listing_index.h"

#define REPLACEMENT_CHARACTER "\xEF\xBF\xBD"

/* A depth that no path has. */
#define ALL_LEVELS PG_INT32_MAX

/* So many missing partitions, or gaps, give no cause to doubt a listing. */
#define FEW 10

/* Object stores list this many paths at a time. */
#define PAGE_PATHS 1000

#define SCATTERED_REASON "it is unsorted, and lacks partitions here and there"

/* A bit of a hash that does not count, and so can mark a group in ListedTable.due. */
#define STARTS_GROUP (UINT64CONST(1) << 63)

typedef struct Place
{
	uint64 hash;
	int last_table;	  /* the number of the last table that has its root here, or 0 */
	bool is_location; /* of a partition */
	bool has_loose_file;
	char presence; /* a Presence */
	char status;   /* for simplehash */
} Place;

#define SH_PREFIX places
#define SH_ELEMENT_TYPE Place
#define SH_KEY_TYPE uint64
#define SH_KEY hash
#define SH_HASH_KEY(table, key) ((uint32) (key))
#define SH_EQUAL(table, a, b) ((((a) ^ (b)) & ~STARTS_GROUP) == 0)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* A walk down a path. */
typedef struct Walk
{
	const char *rest;
	uint64 hash; /* of the levels before rest */
	int depth;	 /* their number */
} Walk;

/* A partition whose location concerns the listing. */
typedef struct Registered
{
	uint64 hash;	   /* of its location */
	int depth;		   /* below the table's root; -1 if it lies elsewhere */
	bool is_due;	   /* must the listing have it? */
	bool starts_group; /* has its first key another value than the previous one's? */
} Registered;

typedef struct Gap
{
	ListedTable *first; /* the table in which it starts */
	ListedTable *last;
	int64 length;
	int64 groups; /* how many it starts; 0 unless it begins with the start of one */
} Gap;

/* The table that is being added.  Its layout is known only after its last partition. */
typedef struct TableReader
{
	ListingIndex *index;
	ListedTable *table;
	LayoutSurvey survey;
	Registered *partitions;
	int npartitions;
	uint32 group; /* a hash of the first level of the last one's name */
} TableReader;

struct ListingIndex
{
	MemoryContext context;
	const char *listed_root;
	int64 began;
	places_hash *places;
	Dict *tables; /* by table_id, numbered as the ListedTables are, but from 0 */

	int64 npaths;		 /* under the listed root, as are the others here */
	int64 nlisted;		 /* places in which there are any */
	StringInfo greatest; /* without its origin */
	bool is_unsorted;
	bool is_garbled;
	bool was_sorted;		 /* before the last path */
	bool ends_in_mid_name;	 /* if so, does that look like the start of a longer one? */
	bool has_decorated_path; /* with quotes or other text before it */
	const char *first_outside;
	const char *first_respelled; /* of those that PATH_PERHAPS_WITHIN describes */
};

static Walk
walk_begin(const char *path)
{
	return (Walk){path_without_origin(path)};
}

/* Goes one level down, or returns false.  A folder marker counts as its folder. */
static bool
walk_next(Walk *walk)
{
	const int marker = strlen(FOLDER_MARKER);
	const char *name;
	int length;

	do
	{
		name = walk->rest + strspn(walk->rest, "/");
		length = (int) strcspn(name, "/");
		walk->rest = name + length;
	} while (length == 1 && name[0] == '.');
	if (length == 0)
		return false;

	if (length > marker && memcmp(walk->rest - marker, FOLDER_MARKER, marker) == 0)
		length -= marker;
	CHECK_FOR_INTERRUPTS();
	walk->hash = hash_bytes_extended((const unsigned char *) name, length, walk->hash);
	walk->depth++;
	return true;
}

/* Returns false if the path has fewer levels. */
static bool
walk_to(Walk *walk, int depth)
{
	while (walk->depth < depth)
	{
		if (!walk_next(walk))
			return false;
	}
	return true;
}

static Walk
walk_whole(const char *path)
{
	Walk walk = walk_begin(path);

	walk_to(&walk, ALL_LEVELS);
	return walk;
}

static uint64
partition_hash(const ListedTable *table, uint64 hash)
{
	return hash_combine64(hash, table->number);
}

static Registered
locate(const ListedTable *table, const char *location)
{
	Walk walk = walk_begin(location);
	bool is_under_root =
		walk_to(&walk, table->root_depth) && walk.hash == table->root_hash;

	walk_to(&walk, ALL_LEVELS);
	return (Registered){walk.hash, is_under_root ? walk.depth - table->root_depth : -1};
}

static uint64
place_hash(const ListedTable *table, Registered partition)
{
	return partition.depth == table->layout.depth
			   ? partition_hash(table, partition.hash)
			   : partition.hash;
}

static Place *
find_location(ListingIndex *index, const ListedTable *table, const char *location)
{
	return places_lookup(index->places, place_hash(table, locate(table, location)));
}

/* The result lasts until the next place is added. */
static Place *
add_place(ListingIndex *index, uint64 hash)
{
	bool found;
	Place *place = places_insert(index->places, hash, &found);

	if (!found)
		*place = (Place){hash, .presence = PRESENCE_MISSING, .status = place->status};
	return place;
}

ListingIndex *
listing_index_create(const char *listed_root, int64 began)
{
	return make_struct(ListingIndex, CurrentMemoryContext, listed_root, began,
					   places_create(CurrentMemoryContext, 64, NULL), dict_create(),
					   .greatest = makeStringInfo());
}

/* Hadoop resolves ".." in a location, and reads one with wildcards as a pattern. */
static bool
can_tell(const ListingIndex *index, const char *location)
{
	return path_within(location, index->listed_root) == PATH_WITHIN &&
		   strstr(location, "/..") == NULL &&
		   strpbrk(path_without_origin(location), "*?[{") == NULL;
}

/* A visitor.  Its array goes into the context of the caller of visit_partitions(). */
static void
add_partition(void *state, const Partition *partition)
{
	TableReader *reader = state;
	const ListingIndex *index = reader->index;
	const char *location = partition->location;
	uint32 group = hash_bytes((const unsigned char *) partition->name,
							  (int) strcspn(partition->name, "/"));
	Registered registered;

	layout_survey_add(&reader->survey, partition);
	if (path_within(location, index->listed_root) == PATH_NOT_WITHIN &&
		path_within(index->listed_root, location) == PATH_NOT_WITHIN)
		return;
	registered = locate(reader->table, location);
	registered.is_due = partition->create_time > 0 &&
						partition->create_time < index->began &&
						can_tell(index, location);
	registered.starts_group = reader->npartitions == 0 || group != reader->group;
	reader->group = group;
	MemoryContextSwitchTo(MemoryContextGetParent(CurrentMemoryContext));
	*array_push(reader->partitions, reader->npartitions) = registered;
}

/* Finds the table's layout, and makes a place of each partition's location. */
static void
add_partitions(ListingIndex *index, ListedTable *table, CatalogScan *scan)
{
	TableReader reader = {index, table, {table->layout.table, index->context}};

	visit_partitions(scan, PARTITION_LOCATION | PARTITION_TIMES, add_partition,
					 &reader);
	if (layout_survey_result(&reader.survey) != NULL)
		table->layout = *layout_survey_result(&reader.survey);
	table->due =
		MemoryContextAlloc(index->context, reader.npartitions * sizeof(uint64));
	for (int i = 0; i < reader.npartitions; i++)
	{
		Registered partition = reader.partitions[i];
		uint64 hash = place_hash(table, partition) & ~STARTS_GROUP;

		add_place(index, hash)->is_location = true;
		if (partition.is_due)
			table->due[table->ndue++] =
				hash | (partition.starts_group ? STARTS_GROUP : 0);
	}
}

void
listing_index_add_table(ListingIndex *index, CatalogScan *scan, bool wanted)
{
	TableInfo info = scan->table->info;
	const char *path = path_without_origin(info.root);
	Walk walk = walk_whole(info.root);
	Place *root = add_place(index, walk.hash);
	int64 id = scan->table->table_id;
	MemoryContext caller;
	ListedTable *table;

	/* Views or foreign tables may give a table twice. */
	if (!wanted || listing_index_find_table(index, id) != NULL)
		return;
	info.storage = NULL;
	info.params = (Params){0};
	caller = MemoryContextSwitchTo(index->context);
	table = make_struct(ListedTable, layout_make(table_info_copy(&info), "hive"),
						.number = dict_count(index->tables) + 1,
						.same_root = root->last_table,
						.sort_key = psprintf("%.*s/", path_trimmed_length(path), path),
						.root_hash = walk.hash, .root_depth = walk.depth);
	MemoryContextSwitchTo(caller);
	dict_put_id(index->tables, id, table);
	root->last_table = table->number;
	add_partitions(index, table, scan);
}

/* Java prints these for characters that the client's locale lacks. */
static bool
looks_garbled(const char *path)
{
	return strchr(path, '?') != NULL || strstr(path, REPLACEMENT_CHARACTER) != NULL;
}

/*
 * Some editors and file systems turn an accented letter into a letter and an accent,
 * or back.  Returns the partition's location that the directory may thus stand for.
 */
static Place *
find_other_unicode_form(ListingIndex *index, const ListedTable *table,
						const char *directory)
{
	static const char *const forms[] = {"NFC", "NFD"};

	if (pg_is_ascii(directory) || GetDatabaseEncoding() != PG_UTF8)
		return NULL;
	for (int i = 0; i < lengthof(forms); i++)
	{
		const char *other = unicode_form(directory, forms[i]);
		const char *location =
			layout_location(&table->layout, other, (int) strlen(other));
		Place *place = find_location(index, table, location);

		if (place != NULL && place->is_location)
			return place;
	}
	return NULL;
}

static void
add_directory(ListingIndex *index, ListedTable *table, const char *directory,
			  const char *const *values)
{
	const TableInfo *info = table->layout.table;
	const char *name = name_make(info->key_names, values, info->nkeys);
	const char *refusal =
		looks_garbled(directory)
			? "The name seems to have lost a character. List again in a UTF-8 locale."
			: layout_values_refusal(&table->layout, values);
	Place *lookalike = find_other_unicode_form(index, table, directory);

	if (lookalike != NULL)
	{
		lookalike->presence = Max(lookalike->presence, PRESENCE_UNKNOWN);
		refusal =
			"The directory is a partition's location in another Unicode normal form.";
	}
	if (table->directories == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(index->context);

		table->directories = makeStringInfo();
		table->skips = dict_create();
		MemoryContextSwitchTo(caller);
	}
	if (refusal != NULL)
		skips_add(table->skips, refusal, directory);
	else
		appendStringInfo(table->directories, "%c%s%c%s%c", false, name, '\0',
						 strcmp(directory, name) != 0 ? directory : "", '\0');
}

/*
 * Does the path begin with the directory of a skewed value, and not with a copy of one?
 * Some listings do not mark directories, so we go by the name.
 */
static bool
names_skewed_directory(const char *path)
{
	const char *copy;

	if (path[strcspn(path, "=/")] != '=')
		return false;
	copy = strstr(path, "_copy_");
	return copy == NULL || copy > path + strcspn(path, "/");
}

/* Notes a path in a place, given the rest of it. */
static void
visit_place(ListingIndex *index, Place *place, const char *rest, Presence presence)
{
	index->nlisted += place->presence == PRESENCE_MISSING;
	place->presence = Max(place->presence, presence);
	rest += strspn(rest, "/");
	if (place->is_location && !place->has_loose_file && presence == PRESENCE_LISTED)
		place->has_loose_file = rest[0] != '\0' && !layout_is_hidden(rest) &&
								!names_skewed_directory(rest) &&
								rest[strlen(rest) - 1] != '/' &&
								path_after(rest, HIVE_DEFAULT_SKEW_DIRECTORY) == NULL &&
								!pg_str_endswith(rest, FOLDER_MARKER);
}

/* Does the path lead through another table's root, above this one's partitions? */
static bool
enters_other_table(ListingIndex *index, const ListedTable *table, Walk walk)
{
	while (walk.depth < table->root_depth + table->layout.depth && walk_next(&walk))
	{
		if (places_lookup(index->places, walk.hash) != NULL)
			return true;
	}
	return false;
}

/*
 * Takes a path whose walk has come to the table's root, and the presence that it
 * proves for the places above it.  Returns the reason if it is invalid in this table.
 */
static const char *
add_path_to_table(ListingIndex *index, ListedTable *table, Walk walk, Presence presence)
{
	const char *relative = walk.rest + strspn(walk.rest, "/");
	const Walk at_root = walk;
	Place *place = NULL;
	PathClass class;
	PathClass as_directory;
	PathStatus status;

	if (walk_to(&walk, walk.depth + table->layout.depth))
		place = places_lookup(index->places, partition_hash(table, walk.hash));
	if (place != NULL)
		visit_place(index, place, walk.rest, presence);
	if (place != NULL || presence != PRESENCE_LISTED)
		return NULL;

	/* Any name at all can pass for a bare value. */
	if (table->layout.is_positional && enters_other_table(index, table, at_root))
		return NULL;

	status = layout_classify(&table->layout, relative, &class);
	if (status == PATH_PARTITION)
	{
		visit_place(index, add_place(index, partition_hash(table, walk.hash)), "",
					presence);
		add_directory(index, table, pnstrdup(relative, class.directory_length),
					  class.values);
	}
	if (status != PATH_INVALID)
		return NULL;
	index->ends_in_mid_name = index->was_sorted;

	/* Some listings do not mark directories, which then look like misplaced files. */
	status = layout_classify(&table->layout, path_below(relative, ""), &as_directory);
	return status == PATH_INVALID ? class.reason : NULL;
}

static void
remember_first(ListingIndex *index, const char **first, const char *text)
{
	if (*first == NULL)
		*first = MemoryContextStrdup(index->context, text);
}

/* Hadoop takes /wh//t for /wh/t, so such a path must keep its partition. */
static bool
walks_through_root(const ListingIndex *index, Walk walk)
{
	Walk root = walk_whole(index->listed_root);

	return walk_to(&walk, root.depth) && walk.hash == root.hash;
}

void
listing_index_add_path(ListingIndex *index, const char *path)
{
	PathWithin within = path_within(path, index->listed_root);
	Presence presence = within == PATH_WITHIN ? PRESENCE_LISTED : PRESENCE_UNKNOWN;
	Walk walk = walk_begin(path);
	ListedTable *invalid_in = NULL;
	const char *reason = NULL;

	if (within == PATH_NOT_WITHIN &&
		(strstr(walk.rest, "//") != NULL || strstr(walk.rest, "/./") != NULL) &&
		walks_through_root(index, walk))
		within = PATH_PERHAPS_WITHIN;
	if (within == PATH_NOT_WITHIN)
	{
		remember_first(index, &index->first_outside, path);
		index->has_decorated_path |=
			!path_is_absolute(path) && strstr(path, index->listed_root) != NULL;
		return;
	}
	if (within == PATH_PERHAPS_WITHIN)
		remember_first(index, &index->first_respelled, path);
	index->npaths++;
	index->ends_in_mid_name = false;
	index->was_sorted = !index->is_unsorted;
	if (strcmp(walk.rest, index->greatest->data) < 0)
		index->is_unsorted = true;
	else
	{
		resetStringInfo(index->greatest);
		appendStringInfoString(index->greatest, walk.rest);
	}
	index->is_garbled |= looks_garbled(path);

	do
	{
		Place *place = places_lookup(index->places, walk.hash);

		if (place == NULL)
			continue;
		visit_place(index, place, walk.rest, presence);

		/* What belongs to an inner table or partition is no fault of an outer table. */
		invalid_in = NULL;
		for (int number = place->last_table; number != 0;)
		{
			ListedTable *table = dict_payload(index->tables, number - 1);
			const char *why = add_path_to_table(index, table, walk, presence);

			if (why != NULL)
			{
				invalid_in = table;
				reason = why;
			}
			number = table->same_root;
		}
	} while (walk_next(&walk));

	if (invalid_in != NULL && invalid_in->ninvalid++ == 0)
		remember_first(index, &invalid_in->first_invalid,
					   psprintf("\"%s\": %s", path, reason));
}

static void
warn_of_spelling(const ListingIndex *index)
{
	const char *hint =
		"The argument \"base\" of read_listing() supplies a missing scheme, host or bucket, and relocate_path() changes them.";

	if (index->first_respelled != NULL)
		ereport(
			WARNING,
			errmsg(
				"paths of the listing spell their file system otherwise than listed_root \"%s\"",
				index->listed_root),
			errdetail("The first is \"%s\". No partition is added or dropped for them.",
					  index->first_respelled),
			errhint("%s", hint));
	else if (index->npaths == 0)
		ereport(WARNING,
				errmsg("no path of the listing lies under listed_root \"%s\"",
					   index->listed_root),
				index->first_outside != NULL
					? errdetail("The first path is \"%s\".", index->first_outside)
					: errdetail("The listing is empty."),
				index->first_outside != NULL ? errhint("%s", hint) : 0);
}

/* is_whole says that the gap ends where a group does. */
static void
end_gap(const ListingIndex *index, Gap *gap, bool is_whole)
{
	/* A page may lack all of so many partitions, and some of a neighbour's paths. */
	int64 limit = PAGE_PATHS * index->nlisted / Max(index->npaths, 1) - 2;

	if (gap->length == 0)
		return;
	limit = Max(Min(limit, FEW), 1);
	if (is_whole && gap->first == gap->last && gap->groups > 0 && gap->groups <= FEW)
		limit = Max(limit, gap->groups < gap->length ? gap->last->ndue / 10 : 0);
	if (gap->length > limit)
		gap->first->cut_reason = gap->last->cut_reason =
			"it lacks a long run of partitions";
	*gap = (Gap){0};
}

/*
 * Goes on with the gap that earlier tables left open.  Returns the number of gaps after
 * the table's first listed partition, since the oldest are the ones that expire.
 */
static int64
find_gaps(const ListingIndex *index, ListedTable *table, Gap *gap, bool stops_early)
{
	int64 missing = 0;
	int64 listed = 0;
	int64 gaps = 0;

	for (int i = 0; i < table->ndue; i++)
	{
		bool starts_group = (table->due[i] & STARTS_GROUP) != 0;

		CHECK_FOR_INTERRUPTS();
		if (places_lookup(index->places, table->due[i])->presence != PRESENCE_MISSING)
		{
			end_gap(index, gap, starts_group);
			listed++;
			continue;
		}
		if (gap->length == 0)
			*gap = (Gap){table};
		gaps += gap->length == 0 && listed > 0;
		gap->groups += starts_group && (gap->length == 0 || gap->groups > 0);
		gap->last = table;
		gap->length++;
		missing++;
	}

	/* A cut will hardly fall just before the very last partition, or the last day. */
	if (gap->last == table &&
		strncmp(index->greatest->data, table->sort_key, strlen(table->sort_key)) <= 0 &&
		(stops_early || (gap->length > 1 && gap->groups != 1)))
		table->cut_reason = "it ends before the table does";
	else if (missing > FEW && missing * 4 > listed)
		table->cut_reason = "it lacks over a fifth of the table's partitions";
	else if (gaps > FEW && index->is_unsorted)
		table->cut_reason = SCATTERED_REASON;
	return gaps;
}

static int
compare_roots(const ListCell *a, const ListCell *b)
{
	return strcmp(((ListedTable *) lfirst(a))->sort_key,
				  ((ListedTable *) lfirst(b))->sort_key);
}

void
listing_index_finish(ListingIndex *index)
{
	List *tables = NIL;
	bool stops_early = index->ends_in_mid_name;
	int64 npartitions = 0;
	int64 gaps = 0;
	Gap gap = {0};

	warn_of_spelling(index);
	for (int i = 0; i < dict_count(index->tables); i++)
	{
		ListedTable *table = dict_payload(index->tables, i);

		tables = lappend(tables, table);
		npartitions += table->ndue;
		stops_early |=
			table->ndue > 0 && strcmp(index->greatest->data, table->sort_key) < 0;
	}
	list_sort(tables, compare_roots);
	foreach_ptr(ListedTable, table, tables)
		gaps += find_gaps(index, table, &gap, stops_early);
	end_gap(index, &gap, true);

	foreach_ptr(ListedTable, table, tables)
	{
		/* Small tables show such a cut only when they are taken together. */
		if (index->is_unsorted && gaps > Max(FEW, npartitions / 100))
			table->cut_reason = SCATTERED_REASON;
		if (index->has_decorated_path)
			table->cut_reason =
				"a line has quotes or other text before its path, and was not read";
	}
}

ListedTable *
listing_index_find_table(ListingIndex *index, int64 table_id)
{
	return dict_get_id(index->tables, table_id);
}

Presence
listing_index_presence(ListingIndex *index, const ListedTable *table,
					   const char *location, bool *has_loose_file)
{
	/* A foreign metastore may have gained the partition since we added locations. */
	const Place *place =
		location != NULL ? find_location(index, table, location) : NULL;

	*has_loose_file = place != NULL && place->has_loose_file;
	return place != NULL && can_tell(index, location) ? place->presence
													  : PRESENCE_UNKNOWN;
}

bool
listing_index_is_garbled(const ListingIndex *index)
{
	return index->is_garbled;
}

static const char *
stored_path(const NewDirectory *directory)
{
	return directory->name + strlen(directory->name) + 1;
}

static int
compare_directories(const ListCell *a, const ListCell *b)
{
	return strcmp(((NewDirectory *) lfirst(a))->name,
				  ((NewDirectory *) lfirst(b))->name);
}

List *
listed_table_directories(const ListedTable *table)
{
	StringInfo stored = table->directories;
	List *directories = NIL;
	NewDirectory *last = NULL;
	int count = 0;

	for (int offset = 0; stored != NULL && offset < stored->len;)
	{
		const char *path = stored_path((NewDirectory *) (stored->data + offset));

		directories = lappend(directories, stored->data + offset);
		offset = (int) (path + strlen(path) + 1 - stored->data);
	}
	list_sort(directories, compare_directories);
	foreach_ptr(NewDirectory, directory, directories)
	{
		if (last != NULL && strcmp(last->name, directory->name) == 0)
			last->has_twin = true;
		else
			lfirst(list_nth_cell(directories, count++)) = last = directory;
	}
	return list_truncate(directories, count);
}

static int
compare_with_name(const void *name, const void *cell)
{
	return strcmp(name, ((NewDirectory *) lfirst((const ListCell *) cell))->name);
}

NewDirectory *
find_new_directory(List *directories, const char *name)
{
	const ListCell *found =
		directories == NIL ? NULL
						   : bsearch(name, directories->elements, directories->length,
									 sizeof(ListCell), compare_with_name);

	return found != NULL ? lfirst(found) : NULL;
}

char *
listed_table_location(const ListedTable *table, const NewDirectory *directory)
{
	const char *path = stored_path(directory);

	if (path[0] == '\0')
		path = directory->name;
	return layout_location(&table->layout, path, (int) strlen(path));
}
