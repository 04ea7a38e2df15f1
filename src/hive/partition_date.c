/*
 * partition_date.c
 *	  What one key of one partition's name says about its date.
 *
 * Hive does not know which keys are dates, so we go by convention.
 *
 *		x=2031-03-04, x=2031/03		the value is plainly a date, whatever the key
 *		load_date=20310304			digits alone need a key that is named for a date
 *		year=2031/month=3/day=4		several keys spell one date together
 *		week_start=2031-03-03		the key says how long the period lasts
 */
#include "postgres.h"

#include <ctype.h>
#include <fnmatch.h>

#include "utils/datetime.h"

#include "base/chars.h"
#include "hive/table_dates.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyz"

/* The first match counts.  The words are patterns for fnmatch(). */
static const struct
{
	bits32 kinds;
	const char *words[18];
} vocabulary[] = {
	{WORD_OTHER, {"update", "candidate", "mandate", "validate"}},
	{WORD_DATE, {"dt", "ds", "pt", "ymd", "yyyymmdd*", "yearmonthday"}},
	{WORD_TIME, {"hour", "hr", "time", "ts", "timestamp", "ymdh"}},
	{WORD_DAY, {"day", "dd", "d"}},
	{WORD_FORTNIGHT, {"fortnight*", "biweek*"}},
	{WORD_WEEK | WORD_END, {"weekending"}},
	{WORD_WEEK, {"week*", "*week", "wk", "yyyyww"}},
	{WORD_MONTH, {"month*", "*month", "mon", "mo", "mth", "mm", "m", "ym", "yyyymm"}},
	{WORD_QUARTER, {"quarter*", "*quarter", "qtr"}},
	{WORD_HALF, {"half*", "semester"}},
	{WORD_YEAR | WORD_OTHER, {"y"}}, /* also a coordinate */
	{WORD_YEAR | WORD_FISCAL, {"fy", "fiscalyear"}},
	{WORD_YEAR, {"year*", "yr", "yyyy", "annual"}},
	{WORD_SUBJECT, {"birth*", "born", "dob"}},
	{WORD_DATE, {"date*", "*date"}},
	{WORD_START, {"start", "starting", "begin", "beginning"}},
	{WORD_END, {"end", "ending", "ended"}},
	{WORD_FISCAL, {"fisc*", "fin", "financial", "tax", "academic", "school", "season"}},
	{WORD_ID,
	 {"id", "no", "num", "number", "code", "sku", "article", "item", "product", "model",
	  "version", "zip", "account", "customer", "store"}},
	{WORD_NEUTRAL,
	 {"p", "part", "partition", "event", "load", "ingest*", "log", "data",
	  "calendar"}}};

Date
date_split(DateADT day)
{
	Date date;

	j2date(day + POSTGRES_EPOCH_JDATE, &date.year, &date.month, &date.day);
	return date;
}

static DateADT
date_join(Date date)
{
	return date2j(date.year, Max(date.month, 1), Max(date.day, 1)) -
		   POSTGRES_EPOCH_JDATE;
}

bool
date_ends_month(DateADT day)
{
	return date_split(day + 1).day == 1;
}

DateADT
date_months_end(DateADT first, int months)
{
	Date date = date_split(first);

	months += date.month - 1;
	date.year += months / MONTHS_PER_YEAR;
	date.month = months % MONTHS_PER_YEAR + 1;
	return date_join(date) - 1;
}

static bits32
classify_word(const char *word)
{
	for (size_t i = 0; i < lengthof(vocabulary); i++)
	{
		for (const char *const *known = vocabulary[i].words; *known != NULL; known++)
		{
			if ((**known == *word || **known == '*') && fnmatch(*known, word, 0) == 0)
				return vocabulary[i].kinds;
		}
	}
	return WORD_OTHER;
}

/*
 * Returns the kinds of word in a name, which is in lower case.  Cuts the words for
 * year, month and day out of it, so that "p_year" and "p_month" become equal.
 */
static bits32
classify_name(char *name)
{
	bool is_letter = strlen(name) == 1;
	bits32 words = 0;

	for (char *word = name; *word != '\0';)
	{
		size_t length = strspn(word, LETTERS);
		bits32 kinds = 0;

		/* One letter counts only as the whole name: "m_id" is no month. */
		if (length > 1 || (length == 1 && is_letter))
			kinds = classify_word(pnstrdup(word, length));
		else if (IS_HIGHBIT_SET(*word))
			kinds = WORD_OTHER;
		words |= kinds;
		if (kinds & PART_WORDS)
			memmove(word, word + length, strlen(word + length) + 1);
		else
			word += Max(length, 1);
	}
	return (words & PART_WORDS) == PART_WORDS ? (words & ~PART_WORDS) | WORD_DATE
											  : words;
}

