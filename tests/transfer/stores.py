"""Stores and exports to test with."""

import io
import json
from collections import Counter
from datetime import timedelta

from hypothesis import strategies as st

from cmem.records import (
    Citation,
    Depth,
    Erasure,
    Fact,
    Feedback,
    Mark,
    Message,
    Point,
    ProfileEntry,
    ProfileVersion,
    Rejection,
    Replacement,
    Reply,
    Summary,
    Vectors,
)
from tests.support import START, chat

SESSIONS = (
    ["我住在北京，养了一只猫。", "北京的冬天很干燥。"],
    ["I love coffee. I am allergic to peanuts.", "Noted: no peanuts."],
    ["网关项目预算五千。", "好的。", "下周要交季度总结。"],
    ["我搬到上海了。"],
    ["I can't stand coffee any more.", "Tea, then."],
    ["Maybe I'm wrong, I live in Rome. My locker is number 4417."],
)
LOG = chat(*SESSIONS, apart=timedelta(days=20))
QUERIES = ("我住在哪里？", "我以前住哪", "Do I like coffee?", "网关项目的预算", "What is my locker number?")


def sessions(*numbers):
    return [message for message in LOG if int(message["session"][1:]) in numbers]


def learn(memory, messages=LOG, user="u1"):
    memory.add(messages, user=user)
    assert not memory.extract().failures
    return memory


def exported(memory, user=None, **options):
    return b"".join(memory.export_lines(user, **options))


def lines_of(export, type_name=None):
    lines = [json.loads(line) for line in export.splitlines()]
    return [line for line in lines if type_name in (None, line["type"])]


def as_export(records):
    """These lines, with a header and a footer that counts them."""
    counts = Counter(record["type"] for record in records)
    header = {"type": "header", "format": "cmem", "version": 1}
    footer = {"type": "footer", "records": len(records), "counts": counts}
    return "".join(json.dumps(line) + "\n" for line in (header, *records, footer)).encode()


def take(memory, export, **options):
    return memory.import_(io.BytesIO(export), **options)


def put(memory, records):
    with memory._store.write() as transaction:
        transaction.insert(records)
    return memory


def held(memory, kind, user="u1"):
    with memory._store.read() as transaction:
        return transaction.select(kind, user)


def fill(memory):
    """Give two users, between them, records of every type."""
    learn(memory, sessions(1, 2, 3))
    learn(memory, [{**message, "metadata": {"ticket": 7}} for message in sessions(4, 5, 6)])
    learn(memory, sessions(2), "张三")
    later = START + timedelta(days=120)
    peanuts, budget = (next(fact.id for fact in held(memory, Fact) if word in fact.text) for word in ("peanut", "五千"))
    memory.pin(peanuts, user="u1")
    memory.correct(budget, "网关项目预算三千", user="u1", now=later)
    memory.compact()
    memory.add([{**LOG[0], "session": "unread", "content": "这句还没有读过。"}], user="张三")
    reply = Reply(user="u1", id="reply", session="s1", model="m", body='{"facts": ["北京"]}', input_tokens=9)
    return put(memory, [reply, Erasure(user="u1", id="gone", reason="forgotten", time=later)])


def forget_fact(memory, word):
    memory.forget("u1", fact=next(fact.id for fact in held(memory, Fact) if word in fact.text))


def statuses(memory, word):
    return [line["status"] for line in lines_of(exported(memory), "fact") if word in line["text"]]


# Few users and ids, so that two stores often hold different versions of one record.
_text = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=12)
_users = st.sampled_from(["u1", "U1", "张三", "o'brien"])
_times = st.builds(
    lambda days, micro, zone: START.fromisoformat(f"2026-01-{days:02}T09:00:00.{micro:06}{zone}"),
    st.integers(1, 28),
    st.sampled_from([0, 1, 500_000]),
    st.sampled_from(["Z", "+08:00", "-03:30"]),
)
_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | _text,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_text, inner, max_size=2),
    max_leaves=4,
)
_count, _share, _when = st.integers(0, 3), st.floats(0, 1), st.none() | _times


def _ids(prefix):
    return st.sampled_from([f"{prefix}{suffix}" for suffix in ("a", "B", "_")])


def _some(items):
    return st.lists(items, max_size=2).map(tuple)


def _record(kind, prefix, /, **fields):
    """Any field that is not named here is text."""
    rest = dict.fromkeys(kind.__struct_fields__, _text)
    return st.builds(kind, **{**rest, "user": _users, "id": _ids(prefix), **fields})


_citations = _some(st.builds(Citation, _text, _text, _text, _ids("m")))
_roles = st.sampled_from(["user", "assistant"])
any_record = st.one_of(
    _record(
        Message,
        "",
        role=_roles,
        time=_when,
        metadata=st.none() | st.dictionaries(_text, _json, max_size=2),
        key=_ids("m"),
        place=_count,
        by_owner=st.booleans(),
        extracted=st.sampled_from(Depth),
    ),
    _record(Vectors, "v", encoder=st.just("other"), spans=st.just(((0, 1),)), data=st.binary(min_size=4, max_size=4)),
    _record(
        Fact,
        "f",
        kind=st.sampled_from(["preference", "fact", "task", "project"]),
        exclusive=st.booleans(),
        negated=st.booleans(),
        confidence=_share,
        importance=_share,
        role=_roles,
        time=_when,
        place=_count,
        valid_from=st.none() | st.dates(),
        valid_until=st.none() | st.dates(),
        expires=_when,
        citations=_citations,
    ),
    _record(Replacement, "r", old=_ids("f"), new=_ids("f"), confidence=_share),
    _record(
        Summary,
        "s",
        level=st.sampled_from(["session", "week"]),
        started=_when,
        ended=_when,
        messages=_count,
        points=_some(st.builds(Point, st.just("topic"), _text, _citations)),
        previous=st.none(),
    ),
    _record(
        ProfileVersion, "p", time=_when, entries=_some(st.builds(ProfileEntry, _ids("f"), _text, _when, _citations))
    ),
    _record(Feedback, "b", target=_ids("f"), verdict=st.sampled_from(["wrong", "pin", "helpful"]), time=_times),
    _record(Mark, "k", target=_ids("f"), state=st.sampled_from(["cold", "merged"]), time=_when),
    _record(Rejection, "j"),
    _record(Reply, "y", body=st.none() | _text, input_tokens=_count, output_tokens=_count),
    _record(Erasure, "e", reason=st.sampled_from(["forgotten", "retention"]), time=_times),
)
