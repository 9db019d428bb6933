"""What derives from what. Erasing a record erases everything that quotes it or points to it."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime

from cmem.records import (
    Citation,
    Erasure,
    Fact,
    Feedback,
    Mark,
    Message,
    ProfileVersion,
    Receipt,
    Record,
    Rejection,
    Replacement,
    Reply,
    Summary,
    identity,
)


def closure(records: Iterable[Record], ids: Collection[str]) -> list[Record]:
    """Of one user's records, those that `ids` name and all that derive from them. Erasures and receipts stay.

    An id counts even if its own record is absent, as a message dropped for its age is: what quotes it still goes.
    """
    held = [record for record in records if not isinstance(record, Erasure | Receipt)]
    gone = set(ids)
    messages = [record for record in held if isinstance(record, Message) and record.key in gone]
    gone |= _summaries_over(messages, [record for record in held if isinstance(record, Summary)])
    while found := {identity(r) for r in held if identity(r) not in gone and not gone.isdisjoint(sources(r))}:
        gone |= found
    erased = [record for record in held if identity(record) in gone]
    # The model is shown the user's facts along with each session, so any of its replies may repeat one, even a reply
    # that a batch has yet to bring.
    is_said = any(isinstance(record, Message | Fact | Summary) for record in erased)
    replies = [r for r in held if isinstance(r, Reply) and r.id not in gone]
    return [*erased, *replies] if is_said else erased


def sources(record: Record) -> list[str]:
    """The ids and keys of the records that this one cannot stand without."""
    match record:
        case ProfileVersion():
            return [entry.id for entry in record.entries] + [citation.key for citation in citations(record)]
        case Replacement():
            return [record.old, record.new]
        case Feedback():
            return [record.target]
        case Mark():
            return [record.target, record.merged_into or record.target]
        case Rejection():
            return [record.message]
    return [citation.key for citation in citations(record)]


def citations(record: Record) -> list[Citation]:
    """Every quote that a record holds."""
    match record:
        case Fact():
            return list(record.citations)
        case Summary():
            return [citation for point in record.points for citation in point.citations]
        case ProfileVersion():
            return [citation for entry in record.entries for citation in entry.citations]
    return []


def _summaries_over(messages: list[Message], summaries: list[Summary]) -> set[str]:
    """The ids of the summaries that cover these messages: one may reword a message that it does not cite."""
    times = sorted(message.time for message in messages if message.time)
    by_session: defaultdict[str, list[datetime | None]] = defaultdict(list)
    for message in messages:
        by_session[message.session].append(message.time)

    def covers(summary: Summary) -> bool:
        start, end = summary.started, summary.ended
        if summary.level == "week":
            return bool(start and end and bisect_left(times, start) < bisect_right(times, end))
        # Logs reuse session names, so where there are times they decide.
        return any(not (time and start and end) or start <= time <= end for time in by_session.get(summary.subject, ()))

    return {summary.id for summary in summaries if covers(summary)}
