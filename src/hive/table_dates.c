/*
 * table_dates.c
 *	  The one reading of a table's partition names as dates.
 *
 * Partitions are dropped for their dates, so doubt gives a table no reading, and
 * gives a partition the longer of two periods.
 *
 * A key can be the reading if all of its values have one format.  Of several such
 * keys that agree, as in month=2031-03/dt=2031-03-04, the finest is.  A key that
 * spells another date is a rival, and then the user must choose.
 *
 * A "stand-in" is a date that programs write when they have none.
 */
#include "postgres.h"

#include "utils/datetime.h"

#include "base/chars.h"
#include "base/containers.h"
#include "base/json.h"
#include "hive/table_dates.h"

/* Days from 2000-01-01 to the first day of a year after 1900 and up to 2100. */
#define NEW_YEAR(year) (((year) -1901) * 1461 / 4 - 36159)

/* No table has real dates outside these, which are about the years 1700 to 2900. */
#define MIN_REAL_DAY (-300 * 365)
#define MAX_REAL_DAY (900 * 365)

/*
 * These are stand-ins too, unless the table has other dates within STAND_IN_MARGIN
 * days.  Seconds that were taken for milliseconds land in January 1970.
 */
static const DateSpan stand_ins[] = {
	{MIN_REAL_DAY, NEW_YEAR(1902) - 1}, {NEW_YEAR(1904), NEW_YEAR(1904)},
	{NEW_YEAR(1960), NEW_YEAR(1960)},	{NEW_YEAR(1970) - 1, NEW_YEAR(1970) + 30},
	{NEW_YEAR(1980), NEW_YEAR(1980)},	{NEW_YEAR(2000), NEW_YEAR(2000)},
	{NEW_YEAR(2001), NEW_YEAR(2001)},	{NEW_YEAR(2099), MAX_REAL_DAY}};

#define STAND_IN_MARGIN (2 * 366)
#define EMPTY_SPAN ((DateSpan){DATEVAL_NOEND, DATEVAL_NOBEGIN})

/* The longest month and year are those of a fiscal calendar that counts in weeks. */
#define MAX_MONTH_WEEKS 5
#define MAX_PERIOD_DAYS (53 * DAYS_PER_WEEK)

/* How many dates on each side of one show the length of its period. */
#define NEIGHBOURS 6

#define midnight(day) ((int64) (day) *SECS_PER_DAY)

/* Consecutive names whose periods begin together. */
typedef struct Run
{
	int64 start;
	DateSpan span;
	int64 count;
} Run;

/* What the names so far show about one key. */
typedef struct KeySurvey
{
	DateKey key;
	const char *name;
	DateFormat format;		  /* of the values that seem to be dates */
	const char *example;	  /* a name with such a value, or NULL */
	const char *misfit;		  /* a name whose value has another format */
	const char *other_format; /* fits all values as well */
	uint64 conflicts;		  /* keys that have spelled another date than this one */
	int longest;			  /* span, in days */
	DateADT latest;			  /* stand-ins included */
	DateSpan dates;			  /* stand-ins excluded */
	DateSpan stand_ins[lengthof(stand_ins)];
	Run *runs;
	int nruns;
} KeySurvey;

struct DateSurvey
{
	MemoryContext context;
	const char *chosen_key;
	const AgeLimit *limit;
	StringInfo choices;	 /* NULL without a limit */
	const char *damaged; /* a name that has other keys than the rest */
	int nkeys;
	KeySurvey *keys; /* NULL before the first name */
};

static DateADT period_last_day(const DateADT *days, int ndays, int i, bool is_stated);

DateSurvey *
date_survey_create(const char *chosen_key, const AgeLimit *limit)
{
	return make_struct(DateSurvey, CurrentMemoryContext, chosen_key, limit,
					   limit != NULL ? makeStringInfo() : NULL);
}

static const char *
keep_text(const DateSurvey *survey, const char *text)
{
	return MemoryContextStrdup(survey->context, text);
}

