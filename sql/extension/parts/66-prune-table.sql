CREATE FUNCTION table_skew_info(
        db_name text, table_name text, partition_name text = NULL,
        metastore text = NULL, catalog_name text = 'hive')
    RETURNS skew_info
    AS 'MODULE_PATHNAME', 'skewprune_table_skew_info'
    LANGUAGE c STABLE PARALLEL RESTRICTED COST 10000;
COMMENT ON FUNCTION table_skew_info IS 'the skew metadata of a table or of one of its partitions';

CREATE FUNCTION prune_table(
        db_name text, table_name text, predicate text,
        metastore text = NULL, catalog_name text = 'hive')
    RETURNS TABLE (partition_name text, directory text, kind text, skewed_value text[],
                   verdict boolean, recorded boolean)
    AS 'MODULE_PATHNAME', 'skewprune_prune_table'
    LANGUAGE c STABLE PARALLEL RESTRICTED SUPPORT lazy_support;
COMMENT ON FUNCTION prune_table IS 'the directories of a table that can hold rows that match a predicate';

