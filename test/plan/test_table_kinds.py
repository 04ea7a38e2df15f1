"""Every reader, planner and writer gives one answer to what a table is."""
import json

import psycopg2.errors
import pytest

import backends
import copies
import harness
import plans

PROVIDER = "spark.sql.sources.provider"

# How a table is marked: parameters, and members of its descriptor.
OPEN_FORMATS = [
    ("iceberg", {"table_type": "ICEBERG"}, {}),
    ("iceberg", {"metadata_location": "s3a://lab/t/metadata/1.json"}, {}),
    ("iceberg", {"storage_handler": "org.apache.iceberg.mr.hive.HiveIcebergStorageHandler"}, {}),
    ("iceberg", {}, {"serdeInfo": {"serializationLib": "org.apache.iceberg.mr.hive.HiveSerDe"}}),
    ("delta", {"table_type": "DELTA"}, {}),
    ("delta", {"TABLE_TYPE": "delta"}, {}),
    ("delta", {PROVIDER: "DELTA"}, {}),
    ("delta", {"classification": "delta"}, {}),
    ("delta", {"storage_handler": "io.delta.hive.DeltaStorageHandler"}, {}),
    ("delta", {"delta.lastUpdateVersion": "3"}, {}),
    ("hudi", {"connector": "hudi"}, {}),
    ("hudi", {"flink.connector": "hudi"}, {}),
    ("hudi", {PROVIDER: "org.apache.hudi"}, {}),
    ("hudi", {"last_commit_time_sync": "20310101"}, {}),
    ("hudi", {}, {"inputFormat": "org.apache.hudi.hadoop.HoodieParquetInputFormat"}),
    ("paimon", {"table_type": "PAIMON"}, {}),
    ("paimon", {"storage_handler": "org.apache.paimon.hive.PaimonStorageHandler"}, {}),
]
KUDU = {"storage_handler": "org.apache.hadoop.hive.kudu.KuduStorageHandler"}
PROJECTED = {"projection.enabled": "TRUE", "projection.dt.type": "date"}
SYMLINK = {"inputFormat": "org.apache.hadoop.hive.ql.io.SymlinkTextInputFormat"}

MOVE = "relocation_changes('s3a://lab', 's3a://new')"
RETENTION = "retention_changes('2030-01-01', 'lab')"
REPAIR = "repair_changes('listing', 's3a://lab', now())"


@pytest.fixture
def lab():
    with harness.database() as db:
        db.run("""SELECT create_metastore('public'), create_metastore('target');
                  CREATE TABLE listing (path) AS VALUES ('s3a://lab/t/dt=2020-03-04/f')""")
        yield db


def set_parameters(db, name, parameters, schema="public"):
    db.run(f"""INSERT INTO {schema}."TABLE_PARAMS" SELECT "TBL_ID", key, value
               FROM {schema}."TBLS", json_each_text(%s) WHERE "TBL_NAME" = %s""",
           json.dumps(parameters), name)


def add(db, name, parameters=(), storage=(), days=("2020-01-02", "2020-01-03"), root=None):
    """A table that is marked only after its partitions were added, as by a migration."""
    db.run("""SELECT add_table(make_partition_spec('lab', %s, %s, %s::text[], NULL,
                                                   '{"cols": [{"name": "n", "type": "int"}]}'))""",
           name, root or f"s3a://lab/{name}", ["dt"] if days else [])
    db.run("""SELECT add_partitions(partition_spec_agg(make_partition(t, ARRAY[day])))
              FROM table_template('lab', %s) t, unnest(%s::text[]) day""", name, list(days))
    set_parameters(db, name, dict(parameters))
    db.run("""UPDATE "SDS" s SET "INPUT_FORMAT" = coalesce(%s, "INPUT_FORMAT") FROM "TBLS" t
              WHERE t."SD_ID" = s."SD_ID" AND "TBL_NAME" = %s;
              UPDATE "SERDES" d SET "SLIB" = coalesce(%s, "SLIB")
              FROM "TBLS" JOIN "SDS" s USING ("SD_ID")
              WHERE s."SERDE_ID" = d."SERDE_ID" AND "TBL_NAME" = %s""",
           dict(storage).get("inputFormat"), name,
           dict(storage).get("serdeInfo", {}).get("serializationLib"), name)


