\echo Use "CREATE EXTENSION skewprune" to load this file. \quit

-- Whoever can create objects in our schema could plant overloads of our
-- functions there, and have them run by everyone who calls ours.
DO $$
DECLARE
    intruder pg_catalog.text;
BEGIN
    SET LOCAL search_path = pg_catalog, pg_temp;

    SELECT coalesce(r.rolname::text, 'PUBLIC') INTO intruder
    FROM pg_namespace n
    CROSS JOIN LATERAL (
        SELECT n.nspowner
        UNION ALL
        SELECT grantee FROM aclexplode(n.nspacl) WHERE privilege_type = 'CREATE'
    ) AS creator (role)
    LEFT JOIN pg_roles r ON r.oid = creator.role
    WHERE n.nspname = 'skewprune' AND r.rolsuper IS NOT TRUE;
    IF FOUND THEN
        RAISE insufficient_privilege USING
            MESSAGE = 'schema "skewprune" is controlled by a role that is not a superuser',
            DETAIL = format('%s owns it or may create objects in it.', intruder),
            HINT = 'Drop or rename the schema, then create the extension again.';
    END IF;

    IF getdatabaseencoding() NOT IN ('UTF8', 'LATIN1', 'SQL_ASCII') THEN
        RAISE feature_not_supported USING
            MESSAGE = format('skewprune does not support the encoding %s', getdatabaseencoding()),
            HINT = 'Use a UTF8, LATIN1 or SQL_ASCII database.';
    END IF;

    SET LOCAL search_path = skewprune, pg_temp;
END
$$;

GRANT USAGE ON SCHEMA skewprune TO PUBLIC;

CREATE FUNCTION lazy_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'skewprune_lazy_support' LANGUAGE c STRICT;
COMMENT ON FUNCTION lazy_support IS 'planner support: lazy scans and row estimates';

