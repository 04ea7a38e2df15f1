/*
 * prune.c
 *	  Choosing the directories that a predicate needs; see docs/pruning.md.
 *
 * A skewed directory holds one value, so the predicate is simply evaluated on
 * it, unless index.c rules it out.  The default directory holds all the other
 * cells, and is needed if search.c finds one that can match.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "base/bytes.h"
#include "base/chars.h"
#include "skew/format.h"

/* If the columns' types are in doubt, they are left out, and so stay undecided. */
PredicateScope
skew_scope(const SkewInfo *skew)
{
	bool types_known = skew->trust != SKEW_DAMAGED && skew->trust != SKEW_RETYPED;

	return (PredicateScope){
		.ncolumns = types_known ? skew->ncolumns : 0, skew->names, skew->types};
}

Predicate *
skew_compile(const SkewInfo *skew, const char *text)
{
	PredicateScope scope = skew_scope(skew);

	return predicate_bind_pruning(predicate_parse(text, DIALECT_HIVEQL), &scope);
}

void
skew_append_scope_key(const SkewInfo *skew, StringInfo out)
{
	for (int i = 0; i < skew_scope(skew).ncolumns; i++)
	{
		bytes_append(out, skew->names[i], strlen(skew->names[i]) + 1);
		bytes_append(out, &skew->types[i], sizeof(HiveType));
	}
}

/* Sets the columns that the cell gives, and makes the rest unknown.  It may be NULL. */
static void
set_cell(const SkewInfo *skew, Predicate *predicate, const int *cell)
{
	for (uint32 used = predicate->used.columns; used != 0; used &= used - 1)
	{
		int i = pg_rightmost_one_pos32(used);

		predicate->columns[i] = cell != NULL && cell[i] < skew_element_count(skew, i)
									? skew_element_input(skew, i, cell[i])
									: HIVE_UNKNOWN;
	}
}

static void
add_directory(SkewSelection *selection, SelectionDetail detail, SkewDirectory directory)
{
	if (directory.verdict != VERDICT_NONE || detail == SELECT_EVERYTHING)
		*array_push(selection->directories, selection->count) = directory;
}

/* Adds the directories of the skewed values to the selection. */
static void
select_values(const SkewLayout *layout, Predicate *predicate, SelectionDetail detail,
			  SkewSelection *selection)
{
	const SkewInfo *skew = layout->skew;
	Bitmapset *candidates = NULL;
	bool narrowed = detail != SELECT_EVERYTHING &&
					skew_find_candidates(skew, predicate, &candidates);
	int value = -1;

	while ((value = narrowed ? bms_next_member(candidates, value) : value + 1) >= 0 &&
		   value < skew->nvalues)
	{
		Verdict verdict;

		set_cell(skew, predicate,
				 (const int *) skew->cells + (Size) value * skew->ncolumns);
		verdict = verdict_of(predicate_evaluate(predicate));
		if ((verdict != VERDICT_NONE || detail == SELECT_EVERYTHING) &&
			skew_has_own_directory(layout, value))
			add_directory(selection, detail,
						  (SkewDirectory){DIRECTORY_SKEWED, value, verdict});
	}
	set_cell(skew, predicate, NULL);
	bms_free(candidates);
}

/* The verdict on the default directory.  It notes a matching cell in the selection. */
static Verdict
judge_default(const SkewInfo *skew, Predicate *predicate, SelectionDetail detail,
			  SkewSelection *selection)
{
	int cell[MAX_SKEWED_COLUMNS];

	for (int i = 0; i < skew->ncolumns; i++)
		cell[i] = selection->cell[i] = skew_element_count(skew, i);

	selection->search =
		skew_search(skew, predicate, OUTCOME_TRUE, false, selection->cell);
	if (selection->search == SEARCH_NONE)
		return VERDICT_NONE;

	/* A second search looks for a row that does not match. */
	if (detail == SELECT_VERDICTS &&
		skew_search(skew, predicate, OUTCOME_NOT_TRUE, false, cell) == SEARCH_NONE)
		return VERDICT_ALL;
	return VERDICT_SOME;
}

