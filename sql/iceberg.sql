-- iceberg_readiness.  test/report/test_iceberg_readiness.py has the tables that engines migrated.
SET search_path = skewprune;
SET skewprune.metastore = leaving;
\pset format unaligned
\set ECHO none
\set metastore leaving
\set hive_version 4.0
\i examples/warehouse.sql
\set ECHO all

-- The sample, as Hive wrote it.
SELECT * FROM iceberg_readiness();
SELECT * FROM iceberg_readiness('WEB', 'Trino');
\set SHOW_CONTEXT never
SELECT * FROM iceberg_readiness(engine => 'flink');
SELECT * FROM iceberg_readiness(engine => NULL);
SELECT * FROM iceberg_readiness('nothing');
SELECT * FROM iceberg_readiness('default', 'flink');

-- A partition has a descriptor only if the previous one had another.
SELECT table_name, count(partition_name), count(storage), min(kind), bool_and(is_hive_table)
FROM iceberg_inputs('web', 'spark', NULL, NULL) WHERE problem IS NULL GROUP BY 1 ORDER BY 1;

-- A table in a database of the caller's choice, with a key if it is given a partition's descriptor.
CREATE FUNCTION pg_temp.make(db text, name text, root text, own jsonb = '{}', parameters jsonb = '{}',
                             partition jsonb = NULL, location text = NULL) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    sd jsonb = '{"cols": [{"name": "c", "type": "int"}], "inputFormat": "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat"}';
    t partition_spec = make_partition_spec(db, name, root, CASE WHEN partition IS NULL THEN '{}' ELSE '{k}' END::text[],
                                           NULL, sd || own);
BEGIN
    PERFORM add_table(t);
    INSERT INTO leaving."TABLE_PARAMS"
    SELECT (SELECT max("TBL_ID") FROM leaving."TBLS"), key, value FROM jsonb_each_text(parameters);
    IF partition IS NOT NULL THEN
        PERFORM add_partitions(partition_spec_agg(make_partition(t, '{1}', location, NULL, sd || partition)));
    END IF;
END $$;
CREATE FUNCTION pg_temp.verdicts(db text, OUT table_name text, OUT spark text, OUT trino text, OUT reason text)
RETURNS SETOF record LANGUAGE sql AS $$
    SELECT table_name, s.verdict, t.verdict, s.reason
    FROM iceberg_readiness(db) s JOIN iceberg_readiness(db, 'trino') t USING (table_name) ORDER BY table_name COLLATE "C"
$$;

-- A partition's column has the first type, and the table's the second.
SELECT count(pg_temp.make('widened', 't' || n, '/widened/' || n, (sd || format('{"cols": [{"name": "c", "type": "%s"}]}', new)::jsonb),
                          partition => sd || format('{"cols": [{"name": "c", "type": "%s"}]}', old)::jsonb))
FROM (VALUES (0, 'smallint', 'bigint'), (1, 'bigint', 'int'), (2, 'int', 'double'), (3, 'varchar(3)', 'varchar(10)'),
             (4, 'varchar(10)', 'varchar(3)'), (5, 'decimal(9,2)', 'decimal(12,2)'), (6, 'decimal(9,2)', 'decimal(12,4)'),
             (7, 'decimal(9,2)', 'decimal(9,4)'), (8, 'struct<a:int>', 'struct<a:int,b:int>'),
             (9, 'struct<a:int>', 'struct<b:int,a:int>')) t (n, old, new),
     jsonb_build_object('inputFormat', 'org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat') sd;
SELECT table_name, spark, trino FROM pg_temp.verdicts('widened');

