/*
 * secrets.c
 *	  Masking credentials in the text that a metastore holds.
 *
 * The text may be a URL, a connection string, JSON, XML, SQL or prose, often one
 * inside another, so nothing here parses it.  A secret shows in one of three ways:
 *
 * - By its place in a login:	s3a://id:SECRET@bucket, app/SECRET@oracle
 * - By its name:				password=SECRET, "token": "SECRET", --pwd SECRET
 * - By its shape:				a private key, or a token with a known prefix
 *
 * Where harmless text and a secret look alike, we take it for a secret.  A search marks
 * the bytes of each.  Then one layer of escapes or of base64 is decoded, the result is
 * searched in turn, and its marks are carried back.
 *
 * Anyone may have written the text, so no search may go over a stretch of it again and
 * again.  Each one resumes where it stopped looking.  The views mask every row, so a
 * pattern is tried only at a secret's name or before an "@".
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "common/base64.h"
#include "miscadmin.h"
#include "regex/regex.h"
#include "utils/builtins.h"

#include "base/chars.h"
#include "hive/secrets.h"

#define MASK "***"

/* Enough for a URL in the name of a partition, in JSON, in base64. */
#define MAX_LAYERS 4

/* Less base64 than this cannot hold a name and a secret. */
#define MIN_BASE64_LENGTH 16
#define MIN_TOKEN_LENGTH 30

#define BLANKS " \t\r\n"
#define QUOTES "\"'`"

/* clang-format off */

/*
 * A name is a secret's if it ends in one of SECRET_ENDINGS, or if its last word is one of
 * SECRET_WORDS.  One of the QUALIFIERS may follow, as in "secret.key".
 */
#define SECRET_ENDINGS \
	" password passwords passwd passphrase passcode pwd secret secrets token credential" \
	" credentials signature authorization userinfo apikey accesskey accountkey privatekey" \
	" sharedkey storagekey authkey appkey clientkey masterkey sessionkey signingkey" \
	" licensekey encryptionkey subscriptionkey customerkey ssekey storepass keypass" \
	" dbpass adminpass rootpw pswd hmackey aeskey decryptionkey keystorekey pvtkey cookie "
#define SECRET_WORDS " sig sas pass pw auth jwt creds "
#define QUALIFIERS " key value hash string text base64 json data pem "

/* A parameter is also hidden if its key has one of these anywhere. */
static const char *const secret_key_parts[] = {
	"password", "passwd", "pwd", "passphrase", "secret", "token", "credential", "apikey",
	"api.key", "api_key", "account.key", "private.key", NULL};

/* Patterns for match().  In JSON within JSON, a quote has backslashes. */
#define QUOTE "(\\\\*[" QUOTES "])"

/* A string up to its closing quote.  SQL within a string of SQL has each quote twice. */
#define STRING(quote) quote "(" quote "[\\w.-])?([^\\\\" quote "]|\\\\.|" quote quote ")*"
#define QUOTED_VALUE "^(" STRING("'") "|" STRING("\"") "|" STRING("`") ")"

/*
 * A value without quotes, given what certainly ends it.  A password may have any
 * character, so punctuation ends it only if what follows agrees.
 */
#define BARE_VALUE(ends) \
	"^((?![;&,](\\s|$|[\\w.-]*=)|\\\\?[" QUOTES "]([],;)}>\\s]|$)|</)[^" ends "])*"

/* A name that has both letters and digits, as keys have and words have not. */
#define RANDOM "(?=[\\w.-]*\\d)(?=[\\w.-]*[A-Za-z])"

/* No word of prose.  Those have only letters, and a capital only at first. */
#define ODD_WORD "^(?!([A-Za-z][a-z-]*)?[.,;:!?)]*(\\s|$))"

