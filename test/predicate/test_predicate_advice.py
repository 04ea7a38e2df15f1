"""Warnings and hints for predicates that do not mean what they seem to; and ILIKE."""
import psycopg2
import pytest

import metastores

TABLES = {
    "dashes": ("string", ["2014-06-01", "2014-06-03", "2014-10-15", "latest", None]),
    "compact": ("string", ["20140601", "20140603", "20141015"]),
    "unpadded": ("string", ["2014-10-15", "2014-6-1", "2014-6-3"]),
    "mixed": ("string", ["2014-06-01", "20140603"]),
    "hours": ("string", ["00", "09", "10", "23"]),
    "codes": ("string", ["abc", "7", "12345678"]),
    "chars": ("char(10)", ["2014-06-01"]),
    "dates": ("date", ["2014-06-01", "2014-06-03"]),
    "numbers": ("int", ["20140601", "20140603"]),
    "words": ("string", ["US", "us", "Uk", "\u00c9cole", "a\\b", "a%", None]),
}
CALLS = [f"SELECT count(*) FROM {call}" for call in (
    "list_partition_names('d', {table}, {predicate})", "list_partitions('d', {table}, {predicate})",
    "list_partition_specs('d', {table}, {predicate})", "prune_table('d', {table}, {predicate})",
    "partition_report('d', {table}, {predicate})", "table_spec('d', {table}, {predicate})",
    "partitions(table_spec('d', {table}), {predicate})",
    "partition_names(table_spec('d', {table}), {predicate})",
    "prune_spec(table_spec('d', {table}), {predicate})")]


@pytest.fixture(scope="module", autouse=True)
def tables(db):
    metastores.load_warehouse(db)
    for name, (key_type, values) in TABLES.items():
        template = db.value("""SELECT make_partition_spec('d', %s, %s, '{dt}', ARRAY[%s],
                                   '{"cols": [{"name": "v", "type": "int"}]}')""",
                            name, f"s3a://lake/{name}", key_type)
        db.run("SELECT add_table(%s)", template)
        db.run("SELECT add_partitions(partition_spec_agg(make_partition(%s, ARRAY[v])))"
               " FROM unnest(%s::text[]) v", template, values)


def warnings(db, sql, *arguments):
    db.connection.notices.clear()
    db.run(sql, *arguments)
    return list(db.connection.notices)


def warnings_of_each_function(db, table, predicate):
    quoted = {"table": f"'{table}'", "predicate": f"$${predicate}$$"}
    return [warnings(db, call.format(**quoted)) for call in CALLS]


@pytest.mark.parametrize("table, predicate", [
    *(("dashes", predicate) for predicate in (
        "dt < '20140603'", "dt > '20140603'", "'20140603' = dt", "dt IN ('20140601', '20140603')",
        "dt BETWEEN '2014/06/01' AND '2014/06/03'", "dt >= '2014-6-3'", "dt < '06/03/2014'",
        "dt LIKE '201406%'", "substr(dt, 1, 6) = '201406'", "dt > 20140603", "dt > 2014-06-03",
        "dt > 2014/06/03", "dt >= '2014-06-01' AND dt < '20140603'")),
    *(("compact", predicate) for predicate in (
        "dt > '2014-06-03'", "dt > DATE '2014-06-03'", "year(dt) = 2014", "dt > 2014-06-03")),
    ("unpadded", "dt = '2014-06-03'"), ("hours", "dt > '9'"), ("chars", "dt < '20140603'"),
    ("dates", "dt < '20140603'"), ("numbers", "dt > '2014-06-03'"), ("numbers", "dt > 2014-06-03")])
def test_another_spelling_warns_once(db, table, predicate):
    for found in warnings_of_each_function(db, table, predicate):
        assert len(found) == 1 and found[0].startswith("WARNING") and "HINT" in found[0]


@pytest.mark.parametrize("table, predicate", [
    *(("dashes", predicate) for predicate in (
        "dt < '2014-06-03'", "dt = '1999-01-01'", "dt >= '2014-06'", "dt < '2015'", "dt = 'latest'",
        "dt LIKE '2014-1%'", "dt < '2014-06-03 12:00:00'", "dt > DATE '2014-6-3'",
        "year(dt) = 2015-1")),
    ("compact", "dt < '20140603'"), ("compact", "dt > 20150101"), ("compact", "dt LIKE '201406%'"),
    ("unpadded", "dt = '2014-7-4'"), ("mixed", "dt > '20150101'"), ("hours", "dt > '09'"),
    ("hours", "dt IN (0, 9)"), ("codes", "dt < '20140603'"), ("dates", "dt = '2014-6-3'"),
    ("numbers", "dt < '20140603'")])
def test_the_same_spelling_does_not_warn(db, table, predicate):
    assert not any(warnings_of_each_function(db, table, predicate))


