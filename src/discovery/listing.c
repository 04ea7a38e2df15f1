/*
 * listing.c
 *	  Reading the file listings that other programs print.
 *
 * This file cuts a listing into lines, offers each to the parsers in
 * listing_line.c, and completes the path that comes back.  Every line is parsed on
 * its own, so a listing gives the same rows whole as it does a line at a time.
 *
 * A line that we cannot read is an error, because it might stand for a partition.
 */
#include "postgres.h"

#include "common/string.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "base/compat.h"
#include "discovery/listing_line.h"

/* Far beyond any file system's paths; it bounds the copies that we make. */
#define MAX_LINE_LENGTH (1024 * 1024)

#define SEPARATORS " ,;|" /* between columns, if they are not tabs */
#define ESCAPE '\033'
#define CODE_FENCE "```" /* around text that was pasted from a chat or a ticket */

typedef struct Format
{
	const char *name;
	LineParser parse;
	const char *sample; /* of a line, for hints */
} Format;

/* In the order in which "auto" tries them. */
static const Format formats[] = {
	{"hdfs", line_parse_hdfs,
	 "-rw-r--r--   3 etl etl  731904 2030-01-02 09:14 /wh/t/k=1/f0.orc"},
	{"oiv", line_parse_oiv,
	 "/wh/t/k=1/f0.orc,3,2030-01-02 09:14,2030-01-02 09:14,134217728,1,731904,0,0,-rw-r--r--,etl,etl"},
	{"s3", line_parse_s3, "2030-01-02 09:14:07  731904 wh/t/k=1/f0.orc"},
	{"gsutil", line_parse_gsutil, "gs://lake/wh/t/k=1/f0.orc"},
	{"paths", line_parse_find, "/wh/t/k=1/f0.orc"},
	{"s3_inventory", line_parse_inventory,
	 "\"lake\",\"wh/t/k%3D1/f0.orc\",\"731904\",\"2030-01-02T09:14:07.000Z\""},
};

typedef struct Listing
{
	RowStream stream;
	const char *pos;
	const char *end;
	int line_number;
	const Format *format; /* NULL for "auto" */
	const char *base;	  /* NULL if there is none */
	MemoryContext line_context;
} Listing;

static const Format *
find_format(const char *name)
{
	if (pg_strcasecmp(name, "auto") == 0)
		return NULL;
	for (int i = 0; i < lengthof(formats); i++)
	{
		if (pg_strcasecmp(name, formats[i].name) == 0)
			return &formats[i];
	}
	ereport(
		ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		errmsg("unknown listing format \"%s\"", chars_excerpt(name)),
		errhint(
			"The formats are \"auto\", \"paths\", \"hdfs\", \"oiv\", \"s3\", \"s3_inventory\" and \"gsutil\"."));
}

/* Removes terminal colour codes, such as grep's.  In a path, Hive escapes ESC. */
static char *
strip_colours(char *line)
{
	char *out = strchr(line, ESCAPE);

	if (out == NULL)
		return line;
	for (const char *p = out; *p != '\0'; p++)
	{
		const char *end =
			p[0] == ESCAPE && p[1] == '[' ? p + 2 + strspn(p + 2, "0123456789;") : NULL;

		if (end != NULL && (*end == 'm' || *end == 'K'))
			p = end;
		else
			*out++ = *p;
	}
	*out = '\0';
	return line;
}

/*
 * A copy of the next line, which ends at LF, CR or both.  Spaces at its end may
 * be part of a value, but tabs may not, since Hive escapes those.
 */
static char *
next_line(Listing *listing)
{
	const char *start = listing->pos;
	const char *p = start;

	while (p < listing->end && *p != '\n' && *p != '\r')
		p++;
	listing->line_number++;
	if (p - start > MAX_LINE_LENGTH)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("line %d of the listing is longer than %d bytes",
					   listing->line_number, MAX_LINE_LENGTH));

	listing->pos = p;
	if (listing->pos < listing->end && *listing->pos == '\r')
		listing->pos++;
	if (listing->pos < listing->end && *listing->pos == '\n')
		listing->pos++;
	while (p > start && p[-1] == '\t')
		p--;
	return strip_colours(pnstrdup(start, p - start));
}

