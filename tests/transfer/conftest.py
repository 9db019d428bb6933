from contextlib import ExitStack
from itertools import count

import pytest

from cmem import Memory, Settings
from tests.transfer.stores import exported, fill, take


@pytest.fixture
def new(tmp_path):
    """Makes stores: empty, or copies of an export."""
    numbers = count()
    with ExitStack() as stack:

        def make(export=None, **settings):
            memory = Memory(tmp_path / f"store-{next(numbers)}.duckdb", settings=Settings(**settings))
            if export:
                take(memory, export)
            return stack.enter_context(memory)

        yield make


@pytest.fixture(scope="session")
def rich(tmp_path_factory):
    """A store with records of every type. No test changes it."""
    with Memory(tmp_path_factory.mktemp("rich") / "memory.duckdb") as memory:
        yield fill(memory)


@pytest.fixture(scope="session")
def export(rich):
    return exported(rich)
