import io
import json
import shutil
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import pytest
from msgspec.structs import replace

from cmem import Memory, Settings
from cmem.errors import InputError
from cmem.records import Mark, Message, Vectors
from tests.support import START, chat, run_cmem

YEAR_ON = START + timedelta(days=365)
OLD = [
    ["I live in York.", "A fine city. Its aqueduct trivia is endless."],
    "下周要交季度总结",
    "我对花生过敏",
    "我对花生过敏",
]


def fill(memory, *sessions, user="default", **when):
    memory.add(chat(*sessions, **when), user=user)
    memory.extract()


def fill_two_years(memory):
    fill(memory, *OLD)
    fill(memory, "I love jazz.", start=YEAR_ON)


def exported(memory, user=None):
    file = io.BytesIO()
    memory.export(file, user=user)
    return file.getvalue().decode().splitlines()[1:]


def records(memory, kind, user="default"):
    with memory._store.read() as transaction:
        return transaction.select(kind, user)


def changed(report, action):
    return [change.text for change in report.changes if change.action == action]


def score(memory, query):
    return memory.recall(query, now=YEAR_ON).items[0].score


def test_duplicates_merge_with_all_citations_and_the_earliest_date(memory):
    fill(memory, "我对花生过敏", "我住在北京", "我对花生过敏")
    assert memory.compact().merged == 1
    (fact,) = memory.facts(search="花生")
    assert ({citation.message for citation in fact.citations}, fact.time) == ({"m1", "m3"}, START)
    assert "过敏" in fact.text


@pytest.mark.parametrize(
    ("one", "other", "merged"),
    [
        ("The shed leaks in winter.", "Oh, the shed really leaks in winter!", 1),
        ("仓库冬天漏水", "对了，仓库冬天真的漏水啊", 1),
        ("The shed leaks in winter.", "The shed never leaks in winter.", 0),
        ("Ana reports to Ben.", "Ben reports to Ana.", 0),
        ("Doses run to 1.5 mg", "Doses run to 15 mg", 0),
        ("Shelves needed: 1, 2", "Shelves needed: 12", 0),
        ("Blood tests showed type A", "Blood tests showed type", 0),
        ("Swam the lake today", "Swam the lake today", 0),
    ],
)
def test_only_what_says_the_same_is_merged(one, other, merged):
    with Memory(settings=Settings(vectors=False)) as memory:
        memory.remember(one, now=START)
        memory.remember(other, now=START + timedelta(days=1))
        assert memory.compact().merged == merged
        assert len(memory.facts()) == 2 - merged


def test_a_value_that_came_back_is_not_merged_with_its_past(memory):
    fill(memory, "我住在北京", "我搬到上海了", "我搬到北京了")
    assert memory.compact().merged == 0


@pytest.mark.parametrize(
    "options", [{}, {"retain_days": 30}, {"retain_days": 30, "now": YEAR_ON + timedelta(days=999)}]
)
def test_a_dry_run_foretells_the_run_and_a_second_does_nothing(db, memory, options):
    fill_two_years(memory)
    before = exported(memory)
    foretold = memory.compact(dry_run=True, **options)
    assert exported(memory) == before
    report = memory.compact(**options)
    assert replace(foretold, dry_run=False) == report
    assert report.merged
    assert report.rolled_up == 2
    after, stamp = exported(memory), memory._store.stamp("default")
    again = memory.compact(**options)
    assert (again.changes, again.dropped_messages) == ([], 0)
    assert (exported(memory), memory._store.stamp("default")) == (after, stamp)


def test_by_default_nothing_is_deleted(memory):
    fill_two_years(memory)
    before = records(memory, Message), {fact.id for fact in memory.facts(status="expired")}
    assert memory.compact(now=YEAR_ON + timedelta(days=9999)).expired == 1
    assert (records(memory, Message), {fact.id for fact in memory.facts(status="expired")}) == before


def test_age_counts_from_the_users_latest_activity(memory):
    fill(memory, "I live in York.", start=START - timedelta(days=3000))
    fill(memory, "I live in York.", start=None, user="undated")
    memory.remember("I keep bees.")
    assert memory.compact().cooled == 0
    assert {change.user for change in memory.compact(now=START).changes if change.action == "cooled"} == {"default"}


def test_what_is_cold_weighs_less_and_is_still_found(memory):
    fill_two_years(memory)
    warm = score(memory, "Where do I live?")
    memory.pin(memory.facts(search="花生")[0].id)
    cooled = {change.id for change in memory.compact().changes if change.action == "cooled"}
    assert [fact.value for fact in memory.facts() if fact.id in cooled] == ["York"]
    assert "York" in memory.recall("Where do I live?").items[0].text
    assert score(memory, "Where do I live?") < warm


@pytest.mark.parametrize("use", ["restated", "helpful", "cited"])
def test_use_warms_a_fact_again(memory, use):
    fill_two_years(memory)
    memory.compact()
    (york,) = memory.facts(search="york")
    if use == "restated":
        fill(memory, "I live in York.", start=YEAR_ON + timedelta(days=1))
    else:
        memory.feedback(york.id, use, now=YEAR_ON)
    assert changed(memory.compact(), "warmed") == [york.text]
    assert not [mark for mark in records(memory, Mark) if (mark.target, mark.state) == (york.id, "cold")]


