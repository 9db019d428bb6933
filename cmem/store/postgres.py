"""The store as a schema of a PostgreSQL database, which any number of machines can share."""

import re
import time
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from typing import Any

import psycopg

from cmem.errors import StoreBusyError, StoreError, StoreMissingError
from cmem.store import schema
from cmem.store.connection import Connection
from cmem.store.postgres_pool import SCHEMA, Native, Pool
from cmem.store.transaction import Transaction
from cmem.store.waiting import take_claims

_STREAM_ROWS = 10_000
_POLL_SECONDS = 0.02
# An advisory lock is a pair of numbers. The first keeps cmem's apart from other programs'.
_LOCKS = int.from_bytes(b"cmem")
_WRITER = -1
# Users share slots, so that no name is kept here and the server's lock table cannot fill up.
_CLAIM_SLOTS = 1024
_STAMP_SLOTS = 65_536
_QUOTED_OR_PARAMETER = re.compile(r"""'[^']*'|"[^"]*"|\?""")


class PostgresConnection:
    """A `Connection` to a PostgreSQL server."""

    def __init__(self, native: Native) -> None:
        self._native = native

    def execute(self, sql: str, *parameters: object) -> None:
        self._native.execute(_numbered(sql), parameters)

    def rows(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        return self._native.execute(_numbered(sql), parameters).fetchall()

    def stream(self, sql: str, *parameters: object) -> Iterator[list[tuple[Any, ...]]]:
        # An abandoned cursor ends with its transaction. Closing it later could hit another thread's.
        self.execute(f"DECLARE stream NO SCROLL CURSOR FOR {sql}", *parameters)
        while batch := self.rows(f"FETCH {_STREAM_ROWS} FROM stream"):
            yield batch
        self.execute("CLOSE stream")

    def table_names(self) -> set[str]:
        return {name for (name,) in self.rows("SELECT tablename FROM pg_tables WHERE schemaname = ?", SCHEMA)}

    def rows_from_json(self, table: str) -> str:
        return f"(SELECT * FROM json_populate_recordset(NULL::{table}, CAST(? AS JSON)))"


class PostgresStore:
    """A `Store` on a server. Readers work from a snapshot, so they and the writer never wait for each other."""

    def __init__(self, url: str, *, create: bool, wait_seconds: float) -> None:
        self._pool, self._wait_seconds = Pool(url, wait_seconds), wait_seconds
        self.location = self._pool.location
        try:
            self._upgrade(create)
        except StoreError:
            self.close()
            raise

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with self._connection() as connection:
            connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield Transaction(connection)

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        with self._connection() as connection:
            # A snapshot would date from before the wait for the lock, and miss what the last writer did.
            connection.execute("BEGIN ISOLATION LEVEL READ COMMITTED")
            connection.execute("SELECT pg_advisory_xact_lock(?, ?)", _LOCKS, _WRITER)
            # Else a table that was last seen empty is scanned once for each row of the batch that fills it.
            connection.execute("SET LOCAL enable_seqscan = off")
            transaction = Transaction(connection)
            yield transaction
            connection.execute(
                """INSERT INTO stamps SELECT unnest(CAST(? AS INTEGER[])), gen_random_uuid()
                ON CONFLICT (slot) DO UPDATE SET stamp = excluded.stamp""",
                _slots(transaction.touched, _STAMP_SLOTS),
            )
            connection.execute("COMMIT")

    def stamp(self, user: str) -> tuple[object, ...]:
        with self._connection() as connection:
            return tuple(connection.rows("SELECT stamp FROM stamps WHERE slot = ?", *_slots([user], _STAMP_SLOTS)))

    @contextmanager
    def claim(self, users: Collection[str]) -> Iterator[None]:
        # The holder's transactions go over the connection that holds the claim, so it cannot write once that is lost.
        with self._pool.kept() as native:
            connection = PostgresConnection(native)
            try:
                slots = _slots(users, _CLAIM_SLOTS)
                take_claims((partial(_try_lock, connection, slot) for slot in slots), _POLL_SECONDS)
                yield
            finally:
                with suppress(psycopg.OperationalError):  # A dropped connection holds nothing.
                    connection.execute("SELECT pg_advisory_unlock_all()")

    def scrub(self) -> None:
        with self._connection() as connection:
            self._outwait_snapshots(connection)
            for table in schema.TABLES.values():
                worn = connection.rows("SELECT pg_relation_filenode(?)", table.name)
                connection.execute(f"VACUUM (FULL, ANALYZE) {table.name}")
                # For a role that may not do this, the server skips the table with no more than a warning.
                if connection.rows("SELECT pg_relation_filenode(?)", table.name) == worn:
                    raise StoreError(
                        f"Deleted rows are still on the disk of {self.location}: only the owner of its tables can "
                        "rewrite them. Run this again as that role."
                    )

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def _connection(self) -> Iterator[PostgresConnection]:
        with self._pool.lent() as native:
            yield PostgresConnection(native)

    def _upgrade(self, create: bool) -> None:
        with self.read() as transaction:
            version = schema.stored_version(transaction.connection, self.location)
        if not version and not create:
            raise StoreMissingError(f"There is no store at {self.location}. Fill one with `cmem ingest`.")
        if version < len(schema.MIGRATIONS):
            with self.write() as transaction:
                _migrate(transaction.connection, self.location)

    def _outwait_snapshots(self, connection: PostgresConnection) -> None:
        """VACUUM keeps a deleted row for as long as an older transaction, or a replica, might ask for it."""
        now = connection.rows("SELECT CAST(CAST(pg_current_xact_id() AS XID) AS TEXT)")[0][0]
        deadline = time.monotonic() + self._wait_seconds
        while older := connection.rows(
            """WITH horizons(holder, xid) AS (
                SELECT 'process ' || pid, backend_xid FROM pg_stat_activity
                UNION ALL SELECT 'process ' || pid, backend_xmin FROM pg_stat_activity
                WHERE usesysid IS NOT NULL AND coalesce(datname, current_database()) = current_database()
                UNION ALL SELECT 'replication slot ' || slot_name, xmin FROM pg_replication_slots)
            SELECT holder FROM horizons WHERE age(xid) > age(CAST(? AS XID)) ORDER BY age(xid) DESC""",
            now,
        ):
            if time.monotonic() > deadline:
                raise StoreBusyError(
                    f"Deleted rows are still on the disk of {self.location}: the server keeps them for its "
                    f"{older[0][0]}, which has been at work for over {self._wait_seconds:g} s. Try again once it ends."
                )
            time.sleep(_POLL_SECONDS)


def _try_lock(connection: Connection, slot: int) -> bool:
    """A statement that waited would keep a snapshot, and with it the rows that the holder is erasing."""
    return bool(connection.rows("SELECT pg_try_advisory_lock(?, ?)", _LOCKS, slot)[0][0])


def _migrate(connection: Connection, location: str) -> None:
    """The migrations of every store, and then what only PostgreSQL needs."""
    # IF NOT EXISTS would ask for the right to create a schema even where an administrator has made it.
    if not connection.rows("SELECT 1 FROM pg_namespace WHERE nspname = ?", SCHEMA):
        connection.execute(f"CREATE SCHEMA {SCHEMA}")
    schema.migrate(connection, location)
    connection.execute("CREATE TABLE IF NOT EXISTS stamps (slot INTEGER PRIMARY KEY, stamp UUID NOT NULL)")
    for table in schema.TABLES.values():
        _fit_columns(connection, table)
        connection.execute(f'CREATE UNIQUE INDEX IF NOT EXISTS {table.name}_key ON {table.name} ("user", {table.key})')
    connection.execute("CREATE INDEX IF NOT EXISTS receipts_id ON receipts (id)")


def _fit_columns(connection: Connection, table: schema.Table) -> None:
    """Text compares by code point, as in DuckDB, and the planner keeps no samples of what users said."""
    columns = connection.rows(
        """SELECT column_name, data_type, collation_name FROM information_schema.columns
        WHERE table_schema = ? AND table_name = ?""",
        SCHEMA,
        table.name,
    )
    changes = [
        f'ALTER "{name}" TYPE TEXT COLLATE "C"' for name, kind, collation in columns if kind == "text" and not collation
    ]
    changes += [f'ALTER "{name}" SET STATISTICS 0' for name, *_ in columns if name not in ("user", table.key)]
    connection.execute(f"ALTER TABLE {table.name} {', '.join(changes)}")


def _numbered(sql: str) -> str:
    """The statement with $1, $2… for its parameters."""
    numbers = count(1)
    return _QUOTED_OR_PARAMETER.sub(lambda found: f"${next(numbers)}" if found[0] == "?" else found[0], sql)


def _slots(users: Collection[str], slots: int) -> list[int]:
    """In one order for everybody, so that two workers cannot wait for each other."""
    return sorted({zlib.crc32(user.encode()) % slots for user in users})
