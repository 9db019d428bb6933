"""Small suites and results for the tests of evaluation."""

from cmem.eval.cases import Case
from cmem.recall.result import Item, Recall
from cmem.records import Citation
from tests.support import chat


def case(*evidence, id="c1", query="What is it?", **labels):
    return Case(id=id, query=query, evidence=evidence, **labels)


def item(*messages, text="said", kind="message"):
    citations = tuple(Citation("s1", message, text, f"key-{message}") for message in messages)
    return Item(id=f"key-{messages[0]}", kind=kind, text=text, time=None, score=1.0, citations=citations)


def recalled(*items, context=None, missed=None):
    context = " ".join(item.text for item in items) if context is None else context
    return Recall(query="", user="u1", profile=(), context=context, items=items, missed=missed)


def history(id="h1", cases=None, **fields):
    cases = cases or [{"id": "c1", "type": "entity", "query": "Where do I live?", "evidence": ["m1"]}]
    return {"id": id, "messages": chat("I live in Leeds.", "I keep bees."), "cases": cases, **fields}


def asked(id, type, query, *evidence, **labels):
    return {"id": id, "type": type, "query": query, "asked_at": "2026-04-01T00:00:00Z", "evidence": evidence, **labels}


TWO_PEOPLE = [
    {
        "id": "leeds",
        "split": "fit",
        "messages": chat(
            "I live in Leeds.",
            [
                "Where should we run the website?",
                "How much traffic does it get?",
                "We decided to use 3 servers.",
            ],
            "My bicycle was stolen from the station.",
            "I live in York now.",
            "The dentist said to floss every night.",
        ),
        "cases": [
            asked("home", "conflict", "Where do I live?", "m6", stale=["m1"], expect=["York"], forbid=["Leeds"]),
            asked("servers", "long-summary", "How many servers did we decide on?", "m4", expect=["3 servers"]),
            asked("theft", "entity", "What happened to my bike?", "m5", expect=["stolen"]),
            asked("probe", "off-topic", "Explain quantum chromodynamics."),
        ],
    },
    {
        "id": "beijing",
        "split": "held-out",
        "messages": chat("我住在北京。", "我家的猫叫团子。", "我们决定装修花三万元。", "我搬到上海了。"),
        "cases": [
            asked("home", "conflict", "我住在哪里？", "m4", stale=["m1"], expect=["上海"], forbid=["北京"]),
            asked("cat", "entity", "我的猫叫什么？", "m2", expect=["团子"]),
        ],
    },
]
