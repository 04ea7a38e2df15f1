-- Upgrades skewprune from 0.2.0 to 0.3.0.

\echo Use "ALTER EXTENSION skewprune UPDATE" to load this file. \quit

--
-- Plans and runs
--

ALTER TYPE catalog_change ADD ATTRIBUTE metastore text CASCADE;

-- It now looks in the metastore for partitions that a DROP would take along.
ALTER FUNCTION change_to_ddl STABLE PARALLEL RESTRICTED;
ALTER FUNCTION partition_spec_to_ddl STABLE PARALLEL RESTRICTED;

CREATE FUNCTION plan_to_ddl(plan regclass, engine text DEFAULT 'hive', undo bool DEFAULT false,
                            delete_files bool DEFAULT false)
    RETURNS SETOF text
    AS 'MODULE_PATHNAME', 'skewprune_plan_to_ddl'
    LANGUAGE c STABLE PARALLEL UNSAFE SUPPORT lazy_support;
COMMENT ON FUNCTION plan_to_ddl IS 'the statements with which Hive or Spark would carry out a plan';

--
-- The journal
--
-- Only the library writes these two tables, as their owner (see src/write/journal.c).
-- Row security lets a role read its own runs and change none, whatever it is granted.
-- Every name that begins with "journal_" is internal.
--

CREATE TABLE journal_runs (
    run_id bigserial PRIMARY KEY,
    plan oid,                       -- so a plan may be renamed, and a namesake is another plan
    plan_name text NOT NULL,
    metastore text NOT NULL,
    is_named bool NOT NULL,         -- did the plan itself name the metastore?
    undo bool NOT NULL,
    role oid NOT NULL,
    role_name text NOT NULL,
    first_run bigint,               -- the first run of the same job, if not this one
    started timestamptz NOT NULL DEFAULT clock_timestamp(),
    finished timestamptz,
    objects_total bigint,
    objects_done bigint NOT NULL DEFAULT 0,
    objects_changed bigint NOT NULL DEFAULT 0,
    confirmed bigint NOT NULL DEFAULT 0     -- the last change_id that the metastore surely has
);
CREATE INDEX ON journal_runs (plan);
ALTER TABLE journal_runs ENABLE ROW LEVEL SECURITY;

-- A row is what one chunk of a step really changed.  step_key is a hash of that step.  In an
-- undo it is the change_id that is being taken back, and "settled" has the partitions that need
-- no further undo, whether this run changed them or found them so.  An empty array means all.
CREATE TABLE journal_changes (
    run_id bigint REFERENCES journal_runs ON DELETE CASCADE,
    change_id bigserial,
    step_key bigint NOT NULL,
    written timestamptz NOT NULL DEFAULT clock_timestamp(),
    settled text[],
    LIKE catalog_change,
    PRIMARY KEY (run_id, change_id)
);
CREATE INDEX ON journal_changes (table_name, db_name) WHERE object_kind = 'partitions';
CREATE INDEX ON journal_changes (step_key) WHERE settled IS NOT NULL;
ALTER TABLE journal_changes ENABLE ROW LEVEL SECURITY;

CREATE POLICY own ON journal_runs FOR SELECT
    USING (pg_has_role(role, 'USAGE') OR pg_has_role('pg_read_all_data', 'USAGE'));
CREATE POLICY own ON journal_changes FOR SELECT
    USING (EXISTS (SELECT FROM journal_runs r WHERE r.run_id = journal_changes.run_id));
GRANT SELECT ON journal_runs, journal_changes TO PUBLIC;

-- A run holds a lock until it has finished or failed.  The second statement takes a new
-- snapshot, so a run that has just finished does not seem to have failed.
CREATE FUNCTION journal_is_interrupted(run bigint) RETURNS bool
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET row_security = on AS $$
BEGIN
    PERFORM FROM pg_locks l JOIN pg_database d ON d.oid = l.database
    WHERE l.locktype = 'object' AND d.datname = current_database()
      AND l.classid = 'skewprune.journal_runs'::regclass AND l.objid::bigint = run;
    RETURN NOT FOUND
       AND EXISTS (SELECT FROM skewprune.journal_runs WHERE run_id = run AND finished IS NULL);
END $$;
COMMENT ON FUNCTION journal_is_interrupted IS 'for the journal: has a run ended without finishing?';

-- A view has its owner's rights, so it repeats the policy.  Only the rule can write through a join.
CREATE VIEW runs WITH (security_barrier) AS
SELECT run_id, plan_name, metastore, undo, coalesce(a.rolname::text, role_name) AS role_name,
       started, finished,
       CASE WHEN finished IS NOT NULL THEN 'done'
            WHEN journal_is_interrupted(run_id) THEN 'interrupted'
            ELSE 'running' END AS state,
       objects_total, objects_done, objects_changed
FROM journal_runs r LEFT JOIN pg_roles a ON a.oid = r.role
WHERE pg_has_role(r.role, 'USAGE');
COMMENT ON VIEW runs IS 'the calls of apply_changes; DELETE forgets them';
GRANT SELECT, DELETE ON runs TO PUBLIC;

CREATE RULE forget AS ON DELETE TO runs DO INSTEAD
DELETE FROM journal_runs r
WHERE r.run_id = old.run_id AND old.state <> 'running'
RETURNING old.*;

-- unused_directories() turns row_security off, and may read its candidates from here.
CREATE FUNCTION run_changes(run_id bigint, undo bool DEFAULT false) RETURNS SETOF catalog_change
    LANGUAGE sql STABLE ROWS 100 SET row_security = on
BEGIN ATOMIC
    SELECT row_number() OVER (ORDER BY CASE WHEN undo THEN -c.change_id ELSE c.change_id END),
           CASE WHEN undo AND c.action = 'add' THEN 'drop'
                WHEN undo AND c.action = 'drop' THEN 'add' ELSE c.action END,
           c.object_kind, c.catalog_name, c.db_name, c.table_name, c.partition_count,
           CASE WHEN undo THEN c.new_state ELSE c.old_state END,
           CASE WHEN undo THEN c.old_state ELSE c.new_state END,
           CASE WHEN undo THEN c.new_spec ELSE c.old_spec END,
           CASE WHEN undo THEN c.old_spec ELSE c.new_spec END,
           c.note, c.metastore
    FROM journal_changes c
    WHERE c.run_id = run_changes.run_id AND c.action <> 'skip' AND undo IS NOT NULL
    ORDER BY 1;
END;
COMMENT ON FUNCTION run_changes IS 'what a run changed as a plan, or the plan that takes it back';

-- A role that dumps Hive's database must be able to go on doing so, but pg_dump fails on a table
-- with row security.  Nor must a dump carry OIDs.  So pg_dump is given this empty table, and a
-- filter that adds the rows which the role may see.  On a restore a trigger sends each to its table.
CREATE TABLE journal_dump (run jsonb, change jsonb, CHECK (false));
GRANT SELECT ON journal_dump TO PUBLIC;
SELECT pg_extension_config_dump('journal_dump', 'UNION ALL SELECT * FROM skewprune.journal_rows()');

CREATE FUNCTION journal_rows() RETURNS SETOF journal_dump
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET row_security = on AS $$
BEGIN
    RETURN QUERY
    SELECT to_jsonb(r) || jsonb_build_object('plan', p.oid::regclass, 'role', a.oid::regrole), NULL::jsonb
    FROM skewprune.journal_runs r
    LEFT JOIN pg_class p ON p.oid = r.plan AND p.relpersistence <> 't'
    LEFT JOIN pg_roles a ON a.oid = r.role;
    RETURN QUERY SELECT NULL::jsonb, to_jsonb(c) FROM skewprune.journal_changes c;
END $$;
COMMENT ON FUNCTION journal_rows IS 'for the journal: its rows as a dump has them';

CREATE FUNCTION journal_restore() RETURNS trigger
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    id bigint;
    counter regclass;
BEGIN
    IF new.run IS NOT NULL THEN
        INSERT INTO skewprune.journal_runs
        SELECT * FROM jsonb_populate_record(NULL::skewprune.journal_runs, new.run || jsonb_build_object(
            'plan', to_regclass(new.run ->> 'plan')::oid,
            'role', coalesce(to_regrole(new.run ->> 'role')::oid, 0)))
        RETURNING run_id, 'skewprune.journal_runs_run_id_seq' INTO id, counter;
    ELSE
        INSERT INTO skewprune.journal_changes
        SELECT * FROM jsonb_populate_record(NULL::skewprune.journal_changes, new.change)
        RETURNING change_id, 'skewprune.journal_changes_change_id_seq' INTO id, counter;
    END IF;
    PERFORM setval(counter, greatest(id, nextval(counter) - 1));
    RETURN NULL;
END $$;
COMMENT ON FUNCTION journal_restore IS 'for the journal: takes in a row of a dump';
CREATE TRIGGER restore BEFORE INSERT ON journal_dump FOR EACH ROW EXECUTE FUNCTION journal_restore();
ALTER TABLE journal_dump ENABLE ALWAYS TRIGGER restore;

-- A job is the runs that one undo takes back.  A plan's table may be filled anew each night, so a
-- run joins the job before it only if it resumes it: either the plan still has a step by which
-- that job changed something, or the job was interrupted after a change, or is still running.
CREATE FUNCTION journal_job(run bigint) RETURNS SETOF journal_runs
    LANGUAGE sql STABLE ROWS 2
BEGIN ATOMIC
    SELECT r.* FROM journal_runs l JOIN journal_runs r USING (plan, metastore)
    WHERE l.run_id = run AND NOT r.undo AND r.run_id BETWEEN coalesce(l.first_run, run) AND run;
END;
COMMENT ON FUNCTION journal_job IS 'for the journal: a run, and the earlier runs of its job';

CREATE FUNCTION journal_begin(plan oid, plan_name text, metastore text, is_named bool, undo bool,
                              role oid, step_keys bigint[]) RETURNS bigint
    LANGUAGE sql
