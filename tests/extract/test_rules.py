"""What the rules read from one message."""

import pickle

import msgspec
import pytest

from cmem.extract.rules import Rules
from cmem.extract.rules.grammar import grammar_of
from tests.support import chat, stored

# A fact is written entity/attribute=value, without the entity if it is the user, and with != if it is negated.
READINGS = {
    "Hi, my name is Priya Nair.": "name=Priya Nair",
    "Just call me Sam": "style.address=Sam",
    "I'm 34 years old": "age=34",
    "i live in leeds": "home=leeds",
    "We moved from Hull to New York last month.": "home=New York",
    "I no longer live in Leeds": "home!=Leeds",
    "I grew up in Cork": "hometown=Cork",
    "I'm a senior data engineer at Acme Corp.": "job=senior data engineer; employer=Acme Corp",
    "I work as a beekeeper": "job=beekeeper",
    "I don't work at Acme any more": "employer!=Acme",
    "My sister Anna lives in Oslo": "Anna/home=Oslo; family=Anna",
    "I have two kids and I have a cat named Miso": "family=two kids; pet=a cat named Miso",
    "My dog's name is Rex": "pet=Rex",
    "I'm vegetarian, any dinner ideas?": "diet=vegetarian",
    "I'm no longer vegan": "diet!=vegan",
    "I don't eat pork or beef": "eats!=pork; eats!=beef",
    "I'm allergic to peanuts, eggs and shellfish.": "allergy=peanuts; allergy=eggs; allergy=shellfish",
    "I have a severe nut allergy": "allergy=nut",
    "I love fish and chips but I hate olives": "likes=fish and chips; likes!=olives",
    "I love the Beatles": "likes=Beatles",
    "We need to ship the beta by Friday": "todo=ship the beta",
    "My favourite colour is green": "favourite.color=green",
    "My work laptop is a ThinkPad X1 Carbon": "device.work laptop=ThinkPad X1 Carbon",
    "I switched to a Pixel 9": "device.phone=Pixel 9",
    "I drive a blue Volvo": "owns=I drive a blue Volvo",
    "My passport number is X123456": "passport number=X123456",
    "My dentist is Dr Okafor": "dentist=Dr Okafor",
    "Can you keep your answers short?": "style.length=short",
    "From now on, reply in French": "style.language=French",
    "No emojis please": "style.format!=emojis",
    "Don't be so formal": "style.tone=casual",
    "Always cite sources for medical claims": "style.instruction=Always cite sources for medical claims",
    "The budget for the kitchen is $12,500.": "kitchen/budget=$12,500",
    "I'm looking for a laptop, my budget is 2k": "laptop/budget=2k",
    "The grant report is due on 5 June": "grant report/deadline=5 June",
    "The Atlas launch has been pushed back to June": "Atlas/launch=June",
    "We use Django and Redis": "stack=Django; stack=Redis",
    "We migrated from MySQL to Postgres": "stack=Postgres; stack!=MySQL",
    "Our database is SQLite": "stack.database=SQLite",
    "Remind me to renew my passport by Friday": "todo=renew my passport",
    "I've paid the rent": "todo!=pay the rent",
    "I have a dentist appointment on Friday": "plan=I have a dentist appointment on Friday",
    "Yesterday, I went to Paris": "event=Yesterday, I went to Paris",
    "你好，我叫林晓": "name=林晓",
    "叫我老周就行": "style.address=老周",
    "我今年30岁，是个程序员，住在杭州": "age=30; job=程序员; home=杭州",
    "我現在住在臺中": "home=臺中",
    "上个月搬到成都了": "home=成都",
    "我老家在湖南": "hometown=湖南",
    "我在华为做测试": "job=测试; employer=华为",
    "我从华为离职了": "employer!=华为",
    "我女儿叫王思琪，小名琪琪": "family=王思琪; 王思琪/alias=琪琪",
    "我养了一只橘猫": "pet=一只橘猫",
    "我妈对青霉素过敏": "妈妈/allergy=青霉素",
    "我對花生和芒果過敏，有什麼推薦？": "allergy=花生; allergy=芒果",
    "我不吃香菜": "eats!=香菜",
    "我是素食者": "diet=素食",
    "我最喜欢的颜色是绿色": "favourite.颜色=绿色",
    "我那台办公电脑是 X1 Carbon": "device.办公电脑=X1 Carbon",
    "我的工号是A1024": "工号=A1024",
    "以后请用英文回答": "style.language=英文",
    "语气正式一点": "style.tone=formal",
    "别用表情": "style.format!=表情",
    "以后回答先给结论": "style.instruction=以后回答先给结论",
    "想买个耳机，预算五百左右": "耳机/budget=五百",
    "采购预算五千，不对，改成三千吧": "采购/budget=三千",
    "网关项目的截止日期是6月5号": "网关项目/deadline=6月5号",
    "门锁项目下个月上线": "门锁项目/launch=下个月",
    "我们用 Go 和 Redis，不用 K8s": "stack=Go; stack=Redis; stack!=K8s",
    "数据库改用Postgres了": "(unnamed)/stack.数据库=Postgres",
    "明天提醒我交房租": "todo=交房租",
    "我下周要去北京出差": "plan=我下周要去北京出差",
    "昨天去了趟苏州": "event=昨天去了趟苏州",
}
NOTHING = [
    "好的",
    "haha",
    "I just ate an apple",
    "刚吃了个苹果",
    "If I moved to Rome, I'd live in Trastevere",
    "I might move to Rome",
    "Do I live in Rome?",
    "I live in Rome, right?",
    "I live in Rome, just kidding",
    "I used to live in Rome",
    "I moved to Rome when I was six",
    "I moved to Marketing",
    "The old bank was slow, so we moved to Monzo",
    "I live in a small flat",
    "She said: hello, I live in Rome",
    "Translate this into German.\nI live in Rome.",
    "```\nI live in Rome\n```",
    "Tom resigned, moved to Rome",
    "I work at home",
    "I'm a bit tired",
    "I love it",
    "I love the energy",
    "We need to show more kindness",
    "I had an odd experience yesterday",
    "I love your idea",
    "I read a lot, like novels",
    "My laptop is slow",
    "my code is broken",
    "I need to understand closures",
    "Explain TCP in detail",
    "这种焊台多少钱？",
    "如果我搬到上海，预算就是五千",
    "我住在北京吗",
    "我以前住在北京",
    "我住在酒店",
    "我在深圳上班",
    "我想搬到大理",
    "小王辞职了，搬到上海了",
    "我朋友住在深圳",
    "我有个侄子，九岁，住在深圳",
    "我表妹刚毕业，搬到深圳了",
    "他说：我住在北京",
    "我叫了外卖",
    "我的意思是换一个",
    "请详细解释一下TCP",
    "三千也行",
]


