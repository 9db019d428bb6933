import json
from datetime import timedelta

import pytest

from cmem.eval.masking import Masker
from cmem.eval.suite import read_suite
from cmem.records import Feedback, Message
from cmem.store import open_store
from tests.support import START, chat, run_cmem


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Mail Ana.B+x@example.co.uk.", "Mail [email1]."),
        ("邮箱是li@example.cn，电话138 0013 8000或１３８００１３８０００", "邮箱是[email1]，电话[number1]或[number1]"),
        ("Ring +44 (0)113 496 0000, or (202) 555-0100.", "Ring [number1], or [number2]."),
        ("身份证11010519491231002X，卡号4111-1111-1111-1111", "身份证[number1]，卡号[number2]"),
        ("See https://example.com/u/ana?id=1, on 192.0.2.7, by @ana_b", "See [link1], on [ip1], by [handle1]"),
        ("I'm at 12b Mill Hill Road", "I'm at [address1]"),
        ("送到中山路88号3栋201室", "送到[address1]"),
        ("Ana Bell's banana, ana", "[name1]'s banana, [name2]"),
        ("我是張偉，张伟的Ana", "我是[name1]，[name1]的[name2]"),
    ],
)
def test_personal_details_are_masked(text, masked):
    assert Masker(["Ana Bell", "张伟"])(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "Budget 3,500,000 or 25000000",
        "2026-03-02 09:15 to 2026-03-04",
        "pi is 3.14159265358",
        "a 20 minute drive",
        "v2.10.3",
    ],
)
def test_what_cases_ask_about_is_left_alone(text):
    assert Masker([])(text) == text


def give_feedback(user, *verdicts):
    with open_store(None).write() as transaction:
        keys = {message.id: message.key for message in transaction.select(Message, user)}
        transaction.insert(
            Feedback(user=user, id=f"f{n}", target=keys[id], verdict=verdict, time=START + timedelta(9, n), query=query)
            for n, (query, id, verdict) in enumerate(verdicts)
        )


def test_a_draft_is_a_masked_suite(memory, tmp_path):
    said = chat(
        "My name is Priya. I live in Leeds.",
        "Send invoices to priya@example.com, says Tom.",
        "I've moved to York.",
        "Thanks, boss",
    )
    memory.add([{**message, "metadata": {"ticket": "T-77"}} for message in said], user="customer-4711")
    memory.add(chat("我住在北京。", "我搬到上海了。"), user="u2")
    memory.extract()
    give_feedback("customer-4711", ("Where do Priya's invoices go?", "m2", "helpful"), ("My boss?", "m4", "wrong"))

    draft = tmp_path / "draft.jsonl"
    counts = json.loads(run_cmem("draft-suite", draft, "--mask", "Tom", "--json").stdout)

    text = draft.read_text(encoding="utf-8")
    assert [word for word in ("priya", "example.com", "tom,", "tom.", "4711", "t-77") if word in text.lower()] == []
    english, chinese = read_suite([draft]).histories
    cases = {
        case.query: (case.evidence, case.stale, case.expect, case.forbid) for case in english.cases + chinese.cases
    }
    assert cases["Where do [name1]'s invoices go?"] == (("m2",), (), (), ())
    assert cases["Where do I live?"] == (("m3",), ("m1",), ("York",), ("Leeds",))
    assert cases["我现在住在哪里？"] == (("m2",), ("m1",), ("上海",), ("北京",))
    assert [case["query"] for case in json.loads(text.splitlines()[0])["unlabelled"]] == ["My boss?"]
    assert counts == {"histories": 2, "cases": len(cases), "unlabelled": 1, "masked": 3}
    assert draft.stat().st_mode & 0o077 == 0

    assert "Name a new file" in run_cmem("draft-suite", draft, status=2).stderr
    assert draft.read_text(encoding="utf-8") == text


def test_nothing_to_draft_from_is_an_error(memory, tmp_path):
    memory.add(chat("Hello"), user="u1")
    assert "cmem extract" in run_cmem("draft-suite", tmp_path / "draft.jsonl", status=2).stderr
    assert "'u9'" in run_cmem("draft-suite", tmp_path / "draft.jsonl", "--user", "u9", status=2).stderr
    assert not (tmp_path / "draft.jsonl").exists()


def test_a_draft_of_a_group_chat_remembers_who_the_owner_is(memory, tmp_path):
    said = chat("I live in Leeds.", "I live in York.")
    memory.add([{**message, "name": name} for message, name in zip(said, ("Una", "Ivo"), strict=True)], owner="Una")
    give_feedback("default", ("Where do I live?", "m1", "helpful"))
    run_cmem("draft-suite", tmp_path / "draft.jsonl")
    (history,) = read_suite([tmp_path / "draft.jsonl"]).histories
    assert [message["by_owner"] for message in history.messages] == [True, False]