BEGIN ATOMIC
    WITH job AS (
        SELECT * FROM journal_job((
            SELECT max(r.run_id) FROM journal_runs r
            WHERE (r.plan, r.metastore, r.undo) = (journal_begin.plan, journal_begin.metastore, false))))
    INSERT INTO journal_runs (plan, plan_name, metastore, is_named, undo, role, role_name, first_run)
    SELECT plan, plan_name, metastore, is_named, undo, role, pg_get_userbyid(role),
           (SELECT min(run_id) FROM job WHERE EXISTS (
                SELECT FROM job WHERE finished IS NULL AND NOT journal_is_interrupted(run_id)
                UNION ALL
                SELECT FROM job JOIN journal_changes c USING (run_id)
                WHERE run_id > ALL (SELECT run_id FROM job WHERE finished IS NOT NULL)
                UNION ALL
                SELECT FROM job JOIN journal_changes c USING (run_id)
                WHERE c.step_key IN (SELECT unnest(step_keys))))
    RETURNING run_id;
END;
COMMENT ON FUNCTION journal_begin IS 'for the journal: records the start of a run';

-- Without an argument, a plan that named no metastore goes by the setting.  A run that found all
-- of its steps done is passed over: its plan was only edited, or was being applied already.
CREATE FUNCTION journal_run_to_undo(plan_id oid, plan_label text, caller oid, argument text,
                                    setting text) RETURNS journal_runs
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    last skewprune.journal_runs;
BEGIN
    SELECT * INTO last FROM skewprune.journal_runs
    WHERE plan = plan_id AND NOT undo AND pg_has_role(caller, role, 'USAGE')
      AND coalesce(metastore = argument, is_named OR metastore = setting)
    ORDER BY (objects_total > 0 AND objects_changed = 0 AND finished IS NOT NULL), run_id DESC LIMIT 1;
    IF NOT FOUND THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('plan %s has no run to take back in metastore "%s"',
                             plan_label, coalesce(argument, setting)),
            DETAIL = 'A role can undo only its own runs.  A table that was made again is another plan.',
            HINT = 'Look in the view runs.  run_changes(run_id, undo => true) gives a plan that takes one back.';
    END IF;

    PERFORM FROM skewprune.journal_runs
    WHERE plan = plan_id AND metastore = last.metastore AND finished IS NULL
      AND NOT skewprune.journal_is_interrupted(run_id);
    IF FOUND THEN
        RAISE object_in_use USING MESSAGE = format('plan %s is still running', plan_label),
            HINT = 'Wait for that call, or cancel it.';
    END IF;

    PERFORM FROM skewprune.journal_runs r JOIN skewprune.journal_changes c USING (run_id)
    WHERE r.plan = plan_id AND r.metastore = last.metastore AND NOT r.undo
      AND run_id < coalesce(last.first_run, last.run_id) AND pg_has_role(caller, r.role, 'USAGE')
      AND NOT EXISTS (SELECT FROM skewprune.journal_settled(c.change_id)) LIMIT 1;
    IF FOUND THEN
        RAISE WARNING USING
            MESSAGE = format('plan %s has earlier runs, which stay', plan_label),
            DETAIL = 'It had other steps then.',
            HINT = 'run_changes(run_id, undo => true) gives a plan that takes one back.';
    END IF;
    RETURN last;
END $$;
COMMENT ON FUNCTION journal_run_to_undo IS 'for the journal: the last run of a plan, or an error';

CREATE FUNCTION journal_settled(change bigint) RETURNS SETOF text
    LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT DISTINCT name FROM journal_changes u LEFT JOIN unnest(u.settled) name ON true
    WHERE u.step_key = change AND u.settled IS NOT NULL;
END;
COMMENT ON FUNCTION journal_settled IS
    'for the journal: the partitions of a change that are taken back; a NULL stands for all of it';

CREATE FUNCTION journal_spec_without(spec partition_spec, names text[]) RETURNS partition_spec
    AS 'MODULE_PATHNAME', 'skewprune_journal_spec_without'
    LANGUAGE c IMMUTABLE STRICT;
COMMENT ON FUNCTION journal_spec_without IS 'for the journal: a spec without these partitions';

CREATE FUNCTION journal_not_undone(run bigint, caller oid) RETURNS SETOF journal_changes
    LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT c.run_id, c.change_id, c.step_key, c.written, c.settled, c.step, c.action, c.object_kind,
           c.catalog_name, c.db_name, c.table_name, c.partition_count, c.old_state, c.new_state,
           coalesce(journal_spec_without(c.old_spec, s.names), c.old_spec),
           coalesce(journal_spec_without(c.new_spec, s.names), c.new_spec), c.note, c.metastore
    FROM journal_job(run) r JOIN journal_changes c USING (run_id),
         LATERAL (SELECT array_agg(name) AS names,
                         bool_or(name IS NULL) OR count(*) = c.partition_count AS is_whole
                  FROM journal_settled(c.change_id) name) s
    WHERE pg_has_role(caller, r.role, 'USAGE') AND s.is_whole IS NOT TRUE;
END;
COMMENT ON FUNCTION journal_not_undone IS 'for the journal: what a job changed, less what was taken back';

CREATE FUNCTION journal_done_steps(run bigint) RETURNS SETOF bigint
    LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT c.step_key FROM journal_job(run) JOIN journal_changes c USING (run_id)
    WHERE c.object_kind <> 'partitions' AND NOT EXISTS (SELECT FROM journal_settled(c.change_id));
END;
COMMENT ON FUNCTION journal_done_steps IS 'for the journal: the steps on whole objects that a job has behind it';

-- Only an alter can be lost to a writer that had read the object before it.  An alter is left out
-- if the run went on to change the same database, table or function, or to drop the table.
CREATE FUNCTION journal_alters(run bigint) RETURNS SETOF journal_changes
    LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT c.* FROM journal_changes c
    WHERE c.run_id = run AND c.action = 'alter' AND NOT EXISTS (
        SELECT FROM journal_changes l
        WHERE l.run_id = run AND l.change_id > c.change_id AND l.object_kind <> 'partitions'
          AND (l.catalog_name, l.db_name, coalesce(l.table_name, ''))
            = (c.catalog_name, c.db_name, coalesce(c.table_name, ''))
          AND (l.action <> 'skip' AND l.object_kind = c.object_kind
               OR l.action = 'drop' AND (l.object_kind, c.object_kind) = ('table', 'partitions')));
END;
COMMENT ON FUNCTION journal_alters IS 'for the journal: the changes that a run reads back';

-- A metastore on another server commits just before this one.  So a batch's rows are committed
-- here first, and are confirmed with the batch.  If the backend dies in between, they stay
-- unconfirmed until a later call has looked in the metastore.
CREATE FUNCTION journal_unconfirmed(run bigint) RETURNS SETOF journal_changes
    LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT c.* FROM journal_runs r JOIN journal_changes c USING (run_id)
    WHERE run_id = run AND c.change_id > r.confirmed;
END;
COMMENT ON FUNCTION journal_unconfirmed IS 'for the journal: the batch of a run that may not have committed';

CREATE FUNCTION journal_runs_in_doubt(metastore text, caller oid) RETURNS SETOF bigint
    LANGUAGE sql
BEGIN ATOMIC
    SELECT r.run_id FROM journal_runs r
    WHERE r.metastore = journal_runs_in_doubt.metastore AND r.finished IS NULL
      AND pg_has_role(caller, r.role, 'USAGE') AND EXISTS (SELECT FROM journal_unconfirmed(r.run_id))
      AND journal_is_interrupted(r.run_id);
END;
COMMENT ON FUNCTION journal_runs_in_doubt IS 'for the journal: the interrupted runs that have such a batch';

CREATE FUNCTION journal_resolve(run bigint, did_commit bool) RETURNS void
    LANGUAGE sql
BEGIN ATOMIC
    DELETE FROM journal_changes
    WHERE NOT did_commit AND run_id = run
      AND change_id > (SELECT confirmed FROM journal_runs WHERE run_id = run);
    UPDATE journal_runs
    SET confirmed = last, objects_done = objects_done + objects,
        objects_changed = objects_changed + objects
    FROM (SELECT max(change_id) AS last,
                 coalesce(sum(coalesce(partition_count, 1)) FILTER (WHERE action <> 'skip'), 0) AS objects
          FROM journal_unconfirmed(run)) batch
    WHERE run_id = run AND confirmed < last;
END;
COMMENT ON FUNCTION journal_resolve IS 'for the journal: confirms such a batch, or forgets it';

-- A partition is placed when it is added, or its location changes.
CREATE FUNCTION journal_partitions(metastore text, catalog_name text, db_name text, table_name text,
                                   table_created bigint)
    RETURNS TABLE (name text, is_dropped bool, placed_at timestamptz)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT p.name, (array_agg(c.action = 'drop' AND NOT r.undo ORDER BY c.change_id DESC))[1],
           max(c.written) FILTER (WHERE c.action <> 'drop')
    FROM skewprune.journal_changes c JOIN skewprune.journal_runs r USING (run_id),
         LATERAL (SELECT name FROM skewprune.partitions(coalesce(c.new_spec, c.old_spec))
                  WHERE c.action <> 'alter'
                  UNION ALL
                  SELECT name FROM (SELECT name, location FROM skewprune.partitions(c.new_spec) EXCEPT
                                    SELECT name, location FROM skewprune.partitions(c.old_spec)) moved
                  WHERE c.action = 'alter') p
    WHERE c.object_kind = 'partitions'
      AND (c.metastore, c.catalog_name, c.db_name, c.table_name) = ($1, $2, $3, $4)
      AND coalesce(c.new_state, c.old_state) #> '{table,createTime}' = to_jsonb(table_created)
    GROUP BY p.name;
$$;
COMMENT ON FUNCTION journal_partitions IS 'for the journal: what runs last did to the partitions of a table';

--
-- Connecting
--

CREATE FUNCTION wrapper_validator(options text[], catalog oid)
    RETURNS void
    AS 'MODULE_PATHNAME', 'skewprune_wrapper_validator'
    LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION wrapper_validator IS 'internal: checks the options of a metastore''s server or user mapping';

CREATE FUNCTION wrapper_handler()
    RETURNS fdw_handler
    AS 'MODULE_PATHNAME', 'skewprune_wrapper_handler'
    LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION wrapper_handler IS 'internal: serves the views on a connection';

CREATE FOREIGN DATA WRAPPER skewprune HANDLER wrapper_handler VALIDATOR wrapper_validator;
COMMENT ON FOREIGN DATA WRAPPER skewprune IS 'a Hive Metastore in PostgreSQL, MySQL or MariaDB on another server';

CREATE FUNCTION connect_metastore(name text, url text, user_name text, password text,
                                  writable bool DEFAULT false)
    RETURNS void
    AS 'MODULE_PATHNAME', 'skewprune_connect_metastore'
    LANGUAGE c VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE;
