--
-- Making and reading specs
--
SET search_path = public, skewprune;
SET timezone = 'UTC';
SET datestyle = 'ISO';

CREATE TEMP TABLE clicks AS
SELECT make_partition_spec('Web', 'Clicks', 's3://lake/clicks', '{DT,country}', '{DATE,string}',
                           '{"inputFormat": "orc"}') AS template;

-- A template has an identity in lower case, and no partitions.
SELECT i.* FROM clicks, spec_info(template) i;
SELECT count(*) FROM clicks, partitions(template);
SELECT * FROM spec_info(make_partition_spec('d', 'view', NULL, '{}', catalog_name => 'Spark'));

-- A partition takes from its template whatever it is not given.
\x on
SELECT p.* FROM clicks, make_partition(template, '{2014-06-01,a/b}') p;
\x off
SELECT location, parameters, storage
FROM clicks, make_partition(template, '{2014-06-01,US}', '/cold/x', '{"n": 1, "m": null}',
                            '{"inputFormat": "text"}');
SELECT name, part_values
FROM clicks, unnest(ARRAY[NULL, '', '__HIVE_DEFAULT_PARTITION__']) v,
     make_partition(template, ARRAY['2014-06-01', v]);

-- It does not take the table's skew directories, and its serde path is its own.
SELECT storage
FROM make_partition(make_partition_spec('d', 't', '/t/', '{k}', storage =>
    '{"serdeInfo": {"parameters": {"path": "/t/"}},
      "skewedInfo": {"skewedColValueLocationMaps": [{"values": ["1"], "location": "/x/a=1"}]}}'),
    '{1}');

-- The template may change from row to row.
SELECT (make_partition(make_partition_spec('d', t, '/' || t, '{k}'), '{1}')).location
FROM unnest('{a,a,b,a}'::text[]) t;

-- The aggregate sorts by bytes, counts repeats once and skips nulls.
CREATE TEMP TABLE built AS
SELECT partition_spec_agg(CASE WHEN c <> '-' THEN make_partition(template, ARRAY[d, c]) END) AS spec
FROM clicks, unnest('{2014-06-02,2014-06-01}'::text[]) d, unnest('{uk,US,-,US,NULL,é}'::text[]) c;
SELECT i.* FROM built, spec_info(spec) i;
SELECT partition_names(spec) FROM built;
SELECT partition_spec_agg(NULL) IS NULL AS of_nulls,
       partition_spec_agg(NULL) FILTER (WHERE false) IS NULL AS of_nothing;
SELECT c, (spec_info(partition_spec_agg(make_partition(template, ARRAY['2014-06-01', c]))
                     OVER (ORDER BY n))).partition_count
FROM clicks, unnest('{b,a,b,c}'::text[]) WITH ORDINALITY u (c, n);

-- Filters
SELECT name, location FROM built, partitions(spec, $$dt > '2014-6-1' AND country < 'é'$$);
SELECT predicate, (SELECT count(*) FROM partition_names(spec, predicate))
FROM built, unnest(ARRAY[NULL, ' ', 'true', '1 = 2', 'country IS NULL', 'day(DT) = 1']) predicate;
SELECT partition_names(spec, 'clicks > 1') FROM built;

-- A spec serves as a template, with the descriptor that most partitions have.
SELECT (make_partition(partition_spec_agg(make_partition(template, ARRAY['2014-06-01', c],
            storage => jsonb_build_object('inputFormat', f))), '{2015-01-01,FR}')).storage
FROM clicks, (VALUES ('a', 'text'), ('b', 'avro'), ('c', 'avro')) v (c, f);

