from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cmem.text.numbers import find_numbers

SPELLINGS = {
    "5000": ["五千", "5k", "5K", "5,000", "five thousand", "5千", "５０００", "five grand"],
    "3500": ["三千五", "三千五百", "3千5", "3.5k", "thirty-five hundred", "three thousand five hundred"],
    "3005": ["三千零五", "three thousand and five"],
    "15000": ["1.5万", "一万五", "一萬五千", "1.5w", "一点五万"],
    "3200000": ["三百二十万", "3.2 million", "$3.2m"],
    "205000": ["two hundred and five thousand", "二十万五千"],
    "12": ["十二", "twelve", "a dozen"],
    "2023": ["二〇二三"],
    "-4.5": ["-4.5"],
}


@pytest.mark.parametrize(("value", "text"), [(value, text) for value, texts in SPELLINGS.items() for text in texts])
def test_spellings_of_one_value(value, text):
    assert [(found.value, found.start, found.end) for found in find_numbers(text)] == [(Decimal(value), 0, len(text))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("预算五千块", [(5000, "CNY")]),
        ("$40 or 35 euros", [(40, "USD"), (35, "EUR")]),
        ("部署在 3 台机器上，不用 K8s", [(3, "台")]),
        ("百分之五, 20%", [(5, "%"), (20, "%")]),
        ("三千克 and 5km", [(3, "kg"), (5, "km")]),
        ("one cat for two weeks", [(1, None), (2, "week")]),
        ("3-5 days", [(3, None), (5, "day")]),
    ],
)
def test_units(text, expected):
    assert [(found.value, found.unit) for found in find_numbers(text)] == expected


@pytest.mark.parametrize(
    "text",
    [
        "一起",
        "看一下",
        "十分感谢",
        "万一",
        "千万别",
        "四川",
        "有一点累",
        "另一个",
        "the red one",
        "one of them",
        "X1 v2.3.1",
    ],
)
def test_idioms_and_names_are_not_numbers(text):
    assert find_numbers(text) == []


@given(st.text("0159.,-$km 零一两三十百千万亿点块", max_size=40))
def test_any_text_gives_ordered_mentions(text):
    edges = [edge for found in find_numbers(text) for edge in (found.start, found.end)]
    assert edges == sorted(edges)
