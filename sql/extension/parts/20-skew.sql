--
-- Skew
--

CREATE TYPE skew_info;

CREATE FUNCTION skew_info_in(cstring) RETURNS skew_info
    AS 'MODULE_PATHNAME', 'skewprune_skew_info_in'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION skew_info_in IS 'I/O';

CREATE FUNCTION skew_info_out(skew_info) RETURNS cstring
    AS 'MODULE_PATHNAME', 'skewprune_skew_info_out'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION skew_info_out IS 'I/O';

CREATE FUNCTION skew_info_recv(internal) RETURNS skew_info
    AS 'MODULE_PATHNAME', 'skewprune_skew_info_recv'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION skew_info_recv IS 'I/O';

CREATE FUNCTION skew_info_send(skew_info) RETURNS bytea
    AS 'MODULE_PATHNAME', 'skewprune_skew_info_send'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION skew_info_send IS 'I/O';

-- Decompressing a value would take longer than pruning it.
CREATE TYPE skew_info (
    INPUT = skew_info_in, OUTPUT = skew_info_out,
    RECEIVE = skew_info_recv, SEND = skew_info_send,
    INTERNALLENGTH = VARIABLE, ALIGNMENT = int4, STORAGE = external);
COMMENT ON TYPE skew_info IS 'the skewed values of a list-bucketed partition, and their directories';

CREATE FUNCTION skew_info_from_jsonb(jsonb) RETURNS skew_info
    AS 'MODULE_PATHNAME', 'skewprune_skew_info_from_jsonb'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION skew_info_from_jsonb IS 'convert jsonb to skew_info';

CREATE FUNCTION skew_info_to_jsonb(skew_info) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'skewprune_skew_info_to_jsonb'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION skew_info_to_jsonb IS 'convert skew_info to jsonb';

CREATE CAST (jsonb AS skew_info) WITH FUNCTION skew_info_from_jsonb(jsonb);
COMMENT ON CAST (jsonb AS skew_info) IS 'read a skew_info''s text form';
CREATE CAST (skew_info AS jsonb) WITH FUNCTION skew_info_to_jsonb(skew_info);
COMMENT ON CAST (skew_info AS jsonb) IS 'a skew_info''s text form';

CREATE FUNCTION skew_info_eq(skew_info, skew_info) RETURNS boolean
    AS 'MODULE_PATHNAME', 'skewprune_skew_info_eq'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION skew_info_eq IS 'implementation of = operator';

CREATE FUNCTION skew_info_ne(skew_info, skew_info) RETURNS boolean
    AS 'MODULE_PATHNAME', 'skewprune_skew_info_ne'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION skew_info_ne IS 'implementation of <> operator';

CREATE OPERATOR = (
    LEFTARG = skew_info, RIGHTARG = skew_info, FUNCTION = skew_info_eq,
    COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel);
CREATE OPERATOR <> (
    LEFTARG = skew_info, RIGHTARG = skew_info, FUNCTION = skew_info_ne,
    COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel);
COMMENT ON OPERATOR = (skew_info, skew_info) IS 'the same columns, values and directories';
COMMENT ON OPERATOR <> (skew_info, skew_info) IS 'other columns, values or directories';

CREATE FUNCTION make_skew_info(
        column_names text[], skewed_values text[],
        column_types text[] = NULL, locations text[] = NULL)
    RETURNS skew_info
    AS 'MODULE_PATHNAME', 'skewprune_make_skew_info'
    LANGUAGE c IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION make_skew_info IS 'a skew_info from columns and their skewed values';

CREATE FUNCTION skew_dimensions(skew skew_info)
    RETURNS TABLE (dimension integer, column_name text, column_type text, elements text[])
    AS 'MODULE_PATHNAME', 'skewprune_skew_dimensions'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 2 SUPPORT lazy_support;
COMMENT ON FUNCTION skew_dimensions IS 'each skewed column with its distinct elements';

CREATE FUNCTION skew_cells(skew skew_info, predicate text = NULL)
    RETURNS TABLE (index_path integer[], cell text[], is_skewed boolean, verdict boolean,
                   directory text)
    AS 'MODULE_PATHNAME', 'skewprune_skew_cells'
    LANGUAGE c IMMUTABLE PARALLEL SAFE ROWS 100 SUPPORT lazy_support;
COMMENT ON FUNCTION skew_cells IS 'every combination of elements, with a predicate''s verdict on it';

CREATE FUNCTION prune(skew skew_info, predicate text, base text = NULL)
    RETURNS TABLE (directory text, kind text, skewed_value text[], verdict boolean,
                   recorded boolean)
    AS 'MODULE_PATHNAME', 'skewprune_prune'
    LANGUAGE c IMMUTABLE PARALLEL SAFE ROWS 5 SUPPORT lazy_support;
COMMENT ON FUNCTION prune IS 'the directories that can hold rows that match a predicate';

CREATE FUNCTION explain_prune(skew skew_info, predicate text)
    RETURNS TABLE (directory text, kind text, skewed_value text[], selected boolean,
                   reason text)
    AS 'MODULE_PATHNAME', 'skewprune_explain_prune'
    LANGUAGE c IMMUTABLE PARALLEL SAFE ROWS 20 SUPPORT lazy_support;
COMMENT ON FUNCTION explain_prune IS 'every directory, and why it is or is not selected';

CREATE FUNCTION route(skew skew_info, row_values text[]) RETURNS text
    AS 'MODULE_PATHNAME', 'skewprune_route'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION route IS 'the directory to which Hive writes a row';

