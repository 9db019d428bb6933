import json
from datetime import timedelta

import pytest

from cmem import Memory, Settings
from cmem.health.stats import ModelUse, Pending, UserStats
from cmem.records import Reply
from tests.support import START, chat, run_cmem

FIELDS = """
[fields.ticket]
patterns = ['ticket (?P<value>T-\\d+)']
[fields.plan]
patterns = ['the (?P<value>gold|silver) plan']
"""


@pytest.fixture
def filled(tmp_path):
    (tmp_path / "fields.toml").write_text(FIELDS)
    with Memory(settings=Settings(vectors=False, fields=str(tmp_path / "fields.toml"))) as memory:
        log = chat("I live in Leeds.", "I've moved to York.", "If it works out, I live in Rome.", "See ticket T-42.")
        memory.add(log, user="u1")
        memory.extract()
        memory.add(chat(["我住在北京。", "好的"]), user="[red]u2")
        yield memory


def test_contents_and_what_is_pending(filled):
    stats = filled.stats()
    assert stats.users == [UserStats("[red]u2", 1, 2, 0, 2), UserStats("u1", 4, 4, 3, 0)]
    assert (stats.sessions, stats.messages, stats.facts) == (5, 6, 3)
    assert stats.facts_by_status == {"current": 2, "superseded": 1}
    assert stats.pending == Pending(sessions=1, messages=2, batch_requests=0)
    assert filled.stats("u1").pending.messages == 0


def test_rules_fields_and_rejections(filled):
    stats = filled.stats()
    assert stats.rules == {"en.home": 2}
    assert stats.fields == {"ticket": 1, "plan": 0}
    assert [(each.extractor, each.reason, each.count) for each in stats.rejected] == [("local", "hypothetical", 1)]
    assert filled.stats("[red]u2").rejected == []


def test_expiry_counts_from_now(filled):
    filled.add(chat("I need to send the report by Friday."), user="u3")
    filled.extract("u3")
    assert filled.stats("u3").facts_by_status == {"current": 1}
    assert filled.stats("u3", now=START + timedelta(days=60)).facts_by_status == {"expired": 1}


def test_the_models_replies_and_batches(filled):
    answered = Reply(user="u1", id="a", session="s1", model="m", body="{}", input_tokens=70, output_tokens=9)
    with filled._store.write() as transaction:
        transaction.insert([answered, Reply(user="u1", id="b", session="s2", model="m", batch="batch_1")])
    stats = filled.stats()
    assert (stats.model, stats.pending.batch_requests) == (ModelUse(1, 70, 9), 1)


def test_the_command(filled):
    shown = run_cmem("stats").stdout
    assert all(words in shown for words in ("6 in 5 sessions of 2 users", "[red]u2", "en.home", "hypothetical"))
    assert json.loads(run_cmem("stats", "--user", "u1", "--json").stdout)["messages"] == 4
