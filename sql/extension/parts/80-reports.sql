--
-- Reports
--

CREATE FUNCTION relocation_plan(old_prefix text, new_prefix text, db_name text DEFAULT NULL,
                                metastore text DEFAULT NULL, catalog_name text DEFAULT 'hive')
    RETURNS TABLE (object_kind text, db_name text, table_name text, partition_name text,
                   old_location text, new_location text, statement text, undo text)
    AS 'MODULE_PATHNAME', 'skewprune_relocation_plan'
    LANGUAGE c STABLE PARALLEL RESTRICTED SUPPORT lazy_support;
COMMENT ON FUNCTION relocation_plan IS
    'the HiveQL that would move each stored path to a new prefix, and its undo';

CREATE FUNCTION table_report(db_name text DEFAULT NULL, metastore text DEFAULT NULL,
                             catalog_name text DEFAULT 'hive')
    RETURNS TABLE (db_name text, table_name text, table_type text, location text,
                   partition_count bigint, descriptor_count int, outside_root bigint,
                   list_bucketed bigint, without_stats bigint, file_count bigint,
                   row_count numeric, total_bytes numeric, largest_bytes bigint,
                   median_bytes bigint, last_change timestamptz)
    AS 'MODULE_PATHNAME', 'skewprune_table_report'
    LANGUAGE c STABLE PARALLEL RESTRICTED SUPPORT lazy_support;
COMMENT ON FUNCTION table_report IS 'counts and sizes for each table of a metastore';

CREATE FUNCTION partition_report(db_name text, table_name text, predicate text DEFAULT NULL,
                                 metastore text DEFAULT NULL, catalog_name text DEFAULT 'hive')
    RETURNS TABLE (name text, part_values text[], location text, format text, file_count bigint,
                   row_count bigint, total_bytes bigint, last_change timestamptz)
    AS 'MODULE_PATHNAME', 'skewprune_partition_report'
    LANGUAGE c STABLE PARALLEL RESTRICTED SUPPORT lazy_support;
COMMENT ON FUNCTION partition_report IS 'the format and size of each partition of a table';

CREATE FUNCTION check_tables(db_name text DEFAULT NULL, table_name text DEFAULT NULL,
                             metastore text DEFAULT NULL, catalog_name text DEFAULT 'hive')
    RETURNS TABLE (db_name text, table_name text, partition_name text, problem text, detail text)
    AS 'MODULE_PATHNAME', 'skewprune_check_tables'
    LANGUAGE c STABLE PARALLEL RESTRICTED ROWS 100 SUPPORT lazy_support;
COMMENT ON FUNCTION check_tables IS 'the problems of the tables and partitions in a metastore';
