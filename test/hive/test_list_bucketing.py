"""Hive writes list-bucketed tables, and pruning keeps every file that holds a matching row."""
import itertools
import time
import urllib.parse

import pytest

import harness

# Every row of {1, 2, 3, NULL} x these x two dates.
TEXTS = ["'a'", "'A'", "'x/y=%'", "'é '", "''", "'z'", "NULL"]
ROWS = [f"{a}, CAST({b} AS string), DATE '{day}'" for a, b, day in itertools.product(
    ["1", "2", "3", "CAST(NULL AS int)"], TEXTS, ["2020-01-01", "2020-02-29"])]

# Each partition is written under another skew list, and the last is the table's.
SKEWS = {
    "pairs": "(a, b) ON ((1, 'a'), (2, 'a'), (1, 'x/y=%'), (2, 'é '), (3, 'A'), (9, 'absent'))",
    "texts": "(b) ON ('a', 'z', '')",
    "days": "(day) ON ('2020-02-29')",
    "numbers": "(a) ON (1, 3)",
}

PREDICATES = [
    "a = 1", "a = 2", "a = 1.0", "a = '3'", "a <> 1", "a > 1", "a IS NULL", "a IN (1, 3)",
    "NOT (a IN (1, 3))", "a + 1 = 2", "b = 'a'", "b = 'A'", "b = ''", "b = 'x/y=%'", "b = 'é '",
    "b IS NULL", "b LIKE 'x%'", "upper(b) = 'A'", "b >= 'a'", "a = 1 AND b = 'a'",
    "a = 3 AND b = 'A'", "a = 1 AND b <> 'a'", "a = 2 OR b = 'z'", "day = '2020-02-29'",
    "day < DATE '2020-02-01'", "month(day) = 2 AND a = 3", "b IN ('a', 'z') AND dt = 'texts'"]


@pytest.fixture(scope="module")
def matches(hive):
    """For each row, its file and Hive's answer to each predicate."""
    root = harness.SANDBOX / harness.unique("skewed")
    hive.sql(f"CREATE DATABASE bucketing LOCATION 'file:{root}'")
    hive.sql("USE bucketing")
    hive.sql("CREATE TABLE t (a int, b string, day date) PARTITIONED BY (dt string)")
    for name, skew in SKEWS.items():
        hive.sql(f"ALTER TABLE t SKEWED BY {skew} STORED AS DIRECTORIES")
        # Hive fails on a NULL in a skewed column.
        hive.sql(f"INSERT OVERWRITE TABLE t PARTITION (dt='{name}')"
                 f" SELECT * FROM (SELECT stack({len(ROWS)}, {', '.join(ROWS)}) AS (a, b, day)) r"
                 f" WHERE concat{skew.split(' ON ')[0]} IS NOT NULL")

    # This changes a partition's time, as the statistics of its first load may.
    time.sleep(1)
    hive.sql("ALTER TABLE t TOUCH PARTITION (dt='pairs')")

    # Without a WHERE, so that Hive's own pruner has no say.
    hive.sql("SET mapreduce.input.fileinputformat.input.dir.recursive=true")
    rows = [line.split("\t") for line in hive.sql(
        f"SELECT INPUT__FILE__NAME, {', '.join(PREDICATES)} FROM t")]
    assert len(rows) == 36 + 48 + 56 + 42
    assert {file for file, *_ in rows} == {f"file:{file}" for file in root.rglob("0*")}
    return [(file, dict(zip(PREDICATES, answers))) for file, *answers in rows]


def files_read(db, matches, predicate):
    directories = db.column("SELECT directory FROM prune_table('bucketing', 't', %s)", predicate)
    return {file for file, _ in matches if file.startswith(tuple(d + "/" for d in directories))}


@pytest.mark.parametrize("predicate", PREDICATES)
def test_no_row_is_lost(db, matches, predicate):
    needed = {file for file, answers in matches if answers[predicate] == "true"}
    assert needed and needed <= files_read(db, matches, predicate)


