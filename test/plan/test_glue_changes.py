"""glue_changes, on pages that are made here.  test/hive/test_glue.py takes them from moto."""
import random

import psycopg2.errors
import pytest

import glue
import harness
import metastores
from copies import changes, skips
from glue import TIME

ORC = "org.apache.hadoop.hive.ql.io.orc.Orc"


def storage(location, **members):
    return {"Columns": [{"Name": "c", "Type": "string"}], "Location": location,
            "InputFormat": ORC + "InputFormat", "OutputFormat": ORC + "OutputFormat",
            "Compressed": False, "NumberOfBuckets": 0, "SortColumns": [],
            "SerdeInfo": {"SerializationLibrary": ORC + "Serde"},
            "StoredAsSubDirectories": False, **members}


def bare(location="s3://b/t", **members):
    """A descriptor that names no class."""
    return {"Columns": [{"Name": "c", "Type": "string"}], "Location": location, **members}


def databases(**members):
    return {"DatabaseList": [{"Name": "d", "CreateTime": TIME, "CatalogId": "1", **members}]}


def tables(name="t", **members):
    return {"TableList": [{
        "Name": name, "DatabaseName": "d", "CreateTime": TIME, "UpdateTime": TIME, "Retention": 0,
        "TableType": "EXTERNAL_TABLE", "PartitionKeys": [{"Name": "k", "Type": "string"}],
        "StorageDescriptor": storage(f"s3://b/{name}"), "IsRegisteredWithLakeFormation": False,
        "CreatedBy": "someone", "VersionId": "0", **members}]}


def partitions(*values, **members):
    return {"Partitions": [{
        "Values": [value], "DatabaseName": "d", "TableName": "t", "CreationTime": TIME,
        "StorageDescriptor": storage(f"s3://b/t/{value.encode().hex()}"), **members}
        for value in values]}


class Target:
    def __init__(self, db):
        self.db, self.schema = db, glue.new_metastore(db)

    def plan(self, *pages, takeover=False):
        glue.store(self.db, pages)
        return glue.plan(self.db, self.schema, takeover)

    def apply(self, *pages, takeover=False):
        glue.store(self.db, pages)
        return glue.apply(self.db, self.schema, takeover)

    def state(self, kind, *pages, takeover=False):
        glue.store(self.db, pages)
        return self.db.value("""SELECT new_state FROM glue_changes('pages', %s, %s)
                                WHERE object_kind = %s AND action = 'add'""",
                             takeover, self.schema, kind)

    def formats(self, table):
        """The classes and the serde's parameters that are stored for the rows of that table."""
        return self.db.rows(f"""
            SELECT substring("INPUT_FORMAT" FROM '\\w*$'), substring("OUTPUT_FORMAT" FROM '\\w*$'),
                   substring("SLIB" FROM '\\w*$'),
                   (SELECT coalesce(jsonb_object_agg("PARAM_KEY", "PARAM_VALUE"), '{{}}')
                    FROM {self.schema}."SERDE_PARAMS" p WHERE p."SERDE_ID" = s."SERDE_ID")
            FROM {self.schema}."{table}" JOIN {self.schema}."SDS" s USING ("SD_ID")
                 JOIN {self.schema}."SERDES" USING ("SERDE_ID") ORDER BY "SD_ID" """)

    def parameters(self):
        return dict(self.db.rows(
            f'SELECT "PARAM_KEY", "PARAM_VALUE" FROM {self.schema}."TABLE_PARAMS"'))

    def partitions(self, column):
        return self.db.column(f"SELECT {column} FROM list_partitions('d', 't', metastore => %s)",
                              self.schema)


@pytest.fixture(scope="module")
def empty(db):
    """A target that tests only plan for."""
    return Target(db)


@pytest.fixture
def target(db):
    return Target(db)


def load_small_catalog(db, schema):
    db.run("SELECT create_metastore(%s, '4.0')", schema)
    metastores.run_in(db, schema, (harness.ROOT / "test/data/small-catalog.sql").read_text())


