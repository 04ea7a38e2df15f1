--
-- Specs
--

CREATE TYPE hive_partition AS (
    catalog_name text, db_name text, table_name text, name text,
    key_names text[], key_types text[], part_values text[], location text,
    create_time timestamptz, last_access_time timestamptz, write_id bigint,
    parameters jsonb, storage jsonb);
COMMENT ON TYPE hive_partition IS 'one partition of a Hive table';

CREATE TYPE partition_spec;

CREATE FUNCTION partition_spec_in(cstring) RETURNS partition_spec
    AS 'MODULE_PATHNAME', 'skewprune_partition_spec_in'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION partition_spec_in IS 'I/O';

CREATE FUNCTION partition_spec_out(partition_spec) RETURNS cstring
    AS 'MODULE_PATHNAME', 'skewprune_partition_spec_out'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION partition_spec_out IS 'I/O';

CREATE FUNCTION partition_spec_recv(internal) RETURNS partition_spec
    AS 'MODULE_PATHNAME', 'skewprune_partition_spec_recv'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION partition_spec_recv IS 'I/O';

CREATE FUNCTION partition_spec_send(partition_spec) RETURNS bytea
    AS 'MODULE_PATHNAME', 'skewprune_partition_spec_send'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION partition_spec_send IS 'I/O';

-- A spec is compact already, and without compression it can be fetched by the block.
CREATE TYPE partition_spec (
    INPUT = partition_spec_in, OUTPUT = partition_spec_out,
    RECEIVE = partition_spec_recv, SEND = partition_spec_send,
    INTERNALLENGTH = VARIABLE, STORAGE = external);
COMMENT ON TYPE partition_spec IS 'a compact set of partitions of one Hive table';

CREATE FUNCTION partition_spec_from_jsonb(jsonb) RETURNS partition_spec
    AS 'MODULE_PATHNAME', 'skewprune_partition_spec_from_jsonb'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION partition_spec_from_jsonb IS 'convert jsonb to partition_spec';

CREATE FUNCTION partition_spec_to_jsonb(partition_spec) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'skewprune_partition_spec_to_jsonb'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION partition_spec_to_jsonb IS 'convert partition_spec to jsonb';

CREATE CAST (jsonb AS partition_spec) WITH FUNCTION partition_spec_from_jsonb(jsonb);
COMMENT ON CAST (jsonb AS partition_spec) IS 'read a spec''s text form';
CREATE CAST (partition_spec AS jsonb) WITH FUNCTION partition_spec_to_jsonb(partition_spec);
COMMENT ON CAST (partition_spec AS jsonb) IS 'a spec''s text form';

CREATE FUNCTION partition_spec_eq(partition_spec, partition_spec) RETURNS boolean
    AS 'MODULE_PATHNAME', 'skewprune_partition_spec_eq'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION partition_spec_eq IS 'implementation of = operator';

CREATE FUNCTION partition_spec_ne(partition_spec, partition_spec) RETURNS boolean
    AS 'MODULE_PATHNAME', 'skewprune_partition_spec_ne'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION partition_spec_ne IS 'implementation of <> operator';

CREATE OPERATOR = (
    LEFTARG = partition_spec, RIGHTARG = partition_spec, FUNCTION = partition_spec_eq,
    COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel);
CREATE OPERATOR <> (
    LEFTARG = partition_spec, RIGHTARG = partition_spec, FUNCTION = partition_spec_ne,
    COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel);
COMMENT ON OPERATOR = (partition_spec, partition_spec) IS 'the same table and partitions';
COMMENT ON OPERATOR <> (partition_spec, partition_spec) IS 'another table, or other partitions';

CREATE FUNCTION make_partition_spec(
        db_name text, table_name text, root_path text, key_names text[],
        key_types text[] = NULL, storage jsonb = NULL, catalog_name text = 'hive')
    RETURNS partition_spec
    AS 'MODULE_PATHNAME', 'skewprune_make_partition_spec'
    LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION make_partition_spec IS
    'a template: a table''s identity, keys, root and storage, with no partitions';

CREATE FUNCTION make_partition(
        template partition_spec, part_values text[], location text = NULL,
        parameters jsonb = NULL, storage jsonb = NULL)
    RETURNS hive_partition
    AS 'MODULE_PATHNAME', 'skewprune_make_partition'
    LANGUAGE c IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION make_partition IS 'a partition of the template''s table';

CREATE FUNCTION partition_spec_agg_transfn(internal, hive_partition) RETURNS internal
    AS 'MODULE_PATHNAME', 'skewprune_partition_spec_agg_transfn'
    LANGUAGE c IMMUTABLE PARALLEL SAFE COST 50;