/* JWT, GitHub, GitLab, Slack, Stripe, OpenAI, Google and Databricks.  A JWT has dots. */
#define TOKEN "^" RANDOM "(eyJ[\\w-]*[.]|gh[posu]_|github_pat_|glpat-|xox[bp]-|sk_live_|sk-|AIza|ya29[.]|dapi)"

/* These follow a secret's name in SQL, in JSON and in a struct's type. */
#define HARMLESS_VALUE \
	"(?i)^(null|not|true|false|string|(var)?char|(big)?int|binary|struct|array|map|boolean)" \
	"([],;()<>}\\\\\\s" QUOTES "]|$)"

/* From a URL's scheme to its password.  S3 has no port, and its keys may begin like one. */
#define ENDS_USER ":/?#;[\\s" QUOTES
#define URL_USER "://[^" ENDS_USER "]*:"
#define URL_LOGIN "(?i)^(s3[\\w.-]*" URL_USER "|[\\w.-]*" URL_USER "(?!/|\\d{1,5}[/,;)\\\\" QUOTES "]))"

/* Over HTTP, a token may stand for both user and password. */
#define URL_TOKEN "(?i)^http[\\w.-]*://(?=[^@/]*\\d)(?=[^@/]*[a-z])(?=[^@" ENDS_USER "]{20,}@)"

/* What looks like a login outside a URL: an address, a path, or a principal of Kerberos. */
#define ADDRESS \
	"(?i)^(mailto|e?-?mail|contact|owner|author|maintainer|steward|team|group|by|from|to" \
	"|cc|serviceaccount|jdbc):"
#define PATH_OR_PRINCIPAL "^[\\w.-]+/([^/=@]*=|(_HOST|[\\w-]*[.][\\w.-]*)@[A-Z]{2})"

/* What leads to the secret in curl -u bob:SECRET, and in aes_decrypt(c, 'SECRET'). */
#define LOGIN_OPTION "^[ =]" QUOTE "?(?!jdbc:)[\\w.@-]+:(?!//)"
#define SECOND_ARGUMENT "^[(][^,]{1,100},\\s*"

/* What leads from a name to its value.  The first sign that fits counts. */
static const struct
{
	const char *name;	/* NULL for any secret's */
	const char *opener; /* for is_opened_by(), or NULL */
	const char *lead;
	const char *value; /* how that must begin, or NULL */
} signs[] = {
	/* {"name": "token", "value": V} and <name>token</name><value>V */
	{NULL, NULL, "(?i)^" QUOTE "?\\s*(</name>)?[<,\\\\\\s" QUOTES "]*value" QUOTE "?\\s*[:=>]\\s*"},
	{NULL, "<", "^\\s*>\\s*"},
	{NULL, NULL, "^(=[=>]? *|(" QUOTE "\\s*|\\s+)=[=>]?\\s*|" QUOTE "?\\s*(:[=>]?|!=|<>|->)\\s*)"},

	/* conf['password'] = 'x' and setPassword("x") */
	{NULL, "[", "^" QUOTE "]\\s*=\\s*"},
	{NULL, NULL, "^[(]\\s*", "^[\"']"},

	/* map('password', 'x') and option("password", "x"), but not a list of names */
	{NULL, NULL, "^" QUOTE "\\s*,\\s*(?=')"},
	{NULL, "(", "^" QUOTE "\\s*,\\s*(?=\")"},

	/* Only blanks follow the name, so the value must stand out. */
	{NULL, NULL, "(?i)^" QUOTE "?\\s+is\\M\\s*", ODD_WORD},
	{NULL, NULL, "(?i)^" QUOTE "?\\s+(like|in)[(\\s]*", "^" QUOTE},
	{NULL, NULL, "^" QUOTE "?\\s+", "^([\"']|" RANDOM "[\\w.-]{7})"},
	{NULL, "-", "^" QUOTE "?\\s+", "^[^-]"},

	{"bearer", NULL, "^\\s+", ODD_WORD},
	{"identified", NULL, "(?i)^\\s+by\\M\\s*", ODD_WORD},
	{"hooks.slack.com", NULL, "^/"},
	{"-u", NULL, LOGIN_OPTION},
	{"--user", NULL, LOGIN_OPTION},
	{"aes_encrypt", NULL, SECOND_ARGUMENT, "^[\"']"},
	{"aes_decrypt", NULL, SECOND_ARGUMENT, "^[\"']"},
	{"key", "?&", "^\\s*[=:] *"},
	{"code", "?&", "^\\s*[=:] *"}};

