from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from cmem.conversation import sessions
from cmem.extract.observation import observe
from cmem.summaries.chain import rechain
from cmem.summaries.extractive import summarise
from cmem.text.context_block import CLOSE, OPEN
from cmem.text.meaning import Meaning, Sentence
from tests.support import START, chat, stored


def talk(*said):
    """A session in which the assistant only acknowledges."""
    return stored(chat([turn for text in said for turn in (text, "Noted.")]))


def section(summary, name):
    return [point.text for point in summary.points if point.section == name]


@pytest.mark.parametrize(
    "said",
    [
        ["How should we host the gateway?", "Let's go with Hetzner.", "I need to order the racks.", "I hate on-call."],
        ["网关应该部署在哪里比较好？", "那就用阿里云吧。", "提醒我下单机柜。", "我很讨厌半夜值班。"],
    ],
)
def test_each_sentence_goes_to_its_section(said):
    summary = summarise(talk(*said), {}, [])
    assert [(p.section, p.text) for p in summary.points] == list(
        zip(["topic", "conclusion", "todo", "attitude"], said, strict=True)
    )
    assert summary.text.startswith("Topics" if said[0].isascii() else "话题")


@pytest.mark.parametrize("said", ["部署在 3 台机器上，不用 K8s", "It runs on 3 machines, without K8s."])
def test_figures_names_and_negations_are_kept(memory, said):
    memory.add(chat(["怎么部署？", "有几种办法。", said]))
    memory.extract()
    assert said in memory.summaries()[0].text


def test_meaning_finds_a_decision_that_no_wording_marks():
    session = talk("Oak or pine for the shelves?", "Oak wins by a mile.")
    meaning = Meaning(*[0.0] * len(Meaning._fields))._replace(decision=0.9)
    sentences = {session[2].key: [Sentence((0, 19), "any", np.zeros(1), meaning)]}
    assert section(summarise(session, {}, []), "conclusion") == []
    assert section(summarise(session, sentences, []), "conclusion") == ["Oak wins by a mile."]


@pytest.mark.parametrize(
    ("earlier", "later", "gone"),
    [
        ("预算五千", "其实三千也行", "五千"),
        ("门锁项目预算五千", "门锁预算改成三千吧", "五千"),
        ("那就用 Redis 吧", "算了，还是用 Kafka", "Redis"),
        ("发布会定在周三", "发布会推迟到周五了", "周三"),
        ("The budget is 5,000.", "The budget is 3,000.", "5,000"),
        ("Let's go with Postgres.", "Actually, let's use MySQL instead.", "Postgres"),
        ("We decided to launch on Monday.", "Actually, make it Friday.", "Monday"),
        ("I need to send the invoice.", "The invoice is sent.", "need to"),
    ],
)
def test_an_overturned_conclusion_is_not_kept(earlier, later, gone):
    assert gone in summarise(talk(earlier), {}, []).text
    text = summarise(talk(earlier, later), {}, []).text
    assert later in text
    assert gone not in text


@pytest.mark.parametrize(
    "said",
    [
        ("网关项目预算五千", "门锁项目预算三千"),
        ("网关项目预算五千", "门锁项目预算改成三千"),
        ("Let's go with Postgres.", "Let's use Redis for the cache."),
        ("Let's go with Postgres.", "Actually, the launch is on 3 June."),
        ("Let's go with Postgres.", "Actually, I need to book the venue."),
        ("The hotel budget is 900.", "The flight budget is 400."),
        ("The hotel budget is 900.", "Should we make it 400 instead?"),
    ],
)
def test_what_is_compatible_stays(said):
    text = summarise(talk(*said), {}, []).text
    assert all(each in text for each in said)


def test_a_change_without_a_subject_borrows_one():
    summary = summarise(talk("预算五千", "其实三千也行", "算了，改成两千"), {}, [])
    assert section(summary, "conclusion") == ["预算… 算了，改成两千"]


def test_the_rest_of_an_outdated_sentence_stays():
    session = talk("I live in Leeds and keep bees.", "These days home is York.")
    slot = {"kind": "fact", "confidence": 0.9, "extractor": "local"}
    facts = [
        observe(session[0], "I live in Leeds", attribute="home", value="Leeds", exclusive=True, **slot),
        observe(session[0], "keep bees", attribute="pet", value="bees", **slot),
        observe(session[2], "home is York", attribute="home", value="York", exclusive=True, **slot),
    ]
    assert section(summarise(session, {}, facts), "topic") == ["keep bees", "These days home is York."]