-- The aggregate's root, for the partitions (1, a) and (1, b).
SELECT a, b, root_path, kind
FROM (VALUES ('/t/x=1/y=a', '/t/x=1/y=b'), ('/t/1/a', '/t/1/b/'), ('/t/X=1/Y=a', '/t/X=1/Y=%62'),
             ('/t/x=1/y=a/run', '/t/x=1/other'), ('/1/t/1/a', '/1/t/1/b'), ('/t/a/1', '/t/b/1'),
             ('/t', '/t/x=1/y=b'), ('/t/same', '/t/same'), ('/wh/t1/x=1/y=a', '/wh/t10/x=1/y=b'),
             ('/p/q', '/r/s'), ('file:/p', 'file:/q'), ('file:///p', 'file:///q'),
             ('s3://1/p', 's3://1/q'), ('s3://m/t', 's3://n/t'), ('s3://m/t', 'gs://m/t'),
             ('p', 'q'), ('/t/x=1/y=a', NULL), (NULL, NULL)) l (a, b),
     LATERAL (SELECT partition_spec_agg(make_partition(make_partition_spec('d', 't', NULL, '{x,y}'),
                                                       ARRAY['1', y], location)) AS spec
              FROM (VALUES ('a', a), ('b', b)) p (y, location)) s,
     spec_info(spec);

-- Rows written by hand.  Names ignore case, and times count whole seconds.
SELECT name, key_types, create_time, last_access_time, write_id, parameters, storage
FROM partitions((SELECT partition_spec_agg(p) FROM (VALUES
    ((NULL, 'D', 't', NULL, '{K}', '{ARRAY<int>}', '{1}', NULL, '2014-06-01 12:00:00.9',
      '1969-12-31 23:59:58.5', 0, NULL, 'null')::hive_partition),
    (('HIVE', 'd', 'T', 'k=%32', '{k}', '{array<int>}', '{2}', NULL, 'epoch', NULL, -1, '{}',
      NULL)::hive_partition)) v (p)));

-- Splitting: shared specs first, then the partitions outside the root or alone in their storage.
CREATE TEMP TABLE mixed AS SELECT '{"version": 1, "db_name": "d", "table_name": "t",
    "key_names": ["k"], "root_path": "/t", "descriptors": [{"numBuckets": 1}, {"numBuckets": 2}, {}],
    "partitions": [{"values": ["a"], "location": "/t2/k=a"}, {"values": ["b"], "descriptor": 2},
                   {"values": ["c"]}, {"values": ["d"], "descriptor": 1}, {"values": ["e"]},
                   {"values": ["f"], "descriptor": 1}, {"values": ["g"], "location": null},
                   {"values": ["h"], "location": "/t"}]}'::partition_spec AS spec;
SELECT kind, root_path, partition_count, ARRAY(SELECT partition_names(s.spec))
FROM mixed, split_spec(mixed.spec) s;
SELECT kind, ARRAY(SELECT partition_names(s.spec)) FROM mixed, split_spec(mixed.spec, 2) s;
SELECT count(*) FROM clicks, split_spec(template);

-- The list of a view's partition is no larger than its row.
SELECT kind, pg_column_size(s.spec) <= pg_column_size(p) AS is_small, name
FROM split_spec('{"version": 1, "db_name": "d", "table_name": "v", "key_names": ["k"], "table_descriptor": 0,
                  "descriptors": [{"cols": [{"name": "user_id", "type": "bigint", "comment": "who clicked, if known"}],
                                   "inputFormat": null, "outputFormat": null, "numBuckets": -1, "sortCols": []}],
                  "partitions": [{"values": ["1"], "descriptor": null}]}') s, partitions(s.spec) p;

-- Nor is a short list of a table that has grown wide.  A longer one has room for the table's storage.
SELECT max_spec_size, kind, partition_count,
       pg_column_size(spec) <= (SELECT sum(pg_column_size(p)) FROM partitions(spec) p) AS is_small,
       jsonb_array_length((make_partition(spec, '{new}')).storage -> 'cols') AS columns
FROM (VALUES (1), (100)) m (max_spec_size), split_spec(jsonb_build_object(
    'version', 1, 'db_name', 'd', 'table_name', 't', 'key_names', '{k}'::text[], 'table_descriptor', 1,
    'descriptors', (SELECT jsonb_build_array('{"cols": []}'::jsonb, jsonb_build_object(
                        'cols', jsonb_agg(jsonb_build_object('name', md5(i::text)))))
                    FROM generate_series(1, 100) i),
    'partitions', (SELECT jsonb_agg(jsonb_build_object('values', ARRAY[i]))
                   FROM generate_series(1, 100) i))::partition_spec, max_spec_size)
GROUP BY 1, 2, 3, 4, 5 ORDER BY 1;

