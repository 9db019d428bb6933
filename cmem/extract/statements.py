"""Statements worth keeping, recognised by their meaning and kept in the speaker's words.

No list of patterns carries ordinary speech, so this reads every sentence that the rules left. A fact is shown
without its message, so it must also make sense alone.
"""

import re
from collections.abc import Iterator, Sequence

from cmem.extract.assertion import prose, why_not_asserted
from cmem.extract.observation import observe
from cmem.records import Fact, FactKind, Message
from cmem.text.dates import find_dates
from cmem.text.folding import folded
from cmem.text.language import HAN, word_count
from cmem.text.meaning import Meaning, Sentence
from cmem.text.passages import Span

# A change is let in more readily: missing one leaves an old value standing.
_LEAST_WORTH, _LEAST_WORTH_OF_A_CHANGE = 0.9, 0.7
_FEWEST_WORDS = 3
# Below any rule's: that the sentence matters is inferred, even though its words are the speaker's own.
_CONFIDENCE = 0.7
_KINDS: dict[str, FactKind] = {
    "preference": "preference",
    "fact": "fact",
    "event": "fact",
    "task": "task",
    "project": "project",
}

# A list item, a heading, a notice, a line of a transcript whose "I" may be anyone, or a note meant for someone else.
_NOT_SPEECH = re.compile(
    rf"\s*(?:[-*•#【\[]|\d+[.、)]\s?\D|(?:[{HAN}]{{1,6}}|[A-Z][A-Za-z]+) ?[:：]"
    r"|(?:[小老阿].|.[哥姐总叔姨]|[爸妈]{1,2})[，、])"
)
_OPENS_WITH_SPEAKER = re.compile(r"(?:[^,，]{1,20}[,，] ?|and |but |so |also )?(?:(?:i|my|we|our)\b|[^,，]{0,4}我)")
_LEANS_ON_CONTEXT = re.compile(
    r"\b(?:it|that|these|those|them|they|there|her|him|his|she|he|you|your|one)\b|\bthis (?!week|month|year|morning)"
    r"|\bi(?:'ll|'d| will| want| think| tried|'ve (?:also )?(?:tried|heard|checked)|'m (?:trying|having))\b"
    r"|[这那它他她你您]|我们|觉得|感觉|想|可以|应该|可能"
)
_PARTICULAR = re.compile(r"\d|(?<=[a-z] )[A-Z][a-z]|[《“\"]")


def statements(message: Message, sentences: Sequence[Sentence], slotted: Sequence[Fact]) -> Iterator[Fact]:
    """The facts in a person's message, beyond the `slotted` ones that rules found in it."""
    if message.role != "user":
        return
    worthwhile = [sentence for sentence in sentences if _is_worthwhile(sentence.meaning)]
    own_prose = prose(message.content) if worthwhile else ""
    for sentence in worthwhile:
        quote = message.content[slice(*sentence.span)]
        is_read = any(fact.citations[0].quote in quote for fact in slotted)
        is_own = own_prose[slice(*sentence.span)] == quote and _is_whole_speech(message.content, sentence.span)
        if is_own and not is_read and _stands_alone(quote, message) and not why_not_asserted(quote):
            head = _likeliest_kind(sentence.meaning)
            confidence = round(_CONFIDENCE * sentence.meaning.worth, 2)
            yield observe(message, quote, kind=_KINDS[head], confidence=confidence, extractor="local", rule=f"meaning.{head}")


def _is_worthwhile(meaning: Meaning) -> bool:
    return meaning.worth >= (_LEAST_WORTH_OF_A_CHANGE if meaning.change > 0.7 else _LEAST_WORTH)


def _is_whole_speech(text: str, span: Span) -> bool:
    """Not a piece of a longer sentence, the lead-in to something pasted, or a line that someone else wrote."""
    start, end = span
    line = text.rfind("\n", 0, start) + 1
    is_piece = text[max(start - 2, 0) : start].strip().endswith((",", "，", "、")) or text[end - 1] in ",，、:："
    return not (is_piece or _NOT_SPEECH.match(text, line) or _NOT_SPEECH.match(text))


def _stands_alone(quote: str, message: Message) -> bool:
    """What is most of a message to the assistant was meant to.

    One sentence among many, or in the give and take between people, must name its speaker and some particular.
    """
    if word_count(quote) < _FEWEST_WORDS:
        return False
    if len(quote) * 2 > len(message.content) and "\n" not in message.content and message.by_owner:
        return True
    plain = folded(quote)
    is_particular = _PARTICULAR.search(quote) or find_dates(quote, message.time)
    return bool(is_particular and _OPENS_WITH_SPEAKER.match(plain) and not _LEANS_ON_CONTEXT.search(plain))


def _likeliest_kind(meaning: Meaning) -> str:
    return max(_KINDS, key=lambda head: getattr(meaning, head))
