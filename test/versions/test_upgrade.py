"""Stored values survive pg_upgrade, and a dump, into the server in $NEW_PGBIN."""
import os
import subprocess

import harness

NEW_PGBIN = os.environ["NEW_PGBIN"]
STORE = """
    CREATE TABLE specs AS
        SELECT db_name, table_name, table_spec(db_name, table_name) AS spec FROM list_tables();
    CREATE TABLE skews AS
        SELECT name, table_skew_info('web', 'sales_skewed', name) AS skew
        FROM list_partition_names('web', 'sales_skewed') name;
    CREATE VIEW first_cells AS
        SELECT name, cell FROM skews, LATERAL (SELECT * FROM skew_cells(skew) LIMIT 2) c;
"""


def contents(port):
    with harness.Session(port=port) as session:
        return [session.column(f"SELECT r::text FROM ({query}) r ORDER BY 1") for query in (
            "SELECT * FROM specs",
            "SELECT p.* FROM specs, partitions(spec) p",
            "SELECT * FROM skews",
            "SELECT p.* FROM skews, prune(skew, 'shop = 1') p",
            "SELECT * FROM first_cells",
            "SELECT table_name, spec = table_spec(db_name, table_name) FROM specs")]


def test_upgrade_and_dump(monkeypatch):
    old_bin = os.environ["PGBIN"]
    with harness.Cluster() as old, harness.Cluster() as upgraded, harness.Cluster() as restored:
        old.init("--data-checksums")
        old.start()
        with harness.Session(port=old.port) as session:
            session.psql("-f", "examples/setup.sql", "-c", STORE)
        before = contents(old.port)
        assert len(before[1]) == 318
        dump = subprocess.run([f"{NEW_PGBIN}/pg_dump", "-p", str(old.port)],
                              check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
        old.stop("fast")

        monkeypatch.setenv("PGBIN", NEW_PGBIN)
        restored.init()
        restored.start()
        subprocess.run([f"{NEW_PGBIN}/psql", "-Xq", "-v", "ON_ERROR_STOP=1",
                        "-p", str(restored.port)], input=dump, check=True, encoding="utf-8")
        assert contents(restored.port) == before

        # pg_upgrade wants a directory to write in, and listens on a socket there.
        upgraded.init("--data-checksums")
        monkeypatch.delenv("PGHOST")
        upgraded.control(
            "run", "env", f"--chdir={old.directory}", f"{NEW_PGBIN}/pg_upgrade", "--no-sync",
            "-b", old_bin, "-d", old.directory, "-D", upgraded.directory)
        monkeypatch.setenv("PGHOST", "127.0.0.1")
        upgraded.start()
        assert contents(upgraded.port) == before