COMMENT ON FUNCTION connect_metastore IS 'declare a metastore on another server, by Hive''s JDBC URL';

--
-- Glue
--

CREATE FUNCTION glue_changes(responses regclass, takeover bool, metastore text DEFAULT NULL,
                             catalog_name text DEFAULT 'hive')
    RETURNS SETOF catalog_change
    AS 'MODULE_PATHNAME', 'skewprune_glue_changes'
    LANGUAGE c STABLE PARALLEL UNSAFE ROWS 100 SUPPORT lazy_support;
COMMENT ON FUNCTION glue_changes(regclass, bool, text, text) IS
    'a plan that mirrors the catalog in pages of AWS Glue, or takes it over';

CREATE FUNCTION view_date_reading_step(internal, name text)
    RETURNS internal
    AS 'MODULE_PATHNAME', 'skewprune_view_date_reading_step'
    LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION view_date_reading_step IS 'internal: transition function of view_date_reading';

CREATE FUNCTION view_date_reading_final(internal)
    RETURNS bytea
    AS 'MODULE_PATHNAME', 'skewprune_view_date_reading_final'
    LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION view_date_reading_final IS 'internal: final function of view_date_reading';

CREATE AGGREGATE view_date_reading(name text) (
    SFUNC = view_date_reading_step, STYPE = internal, SSPACE = 512,
    FINALFUNC = view_date_reading_final, PARALLEL = SAFE);
COMMENT ON AGGREGATE view_date_reading(text) IS 'internal, for create_views: how the partition names of one table spell dates';

CREATE FUNCTION view_date(name text, reading bytea)
    RETURNS date
    AS 'MODULE_PATHNAME', 'skewprune_view_date'
    LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION view_date IS 'internal, for create_views: the date of a partition, given its table''s reading';

CREATE FUNCTION view_first_date(reading bytea)
    RETURNS date
    AS 'MODULE_PATHNAME', 'skewprune_view_first_date'
    LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION view_first_date IS 'internal, for create_views: the earliest date of a table';

CREATE FUNCTION view_last_date(reading bytea)
    RETURNS date
    AS 'MODULE_PATHNAME', 'skewprune_view_last_date'
    LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION view_last_date IS 'internal, for create_views: the latest date of a table';

CREATE FUNCTION view_figure(hive_value text, spark_value text, provider text, total_bytes bigint,
                            last_ddl_time text)
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'skewprune_view_count'
    LANGUAGE c STABLE CALLED ON NULL INPUT PARALLEL SAFE;
COMMENT ON FUNCTION view_figure IS 'internal, for create_views: one statistic of a partition, unless it is in a large object';

-- IMMUTABLE has the planner evaluate this, and leave out a join if it is false.  Hive begins
-- to write large objects with an upgrade, for which the views and their plans are dropped.
CREATE FUNCTION view_has_large_objects()
    RETURNS bool
    AS 'MODULE_PATHNAME', 'skewprune_view_has_large_objects'
    LANGUAGE c IMMUTABLE CALLED ON NULL INPUT PARALLEL SAFE;
COMMENT ON FUNCTION view_has_large_objects IS 'internal, for create_views: whether this database has any large object';

CREATE FUNCTION view_is_large_object(last_ddl_time text)
    RETURNS bool
    AS 'MODULE_PATHNAME', 'skewprune_view_is_large_object'
    LANGUAGE c STABLE CALLED ON NULL INPUT PARALLEL SAFE;
COMMENT ON FUNCTION view_is_large_object IS 'internal, for create_views: whether this time is the number of a large object';

CREATE FUNCTION view_mask(value text)
    RETURNS text
    AS 'MODULE_PATHNAME', 'skewprune_view_mask'
    LANGUAGE c IMMUTABLE CALLED ON NULL INPUT PARALLEL SAFE;
COMMENT ON FUNCTION view_mask IS 'internal, for create_views: text with its secrets masked';

CREATE FUNCTION view_lower(name text)
    RETURNS text
    AS 'MODULE_PATHNAME', 'skewprune_view_lower'
    LANGUAGE c IMMUTABLE CALLED ON NULL INPUT PARALLEL SAFE;
COMMENT ON FUNCTION view_lower IS 'internal, for create_views: a name in lower case, under any collation';

CREATE FUNCTION view_comment(parameters jsonb, view_text text)
    RETURNS text
    AS 'MODULE_PATHNAME', 'skewprune_view_comment'
    LANGUAGE c STABLE CALLED ON NULL INPUT PARALLEL SAFE;
COMMENT ON FUNCTION view_comment IS 'internal, for create_views: the true comment on a table';

CREATE FUNCTION view_query(view_text text)
    RETURNS text
    AS 'MODULE_PATHNAME', 'skewprune_view_query'
    LANGUAGE c IMMUTABLE CALLED ON NULL INPUT PARALLEL SAFE;
COMMENT ON FUNCTION view_query IS 'internal, for create_views: the true query of a view';

CREATE FUNCTION view_partition_name(name text)
    RETURNS text
    AS 'MODULE_PATHNAME', 'skewprune_view_partition_name'
    LANGUAGE c IMMUTABLE CALLED ON NULL INPUT PARALLEL SAFE;
COMMENT ON FUNCTION view_partition_name IS 'internal, for create_views: a partition name with its secrets masked';

CREATE FUNCTION view_parameters(parameters jsonb)
    RETURNS jsonb
    AS 'MODULE_PATHNAME', 'skewprune_view_parameters'
    LANGUAGE c STABLE CALLED ON NULL INPUT PARALLEL SAFE;
COMMENT ON FUNCTION view_parameters IS 'internal, for create_views: parameters with their secrets masked';

CREATE FUNCTION view_open_format(parameters jsonb, classes text[])
    RETURNS text
    AS 'MODULE_PATHNAME', 'skewprune_view_open_format'
    LANGUAGE c STABLE CALLED ON NULL INPUT PARALLEL SAFE;
COMMENT ON FUNCTION view_open_format IS 'internal, for create_views: iceberg, delta, hudi or paimon; otherwise NULL';

CREATE FUNCTION view_is_transactional(parameters jsonb)
    RETURNS bool
    AS 'MODULE_PATHNAME', 'skewprune_view_is_transactional'
    LANGUAGE c STABLE CALLED ON NULL INPUT PARALLEL SAFE;
COMMENT ON FUNCTION view_is_transactional IS 'internal, for create_views: whether a table is transactional';

CREATE FUNCTION view_bucket_count(parameters jsonb, stored bigint)
    RETURNS int
    AS 'MODULE_PATHNAME', 'skewprune_view_bucket_count'
    LANGUAGE c STABLE CALLED ON NULL INPUT PARALLEL SAFE;
COMMENT ON FUNCTION view_bucket_count IS 'internal, for create_views: the true number of buckets';

CREATE FUNCTION view_bucket_columns(parameters jsonb, names text[])
    RETURNS text[]
    AS 'MODULE_PATHNAME', 'skewprune_view_bucket_columns'
    LANGUAGE c STABLE CALLED ON NULL INPUT PARALLEL SAFE;
COMMENT ON FUNCTION view_bucket_columns IS 'internal, for create_views: the true bucket columns';

CREATE FUNCTION view_engine_columns(parameters jsonb, key_names text[], key_types text[],
                                    view_text text)
    RETURNS jsonb[]
    AS 'MODULE_PATHNAME', 'skewprune_view_spark_columns'
    LANGUAGE c STABLE CALLED ON NULL INPUT PARALLEL SAFE;
COMMENT ON FUNCTION view_engine_columns IS 'internal, for create_views: the columns that Spark, Flink or Trino recorded';

--
-- Upkeep.  The other functions named policy_* are internal; see src/plan/retention.c.
--

CREATE FUNCTION policy_changes(policies regclass, as_of date DEFAULT current_date,
                               metastore text DEFAULT NULL, catalog_name text DEFAULT 'hive')
    RETURNS SETOF catalog_change
    AS 'MODULE_PATHNAME', 'skewprune_policy_changes'
    LANGUAGE c STABLE PARALLEL UNSAFE ROWS 100 SUPPORT lazy_support;
COMMENT ON FUNCTION policy_changes IS 'a plan that drops the partitions that a table of policies no longer keeps';

CREATE FUNCTION table_changes(db_name text, table_name text, owner text DEFAULT NULL,
                              parameters jsonb DEFAULT NULL, external bool DEFAULT NULL,
                              metastore text DEFAULT NULL, catalog_name text DEFAULT 'hive')
    RETURNS SETOF catalog_change
    AS 'MODULE_PATHNAME', 'skewprune_table_changes'
    LANGUAGE c STABLE PARALLEL UNSAFE ROWS 1 SUPPORT lazy_support;
COMMENT ON FUNCTION table_changes IS 'a plan that sets a table''s owner or parameters, or makes it external';

CREATE FUNCTION drop_table_changes(db_name text, table_name text, metastore text DEFAULT NULL,
                                   catalog_name text DEFAULT 'hive')
    RETURNS SETOF catalog_change
    AS 'MODULE_PATHNAME', 'skewprune_drop_table_changes'
    LANGUAGE c STABLE PARALLEL UNSAFE ROWS 2 SUPPORT lazy_support;
COMMENT ON FUNCTION drop_table_changes IS 'a plan that drops a table and its partitions, and leaves the files';

-- Spreadsheets and web pages add no-break spaces and byte order marks.
CREATE FUNCTION policy_name(name text) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN regexp_replace(name COLLATE "C", replace('^Q+|Q+$', 'Q', E'[\\s`"''\\u00A0\\u200B\\u2018\\u2019\\u201C\\u201D\\uFEFF]'), '', 'g');
COMMENT ON FUNCTION policy_name IS 'for policy_changes: a name without the blanks and quotes around it';

-- Lower case, one kind of separator, and no leading zeros in a month, a day or an hour.
CREATE FUNCTION policy_spelling(value text) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN rtrim(regexp_replace(regexp_replace(lower(value COLLATE "C"), '[^a-z0-9]+', '/', 'g'),
                            '(?<![0-9])(?![0-9]{4})0+(?=[0-9])', '', 'g'), '/');
COMMENT ON FUNCTION policy_spelling IS 'for policy_changes: a date''s text, less what does not change its meaning';

