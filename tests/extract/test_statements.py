"""What is not worth keeping as a fact, beside the like of it that is."""

import pytest

from cmem.extract.rules import Rules
from cmem.extract.statements import is_lasting
from tests.support import chat, stored

PASSING = [
    "思远，周末的球局改到体育馆了",
    "赵主任，材料放前台了",
    "票买好了，在检票口等你",
    "我已到南站北广场",
    "我们刚从酒店出发",
    "I'm on my way to the station",
    "Priya, I'm so sorry to hear about Biscuit.",
    "恭喜升职，真替你高兴",
    "一家人站在桥上合影，背景是雪山",
    "阳台角落，新刷的白墙和花架。",
    "全班在校门口合影",
    "A photo of two hikers on a ridge",
    "I'd never write f(3!",
]
LASTING = [
    "对了，房租涨到四千了",
    "另外，我周三晚上有课",
    "下周，我开始上夜班",
    "搬家了，现在通勤只要十分钟",
    "我的签证快到期了",
    "你记一下，我吃虾会起疹子",
    "膝盖不好，爬不了山。",
    "Sorry, the class is on Tuesdays now",
    "Prawns give me hives",
]


def read(text):
    session = stored(chat(text))
    return Rules.load(None).read(session, {session[0].key}).facts


@pytest.mark.parametrize("text", PASSING + LASTING, ids=range(len(PASSING + LASTING)))
def test_notes_whereabouts_sympathy_and_captions_do_not_last(text):
    (message,) = stored(chat(text))
    assert is_lasting(text, message) == (text in LASTING)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("I prefer small, quiet hotels", ["small, quiet hotels"]),
        ("I like bags with a roomy, practical shape", ["bags with a roomy, practical shape"]),
        ("I hate loud, crowded bars, but I love jazz", ["loud, crowded bars", "jazz"]),
        ("I like my coffee strong, so skip the milk", ["my coffee strong"]),
        ("我喜欢安静、干净的酒店", ["安静、干净的酒店"]),
        ("我喜欢游泳、爬山", ["游泳", "爬山"]),
    ],
)
def test_a_liking_runs_across_its_adjectives(text, values):
    assert [fact.value for fact in read(text)] == values


@pytest.mark.parametrize(
    ("unclear", "clear"),
    [
        ("I met him at the regatta last week", "I met Omar at the regatta last week"),
        ("I started work on this yesterday", "I started a pottery course this week"),
        ("Yesterday I visited Anna, Ben and Cleo at home", "Yesterday I visited Anna, then slept"),
        ("昨天陪她去了医院", "昨天陪同学去了医院"),
        ("I've reviewed matrix notation", "I've reviewed the lease"),
        ("I've planned to swim more", "I've booked the ferry"),
        ("我已经订好座位了", "我已经订好机票了"),
        ("I need to arrange things accordingly", "I need to arrange a survey"),
        ("I love going back to that place", "I love going back to Lisbon"),
        ("总算都弄完了", "报销单弄完了"),
        ("东西都准备好了", "述职报告写完了"),
    ],
)
def test_a_fact_must_make_sense_alone(unclear, clear):
    assert not read(unclear)
    assert read(clear)


@pytest.mark.parametrize("text", ["Show me a faster way, my deadline is 9 May", "帮我看一下格式，截止日期是5月9号"])
def test_a_request_is_not_what_a_deadline_is_for(text):
    (fact,) = read(text)
    assert (fact.entity, fact.attribute, fact.exclusive) == ("user", "deadline", False)