-- Each sign of subdirectories, or of the ORC files of Hive 1.  Only the tables named "plain" are ready.
SELECT FROM pg_temp.make('signs', 'plain', '/signs/plain') a,
    pg_temp.make('signs', 'flagged', '/signs/flagged') b,
    pg_temp.make('signs', 'mapped', '/signs/mapped', '{"skewedInfo": {"skewedColNames": ["c"], "skewedColValues": [["1"]],
        "skewedColValueLocationMaps": [{"values": ["1"], "location": "/signs/mapped/c=1"}]}}') c,
    pg_temp.make('signs', 'lost_skew', '/signs/lost_skew', '{"storedAsSubDirectories": true,
        "skewedInfo": {"skewedColNames": ["c"], "skewedColValues": [["1"]]}}', partition => '{}') d,
    pg_temp.make('signs', 'around_table', '/signs/outer') e,
    pg_temp.make('elsewhere', 'inner', '/signs/outer/inner') f,
    pg_temp.make('signs', 'around_partition', '/signs/host') g,
    pg_temp.make('signs', 'plain_guest', '/signs/guest', partition => '{}', location => '/signs/host/k=1') h,
    pg_temp.make('signs', 'partition_around_table', '/signs/parted', partition => '{}') i,
    pg_temp.make('signs', 'inside_partition', '/signs/parted/k=1/inner') j,
    pg_temp.make('signs', 'hive_1', '/signs/hive_1', parameters => '{"COLUMN_STATS_ACCURATE": "true"}') k,
    pg_temp.make('signs', 'hive_1_partition', '/signs/hive_1_partition', partition => '{}') l,
    pg_temp.make('signs', 'spark_2', '/signs/spark_2', parameters => '{"spark.sql.create.version": "2.3.4"}') m;
UPDATE leaving."SDS" SET "IS_STOREDASSUBDIRECTORIES" = true WHERE "LOCATION" = '/signs/flagged';
INSERT INTO leaving."PARTITION_PARAMS"
SELECT "PART_ID", 'COLUMN_STATS_ACCURATE', 'false' FROM leaving."PARTITIONS" JOIN leaving."TBLS" USING ("TBL_ID")
WHERE "TBL_NAME" = 'hive_1_partition';
SELECT * FROM pg_temp.verdicts('signs');

-- The tables of other databases count, even where only one database is asked for.
SELECT FROM pg_temp.make('hosts', 'around_partition', '/hosts/a') a,
    pg_temp.make('guests', 'guest', '/guests/guest', partition => '{}', location => '/hosts/a/k=1') b,
    pg_temp.make('hosts', 'shared_root', '/hosts/b', partition => '{}') c,
    pg_temp.make('guests', 'flat', '/hosts/b/') d,
    pg_temp.make('hosts', 'plain', '/hosts/c') e;
SELECT * FROM pg_temp.verdicts('hosts');
SELECT * FROM iceberg_readiness('hosts') EXCEPT SELECT * FROM iceberg_readiness();

-- Parameters that Iceberg ignores, and the files of Spark 2, which Spark 4 cannot write.
SELECT count(add_table(make_partition_spec('t', name, '/t/' || name, '{}', '{}', jsonb_build_object(
           'cols', jsonb_build_array(jsonb_build_object('name', 'c', 'type', type)),
           'inputFormat', 'org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat')), parameters::jsonb))
FROM (VALUES ('by_position', 'int', '{"parquet.column.index.access": "true"}'),
             ('by_name', 'int', '{"parquet.column.index.access": "FALSE"}'),
             ('recursive', 'int', '{"mapred.input.dir.recursive": "true"}'),
             ('spark_2', 'map<int,date>', '{"spark.sql.create.version": "2.4.8"}'),
             ('spark_3', 'map<int,date>', '{"spark.sql.create.version": "3.5.1"}'),
             ('field_names', 'struct<char:int,uniontype:decimal(9,2)>', '{}'),
             ('odd_time', 'int', '{"last_modified_time": "99999999999999999999"}'),
             ('quoted', 'int', '{}')) t (name, type, parameters);

-- Names stay text.
UPDATE leaving."TBLS" SET "TBL_NAME" = 'a''); --`${x}\' WHERE "TBL_NAME" = 'quoted';
SELECT * FROM iceberg_readiness('t');
SELECT statement FROM iceberg_readiness('t', 'trino') WHERE table_name LIKE 'a%';

-- A damaged table stops nothing, and is not ready.
UPDATE leaving."TBLS" SET "SD_ID" = NULL WHERE "TBL_NAME" = 'by_name';
UPDATE leaving."PARTITIONS" SET "SD_ID" = NULL WHERE "PART_NAME" = 'dt=2014-06-03';
SELECT table_name, verdict, reason FROM iceberg_readiness()
WHERE table_name = 'by_name' OR db_name = 'lake';

SET client_min_messages = warning;
DROP SCHEMA leaving CASCADE;
