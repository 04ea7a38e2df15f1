--
-- Names
--

CREATE FUNCTION escape_path_name(name text) RETURNS text
    AS 'MODULE_PATHNAME', 'skewprune_escape_path_name'
    LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION escape_path_name IS 'a value as Hive spells it in a directory name';

CREATE FUNCTION unescape_path_name(name text) RETURNS text
    AS 'MODULE_PATHNAME', 'skewprune_unescape_path_name'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION unescape_path_name IS 'the value that a directory name stands for';

CREATE FUNCTION make_partition_name(key_names text[], part_values text[]) RETURNS text
    AS 'MODULE_PATHNAME', 'skewprune_make_partition_name'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION make_partition_name IS 'the name of the partition with these values';

CREATE FUNCTION parse_partition_name(name text)
    RETURNS TABLE (key_name text, value text)
    AS 'MODULE_PATHNAME', 'skewprune_parse_partition_name'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 2 SUPPORT lazy_support;
COMMENT ON FUNCTION parse_partition_name IS 'the keys and values in a partition''s name';

