"""`cmem extract`."""

from typing import TYPE_CHECKING, Annotated

import typer

from cmem import Memory
from cmem.cli import options
from cmem.cli.output import PARTLY_FAILED, counted, progress_bar, show, show_json, warn

if TYPE_CHECKING:
    from cmem.extract.pipeline import ExtractReport

app = typer.Typer()


@app.command("extract")
def extract(
    user: options.AnyUser = None,
    again: Annotated[bool, typer.Option("--again", help="Also reread what has been read, as for new fields.")] = False,
    db: options.Db = None,
    settings: options.SettingsFile = None,
    as_json: options.Json = False,
) -> None:
    """Turn pending sessions into facts, summaries, profiles and vectors."""
    with options.open_memory(db, settings) as memory:
        report, status = run_extraction(memory, as_json=as_json, user=user, again=again)
    if as_json:
        show_json(report)
    raise typer.Exit(status)


def run_extraction(
    memory: Memory, *, as_json: bool, user: str | None = None, again: bool = False
) -> tuple["ExtractReport", int]:
    """Extract with a progress bar and, unless the caller prints JSON, a closing count. Also gives the exit status."""
    with progress_bar("Extracting") as progress:
        report = memory.extract(user, again=again, progress=progress)
    if not as_json:
        show(_closing_count(report))
    for failure in report.failures:
        warn(f"Not done: {failure}")
    return report, PARTLY_FAILED if report.failures else 0


def _closing_count(report: "ExtractReport") -> str:
    if not report.messages:
        return "Nothing is pending."
    return (
        f"Read {counted(report.messages, 'message')} in {counted(report.sessions, 'session')}: "
        f"{counted(report.facts, 'new fact')}, {counted(report.summaries, 'summary', 'summaries')}."
    )
