"""What memory must get right, from messages in to recall out, in both languages."""

from datetime import timedelta

import pytest

from tests.support import START, chat, cited

LATER = START + timedelta(days=60)
SMALL_TALK = {
    "en": ["What is a good synonym for quick?", "Tell me a joke about owls", "How tall is Everest?"],
    "zh": ["“迅速”有什么近义词？", "讲个猫头鹰的笑话", "珠峰有多高？"],
}


def told(memory, *sessions, **options):
    memory.add(chat(*sessions, **options))
    memory.extract()


def stated(result):
    return " ".join(text for item in result.items for text in (item.text, *(c.quote for c in item.citations)))


@pytest.mark.parametrize(
    ("old", "new", "query", "outdated"),
    [
        ("I love coffee", "I can't stand coffee any more", "Do I like coffee?", "love"),
        ("我住在北京", "我搬到上海了", "我住在哪里？", "北京"),
        ("I live in Porto", "We've just moved to Lyon", "Where do I live?", "Porto"),
        ("预算五千", "其实三千也行", "预算多少？", "五千"),
        (
            "The launch is planned for April",
            "they've pushed the launch back, so we're looking at June",
            "When is the launch?",
            "April",
        ),
        (
            "my yoga class is on tuesdays at 7",
            "yoga got shifted, it's thursday evenings now",
            "when is yoga?",
            "tuesday",
        ),
        ("发布会定在四月", "发布会往后推了，现在看是六月", "发布会什么时候？", "四月"),
        ("孩子的钢琴课是每周六上午", "钢琴课调到周日下午了", "钢琴课是什么时候？", "周六"),
    ],
)
def test_a_changed_value_replaces_the_old_one(memory, old, new, query, outdated):
    told(memory, old, new, apart=timedelta(minutes=40))
    result = memory.recall(query)
    assert cited(result) == ["m2"]
    assert outdated not in stated(result)
    assert [earlier.time for earlier in result.items[0].replaces] == [START]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The launch is planned for April", "they've pushed the launch back, so we're looking at June"),
        ("发布会定在四月", "发布会往后推了，现在看是六月"),
    ],
)
def test_a_change_that_fills_no_slot_is_recorded(memory, old, new):
    told(memory, old, new)
    assert [fact.citations[0].message for fact in memory.facts(status="superseded")] == ["m1"]


@pytest.mark.parametrize(
    ("old", "new", "query"),
    [
        ("Our standup is at 9:30 every morning", "standup's been moved to 11", "What time is standup?"),
        ("店里的件都走中通", "丢件太多，今天起全给极兔了", "我们店发什么快递？"),
    ],
)
def test_a_change_that_may_not_be_certain_still_comes_first(memory, old, new, query):
    told(memory, old, new)
    assert cited(memory.recall(query))[0] == "m2"


@pytest.mark.parametrize("later_first", [False, True])
def test_as_of_answers_from_what_had_been_said_whichever_log_came_first(memory, later_first):
    logs = [[message] for message in chat("我住在北京", "我搬到上海了", apart=timedelta(days=30))]
    for log in logs[:: -1 if later_first else 1]:
        memory.add(log)
        memory.extract()
    assert cited(memory.recall("我住在哪？")) == ["m2"]
    earlier = memory.recall("我住在哪？", as_of=START + timedelta(days=10))
    assert cited(earlier) == ["m1"]
    assert "上海" not in earlier.context


@pytest.mark.parametrize(
    ("old", "new", "query"),
    [
        ("我住在北京", "我搬到上海了", "我以前住哪"),
        ("I live in Leeds", "I've moved to York", "Where did I live before?"),
        ("I work at Acme", "I work at Initech now", "Where did I use to work?"),
    ],
)
def test_a_question_about_the_past_gets_the_old_value_marked_as_outdated(memory, old, new, query):
    told(memory, old, new)
    statuses = {item.citations[0].message: item.status for item in memory.recall(query).items}
    assert statuses["m1"] == "superseded"


@pytest.mark.parametrize(
    ("old", "new", "query", "kept", "gone", "where"),
    [
        ("I live in Leeds and keep bees", "I've moved to York", "Do I keep bees?", "bees", "Leeds", "Where do I live?"),
        ("我住在北京，养了两箱蜜蜂", "我搬到上海了", "我养蜜蜂吗", "蜜蜂", "北京", "我住在哪"),
    ],
)
def test_only_the_quoted_statement_goes_out_of_date(memory, old, new, query, kept, gone, where):
    told(memory, old, new)
    result = memory.recall(query)
    assert kept in result.items[0].text
    assert gone not in stated(result)
    assert cited(memory.recall(where)) == ["m2"]