static void
begin_key(KeySurvey *survey, DateKey key, const char *name)
{
	*survey = (KeySurvey){key, name, .latest = DATEVAL_NOBEGIN, .dates = EMPTY_SPAN};
	for (size_t i = 0; i < lengthof(stand_ins); i++)
		survey->stand_ins[i] = EMPTY_SPAN;
}

static void
begin_keys(DateSurvey *survey, const NameLevel *levels, int nkeys)
{
	DateKey keys[MAX_PARTITION_KEYS];

	date_keys_describe(levels, nkeys, survey->chosen_key, keys);
	survey->nkeys = nkeys;
	survey->keys = MemoryContextAlloc(survey->context, nkeys * sizeof(KeySurvey));
	for (int i = 0; i < nkeys; i++)
		begin_key(&survey->keys[i], keys[i], keep_text(survey, levels[i].key));
}

static bool
has_same_keys(const DateSurvey *survey, const NameLevel *levels, int nkeys)
{
	if (nkeys <= 0 || nkeys != survey->nkeys)
		return false;
	for (int i = 0; i < nkeys; i++)
	{
		if (strcmp(levels[i].key, survey->keys[i].name) != 0 &&
			!chars_same_name(levels[i].key, survey->keys[i].name))
			return false;
	}
	return true;
}

bool
date_survey_restart(DateSurvey *survey, const char *chosen_key, const NameLevel *levels,
					int nkeys)
{
	if (!chars_equal(survey->chosen_key, chosen_key) ||
		!has_same_keys(survey, levels, nkeys))
		return false;
	for (KeySurvey *key = survey->keys; key < survey->keys + nkeys; key++)
		begin_key(key, key->key, key->name);
	survey->context = CurrentMemoryContext;
	return true;
}

static bool
is_empty(DateSpan span)
{
	return span.first > span.last;
}

static bool
contains(DateSpan outer, DateSpan inner)
{
	return outer.first <= inner.first && inner.last <= outer.last;
}

static bool
contains_day(DateSpan span, DateADT day)
{
	return span.first <= day && day <= span.last;
}

static void
widen(DateSpan *span, DateADT day)
{
	span->first = Min(span->first, day);
	span->last = Max(span->last, day);
}

/* Returns false if the date may be a stand-in. */
static bool
add_date(KeySurvey *key, KeyDate date, bool is_exact)
{
	DateADT day = date.span.first;

	key->latest = Max(key->latest, day);
	key->longest = Max(key->longest, date.span.last - day);
	if (day < MIN_REAL_DAY || day > MAX_REAL_DAY)
		return false;
	for (size_t i = 0; i < lengthof(stand_ins) && !is_exact; i++)
	{
		/* 2000-01-01 is a stand-in, but the year 2000 is not. */
		if (contains_day(stand_ins[i], day) &&
			(format_has_day(date.format) || stand_ins[i].first < stand_ins[i].last))
		{
			widen(&key->stand_ins[i], day);
			return false;
		}
	}
	if (is_empty(key->dates) || date.other_format == NULL)
		key->other_format = date.other_format;
	widen(&key->dates, day);
	return true;
}

static void
add_run(const DateSurvey *survey, KeySurvey *key, DateSpan span, int time)
{
	MemoryContext caller = MemoryContextSwitchTo(survey->context);
	Run run = {midnight(span.first) + time, span};

	if (key->nruns == 0 || key->runs[key->nruns - 1].start != run.start)
		*array_push(key->runs, key->nruns) = run;
	key->runs[key->nruns - 1].count++;
	MemoryContextSwitchTo(caller);
}

