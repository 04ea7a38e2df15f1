/*
 * statistics.c
 *	  The statistics that Hive and Spark keep in parameters.
 *
 * Each engine has its own keys.  Those of the engine that made the table count
 * first, and the other's fill the gaps.  Anyone may have written them, and Hive
 * itself writes -1 for "unknown", so a value that is no count is left out and
 * never taken for 0.
 */
#include "postgres.h"

#include "access/transam.h"
#include "common/int.h"

#include "base/chars.h"
#include "hive/engine.h"
#include "hive/table_kind.h"

/* The last second of the year 9999.  A later time is probably in milliseconds. */
#define LATEST_TIME INT64CONST(253402300799)

static int64
read_count(const char *text)
{
	int64 count = 0;

	if (text == NULL || *text == '\0')
		return NO_STATISTIC;
	for (; *text != '\0'; text++)
	{
		if (*text < '0' || *text > '9' || pg_mul_s64_overflow(count, 10, &count) ||
			pg_add_s64_overflow(count, *text - '0', &count))
			return NO_STATISTIC;
	}
	return count;
}

int64
statistics_choose(const char *hive, const char *spark, bool spark_first, bool has_data)
{
	/* A load that gathers no statistics updates the size, and leaves the count at 0. */
	int64 least = has_data ? 1 : 0;
	int64 count = read_count(spark_first ? spark : hive);

	if (count < least)
		count = read_count(spark_first ? hive : spark);
	return count < least ? NO_STATISTIC : count;
}

int64
statistics_last_change(const char *last_ddl_time, int64 create_time)
{
	int64 changed = read_count(last_ddl_time);

	if (changed > 0 && changed <= LATEST_TIME)
		return changed;
	return partition_time_is_valid(create_time) ? create_time : 0;
}

Oid
statistics_as_oid(const char *value)
{
	int64 number = read_count(value);

	return number >= FirstNormalObjectId && number <= PG_UINT32_MAX && *value != '0'
			   ? (Oid) number
			   : InvalidOid;
}

static Statistics
read_statistics(const TableInfo *table, Params params, bool hive_keys_count,
				int64 create_time)
{
	Params hive = hive_keys_count ? params : (Params){0};
	bool spark_first = engine_spark_provider(table->params) != NULL;
	Statistics result;

	result.files = read_count(params_get(hive, "numFiles"));
	result.bytes = statistics_choose(
		params_get(hive, "totalSize"),
		params_get(params, "spark.sql.statistics.totalSize"), spark_first, false);
	result.rows = statistics_choose(params_get(hive, "numRows"),
									params_get(params, "spark.sql.statistics.numRows"),
									spark_first, result.bytes > 0);
	result.last_change =
		statistics_last_change(params_get(params, LAST_DDL_TIME_PARAM), create_time);
	return result;
}

Statistics
statistics_of_table(const TableInfo *table)
{
	/* Hive measures at the stored location, which may not be where the files are. */
	Statistics result =
		read_statistics(table, table->params, table->stored_location == NULL, 0);

	/* There it also counts an open format's metadata and old versions. */
	if (table_open_format(table) != NULL)
		result.files = result.bytes = NO_STATISTIC;
	return result;
}

Statistics
statistics_of_partition(const TableInfo *table, const char *open_format,
						const Partition *partition)
{
	if (open_format != NULL)
		return (Statistics){NO_STATISTIC, NO_STATISTIC, NO_STATISTIC, 0};
	return read_statistics(table, partition->params, true, partition->create_time);
}

bool
statistics_describe_same_files(Params a, Params b)
{
	return chars_equal(params_get(a, "numRows"), params_get(b, "numRows")) &&
		   chars_equal(params_get(a, "numFiles"), params_get(b, "numFiles")) &&
		   chars_equal(params_get(a, "totalSize"), params_get(b, "totalSize"));
}

/*
 * The claim.  Each added partition has one, so we search its text and parse nothing.
 * What we fail to recognize is taken out, which is always safe.
 */

/* Has the JSON, which may be NULL, a member of this name whose value is "true"? */
static bool
says_true(const char *json, const char *name)
{
	const char *key = psprintf("\"%s\"", name);

	while (json != NULL && (json = strstr(json, key)) != NULL)
	{
		json += strlen(key);
		if (strncmp(json + strspn(json, ": "), "\"true\"", strlen("\"true\"")) == 0)
			return true;
	}
	return false;
}

static const char *
claimed_columns(Params params)
{
	const char *claim = params_get(params, CLAIM_PARAM);

	return claim != NULL ? strstr(claim, "\"COLUMN_STATS\"") : NULL;
}

static bool
claims_basic(Params params)
{
	return says_true(params_get(params, CLAIM_PARAM), "BASIC_STATS");
}

bool
claim_names(Params params, const char *column)
{
	return column != NULL && says_true(claimed_columns(params), column);
}

bool
claims_differ(Params a, Params b)
{
	return !chars_equal(params_get(a, CLAIM_PARAM), params_get(b, CLAIM_PARAM));
}

static int
count_colons(const char *json)
{
	int count = 0;

	while (*json != '\0')
		count += *json++ == ':';
	return count;
}

Params
claim_limit(Params params, Strings columns)
{
	StringInfo claim;
	int kept = 0;

	/* Hive claims each column of a new table, whose first insert makes the rows. */
	if (claimed_columns(params) == NULL ||
		(claims_basic(params) && params_match(params, "numRows", "0") &&
		 params_match(params, "totalSize", "0")))
		return params;

	claim = makeStringInfo();
	json_begin_object(claim);
	if (claims_basic(params))
		json_write_string(json_key(claim, "BASIC_STATS"), "true");
	for (int i = 0; i < columns.count; i++)
	{
		if (!claim_names(params, columns.items[i]))
			continue;
		if (kept++ == 0)
			json_begin_object(json_key(claim, "COLUMN_STATS"));
		json_write_string(json_key(claim, columns.items[i]), "true");
	}
	if (kept > 0)
		json_end_object(claim);
	json_end_object(claim);

	/* If no member is lost, the text stays as it was. */
	if (count_colons(claim->data) == count_colons(params_get(params, CLAIM_PARAM)))
		return params;
	return params_with(params, CLAIM_PARAM, claim->data);
}

Params
claim_expect(Params expected, Params other, Params stored)
{
	const char *claim = params_get(stored, CLAIM_PARAM);

	if (claim == NULL || !claims_differ(expected, stored))
		return expected;
	if ((claimed_columns(expected) != NULL &&
		 claims_basic(expected) == claims_basic(stored)) ||
		(claimed_columns(other) != NULL && claims_basic(other) == claims_basic(stored)))
		return params_with(expected, CLAIM_PARAM, claim);
	return expected;
}
