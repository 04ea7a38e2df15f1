"""What keeps a repair from dropping or adding: listings that were cut, and earlier runs."""
import pytest

import harness
import many_tables
import metastores
import plans

WEB = "hdfs://nn:8020/warehouse/web.db"

# The table has 30 days of 8 countries, and n counts its partitions from 1.
EVENTS = """SELECT location || '/f' AS path
            FROM (SELECT *, row_number() OVER (ORDER BY name) AS n
                  FROM list_partitions('web', 'events')) p """


@pytest.fixture(scope="module")
def warehouse():
    with harness.database() as db:
        metastores.load_warehouse(db)
        many_tables.load(db, "many", 300, 4)
        yield db


@pytest.fixture
def db(warehouse):
    warehouse.run("BEGIN")
    yield warehouse
    warehouse.run("ROLLBACK")


def repair(db, listing, root=WEB + "/events", listed_at="now()", metastore="public"):
    """How many partitions the plan adds, drops, and skips for a cut."""
    db.run(f"DROP TABLE IF EXISTS listing; CREATE TABLE listing AS {listing}")
    return dict(db.rows(f"""
        SELECT CASE WHEN note ~ 'cut short' THEN 'cut' ELSE action END, sum(partition_count)::int
        FROM repair_changes('listing', %s, {listed_at}, metastore => %s)
        WHERE object_kind = 'partitions' GROUP BY 1""", root, metastore))


def test_a_cut_at_any_line(db):
    # Only the newest partition, or the newest day, is likelier lost than cut off.
    for kept in range(1, 240):
        assert repair(db, f"{EVENTS} LIMIT {kept}") == {
            "drop" if kept in (232, 239) else "cut": 240 - kept}


@pytest.mark.parametrize("kept", [232, 239])
@pytest.mark.parametrize("lost", [4, 9, 15, 24])
def test_a_cut_within_a_line(db, kept, lost):
    listing = f"""({EVENTS} LIMIT {kept}) UNION ALL
                  SELECT left(path, -{lost}) FROM ({EVENTS} WHERE n = {kept} + 1) next"""
    assert repair(db, listing)["cut"] == 240 - kept


@pytest.mark.parametrize("rest, missing", [
    ("OFFSET 13", 13), ("OFFSET 32", 32), ("OFFSET 119", 119), ("ORDER BY 1 DESC LIMIT 200", 40),
    ("WHERE n NOT BETWEEN 101 AND 120", 20), ("WHERE n NOT BETWEEN 81 AND 120", 40),
    ("ORDER BY md5(name) LIMIT 121", 119), ("ORDER BY md5(name) LIMIT 220", 20),
    ("WHERE md5(name) < '8' ORDER BY 1", None),
    (", generate_series(1, 200) WHERE n NOT BETWEEN 102 AND 105", 4)])
def test_other_cuts(db, rest, missing):
    planned = repair(db, EVENTS + rest)
    assert planned == {"cut": missing or planned["cut"]}


@pytest.mark.parametrize("order", ["name", "md5(name)"])
@pytest.mark.parametrize("lost, count", [
    ("n = 1", 1), ("n = 240", 1), ("n IN (7, 100, 101, 240)", 4), ("n <= 5", 5),
    ("name < 'dt=2014-06-04'", 24), ("name ~ '06-1[45]'", 16), ("name ~ '06-30'", 8)])
def test_lost_partitions_are_dropped(db, lost, count, order):
    assert repair(db, f"{EVENTS} WHERE NOT ({lost}) ORDER BY {order}") == {"drop": count}


def test_a_sorted_listing_may_lack_one_country(db):
    assert repair(db, f"{EVENTS} WHERE name !~ 'US'") == {"drop": 30}


def test_partitions_newer_than_the_listing_are_no_sign_of_a_cut(db):
    db.run("""UPDATE "PARTITIONS" SET "CREATE_TIME" = extract(epoch FROM now()) + 1
              WHERE "PART_NAME" >= 'dt=2014-06-20'""")
    assert repair(db, f"{EVENTS} WHERE n BETWEEN 2 AND 152") == {"drop": 1, "skip": 88}


@pytest.mark.parametrize("rest, actions", [
    ("LIMIT 600", set()), ("LIMIT 601", {"cut"}), ("LIMIT 603", {"cut"}), ("OFFSET 601", {"cut"}),
    ("WHERE n NOT BETWEEN 400 AND 501", {"cut"}), ("ORDER BY md5(path) LIMIT 1100", {"cut"}),
    ("WHERE n % 4 <> 1 ORDER BY md5(path)", {"drop"}),
    ("WHERE n NOT IN (400, 403, 404)", {"drop"})])
def test_many_small_tables(db, rest, actions):
    listing = f"""SELECT path FROM (
                      SELECT "LOCATION" || '/f', row_number() OVER (ORDER BY "LOCATION" COLLATE "C")
                      FROM many."SDS" WHERE "LOCATION" ~ '=' ORDER BY 2) s (path, n) {rest}"""
    assert repair(db, listing, many_tables.ROOT, metastore="many").keys() == actions


def test_a_listing_from_the_future_only_adds(db):
    listing = f"{EVENTS} WHERE n <> 9 UNION ALL SELECT '{WEB}/events/dt=new/country=US/f'"
    assert repair(db, listing) == {"add": 1, "drop": 1}
    assert repair(db, listing, listed_at="now() + '1 hour'") == {"add": 1, "skip": 1}


def test_what_a_run_dropped_is_not_added_until_it_is_undone(db):
    db.run(f"CREATE TABLE files AS {EVENTS}")
    plans.store(db, "retention_changes('2014-06-03', 'web', 'events')")
    db.run("CALL apply_changes('plan')")
    assert repair(db, "TABLE files") == {"skip": 16}
    db.run("CALL apply_changes('plan', undo => true)")
    db.run("SELECT drop_partitions(table_spec('web', 'events', $$dt = '2014-06-01'$$))")
    assert repair(db, "TABLE files") == {"add": 8}


def test_what_a_run_moved_since_the_listing_is_not_dropped(db):
    plans.store(db, "relocation_changes(%s, 's3a://new')", WEB + "/events")
    db.run("CALL apply_changes('plan')")
    listing = f"{EVENTS} WHERE n <> 9"
    assert repair(db, listing, "s3a://new", "now()") == {"skip": 1}
    assert repair(db, listing, "s3a://new", "clock_timestamp()") == {"drop": 1}


@pytest.mark.parametrize("file, planned", [
    ("HIVE_DEFAULT_LIST_BUCKETING_DIR_NAME/f", {}), ("shop=3/item=a/f_copy_1", {}),
    ("HIVE_DEFAULT_LIST_BUCKETING_DIR_NAME_copy_1/f", {"alter": 1}),
    ("shop=3_copy_1/item=a/f", {"alter": 1})])
def test_hives_second_insert_lies_outside_the_skew_map(db, file, planned):
    listing = f"""SELECT location || '/{file}' AS path
                  FROM list_partitions('web', 'sales_skewed', $$dt = '2014-06-04'$$)"""
    assert repair(db, listing, WEB + "/sales_skewed/dt=2014-06-04") == planned


@pytest.mark.parametrize("line", ["'%s'", '"%s"', "\033[34m%s", "ls: cannot open %s: denied"])
def test_a_line_that_is_not_read_drops_nothing(db, line):
    db.run("CREATE TABLE line AS SELECT %s::text AS pattern", line)
    assert repair(db, f"""SELECT CASE WHEN path ~ '06-02/country=US' THEN format(pattern, path)
                                      ELSE path END AS path
                          FROM ({EVENTS}) e, line""") == {"cut": 1}
