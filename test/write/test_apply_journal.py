"""The journal: which runs belong to a plan, who may see them, and how they survive a dump."""
import subprocess

import psycopg2.errors
import pytest

import copies
import harness
import metastores
import plans
from catalogs import apply
from test_write import start_blocked

NO_RUN = {"expected_exception": psycopg2.errors.ObjectNotInPrerequisiteState, "match": "no run"}
MOVE = "relocation_changes('hdfs://nn:8020/warehouse/web.db/bucketed/', 's3a://lake/bucketed')"


@pytest.fixture
def db():
    with harness.database() as session:
        metastores.load_warehouse(session)
        yield session


def retention(day):
    return f"SELECT * FROM retention_changes('2014-06-0{day}', 'web', 'bucketed')"


def days(db):
    return "".join(name[-1] for name in db.column(
        "SELECT * FROM list_partition_names('web', 'bucketed') ORDER BY 1"))


def test_an_undo_passes_over_a_run_that_found_an_edited_plan_done(db):
    db.run(f"CREATE TABLE plan AS {retention(4)}")
    apply(db)
    db.run("""UPDATE plan SET old_spec = (SELECT partition_spec_agg(p) FROM partitions(old_spec) p
                                          WHERE name <> 'dt=2014-06-02')""")
    assert [apply(db), apply(db, undo=True)] == [0, 3]
    assert days(db) == "1234"


@pytest.mark.parametrize("refill", [
    "DROP TABLE plan; CREATE TABLE plan AS", "TRUNCATE plan; INSERT INTO plan",
    "DELETE FROM plan; INSERT INTO plan"])
def test_an_undo_takes_back_one_night_of_a_nightly_job(db, refill):
    db.run(f"CREATE TABLE plan AS {retention(2)}")
    apply(db)
    db.run(f"{refill} {retention(4)}")
    apply(db)
    assert days(db) == "4"
    assert [apply(db, undo=True) for _ in range(2)] == [2, 0]
    assert days(db) == "234"
    assert ("earlier runs" in "".join(db.connection.notices)) == ("DROP" not in refill)


def test_an_undo_takes_back_each_run_of_a_plan_that_grew(db):
    before = copies.contents(db, "public")
    db.run(f"CREATE TABLE plan AS {retention(2)}")
    apply(db)
    db.run("INSERT INTO plan SELECT * FROM retention_changes('2014-06-02', 'web', 'events')")
    apply(db)
    for _ in range(2):
        assert apply(db, undo=True) == 9
        assert copies.contents(db, "public") == before
        assert apply(db) == 9


@pytest.mark.parametrize("kind", ["TABLE", "TEMP TABLE", "VIEW", "MATERIALIZED VIEW"])
def test_a_plan_keeps_its_runs_under_a_new_name(db, kind):
    db.run(f"CREATE {kind} plan AS {retention(3)}")
    apply(db)
    db.run(f"ALTER TABLE plan RENAME TO old; CREATE {kind} plan AS {retention(4)}")
    with pytest.raises(**NO_RUN):
        apply(db, undo=True)
    assert apply(db, "old", undo=True) == 2 and days(db) == "1234"


def test_an_undo_does_not_read_the_plan(db):
    db.run(f"CREATE TABLE plan AS {retention(3)}")
    apply(db)
    db.run("ALTER TABLE plan DROP old_spec; UPDATE plan SET metastore = 'other'")
    assert apply(db, undo=True) == 2


def test_an_empty_plan_needs_no_default_metastore(db):
    db.run(f"CREATE TABLE plan AS {retention(1)}; SET skewprune.metastore = nowhere")
    assert apply(db) == apply(db, undo=True) == 0
    assert db.rows("SELECT state, objects_total FROM runs") == [("done", 0)] * 2


def test_a_run_in_a_transaction_block_is_rolled_back_with_it(db):
    db.run(f"CREATE TABLE plan AS {retention(3)}")
    for end, left in ("ROLLBACK", []), ("COMMIT", [("done", 2)]):
        db.run("BEGIN")
        apply(db)
        db.run(end)
        assert db.rows("SELECT state, objects_changed FROM runs") == left


