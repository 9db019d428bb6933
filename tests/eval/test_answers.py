import json

import pytest

from cmem import Settings
from cmem.eval.answers import Answer, score_answer
from cmem.eval.run import Plan, evaluate
from cmem.settings import ClaudeSettings
from tests import fake_claude
from tests.eval.samples import asked, case, history
from tests.support import write_jsonl

MOVED = case("new", stale=("old",), expect=("York",), forbid=("Leeds",))


@pytest.mark.parametrize(
    ("asked", "answer", "scores"),
    [
        (MOVED, Answer("In york.", ["new"]), {"answer_accuracy": 1, "answer_citations": 1}),
        (MOVED, Answer("York or Leeds", ["new", "old"]), {"answer_accuracy": 0, "answer_citations": 0}),
        (MOVED, Answer("York", ["new", "invented"]), {"answer_accuracy": 1, "answer_citations": 0}),
        (MOVED, Answer("No idea", []), {"answer_accuracy": 0, "answer_citations": 0}),
        (case("new", answer="2022"), Answer("In 2022", ["new"]), {"answer_accuracy": 1, "answer_citations": 1}),
        (case("new"), Answer("Anything", ["new"]), {"answer_citations": 1}),
        (case(), Answer("No idea", []), {"answer_citations": 1}),
        (case(), Answer("York", ["new"]), {"answer_citations": 0}),
    ],
)
def test_scoring_an_answer(asked, answer, scores):
    assert score_answer(asked, answer, {"new", "old"}) == scores


def from_memory(request):
    turn = json.loads(request["messages"][0]["content"])
    return {"answer": turn["memory"], "citations": list(turn["sources"])}


@pytest.fixture
def claude():
    with fake_claude.FakeClaude(from_memory) as server:
        yield server


def answered(claude, tmp_path, peers=False, **settings):
    cases = [
        asked("home", "entity", "Do I live in Leeds? password=hunter2hunter2", "m1", expect=["Leeds"]),
        asked("bees", "entity", "Do I keep bees?", "m2", expect=["bees"]),
    ]
    suite = write_jsonl(tmp_path / "suite.jsonl", [history(cases=cases)])
    settings = Settings(vectors=False, claude=ClaudeSettings(base_url=claude.url, concurrency=1, **settings))
    return evaluate(Plan(suites=[suite], settings=settings, answer=True, peers=peers))[0]


def test_the_model_answers_from_each_systems_context(claude, tmp_path):
    report = answered(claude, tmp_path, peers=True)
    assert (report.measures["answer_accuracy"], report.measures["answer_citations"]) == (1, 1)
    assert {name: peer["answer_accuracy"] for name, peer in report.peers.items()} == {"no memory": 0, "BM25": 1}
    assert "hunter2" not in json.dumps(claude.requests)


@pytest.mark.parametrize(
    "reply", ["Prose", fake_claude.Answer('{"answer": "", "citations": []}', "refusal"), fake_claude.Failure(400)]
)
def test_a_bad_reply_is_a_failure_and_not_a_wrong_answer(claude, tmp_path, reply):
    claude.queue(reply)
    report = answered(claude, tmp_path)
    assert (report.verdict, report.measures["answer_accuracy"]) == ("incomplete", 1)
    assert report.failures[0].startswith("Answers missing: 1.")


def test_a_bad_key_is_tried_once(claude, tmp_path):
    claude.key = "another"
    report = answered(claude, tmp_path)
    assert len(claude.keys) == 1
    assert report.failures[0].startswith("Answers missing: 2.")
    assert report.measures["recall@8"] == 1


def test_the_spending_cap_holds(claude, tmp_path):
    assert "spending cap" in answered(claude, tmp_path, max_cost=0).failures[0]
    assert claude.requests == []