@pytest.mark.parametrize("load", [metastores.load_warehouse, metastores.load_spark_tables,
                                  load_small_catalog])
def test_a_catalog_comes_back_from_pages_in_any_order(db, load):
    source = harness.unique("source")
    load(db, source)
    pages = list(glue.pages_of(glue.export(db, source))) * 2
    random.Random(1).shuffle(pages)
    glue.store(db, pages)
    db.run("SET work_mem = '64kB'")
    glue.assert_pages_mirror(db, source)
    db.run("RESET work_mem")


def test_a_later_plan_catches_up_and_drops_nothing(target):
    target.apply(databases(), tables(), tables("gone"), partitions("1", "2", "3"))
    steps = target.apply(databases(Description="new"), tables(Owner="ann"), partitions("3", "4"),
                         partitions("2", Parameters={"numRows": "7"}))
    assert changes(steps) == [
        ("alter", "database", "d", None, None), ("alter", "table", "d", "t", None),
        ("add", "partitions", "d", "t", 1), ("alter", "partitions", "d", "t", 1)]
    assert [(step.table, step.count) for step in skips(steps)] == [("gone", None), ("t", 1)]
    assert target.partitions("parameters->>'numRows'") == [None, "7", None, None]


def test_the_target_keeps_what_glue_has_no_place_for(target):
    target.apply(databases(), tables())
    metastores.run_in(target.db, target.schema, """
        UPDATE "DBS" SET "OWNER_NAME" = 'ann', "OWNER_TYPE" = 'USER';
        UPDATE "TBLS" SET "OWNER_TYPE" = 'ROLE'""")
    assert target.plan(databases(), tables()) == []


def test_it_is_a_mirror(empty):
    state = empty.state("table", databases(), tables(
        TableType="MANAGED_TABLE", Parameters={"external.table.purge": "true"}))
    assert (state["tableType"], state["parameters"]) == ("EXTERNAL_TABLE", {"EXTERNAL": "TRUE"})
    assert empty.state("database", databases(LocationUri="s3://b/wh/d"))[
        "locationUri"].startswith("s3://b/wh/_d_")


@pytest.mark.parametrize("members, table_type", [
    ({"TableType": None}, "EXTERNAL_TABLE"), ({"TableType": ""}, "EXTERNAL_TABLE"),
    ({}, "EXTERNAL_TABLE"), ({"Parameters": {"EXTERNAL": "FALSE"}}, "EXTERNAL_TABLE"),
    ({"TableType": "external_table"}, "EXTERNAL_TABLE"), ({"TableType": "HIVE"}, "EXTERNAL_TABLE"),
    ({"TableType": "MANAGED_TABLE"}, "MANAGED_TABLE")])
def test_only_a_managed_table_is_managed_after_a_takeover(empty, members, table_type):
    state = empty.state("table", databases(), tables(**members), takeover=True)
    assert state["tableType"] == table_type
    assert state["parameters"] == ({} if table_type == "MANAGED_TABLE" else {"EXTERNAL": "TRUE"})


ICEBERG = {"table_type": "ICEBERG", "metadata_location": "s3://b/t/metadata/2.metadata.json",
           "previous_metadata_location": "s3://b/t/metadata/1.metadata.json", "own": "x"}
SPARK_STUB = ("SequenceFileInputFormat", "HiveSequenceFileOutputFormat", "LazySimpleSerDe")


@pytest.mark.parametrize("parameters, descriptor, added, stored", [
    (ICEBERG, bare(), {}, ("FileInputFormat", "FileOutputFormat", "LazySimpleSerDe", {})),
    ({"table_type": "DELTA", "delta.minReaderVersion": "1"}, bare(),
     {"spark.sql.sources.provider": "delta"}, (*SPARK_STUB, {"path": "s3://b/t"})),
    ({"spark.sql.sources.provider": "DELTA"},
     bare("s3://b/t-__PLACEHOLDER__", SerdeInfo={"Parameters": {"path": "s3://b/real"}}),
     {}, (*SPARK_STUB, {"path": "s3://b/real"})),
    ({"table_type": "PAIMON"}, bare(), {}, (None, None, None, {}))])
