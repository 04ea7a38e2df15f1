SET search_path = public, skewprune;
\pset null ~

SELECT make_skew_info('{c1,C2,c3}', '{{1,a,x},{2,b,x},{1,c,x},{2,a,y},{1,a,x}}',
                      '{INTEGER,string,string}') AS example \gset
SELECT :'example'::skew_info;
SELECT * FROM skew_dimensions(:'example');
SELECT count(*), count(*) FILTER (WHERE is_skewed) AS skewed, bool_and(verdict) AS all_match
FROM skew_cells(:'example');

-- A short name for the default directory keeps the output narrow.
CREATE FUNCTION pg_temp.short(text) RETURNS text LANGUAGE sql
RETURN replace($1, 'HIVE_DEFAULT_LIST_BUCKETING_DIR_NAME', 'DEF');
CREATE FUNCTION pg_temp.pruned(skew_info, text, text = NULL) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(format('%s:%s%s', pg_temp.short(directory),
                                 coalesce(left(verdict::text, 1), '?'),
                                 CASE WHEN recorded THEN ':recorded' END), ' ')
        FROM prune($1, $2, $3));

SELECT index_path, cell, is_skewed, verdict, pg_temp.short(directory)
FROM skew_cells(:'example', $$c1 = 1 AND c2 >= 'b'$$) LIMIT 13;
SELECT * FROM prune(:'example', $$c1 = 1 AND c2 = 'a'$$, '/t/');
SELECT pg_temp.short(directory), kind, skewed_value, selected, reason
FROM explain_prune(:'example', $$c1 = 1 AND c3 = 'x' AND (c2 = 'a' OR c2 = 'b' OR v > 0)$$);
SELECT predicate, pg_temp.pruned(:'example', predicate) FROM unnest(ARRAY[
    NULL, 'false', 'c1 = 3', 'c1 IS NULL', 'c1 > 1 AND c1 < 2', 'NOT v = 1 AND c1 = 2',
    $$c1 BETWEEN 1 AND 2 AND c2 = 'a' AND c3 IN ('x', 'y')$$,
    $$c1 > 0.5 AND c1 < '3' AND (c1, c2, c3) IN ((1, 'a', 'x'), (2, 'a', 'y'), (3, 'a', 'y'))$$,
    $$c1 IN (1, 2) AND c1 % 2 = 0 AND c2 = 'b' AND c3 = 'x'$$, $$upper(c2) = 'B'$$,
    $$c2 LIKE 'a%' AND c2 >= 'b'$$, 'c1 = 1 OR c1 <> 1 OR c1 IS NULL'
]) predicate;

-- A value keeps its rows out of the default directory only if Hive prints it so.
SELECT type, declared, predicate, pg_temp.pruned(skew, predicate),
       pg_temp.short(route(skew, ARRAY[declared])) AS route
FROM (VALUES
    ('int', '1', 'a = 1'), ('int', '01', 'a = 1'), ('int', 'x', 'a IS NULL'),
    ('bigint', '1', 'a = 1 OR a > 9223372036854775807.5 OR a < -1e19'),
    ('tinyint', '127', 'a > 126'), ('string', '1', 'a = 1'), ('string', '', $$a <= ''$$),
    ('string', 'k=v/w', $$a = 'k=v/w'$$), ('boolean', 'true', 'a'), ('boolean', 'TRUE', 'a'),
    ('double', '2.0', 'a = 2'), ('double', '2', 'a = 2'), ('double', '0.0', 'a = 0'),
    ('double', '1.0E7', 'a = 1e7'), ('float', '0.5', 'a = 0.5'), ('float', '0.1', 'a = 0.1'),
    ('decimal(5,2)', '2.5', 'a > 2.49 AND a < 2.51'), ('decimal(5,2)', '2.50', 'a = 2.5'),
    ('date', '2020-01-02', $$a IN ('2020-01-02')$$), ('date', '2020-1-2', $$a = '2020-01-02'$$),
    ('timestamp', '2020-01-02 03:04:05.6', $$a = '2020-01-02 03:04:05.600'$$),
    ('char(4)', 'cd  ', $$a = 'cd'$$), ('char(4)', 'ab', $$a = 'ab'$$),
    ('varchar(2)', 'ab', $$a = 'ab'$$), ('varchar(2)', 'abc', $$a = 'ab'$$),
    ('interval_day_time', '1', 'a = 2')
) v (type, declared, predicate), make_skew_info('{a}', ARRAY[declared], ARRAY[type]) skew;
SELECT row_values, pg_temp.short(route(:'example', row_values::text[]))
FROM unnest(ARRAY['{1,a,x}', '{01,a,x}', '{1,A,x}', '{1,b,x}', '{NULL,a,x}', NULL]) row_values;

SELECT pg_temp.pruned(make_skew_info('{1st,interval}', '{x,1}', '{string,int}'),
                      '1ST = "x" AND interval - 1 = 0 AND interval = 1');

