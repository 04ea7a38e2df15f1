-- Creates a metastore and loads the sample warehouse into it: 11 tables with 318
-- partitions, as Hive 2.3 wrote them.  Run it from the project's root:
--
--     psql -f examples/warehouse.sql [-v metastore=public] [-v hive_version=2.3]

\if :{?metastore}
    \set warehouse_schema :metastore
\else
    \set warehouse_schema public
\endif
\if :{?hive_version}
    \set warehouse_version :hive_version
\else
    \set warehouse_version 2.3
\endif
\set warehouse_quiet :QUIET
\set QUIET on

-- \copy takes no variables, so it finds the tables through search_path.
SELECT current_setting('search_path') AS warehouse_saved_path,
       :'warehouse_version' <> '2.3' AS warehouse_has_catalogs
FROM skewprune.create_metastore(:'warehouse_schema', :'warehouse_version') \gset

\if :{?warehouse_saved_path}
SET search_path = :"warehouse_schema";

\copy "DBS" ("DB_ID", "DESC", "DB_LOCATION_URI", "NAME", "OWNER_NAME", "OWNER_TYPE") FROM 'examples/warehouse/DBS.csv' (FORMAT csv, HEADER, ENCODING 'UTF8')
\copy "DATABASE_PARAMS" ("DB_ID", "PARAM_KEY", "PARAM_VALUE") FROM 'examples/warehouse/DATABASE_PARAMS.csv' (FORMAT csv, HEADER, ENCODING 'UTF8')
\copy "SERDES" ("SERDE_ID", "NAME", "SLIB") FROM 'examples/warehouse/SERDES.csv' (FORMAT csv, HEADER, ENCODING 'UTF8')
\copy "SERDE_PARAMS" ("SERDE_ID", "PARAM_KEY", "PARAM_VALUE") FROM 'examples/warehouse/SERDE_PARAMS.csv' (FORMAT csv, HEADER, ENCODING 'UTF8')
\copy "CDS" ("CD_ID") FROM 'examples/warehouse/CDS.csv' (FORMAT csv, HEADER, ENCODING 'UTF8')
\copy "COLUMNS_V2" ("CD_ID", "COMMENT", "COLUMN_NAME", "TYPE_NAME", "INTEGER_IDX") FROM 'examples/warehouse/COLUMNS_V2.csv' (FORMAT csv, HEADER, ENCODING 'UTF8')
\copy "SDS" ("SD_ID", "CD_ID", "INPUT_FORMAT", "IS_COMPRESSED", "IS_STOREDASSUBDIRECTORIES", "LOCATION", "NUM_BUCKETS", "OUTPUT_FORMAT", "SERDE_ID") FROM 'examples/warehouse/SDS.csv' (FORMAT csv, HEADER, ENCODING 'UTF8')
\copy "SD_PARAMS" ("SD_ID", "PARAM_KEY", "PARAM_VALUE") FROM 'examples/warehouse/SD_PARAMS.csv' (FORMAT csv, HEADER, ENCODING 'UTF8')
\copy "BUCKETING_COLS" ("SD_ID", "BUCKET_COL_NAME", "INTEGER_IDX") FROM 'examples/warehouse/BUCKETING_COLS.csv' (FORMAT csv, HEADER, ENCODING 'UTF8')
\copy "SORT_COLS" ("SD_ID", "COLUMN_NAME", "ORDER", "INTEGER_IDX") FROM 'examples/warehouse/SORT_COLS.csv' (FORMAT csv, HEADER, ENCODING 'UTF8')
\copy "SKEWED_COL_NAMES" ("SD_ID", "SKEWED_COL_NAME", "INTEGER_IDX") FROM 'examples/warehouse/SKEWED_COL_NAMES.csv' (FORMAT csv, HEADER, ENCODING 'UTF8')
\copy "SKEWED_STRING_LIST" ("STRING_LIST_ID") FROM 'examples/warehouse/SKEWED_STRING_LIST.csv' (FORMAT csv, HEADER, ENCODING 'UTF8')
\copy "SKEWED_STRING_LIST_VALUES" ("STRING_LIST_ID", "STRING_LIST_VALUE", "INTEGER_IDX") FROM 'examples/warehouse/SKEWED_STRING_LIST_VALUES.csv' (FORMAT csv, HEADER, ENCODING 'UTF8')
\copy "SKEWED_VALUES" ("SD_ID_OID", "STRING_LIST_ID_EID", "INTEGER_IDX") FROM 'examples/warehouse/SKEWED_VALUES.csv' (FORMAT csv, HEADER, ENCODING 'UTF8')
\copy "SKEWED_COL_VALUE_LOC_MAP" ("SD_ID", "STRING_LIST_ID_KID", "LOCATION") FROM 'examples/warehouse/SKEWED_COL_VALUE_LOC_MAP.csv' (FORMAT csv, HEADER, ENCODING 'UTF8')
\copy "TBLS" ("TBL_ID", "CREATE_TIME", "DB_ID", "LAST_ACCESS_TIME", "OWNER", "RETENTION", "IS_REWRITE_ENABLED", "SD_ID", "TBL_NAME", "TBL_TYPE", "VIEW_EXPANDED_TEXT", "VIEW_ORIGINAL_TEXT") FROM 'examples/warehouse/TBLS.csv' (FORMAT csv, HEADER, ENCODING 'UTF8')
\copy "TABLE_PARAMS" ("TBL_ID", "PARAM_KEY", "PARAM_VALUE") FROM 'examples/warehouse/TABLE_PARAMS.csv' (FORMAT csv, HEADER, ENCODING 'UTF8')
\copy "PARTITION_KEYS" ("TBL_ID", "PKEY_COMMENT", "PKEY_NAME", "PKEY_TYPE", "INTEGER_IDX") FROM 'examples/warehouse/PARTITION_KEYS.csv' (FORMAT csv, HEADER, ENCODING 'UTF8')
\copy "PARTITIONS" ("PART_ID", "CREATE_TIME", "LAST_ACCESS_TIME", "PART_NAME", "SD_ID", "TBL_ID") FROM 'examples/warehouse/PARTITIONS.csv' (FORMAT csv, HEADER, ENCODING 'UTF8')
\copy "PARTITION_KEY_VALS" ("PART_ID", "PART_KEY_VAL", "INTEGER_IDX") FROM 'examples/warehouse/PARTITION_KEY_VALS.csv' (FORMAT csv, HEADER, ENCODING 'UTF8')
\copy "PARTITION_PARAMS" ("PART_ID", "PARAM_KEY", "PARAM_VALUE") FROM 'examples/warehouse/PARTITION_PARAMS.csv' (FORMAT csv, HEADER, ENCODING 'UTF8')
\copy "SEQUENCE_TABLE" ("SEQUENCE_NAME", "NEXT_VAL") FROM 'examples/warehouse/SEQUENCE_TABLE.csv' (FORMAT csv, HEADER, ENCODING 'UTF8')

\if :warehouse_has_catalogs
UPDATE "DBS" SET "CTLG_NAME" = 'hive';
\endif

SELECT set_config('search_path', :'warehouse_saved_path', false) AS warehouse_saved_path \gset
\endif

\set QUIET :warehouse_quiet
\unset warehouse_schema
\unset warehouse_version
\unset warehouse_quiet
\unset warehouse_saved_path
\unset warehouse_has_catalogs
