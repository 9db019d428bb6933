import json
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import timedelta
from threading import Event

import pytest

from benchmarks.crashes import bytes_under
from cmem import Memory, Settings
from cmem.erase.run import Forgetting
from cmem.errors import InputError, StoreError
from cmem.records import Erasure, Replacement, Reply
from cmem.store import chores
from cmem.store.duck import DuckStore
from cmem.store.schema import TABLES
from tests.support import START, chat, cited

LIFE = chat(
    ["I live in Leeds.", "Leeds is lovely.", "We decided to use Postgres for the gateway project.", "Good choice."],
    "I've moved to Quixborough.",
    "我对花生过敏。",
    ["My sister Alice is vegan.", "Noted.", "I am planning a trip for the spring.", "Where to?"],
)


@pytest.fixture
def memory(tmp_path):
    """A store alone in its folder, so that every byte there is its own."""
    with Memory(tmp_path / "store" / "memory.duckdb") as opened:
        yield opened


def fill(memory, messages=LIFE, user="u1"):
    memory.add(messages, user=user)
    memory.extract()
    memory.compact(user)


def exported(memory, user=None):
    return b"".join(memory.export_lines(user)).decode()


def on_disk(text, tmp_path):
    return text.encode() in bytes_under(tmp_path / "store")


def fact_id(memory, words):
    return memory.facts("u1", words, status="all")[0].id


def current(memory):
    return " | ".join(fact.text for fact in memory.facts("u1"))


def test_a_user_with_250_facts_leaves_nothing_and_others_are_unchanged(memory, tmp_path):
    log = chat(*(f"The Zanzibar{number} project budget is {1000 + number} dollars." for number in range(250)))
    fill(memory, log)
    fill(memory, user="u2")
    others = exported(memory, "u2")
    assert len(memory.facts("u1")) >= 250
    assert on_disk("Zanzibar", tmp_path)

    report = memory.forget("u1")

    assert report.counts["messages"] == 250
    with memory._store.read() as transaction:
        assert [kind for kind in TABLES if transaction.count(kind, "u1")] == [Erasure]
    assert "Zanzibar" not in exported(memory)
    assert not on_disk("Zanzibar", tmp_path)
    assert exported(memory, "u2") == others
    assert memory.add(log, user="u1").forgotten == 250
    assert not on_disk("Zanzibar", tmp_path)


def test_either_database_forgets(db):
    with Memory(db) as memory:
        fill(memory)
        memory.forget("u1", entity="Alice")
        assert "Alice" not in exported(memory)
        assert memory.doctor().healthy
        assert memory.stats().erasures == {"forgotten": 1}
        memory.forget("u1")
        assert memory.stats().users == []


@pytest.mark.parametrize("target", [{}, {"session": "s2"}, {"entity": "Quixborough"}])
def test_neither_a_log_nor_an_export_brings_it_back_unasked(memory, tmp_path, target):
    fill(memory)
    memory.export(tmp_path / "export.jsonl")
    memory.forget("u1", **target)
    forgotten = exported(memory)

    fill(memory)
    memory.import_(tmp_path / "export.jsonl")
    assert exported(memory) == forgotten
    assert not on_disk("Quixborough", tmp_path)

    memory.add(LIFE, user="u1", restore=True)
    memory.extract()
    assert "Quixborough" in current(memory)


def test_new_conversations_are_remembered_as_usual(memory):
    fill(memory)
    memory.forget("u1")
    fill(memory, chat("I live in Leeds.", start=START + timedelta(days=30)))
    assert cited(memory.recall("Where do I live?", "u1")) == ["m1"]


def test_a_session_goes_with_what_derives_from_it(memory, tmp_path):
    fill(memory)
    assert "花生" in memory.recall("我对什么过敏？", "u1").context

    memory.forget("u1", session="s3")

    assert "花生" not in memory.recall("我对什么过敏？", "u1").context + exported(memory)
    assert not on_disk("花生", tmp_path)
    assert [summary.subject for summary in memory.summaries("u1", level="week")] == ["2026-W10"]
    assert "Quixborough" in " ".join(entry.text for entry in memory.profile_history("u1")[-1].entries)
    assert memory.doctor().problems == []
    assert memory.extract().messages == 0


