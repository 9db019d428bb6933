"""Deciding what to change for one user, without touching the store."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from cmem.compact.marks import due_marks, mark_changes
from cmem.compact.report import Action, Change
from cmem.compact.retention import Overdue, overdue
from cmem.compact.summaries import due_summaries
from cmem.holdings import Holdings
from cmem.records import Erasure, Mark, Record, Summary, identity


@dataclass(frozen=True)
class Policy:
    """Ages count from `now`, else from each user's latest activity. Without `keep`, nothing is dropped."""

    now: datetime | None
    cool_after: timedelta
    keep: timedelta | None


@dataclass(frozen=True)
class Plan:
    """What to write, what is `obsolete`, and what is `overdue`; and the holdings that the user will have `after`."""

    written: list[Record]
    obsolete: list[Record]
    overdue: Overdue
    erasures: list[Erasure]
    changes: list[Change]
    after: Holdings


def plan(holdings: Holdings, policy: Policy, fresh: list[Summary], pending_sessions: Collection[str]) -> Plan:
    """`fresh` are new summaries of the sessions that had outgrown theirs."""
    user, moment = holdings.user, policy.now or holdings.active
    old, erasures = Overdue([], [], [], 0), []
    if moment and policy.keep is not None:
        old = overdue(holdings, moment, policy.keep, pending_sessions)
        erasures = [
            Erasure(user=user, id=identity(each), reason="retention", time=moment)
            for each in (*old.facts, *old.messages)
        ]
    # The rest is judged by what will remain, as the next run will judge it.
    left = _without(holdings, [*old.messages, *old.facts, *old.links]) if erasures else holdings
    summaries = due_summaries(left, fresh)
    after = Holdings(user, {**left.tables, Summary: {**summaries}})
    after.ledger = left.ledger
    marks = due_marks(after, moment, policy.cool_after)

    due: dict[str, Record] = {**summaries, **{mark.id: mark for mark in marks}}
    stored: dict[str, Record] = {**holdings.of(Summary), **holdings.of(Mark)}
    changes = [
        *mark_changes(after, marks),
        *_summary_changes(holdings, summaries.values()),
        *(Change(user, "dropped_facts", fact.id, fact.text) for fact in old.facts),
    ]
    written = [record for key, record in due.items() if stored.get(key) != record]
    return Plan(written, [record for key, record in stored.items() if key not in due], old, erasures, changes, after)


def _summary_changes(holdings: Holdings, due: Iterable[Summary]) -> Iterable[Change]:
    for summary in due:
        stored = holdings.of(Summary).get(summary.id)
        if not stored or (stored.messages, stored.points) != (summary.messages, summary.points):
            action: Action = "rolled_up" if summary.level == "week" else "refreshed"
            yield Change(holdings.user, action, summary.id, summary.subject)


def _without(holdings: Holdings, records: list[Record]) -> Holdings:
    tables = {kind: dict(table) for kind, table in holdings.tables.items()}
    for record in records:
        del tables[type(record)][identity(record)]
    return Holdings(holdings.user, tables)
