"""Everything that a run has to say. `cmem eval --json` prints it, and every other form is drawn from it."""

from collections.abc import Iterable, Mapping
from statistics import mean
from typing import Literal

import msgspec

from cmem.eval.cases import HELD_OUT
from cmem.eval.diagnosis import Loss
from cmem.eval.figures import Figure, Labels, figures
from cmem.eval.gate import Check, Tolerance, accuracy_checks, latency_check
from cmem.eval.measures import TITLES, Scores, passes
from cmem.eval.replay import Replay
from cmem.eval.results import Results, Setup
from cmem.eval.trial import Trial
from cmem.recall.result import Item

Verdict = Literal["passed", "regressed", "incomplete", "not compared"]
Status = Literal["newly failing", "newly passing", "failing", "passing", "error"]


class Cost(msgspec.Struct, frozen=True):
    """A size or a time, beside the baseline's."""

    value: float | None
    baseline: float | None


class CaseText(msgspec.Struct, frozen=True):
    """What was asked and expected, and what came back. `evidence` and `stale` give each message's content."""

    query: str
    evidence: dict[str, str]
    stale: dict[str, str]
    expect: tuple[str, ...]
    forbid: tuple[str, ...]
    items: tuple[Item, ...]
    context: str
    answer: str | None


class CaseReport(msgspec.Struct, frozen=True, kw_only=True):
    """One case. `text` is null for a held-out case that was hidden."""

    name: str
    type: str
    language: str | None
    split: str | None
    status: Status
    scores: Scores
    losses: list[Loss]
    error: str | None
    text: CaseText | None


class Report(msgspec.Struct, frozen=True, kw_only=True):
    """`measures` are the overall values. `failures` are work that could not be done; `differences` those of setup."""

    verdict: Verdict
    suite: str
    histories: int
    measures: dict[str, float | None]
    figures: list[Figure]
    costs: dict[str, Cost]
    peers: dict[str, dict[str, float | None]]
    checks: list[Check]
    setup: Setup
    differences: list[str]
    warnings: list[str]
    failures: list[str]
    cases: list[CaseReport]

    @property
    def regressions(self) -> list[Check]:
        return [check for check in self.checks if not check.passed]

    def having(self, status: Status) -> list[CaseReport]:
        return [case for case in self.cases if case.status == status]

    def without_held_out_text(self) -> "Report":
        """For whoever tunes the system: what they have read is no longer held out."""
        return msgspec.structs.replace(self, cases=[_hidden(c) if c.split == HELD_OUT else c for c in self.cases])


def build_report(
    run: Replay,
    results: Results,
    *,
    baseline: Results | None,
    tolerance: Tolerance,
    sources: Mapping[str, str],
    peers: Mapping[str, list[Trial]],
) -> Report:
    """Set the run beside its baseline and its peers, and judge it."""
    labels = {trial.name: _labels(trial, sources) for trial in run.trials}
    all_figures = figures(results, labels, baseline)
    overall = {figure.measure: figure.value for figure in all_figures if figure.grouping == "overall"}
    checks = accuracy_checks(all_figures, tolerance)
    warnings = list(dict.fromkeys(text for trial in run.trials if trial.result for text in trial.result.warnings))
    if baseline and (latency := latency_check(results, baseline, tolerance)):
        checks.append(latency)
    elif baseline:
        shared = len(results.cases.keys() & baseline.cases.keys())
        warnings.append(
            f"This run has {len(results.cases)} cases and the baseline {len(baseline.cases)}. "
            f"The {shared} that they share are compared, and latency is not gated."
        )
    return Report(
        verdict=_verdict(run, checks),
        suite=results.suite.hash,
        histories=len({trial.history.id for trial in run.trials}),
        measures={measure: overall.get(measure) for measure in TITLES},
        figures=all_figures,
        costs=_costs(results, baseline),
        peers={name: _means([trial.scores for trial in trials]) for name, trials in peers.items()},
        checks=checks,
        setup=results.setup,
        differences=results.setup.differences(baseline.setup) if baseline else [],
        warnings=warnings,
        failures=run.failures,
        cases=[_case_report(trial, baseline) for trial in run.trials],
    )


def _labels(trial: Trial, sources: Mapping[str, str]) -> Labels:
    history = trial.history
    return Labels(history.id, trial.case.type, history.language, history.split, sources[history.id])


def _verdict(run: Replay, checks: list[Check]) -> Verdict:
    if run.failures or any(trial.error for trial in run.trials):
        return "incomplete"
    if not checks:
        return "not compared"
    return "passed" if all(check.passed for check in checks) else "regressed"


def _costs(results: Results, baseline: Results | None) -> dict[str, Cost]:
    def of(run: Results) -> dict[str, float | None]:
        words = [outcome.context_words for name, outcome in run.cases.items() if name in results.cases]
        sizes = {"context_words_mean": _mean(words), "context_words_max": max(words, default=None)}
        return sizes | msgspec.structs.asdict(run.speed)

    before = of(baseline) if baseline else {}
    return {name: Cost(value, before.get(name)) for name, value in of(results).items()}


def _means(cases: list[Scores]) -> dict[str, float | None]:
    return {measure: _mean(scores[measure] for scores in cases if measure in scores) for measure in TITLES}


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return mean(listed) if listed else None


def _case_report(trial: Trial, baseline: Results | None) -> CaseReport:
    case, contents = trial.case, trial.history.contents()
    text = CaseText(
        query=case.query,
        evidence={message: contents[message] for message in case.evidence},
        stale={message: contents[message] for message in case.stale},
        expect=case.expect,
        forbid=case.forbid,
        items=trial.result.items if trial.result else (),
        context=trial.result.context if trial.result else "",
        answer=trial.answer,
    )
    return CaseReport(
        name=trial.name,
        type=case.type,
        language=trial.history.language,
        split=trial.history.split,
        status=_status(trial, baseline),
        scores=trial.scores,
        losses=trial.losses,
        error=trial.error,
        text=text,
    )


def _status(trial: Trial, baseline: Results | None) -> Status:
    if trial.error:
        return "error"
    before = baseline.cases.get(trial.name) if baseline else None
    changed = before is not None and passes(before.scores) != passes(trial.scores)
    if passes(trial.scores):
        return "newly passing" if changed else "passing"
    return "newly failing" if changed else "failing"


def _hidden(case: CaseReport) -> CaseReport:
    return msgspec.structs.replace(case, text=None, losses=[Loss(loss.stage, "hidden") for loss in case.losses])
