"""The sample warehouse, and our partitions spelled as Hive's client spells them."""
import pytest

import harness
from engines import ALL

DEFAULT_PARTITION = "__HIVE_DEFAULT_PARTITION__"
TABLES = {(table["dbName"], table["tableName"]): table for table in harness.jsonl("tables.jsonl")}
PARTITIONS = harness.jsonl("partitions.jsonl")
PARTITIONED = [name for name, table in TABLES.items() if table["partitionKeys"]]
STORED = [name for name in PARTITIONED if TABLES[name]["tableType"] != "VIRTUAL_VIEW"]


def each(tables):
    """Runs a test once for each table, which it gets as (database, name)."""
    return pytest.mark.parametrize("table", tables, ids=".".join)


def partitions_of(table):
    return [p for p in PARTITIONS if (p["dbName"], p["tableName"]) == table]


def write_through_hive(hive):
    for name in sorted({database for database, _ in TABLES}):
        hive.call("create_database", {"name": name})
    for name, table in TABLES.items():
        hive.call("create_table", table)
        # One at a time, since a batch is stored in no fixed order.
        for partition in partitions_of(name):
            hive.call("add_partition", partition)


def ours(db, rows, *arguments):
    """The hive_partition rows of a FROM item, as Partition structs."""
    return [
        {"dbName": database, "tableName": table,
         "values": [DEFAULT_PARTITION if value is None else value for value in values],
         "createTime": created or 0, "lastAccessTime": accessed or 0, "parameters": parameters,
         "sd": storage and {**storage, "location": location},
         "catName": None, "privileges": None}
        for database, table, values, created, accessed, parameters, storage, location in db.rows(
            f"""SELECT p.db_name, p.table_name, p.part_values,
                       extract(epoch FROM p.create_time)::int,
                       extract(epoch FROM p.last_access_time)::int,
                       p.parameters, p.storage, p.location
                FROM {rows} p""", *arguments)]


def locations(hive, table):
    """Where Hive says that each partition is, by name."""
    names = hive.call("get_partition_names", *table, ALL)
    partitions = hive.call("get_partitions", *table, ALL)
    assert len(names) == len(partitions)
    return {name: p["sd"]["location"] for name, p in zip(names, partitions)}


def copy_table(db, table, database, with_partitions=True):
    """Copies a table into another database with our writers, and returns the copy's name."""
    copy = (database, table[1])
    db.run("SELECT add_table(retarget(table_template(%s, %s), %s, %s))", *table, *copy)
    if with_partitions:
        db.run("SELECT add_partitions(retarget(table_spec(%s, %s), %s, %s))", *table, *copy)
    return copy
