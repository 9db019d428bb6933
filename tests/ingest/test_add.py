from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cmem.conversation import precedes, sessions
from cmem.errors import InputError
from cmem.ingest.numbering import Speakers, numbered
from cmem.readers.turn import Turn
from cmem.records import Depth, Erasure, Fact, Message
from tests.support import START, chat

UUID = "0a1b2c3d-0000-4000-8000-000000000000"


def conversations(memory, user="default"):
    with memory._store.read() as transaction:
        return sessions(transaction.select(Message, user))


def kept(memory, user="default"):
    return [message for session in conversations(memory, user) for message in session]


def forget(memory, messages, reason="forgotten"):
    with memory._store.write() as transaction:
        transaction.remove(messages)
        transaction.insert(Erasure(user=m.user, id=m.key, reason=reason, time=START) for m in messages)


def says(*texts, **fields):
    return [{"role": "user", "content": text, **fields} for text in texts]


def at(minute, text="ok", **fields):
    return {"role": "user", "content": text, "time": START + timedelta(minutes=minute), **fields}


def test_a_message_is_stored_whole(memory):
    given = {"session": "s", "id": 7, "role": "user", "name": "Una", "content": "预算三千", "metadata": {"ticket": [1]}}
    report = memory.add(
        [{**given, "time": "2026-03-02T09:15:00+08:00"}, {"role": "system", "content": "Rules"}], user="u"
    )
    (message,) = kept(memory, "u")
    assert (report.kept, report.users) == (1, ["u"])
    assert {field: getattr(message, field) for field in given} == {**given, "id": "7"}
    assert message.time.isoformat() == "2026-03-02T09:15:00+08:00"


def test_a_messages_own_user_wins_and_metadata_routes_nothing(memory):
    assert memory.add(says("A", user="own") + says("B", metadata={"user": "other"}), user="given").users == [
        "given",
        "own",
    ]
    assert memory.add(says("C")).users == ["default"]
    assert "other" not in memory.users()


def test_no_id_depends_on_the_user(memory):
    for user in "ab":
        memory.add(says("Hi", "Bye"), user=user)
    ids = [[(m.key, m.id, m.log, m.session) for m in kept(memory, user)] for user in "ab"]
    assert ids[0] == ids[1] != []


def test_a_time_without_a_zone_takes_the_one_given_or_utc(memory):
    memory.add(says("A", time="2026-07-01 12:00"), tz="Europe/London")
    memory.add(says("B", time=datetime(2026, 7, 2, 12)))
    assert [m.time.isoformat() for m in kept(memory)] == ["2026-07-01T12:00:00+01:00", "2026-07-02T12:00:00+00:00"]


@pytest.mark.parametrize(
    "bad",
    [
        "words",
        {"content": "Hi"},
        {"role": "user"},
        {"role": "wizard", "content": "Hi"},
        *says("\ud800", {"not": "text"}),
        *says("Hi", time="03/04/2026"),
        *says("Hi", user=["a"]),
        *says("Hi", metadata={"thing": object()}),
    ],
)
def test_one_bad_message_stops_the_whole_call(memory, bad):
    with pytest.raises(InputError, match="message 2"):
        memory.add([*says("Good"), bad])
    assert memory.users() == []


def test_secrets_are_masked_before_any_id_is_made(memory):
    def message(secret):
        return says(f"password={secret}", name=f"pwd={secret}", metadata={"api_key": secret})

    assert memory.add(message("tiger4411")).secrets == 3
    assert memory.add(message("other5522")).known == 1
    assert "tiger4411" not in repr(kept(memory))


@given(st.lists(st.tuples(st.sampled_from(["ok", "no"]), st.integers(0, 1)), min_size=1), st.booleans(), st.data())
def test_every_repeat_has_its_own_key_and_growth_changes_none(said, dated, data):
    def messages(count):
        minutes = [sum(step for _, step in said[: at + 1]) for at in range(count)]
        times = [START + timedelta(minutes=20 * minute) if dated else None for minute in minutes]
        return list(
            numbered((Turn("user", text, time) for (text, _), time in zip(said, times, strict=False)), Speakers(), {})
        )

    whole, length = messages(len(said)), data.draw(st.integers(0, len(said)))
    assert len({message.key for message in whole}) == len(said)
    assert messages(length) == whole[:length]


def test_an_overlapping_log_adds_only_what_is_new_and_continues_the_session(memory):
    log = [at(minute) for minute in range(0, 100, 20)]
    memory.add(log[:3])
    report = memory.add(log[1:])
    assert (report.kept, report.known) == (2, 2)
    assert len({message.session for message in kept(memory)}) == 1


def test_two_logs_that_number_from_one_lose_nothing(memory):
    memory.add(chat(["Hi", "Hello"]))
    assert memory.add(chat(["Hi", "Hello"], start=START + timedelta(days=9))).kept == 2
    assert (
        memory.add(chat(["Tea?", "Yes"], start=None)).kept == memory.add(chat(["Coffee?", "No"], start=None)).kept == 2
    )


