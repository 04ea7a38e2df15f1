/*
 * driver.c
 *	  Runs libFuzzer inside a backend, against a target written in SQL.
 *
 * Each input goes through three steps:
 *
 *	 1. a type's input or receive function, on a buffer of the exact size;
 *	 2. a query on that value, which returns one value;
 *	 3. a query on the second value.
 *
 * The first two may refuse the input, though never with an internal error.  The
 * third may not fail at all, and must return true: what a decoder has accepted
 * is sound.  Anything else aborts the process, and libFuzzer keeps the input.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/spi.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/resowner.h"

#include "api/args.h"

extern int LLVMFuzzerRunDriver(int *argc, char ***argv,
							   int (*test)(const uint8 *data, size_t size));

PG_FUNCTION_INFO_V1(skewprune_fuzz);

/* libFuzzer passes its callback no state. */
static struct
{
	bool binary;
	Oid decoder;
	Oid decoder_parameter;
	SPIPlanPtr attempt;
	SPIPlanPtr check;
	MemoryContext context;
	bool accepted;
} target;

/* Runs a plan that returns one value; false if that is NULL. */
static bool
run_query(SPIPlanPtr plan, Datum argument, Datum *result)
{
	bool isnull;

	if (SPI_execute_plan(plan, &argument, NULL, true, 0) != SPI_OK_SELECT ||
		SPI_processed != 1)
		elog(ERROR, "a fuzz query must return one row");
	*result = SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &isnull);
	return !isnull;
}

static void
run_steps(const uint8 *data, int size)
{
	StringInfoData input = {palloc(size + 1), size, size + 1, 0};
	Datum value;

	memcpy(input.data, data, size);
	input.data[size] = '\0';
	if (target.binary)
		value = OidReceiveFunctionCall(target.decoder, &input, target.decoder_parameter,
									   -1);
	else
	{
		(void) pg_verifymbstr(input.data, size, false);
		value = OidInputFunctionCall(target.decoder, input.data,
									 target.decoder_parameter, -1);
	}

	if (!run_query(target.attempt, value, &value))
		return;
	target.accepted = true;
	if (!run_query(target.check, value, &value) || !DatumGetBool(value))
		elog(ERROR, "the check is not true");
}

static int
test_input(const uint8 *data, size_t size)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;

	target.accepted = false;
	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(target.context);
	PG_TRY();
	{
		run_steps(data, (int) size);
	}
	PG_CATCH();
	{
		if (target.accepted || geterrcode() == ERRCODE_INTERNAL_ERROR)
		{
			EmitErrorReport();
			abort();
		}
		MemoryContextSwitchTo(context);
		FlushErrorState();
	}
	PG_END_TRY();
	RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	MemoryContextReset(target.context);
	return 0;
}

/* A generic plan, so that the planner neither folds the call nor copies the value. */
static SPIPlanPtr
prepare(const char *query, Oid type)
{
	return SPI_prepare_cursor(query, 1, &type, CURSOR_OPT_GENERIC_PLAN);
}

/* fuzz(binary, input type, attempt, its result type, check, libFuzzer's argv) */
Datum
skewprune_fuzz(PG_FUNCTION_ARGS)
{
	Strings options = arg_strings(fcinfo, 5, "options");
	char **argv = (char **) options.items;

	SPI_connect();
	target.binary = PG_GETARG_BOOL(0);
	if (target.binary)
		getTypeBinaryInputInfo(PG_GETARG_OID(1), &target.decoder,
							   &target.decoder_parameter);
	else
		getTypeInputInfo(PG_GETARG_OID(1), &target.decoder, &target.decoder_parameter);
	target.attempt = prepare(arg_text(fcinfo, 2, "attempt"), PG_GETARG_OID(1));
	target.check = prepare(arg_text(fcinfo, 4, "check"), PG_GETARG_OID(3));
	target.context = AllocSetContextCreate(CurrentMemoryContext, "fuzz input",
										   ALLOCSET_DEFAULT_SIZES);

	/* This ends the process. */
	PG_RETURN_INT32(LLVMFuzzerRunDriver(&options.count, &argv, test_input));
}
