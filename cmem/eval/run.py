"""A whole evaluation: read the suite, replay it, and judge it."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from cmem.errors import InputError
from cmem.eval import measures
from cmem.eval.cases import History
from cmem.eval.gate import Tolerance
from cmem.eval.peers import PEERS, try_peer
from cmem.eval.replay import Replay, replay
from cmem.eval.report import Report, build_report
from cmem.eval.results import Outcome, Results, Setup, load_baseline
from cmem.eval.suite import Fingerprint, Selection, read_suite
from cmem.progress import Progress, unreported
from cmem.settings import Settings
from cmem.text.language import word_count

if TYPE_CHECKING:
    from cmem.eval.answers import Answerer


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

    with _answerer(plan) as answerer:
        run = replay(histories, plan.settings, plan.k, progress)
        peers = {name: try_peer(name, histories) for name in PEERS} if plan.peers else {}
        if answerer:
            run.failures += answerer.answer(chain(run.trials, *peers.values()))
    results = results_of(run, fingerprint, Setup.of(plan.settings, plan.k, run.encoders))
    report = build_report(run, results, baseline=baseline, tolerance=plan.tolerance, sources=suite.sources, peers=peers)
    return report, results


def _usable_baseline(path: Path, suite: Fingerprint, histories: Sequence[History]) -> Results:
    baseline = load_baseline(path, suite)
    if not any(history.name_of(case) in baseline.cases for history in histories for case in history.cases):
        raise InputError(f"The baseline {path} has none of the chosen cases: save it again, without filters.")
    return baseline


def _answerer(plan: Plan) -> AbstractContextManager["Answerer | None"]:
    """Made before the replay, so that a missing key is found at once."""
    if not plan.answer:
        return nullcontext()
    from cmem.eval.answers import Answerer

    return closing(Answerer(plan.settings.claude))


def results_of(run: Replay, suite: Fingerprint, setup: Setup) -> Results:
    """What is kept of a replay."""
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
