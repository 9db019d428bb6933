from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from cmem.extract.observation import observe
from cmem.reconcile.ledger import Ledger
from cmem.reconcile.profile import derive_profile, standing_profile
from cmem.records import Feedback
from cmem.text.language import word_count
from tests.support import START, chat, stored

HOME = {"attribute": "home", "exclusive": True}


def fact(text, day=0, kind="fact", **fields):
    (message,) = stored(chat(text, start=None if day is None else START + timedelta(days=day)))
    return observe(message, text, kind=kind, confidence=0.9, extractor="local", **fields)


def verdict(target, name, day):
    return Feedback(user="u1", id=name + target.id, target=target.id, verdict=name, time=START + timedelta(days=day))


def version(facts, feedback=()):
    return derive_profile("u1", Ledger(facts, (), feedback), START)


def standing(facts, versions=(), feedback=(), words=150):
    entries = standing_profile(Ledger(facts, (), feedback), versions, feedback, now=START, active=START, words=words)
    return [entry.text for entry in entries]


ORDERED = [
    fact("Renew the lease", kind="task"),
    fact("回复简短点", kind="preference", attribute="style.length"),
    fact("I'm allergic to peanuts"),
    fact("I live in York", **HOME),
    fact("I love jazz", kind="preference"),
    fact("I own a kayak"),
]
PIN = [verdict(ORDERED[0], "pin", 1)]


@given(st.permutations(ORDERED))
def test_the_order_is_by_importance_and_not_by_arrival(facts):
    assert [entry.text for entry in version(facts, PIN).entries] == [each.text for each in ORDERED]
    assert version(facts, PIN) == version(ORDERED, PIN)


@pytest.mark.parametrize(
    "passing",
    [
        fact("Renew the lease", kind="task"),
        fact("Yesterday I went to Paris"),
        fact("I ran a marathon", rule="meaning.event"),
        fact("I sold the car", attribute="owns", negated=True),
        fact("My sister is vegan", kind="preference", entity="sister"),
        fact("The budget is 5,000", kind="project"),
        replace(fact("You should rest"), role="assistant"),
    ],
    ids=lambda each: each.text,
)
def test_what_does_not_describe_the_user_is_left_out(passing):
    assert version([passing]) is None


@pytest.mark.parametrize("kind", ["fact", "preference"])
@pytest.mark.parametrize(
    "remark",
    [
        "My sister is vegan",
        "My colleague Tom hates spicy food",
        "Priya can't eat gluten, so I bake without it",
        "I think our eldest daughter has asthma",
        "My physio really loves cycling",
        "She never drinks coffee",
        "我姐姐吃素",
        "同事小王不吃辣",
        "老张对海鲜过敏",
        "对了，我家孩子不能吃花生",
        "I'm so tired right now",
        "I love that idea",
        "It's my favourite by far",
        "I cooked a vegan dinner yesterday",
        "I've tried restarting the router",
        "Here is my config:",
        "今天想吃点清淡的",
        "这个颜色我很喜欢",
    ],
)
def test_a_whole_sentence_about_someone_else_or_the_moment_is_left_out_unless_pinned(remark, kind):
    said = fact(remark, kind=kind)
    assert standing([said]) == []
    assert standing([said], feedback=[verdict(said, "pin", 1)]) == [remark]


@pytest.mark.parametrize(
    "lasting",
    [
        "My knee can't take stairs",
        "My wife and I are vegetarian",
        "I share a flat with my brother",
        "Never suggest recipes with pork",
        "I was diagnosed with diabetes yesterday",
        "I'm a kids' football coach",
        "Dogs frighten me",
        "吃不了辣",
        "我和我妈住在一起",
        "我会弹吉他",
        "昨天查出乳糖不耐受",
    ],
)
def test_a_whole_sentence_that_describes_its_speaker_is_kept(lasting):
    assert standing([fact(lasting)]) == [lasting]


@pytest.mark.parametrize("wish", ["从今天起只用英文回答", "From today, give me metric units"])
def test_a_wish_that_starts_today_is_not_of_the_moment(wish):
    assert standing([fact(wish, kind="preference")]) == [wish]


def test_a_lone_speaker_is_the_subject_and_one_of_two_is_not():
    ana, ben = fact("I keep bees", entity="Ana"), fact("I row", entity="Ben")
    assert standing([ana]) == ["I keep bees"]
    assert standing([ana, ben]) == []


@given(st.integers(0, 200))
def test_the_budget_holds_however_much_is_known(words):
    facts = [fact(f"我喜欢第{n}号口味" if n % 2 else f"I like flavour {n} a lot", kind="preference") for n in range(90)]
    spent = sum(word_count(text) + 2 for text in standing(facts, words=words))
    assert words - 8 < spent <= words
    assert len(version(facts).entries) == 40


def test_a_rollback_restores_a_version_and_admits_what_is_said_later():
    leeds, york = fact("I live in Leeds", **HOME), fact("I live in York", 1, **HOME)
    facts, old = [leeds, york, fact("I own a kayak", 1)], version([leeds])
    rollback = [verdict(old, "rollback", 2)]
    assert standing(facts, [old], rollback) == ["I live in Leeds"]
    assert standing([*facts, fact("I keep bees", 3)], [old], rollback) == ["I live in Leeds", "I keep bees"]
    assert standing([*facts, fact("I live in Hull", 3, **HOME)], [old], rollback) == ["I live in Hull"]
    assert standing([*facts, fact("I live in York", 3, **HOME)], [old], rollback) == ["I live in York"]


def test_a_rollback_never_restores_what_is_wrong_or_erased():
    bees, kayak, van = fact("I keep bees"), fact("I own a kayak"), fact("I own a van")
    old = version([bees, kayak, van])
    assert standing([bees, van], [old], [verdict(bees, "wrong", 1), verdict(old, "rollback", 2)]) == ["I own a van"]