def test_a_fact_takes_its_statement_and_the_echo_and_leaves_the_rest_of_the_session(memory, tmp_path):
    fill(memory)

    report = memory.forget("u1", fact=fact_id(memory, "Leeds"))

    assert [entry.id for entry in report.messages] == ["m1", "m2"]
    assert not on_disk("Leeds", tmp_path)
    assert "Postgres" in memory.summaries("u1")[0].text
    assert memory.doctor().problems == []


def test_a_fact_takes_its_restatements_and_earlier_spells(memory):
    fill(memory, chat("我住在北京。", "我搬到上海了。", "我搬到北京了。", "我住在北京", "北京今天下雨吗？"))

    report = memory.forget("u1", fact=fact_id(memory, "北京"))

    assert [entry.id for entry in report.messages] == ["m1", "m3", "m4"]
    assert report.mentions == 1


def test_the_report_says_which_older_value_holds_again(memory):
    fill(memory)
    report = memory.forget("u1", fact=fact_id(memory, "Quixborough")[:8])
    assert [entry.text for entry in report.revived] == ["Lives in Leeds"]
    assert "Leeds" in current(memory)


def test_the_first_of_three_values_stays_outdated_without_the_second():
    with Memory(settings=Settings(vectors=False)) as memory:
        first = memory.remember("The launch party is on the roof", "u1", now=START)
        second = memory.correct(first.id, "It has gone down to the cellar", "u1")
        third = memory.correct(second.id, "The garden, after all", "u1")

        assert memory.forget("u1", fact=second.id).revived == []
        assert [fact.id for fact in memory.facts("u1")] == [third.id]
        with memory._store.read() as transaction:
            assert [(link.old, link.new) for link in transaction.select(Replacement, "u1")] == [(first.id, third.id)]


def test_an_entity_goes_wherever_it_is_named_and_nowhere_else(memory, tmp_path):
    log = chat("My sister Ann is vegan.", "I am planning a trip.", "给ANN买了礼物", "Here is the form.", "Lunch?")
    log[3]["metadata"] = {"to": ["ann92@example.org"]}
    log[4]["name"] = "Ann"
    fill(memory, log)
    kept = memory.remember("I prefer green tea", "u1")
    memory.remember("Ann owes me a book", "u1")
    memory.feedback(kept.id, "helpful", "u1", "What does Ann think I drink?")

    report = memory.forget("u1", entity="ann")

    assert [entry.id for entry in report.messages] == ["m1", "m3", "m4", "m5"]
    assert "Ann " not in exported(memory)
    assert "ann92@" not in exported(memory)
    assert not on_disk("Ann ", tmp_path)
    assert "green tea" in current(memory)


def test_a_chinese_name_is_found_in_either_script(memory):
    fill(memory, chat("我同事张伟很喜欢爬山。", "張偉下週出差。", "我对花生过敏。"))
    assert [entry.id for entry in memory.forget("u1", entity="张伟").messages] == ["m1", "m2"]


def test_a_message_or_a_summary_can_be_named_as_recall_names_it(memory):
    fill(memory)
    key = memory.facts("u1", "Postgres")[0].citations[0].key
    assert [entry.id for entry in memory.forget("u1", fact=key).messages] == ["m3"]
    summary = next(summary for summary in memory.summaries("u1") if summary.subject == "s3")
    assert [entry.id for entry in memory.forget("u1", fact=summary.id).messages] == ["m6"]


def test_quotes_go_even_when_their_messages_were_dropped_for_age(memory, tmp_path):
    fill(memory)
    memory.compact(now=START + timedelta(days=90), retain_days=30)
    memory.export(tmp_path / "export.jsonl")
    assert memory.stats().messages == 0

    memory.forget("u1", entity="Leeds")
    memory.import_(tmp_path / "export.jsonl")

    assert "Leeds" not in exported(memory)
    assert not on_disk("Leeds", tmp_path)
    assert "Postgres" in memory.summaries("u1")[0].text
    assert memory.doctor().problems == []