def steps(db, planner, name="t"):
    return db.rows(f"SELECT action, note FROM {planner} WHERE table_name = %s", name)


def assert_skipped(db, planner, word, name="t"):
    ((action, note),) = steps(db, planner, name)
    assert action == "skip" and word in note.lower()


def assert_refused(db, call, word):
    with pytest.raises(psycopg2.errors.FeatureNotSupported, match=f"(?i){word}"):
        db.run(f"SELECT * FROM {call}")


@pytest.mark.parametrize("format_name, parameters, storage", OPEN_FORMATS)
def test_an_open_table_format(lab, format_name, parameters, storage):
    add(lab, "t", parameters, storage)
    for planner in MOVE, RETENTION, REPAIR, "copy_changes('public', 'target')":
        assert_skipped(lab, planner, format_name)
    for call in ("prune_table('lab', 't', 'n = 1')",
                 "drop_partitions(table_spec('lab', 't'), allow_all => true)",
                 "add_table(retarget(table_template('lab', 't'), 'lab', 'u'))"):
        assert_refused(lab, call, format_name)

    before = copies.contents(lab, "target")
    assert copies.skips(copies.copy(lab, "public", "target", takeover=True)) == []
    assert copies.contents(lab, "target") == copies.contents(lab, "public")
    lab.run("CALL apply_changes('plan', undo => true, metastore => 'target')")
    assert copies.contents(lab, "target") == before


@pytest.mark.parametrize("parameters", [
    {}, {"table_type": "HIVE", "classification": "parquet"}, {"projection.enabled": "false"},
    {"comment": "the delta of an iceberg"}, {PROVIDER: "parquet",
                                             "spark.sql.partitionProvider": "catalog"}])
def test_an_ordinary_table(lab, parameters):
    add(lab, "t", parameters)
    assert [action for action, _ in steps(lab, RETENTION)] == ["drop"]
    assert [action for action, _ in steps(lab, MOVE)] == ["alter", "alter"]
    assert lab.value("SELECT count(*) FROM prune_table('lab', 't', 'n = 1')") == 2


def test_a_plan_from_before_a_migration_drops_nothing(lab):
    add(lab, "t")
    plans.store(lab, RETENTION)
    set_parameters(lab, "t", {"table_type": "ICEBERG"})
    with pytest.raises(psycopg2.errors.FeatureNotSupported, match="Iceberg"):
        lab.run("CALL apply_changes('plan')")


@pytest.mark.parametrize("word, parameters, storage", [
    ("projection", PROJECTED, {}), ("symlink", {}, SYMLINK), ("kudu", KUDU, {}),
    ("native", {"storage_handler": "org.apache.hadoop.hive.hbase.HBaseStorageHandler"}, {}),
    ("flink", {"flink.connector": "kafka"}, {}), ("spark", {PROVIDER: "parquet"}, {})])
def test_pruning_refuses_what_it_cannot_see(lab, word, parameters, storage):
    add(lab, "t", parameters, storage)
    assert_refused(lab, "prune_table('lab', 't', 'n = 1')", word)


def test_a_projected_table(lab):
    add(lab, "t", PROJECTED)
    for planner in MOVE, RETENTION, REPAIR, "copy_changes('public', 'target')":
        assert_skipped(lab, planner, "projection")
    (skip,) = copies.skips(copies.copy(lab, "public", "target", takeover=True))
    assert "projection.enabled" in skip.note
    assert copies.contents(lab, "target") == copies.contents(lab, "public")


def test_a_copy_does_not_move_paths_that_files_repeat(lab):
    add(lab, "t", storage=SYMLINK)
    add(lab, "u")
    lab.run("""INSERT INTO "PARTITION_PARAMS" SELECT max("PART_ID"), 'is_archived', 'true'
               FROM "PARTITIONS" """)
    left = copies.skips(copies.copy(lab, "public", "target",
                                    old_prefix="s3a://lab", new_prefix="s3a://new"))
    assert [(step.table, step.count) for step in left] == [("t", None), ("u", 1)]


