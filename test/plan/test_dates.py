"""Retention reads one kind of date from all of a table's names, and never guesses."""
import datetime
import json
import random
import re

import pytest

import harness

DAY = datetime.timedelta(1)
CUTOFF = datetime.date(2026, 12, 15)
NULL = "__HIVE_DEFAULT_PARTITION__"
STORAGE = json.dumps({"cols": [{"name": "c", "type": "int"}]})


@pytest.fixture(scope="module")
def db():
    with harness.database() as db:
        db.run("SELECT create_metastore('m', '4.0'); SET skewprune.metastore = m")
        yield db


def add_table(db, keys, rows):
    """Adds the table t to a new database, whose name it returns."""
    database = harness.unique("d")
    db.run("SELECT add_table(make_partition_spec(%s, 't', %s, %s, NULL, %s))",
           database, f"s3a://lake/{database}", keys, STORAGE)
    db.run("""SELECT add_partitions(partition_spec_agg(
                  make_partition(t, ARRAY(SELECT jsonb_array_elements_text(v)))))
              FROM table_template(%s, 't') t, jsonb_array_elements(%s) v""",
           database, json.dumps(rows))
    return database


def retention(db, database, cutoff=CUTOFF, key_name=None):
    """The values of the dropped partitions, and the note if the table is skipped."""
    rows = db.rows("""SELECT action, object_kind, note, p.part_values
                      FROM retention_changes(%s, %s, key_name => %s)
                           LEFT JOIN partitions(old_spec) p ON true""", cutoff, database, key_name)
    return ({tuple(value or NULL for value in row[3]) for row in rows if row[0] == "drop"},
            next((row[2] for row in rows if row[:2] == ("skip", "table")), None))


def add_listed(db, keys, names):
    return add_table(db, keys.split("/"), [name.split("/") for name in names])


# The keys, the partitions that must go at CUTOFF, and those that must stay.
READABLE = [
    ("dt", "2026-12-13 2026-12-14", "2026-12-15"),
    ("dt", "2026-10-07 2026-11-20 2026-12-10", "2026-12-20"),
    ("dt/hh", f"2026-12-14/07 2026-12-13/{NULL}", f"2026-12-15/{NULL} {NULL}/07"),
    ("dt/time", "2026-12-13/201005 2026-12-14/202701", "2026-12-15/201005"),
    ("dt/model_year", "2026-12-13/2027 2026-12-14/2015", "2026-12-15/2015"),
    ("dt/batch_id", "2026-12-13/20270101 2026-12-14/20270102", "2026-12-15/20270103"),
    ("dt/ts", "2026-12-13/1797163200 2026-12-14/1797249600", "2026-12-15/1797336000"),
    ("year/month/dt", "2026/12/2026-12-13 2026/12/2026-12-14", "2026/12/2026-12-15"),
    ("school_id/year/month", "7/2026/11", "7/2026/12"),
    ("year", "2000 2024 2025", "2026"),
    ("year/week", "2025/52", "2026/1 2026/50"),
    ("month", "2026-11", ""),
    ("month", "2026-11-01", "2026-12-01"),
    ("month", "201011", "202612"),
    ("dt", "201011 202611", "202612"),
    ("week_start", "2026-12-07", "2026-12-14"),
    ("week_ending", "2026-12-06 2026-12-13", "2026-12-20"),
    ("quarter", "2026-07-01", "2026-10-01"),
    ("first_day_of_month", "2026-11-01", "2026-12-01"),
    ("fiscal_month", "", "2026-11-12"),
    ("grain/dt", "daily/2026-12-01 daily/2026-12-02 monthly/2026-11-01", "monthly/2026-12-01"),
    ("month_start", "2026-10-31T15:00:00", "2026-11-30T15:00:00"),
    ("dt", "2026-12-13", "1904-01-01 1960-01-01 2001-01-01 2026-12-15"),
    # Periods that only the other dates show.
    ("period", "2026-04 2026-07", "2026-10"),
    ("period", "", "2026-10"),
    ("period", "2026-09 2026-10", ""),
    ("period", "2026-11", ""),
    ("dt", "202401 202501", "202601"),
    ("dt", "2026-01-01 2026-02-01 2026-05-01 2026-11-01", ""),
    ("dt", "2026-09-30 2026-10-31 2026-11-30", ""),
    ("dt", "2026-03-31 2026-06-30 2026-09-30", ""),
    ("dt", "2026-11-25 2026-12-02", "2026-12-09"),
    ("dt", "2026-11-23", "2026-12-07"),
    ("dt", "2026-08-01", "2026-11-01"),
    ("dt", "2025-04-01", "2026-04-01"),
    ("dt", "2026-11-16", "2026-12-01 2026-12-16"),
    ("dt", "2026-11-02", "2026-12-01"),
    ("dt", "2026-09-13 2026-10-11", "2026-11-15"),
    ("dt", "2026-11-16 2026-11-23 2026-11-30", "2026-12-08 2026-12-16"),
    ("dt", "2026-10-01 2026-11-01", "2026-12-01 2026-12-09"),
    ("dt", "2026-06-01 2026-06-02 2026-06-03 2026-10-01 2026-11-01", "2026-12-01"),
    ("dt", "2026-01 2026-04 2026-07", "2026-10"),
    ("dt", "", "2026-12-09"),
    ("dt", "", "2026-04-01"),
    # Stand-ins, and the same dates where they are real.
    ("dt", "2026-12-13 2026-12-14",
     "0000-00-00 0001-01-01 1753-01-01 1899-12-30 1900-01-01 1969-12-31 1970-01-01 2000-01-01 "
     "9999-12-31"),
    ("ds", "20261213 20261214", "19000101 19700101 99991231"),
    ("year/month", "2026/11", "1970/1 1900/1"),
    ("dt", "1969-12-30 1969-12-31 1970-01-01", "1900-01-01")]