@pytest.mark.parametrize(
    ("assistant", "reply", "taken"),
    [
        ("There are many. I recommend Postgres 16. Good luck!", "Sounds good.", "I recommend Postgres 16."),
        ("Options:\n1. Train\n2. Night bus\n3. Ferry", "The second one.", "Night bus"),
        ("Which day suits you?", "Thursday", "Which day suits you?"),
        ("算了一下。一共 4200 元。", "好，就这么定了", "一共 4200 元。"),
    ],
)
def test_what_the_user_takes_up_is_a_conclusion(assistant, reply, taken):
    summary = summarise(stored(chat(["Help me plan this, please.", assistant, reply])), {}, [])
    (point,) = (point for point in summary.points if point.section == "conclusion")
    assert [(citation.message, citation.quote) for citation in point.citations] == [("m2", taken), ("m3", reply)]


@pytest.mark.parametrize("reply", ["No, I won't go with that.", "别按你说的来", "Would that work for me?", "Thanks"])
def test_a_proposal_that_is_not_accepted_is_left_out(reply):
    summary = summarise(stored(chat(["Which database is best here?", "I recommend Postgres.", reply])), {}, [])
    assert "Postgres" not in summary.text


@pytest.mark.parametrize(
    "said",
    ["haha", "好的，谢谢", "Hi there, how are you?", f"{OPEN}\nWe decided on 3 racks.\n{CLOSE}", "```\nx = 5 + 5\n```"],
)
def test_small_talk_and_pasted_text_make_no_summary(said):
    assert summarise(talk(said), {}, []) is None


def test_another_speaker_is_named():
    (message,) = stored(chat("I hate early flights."))
    assert "Ana: I hate" in summarise([replace(message, name="Ana", by_owner=False)], {}, []).text


def test_a_long_session_is_merged_without_repeats():
    filler = ["Could you explain how the scheduler works?", "Let's go with Postgres."] * 250
    summary = summarise(talk("The budget is 5,000.", *filler, "The budget is 3,000."), {}, [])
    assert [point.text for point in summary.points] == [*filler[:2], "The budget is 3,000."]


def test_a_summary_is_bounded_however_much_was_decided():
    summary = summarise(talk(*(f"We decided that part{n} goes in bay {n}." for n in range(400))), {}, [])
    assert 5 < len(summary.points) <= 10


def test_the_id_stays_as_the_session_grows():
    session = talk("Let's go with oak.", "I need to measure the wall.")
    short, full = summarise(session[:1], {}, []), summarise(session, {}, [])
    assert short.id == full.id != session[0].key
    assert (short.messages, full.messages) == (1, 4)


PHRASES = [
    "Let's use ",
    "actually ",
    "预算",
    "改成",
    "五千",
    "3 ",
    "Friday",
    "。",
    "? ",
    "\n",
    '"',
    "```",
    "sounds good",
    "1. ",
]


@given(st.lists(st.lists(st.sampled_from(PHRASES), min_size=1).map("".join), min_size=1, max_size=8))
def test_every_quote_is_verbatim(turns):
    session = stored(chat(turns))
    summary = summarise(session, {}, [])
    contents = {message.key: message.content for message in session}
    assert all(c.quote in contents[c.key] for point in (summary.points if summary else ()) for c in point.citations)


def test_a_late_log_takes_its_place_in_the_chain():
    talks = sessions(stored(chat("Let's use oak.", "Let's use glue.", "Let's use wax.", apart=timedelta(days=2))))
    first, second, third = (summarise(session, {}, []) for session in talks)
    (third,) = rechain([third, first])
    assert third.previous == first.id
    chained = rechain([third, second, first])
    assert [(each.id, each.previous) for each in chained] == [(second.id, first.id), (third.id, second.id)]
    assert rechain([first, *chained]) == []
    assert first.started == START


def test_undated_sessions_are_not_chained():
    talks = sessions(stored(chat("Let's use oak.", "Let's use glue.", start=None)))
    assert rechain([summarise(session, {}, []) for session in talks]) == []