bool
date_survey_add(DateSurvey *survey, const char *name, const NameLevel *levels,
				int nkeys, int time)
{
	KeyDate dates[MAX_PARTITION_KEYS];
	bool is_dated = true;

	if (survey->keys == NULL && nkeys > 0)
		begin_keys(survey, levels, nkeys);
	if (survey->damaged == NULL && !has_same_keys(survey, levels, nkeys))
		survey->damaged = keep_text(survey, name);
	if (survey->damaged != NULL)
		return true;

	for (int i = 0; i < nkeys; i++)
	{
		KeySurvey *key = &survey->keys[i];
		KeyDate date = dates[i] = date_key_read(&key->key, levels);

		if (date.format == FORMAT_NULL)
		{
			is_dated &= key->misfit != NULL;
			continue;
		}

		/* Keep the plainest format, so that the order of the names does not matter. */
		if (date.format != FORMAT_NO_DATE && date.format > key->format)
		{
			if (key->misfit == NULL)
				key->misfit = key->example;
			key->format = date.format;
			key->example = keep_text(survey, name);
		}
		if (date.format != key->format && key->misfit == NULL)
			key->misfit = keep_text(survey, name);
		if (!format_has_span(date.format) || key->misfit != NULL)
			continue;

		is_dated &=
			add_date(key, date, survey->limit != NULL && survey->limit->is_exact);
		if (survey->limit != NULL && date_key_is_trusted(&key->key, date.format))
			add_run(survey, key, date.span, time);
		for (int j = 0; j < i; j++)
		{
			if (format_has_span(dates[j].format) &&
				!contains(dates[j].span, date.span) &&
				!contains(date.span, dates[j].span))
			{
				key->conflicts |= UINT64CONST(1) << j;
				survey->keys[j].conflicts |= UINT64CONST(1) << i;
			}
		}
	}
	return is_dated;
}

/* The earliest and the latest of a key's dates that are no stand-ins. */
static DateSpan
real_dates(const KeySurvey *key)
{
	DateSpan dates = key->dates;

	for (size_t i = 0; i < lengthof(stand_ins); i++)
	{
		DateSpan seen = key->stand_ins[i];

		/* 2000-01-01 could be real, so it takes other dates to show that it is not. */
		if (!is_empty(seen) &&
			(is_empty(key->dates)
				 ? stand_ins[i].first == stand_ins[i].last
				 : seen.last >= key->dates.first - STAND_IN_MARGIN &&
					   seen.first <= key->dates.last + STAND_IN_MARGIN))
		{
			widen(&dates, seen.first);
			widen(&dates, seen.last);
		}
	}
	return dates;
}

/* Says how a key would be read, as in "{year,month} as YYYY/MM", and notes that. */
static const char *
describe(const DateSurvey *survey, const KeySurvey *key)
{
	static const char *const formats[] = {[FORMAT_UNKNOWN] = "an unknown format",
										  [FORMAT_YEAR_LAST] =
											  "DD-MM-YYYY or MM-DD-YYYY",
										  [FORMAT_EPOCH] = "epoch",
										  [FORMAT_EPOCH_MS] = "epoch_ms",
										  [FORMAT_YEAR] = "YYYY",
										  [FORMAT_MONTH_KEYS] = "YYYY/MM",
										  [FORMAT_MONTH_DIGITS] = "YYYYMM",
										  [FORMAT_MONTH] = "YYYY-MM",
										  [FORMAT_DAY_KEYS] = "YYYY/MM/DD",
										  [FORMAT_DAY_DIGITS] = "YYYYMMDD",
										  [FORMAT_DAY] = "YYYY-MM-DD"};
	bool has_day = key->format == FORMAT_DAY_KEYS || key->format == FORMAT_UNKNOWN;
	const char *names = key->name;
	StringInfo out = survey->choices;

	if (out == NULL)
		return "";
	if ((has_day || key->format == FORMAT_MONTH_KEYS) && key->key.month_position >= 0)
		names = psprintf("%s,%s", names, survey->keys[key->key.month_position].name);
	if (has_day && key->key.day_position >= 0)
		names = psprintf("%s,%s", names, survey->keys[key->key.day_position].name);
	if (!format_has_span(key->format) || !is_empty(real_dates(key)))
	{
		json_begin_object(out);
		json_write_string(json_key(out, "keys"), names);
		json_write_string(json_key(out, "format"), formats[key->format]);
		json_write_string(json_key(out, "other_format"), key->other_format);
		json_write_string(json_key(out, "example"), key->example);
		json_write_string(json_key(out, "misfit"), key->misfit);
		json_write_bool(json_key(out, "is_week"), key->key.words & WORD_WEEK);
		json_end_object(out);
	}
	return psprintf("{%s} as %s", chars_excerpt(names), formats[key->format]);
}

