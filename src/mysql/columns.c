/*
 * columns.c
 *	  What the tables of a metastore on MySQL are like, and which values they keep.
 *
 * We claim no collation for any column.  Even latin1_bin does not sort as "C" does: it
 * pads with blanks, and has the euro sign before the accented letters.  So readers
 * leave every comparison of names to the server.  But such a collation puts the bounds
 * of a range, which are ASCII without blanks, where "C" does.
 */
#include "postgres.h"

#include <math.h>

#include "common/string.h"

#include "base/chars.h"
#include "mysql/backend.h"

/* The part of max_allowed_packet that is left for what surrounds our values. */
#define PACKET_MARGIN 4096

#define IN_THIS_DATABASE " WHERE TABLE_SCHEMA = DATABASE()"

/*
 * Values
 */

static bool
has_character(Repertoire repertoire, pg_wchar code)
{
	/* The bytes 0x80 to 0x9F. */
	static const uint16 cp1252[] = {
		0x20AC, 0x81,	0x201A, 0x192,	0x201E, 0x2026, 0x2020, 0x2021,
		0x2C6,	0x2030, 0x160,	0x2039, 0x152,	0x8D,	0x17D,	0x8F,
		0x90,	0x2018, 0x2019, 0x201C, 0x201D, 0x2022, 0x2013, 0x2014,
		0x2DC,	0x2122, 0x161,	0x203A, 0x153,	0x9D,	0x17E,	0x178};

	if (repertoire != HOLDS_CP1252)
		return repertoire == HOLDS_UNICODE ||
			   (repertoire == HOLDS_BASIC_PLANE && code <= 0xFFFF);
	for (size_t i = 0; i < lengthof(cp1252); i++)
	{
		if (code == cp1252[i])
			return true;
	}
	return code >= 0xA0 && code <= 0xFF;
}

int
column_count_characters(const MysqlColumn *column, const char *text)
{
	const char *end = text + strlen(text);
	int count = 0;

	for (; text < end; count++)
	{
		pg_wchar code;

		if (!IS_HIGHBIT_SET(*text))
		{
			text++;
			continue;
		}
		text += chars_decode(text, end, &code);
		if (!has_character(column->repertoire, code))
			return -1;
	}
	return count;
}

static const char *
size_refusal(const MysqlColumn *column, int64 stored, int64 sent)
{
	if (stored > column->max_bytes)
		return psprintf("It has " INT64_FORMAT " bytes, and the limit is " INT64_FORMAT
						".",
						stored, column->max_bytes);
	return sent > column->max_literal
			   ? "It is too long for the server's max_allowed_packet."
			   : NULL;
}

static const char *
text_refusal(const MysqlColumn *column, const char *text)
{
	int characters = column_count_characters(column, text);
	int64 bytes = (int64) strlen(utf8_from_server(text));
	int64 quotes = 0;

	if (characters < 0)
		return "The column's character set lacks one of its characters.";
	if (column->is_key && column->pads && characters > 0 &&
		text[strlen(text) - 1] == ' ')
		return "It ends in a blank, which MySQL ignores in a key.";
	for (const char *c = text; (c = strchr(c, '\'')) != NULL; c++)
		quotes++;
	return size_refusal(column, column->repertoire == HOLDS_CP1252 ? characters : bytes,
						bytes + quotes);
}

static const char *
double_refusal(const MysqlColumn *column, double number)
{
	/* Hive's columns are double(53,4). */
	if (!isfinite(number) || (column->decimals >= 0 && fabs(number) >= 1e49))
		return "It is out of the column's range.";
	if (column->decimals >= 0 &&
		strtod(psprintf("%.*f", column->decimals, number), NULL) != number)
		return psprintf("The column would round it to %d decimals.", column->decimals);
	return NULL;
}

static const char *
value_refusal(const ColumnDescription *described, const char *text)
{
	const MysqlColumn *column = (const MysqlColumn *) described;
	int64 high_bits;

	if (described->type == TEXTOID)
		return text_refusal(column, text);
	if (described->type == BYTEAOID)
		return size_refusal(column, (int64) strlen(text) / 2 - 1, (int64) strlen(text));
	if (described->type == FLOAT8OID)
		return double_refusal(column, strtod(text, NULL));
	high_bits = strtoll(text, NULL, 10) >> (column->bits - 1);
	return high_bits == 0 || high_bits == -1
			   ? NULL
			   : psprintf("The column has %d bits.", column->bits);
}

