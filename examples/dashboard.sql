-- Writes one self-contained HTML page about a metastore.  It changes nothing.
--
--     psql -XqAt -f examples/dashboard.sql > page.html
--
-- These variables may be set with -v NAME=VALUE:
--
--     metastore     its schema or connection; by default that of the views, or else the
--                   setting skewprune.metastore
--     views         the schema of that metastore's views, and of the table "growth".  Without
--                   it the views are created for the moment, which a standby cannot do.
--     catalog       hive by default
--     engine        spark or trino, for the verdicts on Iceberg; spark by default
--     skewed_table  DB.TABLE; by default the one with most list-bucketed partitions
--     query         a WHERE clause for that table; by default its first skewed value

\set ON_ERROR_STOP on
\encoding UTF8
\if :{?metastore} \else \set metastore '' \endif
\if :{?catalog} \else \set catalog hive \endif
\if :{?engine} \else \set engine spark \endif
\if :{?skewed_table} \else \set skewed_table '' \endif
\if :{?query} \else \set query '' \endif

BEGIN;
\if :{?views}
\else
    SELECT 'dashboard_' || pg_catalog.pg_backend_pid() AS views \gset
    SELECT FROM skewprune.create_views(:'views', nullif(:'metastore', '')) \gset
\endif
SET TRANSACTION READ ONLY;
SET LOCAL search_path = pg_catalog, skewprune, pg_temp;
SET LOCAL standard_conforming_strings = on;
SET LOCAL jit = off;
SET LOCAL work_mem = '32MB';

-- The first function call loads the library, which defines the setting.
SELECT view_lower(:'catalog') AS catalog,
       coalesce(has_table_privilege(to_regclass(format('%I.growth', :'views')), 'SELECT'), false) AS has_growth \gset

-- The views read the metastore's tables, or a foreign table of its connection.
SELECT coalesce(nullif(:'metastore', ''), min(coalesce(s.srvname, n.nspname)::text),
                current_setting('skewprune.metastore')) AS metastore
FROM pg_rewrite r
JOIN pg_depend d ON (d.classid, d.objid) = (r.tableoid, r.oid)
JOIN pg_class c ON (d.refclassid, d.refobjid) = (c.tableoid, c.oid) AND c.oid <> r.ev_class
JOIN pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN pg_foreign_table f ON f.ftrelid = c.oid AND c.relname = 'databases_rows'
LEFT JOIN pg_foreign_server s ON s.oid = f.ftserver
WHERE r.ev_class = to_regclass(format('%I.databases', :'views')) \gset

-- Three cards need the right to read Hive's own tables, which a reader of the views may lack.
-- Only a DO block can catch that error.  It cannot see psql's variables or return rows, and a
-- read-only transaction cannot create a table, so settings carry its input and its output.
SELECT FROM set_config('dashboard.input', jsonb_build_object(
    'metastore', :'metastore', 'catalog', :'catalog', 'engine', :'engine',
    'skewed_table', nullif(view_lower(:'skewed_table'), ''), 'query', nullif(:'query', ''),
    'skewed_databases', ARRAY(SELECT DISTINCT db_name FROM :"views".columns
                              WHERE catalog_name = :'catalog'
                                AND (is_skewed OR db_name || '.' || table_name = view_lower(:'skewed_table'))))::text,
    true) \gset
DO $$
DECLARE
    input jsonb := current_setting('dashboard.input');
    metastore text := input ->> 'metastore';
    catalog text := input ->> 'catalog';