def test_a_table_is_still_the_plans_after_it_was_restored_or_moved(db):
    db.run(f"CREATE TABLE plan AS {retention(3)}")
    db.run("""UPDATE "SDS" SET "LOCATION" = '/elsewhere' WHERE "LOCATION" LIKE '%/bucketed'""")
    assert apply(db) == 2

    # This drops the table and adds it again, under another id.
    db.run("SELECT create_metastore('empty'); SELECT add_table(table_template('web', 'events'),"
           " metastore => 'empty')")
    plans.store(db, """copy_changes('empty', 'public', 'web', drop_missing => true)
                       WHERE table_name = 'bucketed'""", name="removal")
    assert apply(db, "removal") == apply(db, "removal", undo=True) == 3
    assert apply(db, undo=True) == 2 and days(db) == "1234"


@pytest.mark.parametrize("columns", ["", "DROP metastore; UPDATE plan SET old_state = NULL"])
def test_a_namesake_over_the_same_files_is_a_conflict(db, columns):
    """Without those columns, it is a plan as 0.2.0 stored it."""
    db.run(f"CREATE TABLE plan AS {retention(3)}; {columns and 'ALTER TABLE plan ' + columns}")
    db.run("""UPDATE "TBLS" SET "TBL_NAME" = 'old' WHERE "TBL_NAME" = 'bucketed';
              SELECT add_table(retarget(table_template('web', 'old'), 'web', 'bucketed'),
                               '{"transient_lastDdlTime": "4000000000"}');
              UPDATE "TBLS" SET "CREATE_TIME" = 2147483647 WHERE "TBL_NAME" = 'bucketed'""")
    with pytest.raises(psycopg2.errors.ObjectNotInPrerequisiteState, match="replaced"):
        apply(db)


def session_of(db, role):
    session = db.another()
    session.run(f"SET ROLE {role}")
    return session


def maintainer(db):
    """A session of a new role, which may write the metastore and has no grant on the journal."""
    role = harness.unique("maintainer")
    db.run(f"""CREATE ROLE {role}; GRANT ALL ON ALL TABLES IN SCHEMA public TO {role};
               GRANT EXECUTE ON PROCEDURE apply_changes TO {role}""")
    return session_of(db, role)


def test_a_role_has_only_its_own_runs(db):
    db.run(f"CREATE TABLE plan AS {retention(3)}")
    with maintainer(db) as owner, maintainer(db) as other:
        apply(owner)
        run_id = owner.value("SELECT run_id FROM runs WHERE role_name = current_user")
        assert owner.value("SELECT count(*) FROM run_changes(%s)", run_id) == 1

        # Not even a careless grant opens the journal.
        db.run("GRANT ALL ON ALL TABLES IN SCHEMA skewprune TO PUBLIC")
        for relation in db.column("""SELECT oid::regclass::text FROM pg_class
                                     WHERE relnamespace = 'skewprune'::regnamespace
                                       AND relkind IN ('r', 'v')"""):
            assert other.rows(f"TABLE {relation}") == []
            with pytest.raises(psycopg2.Error):
                other.run(f"INSERT INTO {relation} DEFAULT VALUES")
        assert other.rows("SELECT run_changes(%s)", run_id) == []
        with pytest.raises(psycopg2.errors.InsufficientPrivilege):
            other.run("SELECT journal_begin('plan'::regclass, '', 'public', true, false, 10, '{}')")
        with pytest.raises(**NO_RUN):
            apply(other, undo=True)
        other.run("DELETE FROM runs")

        assert db.value("SELECT count(*) FROM runs") == 1
        assert apply(owner, undo=True) == 2
        owner.run("DELETE FROM runs")
        assert db.value("SELECT count(*) FROM journal_changes") == 0


def dump(db, *options):
    return subprocess.run(["pg_dump", *options, db.dbname], check=True, stdout=subprocess.PIPE,
                          encoding="utf-8").stdout


