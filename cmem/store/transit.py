"""What export and import ask of a store beyond plain records."""

from collections.abc import Collection, Iterator
from typing import TypeVar, cast

import msgspec

from cmem.records import Depth, Fact, Message, Record, Summary
from cmem.store.schema import TABLES
from cmem.store.transaction import Transaction, matching

R = TypeVar("R", bound=Record)
Key = tuple[str, str]
"""A user, and the identity of one of their records."""

# Messages need vectors once they have been read. Facts and summaries may need them if no message leads to them.
_MAY_NEED_VECTORS: dict[type[Record], str] = {
    Message: f"extracted > {int(Depth.PENDING)}",
    Fact: """NOT EXISTS (
        SELECT 1 FROM messages m WHERE m."user" = t."user" AND m.key = (t.citations -> 0 ->> 'key'))""",
    Summary: """level = 'session' AND (
        extractor <> 'local' OR EXISTS (SELECT 1 FROM erasures e WHERE e."user" = t."user"))""",
}


def scan(transaction: Transaction, kind: type[R], users: Collection[str] | None) -> Iterator[list[R]]:
    """The records of these users, or of all, a batch at a time and in no set order."""
    table = TABLES[kind]
    whose, parameters = _whose(users)
    sql = f"SELECT CAST(to_json(t) AS TEXT) FROM {table.name} t WHERE {whose}"
    for rows in transaction.connection.stream(sql, *parameters):
        yield cast(list[R], [table.decoder.decode(row) for (row,) in rows])


def total(transaction: Transaction, kinds: Collection[type[Record]], users: Collection[str] | None) -> int:
    """How many records of these types there are."""
    whose, parameters = _whose(users)
    sql = " UNION ALL ".join(f"SELECT count(*) FROM {TABLES[kind].name} WHERE {whose}" for kind in kinds)
    return sum(count for (count,) in transaction.connection.rows(sql, *parameters * len(kinds)))


def find(transaction: Transaction, kind: type[R], keys: Collection[Key]) -> list[R]:
    """The stored records that these keys name."""
    if not keys:
        return []
    table, connection = TABLES[kind], transaction.connection
    rows = connection.rows(
        f"""SELECT CAST(to_json(t) AS TEXT) FROM {table.name} t JOIN {connection.rows_from_json(table.name)} r
        ON t."user" = r."user" AND t.{table.key} = r.{table.key}""",
        msgspec.json.encode([{"user": user, table.key: key} for user, key in keys]).decode(),
    )
    return cast(list[R], [table.decoder.decode(row) for (row,) in rows])


def unencoded(
    transaction: Transaction, kind: type[Message | Fact | Summary], users: Collection[str], encoders: Collection[str]
) -> list[Key]:
    """The records that may need vectors, and have none by these encoders."""
    table = TABLES[kind]
    whose, parameters = _whose(users)
    sql = f"""SELECT "user", {table.key} FROM {table.name} t WHERE {whose} AND {_MAY_NEED_VECTORS[kind]}
        AND NOT EXISTS (
            SELECT 1 FROM vectors v WHERE v."user" = t."user" AND v.id = t.{table.key} AND v.encoder = ANY(?))"""
    return sorted(transaction.connection.rows(sql, *parameters, list(encoders)))


def _whose(users: Collection[str] | None) -> tuple[str, list[object]]:
    return matching() if users is None else matching(user=users)
