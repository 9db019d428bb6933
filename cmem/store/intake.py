"""What ingest asks of a store beyond plain records."""

from collections.abc import Collection
from datetime import date, datetime
from typing import cast

import msgspec

from cmem.records import Erasure, Message, Receipt
from cmem.store.schema import TABLES
from cmem.store.transaction import Transaction, matching


def session_times(
    transaction: Transaction, users: Collection[str], prefix: str, since: date, before: date
) -> list[tuple[str, str, datetime]]:
    """The user, session and time of the messages of those days, in sessions whose names start with `prefix`."""
    condition, parameters = matching(user=users)
    rows = transaction.connection.rows(
        f"""SELECT DISTINCT "user", session, time FROM messages
        WHERE {condition} AND starts_with(session, ?) AND time >= ? AND time < ?""",
        *parameters,
        prefix,
        since.isoformat(),
        before.isoformat(),
    )
    return [(user, session, datetime.fromisoformat(time)) for user, session, time in rows]


def log_openings(
    transaction: Transaction, users: Collection[str], logs: Collection[str], length: int
) -> list[tuple[str, str, int, str]]:
    """The user, log, place and key of the first messages of those logs."""
    condition, parameters = matching(user=users, log=logs)
    sql = f'SELECT "user", log, place, key FROM messages WHERE {condition} AND place < ?'
    return transaction.connection.rows(sql, *parameters, length)


def receipts(transaction: Transaction, ids: Collection[str]) -> list[Receipt]:
    """Everyone's receipts for these files: who is in a file is not known until it is read."""
    condition, parameters = matching(id=ids)
    rows = transaction.connection.rows(
        f"SELECT CAST(to_json(t) AS TEXT) FROM receipts t WHERE {condition}", *parameters
    )
    return cast(list[Receipt], [TABLES[Receipt].decoder.decode(row) for (row,) in rows])


def erasure_counts(transaction: Transaction, users: Collection[str]) -> dict[str, int]:
    """How many erasures each of these users has, if any."""
    condition, parameters = matching(user=users)
    sql = f'SELECT "user", count(*) FROM erasures WHERE {condition} GROUP BY "user"'
    return dict(transaction.connection.rows(sql, *parameters))


def held(
    transaction: Transaction, kind: type[Message | Erasure], keys: Collection[tuple[str, str]]
) -> set[tuple[str, str]]:
    """Which of these pairs of a user and a key the store has a message, or an erasure, for."""
    table, connection = TABLES[kind], transaction.connection
    rows = connection.rows(
        f"""SELECT t."user", t.{table.key} FROM {table.name} t JOIN {connection.rows_from_json(table.name)} r
        ON t."user" = r."user" AND t.{table.key} = r.{table.key}""",
        msgspec.json.encode([{"user": user, table.key: key} for user, key in keys]).decode(),
    )
    return set(rows)
