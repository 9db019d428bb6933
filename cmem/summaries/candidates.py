"""Finding the sentences of a session that a summary might keep, and the section each belongs in."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from cmem.conversation import speaker
from cmem.extract.assertion import prose, why_not_asserted
from cmem.records import OWNER, Citation, Fact, FactKind, Message, Section
from cmem.summaries import cues
from cmem.summaries.statement import Statement
from cmem.text import passages
from cmem.text.dates import has_time_word
from cmem.text.folding import folded
from cmem.text.language import word_count
from cmem.text.meaning import Meaning, Sentence

_NO_MEANING = Meaning(*[0.0] * len(Meaning._fields))
_SECTION_OF: dict[FactKind, Section] = {
    "project": "conclusion",
    "task": "todo",
    "preference": "attitude",
    "fact": "topic",
}
_LIKELY = 0.5
# Much that is said has a tinge of liking or disliking, and little of it is an attitude worth noting.
_NEARLY_SURE = 0.8
_CUE_WEIGHT = 0.7
_FIGURE_WEIGHT = 0.3
_OPENING_WEIGHT = 1.0
_TOPIC_WEIGHT = 0.2
_SHORTEST_WORDS = 2.5
_LONGEST_REPLY_WORDS = 12
# The middle of a very long message is something pasted. What its writer has to say is at either end.
_SENTENCES_AT_EACH_END = 6
_FIGURE = re.compile(r"\d|[二两三四五六七八九十][十百千万台个天周月号点]")
_LIST_ITEM = re.compile(r"^ ?(?:\d[.)、]|[-*•] ) ?(.{1,200})", re.MULTILINE)


def candidates(
    session: Sequence[Message], sentences: Mapping[str, Sequence[Sentence]], facts: Sequence[Fact]
) -> Iterator[Statement]:
    """What people said, in order. The assistant's words count only where someone took them up."""
    stated, opening = by_message(facts), _OPENING_WEIGHT
    for turn, message in enumerate(session):
        if message.role != "user":
            continue
        reply_to = session[turn - 1] if turn and session[turn - 1].role == "assistant" else None
        for quote, meaning in _own_sentences(message, sentences.get(message.key, ())):
            said = message.cite(quote)
            found = stated_in(said, stated)
            if statement := _read(said, meaning, found, reply_to, turn):
                statement.facts = found
                # How a talk opens says best what it is about.
                statement.weight, opening = statement.weight + opening, 0
                if speaker(message) != OWNER:
                    statement.text = f"{message.name}: {statement.text}"
                yield statement
            reply_to = reply_to if statement is None else None


def by_message(facts: Iterable[Fact]) -> Mapping[str, list[Fact]]:
    """The facts, by the key of the message that states them."""
    stated: defaultdict[str, list[Fact]] = defaultdict(list)
    for fact in facts:
        if fact.citations:
            stated[fact.citations[0].key].append(fact)
    return stated


def stated_in(citation: Citation, stated: Mapping[str, list[Fact]]) -> list[Fact]:
    """The facts that were found in the cited words."""
    return [fact for fact in stated.get(citation.key, ()) if overlaps(fact.citations[0].quote, citation.quote)]


def overlaps(quote: str, other: str) -> bool:
    """Whether one of two quotes from a message is part of the other."""
    return quote in other or other in quote


def _own_sentences(message: Message, encoded: Sequence[Sentence]) -> list[tuple[str, Meaning]]:
    own = prose(message.content)
    spans = [(each.span, each.meaning) for each in encoded] or [
        (span, _NO_MEANING) for span in passages.sentences(message.content)
    ]
    kept = [(message.content[start:end], meaning) for (start, end), meaning in spans if own[start:end].strip()]
    del kept[_SENTENCES_AT_EACH_END:-_SENTENCES_AT_EACH_END]
    return kept


