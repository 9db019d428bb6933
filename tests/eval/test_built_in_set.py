"""The shipped set. Assertions name cases and never quote them, since half are held out."""

import json
from collections import Counter
from datetime import datetime, timedelta
from statistics import mean

import pytest

from cmem.eval.measures import score_citations
from cmem.eval.peers import bm25
from cmem.eval.results import load_baseline
from cmem.eval.suite import BUILT_IN, BUILT_IN_BASELINE, read_suite

TYPES = ["preference", "time-sensitive", "entity", "conflict", "long-summary"]
SUITE = read_suite()
CASES = [(history, case) for history in SUITE.histories for case in history.cases]


def offenders(is_sound):
    return [history.name_of(case) for history, case in CASES if not is_sound(history, case)]


def times(history):
    return [datetime.fromisoformat(message["time"]) for message in history.messages]


def test_counts():
    counts = Counter((case.type, history.language, history.split) for history, case in CASES)
    assert counts == {
        (kind, language, split): 10
        for kind in [*TYPES, "off-topic"]
        for language in ("en", "zh")
        for split in ("fit", "held-out")
    }
    assert Counter(history.split for history in SUITE.histories) == {"fit": 10, "held-out": 10}
    assert len({case.query.casefold() for _, case in CASES}) - 240 == 0


def test_histories_are_long_and_span_months():
    def is_sound(history, case):
        said = times(history)
        sessions = {message["session"] for message in history.messages}
        is_long = len(history.contents()) == len(said) >= 100 and len(sessions) >= 10
        return is_long and said == sorted(said) and said[0] + timedelta(days=60) < said[-1] < case.asked_at

    assert offenders(is_sound) == []


def test_only_probes_lack_evidence_and_every_conflict_has_a_stale_message():
    assert offenders(lambda _, case: (case.type == "off-topic") != bool(case.evidence and case.expect)) == []
    assert offenders(lambda _, case: case.type != "conflict" or case.stale) == []
    assert offenders(lambda _, case: not set(case.evidence) & set(case.stale)) == []


@pytest.mark.parametrize(("strings", "messages"), [("expect", "evidence"), ("forbid", "stale")])
def test_strings_are_verbatim(strings, messages):
    def is_sound(history, case):
        sources = [history.contents()[message] for message in getattr(case, messages)]
        return all(any(string in source for source in sources) for string in getattr(case, strings))

    assert offenders(is_sound) == []


def test_long_summaries_rest_on_long_discussions():
    lengths = []
    for path in BUILT_IN.glob("*.jsonl"):
        history = json.loads(path.read_bytes())
        ids = [message["id"] for message in history["messages"]]
        spans = (case["discussion"] for case in history["cases"] if case["type"] == "long-summary")
        lengths += [ids.index(last) - ids.index(first) + 1 for first, last in spans]
    assert min(lengths) >= 25
    assert max(lengths) >= 200


def test_word_search_alone_does_poorly():
    searches = {history.id: bm25(history) for history in SUITE.histories}
    scores = [score_citations(case, searches[history.id](case.query)) for history, case in CASES if case.evidence]
    assert 0.2 < mean(score["recall@8"] for score in scores) < 0.45


def test_the_baseline_covers_the_set():
    assert len(load_baseline(BUILT_IN_BASELINE, SUITE.fingerprint()).cases) == 240
