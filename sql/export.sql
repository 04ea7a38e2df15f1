SET search_path = public, skewprune;
\pset format unaligned
\pset tuples_only on

CREATE FUNCTION pg_temp.spec(key_type text, VARIADIC vals text[]) RETURNS partition_spec
RETURN (SELECT partition_spec_agg(make_partition(
            make_partition_spec('web', 't', '/t', '{k}', ARRAY[key_type]), ARRAY[v]))
        FROM unnest(vals) v);

-- One partition with this storage and these parameters.
CREATE FUNCTION pg_temp.one(storage jsonb, parameters jsonb = NULL, location text = '/t/k=1')
RETURNS partition_spec
RETURN (SELECT partition_spec_agg(make_partition(
            make_partition_spec('web', 't', '/t', '{k}'), '{1}', location, parameters, storage)));

--
-- DDL
--

SELECT partition_spec_to_ddl(pg_temp.spec('int', '1', '2', '3'), batch_size => 2);
SELECT partition_spec_to_ddl(pg_temp.spec('int', '1', '2', '3'), 'drop');
SELECT partition_spec_to_ddl(pg_temp.spec('int', '1', '2'), 'set_location');
SELECT count(*) FROM partition_spec_to_ddl(NULL);
SELECT count(*) FROM partition_spec_to_ddl(make_partition_spec('web', 't', '/t', '{k}'));
SELECT partition_spec_to_ddl(pg_temp.spec('int', '1'), 'rename');
SELECT partition_spec_to_ddl(pg_temp.spec('int', '1'), batch_size => 0);