@pytest.mark.parametrize("keys, expired, kept", READABLE)
def test_only_expired_partitions_go(db, keys, expired, kept):
    database = add_listed(db, keys, expired.split() + kept.split())
    assert retention(db, database) == ({tuple(name.split("/")) for name in expired.split()}, None)


@pytest.mark.parametrize("keys, names, note", [
    ("z/x/y", "12/1200/1999", "pass key_name => 'y'"),
    ("birth_year", "1980 1999", "{birth_year} as YYYY, but that key may be no date"),
    ("fiscal_year/fiscal_month", "2026/3", "{fiscal_year,fiscal_month} as YYYY/MM, but"),
    ("year/fiscal_period", "2025/12", "may be no date"),
    ("snapshot/model_year", "20270102/2015", "pass key_name => 'snapshot'"),
    ("snapshot/year", "20270102/2015", "Two keys spell dates: {snapshot} as YYYYMMDD, and {year}"),
    ("dt/year", "1798848000/1980", "Two keys spell dates: {dt} as epoch"),
    ("snapshot/year", "20270102/2015 latest/2015", "Two keys spell dates"),
    ("dt/year", "02Jan2027/1980", "Two keys spell dates"),
    ("dt/valid_to", "2020-03-04/9999-12-31", "pass key_name => 'dt', or"),
    ("dt/time", "02-01-2027/201005", "DD-MM-YYYY or MM-DD-YYYY"),
    ("dt", "200610 200611", "Two readings fit: {dt} as YYYYMM, and as YYMMDD"),
    ("dt", "200610 200613", 'but "dt=200613" does not'),
    ("dt", "2020-03 2020-03-04", "does not"),
    ("dt", "2020-03-04 latest", 'but "dt=latest" does not'),
    ("dt", "1970-01-01", "stand-in"),
    ("period", "2010-11 2011-12", "and as YYYY-YY"),
    ("quarter", "2026-04", "cannot read {quarter}"),
    ("week", "2026-W01", "cannot read {week}"),
    ("zip", "201005 190012", "may be no date"),
    ("country", "US", "spell no dates")])
def test_a_doubtful_table_is_skipped(db, keys, names, note):
    dropped, refusal = retention(db, add_listed(db, keys, names.split()))
    assert not dropped and note in refusal


@pytest.mark.parametrize("keys, key_name, expired, kept", [
    ("snapshot/year", "snapshot", "20260102/2027", "20270103/2015"),
    ("snapshot/year", "year", "20270103/2015", "20260102/2027"),
    ("loaded/year/month", "month", "2027-01-02/2026/11", "2020-01-02/2026/12"),
    ("fiscal_year", "fiscal_year", "2024", "2025")])