/* clang-format on */

typedef struct Search
{
	const char *text;
	int length;
	int layer;		 /* how often the text has been decoded */
	bool *is_secret; /* for each byte; NULL until one is */
	pg_wchar *wide;	 /* the same bytes for match(); NULL until it is called */
} Search;

static void search_text(Search *search);

/* Marks a stretch of the text, and returns its end. */
static const char *
mark(Search *search, const char *start, const char *end)
{
	if (end > start)
	{
		if (search->is_secret == NULL)
			search->is_secret = palloc0(search->length);
		memset(search->is_secret + (start - search->text), true, end - start);
	}
	return end;
}

/* The end of the longest match at s, or NULL.  A pattern must begin with "^". */
static const char *
match(Search *search, const char *s, const char *pattern)
{
	text *source = cstring_to_text(pattern);
	regex_t *regex = RE_compile_and_cache(source, REG_ADVANCED, C_COLLATION_OID);
	size_t offset = s - search->text;
	regmatch_t found;
	int status;

	pfree(source);
	if (search->wide == NULL)
	{
		search->wide =
			palloc_extended(search->length * sizeof(pg_wchar), MCXT_ALLOC_HUGE);
		for (int i = 0; i < search->length; i++)
			search->wide[i] = (uint8) search->text[i];
	}
	status = pg_regexec(regex, search->wide + offset, search->length - offset, 0, NULL,
						1, &found, 0);
	CHECK_FOR_INTERRUPTS();
	if (status != REG_OKAY && status != REG_NOMATCH)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY),
				errmsg("could not search a text for secrets"));
	return status == REG_OKAY ? s + found.rm_eo : NULL;
}

/*
 * Characters and names
 */

