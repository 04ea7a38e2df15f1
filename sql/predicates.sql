SET search_path = public, skewprune;

-- Tries a predicate on the one value of a key c.  "filter" is Hive 4's answer.
-- "prune" is t or f if all engines agree on whether it matches, and ? if not.
CREATE FUNCTION pg_temp.try(type text, value text, predicate text,
                            OUT filter text, OUT prune text) LANGUAGE plpgsql AS $$
DECLARE
    spec partition_spec := partition_spec_agg(make_partition(
        make_partition_spec('d', 't', '/t', '{c}', ARRAY[type]), ARRAY[value]));
BEGIN
    prune := coalesce((SELECT coalesce(left(verdict::text, 1), '?')
                       FROM prune_spec(spec, predicate)), 'f');
    IF EXISTS (SELECT FROM partition_names(spec, predicate)) THEN
        filter := 't';
    ELSIF EXISTS (SELECT FROM partition_names(spec, '(' || predicate || ') IS NULL')) THEN
        filter := 'null';
    ELSE
        filter := 'f';
    END IF;
EXCEPTION WHEN OTHERS THEN
    filter := SQLSTATE || ' ' || SQLERRM;
END $$;

-- Each of these is true, for all engines.  Only those that are not are shown.
SELECT p, t.* FROM unnest(ARRAY[
    -- pasted text
    NULL, '', ' /* nothing */ ', 'WHERE c = 7;', E'\uFEFFwhere\u00A0c\r\n== 7 -- seven',
    'T.C = 7', '`c` = 7', 'db.`t`.c = 7', '/*+ hint */ 7 = c',
    -- logic
    'c <> 8 AND c != 8 AND c < 8 AND c <= 7 AND c > 6 AND c >= 7 AND 8 > c AND 6 <= c',
    'c = 1 AND c = 2 OR c = 7', 'NOT c = 8', '! c = 8', 'NOT NOT c = 7', 'NULL OR c = 7',
    'NOT (NULL AND c = 8)', '(c = NULL) IS NULL', '(c = NULL) IS UNKNOWN', 'NULL <=> NULL',
    'NOT c <=> NULL', 'c IS DISTINCT FROM NULL', 'c IS NOT DISTINCT FROM 7',
    '(c = 7) IS TRUE', '(c = 8) IS FALSE', 'NULL IS NOT TRUE', '(c = 7) = true',
    'c IN (7, NULL)', '(c NOT IN (8, NULL)) IS NULL', '7 IN (c, 1)', 'c NOT BETWEEN 8 AND 1',
    '(c, 1) IN ((6, 1), (7, 1))', '(c, 1) NOT IN ((7, 2))', '(c, 1) = (7, 1)',
    'struct(c, 1) IN (struct(7, 1))', 'c + 1 IS NOT NULL',
    -- numbers
    'c = 7Y AND c = 7S AND c = 7L AND c = 7BD AND c = 7.0D AND c = 7.00 AND c = 0.7e1',
    'c = 7F AND c > .5 AND c < 7.000000000000000000001 AND c < 1e400',
    'c > -9223372036854775808 AND c < 99999999999999999999', '1.50 = 1.5', '0.1 + 0.2 = 0.3',
    '0.1D + 0.2D <> 0.3D', '1 + 2 * 3 = c', '10 - 2 - 1 = c', '- -c = +7', '- 7 = -c', 'c / 2 = 3.5',
    '-c % 4 = -3', '7.5 % 2 = 1.5', '(c / 0) IS NULL', '(c % 0) IS NULL', '(1.0 / 0.0) IS NULL',
    '2147483647 + 1 = -2147483648', '127Y + 1Y = -128', '2.0 / 3 = 0.666666666667',
    '-9223372036854775808 % -1 = 0', $$'1.5' + c = 8.5$$,
    '(99999999999999999999999999999999999999 + 1) IS NULL',
    -- strings
    $$'a' "b" = 'ab'$$, $$concat(c, 'it\'s') = "7it's"$$, $$'\101\u0042\f' = 'ABf'$$,
    $$length('\0\b\n\r\t\Z\\\%\_') = 11$$, $$'\uD83D\uDE00' = '😀'$$, $$'B' < 'a'$$,
    $$'a ' <> 'a'$$, $$'\uFFFD' < '😀'$$,
    $$'a%c' LIKE 'a\%c' AND 'abc' NOT LIKE 'a\%c' AND 'abc' NOT LIKE 'a\_c'$$,
    $$'東京' LIKE '_京' AND 'abab' LIKE '%ab' AND 'a.c' LIKE 'a.%' AND '' LIKE '%'$$,
    $$'abc' LIKE ANY ('x%', 'a%') AND 'abc' NOT LIKE ALL ('x%', '%y')$$,
    $$c LIKE '7' AND '77' LIKE concat(c, '_')$$,
    -- functions
    $$lower('ÀB') = 'àb' AND upper('ß') = 'SS' AND trim('  a b ') = 'a b'$$,
    $$length('東京') = 2 AND concat('a', c, 'b') = 'a7b' AND 'a' || 'b' = 'ab'$$,
    $$concat('a', NULL) IS NULL AND coalesce(NULL, c, 1) = 7 AND coalesce(NULL) IS NULL$$,
    $$upper('a\0b') = 'A\0B' AND coalesce(NULL, c, 'x') = '7'$$,
    $$coalesce(DATE '2020-01-01', TIMESTAMP '2020-01-01 01:00:00') = TIMESTAMP '2020-01-01 00:00:00'$$,
    $$substr('東京都', 2) = '京都' AND substr('abc', 0, 2) = 'ab' AND substr('abc', -2, 1) = 'b'$$,
    $$substr('abc', 4) = '' AND SUBSTRING('abc', 2, -1) = ''$$,
    $$year('2014-06-03') = 2014 AND month(DATE '2014-06-03') = 6 AND day('2014-06-03 10:00') = 3$$,
    $$to_date('2014-06-03 23:59:59') = DATE '2014-06-03' AND year('June') IS NULL$$,
    $$date_add('2016-02-22', c) = '2016-02-29' AND date_sub('2016-03-01', 366) = '2015-03-01'$$,
    -- casts
    $$CAST(c AS string) = '7' AND CAST(300 AS tinyint) = 44 AND CAST(-1.9 AS int) = -1$$,
    $$CAST(2.5 AS decimal) = 3 AND CAST(-1.005 AS DECIMAL(3, 2)) = -1.01$$,
    $$CAST(10 AS decimal(2,1)) IS NULL AND CAST('1e2' AS int) IS NULL$$,
    $$CAST('2147483648' AS int) IS NULL AND CAST(1e10 AS int) = 2147483647$$,
    $$CAST(' 1d' AS double) = 1 AND CAST('0x1p3' AS double) = 8 AND CAST(c AS boolean)$$,
    $$CAST('NaN' AS double) > 1e400 AND CAST('NaN' AS double) = CAST('NaN' AS float)$$,
    $$CAST(1e7 AS string) = '1.0E7' AND CAST(1234567D AS string) = '1234567.0'$$,
    $$CAST(0.001D AS string) = '0.001' AND CAST(-0.00012D AS string) = '-1.2E-4'$$,
    $$CAST(0.1F AS string) = '0.1' AND CAST(-0D AS string) = '-0.0' AND -0D = 0D$$,
    $$CAST(TIMESTAMP '1969-12-31 23:59:59.120' AS string) = '1969-12-31 23:59:59.12'$$,
    $$CAST(TIMESTAMP '1969-12-31 23:59:59' AS date) = DATE '1969-12-31'$$,
    $$DATE '2020-1-5' = TIMESTAMP '2020-01-05 00:00:00' AND CAST('a' AS binary) = 'a'$$
]) p, pg_temp.try('int', '7', p) t
WHERE (filter, prune) IS DISTINCT FROM ('t', 't');

