--
-- Creating a metastore
--

CREATE FUNCTION create_metastore(metastore text, hive_version text DEFAULT '4.0') RETURNS void
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE
    SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
DECLARE
    -- Each table follows those that it refers to.  Under its name stand its
    -- columns, constraints and indexes, with Hive's names in upper case.  A line
    -- that ends in a list of versions holds for those alone.
    layout CONSTANT text := $layout$
CTLGS                                                   [3.1 4.0]
    CTLG_ID bigint primary key
    NAME varchar(256) unique
    DESC varchar(4000)
    LOCATION_URI varchar(4000) not null
    CREATE_TIME bigint                                  [4.0]
DBS
    DB_ID bigint primary key
    DESC varchar(4000)
    DB_LOCATION_URI varchar(4000) not null
    NAME varchar(128)
    OWNER_NAME varchar(128)
    OWNER_TYPE varchar(10)
    CTLG_NAME varchar(256)                              [3.1]
    CTLG_NAME varchar(256) not null default 'hive'      [4.0]
    CREATE_TIME bigint                                  [4.0]
    DB_MANAGED_LOCATION_URI varchar(4000)               [4.0]
    TYPE varchar(32) not null default 'NATIVE'          [4.0]
    DATACONNECTOR_NAME varchar(128)                     [4.0]
    REMOTE_DBNAME varchar(128)                          [4.0]
    unique (NAME)                                       [2.3]
    unique (NAME, CTLG_NAME)                            [3.1 4.0]
    foreign key (CTLG_NAME) references CTLGS (NAME)     [3.1 4.0]
DATABASE_PARAMS
    DB_ID bigint references DBS deferrable
    PARAM_KEY varchar(180)
    PARAM_VALUE varchar(4000)
    primary key (DB_ID, PARAM_KEY)
    index (DB_ID)
SERDES
    SERDE_ID bigint primary key
    NAME varchar(128)
    SLIB varchar(4000)
    DESCRIPTION varchar(4000)                           [3.1 4.0]
    SERIALIZER_CLASS varchar(4000)                      [3.1 4.0]
    DESERIALIZER_CLASS varchar(4000)                    [3.1 4.0]
    SERDE_TYPE integer                                  [3.1 4.0]
SERDE_PARAMS
    SERDE_ID bigint references SERDES deferrable
    PARAM_KEY varchar(256)
    PARAM_VALUE text
    primary key (SERDE_ID, PARAM_KEY)
    index (SERDE_ID)
CDS
    CD_ID bigint primary key
COLUMNS_V2
    CD_ID bigint references CDS deferrable
    COMMENT varchar(4000)
    COLUMN_NAME varchar(767)
    TYPE_NAME text
    INTEGER_IDX integer not null
    primary key (CD_ID, COLUMN_NAME)
SDS
    SD_ID bigint primary key
    INPUT_FORMAT varchar(4000)
    IS_COMPRESSED boolean not null
    LOCATION varchar(4000)
    NUM_BUCKETS bigint not null
    OUTPUT_FORMAT varchar(4000)
    SERDE_ID bigint references SERDES deferrable
    CD_ID bigint references CDS deferrable
    IS_STOREDASSUBDIRECTORIES boolean not null
    index (SERDE_ID)
    index (CD_ID)                                       [4.0]
SD_PARAMS
    SD_ID bigint references SDS deferrable
    PARAM_KEY varchar(256)
    PARAM_VALUE text
    primary key (SD_ID, PARAM_KEY)
    index (SD_ID)
BUCKETING_COLS
    SD_ID bigint references SDS deferrable
    BUCKET_COL_NAME varchar(256)
    INTEGER_IDX bigint
    primary key (SD_ID, INTEGER_IDX)
    index (SD_ID)
SORT_COLS
    SD_ID bigint references SDS deferrable
    COLUMN_NAME varchar(767)
    ORDER bigint not null
    INTEGER_IDX bigint
    primary key (SD_ID, INTEGER_IDX)
    index (SD_ID)