static inline bool
is_letter(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static inline bool
is_name_char(char c)
{
	return is_letter(c) || (c >= '0' && c <= '9') || c == '_' || c == '.' || c == '-';
}

static inline bool
is_one_of(char c, const char *set)
{
	return c != '\0' && strchr(set, c) != NULL;
}

static const char *
name_end(const char *s)
{
	while (is_name_char(*s))
		s++;
	return s;
}

/* The start of the name that ends at s. */
static const char *
name_start(const Search *search, const char *s)
{
	while (s > search->text && is_name_char(s[-1]))
		s--;
	return s;
}

static const char *
trim_end(const char *start, const char *end, const char *set)
{
	while (end > start && is_one_of(end[-1], set))
		end--;
	return end;
}

/* The start of the text counts as a blank. */
static char
char_before(const Search *search, const char *s)
{
	return (char) (s > search->text ? s[-1] : ' ');
}

static inline bool
is_word(const char *name, const char *end, const char *word)
{
	return (*name | 0x20) == *word && (size_t) (end - name) == strlen(word) &&
		   pg_strncasecmp(name, word, end - name) == 0;
}

/* If the text before end spells one of the words, as "API key" does, returns where. */
static const char *
find_ending(const char *text, const char *end, const char *words)
{
	char tail[] = {(char) (end > text ? end[-1] | 0x20 : '?'), ' ', '\0'};

	while ((words = strstr(words + 1, tail)) != NULL)
	{
		const char *letter = words;
		const char *s = end;

		while (*letter != ' ' && s > text && (s[-1] | 0x20) == *letter)
		{
			s--;
			if (*--letter != ' ' && s > text && is_one_of(s[-1], "._- "))
				s--;
		}
		if (*letter == ' ')
			return s;
	}
	return NULL;
}

static bool
ends_in_secret(const char *text, const char *end)
{
	const char *word = find_ending(text, end, SECRET_WORDS);

	/* In camel case, a capital begins a word. */
	if (word != NULL &&
		(word == text || !is_letter(word[-1]) || (*word <= 'Z' && word[-1] > 'Z')))
		return true;
	return find_ending(text, end, SECRET_ENDINGS) != NULL;
}

/* Is the name from start to end a secret's?  The text before it may help. */
static bool
is_secret_name(const char *text, const char *start, const char *end)
{
	const char *letters_end = end;
	const char *qualifier;

	while (letters_end > start && is_name_char(letters_end[-1]) &&
		   !is_letter(letters_end[-1]))
		letters_end--;

	/* Most names in a path are numbers and dates. */
	if (letters_end == start)
		return false;
	qualifier = find_ending(text, end, QUALIFIERS);
	if (ends_in_secret(text, letters_end) ||
		(qualifier != NULL && ends_in_secret(text, trim_end(text, qualifier, "._- "))))
		return true;

	/* Hadoop's Azure settings go on with a host, as "fs.azure.sas.box.host" does. */
	for (int dots = 0; end > start; end--)
	{
		if (end[-1] == '.' && ++dots > 2 && ends_in_secret(start, end - 1))
			return true;
	}
	return false;
}

/*
 * Logins
 */

/* Outside a URL, can this colon or slash stand between a user and a password? */
static bool
separates_login(Search *search, const char *s)
{
	const char *user = name_start(search, s);

	return is_letter(*user) && s[1] != '/' &&
		   is_one_of(char_before(search, user),
					 *s == '/' ? ":=(,;[>" BLANKS QUOTES : "=(,;[<>" BLANKS QUOTES) &&
		   match(search, user, *s == ':' ? ADDRESS : PATH_OR_PRINCIPAL) == NULL;
}

/* The first character at which a password outside a URL has certainly ended. */
static const char *
bare_password_end(const char *s)
{
	if (*s == '"' && strchr(s + 1, '"') != NULL)
		return strchr(s + 1, '"') + 1;
	while (*s != '@' && !is_one_of(*s, ",;<>" QUOTES) && strncmp(s, "://", 3) != 0)
		s++;
	return s;
}

/* Searches a stretch that has no blanks, and ends at an "@". */
static void
search_logins_before(Search *search, const char *s, const char *last_at)
{
	const char *end = s;  /* the next bare_password_end() */
	bool in_path = false; /* are slashes here just a path's? */

	for (; s < last_at; s++)
	{
		const char *password = NULL;
		const char *at;

		if (is_one_of(*s, ",;?&" QUOTES))
			in_path = false;
		if (*s != ':' && (*s != '/' || in_path))
			continue;

		/* A decoded slash may be part of a partition's value. */
		in_path |= *s == '/' && search->layer == 0;
		end = end > s + 1 ? end : bare_password_end(s + 1);

		if (strncmp(s, "://", 3) == 0)
		{
			const char *scheme = name_start(search, s);

			password = match(search, scheme, URL_LOGIN);
			if (password == NULL && (*scheme | 0x20) == 'h')
				password = match(search, scheme, URL_TOKEN);
		}
		else if (*end == '@' && end <= last_at && separates_login(search, s))
			password = s + 1;
		if (password == NULL || password > last_at)
			continue;

		/* A password may have an "@" of its own, but a host may not. */
		at = password == s + 1 ? end : strchr(password, '@');
		while (*(s = at + 1 + strcspn(at + 1, "@/?,;" BLANKS QUOTES)) == '@')
			at = s;
		s = mark(search, password, at);
	}
}

static void
search_logins(Search *search)
{
	const char *s = search->text;
	const char *at;

	while ((at = strchr(s, '@')) != NULL)
	{
		const char *start = at;

		CHECK_FOR_INTERRUPTS();
		while (start > s && !is_one_of(start[-1], BLANKS))
			start--;
		for (s = at; *s != '\0' && !is_one_of(*s, BLANKS); s++)
			at = *s == '@' ? s : at;
		search_logins_before(search, start, at);
	}
}

/*
 * Named secrets
 */

/* Marks the contents of an object or array of JSON, or of ODBC's braces. */
static const char *
mark_bracketed(Search *search, const char *start)
{
	const char *s = start + 1;
	bool in_string = false;

	for (int depth = 1; *s != '\0'; s++)
	{
		if (*s == '"' && s[-1] != '\\')
			in_string = !in_string;
		depth += in_string ? 0 : is_one_of(*s, "{[") - is_one_of(*s, "}]");
		if (depth > 0)
			continue;

		/* ODBC doubles a brace.  JSON has an object's first name right after it. */
		if (s[1] != '}' || *start != '{' || is_one_of(start[1], "\"" BLANKS))
			break;
		depth = 2;
	}
	return mark(search, start + 1, s);
}

/*
 * Marks the contents of a string whose quotes have so many backslashes.  The next layer
 * may not show where it ends, since that also decodes a "%22" within it.
 */
static const char *
mark_escaped(Search *search, const char *start, size_t escapes)
{
	const char *s = start;

	for (; *s != '\0'; s += *s != '\0')
	{
		size_t backslashes = strspn(s, "\\");

		s += backslashes;
		if (*s == start[-1] && backslashes % (2 * escapes + 2) == escapes)
			return mark(search, start, s - escapes);
	}
	return mark(search, start, s);
}

/* Marks the value of a secret.  Returns where it ends, or end if it is harmless. */
static const char *
mark_value(Search *search, const char *name, const char *end, const char *value)
{
	char before = char_before(search, name);
	const char *column = memchr(name, '.', end - name);
	const char *inner;
	const char *pattern = BARE_VALUE("\\s");

	if (is_one_of(*value, QUOTES))
		return mark(search, value + 1 + (value[1] == *value && is_name_char(value[2])),
					match(search, value, QUOTED_VALUE));

	if (*value == '\\' && (inner = match(search, value, "^" QUOTE)) != NULL)
		return mark_escaped(search, inner, inner - 1 - value);
	if (is_one_of(*value, "{["))
		return mark_bracketed(search, value);
	if (match(search, value, HARMLESS_VALUE) != NULL)
		return end;

	/* A join, as in a.token = b.token. */
	if (column != NULL && name_end(value) - value > end - column &&
		memcmp(name_end(value) - (end - column), column, end - column) == 0)
		return end;

	/*
	 * In a connection string or XML it may have blanks.  In a path it ends with its
	 * level.
	 */
	if (before == ';' || value[-1] == '>' ||
		(name == search->text && strchr(value, ';') != NULL) ||
		is_word(name, end, "authorization"))
		pattern = BARE_VALUE("\r\n");
	else if (before == '/' && search->layer == 0 && *end != '/')
		pattern = BARE_VALUE("\\s/");
	return mark(search, value, match(search, value, pattern));
}

/* Marks the string in 'x' AS password, or in 'x' = password. */
static void
mark_string_before(Search *search, const char *name)
{
	const char *s = trim_end(search->text, name, "`\"" BLANKS);
	const char *start;

	if (s - search->text > 2 && pg_strncasecmp(s - 2, "as", 2) == 0)
		s -= 2;
	else if (char_before(search, s) == '=')
		s--;
	else
		return;
	s = trim_end(search->text, s, BLANKS);
	if (char_before(search, s) != '\'')
		return;
	for (start = --s; start > search->text && start[-1] != '\'';)
		start--;
	mark(search, start, s);
}

/* Does one of these begin the name, or precede it or its quote? */
static bool
is_opened_by(const Search *search, const char *name, const char *openers)
{
	const char *start = name - is_one_of(char_before(search, name), QUOTES);

	return is_one_of(*name, openers) || is_one_of(char_before(search, start), openers);
}

/* Marks what the name from start to end is or announces.  Returns where that ends. */
static const char *
search_at_name(Search *search, const char *name, const char *end)
{
	bool is_secret = (end - name > 2 || is_word(name, end, "pw")) && *end != '/' &&
					 is_secret_name(search->text, name, end);
	const char *s;

	if (end - name >= MIN_TOKEN_LENGTH && is_one_of(*name, "egxsAyd") &&
		match(search, name, TOKEN) != NULL)
		return mark(search, name, end);
	if (*name == 'P' && strncmp(name, "PRIVATE KEY", 11) == 0 &&
		strncmp(s = name + 11 + strspn(name + 11, " BLOCK"), "-----", 5) == 0)
	{
		/* Go on after the closing line, which would look like another opening one. */
		if ((end = strstr(s, "-----END")) == NULL)
			return mark(search, s + 5, search->text + search->length);
		return match(search, mark(search, s + 5, end), "^[- A-Z]*");
	}

	if (is_secret)
		mark_string_before(search, name);
	for (size_t i = 0; i < lengthof(signs); i++)
	{
		if ((signs[i].name != NULL ? is_word(name, end, signs[i].name) : is_secret) &&
			(signs[i].opener == NULL || is_opened_by(search, name, signs[i].opener)) &&
			(s = match(search, end, signs[i].lead)) != NULL &&
			(signs[i].value == NULL || match(search, s, signs[i].value) != NULL))
			return mark_value(search, name, end, s);
	}
	return end;
}

static void
search_names(Search *search)
{
	for (const char *s = search->text; *s != '\0';)
	{
		const char *end = name_end(s);

		if (end == s)
		{
			s++;
			continue;
		}
		CHECK_FOR_INTERRUPTS();
		s = search_at_name(search, s, end);

		/* A seeming value may be the next name, as in "secret: password: x". */
		if (s > end)
			s = Max(end, name_start(search, trim_end(end, s, ":=")));
	}
}

/*
 * Layers
 */

/*
 * Decodes one character, which may be escaped as in a URL, JSON or XML.  Returns the
 * rest.
 */
static const char *
take_char(const char *s, char *decoded)
{
	static const KeyValue escapes[] = {
		{"\\n", "\n"}, {"\\r", "\r"},  {"\\t", "\t"},	 {"\\/", "/"},
		{"\\:", ":"},  {"\\=", "="},   {"\\\"", "\""},	 {"\\\\", "\\"},
		{"\\'", "'"},  {"&amp;", "&"}, {"&quot;", "\""}, {"&apos;", "'"}};
	int prefix = *s == '%' ? 1 : strncmp(s, "\\u00", 4) == 0 ? 4 : 0;
	int code = prefix > 0 ? chars_read_digits(s + prefix, 2, 16) : 0;

	*decoded = (char) (code > 0 ? code : *s);
	for (size_t i = 0; i < lengthof(escapes) && (*s == '\\' || *s == '&'); i++)
	{
		if (strncmp(s, escapes[i].key, strlen(escapes[i].key)) == 0)
		{
			*decoded = escapes[i].value[0];
			return s + strlen(escapes[i].key);
		}
	}
	return s + (code > 0 ? prefix + 2 : 1);
}

static void
search_escapes(Search *search)
{
	char *decoded = palloc0(search->length + 1);
	Search inner = {decoded, 0, search->layer + 1};
	const char *s = search->text;

	while (*s != '\0')
		s = take_char(s, &decoded[inner.length++]);
	if (inner.length < search->length)
		search_text(&inner);

	s = search->text;
	for (int i = 0; i < inner.length && inner.is_secret != NULL; i++)
	{
		const char *next = take_char(s, &decoded[i]);

		s = inner.is_secret[i] ? mark(search, s, next) : next;
	}
}

/* Does this base64 stand for text with a secret?  It need not be padded. */
static bool
encodes_secret(const char *start, int length, int layer)
{
	char *decoded = palloc0(length + 1);
	Search inner = {decoded, 0, layer};
	int unprintable = 0;

	inner.length = pg_b64_decode(start, length - length % 4, (void *) decoded, length);
	for (int i = 0; i < inner.length; i++)
	{
		if (decoded[i] < ' ' || IS_HIGHBIT_SET(decoded[i]))
		{
			decoded[i] = ' ';
			unprintable++;
		}
	}

	/* Paths and ids look like base64 too, but give random bytes. */
	if (unprintable < inner.length / 3)
		search_text(&inner);
	pfree(decoded);
	return inner.is_secret != NULL;
}

static void
search_base64(Search *search)
{
	for (const char *s = search->text; *s != '\0'; s += *s != '\0')
	{
		const char *start = s;

		while (is_letter(*s) || (*s >= '/' && *s <= '9') || *s == '+')
			s++;
		if (s - start >= MIN_BASE64_LENGTH &&
			encodes_secret(start, (int) (s - start), search->layer + 1))
			mark(search, start, s + strspn(s, "="));
	}
}

static void
search_text(Search *search)
{
	search_logins(search);
	search_names(search);
	if (search->layer == MAX_LAYERS)
		return;
	search_base64(search);
	if (strpbrk(search->text, "%\\&") != NULL)
		search_escapes(search);
}

const char *
secrets_mask(const char *text)
{
	Search search = {text, text != NULL ? (int) strlen(text) : 0};
	StringInfoData masked;

	if (text != NULL)
		search_text(&search);
	if (search.is_secret == NULL)
		return text;

	initStringInfo(&masked);
	for (int i = 0; i < search.length; i++)
	{
		if (!search.is_secret[i])
			appendStringInfoChar(&masked, text[i]);
		else if (i == 0 || !search.is_secret[i - 1])
			appendStringInfoString(&masked, MASK);
	}
	return masked.data;
}

/* Each level is masked by itself, so that the name keeps all of them. */
const char *
secrets_mask_partition_name(const char *name)
{
	StringInfoData masked;

	if (secrets_mask(name) == name)
		return name;

	initStringInfo(&masked);
	for (;;)
	{
		size_t length = strcspn(name, "/");

		appendStringInfoString(&masked, secrets_mask(pnstrdup(name, length)));
		if (name[length] == '\0')
			return masked.data;
		appendStringInfoChar(&masked, '/');
		name += length + 1;
	}
}

const char *
secrets_mask_parameter(KeyValue param)
{
	const char *key = chars_lower(param.key);

	for (const char *const *part = secret_key_parts; *part != NULL; part++)
	{
		if (strstr(key, *part) != NULL)
			return NULL;
	}
	if (is_secret_name(param.key, param.key, param.key + strlen(param.key)))
		return NULL;
	return secrets_mask(param.value);
}

Params
secrets_mask_parameters(Params params)
{
	Params masked = {0, palloc(Max(params.count, 0) * sizeof(KeyValue))};
	int count = 0;

	for (; masked.count < params.count; masked.count++)
	{
		KeyValue param = params.items[masked.count];

		masked.items[masked.count] =
			(KeyValue){secrets_mask(param.key), secrets_mask_parameter(param)};
	}

	/* Two keys may have differed only in their secrets. */
	params_sort(&masked);
	for (int i = 0; i < masked.count; i++)
	{
		if (count == 0 || strcmp(masked.items[i].key, masked.items[count - 1].key) != 0)
			masked.items[count++] = masked.items[i];
	}
	return (Params){count, masked.items};
}