@pytest.mark.parametrize("options", [[], ["--inserts"]])
def test_the_journal_survives_a_dump(db, options):
    db.run(f"""CREATE TABLE "The plan" AS {retention(3)}""")
    with maintainer(db) as owner:
        apply(owner, '"The plan"')
        role = owner.value("SELECT current_user")
        assert "bucketed" in dump(db, "--role", role, "-e", "skewprune", "-n", "skewprune")
    with maintainer(db) as other:
        assert "bucketed" not in dump(db, "--role", other.value("SELECT current_user"),
                                      "-e", "skewprune", "-n", "skewprune")
    db.run(f"CREATE TEMP TABLE passing AS SELECT * FROM {MOVE}; CREATE TABLE gone AS TABLE passing")
    apply(db, "passing")
    apply(db, "passing", undo=True)
    apply(db, "gone")
    apply(db, "gone", undo=True)
    db.run("DROP TABLE gone")

    with harness.database(extension=False) as restored:
        restored.psql(script=dump(db, *options))
        assert restored.rows("TABLE runs ORDER BY 1") == db.rows("TABLE runs ORDER BY 1")
        with session_of(restored, role) as owner:
            assert apply(owner, '"The plan"', undo=True) == 2
        assert days(restored) == "1234"


def test_the_objects_of_0_2_0_ask_for_the_update():
    with harness.released_database("0.2.0") as db:
        metastores.load_warehouse(db)
        db.run(f"CREATE TABLE plan OF catalog_change; CREATE VIEW old AS {retention(3)}")
        for statement in "CALL apply_changes('plan')", retention(3), "TABLE old":
            with pytest.raises(psycopg2.errors.ObjectNotInPrerequisiteState, match="UPDATE"):
                db.run(statement)
        db.run("ALTER EXTENSION skewprune UPDATE")
        assert apply(db, "old") == apply(db, "old", undo=True) == 2


def test_a_dropped_partition_takes_few_bytes(db):
    db.run("""SELECT add_partitions(partition_spec_agg(make_partition(
                  t, ARRAY[(date '1990-01-01' + i)::text], parameters => jsonb_build_object(
                      'numFiles', (i % 50)::text, 'totalSize', abs(hashint4(i))::text,
                      'numRows', abs(hashint4(i) / 99)::text))))
              FROM table_template('web', 'bucketed') t, generate_series(1, 5000) i""")
    db.run(f"CREATE TABLE plan AS {retention(1)}")
    size = """SELECT pg_total_relation_size('journal_runs')
                     + pg_total_relation_size('journal_changes')"""
    empty = db.value(size)
    assert apply(db) == 5000
    assert db.value(size) - empty < 60 * 5000


PAUSE = """
    CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        PERFORM pg_advisory_xact_lock(1);
        RETURN new;
    END $$;
    CREATE TRIGGER pause BEFORE UPDATE ON "SDS" FOR EACH ROW
        WHEN (new."LOCATION" = 's3a://lake/bucketed/dt=2014-06-04') EXECUTE FUNCTION pause();
    SELECT pg_advisory_lock(1)"""
MOVE_BACK = """
    UPDATE "SDS" SET "LOCATION" = 'hdfs://nn:8020/warehouse/web.db/bucketed/dt=2014-06-01'
    WHERE "LOCATION" = 's3a://lake/bucketed/dt=2014-06-01'"""
PROGRESS = "SELECT state, objects_total, objects_done, objects_changed FROM runs"


def start_move(db):
    """A move of a table and its four partitions, which waits before the last."""
    db.run(f"CREATE TABLE plan AS SELECT * FROM {MOVE}; {PAUSE}")
    return start_blocked(db, "CALL apply_changes('plan', batch_size => 2)")


def unmoved(db):
    return db.column("SELECT name FROM list_partitions('web', 'bucketed') WHERE location ~ '^hdfs'")


def test_another_session_sees_the_progress_and_a_cancel(db):
    future, pid = start_move(db)
    db.run("DELETE FROM runs")
    assert db.rows(PROGRESS) == [("running", 5, 4, 4)]
    with pytest.raises(psycopg2.errors.ObjectInUse):
        apply(db, undo=True)
    db.run("SELECT pg_cancel_backend(%s)", pid)
    assert isinstance(future.exception(), psycopg2.errors.QueryCanceled)
    assert db.rows(PROGRESS) == [("interrupted", 5, 4, 4)]
    assert apply(db, undo=True) == 4


