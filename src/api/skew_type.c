/*
 * skew_type.c
 *	  Making a skew_info; its input, output, casts and equality.
 */
#include "postgres.h"

#include "libpq/pqformat.h"
#include "mb/pg_wchar.h"

#include "api/args.h"
#include "base/bytes.h"
#include "skew/skew.h"

PG_FUNCTION_INFO_V1(skewprune_make_skew_info);
PG_FUNCTION_INFO_V1(skewprune_skew_info_in);
PG_FUNCTION_INFO_V1(skewprune_skew_info_out);
PG_FUNCTION_INFO_V1(skewprune_skew_info_recv);
PG_FUNCTION_INFO_V1(skewprune_skew_info_send);
PG_FUNCTION_INFO_V1(skewprune_skew_info_from_jsonb);
PG_FUNCTION_INFO_V1(skewprune_skew_info_to_jsonb);
PG_FUNCTION_INFO_V1(skewprune_skew_info_eq);
PG_FUNCTION_INFO_V1(skewprune_skew_info_ne);

/* A flat array is many values of one column, or one value of several. */
static int
count_skewed_values(ArrayType *array, int ncolumns)
{
	const int *dimensions = ARR_DIMS(array);
	int width;

	if (ARR_NDIM(array) == 0)
		return 0;
	if (ARR_NDIM(array) > 2)
		ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
				errmsg("skewed_values must have one or two dimensions"));
	if (ARR_NDIM(array) == 1 && ncolumns <= 1)
		return dimensions[0];

	width = dimensions[ARR_NDIM(array) - 1];
	if (width != ncolumns)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg(
				"the number of elements in a skewed value (%d) differs from the number of columns (%d)",
				width, ncolumns),
			errhint("Give a row for each value, as in '{{1,a},{2,b}}'."));
	return ARR_NDIM(array) == 2 ? dimensions[0] : 1;
}

Datum
skewprune_make_skew_info(PG_FUNCTION_ARGS)
{
	SkewDraft draft = {0};
	ArrayType *values;

	arg_require(fcinfo, 0, "column_names");
	arg_require(fcinfo, 1, "skewed_values");
	draft.names = arg_strings(fcinfo, 0, "column_names");
	skew_check_size(draft.names.count, 0);

	values = PG_GETARG_ARRAYTYPE_P(1);
	draft.nvalues = count_skewed_values(values, draft.names.count);
	skew_check_size(draft.names.count, draft.nvalues);

	draft.elements = array_to_strings(values).items;
	draft.types = arg_strings(fcinfo, 2, "column_types");
	draft.locations = arg_strings(fcinfo, 3, "locations");
	return skew_build(&draft);
}

Datum
skewprune_skew_info_in(PG_FUNCTION_ARGS)
{
	return skew_from_json(PG_GETARG_CSTRING(0));
}

Datum
skewprune_skew_info_out(PG_FUNCTION_ARGS)
{
	PG_RETURN_CSTRING(skew_to_json(skew_open(PG_GETARG_DATUM(0))));
}

/* As for jsonb, the binary form is a version and then the text form. */
Datum
skewprune_skew_info_recv(PG_FUNCTION_ARGS)
{
	StringInfo message = (StringInfo) PG_GETARG_POINTER(0);
	int length = message->len - message->cursor;
	ByteReader reader =
		bytes_reader(pq_getmsgbytes(message, length), length, "skew_info value");

	if (bytes_read_byte(&reader) != SKEW_FORMAT_VERSION)
		bytes_invalid(&reader, "Its format version is unknown.");
	if (memchr(reader.pos, '\0', bytes_left(&reader)) != NULL)
		bytes_invalid(&reader, "It holds a zero byte.");

	length = (int) bytes_left(&reader);
	return skew_from_json(pg_client_to_server(pnstrdup(reader.pos, length), length));
}

Datum
skewprune_skew_info_send(PG_FUNCTION_ARGS)
{
	const char *json = skew_to_json(skew_open(PG_GETARG_DATUM(0)));
	StringInfoData out;

	pq_begintypsend(&out);
	pq_sendbyte(&out, SKEW_FORMAT_VERSION);
	pq_sendtext(&out, json, (int) strlen(json));
	PG_RETURN_BYTEA_P(pq_endtypsend(&out));
}

Datum
skewprune_skew_info_from_jsonb(PG_FUNCTION_ARGS)
{
	return skew_from_json(json_from_jsonb(PG_GETARG_JSONB_P(0)));
}

Datum
skewprune_skew_info_to_jsonb(PG_FUNCTION_ARGS)
{
	PG_RETURN_JSONB_P(json_to_jsonb(skew_to_json(skew_open(PG_GETARG_DATUM(0)))));
}

Datum
skewprune_skew_info_eq(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(
		skew_equal(skew_open(PG_GETARG_DATUM(0)), skew_open(PG_GETARG_DATUM(1))));
}

Datum
skewprune_skew_info_ne(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(
		!skew_equal(skew_open(PG_GETARG_DATUM(0)), skew_open(PG_GETARG_DATUM(1))));
}
