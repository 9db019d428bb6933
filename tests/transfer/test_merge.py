from datetime import timedelta

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from cmem.errors import InputError
from cmem.records import Depth, Erasure, Fact, Message, ProfileVersion, Receipt, Replacement, Reply, Summary, Vectors
from cmem.transfer import importing, merge
from cmem.transfer.versions import merged, placed
from tests.support import START, chat, stored
from tests.transfer.stores import any_record, as_export, exported, held, learn, lines_of, put, sessions, statuses, take


def meet(one, other, **options):
    """Import each into the other, and check that they end the same, as rehearsed, and for good."""
    reports = []
    for memory, export in ((one, exported(other)), (other, exported(one))):
        before = exported(memory)
        rehearsal = take(memory, export, dry_run=True, **options)
        assert exported(memory) == before
        reports.append((rehearsal, report := take(memory, export, **options)))
        assert report.types == rehearsal.types
        after = exported(memory)
        again = take(memory, export, **options)
        assert (again.added, again.updated, again.erased, exported(memory)) == (0, 0, 0, after)
    assert exported(one) == exported(other)
    return reports


@given(st.lists(any_record, min_size=8, max_size=40), st.lists(any_record, min_size=8, max_size=40))
@settings(max_examples=8)
def test_any_two_stores_end_the_same(new, ours, theirs):
    def store_of(records):
        """All are one user's, and a fact has its message's log and place, as in every real store."""
        memory = put(new(vectors=False), [replace(r, user="u1") for r in records if not isinstance(r, Fact)])
        places = {("u1", message.key): (message.log, message.place) for message in held(memory, Message)}
        return put(memory, [placed(replace(r, user="u1"), places) for r in records if isinstance(r, Fact)])

    for rehearsal, report in meet(store_of(ours), store_of(theirs)):
        assert rehearsal.superseded == report.superseded


def test_a_store_that_gains_nothing_draws_the_same_conclusions(new):
    """An export taken while extraction runs holds facts that have no profile yet."""
    lines = lines_of(exported(learn(new(), sessions(1, 2))))[1:-1]
    early = as_export([line for line in lines if line["type"] != "profile"])
    part, whole = new(early), new(early)
    take(part, early)
    assert held(part, ProfileVersion) == []
    whole.add(sessions(3), user="u1")
    meet(part, whole)
    assert len(held(whole, ProfileVersion)) == 1


APRIL, MAY, JUNE = chat(
    ["The launch is planned for April"],
    ["The launch is planned for May"],
    ["they've pushed the launch back, so we're looking at June"],
    apart=timedelta(days=2),
)


def test_a_change_that_fills_no_slot_is_found_across_stores(new):
    one, other = learn(new(), [APRIL]), learn(new(), [JUNE])
    assert [report.superseded for _, report in meet(one, other)] == [1, 1]
    assert (statuses(one, "April"), statuses(one, "June")) == (["superseded"], ["current"])
    assert exported(new(exported(one))) == exported(one)


def test_a_link_that_the_merge_undoes_does_not_come_back(new):
    one, other = learn(new(), [APRIL, JUNE]), learn(new(), [MAY])
    (link,) = held(one, Replacement)
    meet(one, other)
    assert link not in held(one, Replacement)
    assert held(one, Replacement) == held(learn(new(), [APRIL, MAY, JUNE]), Replacement)


@given(st.sets(st.integers(1, 6), min_size=1), st.sets(st.integers(1, 6), min_size=1))
@settings(max_examples=4)
def test_a_merge_finds_what_extraction_would(new, ours, theirs):
    one, other = learn(new(), sessions(*ours)), learn(new(), sessions(*theirs))
    meet(one, other)
    together = learn(new(), sessions(*ours, *theirs))

    def conclusions(memory):
        export = exported(memory)
        facts = {line["id"]: line["status"] for line in lines_of(export, "fact")}
        return facts, lines_of(export, "summary"), lines_of(export, "vectors")

    assert conclusions(one) == conclusions(together)
    assert set(held(together, ProfileVersion)) <= set(held(one, ProfileVersion))


@pytest.mark.parametrize(("ours", "theirs"), [(1, 4), (4, 1)])
def test_the_later_statement_wins_whichever_side_it_is_on(new, ours, theirs):
    target, source = learn(new(), sessions(ours)), learn(new(), sessions(theirs))
    versions = {*held(target, ProfileVersion), *held(source, ProfileVersion)}
    assert take(target, exported(source), dry_run=True).superseded == 1
    assert take(target, exported(source)).superseded == 1
    assert (statuses(target, "北京"), statuses(target, "上海")) == (["superseded"], ["current"])
    assert len(versions) == 2
    assert versions <= set(held(target, ProfileVersion))


