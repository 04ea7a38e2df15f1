/*
 * partition.c
 *	  What the partitions of one table have in common.
 */
#include "postgres.h"

#include "base/chars.h"
#include "hive/partition.h"

TableInfo *
table_info_copy(const TableInfo *table)
{
	TableInfo *copy = palloc(sizeof(TableInfo));

	*copy = *table;
	copy->catalog_name = chars_copy(table->catalog_name);
	copy->db_name = chars_copy(table->db_name);
	copy->table_name = chars_copy(table->table_name);
	copy->key_names = strings_copy((Strings){table->nkeys, table->key_names}).items;
	copy->key_types = strings_copy((Strings){table->nkeys, table->key_types}).items;
	copy->root = chars_copy(table->root);
	copy->storage = storage_copy(table->storage);
	return copy;
}

char *
table_info_label(const TableInfo *table)
{
	return psprintf("%s.%s", table->db_name, table->table_name);
}

void
table_info_refuse_transactional(const TableInfo *table, const char *action)
{
	if (table->transactional)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot %s transactional table \"%s\"", action,
				   table_info_label(table)),
			errdetail(
				"Which of its files count depends on write ids that only Hive's transaction manager knows."));
}
