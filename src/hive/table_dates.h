/*
 * table_dates.h
 *	  Reading partitions' names as dates.
 *
 * partition_date.c reads one key of one name.  In table_dates.c, a survey is given
 * all of a table's names, and then finds their one reading or says why there is none.
 * No name makes any of these functions raise an error.
 */
#ifndef SKEWPRUNE_HIVE_TABLE_DATES_H
#define SKEWPRUNE_HIVE_TABLE_DATES_H

#include "utils/date.h"

#include "hive/names.h"

/*
 * partition_date.c
 */

#define DAYS_PER_WEEK 7

/*
 * How a value spells a date.  A time of day may follow a day, and is ignored.
 * The formats that are most plainly dates come last.
 */
typedef enum DateFormat
{
	FORMAT_NULL, /* the default partition */
	FORMAT_NO_DATE,

	/* These seem to be dates, but we cannot tell which. */
	FORMAT_UNKNOWN,
	FORMAT_YEAR_LAST,

	/* These give a span. */
	FORMAT_EPOCH,
	FORMAT_EPOCH_MS,
	FORMAT_YEAR,
	FORMAT_MONTH_KEYS,
	FORMAT_MONTH_DIGITS,
	FORMAT_MONTH,
	FORMAT_DAY_KEYS,
	FORMAT_DAY_DIGITS,
	FORMAT_DAY
} DateFormat;

#define format_has_span(format) ((format) >= FORMAT_EPOCH)
#define format_has_day(format) ((format) >= FORMAT_DAY_KEYS)

/* The kinds of word in a key's name. */
enum
{
	WORD_DATE = 1 << 0,
	WORD_TIME = 1 << 1,
	WORD_DAY = 1 << 2,
	WORD_WEEK = 1 << 3,
	WORD_FORTNIGHT = 1 << 4,
	WORD_MONTH = 1 << 5,
	WORD_QUARTER = 1 << 6,
	WORD_HALF = 1 << 7,
	WORD_YEAR = 1 << 8,
	WORD_END = 1 << 9,		/* the value is the period's last day */
	WORD_FISCAL = 1 << 10,	/* years and months are not the calendar's */
	WORD_SUBJECT = 1 << 11, /* the date says nothing about the age of the rows */
	WORD_ID = 1 << 12,
	WORD_NEUTRAL = 1 << 13, /* "load_year" is as good as "year" */
	WORD_START = 1 << 14, /* the value is its first, even if that ends a month in UTC */
	WORD_OTHER = 1 << 15,

	/* These are no words, but facts about the key. */
	KEY_CHOSEN = 1 << 16,
	KEY_BESIDE_WEEK = 1 << 17
};

#define PART_WORDS (WORD_YEAR | WORD_MONTH | WORD_DAY)
#define WEEK_WORDS (WORD_WEEK | WORD_FORTNIGHT)
#define PERIOD_WORDS (WEEK_WORDS | WORD_MONTH | WORD_QUARTER | WORD_HALF | WORD_YEAR)
#define DATE_WORDS (WORD_DATE | WORD_TIME | WORD_DAY | PERIOD_WORDS)

/* A partition key and what its name says.  It has no pointer, so it can be copied. */
typedef struct DateKey
{
	int position;
	int month_position; /* of the keys that complete its date, or -1 */
	int day_position;
	bits32 words; /* the kinds of word in its name */
} DateKey;

typedef struct DateSpan
{
	DateADT first;
	DateADT last;
} DateSpan;

typedef struct KeyDate
{
	DateFormat format;
	DateSpan span;
	const char *other_format; /* a format that fits as well, or NULL */
} KeyDate;

/*
 * Fills keys[] from the keys of one name.  chosen_key is the one that the user says
 * is the date, or NULL.  Allocates in the current context.
 */
extern void date_keys_describe(const NameLevel *levels, int nkeys,
							   const char *chosen_key, DateKey *keys);

extern KeyDate date_key_read(const DateKey *key, const NameLevel *levels);

/* May values of this format be taken for the partition's date, under this key? */
extern bool date_key_is_trusted(const DateKey *key, DateFormat format);

#define date_key_is_named_id(key) (((key)->words & (WORD_ID | DATE_WORDS)) == WORD_ID)
#define date_key_names_last_day(key) \
	(((key)->words & PERIOD_WORDS) && ((key)->words & WORD_END))

/* The last day of a span that another key may lengthen, as grain=monthly does. */
extern DateADT date_span_last_day(DateSpan span, const NameLevel *levels, int nkeys);

/* A month or day of 0 means the whole year or month. */
typedef struct Date
{
	int year;
	int month;
	int day;
} Date;

extern Date date_split(DateADT day);
extern bool date_ends_month(DateADT day);

/* The last day of so many months that begin with this day. */
extern DateADT date_months_end(DateADT first, int months);

/*
 * table_dates.c
 */

/* It holds no pointer, so it can be copied. */
typedef struct DateReading
{
	int nkeys;
	DateKey key;
	DateFormat format;
	DateSpan dates; /* the earliest and the latest; any outside are stand-ins */
} DateReading;

typedef struct DateSurvey DateSurvey;

/* A period has expired if it ended by the cutoff.  Times are seconds since 2000. */
typedef struct AgeLimit
{
	int64 cutoff;
	int keep_latest; /* so many of the newest periods stay in any case */
	DateADT today;

	/* How long a period lasts.  If both are 0, the dates must show it. */
	int period_months;
	int64 period_seconds;

	bool has_times; /* may a period begin within a day? */
	bool is_epoch;	/* if so, may the table's days begin at another hour than UTC's? */
	bool is_exact;	/* can no date be a stand-in? */
} AgeLimit;

/*
 * The survey lives in the current context.  chosen_key may be NULL, and so may limit.
 * Only with a limit does its size depend on the number of names.
 */
extern DateSurvey *date_survey_create(const char *chosen_key, const AgeLimit *limit);

/*
 * Takes a name, what name_parse made of it, and the second of its day at which its
 * period begins.  Returns false if the name may turn out to have no date, though its
 * table has a reading.
 */
extern bool date_survey_add(DateSurvey *survey, const char *name,
							const NameLevel *levels, int nkeys, int time);

/*
 * If the survey is of these keys, it forgets its names, goes on in the current context,
 * and returns true.  That saves reading the keys' names again.
 */
extern bool date_survey_restart(DateSurvey *survey, const char *chosen_key,
								const NameLevel *levels, int nkeys);

/* Sets *reading and returns NULL, or returns a refusal. */
extern const char *date_survey_reading(const DateSurvey *survey, DateReading *reading);

/* With a limit: the keys that the refusal names, as JSON for policy_advice(). */
extern const char *date_survey_choices(const DateSurvey *survey);

/* The days that a name itself spells.  False for a default partition or a stand-in. */
extern bool date_reading_span(const DateReading *reading, const NameLevel *levels,
							  int nkeys, DateSpan *span);

/* Which of a table's partitions have expired. */
typedef struct Expiry
{
	DateReading reading;
	int64 cutoff;
	int64 first_kept; /* when the earliest period that stays begins */
	int64 count;	  /* at most so many have expired */
} Expiry;

/* For a survey that has a limit, and its reading.  The survey is used up. */
extern Expiry date_survey_expiry(DateSurvey *survey, const DateReading *reading);

extern bool expiry_includes(const Expiry *expiry, const NameLevel *levels, int nkeys,
							int time);

#endif /* SKEWPRUNE_HIVE_TABLE_DATES_H */