BEGIN
    PERFORM set_config('dashboard.output', (
        WITH
        problems AS MATERIALIZED (
            SELECT db_name || '.' || table_name AS label, problem, count(*) AS count,
                   min(ARRAY[coalesce(partition_name, ''), detail]) AS example
            FROM check_tables(NULL, NULL, metastore, catalog)
            GROUP BY 1, 2),

        verdicts AS (
            SELECT db_name || '.' || table_name AS label, verdict, reason
            FROM iceberg_readiness(NULL, input ->> 'engine', metastore, catalog)
            WHERE verdict <> 'not_applicable'),

        skewed AS MATERIALIZED (
            SELECT label, db_name, table_name, coalesce(input ->> 'query', (
                       SELECT format('`%s` = ''%s''', replace(column_name, '`', '``'),
                                     regexp_replace(elements[1], '([\\''])', '\\\1', 'g'))
                       FROM skew_dimensions(table_skew_info(db_name, table_name, NULL, metastore, catalog))
                       LIMIT 1)) AS query
            FROM (SELECT label, db_name, table_name
                  FROM jsonb_array_elements_text(input -> 'skewed_databases') d,
                       table_report(d, metastore, catalog), concat(db_name, '.', table_name) label
                  WHERE coalesce(label = input ->> 'skewed_table', list_bucketed > 0 AND label NOT IN (
                            SELECT label FROM problems WHERE problem IN ('damaged', 'name_mismatch')))
                  ORDER BY list_bucketed DESC, label LIMIT 1) t),

        -- A partition may be read whole for all of its rows, and yet be pruned for the query.
        directories AS (
            SELECT partition_name, dense_rank() OVER (ORDER BY partition_name) AS n,
                   row_number() OVER (PARTITION BY partition_name ORDER BY kind <> 'skewed', place) AS k,
                   CASE WHEN kind = 'skewed' THEN array_to_string(skewed_value, ', ')
                        WHEN kind = 'default' OR count(*) OVER (PARTITION BY partition_name) > 1 THEN 'all others'
                        ELSE 'whole partition' END AS caption,
                   directory, is_read
            FROM (SELECT partition_name, directory, kind, skewed_value, max(ordinality) AS place,
                         bool_or(is_query) AS is_read
                  FROM skewed s, LATERAL (VALUES (NULL, false), (s.query, true)) q (predicate, is_query),
                       prune_table(s.db_name, s.table_name, predicate, metastore, catalog) WITH ORDINALITY
                  GROUP BY 1, 2, 3, 4) d)

        SELECT json_build_object(
            'problems', ARRAY(SELECT p FROM problems p), 'verdicts', ARRAY(SELECT v FROM verdicts v),
            'skewed', ARRAY(SELECT s FROM skewed s), 'read', count(*) FILTER (WHERE is_read), 'of', count(*),
            'directories', array_agg(d) FILTER (WHERE n <= 8 AND k <= 24))::text
        FROM directories d), true);
EXCEPTION WHEN insufficient_privilege THEN
    PERFORM set_config('dashboard.output', '{}', true);
END $$;

WITH
output (o) AS MATERIALIZED (SELECT jsonb_strip_nulls(current_setting('dashboard.output')::jsonb)),
problems AS (
    SELECT p.* FROM output, jsonb_to_recordset(o -> 'problems')
        AS p (label text, problem text, count bigint, example text[])),
verdicts AS (
    SELECT v.* FROM output, jsonb_to_recordset(o -> 'verdicts') AS v (label text, verdict text, reason text)),
skewed AS (
    SELECT s.* FROM output, jsonb_to_recordset(o -> 'skewed') AS s (label text, query text)),
directories AS (
    SELECT d.* FROM output, jsonb_to_recordset(o -> 'directories')
        AS d (partition_name text, n int, k int, caption text, directory text, is_read bool)),

tables AS MATERIALIZED (
    SELECT db_name || '.' || table_name AS label, db_name, table_name, owner, format, location, create_time,
           partition_count, last_date, file_count, total_bytes
    FROM :"views".tables
    WHERE catalog_name = :'catalog' AND table_type IS DISTINCT FROM 'VIRTUAL_VIEW'),

parts AS MATERIALIZED (
    SELECT db_name || '.' || table_name AS label, name, file_count, total_bytes,
           CASE WHEN location ^@ 's3a:' OR location ^@ 's3n:' THEN 's3' || substr(location, 4)
                ELSE location END COLLATE "C" AS location
    FROM :"views".partitions WHERE catalog_name = :'catalog'),

