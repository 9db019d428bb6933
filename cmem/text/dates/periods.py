"""Calendar arithmetic that both languages share. Weeks start on Monday."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, timedelta
from typing import Literal, NamedTuple

from cmem.text.numbers import value_of

Direction = Literal["past", "future"]
Unit = Literal["day", "week", "weekend", "month", "quarter", "year"]
Part = Literal["early", "middle", "late", "first half", "second half"]

_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}


class Period(NamedTuple):
    """Days from `first` to `last`, inclusive."""

    first: date
    last: date


class NoSuchDateError(ValueError):
    """The words name no day that can be known."""


class Anchor(NamedTuple):
    """The day on which something was said, if it is known, and which way the speaker was looking."""

    said: date | None
    direction: Direction | None

    @property
    def today(self) -> date:
        if self.said is None:
            raise NoSuchDateError
        return self.said

    def relative(self, unit: Unit, steps: int) -> Period:
        """The day, week, month or the like that lies `steps` from the present one."""
        return period_of(unit, shifted(self.today, unit, steps))

    def weekday(self, number: int, weeks: int) -> Period:
        """A day of the week that lies `weeks` from the present one. Monday is 0."""
        return period_of("day", self.relative("week", weeks).first + timedelta(number))

    def stretch(self, unit: Unit, steps: int) -> Period:
        """From today to `steps` units before or after it."""
        return Period(*sorted([self.today, shifted(self.today, unit, steps)]))

    def closest(self, candidate: Callable[[int], Period], steps: Iterable[int] = (0, -1, 1)) -> Period:
        """Of a period that recurs, the nearest in the direction of the speech. `candidate(0)` is the present one."""
        today, periods = self.today, []
        for step in steps:
            with suppress(ValueError):  # Not every month has a 31st.
                periods.append(candidate(step))
        ahead = [period for period in periods if period.last >= today]
        behind = [period for period in periods if period.first <= today]
        allowed = {"future": ahead, "past": behind, None: periods}[self.direction]
        return min(allowed, key=lambda period: max(period.first - today, today - period.last))

    def yearly(self, year: int | None, in_year: Callable[[int], Period]) -> Period:
        """A period of the given year or, with none given, of the likeliest."""
        return in_year(year) if year else self.closest(lambda step: in_year(self.today.year + step))

    def day_of_month(self, day: int) -> Period:
        return self.closest(lambda step: period_of("day", self.relative("month", step).first.replace(day=day)))


Resolver = Callable[[re.Match[str], Anchor], Period]
Form = tuple[str, Resolver]
"""A pattern over folded text, and how to read what it matches."""


def no_date(found: re.Match[str], anchor: Anchor) -> Period:
    """For words that look like a date and are none, so that no shorter form reads a part of them."""
    raise NoSuchDateError


def count(numeral: str) -> int:
    if (value := value_of(numeral)) is None:
        raise NoSuchDateError
    return int(value)


def shifted(day: date, unit: Unit, steps: int) -> date:
    if unit not in _MONTHS_IN:
        return day + timedelta(steps if unit == "day" else 7 * steps)
    month = months(day.year, day.month + steps * _MONTHS_IN[unit])
    return month.first.replace(day=min(day.day, month.last.day))


def months(year: int, month: int, length: int = 1) -> Period:
    """Whole months, starting with one that may lie outside 1 to 12."""
    start, end = (divmod(year * 12 + month - 1 + offset, 12) for offset in (0, length))
    return Period(date(start[0], start[1] + 1, 1), date(end[0], end[1] + 1, 1) - timedelta(1))


def period_of(unit: Unit, day: date) -> Period:
    """The calendar period that holds `day`; for a weekend, that of its week."""
    if unit == "day":
        return Period(day, day)
    if length := _MONTHS_IN.get(unit):
        return months(day.year, day.month - (day.month - 1) % length, length)
    monday = day - timedelta(day.weekday())
    return Period(monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(6))


def in_month(year: int, month: int, day: int | None, last_day: int | None = None) -> Period:
    """A month, a day of it, or a run of its days."""
    first = date(year, month, 1 if day is None else day)
    if day is None:
        return period_of("month", first)
    return Period(first, first.replace(day=max(day, last_day or day)))


def part_of(period: Period, part: Part | None) -> Period:
    """A third or a half of a period. A month's thirds end on the 10th and the 20th, as 上旬 and 中旬 do."""
    if part is None:
        return period
    pieces, index = (2, int(part == "second half")) if "half" in part else (3, ("early", "middle", "late").index(part))
    days = (period.last - period.first).days + 1
    if days > 31:
        length = round(days / 30.5) // pieces
        return months(period.first.year, period.first.month + index * length, length) if length else period
    length = (30 if days >= 28 else days) // pieces
    if not length:
        return period
    first = period.first + timedelta(index * length)
    return Period(first, period.last if index == pieces - 1 else first + timedelta(length - 1))
