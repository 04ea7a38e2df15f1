/*
 * spelling.c
 *	  Warning when a predicate writes a date in another way than the partitions
 *	  do.
 *
 * Most partition keys are strings.  On values such as 2014-06-03, the test
 * dt < '20140603' compares bytes and selects the whole year, and dt > 20140603
 * converts each value to a number, gets NULL, and selects nothing.  Those are
 * Hive's answers, so we give them too, but with a warning.
 *
 * Only the stored values can show that a spelling is wrong.  So the binder notes
 * what the predicate expects of each key, and the scan then looks for a value
 * that meets the expectation.  Usually the first selected partition does, and
 * nothing more is read.  Otherwise we look at the first partitions of the table,
 * and warn if some contradict the expectation and none meets it.
 *
 * A warning comes too late for a statement that goes on to drop what was selected.  So
 * we remember it until the statement ends, and the direct writers refuse.
 */
#include "postgres.h"

#include "access/xact.h"

#include "predicate/tree.h"

#define SAMPLE_SIZE 100

typedef enum Form
{
	FORM_OTHER,
	FORM_SHORT_NUMBER, /* one or two digits: a month, a day or an hour */
	FORM_DATE		   /* a year and a month at least */
} Form;

typedef enum Padding
{
	PADDING_UNKNOWN, /* as in 12 */
	PADDING_ZERO,	 /* as in 06 */
	PADDING_NONE	 /* as in 6 */
} Padding;

typedef struct Spelling
{
	Form form;
	char separator; /* 0 in 20140603 */
	bool year_last;
	Padding padding;
} Spelling;

/* What the predicate expects of a key's values. */
typedef struct Expectation
{
	int key;
	HiveTypeKind kind; /* they can be converted to this; or, if it is a string, */
	Spelling spelling; /* they are spelled like this */
	const char *literal;
	const char *contradiction; /* the first value that is otherwise, or NULL */
} Expectation;

/* The start of the latest statement in which such a predicate selected a partition. */
static TimestampTz misspelt_statement;

static bool
is_year(const char *digits)
{
	return memcmp(digits, "19", 2) == 0 || memcmp(digits, "20", 2) == 0;
}

/*
 * Classifies how a text is written.  If it is only a prefix, a single digit at its end
 * may be the first of two.
 */
static Spelling
read_spelling(HiveValue text, bool is_prefix)
{
	const char *end = text.text + text.length;
	const char *p = text.text;
	Spelling spelling = {FORM_OTHER};
	int widths[3] = {0};

	for (int i = 0; i < (int) lengthof(widths); i++)
	{
		while (p + widths[i] < end && chars_is_digit(p[widths[i]]))
			widths[i]++;
		if (widths[i] == 1 && !(is_prefix && p + 1 == end))
			spelling.padding = PADDING_NONE;
		else if (widths[i] == 2 && *p == '0' && spelling.padding == PADDING_UNKNOWN)
			spelling.padding = PADDING_ZERO;
		if (i == 2 && widths[0] <= 2 && widths[i] == 4 && is_year(p))
			spelling.year_last = true;

		p += widths[i];
		if (widths[i] == 0 || p == end || *p == '\0' || strchr("-/._", *p) == NULL)
			break;
		if (i == 0)
			spelling.separator = *p;
		p++;
	}

	if (widths[0] > 4 && is_year(text.text) && text.text[4] <= '1')
		return (Spelling){FORM_DATE};
	if (widths[0] == 8 && is_year(text.text + 4))
		return (Spelling){FORM_DATE, .year_last = true};
	if (widths[1] >= 1 && widths[1] <= 2 &&
		(spelling.year_last || (widths[0] == 4 && is_year(text.text))))
		spelling.form = FORM_DATE;
	else if (widths[0] == text.length && spelling.padding != PADDING_UNKNOWN)
		spelling.form = FORM_SHORT_NUMBER;
	return spelling;
}

static bool
same_layout(Spelling a, Spelling b)
{
	return a.form == b.form && a.separator == b.separator && a.year_last == b.year_last;
}

/* Notes an expectation, unless one for the same key and spelling is noted already. */
static void
expect(Predicate *predicate, int key, HiveTypeKind kind, Spelling spelling,
	   HiveValue literal)
{
	foreach_ptr(const Expectation, known, predicate->expectations)
	{
		if (known->key == key && known->kind == kind &&
			same_layout(known->spelling, spelling) &&
			known->spelling.padding == spelling.padding)
			return;
	}
	predicate->expectations = lappend(
		predicate->expectations, make_struct(Expectation, key, kind, spelling,
											 pnstrdup(literal.text, literal.length)));
}

static bool
is_key(Term term)
{
	return term_is_input(term) && term.expr->inputs.keys != 0;
}

void
spelling_note_string(Predicate *predicate, Term operand, HiveValue text, bool is_prefix)
{
	Spelling spelling;

	if (!is_key(operand))
		return;
	spelling = read_spelling(text, is_prefix);

	/* For a key of another type, any spelling will do that is a value of the type. */
	if (spelling.form != FORM_OTHER &&
		(hive_is_text(operand.type.kind) ||
		 hive_parse_stored(operand.type, text).state != VALUE_KNOWN))
		expect(predicate, operand.expr->id, HIVE_STRING, spelling, text);
}

