"""Checking a line that a model wrote against the text it was written from."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import product

from cmem.summaries.negation import polarity
from cmem.summaries.statement import ANY_DAY
from cmem.text.dates import DateMention, find_dates
from cmem.text.dates.periods import Direction
from cmem.text.folding import folded
from cmem.text.language import HAN, language_of
from cmem.text.numbers import NumberMention, find_numbers
from cmem.text.passages import sentences
from cmem.text.terms import stems

_READINGS: tuple[Direction | None, ...] = (None, "past", "future")
_WORD = re.compile(r"[A-Za-zÀ-ɏ][A-Za-zÀ-ɏ\d]*")
_PARTIES = frozenset(stems("user assistant"))
_HAN_NAME = re.compile(
    rf"[李王刘陈杨赵吴孙朱郭郑邓冯韩蔡潘袁杜姜崔谭廖贾魏薛吕卢蒋沈姚](?<!行李)|(?<![主紧一两几这那每夸扩纸开\d])张"
    rf"|[{HAN}](?=老师|先生|女士|医生|经理|师傅|阿姨)(?<![的位个和跟与给找是请问看了在对向当名目品总学文语])"
)
_HAN_NAMING = re.compile(rf"(?=(住在|搬到|搬去|来自|位于|飞往?|去|叫|交给|人是|由|定在)([{HAN}]{{2}}))")


def unfaithful(text: str, source: str, *, said: datetime | None = None) -> str | None:
    """Why `text` misstates `source`, or None if its dates, numbers, amounts, names and negations all agree.

    With the time that the source was `said`, its "yesterday" may be written out as a date. The reason holds none of
    either text, so it can be stored and counted. A line may leave things out: only what it says is checked.
    """
    if not all(_is_dated_so(mention, text, source, said) for mention in find_dates(text, said or ANY_DAY)):
        return "a date is not in the source"
    given = _numbers(source, said)
    for number in _numbers(text, said):
        units = {each.unit for each in given if each.value == number.value}
        if not units:
            return "a number is not in the source"
        if number.unit and not units & {number.unit, None}:
            return "an amount has another unit in the source"
    if any(_new_latin_names(text, source, said)) or any(_new_chinese_names(folded(text), folded(source))):
        return "a name is not in the source"
    return "a negation differs from the source" if _flips(text, source) else None


def _is_dated_so(mention: DateMention, text: str, source: str, said: datetime | None) -> bool:
    """Whether some reading of the mention covers a date of the source. "In March" is fair for 3 March."""
    written = text[mention.start : mention.end]
    # "3 March" names no year, and may be read in any that the source does.
    anchors = {said or ANY_DAY, *(ANY_DAY.replace(year=each.first.year) for each in find_dates(source, None))}
    return any(
        ours.first <= theirs.first and theirs.last <= ours.last
        for anchor, direction in product(anchors, _READINGS)
        for ours in [mention, *find_dates(written, anchor, prefer=direction)]
        for theirs in find_dates(source, anchor, prefer=direction)
    )


def _undated(text: str, said: datetime | None) -> str:
    for mention in find_dates(text, said or ANY_DAY):
        text = text[: mention.start] + "·" * (mention.end - mention.start) + text[mention.end :]
    return text


def _numbers(text: str, said: datetime | None) -> list[NumberMention]:
    return find_numbers(_undated(text, said))


def _new_latin_names(text: str, source: str, said: datetime | None) -> Iterator[str]:
    known = _PARTIES.union(*(stems(word.lower()) for word in _WORD.findall(source)))
    text, chinese = _undated(text, said), language_of(text) == "zh"
    for number in find_numbers(text):
        text = text[: number.start] + "·" * (number.end - number.start) + text[number.end :]
    for start, end in sentences(text):
        words = _WORD.findall(text, start, end)
        for at, word in enumerate(words):
            if known.issuperset(stems(word.lower())):
                continue
            if word.istitle() and word.isalpha() and at == 0 and not chinese:
                is_name = len(words) > 1 and _follows_another_name(words[1], text, source)
            else:
                is_name = chinese or not word.islower() or not word.isalpha()
            if is_name:
                yield word


def _follows_another_name(word: str, text: str, source: str) -> bool:
    """A capital that opens a sentence proves nothing, unless the source has some other name in that very place."""
    names = re.findall(rf"\b([A-Z][a-z]+)\W{{1,2}}{re.escape(word)}\b", source)
    return any(stems(name.lower()) and name.lower() not in text.lower() for name in names)


def _new_chinese_names(text: str, source: str) -> Iterator[str]:
    """Chinese has no capitals. A surname gives a name away, as does a word in the place of the source's own."""
    yield from (surname for surname in _HAN_NAME.findall(text) if surname not in source)
    replaced = {cue for cue, name in _HAN_NAMING.findall(source) if name not in text}
    yield from (name for cue, name in _HAN_NAMING.findall(text) if cue in replaced and name not in source)


def _flips(text: str, source: str) -> bool:
    ours, theirs = polarity(text), polarity(source)
    dropped = (ours.affirmed - ours.denied) & (theirs.denied - theirs.affirmed - theirs.unclear)
    added = (ours.denied - ours.affirmed) & (theirs.affirmed - theirs.denied - theirs.unclear)
    return bool(dropped or added)