-- Recorded locations.
SELECT locations, base, pg_temp.pruned(skew, 'a < 3', base), route(skew, '{1}')
FROM (VALUES
    ('{/t/a=1,/t/a=2/,NULL}', '/t'), ('{/t/a=1,NULL,NULL}', '/t/'), ('{NULL,NULL,NULL}', '/t'),
    ('{NULL,NULL,NULL}', NULL), ('{/t/one,/t/a=2,NULL}', '/t'), ('{/t10/a=1,/t/a=2,/u}', '/t'),
    ('{/t10/a=1,NULL,/u}', NULL)
) v (locations, base), make_skew_info('{a}', '{1,2,3}', '{int}', locations::text[]) skew;
SELECT * FROM explain_prune(make_skew_info('{a}', '{}'), 'a = 1');
SELECT (SELECT count(*) FROM prune(NULL, 'a')) + (SELECT count(*) FROM explain_prune(NULL, 'a')) +
       (SELECT count(*) FROM skew_cells(NULL)) + (SELECT count(*) FROM skew_dimensions(NULL)) AS rows;

-- 8 columns of 1,000 elements are 10^24 cells.
CREATE TEMP TABLE huge AS
SELECT make_skew_info('{a,b,c,d,e,f,g,h}', array_agg(array_fill('v' || i, '{8}'))) AS skew
FROM generate_series(1, 1000) i;
SET temp_file_limit = '64kB';
SET statement_timeout = '20s';
SELECT index_path, is_skewed, verdict FROM huge, skew_cells(skew, $$h = 'v2'$$) LIMIT 3;
SELECT index_path, n FROM skew_cells((SELECT skew FROM huge)) WITH ORDINALITY
    c (index_path, cell, is_skewed, verdict, directory, n) LIMIT 2;
SELECT kind, skewed_value FROM huge, prune(skew, $$a = 'v7' AND h < 'v8'$$);
SELECT kind, skewed_value FROM huge,
    prune(skew, $$(a, b, c, d, e, f, g, h) = ('v9', 'v9', 'v9', 'v9', 'v9', 'v9', 'v9', 'v9')$$);
RESET temp_file_limit;
RESET statement_timeout;

-- Text, jsonb and binary forms.
CREATE TEMP TABLE stored (n int, skew skew_info);
INSERT INTO stored VALUES (1, :'example'), (2, (SELECT skew FROM huge)),
    (3, make_skew_info('{a,b}', '{"\"é\\",""}', '{"Decimal (5, 2)",char(3)}', '{/x}')),
    (4, '{"skewed_values": [[1], [2]], "column_names": ["a"], "version": 1, "home": "/t",
          "locations": ["/u", null], "untrusted": "stray_key", "stray_locations": ["/v"]}'),
    (5, '{"version": 1, "column_names": ["a"], "skewed_values": [["1"]], "keep_default": true}');
SELECT skew, pg_temp.pruned(skew, $$a = '1'$$) FROM stored WHERE n > 2;
SELECT bool_and(skew::text::skew_info = skew AND skew::jsonb::skew_info = skew) AS unchanged,
       count(*) FILTER (WHERE skew <> :'example') AS others
FROM stored;
SELECT encode(skew_info_send(skew), 'escape') ^@ E'\001{"version": 1,' AS versioned
FROM stored WHERE n = 1;

-- Format 1 for good.  The file has values 1, 3, 4 and 5, each in binary and as text.
CREATE TEMP TABLE golden (n int, skew skew_info, written text);
\copy golden FROM 'test/data/skew-format-1.copy' (FORMAT binary)
SELECT n, g.skew = s.skew AS from_binary, written::skew_info = s.skew AS from_text,
       s.skew::text = written AS to_text,
       skew_info_send(s.skew) = '\x01'::bytea || convert_to(written, 'UTF8') AS to_binary
FROM golden g JOIN stored s USING (n) ORDER BY n;
DROP TABLE golden;

\set VERBOSITY terse
SELECT make_skew_info(NULL, '{1}');
SELECT make_skew_info('{}', '{}');
SELECT make_skew_info('{a,A}', '{1,2}');
SELECT make_skew_info('{a,NULL}', '{1,2}');
SELECT make_skew_info('{a,b}', '{1,2,3,4}');
SELECT make_skew_info('{a}', '{{1,2}}');
SELECT make_skew_info('{a}', '{{{1}}}');
SELECT make_skew_info('{a,b}', '{{1,2},{3,NULL}}');
SELECT make_skew_info('{a}', '{1}', '{text}');
SELECT make_skew_info('{a}', '{1}', '{int,int}');
SELECT make_skew_info('{a}', '{1,2}', NULL, '{/x}');
SELECT make_skew_info('{a}', '{1,1}', NULL, '{/x,/y}');
SELECT make_skew_info(array_agg('c' || i), '{}') FROM generate_series(1, 33) i;
SELECT route(:'example', '{1,a}');

CREATE FUNCTION pg_temp.complaint(input text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    detail text;
BEGIN
    RETURN input::skew_info;
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
    RETURN SQLSTATE || ' ' || coalesce(nullif(detail, ''), SQLERRM);
END $$;
SELECT pg_temp.complaint(replace(input, '...', '"version": 1, "column_names": ["a"]'))
FROM unnest(ARRAY[
    '[]', '{"version": 2}', '{...}', '{..., "version": 1}', '{..., "colour": 1}',
    '{..., "skewed_values": [["1"], ["1", "2"]]}', '{..., "skewed_values": [["1", "2"]]}',
    '{..., "skewed_values": [[null]]}', '{..., "skewed_values": [], "untrusted": "a bit"}',
    '{..., "skewed_values": [["1"]], "stray_locations": ["/x"]}'
]) input;