@pytest.mark.parametrize("partition, predicate, directories", [
    ("numbers", "a = 1", ["a=1"]),
    ("numbers", "a = 2", ["HIVE_DEFAULT_LIST_BUCKETING_DIR_NAME"]),
    # The skew list of this partition is not the table's, so its default directory is always read.
    # Older Hives misread the name of this value's directory, and then all of the partition is.
    pytest.param("pairs", "a = 1 AND b = 'x/y=%'",
                 ["HIVE_DEFAULT_LIST_BUCKETING_DIR_NAME", "a=1/b=x/y=%"],
                 marks=pytest.mark.hive(since="4.0"))])
def test_the_other_files_are_skipped(db, matches, partition, predicate, directories):
    read = files_read(db, matches, f"dt = '{partition}' AND {predicate}")
    found = [urllib.parse.unquote(file.split(f"/dt={partition}/")[1].rsplit("/", 1)[0])
             for file in sorted(read)]
    assert [name.split("/HIVE_")[0] for name in found] == directories


def loaded_table(hive, partition=""):
    """Returns the name and directory of a new table with one skewed row and one other."""
    name = harness.unique("loaded")
    directory = harness.SANDBOX / name
    hive.sql(f"""CREATE EXTERNAL TABLE default.{name} (id int, shop int)
                 {partition and 'PARTITIONED BY (dt string)'}
                 SKEWED BY (shop) ON (1) STORED AS DIRECTORIES LOCATION 'file:{directory}'""")
    hive.sql(f"INSERT OVERWRITE TABLE default.{name} {partition} SELECT stack(2, 1, 1, 2, 2)")
    return name, directory


def test_a_table_to_which_spark_has_appended_is_read_whole(db, hive, spark):
    name, directory = loaded_table(hive)
    query = "SELECT directory FROM prune_table('default', %s, 'shop = 1')"
    hive.sql(f"ALTER TABLE default.{name} SET TBLPROPERTIES ('a' = 'b')")
    hive.sql(f"ALTER TABLE default.{name} ADD COLUMNS (c int)")
    assert db.column(query, name) == [f"file:{directory}/shop=1"]
    spark.sql(f"INSERT INTO default.{name} VALUES (3, 1, 0)")
    assert len(list(directory.glob("part-*"))) == 1
    assert db.column(query, name) == [f"file:{directory}"]


@pytest.mark.parametrize("partition, change", [
    ("", None), ("PARTITION (dt='a')", None), ("PARTITION (dt)", None),
    ("PARTITION (dt)", "NOT STORED AS DIRECTORIES")])
@pytest.mark.parametrize("shop", [1, 3])
def test_the_rows_of_a_second_insert_are_found(db, hive, partition, change, shop):
    name, directory = loaded_table(hive, partition and "PARTITION (dt='a')")
    before = set(directory.rglob("0*"))
    time.sleep(1)  # Hive's times count seconds.
    if change:
        hive.sql(f"ALTER TABLE default.{name} {change}")
    hive.sql("SET hive.exec.dynamic.partition.mode=nonstrict")
    hive.sql(f"INSERT INTO default.{name} {partition} SELECT 3, {shop}"
             + (", 'a'" if partition == "PARTITION (dt)" else ""))
    (added,) = set(directory.rglob("0*")) - before
    assert f"file:{added}".startswith(tuple(db.column(
        "SELECT directory || '/' FROM prune_table('default', %s, %s)", name, f"shop = {shop}")))


def test_a_partition_does_not_show_that_spark_has_appended(hive, spark):
    """Only the time of the last change moves, as it does when Hive loads the same rows again."""
    name, _ = loaded_table(hive, "PARTITION (dt='a')")

    def state():
        (partition,) = hive.call("get_partitions", "default", name, -1)
        del partition["parameters"]["transient_lastDdlTime"]
        return partition

    before = state()
    hive.sql(f"INSERT OVERWRITE TABLE default.{name} PARTITION (dt='a')"
             " SELECT stack(2, 1, 1, 2, 2)")
    assert state() == before
    spark.sql(f"INSERT INTO default.{name} PARTITION (dt='a') VALUES (3, 1)")
    assert state() == before