void
spelling_note_conversion(Predicate *predicate, Term operand, HiveType type)
{
	if (is_key(operand) && hive_is_text(operand.type.kind) &&
		(hive_is_number(type.kind) || hive_is_time(type.kind)))
		expect(predicate, operand.expr->id,
			   hive_is_time(type.kind) ? HIVE_DATE : HIVE_DOUBLE, (Spelling){0},
			   hive_string(""));
}

/* Returns whether the value meets the expectation, and notes if it contradicts it. */
static bool
meets(Expectation *expectation, const char *value)
{
	Spelling wanted = expectation->spelling;
	Spelling found = read_spelling(hive_string(value), false);
	bool contradicts;

	if (expectation->kind != HIVE_STRING)
	{
		if (hive_parse_stored(hive_type(expectation->kind), hive_string(value)).state ==
			VALUE_KNOWN)
			return true;
		contradicts = found.form == FORM_DATE;
	}
	else if (same_layout(wanted, found))
	{
		if (wanted.padding == PADDING_UNKNOWN || wanted.padding == found.padding)
			return true;
		contradicts = found.padding != PADDING_UNKNOWN;
	}
	else
		contradicts = wanted.form == found.form;

	if (contradicts && expectation->contradiction == NULL)
		expectation->contradiction = value;
	return false;
}

/* Returns the expectations that this partition does not meet. */
static List *
remove_met(List *expectations, const Partition *partition, int nkeys)
{
	NameLevel levels[MAX_PARTITION_KEYS];
	ListCell *cell;

	if (name_parse(partition->name, levels) != nkeys)
		return expectations;
	foreach(cell, expectations)
	{
		Expectation *expectation = lfirst(cell);
		const char *value = levels[expectation->key].value;

		if (value != NULL && meets(expectation, value))
			expectations = foreach_delete_current(expectations, cell);
	}
	return expectations;
}

/* Warns of an expectation that a stored value contradicts. */
static void
warn(const Expectation *expectation, const TableInfo *table)
{
	const char *key = chars_excerpt(table->key_names[expectation->key]);
	const char *value = chars_excerpt(expectation->contradiction);

	if (expectation->kind == HIVE_STRING)
		ereport(
			WARNING, errcode(ERRCODE_WARNING),
			errmsg(
				"the predicate compares \"%s\" with '%s', but its values are written like '%s'",
				key, chars_excerpt(expectation->literal), value),
			errdetail(
				"As in Hive, two spellings of one date or number are not taken to be equal."),
			errhint("Write the constant as the values are written."));
	else
		ereport(
			WARNING, errcode(ERRCODE_WARNING),
			errmsg(
				"the predicate reads \"%s\" as a %s, but its values are written like '%s'",
				key, expectation->kind == HIVE_DATE ? "date" : "number", value),
			errdetail("As in Hive, such a value is converted to NULL."),
			errhint(
				"Compare the key with a string that is written as the values are."));
}

/* Warns of the first expectation that the table contradicts.  True if it did. */
static bool
warn_if_misspelt(Predicate *predicate, PartitionSource *scan, const Partition *first,
				 SampleOpener open_sample)
{
	MemoryContext scratch;
	PartitionSource *sample = NULL;
	bool has_warned = false;
	List *unmet = predicate->expectations;
	const char *unquoted_date = predicate->unquoted_date;

	predicate->expectations = NIL;
	predicate->unquoted_date = NULL;
	if (unquoted_date != NULL)
	{
		ereport(WARNING, errcode(ERRCODE_WARNING),
				errmsg("%s in the predicate is arithmetic, not a date",
					   chars_excerpt(unquoted_date)),
				errhint("Put it in quotes: '%s'.", chars_excerpt(unquoted_date)));
		return true;
	}
	if (unmet == NIL)
		return false;

	scratch = scratch_begin();
	if (first != NULL)
		unmet = remove_met(unmet, first, predicate->nkeys);
	if (unmet != NIL)
		sample = open_sample(scan, SAMPLE_SIZE);
	for (int i = 0; i < SAMPLE_SIZE && unmet != NIL; i++)
	{
		const Partition *partition = sample->next(sample);

		if (partition == NULL)
			break;
		unmet = remove_met(unmet, partition, predicate->nkeys);
	}
	foreach_ptr(Expectation, expectation, unmet)
	{
		if (expectation->contradiction != NULL)
		{
			warn(expectation, scan->table);
			has_warned = true;
			break;
		}
	}
	scratch_end(scratch);
	return has_warned;
}

void
predicate_check_spelling(Predicate *predicate, PartitionSource *scan,
						 const Partition *first, SampleOpener open_sample)
{
	if (warn_if_misspelt(predicate, scan, first, open_sample) && first != NULL)
		misspelt_statement = GetCurrentStatementStartTimestamp();
}

bool
predicate_was_misspelt(void)
{
	return misspelt_statement == GetCurrentStatementStartTimestamp();
}