def test_a_takeover_brings_open_formats(target, parameters, descriptor, added, stored):
    pages = databases(), tables(Parameters=parameters, StorageDescriptor=descriptor,
                                PartitionKeys=[])
    (skip,) = skips(target.apply(*pages))
    assert skip.table == "t" and "takeover" in skip.note
    assert skips(target.apply(*pages, takeover=True)) == []
    assert target.parameters() == {**parameters, **added, "EXTERNAL": "TRUE"}
    assert target.formats("TBLS") == [stored]


@pytest.mark.parametrize("arguments, action", [
    ("", "skip"), (", NULL", "skip"), (", NULL, NULL", "skip"), (", '{}'", "skip"),
    (", '{}', 'hive'", "skip"), (", metastore => '{}'", "skip"), (", NULL::bool", "skip"),
    (", takeover => NULL", "skip"), (", NULL, '{}', 'hive'", "skip"), (", false, '{}'", "skip"),
    (", true", "add"), (", true, '{}', NULL", "add"), (", takeover => 'yes'", "add")])
def test_only_true_asks_for_a_takeover(empty, arguments, action):
    glue.store(empty.db, [databases(), tables(Parameters=ICEBERG)])
    assert empty.db.value(f"""SET LOCAL skewprune.metastore = {empty.schema};
                              SELECT action FROM glue_changes('pages'{arguments})
                              WHERE table_name = 't'""".format(empty.schema)) == action


@pytest.mark.parametrize("takeover", [False, True])
@pytest.mark.parametrize("location", ["", "s3://b/shared"])
def test_a_view_of_athena_is_copied_as_it_is(target, takeover, location):
    texts = "/* Presto View: eyJvcmlnaW5hbFNxbCI6IlNFTEVDVCAxIn0= */", "/* Presto View */"
    parameters = {"presto_view": "true", "comment": "Presto View"}
    columns = [{"Name": "c", "Type": "varchar(3)"}, {"Name": "r", "Type": "struct<x:int>"}]
    assert skips(target.apply(databases(), tables(
        TableType="VIRTUAL_VIEW", ViewOriginalText=texts[0], ViewExpandedText=texts[1],
        Parameters=parameters, PartitionKeys=[],
        StorageDescriptor=bare(location, Columns=columns, SerdeInfo={})), takeover=takeover)) == []
    assert target.db.rows(f"""SELECT "VIEW_ORIGINAL_TEXT", "VIEW_EXPANDED_TEXT", "LOCATION"
                              FROM {target.schema}."TBLS" JOIN {target.schema}."SDS" USING ("SD_ID")
                           """) == [(*texts, None)]
    assert (target.parameters(), target.formats("TBLS")) == (parameters, [(None, None, None, {})])


TEXT_INPUT = "org.apache.hadoop.mapred.TextInputFormat"
TEXT = ("TextInputFormat", "HiveIgnoreKeyTextOutputFormat")
AS_ORC = ("OrcInputFormat", "OrcOutputFormat", "OrcSerde", {})
AS_PARQUET = ("MapredParquetInputFormat", "MapredParquetOutputFormat", "ParquetHiveSerDe", {})
CSV = {"classification": "csv", "delimiter": "|", "areColumnsQuoted": "false"}


def serde(name):
    return {"SerdeInfo": {"SerializationLibrary": name}}


@pytest.mark.parametrize("parameters, members, stored", [
    ({"classification": "parquet"}, {}, AS_PARQUET),
    ({"classification": "Parquet"}, {"InputFormat": "", "OutputFormat": "", **serde("")},
     AS_PARQUET),
    ({}, {"Parameters": {"classification": "parquet"}, "StoredAsSubDirectories": False,
          "SerdeInfo": {}}, AS_PARQUET),
    ({"classification": "avro"}, {},
     ("AvroContainerInputFormat", "AvroContainerOutputFormat", "AvroSerDe", {})),
    ({"classification": "json"}, {"InputFormat": TEXT_INPUT}, (*TEXT, "JsonSerDe", {})),
    ({"classification": "json"}, serde("a.OwnJsonSerDe"), (*TEXT, "OwnJsonSerDe", {})),
    (CSV, {"Parameters": {"skip.header.line.count": "1"}},
     (*TEXT, "LazySimpleSerDe", {"field.delim": "|", "skip.header.line.count": "1"})),
    ({}, {"InputFormat": TEXT_INPUT, **serde("a.Own")}, (*TEXT, "Own", {})),
    ({}, {"InputFormat": "a.Mine", **serde("a.Own")}, ("Mine", None, "Own", {}))])
