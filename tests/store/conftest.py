from contextlib import closing

import pytest

from cmem.store import open_store


@pytest.fixture
def store(db):
    with closing(open_store(db)) as opened:
        yield opened


@pytest.fixture
def other(store, db):
    """The same store, as another instance opens it."""
    with closing(open_store(db)) as opened:
        yield opened
