"""Times as logs spell them. Day and month are never guessed."""

import re
from datetime import UTC, date, datetime, tzinfo
from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cmem.errors import InputError
from cmem.readers.turn import BadRecord

DateOrder = Literal["dmy", "mdy", "ymd"]

_NUMERIC_DATE = re.compile(r"(\d{1,4}) ?[-/.年] ?(\d{1,2}) ?[-/.月] ?(\d{1,4})(?!\d)[日号.]?")
_CLOCK = re.compile(
    r"[T,\s]*+(?:(?:星期|周|週)\w\s*+)?(?P<before>[上下中]午|凌晨|清晨|早上|傍晚|晚上)?\s*+"
    r"(?P<hour>\d{1,2})(?:[:.：时時点點](?P<minute>\d\d)分?(?:[:.：]?(?P<second>\d\d)(?P<fraction>[.,]\d{1,9})?秒?)?)?"
    r"\s*+(?P<after>[ap]\.?\s?m\.?|[上下]午)?\s*+(?P<zone>.*)",
    re.IGNORECASE,
)
_OFFSET = re.compile(r"(?:UTC|GMT|Z)?\s?(?:([+-])(\d{1,2}):?(\d\d)?)?", re.IGNORECASE)
_EPOCH = re.compile(r"\d{9,19}(?:\.\d{1,9})?")
_NAMED_MONTH = re.compile("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
_NO_TIME = frozenset({"", "null", "none", "nan", "nat", "n/a", "na", "-", "\\n"})
_LONGEST_TIME = 80


class UndecidedOrderError(InputError):
    """A date whose day and month can be told apart only by the rest of its file, or by an option."""


def zone_named(name: str | tzinfo | None) -> tzinfo:
    """The zone that an IANA name or an offset means. Without one, UTC."""
    if not isinstance(name, str):
        return name or UTC
    try:
        return _offset(name) or ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"{name!r} is not a time zone. Use a name such as Asia/Shanghai, or +08:00.") from None


def read_time(value: object, order: DateOrder | None = None) -> datetime | None:
    """The time that a cell or field holds, with a zone only if it gives one."""
    try:
        if isinstance(value, str):
            return _from_text(value.strip(), order)
        if value is None or value != value:  # pandas marks a missing time with NaN or NaT
            return None
        if isinstance(value, date):
            return datetime.fromisoformat(value.isoformat())
        if isinstance(value, int | float):
            return _from_text(str(int(value)), order) if value < 1e8 and value == int(value) else _from_epoch(value)
    except UndecidedOrderError:
        raise
    except (ValueError, OverflowError, OSError):
        pass
    digits = isinstance(value, str | int | float) and re.fullmatch(r"[\d\s:/.,+TZE-]{1,40}", str(value))
    raise BadRecord(f"its time{f', {value},' if digits else ''} is not a date that cmem can read")


class Dates:
    """Reads one file's times, and learns from them whether it puts the day or the month first."""

    def __init__(self, order: DateOrder | None) -> None:
        self._order = order
        self._possible: set[DateOrder] = {"dmy", "mdy"}
        self._doubt: UndecidedOrderError | None = None
        self._short_dates: set[tuple[str, ...]] = set()

    def read(self, value: object) -> datetime | None:
        """A time that is in doubt is None for now: ask `settled` at the end of the file."""
        found = _NUMERIC_DATE.match(value.strip()) if isinstance(value, str) and not self._order else None
        if found and len(found[1]) < 4:
            # A date that is wrong either way round is a bad record, and no evidence.
            self._possible &= _readings(found).keys() - {"ymd"} or self._possible
            if len(found[3]) == 2 and "年" not in found[0]:
                self._short_dates.add(found.groups())
        try:
            return read_time(value, self._order)
        except UndecidedOrderError as doubt:
            self._doubt = self._doubt or doubt
            return None

    def settled(self) -> DateOrder | None:
        """The order to read the file again with, if any date was in doubt."""
        if _year_may_lead(self._short_dates):
            raise UndecidedOrderError(
                "its dates could have the day or the year first. Say which with --date-order dmy or ymd"
            )
        if self._doubt and len(self._possible) != 1:
            raise self._doubt
        return next(iter(self._possible)) if self._doubt else None


