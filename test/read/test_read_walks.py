"""A walk over a catalog reads many small tables in each statement."""
import pytest

import harness
import many_tables
from many_tables import ROOT, WALKS, count_statements

TABLES = 10000
DATABASES = 300
ANSWERS = {
    "retention_changes": TABLES - DATABASES + 1,
    "policy_changes, a row for the database": TABLES - DATABASES + 1,
    "policy_changes, a row for each table": TABLES - DATABASES + 1,
    "relocation_changes": 2 * (TABLES + DATABASES),
    "repair_changes": TABLES,
    "copy_changes": 2 * (TABLES + DATABASES),
    "the proof of a copy": 0,
    "table_report": TABLES,
    "check_tables": 0,
    "list_tables": TABLES,
    "catalog_to_glue": 2 * (TABLES + DATABASES),
}

# Around the size at which a table gets a listing of its own.
MIXED = "CASE n WHEN 3 THEN 1024 WHEN 20 THEN 1025 WHEN 21 THEN 1500 ELSE n * 7 % 40 END"


@pytest.fixture(scope="module")
def many():
    with harness.database() as db:
        many_tables.prepare_walks(db, TABLES, 3, DATABASES)
        yield db


def rows_read(db, table, sql):
    """How many rows of one of Hive's tables, or entries of its indexes, a query reads."""
    with db.another() as session:
        session.run(f"BEGIN; {sql}")
        return session.value("""
            SELECT sum(pg_stat_get_xact_tuples_returned(r))
            FROM CAST(%s AS regclass) t,
                 LATERAL (SELECT t::oid
                          UNION SELECT indexrelid FROM pg_index WHERE indrelid = t) s (r)""",
                             f'many."{table}"')


@pytest.mark.parametrize("walk", WALKS)
def test_statements(many, walk):
    answer, statements = count_statements(many, WALKS[walk])
    assert answer == ANSWERS[walk]
    assert 5 < statements <= 500


def test_statistics_and_constraints_are_read_in_batches():
    with harness.database() as db:
        many_tables.load(db, "many", 2000, 2)
        db.run("""SELECT create_metastore('target', '3.1');
            INSERT INTO many."PART_COL_STATS" ("CS_ID", "PART_ID", "COLUMN_NAME", "NUM_NULLS",
                                               "LAST_ANALYZED", "ENGINE")
            SELECT "PART_ID", "PART_ID", 'c', 0, 0, 'hive' FROM many."PARTITIONS";
            INSERT INTO many."KEY_CONSTRAINTS"
            SELECT NULL, 0, "TBL_ID", NULL, 0, 0, 1, "TBL_NAME", 1, 0, 0, 0 FROM many."TBLS" """)
        answer, statements = count_statements(db, """
            SELECT count(*) FROM copy_changes('many', 'target') WHERE new_state ? 'attachments'""")
        assert answer == 2001 and statements < 200


@pytest.mark.parametrize("call", [
    "table_report(metastore => 'many')",
    "retention_changes('2020-01-02', 'db0', metastore => 'many')"])
@pytest.mark.parametrize("table", ["PARTITIONS", "PARTITION_PARAMS", "SDS"])
def test_a_limit_reads_little(many, call, table):
    assert 0 < rows_read(many, table, f"SELECT * FROM {call} LIMIT 1") < 500


@pytest.mark.parametrize("version", ["2.3", "4.0"])
@pytest.mark.parametrize("copy", [None, "TABLE", "VIEW"])
def test_a_walk_gives_what_each_listing_gives(version, copy):
    with harness.database() as db:
        many_tables.load(db, "many", 150, MIXED, 4, version)
        if copy:
            db.run("ALTER SCHEMA many RENAME TO stored; CREATE SCHEMA many")
            for table in db.column("SELECT tablename FROM pg_tables WHERE schemaname = 'stored'"):
                db.run(f'CREATE {copy} many."{table}" AS TABLE stored."{table}"')
        walked = db.column(f"""
            SELECT p::text FROM relocation_changes('{ROOT}', '/new', metastore => 'many'),
                                partitions(old_spec) p""")
        listed = db.column("""
            SELECT p::text FROM list_tables(metastore => 'many') t,
                                list_partitions(t.db_name, t.table_name, metastore => 'many') p""")
        assert walked == listed
        assert len(walked) == db.value('SELECT count(*) FROM many."PARTITIONS"')

        # Names come first here, and whole partitions only for some of the tables.
        retention = "retention_changes('2020-01-09', 'db0', %s, metastore => 'many') r"
        columns = "SELECT r.table_name, r.old_spec::text, r.note"
        walked = db.rows(f"{columns} FROM {retention % 'NULL'}")
        assert len(walked) > 100
        assert walked == db.rows(
            f"{columns} FROM list_tables('db0', 'many') t, {retention % 't.table_name'}")


def test_details_that_nobody_wants_are_not_read_ahead():
    with harness.database() as db:
        many_tables.load(db, "many", 200, 100)
        db.run("""UPDATE many."PARTITIONS" SET "PART_NAME" = 'dt=2019-01-01'
                  WHERE "PART_NAME" = 'dt=2020-01-01' AND "TBL_ID" % 50 = 0""")
        plan = "SELECT * FROM retention_changes('2019-06-01', 'db0', metastore => 'many')"
        assert len(db.rows(plan)) == 4
        assert rows_read(db, "PARTITION_KEY_VALS", plan) < 1000