-- to_timestamp reads something into almost any text, so a value fits only if its time is
-- written the same way again.  An epoch has the digits of 1973 to 2286, which a date lacks.
CREATE FUNCTION policy_read(value text, format text) RETURNS timestamp
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $$
DECLARE
    result timestamp;
BEGIN
    IF format = 'epoch' THEN
        RETURN to_timestamp(substring(value FROM '^[1-9][0-9]{8,9}$')::bigint);
    ELSIF format = 'epoch_ms' THEN
        RETURN to_timestamp(substring(value FROM '^[1-9][0-9]{11,12}$')::bigint / 1000);
    END IF;
    result := to_timestamp(value, format);
    RETURN CASE WHEN result BETWEEN '0001-01-01' AND '9999-12-31 23:59:59'
                 AND (to_char(result, format) = value OR
                      skewprune.policy_spelling(to_char(result, format)) = skewprune.policy_spelling(value))
                THEN result END;
EXCEPTION WHEN data_exception OR feature_not_supported THEN
    RETURN NULL;
END $$;
COMMENT ON FUNCTION policy_read IS 'for policy_changes: a value as a time in UTC, or NULL if it does not fit';

-- -infinity is a value that does not fit.  infinity is one that fits only the format with which
-- this one is often confused, and so shows that the other values may be misread.
CREATE FUNCTION policy_time(value text, format text) RETURNS timestamp
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN coalesce(
        skewprune.policy_read(value, format),
        CASE WHEN skewprune.policy_read(value, CASE
                      WHEN format ~* '^YYYYMM$' THEN 'YYMMDD'
                      WHEN format ~* '^YYMMDD$' THEN 'DDMMYY'
                      WHEN format !~* '^Y+[^a-z]?MM' THEN
                          regexp_replace(format, '(DD|MM)([^a-z]?)(DD|MM)', E'\\3\\2\\1', 'i')
                  END) IS NULL
             THEN timestamp '-infinity' ELSE 'infinity' END);
END $$;
COMMENT ON FUNCTION policy_time IS 'for policy_changes: the time at which a partition begins';

-- A rule has a "refusal", or a "cutoff" in seconds since 2000, or neither if all is kept.
-- Its "unit" is the finest that the format spells: year, month, week, day or time.
CREATE FUNCTION policy_rule(columns text, as_of date) RETURNS jsonb
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    given text[] := ARRAY(SELECT nullif(btrim(c, E' \t\r\n'), '') FROM unnest(columns::text[]) c);
    date_format text := CASE WHEN given[4] ~* '^epoch(_ms)?$' THEN lower(given[4]) ELSE given[4] END;
    age_by text := coalesce(lower(given[6]), 'name');
    probe CONSTANT timestamp := '2031-11-27 17:45:56';
    keep interval;
    keep_latest int;
    period interval;
    date_keys jsonb;
    probed timestamp;
    unit text;
    rule jsonb;
BEGIN
    IF given[1] IS NULL OR lower(given[1]) = 'infinity' THEN
        RETURN '{}';
    END IF;
    keep := given[1];
    keep_latest := coalesce(given[2]::int, 1);
    period := given[5];
    IF keep < '0' OR as_of - keep > as_of OR keep_latest < 0 THEN
        RAISE data_exception USING MESSAGE = 'keep and keep_latest must not be negative';
    ELSIF keep > '0' AND date_trunc('day', keep) = '0'
          AND (keep < '1 hour' OR extract(second FROM keep) <> 0 OR given[1] ~ '^[0-9.]+$') THEN
        RAISE data_exception USING MESSAGE = 'keep seems to lack its unit, and would count seconds';
    ELSIF period NOT BETWEEN '1 minute' AND '100 years'
          OR date_trunc('month', period) NOT BETWEEN '0' AND period THEN
        RAISE data_exception USING MESSAGE = 'period must be from one minute to 100 years, with no negative part';
    ELSIF age_by NOT IN ('name', 'last_change') THEN
        RAISE data_exception USING MESSAGE = format('age_by is %L, but must be name or last_change', age_by);
    END IF;

    rule := jsonb_build_object('cutoff', floor(extract(epoch FROM as_of - keep - timestamp '2000-01-01')),
                               'keep_latest', keep_latest);
    IF age_by = 'last_change' THEN
        RETURN rule || '{"by_last_change": true, "unit": "day", "period_seconds": 86400}';
    END IF;

    SELECT jsonb_agg(jsonb_build_object('name', skewprune.view_lower(skewprune.policy_name(coalesce(name, '')))))
    INTO date_keys
    FROM unnest(CASE WHEN starts_with(given[3], '{') THEN given[3]::text[]
                     ELSE regexp_split_to_array(given[3], '[,/]') END) name;
    IF date_format IN ('epoch', 'epoch_ms') THEN
        unit := 'time';
    ELSIF date_format IS NOT NULL THEN
        probed := skewprune.policy_read(to_char(probe, date_format), date_format);
        unit := CASE WHEN probed = date_trunc('year', probe) THEN 'year'
                     WHEN probed = date_trunc('month', probe) THEN 'month'
                     WHEN probed = date_trunc('day', probe) THEN 'day'
                     WHEN probed BETWEEN date_trunc('hour', probe) AND probe THEN 'time'
                     WHEN probed::time = '00:00' AND probe::date - probed::date BETWEEN 1 AND 6 THEN 'week' END;
        IF unit IS NULL THEN
            RAISE data_exception USING MESSAGE = format(
                'date_format %L does not spell a date for to_timestamp, as YYYY-MM-DD HH24:MI does', date_format);
        END IF;
    END IF;
    RETURN rule || jsonb_build_object(
        'date_keys', date_keys, 'date_format', date_format, 'unit', unit,
        'is_epoch', date_format IN ('epoch', 'epoch_ms'),
        'period_months', extract(year FROM period) * 12 + extract(month FROM period),
        'period_seconds', ceil(extract(epoch FROM period - date_trunc('month', period))));
EXCEPTION WHEN data_exception OR feature_not_supported THEN
    RETURN jsonb_build_object('refusal', format('The policy is invalid: %s.', SQLERRM));
END $$;
COMMENT ON FUNCTION policy_rule IS 'for policy_changes: checks the columns of a policy, from keep to age_by';

CREATE FUNCTION policy_value(name text, date_keys text[]) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (SELECT string_agg(unescape_path_name(split_part(level, '=', 2)), '/' ORDER BY position)
        FROM string_to_table(name, '/') level,
             array_position(date_keys, unescape_path_name(split_part(level, '=', 1))) position
        WHERE position IS NOT NULL);
COMMENT ON FUNCTION policy_value IS 'for policy_changes: the values of these keys in a name, joined by slashes';

-- A key whose values all have one plain format only needs to be named.  For any other key
-- this offers the formats that fit its example, and the most names of the sample.
CREATE FUNCTION policy_advice(db_name text, table_name text, choices text, sample text,
                              has_key_name bool) RETURNS text
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    rows text;
    key_names text;
BEGIN
    IF choices <> '[]' THEN
        WITH choice AS (
            SELECT *, string_to_array(keys, ',') AS date_keys,
                   coalesce(misfit, other_format) IS NULL AND format LIKE 'Y%' AS is_plain
            FROM json_to_recordset(choices::json)
                 c (keys text, format text, other_format text, example text, misfit text, is_week bool)),
        candidate AS (
            SELECT date_keys, f.*, rank() OVER (PARTITION BY keys ORDER BY (
                       SELECT count(skewprune.policy_read(skewprune.policy_value(name, date_keys), date_format))
                       FROM unnest(string_to_array(sample, E'\n') || misfit) name) DESC)
            FROM choice,
                 unnest(CASE
                     WHEN format = 'an unknown format' AND is_week THEN
                         ARRAY['IYYYIW', 'IYYY-IW', 'IYYY-"W"IW', 'IYYY"W"IW']
                     WHEN format = 'an unknown format' THEN
                         ARRAY['DDMMYYYY', 'MMDDYYYY', 'YYMMDD', 'DDMMYY', 'YY-MM-DD', 'YYMMDDHH24', 'YYYYDDD',
                               'YYYY.MM.DD', 'DDMonYYYY', 'DD-Mon-YYYY', 'YYYY/Mon', 'YYYY/Mon/DD']
                         || CASE WHEN cardinality(date_keys) = 2 THEN ARRAY['YYYY/DDD'] END
                     WHEN format = 'YYYYMMDD' THEN
                         ARRAY[format, format || 'HH24', format || 'HH24MI', format || 'HH24MISS', other_format]
                     WHEN format = 'YYYY-MM-DD' THEN
                         ARRAY[format, format || ' HH24', format || ' HH24:MI', format || ' HH24:MI:SS',
                               format || '"T"HH24', format || '"T"HH24:MI:SS', format || '"T"HH24:MI:SS"Z"']
                     ELSE string_to_array(format, ' or ') || other_format
                 END) WITH ORDINALITY f (date_format, position)
            WHERE NOT is_plain
              AND skewprune.policy_read(skewprune.policy_value(example, date_keys), date_format) IS NOT NULL)
        SELECT string_agg(format('(%L, %L, %L, %L)', db_name, table_name, date_keys, date_format), ' or '
                          ORDER BY date_keys, position),
               string_agg(quote_literal(date_keys[1]), ' or ' ORDER BY date_keys) FILTER (WHERE date_format IS NULL)
        INTO rows, key_names
        FROM (SELECT date_keys, date_format, position FROM candidate WHERE rank = 1
              UNION ALL SELECT date_keys, NULL, 0 FROM choice WHERE is_plain) settling;
    END IF;
    RETURN CASE WHEN rows IS NULL
                THEN format('To go by the time of each partition''s last change, give policy_changes() a row with '
                            '(db_name, table_name, age_by) = (%L, %L, ''last_change'').', db_name, table_name)
                ELSE concat('To settle it, ',
                            CASE WHEN has_key_name THEN 'pass key_name => ' || key_names || ', or ' END,
                            'give policy_changes() a row with (db_name, table_name, date_keys, date_format) = ',
                            rows, '.') END;
END $$;
COMMENT ON FUNCTION policy_advice IS 'for policy_changes: the policy that would settle a table''s dates';

--
-- Predicates from programs
--

CREATE FUNCTION quote_hive_literal(value text) RETURNS text
    AS 'MODULE_PATHNAME', 'skewprune_quote_hive_literal'
    LANGUAGE c IMMUTABLE CALLED ON NULL INPUT PARALLEL SAFE;
