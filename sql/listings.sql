SET search_path = public, skewprune;
SET DateStyle = ISO;

-- Reads a listing in its format.  "auto", a line at a time, a copy saved on
-- Windows and one from a web page must all give the same rows.
CREATE FUNCTION pg_temp.read(listing text, format text, base text = NULL)
RETURNS TABLE (path text, is_directory boolean, size bigint, modified timestamp)
LANGUAGE plpgsql AS $$
DECLARE
    whole text[] = ARRAY(SELECT r::text FROM read_listing(listing, format, base) r);
BEGIN
    ASSERT whole = ARRAY(SELECT r::text FROM read_listing(listing, 'auto', base) r), 'auto';
    ASSERT whole = ARRAY(SELECT r::text FROM string_to_table(listing, E'\n') line,
                                             read_listing(line, 'auto', base) r), 'by line';
    ASSERT whole = ARRAY(SELECT r::text FROM read_listing(
        U&'\FEFF' || replace(listing, E'\n', E'\r\n \r\n') || E'\r', format, base) r), 'Windows';
    ASSERT NOT EXISTS (
        SELECT FROM string_to_table(listing, E'\n') line
        WHERE NOT EXISTS (SELECT FROM read_listing(line, format) r WHERE r.path LIKE '% %')
          AND ARRAY(SELECT r FROM read_listing(line, format) r) <>
              ARRAY(SELECT r FROM read_listing(replace(line, ' ', U&'\00A0')) r)), 'web page';
    RETURN QUERY SELECT * FROM read_listing(listing, format, base);
END $$;

\set listing `cat examples/listings/hdfs.txt`
SELECT * FROM pg_temp.read(:'listing', 'hdfs', 'hdfs://nn:8020');
\set listing `cat examples/listings/s3.txt`
SELECT * FROM pg_temp.read(:'listing', 's3', 's3a://lake/');
\set listing `cat examples/listings/inventory.csv`
SELECT * FROM pg_temp.read(:'listing', 's3_inventory');
\set listing `cat examples/listings/gsutil.txt`
SELECT * FROM pg_temp.read(:'listing', 'gsutil');
\set listing `cat examples/listings/find.txt`
SELECT * FROM pg_temp.read(:'listing', 'paths', 'file:');

-- hdfs: log lines, no owner, blanks in a group, -h, -e, and a path like a time.
SELECT * FROM pg_temp.read($$
2030-01-02 09:15:00,123 WARN util.NativeCodeLoader: no native library
Found 5 items
-rw-rw-rw-   1     731904 2030-01-02 09:14 s3a://lake/a
drwxrwxrwt   - 1001 Domain Users          0 2030-01-02 09:14 /tmp
-rw-r--r--   3 etl etl    714.8 K 2030-01-02 09:14 /human
-rw-r--r--   3 etl etl RS-6-3-1024k 123456789012345 2030-01-02 09:14 /coded
-rw-r--r--   3 etl K          7 2030-01-02 09:14 t=1 2031-01-01 00:00 x$$, 'hdfs');

-- s3: --human-readable, --summarize, no --recursive, and blanks that belong to a key.
SELECT '[' || path || ']' AS path, is_directory, size FROM pg_temp.read($$
                           PRE dt=1/
2030-01-02 09:13:58    0 Bytes dt=2/
2030-01-02 09:13:58     1 Byte a
2030-01-02 09:13:58    1.5 GiB b
2030-01-02 09:13:58          7 K c
$$ || E'2030-01-02 09:13:58          7  d \n2030-01-02 09:13:58          0 \n' || $$
Total Objects: 5
   Total Size: 1.5 GiB$$, 's3', 's3://lake/wh');

-- Inventories: a header, all versions, other choices of fields, a spreadsheet's copy.
SELECT * FROM pg_temp.read($$
Bucket, Key, VersionId, IsLatest, IsDeleteMarker, Size, LastModifiedDate
"lake","live","3","true","false","5","2030-01-02T09:14:07.250Z","STANDARD"
"lake","old","2","false","false","5","2030-01-01T09:14:07.000Z","STANDARD"
"lake","deleted","1","true","true","","2030-01-02T09:14:07.000Z",""
"lake","a%2Fc%2B%2B%2F"
"bucket","key","5"
"lake","dated","2030-01-02T09:14:07.000Z"
" lake ","zoned"," 5 ","2030-01-02T14:44:07+05:30"
"lake","tagged","0cc175b9c0f1b6a831c399e269772661-2","STANDARD"
"lake","say ""a,b""","5","false"
lake;plain;;TRUE;FALSE;5;2030-01-02 09:14:07
;;;;;;$$, 's3_inventory');
SELECT base, path
FROM unnest('{s3a://, s3a://copy, /mnt/lake/}'::text[]) base, read_listing('"lake","k"', base => base);

CREATE TEMP TABLE line (j jsonb);
\copy line FROM 'test/data/field-cases.jsonl' (FORMAT csv, QUOTE e'\x01', DELIMITER e'\x02')
SELECT path, path = 's3://lake/' || (j->>'right') AS same
FROM line, read_listing(format('"lake","%s"', j->'input'->>'inventory_key'))
WHERE j->'input' ? 'inventory_key';

