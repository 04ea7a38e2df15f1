-- One round of a pgbench client.  Each division fails if its count is wrong.
\set day random(0, :days - 1)

SELECT quote_literal(format('dt = "%s"', to_char(date '2014-06-01' + :day, 'YYYY-MM-DD')))
       AS one_day \gset

SELECT 1 / (count(*) = 50)::int
FROM skewprune.list_partition_specs('bench', 'events', :one_day) s, skewprune.partitions(s.spec);

SELECT 1 / (count(name) = 50)::int FROM skewprune.list_partitions('bench', 'skewed', :one_day);

-- A listing that is abandoned part of the way through.
SELECT * FROM skewprune.list_partition_names('bench', 'events') LIMIT 10;

SELECT 1 / (count(*) = 50)::int
FROM skewprune.prune_table('bench', 'skewed', :one_day || ' AND shop = 1 AND item = "a"');

SELECT 1 / (count(*) = 1)::int
FROM skewprune.prune(skewprune.table_skew_info('bench', 'skewed'), 'item = "b" AND shop = ' || :day);
