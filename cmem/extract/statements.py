"""Statements worth keeping, recognised by their meaning and kept in the speaker's words.

No list of patterns carries ordinary speech, so this reads every sentence that the rules left.
"""

from collections.abc import Iterator, Sequence

from cmem.extract.assertion import prose, why_not_asserted
from cmem.extract.observation import observe
from cmem.records import Fact, FactKind, Message
from cmem.text.language import word_count
from cmem.text.meaning import Meaning, Sentence

_LEAST_WORTH = 0.8
_FEWEST_WORDS = 3
# Below any rule's: that the sentence matters is inferred, even though its words are the speaker's own.
_CONFIDENCE = 0.7


def statements(message: Message, sentences: Sequence[Sentence], slotted: Sequence[Fact]) -> Iterator[Fact]:
    """The facts in a person's message, beyond the `slotted` ones that rules found in it."""
    if message.role != "user":
        return
    worthwhile = [sentence for sentence in sentences if worth(sentence.meaning) >= _LEAST_WORTH]
    own_prose = prose(message.content) if worthwhile else ""
    for sentence in worthwhile:
        quote = message.content[slice(*sentence.span)]
        is_read = any(fact.citations[0].quote in quote for fact in slotted)
        is_pasted = own_prose[slice(*sentence.span)] != quote
        if not (is_read or is_pasted or word_count(quote) < _FEWEST_WORDS or why_not_asserted(quote)):
            kind, rule = _kind_of(sentence.meaning)
            confidence = round(_CONFIDENCE * worth(sentence.meaning), 2)
            yield observe(message, quote, kind=kind, confidence=confidence, extractor="local", rule=f"meaning.{rule}")


def worth(meaning: Meaning) -> float:
    """How likely it is that a sentence says something to remember."""
    of_some_kind = meaning.preference + meaning.fact + meaning.event + meaning.task + meaning.project
    return min(max(of_some_kind, meaning.change), 1) * (1 - max(meaning.request, meaning.enquiry))


def _kind_of(meaning: Meaning) -> tuple[FactKind, str]:
    kinds: dict[str, FactKind] = {
        "preference": "preference",
        "fact": "fact",
        "event": "fact",
        "task": "task",
        "project": "project",
    }
    head = max(kinds, key=lambda name: getattr(meaning, name))
    return kinds[head], head
