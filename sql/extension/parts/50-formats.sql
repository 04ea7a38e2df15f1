--
-- Listings and directories
--

CREATE FUNCTION read_listing(listing text, format text DEFAULT 'auto', base text DEFAULT NULL)
    RETURNS TABLE (path text, is_directory boolean, size bigint, modified timestamp)
    AS 'MODULE_PATHNAME', 'skewprune_read_listing'
    LANGUAGE c IMMUTABLE PARALLEL SAFE ROWS 10 SUPPORT lazy_support;
COMMENT ON FUNCTION read_listing IS 'the files in a listing of HDFS, S3, GCS or a local disk';

CREATE FUNCTION classify_path(template partition_spec, path text, layout text DEFAULT 'hive',
                              OUT status text, OUT reason text, OUT name text, OUT location text)
    AS 'MODULE_PATHNAME', 'skewprune_classify_path'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION classify_path IS 'the partition that a path belongs to, or why there is none';

CREATE FUNCTION directory_spec(template partition_spec, subdirectory text DEFAULT '',
                               layout text DEFAULT 'hive', mount text DEFAULT NULL)
    RETURNS partition_spec
    AS 'MODULE_PATHNAME', 'skewprune_directory_spec'
    LANGUAGE c VOLATILE PARALLEL SAFE;
COMMENT ON FUNCTION directory_spec IS 'the partitions in a directory tree of the server';

CREATE FUNCTION directory_spec_add(internal, text, partition_spec) RETURNS internal
    AS 'MODULE_PATHNAME', 'skewprune_directory_spec_add'
    LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION directory_spec_add(internal, text, partition_spec)
    IS 'aggregate transition function';

CREATE FUNCTION directory_spec_add(internal, text, partition_spec, text) RETURNS internal
    AS 'MODULE_PATHNAME', 'skewprune_directory_spec_add'
    LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION directory_spec_add(internal, text, partition_spec, text)
    IS 'aggregate transition function';

CREATE FUNCTION directory_spec_final(internal) RETURNS partition_spec
    AS 'MODULE_PATHNAME', 'skewprune_directory_spec_final'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION directory_spec_final IS 'aggregate final function';

CREATE AGGREGATE directory_spec_agg(path text, template partition_spec) (
    SFUNC = directory_spec_add, STYPE = internal, FINALFUNC = directory_spec_final,
    PARALLEL = SAFE);
COMMENT ON AGGREGATE directory_spec_agg(text, partition_spec)
    IS 'the partitions that the paths of a listing belong to';

CREATE AGGREGATE directory_spec_agg(path text, template partition_spec, layout text) (
    SFUNC = directory_spec_add, STYPE = internal, FINALFUNC = directory_spec_final,
    PARALLEL = SAFE);
COMMENT ON AGGREGATE directory_spec_agg(text, partition_spec, text)
    IS 'the partitions that the paths of a listing belong to, in the given layout';

--
-- Thrift, DDL and Glue
--

CREATE FUNCTION partition_spec_to_thrift(spec partition_spec, protocol text DEFAULT 'binary')
    RETURNS SETOF bytea
    AS 'MODULE_PATHNAME', 'skewprune_partition_spec_to_thrift'
    LANGUAGE c IMMUTABLE PARALLEL SAFE ROWS 10 SUPPORT lazy_support;
COMMENT ON FUNCTION partition_spec_to_thrift IS 'a spec as Hive''s PartitionSpec structs';

CREATE FUNCTION partition_spec_from_thrift(data bytea, key_names text[],
                                           key_types text[] DEFAULT NULL,
                                           protocol text DEFAULT 'binary')
    RETURNS partition_spec
    AS 'MODULE_PATHNAME', 'skewprune_partition_spec_from_thrift'
    LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION partition_spec_from_thrift IS 'the spec in one of Hive''s PartitionSpec structs';

CREATE FUNCTION partition_spec_to_ddl(spec partition_spec, action text DEFAULT 'add',
                                      batch_size integer DEFAULT 500)
    RETURNS SETOF text
    AS 'MODULE_PATHNAME', 'skewprune_partition_spec_to_ddl'
    LANGUAGE c IMMUTABLE PARALLEL SAFE ROWS 10 SUPPORT lazy_support;
COMMENT ON FUNCTION partition_spec_to_ddl IS 'a spec as ALTER TABLE statements for Hive and Spark';

CREATE FUNCTION partition_spec_to_glue(spec partition_spec) RETURNS SETOF jsonb
    AS 'MODULE_PATHNAME', 'skewprune_partition_spec_to_glue'
    LANGUAGE c IMMUTABLE PARALLEL SAFE ROWS 10 SUPPORT lazy_support;
COMMENT ON FUNCTION partition_spec_to_glue IS 'a spec as BatchCreatePartition requests for AWS Glue';

