"""What holds after a history has gone through the rules and the ledger."""

from datetime import timedelta

import pytest

from cmem.conversation import sessions
from cmem.extract.rules import Rules
from cmem.reconcile.ledger import Ledger
from cmem.text.context_block import CLOSE, OPEN
from tests.support import START, chat, stored


def facts_of(*history):
    messages = stored(chat(*history))
    keys = {message.key for message in messages}
    return [fact for session in sessions(messages) for fact in Rules.load(None).read(session, keys).facts]


def holding(ledger, *moments):
    return [("not " if fact.negated else "") + fact.value for fact in ledger.current(*moments)]


@pytest.mark.parametrize(
    ("first", "then", "current"),
    [
        ("I love coffee", "I can't stand coffee any more", "not coffee"),
        ("I really enjoy running.", "Honestly, I've gone off running", "not running"),
        ("I hate olives", "I like olives now", "olives"),
        ("我很喜欢喝咖啡", "我现在不喜欢咖啡了", "not 咖啡"),
        ("我愛吃榴槤", "我再也受不了榴槤了", "not 榴槤"),
        ("我爱吃辣", "我再也不吃辣了", "not 辣"),
        ("我喜欢喝奶茶", "我以后再也不喝奶茶了", "not 奶茶"),
        ("我住在北京", "我搬到上海了", "上海"),
        ("我家在成都", "上个月搬去杭州了", "杭州"),
        ("我家住武汉", "我們上個月搬去廣州了", "廣州"),
        ("I'm based in Leeds", "Just moved to York!", "York"),
        ("I work at Acme", "I've started a new job at Globex", "Globex"),
        ("我在华为上班", "我跳槽到小米了", "小米"),
        ("I work for Acme", "I quit my job", "not I quit my job"),
        ("My budget is $5,000", "My budget is now $3,000", "$3,000"),
        ("采购预算五千", "预算改成三千吧", "三千"),
        ("网关项目预算五千", "网关的预算降到3000元", "3000元"),
        ("The Atlas deadline is 5 June", "The deadline has moved to 20 June", "20 June"),
        ("I need to write the quarterly report", "I finished the quarterly report", "not the quarterly report"),
        ("I have to pay the gas bill by Friday", "Paid the gas bill", "not pay the gas bill"),
        ("下周要交季度总结", "季度总结已经交了", "not 交季度总结"),
        ("我得写周报", "周报写完了", "not 周报"),
    ],
)
def test_a_change_leaves_one_current_fact_with_the_old_in_its_history(first, then, current):
    facts = facts_of(first, then)
    ledger = Ledger(reversed(facts))
    assert holding(ledger) == [current]
    assert ledger.replaces(facts[-1].id) == [facts[0]]
    assert Ledger(facts, as_of=START + timedelta(hours=1)).current() == [facts[0]]


@pytest.mark.parametrize(
    ("history", "current"),
    [
        (["I live in Leeds and keep bees", "I've moved to York"], ["bees", "York"]),
        (["我住在北京，养了两只猫", "我搬到上海了"], ["两只猫", "上海"]),
        (["我在华为上班", "我在南山区工作"], ["华为"]),
        (["I'm an engineer at Acme", "I also run Acme's book club"], ["engineer", "Acme"]),
        (["I'm a nurse", "I also work as a tutor"], ["nurse", "tutor"]),
        (["我是老师", "我也是心理咨询师"], ["老师", "心理咨询师"]),
        (["回复简短点", "多用表格"], ["short", "表格"]),
        (["回复简短点", "多用表格", "请详细解释"], ["表格", "detailed"]),
        (["Be concise", "Use tables where possible", "I'd like more detailed answers"], ["tables", "detailed"]),
        (["网关项目预算五千", "门锁项目预算三千"], ["五千", "三千"]),
        (["The gateway budget is 5k", "The budget for the door lock is 3k"], ["5k", "3k"]),
        (["网关项目预算五千", "门锁项目预算三千", "预算改成两千"], ["五千", "三千", "两千"]),
        (["国庆去云南玩，预算八千", "给爸爸过生日，预算一千"], ["八千", "一千"]),
        (["I live in Leeds", "My sister lives in Oslo", "My sister lives in Bern"], ["Leeds", "Oslo", "Bern"]),
        (["My mum lives in Oslo", "My mother has moved to Bern"], ["Bern"]),
    ],
)
def test_compatible_facts_stand_side_by_side(history, current):
    assert sorted(holding(Ledger(facts_of(*history)))) == sorted(current)