def test_a_format_is_settled_by_what_glue_says(target, parameters, members, stored):
    said = {"Parameters": parameters, "StorageDescriptor": bare(**members)}
    assert skips(target.apply(databases(), tables(**said), tables("u"),
                              partitions("1", StorageDescriptor=bare("s3://b/1")),
                              partitions("1", TableName="u", **said))) == []
    assert target.formats("TBLS") == [stored, AS_ORC]
    assert target.formats("PARTITIONS") == [stored, stored]


def test_a_partition_keeps_its_serde_parameters_beside_its_tables(target):
    target.apply(databases(), tables(Parameters=CSV, StorageDescriptor=bare()), partitions(
        "1", StorageDescriptor=bare("s3://b/1", SerdeInfo={"Parameters": {"own": "x"}})))
    assert target.formats("PARTITIONS") == [
        (*TEXT, "LazySimpleSerDe", {"field.delim": "|", "own": "x"})]


@pytest.mark.parametrize("members", [{"InputFormat": ORC + "InputFormat"}, serde(ORC + "Serde")])
def test_or_by_one_class_of_a_binary_format(target, members):
    target.apply(databases(), tables(StorageDescriptor=bare(**members)))
    assert target.formats("TBLS") == [AS_ORC]


@pytest.mark.parametrize("parameters, members", [
    ({}, {"InputFormat": TEXT_INPUT}), ({}, serde("a.Own")), ({"classification": "xml"}, {}),
    ({"classification": "UNKNOWN"}, {}), ({"classification": "json", "jsonPath": "$[*]"}, {}),
    ({"classification": "parquet"}, {"InputFormat": TEXT_INPUT}),
    ({"classification": "json"}, serde(ORC + "Serde")), ({"classification": "csv"}, {}),
    ({**CSV, "areColumnsQuoted": "true"}, {}),
    *(({**CSV, "delimiter": delimiter}, {}) for delimiter in ("||", "1", "§"))])
def test_no_format_is_invented(empty, parameters, members):
    said = {"Parameters": parameters, "StorageDescriptor": bare(**members)}
    steps = empty.plan(databases(), tables("odd", **said), tables("none", StorageDescriptor=bare()),
                       tables(), partitions("1"), partitions("2", **said))
    assert changes(steps)[1:] == [("add", "table", "d", "t", None),
                                  ("add", "partitions", "d", "t", 1)]
    assert [(step.table, "input format and a serde" in step.note) for step in skips(steps)] == [
        ("none", True), ("odd", True), ("t", True)]


@pytest.mark.parametrize("members", [{"Values": ["\0"]}, {"Parameters": {"quoteChar": "\0"}}])
def test_a_zero_in_a_partition_skips_its_table(empty, members):
    harmless = tables("u", Parameters={"a": "\\u0000", "b": "\1\2"})["TableList"]
    page = {"TableList": tables()["TableList"] + harmless + tables("v", Owner="\0")["TableList"]}
    steps = empty.plan(databases(), page, partitions("1"), partitions("2", **members))
    assert changes(steps)[1:] == [("add", "table", "d", "u", None)]
    assert [(step.table, "character zero" in step.note) for step in skips(steps)] == [
        ("t", True), ("v", True)]
    assert empty.state("table", databases(), page, partitions("2", **members))["parameters"] == {
        **harmless[0]["Parameters"], "EXTERNAL": "TRUE"}


