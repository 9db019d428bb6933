"""The cached index: it follows the store, and grows without being rebuilt."""

import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cmem import Memory
from cmem.recall import lexicon
from cmem.recall.lexicon import Lexicon, term_ids
from tests.support import START, chat, cited

LINES = [
    ["I live in Leeds", "Nice city."],
    "The launch is planned for April",
    "我对花生过敏",
    "I've moved to York",
    "they've pushed the launch back, so we're looking at June",
    "预算五千",
]
QUERIES = ["Where do I live?", "When is the launch?", "推荐几样零食"]


def test_another_writer_is_seen_at_once_and_only_the_new_message_is_indexed(memory, monkeypatch):
    memory.add(chat(*LINES))
    memory.extract()
    memory.warm()
    indexed, extended = [], Lexicon.extended
    monkeypatch.setattr(Lexicon, "extended", lambda self, texts: indexed.extend(texts) or extended(self, texts))
    with Memory() as other:
        other.add([{"role": "user", "id": "new", "content": "I bought a ukulele"}])
        assert cited(memory.recall("ukulele"))[0] == "new"
        other.extract()
    assert cited(memory.recall("Which instrument do I own?"))[0] == "new"
    assert indexed == ["I bought a ukulele"]


@settings(max_examples=4)
@given(st.permutations(range(len(LINES))))
def test_recall_does_not_depend_on_the_order_in_which_logs_arrive(tmp_path_factory, order):
    logs = [[m for m in chat(*LINES) if m["session"] == f"s{number + 1}"] for number in range(len(LINES))]
    folder = tmp_path_factory.mktemp("stores")
    with Memory(folder / "whole.duckdb") as whole, Memory(folder / "grown.duckdb") as grown:
        for log, shuffled in zip(logs, order, strict=True):
            whole.add(log)
            grown.add(logs[shuffled])
            grown.extract()
            grown.warm()
        whole.extract()
        assert grown.facts() == whole.facts()
        assert [grown.recall(q, now=START) for q in QUERIES] == [whole.recall(q, now=START) for q in QUERIES]


@given(st.lists(st.lists(st.sampled_from(["cat ", "cats ", "dog ", "the ", "猫", "狗"])).map("".join), min_size=2))
def test_bm25_agrees_with_its_formula_however_the_documents_were_added(texts):
    counts = [Counter(term_ids([text])[0].tolist()) for text in texts]
    average = max(sum(count.total() for count in counts), 1) / len(texts)
    query = np.unique(term_ids(["cat 猫狗"])[0])
    expected = np.zeros(len(texts))
    k1, b = lexicon.SATURATION, lexicon.LENGTH_EFFECT
    for term in query.tolist():
        holders = sum(term in count for count in counts)
        rarity = math.log(1 + (len(texts) - holders + 0.5) / (holders + 0.5))
        expected += [rarity * c[term] * (k1 + 1) / (c[term] + k1 * (1 - b + b * c.total() / average)) for c in counts]
    matches = Lexicon().extended(texts[:1]).extended(texts[1:]).match(query, np.ones(len(query)))
    assert np.bincount(matches.document, matches.score, len(texts)) == pytest.approx(expected)