SKEWED_COL_NAMES
    SD_ID bigint references SDS deferrable
    SKEWED_COL_NAME varchar(256)
    INTEGER_IDX bigint
    primary key (SD_ID, INTEGER_IDX)
SKEWED_STRING_LIST
    STRING_LIST_ID bigint primary key
SKEWED_STRING_LIST_VALUES
    STRING_LIST_ID bigint references SKEWED_STRING_LIST deferrable
    STRING_LIST_VALUE varchar(256)
    INTEGER_IDX bigint
    primary key (STRING_LIST_ID, INTEGER_IDX)
SKEWED_VALUES
    SD_ID_OID bigint references SDS deferrable
    STRING_LIST_ID_EID bigint not null references SKEWED_STRING_LIST deferrable
    INTEGER_IDX bigint
    primary key (SD_ID_OID, INTEGER_IDX)
SKEWED_COL_VALUE_LOC_MAP
    SD_ID bigint references SDS deferrable
    STRING_LIST_ID_KID bigint references SKEWED_STRING_LIST deferrable
    LOCATION varchar(4000)
    primary key (SD_ID, STRING_LIST_ID_KID)
TBLS
    TBL_ID bigint primary key
    CREATE_TIME bigint not null
    DB_ID bigint references DBS deferrable
    LAST_ACCESS_TIME bigint not null
    OWNER varchar(767)
    OWNER_TYPE varchar(10)                              [3.1 4.0]
    RETENTION bigint not null
    SD_ID bigint references SDS deferrable
    TBL_NAME varchar(256)
    TBL_TYPE varchar(128)
    VIEW_EXPANDED_TEXT text
    VIEW_ORIGINAL_TEXT text
    IS_REWRITE_ENABLED boolean not null                 [2.3]
    IS_REWRITE_ENABLED boolean not null default false   [3.1 4.0]
    WRITE_ID bigint default 0                           [4.0]
    unique (TBL_NAME, DB_ID)
    index (DB_ID)
    index (SD_ID)
TABLE_PARAMS
    TBL_ID bigint references TBLS deferrable
    PARAM_KEY varchar(256)
    PARAM_VALUE text
    primary key (TBL_ID, PARAM_KEY)
    index (TBL_ID)
PARTITION_KEYS
    TBL_ID bigint references TBLS deferrable
    PKEY_COMMENT varchar(4000)
    PKEY_NAME varchar(128)
    PKEY_TYPE varchar(767) not null
    INTEGER_IDX bigint not null
    primary key (TBL_ID, PKEY_NAME)
    index (TBL_ID)
PARTITIONS
    PART_ID bigint primary key
    CREATE_TIME bigint not null
    LAST_ACCESS_TIME bigint not null
    PART_NAME varchar(767)
    SD_ID bigint references SDS deferrable
    TBL_ID bigint references TBLS deferrable
    WRITE_ID bigint default 0                           [4.0]
    unique (PART_NAME, TBL_ID)                          [2.3 3.1]
    unique (TBL_ID, PART_NAME)                          [4.0]
    index (TBL_ID)                                      [2.3 3.1]
    index (SD_ID)
PARTITION_KEY_VALS
    PART_ID bigint references PARTITIONS deferrable
    PART_KEY_VAL varchar(256)
    INTEGER_IDX bigint
    primary key (PART_ID, INTEGER_IDX)
    index (PART_ID)
PARTITION_PARAMS
    PART_ID bigint references PARTITIONS deferrable
    PARAM_KEY varchar(256)
    PARAM_VALUE varchar(4000)                           [2.3 3.1]
    PARAM_VALUE text                                    [4.0]
    primary key (PART_ID, PARAM_KEY)
    index (PART_ID)
SEQUENCE_TABLE
    SEQUENCE_NAME varchar(255) primary key
    NEXT_VAL bigint not null
VERSION
    VER_ID bigint primary key
    SCHEMA_VERSION varchar(127) not null
    VERSION_COMMENT varchar(255) not null
