"""All that the store holds for one user, in memory."""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from functools import cached_property
from typing import TypeVar, cast

from cmem.reconcile.ledger import Ledger
from cmem.records import (
    Fact,
    Feedback,
    Mark,
    Message,
    ProfileVersion,
    Record,
    Replacement,
    Summary,
    Vectors,
    identity,
)
from cmem.store import Transaction

R = TypeVar("R", bound=Record)

KINDS: tuple[type[Record], ...] = (Message, Vectors, Fact, Replacement, Summary, ProfileVersion, Feedback, Mark)


class Holdings:
    """One user's records by type and id. It is not changed once made."""

    def __init__(self, user: str, tables: dict[type[Record], dict[str, Record]], as_of: datetime | None = None) -> None:
        self.user, self.tables, self._as_of = user, tables, as_of

    def of(self, kind: type[R]) -> dict[str, R]:
        return cast(dict[str, R], self.tables.get(kind, {}))

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(
            self.of(Fact).values(),
            self.of(Replacement).values(),
            self.of(Feedback).values(),
            self.of(Mark).values(),
            as_of=self._as_of,
        )

    @cached_property
    def active(self) -> datetime | None:
        """The user's latest activity, which age is measured against."""
        # A fact added by hand bears the day it was added, which would age a whole old log.
        times = [fact.time for fact in self.of(Fact).values() if fact.extractor != "manual"]
        times += [message.time for message in self.of(Message).values()]
        times += [summary.ended for summary in self.of(Summary).values()]
        return max(filter(None, times), default=None)

    def standalone(self) -> Iterator[Fact | Summary]:
        """What no stored message says, and so has to be found by its own text."""
        messages = self.of(Message)
        for fact in self.of(Fact).values():
            if not fact.citations or fact.citations[0].key not in messages:
                yield fact
        for summary in self.of(Summary).values():
            sources = (citation.key for point in summary.points for citation in point.citations)
            if summary.level == "session" and (summary.extractor != "local" or any(k not in messages for k in sources)):
                yield summary

    def until(self, moment: datetime) -> "Holdings":
        """What had been said by then. What is undated may have been."""

        def is_earlier(record: Record) -> bool:
            time = record.ended if isinstance(record, Summary) else getattr(record, "time", None)
            return time is None or time <= moment

        tables = {
            kind: {key: record for key, record in table.items() if is_earlier(record)}
            for kind, table in self.tables.items()
        }
        return Holdings(self.user, tables, moment)


def load_holdings(
    transaction: Transaction, users: Collection[str], kinds: Iterable[type[Record]] = KINDS
) -> list[Holdings]:
    """Each user's holdings, in one query a table however many users there are."""
    tables: dict[str, dict[type[Record], dict[str, Record]]] = {user: {} for user in users}
    for kind in kinds:
        for record in transaction.select(kind, users):
            tables[record.user].setdefault(kind, {})[identity(record)] = record
    return [Holdings(user, held) for user, held in tables.items()]
