import io
import json
from datetime import date, datetime, time

import duckdb
import pytest
from openpyxl import Workbook

from cmem.errors import InputError
from cmem.readers.times import read_time, zone_named
from cmem.readers.turn import BadRecord
from tests.readers.logs import lines, loading, problems, read, said

HEADER = ["user_id", "conversation_id", "role", "content", "created_at"]
ROWS = [
    ["1001", "c1", "user", "我下个月搬到上海", "2026-03-04 09:15:00"],
    ["1001", "c1", "assistant", "0042", "2026-03-04 09:15:05"],
    ["1002", "c1", "user", "NA", "2026-03-14 18:30:00"],
]


def table(rows=ROWS, header=HEADER, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in [header, *rows])


def workbook(*sheets):
    book, buffer = Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def cells(content, **options):
    return [[t.user, t.session, t.role, t.content, f"{t.time:%Y-%m-%d %H:%M:%S}"] for t in read(content, **options)]


SAVED = {
    "plain": table(),
    "semicolons": table(separator=";", end="\r\n"),
    "tabs": table(separator="\t"),
    "spaces": table(separator=", "),
    "title and empty rows": "Chats, March\n\n" + table(end="\n,,,,\n\n"),
    "capitals": table(header=["User ID", "ConversationId", "ROLE", " Content ", "Created At"]),
    "chinese": table(header=["用户ID", "会话ID", "角色", "内容", "时间"]).replace("user", "用户"),
    "joined files": table(ROWS[:1]) + table(ROWS[1:]),
    "floats": table().replace("1001", "1001.0"),
    "day first": table().replace("2026-03-04", "04/03/2026").replace("2026-03-14", "14/03/2026"),
    "month first": table().replace("2026-03-04", "3/4/26").replace("2026-03-14", "3/14/26"),
    "date and time apart": table(header=[*HEADER[:4], "Date", "Time"]).replace(" ", ","),
    "json": json.dumps({"data": [dict(zip(HEADER, row, strict=True)) for row in ROWS]}),
    "jsonl": lines(dict(zip(HEADER, row, strict=True)) for row in ROWS).encode("utf-16"),
    **{encoding: table().encode(encoding) for encoding in ("utf-8-sig", "utf-16", "gb18030")},
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(way):
    assert cells(SAVED[way]) == ROWS


def test_spreadsheets_are_read_sheet_by_sheet_with_their_own_types():
    first = [["Chats"], [], HEADER, *([int(r[0]), *r[1:4], datetime.fromisoformat(r[4])] for r in ROWS[:2])]
    second = [[*HEADER[:4], "date", "time"], [*ROWS[2][:4], date(2026, 3, 14), time(18, 30)]]
    assert cells(workbook([["Read me"]], first, second)) == ROWS


def test_parquet(tmp_path):
    (tmp_path / "rows.csv").write_text(table(), encoding="utf-8")
    rows = duckdb.read_csv(str(tmp_path / "rows.csv"), dtype={"created_at": "TIMESTAMP", "content": "TEXT"})
    rows.write_parquet(str(tmp_path / "rows.parquet"))
    assert cells((tmp_path / "rows.parquet").read_bytes()) == ROWS


def test_western_windows_text_and_an_encoding_that_is_named():
    assert said("role,text\nuser,Un café très fort\n".encode("cp1252")) == [("user", "Un café très fort")]
    assert said("role,text\nuser,你好\n".encode("big5"), encoding="big5") == [("user", "你好")]


def test_a_cell_may_be_long_and_hold_lines():
    long = "word\n" * 40_000 + "end"
    assert said(f'role,text\nuser,"{long}"\n') == [("user", long)]


@pytest.mark.parametrize("header", ["id,question,answer", "id,user,assistant", "id,问题,回答"])
def test_a_pair_is_two_messages(header):
    turns = read(f"{header}\n1,Open today?,Yes\n2,Thanks,\n")
    assert [(t.user, t.id, t.role) for t in turns] == [
        ("default", "1", "user"),
        ("default", "1:answer", "assistant"),
        ("default", "2", "user"),
    ]


def test_senders_are_roles_or_names_but_not_both():
    group = read("time,sender,text\n2026-01-01,Claude,Salut\n2026-01-02,Una,Hi\n2026-01-03,bot,Welcome\n")
    assert [(t.role, t.name) for t in group] == [("user", "Claude"), ("user", "Una"), ("assistant", None)]
    assert problems("sender,text\nuser,Hi\nAria,Hello\n") == [(3, "its role is neither user nor assistant")]


def test_columns_are_shown_and_can_be_overruled():
    content = "who,kind,words,text\nu1,user,Hi,other\n"
    with loading(content, columns={"user": "Who", "role": "kind", "content": "words"}) as log:
        assert log.reading.columns == {"user": "who", "role": "kind", "content": "words"}
    assert read(table(), columns={"user": ""})[0].user == "default"
    with pytest.raises(InputError, match='no column "member"'):
        read(table(), columns={"user": "member"})


@pytest.mark.parametrize("name", ["member_no", "Customer", "account", "客户号码"])
def test_a_column_that_may_be_the_user_is_never_dropped_silently(name):
    content = table(header=[name, *HEADER[1:]])
    with pytest.raises(InputError, match=f"user={name}"):
        read(content)
    assert cells(content, columns={"user": name}) == ROWS
    assert {turn.user for turn in read(content, user="me")} == {"me"}


def test_two_columns_of_one_name_are_refused():
    with pytest.raises(InputError, match="two of its columns"):
        read("user,user,role,text\na,b,user,Hi\n")


def test_a_time_column_that_was_not_recognised_is_pointed_out():
    with loading("role,text,logged_at\nuser,Hi,2026-01-01\n") as log:
        assert "time=logged_at" in log.reading.warnings[0]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (",c1,user,Hi,2026-01-01", "user is blank"),
        ("1.23457E+17,c1,user,Hi,2026-01-01", "rounded its user"),
        ("1,c1,user,Hi, there,2026-01-01", "6 cells"),
        ('1,c1,user,"Hi,2026-01-01', "quotation marks"),
        ("1,c1,user,Hi,2026-02-30", "2026-02-30"),
        ("1,c1,user,Hi,0001-01-01", "year 1"),
    ],
)
def test_a_bad_row_is_named_with_its_line_and_cause(row, cause):
    ((line, reason),) = problems(f"{table()}{row}\n")
    assert line == 5
    assert cause in reason


