--
-- Writing to a metastore
--

CREATE FUNCTION add_table(template partition_spec, parameters jsonb DEFAULT NULL,
                          metastore text DEFAULT NULL, without_events bool DEFAULT false)
    RETURNS void
    AS 'MODULE_PATHNAME', 'skewprune_add_table'
    LANGUAGE c VOLATILE PARALLEL UNSAFE;
REVOKE EXECUTE ON FUNCTION add_table FROM PUBLIC;
COMMENT ON FUNCTION add_table IS 'create an external table in a metastore';

CREATE FUNCTION add_partitions(spec partition_spec, if_not_exists bool DEFAULT false,
                               without_events bool DEFAULT false, metastore text DEFAULT NULL)
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'skewprune_add_partitions'
    LANGUAGE c VOLATILE PARALLEL UNSAFE;
REVOKE EXECUTE ON FUNCTION add_partitions FROM PUBLIC;
COMMENT ON FUNCTION add_partitions IS 'add the partitions of a spec to a metastore, all or none';

CREATE PROCEDURE add_partitions_in_batches(spec partition_spec, if_not_exists bool DEFAULT false,
                                           without_events bool DEFAULT false,
                                           metastore text DEFAULT NULL,
                                           batch_size int DEFAULT 1000)
    AS 'MODULE_PATHNAME', 'skewprune_add_partitions_in_batches'
    LANGUAGE c;
REVOKE EXECUTE ON PROCEDURE add_partitions_in_batches FROM PUBLIC;
COMMENT ON PROCEDURE add_partitions_in_batches IS
    'add the partitions of a spec beside a live Hive, committing each batch';