def test_a_partition_with_a_type_that_hive_cannot_parse_is_skipped(empty):
    odd = storage("s3://b/t/2", Columns=[{"Name": "c", "Type": "struct<x-y:int>"}])
    (skip,) = skips(empty.plan(databases(), tables(), partitions("1"),
                               partitions("2", StorageDescriptor=odd)))
    assert (skip.kind, skip.count) == ("partitions", 1) and "x-y" in skip.note


def test_what_was_listed_through_a_link_stays_out(target):
    """The linked database has the name of one of our own, and so has one of its tables."""
    steps = target.apply(
        databases(), databases(Name="link", TargetDatabase={"CatalogId": "2", "DatabaseName": "d"}),
        tables(CatalogId="1"), tables(), tables(CatalogId="2", Owner="them"),
        tables("theirs", CatalogId="2"), partitions("1", CatalogId="1"), partitions("2"),
        partitions("1", "3", CatalogId="2", Parameters={"of": "them"}))
    assert changes(steps)[1:] == [("add", "table", "d", "t", None),
                                  ("add", "partitions", "d", "t", 2)]
    assert [step[1:5] for step in skips(steps) if "link" in step.note] == [
        ("database", "link", None, None), ("table", "d", "t", None), ("partitions", "d", "t", 2),
        ("table", "d", "theirs", None)]
    assert target.partitions("parameters->>'of'") == [None, None]


def test_odd_values_are_named_as_hive_names_them(target):
    values = ["a/b", "a", "a-", "a b", "é😀", "%", "=", "__HIVE_DEFAULT_PARTITION__", "A"]
    pairs = [[first, second] for first in values for second in values]
    keys = [{"Name": "Day", "Type": "string"}, {"Name": "a", "Type": "string"}]
    pages = [partitions(str(n), Values=pair, TableName="T") for n, pair in enumerate(pairs)]
    assert skips(target.apply(databases(Name="D"), tables(PartitionKeys=keys), *pages)) == []
    assert sorted(target.partitions("name")) == sorted(
        target.db.value("SELECT make_partition_name('{day,a}', %s)", pair) for pair in pairs)


def test_what_a_page_leaves_out_is_filled_in(target):
    plain = {"Name": "t", "DatabaseName": "d", "Description": "sales", "Owner": None,
             "PartitionKeys": [{"Name": "k", "Type": "int"}],
             "StorageDescriptor": storage("s3://b/t")}
    view = {"Name": "v", "DatabaseName": "d", "ViewOriginalText": "/* Presto View: e30= */",
            "StorageDescriptor": {"Columns": [{"Name": "c", "Type": "int"}], "Location": "",
                                  "SerdeInfo": {}}}
    inherits = {"Location": "s3://b/one", "Columns": [], "StoredAsSubDirectories": False}
    steps = target.apply({"DatabaseList": [{"Name": "d"}]}, {"TableList": [plain, view]},
                         partitions("1", StorageDescriptor=inherits),
                         partitions("2", StorageDescriptor=None, CreationTime=None))
    assert skips(steps) == []
    assert target.db.rows("""SELECT table_type, location, parameters->>'comment'
                             FROM list_tables(metastore => %s)""", target.schema) == [
        ("EXTERNAL_TABLE", "s3://b/t", "sales"), ("VIRTUAL_VIEW", None, None)]
    assert target.partitions("location") == ["s3://b/one", "s3://b/t/k=2"]
    assert target.partitions("storage->>'inputFormat'") == [ORC + "InputFormat"] * 2
    assert target.partitions("storage#>>'{cols,0,name}'") == ["c", "c"]


@pytest.mark.parametrize("time", [
    1700000000.9, "1700000000.9", "2023-11-14T22:13:20Z", "2023-11-14T23:13:20.900000+01:00",
    "2023-11-14 14:13:20-08:00", "2023-11-14T22:13:20"])
def test_times(empty, time):
    empty.db.run("SET timezone = 'Asia/Tokyo'; SET datestyle = 'German'")
    state = empty.state("table", databases(), tables(CreateTime=time), tables())
    empty.db.run("RESET timezone; RESET datestyle")
    assert state["createTime"] == TIME


