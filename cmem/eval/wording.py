"""A report's tables and sentences as plain text, the same in every form."""

from collections import Counter
from typing import NamedTuple

from cmem.eval.figures import GROUPINGS, Figure
from cmem.eval.measures import TITLES
from cmem.eval.report import CaseReport, Cost, Report

_COSTS = {
    "context_words_mean": ("context, mean words", ",.0f"),
    "context_words_max": ("context, most words", ",.0f"),
    "recall_p50_ms": ("recall p50, ms", ",.1f"),
    "recall_p95_ms": ("recall p95, ms", ",.1f"),
    "relative_latency": ("recall ÷ calibration", ",.2f"),
    "messages_per_second": ("indexing, messages a second", ",.0f"),
}
_HEADER = ["measure", "value", "95% interval", "n", "baseline", "change"]
_BRIEF_CHARACTERS = 160


class Table(NamedTuple):
    """The first `labels` columns are words, and the rest figures."""

    title: str
    header: list[str]
    rows: list[list[str]]
    labels: int = 1


def headline(report: Report) -> str:
    """The verdict, in a sentence."""
    errors, regressions = len(report.having("error")), len(report.regressions)
    return {
        "passed": f"Passed: all {len(report.checks)} checks are within tolerance of the baseline.",
        "regressed": f"Regression: {regressions} of {len(report.checks)} checks failed.",
        "incomplete": f"Incomplete: {errors} of {len(report.cases)} cases crashed and are left out of the figures. "
        f"Other failures: {len(report.failures)}.",
        "not compared": "No baseline was compared, so nothing was gated.",
    }[report.verdict]


def extent(report: Report) -> str:
    """What was run."""
    probes = sum("silence" in case.scores for case in report.cases)
    return (
        f"Suite {report.suite}. Histories: {report.histories}. Cases: {len(report.cases) - probes}. Probes: {probes}."
    )


def overall_tables(report: Report) -> list[Table]:
    """The measures of all cases together, then sizes and times."""
    overall = [figure for figure in report.figures if figure.grouping == "overall"]
    rows = [[*_cells(figure), *(percent(peer[figure.measure]) for peer in report.peers.values())] for figure in overall]
    costs = [_cost_cells(*_COSTS[name], cost) for name, cost in report.costs.items() if cost.value is not None]
    tables = [
        Table("Overall", [*_HEADER, *report.peers], rows),
        Table("Size and speed", ["measure", "value", "baseline", "change"], costs),
    ]
    return [_without_empty_columns(table) for table in tables if table.rows]


def group_tables(report: Report) -> list[Table]:
    """The measures by type, language, split and suite."""
    tables = []
    for grouping in GROUPINGS[1:]:
        if rows := [[figure.group, *_cells(figure)] for figure in report.figures if figure.grouping == grouping]:
            tables.append(_without_empty_columns(Table(f"By {grouping}", [grouping, *_HEADER], rows, labels=2)))
    return tables


def losses_by_stage(report: Report) -> list[tuple[str, int]]:
    """How many failing cases each stage had a part in, most first."""
    stages = (stage for case in report.cases for stage in dict.fromkeys(loss.stage for loss in case.losses))
    return [*Counter(stages).most_common()]


def case_lines(case: CaseReport) -> list[tuple[str, str]]:
    """The query, what was expected, what came back and the stage that lost it, each as a label and one line."""
    lines = []
    if text := case.text:
        lines.append(("query", text.query))
        lines += [("evidence", f"{id_}: {content}") for id_, content in text.evidence.items()]
        lines += [("stale", f"{id_}: {content}") for id_, content in text.stale.items()]
        wanted = {"expect": text.expect if text.evidence else ("no items",), "forbid": text.forbid}
        lines += [(label, " · ".join(strings)) for label, strings in wanted.items() if strings]
        items = [f"{' '.join(dict.fromkeys(c.message for c in item.citations))}: {item.text}" for item in text.items]
        lines += [("came back", item) for item in items or ([] if case.error else ["no items"])]
        lines += [("answer", text.answer)] if text.answer else []
    lines += [("lost in", f"{loss.stage}: {loss.reason}") for loss in case.losses]
    lines += [("error", case.error)] if case.error else []
    return [(label, _brief(line)) for label, line in lines]


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def _cells(figure: Figure) -> list[str]:
    return [
        TITLES[figure.measure],
        percent(figure.value),
        "–".join(f"{end * 100:.1f}" for end in figure.interval or ()),
        str(figure.count),
        percent(figure.baseline),
        "" if figure.change is None else f"{figure.change * 100:+z.1f}",
    ]


def _cost_cells(title: str, form: str, cost: Cost) -> list[str]:
    change = f"{cost.value / cost.baseline - 1:+z.0%}" if cost.value is not None and cost.baseline else ""
    return [title, format(cost.value, form), "" if cost.baseline is None else format(cost.baseline, form), change]


def _without_empty_columns(table: Table) -> Table:
    filled = [at for at in range(len(table.header)) if at < table.labels or any(row[at] for row in table.rows)]
    header, *rows = ([row[at] for at in filled] for row in (table.header, *table.rows))
    return table._replace(header=header, rows=rows)


def _brief(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _BRIEF_CHARACTERS else line[: _BRIEF_CHARACTERS - 1] + "…"
