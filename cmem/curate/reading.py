"""Fetching what curation looks at."""

from cmem.curate.lookup import check_user
from cmem.holdings import KINDS, Holdings, load_holdings
from cmem.records import Vectors
from cmem.store import Store

WITHOUT_VECTORS = tuple(kind for kind in KINDS if kind is not Vectors)


def read_holdings(store: Store, user: str) -> Holdings:
    """All of a user's records but their vectors, which are most of the bytes."""
    check_user(user)
    with store.read() as transaction:
        return load_holdings(transaction, [user], WITHOUT_VECTORS)[0]