-- A partition that is alone in its storage goes into a list, unless it is the only one.
SELECT n, s.kind, partition_count, (spec_info(s.spec::text::partition_spec)).kind AS from_text,
       (spec_info(retarget(s.spec, 'a', 'b'))).kind AS retargeted
FROM clicks, (VALUES (1), (3)) v (n),
     split_spec((SELECT partition_spec_agg(make_partition(template, ARRAY['2014-06-01', i::text],
                                                          storage => jsonb_build_object('numBuckets', i / 3)))
                 FROM generate_series(1, n) i)) s;

-- Without a root, each directory is split on its own.
SELECT kind, root_path, partition_count
FROM split_spec((SELECT partition_spec_agg(make_partition(template, ARRAY['2014-06-01', i::text],
                                                          format('s3://b%s/t/2014-06-01/%s', i / 2, i)))
                 FROM clicks, generate_series(0, 4) i));

-- A null spec gives null, or no rows.
SELECT make_partition(NULL, '{1}') IS NULL AS partition, spec_info(NULL) IS NULL AS info,
       (SELECT count(*) FROM partitions(NULL)) AS partitions,
       (SELECT count(*) FROM partition_names(NULL)) AS names,
       (SELECT count(*) FROM split_spec(NULL)) AS specs;

-- Mistakes
SELECT make_partition_spec(NULL, 't', '/t', '{k}');
SELECT make_partition_spec('d', '', '/t', '{k}');
SELECT make_partition_spec('d', 't', '/t', NULL);
SELECT make_partition_spec('d', 't', '/t', '{k,NULL}');
SELECT make_partition_spec('d', 't', '/t', '{k,K}');
SELECT make_partition_spec('d', 't', '/t', '{{a},{b}}');
SELECT make_partition_spec('d', 't', '/t', '{a,b}', '{int}');
SELECT make_partition_spec('d', 't', '/t', '{k}', '{text}');
SELECT make_partition_spec('d', 't', '/t', '{k}', storage => '{"format": "orc"}');
SELECT make_partition(template, '{1}') FROM clicks;
SELECT make_partition(template, NULL) FROM clicks;
SELECT make_partition(template, '{1,2}', parameters => '{"a": {}}') FROM clicks;
SELECT make_partition(make_partition_spec('d', 't', '/t', '{}'), '{}');
SELECT partition_spec_agg(make_partition(make_partition_spec('d', t, '/t', '{k}'), ARRAY[t]))
FROM unnest('{a,b}'::text[]) t;
SELECT partition_spec_agg(make_partition(make_partition_spec('d', 't', '/t', '{k}', ARRAY[t]), ARRAY[t]))
FROM unnest('{int,string}'::text[]) t;
SELECT partition_spec_agg(make_partition(template, '{1,2}', l)) FROM clicks, unnest('{/a,/b}'::text[]) l;
SELECT partition_spec_agg(make_partition(template, '{1,2}', parameters => jsonb_build_object('n', n)))
FROM clicks, generate_series(1, 2) n;
SELECT partition_spec_agg(('hive', 'd', 't', 'k=1', '{k}', NULL, '{1,2}', NULL, NULL, NULL, NULL, NULL, NULL));
SELECT partition_spec_agg(('hive', 'd', 't', 'k=1', '{k}', NULL, '{1}', NULL, 'infinity', NULL, NULL, NULL, NULL));
SELECT s.* FROM built, split_spec(spec, 0) s;
SELECT s.* FROM built, split_spec(spec, NULL) s;

-- Limits
SELECT cardinality((make_partition(make_partition_spec('d', 't', '/t', keys), keys)).part_values)
FROM (SELECT array_agg('k' || i) FROM generate_series(1, 64) i) k (keys);
SELECT make_partition_spec('d', 't', '/t', array_agg('k' || i)) FROM generate_series(1, 65) i;
\echo :LAST_ERROR_SQLSTATE
\set VERBOSITY sqlstate
SELECT make_partition_spec('d', 't', '/t', ARRAY[repeat('k', 1001)]);
SELECT partition_spec_agg(make_partition(template, '{1,2}', parameters =>
    (SELECT jsonb_object_agg(i, '') FROM generate_series(0, 100000) i))) FROM clicks;