const char *
date_survey_choices(const DateSurvey *survey)
{
	return psprintf("[%s]", survey->choices->data);
}

/* Why a key that seems to hold dates cannot be the reading, even without rivals. */
static const char *
key_refusal(const DateSurvey *survey, const KeySurvey *key)
{
	if (key->format < FORMAT_YEAR)
		return psprintf("Retention cannot read %s, as in \"%s\".",
						describe(survey, key), chars_excerpt(key->example));
	if (key->misfit != NULL)
		return psprintf("Some names fit %s, but \"%s\" does not.",
						describe(survey, key), chars_excerpt(key->misfit));
	if (!date_key_is_trusted(&key->key, key->format))
		return psprintf("The names fit %s, but that key may be no date.",
						describe(survey, key));
	if (is_empty(real_dates(key)))
		return psprintf("Each date is a stand-in for an unknown one, as in \"%s\".",
						chars_excerpt(key->example));
	if (key->other_format != NULL)
		return psprintf("Two readings fit: %s, and as %s.", describe(survey, key),
						key->other_format);
	return NULL;
}

/* Does another key cast doubt on the best one? */
static bool
is_rival(const KeySurvey *key, const KeySurvey *best)
{
	bool conflicts = (key->conflicts >> best->key.position) & 1;

	if (date_key_is_trusted(&key->key, key->format))
		return conflicts || key->misfit != NULL;

	/* A year alone may well describe the rows' subject, so it yields to any hint. */
	if (best->format != FORMAT_YEAR &&
		(key->format == FORMAT_YEAR || date_key_is_named_id(&key->key)))
		return false;
	if (!format_has_span(key->format))
		return true;
	if (key->misfit != NULL)
		return best->format == FORMAT_YEAR && format_has_day(key->format) &&
			   !date_key_is_named_id(&key->key);

	/* This may be a mere number.  If it is an earlier date, it too has expired. */
	return conflicts && key->latest > real_dates(best).first;
}

/* Which of two keys is the likelier reading?  One that we trust, then the finer. */
static bool
is_better(const KeySurvey *key, const KeySurvey *best)
{
	bool is_trusted = date_key_is_trusted(&key->key, key->format);

	if (is_trusted != date_key_is_trusted(&best->key, best->format))
		return is_trusted;
	return key->longest < best->longest;
}

const char *
date_survey_reading(const DateSurvey *survey, DateReading *reading)
{
	const KeySurvey *best = NULL;
	const char *refusal;

	if (survey->damaged != NULL)
		return psprintf("The names do not all have the same keys, as \"%s\" shows.",
						chars_excerpt(survey->damaged));
	for (int i = 0; i < survey->nkeys; i++)
	{
		const KeySurvey *key = &survey->keys[i];

		if (survey->chosen_key != NULL && !(key->key.words & KEY_CHOSEN))
			continue;

		/* A later key must not lend its date to the default partition. */
		if (best == NULL && key->example == NULL && key->misfit == NULL &&
			(key->key.words & WORD_DATE))
			break;
		if (key->example != NULL && (best == NULL || is_better(key, best)))
			best = key;
	}
	if (best == NULL)
		return "The partitions' names spell no dates.";
	if ((refusal = key_refusal(survey, best)) != NULL)
		return refusal;

	for (int i = 0; i < survey->nkeys; i++)
	{
		const KeySurvey *key = &survey->keys[i];

		if (survey->chosen_key == NULL && key != best && key->example != NULL &&
			is_rival(key, best))
			return psprintf("Two keys spell dates: %s, and %s.",
							describe(survey, Min(key, best)),
							describe(survey, Max(key, best)));
	}

	*reading = (DateReading){survey->nkeys, best->key, best->format, real_dates(best)};
	return NULL;
}

