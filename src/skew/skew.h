/*
 * skew.h
 *	  The skew_info value: a list of skewed values and where their rows lie.
 *
 * Take a table that is SKEWED BY (a, b) ON ((1,x), (2,y)).
 *
 *	  skewed value	one of the declared tuples: (1,x) or (2,y)
 *	  element		a value that one column has in them: 1 or 2 for a
 *	  cell			a choice, for each column, of an element or of "other": (1,y)
 *					and (other,x) are two of the nine cells here
 *
 * Each cell that is a skewed value has its own directory.  The rows of all other
 * cells are in the default directory.
 *
 * A cell is held as the numbers of its elements, in which "other" is the number after
 * the column's last: skew_element_count().
 */
#ifndef SKEWPRUNE_SKEW_SKEW_H
#define SKEWPRUNE_SKEW_SKEW_H

#include "hive/partition.h"
#include "predicate/pruning.h"

#define SKEW_FORMAT_VERSION 1
#define MAX_SKEWED_VALUES 1000000

/* Why the metadata cannot be used to prune.  These numbers are stored. */
typedef enum SkewTrust
{
	SKEW_TRUSTED,
	SKEW_NOT_DIRECTORIES,
	SKEW_NO_VALUES,
	SKEW_EMPTY_MAP,
	SKEW_STRAY_KEY,
	SKEW_MOVED,
	SKEW_DAMAGED,
	SKEW_RETYPED,
	SKEW_RELOADED
} SkewTrust;

#define SKEW_TRUST_COUNT (SKEW_RELOADED + 1)

/* The input to skew_build(). */
typedef struct SkewDraft
{
	Strings names;
	Strings types; /* unset makes each a string */
	int nvalues;
	const char **elements; /* nvalues rows of names.count */
	Strings locations;	   /* one for each value; unset if there is no map */
	SkewTrust trust;
	bool keep_default;		 /* the default directory may hold any row */
	bool has_copies;		 /* more of its rows may lie beside it */
	const char *home;		 /* the partition's location, if others lie outside it */
	Strings stray_locations; /* outside home, of no declared value */
} SkewDraft;

typedef struct SkewColumn
{
	const char *type_name;
	int nelements;
	const uint32 *starts; /* nelements + 1 offsets of terminated texts */
	const uint32 *sorted; /* the elements' numbers, in byte order */

	/* These are made when they are first needed; see index.c. */
	HiveValue *inputs; /* the elements' values, unless they are strings */
	const uint32 *ordered_elements;
	int unordered; /* how many come first because their value is NULL or unknown */
	const uint32 *ordered_values;
} SkewColumn;

/* An opened value.  It points into the stored bytes. */
typedef struct SkewInfo
{
	const char *bytes;
	int ncolumns;
	int nvalues;
	int nstrays;
	SkewTrust trust;
	bool keep_default;
	bool has_copies;
	const char *home;
	const char *names[MAX_SKEWED_COLUMNS];
	HiveType types[MAX_SKEWED_COLUMNS];
	SkewColumn *columns;
	const uint32 *cells;  /* for each value, the numbers of its elements */
	const uint32 *sorted; /* the values' numbers, in the order of those rows */
	const uint32 *map;	  /* NULL if there is none; see skew_location() */
	HiveValue
		list; /* bytes that are equal exactly when columns, types and values are */

	/* What it remembers, in the context in which it was opened. */
	struct SkewMemo *memo;
} SkewInfo;

/*
 * info.c
 */

/* value may be toasted.  It must last as long as the result. */
extern SkewInfo *skew_open(Datum value);

static inline int
skew_element_count(const SkewInfo *skew, int column)
{
	return skew->columns[column].nelements;
}

/* An element's text, which ends in a zero byte. */
static inline HiveValue
skew_element(const SkewInfo *skew, int column, int element)
{
	const uint32 *start = &skew->columns[column].starts[element];

	return hive_text(skew->bytes + start[0], (int) (start[1] - start[0] - 1));
}

/* The number of the skewed value that equals this cell, or -1. */
extern int skew_find_value(const SkewInfo *skew, const int *cell);

/* The number of cells. */
extern double skew_cell_count(const SkewInfo *skew);

/* Fills texts[ncolumns]. */
extern void skew_value_texts(const SkewInfo *skew, int value, const char **texts);

/*
 * The directory that the metadata records for a skewed value, or NULL.  Numbers
 * from nvalues on give the draft's stray_locations.
 */
extern const char *skew_location(const SkewInfo *skew, int value);

typedef struct SkewTrustWords
{
	const char *name;	/* in the text form */
	const char *reason; /* a phrase that explains it to users */
} SkewTrustWords;

extern const SkewTrustWords skew_trusts[SKEW_TRUST_COUNT];

/*
 * build.c, text.c
 */

/* Checks a draft and makes a skew_info of it.  All input goes through here. */
extern Datum skew_build(const SkewDraft *draft);

/* Checks only the size limits, so that a caller can do so before unpacking input. */
extern void skew_check_size(int64 ncolumns, int64 nvalues);

