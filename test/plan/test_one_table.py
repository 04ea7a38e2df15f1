"""Each table that Hive, Spark and Trino wrote can be altered and dropped, and then restored."""
import pytest

import catalogs
import harness
import metastores
import plans
import trino_tables


def contents(db):
    """The samples lack the statistics for which COLUMN_STATS_ACCURATE vouches, so it changes."""
    return db.rows("""
        SELECT to_jsonb(t) #- '{parameters,COLUMN_STATS_ACCURATE}',
               to_jsonb(p) #- '{parameters,COLUMN_STATS_ACCURATE}'
        FROM list_tables() t LEFT JOIN list_partitions(t.db_name, t.table_name) p ON true""")


@pytest.mark.parametrize(
    "load", [metastores.load_warehouse, metastores.load_spark_tables, trino_tables.load])
def test_every_table_changes_and_comes_back(load):
    with harness.database() as db:
        load(db)
        tables = db.value("SELECT count(*) FROM list_tables()")
        before = contents(db)

        plans.write(db, None, """
            SELECT c.* FROM list_tables() t,
                 table_changes(t.db_name, t.table_name, 'ann', '{"tier": 1}',
                               nullif(t.table_type <> 'VIRTUAL_VIEW', false)) c""")
        assert catalogs.apply(db) == tables
        assert not db.rows("""SELECT 1 FROM "TBLS"
                              WHERE "OWNER" <> 'ann' OR "TBL_TYPE" = 'MANAGED_TABLE'""")
        catalogs.apply(db, undo=True)
        assert contents(db) == before

        plans.write(db, None, """SELECT c.* FROM list_tables() t,
                                      drop_table_changes(t.db_name, t.table_name) c""")
        catalogs.apply(db)
        # The writer leaves the partitions of a view to Hive.
        assert db.column("SELECT table_name FROM list_tables()") == (
            ["us_view", "us_view_grouped"] if load is metastores.load_warehouse else [])
        catalogs.apply(db, undo=True)
        assert contents(db) == before


def test_a_small_table_changes_expires_and_goes():
    with harness.database() as db:
        db.run("SELECT create_metastore('public', '4.0')")
        db.run("""SELECT add_table(make_partition_spec('d', 't', '/t', '{dt}', NULL,
                                                       '{"cols": [{"name": "c", "type": "int"}]}'))
               """)
        db.run("""SELECT add_partitions(partition_spec_agg(
                             make_partition(t, ARRAY[n || '.3.2020'])))
                  FROM table_template('d', 't') t, generate_series(1, 3) n""")
        db.run("""CREATE TABLE policies AS SELECT 'd' AS db_name, NULL AS table_name,
                                                  '1 day' AS keep, 'DD.MM.YYYY' AS date_format""")
        for planner, changed in [("table_changes('d', 't', 'ann')", 1),
                                 ("policy_changes('policies')", 2),
                                 ("drop_table_changes('d', 't')", 2)]:
            plans.store(db, planner)
            assert catalogs.apply(db) == changed
        assert db.rows("SELECT * FROM list_tables()") == []


@pytest.fixture
def table():
    with harness.database() as db:
        db.run("""SELECT create_metastore('public'), create_views('shown');
                  SELECT add_table(make_partition_spec('d', 't', '/t', '{}'))""")
        yield db


def set_parameters(db, parameters, name="plan"):
    """parameters is SQL, which may use the view's column of that name."""
    plans.write(db, None, f"""SELECT c.* FROM shown.tables,
                                   table_changes('d', 't', parameters => {parameters}) c""",
                name=name)
    db.run("CALL apply_changes(%s)", name)
    return db.value("SELECT parameters FROM list_tables()")


def test_what_a_view_has_masked_is_not_written_back(table):
    secrets = set_parameters(table, """'{"jdbc.password": "x", "url": "a://u:x@h"}'""")
    assert set_parameters(table, """parameters || '{"k": "v"}'""") == {**secrets, "k": "v"}
    assert "jdbc.password" not in set_parameters(table, """'{"jdbc.password": null}'""")


@pytest.mark.parametrize("files, is_claimed", [(1, True), (9, False)])
def test_an_undo_claims_no_count_of_other_files(table, files, is_claimed):
    set_parameters(table, r"""'{"numRows": 5, "numFiles": 1,
                                "COLUMN_STATS_ACCURATE": "{\"BASIC_STATS\":\"true\"}"}'""")
    set_parameters(table, """'{"COLUMN_STATS_ACCURATE": null}'""", "unclaim")
    set_parameters(table, f"""'{{"numFiles": {files}}}'""")
    table.run("CALL apply_changes('unclaim', undo => true)")
    parameters = table.value("SELECT parameters FROM list_tables()")
    assert ("COLUMN_STATS_ACCURATE" in parameters) == is_claimed