def read(*turns, **changes):
    session = [msgspec.structs.replace(message, **changes) for message in stored(chat(turns))]
    return Rules.load(None).read(session, {message.key for message in session})


def shown(facts):
    lines = (f"{fact.entity}/{fact.attribute}{'!' * fact.negated}={fact.value}" for fact in facts)
    return "; ".join(line.removeprefix("user/") for line in lines)


@pytest.mark.parametrize(("text", "expected"), READINGS.items(), ids=range(len(READINGS)))
def test_slots_are_filled_from_verbatim_quotes(text, expected):
    facts = read(text).facts
    assert shown(facts) == expected
    assert all(fact.citations[0].quote in text for fact in facts)


@pytest.mark.parametrize("text", NOTHING, ids=range(len(NOTHING)))
def test_what_states_no_fact_gives_none(text):
    assert shown(read(text).facts) == ""


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_pattern_compiles_and_fills_a_known_slot(language):
    grammar = grammar_of(language)
    for rule in grammar.rules:
        assert rule.slot in grammar.slots
        for pattern in rule.patterns:
            assert "{value}" not in rule.value or "value" in grammar.pattern(pattern).groupindex


@pytest.mark.parametrize(
    ("said", "text", "quote"),
    [
        ("Well, I live in Leeds and teach piano.", "Lives in Leeds", "I live in Leeds"),
        ("对了，网关项目预算五千，先别声张", "网关项目预算：五千", "网关项目预算五千"),
        ("My mum is vegan", "Mother: Is vegan", "My mum is vegan"),
    ],
)
def test_text_is_readable_and_the_quote_is_the_smallest_clause(said, text, quote):
    (fact,) = read(said).facts
    assert (fact.text, fact.citations[0].quote) == (text, quote)


@pytest.mark.parametrize(("question", "answer"), [("Noted. Where do you live?", "Leeds."), ("你住在哪里？", "苏州")])
def test_a_bare_answer_is_cited_with_its_question(question, answer):
    (fact,) = read("hi", question, answer).facts
    assert (fact.attribute, [citation.message for citation in fact.citations]) == ("home", ["m3", "m2"])


def test_in_a_group_a_fact_belongs_to_its_speaker():
    facts = read("I live in Leeds. My wife is vegan.", name="Ann", by_owner=False).facts
    assert shown(facts) == "Ann/home=Leeds; Ann/wife/diet=vegan"


def test_what_is_turned_down_is_counted_without_its_text():
    (rejection,) = read("Maybe I'm wrong, I live in Rome").rejections
    assert rejection.reason == "uncertain"
    assert b"Rome" not in msgspec.json.encode(rejection)


def test_only_pending_messages_are_read_and_two_before_are_enough():
    session = stored(chat(["我住在北京", "好", "预算五千", "好", "其实三千也行"]))
    rules, last = pickle.loads(pickle.dumps(Rules.load(None))), {session[-1].key}
    assert rules.read(session, last) == rules.read(session[-3:], last)
    assert [fact.value for fact in rules.read(session, last).facts] == ["三千"]
