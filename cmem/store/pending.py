"""What extraction has yet to do."""

from collections.abc import Collection
from typing import NamedTuple

from cmem.records import Depth
from cmem.store.transaction import Transaction, matching


class PendingSession(NamedTuple):
    user: str
    session: str
    messages: int


def pending_sessions(
    transaction: Transaction, users: Collection[str] | None, depth: int, encoders: Collection[str] = ()
) -> list[PendingSession]:
    """The sessions with messages read less deeply than `depth`, or that none of `encoders` has encoded."""
    whose, parameters = matching() if users is None else matching(user=users)
    unencoded = f"OR {_lacks_vectors('m.key')}" if encoders else ""
    sql = f"""SELECT "user", session, count(*) FROM messages m WHERE {whose} AND (extracted < ? {unencoded})
        GROUP BY "user", session"""
    rows = transaction.connection.rows(sql, *parameters, int(depth), *([list(encoders)] if encoders else []))
    return sorted(PendingSession(*row) for row in rows)


def users_to_encode(transaction: Transaction, users: Collection[str] | None, encoders: Collection[str]) -> set[str]:
    """Who has another encoder's vectors, or a fact that has neither a message nor vectors to be found by."""
    whose, parameters = matching() if users is None else matching(user=users)
    sql = f"""SELECT "user" FROM vectors WHERE {whose} AND NOT (encoder = ANY(?))
        UNION SELECT "user" FROM facts m WHERE {whose} AND CAST(citations AS TEXT) = '[]'
        AND {_lacks_vectors("m.id")}"""
    return {user for (user,) in transaction.connection.rows(sql, *[*parameters, list(encoders)] * 2)}


def reopen(transaction: Transaction, users: Collection[str] | None, depth: Depth) -> None:
    """Make pending again what has been read to `depth`, or less deeply."""
    whose, parameters = matching() if users is None else matching(user=users)
    sql = f"UPDATE messages SET extracted = ? WHERE {whose} AND extracted BETWEEN ? AND ?"
    transaction.connection.execute(sql, int(Depth.PENDING), *parameters, int(Depth.LOCAL), int(depth))


def _lacks_vectors(key: str) -> str:
    return f"""NOT EXISTS (SELECT 1 FROM vectors v WHERE v."user" = m."user" AND v.id = {key} AND v.encoder = ANY(?))"""
