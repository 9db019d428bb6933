"""What both databases must do alike with records."""

from datetime import date, timedelta

import pytest
from msgspec.json import encode
from msgspec.structs import replace

from cmem import records
from cmem.errors import StoreError
from cmem.records import Depth, Erasure, Fact, Message, Vectors
from cmem.store import intake
from cmem.store.pending import PendingSession, pending_sessions, reopen, users_to_encode
from cmem.store.schema import TABLES
from tests.support import START, chat, stored

AWKWARD = "预算 '3,000' \"?\" $1 %s \\n \\u0000 \n\t 🙂 {a,b} NULL"


def put(store, *given):
    with store.write() as transaction:
        return transaction.insert(given)


def get(store, kind, users, **columns):
    with store.read() as transaction:
        return transaction.select(kind, users, **columns)


def one_of_each(user):
    (message,) = stored(chat(AWKWARD), user)
    metadata = {"z": [1, 1.0, 0.1 + 0.2, 2**53 + 1, None, True], "a": {AWKWARD: AWKWARD}}
    cited = (message.cite(),)
    common = {"user": user, "id": "r1"}
    return [
        replace(message, metadata=metadata, name=AWKWARD),
        Vectors(**common, encoder="e", spans=((0, 3),), data=bytes(range(256))),
        Fact(
            **common, kind="fact", entity="user", value="007", text=AWKWARD, confidence=0.1 + 0.2, importance=1.0,
            time=START + timedelta(microseconds=7), valid_from=date(2026, 3, 1), extractor="local", citations=cited,
        ),
        records.Replacement(**common, old="a", new="b", confidence=1e-9, extractor="local"),
        records.Summary(
            **common, level="session", subject="s1", messages=1, text="", extractor="local",
            points=(records.Point("topic", AWKWARD, cited),),
        ),
        records.ProfileVersion(**common, entries=(records.ProfileEntry("r1", AWKWARD, None, cited),)),
        records.Feedback(**common, target="r1", verdict="helpful", time=START, query="null"),
        records.Mark(**common, target="r1", state="cold"),
        records.Rejection(**common, message="m", extractor="claude", reason="quote"),
        records.Reply(**common, session="s1", model="m", body='{"facts":  []}'),
        records.Receipt(**common, state="s", readers="r", known=1, forgotten=0, erasures=0),
        Erasure(user=user, id="gone", reason="forgotten", time=START),
    ]  # fmt: skip


def test_every_type_of_record_comes_back_byte_for_byte(store):
    given = one_of_each(AWKWARD)
    assert put(store, *given) == dict.fromkeys(TABLES, 1)
    for record in given:
        assert encode(get(store, type(record), AWKWARD)) == encode([record])


def test_a_known_record_is_neither_added_again_nor_overwritten(store):
    first, second = stored(chat("one", "two"))
    assert put(store, first, first)[Message] == 1
    assert put(store, replace(first, content="changed"), second)[Message] == 1
    assert sorted(message.content for message in get(store, Message, "u1")) == ["one", "two"]


def test_an_erased_id_is_refused_for_that_user_alone(store):
    (message,) = stored(chat("one"))
    erasure = Erasure(user="u1", id=message.key, reason="forgotten", time=START)
    assert put(store, message, erasure, replace(message, user="u2"))[Message] == 1
    assert put(store, message)[Message] == 0
    assert [kept.user for kept in get(store, Message, ["u1", "u2"])] == ["u2"]


def test_users_with_the_same_ids_and_like_names_never_touch_each_other(store):
    names = ["u1", "U1", "u1 ", "u%", "u1' OR ''='", "{u1,u2}", "NULL", "用户", "1"]
    (message,) = stored(chat("one"))
    put(store, *(replace(message, user=name) for name in names))
    with store.write() as transaction:
        assert transaction.users() == sorted(names)
        transaction.mark_extracted([replace(message, user="U1")], Depth.LOCAL)
        transaction.replace([replace(message, user="u1 ", content="two")])
        transaction.remove([message])
        assert transaction.delete(Message, ["u%", "{u1,u2}"]) == 2
        assert transaction.delete(Message, []) == 0
    left = {(kept.user, kept.content, kept.extracted) for kept in get(store, Message, names)}
    assert left == {("U1", "one", 1), ("u1 ", "two", 0), *((name, "one", 0) for name in (names[4], *names[6:]))}