extern Datum skew_from_json(const char *json);
extern char *skew_to_json(const SkewInfo *skew);

/*
 * descriptor.c
 */

/* Which rows a later load may have put where the skew map does not show them. */
typedef enum LateRows
{
	LATE_ROWS_NONE,
	LATE_ROWS_DEFAULT, /* those that belong in the default directory */
	LATE_ROWS_ANY
} LateRows;

/* The partition needs its times and parameters.  table_storage may be NULL. */
extern LateRows skew_late_rows(const Partition *partition,
							   const Storage *table_storage);

/*
 * Makes a skew_info from the descriptor of a partition or table at location, and
 * decides whether it can be trusted for pruning.  Damaged metadata is marked as
 * untrusted, and raises no error.  Any pointer may be NULL.  table_storage is
 * the table's own descriptor, if that is known.
 */
extern Datum skew_from_storage(const Storage *storage, const char *location,
							   const Storage *table_storage, LateRows late_rows);

/* Problems in that metadata, for check_tables.  Values are printed as in (1, a). */
typedef struct SkewAudit
{
	SkewTrust trust;  /* skew_trusts[] puts it in words */
	bool is_bucketed; /* STORED AS DIRECTORIES; if not, the lists are empty */
	Strings unmapped; /* values that have no recorded directory */
	Strings misspelt; /* values that Hive prints otherwise, so that no row has them */
} SkewAudit;

extern SkewAudit skew_audit(const Storage *storage, const char *location,
							const Storage *table_storage);

typedef enum Verdict
{
	VERDICT_NONE, /* no row there can match */
	VERDICT_SOME, /* some may */
	VERDICT_ALL
} Verdict;

typedef enum DirectoryKind
{
	DIRECTORY_SKEWED,
	DIRECTORY_DEFAULT,
	DIRECTORY_WHOLE
} DirectoryKind;

typedef struct SkewDirectory
{
	DirectoryKind kind;
	int value; /* for skew_location(), if it is skewed */
	Verdict verdict;
} SkewDirectory;

/* A skew_info, the directory that it applies to, and whether it is trusted there. */
typedef struct SkewLayout
{
	const SkewInfo *skew;
	const char *base; /* may be NULL */
	SkewTrust trust;
} SkewLayout;

static inline Verdict
verdict_of(Outcomes outcomes)
{
	return outcomes == OUTCOME_TRUE	   ? VERDICT_ALL
		   : (outcomes & OUTCOME_TRUE) ? VERDICT_SOME
									   : VERDICT_NONE;
}

/*
 * info.c: directories
 */

/* The layout is untrusted if a recorded directory is not in its place below base. */
extern SkewLayout skew_layout(const SkewInfo *skew, const char *base);

/* The directory that holds a cell's rows; and the one to which Hive writes a row. */
extern SkewDirectory skew_cell_directory(const SkewLayout *layout, const int *cell);
extern SkewDirectory skew_route(const SkewLayout *layout, const char *const *row);

/* The recorded path if there is one, and otherwise the one that Hive would derive. */
extern const char *skew_directory_path(const SkewLayout *layout,
									   SkewDirectory directory);
extern bool skew_directory_is_recorded(const SkewLayout *layout,
									   SkewDirectory directory);

/*
 * prune.c
 */

/* A scope of the skewed columns; and a predicate on them, which text must outlast. */
extern PredicateScope skew_scope(const SkewInfo *skew);
extern Predicate *skew_compile(const SkewInfo *skew, const char *text);

/* Appends a cache key: the names and types of that scope's columns. */
extern void skew_append_scope_key(const SkewInfo *skew, StringInfo out);

typedef enum SearchResult
{
	SEARCH_NONE,
	SEARCH_FOUND,
	SEARCH_GAVE_UP
} SearchResult;

typedef enum SelectionDetail
{
	SELECT_DIRECTORIES, /* the default directory gets no VERDICT_ALL */
	SELECT_VERDICTS,
	SELECT_EVERYTHING /* the directories that are not selected too */
} SelectionDetail;

typedef struct SkewSelection
{
	int count;
	SkewDirectory *directories; /* the skewed in order, then the default or whole */
	SearchResult search;		/* for the default directory */
	int cell[MAX_SKEWED_COLUMNS];
} SkewSelection;

/*
 * Chooses the directories.  The predicate's keys must be set, and its skewed
 * columns unknown.  Those are unknown again on return.
 */
extern SkewSelection *skew_select(const SkewLayout *layout, Predicate *predicate,
								  SelectionDetail detail);

/* Can the rows of one cell match?  The predicate must be as for skew_select(). */
extern Verdict skew_cell_verdict(const SkewInfo *skew, Predicate *predicate,
								 const int *cell);

/* Why a directory of the selection has its verdict. */
extern const char *skew_explain(const SkewLayout *layout, const Predicate *predicate,
								const SkewSelection *selection,
								SkewDirectory directory);

#endif /* SKEWPRUNE_SKEW_SKEW_H */