def test_the_answer_stays_hives(db):
    count = "SELECT count(*) FROM list_partition_names('web', 'events', %s)"
    assert db.value(count, "dt < '20140603'") == 240
    assert db.value(count, "dt > 2014-06-03") == 0
    assert "'20140603', but its values are written like '2014-06-01'" in warnings(
        db, count, "dt < '20140603'")[0]


@pytest.mark.parametrize("call", [
    "drop_partitions(table_spec('d', 'dashes', %s), allow_all => true)",
    "drop_partitions(partition_spec_agg(p), allow_all => true)"
    " FROM list_partitions('d', 'dashes', %s) p",
    "alter_partitions(partition_spec_agg(make_partition(t, p.part_values, '/moved/' || p.name)))"
    " FROM table_template('d', 'dashes') t, list_partitions('d', 'dashes', %s) p"])
def test_what_another_spelling_selects_is_not_changed(db, call):
    with db.another() as session:
        session.run("BEGIN")
        session.run("SAVEPOINT before")
        with pytest.raises(psycopg2.errors.InvalidDatetimeFormat):
            session.run(f"SELECT {call}", "dt < '20140603'")
        session.run("ROLLBACK TO before")
        assert session.value(f"SELECT {call}", "dt < '2014-06-03'") > 0
        assert not session.value(f"SELECT {call}", "dt > 20140603")
        session.run("ROLLBACK")


def test_the_metastore_dialect_has_bare_dates(db):
    call = "SELECT list_partition_names('d', %s, 'dt > 2014-06-02', dialect => 'metastore')"
    assert not warnings(db, call, "dashes")
    assert len(warnings(db, call, "compact")) == 1


@pytest.mark.parametrize("function", ["partitions", "prune_spec"])
def test_planning_does_not_warn(db, function):
    query = f"SELECT * FROM {function}(%s, $$dt < '20140603'$$)"
    spec = db.value("SELECT table_spec('d', 'dashes')")
    assert not warnings(db, "EXPLAIN " + query, spec)
    assert len(warnings(db, query, spec)) == 1


@pytest.mark.parametrize("predicate, rewrite", [
    ("dt >= current_date - 7", "format("), ("dt > now() - INTERVAL '1' DAY", "format("),
    ("dt >= date_sub(CURRENT_DATE(), 7)", "format("), ("dt < current_timestamp", "format("),
    ("dt::date > '2014-06-01'", "CAST(x AS date)"), ("dt = '2014-06-01'::date", "CAST(x AS date)"),
    ("(dt::date) IS NULL", "CAST(x AS date)"), ("dt = ANY (ARRAY['a', 'b'])", "IN ("),
    ("dt = ANY (ARRAY['a'])", "IN ("), ("dt = ANY ('{a,b}'::text[])", "IN ("),
    ("dt <> ALL ('{a,b}')", "NOT IN ("), ("dt > 2014-06-03", "'2014-06-03'")])
def test_a_hint_gives_the_rewrite(db, predicate, rewrite):
    with pytest.raises(psycopg2.ProgrammingError) as error:
        db.run("SELECT list_partition_names('d', 'dates', %s)", predicate)
    assert rewrite in error.value.diag.message_hint
    assert "prune_table" not in error.value.diag.message_hint


@pytest.mark.parametrize("predicate, values", [
    ("dt ILIKE 'uS'", ["US", "us"]), ("dt ilike 'U_'", ["US", "Uk", "us"]),
    ("dt NOT ILIKE 'u%'", ["a%", "a\\b", "\u00c9cole"]), ("dt ILIKE '\u00e9C%'", ["\u00c9cole"]),
    (r"dt ILIKE 'A\\\\B'", ["a\\b"]), (r"dt ILIKE 'A\%'", ["a%"]),
    ("dt ILIKE ANY ('uk', 'a_')", ["Uk", "a%"]), ("dt ILIKE ALL ('u%', '%s')", ["US", "us"]),
    ("dt NOT ILIKE ALL ('u%', 'a%')", ["\u00c9cole"]), ("NOT dt ILIKE NULL", [])])
def test_ilike(db, predicate, values):
    rows = db.rows("SELECT part_values[1], name FROM list_partitions('d', 'words', %s)", predicate)
    assert sorted(value for value, _ in rows) == values
    assert db.rows("SELECT partition_name, verdict FROM prune_table('d', 'words', %s)",
                   predicate) == [(name, True) for _, name in rows]


def test_ilike_in_the_warehouse(db):
    assert db.value(
        "SELECT count(*) FROM prune_table('web', 'events', $$country ILIKE 'us'$$)") == 30


@pytest.mark.parametrize("predicate, kept", [
    ("c ILIKE 'us'", ["US"]), ("c NOT ILIKE 'us'", ["uk"])])
def test_ilike_keeps_the_default_directory_for_other_cases(db, predicate, kept):
    assert db.column("SELECT skewed_value[1] FROM prune(make_skew_info('{c}', '{US,uk}'), %s)",
                     predicate) == kept + [None]
