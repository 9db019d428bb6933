"""Numbers as people write them. 五千, 5k, 5,000 and "five thousand" are one value."""

import re
from decimal import Decimal
from functools import cache

import msgspec

from cmem.text.folding import folded

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: value * 10 for value, word in enumerate(_TENS.split(), 2)
}
_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"〇": 0, "两": 2}
_SCALES = {
    scale: size
    for size, scales in {
        10: "十",
        12: "dozen",
        100: "百 hundred",
        10**3: "千 thousand k grand",
        10**4: "万 w",
        10**6: "million m",
        10**8: "亿",
        10**9: "billion bn",
    }.items()
    for scale in scales.split()
}
_UNITS = {
    spelling: unit
    for unit, spellings in {
        "CNY": "¥ 元 块 块钱 人民币 yuan rmb cny",
        "USD": "$ 美元 美金 dollar dollars bucks usd",
        "EUR": "€ 欧元 euro euros eur",
        "GBP": "£ 英镑 quid gbp",
        "pound": "pound pounds lb lbs 磅",
        "%": "% percent 百分之",
        "second": "秒 second seconds sec",
        "minute": "分钟 minute minutes min mins",
        "hour": "小时 个小时 hour hours hr hrs",
        "day": "天 day days",
        "week": "周 星期 个星期 个礼拜 week weeks",
        "month": "个月 month months",
        "year": "年 岁 year years",
        "kg": "公斤 千克 kg kilo kilos",
        "km": "公里 千米 km",
        "mile": "英里 mile miles",
        **{unit: unit for unit in ("ms", "mb", "gb", "tb", "mg", "ml", "cm", "mm", *"斤克米度台个位人只件次张本条")},
    }.items()
    for spelling in spellings.split()
}

_WORD = "|".join(sorted(_WORDS, key=len, reverse=True))
_BIG_WORD = "hundred|thousand|million|billion|dozen|grand"
_BELOW_HUNDRED = rf"(?:(?:{_TENS.replace(' ', '|')})[- ](?:{'|'.join(_SMALL.split()[1:10])})|{_WORD})\b"
_SPELLED = (
    rf"\b(?:(?:{_BELOW_HUNDRED}|a(?! grand))(?: (?:{_BIG_WORD})\b){{1,2}}"
    rf"(?: (?:and )?{_BELOW_HUNDRED}(?: (?:{_BIG_WORD})\b){{0,2}}){{0,4}}|{_BELOW_HUNDRED})"
)
_FIGURES = r"(?:\d{1,3}(?:,\d{3}){1,6}(?!\d)|\d{1,24})(?:\.\d{1,12})?"
_HAN_NUMERAL = "[一二两三四五六七八九十][零〇一二两三四五六七八九十百千万亿]{0,20}"
COUNT = rf"(?:\d{{1,3}}|{_BELOW_HUNDRED}|[一二两三四五六七八九十]{{1,3}})"
"""A pattern for a small whole number, which `value_of` reads."""

_TOKEN = re.compile(r"[\d.]+|[a-z]+|[^\x00-\x7f]")
# One Chinese digit is a number only when it counts something: 三月 and 两套, but not 一起, 十分 or 四川.
_COUNTED = re.compile("[月日号套家辆份名层楼间杯瓶页章倍折口门节部把双种项场轮遍片粒盒箱]|(?<![一])点")
_NOT_A_COUNT = re.compile("[每这那哪同另上下前后唯统万周期拜]")
_PRONOUN_BEFORE = re.compile(r"\b(?:the|this|that|which|no|any|some|every|each|another|an?|my|your)(?: \w+)? $")
_PRONOUN_AFTER = re.compile(r"(?! \w)| (?:of|another|is|was|that|i|you|can|with|for|to|in|and)\b")


class NumberMention(msgspec.Struct, frozen=True):
    """A number with its unit, which the span includes. Units that mean the same have one name, such as CNY."""

    start: int
    end: int
    value: Decimal
    unit: str | None


