/*
 * args.c
 *	  Unpacking SQL arguments and packing results.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/timestamp.h"

#include "api/args.h"
#include "base/chars.h"
#include "base/compat.h"
#include "base/containers.h"
#include "base/row_type.h"
#include "hive/names.h"
#include "hive/partition.h"
#include "hive/path.h"
#include "skew/skew.h"

#define SKEW_CACHE_BYTES ((Size) 32 * 1024 * 1024)

/* This holds a few dozen.  They grow later, as their descriptors are decoded. */
#define SPEC_CACHE_BYTES ((Size) 256 * 1024)

typedef struct CallSite
{
	TupleDesc row_type;
	void *state;

	MemoryContext cache_context;
	Cache *cache;
	TimestampTz statement_start; /* PL/pgSQL keeps fn_extra for a whole transaction */
} CallSite;

void
arg_require(FunctionCallInfo fcinfo, int n, const char *name)
{
	if (PG_ARGISNULL(n))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("%s must not be null", name));
}

int
arg_size(FunctionCallInfo fcinfo, int n, const char *name)
{
	arg_require(fcinfo, n, name);
	if (PG_GETARG_INT32(n) < 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must be at least 1, not %d", name, PG_GETARG_INT32(n)));
	return PG_GETARG_INT32(n);
}

char *
arg_text(FunctionCallInfo fcinfo, int n, const char *name)
{
	arg_require(fcinfo, n, name);
	return arg_text_or_null(fcinfo, n);
}

char *
arg_text_or_null(FunctionCallInfo fcinfo, int n)
{
	return PG_ARGISNULL(n) ? NULL : TextDatumGetCString(PG_GETARG_DATUM(n));
}

/* An empty prefix is more likely an unset variable than a wish for "/". */
const char *
arg_prefix(FunctionCallInfo fcinfo, int n, const char *name)
{
	const char *prefix = arg_text(fcinfo, n, name);

	if (prefix[0] == '\0')
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must not be empty", name),
				errhint("The top of a file system is \"/\"."));
	return prefix;
}

/* hdfs:/wh and file:///wh are paths, but an object store has no default bucket. */
static bool
lacks_bucket(const char *path)
{
	static const char *const schemes[] = {"s3", "gs:", "abfs", "wasb"};

	for (int i = 0; i < lengthof(schemes); i++)
	{
		if (pg_strncasecmp(path, schemes[i], strlen(schemes[i])) == 0)
			return strspn(strchr(path, ':') + 1, "/") != 2;
	}
	return false;
}

const char *
arg_absolute_path(FunctionCallInfo fcinfo, int n, const char *name)
{
	const char *path = arg_prefix(fcinfo, n, name);

	if (!path_is_absolute(path))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s \"%s\" is not absolute", name, chars_excerpt(path)),
				errhint("Give it in full, as in \"s3a://bucket/path\"."));
	if (name_ends_in_blank(path))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s \"%s\" ends in a blank", name, chars_excerpt(path)),
				errhint("If the directory's name does, add a slash."));
	if (path[strlen(path) - 1] == '*')
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("%s \"%s\" ends in a wildcard", name, chars_excerpt(path)),
			errhint(
				"Name the directory alone.  If its name ends in an asterisk, add a slash."));
	if (lacks_bucket(path))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("%s \"%s\" names no bucket", name, chars_excerpt(path)),
			errhint(
				"Write two slashes before the bucket, as in \"s3a://bucket/path\"."));
	return path;
}

Jsonb *
arg_jsonb_or_null(FunctionCallInfo fcinfo, int n)
{
	return PG_ARGISNULL(n) ? NULL : PG_GETARG_JSONB_P(n);
}

Strings
arg_strings(FunctionCallInfo fcinfo, int n, const char *name)
{
	ArrayType *array;

	if (PG_ARGISNULL(n))
		return (Strings){UNSET_COUNT, NULL};
	array = PG_GETARG_ARRAYTYPE_P(n);
	if (ARR_NDIM(array) > 1)
		ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
				errmsg("%s must be a one-dimensional array", name));
	return array_to_strings(array);
}

Strings
array_to_strings(ArrayType *array)
{
	Strings strings;
	Datum *elements;
	bool *nulls;

	deconstruct_array(array, TEXTOID, -1, false, TYPALIGN_INT, &elements, &nulls,
					  &strings.count);
	strings.items = palloc(strings.count * sizeof(char *));
	for (int i = 0; i < strings.count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		strings.items[i] = nulls[i] ? NULL : TextDatumGetCString(elements[i]);
	}
	pfree(elements);
	pfree(nulls);
	return strings;
}

Datum
strings_to_array(const char *const *strings, int count)
{
	Datum *elements;
	bool *nulls;
	int lower_bound = 1;

	if (count <= 0)
		return PointerGetDatum(construct_empty_array(TEXTOID));

	elements = palloc(count * sizeof(Datum));
	nulls = palloc(count * sizeof(bool));
	for (int i = 0; i < count; i++)
		row_set_text(elements, nulls, i, strings[i]);
	return PointerGetDatum(construct_md_array(elements, nulls, 1, &count, &lower_bound,
											  TEXTOID, -1, false, TYPALIGN_INT));
}

