-- Sample partitions, and hand-written SQL that adds them to Hive's tables.

CREATE SCHEMA bench;

-- Fifty countries a day, with statistics that spread over orders of magnitude,
-- created at the 200 a second that Hive manages.
CREATE FUNCTION bench.generate(count int)
RETURNS TABLE (i int, dt text, country text, created int, parameters jsonb)
LANGUAGE sql STABLE AS $$
    SELECT i, to_char(date '2014-06-01' + i / 50, 'YYYY-MM-DD'),
           substr('AEARATAUBEBRCACHCLCNCOCZDEDKEGESFIFRGRHKHUIDIEILINITJPKEKRMXMYNGNLNONZPEPHPLPTRO'
                  'SASESGTHTRTWUKUSVNZA', i % 50 * 2 + 1, 2),
           created,
           jsonb_build_object(
               'COLUMN_STATS_ACCURATE', '{"BASIC_STATS":"true"}',
               'numFiles', (1 + rows / 2500000 + noise % 8)::text,
               'numRows', rows::text,
               'rawDataSize', (rows * (600 + noise % 293))::text,
               'totalSize', (rows * (35 + noise % 41) + noise % 4093)::text,
               'transient_lastDdlTime', created::text)
    FROM (SELECT i, 1700000000 + i / 200 AS created, hashint4(i) & 2147483647 AS noise,
                 1 + exp(13 + 5 * (hashint4(~i)::float8 + hashint4(i + (1 << 30))) / 2 ^ 32)::bigint
                     AS rows
          FROM generate_series(0, count - 1) i OFFSET 0) draws
$$;

CREATE TABLE bench.samples AS SELECT * FROM bench.generate(0);
ALTER TABLE bench.samples ADD PRIMARY KEY (i);

-- Returns the first of so many new ids.
CREATE FUNCTION bench.take_ids(class text, count bigint) RETURNS bigint
LANGUAGE sql AS $$
    INSERT INTO "SEQUENCE_TABLE" AS s
    VALUES ('org.apache.hadoop.hive.metastore.model.' || class, 1 + count)
    ON CONFLICT ("SEQUENCE_NAME") DO UPDATE SET "NEXT_VAL" = s."NEXT_VAL" + count
    RETURNING "NEXT_VAL" - count
$$;

-- Adds the first samples to a table.  If it has neighbours, they take three of
-- every four ids, with partitions that cover the same days.
CREATE PROCEDURE bench.load(target bigint, count int, neighbours bigint[] DEFAULT '{}')
LANGUAGE plpgsql SET work_mem = '256MB' AS $$
DECLARE
    others CONSTANT int := cardinality(neighbours);
    stride CONSTANT int := CASE WHEN others = 0 THEN 1 ELSE 4 END;
    first_partition CONSTANT bigint := bench.take_ids('MPartition', count * stride);
    first_sd CONSTANT bigint := bench.take_ids('MStorageDescriptor', count * stride);
    first_serde CONSTANT bigint := bench.take_ids('MSerDeInfo', count * stride);
