import os

import pytest
from hypothesis import HealthCheck, settings

from cmem import Memory
from tests.postgres import db, postgres_url

__all__ = ["db", "postgres_url"]

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=30, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    """No test may reach the developer's store, settings or API key."""
    for name in [name for name in os.environ if name.startswith("ANTHROPIC_")]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("CMEM_SETTINGS", raising=False)
    monkeypatch.setenv("CMEM_DB", str(tmp_path / "memory.duckdb"))


@pytest.fixture
def memory():
    """An empty store: the same one that `run_cmem` uses."""
    with Memory() as opened:
        yield opened
