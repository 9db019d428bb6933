"""Whole runs, through the real store and encoders."""

import json
from math import inf
from pathlib import Path

import pytest

from benchmarks import gate
from cmem import Memory
from cmem.errors import InputError
from cmem.eval.gate import Tolerance
from cmem.eval.results import baseline_text
from cmem.eval.run import Plan, evaluate
from cmem.eval.suite import Selection
from tests.eval.samples import TWO_PEOPLE, asked, history
from tests.support import chat, run_cmem, write_jsonl

# How long a test takes is the machine's business.
UNTIMED = Tolerance(latency=inf)


@pytest.fixture(scope="module")
def gated(tmp_path_factory):
    """A suite and its baseline."""
    folder = tmp_path_factory.mktemp("gated")
    suite = write_jsonl(folder / "suite.jsonl", TWO_PEOPLE)
    (folder / "baseline.json").write_text(baseline_text(evaluate(Plan(suites=[suite]))[1]), encoding="utf-8")
    return suite, folder / "baseline.json"


def run(gated, **plan):
    suite, baseline = gated
    return evaluate(Plan(suites=[suite], baseline=baseline, tolerance=UNTIMED, **plan))[0]


def test_the_same_input_gives_the_same_accuracy_and_leaves_the_users_store_alone(gated, tmp_path):
    report = run(gated, peers=True)
    assert report.verdict == "passed"
    assert {figure.change for figure in report.figures} == {0}
    assert {figure.grouping for figure in report.figures} == {"overall", "type", "language", "split"}
    assert report.measures["citation_accuracy"] == report.measures["silence"] == 1
    assert (report.peers["no memory"]["recall@8"], report.peers["no memory"]["silence"]) == (0, 1)
    assert 0 < report.peers["BM25"]["recall@8"] < 1
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("fault", "check", "lost"),
    [
        (gate.no_supersession, "current only, conflict", {"leeds/home": "reconcile", "beijing/home": "reconcile"}),
        (gate.no_vectors, "recall@8, entity", {"leeds/theft": "filter"}),
        (gate.numbers_lost_from_summaries, "summary numbers, overall", {}),
    ],
)
def test_a_planted_fault_raises_the_alarm(gated, fault, check, lost):
    with fault():
        report = run(gated)
    assert report.verdict == "regressed"
    assert check in [failed.name for failed in report.regressions]
    assert lost.items() <= {(case.name, loss.stage) for case in report.having("newly failing") for loss in case.losses}


def test_a_filtered_run_is_compared_on_the_cases_it_shares(gated):
    report = run(gated, selection=Selection(languages=["zh"]))
    assert report.verdict == "passed"
    assert "The 2 that they share are compared, and latency is not gated" in report.warnings[0]


def test_a_crash_is_an_error_and_not_a_miss(gated, monkeypatch):
    recall = Memory.recall
    monkeypatch.setattr(
        Memory, "recall", lambda self, query, **how: 1 / 0 if "猫" in query else recall(self, query, **how)
    )
    report = run(gated)
    assert report.verdict == "incomplete"
    assert [(case.name, case.error) for case in report.having("error")] == [
        ("beijing/cat", "recall: ZeroDivisionError: division by zero")
    ]
    assert (report.measures["citation_accuracy"], report.regressions) == (1, [])


def test_histories_stay_apart_whatever_user_their_messages_name(tmp_path):
    messages = [{**message, "user": "h2"} for message in chat("I live in Leeds.")]
    empty = history("h2", [asked("probe", "off-topic", "Where do I live?")], messages=[])
    report, _ = evaluate(Plan(suites=[write_jsonl(tmp_path / "suite.jsonl", [history(messages=messages), empty])]))
    assert [case.status for case in report.cases] == ["passing", "passing"]


def test_a_bad_message_makes_the_suite_unusable(tmp_path):
    broken = history(messages=[{"id": "m1", "content": "Who said this?"}])
    with pytest.raises(InputError, match="history h1"):
        evaluate(Plan(suites=[write_jsonl(tmp_path / "suite.jsonl", [broken])]))


def test_the_command_reports_a_regression_in_every_form(gated, tmp_path):
    suite, baseline = gated
    (tmp_path / "cmem.toml").write_text("vectors = false")
    forms = [word for form in ("html", "markdown", "junit") for word in (f"--{form}", tmp_path / "reports" / form)]
    done = run_cmem("eval", suite, "--baseline", baseline, "--settings", tmp_path / "cmem.toml", *forms, status=1)
    for text in (done.stdout, *map(Path.read_text, forms[1::2])):
        assert "What happened to my bike?" in text
        assert "m5 was judged irrelevant" in text
    assert "settings.vectors: true → false" in done.stdout


def test_the_command_saves_a_baseline_and_hides_what_is_held_out(gated, tmp_path):
    saved = tmp_path / "baseline.json"
    done = run_cmem("eval", gated[0], "--save-baseline", saved, "--json", "--hide-held-out")
    assert json.loads(saved.read_bytes())["cases"] == json.loads(gated[1].read_bytes())["cases"]
    assert json.loads(done.stdout)["verdict"] == "not compared"
    assert "York" in done.stdout
    assert "上海" not in done.stdout
    assert "York" not in saved.read_text(encoding="utf-8")


def test_the_command_saves_no_baseline_of_a_run_that_failed(gated, tmp_path, monkeypatch):
    monkeypatch.setenv("CMEM_CACHE", str(tmp_path))
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    done = run_cmem("eval", gated[0], "--save-baseline", tmp_path / "baseline.json", status=3)
    assert "not saved" in done.stderr
    assert not (tmp_path / "baseline.json").exists()


def test_the_command_refuses_what_it_cannot_use(gated):
    suite, baseline = gated
    assert "is of another suite" in run_cmem("eval", "--baseline", baseline, status=2).stderr
    assert "overwritten" in run_cmem("eval", suite, "--save-baseline", suite, status=2).stderr