NOTIFICATION_LOG
    NL_ID bigint primary key
    EVENT_ID bigint not null
    EVENT_TIME integer not null
    EVENT_TYPE varchar(32) not null
    CAT_NAME varchar(256)                               [3.1 4.0]
    DB_NAME varchar(128)
    TBL_NAME varchar(256)
    MESSAGE text
    MESSAGE_FORMAT varchar(16)
    unique (EVENT_ID)                                   [4.0]
NOTIFICATION_SEQUENCE
    NNI_ID bigint primary key
    NEXT_EVENT_ID bigint not null
    check (NNI_ID = 1)                                  [4.0]
$layout$;
    target CONSTANT text := coalesce(metastore, current_setting('skewprune.metastore', true),
                                     'public');
    block text;
    lines text[];
    line text;
    clash text;
BEGIN
    IF hive_version IS NULL OR hive_version NOT IN ('2.3', '3.1', '4.0') THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('unknown Hive version %s', quote_nullable(hive_version)),
            HINT = 'The versions are 2.3, 3.1 and 4.0.';
    END IF;
    IF target = '' OR target::name::text <> target THEN
        RAISE invalid_schema_name USING
            MESSAGE = format('"%s" cannot be the name of a schema', target),
            DETAIL = format('A name has 1 to %s bytes.', current_setting('max_identifier_length'));
    END IF;

    SELECT min(c.relname) INTO clash
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE n.nspname = target
      AND upper(c.relname) IN (SELECT m[1] FROM regexp_matches(layout, '^(\w+)', 'gn') m);
    IF clash IS NOT NULL THEN
        RAISE duplicate_table USING
            MESSAGE = format('schema "%s" already holds tables of a metastore', target),
            DETAIL = format('One of them is "%s".', clash),
            HINT = 'Name another schema.';
    END IF;

    -- IF NOT EXISTS would need the right to create a schema even where there is one.
    IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = target) THEN
        EXECUTE format('CREATE SCHEMA %I', target);
    END IF;

    FOREACH block IN ARRAY regexp_split_to_array(btrim(layout, E'\n'), '\n(?=\w)') LOOP
        CONTINUE WHEN position(hive_version IN substring(block, '^\w+ +\[([0-9. ]+)')) = 0;

        -- Quote Hive's names, and make each line a format that takes the schema.
        lines := ARRAY(
            SELECT replace(regexp_replace(btrim(split_part(l, '[', 1)),
                                          '(?<![''\w])[A-Z]\w*', '"\&"', 'g'),
                           'references ', 'references %1$I.')
            FROM string_to_table(block, E'\n') WITH ORDINALITY AS t (l, n)
            WHERE l !~ '\[' OR position(hive_version IN l) > 0
            ORDER BY n);

        SELECT string_agg(l, ', ' ORDER BY n) INTO line
        FROM unnest(lines[2:]) WITH ORDINALITY AS t (l, n)
        WHERE l NOT LIKE 'index %';
        EXECUTE format('CREATE TABLE %1$I.' || lines[1] || ' (' || line || ')', target);

        FOR line IN SELECT l FROM unnest(lines) l WHERE l LIKE 'index %' LOOP
            EXECUTE format('CREATE INDEX ON %I.%s %s', target, lines[1], substring(line, '\(.*'));
        END LOOP;
    END LOOP;

    EXECUTE format('INSERT INTO %I."VERSION" VALUES (1, $1, $2)', target)
        USING hive_version || '.0', format('Hive release version %s.0', hive_version);
    IF hive_version <> '2.3' THEN
        EXECUTE format($seed$
            INSERT INTO %1$I."CTLGS" VALUES (1, 'hive', 'Default catalog for Hive', 'TBD');
            INSERT INTO %1$I."NOTIFICATION_SEQUENCE" VALUES (1, 1);
            INSERT INTO %1$I."SEQUENCE_TABLE"
                VALUES ('org.apache.hadoop.hive.metastore.model.MNotificationLog', 1)
            $seed$, target);
    END IF;
END
$$;
REVOKE EXECUTE ON FUNCTION create_metastore FROM PUBLIC;
COMMENT ON FUNCTION create_metastore IS 'create the tables of an empty Hive Metastore in a schema';
