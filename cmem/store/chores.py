"""Work that a command owes once it has committed. It is noted in the same transaction, so no crash can lose it.

The notes are receipts, since those are a store's own and never exported.
"""

from collections.abc import Collection

from cmem.records import Receipt
from cmem.store.base import Store
from cmem.store.transaction import Transaction

SETTLE = "owed: settle"
SCRUB = "owed: scrub"


def note(transaction: Transaction, chore: str, users: Collection[str]) -> None:
    transaction.insert(
        Receipt(user=user, id=chore, state="", readers="", known=0, forgotten=0, erasures=0) for user in users
    )


def owed(store: Store, chore: str, users: Collection[str]) -> set[str]:
    with store.read() as transaction:
        return {receipt.user for receipt in transaction.select(Receipt, users, id=chore)}


def tick_off(store: Store, chore: str, users: Collection[str]) -> None:
    with store.write() as transaction:
        transaction.delete(Receipt, users, id=chore)