COMMENT ON FUNCTION quote_hive_literal(text) IS 'a string as a literal of HiveQL';

-- The result is never NULL, since a NULL predicate selects everything.
CREATE FUNCTION quote_hive_literal(value anyelement) RETURNS text
    LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
    SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO'
    SET extra_float_digits = 1 AS $$
DECLARE
    type regtype := pg_typeof(coalesce(value, NULL));   -- a domain's base type
    category "char" := (SELECT typcategory FROM pg_type WHERE oid = type);
    plain text := CASE WHEN category <> 'A' THEN value::text END;
BEGIN
    IF category = 'A' THEN
        RETURN (SELECT '(' || coalesce(string_agg(skewprune.quote_hive_literal(element), ', '), 'NULL') || ')'
                FROM (SELECT unnest(value)) a (element));
    ELSIF plain IS NULL THEN
        RETURN 'NULL';
    ELSIF category IN ('S', 'E') OR type IN ('uuid'::regtype, '"char"'::regtype) THEN
        RETURN skewprune.quote_hive_literal(plain);
    ELSIF type IN ('bool'::regtype, 'int2'::regtype, 'int4'::regtype, 'int8'::regtype) THEN
        RETURN upper(plain COLLATE "C");
    ELSIF type = 'float4'::regtype THEN
        RETURN format('CAST(%L AS float)', plain);
    ELSIF type IN ('float8'::regtype, 'numeric'::regtype) AND plain IN ('NaN', 'Infinity', '-Infinity', '-0') THEN
        RETURN format('CAST(%L AS double)', plain);
    ELSIF type = 'float8'::regtype THEN
        RETURN plain || 'D';
    ELSIF type = 'numeric'::regtype THEN
        plain := trim_scale(plain::numeric);
        IF length(replace(ltrim(plain, '-0'), '.', '')) > 38 THEN
            RAISE numeric_value_out_of_range USING
                MESSAGE = format('%s has more than the 38 digits of a Hive decimal', left(plain, 60)),
                HINT = 'Round it, or cast it to double precision.';
        END IF;
        -- Without the suffix, some versions of Hive read a long number as a double.
        RETURN plain || CASE WHEN length(plain) > 15 THEN 'BD' ELSE '' END;
    ELSIF type IN ('date'::regtype, 'timestamp'::regtype, 'timestamptz'::regtype) THEN
        IF plain COLLATE "C" !~ '^[0-9]{4}-' OR right(plain, 2) = 'BC' THEN
            RAISE datetime_field_overflow USING
                MESSAGE = format('%s is outside the years 1 to 9999, which Hive has', plain);
        END IF;
        RETURN format('%s %L', CASE type WHEN 'date'::regtype THEN 'DATE' ELSE 'TIMESTAMP' END,
                      split_part(plain, '+', 1));
    END IF;
    RAISE datatype_mismatch USING MESSAGE = format('type %s has no literal in HiveQL', type),
        HINT = 'Cast the value to text, or to a number, date or timestamp.';
END $$;
COMMENT ON FUNCTION quote_hive_literal(anyelement) IS 'a value as a literal of HiveQL, or an array as a list for IN';

-- The views that 0.2.0 made can show credentials, so replace them.  One that a user has
-- changed may hide rows or columns on purpose, and is left alone.  Anyone may own these
-- views and their tables, so nothing here reads either.

CREATE FUNCTION replace_view(view regclass, name text, metastore text)
    RETURNS void
    AS 'MODULE_PATHNAME', 'skewprune_replace_view'
    LANGUAGE c STRICT;

-- Which of the four views of 0.2.0 is this, if any?  Its fingerprint is made of the strings,
-- key words and functions in its query, without the parts that depend on Hive's version.
-- A query has other forms over foreign tables, and without DATABASE_PARAMS.
CREATE FUNCTION released_view_name(view regclass)
    RETURNS text
    LANGUAGE sql SET quote_all_identifiers = off SET standard_conforming_strings = on
AS $$
    SELECT CASE
            WHEN fingerprint IN ('899ade31f1a9dd80f52ae17cf9d5d93a', 'bff89da2c87c6a8781b3668d3470c1ca',
                                 'c170b836d872d517c5b03934acda1a85', 'fec8f93c82824896c513d4f7b897d9fe')
                THEN 'databases'
            WHEN fingerprint IN ('4713c8da0d7209f20986dc493b1b1e1b', '58da21d25b3a875340c2005a08288104')
                THEN 'tables'
            WHEN fingerprint IN ('15aa9620eedf3d019e21d1191f4d623d', '60db7abd42823fb96f4d00b333d46956',
                                 'f3aac1ec2d823e76814ad2b0cc27209c')
                THEN 'columns'
            WHEN fingerprint IN ('52a9a1249e892616ca607b4b1f3f5bd9', 'bbd338b7de08e3c43eebc660ae165969')
                THEN 'partitions'
        END
    FROM (SELECT md5(string_agg(token[1], ' ' ORDER BY ordinality))
          FROM regexp_replace(pg_get_viewdef(view),
                              'NULL::text AS managed_location|(?<=SELECT )''hive''|'
                              'CASE\s+WHEN \S+ctlg_name\S* IS NULL\) THEN \S+\s+ELSE \S+\s+END',
                              '', 'gi') query,
               regexp_matches(query,
                              '(''[^'']*''|\m(?:SELECT|FROM|JOIN|WHERE|AND|OR|NOT|CASE|WHEN|NULL|UNION|'
                              'EXCEPT|INTERSECT|DISTINCT|HAVING|LIMIT|FETCH|OFFSET|TABLESAMPLE)\M|'
                              '[a-z_]{4,}\()', 'g') WITH ORDINALITY t (token)) f (fingerprint)
$$;

CREATE FUNCTION relations_of_view(view regclass)
    RETURNS oid[]
    LANGUAGE sql
AS $$
    SELECT array_agg(DISTINCT d.refobjid)
    FROM pg_rewrite r JOIN pg_depend d ON (d.classid, d.objid) = (r.tableoid, r.oid)
    WHERE r.ev_class = view AND r.rulename = '_RETURN'
      AND d.refclassid = 'pg_class'::regclass AND d.refobjid <> view
$$;

DO $$
DECLARE
    old record;
    name text;
    relations oid[];
    statements text;
BEGIN
    FOR old IN
        SELECT c.oid::regclass AS view, c.reloptions FROM pg_class c
        WHERE c.relkind = 'v' AND c.relpersistence = 'p'
          AND (obj_description(c.oid, 'pg_class') LIKE '%SELECT skewprune.create_views(%'
               OR c.oid IN (SELECT r.ev_class
                            FROM pg_proc f
                            JOIN pg_depend d ON (d.refclassid, d.refobjid) = (f.tableoid, f.oid)
                            JOIN pg_rewrite r ON (d.classid, d.objid) = (r.tableoid, r.oid)
                            WHERE f.pronamespace = 'skewprune'::regnamespace
                              AND starts_with(f.proname, 'view_')))
        ORDER BY c.oid
    LOOP
        BEGIN
            name := released_view_name(old.view);
            relations := relations_of_view(old.view);
            IF name IS NULL THEN
                RAISE 'Its query is not one that create_views() wrote.';
            END IF;

            -- Replacing a view resets its options and the comments on its columns.
            SELECT string_agg(format('COMMENT ON COLUMN %s.%I IS %L;', old.view, attname, comment), '')
            INTO statements
            FROM pg_attribute, col_description(attrelid, attnum) comment
            WHERE attrelid = old.view AND comment <> 'Its properties, with null in place of each secret';
            SELECT concat(statements, string_agg(format('ALTER VIEW %s SET (%I = %L);', old.view,
                                                        option_name, option_value), ''))
            INTO statements FROM pg_options_to_table(old.reloptions);

            -- An extension's script may replace only the extension's own objects.
            EXECUTE format('ALTER EXTENSION skewprune ADD VIEW %s', old.view);
            PERFORM replace_view(old.view, name, n.nspname)
            FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.oid = relations[1];
            EXECUTE format('ALTER EXTENSION skewprune DROP VIEW %s; %s', old.view, statements);

            IF NOT relations <@ relations_of_view(old.view) THEN
                RAISE 'It reads other tables than create_views() would.';
            END IF;
        EXCEPTION WHEN OTHERS THEN
            RAISE WARNING USING
                MESSAGE = format('view %s was not updated, and may show credentials', old.view),
                DETAIL = SQLERRM,
                HINT = 'Run skewprune.create_views() again, and put your changes in a view on top.';
        END;
    END LOOP;
END
$$;

DROP FUNCTION replace_view, released_view_name, relations_of_view;

--
-- Leaving for Iceberg
--

-- The rows of check_tables, and one without a problem for each table and partition.  kind says
-- what is special about a table, as in "it is a view".
CREATE FUNCTION iceberg_inputs(db_name text, engine text, metastore text, catalog_name text)
    RETURNS TABLE (db_name text, table_name text, partition_name text, problem text, detail text,
                   create_time timestamptz, storage jsonb, kind text, is_hive_table bool,
                   has_partitions_of_hive_1 bool)
    AS 'MODULE_PATHNAME', 'skewprune_iceberg_inputs'
    LANGUAGE c STABLE PARALLEL RESTRICTED ROWS 10000 SUPPORT lazy_support;
COMMENT ON FUNCTION iceberg_inputs IS 'internal, for iceberg_readiness: tables, partitions and their problems';

-- Each rule says what Spark 4.1 with Iceberg 1.11, or Trino 476, did to the tables of
-- test/data/iceberg-cases.jsonl.  A rule that depends on the values in the files says "unsafe".
-- The planner cannot know how many rows the readers give, and nested loops would be quadratic.
CREATE FUNCTION iceberg_readiness(db_name text DEFAULT NULL, engine text DEFAULT 'spark',
                                  metastore text DEFAULT NULL, catalog_name text DEFAULT 'hive')
    RETURNS TABLE (db_name text, table_name text, verdict text, reason text, statement text)
    LANGUAGE sql STABLE PARALLEL RESTRICTED ROWS 100 SET enable_nestloop = off SET jit = off