void
date_keys_describe(const NameLevel *levels, int nkeys, const char *chosen_key,
				   DateKey *keys)
{
	char *stems[MAX_PARTITION_KEYS];

	for (int i = 0; i < nkeys; i++)
	{
		stems[i] = chars_lower(levels[i].key);
		keys[i] = (DateKey){i, -1, -1, classify_name(stems[i])};
		if (chosen_key != NULL && chars_same_name(levels[i].key, chosen_key))
			keys[i].words |= KEY_CHOSEN;
	}

	/* Backwards, so that the first match stays: a later "mm" is a minute. */
	for (int own = 0; own < nkeys; own++)
	{
		DateKey *key = &keys[own];

		for (int i = nkeys - 1; i >= 0 && (key->words & (WORD_YEAR | WORD_MONTH)); i--)
		{
			bits32 part = keys[i].words & (PERIOD_WORDS | WORD_DAY);

			/* "fiscal_month" makes the year fiscal too, but "tax_code" does not. */
			if (part != 0 || strstr(stems[i], "period") != NULL)
				key->words |= keys[i].words & WORD_FISCAL;
			if (part & WEEK_WORDS)
				key->words |= KEY_BESIDE_WEEK;
			if (i == own || strcmp(stems[i], stems[own]) != 0)
				continue;
			if (part == WORD_MONTH)
				key->month_position = i;
			else if (part == WORD_DAY)
				key->day_position = i;
		}
	}

	/* To choose a month or a day that is a mere number is to choose its year too. */
	for (DateKey *key = keys; key < keys + nkeys; key++)
	{
		for (int i = 0; i < nkeys; i++)
		{
			if ((i == key->month_position || i == key->day_position) &&
				(levels[i].value == NULL || strlen(levels[i].value) <= 2))
				key->words |= keys[i].words & KEY_CHOSEN;
		}
	}
}

bool
date_key_is_trusted(const DateKey *key, DateFormat format)
{
	bits32 words = key->words;

	if (format < FORMAT_YEAR)
		return false;
	if (words & KEY_CHOSEN)
		return true;
	if ((words & WORD_SUBJECT) || ((words & WORD_FISCAL) && !format_has_day(format)))
		return false;
	if (format == FORMAT_YEAR)
		return !(words & (WORD_ID | WORD_OTHER | WORD_START));
	if (format == FORMAT_MONTH_DIGITS || format == FORMAT_DAY_DIGITS)
		return (words & DATE_WORDS & ~WORD_YEAR) != 0;
	return !date_key_is_named_id(key);
}

/* The last day of the shortest period that the words name: "year_week" is a week. */
static DateADT
period_end(bits32 words, DateADT first)
{
	int months = (words & WORD_MONTH)	  ? 1
				 : (words & WORD_QUARTER) ? 3
				 : (words & WORD_HALF)	  ? 6
										  : MONTHS_PER_YEAR;

	if (words & WEEK_WORDS)
		return first + ((words & WORD_FORTNIGHT) ? 2 : 1) * DAYS_PER_WEEK - 1;
	if (!(words & PERIOD_WORDS))
		return first;

	/* A fiscal calendar counts in weeks, so its months may have five of them. */
	if (!(words & (WORD_FISCAL | WORD_START)) && date_ends_month(first))
		return first;
	if (!(words & WORD_FISCAL) && date_split(first).day == 1)
		return date_months_end(first, months);
	return date_months_end(first, months) + DAYS_PER_WEEK;
}

DateADT
date_span_last_day(DateSpan span, const NameLevel *levels, int nkeys)
{
	for (int i = 0; i < nkeys; i++)
	{
		const char *value = levels[i].value;

		/* A shorter value, such as "MO" or "Mon", is likelier a state or a weekday. */
		if (value != NULL && !isdigit((unsigned char) *value) && strlen(value) > 3)
			span.last = Max(span.last,
							period_end(classify_name(chars_lower(value)), span.first));
	}
	return span.last;
}

