"""A whole evaluation: read the suite, replay it, and judge it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cmem.errors import InputError
from cmem.eval import measures
from cmem.eval.cases import History
from cmem.eval.gate import Tolerance
from cmem.eval.peers import PEERS
from cmem.eval.replay import Replay, replay
from cmem.eval.report import Report, build_report
from cmem.eval.results import Outcome, Results, Setup, load_baseline
from cmem.eval.suite import Fingerprint, Selection, read_suite
from cmem.progress import Progress, unreported
from cmem.settings import Settings
from cmem.text.language import word_count


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What to run, and what to set it beside. With no `suites`, the built-in set. Only `answer` asks the model."""

    suites: Sequence[str | Path] = ()
    baseline: str | Path | None = None
    selection: Selection = field(default_factory=Selection)
    settings: Settings = field(default_factory=Settings)
    tolerance: Tolerance = field(default_factory=Tolerance)
    k: int = measures.CITED
    peers: bool = False
    answer: bool = False


def evaluate(plan: Plan, progress: Progress = unreported) -> tuple[Report, Results]:
    """The report, and the results to save as a baseline. What cannot be used is refused before any work is done."""
    suite = read_suite(plan.suites)
    fingerprint = suite.fingerprint()
    histories = plan.selection.apply(suite.histories)
    baseline = _usable_baseline(Path(plan.baseline), fingerprint, histories) if plan.baseline else None

    run = replay(histories, plan.settings, plan.k, progress)
    peers = {name: _peer_scores(name, histories) for name in PEERS} if plan.peers else {}
    results = _results(run, fingerprint, Setup.of(plan.settings, plan.k, run.encoders))
    report = build_report(run, results, baseline=baseline, tolerance=plan.tolerance, sources=suite.sources, peers=peers)
    return report, results


def _usable_baseline(path: Path, suite: Fingerprint, histories: Sequence[History]) -> Results:
    baseline = load_baseline(path, suite)
    if not any(history.name_of(case) in baseline.cases for history in histories for case in history.cases):
        raise InputError(f"The baseline {path} has none of the chosen cases: it was saved with other filters.")
    return baseline


def _peer_scores(name: str, histories: Sequence[History]) -> list[measures.Scores]:
    """A peer returns whole messages, so it is judged on their ids alone."""
    searches = ((history, PEERS[name](history)) for history in histories)
    return [
        measures.score_citations(case, search(case.query)) for history, search in searches for case in history.cases
    ]


def _results(run: Replay, suite: Fingerprint, setup: Setup) -> Results:
    cases = {
        trial.name: Outcome(
            trial.scores, measures.cited_messages(trial.result)[: measures.CITED], word_count(trial.result.context)
        )
        for trial in run.trials
        if trial.result
    }
    return Results(
        format="cmem-baseline",
        version=1,
        suite=suite,
        setup=setup,
        speed=run.speed,
        summaries=run.summaries,
        cases=cases,
    )