void
row_set_text(Datum *values, bool *nulls, int column, const char *text)
{
	nulls[column] = text == NULL;
	values[column] = text != NULL ? PointerGetDatum(cstring_to_text(text)) : (Datum) 0;
}

void
row_set_jsonb(Datum *values, bool *nulls, int column, const Jsonb *jsonb)
{
	nulls[column] = jsonb == NULL;
	values[column] = PointerGetDatum(jsonb);
}

void
row_set_time(Datum *values, bool *nulls, int column, int64 epoch_seconds)
{
	nulls[column] = epoch_seconds == 0;
	values[column] = TimestampTzGetDatum(partition_timestamp(epoch_seconds));
}

/*
 * What a function that a query calls for each row keeps from call to call.
 *
 * A large argument must not be fetched or decompressed for every row, so we cache
 * it opened.  The key must prove that the value is the same without reading it:
 *
 *	- A TOAST pointer does, within one statement, whose snapshot keeps the value
 *	  from being vacuumed and its id from being given to another.
 *	- A compressed value is its own key.
 *	- The address of a value in memory proves nothing, as each row may reuse it,
 *	  unless the argument is a constant of the query.
 *
 * Any other value is opened anew, which is quick since it is read in place.
 */

static CallSite *
call_site(FunctionCallInfo fcinfo)
{
	FmgrInfo *flinfo = fcinfo->flinfo;

	if (flinfo->fn_extra == NULL)
		flinfo->fn_extra = MemoryContextAllocZero(flinfo->fn_mcxt, sizeof(CallSite));
	return flinfo->fn_extra;
}

TupleDesc
call_site_row_type(FunctionCallInfo fcinfo)
{
	CallSite *site = call_site(fcinfo);

	if (site->row_type == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
		TupleDesc type;

		if (get_call_result_type(fcinfo, NULL, &type) != TYPEFUNC_COMPOSITE)
			elog(ERROR, "return type must be a row type");
		row_type_check(type->tdtypeid);
		site->row_type = BlessTupleDesc(type);
		MemoryContextSwitchTo(caller);
	}
	return site->row_type;
}

void *
call_site_state(FunctionCallInfo fcinfo, Size size)
{
	CallSite *site = call_site(fcinfo);

	if (site->state == NULL)
		site->state = MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, size);
	return site->state;
}

/* The call site's cache of opened arguments, which is emptied for each statement. */
static Cache *
argument_cache(FunctionCallInfo fcinfo, Size budget)
{
	CallSite *site = call_site(fcinfo);

	if (site->cache_context == NULL)
		site->cache_context = AllocSetContextCreate(
			fcinfo->flinfo->fn_mcxt, "skewprune arguments", ALLOCSET_SMALL_SIZES);
	if (site->cache == NULL ||
		site->statement_start != GetCurrentStatementStartTimestamp())
	{
		MemoryContext caller = MemoryContextSwitchTo(site->cache_context);

		site->cache = NULL;
		MemoryContextReset(site->cache_context);
		site->cache = cache_create(budget);
		site->statement_start = GetCurrentStatementStartTimestamp();
		MemoryContextSwitchTo(caller);
	}
	cache_trim(site->cache);
	return site->cache;
}

/* Must the value be fetched or decompressed before it can be read? */
static bool
is_packed(const struct varlena *value)
{
	return VARATT_IS_EXTERNAL_ONDISK(value) || VARATT_IS_COMPRESSED(value);
}

const SkewInfo *
arg_skew(FunctionCallInfo fcinfo, int n)
{
	struct varlena *value = PG_GETARG_RAW_VARLENA_P(n);
	const void *key = value;
	int length = (int) VARSIZE_ANY(value);
	Cache *cache;
	SkewInfo *skew;

	if (!is_packed(value))
	{
		/*
		 * A parameter counts as stable, but PL/pgSQL changes it between the calls of
		 * a simple expression.  Those never include a set-returning function.
		 */
		if (!fcinfo->flinfo->fn_retset || !get_fn_expr_arg_stable(fcinfo->flinfo, n))
			return skew_open(PointerGetDatum(value));
		key = &value;
		length = sizeof(Pointer);
	}

	cache = argument_cache(fcinfo, SKEW_CACHE_BYTES);
	if ((skew = cache_find(cache, key, length)) != NULL)
		return skew;
	cache_begin_entry();
	return cache_add(cache, key, length, skew_open(PointerGetDatum(value)));
}

Spec *
arg_spec(FunctionCallInfo fcinfo, int n)
{
	struct varlena *value = PG_GETARG_RAW_VARLENA_P(n);
	Cache *cache;
	Spec *spec;

	if (!is_packed(value))
		return spec_open(PointerGetDatum(value));

	cache = argument_cache(fcinfo, SPEC_CACHE_BYTES);
	if ((spec = cache_find(cache, value, (int) VARSIZE_ANY(value))) != NULL)
		return spec;
	cache_begin_entry();
	spec = spec_open(datumCopy(PointerGetDatum(value), false, -1));
	return cache_add(cache, value, (int) VARSIZE_ANY(value), spec);
}
