"""Taking turns at a store file. DuckDB refuses a second process at once; these locks make it wait instead.

Readers share the `store` lock and a writer has it alone. Whoever is waiting for it holds the `gate`, so the other
side cannot come straight back in: readers and writers alternate, and neither starves. Writers first line up for
`writer`, with `queue` as their gate.
"""

import os
import sys
import time
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from math import inf
from pathlib import Path
from typing import IO

import portalocker
from portalocker import LockFlags

from cmem.errors import StoreBusyError, StoreError
from cmem.store.waiting import poll, take_claims

_POLL_SECONDS = 0.002
# A writer that is stuck behind a long read keeps new readers back for this long, and then lets them by.
_GATE_SECONDS = 0.5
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

    @property
    def usable(self) -> bool:
        """False for a store in a read-only folder, such as a mounted backup."""
        return os.access(self.folder if os.access(self.folder, os.F_OK) else self.folder.parent, os.W_OK)

    @contextmanager
    def reading(self) -> Iterator[None]:
        deadline = self.deadline()
        with ExitStack() as held:
            if self.usable:
                with self._holding("gate", LockFlags.SHARED, deadline):
                    held.enter_context(self._holding("store", LockFlags.SHARED, deadline))
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self.sole_writer(), self.without_readers():
            yield

    @contextmanager
    def sole_writer(self) -> Iterator[None]:
        """Keep other writers out, and readers not yet."""
        deadline = self.deadline()
        with ExitStack() as held:
            with self._holding("queue", LockFlags.EXCLUSIVE, deadline):
                held.enter_context(self._holding("writer", LockFlags.EXCLUSIVE, deadline))
            with self._explaining(), self._open("note") as note:
                note.write(os.fsencode(f"{_program()} (process {os.getpid()})\n"))
            yield

    @contextmanager
    def without_readers(self) -> Iterator[None]:
        """For the sole writer: wait for the readers to leave, and keep them out."""
        started, deadline = time.monotonic(), self.deadline()
        with self._lockable("store") as store:
            while True:
                # Patience grows with the wait, so that overlapping long reads cannot keep a writer out for ever.
                patience = max(_GATE_SECONDS, (time.monotonic() - started) / 10)
                with self._holding("gate", LockFlags.EXCLUSIVE, inf):
                    if self._lock(store, LockFlags.EXCLUSIVE, min(deadline, time.monotonic() + patience)):
                        break
                if time.monotonic() > deadline:
                    raise self.busy("a long read, such as an export")
                time.sleep(_POLL_SECONDS * 10)
            yield

    @contextmanager
    def claiming(self, users: Collection[str]) -> Iterator[None]:
        with ExitStack() as held:
            # One order for everybody, so that two workers cannot wait for each other.
            slots = sorted({_slot(user, _CLAIM_SLOTS) for user in users})
            files = (held.enter_context(self._lockable(f"claim-{slot}")) for slot in slots)
            with self._explaining():
                take_claims((partial(_try_lock, file, LockFlags.EXCLUSIVE) for file in files), _POLL_SECONDS)
            yield

    def stamp(self, user: str) -> bytes:
        with self._explaining(), self._open("stamps") as stamps:
            stamps.seek(_slot(user, _STAMP_SLOTS) * _STAMP_BYTES)
            return stamps.read(_STAMP_BYTES)

    def restamp(self, users: Collection[str] | None = None) -> None:
        """Change the stamps of these users, or of all."""
        with self._explaining(), self._open("stamps") as stamps:
            if users is None:
                stamps.write(os.urandom(_STAMP_SLOTS * _STAMP_BYTES))
            for slot in {_slot(user, _STAMP_SLOTS) for user in users or ()}:
                stamps.seek(slot * _STAMP_BYTES)
                stamps.write(os.urandom(_STAMP_BYTES))

    def deadline(self) -> float:
        """When a wait that starts now runs out, by the monotonic clock."""
        return time.monotonic() + self._wait_seconds

    def busy(self, holder: str) -> StoreBusyError:
        return StoreBusyError(
            f"Waited {self._wait_seconds:g} s for {self._store}, which is held by {holder}. "
            "Let it finish, or raise wait_seconds in the settings."
        )

    @contextmanager
    def _holding(self, name: str, mode: LockFlags, deadline: float) -> Iterator[None]:
        with self._lockable(name) as file:
            if not self._lock(file, mode, deadline):
                with self._explaining(), self._open("note") as note:
                    raise self.busy(f"a write by {note.readline().decode(errors='replace').strip()}")
            yield

    @contextmanager
    def _lockable(self, name: str) -> Iterator[IO[bytes]]:
        with self._explaining():
            file = self._open(name)
        with file:
            try:
                yield file
            finally:
                # Closing is not enough: a child forked meanwhile has the file open too.
                portalocker.unlock(file)

    def _lock(self, file: IO[bytes], mode: LockFlags, deadline: float) -> bool:
        with self._explaining():
            return poll(lambda: _try_lock(file, mode), deadline, _POLL_SECONDS)

    def _open(self, name: str) -> IO[bytes]:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        return os.fdopen(os.open(self.folder / name, os.O_RDWR | os.O_CREAT, 0o600), "r+b", buffering=0)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (OSError, portalocker.LockException) as error:
            raise StoreError(f"Cannot keep the locks of {self._store} beside it: {error}") from error


def _try_lock(file: IO[bytes], mode: LockFlags) -> bool:
    try:
        portalocker.lock(file, mode | LockFlags.NON_BLOCKING)
    except portalocker.AlreadyLocked:
        return False
    return True


def _program() -> str:
    """This process, as its user would know it. Only a command's name is given, since arguments may be private."""
    script = Path(sys.argv[0])
    name = script.parent.name if script.stem == "__main__" else script.name
    return " ".join([name, *sys.argv[1:2]]) if name == "cmem" else name


def _slot(user: str, slots: int) -> int:
    return zlib.crc32(user.encode(errors="replace")) % slots
