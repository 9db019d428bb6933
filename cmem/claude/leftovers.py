"""How the model and the local extractor share a session."""

from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import pairwise

from cmem.extract.assertion import prose, why_not_asserted
from cmem.extract.rules import Rules
from cmem.holdings import Holdings
from cmem.records import Fact, Feedback, Message, Replacement, Vectors
from cmem.text.encoder import Encoders
from cmem.text.language import word_count
from cmem.text.meaning import read_sentences
from cmem.text.passages import sentences

_FEWEST_WORDS = 2
# Far below the local extractor's bar: what that doubts is what the model is for.
_LEAST_WORTH = 0.1


def unread_by_rules(
    session: Sequence[Message], pending: Set[str], rules: Rules, holdings: Holdings, encoders: Encoders | None
) -> Iterator[str]:
    """The keys of the pending messages that fill no slot, yet may say something to remember."""
    read = {citation.key for fact in rules.read(session, pending).facts for citation in fact.citations}
    for before, message in pairwise([None, *session]):
        if message and message.role == "user" and message.key in pending and message.key not in read:
            is_answer = before is not None and before.content.rstrip().endswith(("?", "？"))
            if is_answer or _may_state(message, holdings.of(Vectors).get(message.key), encoders):
                yield message.key


def _may_state(message: Message, vectors: Vectors | None, encoders: Encoders | None) -> bool:
    encoded = read_sentences(vectors, encoders) if vectors and encoders else []
    idle = {each.span for each in encoded if any(each.meaning) and each.meaning.worth < _LEAST_WORTH}
    own = prose(message.content)
    said = (own[slice(*span)] for span in sentences(own) if span not in idle)
    return any(word_count(sentence) >= _FEWEST_WORDS and not why_not_asserted(sentence) for sentence in said)


def reworded(holdings: Holdings, found: Iterable[Fact]) -> list[Fact]:
    """The sentences kept whole for want of a slot, which the model has now read.

    Left beside its facts, they would go on holding after those were outdated. What else rests on one keeps it.
    """
    facts = {fact.id: fact for fact in found}
    quotes: dict[str, list[str]] = {}
    for fact in facts.values():
        quotes.setdefault(fact.citations[0].key, []).append(fact.citations[0].quote)
    needed = {*facts, *(given.target for given in holdings.of(Feedback).values())}
    needed |= {link.new for link in holdings.of(Replacement).values()}
    return [
        fact
        for fact in holdings.of(Fact).values()
        if fact.extractor == "local" and fact.attribute is None and fact.citations and fact.id not in needed
        if any(quote in fact.value or fact.value in quote for quote in quotes.get(fact.citations[0].key, ()))
    ]
