"""Listing partitions: skewprune, Hive's client and hand-written SQL."""
import collections
import contextlib

import measure
from engines import ALL, Refused
from measure import duration, ratio
from warehouse import DATABASE, middle_day

Times = collections.namedtuple("Times", "ours sql hive", defaults=[None])

SELECTED = """SELECT "PART_ID", "PART_NAME", "SD_ID" FROM "PARTITIONS"
              WHERE "TBL_ID" = %(id)s AND "PART_NAME" LIKE %(pattern)s
              ORDER BY "PART_NAME" LIMIT %(limit)s"""

# Each is the quicker on some inputs, so both are timed.  Neither reads columns, formats or skew.
JOINS = [
    f"""SELECT "PART_NAME", "LOCATION", "SLIB",
               (SELECT json_object_agg("PARAM_KEY", "PARAM_VALUE") FROM "PARTITION_PARAMS"
                WHERE "PART_ID" = p."PART_ID")
        FROM ({SELECTED}) p JOIN "SDS" USING ("SD_ID") JOIN "SERDES" USING ("SERDE_ID")
        ORDER BY 1""",
    f"""WITH p AS ({SELECTED})
        SELECT "PART_NAME", "LOCATION", "SLIB", parameters
        FROM p JOIN "SDS" USING ("SD_ID") JOIN "SERDES" USING ("SERDE_ID")
        LEFT JOIN (SELECT "PART_ID", json_object_agg("PARAM_KEY", "PARAM_VALUE") AS parameters
                   FROM p JOIN "PARTITION_PARAMS" USING ("PART_ID") GROUP BY 1) x USING ("PART_ID")
        ORDER BY 1"""]

FIELDS = "p.name, p.location, p.storage #>> '{serdeInfo,serializationLib}', p.parameters"


def hives_rows(hive):
    """What the last timed call for specs returned, as FIELDS."""
    return [("dt=%s/country=%s" % tuple(values), *rest)
            for values, *rest in hive.request("timed_specs")["rows"]]


def call_timer(hive, *call):
    def run():
        # After a change of collation, each of Hive's connections fails once.
        try:
            return hive.time(*call)
        except Refused as reason:
            if "cached plan must not change" not in str(reason):
                raise
            return run()

    return run


def hive_timer(warehouse, table, day=None, limit=ALL):
    if day:
        call = ("get_part_specs_by_filter", DATABASE, table, f'dt = "{day}"', limit)
    else:
        call = ("get_partitions_pspec", DATABASE, table, limit)
    return call_timer(warehouse.hive, *call)


def specs(warehouse, table, day=None, limit=None, with_hive=True):
    """Times a listing as specs, and checks that everyone returns the same partitions."""
    db = warehouse.db
    listing = "list_partition_specs(%s, %s, %s, %s)"
    arguments = (DATABASE, table, day and f"dt = '{day}'", limit)
    answers = [db.rows(f"SELECT {FIELDS} FROM {listing} s, partitions(s.spec) p", *arguments)]
    ours = measure.query_timer(db, f"SELECT partition_spec_send(spec) FROM {listing}", *arguments)

    with db.another() as tuned:
        tuned.run("SET work_mem = '256MB'; SET jit = off")
        bindings = {"id": warehouse.ids[table], "limit": limit,
                    "pattern": f"dt={day}/%" if day else "%"}
        joins = [tuned.connection.cursor().mogrify(join, bindings) for join in JOINS]
        answers += map(tuned.rows, joins)
        timers = [ours, *(measure.query_timer(tuned, join) for join in joins)]
        if with_hive:
            timers.append(hive_timer(warehouse, table, day, limit or ALL))
        seconds, one_join, other_join, *hive = measure.medians(*timers)

    if with_hive:
        answers.append(hives_rows(warehouse.hive))
    measure.agree(f"specs of {arguments}", *answers)
    return Times(seconds, min(one_join, other_join), *hive)


def names(warehouse, table):
    db, hive = warehouse.db, warehouse.hive
    ours = f"SELECT * FROM list_partition_names('{DATABASE}', '{table}')"
    scan = f"""SELECT "PART_NAME" FROM "PARTITIONS" WHERE "TBL_ID" = {warehouse.ids[table]}
               ORDER BY 1"""
    times = Times(*measure.medians(measure.query_timer(db, ours), measure.query_timer(db, scan),
                                   call_timer(hive, "get_partition_names", DATABASE, table, ALL)))
    measure.agree(f"names of {table}", db.column(ours), hive.request("timed_result"),
                  db.column(scan))
    return times


def run(bench):
    warehouse, compare = bench.warehouse, bench.targets.compare
    table = warehouse.table("events", bench.size)
    day = middle_day(bench.size)

    times = specs(warehouse, table)
    work = f"List {bench.size:,} partitions as specs"
    compare(work, times.ours, "Hive", times.hive, must=10, aim=30)
    compare(work, times.ours, "hand-written join", times.sql, must=1.25)
    hives_bytes = warehouse.hive.request("timed_specs")["bytes"]
    our_bytes = warehouse.db.value(
        "SELECT sum(length(partition_spec_send(spec))) FROM list_partition_specs(%s, %s)",
        DATABASE, table)
    compare("Size of a partition with six parameters", our_bytes / bench.size,
            "Hive's binary specs", hives_bytes / bench.size, must=10, aim=20,
            show=lambda n: f"{measure.figure(n)} bytes")

    def against_both(work, times, must, aim):
        compare(work, times.ours, "Hive", times.hive, must=must, aim=aim)
        compare(work, times.ours, "hand-written join", times.sql)

    against_both("One day, by filter", specs(warehouse, table, day=day), must=10, aim=100)
    with warehouse.language_collation():
        against_both("One day, by filter, language collation", specs(warehouse, table, day=day),
                     must=10, aim=100)
    against_both("The first 10", specs(warehouse, table, limit=10), must=20, aim=100)

    times = names(warehouse, table)
    compare("Names only", times.ours, "Hive", times.hive, must=2)
    compare("Names only", times.ours, "plain index scan", times.sql, aim=1)


def beside(theirs, ours):
    return (duration(theirs), ratio(theirs / ours)) if theirs else ("", "")


def run_layouts(bench):
    """The same listings where the metastore is less tidy, and as large as the run has made it."""
    warehouse = bench.warehouse
    small = max(bench.size // 100, 100)
    events = ("consecutive ids", warehouse.table("events", bench.size), bench.size)
    mixed = warehouse.table("mixed", bench.size, interleaved=True)
    tables = [("interleaved ids", mixed, bench.size),
              ("small table", warehouse.table("small", small), small)]
    total = warehouse.db.value('SELECT count(*) FROM "PARTITIONS"')
    result = bench.table(f"Layouts, in a metastore of {total:,} partitions", "Index", "Collation",
                         "Table", "Work", "skewprune", "Hive", "Ratio", "Hand-written", "Ratio")

    def add(index, collation, label, table, count):
        for work, times in (
                (f"all {count:,}", specs(warehouse, table, with_hive=count == small)),
                ("one day", specs(warehouse, table, day=middle_day(count))),
                ("first 10", specs(warehouse, table, limit=10)),
                ("names", names(warehouse, table))):
            result.add(index, collation, label, work, duration(times.ours),
                       *beside(times.hive, times.ours), *beside(times.sql, times.ours))

    orders = {"name first": contextlib.nullcontext, "table first": warehouse.table_first}
    for index, order in orders.items():
        with order():
            for table in tables:
                add(index, "C", *table)
            with warehouse.language_collation():
                add(index, "language", *events)
