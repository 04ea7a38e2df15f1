"""skew_info_to_ddl against real Hive, and the manual's path from a sample to a pruned query.

The path runs the code of docs/skew.md as it stands there.  Only the predicate varies.
"""
import json
import os
import re
import subprocess
import time

import psycopg2
import pytest

import engines
import harness

pytestmark = pytest.mark.hive(since="4.2")

PAGE = (harness.ROOT / "docs" / "skew.md").read_text("utf-8")
RECIPE = PAGE.split("\n## From a sample to a pruned query\n")[1].split("\n## ")[0]


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", RECIPE, re.S | re.M)


SPARK_CODE, DUCKDB_CODE = blocks("python")
PAGE_PREDICATE, LIST_DIRECTORIES = re.fullmatch(
    'export PREDICATE="(.*?)"\n(.*)', blocks("sh")[0], re.S).groups()

# The first day has every seller and a second load, the second no Zenith Co, the third no default
# directory, and the fourth nothing else, so that it is read whole.
ORDERS = """
    CREATE TABLE orders AS
    SELECT row_number() OVER () AS id, seller, coalesce(lower(seller), 'null') AS seller_key, dt
    FROM (TABLE sample UNION ALL VALUES ('ZENITH CO'), ('null'), (''), ('a/b')) s,
         LATERAL (VALUES ('2031-03-01', true),
                         ('2031-03-02', lower(seller) IS DISTINCT FROM 'zenith co'),
                         ('2031-03-03', lower(seller) IN ('acme', 'zenith co')),
                         ('2031-03-04', seller LIKE 'shop%')) days (dt, has_seller)
    WHERE has_seller"""

# Each predicate, with how many directories it needs and how many of those exist.
QUERIES = {
    PAGE_PREDICATE: (3, 2),
    "seller_key = 'null' AND seller IS NULL": (4, 3),
    "seller_key IN ('shop7', 'a/b', '')": (4, 3),
    "seller_key = 'zenith co' AND dt = '2031-03-02'": (1, 0),
    "dt = '1999-01-01'": (0, 0),
    "id > 0": (10, 7),
}

# Runs the page's code in each directory that holds a query, and leaves the rows there.
RUNNER = """
import json, os, pathlib, sys
for directory in sys.argv[2:]:
    os.chdir(directory)
    os.environ["PREDICATE"] = pathlib.Path("predicate").read_text()
    exec(sys.argv[1], names := {})
    pathlib.Path("rows.json").write_text(json.dumps(names["rows"]))
"""

# This Hive is too new for Spark's client, so Spark appends to a partition by its path.
# test_jobs_in_hive.py shows that INSERT INTO puts its file in the same place.
APPENDED = "VALUES (9001, 'Zenith Co', 'zenith co'), (9002, NULL, 'null'), (9003, 'shop7', 'shop7')"
APPEND = """
import sys
from pyspark.sql import SparkSession
rows = SparkSession.builder.getOrCreate().sql(sys.argv[1])
for location in sys.argv[2:]:
    rows.write.mode("append").parquet(location)
"""

SPARK_OPTIONS = [
    "--master local[1]", f"--driver-java-options '{' '.join(engines.QUICK_START[:2])}'",
    "--conf spark.ui.enabled=false", "--conf spark.sql.codegen.wholeStage=false", "pyspark-shell"]


@pytest.fixture(scope="module")
def db(version):
    with harness.database() as database:
        yield database


@pytest.fixture(scope="module")
def hive(db, version):
    """A Hive whose warehouse holds real files."""
    warehouse = harness.SANDBOX / harness.unique("warehouse")
    settings = {"hive.metastore.warehouse.dir": f"file:{warehouse}"}
    with engines.Hive(db, version, settings=settings) as server:
        yield server


def run_python(package, *arguments):
    python = harness.SANDBOX / package / "bin" / "python"
    subprocess.run(
        [python, "-c", *arguments], check=True, timeout=600,
        env={**os.environ, "PYSPARK_PYTHON": str(python), "SPARK_LOCAL_IP": "127.0.0.1",
             "SPARK_LOCAL_DIRS": str(harness.SANDBOX),
             "PYSPARK_SUBMIT_ARGS": " ".join(SPARK_OPTIONS)})


def clause(db, names, values, types=None):
    return db.value("SELECT skew_info_to_ddl(make_skew_info(%s, %s, %s))", names, values, types)


def declare(hive, columns, skewed_by):
    """Creates a table, and returns its name and the values that Hive stored."""
    name = harness.unique("t")
    hive.sql(f"CREATE EXTERNAL TABLE {name} ({columns}) {skewed_by}")
    return name, hive.table("default", name)["sd"]["skewedInfo"]["skewedColValues"]