def test_a_uuid_is_enough_unless_the_log_reuses_it(memory):
    memory.add([at(0, id=UUID, session="a")])
    assert memory.add([at(5, id=UUID.upper(), session="b")]).known == 1
    assert memory.add(says("One", "Two", "Three", id=UUID), user="u").kept == 3


def test_undated_logs_with_one_greeting_have_no_order_but_a_grown_one_has(memory):
    for texts in (["Hi", "Leeds"], ["Hi", "York"], ["Hi", "York", "Hull"]):
        memory.add(says(*texts))
    message = {m.content: m for m in kept(memory)}
    assert precedes(message["York"], message["Hull"])
    assert not precedes(message["Leeds"], message["Hull"])


@pytest.mark.parametrize("one_at_a_time", [False, True])
def test_half_an_hour_of_silence_ends_a_session(memory, one_at_a_time):
    midnight = datetime(2026, 1, 1, 23, 40, tzinfo=UTC)
    log = [says(str(minute), time=midnight + timedelta(minutes=minute))[0] for minute in (0, 29, 58, 88, 89)]
    for call in [[message] for message in log] if one_at_a_time else [log]:
        memory.add(call)
    assert [[m.content for m in session] for session in conversations(memory)] == [["0", "29", "58"], ["88", "89"]]


def test_rows_are_put_in_order_within_their_conversation(memory):
    memory.add([at(2, "c", session="s"), at(9, "z", session="t"), at(1, "a", session="s"), at(1, "b", session="s")])
    assert [m.content for m in kept(memory)] == ["a", "b", "c", "z"]


@pytest.mark.parametrize(
    ("names", "owner", "expected"),
    [
        (["Una", "Una"], None, [True, True]),
        (["Una", "Ivo"], None, [False, False]),
        (["Una", "Ivo"], "ivo", [False, True]),
    ],
)
def test_whose_words_they_are(memory, names, owner, expected):
    log = [at(minute, name=name) for minute, name in enumerate(names)]
    memory.add([*log, at(5, role="assistant", name="Bot")], owner=owner)
    assert [message.by_owner for message in kept(memory)] == [*expected, True]


def test_naming_the_owner_later_has_their_words_read_again(memory):
    log = [at(0, name="Una"), at(1, name="Ivo")]
    memory.add(log)
    fields = {"kind": "fact", "value": "v", "text": "t", "confidence": 1, "importance": 1, "extractor": "local"}
    facts = [
        Fact(user=m.user, id=m.name, entity=m.name, log=m.log, citations=(m.cite(),), **fields) for m in kept(memory)
    ]
    messages = kept(memory)
    with memory._store.write() as transaction:
        transaction.insert(facts)
        transaction.mark_extracted(messages, Depth.LOCAL)
    assert memory.add(log, owner="Una").reattributed == 1
    assert [(m.by_owner, m.extracted) for m in kept(memory)] == [(True, Depth.PENDING), (False, Depth.LOCAL)]
    with memory._store.read() as transaction:
        assert [fact.entity for fact in transaction.select(Fact, "default")] == ["Ivo"]


def test_what_was_forgotten_comes_back_only_when_asked_for(memory):
    log = chat("Known", "Forgotten", "Too old")
    for user in ("default", "other"):
        memory.add(log, user=user)
        _, forgotten, old = kept(memory, user)
        forget(memory, [forgotten])
        forget(memory, [old], "retention")
    report = memory.add(log)
    assert (report.kept, report.known, report.forgotten) == (0, 1, 2)
    report = memory.add(log, restore=True)
    assert (report.kept, report.known, report.forgotten) == (1, 1, 1)
    assert memory.add(log, user="other").forgotten == 2


def from_one(*texts, session="1"):
    return [{"role": "user", "content": text, "session": session, "id": id} for id, text in enumerate(texts, 1)]


@pytest.mark.parametrize("session", ["1", None])
@pytest.mark.parametrize("shared", range(3))
def test_undated_logs_that_number_from_one_keep_a_message_that_they_share(memory, session, shared):
    texts = [[f"{town} {n}" if n != shared else "ok" for n in range(4)] for town in ("Leeds", "York", "Hull")]
    logs = [from_one(*said, session=session) for said in texts]
    assert [memory.add(log[:3]).kept for log in logs] == [3, 3, 3]
    assert [memory.add(log).kept for log in logs * 2] == [1, 1, 1, 0, 0, 0]
    assert [memory.add([message]).kept for message in logs[1]] == [0, 0, 0, 0]
    assert sorted([m.content for m in said] for said in conversations(memory)) == sorted(texts)


def test_a_shared_message_that_was_forgotten_stays_forgotten(memory):
    logs = from_one("Leeds", "ok"), from_one("York", "ok")
    for log in logs:
        memory.add(log)
    forget(memory, next(said for said in conversations(memory) if said[0].content == "York"))
    assert [(report.kept, report.forgotten) for report in map(memory.add, logs)] == [(0, 0), (0, 2)]


def test_an_edited_copy_of_an_undated_log_adds_only_the_edit(memory):
    memory.add(from_one(*"abcdefgh"))
    assert memory.add(from_one(*"aBcdefgh")).kept == 1