def test_the_backup_of_a_migrated_table(lab):
    add(lab, "t_backup_", root="s3a://lab/t")
    for planner in MOVE, RETENTION, REPAIR:
        assert_skipped(lab, planner, "backup", "t_backup_")


def test_a_backup_of_another_name(lab):
    add(lab, "old", root="s3://lab/t/")
    add(lab, "t", {"metadata_location": "s3a://lab/t/metadata/1.json"}, days=())
    add(lab, "other")
    assert_skipped(lab, RETENTION, "iceberg", "old")
    assert [action for action, _ in steps(lab, RETENTION, "other")] == ["drop"]


@pytest.mark.parametrize("change, action", [
    ("SELECT", "drop"),
    ("""UPDATE "TBLS" SET "TBL_TYPE" = 'MANAGED_TABLE'""", "skip"),
    ("""INSERT INTO "TABLE_PARAMS" SELECT "TBL_ID", 'external.table.purge', 'TRUE' FROM "TBLS" """,
     "skip")])
def test_a_kudu_table_that_owns_its_data_is_never_dropped(lab, change, action):
    add(lab, "t", KUDU, days=())
    lab.run(change)
    copies.copy(lab, "public", "target", takeover=True)
    lab.run("""DELETE FROM "TABLE_PARAMS"; DELETE FROM "TBLS" """)
    catch_up = "copy_changes('public', 'target', takeover => true, drop_missing => true)"
    assert [action for action, _ in steps(lab, catch_up)] == [action]

    lab.run("CALL apply_changes('plan', undo => true, on_conflict => 'skip',"
            " metastore => 'target')")
    assert lab.value('SELECT count(*) FROM target."TBLS"') == (action == "skip")


@pytest.mark.parametrize("parameters", [{"transactional": "true"}, {"table_type": "iceberg"}])
def test_a_spec_that_was_rebuilt_from_rows(lab, parameters):
    add(lab, "t", parameters)
    add(lab, "u", days=["2021-01-01"])
    rebuilt = "(SELECT partition_spec_agg(p) FROM list_partitions('lab', 't') p)"
    for call in (f"add_table(retarget({rebuilt}, 'lab', 'v'))",
                 f"add_table({rebuilt}, metastore => 'target')",
                 f"add_partitions(retarget({rebuilt}, 'lab', 'u'))"):
        assert_refused(lab, call, '"lab.t"')


@pytest.mark.parametrize("field, is_valid", [
    ("x-y", False), ("@t", False), ("`a`", False), ("a€", False), ("a b.c$_1", True),
    ("été", True), ("東京", True)])
def test_the_names_of_fields_that_hive_parses(lab, field, is_valid):
    """The answers are those of TypeInfoUtils in Hive 2.3.10 and 4.2.0."""
    add(lab, "t")
    lab.run("""UPDATE "COLUMNS_V2" SET "TYPE_NAME" = %s""", f"array<struct<{field}:int>>")
    assert bool(copies.skips(copies.copy(lab, "public", "target"))) != is_valid


def test_an_overlong_location_stops_no_plan(lab):
    add(lab, "t")
    lab.run("""UPDATE "SDS" SET "LOCATION" = rpad("LOCATION", 4000, 'x')
               WHERE "LOCATION" LIKE '%02'""")
    plans.store(lab, "relocation_changes('s3a://lab', 's3a://longer')")
    assert lab.rows("SELECT action, partition_count FROM plan WHERE object_kind = 'partitions'"
                    ) == [("alter", 1), ("skip", 1)]
    lab.run("CALL apply_changes('plan')")


