"""The gate's arithmetic, on given results."""

import json
import random

import pytest
from msgspec.structs import replace

from cmem import Settings
from cmem.errors import InputError
from cmem.eval.figures import Labels, figures
from cmem.eval.gate import Tolerance, accuracy_checks, latency_check
from cmem.eval.latency import Timing, relative_latency
from cmem.eval.results import Outcome, Results, Setup, Speed, baseline_text, load_baseline
from cmem.eval.suite import Fingerprint
from cmem.settings import ClaudeSettings

SUITE = Fingerprint("abc", {"h0": "1", "h1": "2"})
LABELS = {f"c{n}": Labels(f"h{n % 20}", f"type{n // 40}", "en", None, "suite") for n in range(200)}


def results(wrong=(), cases=range(200), latency=1.0, summaries=None, measure="citation_accuracy"):
    return Results(
        format="cmem-baseline",
        version=1,
        suite=SUITE,
        setup=Setup.of(Settings(), 8, ["encoder@1"]),
        speed=Speed(1.0, 2.0, latency, 100),
        summaries=summaries or {},
        cases={f"c{n}": Outcome({measure: float(n not in wrong)}, ["m1"], 50) for n in cases},
    )


def failed(now, before, **tolerance):
    checks = accuracy_checks(figures(now, LABELS, before), Tolerance(**tolerance))
    return [check.name for check in checks if not check.passed]


def test_two_flipped_cases_are_tolerated_and_three_are_not():
    assert failed(results([0, 1]), results()) == []
    assert failed(results([0, 40, 80]), results()) == ["citation accuracy, overall"]


def test_gains_elsewhere_do_not_hide_a_drop_in_one_type():
    assert failed(results([0, 1, 2]), results([40, 41, 42, 43])) == ["citation accuracy, type0"]


def test_in_a_small_suite_one_case_matters():
    assert "citation accuracy, overall" in failed(results([0], range(10)), results([], range(10)))


def test_a_stated_tolerance_holds_for_every_group():
    assert failed(results([0]), results(), accuracy=0.01) == ["citation accuracy, type0"]
    assert failed(results(range(8)), results(), accuracy=0.2) == []


def test_only_shared_cases_are_compared():
    assert failed(results(range(40), range(40)), results(range(40))) == []
    assert failed(results(range(40)), results([], range(40, 200))) == []


def test_a_models_answers_are_not_gated():
    assert failed(results(range(99), measure="answer_accuracy"), results(measure="answer_accuracy")) == []


@pytest.mark.parametrize("counts", [(5, 10), (0, 0)], ids=["garbled", "left out"])
def test_numbers_lost_from_summaries(counts):
    now, before = results(summaries={"h0": counts}), results(summaries={"h0": (10, 10)})
    assert failed(now, before) == ["summary numbers, overall"]


def measured(seed, machine=1.0, code=1.0, stalls=0.0):
    """Sixty queries of two costs, on a machine whose speed drifts and which stalls in a share of all timings."""
    chance = random.Random(seed)

    def seconds(work):
        return [work * chance.uniform(1, 1.15) + 0.02 * (chance.random() < stalls) for _ in range(5)]

    paces = [machine * chance.uniform(1, 2) for _ in range(60)]
    timings = [
        Timing(seconds(pace * code * (0.002, 0.005)[n % 2]), seconds(pace * 0.003)) for n, pace in enumerate(paces)
    ]
    return results(latency=relative_latency(timings))


@pytest.mark.parametrize("machine", [0.3, 1, 4])
@pytest.mark.parametrize("stalls", [0, 0.4])
def test_the_latency_gate_tells_slow_code_from_a_slow_machine(machine, stalls):
    baseline = measured("baseline")
    for seed in range(20):
        assert latency_check(measured(seed, machine, 1, stalls), baseline, Tolerance()).passed
        assert not latency_check(measured(seed, machine, 3, stalls), baseline, Tolerance()).passed


def test_latency_is_not_gated_on_other_queries():
    assert latency_check(results(cases=range(40), latency=9), results(), Tolerance()) is None


def test_a_baseline_is_read_back_and_changes_by_a_line_a_case(tmp_path):
    saved = results([3], summaries={"h0": (1, 2)})
    (tmp_path / "baseline.json").write_text(baseline_text(saved))
    assert load_baseline(tmp_path / "baseline.json", SUITE) == saved
    changed = set(baseline_text(results([3])).splitlines()) - set(baseline_text(results()).splitlines())
    assert changed == {'    "c3": {"scores": {"citation_accuracy": 0.0}, "cited": ["m1"], "context_words": 50},'}


def test_another_suites_baseline_is_refused_with_the_reason(tmp_path):
    (tmp_path / "baseline.json").write_text(baseline_text(results()))
    with pytest.raises(InputError, match="changed: h0; histories added: h2; histories removed: h1"):
        load_baseline(tmp_path / "baseline.json", Fingerprint("xyz", {"h0": "9", "h2": "3"}))


@pytest.mark.parametrize("change", [{"version": 2}, {"format": "cmem"}, {"cases": []}, {"speed": None}])
def test_a_damaged_baseline_is_refused(tmp_path, change):
    (tmp_path / "baseline.json").write_text(json.dumps(json.loads(baseline_text(results())) | change))
    with pytest.raises(InputError, match="Cannot use the baseline"):
        load_baseline(tmp_path / "baseline.json", SUITE)


def test_differences_are_listed_without_folders_or_passwords():
    claude = ClaudeSettings(base_url="http://me:hunter2@localhost:8080/v")
    setup = Setup.of(Settings(vectors=False, fields="/home/me/fields.toml", claude=claude), 8, ["encoder@1"])
    assert replace(setup, encoders=[]).differences(results().setup) == [
        'settings.fields: null → "fields.toml"',
        "settings.vectors: true → false",
        'settings.claude.base_url: null → "localhost"',
        'encoders: ["encoder@1"] → []',
    ]