@pytest.mark.parametrize("table", ["TABLE_PARAMS", "PARTITION_PARAMS"])
def test_long_parameters_make_smaller_batches(table):
    """The first tables are light, so the batches are large when the heavy ones come."""
    owner = '"TBL_ID"' if table == "TABLE_PARAMS" else '"PART_ID"'
    with harness.database() as db:
        many_tables.load(db, "many", 1000, 1)
        db.run(f"""INSERT INTO many."{table}" SELECT {owner}, 'long', repeat('x', 300000)
                   FROM many."PARTITIONS" JOIN many."TBLS" USING ("TBL_ID")
                   WHERE "TBL_NAME" > 't5' """)
        count, peak = db.rows("""
            SELECT count(r), max((SELECT sum(total_bytes) FROM pg_get_backend_memory_contexts()
                                  WHERE r.table_name IS NOT NULL))
            FROM table_report(metastore => 'many') r""")[0]
        assert count == 1000
        assert peak < 48 << 20


@pytest.mark.parametrize("version", ["2.3", "4.0"])
def test_names_that_are_not_stored_in_lower_case(version):
    with harness.database() as db:
        many_tables.load(db, "many", 3, 2, version=version)
        db.run("""UPDATE many."TBLS" SET "TBL_NAME" = initcap("TBL_NAME") WHERE "TBL_ID" > 0;
                  UPDATE many."DBS" SET "NAME" = 'DB0';
                  UPDATE many."FUNCS" SET "FUNC_NAME" = 'F'""")
        for plan in ("retention_changes('2020-01-02', 'db0', metastore => 'many')",
                     f"relocation_changes('{ROOT}', 's3://new', metastore => 'many')"):
            db.run(f"DROP TABLE IF EXISTS plan; CREATE TABLE plan AS SELECT * FROM {plan}")
            db.run("CALL apply_changes('plan', metastore => 'many')")
        assert db.column("""SELECT "LOCATION" FROM many."PARTITIONS" JOIN many."SDS" USING ("SD_ID")
                            UNION ALL SELECT "DB_LOCATION_URI" FROM many."DBS"
                            UNION ALL SELECT "RESOURCE_URI" FROM many."FUNC_RU" ORDER BY 1""") == [
            "s3://new/0", "s3://new/db0", *(f"s3://new/t{n}/dt=2020-01-02" for n in range(3))]


def test_a_table_that_another_hides_is_skipped():
    """A step that names it would be applied to the other."""
    with harness.database() as db:
        many_tables.load(db, "many", 2, 2)
        db.run("""UPDATE many."TBLS" SET "TBL_NAME" = 'T1' WHERE "TBL_ID" = 0""")
        assert db.rows("""
            SELECT action, (spec_info(old_spec)).root_path, note
            FROM retention_changes('2020-01-02', 'db0', metastore => 'many')""") == [
            ("drop", f"{ROOT}/t1", None),
            ("skip", None, "The table is damaged. TBLS has several rows with its name.")]


def test_adding_many_tables_reads_the_others_names_once():
    with harness.database() as db:
        many_tables.load(db, "many", 2000, 0)
        many_tables.load(db, "source", 100, 0)
        db.run("""UPDATE source."TBLS" SET "TBL_NAME" = 'new_' || "TBL_NAME";
                  CREATE TABLE plan AS SELECT * FROM copy_changes('source', 'many')
                  WHERE action = 'add'""")
        assert db.value("SELECT count(*) FROM plan") == 100
        assert rows_read(db, "TBLS", "CALL apply_changes('plan', metastore => 'many')") < 10000


@pytest.mark.parametrize("lists, turns, most_readings", [(100, 8, 2), (300, 2, 4)])
def test_wide_column_lists_in_turn(lists, turns, most_readings):
    """The first set of lists fits in memory, and the second does not."""
    with harness.database() as db:
        db.run("""
            SELECT create_metastore('many', '4.0');
            SET skewprune.metastore = many;
            SELECT add_table(make_partition_spec('d', 't', '/t', '{k}'));
            WITH lists AS (
                SELECT n, jsonb_build_object('cols', jsonb_agg(jsonb_build_object(
                           'name', 'column_' || c, 'type', 'int', 'comment', n::text))) AS storage
                FROM generate_series(0, %s - 1) n, generate_series(1, 1000) c GROUP BY n)
            SELECT add_partitions(partition_spec_agg(make_partition(
                       t, ARRAY[to_char(turn * 1000 + n, 'FM0000')], storage => storage)))
            FROM table_template('d', 't') t, lists, generate_series(1, %s) turn;
            ANALYZE""", lists, turns)
        listing = """SELECT count(*) FROM list_partitions('d', 't', metastore => 'many')
                     WHERE (storage #>> '{cols,999,comment}')::int = right(name, 3)::int"""
        assert db.value(listing) == lists * turns
        stored = db.value('SELECT count(*) FROM many."COLUMNS_V2"')
        assert rows_read(db, "COLUMNS_V2", listing) <= most_readings * stored
