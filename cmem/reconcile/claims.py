"""What a fact claims, in a form that is the same however it was worded."""

import re
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from cmem.records import Fact
from cmem.text.folding import folded
from cmem.text.terms import UNSPACED, stems

Words = tuple[str, ...]

_TOKEN = re.compile(rf"[{UNSPACED}]|\d+(?:\.\d+)*|[^\W\d_{UNSPACED}]+[+#]*")
_FILLER = frozenset(["a", "an", "the", "my", "our", "some", "的", "了"])


class Claim(NamedTuple):
    """Facts with equal claims say the same thing. `days` tells one visit to the gym from the next."""

    entity: str
    attribute: str | None
    value: Words
    units: Words
    negated: bool
    days: tuple[date | None, date | None] | None

    @property
    def slot(self) -> tuple[str, str | None]:
        return self.entity, self.attribute


def claim_of(fact: Fact, entity: str) -> Claim:
    days = (fact.valid_from, fact.valid_until)
    if fact.attribute is None:
        # Of a whole sentence, only a repetition is sure to be a restatement.
        return Claim(entity, None, tuple(_TOKEN.findall(folded(fact.text))) or (fact.text,), (), fact.negated, days)
    is_event = fact.kind == "fact" and not fact.exclusive
    value, units = _plain(_with_dates_resolved(fact) if fact.valid_from else fact.value)
    return Claim(entity, folded(fact.attribute), value, units, fact.negated, days if is_event else None)


def _with_dates_resolved(fact: Fact) -> str:
    from cmem.text.dates import find_dates

    value = fact.value
    if not (mentions := find_dates(value, fact.time)):
        return value
    # The fact's own days were read with the whole quote in view, so they are the better reading.
    days = f"{fact.valid_from} {fact.valid_until}"
    return f"{value[: mentions[0].start]} {days} {value[mentions[-1].end :]}"


@lru_cache(maxsize=1 << 16)
def _plain(value: str) -> tuple[Words, Words]:
    """The stems, characters and numbers of a value, and the units of those numbers."""
    from cmem.text.numbers import find_numbers

    numbers, text = find_numbers(value), folded(value)
    for number in reversed(numbers):
        figures = f"{number.value.normalize():f}".replace("-", "minus ")
        text = f"{text[: number.start]} {figures} {text[number.end :]}"
    words = tuple(_stem(token) for token in _TOKEN.findall(text) if token not in _FILLER)
    return words or (value,), tuple(number.unit for number in numbers if number.unit)


def _stem(token: str) -> str:
    return next(iter(stems(token)), token) if token.isascii() and token.isalpha() else token