def test_weeks_are_rolled_up_chained_and_kept_up_to_date(memory):
    fill(memory, "网关项目预算五千", "Let's go with Postgres.", "网关项目预算改成三千")
    fill(memory, "Let's use Redis for the cache.", start=START + timedelta(days=7))
    memory.compact()
    first, second = memory.summaries(level="week")
    assert (first.subject, first.messages, second.previous) == ("2026-W10", 3, first.id)
    assert [word in first.text for word in ("五千", "三千", "Postgres", "Redis")] == [False, True, True, False]
    fill(memory, "Let's go with Postgres.", start=START + timedelta(days=4))
    assert changed(memory.compact(), "rolled_up") == ["2026-W10"]
    assert memory.summaries(level="week")[0].text.count("Postgres") == 1


def test_a_summary_that_its_session_outgrew_is_refreshed(memory):
    fill(memory, ["Let's go with oak.", "Good.", "I need to measure the wall."])
    (whole,) = memory.summaries()
    with memory._store.write() as transaction:
        transaction.replace([replace(whole, messages=1, points=whole.points[:1], text="oak")])
    assert memory.compact().refreshed == 1
    assert memory.summaries() == [whole]


def test_retention_drops_old_messages_for_good_and_keeps_what_was_learnt(memory):
    fill_two_years(memory)
    fill(memory, *OLD, user="other")
    other, summaries, path = exported(memory, "other"), memory.summaries(), Path(memory.location)
    dropped = {message.key for message in records(memory, Message) if message.time < YEAR_ON}
    report = memory.compact("default", retain_days=30)

    assert (report.dropped_messages, report.dropped_facts) == (5, 1)
    assert [message.content for message in records(memory, Message)] == ["I love jazz."]
    assert not dropped & {vectors.id for vectors in records(memory, Vectors)}
    assert (memory.summaries(), exported(memory, "other")) == (summaries, other)
    (york,) = memory.facts(search="york")
    assert {york.id, summaries[0].id} <= {vectors.id for vectors in records(memory, Vectors)}
    assert memory.recall("Which city is my home?").items[0].citations[0].quote in "I live in York."

    fill(memory, *OLD)
    assert len(records(memory, Message)) == 1
    assert b"aqueduct" in path.read_bytes()
    memory.compact("other", YEAR_ON, retain_days=30)
    assert b"aqueduct" not in path.read_bytes()


def test_retention_spares_what_is_pending_undated_or_pinned(memory):
    fill(memory, "下周要交季度总结")
    memory.pin(memory.facts(now=START)[0].id)
    memory.add([{"role": "user", "content": "I row.", "session": "undated"}])
    memory.extract()
    memory.add([{"role": "user", "content": "I ski.", "session": "unread", "time": START.isoformat()}])
    report = memory.compact(now=YEAR_ON, retain_days=30)
    assert (report.dropped_messages, report.dropped_facts, report.kept_pending) == (1, 0, 1)
    assert {message.content for message in records(memory, Message)} == {"I row.", "I ski."}


def test_dropping_an_expired_fact_does_not_revive_what_it_replaced(memory):
    old = memory.remember("Renew the lease", kind="task", now=START)
    memory.correct(old.id, "Renew the lease by 9 March", now=START)
    assert memory.compact(now=YEAR_ON, retain_days=30).dropped_facts == 2
    assert memory.facts(status="all") == []


@pytest.mark.parametrize("days", [0, -5])
def test_a_retention_of_no_days_is_refused(memory, days):
    with pytest.raises(InputError):
        memory.compact(retain_days=days)


@contextmanager
def counting_writes(memory, monkeypatch, die_at=None):
    writes, write = [], memory._store.write

    def counted():
        writes.append(None)
        if len(writes) == die_at:
            raise KeyboardInterrupt
        return write()

    with monkeypatch.context() as patch:
        patch.setattr(memory._store, "write", counted)
        yield writes


def test_a_run_cut_off_at_any_write_is_finished_by_the_next(memory, monkeypatch, tmp_path):
    fill_two_years(memory)
    shutil.copy(memory.location, tmp_path / "before")
    with counting_writes(memory, monkeypatch) as writes:
        memory.compact(retain_days=30)
    assert len(writes) > 2
    for step in range(1, len(writes) + 1):
        with Memory(shutil.copy(tmp_path / "before", tmp_path / f"{step}.duckdb")) as copy:
            with counting_writes(copy, monkeypatch, die_at=step), pytest.raises(KeyboardInterrupt):
                copy.compact(retain_days=30)
            copy.compact(retain_days=30)
            assert exported(copy) == exported(memory)


def test_many_small_users_share_a_transaction(monkeypatch):
    with Memory(settings=Settings(vectors=False)) as memory:
        memory.add([{**row, "user": f"u{n}"} for n in range(200) for row in chat("I live in York.", "I live in York.")])
        memory.extract()
        with counting_writes(memory, monkeypatch) as writes:
            assert memory.compact().merged == 200
    assert len(writes) == 1


def test_the_command_says_what_it_did(memory):
    fill_two_years(memory)
    foretold = run_cmem("compact", "--dry-run").stdout
    assert "nothing changed" in foretold
    assert "花生" in foretold
    assert "1 duplicate merged" in run_cmem("compact").stdout
    assert run_cmem("compact").stdout == "Nothing to do.\n"
    assert json.loads(run_cmem("compact", "--retain-days", "30", "--json").stdout)["dropped_messages"] == 5
    assert "2026-W10" in run_cmem("summaries", "--weeks").stdout
