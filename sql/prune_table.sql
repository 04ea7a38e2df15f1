SET search_path = public, skewprune;
\pset null ~
\set ECHO none
\set metastore pruned
\i examples/warehouse.sql
\set ECHO all
SET skewprune.metastore = pruned;

CREATE FUNCTION pg_temp.short(text) RETURNS text LANGUAGE sql
RETURN replace(regexp_replace($1, '^hdfs://nn:8020/warehouse/web.db/\w+', ''),
               'HIVE_DEFAULT_LIST_BUCKETING_DIR_NAME', 'DEF');

-- The 3rd lacks a directory, the 4th has a list of its own, the 5th is not
-- skewed, and the 6th is not stored as directories.
SELECT partition_name, pg_temp.short(directory), kind, skewed_value, verdict, recorded
FROM prune_table('web', 'sales_skewed', $$shop = 1 AND item = 'c' AND dt > '2014-06-01'$$);
SELECT pg_temp.short(directory), verdict FROM prune_table('WEB', 'Sales_Skewed',
    $$(dt = '2014-06-01' AND shop = 2 AND item = 'b') OR (day(dt) = shop AND amount > 0 AND dt < '2014-06-03')$$);
SELECT partition_name, pg_temp.short(directory), verdict
FROM prune_table('web', 'lookup_skewed', $$c_one = 2 AND c_three = 'y'$$);
SELECT partition_name, kind, verdict
FROM prune_table('web', 'typed', $$yr IS NULL OR yr = 10$$);
SELECT count(*) FROM prune_table('web', 'sales_skewed', 'false');

-- A table, its spec, and each partition's skew_info give the same answers.
SELECT predicate, count(*), bool_and(t.directory IS NOT DISTINCT FROM s.directory AND
                                     t.directory IS NOT DISTINCT FROM i.directory) AS same
FROM unnest(ARRAY[NULL, 'shop = 2', $$shop = 3 AND item = 'a'$$, $$item LIKE 'x%'$$]) predicate,
LATERAL (SELECT array_agg(directory) AS directory, count(*) AS n
         FROM prune_table('web', 'sales_skewed', predicate)) t,
LATERAL (SELECT array_agg(directory) AS directory
         FROM prune_spec(table_spec('web', 'sales_skewed'), predicate)) s,
LATERAL (SELECT array_agg(directory) AS directory
         FROM list_partitions('web', 'sales_skewed') p,
              prune(table_skew_info('web', 'sales_skewed', p.name), predicate, p.location)) i,
generate_series(1, t.n)
GROUP BY 1 ORDER BY 2;

SELECT name, pg_temp.short(directory), reason
FROM unnest('{NULL,DT=2014-06-04,dt=2014-06-05,dt=2014-06-06}'::text[]) name,
     explain_prune(table_skew_info('web', 'sales_skewed', name), $$shop = 3 AND item = 'a'$$)
WHERE selected;
SELECT table_skew_info('web', 'untidy', 'n=01/code=x');

\set VERBOSITY terse
SELECT * FROM prune_table('web', 'sales_skewed', 'shop = 1 AND my_udf(shpo) = 1');
SELECT table_skew_info('web', 'untidy', 'n=001/code=x');
SELECT table_skew_info('web', 'untidy', 'n=1');

-- Each state of the trust table, and damage.  The table has an int a, skewed
-- on 1 and 2; each case changes something in a partition that is like it.
CREATE FUNCTION pg_temp.storage(cols jsonb, names jsonb, vals jsonb, map jsonb, dirs bool)
RETURNS jsonb LANGUAGE sql RETURN jsonb_build_object(
    'cols', coalesce(cols, '[{"name": "a", "type": "int"}, {"name": "s", "type": "struct<a:int>"}]'),
    'storedAsSubDirectories', coalesce(dirs, true),
    'skewedInfo', jsonb_build_object(
        'skewedColNames', coalesce(names, '["A"]'), 'skewedColValues', coalesce(vals, '[["1"], ["2"]]'),
        'skewedColValueLocationMaps', (
            SELECT coalesce(jsonb_agg(jsonb_build_object(
                'values', string_to_array(key, ','), 'location', value)), '[]')
            FROM jsonb_each(coalesce(map, '{"1": "/t/k=1/a=1", "2": "/t/k=1/a=2"}')))));
CREATE FUNCTION pg_temp.spec(storage jsonb) RETURNS partition_spec LANGUAGE sql
RETURN (SELECT partition_spec_agg(make_partition(make_partition_spec('d', 't', '/t', '{k}'),
                                                 '{1}', NULL, NULL, storage)));
CREATE FUNCTION pg_temp.pruned(spec partition_spec, predicate text) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(pg_temp.short(directory) || ':' || kind, ' ') FROM prune_spec(spec, predicate));
CREATE FUNCTION pg_temp.in_table(spec partition_spec) RETURNS partition_spec LANGUAGE sql
RETURN (jsonb_insert(spec::jsonb, '{descriptors,1}', pg_temp.storage(NULL, NULL, NULL, '{}', NULL)) ||
        '{"table_descriptor": 1}')::partition_spec;
SELECT state, pg_temp.pruned(pg_temp.in_table(pg_temp.spec(
    pg_temp.storage(cols::jsonb, names::jsonb, vals::jsonb, map::jsonb, dirs))), 'a = 1')
