import pytest

from cmem import Memory, Settings
from cmem.settings import ClaudeSettings
from tests.claude.script import nothing
from tests.fake_claude import FakeClaude


@pytest.fixture
def claude():
    with FakeClaude(nothing) as server:
        yield server


@pytest.fixture
def open_memory(claude):
    """Opens the test's store, pointed at the fake. Most tests need no vectors."""

    def opened(vectors=False, fields=None, **model):
        remote = ClaudeSettings(base_url=claude.url, **model)
        return Memory(settings=Settings(vectors=vectors, fields=fields, claude=remote))

    return opened


@pytest.fixture
def memory(open_memory):
    with open_memory() as opened:
        yield opened