-- A table's own directory has whatever its figures count beyond its partitions.
places AS NOT MATERIALIZED (
    SELECT label, coalesce(rtrim(location, '/'), concat(label, '/', name)) COLLATE "C" AS place, file_count, total_bytes
    FROM (SELECT label, name, location, file_count, total_bytes FROM parts
          UNION ALL
          SELECT label, NULL, regexp_replace(location, '^s3[an]:', 's3:'),
                 file_count - coalesce(files, 0), total_bytes - coalesce(bytes, 0)
          FROM tables LEFT JOIN (SELECT label, sum(file_count) AS files, sum(total_bytes) AS bytes
                                 FROM parts GROUP BY 1) p USING (label)) p),

-- A directory counts once, with the largest figure that is recorded for it.  Among
-- equal figures it counts for the oldest table.
shares AS (
    SELECT label, sum(file_count) AS files, sum(total_bytes) AS bytes
    FROM (SELECT DISTINCT ON (place) label, p.file_count, p.total_bytes
          FROM places p JOIN tables t USING (label)
          ORDER BY place, p.total_bytes DESC NULLS LAST, t.create_time, label) p
    GROUP BY 1),

sized AS MATERIALIZED (SELECT * FROM tables LEFT JOIN shares USING (label)),

owners AS (
    SELECT owner, format, count(*) AS tables, sum(bytes) AS bytes FROM sized GROUP BY 1, 2),

growth AS (
\if :has_growth
    SELECT day, max(total_bytes) AS bytes FROM :"views".growth
    WHERE catalog_name = :'catalog' AND isfinite(day) AND total_bytes >= 0
    GROUP BY 1 ORDER BY 1 DESC LIMIT 366
\else
    SELECT current_date AS day, 0 AS bytes WHERE false
\endif
),

span AS (
    SELECT min(day) AS first, max(day) AS last, max(bytes) AS top,
           (array_agg(bytes ORDER BY day))[1] AS first_bytes,
           (array_agg(bytes ORDER BY day DESC))[1] AS last_bytes
    FROM growth HAVING count(*) > 1 AND max(bytes) > 0),

-- Only the tables with most partitions get a chart.
days AS MATERIALIZED (
    SELECT label, d.*
    FROM (SELECT * FROM sized WHERE last_date IS NOT NULL
          ORDER BY partition_count DESC, bytes DESC NULLS LAST, label LIMIT 20) t,
    LATERAL (SELECT partition_date AS day, count(*) AS count, sum(total_bytes) AS bytes
             FROM :"views".partitions p
             WHERE (catalog_name, p.db_name, p.table_name) = (:'catalog', t.db_name, t.table_name)
               AND partition_date IS NOT NULL
             GROUP BY 1) d),

-- A chart shows the latest stretch of days that has no gap of over two weeks, and more
-- days present than missing.  A stretch of two days counts only if there is no longer one.
stretches AS (
    SELECT label, min(day) AS oldest, max(day) AS last, count(*) AS days
    FROM (SELECT *, count(*) FILTER (WHERE step > 14) OVER (PARTITION BY label ORDER BY day) AS stretch
          FROM (SELECT *, day - lag(day) OVER (PARTITION BY label ORDER BY day) AS step FROM days) d) d
    GROUP BY label, stretch HAVING count(*) > 1 AND 2 * count(*) > max(day) - min(day)),

timelines AS (
    SELECT label, first, last, row_number() OVER (ORDER BY partition_count DESC, label) AS n
    FROM (SELECT DISTINCT ON (label) * FROM stretches ORDER BY label, days > 2 DESC, last DESC) r
    JOIN tables USING (label),
    LATERAL (SELECT min(day) AS first FROM days d
             WHERE d.label = r.label AND day >= greatest(oldest, last - 89)) f
    ORDER BY n LIMIT 4),

