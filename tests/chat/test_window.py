import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cmem.chat.citing import cited_items
from cmem.chat.window import OMITTED, alternating, fitted, tokens_in

FILLER = "Nothing here bears on anything that follows, however long it goes on."


def kept(texts, message, room):
    return [turn["content"] for turn in fitted(texts, message, room)]


def room_for(*texts):
    return sum(map(tokens_in, texts))


turns = st.fixed_dictionaries(
    {
        "role": st.sampled_from(["user", "assistant"]),
        "content": st.builds(str.__mul__, st.sampled_from([" ", "ok ", "预算", "🙂", OMITTED]), st.integers(0, 200)),
    }
)


@settings(max_examples=300)
@given(st.lists(turns, max_size=12), st.integers(-10, 900))
def test_any_history_becomes_valid_turns_within_the_room(history, room):
    window = fitted(alternating(history), "预算 ok", room)
    assert [turn["role"] for turn in window] == ["user", "assistant"] * (len(window) // 2)
    assert all(turn["content"].strip() for turn in window)
    assert room_for(*(turn["content"] for turn in window)) <= max(room, 0)


def test_what_fits_is_kept_whole():
    texts = ["one", "two", "three", "four"]
    assert kept(texts, "five", room_for(*texts)) == texts


def test_a_greeting_a_doubled_turn_and_an_unanswered_one_are_made_to_alternate():
    said = [("assistant", "Hello"), ("user", "a"), ("assistant", " "), ("user", "b")]
    history = [{"role": role, "content": content} for role, content in said]
    assert alternating(history) == [OMITTED, "Hello", "a\n\nb", OMITTED]


def test_older_turns_go_first():
    texts = [f"{number} {FILLER}" for number in range(20)]
    assert kept(texts, "Go on", room_for(*texts[-2:])) == texts[-2:]


def test_of_one_exchange_the_users_turn_outlasts_the_assistants():
    texts = [f"{number} {FILLER}" for number in range(4)]
    assert kept(texts, "Go on", room_for(*texts[1:], OMITTED)) == [texts[0], OMITTED, *texts[2:]]


@pytest.mark.parametrize(
    ("asked", "answered", "message"),
    [
        ("Which port does the gateway use?", "It is 8443.", "Open the gateway port"),
        ("网关端口是多少？", "是 8443。", "打开网关端口"),
    ],
)
def test_an_old_exchange_that_is_relevant_outlasts_newer_ones(asked, answered, message):
    texts = [asked, answered, *(f"{number} {FILLER}" for number in range(20))]
    window = kept(texts, message, room_for(*texts[:2], *texts[-4:]))
    assert window[:2] == [asked, answered]
    assert window[-2:] == texts[-2:]


def test_a_last_reply_that_is_too_long_keeps_its_start_and_end():
    question, reply = kept(["Write a report", "开头" + "中" * 5000 + "结尾"], "Shorter, please", 200)
    assert (question, reply[:2], reply[-2:]) == ("Write a report", "开头", "结尾")


@pytest.mark.parametrize(
    ("reply", "cited"),
    [
        ("York [1], as you said [1].", "a"),
        ("Both [3][1] and [1, 2]", "abc"),
        ("预算是三千【2】，住在上海［1，3］", "abc"),
        ("Out of range: [0] [4] [2026]", ""),
        ("Use `rows[1]`, or\n```python\nrows[2]\n```\nas you like [3]", "c"),
        ("See [1](https://example.com)", ""),
    ],
)
def test_citations_are_read_from_prose_alone(reply, cited):
    assert cited_items(reply, "abc") == list(cited)
