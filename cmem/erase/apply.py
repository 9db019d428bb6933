"""Taking records out of the store."""

from collections.abc import Collection, Iterable
from datetime import datetime

from cmem.erase.derived import closure
from cmem.records import Erasure, Record, Vectors, identity
from cmem.store import Transaction
from cmem.store.schema import TABLES


def erase_ids(transaction: Transaction, user: str, ids: Collection[str]) -> list[Record]:
    """Delete the user's records with these ids or keys, and all that derive from them. Returns them, less vectors.

    It leaves no marks and rebuilds nothing, and the bytes stay on disk until `Store.scrub`.
    """
    erased = closure(records_of(transaction, user), ids) if ids else []
    remove(transaction, user, erased)
    return erased


def records_of(transaction: Transaction, user: str) -> list[Record]:
    """All of a user's records but their vectors, which are most of the bytes and share their owners' ids."""
    return [record for kind in TABLES if kind is not Vectors for record in transaction.select(kind, user)]


def remove(transaction: Transaction, user: str, records: Collection[Record]) -> None:
    """Delete the user's records, with their vectors."""
    if records:
        transaction.remove(records)
        transaction.delete(Vectors, user, id=set(map(identity, records)))


def mark_forgotten(transaction: Transaction, user: str, ids: Iterable[str], moment: datetime) -> None:
    """Have the store refuse these ids from now on. A mark of age gives way, since it lets quotes stay."""
    marked = {mark.id for mark in transaction.select(Erasure, user, reason="forgotten")}
    transaction.replace([Erasure(user=user, id=key, reason="forgotten", time=moment) for key in set(ids) - marked])
