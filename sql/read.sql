SET search_path = public, skewprune;
\set ECHO none
\set metastore hms
\set hive_version 4.0
\i examples/warehouse.sql
\set ECHO all
\set SHOW_CONTEXT never

-- Finding the metastore.  search_path plays no part.
SELECT count(*) FROM list_tables(metastore => 'hms');
SET search_path = hms, skewprune;
SELECT count(*) FROM list_tables();
SELECT count(*) FROM list_tables(metastore => 'HMS');
SET skewprune.metastore = hms;
BEGIN;
ALTER TABLE "SORT_COLS" RENAME TO gone;
SELECT count(*) FROM list_tables();
ROLLBACK;
BEGIN;
ALTER TABLE "SDS" DROP "LOCATION";
SELECT location FROM list_tables();
ROLLBACK;

-- Tables.
SELECT db_name, table_name, table_type, location, key_names, key_types FROM list_tables();
SELECT table_name, parameters FROM list_tables('LAKE');
SELECT * FROM list_tables('default');
SELECT * FROM list_tables('sea');
SELECT (list_tables('feeds')).table_name;

-- Partitions.
SELECT name, part_values, location FROM list_partitions('Lake', 'EVENTS');
SELECT name, location, storage FROM list_partitions('web', 'us_view');
SELECT name, part_values FROM list_partitions('web', 'typed', 'yr IS NULL OR label = "a/b"');
SELECT * FROM list_partition_names('web', 'events', 'substr(dt, 9) = "30"', 3);
SELECT n, (SELECT count(*) FROM list_partition_names('web', 'events', ' ', n))
FROM unnest('{0, 7, -1, NULL}'::bigint[]) n;
SELECT count(*) FROM list_partitions('web', 'lookup_skewed');

-- Specs.
SELECT kind, root_path, partition_count FROM list_partition_specs('feeds', 'search');
SELECT partition_count FROM list_partition_specs('web', 'events', max_parts => 230, max_spec_size => 100);
SELECT table_name, root_path, key_names, partition_count
FROM unnest('{events, empty, us_view, lookup_skewed}'::text[]) t, spec_info(table_spec('web', t));
SELECT table_name, root_path, key_types, partition_count
FROM unnest('{typed, lookup_skewed}'::text[]) t, spec_info(table_template('web', t));
SELECT partition_count FROM spec_info(table_spec('web', 'events', 'country = "US"'));

-- Mistakes.
SELECT * FROM list_partitions('web', 'nothing');
SELECT * FROM list_partitions('web', 'events ');
SELECT * FROM list_partitions(NULL, 'events');
SELECT table_template('web', NULL);
\set VERBOSITY sqlstate
SELECT * FROM list_partitions('web', 'events', 'clicks = 1');
SELECT * FROM list_partitions('web', 'events', dialect => 'sql');
SELECT * FROM list_partition_specs('web', 'events', max_spec_size => 0);
SELECT * FROM list_partition_specs('web', 'events', max_spec_size => NULL);
\set VERBOSITY default

BEGIN;

-- A database's name is unique only within its catalog.
INSERT INTO "CTLGS" VALUES (2, 'spark', NULL, '/');
UPDATE "DBS" SET "CTLG_NAME" = 'spark', "NAME" = 'web' WHERE "NAME" = 'lake';
SELECT db_name, table_name, location FROM list_tables(catalog_name => 'Spark');
SELECT c, p.catalog_name, count(*)
FROM unnest('{hive, SPARK, NULL}'::text[]) c, list_partitions('web', 'events', catalog_name => c) p
GROUP BY 1, 2 ORDER BY 3, 1;
SELECT count(*) FROM list_tables(catalog_name => 'none');

-- What only newer metastores have.
UPDATE "PARTITIONS" SET "WRITE_ID" = "PART_ID" % 3 - 1 WHERE "TBL_ID" = 2;
UPDATE "SERDES" SET "SERIALIZER_CLASS" = 'a.B', "SERDE_TYPE" = 1;
SELECT name, write_id, (storage -> 'serdeInfo') - '{name, parameters, serializationLib}'::text[] AS serde
FROM list_partitions('web', 'events', catalog_name => 'spark');

-- A key of a type that we do not interpret.
UPDATE "PARTITION_KEYS" SET "PKEY_TYPE" = 'timestamp with local time zone'
WHERE "TBL_ID" = 1 AND "PKEY_NAME" = 'dt';
SELECT key_types, partition_count FROM spec_info(table_spec('web', 'events', 'country = "US"'));

-- A spec remembers that its table is transactional.
INSERT INTO "TABLE_PARAMS" VALUES (1, 'TRANSACTIONAL', 'True');
SELECT t, table_template('web', t)::jsonb -> 'transactional' AS transactional
FROM unnest('{events, typed}'::text[]) t;

SELECT table_spec('feeds', 'search', catalog_name => 'spark');
ROLLBACK;

-- A function that is called again notices what has changed since.
CREATE FUNCTION pg_temp.root() RETURNS text LANGUAGE plpgsql
AS $$BEGIN RETURN (spec_info(table_template('lake', 'events'))).root_path; END$$;
BEGIN;
SELECT pg_temp.root();
ALTER SCHEMA hms RENAME TO moved;
SELECT pg_temp.root();
ROLLBACK;

SET client_min_messages = warning;
DROP SCHEMA hms CASCADE;
