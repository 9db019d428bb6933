"""`cmem eval`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import typer

from cmem.cli.options import Json, SettingsFile, load_settings
from cmem.cli.output import PARTLY_FAILED, REGRESSION, progress_bar, show, show_json, show_table, warn
from cmem.errors import InputError
from cmem.settings import Extractor

if TYPE_CHECKING:
    from cmem.eval.report import Report

app = typer.Typer()

_EXIT_STATUS = {"regressed": REGRESSION, "incomplete": PARTLY_FAILED}
_CASES_SHOWN = 10


def _filter(flag: str, what: str) -> Any:
    return typer.Option(flag, metavar="NAME", help=f"Only {what}. May be repeated.", rich_help_panel="Filters")


def _file(flag: str, help_text: str, panel: str) -> Any:
    return typer.Option(flag, metavar="FILE", dir_okay=False, help=help_text, rich_help_panel=panel)


def _limit(flag: str, metavar: str, least: float, help_text: str) -> Any:
    return typer.Option(flag, metavar=metavar, min=least, help=help_text, rich_help_panel="Gate")


@app.command("eval")
def eval_(
    suites: Annotated[
        list[Path] | None,
        typer.Argument(metavar="SUITE", help="Files or folders. Else the built-in 200 cases and their baseline."),
    ] = None,
    baseline: Annotated[Path | None, _file("--baseline", "Compare with this baseline.", "Gate")] = None,
    save_baseline: Annotated[Path | None, _file("--save-baseline", "Save this run as a baseline.", "Gate")] = None,
    tolerance: Annotated[
        float | None, _limit("--tolerance", "POINTS", 0, "How far a measure may fall. Else two cases' worth.")
    ] = None,
    latency_tolerance: Annotated[
        float, _limit("--latency-tolerance", "TIMES", 1, "How many times slower recall may be.")
    ] = 2.0,
    types: Annotated[list[str] | None, _filter("--type", "cases of this type")] = None,
    languages: Annotated[list[str] | None, _filter("--language", "histories in this language")] = None,
    splits: Annotated[list[str] | None, _filter("--split", "histories of this split")] = None,
    cases: Annotated[list[str] | None, _filter("--case", "this HISTORY/CASE, or this history's cases")] = None,
    k: Annotated[int, typer.Option("-k", min=1, help="How many items to recall. Eight messages count as cited.")] = 8,
    extractor: Annotated[Extractor | None, typer.Option(help="Else the one in the settings.")] = None,
    settings_file: SettingsFile = None,
    peers: Annotated[bool, typer.Option("--peers", help="Also run no memory, and plain BM25.")] = False,
    answer: Annotated[bool, typer.Option("--answer", help="Have Claude answer each case, and score that too.")] = False,
    html: Annotated[Path | None, _file("--html", "Write a page with charts and a case browser.", "Reports")] = None,
    markdown: Annotated[Path | None, _file("--markdown", "Write Markdown for a pull request.", "Reports")] = None,
    junit: Annotated[Path | None, _file("--junit", "Write JUnit XML.", "Reports")] = None,
    hide_held_out: Annotated[
        bool, typer.Option("--hide-held-out", help="Score held-out cases, and show none of their text.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Replay suites in a scratch store, and compare with a baseline.

    Exits 1 on a regression, 2 if a suite or baseline cannot be used, and 3 if cases crashed.
    """
    from cmem.eval.gate import Tolerance
    from cmem.eval.render import Form, render
    from cmem.eval.results import baseline_text
    from cmem.eval.run import Plan, evaluate
    from cmem.eval.suite import Selection

    _refuse_overwriting([*(suites or ()), settings_file], save_baseline)
    _refuse_overwriting([*(suites or ()), settings_file, baseline, save_baseline], html, markdown, junit)
    settings = load_settings(settings_file)
    plan = Plan(
        suites=suites or (),
        baseline=baseline or (None if suites or save_baseline else _built_in_baseline()),
        selection=Selection(types or (), languages or (), splits or (), cases or ()),
        settings=msgspec.structs.replace(settings, extractor=extractor or settings.extractor),
        tolerance=Tolerance(None if tolerance is None else tolerance / 100, latency_tolerance),
        k=k,
        peers=peers,
        answer=answer,
    )
    with progress_bar("Evaluating") as progress:
        report, results = evaluate(plan, progress)
    if hide_held_out:
        report = report.without_held_out_text()

    (show_json if as_json else _show_report)(report)
    for trouble in (*report.warnings, *report.failures):
        warn(trouble)
    files: dict[Form, Path | None] = {"html": html, "md": markdown, "xml": junit}
    for form, path in files.items():
        if path:
            _write(path, render(report, form))
    if save_baseline and report.verdict == "incomplete":
        warn("The baseline was not saved, since part of the run failed.")
    elif save_baseline:
        _write(save_baseline, baseline_text(results))
    raise typer.Exit(_EXIT_STATUS.get(report.verdict, 0))


def _built_in_baseline() -> Path | None:
    from cmem.eval.suite import BUILT_IN_BASELINE

    if BUILT_IN_BASELINE.exists():
        return BUILT_IN_BASELINE
    warn(f"The built-in baseline is missing. Make it with: cmem eval --save-baseline {BUILT_IN_BASELINE}")
    return None


def _refuse_overwriting(inputs: list[Path | None], *outputs: Path | None) -> None:
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"{path} is named twice, and would be overwritten. Give each file a name of its own.")
        taken.add(path.resolve())


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error}") from error
    warn(f"Wrote {path}")


def _show_report(report: "Report") -> None:
    from cmem.eval import wording

    show(wording.extent(report))
    for table in (*wording.overall_tables(report), *wording.group_tables(report)):
        show(f"\n{table.title}")
        show_table(table.header, table.rows)
    if stages := wording.losses_by_stage(report):
        show("\nFailing cases, by the stages that lost them: " + ", ".join(f"{name} {count}" for name, count in stages))
    _show_cases(report)
    if report.differences:
        show("\n  ".join(["\nDiffers from the baseline", *report.differences]))
    show("\n  ".join([f"\n{wording.headline(report)}", *(f"{c.name}: {c.detail}" for c in report.regressions)]))


def _show_cases(report: "Report") -> None:
    """What changed or crashed; and in a run of a few cases, whatever fails."""
    from cmem.eval.report import Status
    from cmem.eval.wording import case_lines

    statuses: list[Status] = ["newly passing", "newly failing", "error"]
    for status in ["failing", *statuses] if len(report.cases) <= _CASES_SHOWN else statuses:
        cases = report.having(status)
        for case in cases[:_CASES_SHOWN]:
            show(f"\n{status.capitalize()}: {case.name} ({case.type})")
            for label, line in case_lines(case):
                show(f"  {label:<10} {line}")
        if len(cases) > _CASES_SHOWN:
            show(f"\n{status.capitalize()}: {len(cases) - _CASES_SHOWN} more, which --html and --json show.")