def test_day_and_month_are_never_guessed():
    content = "role,text,time\nuser,Hi,03/04/2026\n"
    for doubtful in (content, content + "user,A,13/01/2026\nuser,B,01/13/2026\n"):
        with pytest.raises(InputError, match=r"03/04/2026.*--date-order"):
            read(doubtful)
    assert [read(content, date_order=order)[0].time.month for order in ("dmy", "mdy")] == [4, 3]


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-04T17:15:00+08:00",
        "2026-03-04 17:15:00+08",
        "2026-03-04 09:15:00 UTC",
        "2026/3/4 5:15 PM +0800",
        "2026年3月4日 下午5点15分 +08:00",
        "Wed, 04 Mar 2026 09:15:00 GMT",
        "Wed Mar 04 2026 17:15:00 GMT+0800 (China Standard Time)",
        1772615700,
        "1772615700000",
        1772615700000000,
    ],
)
def test_spellings_of_one_moment(spelling):
    assert read_time(spelling) == datetime.fromisoformat("2026-03-04T09:15Z")


@pytest.mark.parametrize(
    "value", ["March 4", "4 March 2026 9:15 CST", "09:15", "soon", 42, 1e300, float("inf"), True, [1]]
)
def test_what_is_not_a_whole_time_is_refused(value):
    with pytest.raises(BadRecord):
        read_time(value)


@pytest.mark.parametrize("name", ["Mars/Olympus", "../etc", "+99:00", "Asia"])
def test_an_unknown_zone_is_refused(name):
    with pytest.raises(InputError, match="not a time zone"):
        zone_named(name)
