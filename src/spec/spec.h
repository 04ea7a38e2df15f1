/*
 * spec.h
 *	  The partition_spec value: reading, building and splitting.
 */
#ifndef SKEWPRUNE_SPEC_H
#define SKEWPRUNE_SPEC_H

#include "predicate/predicate.h"

#define MAX_SPEC_PARTITIONS 10000000

typedef enum SpecKind
{
	SPEC_SHARED_SD, /* one descriptor, and everything under the root */
	SPEC_DIRECTORY, /* the same, inferred from directory names */
	SPEC_LIST
} SpecKind;

/* An opened value: its head is decoded, and its partitions are not. */
typedef struct Spec Spec;

/* value may be toasted.  It must last as long as the Spec. */
extern Spec *spec_open(Datum value);
extern const TableInfo *spec_table(const Spec *spec);
extern SpecKind spec_kind(const Spec *spec);
extern const char *spec_kind_name(SpecKind kind);
extern int64 spec_partition_count(const Spec *spec);
extern int spec_descriptor_count(const Spec *spec);

/*
 * The descriptor to use where the spec serves as a template: the table's own
 * if the spec knows it, else the one that most partitions have, else NULL.
 */
extern const Storage *spec_template_storage(Spec *spec);

/* The selected partitions in bytewise name order.  filter may be NULL. */
extern PartitionSource *spec_scan(Spec *spec, Predicate *filter,
								  PartitionFields fields);

/*
 * Checks and lower-cases what a user says of a table.  key_types may be unset,
 * which makes every key a string.  The caller fills in root and storage.
 */
extern TableInfo *spec_make_table(const char *catalog_name, const char *db_name,
								  const char *table_name, Strings key_names,
								  Strings key_types);

/*
 * Collects partitions in any order, copying what it needs into the context in
 * which it was created.  Identical repeats count once; two different
 * partitions of one name are an error.
 */
typedef struct SpecBuilder SpecBuilder;

extern SpecBuilder *spec_builder_create(const TableInfo *table);
extern void spec_builder_add(SpecBuilder *builder, const Partition *partition);

/* from_directories makes the kind SPEC_DIRECTORY rather than SPEC_SHARED_SD. */
extern Datum spec_builder_finish(SpecBuilder *builder, bool from_directories);

/* All of a source, opened with PARTITION_ALL, as one spec. */
extern Datum spec_from_source(PartitionSource *source);

/*
 * Groups a source, opened with PARTITION_ALL, into specs of at most max_size
 * partitions.  Each value lasts until the next call.
 */
typedef struct SpecSplitter SpecSplitter;

extern SpecSplitter *spec_splitter_create(PartitionSource *source, int max_size,
										  bool from_directories);
extern bool spec_splitter_next(SpecSplitter *splitter, Datum *value);

#endif /* SKEWPRUNE_SPEC_H */
