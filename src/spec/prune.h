/*
 * prune.h
 *	  Pruning a table: partition keys and skewed columns decided together.
 */
#ifndef SKEWPRUNE_SPEC_PRUNE_H
#define SKEWPRUNE_SPEC_PRUNE_H

#include "skew/skew.h"
#include "spec/spec.h"

typedef struct TablePruner TablePruner;

/*
 * Compiles text, which may be NULL or blank.  A column that is neither a key
 * nor in the table's descriptor is an error.
 */
extern TablePruner *table_pruner_create(const TableInfo *table, const char *text);

/* Likewise for a spec, which may not know all columns: an unknown one is no error. */
extern TablePruner *table_pruner_for_spec(Spec *spec, const char *text);

/*
 * The filter with which to open the source, or NULL.  It keeps each partition
 * that can hold a matching row.
 */
extern Predicate *table_pruner_filter(TablePruner *pruner);

/* The fields with which to open it. */
#define TABLE_PRUNER_FIELDS \
	(PARTITION_VALUES | PARTITION_LOCATION | PARTITION_STORAGE | PARTITION_TIMES | \
	 PARTITION_SKEW_PARAMS)

/* The directories to read of one partition. */
typedef struct PrunedPartition
{
	SkewLayout layout; /* it has no skew if the partition is not list-bucketed */
	int count;
	const SkewDirectory *directories;
	bool is_shared; /* layout has a placeholder for the location */
} PrunedPartition;

/* The result lasts until the next call. */
extern PrunedPartition table_pruner_prune(TablePruner *pruner,
										  const Partition *partition);

/* location is the partition's.  If that is NULL, so is the path of its whole. */
extern const char *pruned_directory_path(const PrunedPartition *pruned,
										 const char *location, SkewDirectory directory);

/* Do all of them lie in the location, so that any other would give the same result? */
extern bool skew_directories_are_relative(const Storage *storage, const char *location);

#endif /* SKEWPRUNE_SPEC_PRUNE_H */