-- Conversions, and the points on which engines differ.
SELECT type, value, predicate, t.* FROM (VALUES
    ('string', '01', 'c = 1'), ('string', '1.5', 'c = 1'), ('string', '1.5', 'c > 1'),
    ('string', 'abc', 'c <> 1'), ('string', '01', 'c IN (1, 2)'),
    ('string', '01', 'c NOT IN (1, 2)'), ('string', '9007199254740993', 'c = 9007199254740992'),
    ('int', '1', $$c = '01'$$), ('int', '1', $$c = '1.5'$$), ('int', '1', $$c < '1.5'$$),
    ('int', '1', $$c = 'abc'$$), ('int', '1', $$NOT c = 'abc'$$), ('int', '1', $$c <> 'abc'$$),
    ('int', '1', $$c IN ('01', '2')$$), ('int', '1', $$c IN ('1', '2')$$),
    ('int', '1', 'c = 1.5'), ('int', '1', 'c < 1.5'), ('int', 'abc', 'c IS NULL'),
    ('int', '1', '(c = 1.5) IS NULL'),
    ('bigint', '9007199254740993', 'c = 9007199254740992D'),
    ('float', '0.1', 'c = 0.1'), ('double', '-0.0', 'c = 0'), ('double', '-0.0', 'c IN (0D, 1D)'),
    ('decimal(20,0)', '9007199254740993', $$c = '9007199254740992'$$),
    ('decimal(5,2)', '1.5', $$CAST(c AS string) = '1.50'$$),
    ('date', '2020-01-05', $$c = '2020-1-5'$$), ('date', '2020-01-05', $$c = '2020-01-05 10:00:00'$$),
    ('date', '2020-01-05', $$c > '2020'$$), ('date', '2020-01-05', $$c IN ('2020-1-5')$$),
    ('date', '2020-03-01', $$c = '2020-02-30'$$),
    ('date', '2020-01-05', $$c < TIMESTAMP '2020-01-05 00:00:01'$$),
    ('timestamp', '2020-01-05 10:00:00', $$c = '2020-01-05T10:00:00Z'$$),
    ('boolean', 'TRUE', 'c'), ('boolean', 'false', 'NOT c'), ('boolean', 'junk', 'c IS NULL'),
    ('string', 'false', 'CAST(c AS boolean)'), ('string', ' 1', 'CAST(c AS int) = 1'),
    ('char(4)', 'ab  ', $$c = 'ab '$$), ('char(4)', 'ab', $$c IN ('ab ')$$),
    ('char(2)', 'ab', $$c = 'abc'$$), ('varchar(4)', 'ab ', $$c = 'ab'$$),
    ('string', 'abc', $$CAST(c AS varchar(2)) = 'ab'$$),
    ('string', 'it''s', $$c = 'it''s'$$), ('string', 'its', $$c = 'it''s'$$),
    ('string', 'a\b', $$c LIKE 'a\\\\b'$$), ('string', E'a\nb', $$c LIKE 'a_b'$$),
    ('string', 'abc', $$substr(c, -5) = ''$$), ('string', 'a', $$c || '\uD83D\uDE00' < c || '\uFFFD'$$),
    ('int', '0', 'c = 5 IS NULL'), ('int', '1', 'c NOT BETWEEN NULL AND 0'),
    ('int', ' 1', 'c IS NULL'), ('int', '1 ', 'c = 1'), ('date', '2020-01-05x', 'c IS NULL'),
    ('string', NULL, 'c IS NULL'), ('string', NULL, $$c <> 'a'$$),
    ('string', NULL, $$c = '__HIVE_DEFAULT_PARTITION__'$$)
) v (type, value, predicate), pg_temp.try(type, value, predicate) t;

