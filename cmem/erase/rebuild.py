"""The summaries, links and profile that take the place of erased ones, drawn from what is left."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from msgspec.structs import replace

from cmem.conversation import sessions
from cmem.holdings import Holdings
from cmem.reconcile.profile import derive_profile
from cmem.records import Fact, Message, ProfileVersion, Record, Replacement, Summary, Vectors, content_id, identity
from cmem.summaries.candidates import by_message
from cmem.summaries.chain import rechain
from cmem.summaries.extractive import summarise, summary_id
from cmem.summaries.weekly import roll_up
from cmem.summaries.wording import summary_text
from cmem.text.encoder import Encoders
from cmem.text.meaning import read_sentences


def rebuilt(
    before: Holdings, left: Holdings, ids: Collection[str], vectors: Mapping[str, Vectors], encoders: Encoders | None
) -> list[Record]:
    """What to write once `ids` are erased and only `left` remains. `vectors` are those of the sessions touched."""
    erased = [summary for key, summary in before.of(Summary).items() if key not in left.of(Summary)]
    links = list(_bridges(before, left))
    left = changed(left, add=links) if links else left
    talks = [summary for summary in erased if summary.level == "session"]
    trimmed = [kept for summary in talks if (kept := _trimmed(summary, left, ids))]
    names = {summary.subject for summary in talks} - {summary.subject for summary in trimmed}
    summaries = {each.id: each for each in (*trimmed, *missing_summaries(left, names, vectors, encoders))}
    summaries |= left.of(Summary)
    weeks = {summary.id for summary in erased if summary.level == "week"}
    summaries |= {week.id: week for week in roll_up(summaries.values(), left.ledger) if week.id in weeks}
    summaries |= {summary.id: summary for summary in rechain(summaries.values())}
    profile = derive_profile(left.user, left.ledger, left.active)
    return [
        *links,
        *(summary for key, summary in summaries.items() if summary != left.of(Summary).get(key)),
        *([profile] if profile and profile.id not in left.of(ProfileVersion) else []),
    ]


def missing_summaries(
    holdings: Holdings, names: Collection[str], vectors: Mapping[str, Vectors], encoders: Encoders | None
) -> Iterator[Summary]:
    """Summaries for the sessions of those names that have been read and have none. Small talk gets none."""
    stated = by_message(sorted(holdings.of(Fact).values(), key=lambda fact: fact.id))
    for session in sessions(message for message in holdings.of(Message).values() if message.session in names):
        if summary_id(session) not in holdings.of(Summary) and any(message.extracted for message in session):
            encoded = [vectors[message.key] for message in session if message.key in vectors]
            sentences = {entry.id: read_sentences(entry, encoders) for entry in encoded} if encoders else {}
            facts = [fact for message in session for fact in stated.get(message.key, ())]
            if summary := summarise(session, sentences, sorted(facts, key=lambda fact: fact.id)):
                yield summary


def changed(holdings: Holdings, *, add: Iterable[Record] = (), drop: Iterable[Record] = ()) -> Holdings:
    """The holdings with some records more, or fewer."""
    tables = {kind: dict(table) for kind, table in holdings.tables.items()}
    for record in drop:
        tables[type(record)].pop(identity(record), None)
    for record in add:
        tables.setdefault(type(record), {})[identity(record)] = record
    return Holdings(holdings.user, tables)


def _bridges(before: Holdings, left: Holdings) -> Iterator[Replacement]:
    """With the middle of three values gone, the first is still outdated by the last."""
    successors, facts = before.ledger.replaced_by, left.of(Fact)
    for old in sorted((successors.keys() & facts.keys()) - left.ledger.replaced_by.keys()):
        new = successors[old]
        while new not in facts and new in successors:
            new = successors[new]
        if new in facts:
            key = content_id(old, new)
            yield Replacement(user=left.user, id=key, old=old, new=new, confidence=1.0, extractor="forget")


def _trimmed(summary: Summary, left: Holdings, ids: Collection[str]) -> Summary | None:
    """The summary less its erased points, if it is all that remains of messages dropped for their age."""
    points = tuple(point for point in summary.points if not any(c.key in ids for c in point.citations))
    if all(citation.key in left.of(Message) for point in points for citation in point.citations):
        return None
    return replace(summary, points=points, text=summary_text(points))
