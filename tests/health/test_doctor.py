import json
import os
from datetime import timedelta

import pytest

from cmem import Memory, Settings
from tests.support import START, chat, run_cmem

LOG = chat(
    ["I live in Leeds.", "Noted.", "We decided to use Postgres for the gateway project.", "Good choice."],
    "haha",
    "I'm allergic to peanuts.",
)


@pytest.fixture
def filled(memory):
    memory.add(LOG, user="u1")
    memory.extract()
    return memory


def tamper(memory, sql):
    with memory._store.write() as transaction:
        transaction.connection.execute(sql)


def checks(report):
    return {problem.check for problem in report.problems}


def test_ordinary_use_leaves_nothing_to_find(filled, tmp_path):
    dump = tmp_path / "mem0.json"
    dump.write_text(json.dumps({"results": [{"id": "a1", "memory": "Likes green tea", "user_id": "u1"}]}))
    steps = [
        lambda: filled.pin(filled.remember("I prefer short answers", "u1").id, "u1"),
        lambda: filled.feedback(filled.facts("u1", "Leeds")[0].id, "wrong", "u1"),
        lambda: filled.import_(dump),
        lambda: filled.compact(now=START + timedelta(days=31), retain_days=30),
        lambda: filled.add(chat("I've moved to York.", start=START + timedelta(days=40)), user="u1"),
    ]
    for step in steps:
        step()
        assert filled.doctor().problems == []
    report = filled.doctor()
    assert report.pending >= 1
    assert report.citations > 0


@pytest.mark.parametrize(
    ("damage", "check"),
    [
        ("DELETE FROM vectors", "vectors"),
        ("UPDATE vectors SET data = 'AAAA'", "vectors"),
        ("UPDATE vectors SET spans = '[[0, 9999]]'", "vectors"),
        ("UPDATE vectors SET encoder = 'another'", "vectors"),
        ("UPDATE vectors SET id = 'orphan of ' || id", "vectors"),
        ("DELETE FROM summaries", "conclusions"),
        ("UPDATE summaries SET previous = 'nothing'", "conclusions"),
        ("DELETE FROM profiles", "conclusions"),
        ("INSERT INTO facts SELECT * FROM facts", "duplicates"),
    ],
)
def test_what_can_be_derived_is_rebuilt_as_it_was(filled, damage, check):
    sound = list(filled.export_lines())
    tamper(filled, damage)

    for _ in range(2):
        report = filled.doctor()
        assert (report.healthy, checks(report)) == (False, {check})

    assert filled.doctor(repair=True).healthy
    assert filled.doctor().problems == []
    assert list(filled.export_lines()) == sound


@pytest.mark.parametrize("damage", ["DELETE FROM messages", "UPDATE messages SET content = reverse(content)"])
def test_a_citation_that_does_not_resolve_is_reported_and_its_fact_kept(filled, damage):
    facts = filled.facts("u1")
    tamper(filled, f"{damage} WHERE id = 'm1'")

    report = filled.doctor(repair=True)

    (left,) = (problem for problem in report.problems if not problem.repaired)
    assert (report.healthy, left.check) == (False, "citations")
    assert filled.facts("u1", "Leeds")[0].id in left.ids
    assert filled.facts("u1") == facts


def test_what_is_marked_forgotten_is_erased(filled):
    marks = "SELECT \"user\", key, 'forgotten', time, revision FROM messages WHERE id = 'm1'"
    tamper(filled, f"INSERT INTO erasures {marks}")
    assert "erasures" in checks(filled.doctor(repair=True))
    assert b"Leeds" not in b"".join(filled.export_lines())
    assert filled.doctor().problems == []


def test_a_record_that_cannot_be_read_is_reported(filled):
    tamper(filled, "UPDATE facts SET time = 'yesterday'")
    (problem,) = filled.doctor().problems
    assert "damaged" in problem.remedy


def test_a_missing_encoder_is_reported_and_not_fetched(filled, tmp_path, monkeypatch):
    monkeypatch.setenv("CMEM_CACHE", str(tmp_path / "cache"))
    report = filled.doctor()
    assert [problem.check for problem in report.problems] == ["encoder"]
    assert not any(report.encoders.values())
    assert not (tmp_path / "cache").exists()


def test_a_wrong_encoder_folder_stops_neither_a_check_nor_an_erasure(filled, tmp_path):
    with Memory(settings=Settings(encoder=str(tmp_path))) as memory:
        assert checks(memory.doctor()) == {"encoder"}
        assert memory.forget("u1", entity="Leeds").counts["messages"] == 1


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_the_command_fails_until_a_repair(filled, tmp_path):
    store = tmp_path / "memory.duckdb"
    store.chmod(0o644)
    assert "doctor --repair" in run_cmem("doctor", status=3).stdout
    assert json.loads(run_cmem("doctor", "--repair", "--json").stdout)["problems"][0]["repaired"]
    assert store.stat().st_mode & 0o777 == 0o600
