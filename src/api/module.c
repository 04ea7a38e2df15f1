/*
 * module.c
 *	  Loading the library.
 */
#include "postgres.h"

#include "utils/guc.h"

#include "base/compat.h"
#include "base/lazy.h"
#include "metastore/metastore.h"

PG_MODULE_MAGIC;

PG_FUNCTION_INFO_V1(skewprune_lazy_support);

void
_PG_init(void)
{
	DefineCustomStringVariable(
		"skewprune.metastore", "The schema that holds the Hive Metastore's tables.",
		"It is used where a function's metastore argument is null.", &metastore_setting,
		"public", PGC_USERSET, 0, NULL, NULL, NULL);
	MarkGUCPrefixReserved("skewprune");
	lazy_scan_install(skewprune_lazy_support);
}

Datum
skewprune_lazy_support(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(NULL);
}
