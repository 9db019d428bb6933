from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cmem.text.dates import find_dates, has_time_word

WEDNESDAY = datetime.fromisoformat("2023-05-24T10:00:00+08:00")


def days(text, said=WEDNESDAY, **options):
    """Each mention as "first" or "first..last", without the year when it is 2023."""
    mentions = find_dates(text, said, **options)
    spans = ["..".join(dict.fromkeys([str(found.first), str(found.last)])) for found in mentions]
    return " ".join(spans).replace("2023-", "")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Yesterday I went to Paris", "05-23"),
        ("the day after tomorrow", "05-26"),
        ("last Saturday", "05-20"),
        ("last Wednesday", "05-17"),
        ("I ran on saturday", "05-20"),
        ("I'll run on saturday", "05-27"),
        ("next Friday", "06-02"),
        ("Tuesday last week", "05-16"),
        ("two weeks ago", "05-08..05-14"),
        ("3 days ago", "05-21"),
        ("due in ten days", "06-03"),
        ("this month", "05-01..05-31"),
        ("last weekend", "05-20..05-21"),
        ("this weekend", "05-27..05-28"),
        ("over the past two weeks", "05-10..05-24"),
        ("We met in March", "03-01..03-31"),
        ("We will meet in March", "2024-03-01..2024-03-31"),
        ("I was there in November", "2022-11-01..2022-11-30"),
        ("last May", "2022-05-01..2022-05-31"),
        ("early June", "06-01..06-10"),
        ("by the end of the month", "05-21..05-31"),
        ("they pushed it back, so we're looking at June", "06-01..06-30"),
        ("8 May 2023", "05-08"),
        ("Monday, May 8th, 2021", "2021-05-08"),
        ("the 3rd of June", "06-03"),
        ("June 3-8", "06-03..06-08"),
        ("from June 28 to July 2", "06-28..07-02"),
        ("moved from June 2 to June 9", "06-02 06-09"),
        ("rent is due on the 1st", "06-01"),
        ("Q3", "07-01..09-30"),
        ("in 2019", "2019-01-01..2019-12-31"),
        ("2024-02-29T10:00", "2024-02-29"),
        ("25/12/2023", "12-25"),
        ("下周五", "06-02"),
        ("下週五", "06-02"),
        ("上個禮拜三", "05-17"),
        ("礼拜天", "05-28"),
        ("周一去了医院", "05-22"),
        ("下周要交季度总结", "05-29..06-04"),
        ("下周一起吃饭", "05-29..06-04"),
        ("下周一到周三出差", "05-29..05-31"),
        ("上个月", "04-01..04-30"),
        ("下个月5号", "06-05"),
        ("11月中旬要搬家", "11-11..11-20"),
        ("月底", "05-21..05-31"),
        ("三天前", "05-21"),
        ("兩個月後", "07-01..07-31"),
        ("大前天", "05-21"),
        ("昨晚", "05-23"),
        ("去年十二月二十五日", "2022-12-25"),
        ("２０２３年５月８日", "05-08"),
        ("6月3日到8日", "06-03..06-08"),
        ("明年上半年", "2024-01-01..2024-06-30"),
        ("第三季度", "07-01..09-30"),
        ("Q3上线", "07-01..09-30"),
        ("最近三天", "05-21..05-24"),
        ("改到28号", "05-28"),
    ],
)
def test_dates_resolve_against_the_day_they_were_said(text, expected):
    assert days(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "every Friday",
        "each Monday and Thursday",
        "on Sundays",
        "the 5th of every month",
        "I may go, and we march on",
        "I talked to April about June's cat",
        "a few days ago",
        "I finished it in two days",
        "30 February 2023",
        "5/8/2023",
        "port 2020",
        "on the 3rd floor",
        "my last year at school",
        "每周六",
        "每個月15號",
        "每周一到周五",
        "一周三次",
        "坐2号线",
        "三四天前",
        "农历八月十五",
        "以后天天跑步",
        "用了三个月",
    ],
)
def test_no_date_is_invented(text):
    assert days(text) == ""


def test_an_undated_message_has_only_dates_that_name_their_year():
    assert days("yesterday, in March, 下周五, 8 May 2021, 2022年3月", None) == "2021-05-08 2022-03-01..2022-03-31"


def test_the_day_is_that_of_the_speakers_zone():
    said = datetime.fromisoformat("2023-05-24T01:00:00+08:00")
    assert (days("today", said), days("today", said.astimezone(UTC))) == ("05-24", "05-23")


def test_prefer_overrules_the_tense():
    assert days("on Friday", prefer="past") == "05-19"
    assert days("it was on Friday", prefer="future") == "05-26"


def test_offsets_are_those_of_the_original():
    text = "İ 說：下週五 or Last Saturday"
    assert [text[found.start : found.end] for found in find_dates(text, WEDNESDAY)] == ["下週五", "Last Saturday"]


def test_time_words_include_vague_ones():
    assert all(map(has_time_word, ["a while ago", "at 3pm", "last Friday", "最近很忙", "下週"]))
    assert not any(map(has_time_word, ["I may like tea", "日本料理", ""]))


PIECES = "last|next|in|999|31|0|May|Friday|years|ago|to|end of|the|week|下|个|月|周|十|三|年|号|到|底|前|2023| "


@given(st.lists(st.sampled_from(PIECES.split("|"))), st.sampled_from(["", " "]), st.dates())
def test_any_text_gives_ordered_mentions(pieces, gap, day: date):
    mentions = find_dates(gap.join(pieces), datetime(day.year, day.month, day.day))
    edges = [edge for found in mentions for edge in (found.start, found.end)]
    assert edges == sorted(edges)
    assert all(found.first <= found.last for found in mentions)