def skewed(columns, values, directories=None):
    return storage("s3://b/t", Columns=[{"Name": name, "Type": "string"} for name in "ab"],
                   SkewedInfo={"SkewedColumnNames": list(columns), "SkewedColumnValues": values,
                               "SkewedColumnValueLocationMaps": directories or {}})


@pytest.mark.parametrize("columns, flat, values", [
    ("ab", "2$ab1$c", ["ab", "c"]), ("ab", "2%ab1%c", ["ab", "c"]), ("ab", "0$3$1$x", ["", "1$x"]),
    ("ab", "3$é😀1$7", ["é😀", "7"]), ("a", "2$17", ["17"]), ("a", "17", ["17"])])
def test_skewed_values(empty, columns, flat, values):
    state = empty.state("table", databases(), tables(
        StorageDescriptor=skewed(columns, [flat], {flat: "s3://b/t/x"})))
    assert state["sd"]["skewedInfo"] == {
        "skewedColNames": list(columns), "skewedColValues": [values],
        "skewedColValueLocationMaps": [{"values": values, "location": "s3://b/t/x"}]}


def test_the_order_of_a_skew_map_is_no_difference(target):
    flats = ["2$zz", "1$b", "3$aaa", "10$0123456789", "1$a"]
    descriptor = skewed("a", flats, {flat: f"s3://b/t/{flat[-1]}{len(flat)}" for flat in flats})
    assert skips(target.apply(databases(), tables(StorageDescriptor=descriptor),
                              partitions("1", StorageDescriptor=descriptor))) == []


@pytest.mark.parametrize("members, reason", [
    ({"TargetTable": {"Name": "u"}}, "link"),
    ({"FederatedTable": {"Identifier": "x"}}, "federated"),
    ({"ViewDefinition": {"IsProtected": True}}, "Lake Formation"),
    ({"IsMaterializedView": True}, "materialized"),
    ({"TableType": "GOVERNED"}, "governed"),
    ({"Parameters": {"table_type": "ICEBERG"}}, "Iceberg"),
    ({"Parameters": {"transactional": "true"}}, "transactional"),
    ({"Parameters": {"projection.enabled": "true"}}, "projection"),
    *(({"StorageDescriptor": storage("s3://b/t", Columns=[{"Name": "c", "Type": type_}])}, type_)
      for type_ in ("struct<x-y:int>", "array<struct<@t:string>>")),
    ({"Parameters": {"quoteChar": "\0"}}, "character zero"),
    ({"Parameters": {"a\0": "x", "a\1": "x"}}, "character zero"),
    ({"Novelty": {}, "CreatedBy": "\\\0"}, "character zero"),
    ({"StorageDescriptor": storage("s3://b/t", SerdeInfo={
        "SerializationLibrary": "S", "Parameters": {"escapeChar": "\0"}})}, "character zero"),
    ({"PartitionKeys": [{"Type": "int"}]}, "name"),
    ({"PartitionKeys": [{"Name": "k"}]}, "type"),
    ({"CreateTime": TIME * 1000}, "createTime"),
    ({"StorageDescriptor": None}, '"sd"'),
    ({"StorageDescriptor": storage("db.schema.table")}, "db.schema.table"),
    *(({"StorageDescriptor": skewed("ab", [flat])}, "skewed value")
      for flat in ("a", "3$ab", "1$ab", "1$😀", "9" * 30 + "$a"))])
def test_a_table_that_hive_cannot_hold_is_skipped_alone(empty, members, reason):
    steps = empty.plan(databases(), tables(**members), tables("u"), partitions("1", "2"))
    assert [step[1:4] for step in changes(steps)] == [("database", "d", None), ("table", "d", "u")]
    (skip,) = skips(steps)
    assert skip.table == "t" and reason in skip.note and "2 partitions" in skip.note