/* Offers the line to every parser. */
static LineResult
parse_any_format(const char *text, Line *line)
{
	for (int i = 0; i < lengthof(formats); i++)
	{
		LineResult result;

		*line = EMPTY_LINE;
		result = formats[i].parse(text, line);

		/* A comma alone does not make "a,b/f0.orc" a line of an inventory. */
		if (result == LINE_ENTRY && line->bucket != NULL && text[0] != '"' &&
			line->size == NO_SIZE && line->modified == NO_TIME)
			continue;
		if (result != LINE_FOREIGN)
			return result;
	}
	return LINE_FOREIGN;
}

/* Can a listing in this format have text as a line that is only a path? */
static bool
allows_bare_path(const Format *format, const char *text)
{
	bool is_url = line_scheme_length(text) > 0;

	return format == NULL || format->parse == line_parse_find ||
		   (format->parse == line_parse_gsutil && is_url) ||
		   (format->parse == line_parse_hdfs && (is_url || text[0] == '/'));
}

/* Is it an error of find, hdfs dfs, aws, s3cmd or gsutil? */
static bool
is_error_message(const char *text)
{
	static const char *const starts[] = {"find: ",
										 "ls: ",
										 "An error occurred (",
										 "fatal error: ",
										 "ERROR: ",
										 "WARNING: The list is truncated",
										 "CommandException: ",
										 "AccessDeniedException: ",
										 "ServiceException: "};

	for (int i = 0; i < lengthof(starts); i++)
	{
		if (has_shape(text, starts[i]))
			return true;
	}
	return false;
}

/* Does the end of a path look like "f0.orc 731904" or "000000_0,731904"? */
static bool
ends_in_column(const char *text)
{
	const char *slash = strrchr(text, '/');
	const char *name = slash != NULL ? slash + 1 : text;
	const char *p = name + strcspn(name, SEPARATORS);
	const char *dot = strrchr(p, '.');

	/* What comes before p must be like a file's name, and what follows must not. */
	if (*p == '\0' || strcspn(name, "=") < p - name || strcspn(name, "._") > p - name ||
		(dot != NULL && isalpha((unsigned char) dot[1])))
		return false;
	return isdigit((unsigned char) p[1]) || (p[1] == ' ' && p[strspn(p, " ")] != '\0');
}

/* Do permissions, a link's target, or a size and a time start at p? */
static bool
starts_column(const char *p)
{
	return (line_has_mode(p) && p[10] != '/') || has_shape(p, "-> /") ||
		   has_shape(p, "-> ../") ||
		   (take_span(&p, DIGITS) && take_span(&p, SEPARATORS) &&
			(has_shape(p, "9999-99-99 99:99") || has_shape(p, "9999-99-99T99:99")));
}

/*
 * Almost any text is a legal path, so a line in an unknown format could pass for
 * one.  If text looks like more than a single path, this returns a sentence that
 * says why, and otherwise NULL.  A partition value may contain a separator, even at
 * its end, so a separator alone proves nothing.
 */