@pytest.mark.parametrize("events, skipped", [("plain", ["t", "u"]), ("off", [])])
def test_a_replication_source_stops_no_plan(lab, events, skipped):
    add(lab, "t")
    copies.copy(lab, "public", "target")
    add(lab, "u")
    lab.run(f"""SELECT add_partitions(partition_spec_agg(make_partition(t, '{{2020-05-05}}')))
                FROM table_template('lab', 't') t;
                SELECT add_table(retarget(table_template('lab', 't'), 'other', 'v'));
                INSERT INTO target."DATABASE_PARAMS"
                SELECT "DB_ID", 'repl.source.for', 'dr' FROM target."DBS";
                SET skewprune.events = {events}""")
    planned = copies.copy(lab, "public", "target")
    assert [step.table for step in copies.skips(planned) if "replication" in step.note] == skipped
    assert ("add", "table", "other", "v", None) in copies.changes(planned)


@pytest.mark.parametrize("planner", [MOVE, "copy_changes('public', 'target')"])
def test_planning_holds_little_memory_for_each_function(lab, planner):
    add(lab, "t")
    lab.run("""INSERT INTO "FUNCS" ("FUNC_ID", "CLASS_NAME", "CREATE_TIME", "DB_ID", "FUNC_NAME",
                                    "FUNC_TYPE")
               SELECT n, 'a.B', 1, "DB_ID", 'f' || n, 1 FROM "DBS", generate_series(1, 2000) n;
               INSERT INTO "FUNC_RU" SELECT "FUNC_ID", 1, 's3a://lab/f.jar', 0 FROM "FUNCS" """)
    held = "SELECT sum(total_bytes) FROM pg_backend_memory_contexts"
    before = lab.value(held)
    lab.run(f"BEGIN; DECLARE steps CURSOR FOR SELECT action FROM {planner}; MOVE 1500 IN steps")
    assert lab.value(held) - before < 2000 * 4096


def test_a_plan_that_cannot_be_stored_leaves_no_file(lab):
    add(lab, "t")
    plans.write(lab, None, f"SELECT c.* FROM {MOVE} c, generate_series(1, 200)")
    lab.run("CREATE TEMP SEQUENCE steps; UPDATE plan SET step = nextval('steps')")
    lab.run("SET temp_file_limit = '20kB'")
    with pytest.raises(psycopg2.errors.ConfigurationLimitExceeded):
        lab.run("CALL apply_changes('plan')")
    assert lab.column("SELECT name FROM pg_ls_tmpdir() WHERE name LIKE"
                      " 'pgsql_tmp' || pg_backend_pid() || '.%'") == []


def drops(db, engine="hive"):
    return [line for line in db.column("SELECT plan_to_ddl('plan', %s)", engine)
            if "DROP" in line and not line.startswith("--")]


@pytest.mark.parametrize("engine", ["hive", "spark"])
@pytest.mark.parametrize("planner, days", [
    (RETENTION, ["2020-01-02"]), ("drop_table_changes('lab', 't')", [])])
def test_a_script_drops_nothing_of_a_table_that_has_come_to_own_its_files(lab, engine, planner,
                                                                          days):
    add(lab, "t", days=days)
    plans.store(lab, planner)
    assert len(drops(lab, engine)) == 1
    set_parameters(lab, "t", {"external.table.purge": "true"})
    assert drops(lab, engine) == []


def test_a_script_drops_what_an_edited_step_has_of_an_external_table(lab):
    add(lab, "t")
    plans.store(lab, RETENTION)
    lab.run("UPDATE plan SET old_spec = (SELECT partition_spec_agg(p) FROM partitions(old_spec) p)")
    assert len(drops(lab)) == 1


def test_a_copy_does_not_drop_icebergs_backup(lab):
    add(lab, "u")
    copies.copy(lab, "public", "target", takeover=True)
    add(lab, "t_backup_")
    assert_skipped(lab, "copy_changes('target', 'public', takeover => true, drop_missing => true)",
                   "backup", "t_backup_")


def test_two_names_for_one_server_are_no_copy(lab):
    for name in "one", "other":
        backends.connect(lab, name, backends.postgres_url(lab))
    with pytest.raises(psycopg2.errors.InvalidParameterValue, match="both the source"):
        lab.run("SELECT * FROM copy_changes('one', 'other')")
