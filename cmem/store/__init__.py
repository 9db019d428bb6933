"""Where records are kept. All SQL is here, and no judgement is."""

import os
from pathlib import Path

from cmem.store.base import Store
from cmem.store.transaction import Transaction

__all__ = ["Store", "Transaction", "open_store"]


def open_store(location: str | os.PathLike[str] | None, *, create: bool = True, wait_seconds: float = 120) -> Store:
    """The store at `location`, else at `CMEM_DB`, else in the user's data folder."""
    from cmem.store.duck import DuckStore

    path = Path(location or os.environ.get("CMEM_DB") or _default_path())
    return DuckStore(path.expanduser(), create=create, wait_seconds=wait_seconds)


def _default_path() -> Path:
    from platformdirs import user_data_path

    return user_data_path("cmem") / "memory.duckdb"
