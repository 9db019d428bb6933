"""The ways that English names a day or a period."""

import re
from datetime import timedelta
from typing import cast

from cmem.text.dates.periods import (
    Anchor,
    Form,
    NoSuchDateError,
    Part,
    Period,
    Unit,
    count,
    in_month,
    months,
    no_date,
    part_of,
    period_of,
    shifted,
)
from cmem.text.numbers import COUNT

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_STEPS = {"last": -1, "past": -1, "previous": -1, "this": 0, "the": 0, "next": 1, "coming": 1}
_PARTS: dict[str, Part] = {
    **dict.fromkeys(("early", "start", "beginning"), "early"),
    **dict.fromkeys(("mid", "middle"), "middle"),
    **dict.fromkeys(("late", "end"), "late"),
    "first half": "first half",
    "second half": "second half",
}

_FULL_MONTH = "january|february|march|april|may|june|july|august|september|october|november|december"
_ANY_MONTH = rf"{_FULL_MONTH}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec"
_MONTH = rf"(?P<month>{_ANY_MONTH})\b"
_FULL_WEEKDAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_WEEKDAY = rf"(?P<weekday>{_FULL_WEEKDAY}|(?:(?<=last )|(?<=next )|(?<=by )|(?<=on ))(?:mon|tues?|wed|thu(?:rs?)?|fri))"
_ORDINAL = r"(?:st|nd|rd|th)"
_DAYS = rf"(?P<day>\d\d?){_ORDINAL}?(?: ?(?:-|–|to) ?(?P<last_day>\d\d?){_ORDINAL}?(?! ?[ap]m))?"
_YEAR = r"(?:,? (?:of )?(?:(?P<year>(?:19|20)\d\d)|(?P<which_year>last|this|next) year)\b)?"
_PART = r"(?:(?P<part>early|mid|late|start|beginning|middle|end|(?:first|second) half)(?: of| in)?[- ])?"
_UNIT = r"(?P<unit>day|weekend|week|month|quarter|year)"
_COUNT = rf"(?P<count>{COUNT}|an?|a couple(?: of)?)"
_NAMED_WEEKDAY = rf"(?:{_FULL_WEEKDAY},? (?:the )?)?"

CUE = (
    rf"\b(?:{_ANY_MONTH}|mon|tues?|wed|thu(?:rs?)?|fri|[a-z]{{0,9}}days?|tomorrow|tonight|night|morning|afternoon"
    rf"|evening|week(?:end)?s?|months?|quarter|years?|q[1-4]|\d\d?{_ORDINAL})\b|(?:19|20)\d\d"
)
"""Every English date holds one of these."""

# These are also verbs and people's names, so they need a word before them that points to a time.
_DOUBTFUL_MONTH = re.compile("march|april|may|june|august|[a-z]{3,4}(?<!july)")
_POINTS_TO_TIME = re.compile(
    r"\b(?:in|by|since|until|till|during|before|around|through|due|between|(?:looking|aiming) at"
    r"|(?:mov|push|postpon|delay|slipp|schedul|plann|book|aim|set|shift|back|forward)\w*(?: \w+){0,3} (?:to|for|from)"
    rf"|(?:{_ANY_MONTH}) (?:to|and|or)|(?:deadline|launch|date|birthday|wedding|exam) is(?: now)?) $"
)


def _year(found: re.Match[str], anchor: Anchor) -> int | None:
    if which := found["which_year"]:
        return anchor.today.year + _STEPS[which]
    return int(found["year"]) if found["year"] else None


def _calendar_day(found: re.Match[str], anchor: Anchor) -> Period:
    month, last_day = _MONTHS.index(found["month"][:3]) + 1, int(found["last_day"] or 0)
    return anchor.yearly(_year(found, anchor), lambda year: in_month(year, month, int(found["day"]), last_day))