def _read(said: Citation, meaning: Meaning, facts: list[Fact], reply_to: Message | None, turn: int) -> Statement | None:
    plain = folded(said.quote)
    words = word_count(plain)
    asserted = not why_not_asserted(plain)
    if asserted and reply_to and words <= _LONGEST_REPLY_WORDS and (earlier := _taken_up(plain, meaning, reply_to)):
        citations = (reply_to.cite(earlier), said)
        revises = bool(cues.CHANGE.search(plain))
        return Statement("conclusion", f"{earlier} → {said.quote}", citations, _CUE_WEIGHT, turn, revises=revises)
    if asserted:
        done = bool(cues.DONE.search(plain)) or any(fact.negated and fact.kind == "task" for fact in facts)
        revises = done or meaning.change >= _LIKELY or bool(cues.CHANGE.search(plain))
        section, weight = _section(plain, meaning, facts, revises)
        section = "conclusion" if done else section
        says_enough = facts or revises or words >= _SHORTEST_WORDS or (words > 1 and _FIGURE.search(plain))
        if weight > _TOPIC_WEIGHT and says_enough:
            return Statement(section, said.quote, (said,), weight, turn, revises=revises)
    if words < _SHORTEST_WORDS or cues.GREETING.match(plain):
        return None
    weight = _TOPIC_WEIGHT * (1 + meaning.request + (not asserted)) * min(words / 8, 1)
    return Statement("topic", said.quote, (said,), weight, turn, asserted=asserted)


def _section(plain: str, meaning: Meaning, facts: list[Fact], revises: bool) -> tuple[Section, float]:
    """The section with the most evidence for it, from the sentence's meaning, its wording and its facts."""
    evidence: dict[Section, float] = {
        "conclusion": _likely(meaning.decision) * 1.5 + _likely(meaning.project) + _cued(cues.DECISION, plain) * 1.5,
        "todo": _likely(meaning.task) + _cued(cues.TODO, plain),
        "attitude": _likely(meaning.preference, _NEARLY_SURE) + _cued(cues.ATTITUDE, plain),
        "topic": _likely(max(meaning.fact, meaning.event)) * 0.7,
    }
    for section in {_SECTION_OF[fact.kind] for fact in facts}:
        evidence[section] += _CUE_WEIGHT
    # A change or a figure is worth keeping even when nothing says what sort of thing it is about.
    specific = _LIKELY * revises + _FIGURE_WEIGHT * bool(_FIGURE.search(plain))
    if not any(evidence.values()):
        return "conclusion" if revises or meaning.project >= max(meaning.fact, meaning.event) else "topic", specific
    section = max(evidence, key=evidence.__getitem__)
    return section, evidence[section] + specific


def _likely(probability: float, least: float = _LIKELY) -> float:
    return probability if probability >= least else 0.0


def _cued(cue: re.Pattern[str], plain: str) -> float:
    return _CUE_WEIGHT if cue.search(plain) else 0.0


def _taken_up(reply: str, meaning: Meaning, earlier: Message) -> str | None:
    """The assistant's proposal that a short reply accepts, or its question that the reply settles."""
    accepts = cues.ACCEPTANCE.search(reply) and not cues.REFUSAL.search(reply)
    settles = (
        word_count(reply) <= 4
        and earlier.content.rstrip().endswith(("?", "？"))
        and (meaning.decision >= _LIKELY or _FIGURE.search(reply) or has_time_word(reply))
    )
    if not accepts and not settles:
        return None
    own = prose(earlier.content)
    said = [own[start:end] for start, end in passages.sentences(own)]
    if not said:
        return None
    if not accepts:
        return said[-1]
    for ordinal, item in zip(cues.ORDINALS, _LIST_ITEM.findall(own), strict=False):
        if ordinal.search(reply):
            return str(item).strip()
    return max(said, key=lambda each: (bool(cues.PROPOSAL.search(folded(each))), bool(_FIGURE.search(each))))