def _year_may_lead(dates: set[tuple[str, ...]]) -> bool:
    """26/03/02 and 26/03/09 are more likely a week apart than seven years: a log has more days in it than years."""
    firsts, lasts = {int(first) for first, _, _ in dates}, {int(last) for _, _, last in dates}
    return len(lasts) > len(firsts) and min(firsts) > 12


def _from_text(text: str, order: DateOrder | None) -> datetime | None:
    if _EPOCH.fullmatch(text):
        compact = len(text) == 14 and text.startswith("20")
        return datetime.fromisoformat(f"{text[:8]}T{text[8:]}") if compact else _from_epoch(float(text))
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        if text.lower() in _NO_TIME:
            return None
        if len(text) > _LONGEST_TIME:
            raise
    if found := _NUMERIC_DATE.match(text):
        return _at_clock(_day(found, order), text[found.end() :])
    return _from_words(text)


def _from_epoch(number: float) -> datetime:
    """Seconds, milliseconds, microseconds or nanoseconds, told apart by size."""
    if not 1e8 <= number < 1e19:
        raise ValueError(number)
    while number >= 1e11:
        number /= 1000
    return datetime.fromtimestamp(number, UTC)


def _readings(found: re.Match[str], order: DateOrder | None = None) -> dict[DateOrder, date]:
    first, second, third = found.groups()
    orders: tuple[DateOrder, ...] = ("dmy", "mdy")
    if len(first) == 4 or len(third) == 1 or "年" in found[0]:
        orders = ("ymd",)
    elif order:
        orders = (order,)
    readings = {}
    for candidate in orders:
        parts = dict(zip(candidate, (first, second, third), strict=True))
        year = int(parts["y"])
        if len(parts["y"]) == 2:
            year += 2000 if year < 70 else 1900
        try:
            readings[candidate] = date(year, int(parts["m"]), int(parts["d"]))
        except ValueError:
            continue
    return readings


def _day(found: re.Match[str], order: DateOrder | None) -> date:
    days = set(_readings(found, order).values())
    if len(days) > 1:
        raise UndecidedOrderError(
            f"the date {found[0]} could have the day or the month first. Say which with --date-order dmy or mdy"
        )
    if not days:
        raise ValueError(found[0])
    return days.pop()


def _at_clock(day: date, text: str) -> datetime:
    if not text:
        return datetime(day.year, day.month, day.day)
    clock = _CLOCK.fullmatch(text)
    if not clock or (clock["zone"] and not _offset(clock["zone"])):
        raise ValueError(text)
    hour = _hour(int(clock["hour"]), (clock["before"] or clock["after"] or "").lower())
    micro = int((clock["fraction"] or ".")[1:7].ljust(6, "0"))
    minute, second = int(clock["minute"] or 0), int(clock["second"] or 0)
    return datetime(day.year, day.month, day.day, hour, minute, second, micro, _offset(clock["zone"]))


def _hour(hour: int, marker: str) -> int:
    if not marker or hour > 12 or (marker == "中午" and hour >= 11):
        return hour
    afternoon = marker.startswith(("p", "下", "中", "傍")) or (marker == "晚上" and hour < 12)
    return hour % 12 + 12 * afternoon


def _offset(text: str) -> tzinfo | None:
    if not text or not (found := _OFFSET.fullmatch(text)):
        return None
    sign, hours, minutes = found.groups()
    return datetime.strptime(f"{sign}{hours:0>2}{minutes or '00'}", "%z").tzinfo if sign else UTC


def _from_words(text: str) -> datetime:
    """A date with its month spelled out. The parser would fill in a missing day or year, so it is asked twice."""
    from dateutil.parser import parse

    if not _NAMED_MONTH.search(text):
        raise ValueError(text)
    # dateutil reads GMT+8 as POSIX does, eight hours behind.
    text = re.sub(r"(?:GMT|UTC)(?=[+-])| \([A-Za-z ]+\)$", "", text)
    first, second = (
        parse(text, default=datetime(year, year - 1999, year - 1999), tzinfos=_named) for year in (2000, 2004)
    )
    if first != second:
        raise ValueError(text)
    return first


def _named(name: str | None, offset: int | None) -> int | None:
    """An abbreviation such as CST means several zones."""
    if name and offset is None:
        raise ValueError(name)
    return offset
