"""Adding partitions: skewprune, Hive's client and hand-written SQL."""
import measure
from engines import ALL
from warehouse import DATABASE

HIVE_BATCH = 500


def hives_seconds_each(warehouse, count):
    """Hive's rate does not depend on the count, so a few batches after a first one will do."""
    hive = warehouse.hive
    warehouse.create("by_hive")
    storage = {**hive.call("get_table", DATABASE, "by_hive")["sd"], "location": None}
    partitions = [
        {"dbName": DATABASE, "tableName": "by_hive", "values": values, "sd": storage,
         "parameters": parameters}
        for values, parameters in warehouse.db.rows(
            "SELECT ARRAY[dt, country], parameters FROM bench.generate(%s)", HIVE_BATCH + count)]
    times = [hive.time("add_partitions", partitions[start:start + HIVE_BATCH])
             for start in range(0, len(partitions), HIVE_BATCH)]
    return sum(times[1:]) / count


def as_hive_reads(hive, table, count):
    hive.time("get_partitions_pspec", *table, count)
    return [(values, location.replace("/%s.db/%s" % table, ""), *rest)
            for values, location, *rest in hive.request("timed_specs")["rows"]]


def run(bench):
    warehouse, db, count = bench.warehouse, bench.warehouse.db, bench.size
    name = warehouse.spec(count)
    ours, _ = warehouse.write(count)
    sql = measure.once(db, "CALL bench.load(%s, %s)", warehouse.create("by_sql"), count)
    warehouse.settle()
    hive = hives_seconds_each(warehouse, bench.hive_adds) * count

    tables = [(name, name), (DATABASE, "by_sql"), (DATABASE, "by_hive")]
    client, common = warehouse.hive, min(count, bench.hive_adds)
    measure.agree("the names added", *(client.call("get_partition_names", *table, ALL)
                                       for table in tables[:2]))
    measure.agree("the partitions added", *(as_hive_reads(client, t, common) for t in tables))

    def rate(seconds):
        return f"{count / seconds:,.0f} a second"

    work = f"`add_partitions`, {count:,}"
    bench.targets.compare(work, ours, "Hive", hive, must=25, aim=100, show=rate)
    bench.targets.compare(work, ours, "hand-written inserts", sql, show=rate)