def find_numbers(text: str) -> list[NumberMention]:
    """The numbers in `text`. Digits that are part of a name (K8s) and idioms (一起, "the red one") are none."""
    plain = folded(text)
    mentions = []
    for found in _pattern().finditer(plain):
        if not _is_idiom(found) and (value := value_of(found["number"])) is not None:
            unit = _UNITS.get(found["before"] or found["after"])
            mentions.append(NumberMention(*found.span(), -value if found["minus"] else value, unit))
    return mentions


def value_of(numeral: str) -> Decimal | None:
    """The value of one folded numeral. A rough count such as 三四 ("three or four") has none."""
    whole, _, decimals = numeral.replace(",", "").partition("点")
    if decimals:
        digits = decimals.rstrip("万亿")
        return value_of(f"{value_of(whole)}.{_in_figures(digits)}{decimals[len(digits) :]}")
    if len(whole) > 2 and all(character in _DIGITS for character in whole):
        return Decimal(_in_figures(whole))
    if re.search("[一二两三四五六七八九]{2}", whole):
        return None
    return _sum([token for token in _TOKEN.findall(whole) if token not in ("a", "and")])


def _in_figures(digits: str) -> str:
    return "".join(str(_DIGITS[digit]) for digit in digits)


def _sum(tokens: list[str]) -> Decimal:
    parts: list[Decimal] = []
    for token in tokens:
        if scale := _SCALES.get(token):
            # A scale multiplies all that is smaller before it: 三百二十|万, "two hundred and five | thousand".
            smaller = [parts.pop() for _ in range(len(parts)) if parts[-1] < scale]
            parts.append(sum(smaller or [Decimal(1)], Decimal()) * scale)
        else:
            parts.append(Decimal(_WORDS.get(token, _DIGITS.get(token, token))))
    # Speech drops the last scale: 三千五 is 3,500.
    if len(tokens) > 2 and tokens[-2] in "百千万亿" and len(tokens[-1]) == 1 and tokens[-1] not in _SCALES:
        parts[-1] *= _SCALES[tokens[-2]] // 10
    total = sum(parts, Decimal())
    return total.to_integral_value() if total == total.to_integral_value() else total


def _is_idiom(found: re.Match[str]) -> bool:
    numeral, text, (start, end) = found["number"], found.string, found.span("number")
    if found["before"]:
        return False
    if numeral == "one":
        pronoun = _PRONOUN_BEFORE.search(text, max(start - 24, 0), start) or _PRONOUN_AFTER.match(text, end)
        return bool(pronoun) and not found["after"]
    if len(numeral) > 1 or numeral.isdigit():
        return False
    return not (found["after"] or _COUNTED.match(text, end)) or bool(
        numeral == "一" and start and _NOT_A_COUNT.match(text, start - 1)
    )


@cache
def _pattern() -> re.Pattern[str]:
    units = "|".join(map(re.escape, sorted(_UNITS.keys() - {"百分之", *"¥$€£"}, key=len, reverse=True)))
    figures = (
        rf"(?<![a-z\d_])(?<!\d\.){_FIGURES}(?!\.?\d)"
        rf"(?: ?(?:[百千]?[万亿]|千(?![克米])|百)(?:\d[千百]|[1-9](?![\d.个天年月]))?| (?:{_BIG_WORD})\b"
        r"|(?:k|w|bn)(?![a-z\d])|(?(before)m\b|(?!)))?"
    )
    han = rf"{_HAN_NUMERAL}(?:点[零一二三四五六七八九]{{1,4}}(?![十刻])[万亿]?)?(?<!千(?=[克米]))"
    return re.compile(
        rf"(?:(?<![^\s(])(?P<minus>-)(?=\d))?(?P<before>[¥$€£]|百分之)?(?P<number>{figures}|{han}|{_SPELLED})"
        rf"(?:[- ]?(?P<after>{units})(?!(?<=[a-z])[a-z]))?"
    )