-- Any value or name stays text.
SELECT partition_spec_to_ddl(pg_temp.spec('string',
    'x''); DROP TABLE t; --', 'back\', E'a\tb\nc\x017', '${env:HOME}', '"東京"'), batch_size => 1);
SELECT partition_spec_to_ddl(partition_spec_agg(make_partition(
    make_partition_spec('select', 'a`; b', '/t', '{a b,c}'), '{1,2}', '/it''s')));
SELECT partition_spec_to_ddl(partition_spec_agg(make_partition(
    make_partition_spec('web', '${x}', '/t', '{k}'), '{1}')));

-- What the engines would not take literally.
SELECT partition_spec_to_ddl(pg_temp.spec('int', '01', '02', '3', '4x', '5'), 'drop');
SELECT partition_spec_to_ddl(pg_temp.spec('int', '01', '1'), 'set_location');
SELECT partition_spec_to_ddl(pg_temp.spec('int', '01', '2', '3x'));
SELECT count(*) FROM partition_spec_to_ddl(pg_temp.spec('decimal(6,3)', '2.125', '2.5'));
SELECT count(*) FROM partition_spec_to_ddl(pg_temp.spec('char(3)', 'a', 'abc'));
SELECT partition_spec_to_ddl(pg_temp.spec('date', NULL, '2030-01-02'));
SELECT partition_spec_to_ddl(pg_temp.spec('string', '1.2'), 'drop');

-- The partitions of another system's table are comments.
SELECT partition_spec_to_ddl((pg_temp.spec('int', '1', '2')::jsonb
                              || '{"table_parameters": {"table_type": "DELTA"}}')::partition_spec, 'drop');

-- A drop that is known to delete the files must be asked for by name.
SELECT partition_spec_to_ddl((pg_temp.spec('int', '1')::jsonb
                              || jsonb_build_object('table_parameters', parameters))::partition_spec, action)
FROM unnest(ARRAY['{"comment": "managed"}', '{"EXTERNAL": "TRUE", "external.table.purge": "true"}',
                  '{"EXTERNAL": "TRUE"}']::jsonb[]) parameters,
     unnest('{drop,drop_with_files}'::text[]) action
ORDER BY parameters::text COLLATE "C", action;

-- Spark would erase the buckets, so a table that Spark has marked gets no statement.
SELECT partition_spec_to_ddl((pg_temp.one('{"numBuckets": 4, "bucketCols": ["a"]}')::jsonb
                              || jsonb_build_object('table_parameters', parameters))::partition_spec, 'set_location')
FROM unnest(ARRAY['{"EXTERNAL": "TRUE"}', '{"spark.sql.create.version": "3.5.1"}']::jsonb[]) parameters;

-- Storage that the table does not imply.
CREATE TEMP TABLE mixed AS
SELECT partition_spec_agg(make_partition(make_partition_spec('web', 't', '/t', '{k}'), ARRAY[n::text],
    storage => jsonb_build_object('inputFormat', CASE n WHEN 2 THEN 'Text' ELSE 'Orc' END))) AS spec
FROM generate_series(1, 3) n;
SELECT count(*) FROM mixed, partition_spec_to_ddl(spec);
SELECT count(*) FROM mixed, partition_spec_to_ddl(spec, 'set_location');

CREATE TEMP TABLE skewed AS SELECT pg_temp.one('{
    "cols": [{"name": "a", "type": "string", "comment": "first"}, {"name": "b", "type": "int"}],
    "inputFormat": "In", "outputFormat": "Out", "numBuckets": 4, "bucketCols": ["a"],
    "sortCols": [{"col": "b", "order": 0}], "parameters": {"p": "q"},
    "serdeInfo": {"name": "", "serializationLib": "Lib", "parameters": {"path": "/t/k=1"}},
    "skewedInfo": {"skewedColNames": ["a", "b"], "skewedColValues": [["äb", "1"]],
                   "skewedColValueLocationMaps": [{"values": ["äb", "1"], "location": "/t/k=1/a=äb/b=1"}]},
    "storedAsSubDirectories": true}', '{"numFiles": "1"}') AS spec;
SELECT count(*) FROM skewed, partition_spec_to_ddl(spec);
SELECT partition_spec_to_ddl(spec, 'set_location') FROM skewed;

-- A view's partition has no location.
CREATE TEMP TABLE nowhere AS
SELECT partition_spec_agg(make_partition(make_partition_spec('web', 'v', NULL, '{k}'), '{1}')) AS spec;
SELECT partition_spec_to_ddl(spec) FROM nowhere;
SELECT partition_spec_to_ddl(spec, 'set_location') FROM nowhere;

--
-- Glue
--

SELECT jsonb_pretty(partition_spec_to_glue(spec)) FROM skewed;
SELECT partition_spec_to_glue(spec) FROM nowhere;
SELECT partition_spec_to_glue(pg_temp.spec('int', NULL))->'PartitionInputList'->0->'Values';
SELECT jsonb_array_length(request->'PartitionInputList')
FROM partition_spec_to_glue(pg_temp.spec('int', VARIADIC ARRAY(SELECT generate_series(1, 201)::text))) request;
SELECT count(*) FROM partition_spec_to_glue(NULL);
SELECT count(*) FROM partition_spec_to_glue(make_partition_spec('web', 't', '/t', '{k}'));

-- Faults that other tools have had.
CREATE TEMP TABLE line (j jsonb);
\copy line FROM 'test/data/field-cases.jsonl' (FORMAT csv, QUOTE e'\x01', DELIMITER e'\x02')
SELECT key, coalesce(p->key, p->'StorageDescriptor'->key) = value
FROM line, jsonb_each(j->'right'),
     LATERAL (SELECT partition_spec_to_glue(pg_temp.one('{}', j->'input'->'parameters'))
                     ->'PartitionInputList'->0 AS p) r
WHERE j->'input'->>'export' = 'glue' AND jsonb_typeof(j->'right') = 'object' ORDER BY 1;

-- Each limit: at it, and just past it.
CREATE FUNCTION pg_temp.fits(spec partition_spec) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM partition_spec_to_glue(spec);
    RETURN true;
EXCEPTION WHEN program_limit_exceeded THEN
    RETURN false;
END $$;
SELECT what, array_agg(pg_temp.fits(pg_temp.one(
    format(storage, repeat('x', most - 2 + extra) || 'é')::jsonb)) ORDER BY extra)
FROM (VALUES
    ('column name', 255, '{"cols": [{"name": "%s"}]}'),
    ('column type', 131072, '{"cols": [{"name": "c", "type": "%s"}]}'),
    ('input format', 128, '{"inputFormat": "%s"}'),
    ('output format', 128, '{"outputFormat": "%s"}'),
    ('serde name', 255, '{"serdeInfo": {"name": "%s"}}'),
    ('serde library', 255, '{"serdeInfo": {"serializationLib": "%s"}}'),
    ('parameter key', 255, '{"parameters": {"%s": ""}}'),
    ('parameter value', 512000, '{"serdeInfo": {"parameters": {"p": "%s"}}}')
    ) AS limits (what, most, storage), generate_series(0, 1) extra
GROUP BY what ORDER BY what;
SELECT pg_temp.fits(pg_temp.one('{}', NULL, repeat('x', 2056 + extra))),
       pg_temp.fits(partition_spec_agg(make_partition(
           make_partition_spec('web', 't', '/t', '{k}'), ARRAY[repeat('é', 1024 + extra)], '/t/long')))
FROM generate_series(0, 1) extra GROUP BY extra ORDER BY extra;
SELECT partition_spec_to_glue(pg_temp.one('{}', NULL, repeat('x', 2057)));
SELECT partition_spec_to_glue(pg_temp.one('{"cols": [{"name": "a\nb"}]}'));
SELECT partition_spec_to_glue(pg_temp.one('{}', '{"": "x"}'));

-- A comment is made to fit, between characters, with one warning for each export.
WITH given (export, name, comment) AS (VALUES
    (1, 'full', repeat('x', 253) || 'é'), (1, 'empty', ''), (1, 'tab', E'a\tb'),
    (2, 'lines', E'a\r\nb\x01c'),
    (3, 'long', repeat('x', 256)), (3, 'wide', repeat('x', 252) || '😀'))
SELECT c->'Name' AS name, octet_length(c->>'Comment'), to_json(right(c->>'Comment', 8)) AS ending
FROM (SELECT jsonb_build_object('cols', jsonb_agg(to_jsonb(given) - 'export')) AS storage
      FROM given GROUP BY export ORDER BY export) s,
     partition_spec_to_glue(pg_temp.one(storage)) request,
     jsonb_array_elements(request #> '{PartitionInputList,0,StorageDescriptor,Columns}') c;

-- A request is not made until it is asked for, so this one's fault goes unseen.
CREATE TEMP TABLE late AS SELECT pg_temp.spec('string',
    VARIADIC ARRAY(SELECT generate_series(1, 100)::text) || repeat('x', 1025)) AS spec;
SELECT request->'TableName' FROM late, partition_spec_to_glue(spec) request LIMIT 1;
SELECT pg_temp.fits(spec) FROM late;

-- No exporter takes a transactional table.
CREATE TEMP TABLE acid AS
SELECT (pg_temp.spec('int', '1')::jsonb || '{"transactional": true}')::partition_spec AS spec;
SELECT partition_spec_to_ddl(spec, 'drop') FROM acid;
SELECT partition_spec_to_glue(spec) FROM acid;
SELECT partition_spec_to_thrift(spec) FROM acid;

-- A spec that is built from rows does not show who owns the files, so the metastore decides.
BEGIN;
SELECT create_metastore('owners', '4.0');
SET skewprune.metastore = owners;
SELECT count(add_table(make_partition_spec('d', name, '/d/' || name, '{k}')))
FROM unnest('{managed,external}'::text[]) name;
UPDATE owners."TBLS" SET "TBL_TYPE" = 'MANAGED_TABLE' WHERE "TBL_NAME" = 'managed';
DELETE FROM owners."TABLE_PARAMS" p USING owners."TBLS" t
WHERE t."TBL_ID" = p."TBL_ID" AND "TBL_NAME" = 'managed' AND "PARAM_KEY" = 'EXTERNAL';
SELECT action, partition_spec_to_ddl(
           partition_spec_agg(make_partition(make_partition_spec('d', name, '/d/' || name, '{k}'), '{1}')), action)
FROM unnest('{managed,external,unknown}'::text[]) name, unnest('{drop,drop_with_files}'::text[]) action
GROUP BY name, action ORDER BY name, action COLLATE "C";
ROLLBACK;
