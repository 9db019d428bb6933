"""From cases' scores to a report's figures: means by group, with intervals, beside the baseline."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

import msgspec
import pandas as pd

from cmem.eval.intervals import interval
from cmem.eval.measures import TITLES
from cmem.eval.results import Results

Grouping = Literal["overall", "type", "language", "split", "suite"]
GROUPINGS: tuple[Grouping, ...] = ("overall", "type", "language", "split", "suite")


class Labels(NamedTuple):
    """The history of a case, and its group in each grouping."""

    history: str
    type: str | None
    language: str | None
    split: str | None
    suite: str


class Figure(msgspec.Struct, frozen=True, kw_only=True):
    """One measure of one group. `baseline` and `change` are over the `compared` scores that both runs have."""

    grouping: Grouping
    group: str
    measure: str
    value: float
    interval: tuple[float, float] | None
    count: int
    compared: int = 0
    baseline: float | None = None
    change: float | None = None


def figures(results: Results, labels: Mapping[str, Labels], baseline: Results | None) -> list[Figure]:
    """Every measure, overall and by each grouping. Only types are listed when there is just one."""
    columns = [*Labels._fields, "measure", "score", "before"]
    rows = [*_case_rows(results, labels, baseline), *_summary_rows(results, labels, baseline)]
    frame = pd.DataFrame(rows, columns=columns).astype({"score": float, "before": float}).assign(overall="overall")
    frame["measure"] = pd.Categorical(frame["measure"], categories=list(TITLES))
    return [
        _figure(grouping, str(group), str(measure), scores)
        for grouping in GROUPINGS
        if grouping in ("overall", "type") or frame[grouping].nunique() > 1
        for (group, measure), scores in frame.groupby([grouping, "measure"])
    ]


def _case_rows(
    results: Results, labels: Mapping[str, Labels], baseline: Results | None
) -> Iterator[tuple[object, ...]]:
    for name, outcome in results.cases.items():
        before = baseline.cases[name].scores if baseline and name in baseline.cases else {}
        for measure, score in outcome.scores.items():
            yield *labels[name], measure, score, before.get(measure)


def _summary_rows(
    results: Results, labels: Mapping[str, Labels], baseline: Results | None
) -> Iterator[tuple[object, ...]]:
    """A row a history, which has no type. If its points with numbers have all vanished, it has lost their numbers."""
    by_history = {label.history: label._replace(type=None) for label in labels.values()}
    for history, (faithful, total) in results.summaries.items():
        was_faithful, was_total = baseline.summaries.get(history, (0, 0)) if baseline else (0, 0)
        if total or was_total:
            before = was_faithful / was_total if was_total else None
            yield *by_history[history], "summary_numbers", faithful / max(total, 1), before


def _figure(grouping: Grouping, group: str, measure: str, rows: pd.DataFrame) -> Figure:
    shared = rows.dropna(subset="before")
    return Figure(
        grouping=grouping,
        group=group,
        measure=measure,
        value=float(rows["score"].mean()),
        interval=interval(rows["score"], rows["history"]),
        count=len(rows),
        compared=len(shared),
        baseline=float(shared["before"].mean()) if len(shared) else None,
        change=float((shared["score"] - shared["before"]).mean()) if len(shared) else None,
    )
