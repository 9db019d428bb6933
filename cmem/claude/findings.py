"""Checking each fact that the model reports against its source, and making records of those that pass."""

from collections.abc import Iterator, Mapping
from operator import attrgetter
from typing import cast, get_args

from cmem.claude.pieces import Piece, label, quoted_in, sentence_around
from cmem.claude.replies import Finding, Findings, one_line
from cmem.claude.slots import Slot
from cmem.conversation import precedes, speaker
from cmem.extract.assertion import prose, why_not_asserted
from cmem.extract.observation import observe
from cmem.records import OWNER, Citation, Fact, FactKind, Message, Record, Rejection, Replacement, content_id
from cmem.summaries.faithful import unfaithful
from cmem.text.context_block import own_words
from cmem.text.folding import folded
from cmem.text.language import language_of

EXTRACTOR = "claude"

_STATED, _INFERRED = 0.9, 0.6
_LINK_CONFIDENCE = 0.8
_claim = attrgetter("entity", "attribute", "value", "negated")


class _RejectedError(Exception):
    """Its reason holds none of the user's text, so that it can be stored."""


def records_of(
    findings: Findings, piece: Piece, slots: Mapping[str, Slot], known: Mapping[str, Fact]
) -> Iterator[Record]:
    """The facts, replacements and rejections in a reply. `known` is the user's facts, by id."""
    labelled = {label(key): fact for key, fact in known.items()}
    names = folded("\n".join([piece.text, *map(speaker, piece.shown.values()), *{f.entity for f in known.values()}]))
    for finding in findings.facts:
        try:
            fact = _fact(finding, piece, slots, names)
        except _RejectedError as reason:
            message = piece.shown.get(finding.message, piece.excerpts[0].message)
            yield rejection(message, str(reason), finding.quote, finding.text)
        else:
            yield fact
            named = (labelled[name] for name in finding.replaces if name in labelled)
            yield from (_replacement(old, fact) for old in named if _can_replace(fact, old))


def rejection(message: Message, reason: str, *candidate: str) -> Rejection:
    key = content_id(message.key, EXTRACTOR, reason, *candidate)
    return Rejection(user=message.user, id=key, message=message.key, extractor=EXTRACTOR, reason=reason)


def _fact(finding: Finding, piece: Piece, slots: Mapping[str, Slot], names: str) -> Fact:
    quote, kind = finding.quote.strip(), finding.kind.lower()
    if kind not in get_args(FactKind):
        raise _RejectedError("an unknown kind")
    message = quoted_in(piece.shown, finding.message, quote)
    if message is None:
        raise _RejectedError("the quote is not in the source")
    person, acceptance = _vouching(message, quote, finding, piece)
    entity = one_line(finding.entity) or speaker(person)
    text, value = one_line(finding.text), one_line(finding.value)
    if language_of(text) != language_of(quote):
        text = quote
    # "Make it 3,000" may be written with the name of the project, so long as that name is not made up.
    _check_wording(text, value, message, entity if folded(entity) in names else "")
    attribute = one_line(finding.attribute)
    attribute = attribute if attribute in slots else attribute.lower()
    slot = slots.get(attribute)
    return observe(
        message,
        quote,
        kind=slot.kind if slot and slot.binding else cast(FactKind, kind),
        text=text,
        entity=OWNER if entity.lower() == OWNER else entity,
        attribute=attribute or None,
        value=value,
        exclusive=slot.exclusive if slot and slot.binding else finding.exclusive and bool(attribute),
        negated=finding.negated,
        confidence=_INFERRED if finding.inferred or acceptance else _STATED,
        importance=slot.importance if slot else None,
        extractor=EXTRACTOR,
        rule=slot.rule if slot else None,
        also_cites=acceptance,
    )


def _vouching(message: Message, quote: str, finding: Finding, piece: Piece) -> tuple[Message, list[Citation]]:
    """The message in which a person says it or accepts it, and the words that accept it."""
    if message.role == "assistant":
        name, words = (finding.accepted.message, finding.accepted.quote.strip()) if finding.accepted else ("", "")
        reply = quoted_in(piece.read, name, words)
        if reply is None or reply.role != "user" or precedes(reply, message):
            raise _RejectedError("the assistant said it, and nobody accepted it")
        return reply, [reply.cite(words)]
    if finding.message not in piece.read:
        raise _RejectedError("the message was only context")
    # The prompt forbids both of these. A model that was talked out of that still gets nothing past.
    if why_not_asserted(sentence_around(message, quote)) == "instruction":
        raise _RejectedError("instruction")
    start, own = message.content.index(quote), prose(message.content)
    if quote not in own and not own[start : start + len(quote)].strip():
        raise _RejectedError("pasted or quoted")
    return message, []


def _check_wording(text: str, value: str, message: Message, name: str) -> None:
    source = f"{own_words(message.content)}\n{name}"
    if reason := unfaithful(text, source, said=message.time):
        raise _RejectedError(reason)
    # A value is bare: that of "I can't stand coffee" is "coffee".
    if (reason := unfaithful(value, source, said=message.time)) and "negation" not in reason:
        raise _RejectedError(reason)


def _can_replace(new: Fact, old: Fact) -> bool:
    return _claim(new) != _claim(old) and precedes(old, new)


def _replacement(old: Fact, new: Fact) -> Replacement:
    key = content_id(old.id, new.id)
    return Replacement(user=new.user, id=key, old=old.id, new=new.id, confidence=_LINK_CONFIDENCE, extractor=EXTRACTOR)
