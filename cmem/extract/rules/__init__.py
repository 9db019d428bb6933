"""Rules, kept as data, that fill typed slots. They would sooner miss a fact than outdate a true one."""

from collections.abc import Iterator, Sequence, Set

import msgspec

from cmem.extract.rules.acceptance import accepted
from cmem.extract.rules.clauses import Utterance
from cmem.extract.rules.fields import Field, field_facts, load_fields
from cmem.extract.rules.filling import EXTRACTOR, facts_of
from cmem.extract.rules.matching import hits
from cmem.reconcile.entities import UNNAMED
from cmem.records import Fact, Message, Rejection, content_id
from cmem.text.folding import folded

__all__ = ["Field", "Reading", "Rules"]

_CONTEXT = 2


class Reading(msgspec.Struct, frozen=True):
    """What the rules kept, and what they matched but turned down."""

    facts: list[Fact]
    rejections: list[Rejection]


class Rules(msgspec.Struct, frozen=True):
    """The built-in rules and the user's own fields, by name."""

    fields: dict[str, Field] = {}

    @classmethod
    def load(cls, fields: str | None = None) -> "Rules":
        """The rules, with the fields of a TOML or JSON Schema file if one is named."""
        return cls(load_fields(fields) if fields else {})

    def read(self, session: Sequence[Message], pending: Set[str]) -> Reading:
        """Read the messages whose keys are `pending`. Each is read in the light of the two before it, and no more."""
        reading = Reading([], [])
        for at, message in enumerate(session):
            if message.role == "user" and message.key in pending:
                found = list(self._candidates(Utterance(message, session[max(at - _CONTEXT, 0) : at])))
                reading.facts.extend(_last_words([each for each in found if isinstance(each, Fact)]))
                reasons = sorted({each for each in found if isinstance(each, str)})
                reading.rejections.extend(_rejection(message, reason) for reason in reasons)
        return reading

    def _candidates(self, utterance: Utterance) -> Iterator[Fact | str]:
        """Each fact of a message, or else the reason that it is none."""
        own = list(self._of_fields(utterance))
        yield from own
        quotes = [fact.citations[0].quote for fact in own if isinstance(fact, Fact)]
        for hit in hits(utterance):
            doubt = utterance.doubt(hit.clause.sentence, hit.found.end())
            if doubt and not (hit.rule.request and doubt == "question"):
                yield doubt
            elif hit.rule.slot != "property" or not any(hit.found["value"] in folded(quote) for quote in quotes):
                yield from facts_of(hit, utterance)
        yield from accepted(utterance)

    def _of_fields(self, utterance: Utterance) -> Iterator[Fact | str]:
        for name, field in self.fields.items():
            try:
                for fact, sentence, end in field_facts(name, field, utterance):
                    yield utterance.doubt(sentence, end) or fact
            except TimeoutError:
                yield f"pattern of {name} timed out"


def _last_words(facts: list[Fact]) -> list[Fact]:
    """One message has no earlier and later, so where it corrects itself only the correction is kept."""
    kept: dict[object, Fact] = {}
    for fact in facts:
        slot: object = (fact.entity, fact.attribute) if fact.exclusive and not fact.negated else fact.id
        if fact.entity == UNNAMED:
            slot = next((held for held in reversed(kept) if kept[held].attribute == fact.attribute), slot)
        kept[slot] = msgspec.structs.replace(fact, entity=kept[slot].entity) if slot in kept else fact
    return list(kept.values())


def _rejection(message: Message, reason: str) -> Rejection:
    key = content_id(message.key, EXTRACTOR, reason)
    return Rejection(user=message.user, id=key, message=message.key, extractor=EXTRACTOR, reason=reason)
