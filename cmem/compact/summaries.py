"""Bringing a user's summaries up to date."""

from collections.abc import Collection, Iterator, Mapping

from cmem.conversation import sessions
from cmem.holdings import Holdings
from cmem.records import Fact, Message, Summary
from cmem.summaries.candidates import by_message
from cmem.summaries.chain import rechain
from cmem.summaries.extractive import summarise, summary_id
from cmem.summaries.weekly import roll_up
from cmem.text.meaning import Sentence


def outgrown(holdings: Holdings, pending_sessions: Collection[str]) -> list[list[Message]]:
    """The sessions that have more messages than their summaries cover. Extraction will see to pending ones."""
    stored = holdings.of(Summary)
    return [
        session
        for session in sessions(holdings.of(Message).values())
        if (summary := stored.get(summary_id(session)))
        and summary.messages < len(session)
        and summary.subject not in pending_sessions
    ]


def refreshed(
    holdings: Holdings, grown: list[list[Message]], sentences: Mapping[str, list[Sentence]]
) -> Iterator[Summary]:
    stated = by_message(sorted(holdings.of(Fact).values(), key=lambda fact: fact.id)) if grown else {}
    for session in grown:
        facts = [fact for message in session for fact in stated.get(message.key, ())]
        if summary := summarise(session, sentences, facts):
            yield summary


def due_summaries(holdings: Holdings, fresh: list[Summary]) -> dict[str, Summary]:
    """All the summaries that the user should have: each session's, a roll-up of each week, and their chains."""
    due = {each.id: each for each in (*holdings.of(Summary).values(), *fresh) if each.level == "session"}
    due |= {week.id: week for week in roll_up(due.values(), holdings.ledger)}
    return due | {summary.id: summary for summary in rechain(due.values())}
