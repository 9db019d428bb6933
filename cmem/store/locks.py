"""Taking turns at a store file. DuckDB refuses a second process at once; these locks make it wait instead."""

import os
import sys
import time
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from math import inf
from pathlib import Path
from typing import IO

import portalocker
from portalocker import LockFlags

from cmem.errors import StoreBusyError, StoreError

_POLL_SECONDS = 0.002
# Users share a fixed number of slots, so that the folder stays small. Sharing one costs only a wait or a refresh.
_CLAIM_SLOTS = 128
_STAMP_SLOTS = 4096
_STAMP_BYTES = 8


class Locks:
    """The folder beside a store that its users coordinate through. It is private to the owner.

    The operating system releases a dead process's locks, so a crash leaves nothing to clean up.
    """

    def __init__(self, store: Path, wait_seconds: float) -> None:
        self._store, self._wait_seconds = store, wait_seconds
        self.folder = store.with_name(f"{store.name}.locks")
        self._stamps = self.folder / "stamps"

    @contextmanager
    def reading(self) -> Iterator[None]:
        with self._holding("store", LockFlags.SHARED, self._wait_seconds):
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._holding("store", LockFlags.EXCLUSIVE, self._wait_seconds):
            with self._open("writer") as note:
                note.truncate()
                note.write(f"{Path(sys.argv[0]).name} (process {os.getpid()})".encode())
            yield

    @contextmanager
    def claiming(self, users: Collection[str]) -> Iterator[None]:
        with ExitStack() as held:
            # One order for everybody, so that two workers cannot wait for each other.
            for slot in sorted({_slot(user, _CLAIM_SLOTS) for user in users}):
                held.enter_context(self._holding(f"claim-{slot}", LockFlags.EXCLUSIVE, inf))
            yield

    def stamp(self, user: str) -> bytes:
        with self._open(self._stamps.name) as stamps:
            stamps.seek(_slot(user, _STAMP_SLOTS) * _STAMP_BYTES)
            return stamps.read(_STAMP_BYTES)

    def restamp(self, users: Collection[str] | None = None) -> None:
        """Change the stamps of these users, or of all."""
        with self._open(self._stamps.name) as stamps:
            for slot in range(_STAMP_SLOTS) if users is None else {_slot(user, _STAMP_SLOTS) for user in users}:
                stamps.seek(slot * _STAMP_BYTES)
                stamps.write(os.urandom(_STAMP_BYTES))

    def _open(self, name: str) -> IO[bytes]:
        try:
            self.folder.mkdir(mode=0o700, exist_ok=True)
            return os.fdopen(os.open(self.folder / name, os.O_RDWR | os.O_CREAT, 0o600), "r+b", buffering=0)
        except OSError as error:
            raise StoreError(f"Cannot keep the locks of {self._store} beside it: {error}") from error

    @contextmanager
    def _holding(self, name: str, mode: LockFlags, seconds: float) -> Iterator[None]:
        deadline = time.monotonic() + seconds
        with self._open(name) as file:
            while not _try_lock(file, mode):
                if time.monotonic() > deadline:
                    raise StoreBusyError(
                        f"Waited {seconds:g} s for {self._store}, which is held by {self._holder(file)}. "
                        "Let it finish, or raise wait_seconds in the settings."
                    )
                time.sleep(_POLL_SECONDS)
            yield

    def _holder(self, lock: IO[bytes]) -> str:
        if _try_lock(lock, LockFlags.SHARED):
            return "a long read, such as an export"
        with self._open("writer") as note:
            return f"a write by {note.read().decode(errors='replace')}"


def _try_lock(file: IO[bytes], mode: LockFlags) -> bool:
    try:
        portalocker.lock(file, mode | LockFlags.NON_BLOCKING)
    except portalocker.AlreadyLocked:
        return False
    return True


def _slot(user: str, slots: int) -> int:
    return zlib.crc32(user.encode()) % slots