@pytest.mark.parametrize(
    ("first", "second", "query"),
    [
        ("I'm an engineer at Acme", "I also run Acme's book club", "What do I do at Acme?"),
        ("网关项目预算五千", "门锁项目预算三千", "各个项目的预算是多少？"),
        ("网关项目预算五千", "门锁项目预算改成三千", "各个项目的预算是多少？"),
        ("The kitchen budget is 5,000", "The garden budget is now 3,000", "What are my budgets?"),
        ("回复简短点", "多用表格", "我对回复有什么要求？"),
        ("I have a cat called Miso", "We just got a dog too, he's called Bo", "What pets do I have?"),
    ],
)
def test_compatible_facts_stand_side_by_side(memory, first, second, query):
    told(memory, first, second)
    assert set(cited(memory.recall(query))) == {"m1", "m2"}


@pytest.mark.parametrize(
    ("old", "new", "query", "outdated"),
    [
        (
            ["My budget is 5,000", "Got it, your budget is 5,000."],
            "My budget is now 3,000",
            "What is my budget?",
            "5,000",
        ),
        (["我住在北京", "好的，你住在北京。"], "我搬到上海了", "我住在哪里？", "北京"),
    ],
)
def test_the_assistants_echo_of_an_outdated_value_does_not_come_back(memory, old, new, query, outdated):
    told(memory, old, new)
    result = memory.recall(query)
    assert cited(result) == ["m3"]
    assert outdated not in stated(result)


def test_two_undated_logs_have_no_order_so_both_values_stand(memory):
    for city in ("Leeds", "York"):
        memory.add([{"role": "user", "id": city, "content": f"I live in {city}"}])
    memory.extract()
    assert set(cited(memory.recall("Where do I live?"))) == {"Leeds", "York"}


@pytest.mark.parametrize(
    ("turns", "query"),
    [
        (["I need to see the dentist", "Which day suits you?", "Thursday"], "Which day suits me?"),
        (["帮我约个牙医", "你哪天方便？", "周四"], "我哪天方便？"),
    ],
)
def test_a_short_answer_is_shown_with_its_question(memory, turns, query):
    told(memory, turns)
    result = memory.recall(query)
    (answer,) = (item for item in result.items if item.citations[0].message == "m3")
    assert answer.question == turns[1]
    assert any(turns[1] in line and turns[2] in line for line in result.context.splitlines())


@pytest.mark.parametrize(
    ("message", "query"),
    [("好的", "好的"), ("haha", "haha"), ("I just ate an apple", "apple"), ("刚吃了个苹果", "苹果")],
)
def test_small_talk_is_no_fact_but_can_be_found(memory, message, query):
    told(memory, message)
    assert memory.facts() == []
    assert cited(memory.recall(query)) == ["m1"]


@pytest.mark.parametrize(
    "message",
    ["If I moved to Rome, I'd cycle everywhere", "这种焊台多少钱？", "要是我搬去罗马就好了", "Should I go vegan?"],
)
def test_what_is_supposed_or_asked_is_no_fact(memory, message):
    told(memory, message)
    assert memory.facts() == []


@pytest.mark.parametrize("message", ["My sister is vegan", "我姐姐吃素", "My colleague Tom hates spicy food"])
def test_what_is_true_of_someone_else_is_not_in_the_profile(memory, message):
    told(memory, message)
    assert memory.recall("dinner ideas").profile == ()


@pytest.mark.parametrize(
    ("task", "pending", "past"),
    [
        ("下周要交季度总结", "我还有什么待办？", "我之前要交什么？"),
        ("I need to file the tax return by Friday", "What do I still have to do?", "What did I have to file earlier?"),
    ],
)
def test_an_expired_task_is_not_pending_but_is_found_in_the_past(memory, task, pending, past):
    told(memory, task)
    assert cited(memory.recall(pending, now=START + timedelta(days=1))) == ["m1"]
    assert cited(memory.recall(pending, now=LATER)) == []
    assert [item.status for item in memory.recall(past, now=LATER).items] == ["expired"]


@pytest.mark.parametrize(
    ("language", "message", "query"),
    [
        ("zh", "我那台办公电脑是 X1 Carbon", "我的笔记本是什么型号"),
        ("en", "I get dizzy on anything higher than a stepladder", "Plan me a day out in the mountains"),
        ("en", "Prawns put me in hospital last year, so no shellfish ever", "Suggest a restaurant for Friday"),
        ("zh", "我一吃花生就喘不上气", "推荐几样零食"),
        ("en", "I have a golden retriever called Biscuit", "我的狗叫什么名字？"),
        ("zh", "我养了一只金毛，叫饼干", "What is my dog called?"),
    ],
)
def test_it_is_found_by_meaning_in_either_language(memory, language, message, query):
    told(memory, message, *SMALL_TALK[language])
    assert cited(memory.recall(query))[0] == "m1"