SkewSelection *
skew_select(const SkewLayout *layout, Predicate *predicate, SelectionDetail detail)
{
	const SkewInfo *skew = layout->skew;
	SkewSelection *selection = palloc0(sizeof(SkewSelection));
	bool trusted = layout->trust == SKEW_TRUSTED;
	SkewDirectory rest = {.kind = trusted ? DIRECTORY_DEFAULT : DIRECTORY_WHOLE};

	if (trusted || layout->base != NULL || skew->home != NULL)
		select_values(layout, predicate, detail, selection);

	if (trusted && !skew->keep_default)
		rest.verdict = judge_default(skew, predicate, detail, selection);
	else
		rest.verdict = verdict_of(predicate_evaluate(predicate));

	/* We do not know the names of the copies, so only the whole covers them. */
	if (trusted && skew->has_copies && rest.verdict != VERDICT_NONE)
	{
		selection->count = 0;
		rest = (SkewDirectory){DIRECTORY_WHOLE,
							   .verdict = verdict_of(predicate_evaluate(predicate))};
	}

	for (int i = 0; i < skew->nstrays; i++)
		add_directory(
			selection, detail,
			(SkewDirectory){DIRECTORY_SKEWED, skew->nvalues + i, rest.verdict});
	add_directory(selection, detail, rest);
	return selection;
}

Verdict
skew_cell_verdict(const SkewInfo *skew, Predicate *predicate, const int *cell)
{
	int found[MAX_SKEWED_COLUMNS];
	bool has_other = false;
	bool has_unknown = false;
	Verdict verdict = VERDICT_SOME;

	set_cell(skew, predicate, cell);
	for (int i = 0; i < skew->ncolumns; i++)
	{
		bool is_used = predicate->used.columns & COLUMN_INPUT(i);
		bool is_other = cell[i] == skew_element_count(skew, i);

		found[i] = cell[i];
		has_other |= is_used && is_other;
		has_unknown |=
			is_used && !is_other && predicate->columns[i].state == VALUE_UNKNOWN;
	}

	/* The search would treat an element whose value is unknown as free to choose. */
	if (!has_other || has_unknown)
		verdict = verdict_of(predicate_evaluate(predicate));
	else if (skew_search(skew, predicate, OUTCOME_TRUE, true, found) == SEARCH_NONE)
		verdict = VERDICT_NONE;
	else if (skew_search(skew, predicate, OUTCOME_NOT_TRUE, true, found) == SEARCH_NONE)
		verdict = VERDICT_ALL;

	set_cell(skew, predicate, NULL);
	return verdict;
}

/* As in "{0,3} (1, other)". */
static char *
describe_cell(const SkewInfo *skew, const int *cell)
{
	StringInfoData out;

	initStringInfo(&out);
	for (int i = 0; i < skew->ncolumns; i++)
		appendStringInfo(&out, "%c%d", i == 0 ? '{' : ',', cell[i]);
	for (int i = 0; i < skew->ncolumns; i++)
		appendStringInfo(&out, "%s%s", i == 0 ? "} (" : ", ",
						 cell[i] < skew_element_count(skew, i)
							 ? chars_excerpt(skew_element(skew, i, cell[i]).text)
							 : "other");
	appendStringInfoChar(&out, ')');
	return out.data;
}

const char *
skew_explain(const SkewLayout *layout, const Predicate *predicate,
			 const SkewSelection *selection, SkewDirectory directory)
{
	const char *undecided = predicate->undecided_part;

	if (directory.verdict == VERDICT_NONE)
		return directory.kind == DIRECTORY_DEFAULT ? "none of its cells can match"
												   : "no row can match";
	if (directory.kind == DIRECTORY_WHOLE && layout->trust == SKEW_TRUSTED)
		return "the default directory is needed, and a later load may have made copies of it";
	if (directory.kind == DIRECTORY_WHOLE)
		return psprintf("cannot be pruned, since %s",
						skew_trusts[layout->trust].reason);
	if (directory.kind == DIRECTORY_DEFAULT && layout->skew->keep_default)
		return "any cell may be here, since the table has another skew list";
	if (directory.kind == DIRECTORY_DEFAULT)
		return selection->search == SEARCH_GAVE_UP
				   ? "kept, since the search for a matching cell ran out of its budget"
				   : psprintf("cell %s can match",
							  describe_cell(layout->skew, selection->cell));

	if (directory.verdict == VERDICT_ALL)
		return "every row matches";
	if (directory.value >= layout->skew->nvalues)
		return "it is recorded for no declared value, so it may hold any row";
	return undecided != NULL ? psprintf("rows may match: %s is undecided", undecided)
							 : "rows may match: engines differ on them";
}