COMMENT ON FUNCTION partition_spec_agg_transfn IS 'support function of partition_spec_agg';

CREATE FUNCTION partition_spec_agg_combinefn(internal, internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'skewprune_partition_spec_agg_combinefn'
    LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION partition_spec_agg_combinefn IS 'support function of partition_spec_agg';

CREATE FUNCTION partition_spec_agg_serialfn(internal) RETURNS bytea
    AS 'MODULE_PATHNAME', 'skewprune_partition_spec_agg_finalfn'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION partition_spec_agg_serialfn IS 'support function of partition_spec_agg';

CREATE FUNCTION partition_spec_agg_deserialfn(bytea, internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'skewprune_partition_spec_agg_deserialfn'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION partition_spec_agg_deserialfn IS
    'support function of partition_spec_agg';

CREATE FUNCTION partition_spec_agg_finalfn(internal) RETURNS partition_spec
    AS 'MODULE_PATHNAME', 'skewprune_partition_spec_agg_finalfn'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION partition_spec_agg_finalfn IS 'support function of partition_spec_agg';

CREATE AGGREGATE partition_spec_agg(hive_partition) (
    STYPE = internal, SSPACE = 32768,
    SFUNC = partition_spec_agg_transfn, COMBINEFUNC = partition_spec_agg_combinefn,
    SERIALFUNC = partition_spec_agg_serialfn, DESERIALFUNC = partition_spec_agg_deserialfn,
    FINALFUNC = partition_spec_agg_finalfn, PARALLEL = SAFE);
COMMENT ON AGGREGATE partition_spec_agg(hive_partition) IS 'partitions of one table as a spec';

CREATE FUNCTION partitions(spec partition_spec, predicate text = NULL)
    RETURNS SETOF hive_partition
    AS 'MODULE_PATHNAME', 'skewprune_partitions'
    LANGUAGE c IMMUTABLE PARALLEL SAFE SUPPORT lazy_support;
COMMENT ON FUNCTION partitions IS 'a spec''s matching partitions, in name order';

CREATE FUNCTION partition_names(spec partition_spec, predicate text = NULL)
    RETURNS SETOF text
    AS 'MODULE_PATHNAME', 'skewprune_partition_names'
    LANGUAGE c IMMUTABLE PARALLEL SAFE SUPPORT lazy_support;
COMMENT ON FUNCTION partition_names IS
    'the names of a spec''s matching partitions, in order';

CREATE FUNCTION spec_info(
        spec partition_spec,
        OUT catalog_name text, OUT db_name text, OUT table_name text, OUT kind text,
        OUT root_path text, OUT key_names text[], OUT key_types text[],
        OUT partition_count bigint, OUT descriptor_count int)
    RETURNS record
    AS 'MODULE_PATHNAME', 'skewprune_spec_info'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION spec_info IS 'a spec''s table, kind and counts';

CREATE FUNCTION split_spec(spec partition_spec, max_spec_size int = 10000)
    RETURNS TABLE (kind text, root_path text, partition_count bigint, spec partition_spec)
    AS 'MODULE_PATHNAME', 'skewprune_split_spec'
    LANGUAGE c IMMUTABLE PARALLEL SAFE ROWS 10 SUPPORT lazy_support;
COMMENT ON FUNCTION split_spec IS
    'a spec for each shared storage descriptor, then list specs for the rest';

CREATE FUNCTION relocate_path(path text, old_prefix text, new_prefix text) RETURNS text
    AS 'MODULE_PATHNAME', 'skewprune_relocate_path'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION relocate_path IS 'a path with its prefix replaced';

CREATE FUNCTION relocate(spec partition_spec, old_prefix text, new_prefix text)
    RETURNS partition_spec
    AS 'MODULE_PATHNAME', 'skewprune_relocate'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION relocate IS 'a spec with the prefix of every path replaced';

CREATE FUNCTION retarget(spec partition_spec, db_name text, table_name text,
                         catalog_name text = NULL)
    RETURNS partition_spec
    AS 'MODULE_PATHNAME', 'skewprune_retarget'
    LANGUAGE c IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION retarget IS 'a spec of the same partitions for another table';

CREATE FUNCTION diff_specs(a partition_spec, b partition_spec, ignore text[] = '{}')
    RETURNS TABLE (name text, change text, a_value jsonb, b_value jsonb)
    AS 'MODULE_PATHNAME', 'skewprune_diff_specs'
    LANGUAGE c IMMUTABLE PARALLEL SAFE ROWS 100 SUPPORT lazy_support;
COMMENT ON FUNCTION diff_specs IS 'how the partitions of two specs differ';