def test_key_name_settles_it(db, keys, key_name, expired, kept):
    database = add_listed(db, keys, [expired, kept])
    assert retention(db, database, key_name=key_name) == ({tuple(expired.split("/"))}, None)


# Each layout is the keys, and a strftime format for their values.
DAY_LAYOUTS = [
    ("dt", "%Y-%m-%d"), ("ds", "%Y%m%d"), ("date", "%Y-%m-%d"), ("at", "%Y-%m-%d 00:00:00"),
    ("year/month/day", "%Y/%m/%d"), ("y/m/d/h", "%Y/%-m/%-d/7"), ("dt/hour", "%Y-%m-%d/23"),
    ("country/load_date", "US/%Y%m%d"), ("month/dt", "%Y-%m/%Y-%m-%d"), ("dt", "%Y%m%d05"),
    ("dt/birth_year", "%Y-%m-%d/1980")]
MONTH_LAYOUTS = [("month", "%Y-%m"), ("month", "%Y%m"), ("year/month", "%Y/%-m"),
                 ("order_month", "%Y-%m-%d")]
WEEK_LAYOUTS = [("week", "%G%V"), ("week", "%G-%V"), ("year/week", "%G/%V"), ("year/week", "%Y/%V")]
DOUBTFUL_LAYOUTS = [
    ("dt", "%y%m%d"), ("dt", "%d-%m-%Y"), ("dt", "%m-%d-%Y"), ("dt", "%d%m%Y"), ("dt", "%d%m%y"),
    ("dt", "%y-%m-%d"), ("dt", "%Y%j"), ("hour", "%y%m%d05"), ("year/day", "%Y/%j"),
    ("dt/year", "%s/1999"), ("snapshot/year", "%Y%m%d/2015"), ("dt/time", "%d-%m-%Y/201005"),
    ("x/y", "%j/1999"), ("sold/loaded", "2001-02-03/%Y-%m-%d")]


def months_apart(months, phase):
    return lambda day: day.day == 1 and day.month % months == phase % months


def days_apart(days, phase):
    return lambda day: day.toordinal() % days == phase % days


def random_calendar(rng):
    """The name of a calendar, and a test for the days on which its periods begin."""
    phase = rng.randrange(364)
    return rng.choice([
        ("day", lambda day: True), ("day", lambda day: True),
        ("week", days_apart(7, phase)), ("fortnight", days_apart(14, phase)),
        ("month", months_apart(1, phase)), ("month", months_apart(1, phase)),
        ("quarter", months_apart(3, phase)), ("half", months_apart(6, phase)),
        ("year", months_apart(12, phase)),
        ("billing", lambda day: day.day == phase % 27 + 1),
        ("half month", lambda day: day.day in (1, 16)),
        ("4-4-5", lambda day: (day.toordinal() + phase) % 91 in (0, 28, 56))])


