/*
 * prune.h
 *	  What the pruning functions' result rows have in common.
 */
#ifndef SKEWPRUNE_API_PRUNE_H
#define SKEWPRUNE_API_PRUNE_H

#include "base/lazy.h"
#include "skew/prune.h"

static inline void
row_set_verdict(Datum *values, bool *nulls, int column, Verdict verdict)
{
	values[column] = BoolGetDatum(verdict == VERDICT_ALL);
	nulls[column] = verdict == VERDICT_SOME;
}

#endif /* SKEWPRUNE_API_PRUNE_H */