def _month(found: re.Match[str], anchor: Anchor) -> Period:
    month, year, which = _MONTHS.index(found["month"][:3]) + 1, _year(found, anchor), found["which"]
    qualified = year or found["part"] or (which and (which, found["month"]) != ("this", "may"))
    pointed_to = _POINTS_TO_TIME.search(found.string, max(found.start() - 60, 0), found.start())
    opens_range = re.match(rf" (?:to|until|through) (?:{_ANY_MONTH})\b", found.string[found.end() : found.end() + 20])
    if _DOUBTFUL_MONTH.fullmatch(found["month"]) and not (qualified or pointed_to or opens_range):
        raise NoSuchDateError
    if step := _STEPS.get(which):
        year = anchor.today.year + (step if (month - anchor.today.month) * step <= 0 else 0)
    return anchor.yearly(year, lambda year: part_of(months(year, month), _PARTS.get(found["part"])))


def _quarter(found: re.Match[str], anchor: Anchor) -> Period:
    number = int(found["digit"] or ("first", "second", "third", "fourth").index(found["ordinal"]) + 1)
    part = _PARTS.get(found["part"])
    return anchor.yearly(_year(found, anchor), lambda year: part_of(months(year, number * 3 - 2, 3), part))


def _whole_year(found: re.Match[str], anchor: Anchor) -> Period:
    return part_of(months(int(found["year"]), 1, 12), _PARTS.get(found.groupdict().get("part") or ""))


def _near_day(found: re.Match[str], anchor: Anchor) -> Period:
    steps = {"yesterday": -1, "last night": -1, "tomorrow": 1}.get(found["name"], 0)
    return anchor.relative("day", steps * 2 if found["further"] else steps)


def _weekday(found: re.Match[str], anchor: Anchor) -> Period:
    number = _WEEKDAYS.index(found["weekday"][:3])
    if week := found["week"] or found["week_after"]:
        return anchor.weekday(number, _STEPS[week])
    if found["which"] in ("last", "past"):
        return anchor.weekday(number, 0 if number < anchor.today.weekday() else -1)
    if found["which"] == "next":
        return anchor.weekday(number, 1)
    direction = "future" if found["which"] == "coming" else anchor.direction or "future"
    return Anchor(anchor.said, direction).closest(lambda weeks: anchor.weekday(number, weeks))


def _named_period(found: re.Match[str], anchor: Anchor) -> Period:
    unit, steps = cast(Unit, found["unit"]), _STEPS[found["which"]]
    if found["which"] == "the" and not found["part"]:
        raise NoSuchDateError
    if unit == "weekend" and found["which"] in ("this", "coming"):
        return _weekend(found, anchor)
    if unit != "weekend" and found["rolling"] and not found["part"]:
        return anchor.stretch(unit, steps)
    return part_of(anchor.relative(unit, steps), _PARTS.get(found["part"]))


def _weekend(found: re.Match[str], anchor: Anchor) -> Period:
    return Anchor(anchor.said, anchor.direction or "future").closest(lambda step: anchor.relative("weekend", step))


def _steps(found: re.Match[str]) -> int:
    return 2 if "couple" in found["count"] else 1 if found["count"] in ("a", "an") else count(found["count"])


def _ago(found: re.Match[str], anchor: Anchor) -> Period:
    return anchor.relative(cast(Unit, found["unit"]), -_steps(found))


def _ahead(found: re.Match[str], anchor: Anchor) -> Period:
    if anchor.direction == "past" and found[0].startswith("in "):  # "I read it in two days"
        raise NoSuchDateError
    return anchor.relative(cast(Unit, found["unit"]), _steps(found))


def _stretch(found: re.Match[str], anchor: Anchor) -> Period:
    return anchor.stretch(cast(Unit, found["unit"]), _steps(found) * _STEPS.get(found["which"], 1))


def _week_from_day(found: re.Match[str], anchor: Anchor) -> Period:
    start = anchor.today + timedelta(found["name"] == "tomorrow")
    return period_of("day", shifted(start, "week", _steps(found)))


def _slashed(found: re.Match[str], anchor: Anchor) -> Period:
    """5/8/2023 is May to some and August to others, so it is read only where one reading is possible."""
    month, day = sorted([int(found[1]), int(found[3])])
    if month != day <= 12:
        raise NoSuchDateError
    return in_month(int(found[4]), month, day)


