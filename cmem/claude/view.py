"""Which of the user's facts the model sees beside a piece, so that it can name those that no longer hold."""

from functools import lru_cache

from cmem.claude.pieces import Piece, label
from cmem.conversation import precedes
from cmem.reconcile.ledger import Ledger
from cmem.records import Fact, Message
from cmem.text.terms import terms

# Bounds keep the cost of a history linear in its length.
_MOST_FACTS = 30
_NEWEST_FACTS = 10
_LONGEST_CHARACTERS = 200


def facts_in_view(ledger: Ledger, piece: Piece) -> list[dict[str, object]]:
    """Of the facts that held when the piece was said: the newest, and those that share most of their words with it."""
    last, wording = piece.excerpts[-1].message, set(terms(piece.text))
    keys = {message.key for message in piece.read.values()}
    earlier = (fact for fact in ledger.facts.values() if not (fact.citations and fact.citations[0].key in keys))
    held = {(fact.entity, fact.text): fact for fact in earlier if _held_at(last, fact, ledger)}
    newest_first = [*reversed(held.values())]

    def closeness(fact: Fact) -> tuple[float, float]:
        its_terms = _terms(fact.text)
        return len(its_terms & wording) / (len(its_terms) + 1), fact.importance

    older = sorted(newest_first[_NEWEST_FACTS:], key=closeness, reverse=True)
    return [_entry(fact) for fact in (newest_first[:_NEWEST_FACTS] + older)[:_MOST_FACTS]]


def _held_at(message: Message, fact: Fact, ledger: Ledger) -> bool:
    if precedes(message, fact):
        return False
    successor = ledger.replaced_by.get(fact.id)
    return precedes(message, ledger.facts[successor]) if successor else ledger.status(fact.id) == "current"


@lru_cache(maxsize=1 << 15)
def _terms(text: str) -> frozenset[str]:
    return frozenset(terms(text))


def _entry(fact: Fact) -> dict[str, object]:
    attribute = {"attribute": fact.attribute} if fact.attribute else {}
    return {"id": label(fact.id), "entity": fact.entity, **attribute, "text": fact.text[:_LONGEST_CHARACTERS]}
