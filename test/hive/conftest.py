"""One database, one Hive metastore on it and one Spark session, shared by all these tests."""
import pytest

import engines
import harness
import samples


@pytest.fixture(scope="session")
def db():
    with harness.database() as database:
        yield database


@pytest.fixture(scope="session")
def hive(db):
    with engines.Hive(db) as server:
        samples.write_through_hive(server)
        yield server


@pytest.fixture(scope="session")
def spark(hive):
    with engines.Spark(hive) as session:
        yield session