bars AS (
    SELECT t.n, i, t.first + i AS day, d.count,
           coalesce(d.bytes / nullif(max(d.bytes) OVER w, 0),
                    d.count::numeric / max(d.count) OVER w) AS share
    FROM timelines t
    CROSS JOIN generate_series(0, t.last - t.first) i
    LEFT JOIN days d ON d.label = t.label AND d.day = t.first + i
    WINDOW w AS (PARTITION BY t.n)),

small_files AS (
    SELECT label, count(*) AS partitions, sum(file_count) AS files,
           round(sum(total_bytes) / sum(file_count)) AS average
    FROM (SELECT DISTINCT ON (location) * FROM parts
          WHERE file_count > 1 AND total_bytes / nullif(file_count, 0) < 32 * 1024 * 1024
          ORDER BY location, label) p
    GROUP BY 1),

verdict_counts AS (
    SELECT verdict, array_position('{ready,unsafe,blocked}', verdict) AS n,
           count(*) AS tables, sum(bytes) AS bytes
    FROM verdicts LEFT JOIN sized USING (label) GROUP BY 1),

-- Each line of the page is its position, a format, and the values for that.  The position
-- begins with the number of the card.  A number among the values gets separators, a
-- number in an array is a size in bytes, and any other value is text.
contents (position, markup, arguments) AS (
    SELECT ARRAY[1]::bigint[], '<div class="caption"><span>%s on %s</span><span><b>%s</b> on %s</span></div>
<div class="chart"><div class="axis note"><span>%s</span><span>%s</span><span>0</span></div>
<svg viewBox="0 0 1000 100" preserveAspectRatio="none"><polygon points="0,100 %7$s 1000,100"/>
<polyline points="%7$s"/></svg></div>',
           jsonb_build_array(ARRAY[first_bytes], first, ARRAY[last_bytes], last, ARRAY[top], ARRAY[top / 2], (
               SELECT string_agg(format('%s,%s', round(1000.0 * (day - first) / (last - first), 1),
                                        round(100 - 100.0 * bytes / top, 1)), ' ' ORDER BY day)
               FROM growth))
    FROM span

    UNION ALL (
    SELECT ARRAY[2, row_number() OVER (ORDER BY bytes DESC, label)],
           '<tr><td>%s<td class="number">%s<td class="number">%s<td class="track"><div style="width: %s%%"></div>',
           jsonb_build_array(label, partition_count, ARRAY[bytes], ceil(100 * bytes / max(bytes) OVER ()))
    FROM sized WHERE bytes > 0 ORDER BY 1 LIMIT 8)

    UNION ALL (
    SELECT ARRAY[3, row_number() OVER (ORDER BY bytes DESC NULLS LAST, owner, format)],
           '<tr><td>%s<td>%s<td class="number">%s<td class="number">%s<td class="track"><div style="width: %s%%"></div>',
           jsonb_build_array(owner, format, tables, ARRAY[bytes],
                             coalesce(ceil(100 * bytes / nullif(max(bytes) OVER (), 0)), 0))
    FROM owners ORDER BY 1 LIMIT 8)

    UNION ALL
    SELECT ARRAY[4, n], '<div class="caption">%s<span class="note">%s to %s, %s missing</span></div>
<svg viewBox="0 0 %s 100" preserveAspectRatio="none">',
           jsonb_build_array(label, first, last,
                             (SELECT count(*) FROM bars b WHERE b.n = t.n AND b.count IS NULL),
                             greatest(last - first + 1, 30))
    FROM timelines t
    UNION ALL
    SELECT ARRAY[4, n, i],
           '<rect class="%s" x="%s" y="%s" width="0.8" height="100"><title>%s: %s partitions</title></rect>',
           jsonb_build_array(CASE WHEN count IS NULL THEN 'gap' ELSE 'day' END, i,
                             coalesce(round(95 - 95 * share), 0), day, coalesce(count, 0))
    FROM bars
    UNION ALL
    SELECT ARRAY[4, n, 90], '</svg>', '[]' FROM timelines

    UNION ALL (
    SELECT ARRAY[5, row_number() OVER (ORDER BY bytes DESC NULLS LAST, label)],
           '<tr><td>%s<td>%s<td class="number">%s<td class="number">%s<td class="number">%s',
           jsonb_build_array(label, owner, last_date, current_date - last_date, ARRAY[bytes])
    FROM sized WHERE last_date < current_date - 7 ORDER BY 1 LIMIT 8)

    UNION ALL (
    SELECT ARRAY[6, row_number() OVER (ORDER BY files DESC, label)],
           '<tr><td>%s<td class="number">%s<td class="number">%s<td class="number">%s',
           jsonb_build_array(label, partitions, files, ARRAY[average])
    FROM small_files ORDER BY 1 LIMIT 8)

    UNION ALL
    SELECT ARRAY[7, 0], '<p>%s where <code>%s</code> reads %s of %s directories.</p><table>',
           jsonb_build_array(label, coalesce(query, 'true'), o -> 'read', o -> 'of')
    FROM skewed, output
    UNION ALL
    SELECT ARRAY[7, n], '<tr><td><code>%s</code><td>',
           jsonb_build_array(coalesce(view_partition_name(partition_name), 'the table'))
    FROM directories WHERE k = 1
    UNION ALL
    SELECT ARRAY[7, n, k], '<span class="chip %s" title="%s">%s</span>',
           jsonb_build_array(CASE WHEN is_read THEN 'read' ELSE 'skipped' END, directory, caption)
    FROM directories

    UNION ALL (
    SELECT ARRAY[8, -run_id],
           '<tr><td>%s<td>%s<td>%s<td><span class="chip %4$s">%4$s</span><td class="number">%s s<td class="number">%s of %s<td class="number">%s',
           jsonb_build_array(to_char(started AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI'),
                             CASE WHEN undo THEN 'undo of ' ELSE '' END || plan_name, role_name, state,
                             ceil(extract(epoch FROM finished - started)),
                             objects_done, objects_total, objects_changed)
    FROM runs WHERE metastore = :'metastore' ORDER BY 1 LIMIT 6)

    UNION ALL
    SELECT ARRAY[9, 0, n], '<div style="flex-grow: %s"><i class="%s"></i><b>%s</b> %2$s <span class="note">%4$s</span></div>',
           jsonb_build_array(tables::text, verdict, tables, ARRAY[bytes])
    FROM verdict_counts
    UNION ALL
    SELECT ARRAY[9, 1], '</div><table>', '[]' WHERE EXISTS (TABLE verdicts)
    UNION ALL
    SELECT ARRAY[9, 1, 1], '<tr><th>Largest that are not ready<th class="number">Size<th>Verdict<th>Reason', '[]'
    WHERE EXISTS (SELECT FROM verdicts WHERE verdict <> 'ready')
    UNION ALL (
    SELECT ARRAY[9, 2, row_number() OVER (ORDER BY bytes DESC NULLS LAST, label)],
           '<tr><td>%s<td class="number">%s<td><span class="chip %3$s">%3$s</span><td class="note">%s',
           jsonb_build_array(label, ARRAY[bytes], verdict, reason)
    FROM verdicts LEFT JOIN sized USING (label) WHERE verdict <> 'ready' ORDER BY 1 LIMIT 8)

    UNION ALL (
    SELECT ARRAY[10, row_number() OVER (ORDER BY count DESC, label, problem)],
           '<tr><td>%s<td><span class="chip unsafe">%s</span><td class="number">%s<td><code>%s</code> <span class="note">%s</span>',
           jsonb_build_array(label, problem, count, view_partition_name(example[1]), example[2])
    FROM problems ORDER BY 1 LIMIT 12)),

-- A card is shown only if it has contents.
cards AS (
    SELECT * FROM (VALUES
    (1, 'wide', 'Growth', '<p>The size that the nightly job recorded.</p>', ''),
    (2, '', 'Tables by size', '<p>From recorded statistics. A shared directory counts for one table.</p>
<table><tr><th>Table<th class="number">Partitions<th class="number">Size<th>', '</table>'),
    (3, '', 'Size by owner and format', '<p>The largest come first.</p>
<table><tr><th>Owner<th>Format<th class="number">Tables<th class="number">Size<th>', '</table>'),
    (4, '', 'Partitions over time', '<p>Size per day, for up to 90 days. Red days have no partition.</p>', ''),
    (5, '', 'Stale tables', '<p>Their latest partition is over a week old. The largest come first.</p>
<table><tr><th>Table<th>Owner<th class="number">Latest<th class="number">Days ago<th class="number">Size', '</table>'),
    (6, '', 'Small files', '<p>Partitions whose files average under 32 MB.</p>
<table><tr><th>Table<th class="number">Partitions<th class="number">Files<th class="number">Average', '</table>'),
    (7, '', 'Directories read and skipped', '', '</table>'),
    (8, 'wide', 'Last runs', '<p>The calls of apply_changes that this role may see.</p>
<table><tr><th>Started (UTC)<th>Plan<th>Role<th>State<th class="number">Took<th class="number">Objects done<th class="number">Changed', '</table>'),
    (9, 'wide', 'Ready for Iceberg', '<p>What %3$s''s migrate would do with each table.</p><div class="verdicts">', '</table>'),
    (10, 'wide', 'Problems', '<p>The most frequent that check_tables found, with an example of each.</p>
<table><tr><th>Table<th>Problem<th class="number">Count<th>Example', '</table>')
    ) c (n, class, title, opening, closing)
    WHERE n IN (SELECT position[1] FROM contents)),

lines (position, markup, arguments) AS (
    SELECT ARRAY[0]::bigint[], $$<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Metastore %1$s</title>
<style>
* { box-sizing: border-box }
body { margin: 0 auto; padding: 28px; max-width: 1280px; background: #f3f5f8; color: #1b2533;
       font: 14px/1.45 Inter, system-ui, sans-serif }
h1 { margin: 0; font-size: 24px }
h2 { margin: 0; font-size: 16px }
p { margin: 2px 0 12px; color: #5d6b7e }
code { font: 12px ui-monospace, monospace; overflow-wrap: anywhere }
main, .totals { display: flex; flex-wrap: wrap; gap: 16px; margin: 16px 0 }
section, .totals div { padding: 16px 20px; background: #fff; border: 1px solid #dfe4ec;
                       border-radius: 10px; min-width: 0 }
section { flex: 1 1 480px; overflow-x: auto }
.wide { flex-basis: 100%% }
.totals div { flex: 1 1 150px; color: #5d6b7e }
.totals b { display: block; font-size: 24px; color: #1b2533 }
table { width: 100%%; border-collapse: collapse }
th { color: #5d6b7e; font-size: 12px; font-weight: 500; text-align: left }
td { border-top: 1px solid #edf0f5 }
td, th { padding: 5px 16px 5px 0 }
td:last-child, th:last-child { padding-right: 0 }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
.track { width: 28%% }
.track div { height: 10px; border-radius: 3px; background: #2f6fd6 }
.caption { display: flex; justify-content: space-between; gap: 12px; margin-top: 10px }
.note { color: #5d6b7e; font-size: 12.5px; overflow-wrap: anywhere }
svg { display: block; margin-top: 3px; width: 100%%; height: 36px; fill: #2f6fd6 }
.gap { fill: #f6b9b0 }
.chart { display: flex; gap: 10px; margin: 12px 0 4px }
.chart svg { height: 130px; min-width: 0; margin: 0; overflow: visible; border-top: 1px solid #edf0f5 }
code + .note { margin-left: 6px }
.axis { display: flex; flex-direction: column; justify-content: space-between; margin: -9px 0;
        text-align: right; white-space: nowrap }
polygon { fill: #e3edfc }
polyline { fill: none; stroke: #2f6fd6; stroke-width: 2; vector-effect: non-scaling-stroke }
.verdicts { display: flex; gap: 3px; margin-bottom: 12px; white-space: nowrap }
.verdicts div { flex-basis: 0 }
.verdicts i { display: block; height: 12px; margin-bottom: 4px; border-radius: 3px; background: var(--bar) }
.verdicts .note { margin: 0 12px 0 4px }
.chip { display: inline-block; margin: 1px 4px 1px 0; padding: 1px 8px; border-radius: 5px;
        font-size: 12.5px }
.read, .running { background: #2f6fd6; color: #fff }
.skipped { background: #edf0f5; color: #6b7889; text-decoration: line-through }
.ready, .done { --bar: #35a06b; background: #dcf3e6; color: #14603a }
.unsafe { --bar: #eba53c; background: #fdeccf; color: #7a4a00; white-space: nowrap }
.blocked, .interrupted { --bar: #d9604f; background: #fbe0dc; color: #8f2618 }
</style></head><body>
<h1>Metastore %1$s</h1><p>Catalog %2$s in database %3$s, as of %4$s UTC</p>
<div class="totals">$$,
           jsonb_build_array(:'metastore', :'catalog', current_database(),
                             to_char(now() AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI'))
    UNION ALL
    SELECT ARRAY[0, n], '<div><b>%s</b>%s</div>', jsonb_build_array(figure, caption)
    FROM (SELECT count(*) AS tables, nullif(sum(partition_count), 0) AS partitions,
                 sum(files) AS files, sum(bytes) AS bytes FROM sized) t,
         LATERAL (VALUES (1, to_jsonb(tables), 'tables'), (2, to_jsonb(partitions), 'partitions'),
                         (3, to_jsonb(files), 'files'), (4, to_jsonb(ARRAY[bytes]), 'of data'),
                         (5, (SELECT to_jsonb(sum(count)) FROM problems), 'problems')) v (n, figure, caption)
    WHERE figure <> '[null]'
    UNION ALL
    SELECT ARRAY[0, 6], '</div><main>', '[]'
    UNION ALL
    SELECT ARRAY[n], '<section class="%s"><h2>%s</h2>' || opening,
           jsonb_build_array(class, title, initcap(:'engine'))
    FROM cards
    UNION ALL
    SELECT position[1] || (0::bigint || position), markup, arguments FROM contents
    UNION ALL
    SELECT ARRAY[n, 1], closing || '</section>', '[]' FROM cards
    UNION ALL
    SELECT ARRAY[11], '</main>' || CASE o WHEN '{}' THEN '<p>Problems, directories and verdicts on Iceberg
are left out: this role may not read the metastore itself.</p>' ELSE '' END || '</body></html>', '[]'
    FROM output)

-- Every value passes through here, so no name can become markup, and no credential is shown.
SELECT format(markup, VARIADIC ARRAY(
    SELECT coalesce(CASE jsonb_typeof(value)
        WHEN 'number' THEN to_char(value::numeric, 'FM999,999,999,999,999,999,999,990')
        WHEN 'array' THEN (
            SELECT to_char(bytes / 1024::numeric ^ unit, CASE unit WHEN 0 THEN 'FM9,990' ELSE 'FM999,999,990.0' END)
                   || ' ' || ('{bytes,kB,MB,GB,TB,PB}'::text[])[unit + 1]
            FROM CAST(value ->> 0 AS numeric) bytes,
                 CAST(least(floor(log(1024, greatest(bytes, 1))), 5) AS int) unit)
        ELSE replace(replace(replace(replace(view_mask(value #>> '{}'),
                 '&', '&amp;'), '<', '&lt;'), '>', '&gt;'), '"', '&quot;') END, '&ndash;')
    FROM jsonb_array_elements(arguments) WITH ORDINALITY AS a (value, n) ORDER BY n))
FROM lines ORDER BY position;

ROLLBACK;
