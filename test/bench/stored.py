"""Reading a spec that is stored in a table."""
import listing
import measure
from warehouse import middle_day


def run(bench):
    warehouse, db = bench.warehouse, bench.warehouse.db
    spec = warehouse.spec(bench.large)
    day = middle_day(bench.size)

    hive = listing.time_hive(warehouse, warehouse.table("events", bench.size), day)
    one_day = """SELECT p.name, p.location, p.parameters
                 FROM bench.specs s, partitions(s.spec, %s) p WHERE s.name = %s"""
    measure.agree("one day of a stored spec",
                  [(row[0], row[-1]) for row in db.rows(one_day, f"dt = '{day}'", spec)],
                  [(row[0], row[-1]) for row in listing.hives_rows(warehouse.hive)])
    work = f"Filter a stored spec of {bench.large:,} for one day"
    ours = measure.query(db, one_day, f"dt = '{day}'", spec)
    bench.targets.compare(work, ours, f"Hive's filter at {bench.size:,}", hive, must=1000)

    # What any query costs that sends these rows.
    db.run(f"CREATE TABLE bench.answer AS {one_day}", f"dt = '{day}'", spec)
    bench.targets.compare(work, ours, "a table of just those rows",
                          measure.query(db, "SELECT * FROM bench.answer"))

    # unnest is at its best in a select list, on an array that is not compressed.
    db.run("CREATE TABLE bench.names (names text[])")
    db.run("ALTER TABLE bench.names ALTER names SET STORAGE EXTERNAL")
    db.run("""INSERT INTO bench.names
              SELECT array_agg('dt=' || dt || '/country=' || country ORDER BY i)
              FROM bench.samples WHERE i < %s""", bench.large)
    sources = [f"bench.specs s, partition_names(s.spec) n WHERE s.name = '{spec}'",
               "(SELECT unnest(names) AS n FROM bench.names) a"]
    measure.agree("names of a stored spec", *(
        db.value(f"SELECT md5(string_agg(n, ',')) FROM {source}") for source in sources))
    ours, unnest = (measure.query(db, f"SELECT count(n) FROM {source}") for source in sources)
    bench.targets.compare(f"Stream {bench.large:,} names from a stored spec", ours,
                          "`unnest` of a text array", unnest, must=0.5, aim=1)
