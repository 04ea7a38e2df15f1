/*
 * rewrite.c
 *	  Copies of a spec with other paths, or for another table.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "hive/path.h"
#include "spec/writer.h"

static void
relocate(const char **location, const Storage **storage, const char *old_prefix,
		 const char *new_prefix)
{
	const char *moved = path_relocate(*location, old_prefix, new_prefix);

	*storage = storage_relocate(*storage, *location, moved, old_prefix, new_prefix);
	*location = moved;
}

/* Gives the partitions to table, and relocates them unless old_prefix is NULL. */
static Datum
rewrite(Spec *spec, const TableInfo *table, const char *old_prefix,
		const char *new_prefix)
{
	SpecWriter *writer = spec_writer_create(table, false);
	PartitionSource *source = spec_scan(spec, NULL, PARTITION_ALL);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "spec row", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	const Partition *partition;

	while ((partition = source->next(source)) != NULL)
	{
		Partition copy = *partition;

		if (old_prefix != NULL)
			relocate(&copy.location, &copy.storage, old_prefix, new_prefix);
		spec_writer_add(writer, &copy);
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return spec_writer_finish(writer, spec_kind(spec) == SPEC_DIRECTORY);
}

Datum
spec_relocate(Spec *spec, const char *old_prefix, const char *new_prefix)
{
	TableInfo table = *spec_table(spec);

	relocate(&table.root, &table.storage, old_prefix, new_prefix);
	return rewrite(spec, &table, old_prefix, new_prefix);
}

Datum
spec_retarget(Spec *spec, const char *catalog_name, const char *db_name,
			  const char *table_name)
{
	const TableInfo *table = spec_table(spec);

	if (catalog_name == NULL)
		catalog_name = table->catalog_name;
	return rewrite(spec, spec_rename_table(table, catalog_name, db_name, table_name),
				   NULL, NULL);
}
