"""Spark writes a partitioned tree, we register it, and Spark reads it through the metastore."""
import subprocess

import pytest

import harness
import samples

LABELS = [p["values"][2] for p in samples.partitions_of(("web", "typed"))
          if p["values"][0] == "2014" and p["values"][2] != samples.DEFAULT_PARTITION]
LABELS += ["_hidden", ".dot", "line\nbreak", "a|b;c", "$HOME", "%C3%A9", "null", None]
ROWS = [[2 * i + copy, [-5, 2014, None][i % 3], ["2020-02-29", None][i % 7 == 0], label]
        for i, label in enumerate(LABELS) for copy in (0, 1)]

PARQUET = "org.apache.hadoop.hive.ql.io.parquet."
STORAGE = f"""{{"cols": [{{"name": "id", "type": "int"}}],
    "inputFormat": "{PARQUET}MapredParquetInputFormat",
    "outputFormat": "{PARQUET}MapredParquetOutputFormat",
    "serdeInfo": {{"serializationLib": "{PARQUET}serde.ParquetHiveSerDe"}}}}"""


def literal(value):
    if isinstance(value, str):
        return f"CAST(X'{value.encode().hex()}' AS STRING)"
    return "NULL" if value is None else str(value)


@pytest.fixture(scope="module")
def tree(spark):
    directory = harness.SANDBOX / "tree"
    values = ", ".join(f"({', '.join(map(literal, row))})" for row in ROWS)
    spark.sql("CREATE DATABASE by_spark")
    spark.sql(f"""CREATE TABLE by_spark.tree USING parquet PARTITIONED BY (yr, day, label)
                  LOCATION 'file:{directory}'
                  AS SELECT id, yr, date(day) AS day, label
                  FROM VALUES {values} AS t (id, yr, day, label)""")
    return directory


def register(db, tree, name, discover, *arguments):
    """Adds a table at the tree, and the partitions that a query finds from its template t."""
    db.run("""SELECT add_table(make_partition_spec('found', %s, %s, '{yr,day,label}',
                                                   '{int,date,string}', %s))""",
           name, f"file:{tree}", STORAGE)
    return db.value(f"SELECT add_partitions(({discover})) FROM table_template('found', %s) t",
                    *arguments, name)


def check(hive, spark, name):
    assert (samples.locations(hive, ("found", name))
            == samples.locations(hive, ("by_spark", "tree")))
    assert spark.sql(f"SELECT * FROM found.{name} ORDER BY id") == ROWS
    assert (spark.sql(f"SELECT * FROM found.{name} WHERE yr = 2014 AND label >= 'a' ORDER BY id")
            == [row for row in ROWS if row[1] == 2014 and (row[3] or "") >= "a"])


def test_from_the_file_system(db, hive, spark, tree):
    assert register(db, tree, "walked", "SELECT directory_spec(t)") == len(LABELS)
    check(hive, spark, "walked")


def test_from_a_listing(db, hive, spark, tree):
    listing = subprocess.run(["find", tree, "-type", "f", "-printf", "file:%p\n"],
                             check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
    assert register(db, tree, "listed", "SELECT directory_spec_agg(path, t) FROM read_listing(%s)",
                    listing) == len(LABELS)
    check(hive, spark, "listed")