-- gsutil -l and -lh, pasted.
SELECT * FROM pg_temp.read(E'```text\ngs://lake/wh/:  \ngs://lake/wh/f\t\n' || $$
                                 gs://lake/wh/d=1/
    731904  2030-01-02T09:14:07Z  gs://lake/wh/a:
714.75 KiB  2030-01-02T09:14:07Z  gs://lake/wh/b
       0 B  2030-01-02T09:14:07Z  gs://lake/wh/c
TOTAL: 3 objects, 1463808 bytes (1.4 MiB)$$, 'gsutil');

-- Bare paths, and find -ls.
SELECT * FROM pg_temp.read($$
.
./k=a b/
k=a b/f
a,b/f
sep=1/f
/wh/f
s3://lake/f
   1837      4 drwxr-xr-x   2 etl      etl          4096 Jan  2 09:14 ./k=Z\303\274rich\ 1
   1838      0 lrwxrwxrwx   1 etl      etl             3 Jan  2  2029 ./a\\b -> k=1$$,
    'paths', 'hdfs://nn/base');
SELECT path FROM read_listing('My Data/k=1/f', 'PATHS');

SELECT count(*) FROM unnest(ARRAY[NULL, '', E' \n\n']) listing, read_listing(listing);

-- Later lines are not read until they are needed.
SELECT path FROM read_listing(E'/a\nnot a path') LIMIT 1;

-- A line that cannot be read is never passed over.
SELECT * FROM read_listing(E'/a\r\n\r\nls: Permission denied: user=etl');
SELECT * FROM read_listing('a', 'hdfs');
SELECT * FROM read_listing('2030-01-02 09:14:07 1,024 a');
SELECT * FROM read_listing('/a', 'ftp');
SELECT * FROM read_listing('/a', NULL);
SELECT * FROM read_listing(repeat('/a', 600000));

CREATE FUNCTION pg_temp.problem(line text, format text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    detail text;
BEGIN
    PERFORM FROM read_listing(line, format);
    RETURN 'accepted';
EXCEPTION WHEN invalid_text_representation THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
    RETURN coalesce(nullif(detail, ''), 'refused');
END $$;
SELECT line, pg_temp.problem(line, format), pg_temp.problem(line, 'auto') <> 'accepted' AS auto_too
FROM (VALUES
    ('hdfs', '-rw-r--r--   3 etl etl  5 2030-01-02 09:14'),
    ('hdfs', '-rw-r--r--   3 etl etl  5 2030-02-30 09:14 /a'),
    ('hdfs', '-rw-r--r--   3 etl etl  1,024 2030-01-02 09:14 /a'),
    ('hdfs', '-rw-r--r--   3 etl etl  5 Jan  2 09:14 /a'),
    ('hdfs', 'r--r--   3 etl etl  5 2030-01-02 09:14 /a'),
    ('s3', '2030-01-02 09:14:07 lake'),
    ('s3', '2030-01-02 24:14:07 5 a'),
    ('s3', '2030-01-02 09:14:07 99999999999999999999 a'),
    ('s3', '2030-01-02 09:14:07 9.0 EiB a'),
    ('s3', '2030-01-02 09:14:07 1,5 KiB a'),
    ('s3', '2030-01-02 09:14:07 5'),
    ('s3_inventory', '"lake","a'),
    ('s3_inventory', '"lake",""'),
    ('s3_inventory', 'Key,Size,Bucket'),
    ('s3_inventory', '"lake","100%"'),
    ('s3_inventory', '"lake","a%00"'),
    ('s3_inventory', '"lake","a%FF"'),
    ('s3_inventory', '"lake","a","7.3E+05"'),
    ('s3_inventory', '"lake","a","big","2030-01-02T09:14:07Z"'),
    ('s3_inventory', '"lake","a","5","01/02/2030 09:14"'),
    ('gsutil', '5  2030-01-02T09:14:07Z  lake/a'),
    ('gsutil', 'CommandException: One or more URLs matched no objects.'),
    ('paths', 'find: ''/wh/k=1'': Permission denied'),
    ('paths', E'f\t5\tyesterday\t/a')) AS bad (format, line);

-- What hdfs prints for -C, and the colours of a terminal.
SELECT path FROM read_listing(E'/wh/k=1/f\nhdfs://nn/wh/k=2/f', 'hdfs');
SELECT path, size
FROM read_listing(E'\x1b[32m2030-01-02 09:14:07\x1b[0m  5 wh/\x1b[01;31m\x1b[Kk=1\x1b[m\x1b[K/f');

-- A path keeps its own no-break space, unless the line's other spaces became such.
SELECT path = U&'/k=a\00A0b/f' AS kept
FROM unnest(ARRAY[U&'/k=a\00A0b/f', U&'\00A0 /k=a\00A0b/f',
                  U&'2030-01-02 09:14:07 5 /k=a\00A0b/f']) line, read_listing(line);
SELECT pg_temp.problem(replace(line, ' ', U&'\00A0'), 'auto')
FROM unnest(ARRAY['-rw-r--r--   3 etl etl  5 2030-01-02 09:14 /k=a b/f',
                  '2030-01-02 09:14:07  5 k=a b/f',
                  'ls: Permission denied: /k=a']) line;
