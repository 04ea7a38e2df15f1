/*
 * chars.h
 *	  Characters and letter case, independent of any locale.
 *
 * Strings are in the database's encoding: UTF8, LATIN1, or SQL_ASCII, whose
 * bytes are read as UTF-8 where they are valid.  In each of them the order of
 * bytes is the order of code points, which is Hive's.  The install script
 * refuses other encodings.
 */
#ifndef SKEWPRUNE_BASE_CHARS_H
#define SKEWPRUNE_BASE_CHARS_H

#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* Length of the valid UTF-8 sequence at s, or 0 if none lies before end. */
extern int chars_utf8_length(const char *s, const char *end);

/* Decodes the character at s < end; returns its length, at least 1. */
extern PGDLLEXPORT int chars_decode(const char *s, const char *end, pg_wchar *code);

/* Appends a character; an error if the database's encoding lacks it. */
extern void chars_append(StringInfo out, pg_wchar code);

/* The value of count octal or hexadecimal digits at s; -1 if there are fewer. */
extern int chars_read_digits(const char *s, int count, int base);

/* Java's toLowerCase and toUpperCase in the root locale.  Both allocate. */
extern char *chars_lower(const char *s);
extern PGDLLEXPORT char *chars_upper(const char *s);

/* chars_lower() of so many bytes, none of them zero. */
extern char *chars_lower_bytes(const char *s, int length);

/* Are two names the same but for letter case? */
extern bool chars_same_name(const char *a, const char *b);

/* Is the name one of these, in any letter case?  NULL is not. */
extern bool chars_name_among(const char *name, const char *const *names, int count);

/* s, cut to a length that suits an error message. */
extern const char *chars_excerpt(const char *s);

/* White space, including the no-break and zero-width kinds in pasted text. */
static inline bool
chars_is_blank(pg_wchar c)
{
	if (c < 0x80)
		return c == ' ' || (c >= '\t' && c <= '\r');
	return c == 0xA0 || (c >= 0x2000 && c <= 0x200B) || c == 0x2028 || c == 0x2029 ||
		   c == 0x202F || c == 0x205F || c == 0x2060 || c == 0x3000 || c == 0xFEFF;
}

static inline bool
chars_is_digit(pg_wchar c)
{
	return c >= '0' && c <= '9';
}

static inline char
chars_lower_ascii(char c)
{
	return (char) (c >= 'A' && c <= 'Z' ? c + 'a' - 'A' : c);
}

static inline char *
chars_lower_or_null(const char *s)
{
	return s != NULL ? chars_lower(s) : NULL;
}

/* strcmp equality, in which NULL equals only NULL. */
static inline bool
chars_equal(const char *a, const char *b)
{
	return a == b || (a != NULL && b != NULL && strcmp(a, b) == 0);
}

/* pstrdup that passes NULL through. */
static inline char *
chars_copy(const char *s)
{
	return s != NULL ? pstrdup(s) : NULL;
}

/*
 * Converting between the database's encoding and UTF-8, which Hadoop uses.
 */

/*
 * A copy in the database's encoding; NULL if the bytes are not UTF-8 or hold a
 * zero.  A character that the database's encoding lacks is an error.
 */
static inline char *
utf8_to_server(const char *bytes, int length)
{
	char *converted;

	if (!pg_verify_mbstr(PG_UTF8, bytes, length, true))
		return NULL;
	converted = pg_any_to_server(bytes, length, PG_UTF8);
	return converted != bytes ? converted : pnstrdup(bytes, length);
}

/* May return text itself.  In SQL_ASCII, bytes that are not UTF-8 are an error. */
static inline const char *
utf8_from_server(const char *text)
{
	return pg_server_to_any(text, strlen(text), PG_UTF8);
}

#endif /* SKEWPRUNE_BASE_CHARS_H */
