"""DuckDB instances kept between transactions, since starting one costs far more than attaching a file to it."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb

SPILL_PREFIX = "spill-"

_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "memory_limit": "768MB",
}
_MOST_IDLE = 4

_idle: list[duckdb.DuckDBPyConnection] = []
_lock = threading.RLock()


@contextmanager
def engine(scratch: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """An instance for this block alone. What it attaches as `store` is let go of when the block ends.

    What does not fit in memory spills into the folder `scratch`. After any failure the instance is closed, which
    rolls back, so a kept one has no past.
    """
    with _lock:
        kept = _idle.pop() if _idle else None
    native = kept or _start()
    # Instances give their spill files the same names, so each needs a folder of its own.
    spill = scratch / f"{SPILL_PREFIX}{os.urandom(6).hex()}"
    is_kept = False
    try:
        native.execute(f"SET temp_directory = {literal(spill)}")
        yield native
        # Detaching moves the journal into the file. If there is no room for that, the journal still has it all.
        with suppress(duckdb.Error):
            native.execute("USE memory; DETACH store")
            is_kept = not os.access(spill, os.F_OK) and _keep(native)
    finally:
        if not is_kept:
            native.close()


def literal(path: Path) -> str:
    """ATTACH and SET take no parameters."""
    return "'" + str(path).replace("'", "''") + "'"


def _start() -> duckdb.DuckDBPyConnection:
    # In a notebook or a REPL, DuckDB would draw a progress bar on standard output.
    return duckdb.connect(config=_CONFIG).execute("SET enable_progress_bar = false")


def _keep(native: duckdb.DuckDBPyConnection) -> bool:
    with _lock:
        if has_room := len(_idle) < _MOST_IDLE:
            _idle.append(native)
        return has_room


def _close_idle() -> None:
    """An instance's threads do not survive a fork, and a child that so much as closed one would crash."""
    _lock.acquire()
    while _idle:
        _idle.pop().close()


def _start_afresh() -> None:
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_idle, after_in_parent=lambda: _lock.release(), after_in_child=_start_afresh)