/* Reads min to max digits and moves past them.  Returns -1 if there are too few. */
static int
read_number(const char **text, int min, int max)
{
	int number = 0;
	int count = 0;

	for (; count < max && isdigit((unsigned char) **text); count++)
		number = number * 10 + *(*text)++ - '0';
	return count >= min ? number : -1;
}

static bool
is_valid_month(Date date)
{
	return date.year >= 1 && date.month >= 1 && date.month <= MONTHS_PER_YEAR;
}

static bool
is_valid_day(Date date)
{
	return is_valid_month(date) && date.day >= 1 &&
		   date.day <= day_tab[isleap(date.year)][date.month - 1];
}

/* Is the text an hour, perhaps with minutes, seconds, a fraction and a zone? */
static bool
is_time(const char *text)
{
	int hour = read_number(&text, 1, 2);

	if (hour < 0 || hour >= HOURS_PER_DAY)
		return false;
	for (int i = 0; i < 2; i++)
	{
		const char *next = text + (*text == ':' || *text == '-');
		int number = read_number(&next, 2, 2);

		if (number < 0)
			break;
		if (number >= MINS_PER_HOUR)
			return false;
		text = next;
	}
	if (*text == '.' && isdigit((unsigned char) text[1]))
		text += 1 + strspn(text + 1, DIGITS);
	if ((*text == '+' || *text == '-') && isdigit((unsigned char) text[1]))
		text += 1 + strspn(text + 1, DIGITS ":");
	return *text == '\0' || strcmp(text, "Z") == 0;
}

/* Reads a month or a day that begins with its year. */
static DateFormat
read_year_first(const char *text, Date *date)
{
	char separator;
	bool digits_only;

	*date = (Date){.year = read_number(&text, 4, 4)};
	separator = *text;
	digits_only = separator != '-' && separator != '/';
	text += !digits_only;
	date->month = read_number(&text, digits_only ? 2 : 1, 2);
	if (!is_valid_month(*date))
		return FORMAT_NO_DATE;
	if (*text == '\0')
		return digits_only ? FORMAT_MONTH_DIGITS : FORMAT_MONTH;

	if (!digits_only && *text++ != separator)
		return FORMAT_NO_DATE;
	date->day = read_number(&text, digits_only ? 2 : 1, 2);
	if (!is_valid_day(*date))
		return FORMAT_NO_DATE;
	if (*text == '\0' || (strchr(" T-/_", *text) != NULL
							  ? is_time(text + 1)
							  : digits_only && strlen(text) % 2 == 0 && is_time(text)))
		return digits_only ? FORMAT_DAY_DIGITS : FORMAT_DAY;
	return FORMAT_NO_DATE;
}

/* Does the text begin as 04-03-2031 does? */
static bool
is_year_last(const char *text)
{
	for (int i = 0; i < 2; i++)
	{
		if (read_number(&text, 1, 2) < 1 || *text == '\0' || !strchr("-/._", *text++))
			return false;
	}
	return read_number(&text, 4, 4) > 0;
}

/* For a value that we do not take for a date: might it be one all the same? */
static KeyDate
read_unknown(const DateKey *key, const char *value)
{
	size_t digits = strspn(value, DIGITS);

	/* Unix times from 2001 to 2065. */
	if (value[digits] == '\0' && (digits == 10 || digits == 13) &&
		(*value == '1' || *value == '2'))
	{
		/* Eight digits count hundreds of seconds. */
		DateADT day = read_number(&value, 8, 8) / (SECS_PER_DAY / 100) +
					  UNIX_EPOCH_JDATE - POSTGRES_EPOCH_JDATE;

		return (KeyDate){digits == 10 ? FORMAT_EPOCH : FORMAT_EPOCH_MS, {day, day}};
	}
	if (is_year_last(value))
		return (KeyDate){FORMAT_YEAR_LAST};

	/* Fewer digits, or those of a time of day, cannot hold a date. */
	if ((key->words & DATE_WORDS) && !((key->words & WORD_TIME) && is_time(value)))
	{
		digits = 0;
		for (const char *s = value; *s != '\0'; s++)
			digits += isdigit((unsigned char) *s) != 0;
		if (digits > 4)
			return (KeyDate){FORMAT_UNKNOWN};
	}
	return (KeyDate){FORMAT_NO_DATE};
}

/* The number that is the whole text, or -1. */
static int
read_whole_number(const char *text, int min, int max)
{
	int number = read_number(&text, min, max);

	return *text == '\0' ? number : -1;
}

