-- The views' functions, and what create_views refuses.  test/report/test_views.py has the rest.
SET search_path = skewprune;
SET datestyle = ISO;

-- The views' functions take NULL for anything.  None is strict, which keeps secrets safe.
SELECT view_count(NULL, NULL, NULL, NULL), view_time(NULL, NULL), view_part_values(NULL),
       view_format(NULL, NULL, NULL), view_parameter(NULL, NULL),
       view_location(NULL, NULL, NULL), view_table_count(NULL, NULL, NULL, NULL),
       view_key_types(NULL, NULL, NULL), view_spark_columns(NULL, NULL, NULL);
SELECT view_figure(NULL, NULL, NULL, NULL, NULL), view_is_large_object(NULL),
       view_mask(NULL), view_lower(NULL), view_comment(NULL, NULL), view_query(NULL),
       view_partition_name(NULL), view_parameters(NULL), view_open_format(NULL, NULL),
       view_is_transactional(NULL), view_bucket_count(NULL, NULL), view_bucket_columns(NULL, NULL),
       view_engine_columns(NULL, NULL, NULL, NULL);
SELECT proname FROM pg_proc
WHERE pronamespace = 'skewprune'::regnamespace AND proname LIKE 'view\_%' AND proisstrict;

\pset format unaligned

