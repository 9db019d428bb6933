"""Reading and writing records. Every query here is limited to the users it names."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import TypeVar, cast

import msgspec

from cmem.records import Depth, Erasure, Message, Record, identity
from cmem.store.connection import Connection
from cmem.store.schema import TABLES

R = TypeVar("R", bound=Record)
Values = str | Collection[str]

_ROWS_A_STATEMENT = 20_000


class Transaction:
    """One consistent view of the store. What it writes is kept whole or not at all.

    Keyword arguments named after a column keep the rows that have that value, or one of those values.
    """

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.touched: set[str] = set()
        """The users whose records were written, so that their cached indexes can be told."""

    def users(self) -> list[str]:
        """Everyone who has a record of any type."""
        each_table = " UNION ".join(f'SELECT "user" FROM {table.name}' for table in TABLES.values())
        return sorted(user for (user,) in self.connection.rows(each_table))

    def select(self, kind: type[R], users: Values, *, after: int = 0, **columns: Values) -> list[R]:
        """The users' records in no set order; with `after`, only those written since that revision."""
        table = TABLES[kind]
        condition, parameters = matching(user=users, **columns)
        sql = f"SELECT CAST(to_json(t) AS TEXT) FROM {table.name} t WHERE {condition} AND revision > ?"
        return cast(list[R], [table.decoder.decode(row) for (row,) in self.connection.rows(sql, *parameters, after)])

    def count(self, kind: type[Record], users: Values, **columns: Values) -> int:
        condition, parameters = matching(user=users, **columns)
        sql = f"SELECT count(*) FROM {TABLES[kind].name} WHERE {condition}"
        return int(self.connection.rows(sql, *parameters)[0][0])

    def extent(self, kinds: Iterable[type[Record]], user: str) -> dict[type[Record], tuple[int, int]]:
        """For each type, how many records the user has and the latest revision among them."""
        named = {TABLES[kind].name: kind for kind in kinds}
        sql = " UNION ALL ".join(
            f"""SELECT '{name}', count(*), coalesce(max(revision), 0) FROM {name} WHERE "user" = ?""" for name in named
        )
        return {named[name]: (count, latest) for name, count, latest in self.connection.rows(sql, *[user] * len(named))}

    def insert(self, records: Iterable[Record]) -> Counter[type[Record]]:
        """Add the records that are neither known nor erased. Returns how many of each type those were."""
        added: Counter[type[Record]] = Counter()
        for kind, batch in _batches(records):
            table = TABLES[kind]
            absent = " AND ".join(
                f'NOT EXISTS (SELECT 1 FROM {held.name} h WHERE h."user" = r."user" AND h.{held.key} = r.{table.key})'
                for held in {table, TABLES[Erasure]}
            )
            owners = self.connection.rows(
                f"""INSERT INTO {table.name} ({table.columns}, revision)
                SELECT {table.columns}, ? FROM {self.connection.rows_from_json(table.name)} r WHERE {absent}
                RETURNING "user" """,
                self._revision,
                msgspec.json.encode(batch).decode(),
            )
            added[kind] += len(owners)
            self.touched.update(user for (user,) in owners)
        return added

    def replace(self, records: Collection[Record]) -> None:
        """Add the records, in place of any with the same ids."""
        self.remove(records)
        self.insert(records)

    def remove(self, records: Iterable[Record]) -> None:
        """Delete the stored records that have the same users and ids as these."""
        for kind, batch in _batches(records):
            table = TABLES[kind]
            self._change_each(f"DELETE FROM {table.name} t USING", batch)

    def delete(self, kind: type[Record], users: Values, **columns: Values) -> int:
        """Delete the users' records of one type. Returns how many went. `Store.scrub` removes their bytes."""
        condition, parameters = matching(user=users, **columns)
        sql = f'DELETE FROM {TABLES[kind].name} WHERE {condition} RETURNING "user"'
        owners = self.connection.rows(sql, *parameters)
        self.touched.update(user for (user,) in owners)
        return len(owners)

    def mark_extracted(self, messages: Iterable[Message], depth: Depth) -> None:
        """Note how deeply the messages have been read. It is the one field of a record that changes in place."""
        for _, batch in _batches(messages):
            self._change_each(f"UPDATE messages t SET extracted = {int(depth)} FROM", batch)

    def _change_each(self, statement: str, batch: list[Record]) -> None:
        table = TABLES[type(batch[0])]
        keys = [{"user": record.user, table.key: identity(record)} for record in batch]
        self.connection.execute(
            f"""{statement} {self.connection.rows_from_json(table.name)} r
            WHERE t."user" = r."user" AND t.{table.key} = r.{table.key}""",
            msgspec.json.encode(keys).decode(),
        )
        self.touched.update(record.user for record in batch)

    @cached_property
    def _revision(self) -> int:
        # Following the clock keeps a restored backup from reusing a revision that some cache has seen.
        self.connection.execute("UPDATE cmem SET revision = greatest(revision + 1, ?)", time.time_ns() // 1000)
        return int(self.connection.rows("SELECT revision FROM cmem")[0][0])


def matching(**columns: Values) -> tuple[str, list[object]]:
    """The SQL condition, and its parameters, for columns that have given values."""
    tests, parameters = [], list[object]()
    for column, values in columns.items():
        listed = [values] if isinstance(values, str) else list(values)
        # A plain comparison lets DuckDB skip whole blocks of the file.
        tests.append(f'"{column}" = ?' if len(listed) == 1 else f'"{column}" = ANY(?)')
        parameters.append(listed[0] if len(listed) == 1 else listed)
    return " AND ".join(tests) or "TRUE", parameters


def _batches(records: Iterable[Record]) -> Iterator[tuple[type[Record], list[Record]]]:
    """The records by type, erasures first, in statement-sized batches without repeats."""
    remaining = iter(records)
    while batch := list(islice(remaining, _ROWS_A_STATEMENT)):
        by_kind: defaultdict[type[Record], dict[tuple[str, str], Record]] = defaultdict(dict)
        for record in batch:
            by_kind[type(record)].setdefault((record.user, identity(record)), record)
        yield from ((kind, list(by_kind[kind].values())) for kind in TABLES if kind in by_kind)