@pytest.mark.parametrize("pages, skipped, reason", [
    ([tables(), partitions("1")], ("database", None), "get-databases"),
    ([databases(TargetDatabase={"DatabaseName": "e"}), tables()], ("database", None), "link"),
    ([databases(), databases(Description="x")], ("database", None), "different ways"),
    ([databases(), databases(CatalogId="2")], ("database", None), "different ways"),
    ([databases(CatalogId=None), tables(CatalogId="1"), partitions("1", CatalogId="2")],
     ("partitions", 1), "another catalog"),
    ([databases(), partitions("1")], ("table", None), "get-tables"),
    ([databases(), tables(), tables(PartitionKeys=[]), partitions("1")], ("table", None),
     "different ways"),
    ([databases(), tables(), partitions("1", "2", "3"), partitions("2", Parameters={"a": "b"})],
     ("partitions", 1), "different ways"),
    ([databases(), tables(), partitions("1", "2"),
      partitions("2", StorageDescriptor=storage("s3://b/t/32", NumberOfBuckets=4))],
     ("partitions", 1), "different ways"),
    ([databases(), tables(), partitions("1"), partitions("2", Values=[]),
      partitions("2", Values=["1", "2"])], ("partitions", 2), "one value for each"),
    ([databases(), tables(PartitionKeys=[]), partitions("1", Values=[])], ("partitions", 1),
     "one value for each"),
    ([databases(), tables(), partitions("1", StorageDescriptor=skewed("ab", ["x"]))],
     ("partitions", 1), "skewed value")])
def test_pages_that_do_not_fit_together(empty, pages, skipped, reason):
    for order in pages, pages[::-1]:
        (skip,) = skips(empty.plan(*order))
        assert (skip.kind, skip.count) == skipped and reason in skip.note


def test_each_member_that_is_lost_is_counted(empty):
    columns = [{"Name": name, "Type": "int", "Parameters": {"pii": "true"}} for name in "ab"]
    table = tables(Description="one", Parameters={"comment": "another"}, Novelty=1, Unset={},
                   StorageDescriptor=storage("s3://b/t", Columns=columns))
    steps = empty.plan(databases(CreateTableDefaultPermissions=[{"Permissions": ["ALL"]}]),
                       table, table, partitions("1", "2", "2", LastAnalyzedTime=TIME))
    assert len(changes(steps)) == 3
    assert {step.note.split('"')[1]: step.note.split(": ")[1] for step in skips(steps)} == {
        "CreateTableDefaultPermissions": "1 object.", "Columns.Parameters": "1 object.",
        "Description": "1 object.", "Novelty": "1 object.", "LastAnalyzedTime": "2 objects."}


@pytest.mark.parametrize("last, warnings", [
    ([], ["the last page of get-partitions for d.t is missing"]),
    ([partitions("2")], []), ([partitions()], [])])
def test_a_missing_last_page_is_noticed(empty, last, warnings):
    glue.store(empty.db, [databases(), *last, tables(), {**partitions("1"), "NextToken": "more"}])
    del empty.db.connection.notices[:]
    steps = glue.plan(empty.db, empty.schema)
    assert len(changes(steps)) == 3
    assert [step[1:5] for step in skips(steps)] == [("partitions", "d", "t", None)] * len(warnings)
    assert [notice.splitlines()[0].split(":  ")[1]
            for notice in empty.db.connection.notices] == warnings


def cut(page):
    return {**page, "NextToken": "more"}


@pytest.mark.parametrize("pages, listings", [
    ([cut(databases())], ["get-databases"]),
    ([cut(databases()), {"DatabaseList": []}], []),
    ([databases(), cut(tables())], ["get-tables for d"]),
    # The empty page may be that of the empty database or table, so it excuses no other.
    ([databases(), databases(Name="e"), cut(tables()), {"TableList": []}], ["get-tables for d"]),
    ([databases(), tables(), tables("u"), cut(partitions("1")), partitions()],
     ["get-partitions for d.t"]),
    ([databases(), tables(), tables("u"), cut(partitions("1")), partitions(), partitions()], []),
    ([databases(), tables(), tables("u", PartitionKeys=[]), cut(partitions("1")), partitions()],
     []),
    ([databases(), tables(), tables("u"), cut(partitions("1")), partitions(),
      cut(partitions("1", TableName="u"))], ["get-partitions for d.t", "get-partitions for d.u"])])
