-- unused_directories, and tables that overlap.  test/hive and test/trino delete what it returns.
SET search_path = skewprune;
SET skewprune.metastore = unused;
\pset format unaligned
\pset tuples_only on
\set SHOW_CONTEXT never
SELECT create_metastore('unused', '4.0');

-- A table, with a key if it is given the locations of partitions.
CREATE PROCEDURE pg_temp.make(name text, root text, locations text[] = NULL, parameters jsonb = '{}',
                              storage jsonb = '{}', db text = 'd') LANGUAGE sql AS $$
    SELECT add_table(make_partition_spec(db, name, '/made/' || name, CASE WHEN locations IS NULL THEN '{}' ELSE '{k}' END::text[],
                                         NULL, '{"cols": [{"name": "c", "type": "int"}]}' || storage));
    SELECT add_partitions(partition_spec_agg(make_partition(table_template(db, name), ARRAY[n::text], l)))
    FROM unnest(locations) WITH ORDINALITY u (l, n) HAVING count(*) > 0;
    UPDATE unused."SDS" SET "LOCATION" = root WHERE "LOCATION" = '/made/' || name;
    INSERT INTO unused."TABLE_PARAMS"
    SELECT (SELECT max("TBL_ID") FROM unused."TBLS"), key, value FROM jsonb_each_text(parameters)
$$;
CREATE TEMP TABLE paths (path text);
CREATE FUNCTION pg_temp.unused(relative text[], root text = 's3a://lake/') RETURNS text LANGUAGE sql AS $$
    DELETE FROM paths;
    INSERT INTO paths SELECT root || unnest(relative);
    SELECT string_agg(substr(directory, length(root) + 1) || ':' || path_count, ' ') FROM unused_directories('paths', root)
$$;

-- The topmost directories that are named or hold a file; never the root, nor a hidden one by itself.
SELECT pg_temp.unused('{f, "", /f, a/, a/f, a/b/f, a/_tmp/f, a-b/f, a0/c/f, a0/c/g, _tmp/x/f, .Trash/f, a0/../f, _k=1/f,
                        __HIVE_DEFAULT_PARTITION__/f, NULL}');
SELECT * FROM unused_directories('paths', 's3a://lake/a');
SELECT * FROM unused_directories('paths', 's3a://other');

-- A view's query, and an access point, may lead to a directory.
BEGIN;
CALL pg_temp.make('alias', 's3a://point-x1-s3alias/by_alias');
CALL pg_temp.make('query', NULL);
UPDATE unused."TBLS" SET "TBL_TYPE" = 'VIRTUAL_VIEW', "VIEW_ORIGINAL_TEXT" = 'SELECT `c` FROM parquet.`s3a://lake/by_view`'
WHERE "TBL_NAME" = 'query';
SELECT pg_temp.unused('{by_alias/f, by_view/f, other/f}');
ROLLBACK;

-- Partitions, tables without keys, and tables that share or nest their locations.
CALL pg_temp.make('days', 's3a://lake/days', '{s3a://lake/days/k=1, s3a://lake/days/k=2/v2, s3a://lake/cold/3}');
CALL pg_temp.make('twin', 's3://lake/days/', '{s3a://lake/days/k=4}');
CALL pg_temp.make('inner', 's3a://lake/days/k=5/flat');
CALL pg_temp.make('borrower', 's3a://lake/borrower', '{s3a://lake/days/k=6}');
CALL pg_temp.make('namesake', 's3a://pond/days');
SELECT pg_temp.unused('{days/, days/f, days/k=1/f, days/k=1/sub/f, days/k=10/f, days/k=2/, days/k=2/v1/f, days/k=2/v2/f,
                        cold/, cold/3/f, cold/4/f, days/k=4/f, days/k=5/, days/k=5/flat/x/f, days/k=6/f, borrower/}');
SELECT table_name, partition_name, detail FROM check_tables() WHERE problem = 'overlapping_table';
SELECT detail FROM check_tables('d', 'inner');

-- Other spellings.  Only those in another bucket, or on a file system, are different places.
CALL pg_temp.make('spelled', '/spelled', ARRAY[
    's3://lake/s/1', 'S3N://LAKE:443/s/2/', 's3a://key:x@lake//s//3//', '/s/4', 's3a://lake/s/./x/../5', 'other://c/s/6',
    's3a://lake/s/a%20b', 's3a://lake/s/c%253Ad', 's3a://lake/s/e f', U&'s3a://lake/s/u\0308', 's3a://lake/glob/2030-*/x',
    's3a://lake/utf/%C3%BC', 'har://s3a-lake/s/7/data.har/k=7', 's3a://pond/s/8', 'hdfs://nn:8020/s/9']);
