"""What `--retain-days` drops: the only part of `compact` that deletes anything a user said."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import NamedTuple

from cmem.compact.marks import end_of
from cmem.holdings import Holdings
from cmem.records import Fact, Message, Replacement


class Overdue(NamedTuple):
    """What is past keeping. `pending` counts the old messages that must wait for extraction."""

    messages: list[Message]
    facts: list[Fact]
    links: list[Replacement]
    pending: int


def overdue(holdings: Holdings, moment: datetime, keep: timedelta, pending_sessions: Collection[str]) -> Overdue:
    """The messages said, and the facts that expired, more than `keep` before `moment`. What is undated has no age."""
    old = [message for message in holdings.of(Message).values() if message.time and moment - message.time > keep]
    messages = [message for message in old if message.session not in pending_sessions]
    facts = _long_expired(holdings, moment, keep)
    links = [link for link in holdings.of(Replacement).values() if link.old in facts or link.new in facts]
    return Overdue(messages, list(facts.values()), links, len(old) - len(messages))


def _long_expired(holdings: Holdings, moment: datetime, keep: timedelta) -> dict[str, Fact]:
    """Each goes with its earlier values, which would otherwise hold again."""
    ledger = holdings.ledger
    dropped: dict[str, Fact] = {}
    for key, fact in ledger.facts.items():
        if key not in dropped and ledger.status(key, moment, holdings.active) == "expired":
            ends = [end_of(each.id, ledger) for each in (fact, *ledger.restatements(key))]
            if all(moment - end > keep for end in ends if end):
                dropped |= {each.id: each for each in (fact, *ledger.restatements(key))}
    for key, fact in ledger.facts.items():
        if ledger.latest(key).id in dropped:
            dropped[key] = fact
    return dropped