/*
 * Describing
 */

/* Hive's names are ASCII, and we use no others. */
static char *
quote_name(const char *name)
{
	StringInfo quoted = makeStringInfo();

	appendStringInfoChar(quoted, '`');
	for (; *name != '\0'; name++)
		appendStringInfo(quoted, *name == '`' ? "%c`" : "%c", *name);
	appendStringInfoChar(quoted, '`');
	return quoted->data;
}

/* The table that the row's first column names, unless it gave way to a namesake. */
static MysqlTable *
find_table(Metastore *metastore, TupleTableSlot *row)
{
	const char *name = query_string(row, 0);
	const TableDescription *table =
		metastore_describe(metastore, chars_upper(name), true);

	return table != NULL && strcmp(table->sql, quote_name(name)) == 0
			   ? (MysqlTable *) table
			   : NULL;
}

/* Of two names that differ in letter case, Hive uses the one in upper case. */
static bool
add_table(TupleTableSlot *row, void *state)
{
	Metastore *metastore = state;
	const char *name = query_string(row, 0);
	const char *upper = chars_upper(name);
	const char *engine = query_string(row, 1);
	MysqlTable *table =
		make_struct(MysqlTable,
					{.sql = quote_name(name),
					 .kind = engine != NULL ? RELATION_TABLE : RELATION_VIEW,
					 .is_readable = true},
					chars_equal(engine, "InnoDB"));

	if (dict_get(metastore->descriptions, upper) == NULL || strcmp(name, upper) == 0)
		dict_put(metastore->descriptions, upper, table);
	((MysqlMetastore *) metastore)->max_statement =
		query_number(row, 2) - PACKET_MARGIN / 4;
	return true;
}

static Repertoire
find_repertoire(const char *collation)
{
	if (strncmp(collation, "utf8mb4_", 8) == 0)
		return HOLDS_UNICODE;
	if (strncmp(collation, "utf8", 4) == 0)
		return HOLDS_BASIC_PLANE;
	if (strncmp(collation, "latin1_", 7) == 0)
		return HOLDS_CP1252;
	return strncmp(collation, "ascii_", 6) == 0 ? HOLDS_ASCII : HOLDS_UNKNOWN;
}

#define COLUMNS_QUERY \
	"SELECT TABLE_NAME, COLUMN_NAME, COLLATION_NAME, CHARACTER_MAXIMUM_LENGTH," \
	" CHARACTER_OCTET_LENGTH, DATA_TYPE IN ('double', 'float'), NUMERIC_SCALE," \
	" CASE DATA_TYPE WHEN 'tinyint' THEN 8 WHEN 'smallint' THEN 16" \
	" WHEN 'mediumint' THEN 24 WHEN 'int' THEN 32 ELSE 64 END, IS_NULLABLE = 'NO'" \
	" FROM information_schema.COLUMNS" IN_THIS_DATABASE

/* clang-format off */
enum {COLUMN_NAME = 1, COLUMN_COLLATION, COLUMN_WIDTH, COLUMN_BYTES, COLUMN_IS_DOUBLE,
	  COLUMN_DECIMALS, COLUMN_BITS, COLUMN_NOT_NULL};
/* clang-format on */