SELECT pg_temp.unused('{s/1/, s/2/, s/3/, s/4/, s/5/, s/6/, s/a b/, s/c%3Ad/, s/e%20f/, s/ü/, s/Z?rich/, s/*/, glob/2030-01/x/,
                        utf/ü/, s/7/data.har/part-0, s/8/, s/9/, s/x/, s//1/f, s/1/%2E%2E/y/f, s/%00/}');
SELECT pg_temp.unused('{s/1/, s/4/, s/9/}', 'hdfs://nameservice/');

-- Paths elsewhere in the metadata, and in another catalog.
CALL pg_temp.make('skewed', 's3a://lake/skewed', storage => '{"skewedInfo": {"skewedColNames": ["c"], "skewedColValues": [["1"]],
    "skewedColValueLocationMaps": [{"values": ["1"], "location": "s3a://lake/p/skew"}]}}');
CALL pg_temp.make('spark', 's3a://lake/spark-__PLACEHOLDER__', NULL, '{"spark.sql.sources.provider": "csv"}',
                  '{"serdeInfo": {"parameters": {"path": "s3a://lake/p/spark"}}}');
CALL pg_temp.make('tracked', 's3a://lake/p/tracked', '{s3a://lake/p/tracked/k=1}',
                  '{"spark.sql.sources.provider": "orc", "spark.sql.partitionProvider": "catalog"}',
                  '{"serdeInfo": {"parameters": {"path": "s3a://lake/p/tracked/"}}}');
CALL pg_temp.make('untracked', 's3a://lake/p/untracked', '{}', '{"spark.sql.sources.provider": "orc"}');
CALL pg_temp.make('projected', 's3a://lake/p/projected', '{}',
                  '{"projection.enabled": "true", "storage.location.template": "s3://lake/p/template/y=${k}/x"}');
CALL pg_temp.make('ice', 's3a://lake/p/ice', NULL, '{"metadata_location": "s3a://lake/p/meta/metadata/0.json",
    "write.data.path": "s3a://lake/p/data", "avro.schema.url": "/p/avro/a.avsc", "comment": "s3a://lake/p/comment",
    "inputs": "[\"s3a://lake/p/one\",\"s3a://lake/p/two\"]", "registry": "http://registry:8081/", "field.delim": "/"}');
CALL pg_temp.make('far', 's3a://lake/p/far', db => 'e');
INSERT INTO unused."CTLGS" VALUES (2, 'other', NULL, '/other');
UPDATE unused."DBS" SET "CTLG_NAME" = 'other', "DB_LOCATION_URI" = 's3a://lake/p/db', "DB_MANAGED_LOCATION_URI" = 's3a://lake/p/managed'
WHERE "NAME" = 'e';
INSERT INTO unused."FUNCS" SELECT 1, 'a.B', 1, max("DB_ID"), 'f', 1 FROM unused."DBS";
INSERT INTO unused."FUNC_RU" VALUES (1, 1, 's3a://lake/p/jars/f.jar', 0);
INSERT INTO unused."DATABASE_PARAMS"
SELECT max("DB_ID"), 'impala_registered_function_g()', encode('\030\031s3a://lake/p/impala/g.so\000\377', 'base64') FROM unused."DBS";
SELECT pg_temp.unused('{skew/f, spark/k=1/f, tracked/k=1/f, tracked/k=2/f, untracked/k=1/f, projected/k=1/f, template/y=1/x/f,
                        ice/data/f, meta/data/f, data/x/f, avro/a.avsc, comment/f, one/f, two/f, far/x/f, db/, db/gone/f,
                        managed/, jars/f.jar, impala/g.so}', 's3a://lake/p/');

-- Files of the last week may not be registered yet.  A directory that is only named holds none.
BEGIN;
SELECT age, spelling, pg_temp.unused(ARRAY['days/', 'days/' || to_char(current_date - age, spelling)]) IS NULL AS is_kept
FROM (VALUES (0, '"k="YYYY-MM-DD/"c=US/f"'), (-1, 'YYYYMMDD"23/f"'), (7, 'YYYY/MM/DD/"f"'), (3, '"y="YYYY/"m="FMMM/"d="FMDD/"f"'),
             (0, '"k="YYYY-MM/"f"'), (8, '"k="YYYY-MM-DD/"f"'), (-2, '"k="YYYY-MM-DD/"f"'), (0, '"k="YYYY-MM-DD/'),
             (50, '"k="YYYY-MM/"f"')) t (age, spelling);
SELECT pg_temp.unused(ARRAY['new/', 'new/old/f', 'new/' || to_char(current_date, 'YYYYMMDD') || '/f']);
ROLLBACK;

