import io
import json
from datetime import timedelta
from pathlib import Path

import pytest

from cmem import Memory, Settings
from cmem.errors import InputError
from tests.support import START, chat, run_cmem

SAID = ("I live in Leeds.", "I'm allergic to peanuts.", "Please keep your answers short.", "I've moved to York.")


@pytest.fixture
def known(memory):
    for count in (1, len(SAID)):
        memory.add(chat(*SAID[:count]))
        memory.extract()
    return memory


def one(memory, search, **filters):
    (fact,) = memory.facts(search=search, **filters)
    return fact


def profile_text(memory):
    return " ".join(entry.text for entry in memory.profile().entries)


def recalled(memory, query):
    return [item.id for item in memory.recall(query).items]


def test_facts_are_listed_by_status_kind_and_words(known):
    assert known.facts(search="leeds") == []
    assert one(known, "leeds", status="superseded").replaced_by == one(known, "YORK").id
    assert len(known.facts(status="all")) == len(known.facts()) + 1
    assert [fact.attribute for fact in known.facts(kind="preference")] == ["style.length"]
    assert one(known, "peanut allergic").citations[0].message == "m2"
    assert known.facts("someone else") == []


def test_a_message_marked_wrong_takes_its_facts_out_of_the_profile(known):
    known.feedback(one(known, "peanuts").citations[0].key, "wrong")
    known.extract(again=True)
    assert one(known, "peanuts", status="all").status == "retracted"
    assert "peanuts" not in profile_text(known) + known.recall("What am I allergic to?").context
    assert "York" in profile_text(known)


def test_chinese_is_searched_in_either_script(memory):
    memory.remember("修复了用户身份验证")
    assert all(memory.facts(search=words) for words in ("身份", "身份驗證", "验", "用户 验证"))
    assert memory.facts(search="身高") == []


def test_a_timeline_is_found_by_a_prefix(known):
    found = known.timeline(one(known, "york").id[:6])
    assert [(fact.value, fact.status) for fact in found] == [("Leeds", "superseded"), ("York", "current")]


def test_a_fact_added_by_hand_is_recalled_by_its_meaning(known):
    fact = known.remember("The spare key is under the blue flowerpot.")
    assert (fact.extractor, fact.citations) == ("manual", ())
    assert fact.id in recalled(known, "Where is the extra key hidden?")


def test_a_fact_added_by_hand_updates_its_slot(known):
    known.remember("I live in Hull.")
    assert "Hull" in profile_text(known)
    assert "York" not in profile_text(known)


def test_a_fact_is_added_without_an_encoder(tmp_path):
    with Memory(settings=Settings(encoder=str(tmp_path / "no-model"))) as memory:
        assert memory.remember("The spare key is under the pot.").id in recalled(memory, "spare key")


def test_secrets_are_masked_in_facts_and_queries(memory):
    fact = memory.remember("The staging login is password=Tr0ub4dor&3x")
    memory.feedback(fact.id, "helpful", query="is it password=Tr0ub4dor&3x")
    assert b"Tr0ub4dor" not in Path(memory.location).read_bytes()
    exported = io.BytesIO()
    memory.export(exported)
    assert b"staging" in exported.getvalue()
    assert b"Tr0ub4dor" not in exported.getvalue()


def test_a_correction_takes_the_place_and_the_pin_and_can_be_outdated_in_turn(known):
    york = known.pin(one(known, "york").id)
    new = known.correct(york.id, "Home is Selby, near the city", now=START - timedelta(days=9))
    assert (new.status, new.pinned) == ("current", True)
    assert [fact.status for fact in known.timeline(new.id)] == ["superseded", "superseded", "current"]
    with pytest.raises(InputError, match=new.id):
        known.correct(york.id, "I live in Bath.")
    known.add(chat("I've moved to Hull.", start=START + timedelta(days=60)))
    known.extract()
    assert one(known, "selby", status="all").status == "superseded"


def test_a_pin_leads_the_profile_until_it_is_taken_off(known):
    before, york = known.profile(), one(known, "york")
    known.pin(york.id)
    pinned = known.profile()
    assert pinned.entries[0].id == york.id != before.entries[0].id
    assert pinned.version == len(known.profile_history()) == before.version + 1
    known.unpin(york.id)
    assert known.profile() == before


