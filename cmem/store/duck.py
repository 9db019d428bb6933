"""The store as one DuckDB file, opened for each transaction so that an idle process locks nobody out."""

import json
import os
import re
import shutil
import time
from collections.abc import Collection, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar

import duckdb
import msgspec

from cmem.errors import StoreError, StoreMissingError
from cmem.store import schema
from cmem.store.engines import SPILL_PREFIX, engine, literal
from cmem.store.locks import Locks
from cmem.store.transaction import Transaction

_STREAM_ROWS = 10_000
# Small blocks keep a small store small. Small row groups let a query for one user skip most of a large one, and
# keep down what a one-message write has to rewrite.
_LAYOUT = "BLOCK_SIZE 65536, ROW_GROUP_SIZE 16384"
_MAGIC, _MAGIC_AT = b"DUCK", 8
_RETRY_SECONDS = 0.05
_LOCKED = re.compile(r"Could not set lock|already open in|Unique file handle conflict")
_HOLDER = re.compile(r"held in (\S+ \(PID \d+\))")
_NO_ROOM = re.compile(r"No space left|File too large|quota exceeded")
_DAMAGE = re.compile(r"(?i)corrupt|checksum|serializ|could not read|INTERNAL Error")


class DuckConnection:
    """A `Connection` to a DuckDB file."""

    _shapes: ClassVar[dict[str, str]] = {}

    def __init__(self, native: duckdb.DuckDBPyConnection) -> None:
        self._native = native

    def execute(self, sql: str, *parameters: object) -> None:
        # Left to itself, DuckDB tries to compress a column of vectors at every write, and saves nothing.
        self._native.execute(sql.replace("/* incompressible */", "USING COMPRESSION uncompressed"), parameters)

    def rows(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        return self._native.execute(sql, parameters).fetchall()

    def stream(self, sql: str, *parameters: object) -> Iterator[list[tuple[Any, ...]]]:
        self.execute(sql, *parameters)
        while batch := self._native.fetchmany(_STREAM_ROWS):
            yield batch

    def table_names(self) -> set[str]:
        return {name for (name,) in self.rows("SELECT table_name FROM duckdb_tables() WHERE NOT temporary")}

    def rows_from_json(self, table: str) -> str:
        if table not in self._shapes:
            columns = self._native.execute(f"SELECT * FROM {table} LIMIT 0").description
            self._shapes[table] = json.dumps([{name: str(kind) for name, kind, *_ in columns}])
        # Given the parameter directly, the planner would parse it all into constants, at twice the time and memory.
        return f"(SELECT unnest(from_json(j, '{self._shapes[table]}'), max_depth := 2) FROM (SELECT ?::TEXT AS j))"


class DuckStore:
    """A `Store` in one file that only its owner can read."""

    def __init__(self, path: Path, *, create: bool, wait_seconds: float) -> None:
        self.location = str(path)
        with self._explaining(OSError):
            self._path = Path(os.path.realpath(path))
            self._locks = Locks(self._path, wait_seconds)
            if self._path.is_dir():
                raise StoreError(f"{path} is a folder. Name a file for the store, such as {path / 'memory.duckdb'}.")
            if not self._exists():
                if not create:
                    raise self._missing()
                self._create()
            self._upgrade()

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with self._explaining(), self._locks.reading(), self._attached(self._path, "READ_ONLY") as connection:
            yield Transaction(connection)

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        with self._explaining(), self._locks.writing(), self._writable() as connection:
            transaction = Transaction(connection)
            connection.execute("BEGIN")
            yield transaction
            # Before the commit: a crash between the two then costs a needless refresh, not a stale answer.
            self._locks.restamp(transaction.touched)
            connection.execute("COMMIT")

    def stamp(self, user: str) -> Hashable:
        with self._explaining(OSError):
            file = self._path.stat()
        return file.st_ino, self._locks.stamp(user) if self._locks.usable else file.st_mtime_ns

    def claim(self, users: Collection[str]) -> AbstractContextManager[None]:
        return self._locks.claiming(users)

    def scrub(self) -> None:
        # DuckDB leaves deleted text in free blocks, so the live rows move to a new file. Readers go on meanwhile.
        with self._explaining(OSError), self._locks.sole_writer():
            with self._locks.without_readers(), self._writable() as connection:
                for spilled in self._locks.folder.glob(f"{SPILL_PREFIX}*"):
                    shutil.rmtree(spilled)
                connection.execute("CHECKPOINT")
            with self._replacement() as fresh:
                fresh.execute(f"ATTACH {literal(self._path)} AS worn (TYPE duckdb, READ_ONLY)")
                fresh.execute("COPY FROM DATABASE worn TO store; DETACH worn")

    def close(self) -> None:
        """Nothing is open between transactions."""

    def _exists(self) -> bool:
        """An empty file is no store yet. Anything else that is not DuckDB's is refused untouched."""
        if not self._path.exists():
            return False
        if self._path.is_file():
            with self._path.open("rb") as file:
                head = file.read(_MAGIC_AT + len(_MAGIC))
            if not head or head[_MAGIC_AT:] == _MAGIC:
                return bool(head)
        raise StoreError(
            f"{self.location} is not a cmem store, and has not been changed. Name another with --db. "
            "A chat log goes to `cmem ingest`, and an export to `cmem import`."
        )

    def _missing(self) -> StoreMissingError:
        return StoreMissingError(
            f"There is no store at {self.location}. Fill one with `cmem ingest`, or name one with --db."
        )

    def _create(self) -> None:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._locks.sole_writer():
            if not self._exists():
                self._locks.restamp()
                with self._replacement() as fresh:
                    fresh.execute("BEGIN")
                    schema.migrate(fresh, self.location)
                    fresh.execute("COMMIT")

    def _upgrade(self) -> None:
        with self.read() as transaction:
            version = schema.stored_version(transaction.connection, self.location)
        if version < len(schema.MIGRATIONS):
            with self.write() as transaction:
                schema.migrate(transaction.connection, self.location)

    @contextmanager
    def _replacement(self) -> Iterator[DuckConnection]:
        """For the sole writer: a new, empty database that takes the store's place once it is complete."""
        draft = self._locks.folder / "draft.duckdb"
        _discard(draft)
        try:
            with self._attached(draft, _LAYOUT) as connection:
                draft.chmod(0o600)
                yield connection
                connection.execute("CHECKPOINT store")
            with self._locks.without_readers():
                _journal(self._path).unlink(missing_ok=True)
                draft.replace(self._path)
                _sync(self._path.parent)
        finally:
            _discard(draft)

    @contextmanager
    def _writable(self) -> Iterator[DuckConnection]:
        with self._attached(self._path, _LAYOUT) as connection:
            # DuckDB would make its journal readable by everyone, but keeps the mode of one that is already there.
            with self._explaining(OSError):
                _journal(self._path).touch(mode=0o600)
            yield connection

    @contextmanager
    def _attached(self, path: Path, options: str) -> Iterator[DuckConnection]:
        if path == self._path and not os.access(path, os.F_OK):
            raise self._missing()  # It was deleted while open, and attaching would make an empty one.
        deadline = self._locks.deadline()
        with engine(self._locks.folder) as native:
            while refusal := _attach(native, path, options):
                if time.monotonic() > deadline:
                    holder = _HOLDER.search(refusal)
                    raise self._locks.busy(f"another program, {holder[1]}" if holder else "another program")
                time.sleep(_RETRY_SECONDS)
            yield DuckConnection(native)

    @contextmanager
    def _explaining(self, also: type[Exception] = duckdb.Error) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # What DuckDB makes of Ctrl-C.
                raise KeyboardInterrupt from None
            raise
        except (duckdb.Error, msgspec.ValidationError, also) as error:
            raise StoreError(f"Cannot use the store at {self.location}: {_explained(error)}") from error


def files_of(location: str) -> list[Path]:
    """Whichever exist of a store's file, its journal and its folder of locks. None, for a URL."""
    path = Path(os.path.realpath(location))
    return [each for each in (path, _journal(path), Locks(path, 0).folder) if os.access(each, os.F_OK)]


def _attach(native: duckdb.DuckDBPyConnection, path: Path, options: str) -> str | None:
    """Returns DuckDB's refusal if a program that does not take cmem's locks, such as a SQL shell, has the file."""
    try:
        native.execute(f"ATTACH {literal(path)} AS store (TYPE duckdb, {options}); USE store")
    except duckdb.Error as error:
        if _LOCKED.search(str(error)):
            return str(error)
        raise
    return None


def _explained(error: Exception) -> str:
    reason = str(error).partition("\n")[0].rstrip(".")
    if _NO_ROOM.search(reason):
        return f"the disk is full ({reason}). What was stored before is safe. Make room, and run the command again."
    if _DAMAGE.search(reason) or isinstance(error, msgspec.ValidationError):
        return f"it is damaged ({reason}). Restore a copy, or import an export into a new store."
    return f"{reason}."


def _journal(path: Path) -> Path:
    return path.with_name(f"{path.name}.wal")


def _discard(database: Path) -> None:
    for file in database.parent.glob(f"{database.name}*"):
        file.unlink()


def _sync(folder: Path) -> None:
    """Make a rename outlast a power cut, on systems that can open a folder."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