def test_cached_replies_go_since_any_may_repeat_a_fact(memory, tmp_path):
    fill(memory)
    with memory._store.write() as transaction:
        transaction.insert([Reply(user="u1", id="r1", session="s4", model="m", body='{"replaces": "Quixborough"}')])
    assert memory.forget("u1", session="s2").counts["replies"] == 1
    assert not on_disk("Quixborough", tmp_path)


def test_an_erasure_just_after_another_commands_scrub_gets_its_own(memory, tmp_path, monkeypatch):
    fill(memory)
    tick_off, commit, erasures = chores.tick_off, Forgetting._commit, []
    compacted = Event()

    def erase_first(*arguments):
        monkeypatch.setattr(chores, "tick_off", tick_off)
        erasures.append(threads.submit(memory.forget, "u1", session="s4"))
        wait(erasures, timeout=1)
        tick_off(*arguments)
        compacted.set()

    monkeypatch.setattr(chores, "tick_off", erase_first)
    monkeypatch.setattr(Forgetting, "_commit", lambda *arguments: (commit(*arguments), compacted.wait(60)))
    with ThreadPoolExecutor() as threads:
        memory.compact("u1", retain_days=2)
    assert erasures[0].result().counts["messages"] == 4
    assert not on_disk("Alice", tmp_path)


def test_a_dry_run_changes_nothing_and_foretells_the_real_one(memory):
    fill(memory)
    before = exported(memory)

    preview = memory.forget("u1", entity="Alice", dry_run=True)
    assert exported(memory) == before
    assert [entry.text for entry in preview.messages] == ["My sister Alice is vegan."]

    report = memory.forget("u1", entity="Alice")
    assert report.counts == preview.counts
    assert "Alice" not in repr(report)


@pytest.mark.parametrize(
    "target",
    [
        {"session": "s9"},
        {"session": ""},
        {"entity": " "},
        {"entity": "Bob"},
        {"entity": "user"},
        {"entity": "..."},
        {"fact": ""},
        {"fact": "no such id"},
        {"session": "s1", "entity": "Alice"},
    ],
)
def test_a_target_that_names_nothing_is_refused(target):
    with Memory(settings=Settings(vectors=False)) as memory:
        fill(memory)
        before = exported(memory)
        with pytest.raises(InputError):
            memory.forget("u1", **target)
        assert exported(memory) == before


def test_an_unknown_user_is_refused_and_a_forgotten_one_is_not(memory):
    memory.add(LIFE, user="u1")
    with pytest.raises(InputError, match="nothing for user"):
        memory.forget("U1")
    memory.forget("u1")
    marks = exported(memory)
    assert memory.forget("u1").counts == {}
    assert exported(memory) == marks
    assert {json.loads(line)["type"] for line in marks.splitlines()[1:-1]} == {"erasure"}


@pytest.mark.parametrize("finisher", ["forget", "doctor"])
def test_a_scrub_that_did_not_happen_is_still_owed(memory, tmp_path, monkeypatch, finisher):
    def fail(store):
        raise StoreError("No room.")

    fill(memory)
    target = fact_id(memory, "Quixborough")
    with monkeypatch.context() as broken:
        broken.setattr(DuckStore, "scrub", fail)
        with pytest.raises(StoreError, match="still on disk"):
            memory.forget("u1", fact=target)
    locks = tmp_path / "store" / "memory.duckdb.locks"
    (locks / "spill-dead").mkdir()
    for leftover in ("draft.duckdb", "draft.duckdb.wal", "spill-dead/block.tmp"):
        (locks / leftover).write_text("Quixborough")
    assert not memory.doctor().healthy

    assert memory.forget("u1", fact=target).interrupted if finisher == "forget" else memory.doctor(repair=True).healthy

    assert not on_disk("Quixborough", tmp_path)
    assert memory.doctor().problems == []