def test_curation_outlives_extraction_and_export(known, tmp_path):
    peanuts = one(known, "peanuts")
    known.feedback(peanuts.id, "wrong", query="What am I allergic to?")
    known.correct(one(known, "york").id, "I live in Selby.")
    known.remember("I keep bees.", pin=True)
    curated = known.facts(status="all"), known.profile()
    assert one(known, "peanuts", status="retracted").id == peanuts.id
    assert "peanuts" not in known.recall("What am I allergic to?").context

    known.extract(again=True)
    assert (known.facts(status="all"), known.profile()) == curated
    run_cmem("export", "-o", tmp_path / "all.jsonl")
    run_cmem("import", tmp_path / "all.jsonl", "--db", tmp_path / "copy.duckdb")
    with Memory(tmp_path / "copy.duckdb") as copy:
        assert (copy.facts(status="all"), copy.profile()) == curated


def test_a_message_or_a_summary_can_be_rated(memory):
    memory.add(chat("Why does the zebra crossing flicker at night?"))
    memory.extract()
    (item,) = recalled(memory, "zebra crossing flicker")
    assert memory.feedback(memory.summaries()[0].id[:8], "helpful").target == memory.summaries()[0].id
    memory.feedback(item, "wrong")
    assert item not in recalled(memory, "zebra crossing flicker")


def test_the_profile_has_a_history_a_diff_and_a_style_line(known):
    first, second = known.profile_history()
    assert first.entries[0].citations[0].message == "m1"
    diff = known.profile_diff(1, second.id[:6])
    assert ([entry.id for entry in diff.removed], len(diff.added)) == ([first.entries[0].id], 3)
    assert known.profile_diff(1) == diff
    style = known.profile().style
    assert one(known, "short").text.rstrip(".") in style
    assert "\n" not in style
    assert "York" not in style


@pytest.mark.parametrize("start", [START, None], ids=["dated", "undated"])
def test_a_rollback_holds_in_recall_and_lets_new_facts_in(memory, start):
    said = ["我住在北京", "我喜欢爵士乐", "我对花生过敏"]
    for count in (1, 2):
        memory.add(chat(*said[:count], start=start))
        memory.extract()
    assert memory.rollback_profile(1, now=START + timedelta(days=1, hours=1)).rolled_back_to == 1
    memory.add(chat(*said, start=start))
    memory.extract()
    standing = " ".join(entry.text for entry in memory.recall("今天做什么").profile)
    assert [word in standing for word in ("北京", "爵士", "花生")] == [True, False, True]


def test_bad_input_is_refused_and_changes_nothing(known):
    york, leeds = one(known, "york"), one(known, "leeds", status="superseded")
    before = known.facts(status="all"), known.profile_history()
    for attempt in (
        lambda: known.remember("  "),
        lambda: known.remember("x" * 3000),
        lambda: known.remember("I row", kind="hobby"),
        lambda: known.remember("I row", user="\udc80"),
        lambda: known.facts(status="old"),
        lambda: known.timeline(""),
        lambda: known.pin(leeds.id),
        lambda: known.pin(york.id, user="someone else"),
        lambda: known.feedback(york.id, "rollback"),
        lambda: known.rollback_profile(9),
        lambda: known.profile_diff("nothing"),
        lambda: known.summaries(level="year"),
    ):
        with pytest.raises(InputError):
            attempt()
    assert (known.facts(status="all"), known.profile_history()) == before


def test_the_facts_command(known):
    york = one(known, "york").id[:8]
    assert york in run_cmem("facts").stdout
    assert "I live in Leeds" in run_cmem("facts", "show", york).stdout
    assert run_cmem("facts", "pin", york).stdout.startswith("Pinned")
    assert json.loads(run_cmem("facts", "--json", "unpin", york).stdout)["pinned"] is False
    assert "Selby" in run_cmem("facts", "correct", york, "I live in Selby.").stdout
    run_cmem("facts", "wrong", one(known, "peanuts").id)
    (retracted,) = json.loads(run_cmem("facts", "--status", "retracted", "--json").stdout)
    assert retracted["value"] == "peanuts"
    assert "no fact" in run_cmem("facts", "show", "ffffffff", status=2).stderr


def test_options_before_a_subcommand_count(memory):
    run_cmem("facts", "--user", "team", "add", "[bold]Deploys[/bold] freeze on Fridays", "--kind", "project")
    assert memory.users() == ["team"]
    assert "[bold]Deploys" in run_cmem("facts", "-u", "team").stdout
    assert "freeze" in memory.recall("When do deploys freeze?", shared="team").context


def test_the_profile_and_summaries_commands(known):
    assert "York" in run_cmem("profile").stdout
    assert run_cmem("profile", "--style").stdout == known.profile().style + "\n"
    assert "Version 2" in run_cmem("profile", "--history").stdout
    assert len(json.loads(run_cmem("profile", "--diff", "1..2", "--json").stdout)["added"]) == 3
    assert "Leeds" in run_cmem("profile", "--rollback", "1").stdout
    run_cmem("profile", "--style", "--history", status=2)
    assert SAID[0] in run_cmem("summaries").stdout
