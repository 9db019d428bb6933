import pytest
from msgspec.structs import replace

from cmem.eval.diagnosis import Provenance, diagnose
from cmem.eval.measures import score_citations, score_recall
from cmem.eval.summary_numbers import count_faithful
from cmem.recall.result import Miss, Replaced
from cmem.records import Citation, Point, Summary
from tests.eval.samples import case, item, recalled

NINE = [f"x{number}" for number in range(9)]


@pytest.mark.parametrize(
    ("evidence", "cited", "accuracy", "recall", "mrr"),
    [
        (["a"], ["a"], 1, 1, 1),
        (["a", "b"], ["x", "x", "b"], 0, 0.5, 0.5),
        (["a"], [], 0, 0, 0),
        (["a"], [*NINE[:7], "a"], 1, 1, 1 / 8),
        (["a"], [*NINE[:8], "a"], 0, 0, 0),
        (NINE, NINE[1:], 1, 1, 1),
    ],
)
def test_only_the_first_eight_distinct_messages_count(evidence, cited, accuracy, recall, mrr):
    assert score_citations(case(*evidence), cited) == {"citation_accuracy": accuracy, "recall@8": recall, "mrr": mrr}


@pytest.mark.parametrize(
    ("cited", "first", "only"),
    [(["new"], 1, 1), (["new", "old"], 1, 0), (["old", "new"], 0, 0), (["x"], 0, 0), ([*NINE[:7], "new", "old"], 1, 1)],
)
def test_a_stale_message_spoils_a_case(cited, first, only):
    scores = score_citations(case("new", stale=("old",)), cited)
    assert (scores["current_first"], scores["current_only"], scores["citation_accuracy"]) == (first, only, only)


def test_a_probe_counts_in_silence_alone():
    assert score_recall(case(), recalled()) == {"silence": 1}
    assert score_recall(case(), recalled(replace(item("a"), citations=()))) == {"silence": 0}


@pytest.mark.parametrize(
    ("result", "accuracy"),
    [
        (recalled(item("a", text="in YORK")), 1),
        (recalled(item("a", text="in York"), context="up north"), 0),
        (recalled(item("a", text="York"), item("b", text="leeds")), 0),
        (recalled(replace(item("a", text="York"), replaces=(Replaced("b", "Leeds", None),)), context="York, Leeds"), 1),
        (recalled(item("a"), context="York " + "字" * 1798), 1),
        (recalled(item("a"), context="York " + "字" * 1799), 0),
    ],
)
def test_wording_and_budget_bear_on_citation_accuracy_alone(result, accuracy):
    scores = score_recall(case("a", expect=("York",), forbid=("Leeds",)), result)
    assert scores == {"citation_accuracy": accuracy, "recall@8": 1, "mrr": 1}


def missed(reason, message="a", id="key-a", score=0.5):
    return Miss(id, message, "said", score, reason)


@pytest.mark.parametrize(
    ("asked", "result", "stages"),
    [
        (case("dropped"), recalled(), ["ingest"]),
        (case("a", expect=("York",)), recalled(), ["search"]),
        (case("a"), recalled(missed=(missed("ranked lower"),)), ["rank"]),
        (case("a"), recalled(item(*NINE, "a")), ["rank"]),
        (case("a"), recalled(missed=(missed("irrelevant"),)), ["filter"]),
        (case("a"), recalled(missed=(missed("irrelevant"), missed("outdated", None, "fact", 0.9))), ["reconcile"]),
        (case("a"), recalled(missed=(missed("over budget"),)), ["context"]),
        (case("a", stale=("b",)), recalled(item("b")), ["search", "reconcile"]),
        (case("a", forbid=("said",)), recalled(item("a")), ["reconcile"]),
        (case("a", expect=("York",)), recalled(item("a", kind="summary")), ["extract"]),
        (case("a", expect=("York",)), recalled(item("a")), ["context"]),
        (case("a"), recalled(item("a"), context="word " * 901), ["context"]),
        (case(), recalled(item("a")), ["filter"]),
        (case("a"), recalled(item("a")), []),
    ],
)
def test_the_stage_that_lost_a_case(asked, result, stages):
    assert [loss.stage for loss in diagnose(asked, result, Provenance({"a", "b"}, {"fact": {"a"}}))] == stages


@pytest.mark.parametrize(
    ("text", "quote", "counts"),
    [
        ("Budget: 3,500", "预算三千五", (1, 1)),
        ("deploy on machines", "deploy on 3 machines", (0, 1)),
        ("deploy on 4 machines", "deploy on 3 machines", (0, 1)),
        ("deploy on 4 machines", "deploy there", (0, 1)),
        ("no K8s", "no K8s", (0, 0)),
    ],
)
def test_a_summary_point_must_have_its_sources_numbers(text, quote, counts):
    point = Point("conclusion", text, (Citation("s1", "m1", quote, "key"),))
    summary = Summary(
        user="u1", id="s", level="session", subject="s1", messages=1, text=text, points=(point,), extractor="local"
    )
    assert count_faithful([summary]) == counts
