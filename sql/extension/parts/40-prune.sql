CREATE FUNCTION prune_spec(spec partition_spec, predicate text)
    RETURNS TABLE (partition_name text, directory text, kind text, skewed_value text[],
                   verdict boolean, recorded boolean)
    AS 'MODULE_PATHNAME', 'skewprune_prune_spec'
    LANGUAGE c IMMUTABLE PARALLEL SAFE SUPPORT lazy_support;
COMMENT ON FUNCTION prune_spec IS 'the directories of a spec that can hold rows that match a predicate';