bool
date_reading_span(const DateReading *reading, const NameLevel *levels, int nkeys,
				  DateSpan *span)
{
	KeyDate date;

	if (nkeys != reading->nkeys)
		return false;
	date = date_key_read(&reading->key, levels);
	*span = date.span;
	return date.format == reading->format && contains_day(reading->dates, span->first);
}

static int
compare_runs(const void *a, const void *b)
{
	int64 distance = ((const Run *) a)->start - ((const Run *) b)->start;

	return (distance > 0) - (distance < 0);
}

/* Sorts the runs, merges those that begin together, and leaves out the stand-ins. */
static void
merge_runs(KeySurvey *key, DateSpan dates)
{
	int count = 0;

	qsort(key->runs, key->nruns, sizeof(Run), compare_runs);
	for (const Run *run = key->runs; run < key->runs + key->nruns; run++)
	{
		if (count > 0 && key->runs[count - 1].start == run->start)
			key->runs[count - 1].count += run->count;
		else if (contains_day(dates, run->span.first))
			key->runs[count++] = *run;
	}
	key->nruns = count;
}

/* The last day of the period that begins on days[i], by the key's other dates. */
static DateADT
shown_last_day(const AgeLimit *limit, const KeySurvey *key, const DateADT *days,
			   int ndays, int i)
{
	bool is_unnamed_month =
		!format_has_day(key->format) && !(key->key.words & PERIOD_WORDS);
	DateADT last = period_last_day(
		days, ndays, i, key->longest > 0 && (!is_unnamed_month || ndays == 1));

	/* An earlier retention may have dropped the quarters before dt=2031-10. */
	if (is_unnamed_month && ndays == 1 && date_split(days[i]).month % 3 == 1)
		return date_months_end(days[i], 3);

	/* East of Greenwich, a month begins on the previous one's last day in UTC. */
	if (limit->is_epoch && key->runs[0].start != midnight(days[0]) &&
		date_ends_month(days[i]))
	{
		int first = Max(i - NEIGHBOURS, 0);
		int count = Min(i + NEIGHBOURS + 1, ndays) - first;
		DateADT local[2 * NEIGHBOURS + 1] = {0};

		for (int j = 0; j < count; j++)
			local[j] = days[first + j] + 1;
		last = Max(last, period_last_day(local, count, i - first, false) - 1);
	}
	return last;
}

/* When a period ends.  days[] has the table's distinct dates; days[i] is its own. */
static int64
run_end(const AgeLimit *limit, const KeySurvey *key, const Run *run,
		const DateADT *days, int ndays, int i)
{
	int64 time = run->start - midnight(days[i]);
	DateADT last = run->span.last;

	if (limit->period_months > 0 || limit->period_seconds > 0)
		return Max(midnight(date_months_end(days[i], limit->period_months) + 1) + time +
					   limit->period_seconds,
				   limit->has_times ? run->start : midnight(last + 1));
	if (midnight(days[i] + MAX_PERIOD_DAYS + 1) > limit->cutoff &&
		!date_key_names_last_day(&key->key))
		last = Max(last, shown_last_day(limit, key, days, ndays, i));
	if (limit->is_epoch)
		return midnight(last + 1) + time;

	/* An hour lasts until the next one that the table has on that day. */
	if (last == days[i] && run + 1 < key->runs + key->nruns &&
		run[1].span.first == last)
		return run[1].start;
	return midnight(last + 1);
}

