"""Records, gathered for work that is done a user at a time."""

from collections import defaultdict
from collections.abc import Iterable

from cmem.holdings import Holdings
from cmem.records import Record, identity


def holdings_of(records: Iterable[Record]) -> list[Holdings]:
    """The records, user by user."""
    tables: defaultdict[str, dict[type[Record], dict[str, Record]]] = defaultdict(dict)
    for record in records:
        tables[record.user].setdefault(type(record), {})[identity(record)] = record
    return [Holdings(user, own) for user, own in tables.items()]