BEGIN ATOMIC
    WITH
    chosen AS (SELECT view_lower(engine)),
    walk AS MATERIALIZED (SELECT * FROM iceberg_inputs($1, engine, metastore, catalog_name)),
    inputs AS NOT MATERIALIZED (SELECT * FROM walk WHERE problem IS NULL),
    problems AS MATERIALIZED (SELECT * FROM walk WHERE problem IS NOT NULL),

    tables AS MATERIALIZED (
        SELECT l.*, i.storage, i.kind, i.is_hive_table, l.key_names = '{}' AS is_flat,
               i.has_partitions_of_hive_1 OR l.parameters ->> 'COLUMN_STATS_ACCURATE' IN ('true', 'false')
               OR l.parameters ->> 'spark.sql.create.version' ~ '^2[.][0-3]'
                  AND NOT l.parameters ? 'spark.sql.sources.provider' AS is_from_hive_1,
               view_format(NULL, storage ->> 'inputFormat', storage #>> '{serdeInfo,serializationLib}') AS format,
               l.parameters || coalesce(storage #> '{serdeInfo,parameters}', '{}') AS options,
               to_timestamp(CASE WHEN l.parameters ->> 'last_modified_time' ~ '^[0-9]{1,11}$'
                                 THEN (l.parameters ->> 'last_modified_time')::float8
                                 WHEN l.parameters ? 'last_modified_time' THEN 'infinity' END) AS altered
        FROM list_tables($1, metastore, catalog_name) l JOIN inputs i USING (db_name, table_name)
        WHERE i.partition_name IS NULL),

    -- The descriptors of what holds files: partitions, or a table that has no keys.  Only
    -- Spark goes by the provider.
    descriptors AS MATERIALIZED (
        SELECT db_name, table_name, i.storage, coalesce('Partition ' || min(partition_name), 'It') AS subject,
               view_format(CASE (TABLE chosen) WHEN 'spark' THEN parameters END,
                           i.storage ->> 'inputFormat', i.storage #>> '{serdeInfo,serializationLib}') AS format,
               bool_or(i.storage -> 'cols' <> t.storage -> 'cols') AS has_own_columns,
               bool_or(is_from_hive_1) AS is_from_hive_1,

               -- A writer may have left the skew out of a partition's descriptor, so the table's counts too.
               bool_or(jsonb_build_array(i.storage, t.storage) @? '$[*] ? (@.storedAsSubDirectories == true
                           || exists(@.skewedInfo.skewedColValueLocationMaps[*]))') AS is_list_bucketed
        FROM inputs i JOIN tables t USING (db_name, table_name)
        WHERE i.storage IS NOT NULL AND (partition_name IS NOT NULL OR is_flat)
        GROUP BY 1, 2, 3, 5),

    columns AS MATERIALIZED (
        SELECT db_name, table_name, n, view_lower(c ->> 'name') AS name, c ->> 'type' AS spelling,
               replace(view_lower(c ->> 'type'), ' ', '') AS type
        FROM tables, jsonb_path_query(storage, '$.cols[*]') WITH ORDINALITY e (c, n)),

    formats AS (SELECT DISTINCT db_name, table_name, format FROM descriptors),

    -- Where a partition's column is not the table's: the table's name at its position, and type for its name.
    drift AS (
        SELECT d.*, by_position.name AS new_name, by_name.type AS new_type,

               -- Only these ways to widen a type were seen to work.
               old <> new AND (
                   array_position(integers, old) < array_position(integers, new)
                   OR (old, new) = ('float', 'double')
                   OR old ^@ 'varchar(' AND (new = 'string' OR new ^@ 'varchar(' AND was[1] <= now[1])
                   OR old ^@ 'struct<' AND new ^@ (left(old, -1) || ',')
                   OR old ^@ 'decimal(' AND new ^@ 'decimal(' AND was[1] - was[2] <= now[1] - now[2]
                      AND (was[2] = now[2] OR was[2] < now[2] AND (TABLE chosen) = 'trino')) IS NOT TRUE AS is_retyped
        FROM (SELECT db_name, table_name, format, n, min(subject) AS subject, view_lower(c ->> 'name') AS name,
                     replace(view_lower(c ->> 'type'), ' ', '') AS type
              FROM descriptors, jsonb_path_query(storage, '$.cols[*]') WITH ORDINALITY e (c, n)
              WHERE has_own_columns GROUP BY 1, 2, 3, 4, 6, 7) d
        LEFT JOIN columns by_position USING (db_name, table_name, n)
        LEFT JOIN columns by_name
               ON (by_name.db_name, by_name.table_name, by_name.name) = (d.db_name, d.table_name, d.name),
        LATERAL (SELECT d.type AS old, by_name.type AS new, '{tinyint,smallint,int,bigint}'::text[] AS integers,
                        regexp_match(d.type, '[(]([0-9]{1,9}),?([0-9]{1,9})?[)]$')::int[] AS was,
                        regexp_match(by_name.type, '[(]([0-9]{1,9}),?([0-9]{1,9})?[)]$')::int[] AS now) types
        WHERE (d.name, d.type) IS DISTINCT FROM (by_position.name, by_position.type)),

    -- The values of keys that are not strings.  size is a char's length or a decimal's scale.
    key_values AS (
        SELECT DISTINCT db_name, table_name, key, type, value,
               coalesce(substring(type FROM '(?:,|char[(]) *([0-9]{1,9})')::int, 0) AS size
        FROM (SELECT db_name, table_name, key, view_lower(type) AS type, n
              FROM tables, unnest(key_names, key_types) WITH ORDINALITY k (key, type, n)
              WHERE type <> 'string') k
        JOIN inputs USING (db_name, table_name),
        LATERAL (SELECT (view_part_values(partition_name))[n] AS value) v WHERE value IS NOT NULL),

    -- A rule is its engine or NULL for both, its verdict, its condition and its reason.
    findings (db_name, table_name, for_engine, verdict, applies, reason) AS (
        SELECT db_name, table_name, r.* FROM tables, LATERAL (VALUES
            (NULL, 'not_applicable', NOT is_hive_table, format('Only Hive''s own tables migrate, and %s.', kind)),
            (NULL, 'blocked', view_is_transactional(parameters), 'It is transactional.'),
            (NULL, 'unsafe', kind IS NOT NULL, format('Rows would be lost: %s.', kind)),
            ('trino', 'blocked', coalesce(format, '') NOT IN ('parquet', 'orc', 'avro'),
             format('Its format for Hive is %s, and not Parquet, ORC or Avro.', coalesce(format, 'unknown'))),
            ('spark', 'blocked',
             view_lower(parameters ->> 'spark.sql.sources.provider') NOT IN ('parquet', 'orc', 'avro', 'hive'),
             format('Its provider is %s, and not Parquet, ORC or Avro.', parameters ->> 'spark.sql.sources.provider')),
            ('spark', 'blocked', view_bucket_count(parameters, (storage ->> 'numBuckets')::bigint) > 0,
             'It is bucketed.'),
            ('spark', 'blocked', (db_name || table_name) COLLATE "C" ~ '[^a-z0-9_]',
             'Spark allows only letters, digits and underscores in the names of databases and tables.'),
            ('trino', 'blocked', EXISTS (SELECT FROM unnest(key_names) k WHERE escape_path_name(k) <> k),
             'The name of a partition key has a character that Hive escapes.'),
            (NULL, 'blocked', location IS NULL, 'It has no location.'),
            (NULL, 'unsafe', options ?| '{avro.schema.url,avro.schema.literal}',
             'It has an Avro schema of its own, whose defaults would become NULL.'),
            (NULL, 'unsafe', EXISTS (
                 SELECT FROM jsonb_each_text(options) WHERE view_lower(value) <> 'false'
                    AND view_lower(key) ~ 'recursive|subdirectories|pathglobfilter|index[.]access|positional'),
             'Its parameters choose files, or match columns by position, and Iceberg ignores them.'),
            ('spark', 'ready', table_type = 'MANAGED_TABLE',
             'It is managed, so dropping the backup that migrate leaves would delete the data.')) r

        UNION ALL
        SELECT db_name, left(table_name, -8), 'spark', 'blocked', true,
               format('The name of its backup, %s, is taken.', table_name)
        FROM tables WHERE right(table_name, 8) = '_backup_'

        UNION ALL
        SELECT db_name, table_name, NULL, 'unsafe',
               count(*) FILTER (WHERE is_flat) OVER (PARTITION BY rtrim(location, '/')) > is_flat::int
               OR rtrim(location, '/') IN (
                   SELECT rtrim(o.location, '/') FROM list_tables(NULL, metastore, catalog_name) o
                   WHERE o.db_name <> view_lower($1) AND $1 IS NOT NULL AND o.key_names = '{}'
                     AND view_open_format(o.parameters, NULL) IS NULL),
               'Another table reads its directory, and would find Iceberg''s metadata there.'
        FROM tables WHERE is_hive_table

        -- Another table, or its partition, lies where this one has its files.
        UNION ALL
        SELECT db_name, table_name, r.*
        FROM (SELECT db_name, table_name, detail LIKE '%", around table "%'
              FROM problems JOIN tables USING (db_name, table_name)
              WHERE problem = 'overlapping_table' AND detail NOT LIKE '%", inside table "%'
                AND (is_flat OR partition_name IS NOT NULL)
              UNION
              SELECT t.db_name, t.table_name, detail LIKE '%", inside table "%'
              FROM (SELECT partition_name, problem, detail FROM problems
                    UNION ALL -- The partition may be of another database.
                    SELECT partition_name, problem, detail FROM check_tables(NULL, NULL, metastore, catalog_name)
                    WHERE $1 IS NOT NULL AND EXISTS (SELECT FROM tables WHERE is_flat)) p
              JOIN tables t
                ON t.db_name || '.' || t.table_name = substring(detail FROM '", [a-z]+ table "(.*)" at "')
              WHERE problem = 'overlapping_table' AND is_flat AND partition_name IS NOT NULL
             ) o (db_name, table_name, is_around), LATERAL (VALUES
            ('trino', 'blocked', is_around, 'Another table has files in a subdirectory of its own.'),
            (NULL, 'unsafe', true, 'Its files lie with or around another table''s, and subdirectories would be left out.')) r

        -- Hive's ALTER TABLE leaves only its time behind.  An older partition shows its old columns,
        -- unless CASCADE has replaced them.
        UNION ALL
        SELECT db_name, table_name, NULL, 'unsafe', is_flat OR older > coalesce(drifted, 0),
               'Hive has altered it, so its files may have other column names or types than the metastore says.'
        FROM (SELECT db_name, table_name, is_flat,
                     count(partition_name) FILTER (WHERE (create_time > altered) IS NOT TRUE) AS older
              FROM tables JOIN inputs USING (db_name, table_name) WHERE altered IS NOT NULL GROUP BY 1, 2, 3) t
        LEFT JOIN (SELECT db_name, table_name, count(*) AS drifted FROM problems
                   WHERE problem = 'column_drift' GROUP BY 1, 2) p USING (db_name, table_name)

        -- File formats
        UNION ALL
        SELECT db_name, table_name, r.* FROM descriptors, LATERAL (VALUES
            (NULL, 'blocked', coalesce(format, '') NOT IN ('parquet', 'orc', 'avro'),
             format('%s is stored as %s, and not as Parquet, ORC or Avro.', subject, coalesce(format, 'unknown'))),
            ('trino', 'unsafe', format = 'avro' AND subject <> 'It',
             format('%s is stored as Avro, so its partition values would become NULL.', subject)),
            (NULL, 'blocked', format = 'orc' AND is_from_hive_1,
             'Hive 1 has written to it, and names the columns of ORC files _col0 and so on.'),
            ('trino', 'blocked', is_list_bucketed, format('%s is list-bucketed, and so has subdirectories.', subject)),
            ('spark', 'unsafe', is_list_bucketed,
             format('%s is list-bucketed, and the rows in its subdirectories would be lost.', subject))) r

        -- The types of columns
        UNION ALL
        SELECT db_name, table_name, e, v, applies, format('Column %s %s.', name, why)
        FROM (SELECT db_name, table_name, name, type, spelling, f.format,
                     parameters ->> 'spark.sql.create.version' ~ '^[12][.]' AS is_from_spark_2,
                     -- The names of the types in it, without those of a struct's fields.
                     regexp_split_to_array(regexp_replace(type, '[^<,]*:|[(][^)]*[)]|>', '', 'g'), '[<,]') AS types
              FROM (SELECT * FROM columns WHERE type NOT IN ('string', 'int', 'bigint', 'double', 'boolean')
                    UNION ALL
                    -- Trino refuses a key of that type as it does a column.
                    SELECT db_name, table_name, NULL, key, NULL, 'char'
                    FROM tables, unnest(key_names, key_types) k (key, type)
                    WHERE view_lower(type) ^@ 'char' AND (TABLE chosen) = 'trino') c
              JOIN tables USING (db_name, table_name)
              LEFT JOIN formats f USING (db_name, table_name)) c, LATERAL (VALUES
            (NULL, 'blocked', NOT types <@ '{boolean,tinyint,smallint,int,integer,bigint,float,double,decimal,string,
                                             varchar,char,binary,date,timestamp,timestamp_ntz,array,map,struct}',
             format('is %s, which Iceberg lacks', type)),
            ('trino', 'blocked', 'char' = ANY (types), 'has the type char, which Iceberg lacks'),
            ('spark', 'unsafe', 'char' = ANY (types) AND format IS NOT NULL,
             'has the type char, whose values would lose their padding'),
            ('trino', 'blocked', 'timestamp' = ANY (types) AND format = 'avro', 'has timestamps in Avro'),
            ('trino', 'unsafe', 'timestamp' = ANY (types) AND format = 'parquet',
             'has timestamps, which would gain a time zone'),
            ('trino', 'unsafe', 'timestamp' = ANY (types) AND format = 'orc',
             'has timestamps, which would be rounded to microseconds, and no longer to milliseconds'),
            ('spark', 'unsafe', 'timestamp' = ANY (types) AND format = 'orc',
             'has timestamps in ORC, which Spark could no longer read'),
            ('spark', 'unsafe', types && '{date,timestamp,timestamp_ntz}' AND (format <> 'parquet' OR is_from_spark_2),
             'may have dates before 1583, such as 0001-01-01, which would move by some days'),
            ('trino', 'blocked', format = 'orc' AND spelling COLLATE "C" ~ '[A-Z][^<,]*:',
             'has a field with capitals in its name, which Trino does not find in ORC')) r (e, v, applies, why)

        -- Partitions whose columns are not the table's
        UNION ALL
        SELECT db_name, table_name, e, v, applies, format('%s has column %s%s.', subject, name, why)
        FROM drift, LATERAL (VALUES
            ('trino', 'blocked', format = 'orc' AND new_type IS NULL, ' in ORC, which the table lacks'),
            (NULL, 'unsafe', format = 'orc' AND name <> new_name,
             format(' where the table has %s. Hive 4 and Trino read ORC by position, and Iceberg by name', new_name)),
            ('trino', 'blocked', format = 'orc' AND is_retyped AND NOT (type ^@ 'decimal' AND new_type ^@ 'decimal'),
             format(' as %s in ORC, and the table has it as %s', type, new_type)),
            (NULL, 'unsafe', is_retyped,
             format(' as %s, which Iceberg would misread as %s, or fail to read', type, new_type))) r (e, v, applies, why)

        -- Partition values
        UNION ALL
        SELECT db_name, table_name, e, v, applies, format('The value "%s" of key %s %s.', value, key, why)
        FROM key_values, LATERAL (VALUES
            (NULL, 'blocked', CASE WHEN type ~ '^(tiny|small|big)?int' THEN value !~ '^[+-]?[0-9]+$'
                                   WHEN type = 'date' THEN value !~ '^[0-9]{4}-[0-9]{2}-[0-9]{2}$'
                                   WHEN type ^@ 'decimal' THEN value !~ '^[+-]?[0-9.]+$'
                                                               OR length(split_part(value, '.', 2)) <> size
                                   ELSE type !~ '^(boolean|float|double|binary|varchar|char|string)' END,
             format('is not one that Iceberg can parse as %s', type)),
            (NULL, 'unsafe', type = 'boolean' AND view_lower(value) NOT IN ('true', 'false'), 'would become false'),
            ('spark', 'unsafe', type ^@ 'char' AND length(value) <> size, 'would lose its padding')) r (e, v, applies, why)

        UNION ALL
        SELECT db_name, table_name, 'trino', 'unsafe', true,
               format('The values of partition %s would keep their escapes.', min(partition_name))
        FROM inputs WHERE strpos(partition_name, '%') > 0 GROUP BY 1, 2

        -- What check_tables finds.  A number that only overflows a small type fits Iceberg's int.
        UNION ALL
        SELECT db_name, table_name, e, v, true, concat('Partition ' || partition_name || ': ', detail)
        FROM problems JOIN (VALUES
            (NULL, 'blocked', 'damaged', ''),
            (NULL, 'unsafe', 'name_mismatch', ''),
            (NULL, 'blocked', 'invalid_value', 'type (int|bigint|float|double|date)[.]$'),
            (NULL, 'unsafe', 'invalid_value', ''),
            ('trino', 'unsafe', 'shared_location', ''),
            ('trino', 'blocked', 'nested_location', '')) r (e, v, problem, pattern) USING (problem)
        WHERE detail ~ pattern),

    verdicts AS (
        SELECT DISTINCT ON (db_name, table_name) db_name, table_name, verdict, reason
        FROM findings WHERE applies AND coalesce(for_engine = (TABLE chosen), true)
        ORDER BY db_name, table_name, array_position('{not_applicable,blocked,unsafe,ready}', verdict),
                 reason COLLATE "C")

    -- For Spark, a name that would need escapes is blocked.
    SELECT db_name, table_name, coalesce(verdict, 'ready'), reason,
           CASE WHEN verdict <> 'ready' THEN NULL
                WHEN (TABLE chosen) = 'trino'
                THEN format('CALL iceberg.system.migrate(''%s'', ''%s'')',
                            replace(db_name, '''', ''''''), replace(table_name, '''', ''''''))
                ELSE format('CALL spark_catalog.system.migrate(''spark_catalog.`%s`.`%s`'')', db_name, table_name)
           END
    FROM tables LEFT JOIN verdicts USING (db_name, table_name)
    WHERE EXISTS (TABLE walk) -- checks the engine's name, even if there is no table
    ORDER BY db_name COLLATE "C", table_name COLLATE "C";
END;
COMMENT ON FUNCTION iceberg_readiness IS 'what an engine''s migrate to Iceberg would do with each table';

--
-- Directories that may be deleted.  In all of this, doubt keeps a directory.
--

CREATE FUNCTION used_paths(metastore text DEFAULT NULL)
    RETURNS TABLE (db_name text, table_name text, path text, is_read bool)
    AS 'MODULE_PATHNAME', 'skewprune_used_paths'
    LANGUAGE c STABLE PARALLEL RESTRICTED ROWS 100000 SUPPORT lazy_support;
COMMENT ON FUNCTION used_paths IS 'the paths that the objects of a metastore lie in or read';

-- Any two name nodes may be one, under an alias.  Two buckets are not.  A mount table, such as
-- that of ViewFS, gives other paths to the files of any store, and only its name has a colon.
CREATE FUNCTION unused_store(path text) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN path ~* '^s3[an]?://(arn:|[^/]*-s3alias(/|$))' THEN NULL -- an access point of any bucket
            WHEN path ~* '^(s3[an]?|gs|oss|wasbs?|abfss?)://[^/]'
            THEN lower(substring(path, '//(?:[^/]*@)?([^/.:]*)') COLLATE "C")
            WHEN path ~* '^(hdfs|s?webhdfs|file):' THEN ''
            WHEN path ~* '^(viewfs:|alluxio:|dbfs:|o3fs:|har://viewfs-)'
            THEN lower(substring(path, '^[^:]*:(?://[^/]+)?') COLLATE "C") END;
COMMENT ON FUNCTION unused_store IS
    'internal, for unused_directories: the bucket or mount table of a path; empty for a file system, and NULL if it may be any';

CREATE FUNCTION unused_key(path text) RETURNS text
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    key text = pg_catalog.regexp_replace(path, '^[A-Za-z][A-Za-z0-9+.-]*:(//[^/]*)?', '');
    previous text;
BEGIN
    IF key ~ '^/[A-Za-z0-9/=_.-]*/$' AND key !~ '/[./]' THEN
        RETURN key;
    END IF;

    -- A level that is a pattern, or that has lost a character, may stand for any in its parent.
    key = regexp_replace('/' || key || '/', '[^/]*([*?[{\\\x01-\x1f\uFFFD]|%(25)*[89A-Fa-f][0-9A-Fa-f]).*', '');
    WHILE key IS DISTINCT FROM previous LOOP
        previous = key;
        key = regexp_replace(regexp_replace(key, '/(\.?/)+', '/', 'g'), '(^|/(?!\.\./)[^/]+)/\.\./', '/');
    END LOOP;
    WHILE key <> skewprune.unescape_path_name(key) LOOP
        key = skewprune.unescape_path_name(key);
    END LOOP;
    RETURN CASE WHEN getdatabaseencoding() = 'UTF8' THEN normalize(key) ELSE key END;
END $$;
COMMENT ON FUNCTION unused_key IS
    'internal, for unused_directories: one spelling for all that may mean a path, with a closing slash';

-- In the order of bytes, what lies under 'a/' comes after it and before 'a0'.  So a running
-- maximum of such ends tells whether a key lies under an earlier one, and sorting is all we need.
CREATE FUNCTION unused_directories(paths regclass, root text, in_use regclass,
                                   metastore text DEFAULT NULL, catalog_name text DEFAULT 'hive')
    RETURNS TABLE (directory text, path_count bigint)
    LANGUAGE plpgsql STABLE
    SET search_path = pg_catalog, pg_temp SET row_security = off SET work_mem = '8MB' SET jit = off AS $$
DECLARE
    years text[];
    dates text;
BEGIN
    IF paths IS NULL OR root IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'paths and root must not be null';
    ELSIF root !~ '^(/|file:/|[A-Za-z][A-Za-z0-9+.-]*:/+[^/])' THEN
        RAISE invalid_parameter_value USING MESSAGE = format('root "%s" is not an absolute path', root);
    END IF;

    -- The last week and tomorrow, as in 20310304, 2031-03-04 or y=2031/m=3/d=4, and their months.
    SELECT array_agg(DISTINCT '%' || y || '%'),
           string_agg(format('\D%s(%s|\D+0?%s\D+0?%s\D|(%s|\D+0?%s)/$)', y, to_char(day, 'MMDD'), m, d, to_char(day, 'MM'), m), '|')
    INTO years, dates
    FROM generate_series(-7, 1) n, LATERAL (SELECT current_date + n) t (day),
         extract(year FROM day) y, extract(month FROM day) m, extract(day FROM day) d;

    FOR directory, path_count IN EXECUTE format($query$
        WITH "the listing" AS NOT MATERIALIZED (SELECT path::text COLLATE "C" FROM %s t),
        told AS MATERIALIZED (
            SELECT DISTINCT lower(db_name::text) AS db_name, lower(table_name::text) AS table_name,
                   substring(path::text, '^.*/|^') AS path
            FROM %s t),
        stored AS MATERIALIZED (SELECT * FROM skewprune.used_paths($2)),
        used AS MATERIALIZED (
            SELECT *, skewprune.unused_store(path) AS store
            FROM (SELECT db_name, table_name, path, is_read OR path ~ '[*?[{]' AS is_read, false AS is_told FROM stored
                  UNION ALL -- A parameter may hold several URIs.
                  SELECT db_name, table_name, uri[1], true, false
                  FROM stored, regexp_matches(path, '[A-Za-z][A-Za-z0-9]*:/[^\s",;]*', 'g') uri
                  WHERE path ~ '[,;"]|\s.*:/' AND is_read
                  UNION ALL SELECT *, true, true FROM told) u
            WHERE path ~* '^(/|(s3.?|gs|oss|wasbs?|abfss?|hdfs|file):|[a-z][a-z0-9+.-]*:(//[^/]*/+|/)[^/])'),

        -- Across a mount table, we cannot tell which directory a path means.
        mounted AS (
            SELECT DISTINCT db_name, table_name, is_told FROM used
            WHERE is_read AND store IS DISTINCT FROM $3 AND strpos(concat(store, $3), ':') > 0
              AND (path NOT LIKE '/%%')),
        unknown AS (
            SELECT db_name, table_name FROM stored WHERE path IS NULL
            UNION SELECT db_name, table_name FROM mounted
            EXCEPT SELECT db_name, table_name FROM told WHERE db_name IS NOT NULL
            UNION SELECT db_name, table_name FROM mounted WHERE is_told
            UNION SELECT db_name, table_name FROM told WHERE path !~ '^([A-Za-z][A-Za-z0-9+.-]*:)?/'),
        marks AS (
            SELECT skewprune.unused_key(path) COLLATE "C" AS key, is_read,
                   NULL::text COLLATE "C" AS directory, NULL::bigint AS paths
            FROM used
            WHERE (store = $3 OR strpos(store || $3, ':') > 0) IS NOT FALSE
            UNION ALL
            -- Files of the last few days may be loaded, but not yet registered.
            SELECT skewprune.unused_key(directory),
                   directory LIKE ANY ($4) AND bool_or(is_file) AND substr(directory, length($1)) ~ $5,
                   directory, count(*)
            FROM (SELECT left(path, length(path) + 1 - strpos(reverse(path), '/')), path NOT LIKE '%%/'
                  FROM "the listing"
                  WHERE starts_with(path, $1) AND NOT EXISTS (TABLE unknown)) listed (directory, is_file)
            GROUP BY directory),
        judged AS (
            SELECT *, max(left(key, -1) || '0') FILTER (WHERE is_read) OVER (ORDER BY key) > key AS is_inside,
                   starts_with(min(key) FILTER (WHERE directory IS NULL OR is_read) OVER (ORDER BY key DESC), key) AS is_around
            FROM marks),
        unused AS (
            -- A hidden directory may be a running job's, or a log that is read: it goes only with its parent.
            SELECT directory, paths, max(left(directory, -1) || '0') FILTER (
                       WHERE key <> skewprune.unused_key($1)
                         AND substr(directory, length($1)) !~ '/(?!__HIVE_DEFAULT_PARTITION__/)(\.|_[^/=]*/)')
                   OVER (ORDER BY directory) AS top_end
            FROM judged WHERE directory IS NOT NULL AND is_inside IS NOT TRUE AND is_around IS NOT TRUE)
        SELECT left(top_end, -1) || '/', sum(paths) FROM unused WHERE top_end > directory GROUP BY top_end
        UNION ALL
        SELECT format('One is "%%s", of %%s in all.', min(db_name || coalesce('.' || table_name, '')), count(*)), NULL
        FROM unknown HAVING count(*) > 0
        ORDER BY 1$query$,
        paths, coalesce(in_use::text, '(SELECT NULL db_name, NULL table_name, NULL path LIMIT 0)'))
        USING CASE WHEN root LIKE '%/' THEN root ELSE root || '/' END, metastore,
              skewprune.unused_store(root), years, dates
    LOOP
        IF path_count IS NOT NULL THEN
            RETURN NEXT;
        ELSE
            RAISE WARNING 'no directory is known to be unused, since some tables may read files anywhere'
            USING DETAIL = directory,
                  HINT = 'They are the rows of used_paths() without a path, or across a mount table such as ViewFS. Give their files'' full paths in the argument "in_use".';
        END IF;
    END LOOP;
END $$;
COMMENT ON FUNCTION unused_directories(regclass, text, regclass, text, text) IS
    'the listed directories that no table uses, given the files of those that may read any';

CREATE FUNCTION unused_directories(paths regclass, root text,
                                   metastore text DEFAULT NULL, catalog_name text DEFAULT 'hive')
    RETURNS TABLE (directory text, path_count bigint)
    LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM unused_directories(paths, root, NULL::regclass, metastore, catalog_name);
END;
COMMENT ON FUNCTION unused_directories(regclass, text, text, text) IS
    'the listed directories that no table uses';

--
-- Views from a dump of 0.2.0
--

-- These select some free text without calling any of our functions, so credentials can be masked
-- only when the dump is restored.  We put a query around theirs.  This runs as the role that made
-- or commented on the view.  It reads no user's table, nor pg_proc, which some sites hide.
CREATE FUNCTION view_mask_restored() RETURNS event_trigger
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT format('CREATE OR REPLACE VIEW %s %s AS SELECT %s FROM (%s) unmasked', c.oid::regclass,
                      (SELECT 'WITH (' || string_agg(format('%I = %L', option_name, option_value), ', ') || ')'
                       FROM pg_options_to_table(c.reloptions)),
                      columns.list, rtrim(pg_get_viewdef(c.oid), ';'))
        FROM pg_class c,
        LATERAL (SELECT array_agg(substring(f.identity, '^skewprune[.](\w+)[(]'))
                 FROM pg_rewrite r
                 JOIN pg_depend d ON (d.classid, d.objid) = (r.tableoid, r.oid)
                 CROSS JOIN pg_identify_object(d.refclassid, d.refobjid, 0) f
                 WHERE r.ev_class = c.oid) called (names),
        LATERAL (SELECT string_agg(coalesce('skewprune.' || mask || format('(%I) AS ', attname), '')
                                   || quote_ident(attname), ', ' ORDER BY attnum), count(mask)
                 FROM pg_attribute, LATERAL (SELECT CASE
                     WHEN attname = 'parameters' AND atttypid = 'jsonb'::regtype THEN 'view_parameters'
                     WHEN atttypid <> 'text'::regtype THEN NULL
                     WHEN attname = 'name' THEN 'view_partition_name'
                     WHEN attname IN ('owner', 'comment', 'location', 'managed_location', 'view_text') THEN 'view_mask'
                     END) m (mask)
                 WHERE attrelid = c.oid AND attnum > 0) columns (list, masked)
        WHERE c.oid = ANY (ARRAY(SELECT objid FROM pg_event_trigger_ddl_commands() WHERE object_type = 'view'))
          AND (called.names && '{view_parameter,view_spark_columns}'
               OR TG_TAG = 'COMMENT' AND obj_description(c.oid, 'pg_class')
                  LIKE 'One row for each %These views block an upgrade of Hive''s schema.%')
          AND (called.names && '{view_mask,view_partition_name,view_parameters}') IS NOT TRUE
          AND columns.masked > 0
    LOOP
        EXECUTE statement;
    END LOOP;
EXCEPTION WHEN insufficient_privilege THEN
    -- A role that may not read the system catalogs is restoring no dump.  Its own DDL must work.
    NULL;
END $$;
COMMENT ON FUNCTION view_mask_restored IS 'internal, for create_views: masks a view of 0.2.0 as it is restored';

CREATE EVENT TRIGGER skewprune_mask_restored ON ddl_command_end WHEN TAG IN ('CREATE VIEW', 'COMMENT')
    EXECUTE FUNCTION view_mask_restored();
ALTER EVENT TRIGGER skewprune_mask_restored ENABLE ALWAYS;