BEGIN
    CREATE TEMP TABLE new ON COMMIT DROP AS
    SELECT first_partition + slot AS part_id, first_sd + slot AS sd_id,
           first_serde + slot AS serde_id, tbl_id, t."SD_ID" AS table_sd_id,
           'dt=' || dt || '/country=' || country AS name, dt, country, created, parameters
    FROM generate_series(0, count * stride - 1) slot,
         LATERAL (SELECT slot % stride = 0 AS is_target, slot - slot / stride - 1 AS turn) k,
         LATERAL (SELECT CASE WHEN is_target THEN target ELSE neighbours[turn % others + 1] END,
                         CASE WHEN is_target THEN slot / stride ELSE turn / others * others / 3 END
                 ) place (tbl_id, i)
    JOIN bench.samples USING (i)
    JOIN "TBLS" t ON t."TBL_ID" = tbl_id
    ORDER BY slot;
    ANALYZE new;

    INSERT INTO "SERDES" ("SERDE_ID", "SLIB")
    SELECT serde_id, 'org.apache.hadoop.hive.ql.io.orc.OrcSerde' FROM new;
    INSERT INTO "SERDE_PARAMS" ("SERDE_ID", "PARAM_KEY", "PARAM_VALUE")
    SELECT serde_id, 'serialization.format', '1' FROM new;
    INSERT INTO "SDS" ("SD_ID", "SERDE_ID", "LOCATION", "CD_ID", "INPUT_FORMAT", "OUTPUT_FORMAT",
                       "IS_COMPRESSED", "IS_STOREDASSUBDIRECTORIES", "NUM_BUCKETS")
    SELECT sd_id, serde_id, "LOCATION" || '/' || name, "CD_ID", "INPUT_FORMAT", "OUTPUT_FORMAT",
           "IS_COMPRESSED", "IS_STOREDASSUBDIRECTORIES", "NUM_BUCKETS"
    FROM new JOIN "SDS" ON "SD_ID" = table_sd_id ORDER BY sd_id;
    INSERT INTO "PARTITIONS" ("PART_ID", "CREATE_TIME", "LAST_ACCESS_TIME", "PART_NAME", "SD_ID",
                              "TBL_ID")
    SELECT part_id, created, 0, name, sd_id, tbl_id FROM new;
    INSERT INTO "PARTITION_KEY_VALS" ("PART_ID", "PART_KEY_VAL", "INTEGER_IDX")
    SELECT part_id, value, position
    FROM new, LATERAL (VALUES (dt, 0), (country, 1)) v (value, position);
    INSERT INTO "PARTITION_PARAMS" ("PART_ID", "PARAM_KEY", "PARAM_VALUE")
    SELECT part_id, key, value FROM new, jsonb_each_text(parameters);
END
$$;

-- Skews every partition of a table on (shop, item), with three directories.
-- As in Hive, the values and the map each have string lists of their own.
CREATE PROCEDURE bench.skew(target bigint)
LANGUAGE plpgsql SET work_mem = '256MB' AS $$
DECLARE
    first_list CONSTANT bigint :=
        bench.take_ids('MStringList', 6 * count(*)) FROM "PARTITIONS" WHERE "TBL_ID" = target;
BEGIN
    CREATE TEMP TABLE lists ON COMMIT DROP AS
    SELECT first_list - 1 + row_number() OVER (ORDER BY "SD_ID", in_map, position) AS list_id,
           "SD_ID" AS sd_id, in_map, position, shop, item,
           "LOCATION" || '/shop=' || shop || '/item=' || item AS location
    FROM "PARTITIONS" JOIN "SDS" USING ("SD_ID"),
         (VALUES (0, '1', 'a'), (1, '2', 'b'), (2, '1', 'c')) v (position, shop, item),
         (VALUES (false), (true)) kinds (in_map)
    WHERE "TBL_ID" = target;

    INSERT INTO "SKEWED_COL_NAMES" ("SD_ID", "SKEWED_COL_NAME", "INTEGER_IDX")
    SELECT sd_id, (ARRAY['shop', 'item'])[position + 1], position
    FROM lists WHERE in_map AND position < 2;
    INSERT INTO "SKEWED_STRING_LIST" ("STRING_LIST_ID") SELECT list_id FROM lists;
    INSERT INTO "SKEWED_STRING_LIST_VALUES" ("STRING_LIST_ID", "STRING_LIST_VALUE", "INTEGER_IDX")
    SELECT list_id, v.* FROM lists, LATERAL (VALUES (shop, 0), (item, 1)) v;
    INSERT INTO "SKEWED_VALUES" ("SD_ID_OID", "STRING_LIST_ID_EID", "INTEGER_IDX")
    SELECT sd_id, list_id, position FROM lists WHERE NOT in_map;
    INSERT INTO "SKEWED_COL_VALUE_LOC_MAP" ("SD_ID", "STRING_LIST_ID_KID", "LOCATION")
    SELECT sd_id, list_id, location FROM lists WHERE in_map;
END
$$;
