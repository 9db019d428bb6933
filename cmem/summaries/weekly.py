"""Rolling session summaries up by week."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime

from cmem.reconcile.ledger import Ledger
from cmem.records import Citation, Fact, Summary, content_id
from cmem.summaries import cues
from cmem.summaries.candidates import by_message, stated_in
from cmem.summaries.chain import in_order
from cmem.summaries.revisions import REACH, standing
from cmem.summaries.selection import select
from cmem.summaries.statement import Statement
from cmem.summaries.wording import summary_text


def roll_up(summaries: Iterable[Summary], ledger: Ledger) -> Iterator[Summary]:
    """A summary for each ISO week in which a session began, less what was overturned within that week."""
    weeks: defaultdict[str, list[Summary]] = defaultdict(list)
    for summary in in_order(summaries):
        if summary.level == "session" and summary.started:
            weeks[_week(summary.started)].append(summary)
    outdated = by_message(ledger.facts[key] for key in ledger.replaced_by)

    def is_overturned(citation: Citation, week: str) -> bool:
        successors: list[Fact] = [ledger.facts[ledger.replaced_by[old.id]] for old in stated_in(citation, outdated)]
        return any(new.time and _week(new.time) == week for new in successors)

    for week, sessions in weeks.items():
        kept = [
            each for each in standing(_statements(sessions)) if not any(is_overturned(c, week) for c in each.citations)
        ]
        if points := select(kept, lambda statement: statement.turn):
            yield Summary(
                user=sessions[0].user,
                id=content_id("week", week),
                level="week",
                subject=week,
                started=sessions[0].started,
                ended=max((session.ended for session in sessions if session.ended), default=None),
                messages=sum(session.messages for session in sessions),
                text=summary_text(points),
                points=points,
                extractor="local",
            )


def _week(moment: datetime) -> str:
    year, week, _ = moment.isocalendar()
    return f"{year}-W{week:02}"


def _statements(sessions: list[Summary]) -> Iterator[Statement]:
    for number, session in enumerate(sessions):
        # Spaced so that "make it Friday" cannot reach into another session.
        turn = number * (REACH + 1)
        for point in session.points:
            statement = Statement(point.section, point.text, point.citations, 1.0, turn, point.section != "topic")
            statement.revises = bool(cues.CHANGE.search(statement.plain) or cues.DONE.search(statement.plain))
            yield statement