FROM (VALUES
    ('sound', NULL, NULL, NULL, NULL, NULL),
    ('in another order', NULL, NULL, '[["2"], ["1"], ["2"]]', NULL, NULL),
    ('not as directories', NULL, NULL, NULL, '{"1": "/u"}', false),
    ('no values', NULL, NULL, '[]', '{}', NULL),
    ('empty map', NULL, NULL, NULL, '{}', NULL),
    ('unmapped', NULL, NULL, NULL, '{"2": "/t/k=1/a=2"}', NULL),
    ('stray key', NULL, NULL, NULL, '{"1": "/t/k=1/a=1", "3": "/t/k=1/a=3"}', NULL),
    ('stray key outside', NULL, NULL, NULL, '{"1": "/t/k=1/a=1", "3,4": "/u"}', NULL),
    ('moved inside', NULL, NULL, NULL, '{"1": "/t/k=1/one"}', NULL),
    ('moved outside', NULL, NULL, NULL, '{"1": "/t/k=10/a=1", "2": "/u"}', NULL),
    ('another list', NULL, NULL, '[["1"]]', '{"1": "/t/k=1/a=1"}', NULL),
    ('wrong width', NULL, NULL, '[["1"], ["2"], ["3", "4"]]', NULL, NULL),
    ('null element', NULL, NULL, '[["1"], ["2"], [null]]', NULL, NULL),
    ('null location', NULL, NULL, NULL, '{"1": "/t/k=1/a=1", "2": null}', NULL),
    ('unknown column', NULL, '["b"]', NULL, '{"2": "/u"}', NULL),
    ('column twice', NULL, '["a", "a"]', '[["1", "1"]]', '{"1,1": "/u"}', NULL),
    ('widened since', '[{"name": "a", "type": "smallint"}]', NULL, NULL, NULL, NULL),
    ('retyped since', '[{"name": "a", "type": "string"}]', NULL, NULL, NULL, NULL)
) v (state, cols, names, vals, map, dirs);

-- A later INSERT INTO of Hive 3 or 4 puts its rows in copies of the
-- directories.  The first partition has three directories, and was made at 1000.
BEGIN;
UPDATE pruned."PARTITIONS" SET "CREATE_TIME" = 1000 WHERE "PART_NAME" = 'dt=2014-06-01';
CREATE FUNCTION pg_temp.after_load(parameters jsonb, predicate text) RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
    day text := $d$dt = '2014-06-01'$d$;
BEGIN
    PERFORM alter_partitions(partition_spec_agg(make_partition(t, '{2014-06-01}', NULL, $1, p.storage)))
    FROM table_template('web', 'sales_skewed') t, list_partitions('web', 'sales_skewed', day) p;
    RETURN ARRAY[
        (SELECT string_agg(kind, ' ') FROM prune_table('web', 'sales_skewed', day || ' AND ' || $2)),
        (SELECT string_agg(kind, ' ') FROM prune_spec(table_spec('web', 'sales_skewed'), day || ' AND ' || $2)),
        (SELECT string_agg(kind, ' ')
         FROM prune(table_skew_info('web', 'sales_skewed', 'dt=2014-06-01')::text::skew_info, $2))];
END $$;
SELECT loaded, pg_temp.after_load(parameters, 'shop = 1') AS some_default,
       pg_temp.after_load(parameters, $$shop = 1 AND item = 'a'$$) AS only_skewed
FROM (VALUES ('once', 1000, 5, 9, 'true', 0),
             ('one file for each directory', 1001, 4, 9, 'true', 0),
             ('by another engine', 1001, NULL, NULL, NULL, NULL),
             ('again by Hive 4', 1001, 5, 9, 'true', 0),
             ('again by Hive 3', 1001, 5, 9, 'true', NULL),
             ('before it was added, by its time', 999, 5, 9, 'true', NULL),
             ('before it was added, by its rows', 1000, 5, NULL, NULL, NULL),
             ('again without statistics', 1001, 4, 9, NULL, NULL)) v (loaded, changed, files, rows, accurate, coded),
     jsonb_strip_nulls(jsonb_build_object(
         'transient_lastDdlTime', changed, 'numFiles', files, 'numRows', rows,
         'COLUMN_STATS_ACCURATE', accurate, 'numFilesErasureCoded', coded)) parameters;
SELECT kind, reason FROM explain_prune(table_skew_info('web', 'sales_skewed', 'dt=2014-06-01'), 'shop = 1');

-- The other partitions share its skew list, and are still pruned.
SELECT partition_name, kind FROM prune_table('web', 'sales_skewed', $$shop = 7 AND dt < '2014-06-03'$$);
ROLLBACK;

-- A struct's field is not the column of that name.
SELECT predicate, pg_temp.pruned(pg_temp.spec(pg_temp.storage(NULL, NULL, NULL, NULL, NULL)), predicate)
FROM unnest('{t.a = 1, s.a = 1, t.s.a = 1}'::text[]) predicate;

-- The planner looks into a constant spec, and must know the columns that the call does.
SELECT partition_spec_agg(make_partition(
           make_partition_spec('d', 't', '/t', '{k}', NULL, '{"cols": [{"name": "1st", "type": "int"}]}'),
           '{a}')) AS spec \gset
SELECT directory, verdict FROM prune_spec(:'spec', '1st = 2');

SET client_min_messages = warning;
DROP SCHEMA pruned CASCADE;
