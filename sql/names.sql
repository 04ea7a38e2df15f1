SET search_path = public, skewprune;

-- What Hive answered.  It can also be given another default name; we cannot.
CREATE TEMP TABLE line (j jsonb);
\copy line FROM 'test/data/names.jsonl' (FORMAT csv, QUOTE e'\x01', DELIMITER e'\x02')
CREATE TEMP VIEW answer AS
SELECT j->>'function' AS function, j->>'input' AS input, j->>'output' AS output,
       ARRAY(SELECT jsonb_array_elements_text(j->'columns')) AS columns,
       ARRAY(SELECT jsonb_array_elements_text(j->'values')) AS vals
FROM line WHERE NOT j ?| '{default,error}';

SELECT count(*), count(*) FILTER (WHERE escape_path_name(input) = output) AS same
FROM answer WHERE function = 'escapePathName';
SELECT count(*), count(*) FILTER (WHERE make_partition_name(columns, vals) = output) AS same
FROM answer WHERE function IN ('makePartName', 'makeListBucketingDirName');
SELECT count(*), count(*) FILTER (WHERE unescape_path_name(input) = output) AS same
FROM answer WHERE function = 'unescapePathName';

-- We differ for escapes that form UTF-8, and for those without two hex digits.
SELECT to_json(input) AS input, to_json(output) AS hive, to_json(unescape_path_name(input)) AS ours
FROM answer WHERE function = 'unescapePathName' AND unescape_path_name(input) <> output;
SELECT input, unescape_path_name(input)
FROM unnest('{%00, a%00%41, %E6%9D%B1, %C3%28, %C0%AF, %%41, %4}'::text[]) input;
SELECT unescape_path_name('%E6%9D') = U&'\00E6\009D' AS cut_short,
       unescape_path_name('%ED%A0%BD') = U&'\00ED\00A0\00BD' AS surrogate;

-- Faults that other tools have had.
TRUNCATE line;
\copy line FROM 'test/data/field-cases.jsonl' (FORMAT csv, QUOTE e'\x01', DELIMITER e'\x02')
SELECT count(*), count(*) FILTER (WHERE j->>'right' = make_partition_name(
           ARRAY(SELECT jsonb_array_elements_text(j#>'{input,keys}')),
           ARRAY(SELECT jsonb_array_elements_text(j#>'{input,values}')))) AS right
FROM line WHERE j->>'kind' = 'escape';
SELECT count(*), count(*) FILTER (WHERE j->'right' = (
           SELECT jsonb_agg(value) FROM parse_partition_name(j#>>'{input,name}'))) AS right
FROM line WHERE j->>'kind' = 'parse_name';

-- Parsing undoes making, for every character below U+0800.
SELECT count(*) FROM generate_series(1, 2047) code,
     parse_partition_name(make_partition_name('{k}', ARRAY['%' || chr(code) || '41']))
WHERE value = '%' || chr(code) || '41';

\pset null (null)
SELECT escape_path_name(NULL), unescape_path_name(NULL), make_partition_name(NULL, '{1}');
SELECT * FROM parse_partition_name('Dt=1/a%3Ab=x=y/c=/d=__HIVE_DEFAULT_PARTITION__/');
SELECT count(*) FROM parse_partition_name('');
SELECT count(*) FROM parse_partition_name(NULL);

SELECT * FROM parse_partition_name('a=1/b');
SELECT * FROM parse_partition_name('a=1//b=2');
SELECT * FROM parse_partition_name('=1');
SELECT make_partition_name('{a,b}', '{1}');
SELECT make_partition_name('{NULL}', '{1}');
SELECT make_partition_name('{{a},{b}}', '{1,2}');

SELECT count(*) FROM parse_partition_name(repeat('k=v/', 64));
SELECT count(*) FROM parse_partition_name(repeat('k=v/', 65));
SELECT make_partition_name(array_fill('k'::text, '{65}'), array_fill('v'::text, '{65}'));