@pytest.mark.parametrize("extracted", [False, True])
@pytest.mark.parametrize(("query", "found"), [("身份", "m1"), ("用户身份", "m1"), ("身份驗證", "m1"), ("itgc", "m2")])
def test_part_of_a_word_hits(memory, extracted, query, found):
    memory.add(chat("修复了用户身份验证", "重跑gen-itgc后正常", *SMALL_TALK["zh"]))
    if extracted:
        memory.extract()
    assert cited(memory.recall(query))[0] == found


@pytest.mark.parametrize(
    ("history", "query"),
    [
        ("en", "How do I reverse a linked list in Python?"),
        ("en", "Write a function that merges two sorted arrays"),
        ("en", "Why does my Docker container exit with code 137?"),
        ("zh", "Python 里怎么给字典排序？"),
        ("zh", "帮我写一个二叉树遍历的函数"),
    ],
)
def test_a_programming_question_finds_nothing_in_a_history_of_cooking(memory, history, query):
    cooking = {
        "en": [
            ["How long should I roast a chicken?", "About 80 minutes at 190 degrees."],
            "I love making sourdough at the weekend",
            ["My risotto keeps going gluey", "Stir less, and add the stock hot."],
            "I never cook with coriander",
        ],
        "zh": [
            ["红烧肉要炖多久？", "小火一个小时左右。"],
            "我周末喜欢自己蒸馒头",
            "炒青菜总是出水",
            "我做菜从来不放香菜",
        ],
    }
    told(memory, *cooking[history])
    assert memory.recall(query).items == ()


@pytest.mark.parametrize(
    ("turns", "query", "conclusion"),
    [
        (
            [
                *(
                    "Which database should we use for the orders service?",
                    "Postgres, MySQL or DynamoDB could all work.",
                ),
                *("What about cost?", "DynamoDB gets dear with scans.", "And migrations?", "Easier with SQL."),
                *("Right, we'll go with Postgres then", "Good choice."),
            ],
            "What did we decide about the database?",
            "m7",
        ),
        (
            [
                *("订单服务用哪个数据库好？", "Postgres、MySQL、MongoDB 都可以。", "成本呢？", "差别不大。"),
                *("迁移麻烦吗？", "关系型的更省事。", "行，那就定 Postgres 了", "好的。"),
            ],
            "数据库最后怎么定的？",
            "m7",
        ),
    ],
)
def test_asking_what_was_decided_gets_the_conclusion_first(memory, turns, query, conclusion):
    told(memory, turns)
    assert cited(memory.recall(query))[0] == conclusion


def test_the_context_block_echoed_back_teaches_nothing(memory):
    told(memory, "I live in Leeds", "我对花生过敏", "My budget is 3,000 pounds")
    block, known = memory.recall("What is my budget?").context, memory.facts()
    assert "3,000" in block
    echoes = [[f"{block}\nhello", f"{block}\nHello!", "ok"] for _ in range(50)]
    told(memory, *echoes, start=LATER)
    assert memory.facts() == known
    assert cited(memory.recall("What is my budget?"))[0] == "m3"


@pytest.mark.parametrize(
    ("turns", "query"),
    [
        (["Book me a dentist", "Which day suits you?", "Thursday", "Got it, noted."], "Which day is the dentist?"),
        (["帮我约牙医", "你哪天方便？", "周四", "好的，记下了。"], "牙医约在哪天"),
    ],
)
def test_a_bare_acknowledgement_is_found_only_by_its_own_words(memory, turns, query):
    told(memory, turns)
    found = cited(memory.recall(query))
    assert "m3" in found
    assert "m4" not in found
    assert "m4" in cited(memory.recall(turns[-1]))


def test_a_message_marked_wrong_before_extraction_takes_its_facts_with_it(memory):
    memory.add(chat("I live in Leeds", "I live in York"))
    memory.feedback(memory.recall("York").items[0].id, "wrong")
    memory.extract()
    result = memory.recall("Where do I live?")
    assert [fact.value for fact in memory.facts()] == ["Leeds"]
    assert cited(result) == ["m1"]
    assert "York" not in result.context


@pytest.mark.parametrize(
    ("old", "new", "query", "about_the_past", "outdated"),
    [
        (
            "I live in Leeds and keep bees",
            "I've moved to York",
            "Where do I live?",
            "Where did I live before?",
            "Leeds",
        ),
        ("我住在北京，养了两只猫", "我搬到上海了", "我住哪", "我以前住哪", "北京"),
    ],
)
def test_a_summary_that_outlives_its_messages_brings_back_nothing_outdated(
    memory, old, new, query, about_the_past, outdated
):
    told(memory, old, new, "hello", apart=timedelta(days=40))
    memory.compact(now=START + timedelta(days=400), retain_days=10)
    result = memory.recall(query)
    assert "m2" in cited(result)
    assert outdated not in stated(result)
    assert [item.status for item in memory.recall(about_the_past).items if outdated in item.text] == ["superseded"]
