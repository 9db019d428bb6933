"""From what a person asks to forget, to the ids that must be erased.

Those are the keys of messages wherever there are any, since a fact is not gone while a message still states it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from cmem.conversation import precedes
from cmem.curate.lookup import resolve
from cmem.erase.derived import citations
from cmem.erase.phrases import Phrases
from cmem.errors import InputError
from cmem.holdings import Holdings
from cmem.reconcile.claims import Claim, claim_of
from cmem.records import OWNER, Citation, Erasure, Fact, Feedback, Mark, Message, ProfileVersion, Summary
from cmem.text.language import word_count

# A shorter quote, such as "Thursday", means something else wherever else it is said.
_FEWEST_WORDS = 2


@dataclass(frozen=True)
class Target:
    """At most one part of a user's memory. With none, all of it."""

    session: str | None = None
    entity: str | None = None
    fact: str | None = None

    def __post_init__(self) -> None:
        given = {name: value for name, value in vars(self).items() if value is not None}
        if len(given) > 1:
            raise InputError("Name at most one of a session, an entity and a fact.")
        if empty := [name for name, value in given.items() if not value.strip()]:
            raise InputError(f"The {empty[0]} to forget is empty.")

    @property
    def is_everything(self) -> bool:
        return self == Target()


@dataclass(frozen=True)
class Choice:
    """The ids to erase and to mark. `values` are those of the facts that were asked for."""

    ids: set[str]
    values: tuple[str, ...] = ()


def choose(holdings: Holdings, target: Target) -> Choice:
    """Raises `InputError` if the target names nothing, so that a slip of the hand cannot pass for an erasure."""
    user = holdings.user
    if target.fact is not None:
        return _item(holdings, target.fact)
    if target.session is not None:
        ids, lacking = _session(holdings, target.session), f"User {user!r} has no session {target.session!r}."
    elif target.entity is not None:
        ids, lacking = _entity(holdings, target.entity), f"Nothing of user {user!r} mentions {target.entity!r}."
    else:
        ids, lacking = _everything(holdings), f"The store has nothing for user {user!r}."
    if not ids:
        raise InputError(lacking)
    return Choice(ids)


def _everything(holdings: Holdings) -> set[str]:
    quoted = {citation.key for citation in _citations(holdings)}
    return {*holdings.of(Message), *holdings.of(Erasure), *quoted, *_sources(holdings.of(Fact).values())}


def _session(holdings: Holdings, name: str) -> set[str]:
    said: list[Message | Citation] = [*holdings.of(Message).values(), *_citations(holdings)]
    return {each.key for each in said if each.session == name}


def _entity(holdings: Holdings, name: str) -> set[str]:
    """The facts about it, and all that has one of its names in it."""
    if name == OWNER:
        raise InputError("That entity is the user. To forget a whole user, name no session, entity or fact.")
    entities, facts = holdings.ledger.entities, holdings.ledger.facts.values()
    about = [fact for fact, key in zip(facts, entities.of_each(facts), strict=True) if key == entities.key(name)]
    return {*_sources(about), *_saying(holdings, Phrases([name, *entities.names(name)]))}


def _item(holdings: Holdings, given: str) -> Choice:
    facts, messages, summaries = holdings.of(Fact), holdings.of(Message), holdings.of(Summary)
    key = resolve(given, {*facts, *messages, *summaries}, "fact, message or summary", holdings.user)
    if key in summaries:
        return Choice({citation.key for citation in citations(summaries[key])})
    if key in messages:
        return Choice({key, *_repeating(holdings, [messages[key].content])})
    stated = _restated(holdings, facts[key])
    ids, values = set(_sources(stated)), tuple(fact.value for fact in stated)
    wordings = [text for fact in stated for text in (fact.text, *(c.quote for c in fact.citations[:1]))]
    return Choice({*ids, *_repeating(holdings, wordings), *_echoes(holdings, ids, Phrases(values))}, values)


def _restated(holdings: Holdings, fact: Fact) -> list[Fact]:
    """Every statement of the fact: its restatements, the duplicates merged with it, and earlier spells of it."""
    ledger = holdings.ledger
    merged = {(m.target, m.merged_into) for m in holdings.of(Mark).values() if m.merged_into}
    kept = {fact.id} | {into for duplicate, into in merged if duplicate == fact.id}
    ids = kept | {duplicate for duplicate, into in merged if into in kept}
    ids |= {other.id for other in ledger.timeline(fact.id) if _claim(other) == _claim(fact)}
    return [each for key in ids & ledger.facts.keys() for each in (ledger.facts[key], *ledger.restatements(key))]


def _claim(fact: Fact) -> Claim:
    return claim_of(fact, entity="")


def _repeating(holdings: Holdings, wordings: Iterable[str]) -> Iterator[str]:
    return _saying(holdings, Phrases(text for text in wordings if word_count(text) >= _FEWEST_WORDS))


def _echoes(holdings: Holdings, keys: set[str], values: Phrases) -> Iterator[str]:
    """The assistant's later turns in the same sessions that say the value back."""
    messages = holdings.of(Message)
    stating = [messages[key] for key in keys if key in messages]
    for reply in (message for message in messages.values() if message.role == "assistant"):
        follows = any(said.session == reply.session and precedes(said, reply) for said in stating)
        if follows and values.occur_in(reply.content):
            yield reply.key


def _saying(holdings: Holdings, phrases: Phrases) -> Iterator[str]:
    """The sources of every text that the user has with one of the phrases in it."""
    for message in holdings.of(Message).values():
        if phrases.occur_in(message.content, message.name, message.session, message.metadata):
            yield message.key
    yield from (c.key for c in _citations(holdings) if phrases.occur_in(c.quote, c.session))
    yield from _sources(f for f in holdings.of(Fact).values() if phrases.occur_in(f.text, f.value, f.entity))
    points = (point for summary in holdings.of(Summary).values() for point in summary.points)
    yield from (citation.key for point in points if phrases.occur_in(point.text) for citation in point.citations)
    yield from (given.id for given in holdings.of(Feedback).values() if phrases.occur_in(given.query))


def _sources(facts: Iterable[Fact]) -> Iterator[str]:
    """The keys of the messages that the facts cite. One that was added by hand is its own source."""
    for fact in facts:
        yield from [citation.key for citation in fact.citations] or [fact.id]


def _citations(holdings: Holdings) -> Iterator[Citation]:
    """They outlast the messages that are dropped for their age."""
    for kind in (Fact, Summary, ProfileVersion):
        for record in holdings.tables.get(kind, {}).values():
            yield from citations(record)