-- Each of these has a secret, which is masked.
CREATE TEMP TABLE secret AS SELECT unnest(ARRAY[
    $$s3a://ID:SECRET@bucket/t$$,
    $$s3a://ID:12/SECRET+a/b@bucket/t/owner=bob@example.com$$,
    $$s3n://ID:/SECRET@bucket$$,
    $$mongodb://app:SEC@RET@db.example/shop?x=a@b$$,
    $$redis://:SECRET@cache:6379$$,
    $$mysql://app@server:2024#SECRET@db$$,
    $$thrift://a:SECRET@one,thrift://b:SECRET@two$$,
    $$https://SECRET0123456789abcdef@git.example/r$$,
    $$jdbc:postgresql://app:SECRET@db:5432/x$$,
    $$jdbc:oracle:thin:app/SECRET@db.example:1521/x$$,
    $$jdbc:oracle:thin:app/SECRET@//db:1521/x$$,
    $$jdbc:oracle:thin:app/"SEC@RET"@(DESCRIPTION=x)$$,
    $$sqlplus app/SECRET@ORCL$$,
    $$log in as app:SECRET@db.example$$,
    $$dsn=app:SECRET@tcp(db:3306)/x$$,
    $$https://a.blob.example/c?sv=2031&sig=SECRET%2Bx%3D&se=1$$,
    $$https://b/k?X-Amz-Signature=SECRET&X-Amz-Security-Token=SECRET$$,
    $$https://f.example/api?code=SECRET$$,
    $$AccountName=a;AccountKey=SECRET/+==;EndpointSuffix=x$$,
    $$Server=db;Password=two SECRET;User=a$$,
    $$Driver=x;PWD={SEC;}}RET};UID=a$$,
    $$jdbc:mysql://db/x?user=a&password=SEC&RET&ssl=1$$,
    $$fs.azure.account.key.acct.blob.core.windows.net=SECRET$$,
    $$log in with password=SECRET please$$,
    $$password = SECRET$$,
    $$password=not!SECRET$$,
    $$API key: SECRET$$,
    $$the password is SECRET$$,
    $$secret: password: SECRET$$,
    $$Authorization: Basic SECRET$$,
    $$send Bearer SECRET$$,
    $$run --password SECRET -v$$,
    $$PlainLoginModule required username="a" password="SEC \" RET";$$,
    $${"dbPassword": "SECRET", "user": "a"}$$,
    $${"a":"{\"token\":\"SECRET\",\"b\":1}"}$$,
    $${"credentials": {"a": "SEC}", "b": ["RET"]}, "c": 1}$$,
    $${"name": "api_key", "value": "SECRET"}$$,
    $${"url":"s3a:\/\/ID:SECRET@b"}$$,
    $${"c":"x\npassword\u003dSECRET"}$$,
    $$<password>SEC RET</password>$$,
    $$<name>fs.s3a.secret.key</name> <value>SECRET</value>$$,
    $$WHERE `t`.`password` = 'SEC''RET' AND n = 1$$,
    $$OPTIONS (user 'a', password 'SECRET')$$,
    $$OPTIONS ('password' = 'SECRET')$$,
    $$map('token', 'SECRET')$$,
    $$option("password", "SECRET")$$,
    $$SELECT 'SECRET' AS api_key$$,
    $$WHERE token IN ('SECRET')$$,
    $$CREATE USER a IDENTIFIED BY 'SECRET'$$,
    $$query('x password=''SECRET'' y')$$,
    $$query('OPTIONS (\'password\' = \'SEC"RET\')')$$,
    $$s3a://b/t/url=ftp%3A%2F%2Fa%3ASECRET@h/dt=1$$,
    $$s3a://b/t/token=SECRET/dt=1$$,
    $$-----BEGIN RSA PRIVATE KEY----- SECRET -----END RSA PRIVATE KEY----- x$$,
    $$use ghp_SECRET0123456789abcdefghijklmnop$$,
    $$eyJhbGciOiJub25lIn0.eyJTRUNSRVQiOjF9.SECRET$$,
    $$https://hooks.slack.com/services/T0/B0/SECRET$$,
    $${"a":"{\"token\":\"a'b%22SECRET\",\"b\":1}"}$$,
    $$f('OPTIONS (\'password\' = \'a"b%27SECRET\')')$$,
    $$query('f(''password=\''#SECRET\'''')')$$,
    $$user:SECRET@db.example$$,
    $$dbpass=SECRET; rootpw=SECRET; hmac_key=SECRET$$,
    $$conf['password'] = 'SECRET'$$,
    $$source.setPassword("SECRET")$$,
    $$curl -u bob:SECRET https://h/x$$,
    $$SELECT aes_decrypt(unbase64(`t`.`c`), 'SECRET') FROM t$$,
    $$password='SECRET$$]) AS text;
SELECT view_mask(text) FROM secret;

-- It stays hidden in JSON, in a partition's name and in base64.
SELECT text, wrapped FROM secret, LATERAL (VALUES
    (jsonb_build_object('a', text)::text), ('s3a://b/t/k=' || escape_path_name(text))) w (wrapped)
WHERE view_mask(wrapped) ~ 'SEC|RET';
SELECT text FROM secret
WHERE view_mask(translate(encode(convert_to(text || '   ', 'UTF8'), 'base64'), E'\n', '')) <> '***';

-- None of these has one.
SELECT text, view_mask(text) FROM unnest(ARRAY[
    $$wasbs://box@acct.blob.core.windows.net/t$$,
    $$abfss://box@acct.dfs.core.windows.net:443/u/bob@example.com$$,
    $$hdfs://nn:8020/user/bob@example.com/t$$,
    $$hdfs://[::1]:8020/a@b$$,
    $$file:/home/bob@example.com$$,
    $$s3a://b/region=us/bob@example.com$$,
    $$s3a://b/t/ts=2031-03-04 09%3A30%3A00/mail=bob@example.com$$,
    $$ask bob@example.com, or mailto:ann@example.com$$,
    $$owner:ann@example.com$$,
    $$https://host:8443/x?mail=bob@example.com$$,
    $$jdbc:hive2://h:10000/d;principal=hive/_HOST@CORP.EXAMPLE$$,
    $$hive/node.corp@CORP.EXAMPLE$$,
    $$The password is hashed, and the token expires$$,
    $$max_tokens=100, tokenizer=bpe, bypass=1, partition_key=dt$$,
    $$SELECT password, token FROM a JOIN b ON a.token = b.token WHERE password IS NOT NULL$$,
    $$SELECT "password", "token" FROM "t"$$,
    $$struct<password:string,token:bigint>$$,
    $${"name":"password","type":"string"}$$,
    $${"token": null, "columns": ["password", "email"]}$$,
    $$/warehouse/tablespace/external/hive/web.db/events$$,
    $$beeline -u jdbc:hive2://h:10000/d$$,
    $$aes_decrypt(c, key_column)$$,
    $$password=$$,
    $$password=''$$,
    $$$$]) text
WHERE view_mask(text) <> text;

SELECT view_partition_name(name), view_part_values(name)
FROM unnest(ARRAY['token=SECRET/dt=1', 'url=ftp%3A%2F%2Fa%3ASECRET@h/mail=a@b', 'a=x%3A%2F%2Fu%3Ap/b=c@d']) name;
SELECT view_parameters('{"fs.azure.sas.box.acct.blob.example": "SECRET", "sasl.jaas.config": "M password=SECRET;",
                         "s3a://a:SEC@b": "1", "s3a://a:RET@b": "1", "numFiles": "1", "odd": null}');

-- Masking takes linear time, so none of these takes minutes.
SELECT count(view_mask(repeat(piece, 50000) || tail))
FROM unnest(ARRAY['a:', 'a/', '://a:1/', 'password=', 'token:"', 'pwd ', '%25', '\', 'a.', '=a/b.', 'pwd\',
                  '@', '''pwd=', 'bearer,', '"a:', 'pwd={', 'PRIVATE KEY-----', 'http://', 'pwd=a,', 'pwd=\"']) piece,
     unnest(ARRAY['', '@x']) tail;

-- The types of Flink and Trino, as Hive spells them.
SELECT type, (view_engine_columns(jsonb_build_object('flink.schema.0.name', 'c', 'flink.schema.0.data-type', type),
                                  NULL, NULL, NULL))[1] ->> 'type' AS in_hive
FROM unnest(ARRAY[
    'VARCHAR(2147483647) NOT NULL', 'DECIMAL(10, 2)', 'TIMESTAMP(3)', 'TIMESTAMP(3) WITH LOCAL TIME ZONE',
    $$ROW<`a b` INT NOT NULL 'it''s, so', `m` MAP<STRING, ARRAY<BYTES> NOT NULL>>$$,
    'row("a,b" array(varchar(5)),"r" real)', 'row(integer,decimal(4,1))', 'row(', 'map(a', 'ROW<`', 'a)b', '']) type;
SELECT length((view_engine_columns(jsonb_build_object('flink.schema.0.name', 'c', 'flink.schema.0.data-type',
                                                      repeat('array(', 100000)), NULL, NULL, NULL))[1] ->> 'type') > 0;
\pset format aligned

SELECT create_metastore('views_hms');
CREATE SCHEMA views_taken CREATE TABLE partitions ();
SELECT create_views(NULL, 'views_hms');
SELECT create_views('', 'views_hms');
SELECT create_views(repeat('v', 64), 'views_hms');
SELECT create_views('pg_temp', 'views_hms');
SELECT create_views('v', 'pg_temp');
SELECT create_views('v', 'missing');
SELECT create_views('v', 'views_taken');
SELECT create_views('views_taken', 'views_hms');

-- The columns, which programs rely on.
SELECT create_views('views_taken 2', 'views_hms');
\pset format unaligned
SELECT table_name, column_name, udt_name, is_updatable FROM information_schema.columns
WHERE table_schema = 'views_taken 2' ORDER BY table_name, ordinal_position;
SELECT obj_description('"views_taken 2".tables'::regclass);

-- A view as 0.2.0 wrote it is masked when it is made, as from a dump.
CREATE VIEW views_taken.restored AS SELECT 's3a://a:SECRET@b' AS location, view_parameter('a', 'b');
TABLE views_taken.restored;

SET client_min_messages = warning;
DROP SCHEMA views_hms, views_taken, "views_taken 2" CASCADE;
