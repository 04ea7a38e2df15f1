--
-- Reading a metastore
--

CREATE FUNCTION list_tables(db_name text DEFAULT NULL,
                            metastore text DEFAULT NULL, catalog_name text DEFAULT 'hive')
    RETURNS TABLE (db_name text, table_name text, table_type text, location text,
                   key_names text[], key_types text[], parameters jsonb)
    AS 'MODULE_PATHNAME', 'skewprune_list_tables'
    LANGUAGE c STABLE PARALLEL RESTRICTED ROWS 100 SUPPORT lazy_support;
COMMENT ON FUNCTION list_tables IS 'the Hive tables of a catalog or of one database';

CREATE FUNCTION list_partitions(db_name text, table_name text, predicate text DEFAULT NULL,
                                max_parts bigint DEFAULT NULL, dialect text DEFAULT 'hiveql',
                                metastore text DEFAULT NULL, catalog_name text DEFAULT 'hive')
    RETURNS SETOF hive_partition
    AS 'MODULE_PATHNAME', 'skewprune_list_partitions'
    LANGUAGE c STABLE PARALLEL RESTRICTED ROWS 1000 SUPPORT lazy_support;
COMMENT ON FUNCTION list_partitions IS 'the partitions of a Hive table that match a predicate';

CREATE FUNCTION list_partition_names(db_name text, table_name text, predicate text DEFAULT NULL,
                                     max_parts bigint DEFAULT NULL, dialect text DEFAULT 'hiveql',
                                     metastore text DEFAULT NULL, catalog_name text DEFAULT 'hive')
    RETURNS SETOF text
    AS 'MODULE_PATHNAME', 'skewprune_list_partition_names'
    LANGUAGE c STABLE PARALLEL RESTRICTED ROWS 1000 SUPPORT lazy_support;
COMMENT ON FUNCTION list_partition_names IS 'the names of the partitions that match a predicate';

CREATE FUNCTION list_partition_specs(db_name text, table_name text, predicate text DEFAULT NULL,
                                     max_parts bigint DEFAULT NULL, dialect text DEFAULT 'hiveql',
                                     metastore text DEFAULT NULL, catalog_name text DEFAULT 'hive',
                                     max_spec_size int DEFAULT 10000)
    RETURNS TABLE (kind text, root_path text, partition_count bigint, spec partition_spec)
    AS 'MODULE_PATHNAME', 'skewprune_list_partition_specs'
    LANGUAGE c STABLE PARALLEL RESTRICTED ROWS 10 SUPPORT lazy_support;
COMMENT ON FUNCTION list_partition_specs IS 'the partitions that match a predicate, grouped into specs';

CREATE FUNCTION table_template(db_name text, table_name text,
                               metastore text DEFAULT NULL, catalog_name text DEFAULT 'hive')
    RETURNS partition_spec
    AS 'MODULE_PATHNAME', 'skewprune_table_template'
    LANGUAGE c STABLE PARALLEL RESTRICTED COST 1000;
COMMENT ON FUNCTION table_template IS 'a Hive table''s keys, root and storage, as a spec with no partitions';

CREATE FUNCTION table_spec(db_name text, table_name text, predicate text DEFAULT NULL,
                           metastore text DEFAULT NULL, catalog_name text DEFAULT 'hive')
    RETURNS partition_spec
    AS 'MODULE_PATHNAME', 'skewprune_table_spec'
    LANGUAGE c STABLE PARALLEL RESTRICTED COST 10000;
COMMENT ON FUNCTION table_spec IS 'the partitions that match a predicate, as one spec';

