import copy
import gzip
import json
import sys
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cmem import limits
from cmem.errors import InputError
from cmem.ingest.numbering import Speakers, numbered
from cmem.readers.sources import READ_ERRORS, sources_in
from tests.readers import logs
from tests.readers.logs import FILES, lines, loading, problems, read, zipped
from tests.readers.test_flat import HEADER, ROWS, table, workbook
from tests.support import run_cmem

GOOD = '{"role": "user", "content": "Hi"}\n'
ODD_TEXT = st.sampled_from(
    ["", "\ud800", "\x00", "user", "text", "message", "9" * 30, "1/2/03", "0001-01-01T00:00+23:00"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | ODD_TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(ODD_TEXT, inner, max_size=2),
    max_leaves=3,
)


def slots(value):
    """Every container in a JSON value, with each of its keys."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


def is_read_or_refused(content):
    refusals = READ_ERRORS if content[:2] == b"PK" else InputError
    with suppress(refusals), loading(content) as log:
        for message in numbered(log.spool.turns(by_time=True), Speakers(), {}):
            assert message.content.encode()
            assert "\x00" not in message.content
            assert not message.time or message.time.tzinfo


@pytest.mark.parametrize("name", [*logs.DOCUMENTS, *logs.LINES])
@settings(max_examples=80)
@given(data=st.data())
def test_any_value_in_any_field(name, data):
    records = copy.deepcopy((logs.DOCUMENTS | logs.LINES)[name])
    container, key = data.draw(st.sampled_from(list(slots(records))))
    container[key] = data.draw(VALUES)
    is_read_or_refused("".join(f"{json.dumps(r)}\n" for r in records) if name in logs.LINES else json.dumps(records))


@pytest.mark.parametrize("name", [*FILES, "csv", "xlsx"])
@given(data=st.data())
def test_any_bytes_in_any_place(name, data):
    content = workbook([HEADER, *ROWS]) if name == "xlsx" else FILES.get(name, table()).encode()
    start = int(data.draw(st.floats(0, 1)) * len(content))
    is_read_or_refused(
        content[:start] + data.draw(st.binary(max_size=6)) + content[start + data.draw(st.integers(0, 9)) :]
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"role": "user", "content": "\\ud83d"}', "lone surrogate"),
        (b'{"role": "user", "content": "caf\xe9"}', "another encoding"),
        (b'{"role": "user", "content": "a\\u0000b"}', "NUL"),
        (b'{"role": "user", "content": "Hi", "time": "9999-12-31"}', "year 9999"),
        (b'{"role": "user", "content": "Hi", "metadata": ' + b'{"a":' * 100 + b"1" + b"}" * 101, "nested"),
        (b"[" * 100_000, "nested"),
        (json.dumps({"role": "user", "content": "a" * (limits.MESSAGE_CHARACTERS + 1)}).encode(), "1,000,000"),
        (json.dumps({"role": "user", "content": "a", "session": "s" * 1001}).encode(), "1,000 "),
        (b'"words"', "not an object"),
    ],
    ids=range(9),
)
def test_a_bad_line_is_reported_and_its_neighbours_are_kept(line, cause):
    with loading(GOOD.encode() + line + b"\n" + GOOD.encode()) as log:
        assert (len(log.spool), [problem.line for problem in log.problems]) == (2, [2])
        assert cause in log.problems[0].reason


def test_a_lone_surrogate_in_what_is_dropped_costs_nothing():
    record = logs.code_line(1, "user", [{"type": "tool_result", "content": "\ud83d"}, logs.text("Go on")])
    assert [turn.content for turn in read(f"{json.dumps(record)}\n" * 2)] == ["Go on"] * 2


def test_reading_goes_on_after_a_line_over_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "LINE_CHARACTERS", 100)
    content = GOOD + lines([{"role": "user", "content": "a" * 300}]) + "oops\n"
    assert [line for line, _ in problems(content)] == [2, 3]


def test_archives_within_archives_have_a_limit(tmp_path):
    path = tmp_path / "log.zip"
    path.write_bytes(zipped({"inner.zip": zipped({"log.gz": gzip.compress(GOOD.encode())})}))
    assert [source.head(99) for source in sources_in(path)] == [GOOD.encode()]
    path.write_bytes(gzip.compress(path.read_bytes()))
    with pytest.raises(InputError, match="nested deeper"):
        list(sources_in(path))


def far_corner():
    return workbook([HEADER, *ROWS, *[[]] * 2000, {16384: "x"}])


HOSTILE = {
    "gzip": (lambda: gzip.compress(b" " * 10_000_000) * 200, "expands"),
    "zip": (lambda: zipped({"log.json": b" " * 70_000_000}), "expands"),
    "nesting": (lambda: b"[" * 5_000_000, "nested"),
    "wrappers": (lambda: b'{"chats":' * 100_000, "nested"),
    "endless string": (lambda: b'[{"content": "' + b"a" * 40_000_000, "limit"),
    "sheet": (far_corner, "cells"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs a working cap on memory")
@pytest.mark.parametrize("kind", HOSTILE)
def test_past_a_limit_the_refusal_is_clear_and_cheap(kind, tmp_path):
    import resource

    def capped():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    make, cause = HOSTILE[kind]
    (tmp_path / "log").write_bytes(make())
    assert cause in run_cmem("ingest", tmp_path / "log", status=2, preexec_fn=capped).stderr
