"""Which facts a merge puts out of date."""

from collections import defaultdict
from collections.abc import Iterable

from cmem.holdings import Holdings
from cmem.records import Fact, Feedback, Record, Replacement, identity
from cmem.store.transit import Key

LEDGER_KINDS: tuple[type[Record], ...] = (Fact, Replacement, Feedback)


def outdated(records: Iterable[Record]) -> set[Key]:
    """The facts among these records that another of them has replaced."""
    tables: defaultdict[str, dict[type[Record], dict[str, Record]]] = defaultdict(dict)
    for record in records:
        tables[record.user].setdefault(type(record), {})[identity(record)] = record
    return {(user, key) for user, own in tables.items() for key in Holdings(user, own).ledger.replaced_by}
