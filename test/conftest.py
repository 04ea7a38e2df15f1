"""Fixtures for the tests that run inside scripts/sandbox."""
import pytest

import harness


@pytest.fixture(scope="module")
def db():
    """A new database with the extension, shared by the tests of one module."""
    with harness.database() as database:
        yield database
