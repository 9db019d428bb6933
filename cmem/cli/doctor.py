"""`cmem doctor`."""

from typing import TYPE_CHECKING, Annotated

import typer

from cmem.cli import options
from cmem.cli.output import PARTLY_FAILED, counted, progress_bar, show, show_json, warn

if TYPE_CHECKING:
    from cmem.health.report import DoctorReport, Problem

app = typer.Typer()

_IDS_SHOWN = 3


@app.command("doctor")
def doctor(
    user: options.AnyUser = None,
    repair: Annotated[bool, typer.Option("--repair", help="Rebuild what can be derived.")] = False,
    db: options.Db = None,
    settings: options.SettingsFile = None,
    as_json: options.Json = False,
) -> None:
    """Check that citations resolve, vectors match and the encoder is present. Exits 3 if a problem is left."""
    with options.open_memory(db, settings) as memory, progress_bar("Checking") as progress:
        report = memory.doctor(user, repair=repair, progress=progress)
    if as_json:
        show_json(report)
    else:
        _show(report)
    if user is not None and not report.users:
        warn(f"The store has nothing for user {user!r}.")
    raise typer.Exit(0 if report.healthy else PARTLY_FAILED)


def _show(report: "DoctorReport") -> None:
    checked = f"{counted(report.records, 'record')} and {counted(report.citations, 'citation')}"
    show(f"Checked {checked} of {counted(report.users, 'user')} in {report.location}.")
    for name, is_ready in report.encoders.items():
        show(f"Encoder {name}: {'ready' if is_ready else 'not on disk'}.")
    if report.pending:
        show(f"Waiting for `cmem extract`: {counted(report.pending, 'message')}.")
    for problem in report.problems:
        show(_line(problem))
    if not report.problems:
        show("No problems found.")


def _line(problem: "Problem") -> str:
    whose = "" if problem.user is None else f" for user {problem.user!r}"
    more = ", …" if len(problem.ids) > _IDS_SHOWN else ""
    which = f": {len(problem.ids):,} ({', '.join(problem.ids[:_IDS_SHOWN])}{more})" if problem.ids else ""
    outcome = "Repaired." if problem.repaired else problem.remedy or "`cmem doctor --repair` mends this."
    return f"{problem.what}{whose}{which}. {outcome}"
