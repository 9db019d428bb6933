"""Which facts a merge puts out of date."""

from collections.abc import Iterable

from cmem.records import Fact, Feedback, Record, Replacement
from cmem.store.transit import Key
from cmem.transfer.grouping import holdings_of

LEDGER_KINDS: tuple[type[Record], ...] = (Fact, Replacement, Feedback)
"""What a fact's status follows from."""


def outdated(records: Iterable[Record]) -> set[Key]:
    """The facts among these records that another of them has replaced."""
    return {(own.user, key) for own in holdings_of(records) for key in own.ledger.replaced_by}