static bool
add_column(TupleTableSlot *row, void *metastore)
{
	MysqlTable *table = find_table(metastore, row);
	MysqlColumn *column = palloc(sizeof(MysqlColumn));
	const char *name = query_string(row, COLUMN_NAME);
	const char *collation = query_string(row, COLUMN_COLLATION);
	int64 bytes = query_number(row, COLUMN_BYTES);

	/* One row has at most two long values, such as a view's texts. */
	*column = (MysqlColumn){
		{.name = name,
		 .sql = quote_name(name),
		 .type = collation != NULL					 ? TEXTOID
				 : bytes != NULL_NUMBER				 ? BYTEAOID
				 : query_flag(row, COLUMN_IS_DOUBLE) ? FLOAT8OID
													 : INT8OID,
		 .width = collation != NULL
					  ? (int) Min(query_number(row, COLUMN_WIDTH), PG_INT32_MAX)
					  : PG_INT32_MAX,
		 .sorts_ascii = collation != NULL && pg_str_endswith(collation, "_bin") &&
						find_repertoire(collation) != HOLDS_UNKNOWN,
		 .takes_like = collation != NULL,
		 .ignores_case = collation != NULL && strstr(collation, "_ci") != NULL,
		 .refusal = value_refusal,
		 .not_null = query_flag(row, COLUMN_NOT_NULL)},
		.repertoire = collation != NULL ? find_repertoire(collation) : HOLDS_UNKNOWN,
		.pads = collation != NULL && !strstr(collation, "_nopad_") &&
				!strstr(collation, "_0900_"),
		.max_bytes = bytes,
		.max_literal =
			(((MysqlMetastore *) metastore)->max_statement - PACKET_MARGIN) / 2,
		.bits = (int) query_number(row, COLUMN_BITS),
		.decimals = (int) Max(query_number(row, COLUMN_DECIMALS), -1)};
	if (table != NULL)
		table->base.columns = lappend(table->base.columns, column);
	return true;
}

/* An index on prefixes gives no order, and an invisible one cannot be used. */
#define INDEXES_QUERY \
	"SELECT MIN(TABLE_NAME), INDEX_NAME, MIN(NON_UNIQUE) = 0, COUNT(SUB_PART) = 0" \
	" /*!80000 AND MIN(IS_VISIBLE) = 'YES' */ /*M!100600 AND MIN(IGNORED) = 'NO' */," \
	" GROUP_CONCAT(COLUMN_NAME ORDER BY SEQ_IN_INDEX)" \
	" FROM information_schema.STATISTICS" IN_THIS_DATABASE \
	" GROUP BY CAST(TABLE_NAME AS BINARY), INDEX_NAME"

/* clang-format off */
enum {INDEX_NAME = 1, INDEX_IS_UNIQUE, INDEX_IS_USABLE, INDEX_COLUMNS};
/* clang-format on */

static bool
add_index(TupleTableSlot *row, void *metastore)
{
	const char *table = chars_upper(query_string(row, 0));
	const char *name = query_string(row, INDEX_NAME);
	char *names = query_string(row, INDEX_COLUMNS);
	bool is_unique = query_flag(row, INDEX_IS_UNIQUE);
	List *columns = NIL;
	MysqlColumn *first;
	char *rest;

	if (find_table(metastore, row) == NULL || names == NULL)
		return true;
	for (; (names = strtok_r(names, ",", &rest)) != NULL; names = NULL)
	{
		MysqlColumn *column =
			(MysqlColumn *) metastore_describe_column(metastore, table, names, true);

		if (column == NULL)
			return true;
		column->is_key |= is_unique;
		columns = lappend(columns, column);
	}
	if (columns == NIL || !query_flag(row, INDEX_IS_USABLE))
		return true;
	first = linitial(columns);
	first->base.leads_index = true;
	if (first->index == NULL || (is_unique && strcmp(first->index, "`PRIMARY`") != 0))
		first->index = quote_name(name);
	if (is_unique && list_length(columns) == 2)
		first->base.unique_with = lappend(first->base.unique_with, lsecond(columns));
	return true;
}

/* MariaDB has no index on information_schema, so we join its tables here. */
void
columns_describe(RemoteMetastore *remote)
{
	Metastore *metastore = &remote->base;

	((MysqlMetastore *) remote)->max_statement = PG_INT64_MAX;
	statement_defer(metastore,
					"SELECT TABLE_NAME, ENGINE, @@max_allowed_packet"
					" FROM information_schema.TABLES" IN_THIS_DATABASE,
					add_table, metastore);
	statement_defer(metastore, COLUMNS_QUERY, add_column, metastore);
	statement_run(metastore, INDEXES_QUERY, add_index, metastore);
	if (!metastore_has_table(metastore, "TBLS"))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("server \"%s\" holds no Hive metastore", metastore->schema),
				errdetail("The database that its URL names has no table \"TBLS\"."));
}
