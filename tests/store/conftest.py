from contextlib import closing

import pytest

from cmem.store import open_store
from tests.postgres import db, postgres_url  # noqa: F401


@pytest.fixture
def store(db):  # noqa: F811
    with closing(open_store(db)) as opened:
        yield opened


@pytest.fixture
def other(store, db):  # noqa: F811
    """The same store, as another instance opens it."""
    with closing(open_store(db)) as opened:
        yield opened