static const char *
bare_path_refusal(const char *text)
{
	const char *columns = "It seems to have other columns besides a path.";
	const char *clock = strchr(text, ':');
	const char *first_key = strchr(text, '=');
	bool is_relative = text[0] != '/' && line_scheme_length(text) == 0;
	bool in_value = false;

	/* The first name with its "/" or "=", with which a second path would start. */
	size_t lead = strcspn(text + 1, "/=") + 2;
	char stop = text[strcspn(text, "/= \"")];

	if (is_relative &&
		(stop == ' ' || stop == '"' || text[strspn(text, "+-=|*#[]{}")] == '\0' ||
		 (stop == '/' && strchr(",;|'[(<", text[lead - 2]) != NULL)))
		return "It does not start like a path.";
	if (text[strlen(text) - 1] == ':')
		return "It seems to be a heading.";

	/* A time in front, as in "2030/01/02 09:14:07  731904  k=1/f0.orc". */
	if (is_relative && clock != NULL && clock > text &&
		(first_key == NULL || clock < first_key) && has_shape(clock - 1, "9:99") &&
		strspn(clock + strspn(clock, DIGITS ":.+Z"), SEPARATORS) > 0)
		return columns;
	if (ends_in_column(text) ||
		(stop == '\0' && strchr(text, ',') != strrchr(text, ',')))
		return columns;

	for (const char *p = text; *(p += strcspn(p, SEPARATORS "/=")) != '\0';)
	{
		bool after_key = first_key != NULL && first_key < p;

		if (!take_span(&p, SEPARATORS))
			in_value = *p++ == '=';
		else if (starts_column(p))
			return columns;
		else if (line_scheme_length(p) > 0 || (*p == '/' && after_key && !in_value) ||
				 ((after_key || !is_relative) &&
				  strncmp(p, text, Min(lead, NAMEDATALEN)) == 0))
			return "It seems to hold several paths.";
	}
	return NULL;
}

/* Parses a line in the given format or, failing that, as a bare path. */
static LineResult
parse_line(const Format *format, const char *text, Line *line)
{
	const char *refusal = NULL;
	LineResult result;

	*line = EMPTY_LINE;
	result = (format != NULL ? format->parse : parse_any_format)(text, line);
	if (result != LINE_ENTRY && is_error_message(text))
		return damaged(line, "This is an error message, so the listing is incomplete.");
	if (result != LINE_FOREIGN || !allows_bare_path(format, text))
		return result;

	/* With the format "paths", an unusual path is accepted, but not these two. */
	if (format != NULL && parse_any_format(text, line) == LINE_ENTRY &&
		line->size != NO_SIZE)
		refusal = "It is a line of another format.";
	else if (strchr(text, '\t') != NULL)
		refusal = "It has several columns, separated by tabs.";
	else if (format == NULL || format->parse != line_parse_find)
	{
		line->refusal = bare_path_refusal(text);
		if (line->refusal != NULL)
			return LINE_FOREIGN;
	}
	*line = (Line){text, false, NO_SIZE, NO_TIME, .refusal = refusal};
	return refusal == NULL ? LINE_ENTRY : LINE_DAMAGED;
}

/* A copy of text with a plain space for each blank outside ASCII. */
static char *
with_plain_spaces(const char *text)
{
	const char *end = text + strlen(text);
	StringInfoData plain;

	initStringInfo(&plain);
	while (text < end)
	{
		pg_wchar code;
		int length = chars_decode(text, end, &code);

		if (IS_HIGHBIT_SET(*text) && chars_is_blank(code))
			appendStringInfoChar(&plain, ' ');
		else
			appendBinaryStringInfo(&plain, text, length);
		text += length;
	}
	return plain.data;
}

/*
 * A line that was copied from a web page may have no-break spaces between its
 * columns.  It would pass for a bare path, and its partition for missing, so
 * such a line is read again with plain spaces.
 */
static LineResult
parse_pasted_line(const Format *format, const char *text, Line *line)
{
	LineResult result = parse_line(format, text, line);
	bool is_bare_path = result == LINE_ENTRY && line->path == text;
	const char *plain;

	if ((result == LINE_ENTRY && !is_bare_path) || pg_is_ascii(text))
		return result;

	plain = with_plain_spaces(text);
	result = parse_line(format, plain, line);
	if (result != LINE_ENTRY)
		return result;
	if (line->path == plain)
		line->path = text;
	else if (strchr(line->path, ' ') != NULL && strstr(text, line->path) == NULL)
		return damaged(
			line,
			"Its spaces were replaced by no-break spaces, so the path's own spelling is unknown.");
	return LINE_ENTRY;
}

const char *
listing_skip_blanks(const char *text)
{
	const char *end = text + strlen(text);

	while (text < end)
	{
		pg_wchar code;
		int length = chars_decode(text, end, &code);

		if (!chars_is_blank(code))
			break;
		text += length;
	}
	return text;
}

