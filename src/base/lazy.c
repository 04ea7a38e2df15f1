/*
 * lazy.c
 *	  The two ways in which a RowStream is called: a row per call, by the
 *	  executor, or once for the stream itself, by lazy_scan.c.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "nodes/extensible.h"

#include "base/lazy.h"

/* Stands in fcinfo->context while lazy_open() calls a function. */
typedef struct StreamRequest
{
	ExtensibleNode node;
	ColumnSet wanted;
	RowStream *stream;
} StreamRequest;

static const char stream_request_name[] = "skewprune stream request";

RowStream *
lazy_open(FunctionCallInfo fcinfo, ColumnSet wanted)
{
	StreamRequest request = {{T_ExtensibleNode, stream_request_name}, wanted, NULL};

	fcinfo->context = (Node *) &request;
	(void) FunctionCallInvoke(fcinfo);
	fcinfo->context = NULL;
	return request.stream;
}

static StreamRequest *
find_request(FunctionCallInfo fcinfo)
{
	Node *context = fcinfo->context;

	if (context != NULL && IsA(context, ExtensibleNode) &&
		((ExtensibleNode *) context)->extnodename == stream_request_name)
		return (StreamRequest *) context;
	return NULL;
}

static void
start_calls(FunctionCallInfo fcinfo, RowStreamOpen open)
{
	FuncCallContext *calls = SRF_FIRSTCALL_INIT();
	MemoryContext old = MemoryContextSwitchTo(calls->multi_call_memory_ctx);
	TupleDesc row_type;

	if (get_call_result_type(fcinfo, NULL, &row_type) == TYPEFUNC_COMPOSITE)
		calls->tuple_desc = BlessTupleDesc(row_type);
	calls->user_fctx = open(fcinfo, ALL_COLUMNS);
	MemoryContextSwitchTo(old);
}

Datum
lazy_rows(FunctionCallInfo fcinfo, RowStreamOpen open)
{
	StreamRequest *request = find_request(fcinfo);
	FuncCallContext *calls;
	RowStream *stream;
	Datum values[LAZY_MAX_COLUMNS];
	bool nulls[LAZY_MAX_COLUMNS] = {0};

	if (request != NULL)
	{
		request->stream = open(fcinfo, request->wanted);
		PG_RETURN_VOID();
	}

	if (SRF_IS_FIRSTCALL())
		start_calls(fcinfo, open);
	calls = SRF_PERCALL_SETUP();
	stream = calls->user_fctx;

	CHECK_FOR_INTERRUPTS();
	if (stream == NULL || !stream->next(stream, values, nulls))
		SRF_RETURN_DONE(calls);
	if (calls->tuple_desc != NULL)
		SRF_RETURN_NEXT(calls, HeapTupleGetDatum(
								   heap_form_tuple(calls->tuple_desc, values, nulls)));
	if (nulls[0])
		SRF_RETURN_NEXT_NULL(calls);
	SRF_RETURN_NEXT(calls, values[0]);
}