Expiry
date_survey_expiry(DateSurvey *survey, const DateReading *reading)
{
	const AgeLimit *limit = survey->limit;
	KeySurvey *key = &survey->keys[reading->key.position];
	Expiry expiry = {*reading, limit->cutoff, PG_INT64_MAX};
	DateADT *days = palloc(key->nruns * sizeof(DateADT));
	int ndays = 0;
	int expired = 0;
	int periods;

	merge_runs(key, reading->dates);
	for (int i = 0; i < key->nruns; i++)
	{
		if (ndays == 0 || days[ndays - 1] != key->runs[i].span.first)
			days[ndays++] = key->runs[i].span.first;
	}
	for (int day = 0; expired < key->nruns; expired++)
	{
		day += days[day] != key->runs[expired].span.first;
		if (run_end(limit, key, &key->runs[expired], days, ndays, day) > limit->cutoff)
			break;
	}

	/* A stray date in the future must not hide that a feed has stalled. */
	periods = expired < key->nruns && key->runs[expired].span.first > limit->today
				  ? expired
				  : key->nruns;
	expired = Min(expired, Max(periods - limit->keep_latest, 0));
	if (expired < key->nruns)
		expiry.first_kept = key->runs[expired].start;
	for (int i = 0; i < expired; i++)
		expiry.count += key->runs[i].count;
	return expiry;
}

bool
expiry_includes(const Expiry *expiry, const NameLevel *levels, int nkeys, int time)
{
	DateSpan span;
	DateADT last;

	if (!date_reading_span(&expiry->reading, levels, nkeys, &span) ||
		midnight(span.first) + time >= expiry->first_kept)
		return false;
	if (midnight(span.first + 2 * MAX_PERIOD_DAYS) < expiry->cutoff)
		return true;
	last = date_span_last_day(span, levels, nkeys);
	return last == span.last || midnight(last + 1) <= expiry->cutoff;
}

/*
 * The rest of this file finds how long a period lasts from the dates around it.
 * days[] has a table's distinct dates in order, and days[i] is the one in question.
 *
 * A retention drops the earlier dates, and the next one must not then find a
 * shorter period.  So one neighbour is evidence enough, and so is having none.
 */

static int
greatest_common_divisor(int a, int b)
{
	return b == 0 ? a : greatest_common_divisor(b, a % b);
}

/* For dates on one day of the month: 1, 2, 3, 4, 6 or 12 months. */
static DateADT
monthly_last_day(const DateADT *days, int ndays, int i)
{
	Date date = date_split(days[i]);
	int months = MONTHS_PER_YEAR;
	int count = 0;

	for (int j = Max(i - NEIGHBOURS, 0); j < Min(i + NEIGHBOURS + 1, ndays); j++)
	{
		Date other = date_split(days[j]);

		if (other.day != date.day)
			continue;
		months = greatest_common_divisor(months, abs(other.month - date.month));
		count++;
	}

	/* Longer periods seldom begin in mid-month, so two such dates do not show one. */
	return date_months_end(days[i], date.day == 1 || count > 2 ? months : 1);
}

/* For dates on one day of the week. */
static DateADT
weekly_last_day(const DateADT *days, int ndays, int i)
{
	int weeks = 0;
	int fewest = PG_INT32_MAX;

	for (int j = Max(i - NEIGHBOURS, 0); j < Min(i + NEIGHBOURS + 1, ndays); j++)
	{
		int distance = abs(days[j] - days[i]);

		if (j == i || distance % DAYS_PER_WEEK != 0)
			continue;
		weeks = greatest_common_divisor(weeks, distance / DAYS_PER_WEEK);
		fewest = Min(fewest, distance / DAYS_PER_WEEK);
	}

	/*
	 * A fiscal month has 4 or 5 weeks, and two have 8 or 9 if one is missing.  A
	 * quarter has 13 or 14, and a year 52 or 53.
	 */
	if (fewest == 4 || fewest == 5 || fewest == 8 || fewest == 9)
		weeks = MAX_MONTH_WEEKS;
	else if (fewest == 13 || fewest == 14)
		weeks = 14;
	else if (fewest == 52 || fewest == 53)
		weeks = 53;
	else
		weeks = weeks % 2 == 0 ? 2 : 1;
	return days[i] + weeks * DAYS_PER_WEEK - 1;
}