def test_what_one_side_has_read_is_read_on_both(new):
    unread, read = new(), learn(new(), sessions(1, 2))
    unread.add(sessions(1, 2), user="u1")
    assert take(unread, exported(read), dry_run=True).types["message"].updated == 4
    meet(unread, read)
    assert unread.extract().messages == 0


def test_facts_follow_their_messages_into_the_other_log(new):
    one, other = learn(new(), sessions(1, 2)), new()
    other.add(sessions(2, 4), user="u1")
    third, fourth = learn(new(), sessions(2, 4)), new()
    fourth.add(sessions(1, 2), user="u1")
    for memory, peer in ((one, other), (third, fourth)):
        meet(memory, peer)
        places = {message.key: (message.log, message.place) for message in held(memory, Message)}
        assert all((fact.log, fact.place) == places[fact.citations[0].key] for fact in held(memory, Fact))


def test_a_summary_of_more_messages_wins_and_brings_its_vectors(new):
    def summarised(text, messages):
        summary = Summary(
            user="u1",
            id="s",
            level="session",
            subject="s1",
            messages=messages,
            text=text,
            points=(),
            extractor="claude",
        )
        return new(exported(put(new(), [summary])))

    early, late = summarised("We spoke of bees.", 2), summarised("We spoke of bees, and chose a hive.", 4)
    expected = held(late, Summary), held(late, Vectors)
    meet(early, late)
    assert (held(early, Summary), held(early, Vectors)) == expected


MESSAGE = stored(chat("Hello"))[0]
REPLY = Reply(user="u1", id="r", session="s", model="m", body="{}")
VECTORS = Vectors(user="u1", id="v", encoder="ours", spans=(), data=b"")
MARK = Erasure(user="u1", id="e", reason="forgotten", time=START)


@pytest.mark.parametrize(
    ("winner", "loser"),
    [
        (replace(MESSAGE, extracted=Depth.CLAUDE), replace(MESSAGE, extracted=Depth.LOCAL)),
        (MESSAGE, replace(MESSAGE, place=10)),
        (REPLY, replace(REPLY, body=None, batch="b")),
        (VECTORS, replace(VECTORS, encoder="another")),
        (MARK, replace(MARK, time=START + timedelta(days=1))),
        (MARK, replace(MARK, reason="retention", time=START - timedelta(days=1))),
    ],
)
def test_which_version_wins(winner, loser):
    assert merged(winner, loser, ["ours"]) is winner
    assert merged(loser, winner, ["ours"]) == winner


def test_a_user_can_be_renamed(new, rich, export):
    target = new()
    assert take(target, export, rename={"u1": "张三", "张三": "li"}).users == ["li", "张三"]
    assert exported(target, "张三") == exported(rich, "u1").replace(b'"user":"u1"', '"user":"张三"'.encode())


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"rename": {"u2": "x"}}, "no user 'u2'"),
        ({"rename": {"u1": "张三"}}, "would get one name"),
        ({"rename": {"u1": ""}}, "cannot be a user's name"),
        ({"rename": {"u1": "\ud800"}}, "cannot be a user's name"),
        ({"user": "u1"}, "Use --rename"),
    ],
)
def test_a_doubtful_name_imports_nothing(memory, export, options, reason):
    with pytest.raises(InputError, match=reason):
        take(memory, export, **options)
    assert memory.users() == []


def test_metadata_that_names_another_user_stays_with_its_own(new):
    source = new()
    source.add([{"role": "user", "content": "Hello", "metadata": {"user": "u2", "user_id": "u2"}}], user="u1")
    assert new(exported(source)).users() == ["u1"]


def crash(*arguments):
    raise KeyboardInterrupt


def test_a_crash_within_the_merge_leaves_nothing(new, export, monkeypatch):
    target = learn(new(), sessions(4))
    before, real = exported(target), merge.Merge._merge
    monkeypatch.setattr(merge.Merge, "_merge", lambda *a: crash() if a[1] is Vectors else real(*a))
    with pytest.raises(KeyboardInterrupt):
        take(target, export)
    assert exported(target) == before


@pytest.mark.parametrize("step", ["rebuild_vectors", "settle"])
def test_a_rerun_finishes_what_a_crash_after_the_merge_left(new, monkeypatch, step):
    export = exported(learn(new(), sessions(1, 2)), vectors=False)
    broken, unbroken = learn(new(), sessions(4)), learn(new(), sessions(4))
    take(unbroken, export)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(importing, step, crash)
        take(broken, export)
    assert exported(broken) != exported(unbroken)
    assert take(broken, export).added == 0
    assert exported(broken) == exported(unbroken)
    assert held(broken, Receipt) == []


def test_the_report_is_json(new, export):
    report = msgspec.json.decode(msgspec.json.encode(take(new(), export)))
    assert report["types"]["message"]["added"] == len(lines_of(export, "message"))
    assert report["added"] == sum(counts["added"] for counts in report["types"].values())
