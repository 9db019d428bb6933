import copy
import gzip
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cmem import limits
from cmem.errors import InputError
from tests.support import START
from tests.transfer.dumps import CLAUDE_MEM, MCP, MEM0, MEM0_MARKDOWN, as_document, as_lines
from tests.transfer.stores import LOG, as_export, exported, lines_of, take


def refusal(memory, file):
    with pytest.raises(InputError) as caught:
        take(memory, file)
    assert memory.users() == []
    return str(caught.value)


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    ("type_name", "change", "reason"),
    [
        ("message", {"time": "2026-03-02T09:00:00"}, "without a zone"),
        ("message", {"time": "0001-01-01T00:00:00+08:00"}, "year 1"),
        ("message", {"content": "a\0b"}, "NUL"),
        ("message", {"content": "a\ud800b"}, "not valid JSON"),
        ("message", {"content": "a" * (limits.MESSAGE_CHARACTERS + 1)}, "longer than the limit"),
        ("message", {"metadata": {"a": "a" * limits.MESSAGE_CHARACTERS}}, "longer than the limit"),
        ("message", {"metadata": nested(limits.NESTING + 1)}, "nested deeper"),
        ("message", {"session": "s" * (limits.NAME_CHARACTERS + 1)}, "over the limit"),
        ("message", {"place": 2**70}, "too large"),
        ("message", {"user": ""}, "user is empty"),
        ("message", {"role": "sk-private"}, "Invalid enum value at `$.role`"),
        ("message", {"type": "receipt"}, "Invalid value at `$.type`"),
        ("fact", {"confidence": float("nan")}, "not valid JSON"),
        ("fact", {"importance": 2}, "between 0 and 1"),
        ("fact", {"expires": "2026-03-02T09:00:00"}, "without a zone"),
        ("summary", {"ended": "9999-12-31T23:59:59-12:00"}, "year 9999"),
        ("profile", {"entries": [{"id": "f", "text": "", "time": "2026-03-02T09:00:00", "citations": []}]}, "zone"),
        ("vectors", {"data": "AAAA"}, "not one vector"),
        ("vectors", {"spans": []}, "not one vector"),
        ("vectors", {"data": "*"}, "base64"),
        ("vectors", {"encoder": "other", "data": "AAAA", "spans": [[0, 5000]]}, "outside its text"),
        ("vectors", {"encoder": "other", "data": "AAAA", "spans": [[2, 2]]}, "is empty"),
    ],
)
def test_a_bad_record_is_refused_with_its_line(memory, export, type_name, change, reason):
    records = lines_of(export)[1:-1]
    at = next(at for at, record in enumerate(records) if record["type"] == type_name)
    records[at] |= change
    message = refusal(memory, as_export(records))
    assert f"line {at + 2}: " in message
    assert reason in message


DAMAGE = {
    "without a footer": lambda lines: lines[:-1],
    "line 6: it is cut off": lambda lines: [*lines[:5], lines[5][:60]],
    "of type message, but the file has": lambda lines: [*lines[:3], *lines[4:]],
    "records, but the file has": lambda lines: [lines[0], *lines[2:]],
    "line 4: an earlier record has the same": lambda lines: [*lines[:3], *lines[2:]],
    "line 1: an export starts with a header": lambda lines: lines[1:],
    "line 4: it is a second header": lambda lines: [*lines[:3], *lines],
    "after the footer": lambda lines: lines * 2,
    "line 1: it was written by a newer cmem": lambda lines: [lines[0].replace(b"1", b"2"), b'{"type":"new"}\n'],
    "line 3: it is not valid UTF-8": lambda lines: [*lines[:2], lines[2].replace(b"s", b"\xff"), *lines[3:]],
    "line 2: it is nested too deeply": lambda lines: [lines[0], b'{"a":' * 500_000],
    "line 2: it is longer than the limit": lambda lines: [lines[0], b" " * (limits.LINE_CHARACTERS + 1)],
    "it is empty": lambda lines: [],
    "could not be read": lambda lines: [gzip.compress(b"".join(lines))[:-50]],
    "expands to more": lambda lines: [gzip.compress(b"\n" * (limits.ARCHIVE_FREE_BYTES + 1))],
    "has to be in UTF-8": lambda lines: [b"".join(lines).decode().encode("utf-16")],
    "use `cmem ingest`": lambda lines: [as_lines(LOG)],
    "not a cmem export": lambda lines: [b'{"name": "a package"}'],
    "nor a dump": lambda lines: [b"[]"],
}


