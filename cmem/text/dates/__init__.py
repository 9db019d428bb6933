"""The days that a text speaks of, in Chinese or English. A date that cannot be known is left out, never guessed."""

import re
from collections.abc import Iterator
from datetime import date, datetime

import msgspec

from cmem.text.dates import chinese, english
from cmem.text.dates.periods import Anchor, Direction, Period, Resolver
from cmem.text.folding import folded
from cmem.text.patterns import compiled_ascii

__all__ = ["DateMention", "find_dates", "has_time_word"]

_CUE = f"(?i){english.CUE}|{chinese.CUE}"
_VAGUE = (
    r"\b(?:ago|recently|lately|soon|earlier|later|spring|summer|autumn|winter|christmas|easter|noon|midnight|o'clock)\b"
    r"|\d ?[ap]m\b|\d:\d\d|最近|刚才|以前|之前|[早晚]上|[上中下]午|[春夏秋冬聊半几每两]天|\d ?点"
    r"|[两三四五六七八九十]点|春节|国庆|中秋|元旦|[寒暑]假"
    r"|\b(?:days|weeks?|weekends?|months?|years?|(?:mon|tues|wednes|thurs|fri|satur|sun)days)\b"
)
# Such sentences are in the past tense, yet their dates lie ahead.
_ARRANGED = (
    r"\b(?:pushed|postponed|rescheduled|delayed|slipped)\b|[改推挪延定][迟期]?[到至在成]了?$"
    r"|\b(?:mov|chang|shift|set|plann|schedul|book)\w*(?: \w+){0,4} (?:to|from|for) (?:the )?$"
)
_LOOKS_AHEAD = r"(?:\b(?:by|until|till|to|for)(?: the)? |[到至])$"
_FUTURE = (
    r"\b(?:will|shall|going to|gonna|plan(?:ning)? to|need to|have to|must|due|deadline|upcoming|remind)\b|'ll\b"
    r"|(?<![主重只不])要|打算|计划|准备|将|截止|提醒|记得|[约定]了"
)
_PAST = (
    r"\b(?:was|were|did|had|went|got|met|saw|took|made|came|bought|left|ran|began|won|lost|said|told|gave|ate|flew"
    r"|spent|since|back in|(?<!is )(?<!'s )(?<!'m )(?<!am )(?<!are )[a-z]{2,14}[^e\W]ed)\b"
    r"|了|(?<![不通难超])过(?![去来年])"
)
_RANGE_LINK = r" ?(?:-|–|~|to|until|till|through|到|至) ?"
_MOVED = r"\b(?:mov|push|chang|shift|postpon|resched|slipp|delay)|[改推挪延]"
_REACH = 80


class DateMention(msgspec.Struct, frozen=True):
    """The span of a text that names the days from `first` to `last`, inclusive."""

    start: int
    end: int
    first: date
    last: date


def find_dates(text: str, said: datetime | None, *, prefer: Direction | None = None) -> list[DateMention]:
    """The dates and periods in `text`, as they read on the day it was `said`, in that time's own zone.

    Without `said`, only those that name their year are found. `prefer` settles which Friday or which March is
    meant; by default the tense of the words around it does. What recurs, such as "every Friday", is no date.
    """
    if not compiled_ascii(_CUE).search(text):
        return []
    plain, today = folded(text), said and said.date()
    mentions: list[DateMention] = []
    for found, resolve in _longest_matches(plain):
        start, end = found.span()
        if mentions and (last := _range_end(mentions[-1], found, resolve, today)):
            mentions[-1] = msgspec.structs.replace(mentions[-1], end=end, last=last)
        elif period := _resolved(found, resolve, Anchor(today, prefer or _direction(plain, start, end))):
            mentions.append(DateMention(start, end, *period))
    return mentions


def has_time_word(text: str) -> bool:
    """Whether the text says when something happens, even if too vaguely to name a day."""
    return bool(compiled_ascii(_VAGUE).search(folded(text)) or find_dates(text, datetime(2000, 1, 15)))


def _longest_matches(plain: str) -> Iterator[tuple[re.Match[str], Resolver]]:
    forms = english.FORMS if plain.isascii() else chinese.FORMS + english.FORMS
    matches = [(found, resolve) for pattern, resolve in forms for found in compiled_ascii(pattern).finditer(plain)]
    read_to = 0
    for found, resolve in sorted(matches, key=lambda match: (match[0].start(), -match[0].end())):
        if found.start() >= read_to:
            read_to = found.end()
            yield found, resolve


def _resolved(found: re.Match[str], resolve: Resolver, anchor: Anchor) -> Period | None:
    try:
        return resolve(found, anchor)
    except (ValueError, OverflowError):  # No anchor, 30 February, or a day beyond the calendar.
        return None


def _range_end(opening: DateMention, found: re.Match[str], resolve: Resolver, today: date | None) -> date | None:
    """The last day of a range, if `found` closes one. "Moved from May to June" is two dates and no range."""
    plain, start = found.string, found.start()
    if not compiled_ascii(_RANGE_LINK).fullmatch(plain, opening.end, start):
        return None
    if compiled_ascii(_MOVED).search(plain, max(start - _REACH, 0), start):
        return None
    # "Tomorrow" is the same day whichever way one looks; "Friday" is the first one after the opening.
    behind, ahead = (_resolved(found, resolve, Anchor(today, direction)) for direction in ("past", "future"))
    is_fixed = ahead and ahead == behind and ahead.last >= opening.first
    closing = ahead if is_fixed else _resolved(found, resolve, Anchor(opening.first, "future"))
    return closing.last if closing and closing.last >= opening.first else None


def _direction(plain: str, start: int, end: int) -> Direction | None:
    before = compiled_ascii(r"[.!?。！？\n]").split(plain[max(start - _REACH, 0) : start])[-1]
    sentence = before + " " + compiled_ascii(r"[.!?。！？\n]").split(plain[end : end + _REACH])[0]
    if compiled_ascii(_ARRANGED).search(before) or compiled_ascii(_FUTURE).search(sentence):
        return "future"
    if compiled_ascii(_PAST).search(sentence):
        return "past"
    return "future" if compiled_ascii(_LOOKS_AHEAD).search(before) else None
