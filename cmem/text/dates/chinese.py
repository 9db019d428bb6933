"""The ways that Chinese names a day or a period."""

import re

from cmem.text.dates.periods import Anchor, Form, Part, Period, Unit, count, in_month, months, no_date, part_of
from cmem.text.language import HAN
from cmem.text.numbers import COUNT

_STEPS = {
    word: steps
    for steps, words in {
        -3: "大前",
        -2: "前 上上",
        -1: "昨 去 上",
        0: "今 这 本",
        1: "明 下",
        2: "后 下下",
        3: "大后",
    }.items()
    for word in words.split()
}
_UNITS: dict[str, Unit] = {
    **dict.fromkeys(("周", "星期", "礼拜"), "week"),
    "天": "day",
    "月": "month",
    "季度": "quarter",
    "年": "year",
}
_PARTS: dict[str, Part] = {
    **dict.fromkeys(("初", "上旬"), "early"),
    **dict.fromkeys(("中", "中旬"), "middle"),
    **dict.fromkeys(("底", "末", "下旬"), "late"),
    "上半年": "first half",
    "下半年": "second half",
}

_NUMBER = r"(?:\d\d?|[二三]?十[一二三四五六七八九]?|[一二三四五六七八九])"
_NOT_IN_NUMBER = r"(?<![\d.一二两三四五六七八九十百第])"
_YEAR = r"(?:(?P<year>(?:19|20)\d\d|[一二][九零〇][零〇一二三四五六七八九]{2}) ?|(?P<which_year>[前去今明后]))年"
# 马上, 晚上 and 一下 end in characters that would otherwise say "last" and "next".
_WHICH = r"(?P<which>上上|下下|(?<![马晚早加网线路])上|(?<![一线剩])下|这|(?<![基成版日])本)一?个?"
_WEEK = "(?:周|星期|礼拜)"
_PART = "(?P<part>[上中下]旬|[初底末]|中(?![国文心午奖]))"
_NOT_A_DAY = "(?![线楼房床位门馆院厅机车店桌口码球电选文])"
_DAYS = rf"(?P<day>{_NUMBER})(?: ?[日号]?[到至~-](?P<last_day>{_NUMBER}))? ?(?:[日号]{_NOT_A_DAY}|(?![\w%.{HAN}]))"
_UNIT = "(?P<unit>天|周|星期|礼拜|(?<=个)月|季度|年)"
_COUNT = rf"{_NOT_IN_NUMBER}(?P<count>{COUNT}) ?个?"

CUE = "[天日号號周週月年]|星期|[礼禮]拜|季度|[今昨明前][晚早夜儿兒]"
"""Every Chinese date holds one of these."""


def _year(found: re.Match[str], anchor: Anchor) -> int | None:
    if which := found["which_year"]:
        return anchor.today.year + _STEPS[which]
    return count(found["year"]) if found["year"] else None


def _within(found: re.Match[str], year: int, month: int) -> Period:
    day, last_day = (count(found[name]) if found[name] else None for name in ("day", "last_day"))
    return part_of(in_month(year, month, day, last_day), _PARTS.get(found["part"]))


def _month(found: re.Match[str], anchor: Anchor) -> Period:
    return anchor.yearly(_year(found, anchor), lambda year: _within(found, year, count(found["month"])))


def _relative_month(found: re.Match[str], anchor: Anchor) -> Period:
    first = anchor.relative("month", _STEPS[found["which"]]).first
    return _within(found, first.year, first.month)


def _whole_year(found: re.Match[str], anchor: Anchor) -> Period:
    part = _PARTS.get(found["part"] or found["half"])
    return anchor.yearly(_year(found, anchor), lambda year: part_of(months(year, 1, 12), part))


def _part_of_present(found: re.Match[str], anchor: Anchor) -> Period:
    """月底 and 年初 are of this month and year, unless the speech looks the other way."""
    unit, part = _UNITS[found[1] or "年"], _PARTS[found["part"] or found[0]]
    return anchor.closest(
        lambda step: part_of(anchor.relative(unit, step), part), (0, -1, 1) if anchor.direction else [0]
    )