@pytest.mark.parametrize("seed", range(8))
def test_no_partition_goes_before_its_period_ends(db, seed):
    rng = random.Random(seed)
    for _ in range(25):
        calendar, begins = random_calendar(rng)
        cutoff = datetime.date(rng.choice([2012, 2020, 2026]), 1, 1) + rng.randrange(366) * DAY
        starts = [day for n in range(-3000, 1200) if begins(day := cutoff + n * DAY)]
        end = sum(day < cutoff for day in starts) + rng.randint(-1, 2)
        periods = list(zip(starts, starts[1:]))[:end][-rng.choice([1, 2, 3, 6, 40]):]
        # Nothing shows how long a fiscal month is once several in a row are missing.
        has_gaps = rng.random() < 0.3 and calendar != "4-4-5"
        periods = [p for p in periods if not has_gaps or rng.random() < 0.7] or periods

        is_ordinary = rng.random() < 0.7
        layouts = DAY_LAYOUTS + MONTH_LAYOUTS * 2 * (calendar == "month")
        if not is_ordinary:
            layouts = DOUBTFUL_LAYOUTS + WEEK_LAYOUTS * (calendar in ("day", "week", "fortnight"))
        keys, layout = rng.choice(layouts)
        # A name may stand for several periods, and then the last one counts.
        ends = {tuple(first.strftime(layout).split("/")): after for first, after in periods}
        expired = {values for values, after in ends.items() if after <= cutoff}
        database = add_table(db, keys.split("/"), list(ends))
        dropped, refusal = retention(db, database, cutoff)

        case = (calendar, keys, cutoff, sorted(ends))
        assert dropped <= expired, case
        if is_ordinary:
            assert refusal is None, case
            assert dropped >= {v for v in ends if ends[v] + 371 * DAY < cutoff}, case
            if len(ends) > 2 and not has_gaps and calendar not in ("4-4-5", "half month",
                                                                   "billing"):
                assert dropped == expired, case

        # Without the dropped partitions to go by, the next run must be as careful.
        if dropped and len(dropped) < len(ends):
            rest = add_table(db, keys.split("/"), [v for v in ends if v not in dropped])
            assert retention(db, rest, cutoff)[0] <= expired, case

        # The views have dates for just the tables that retention can read.
        first = db.value("SELECT view_first_date(view_date_reading(name)) "
                         "FROM list_partitions(%s, 't')", database)
        assert (first is None) == (refusal is not None), case
        assert not dropped or first < cutoff, case


def policy(db, database, as_of=CUTOFF, **columns):
    """The values of the partitions that one row of policies drops, and its skips' notes."""
    columns = {"db_name": database, "table_name": "t", "keep": "0", "keep_latest": 0} | columns
    db.run("DROP TABLE IF EXISTS policies; CREATE TEMP TABLE policies AS SELECT "
           + ", ".join(f"%s AS {name}" for name in columns), *columns.values())
    rows = db.rows("""SELECT action, note, p.part_values
                      FROM policy_changes('policies', %s) LEFT JOIN partitions(old_spec) p ON true
                   """, as_of)
    return ({tuple(row[2]) for row in rows if row[0] == "drop"},
            [row[1] for row in rows if row[0] == "skip"])


@pytest.mark.parametrize("keys, layout, odd", [
    ("dt", "%d-%m-%Y", None), ("dt", "%m-%d-%Y", "latest"), ("dt", "%d%m%Y", None),
    ("dt", "%m%d%Y", None), ("dt", "%y%m%d", None), ("dt", "%Y%j", None), ("dt", "%d%b%Y", None),
    ("year/day", "%Y/%j", None), ("year/month/day", "%Y/%b/%d", None), ("ts", "%s", None),
    ("ts", "%s000", None), ("batch", "%Y%m%d", None), ("dt", "%Y-%m-%d", "latest"),
    ("dt", "%Y%m%d05", "20209999"), ("dt", "%Y-%m-%dT05:00:00Z", "tmp"),
    ("y/m/d", "%Y/%-m/%-d", "2020/13/1"), ("sold/loaded", "%Y-%m-%d/2031-02-03", None),
    ("week", "%G-W%V", None), ("week", "%G%V", None)])
def test_the_policy_in_a_note_settles_the_dates(db, keys, layout, odd):
    """The cutoff is a Monday.  Of the rows that a note offers, each runs and one is right."""
    cutoff = datetime.date(2020, 2, 3)
    days = [cutoff + n * DAY for n in range(-28, 7)]

    def values(day):
        seconds = (day - datetime.date(1970, 1, 1)).days * 86400
        return tuple(day.strftime(layout.replace("%s", str(seconds))).split("/"))

    names = set(map(values, days)) | ({tuple(odd.split("/"))} if odd else set())
    database = add_table(db, keys.split("/"), sorted(names))
    note = retention(db, database, cutoff)[1]
    offered = re.findall(r"\('\w+', 't', '({.*?})', (?:NULL|'(.*?)')\)", note)
    results = [policy(db, database, cutoff, date_keys=date_keys, date_format=date_format)
               for date_keys, date_format in offered]
    assert {values(day) for day in days if day < cutoff} in [r[0] for r in results], note
    assert all("Skipped" in skip for _, skips in results for skip in skips), (note, results)