@pytest.mark.parametrize("reason", DAMAGE)
def test_a_damaged_file_is_refused(memory, export, reason):
    assert reason in refusal(memory, b"".join(DAMAGE[reason](export.splitlines(keepends=True))))


def test_what_editors_and_other_tools_do_is_harmless(new, export):
    records = [{**record, "added later": 1, "status": "current"} for record in lines_of(export)[-2:0:-1]]
    assert exported(new(b"\xef\xbb\xbf" + as_export(records).replace(b"\n", b"\r\n\r\n"))) == export


def test_text_that_only_looks_bad_is_kept(new):
    content = "Write \\u0000 or \\\\u0000; line\u2028separator\r'); DROP TABLE messages; --"
    (source := new()).add([{"role": "user", "content": content, "metadata": nested(limits.NESTING)}])
    assert lines_of(exported(new(exported(source))), "message")[0]["content"] == content


ODD_VALUES = st.sampled_from(
    [None, True, -1, 0, 2**64, 1e308, "", " ", "\0", "\udc80", "[", "[]", "0001-01-01T00:00:00Z", [], [[]], [1], {}]
)


def spoiled(data, value):
    """The JSON value with something, somewhere inside it, replaced or removed."""
    inner = value = copy.deepcopy(value)
    while True:
        key = data.draw(st.sampled_from(list(inner) if isinstance(inner, dict) else range(len(inner))))
        if not (isinstance(inner[key], dict | list) and inner[key] and data.draw(st.integers(0, 7)) < 7):
            break
        inner = inner[key]
    inner[key] = data.draw(ODD_VALUES)
    if data.draw(st.integers(0, 7)) == 7:
        del inner[key]
    return value


@given(st.data())
@settings(max_examples=60)
def test_whatever_export_is_accepted_can_be_used(new, rich, data):
    records = lines_of(exported(rich))[1:-1]
    at = data.draw(st.integers(0, len(records) - 1))
    records[at] = {"type": records[at]["type"], **spoiled(data, records[at])}
    file = as_export([record for record in records if isinstance(record["type"], str)])
    memory = new()
    try:
        take(memory, file)
    except InputError:
        assert memory.users() == []
    else:
        assert len(lines_of(exported(memory))) >= len(lines_of(file))
        assert "上海" in memory.recall("我住在哪里？搬到上海", user="u1", now=START).context
        memory.compact(dry_run=True)


@given(st.data(), st.sampled_from([(MEM0, as_document), (CLAUDE_MEM, as_document), (MCP, as_lines)]))
@settings(max_examples=100)
def test_an_odd_dump_is_read_or_refused(memory, data, dump):
    content, write = dump
    with suppress(InputError):
        assert take(memory, write(spoiled(data, content)), dry_run=True).known == 0


@given(st.data(), st.binary(max_size=4), st.integers(0, 40))
@settings(max_examples=100)
def test_damaged_bytes_are_read_or_refused(memory, rich, data, noise, lost):
    export = exported(rich)
    samples = [export, gzip.compress(export, mtime=0), json.dumps(MEM0).encode(), MEM0_MARKDOWN.encode(), as_lines(MCP)]
    file = samples[data.draw(st.integers(0, len(samples) - 1))]
    at = data.draw(st.integers(0, 1000)) * len(file) // 1000
    with suppress(InputError):
        assert take(memory, file[:at] + noise + file[at + lost :], dry_run=True).known == 0
