/*
 * args.h
 *	  Unpacking SQL arguments and packing results.
 *
 * name is the argument's SQL name, for error messages.
 */
#ifndef SKEWPRUNE_API_ARGS_H
#define SKEWPRUNE_API_ARGS_H

#include "access/tupdesc.h"
#include "fmgr.h"
#include "utils/array.h"

#include "base/lazy.h"
#include "hive/params.h"
#include "spec/spec.h"

/* Defines the SQL entry point of a lazy function, whose stream open() starts. */
#define LAZY_FUNCTION(name, open) \
	PG_FUNCTION_INFO_V1(name); \
	Datum name(PG_FUNCTION_ARGS) \
	{ \
		return lazy_rows(fcinfo, open); \
	} \
	extern int no_such_variable

/* An error (SQLSTATE 22004) if the argument is NULL. */
extern void arg_require(FunctionCallInfo fcinfo, int n, const char *name);

/* An integer that must be at least 1. */
extern int arg_size(FunctionCallInfo fcinfo, int n, const char *name);

extern char *arg_text(FunctionCallInfo fcinfo, int n, const char *name);
extern char *arg_text_or_null(FunctionCallInfo fcinfo, int n);
extern Jsonb *arg_jsonb_or_null(FunctionCallInfo fcinfo, int n);

/* A path prefix to relocate from or to, which must be neither NULL nor empty. */
extern const char *arg_prefix(FunctionCallInfo fcinfo, int n, const char *name);

/* A prefix that a plan will rely on.  It must be absolute, and have no common typo. */
extern const char *arg_absolute_path(FunctionCallInfo fcinfo, int n, const char *name);

/* A one-dimensional text array, whose elements may be NULL; unset if NULL. */
extern Strings arg_strings(FunctionCallInfo fcinfo, int n, const char *name);

/* All elements of a text array of any shape, in storage order. */
extern Strings array_to_strings(ArrayType *array);

/* A text array; a NULL string is a NULL element. */
extern Datum strings_to_array(const char *const *strings, int count);

/* Set one column of a result row.  NULL, and a time of 0, are SQL NULL. */
extern void row_set_text(Datum *values, bool *nulls, int column, const char *text);
extern void row_set_jsonb(Datum *values, bool *nulls, int column, const Jsonb *jsonb);
extern void row_set_time(Datum *values, bool *nulls, int column, int64 epoch_seconds);

/*
 * What a function that a query calls for each row keeps from call to call.
 *
 * A function that uses any of these gives up its fn_extra.
 */

/*
 * Open an argument that is not NULL, in a time that does not depend on its size
 * if the same value came before.  The result lasts until the function's next
 * call, or in a RowStream until the next stream is opened.  Use them for only one
 * argument of a function.
 */
extern const struct SkewInfo *arg_skew(FunctionCallInfo fcinfo, int n);
extern Spec *arg_spec(FunctionCallInfo fcinfo, int n);

/* The row type that the function returns, blessed. */
extern TupleDesc call_site_row_type(FunctionCallInfo fcinfo);

/* Memory of the function's own, of this size.  It is zero at first. */
extern void *call_site_state(FunctionCallInfo fcinfo, Size size);

#endif /* SKEWPRUNE_API_ARGS_H */