def _quarter(found: re.Match[str], anchor: Anchor) -> Period:
    first_month = count(found["number"] or found["digit"]) * 3 - 2
    return anchor.yearly(_year(found, anchor), lambda year: months(year, first_month, 3))


def _weekday(found: re.Match[str], anchor: Anchor) -> Period:
    def in_week(weeks: int) -> Period:
        if found["day"] == "末":
            return anchor.relative("weekend", weeks)
        return anchor.weekday(6 if found["day"] in "日天" else count(found["day"]) - 1, weeks)

    if found["which"]:
        return in_week(_STEPS[found["which"]])
    return Anchor(anchor.said, anchor.direction or "future").closest(in_week)


def _away(found: re.Match[str], anchor: Anchor) -> Period:
    unit, steps = _UNITS[found["unit"]], count(found["count"])
    if found["way"] == "内":
        return anchor.stretch(unit, steps)
    if found["way"] == "后" and anchor.direction == "past":  # 三天后就好了 counts from the story, not from today.
        return no_date(found, anchor)
    return anchor.relative(unit, steps if found["way"] == "后" else -steps)


def _stretch(found: re.Match[str], anchor: Anchor) -> Period:
    return anchor.stretch(_UNITS[found["unit"]], count(found["count"]) * (1 if found["ahead"] else -1))


FORMS: list[Form] = [
    (rf"每逢?隔?个?(?:{_WEEK}的?(?:[、和到至]?{_WEEK}?[一二三四五六日天末1-7]){{1,7}}"
     rf"|年的?{_NUMBER}月(?:{_NUMBER}[日号])?|月的?(?:{_NUMBER}[日号]|{_PART})|年[初中底末])", no_date),
    (rf"(?:农历|阴历){_NUMBER}月(?:初?{_NUMBER}[日号]?)?|{_NUMBER}月初{_NUMBER}(?![个天点])", no_date),
    (rf"(?:{_YEAR}的? ?)?{_NOT_IN_NUMBER}(?P<month>{_NUMBER}) ?月份?(?: ?{_DAYS}|{_PART})?", _month),
    (rf"{_WHICH}月(?:的?{_DAYS}|{_PART})?", _relative_month),
    (rf"(?<![以之目提然最过]){_YEAR}(?![代级前后龄轻纪])(?:年?{_PART}|(?P<half>[上下]半年))?", _whole_year),
    (rf"(?<![\d个一两半多几])(?:([月年]){_PART}(?![一二三四五六七八九十])|[上下]半年)", _part_of_present),
    (rf"(?:{_YEAR} ?)?(?:第?(?P<number>[一二三四1-4])季度|(?<![a-z])q(?P<digit>[1-4])(?![a-z\d]))", _quarter),
    (r"(?<![以之目提然最说证聪如])(大?[前后](?=天)|[昨今明]|前(?=晚))(?:天(?![性真])|[日晚早夜儿])",
     lambda found, anchor: anchor.relative("day", _STEPS[found[1]])),
    (rf"(?:{_WHICH}(?:{_WEEK}的?(?={_WEEK}))?|(?<![\d一两几每个])){_WEEK}(?P<day>[一二三四五六日天末1-7])"
     r"(?![次遍趟岁直起共般定些样气]|个(?!人)|\d(?![点:]))", _weekday),
    (rf"{_WHICH}(?P<unit>{_WEEK}|季度)(?![期围边年岁])",
     lambda found, anchor: anchor.relative(_UNITS[found["unit"]], _STEPS[found["which"]])),
    (rf"{_COUNT}{_UNIT}[以之]?(?P<way>[前后内])", _away),
    (rf"(?:过去|最近|近|(?P<ahead>未来|接下来))的?{_COUNT}{_UNIT}", _stretch),
    (rf"{_NOT_IN_NUMBER}(?<![a-z路街巷弄道楼栋])({_NUMBER}) ?号{_NOT_A_DAY}",
     lambda found, anchor: anchor.day_of_month(count(found[1]))),
]  # fmt: skip