-- What cannot be decided is an error in a filter.  A pruner keeps it, under NOT too.
SELECT p, t.prune, t.filter FROM unnest(ARRAY[
    'v = 1', 'NOT v = 1', 'NOT (c = 7 AND v = 1)', 'c = 7 OR v = 1', 'c = 8 AND v = 1',
    'v IS NULL', '(v = 1) IS NULL', 'v = NULL', 'my_udf(c) = 1', 'db.lower(c) = 1',
    'CASE c WHEN 1 THEN true ELSE false END', 'c IN (SELECT max(x) FROM (t))',
    'NOT EXISTS (SELECT 1)', 'c > ALL (SELECT x FROM t)', $$c NOT RLIKE '^a'$$, 'c & 1 = 1',
    'c DIV 2 = 3', 'current_date > c', 'extract(year FROM c) = 1', $$m['k'].f = 1$$,
    $$c > now() - INTERVAL '1' DAY$$, $$c LIKE 'a' ESCAPE '!'$$, $$c = DATE '2020-01-01'$$,
    $$to_date(c, 'yyyy') IS NULL$$, 't.c = 7 AND u.c = 8',
    $$concat(c, v) = '7a' AND concat(c, w) = '7b'$$, 'interval - 1 = c',
    'CAST(v AS array<struct<a:int>>) IS NULL'
]) p, pg_temp.try('int', '7', p) t;

