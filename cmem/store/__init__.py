"""Where records are kept. All SQL is here, and no judgement is."""

import os
import re
from pathlib import Path

from cmem.errors import StoreError
from cmem.extras import needing
from cmem.store.base import Store
from cmem.store.transaction import Transaction

__all__ = ["Store", "Transaction", "open_store"]

_SCHEME = re.compile(r"[A-Za-z][\w+.-]+://")


def open_store(location: str | os.PathLike[str] | None, *, create: bool = True, wait_seconds: float = 120) -> Store:
    """The store at `location`, a path or a URL; else at `CMEM_DB`; else in the user's data folder."""
    where = os.fspath(location or os.environ.get("CMEM_DB") or _default_path())
    if where.startswith(("postgresql://", "postgres://")):
        with needing("postgres"):
            from cmem.store.postgres import PostgresStore
        return PostgresStore(where, create=create, wait_seconds=wait_seconds)
    if scheme := _SCHEME.match(where):
        raise StoreError(f"A store is a file or a postgresql:// URL, not a {scheme[0]} URL.")
    from cmem.store.duck import DuckStore

    return DuckStore(Path(where).expanduser(), create=create, wait_seconds=wait_seconds)


def _default_path() -> Path:
    from platformdirs import user_data_path

    return user_data_path("cmem") / "memory.duckdb"
