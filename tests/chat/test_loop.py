"""`prepare` and `record`."""

from datetime import timedelta

import pytest

from cmem import CmemError, Memory, Settings
from cmem.errors import InputError
from cmem.records import Feedback, Message
from cmem.text.context_block import OPEN
from tests.support import START, chat

LATER = START + timedelta(days=9)
QUESTION = "What is the budget for the gateway project?"


@pytest.fixture
def known(memory):
    said = [
        "The budget for the gateway project is 3,000 dollars.",
        "The gateway project ships in May.",
        "I live in York.",
    ]
    memory.add(chat(*said), user="u1")
    memory.extract()
    return memory


def exchange(memory, message, reply, minutes=0, **options):
    now = LATER + timedelta(minutes=minutes)
    prompt = memory.prepare(message, "u1", now=now, **options)
    memory.record(prompt, reply, now=now)
    return prompt


def earlier(prompt):
    return [turn["content"] for turn in prompt.messages[:-1]]


def held(memory, kind):
    with memory._store.read() as transaction:
        return transaction.select(kind, "u1")


def test_memories_go_in_the_users_turn_and_never_in_the_system_prompt(known):
    prompt = known.prepare(QUESTION, "u1", system="You are terse.", now=LATER)
    (turn,) = prompt.messages
    assert prompt.system.startswith("You are terse.")
    assert turn == {"role": "user", "content": f"{prompt.recall.context}\n\n{QUESTION}"}
    for remembered in ("3,000", "York"):
        assert remembered in turn["content"]
        assert remembered not in prompt.system
    assert known.prepare(QUESTION, "u2").messages == [{"role": "user", "content": QUESTION}]
    assert len(held(known, Message)) == 3


def test_a_shrinking_budget_never_costs_the_system_prompt_or_the_message(known):
    history = [{"role": role, "content": "Some words." * 10} for role in ["user", "assistant"] * 10]
    least = known.prepare(QUESTION, "u1", system="Be kind.", history=history, budget=1)
    assert least.messages == [{"role": "user", "content": QUESTION}]
    assert "no room for memories" in least.warnings[0]
    sizes = set()
    for budget in range(least.tokens, 1600, 40):
        prompt = known.prepare(QUESTION, "u1", system="Be kind.", history=history, budget=budget, now=LATER)
        assert prompt.tokens <= budget
        assert prompt.system == least.system
        assert prompt.messages[-1]["content"].endswith(QUESTION)
        sizes.add(len(prompt.recall.items) if prompt.recall else 0)
    assert {0, 1, 2} <= sizes
    assert prompt.messages[:-1] == history


def test_a_conversation_goes_on_until_half_an_hour_of_silence(memory):
    exchange(memory, "We deploy on 3 machines.", "Noted.")
    exchange(memory, "We will not use K8s.", "Fine.", minutes=20)
    assert earlier(exchange(memory, "Thanks", "Welcome.", minutes=40)) == [
        *("We deploy on 3 machines.", "Noted."),
        *("We will not use K8s.", "Fine."),
    ]
    assert earlier(exchange(memory, "I am planning a trip to Rome.", "Lovely.", minutes=71)) == []
    memory.flush()
    first, second = memory.summaries("u1")
    assert (first.messages, second.messages) == (6, 2)
    assert "3 machines" in first.text


def test_named_sessions_keep_apart_and_resume_after_any_silence(memory):
    exchange(memory, "one", "1", session="a")
    exchange(memory, "two", "2", session="b", minutes=1)
    assert earlier(exchange(memory, "three", "3", session="a", minutes=600)) == ["one", "1"]


def test_an_applications_own_history_may_hold_blocks_and_a_system_turn(memory):
    blocks = [{"type": "thinking", "thinking": "Hmm"}, {"type": "text", "text": "Hi"}]
    said = [("system", "Be kind"), ("user", "Hello"), ("assistant", blocks)]
    history = [{"role": role, "content": content} for role, content in said]
    assert earlier(memory.prepare("Again", history=history)) == ["Hello", "Hi"]


def test_recording_is_durable_without_waiting_for_extraction():
    with Memory() as memory, Memory() as other:
        with other._store.claim(["u1"]):
            exchange(memory, "我住在上海", "好的")
            assert sorted(message.content for message in held(other, Message)) == ["好的", "我住在上海"]
            assert other.facts("u1") == []
        memory.close()
        assert [fact.value for fact in other.facts("u1")] == ["上海"]


def test_only_what_the_reply_cites_counts_as_used(known):
    prompt = known.prepare(QUESTION, "u1", now=LATER)
    assert len(prompt.recall.items) > 1
    cited = known.record(prompt, "It is 3,000 dollars [1], not more [99].", now=LATER)
    known.flush()
    assert cited == [prompt.recall.items[0]]
    assert [(given.target, given.verdict) for given in held(known, Feedback)] == [(cited[0].id, "cited")]
    assert not any(OPEN in message.content for message in held(known, Message))


def test_a_failure_in_the_background_surfaces_and_loses_nothing(tmp_path):
    broken = Settings(fields=str(tmp_path / "missing.toml"))
    with pytest.raises(CmemError, match=r"'u1' are stored.*missing\.toml"), Memory(settings=broken) as memory:
        exchange(memory, "I live in York.", "Noted.")
    with Memory() as memory:
        memory.extract_later()
        memory.flush()
        assert [fact.value for fact in memory.facts("u1")] == ["York"]


def test_secrets_are_masked_before_they_reach_the_model(memory):
    history = [{"role": "user", "content": "password=Xk93hfQ2pLz"}]
    prompt = memory.prepare("Is password=Vb71ndR8sWq better?", history=history)
    assert len(prompt.messages) == 3
    assert "Xk93hfQ2pLz" not in repr(prompt)
    assert "Vb71ndR8sWq" not in repr(prompt)


def test_a_message_too_long_for_a_query_is_still_answered_whole(known):
    message = f"{'log line ' * 3000}\n{QUESTION}"
    assert known.prepare(message, "u1", budget=20_000).messages[-1]["content"].endswith(message)


@pytest.mark.parametrize(
    "arguments",
    [
        {"message": " "},
        {"message": ["blocks"]},
        {"message": "a\0b"},
        {"message": "\ud800"},
        {"user": ""},
        {"user": " u1"},
        {"session": "s" * 2000},
        {"k": 0},
        {"history": [{"role": "narrator", "content": "Once"}]},
    ],
)
def test_what_could_not_be_recorded_is_refused_at_once(memory, arguments):
    with pytest.raises(InputError):
        memory.prepare(**{"message": "Hello", **arguments})