@pytest.mark.parametrize(
    "session",
    [
        ["预算五千", "好的，我按这个找。", "其实三千也行"],
        ["My budget is 5000", "Got it.", "Actually, 3000 is fine too"],
        ["The trip budget is $900", "OK", "Let's make it $700"],
        ["采购预算五千", "好", "要静音的", "明白", "预算改成三千吧"],
    ],
)
def test_a_second_thought_keeps_both_observations(session):
    first, second = facts_of(session)
    ledger = Ledger([first, second])
    assert (ledger.current(), ledger.replaces(second.id)) == ([second], [first])


@pytest.mark.parametrize("text", ["My sister is vegan", "我姐吃素", "我妈住在南京，喜欢养花"])
def test_a_relatives_fact_is_not_the_users(text):
    entities = {fact.entity for fact in facts_of(text)}
    assert entities
    assert "user" not in entities


@pytest.mark.parametrize(
    ("offer", "acceptance", "refusals"),
    [
        ("I suggest Postgres for this.", "Sounds good, thanks!", ["No thanks", "Sounds good, but not for us", "ok"]),
        ("That comes to $1,840 in total.", "Great, let's go with that", ["Hmm, too much"]),
        ("建议用 Postgres。", "好，就按你说的办", ["不用了", "好的", "就这样吧，不过我还是再想想"]),
        ("算下来每月存 2500 元。", "行，就这么定了", ["太多了"]),
    ],
)
def test_the_assistants_proposal_is_kept_only_if_accepted(offer, acceptance, refusals):
    (fact,) = facts_of(["Hello", offer, acceptance])
    assert (fact.role, fact.text) == ("assistant", offer)
    assert fact.confidence < facts_of("I live in Leeds")[0].confidence
    assert [facts_of(["Hello", offer, refusal]) for refusal in refusals] == [[] for _ in refusals]


@pytest.mark.parametrize("text", ["下周要交季度总结", "I need to hand in the review next week"])
def test_a_task_expires_after_its_deadline(text):
    (task,) = facts_of(text)
    statuses = [Ledger([task]).status(task.id, START + timedelta(days)) for days in (10, 60)]
    assert statuses == ["current", "expired"]


def test_a_stated_nickname_joins_two_names():
    ledger = Ledger(
        facts_of("My daughter Elizabeth lives in Oslo, we call her Lizzie", "My daughter Lizzie moved to Bern")
    )
    assert [fact.value for fact in ledger.current() if fact.attribute == "home"] == ["Bern"]


def test_cmems_own_block_teaches_nothing():
    block = f"{OPEN}\nI live in Leeds. 我住在北京。I suggest a budget of 500.\n{CLOSE}"
    assert facts_of([f"{block}\nHello", block, "Sounds good"]) == []


def test_settling_on_another_amount_changes_the_budget():
    assert holding(Ledger(facts_of(["我的预算是8000块", "好的", "算了，还是六千吧"]))) == ["六千"]


@pytest.mark.parametrize("said", ["我家在装修", "我家在等快递", "我家在吃饭", "我家在这里"])
def test_what_a_household_is_doing_is_not_where_it_lives(said):
    assert holding(Ledger(facts_of("我住在北京", said))) == ["北京"]


def test_a_preferred_layout_is_one_fact():
    assert [fact.attribute for fact in facts_of("I prefer bullet points")] == ["style.format"]