@pytest.mark.parametrize("commits_late", [False, True])
def test_a_run_mends_what_hive_overwrote(db, commits_late):
    future, _ = start_move(db)
    with db.another() as hive:
        hive.run(f"BEGIN; {MOVE_BACK}; {'' if commits_late else 'COMMIT'}")
        db.run("SELECT pg_advisory_unlock(1)")
        while unmoved(db) == ["dt=2014-06-04"] and commits_late:
            pass
        hive.run("COMMIT")
    future.result()
    assert unmoved(db) == [] and db.rows(PROGRESS) == [("done", 5, 5, 5)]


def test_a_run_reports_what_it_cannot_mend(db):
    future, _ = start_move(db)
    db.run(f"""{MOVE_BACK};
               UPDATE "PARTITION_PARAMS" SET "PARAM_VALUE" = '1' WHERE "PART_ID" IN (
                   SELECT "PART_ID" FROM "PARTITIONS" WHERE "PART_NAME" = 'dt=2014-06-01');
               SELECT pg_advisory_unlock(1)""")
    assert "taken back the change to 1 object" in str(future.exception())
    assert unmoved(db) == ["dt=2014-06-01"] and db.rows(PROGRESS) == [("interrupted", 5, 5, 5)]


@pytest.mark.parametrize("did_commit", [False, True])
def test_an_unconfirmed_batch_is_looked_up_in_the_metastore(db, did_commit):
    """We leave the journal as a backend would that died between two servers' commits."""
    before = copies.contents(db, "public")
    db.run(f"CREATE TABLE plan AS {retention(4)}")
    apply(db, batch_size=2)
    if not did_commit:
        db.run("""SELECT add_partitions(new_spec) FROM runs, run_changes(run_id, undo => true)
                  WHERE step = 1""")
    db.run("""UPDATE journal_runs SET finished = NULL, objects_done = 2, objects_changed = 2,
                                      confirmed = (SELECT min(change_id) FROM journal_changes)""")

    db.run(f"CREATE TABLE other AS {retention(4)}")
    assert apply(db, "other") == 1 - did_commit
    assert apply(db, undo=True) == 2 + did_commit
    assert db.rows(PROGRESS + " ORDER BY run_id")[0][2:] == (2 + did_commit,) * 2
    apply(db, "other", undo=True)
    assert copies.contents(db, "public") == before


def test_an_undo_can_skip_a_table_that_has_been_converted(db):
    db.run("CREATE TABLE plan AS SELECT * FROM retention_changes('2014-06-02', 'web')")
    apply(db)
    db.run("""INSERT INTO "TABLE_PARAMS"
              SELECT "TBL_ID", 'table_type', 'ICEBERG' FROM "TBLS" WHERE "TBL_NAME" = 'events'""")
    with pytest.raises(psycopg2.errors.FeatureNotSupported):
        apply(db, undo=True)
    apply(db, undo=True, on_conflict="skip")
    assert "Iceberg" in "".join(db.connection.notices)
    assert days(db) == "1234"


@pytest.mark.parametrize("damage", [
    """UPDATE "TBLS" SET "TBL_TYPE" = NULL WHERE "TBL_NAME" = 'events'""",
    """UPDATE "SDS" SET "LOCATION" = '' WHERE "SD_ID" = (SELECT min("SD_ID") FROM "PARTITIONS")"""])
def test_an_undo_can_skip_the_damage_that_its_run_mended(db, damage):
    db.run("SELECT create_metastore('good')")
    copies.copy(db, "public", "good", takeover=True)
    db.run(damage)
    db.run("SELECT drop_partitions(table_spec('web', 'bucketed', $$dt = '2014-06-04'$$))")
    copies.copy(db, "good", "public", takeover=True)
    apply(db, undo=True, on_conflict="skip")
    assert "would refuse" in "".join(db.connection.notices)
    assert days(db) == "123"


def test_a_table_whose_creation_time_is_negative_is_no_namesake(db):
    db.run("""UPDATE "TBLS" SET "CREATE_TIME" = -5""")
    plans.store(db, "relocation_changes('hdfs://nn:8020', 's3a://lake')")
    assert apply(db) == apply(db, undo=True) > 0