/*
 * The last day by the longest calendar that has both days[i] and days[j].  Ends of
 * months are the last days of their periods already.
 */
static DateADT
calendar_last_day(const DateADT *days, int ndays, int i, int j)
{
	/* Half months, thirds of months, and months from their first working day. */
	static const struct
	{
		bits32 days_of_month;
		int length;
	} calendars[] = {{1 << 1 | 1 << 15 | 1 << 16, 17},
					 {1 << 1 | 1 << 11 | 1 << 21, 11},
					 {1 << 1 | 1 << 2 | 1 << 3 | 1 << 4, 34}};
	DateADT last = days[i];
	bits32 both;

	if (j < 0 || j >= ndays || abs(days[j] - days[i]) < DAYS_PER_WEEK)
		return last;
	if (date_ends_month(days[i]) && date_ends_month(days[j]))
		return last;
	both = 1U << date_split(days[i]).day | 1U << date_split(days[j]).day;
	if (date_split(days[i]).day != date_split(days[j]).day)
	{
		for (size_t k = 0; k < lengthof(calendars); k++)
		{
			if ((both & ~calendars[k].days_of_month) == 0)
				last = days[i] + calendars[k].length - 1;
		}
	}
	else
		last = monthly_last_day(days, ndays, i);

	/* The firsts of February and March share a weekday by chance. */
	if ((days[j] - days[i]) % DAYS_PER_WEEK == 0 && both != 1 << 1)
		last = Max(last, weekly_last_day(days, ndays, i));
	return last;
}

/*
 * The longest of three gaps in a row around days[i] that are about equal, or 1.
 * That finds periods of ten days, and weeks that a holiday has shifted.
 */
static int
steady_gap(const DateADT *days, int ndays, int i)
{
	int result = 1;

	for (int start = Max(i - 3, 0); start <= i && start + 3 < ndays; start++)
	{
		int shortest = PG_INT32_MAX;
		int longest = 0;
		bool are_month_ends = date_ends_month(days[start]);

		for (int j = start + 1; j <= start + 3; j++)
		{
			shortest = Min(shortest, days[j] - days[j - 1]);
			longest = Max(longest, days[j] - days[j - 1]);
			are_month_ends &= date_ends_month(days[j]);
		}
		if (shortest > 1 && longest <= shortest + shortest / 4 + 1 &&
			longest <= MAX_PERIOD_DAYS && !are_month_ends)
			result = Max(result, longest);
	}
	return result;
}

/*
 * The last day of the period that begins on days[i].  If the names state a period,
 * as month=2031-03 does, only steady gaps can show a longer one.
 */
static DateADT
period_last_day(const DateADT *days, int ndays, int i, bool is_stated)
{
	DateADT day = days[i];
	int gap = steady_gap(days, ndays, i);
	DateADT by_previous = calendar_last_day(days, ndays, i, i - 1);
	DateADT by_next = calendar_last_day(days, ndays, i, i + 1);
	DateADT last = Max(by_previous, by_next);

	if (is_stated && gap == 1)
		return day;
	if (ndays == 1)
		return date_split(day).day == 1 ? date_months_end(day, MONTHS_PER_YEAR)
										: day + MAX_MONTH_WEEKS * DAYS_PER_WEEK - 1;

	/* A calendar is exact, so it wins over gaps that differ from it only a little. */
	if (last == day || day + gap - 1 > last + 3)
		last = day + gap - 1;
	if (i + 1 == ndays)
		return last;

	/* The next date ends the period, unless it strays from a calendar that holds. */
	if (by_next == day && by_previous > day &&
		calendar_last_day(days, ndays, i, i - 2) > day)
		return last;
	return gap > 1 && days[i + 1] - day <= gap + 1 ? days[i + 1] - 1
												   : Min(last, days[i + 1] - 1);
}
