from pathlib import Path

import pytest

from cmem.errors import InputError
from cmem.records import Erasure, Fact, Feedback, Message, Reply
from cmem.store.duck import DuckStore
from tests.support import START
from tests.transfer.stores import exported, held, lines_of, put, statuses, take
from tests.transfer.test_merge import crash, meet


@pytest.fixture
def old(new, export):
    """A store in which a fact about Beijing is quoted, summed up, asked about and cached."""
    memory = new(export)
    (fact,) = (fact for fact in held(memory, Fact) if "北京" in fact.text)
    return put(memory, [Feedback(user="u1", id="f", target=fact.id, verdict="helpful", time=START, query="住在北京吗")])


@pytest.fixture
def forgetful(new, old):
    memory = new(exported(old))
    memory.forget("u1", session="s1")
    return memory


def mentions(memory):
    return {line["type"] for line in lines_of(exported(memory)) if "北京" in str(line)}


def test_an_old_export_brings_no_forgotten_text_back(old, forgetful):
    assert mentions(old) == {"message", "fact", "summary", "profile", "feedback", "reply"}
    before = exported(forgetful)
    report = take(forgetful, exported(old))
    assert (report.added, report.types["message"].refused, report.types["reply"].refused) == (0, 2, 1)
    assert exported(forgetful) == before
    assert mentions(forgetful) == set()


def test_a_forgotten_user_stays_forgotten_on_both_sides(new, old):
    (forgetful := new(exported(old))).forget("u1")
    assert take(forgetful, exported(old)).added == 0
    take(old, exported(forgetful), erase=True)
    assert exported(old) == exported(forgetful)
    assert {line["type"] for line in lines_of(exported(old, "u1"))[1:-1]} == {"erasure"}


def test_it_does_when_asked(old, forgetful):
    assert take(forgetful, exported(old), restore=True, dry_run=True).refused == 0
    assert mentions(forgetful) == set()
    take(forgetful, exported(old), restore=True)
    assert mentions(forgetful) == mentions(old)
    assert [mark.id for mark in held(forgetful, Erasure)] == ["gone"]


def test_a_mark_deletes_nothing_unconfirmed(old, forgetful):
    before = exported(old)
    with pytest.raises(InputError, match="Nothing was imported"):
        take(old, exported(forgetful))
    assert take(old, exported(forgetful), dry_run=True).types["message"].erased == 2
    assert exported(old) == before
    assert take(old, exported(forgetful), erase=False).unapplied == 2
    assert set(before.splitlines()[:-1]) <= set(exported(old).splitlines())


def test_a_confirmed_mark_deletes_all_that_derives_and_its_bytes(old, forgetful):
    asked, others = [], exported(old, "张三")
    take(old, exported(forgetful), erase=lambda losses: not asked.append(losses))
    assert [(list(losses), losses["u1"]["message"]) for losses in asked] == [(["u1"], 2)]
    assert mentions(old) == set()
    assert "北京".encode() not in Path(old.location).read_bytes()
    assert exported(old, "张三") == others


def test_nobody_is_asked_when_there_is_nothing_to_lose(new, forgetful):
    take(new(exported(forgetful)), exported(forgetful), erase=crash)


def test_both_sides_end_the_same(old, forgetful):
    for memory in (old, forgetful):
        memory.add([{"role": "user", "content": f"Only in {memory.location}"}], user="u1")
    meet(old, forgetful, erase=True)


def test_a_reply_cached_since_the_erasure_travels(new, forgetful):
    put(forgetful, [Reply(user="u1", id="later", session="s2", model="m", body="{}")])
    assert exported(new(exported(forgetful))) == exported(forgetful)


def test_a_rerun_scrubs_if_a_crash_came_first(old, forgetful, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(DuckStore, "scrub", crash)
        take(old, exported(forgetful), erase=True)
    file = Path(old.location).stat().st_ino
    take(old, exported(forgetful))
    assert Path(old.location).stat().st_ino != file


def test_a_mark_of_age_never_deletes(new, export):
    pruned, keeper = new(export), new(export)
    dropped = pruned.compact("u1", retain_days=30).dropped_messages
    messages, kept = len(held(keeper, Message)), len(held(pruned, Message))
    report = take(keeper, exported(pruned), erase=True)
    assert (report.erased, len(held(keeper, Message))) == (0, messages)
    assert report.unapplied >= dropped > 0
    assert [mark.id for mark in held(keeper, Erasure)] == ["gone"]

    assert take(pruned, export, restore=True).types["message"].refused == dropped
    assert (len(held(pruned, Message)), statuses(pruned, "北京")) == (kept, ["superseded"])