def test_hive_stores_what_is_accepted(db, hive):
    values = ["acme", "o'brien", '5" disk', "'quoted'", "a''b", r"a\b", r"a\\", r"a\'b", r"\u0041",
              "", " x ", "null", "a;b", "-- c", "/* c */", "$", "straße", "東京😀", "é" * 256]
    _, stored = declare(hive, "a string", clause(db, ["a"], values))
    assert stored == [[value] for value in values]

    pairs = [["-1", "o'brien"], ["2", ""]]
    _, stored = declare(hive, "`select` int, b string",
                        clause(db, ["select", "b"], pairs, ["int", "string"]))
    assert stored == pairs


@pytest.mark.parametrize("value, literal", [
    ("Zenith Co", "'Zenith Co'"), ("École", "'École'"), ("1.0E7", "1.0E7"), (None, "NULL"),
    ("a\\", r"'a\\'"), ("'\"", r"""'\'"'"""), ("a\nb", r"'a\nb'"),
    ("${hiveconf:hive.cbo.enable}", "'${hiveconf:hive.cbo.enable}'")])
def test_hive_would_change_what_is_refused(db, hive, value, literal):
    _, stored = declare(hive, "a string", f"SKEWED BY (a) ON ({literal})")
    assert stored != [[value]]
    with pytest.raises(psycopg2.DataError):
        clause(db, ["a"], [value])


def test_a_row_of_every_type_reaches_its_directory(db, hive):
    row = {"boolean": "true", "int": "-1", "float": "1.5", "double": "2.0", "decimal(5,2)": "2.5",
           "date": "2020-01-02", "timestamp": "2020-01-02 03:04:05.5", "char(4)": "ab  ",
           "varchar(4)": "ab", "string": "o'b\\c"}
    columns = {f"c{i}": type_name for i, type_name in enumerate(row)}
    name, _ = declare(hive, ", ".join(map(" ".join, columns.items())),
                      clause(db, list(columns), list(row.values()), list(row)))
    hive.sql(f"INSERT INTO {name} SELECT {', '.join(map(json.dumps, row.values()))}")
    assert db.column("SELECT skewed_value FROM prune_table('default', %s, 'true') WHERE recorded",
                     name) == [list(row.values())]


@pytest.fixture(scope="module")
def queries(db, hive):
    """Follows steps 1 to 3, and lets both engines append.  Gives each predicate a directory."""
    make_sample, choose = blocks("sql")
    (load,) = blocks("hiveql")
    db.run(make_sample)
    assert db.value(choose) in load

    raw = harness.SANDBOX / harness.unique("raw")
    raw.mkdir()
    db.run(ORDERS)
    (raw / "rows").write_text(db.psql("-c", "COPY orders (id, seller, dt) TO STDOUT"))
    hive.sql("CREATE EXTERNAL TABLE raw_orders (id bigint, seller string, dt string)"
             rf" ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t' LOCATION 'file:{raw}'")
    for statement in load.split(";")[:-1]:
        hive.sql(statement.strip())

    # Hive puts this row into a copy of the default directory, which it does not record.
    time.sleep(1)  # Hive's times count seconds.
    hive.sql("INSERT INTO orders PARTITION (dt='2031-03-01') SELECT 9000, 'shop7', 'shop7'")
    db.run("INSERT INTO orders VALUES (9000, 'shop7', 'shop7', '2031-03-01')")
    assert len(list(harness.SANDBOX.glob("warehouse*/orders/*/*_copy_1"))) == 1

    run_python("pyspark", APPEND,
               f"SELECT bigint(id) AS id, seller, seller_key FROM {APPENDED}"
               " AS v (id, seller, seller_key)",
               *db.column("SELECT location FROM list_partitions('default', 'orders')"))
    db.run(f"INSERT INTO orders SELECT * FROM ({APPENDED}) v, (SELECT DISTINCT dt FROM orders) d")

    directories = {}
    for predicate in QUERIES:
        directory = directories[predicate] = harness.SANDBOX / harness.unique("query")
        directory.mkdir()
        (directory / "predicate").write_text(predicate)
        subprocess.run(["sh", "-ec", LIST_DIRECTORIES], cwd=directory, check=True,
                       env={**os.environ, "PGDATABASE": db.dbname, "PREDICATE": predicate})
    return directories


def test_the_queries_are_pruned_and_name_missing_directories(queries):
    counts = {}
    for predicate, directory in queries.items():
        paths = (directory / "directories.txt").read_text().replace("file:", "").splitlines()
        counts[predicate] = (len(paths), sum(map(os.path.isdir, paths)))
    assert counts == QUERIES


@pytest.mark.parametrize("package, code", [("pyspark", SPARK_CODE), ("duckdb", DUCKDB_CODE)],
                         ids=["pyspark", "duckdb"])
def test_the_rows_equal_those_of_a_full_scan(db, queries, package, code):
    run_python(package, RUNNER, code, *queries.values())
    for predicate, directory in queries.items():
        rows = sorted(map(tuple, json.loads((directory / "rows.json").read_text())))
        scanned = db.rows(f"SELECT * FROM orders WHERE {predicate} ORDER BY id, dt")
        assert rows == scanned, predicate