def test_each_listing_needs_a_last_page_of_its_own(empty, pages, listings):
    assert [step.note for step in skips(empty.plan(*pages))] == [
        f"The last page of {listing} is missing, so what it lists is not copied."
        for listing in listings]


@pytest.mark.parametrize("page, detail", [
    ([databases()], "not a JSON object"), ("text", "not a JSON object"),
    (None, "not a JSON object"), ({"Error": {"Code": "AccessDenied"}}, "AccessDenied"),
    ({**databases(), **tables()}, "both"), ({"TableList": {}}, "an array"),
    ({"TableList": [1]}, "an object"), (databases(Name=""), '"Name"'),
    (tables(DatabaseName=None), '"DatabaseName"'), (tables(Retention=0.5), '"Retention"'),
    (tables(Retention=2 ** 31), '"Retention"'), (tables(Parameters={"n": 1}), '"n"'),
    (tables(PartitionKeys=["k"]), '"PartitionKeys"'), (partitions("1", Values=None), '"Values"'),
    (partitions("1", Values=[None]), '"Values"'),
    (tables(StorageDescriptor={"Compressed": "no"}), '"Compressed"'),
    *((tables(CreateTime=time), '"CreateTime"')
      for time in ("today", "", "NaN", "inf", 1e300, True, "2023-11-14 allballs"))])
def test_an_invalid_page_is_an_error(empty, page, detail):
    with pytest.raises(psycopg2.errors.InvalidParameterValue, match="invalid page") as error:
        empty.plan(databases(), page)
    assert detail in error.value.diag.message_detail


def test_an_error_names_the_object(empty):
    with pytest.raises(psycopg2.errors.DatetimeFieldOverflow) as error:
        empty.plan(tables(CreateTime="2023-13-45"))
    assert 'entry 1 of a page\'s "TableList", for d.t' in error.value.diag.context


def test_the_relation(empty):
    def count(relation):
        return empty.db.value("SELECT count(*) FROM glue_changes(%s, %s, 'Lake')"
                              " WHERE catalog_name = 'lake'", relation, empty.schema)

    empty.db.run("""
        CREATE TEMP VIEW "odd {name}" AS
        SELECT 1 AS n, unnest(ARRAY[NULL, '{"DatabaseList": [{"Name": "d"}]}']) AS response;
        CREATE TABLE no_pages (response jsonb); CREATE TABLE numbers (response int)""")
    assert (count('"odd {name}"'), count("no_pages")) == (1, 0)
    for relation, error in (("pg_class", "42703"), ("numbers", "42804"), (None, "22004")):
        with pytest.raises(psycopg2.errors.lookup(error)):
            count(relation)


def test_no_temporary_file_outlives_the_statement(empty):
    def files():
        return empty.db.value("SELECT count(*) FROM pg_ls_tmpdir() WHERE name LIKE %s",
                              f"pgsql_tmp{empty.db.connection.get_backend_pid()}.%")

    glue.store(empty.db, [databases(), tables(), partitions(*map(str, range(50)))])
    call = f"glue_changes('pages', '{empty.schema}')"
    for query in f"SELECT * FROM {call}", f"SELECT {call}":
        empty.db.run(f"BEGIN; DECLARE c CURSOR FOR {query}; FETCH c")
        assert files() == 1
        empty.db.run(f"ROLLBACK; {query} LIMIT 1")
        assert files() == 0
    with pytest.raises(psycopg2.errors.ConfigurationLimitExceeded):
        empty.db.run(f"SET LOCAL temp_file_limit = '4kB'; SELECT * FROM {call}")
    assert files() == 0


def test_pages_may_begin_with_a_byte_order_mark(empty):
    clean = empty.plan(databases(), tables(), partitions("1"))
    empty.db.run("ALTER TABLE pages ALTER response TYPE text USING chr(65279) || response::text")
    assert glue.plan(empty.db, empty.schema) == clean and len(changes(clean)) == 3