-- Across a mount table any directory may be in use, until the true paths are given.
BEGIN;
CALL pg_temp.make('mounted', 'viewfs://c/data/t', '{viewfs://c/data/t/k=1}');
SELECT pg_temp.unused('{real/k=1/f, real/k=2/f}', 'hdfs://nn/');
CREATE TEMP TABLE mounts (db_name, table_name, path) AS VALUES ('d', 'mounted', 'viewfs://c/data/t/k=1/f');
SELECT * FROM unused_directories('paths', 'hdfs://nn', in_use => 'mounts');
UPDATE mounts SET path = 'hdfs://nn/real/k=1/f';
SELECT * FROM unused_directories('paths', 'hdfs://nn', in_use => 'mounts');
SELECT pg_temp.unused('{data/t/k=1/f, data/t/k=2/f}', 'viewfs://c/');
SET skewprune.metastore = mounted;
SELECT create_metastore('mounted');
SELECT add_table(make_partition_spec('d', 't', 'viewfs://C/data/t/k=1', '{}'));
SELECT pg_temp.unused('{data/t/k=1/f, data/t/k=2/f}', 'viewfs://c/');
ROLLBACK;

-- Tables that may read any file keep everything, until their files are given.
CALL pg_temp.make('links', 's3a://lake/links', storage => '{"inputFormat": "org.apache.hadoop.hive.ql.io.SymlinkTextInputFormat"}');
CALL pg_temp.make('written', 's3a://lake/written', NULL, '{"table_type": "ICEBERG", "current-snapshot-id": "1"}');
CALL pg_temp.make('damaged', NULL);
SELECT pg_temp.unused('{a/f, b/f, c/f}');
SELECT db_name, table_name FROM used_paths() WHERE path IS NULL;
CREATE TEMP TABLE in_use (db_name, table_name, path) AS VALUES ('D', 'links', 's3://lake/a/f'), ('d', 'written', 's3a://lake/b/f');
SELECT * FROM unused_directories('paths', 's3a://lake', in_use => 'in_use');
INSERT INTO in_use VALUES ('d', 'damaged', 'c/f');
SELECT * FROM unused_directories('paths', 's3a://lake', in_use => 'in_use');
UPDATE in_use SET path = NULL WHERE path = 'c/f';
SELECT * FROM unused_directories('paths', 's3a://lake', in_use => 'in_use');

-- A path in quotes is no path, and leaves its table unknown.
BEGIN;
INSERT INTO in_use SELECT db_name, table_name, '"s3a://lake/a/f"' FROM in_use LIMIT 1;
SELECT * FROM unused_directories('paths', 's3a://lake', in_use => 'in_use');
ROLLBACK;

-- A Delta table may be a shallow clone, and a Hudi table bootstrapped.
CALL pg_temp.make('clone', 's3a://lake/clone', NULL, '{"spark.sql.sources.provider": "delta"}');
CALL pg_temp.make('boot', 's3a://lake/boot', NULL, '{"spark.sql.sources.provider": "hudi"}');
SELECT count(*) FROM unused_directories('paths', 's3a://lake', in_use => 'in_use');
INSERT INTO in_use VALUES ('d', 'clone', NULL), ('d', 'boot', NULL);
SELECT * FROM unused_directories('paths', 's3a://lake', in_use => 'in_use');

-- A role that is no superuser can take the candidates from its runs, despite the journal's row security.
CREATE ROLE regress_unused;
GRANT USAGE ON SCHEMA unused, skewprune TO regress_unused;
GRANT ALL ON ALL TABLES IN SCHEMA unused TO regress_unused;
GRANT EXECUTE ON PROCEDURE apply_changes TO regress_unused;
GRANT SELECT ON paths, in_use TO regress_unused;
CALL pg_temp.make('expired', 's3a://lake/expired', '{s3a://lake/expired/k=1}');
SET ROLE regress_unused;
CREATE TEMP TABLE plan AS SELECT * FROM drop_table_changes('d', 'expired');
CALL apply_changes('plan');
CREATE TEMP VIEW dropped AS
SELECT p.location || '/' AS path FROM runs, run_changes(run_id) c, partitions(c.old_spec) p;
SELECT * FROM unused_directories('dropped', 's3a://lake', in_use => 'in_use');
DELETE FROM runs;
RESET ROLE;

-- A role that sees only some of the tables gets no answer.
ALTER TABLE unused."TBLS" ENABLE ROW LEVEL SECURITY;
SET ROLE regress_unused;
SELECT * FROM unused_directories('paths', 's3a://lake');
RESET ROLE;
ALTER TABLE unused."TBLS" RENAME TO all_tables;
CREATE VIEW unused."TBLS" AS SELECT * FROM unused.all_tables WHERE "OWNER" = user;
SELECT * FROM unused_directories('paths', 's3a://lake');

SELECT * FROM unused_directories(NULL, '/');
SELECT * FROM unused_directories('paths', NULL);
SELECT * FROM unused_directories('paths', 's3a://');
SELECT unused_store(path), unused_key(path) FROM unnest('{abfss://c@Account.dfs.core.windows.net/a/../../b, file:///}'::text[]) path;

SET client_min_messages = warning;
DROP SCHEMA unused CASCADE;
DROP OWNED BY regress_unused;
DROP ROLE regress_unused;