FORMS: list[Form] = [
    (rf"\b(?:every|each)(?: other| single| \w+{_ORDINAL})? (?:{_ANY_MONTH}|{_FULL_WEEKDAY}|\d\d?{_ORDINAL})\b"
     rf"(?: \d\d?{_ORDINAL}?\b|(?:,| and|, and| or) {_FULL_WEEKDAY}){{0,6}}", no_date),
    (rf"\b(?:{_FULL_WEEKDAY}|the \d\d?{_ORDINAL}) (?:(?:of )?(?:every|each) \w+|(?:morning|afternoon|evening|night)s)\b"
     r"|\b(?:every|each) (?:week|month|year) on (?:the )?\w+(?: \d\d?)?", no_date),
    (rf"\b(?:black|good|cyber) {_FULL_WEEKDAY}", no_date),
    (r"\b(?:my|our|his|her|their|your|its) (?:last|next) (?:night|week|weekend|month|year)\b"
     r"|\bthe (?:last|next) (?:night|week|weekend|month|quarter|year) of\b", no_date),
    (rf"\b{_NAMED_WEEKDAY}{_MONTH}\.? (?:the )?{_DAYS}\b(?![:%]|[.,]\d{{1,3}}\b){_YEAR}", _calendar_day),
    (rf"\b{_NAMED_WEEKDAY}(?<![:.$£€]){_DAYS}(?: of)? {_MONTH}(?! (?:be|have|not)\b){_YEAR}", _calendar_day),
    (rf"\b{_PART}(?:(?P<which>last|this|next) )?{_MONTH}(?!'s){_YEAR}", _month),
    (rf"\b{_PART}(?:q(?P<digit>[1-4])|(?:the )?(?P<ordinal>first|second|third|fourth) quarter)\b{_YEAR}", _quarter),
    (r"(?:(?<=\bin )|(?<=\bsince )|(?<=\buntil )|(?<=\bduring ))(?P<year>(?:19|20)\d\d)\b(?![-/.]\d)", _whole_year),
    (rf"\b(?=[a-z]){_PART}(?P<year>(?:19|20)\d\d)\b", _whole_year),
    (r"\b(?P<further>(?:the )?day (?:before|after) )?"
     r"(?P<name>yesterday|last night|today|tonight|this (?:morning|afternoon|evening)|tomorrow)\b", _near_day),
    (rf"\b(?:(?P<week>last|this|next) week,? (?:on )?|(?:this )?(?P<which>last|past|this|next|coming) )?{_WEEKDAY}\b"
     r"(?: (?:of )?(?P<week_after>last|this|next) week\b)?", _weekday),
    (rf"\b{_PART}(?:(?P<rolling>the )|this )?(?P<which>last|past|previous|this|next|coming|the) (?!day){_UNIT}\b",
     _named_period),
    (r"\b(?:over|at|on|for|during) the weekend\b", _weekend),
    (r"\b(?:the )?(?P<unit>week|month|year) (?:before last|(?P<on>after next))\b",
     lambda found, anchor: anchor.relative(cast(Unit, found["unit"]), 2 if found["on"] else -2)),
    (rf"\b{_COUNT} {_UNIT}s? ago\b", _ago),
    (rf"\bin {_COUNT} {_UNIT}s?\b(?<!in a day)(?<!in one day)", _ahead),
    (rf"\b{_COUNT} {_UNIT}s? from now\b", _ahead),
    (rf"\b{_COUNT} weeks? from (?P<name>today|tomorrow)\b", _week_from_day),
    (rf"\b(?P<which>last|past|next|coming|within) {_COUNT} {_UNIT}s?\b(?! of)", _stretch),
    (rf"(?:(?<=\bon )|(?<=\bby )|(?<=\bto )|(?<=\bis )|(?<=\bfor )|(?<=\buntil )|(?<=\bdue ))the (\d\d?){_ORDINAL}\b"
     r"(?! (?!at|and|but|so|to|now|instead|for|in|with|then|because)\w)",
     lambda found, anchor: anchor.day_of_month(int(found[1]))),
    (r"(?<![\d./-])(\d\d?)([/.-])(\d\d?)\2((?:19|20)\d\d)(?!\d)", _slashed),
    (r"(?<![\d./-])((?:19|20)\d\d)([/.-])(\d\d?)\2(\d\d?)(?!\.?\d)",
     lambda found, anchor: in_month(int(found[1]), int(found[3]), int(found[4]))),
]  # fmt: skip