@pytest.mark.parametrize("seed", range(3))
def test_a_policy_drops_what_a_calendar_would(db, seed):
    rng = random.Random(seed)
    hour = datetime.timedelta(hours=1)
    for _ in range(20):
        keys, layout, date_format, period = rng.choice([
            ("dt", "%Y-%m-%d", None, DAY), ("dt", "%Y-%m-%d", None, 7 * DAY),
            ("dt", "%d.%m.%Y", "DD.MM.YYYY", DAY), ("x/y/z", "%-d/%b/%y", "DD/Mon/YY", 3 * DAY),
            ("dt/hr", "%Y%m%d/%-H", "YYYYMMDD/HH24", hour), ("t", "%s", "epoch", 6 * hour),
            ("t", "%Y-%m-%d %H:%M", "YYYY-MM-DD HH24:MI", hour / 4)])
        # Clocks in New York and Sydney change on these days.
        as_of = rng.choice([datetime.datetime(2026, 3, 9), datetime.datetime(2026, 10, 5)])
        newest = as_of - rng.randrange(10) * period
        starts = sorted({newest - rng.randrange(60) * period for _ in range(30)})
        keep, keep_latest = rng.choice([0, 4, 9, 20]) * period, rng.choice([0, 1, 5, 100])

        def values(start):
            seconds = int((start - datetime.datetime(1970, 1, 1)).total_seconds())
            return tuple(start.strftime(layout.replace("%s", str(seconds))).split("/"))

        database = add_table(db, keys.split("/"), list(map(values, starts)))
        with db.another() as session:
            session.run("SET skewprune.metastore = m; SET timezone = %s; SET datestyle = %s",
                        rng.choice(["America/New_York", "Australia/Sydney"]),
                        rng.choice(["ISO, DMY", "ISO, YMD"]))
            assert policy(session, database, as_of.date(), keep=keep, keep_latest=keep_latest,
                          date_format=date_format, period=period) == (
                {values(start) for start in starts[:max(len(starts) - keep_latest, 0)]
                 if start + period <= as_of - keep}, []), (layout, keep, keep_latest, starts)


def by_policies(db, rows):
    """The names that go by these rows of (db_name, table_name, keep, date_keys, date_format)."""
    db.run("""DROP TABLE IF EXISTS policies; CREATE TEMP TABLE policies (
                  db_name text, table_name text, keep text, date_keys text, date_format text,
                  keep_latest int DEFAULT 0)""")
    for row in rows:
        db.run("INSERT INTO policies VALUES (%s, %s, %s, %s, %s)", *row)
    return db.column("""SELECT array_to_string(part_values, '/')
                        FROM policy_changes('policies', %s), partitions(old_spec)""", CUTOFF)


@pytest.mark.parametrize("keys, date_keys, date_format, gone, kept", [
    ("grain/dt", "dt", "YYYYMMDD", "daily/20261201 daily/20261202", "monthly/20261201"),
    ("week_start", None, "YYYY-MM-DD_HH24", "2026-11-30_00", "2026-12-11_00"),
    ("fiscal_year/fiscal_month", None, "YYYY/MM", "2024/09", "2026/09"),
    ("year/month", None, "YYYY/MM", "2026/11", "2026/12"),
    ("quarter", None, "YYYYMM", "202607", "202610"),
    # October, November and December in Tokyo.
    ("ts", None, "epoch", "1790780400 1793458800", "1796050800")])
def test_a_format_does_not_shorten_a_period(db, keys, date_keys, date_format, gone, kept):
    database = add_listed(db, keys, f"{gone} {kept}".split())
    assert by_policies(db, [(database, "t", "0", date_keys, date_format)]) == gone.split()


@pytest.mark.parametrize("db_name, table_name", [
    ("{}", "'t'"), ("{}", "\u201ct\u201d"), ("{}", "{}.t"), (None, "{}.T")])
def test_an_exemption_counts_as_people_write_it(db, db_name, table_name):
    database = add_listed(db, "dt", ["2020-01-02"])
    for_all = (database, None, "1 day", None, None)
    exemption = (db_name and db_name.format(database), table_name.format(database), *[None] * 3)
    assert by_policies(db, [for_all]) == ["2020-01-02"]
    assert by_policies(db, [for_all, exemption]) == []