def test_selecting_by_column_and_by_revision(store):
    first, second, third = stored(chat("one", "two", "three"))
    put(store, first, second)
    with store.read() as transaction:
        extent = transaction.extent([Message, Fact], "u1")
    put(store, third)
    assert (extent[Message][0], extent[Fact]) == (2, (0, 0))
    assert get(store, Message, "u1", after=extent[Message][1]) == [third]
    assert get(store, Message, "u1", session=["s2", "s9"]) == [second]
    assert get(store, Message, "u1", session=[]) == []


def test_text_sorts_by_code_point(store):
    contents = ["b", "B", "a-c", "ab", "É", "中"]
    put(store, *stored(chat(*contents)))
    with store.read() as transaction:
        rows = transaction.connection.rows("SELECT content FROM messages WHERE content <> '?' ORDER BY content")
    assert [content for (content,) in rows] == sorted(contents)


def test_a_long_result_streams_in_batches(store):
    with store.read() as transaction:
        batches = list(transaction.connection.stream("SELECT * FROM generate_series(1, CAST(? AS BIGINT))", 25_000))
    assert len(batches) > 1
    assert [number for batch in batches for (number,) in batch] == list(range(1, 25_001))


def test_finding_what_is_pending(store):
    read, unread = stored(chat("one", "two"))
    manual = replace(one_of_each("u2")[2], citations=())
    put(store, replace(read, extracted=Depth.LOCAL), unread, manual)
    with store.write() as transaction:
        assert pending_sessions(transaction, None, Depth.LOCAL) == [PendingSession("u1", "s2", 1)]
        assert len(pending_sessions(transaction, ["u1"], Depth.LOCAL, ["encoder"])) == 2
        assert users_to_encode(transaction, None, ["encoder"]) == {"u2"}
        reopen(transaction, ["u1"], Depth.LOCAL)
        assert len(pending_sessions(transaction, None, Depth.LOCAL)) == 2


def test_what_ingest_asks(store):
    message, *rest = one_of_each("u1")
    put(store, message, *rest)
    day = START.date()
    with store.read() as transaction:
        assert intake.session_times(transaction, ["u1"], "s", day, day + timedelta(1)) == [("u1", "s1", START)]
        assert intake.log_openings(transaction, ["u1"], [message.log], 5) == [("u1", message.log, 0, message.key)]
        assert [receipt.user for receipt in intake.receipts(transaction, ["r1"])] == ["u1"]
        assert intake.erasure_counts(transaction, ["u1", "u2"]) == {"u1": 1}
        assert intake.held(transaction, Erasure, [("u1", "gone"), ("u2", "gone")]) == {("u1", "gone")}


def test_a_damaged_record_is_explained(store):
    put(store, *stored(chat("one")))
    with store.write() as transaction:
        transaction.connection.execute("UPDATE messages SET time = 'yesterday'")
    with pytest.raises(StoreError, match="damaged"):
        get(store, Message, "u1")


def test_a_failed_write_leaves_nothing(store):
    with pytest.raises(KeyboardInterrupt), store.write() as transaction:
        transaction.insert(one_of_each("u1"))
        raise KeyboardInterrupt
    with store.read() as transaction:
        assert transaction.users() == []


def test_scrubbing_keeps_what_was_not_deleted(store):
    put(store, *one_of_each("u1"), *one_of_each("u2"))
    with store.write() as transaction:
        transaction.delete(Message, "u1")
    store.scrub()
    assert get(store, Message, ["u1", "u2"]) == one_of_each("u2")[:1]
    assert not +put(store, *one_of_each("u2"))
