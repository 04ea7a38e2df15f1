/*
 * module.c
 *	  Loading the library.
 */
#include "postgres.h"

#include "utils/guc.h"

#include "base/compat.h"
#include "base/lazy.h"

PG_MODULE_MAGIC;

PG_FUNCTION_INFO_V1(skewprune_lazy_support);

void
_PG_init(void)
{
	lazy_scan_install(skewprune_lazy_support);
}

Datum
skewprune_lazy_support(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(NULL);
}
