"""Records and users, gathered for work that is done a user at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from cmem.holdings import Holdings
from cmem.records import Record, identity

_RECORDS_A_GROUP = 50_000


def holdings_of(records: Iterable[Record]) -> list[Holdings]:
    """The records, user by user."""
    tables: defaultdict[str, dict[type[Record], dict[str, Record]]] = defaultdict(dict)
    for record in records:
        tables[record.user].setdefault(type(record), {})[identity(record)] = record
    return [Holdings(user, own) for user, own in tables.items()]


def in_groups(sizes: Iterable[tuple[str, int]]) -> Iterator[set[str]]:
    """Users with how many records they have, in groups that need few queries and little memory."""
    group, total = set[str](), 0
    for user, size in sizes:
        group.add(user)
        total += size
        if total >= _RECORDS_A_GROUP:
            yield group
            group, total = set(), 0
    if group:
        yield group