/* Reads a value by itself.  Sets *date, and no span, from FORMAT_YEAR on. */
static KeyDate
read_value(const DateKey *key, const char *value, Date *date)
{
	bits32 periods = key->words & PERIOD_WORDS;
	KeyDate result;
	bool may_be_yymm;

	if (value == NULL)
		return (KeyDate){FORMAT_NULL};
	/* MySQL's dates of zeros mean NULL. */
	if (*value == '0' && strlen(value) >= 8 && value[strspn(value, "0-/: ")] == '\0')
		return (KeyDate){FORMAT_NULL};
	if (periods == WORD_YEAR)
	{
		*date = (Date){.year = read_whole_number(value, 4, 4)};
		if (date->year >= 1)
			return (KeyDate){FORMAT_YEAR};
	}
	result = (KeyDate){read_year_first(value, date)};
	if (result.format == FORMAT_NO_DATE)
		return read_unknown(key, value);

	may_be_yymm = date->year % 100 >= 1 && date->year % 100 <= MONTHS_PER_YEAR;
	if (result.format == FORMAT_DAY_DIGITS && may_be_yymm && (key->words & WORD_TIME) &&
		date->day < HOURS_PER_DAY && strlen(value) == strlen("YYMMDDHH"))
		result.other_format = "YYMMDDHH24";
	if (date->day != 0 || (periods & WORD_MONTH))
		return result;

	/* Unless the key says so, the number after a year need not be a month. */
	if (periods != 0 ||
		(result.format == FORMAT_MONTH ? strlen(value) < strlen("YYYY-MM")
									   : (key->words & WORD_TIME) != 0))
		return read_unknown(key, value);
	if (result.format == FORMAT_MONTH_DIGITS && may_be_yymm)
		result.other_format = "YYMMDD";
	else if (date->month == (date->year + 1) % 100)
		result.other_format = "YYYY-YY";
	return result;
}

/* Is there such a key, and does it hold no date of its own, as day=2031-03-04 does? */
static bool
holds_part(const NameLevel *levels, int position)
{
	return position >= 0 && (levels[position].value == NULL ||
							 strspn(levels[position].value, DIGITS) < 4);
}

/* Narrows a year or a month by the keys for its month and day. */
static DateFormat
complete_date(const DateKey *key, const NameLevel *levels, DateFormat format,
			  Date *date)
{
	const char *value;

	if (date->month == 0 && key->month_position >= 0)
	{
		if (!holds_part(levels, key->month_position))
			return format;
		if ((value = levels[key->month_position].value) == NULL)
			return FORMAT_NULL;
		date->month = read_whole_number(value, 1, 2);
		format = is_valid_month(*date) ? FORMAT_MONTH_KEYS : FORMAT_UNKNOWN;
	}
	if (format == FORMAT_UNKNOWN || (key->words & WORD_FISCAL) ||
		!holds_part(levels, key->day_position))
		return format;
	if ((value = levels[key->day_position].value) == NULL)
		return FORMAT_NULL;
	date->day = read_whole_number(value, 1, 2);
	return is_valid_day(*date) ? FORMAT_DAY_KEYS : FORMAT_UNKNOWN;
}

KeyDate
date_key_read(const DateKey *key, const NameLevel *levels)
{
	Date date;
	KeyDate result = read_value(key, levels[key->position].value, &date);
	DateSpan *span = &result.span;

	if (result.format >= FORMAT_YEAR && date.day == 0)
		result.format = complete_date(key, levels, result.format, &date);
	if (result.format < FORMAT_YEAR)
		return result;

	span->first = span->last = date_join(date);
	if (date.day == 0)
	{
		int months = date.month == 0			   ? MONTHS_PER_YEAR
					 : (key->words & WORD_QUARTER) ? 3
					 : (key->words & WORD_HALF)	   ? 6
												   : 1;

		/* A fiscal year may be named for the year in which it begins. */
		if (key->words & WORD_FISCAL)
			months += MONTHS_PER_YEAR;
		span->last = date_months_end(span->first, months);

		/* A year's last week or fortnight may end in January. */
		if (date.month == 0 && (key->words & KEY_BESIDE_WEEK))
			span->last += 2 * DAYS_PER_WEEK - 1;
	}
	else if (result.format != FORMAT_DAY_KEYS && !(key->words & WORD_END))
		span->last = period_end(key->words, span->first);
	return result;
}
