"""A candidate line of a summary, and what two of them are compared by."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from cmem.records import Citation, Fact, Point, Section
from cmem.text.dates import find_dates
from cmem.text.folding import folded
from cmem.text.language import HAN
from cmem.text.numbers import find_numbers
from cmem.text.terms import stems

_CONTENT_CHARACTER = re.compile(f"(?![的了吧呢啊呀吗嘛嗯哦我你咱们这那就也还都又把个是得先再])[{HAN}]")

ANY_DAY = datetime(2000, 1, 12)
"""Which day "Friday" is does not matter to a comparison, so long as both sides count from the same one."""


def tokens(plain: str) -> frozenset[str]:
    """The stems and meaningful Chinese characters of folded text."""
    return frozenset(stems(plain) + ([] if plain.isascii() else _CONTENT_CHARACTER.findall(plain)))


@dataclass(eq=False)
class Statement:
    """Something said that a summary might keep. Most are never compared, so their features are found on demand."""

    section: Section
    text: str
    citations: tuple[Citation, ...]
    weight: float
    turn: int
    """The place of its message among those being summarised."""
    asserted: bool = True
    revises: bool = False
    """It sounds like a change to something said before."""
    facts: Sequence[Fact] = ()
    about: str = ""
    """The opening words of what it overturned, if it names no subject itself."""

    def point(self) -> Point:
        return Point(self.section, f"{self.about}… {self.text}" if self.about else self.text, self.citations)

    @cached_property
    def plain(self) -> str:
        return folded(" ".join(citation.quote for citation in self.citations))

    @cached_property
    def tokens(self) -> frozenset[str]:
        return tokens(self.plain)

    @cached_property
    def values(self) -> list[tuple[int, str, object]]:
        """Each date and number: where it starts, which of the two it is, and its value."""
        dates = find_dates(self.plain, ANY_DAY, prefer="future")
        numbers = [n for n in find_numbers(self.plain) if not any(d.start <= n.start < d.end for d in dates)]
        return [(d.start, "date", (d.first, d.last)) for d in dates] + [(n.start, "number", n.value) for n in numbers]

    def values_of(self, sort: str) -> set[object]:
        return {value for _, its_sort, value in self.values if its_sort == sort}
