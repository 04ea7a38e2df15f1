"""A metastore that an import has left without keys or indexes."""
import concurrent.futures
import time

import pytest

import harness
import metastores

COUNT = 30000
LISTING = "SELECT table_spec('made', 't', metastore => %s)::text"


@pytest.fixture(scope="module")
def db():
    with harness.database() as session:
        session.run("SELECT create_metastore('hive', '2.3')")
        metastores.invent_table(session, "t", COUNT, schema="hive", statistics=False)
        for i in range(40):
            metastores.invent_table(session, f"small{i}", 3, schema="hive", table_id=2000 + i,
                                    ids=f"100000 + 3 * {i} + n")
        session.run("CREATE SCHEMA flat")
        for table in session.column("SELECT tablename FROM pg_tables WHERE schemaname = 'hive'"):
            session.run(f'CREATE TABLE flat."{table}" AS TABLE hive."{table}"')
        yield session


@pytest.fixture
def session(db):
    with db.another() as other:
        other.run("BEGIN")
        yield other


def passes(session, table):
    """How many times this transaction has read the table's worth of rows."""
    fetched = session.value("""SELECT seq_tup_read FROM pg_stat_xact_all_tables
                               WHERE relid = %s::regclass""", f'flat."{table}"')
    return fetched / COUNT


def test_a_large_table_is_not_read_for_every_batch(db, session):
    assert session.value(LISTING, "flat") == db.value(LISTING, "hive")
    assert passes(session, "SDS") < 5


def test_many_tables_do_not_each_read_everything(db, session):
    report = "SELECT * FROM table_report(metastore => %s)"
    assert session.rows(report, "flat") == db.rows(report, "hive")
    assert max(passes(session, "PARTITIONS"), passes(session, "SDS")) < 8


@pytest.mark.parametrize("change", [
    'UPDATE flat."SDS" SET "SD_ID" = "SD_ID" WHERE "SD_ID" % 997 = 0',
    """CREATE TABLE flat.child () INHERITS (flat."SDS");
       WITH moved AS (DELETE FROM flat."SDS" WHERE "SD_ID" % 2 = 0 RETURNING *)
       INSERT INTO flat.child TABLE moved""",
    """CREATE TABLE flat.child () INHERITS (flat."SERDES");
       INSERT INTO flat.child TABLE flat."SERDES"; TRUNCATE ONLY flat."SERDES" """,
    """CREATE ROLE by_column; GRANT USAGE ON SCHEMA flat TO by_column;
       GRANT SELECT ON ALL TABLES IN SCHEMA flat TO by_column;
       REVOKE SELECT ON flat."SERDES" FROM by_column;
       GRANT SELECT ("SERDE_ID", "NAME", "SLIB") ON flat."SERDES" TO by_column;
       SET LOCAL ROLE by_column"""],
    ids=["moved rows", "inheritance", "an empty parent", "column privileges"])
def test_wherever_the_rows_lie(db, session, change):
    session.run(change)
    assert session.value(LISTING, "flat") == db.value(LISTING, "hive")


def test_a_later_snapshot_finds_rows_that_have_moved(db, session):
    """A PL/pgSQL expression keeps what it knows of the metastore from call to call.

    A write in the same session would discard all that, so another session moves the rows.
    """
    loop = """DO $$
        DECLARE first partition_spec; spec partition_spec;
        BEGIN
            FOR i IN 1..8 LOOP
                spec := table_spec('made', 'small1', metastore => 'flat');
                first := coalesce(first, spec);
                ASSERT spec = first;
                IF i = 5 THEN
                    PERFORM pg_advisory_xact_lock(1);
                END IF;
            END LOOP;
        END $$"""
    with concurrent.futures.ThreadPoolExecutor() as pool, db.another() as mover:
        mover.run("BEGIN; SELECT pg_advisory_xact_lock(1)")
        looping = pool.submit(session.run, loop)
        while not (looping.done() or mover.rows("SELECT 1 FROM pg_locks WHERE NOT granted")):
            time.sleep(0.02)
        mover.run("""WITH moved AS (DELETE FROM flat."SDS" WHERE "SD_ID" % 50 IN (3, 4, 5)
                                    RETURNING *)
                     INSERT INTO flat."SDS" SELECT * FROM moved ORDER BY "SD_ID";
                     COMMIT""")
        looping.result()


def test_names_are_not_looked_up_one_by_one(session):
    add = """SELECT add_partitions(partition_spec_agg(make_partition(t, ARRAY[day, i::text])),
                                   true, metastore => 'flat')
             FROM table_template('made', 't', 'flat') t, generate_series(1, 200) i,
                  unnest(%s) day"""
    assert session.value(add, ["a"]) == 200
    assert session.value(add, ["a", "b"]) == 200
    assert passes(session, "PARTITIONS") < 10