-- Mistakes are errors everywhere.
SELECT p, t.filter FROM unnest(ARRAY[
    'c =', 'c = 1 AND', 'c = 1 c', 'c = 1; c = 2', '(c = 1', 'c = 1)', 'c IN ()', 'c IN 1',
    'c BETWEEN 1', 'c NOT 1', 'c IS 1', '1 < c < 9', 'WHERE', 'c = 1 && c = 2', 'c = ?',
    $$c = 'a$$, $$c = 'a\$$, '`c = 1', '`` = 1', 'c = 1 /* ', 'c = ‘a’', 'c ≥ 1', 'c = 0x1F', 'c = 1.5x',
    'c = 128Y', 'c = 1.5L', $$c = '\uD800'$$, $$c = DATE '2031-02-30'$$,
    $$c = TIMESTAMP '2031-02-03 24:00:00'$$, 'CAST(c AS text) = 1', 'CAST(c AS decimal(39)) = 1',
    'c', 'NOT c + 1', 'substr(c) = 1', '(c, 1) IN ((1, 2, 3))', 'CASE WHEN true THEN 1',
    $$"c" = '7'$$, $$c = 7 OR lower("c") IN ('7')$$, '"c" IS NULL', '"t"."c" = 7',
    '"c"', $$("c", c) IN (('7', 7))$$
]) p, pg_temp.try('int', '7', p) t;

-- The position counts characters, and psql draws it.
SELECT * FROM prune(make_skew_info('{c}', '{a}'), $$c = '東京' AND "c" = 'a'$$);

-- The metastore's dialect.  test_read.py has the filters that Hive answered.
SELECT create_metastore('filters');
SELECT template AS template FROM make_partition_spec('d', 't', '/t', '{s,n,day}',
    '{varchar(9),int,date}', '{"cols": [{"name": "v", "type": "int"}]}') template \gset
SELECT add_table(:'template', metastore => 'filters');
SELECT add_partitions(partition_spec_agg(make_partition(:'template', v::text[])),
                      metastore => 'filters')
FROM unnest(ARRAY['{a.b,01,2020-01-05}', '{2020-01-05,2,2020-01-06}', '{NULL,NULL,NULL}']) v;
SELECT filter, ARRAY(SELECT coalesce(part_values[1], 'default')
                     FROM list_partitions('d', 't', filter, NULL, 'metastore', 'filters')) AS s
FROM unnest(ARRAY[
    's like "a\.."', 's like "a%"', 's not like ".*-.*"', 's != "a.b"', 's is not null',
    's = 2020-01-05', 'day > 2020-01-05', $$day = date '2020-01-05'$$, 'n == "1"', 'n in (1, 2)',
    'not (n > 1)', 'n = "__HIVE_DEFAULT_PARTITION__"', 'day != "__HIVE_DEFAULT_PARTITION__"',
    'day like "2020.*6"', '(struct(`s`, n)) not in (const struct("a.b", 1), const struct("x", 2))'
]) filter;
\set VERBOSITY terse
SELECT list_partition_names('d', 't', 'day = "2015-02-29"', NULL, 'metastore', 'filters');
SELECT list_partition_names('d', 't', '"a.*" like s', NULL, 'metastore', 'filters');
SELECT list_partition_names('d', 't', 's = "a" "b"', NULL, 'metastore', 'filters');
SELECT list_partition_names('d', 't', 's = "a"', NULL, 'trino', 'filters');
SET client_min_messages = warning;
DROP SCHEMA filters CASCADE;
