"""The store as one DuckDB file, opened for each transaction so that an idle process locks nobody out."""

import json
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import duckdb

from cmem.errors import StoreError
from cmem.store import schema
from cmem.store.locks import Locks
from cmem.store.transaction import Transaction

_CONFIG: dict[str, Any] = {"autoinstall_known_extensions": False, "memory_limit": "768MB"}
_STREAM_ROWS = 10_000
# Small blocks keep a small store small. Small row groups let a query for one user skip most of a large one, and
# keep down what a one-message write has to rewrite.
_LAYOUT = "BLOCK_SIZE 65536, ROW_GROUP_SIZE 16384"


class DuckConnection:
    """A `Connection` to a DuckDB file."""

    def __init__(self, native: duckdb.DuckDBPyConnection) -> None:
        self._native = native

    def execute(self, sql: str, *parameters: object) -> None:
        self._native.execute(sql, parameters)

    def rows(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        return self._native.execute(sql, parameters).fetchall()

    def stream(self, sql: str, *parameters: object) -> Iterator[list[tuple[Any, ...]]]:
        self.execute(sql, *parameters)
        while batch := self._native.fetchmany(_STREAM_ROWS):
            yield batch

    def table_names(self) -> set[str]:
        return {name for (name,) in self.rows("SELECT table_name FROM duckdb_tables() WHERE NOT temporary")}

    def rows_from_json(self, table: str) -> str:
        columns = self._native.execute(f"SELECT * FROM {table} LIMIT 0").description
        shape = json.dumps([{name: str(kind) for name, kind, *_ in columns}])
        return f"(SELECT unnest(from_json(?, '{shape}'), max_depth := 2))"


class DuckStore:
    """A `Store` in one file that only its owner can read."""

    def __init__(self, path: Path, *, create: bool, wait_seconds: float) -> None:
        self.location = str(path)
        self._path = path.resolve()
        self._locks = Locks(self._path, wait_seconds)
        with self._explaining(OSError):
            if self._path.is_dir():
                raise StoreError(f"{path} is a folder. Name a file for the store, such as {path / 'memory.duckdb'}.")
            if not self._exists():
                if not create:
                    raise StoreError(
                        f"There is no store at {path}. Fill one with `cmem ingest`, or name one with --db."
                    )
                self._create()
            self._upgrade()

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with self._explaining(), self._locks.reading(), _attached(self._path, "READ_ONLY") as connection:
            yield Transaction(connection)

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        with self._explaining(), self._locks.writing(), _writable(self._path) as connection:
            transaction = Transaction(connection)
            connection.execute("BEGIN")
            yield transaction
            # Before the commit: a crash between the two then costs a needless refresh, not a stale answer.
            self._locks.restamp(transaction.touched)
            connection.execute("COMMIT")

    def stamp(self, user: str) -> bytes:
        return self._locks.stamp(user)

    def claim(self, users: Collection[str]) -> AbstractContextManager[None]:
        return self._locks.claiming(users)

    def scrub(self) -> None:
        # DuckDB leaves deleted text in free blocks, so the live rows move to a new file.
        with self._explaining(OSError), self._locks.writing(), self._replacement() as fresh:
            with _writable(self._path) as connection:
                connection.execute("CHECKPOINT")
            fresh.execute(f"ATTACH {_literal(self._path)} AS worn (TYPE duckdb, READ_ONLY)")
            fresh.execute("COPY FROM DATABASE worn TO store")

    def close(self) -> None:
        """Nothing is open between transactions."""

    def _exists(self) -> bool:
        return self._path.exists() and self._path.stat().st_size > 0

    def _create(self) -> None:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._locks.writing():
            if not self._exists():
                with self._replacement() as fresh:
                    fresh.execute("BEGIN")
                    schema.migrate(fresh, self.location)
                    fresh.execute("COMMIT")
                self._locks.restamp()

    def _upgrade(self) -> None:
        with self.read() as transaction:
            version = schema.stored_version(transaction.connection, self.location)
        if version < len(schema.MIGRATIONS):
            with self.write() as transaction:
                schema.migrate(transaction.connection, self.location)

    @contextmanager
    def _replacement(self) -> Iterator[DuckConnection]:
        """A new, empty database that takes the store's place once it is complete."""
        draft = self._locks.folder / "draft.duckdb"
        for leftover in (draft, _journal(draft)):
            leftover.unlink(missing_ok=True)
        try:
            with _attached(draft, _LAYOUT) as connection:
                draft.chmod(0o600)
                yield connection
                connection.execute("CHECKPOINT store")
            _journal(self._path).unlink(missing_ok=True)
            draft.replace(self._path)
        finally:
            for leftover in (draft, _journal(draft)):
                leftover.unlink(missing_ok=True)

    @contextmanager
    def _explaining(self, also: type[Exception] = duckdb.Error) -> Iterator[None]:
        try:
            yield
        except (duckdb.Error, also) as error:
            raise StoreError(f"Cannot use the store at {self.location}: {error}") from error


@contextmanager
def _attached(path: Path, options: str) -> Iterator[DuckConnection]:
    with duckdb.connect(config={**_CONFIG, "temp_directory": f"{path}.locks/spill"}) as native:
        native.execute(f"ATTACH {_literal(path)} AS store (TYPE duckdb, {options}); USE store")
        yield DuckConnection(native)


@contextmanager
def _writable(path: Path) -> Iterator[DuckConnection]:
    with _attached(path, _LAYOUT) as connection:
        # DuckDB would make its journal readable by everyone, but keeps the mode of one that is already there.
        _journal(path).touch(mode=0o600)
        yield connection


def _journal(path: Path) -> Path:
    return path.with_name(f"{path.name}.wal")


def _literal(path: Path) -> str:
    """ATTACH takes no parameters."""
    return "'" + str(path).replace("'", "''") + "'"
