"""Connections to a PostgreSQL server: made on demand, reused, and replaced when they have dropped."""

import os
import re
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import msgspec
import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.pq import TransactionStatus

from cmem.errors import StoreBusyError, StoreError

Native = psycopg.Connection[tuple[Any, ...]]

SCHEMA = "cmem"

_MOST_IDLE = 8
_LONGEST_TIMEOUT_MS = 2**31 - 1
_UNLESS_GIVEN = {"application_name": "cmem", "connect_timeout": 10, "keepalives_idle": 30, "keepalives_interval": 10}
# The keepalives let the server free the locks of a machine that has vanished. A commit is durable whatever the
# server's default.
_SESSION = f"""SET search_path = {SCHEMA}; SET jit = off; SET extra_float_digits = 1;
    SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'"""


class Pool:
    """Lends each thread a connection of its own, and turns the driver's errors into `StoreError`."""

    def __init__(self, url: str, wait_seconds: float) -> None:
        parts = _parsed(url)
        self.location = _shown(parts)
        self._conninfo = make_conninfo(**{**_UNLESS_GIVEN, **parts, "client_encoding": "UTF8"})
        self._wait_seconds = wait_seconds
        # By process, since a forked worker must not speak on its parent's sockets.
        self._idle: defaultdict[int, list[Native]] = defaultdict(list)
        self._thread = threading.local()

    @contextmanager
    def lent(self) -> Iterator[Native]:
        """A live connection. A transaction that is left open on it is rolled back."""
        with self._explaining():
            kept: Native | None = getattr(self._thread, "kept", None)
            native = kept or self._take()
            try:
                yield native
            finally:
                with suppress(psycopg.Error):
                    native.rollback()
                if not kept:
                    self._put_back(native)

    @contextmanager
    def kept(self) -> Iterator[Native]:
        """The one connection that this thread is lent until the block ends. If it drops, it is not replaced."""
        with self.lent() as native:
            outer, self._thread.kept = getattr(self._thread, "kept", None), native
            try:
                yield native
            finally:
                self._thread.kept = outer

    def close(self) -> None:
        for native in self._idle.pop(os.getpid(), []):
            native.close()

    def _take(self) -> Native:
        while True:
            try:
                native = self._idle[os.getpid()].pop()
            except IndexError:
                break
            try:
                native.execute("")
            except psycopg.Error:
                native.close()
            else:
                return native
        return self._connect()

    def _put_back(self, native: Native) -> None:
        idle = self._idle[os.getpid()]
        if native.info.transaction_status == TransactionStatus.IDLE and len(idle) < _MOST_IDLE:
            idle.append(native)
        else:
            native.close()

    def _connect(self) -> Native:
        # Nothing is prepared: a plan made while a table was small would be kept when it is large.
        native = psycopg.connect(
            self._conninfo, autocommit=True, prepare_threshold=None, cursor_factory=psycopg.RawCursor
        )
        if (encoding := native.info.parameter_status("server_encoding")) != "UTF8":
            native.close()
            raise StoreError(f"{self.location} keeps its text as {encoding}. Create a database with ENCODING 'UTF8'.")
        timeout = int(min(max(self._wait_seconds * 1000, 1), _LONGEST_TIMEOUT_MS))
        native.execute(f"SET lock_timeout = {timeout}; {_SESSION}")
        return native

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except psycopg.errors.LockNotAvailable as error:
            raise StoreBusyError(
                f"Waited {self._wait_seconds:g} s for {self.location}, which is held by another write or an erasure. "
                "Let it finish, or raise wait_seconds in the settings."
            ) from error
        except msgspec.ValidationError as error:
            raise StoreError(f"The store at {self.location} is damaged ({error}). Restore a backup.") from error
        except psycopg.Error as error:
            # The server's details may quote the rows.
            reason = " ".join((error.diag.message_primary or str(error)).split())
            raise StoreError(f"Cannot use the store at {self.location}: {reason}") from error


def _parsed(url: str) -> dict[str, Any]:
    """The URL's parts. A faulty URL is never quoted, because any part of it may be the password."""
    with suppress(psycopg.Error, UnicodeError):
        parts = conninfo_to_dict(url)
        # An unescaped password spills into what follows it.
        if "@" not in f"{parts.get('host')}{parts.get('dbname')}" and re.fullmatch(
            r"[\d,]*", str(parts.get("port", ""))
        ):
            return parts
    raise StoreError(
        "The store's URL must look like postgresql://user:password@host:5432/database, "
        "with any @, /, % or space in the password percent-encoded."
    )


def _shown(parts: dict[str, Any]) -> str:
    user = f"{parts['user']}@" if "user" in parts else ""
    port = f":{parts['port']}" if "port" in parts else ""
    return f"postgresql://{user}{parts.get('host', '')}{port}/{parts.get('dbname', '')}"