/* Raises the error for a line that cannot be read. */
static void __attribute__((noreturn))
report_line(const Listing *listing, const char *text, LineResult result,
			const char *refusal)
{
	const Format *format = listing->format;
	const char *advice = "Give the listing as its program printed it.";

	if (result == LINE_FOREIGN && refusal != NULL)
		advice = "If the line is one path, name the format \"paths\".";
	else if (format != NULL)
		advice = psprintf("A line in the format \"%s\" is like this: %s", format->name,
						  format->sample);
	ereport(
		ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
		errmsg("cannot read line %d of the listing: \"%s\"", listing->line_number,
			   chars_excerpt(text)),
		refusal != NULL ? errdetail_internal("%s", refusal) : 0,
		errhint(
			"For a listing of bare paths, one on each line, use \"hdfs dfs -ls -R -C\", \"find -type f\" or \"rclone lsf -R\". %s",
			advice));
}

/* The length of "scheme://authority" or "scheme:" at the start of url, or 0. */
static int
origin_length(const char *url)
{
	if (line_scheme_length(url) > 0)
		return path_without_origin(url) - url;
	return url[strlen(url) - 1] == ':' ? strlen(url) : 0;
}

/* Supplies from base what the line's path lacks. */
static const char *
complete_path(const Line *line, const char *base)
{
	const char *path = line->path;

	if (line->bucket != NULL)
	{
		if (base == NULL)
			base = "s3://";
		if (strcmp(base + line_scheme_length(base), "//") == 0)
			base = psprintf("%s%s", base, line->bucket);
	}
	if (base == NULL)
		return path;
	if (line->is_key)
		return path_below(base, path);
	if (line_scheme_length(path) > 0)
		return path;
	if (path[0] == '/')
		return psprintf("%.*s%s", origin_length(base), base, path);
	if (strcmp(path, ".") == 0)
		return path_below(base, "");
	return path_below(base, strncmp(path, "./", 2) == 0 ? path + 2 : path);
}

/* Reads one line, and says whether it stands for a file or a directory. */
static bool
read_line(Listing *listing, Line *line)
{
	const char *text = next_line(listing);
	LineResult result;

	/* Concatenated files have a byte order mark in the middle too. */
	take(&text, BYTE_ORDER_MARK);
	text = listing_skip_blanks(text);
	if (*text == '\0' || has_shape(text, CODE_FENCE))
		return false;

	result = parse_pasted_line(listing->format, text, line);
	if (result != LINE_ENTRY && result != LINE_NO_FILE)
		report_line(listing, text, result, line->refusal);
	return result == LINE_ENTRY;
}

static bool
next_row(RowStream *stream, Datum *values, bool *nulls)
{
	Listing *listing = (Listing *) stream;
	MemoryContext caller = MemoryContextSwitchTo(listing->line_context);
	bool found = false;
	const char *path;
	Line line;

	while (!found && listing->pos < listing->end)
	{
		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(listing->line_context);
		found = read_line(listing, &line);
	}
	MemoryContextSwitchTo(caller);
	if (!found)
		return false;

	path = complete_path(&line, listing->base);
	values[0] = CStringGetTextDatum(line.is_directory ? path_below(path, "") : path);
	values[1] = BoolGetDatum(line.is_directory || path[strlen(path) - 1] == '/');
	values[2] = Int64GetDatum(line.size);
	nulls[2] = line.size == NO_SIZE;
	values[3] = TimestampGetDatum(line.modified);
	nulls[3] = line.modified == NO_TIME;
	return true;
}

RowStream *
listing_rows(const text *listing, const char *format, const char *base)
{
	const char *start = VARDATA_ANY(listing);
	Listing *rows =
		make_struct(Listing, {next_row}, start, start + VARSIZE_ANY_EXHDR(listing), 0,
					find_format(format), chars_equal(base, "") ? NULL : base);

	rows->line_context = context_create("listing line");
	return &rows->stream;
}
