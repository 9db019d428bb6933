"""`cmem import`."""

import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cmem.cli import options
from cmem.cli.ingest import opened_for_writing
from cmem.cli.output import PARTLY_FAILED, counted, progress_bar, show, show_json, show_table, warn
from cmem.errors import InputError

if TYPE_CHECKING:
    from cmem.transfer.erasures import Losses
    from cmem.transfer.importing import Erase
    from cmem.transfer.report import ImportReport

app = typer.Typer()

File = Annotated[
    Path, typer.Argument(help="An export, or a dump of mem0, the MCP memory server or claude-mem. - is standard input.")
]
DumpUser = Annotated[
    str | None, typer.Option("--user", "-u", metavar="NAME", help="Whose memories they are, if a dump does not say.")
]
Rename = Annotated[
    list[str] | None, typer.Option("--rename", metavar="OLD=NEW", help="Import a user under another name. Repeatable.")
]
KeepAll = Annotated[bool, typer.Option("--keep-all", help="Delete nothing, whatever the file marks as forgotten.")]
Restore = Annotated[bool, typer.Option("--restore-forgotten", help="Take back what this store has forgotten.")]

_OUTCOMES = {
    "added": "added",
    "known": "already there",
    "updated": "updated",
    "refused": "refused",
    "unapplied": "not applied",
    "erased": "erased",
}
_SHOWN_USERS = 20


@app.command("import")
def import_(
    file: File,
    user: DumpUser = None,
    rename: Rename = None,
    yes: options.Yes = False,
    keep_all: KeepAll = False,
    restore: Restore = False,
    dry_run: options.DryRun = False,
    db: options.Db = None,
    settings: options.SettingsFile = None,
    as_json: options.Json = False,
) -> None:
    """Merge an export into this store: all of it, or nothing. Running it again changes nothing."""
    names, bar = _new_names(rename or []), ExitStack()
    erase = _erase(yes, keep_all, file, bar)
    with opened_for_writing(db, settings, dry_run=dry_run) as memory, bar:
        progress = bar.enter_context(progress_bar("Importing"))
        report = memory.import_(
            file, user=user, rename=names, erase=erase, restore=restore, dry_run=dry_run, progress=progress
        )
    if as_json:
        show_json(report)
    else:
        _show(report)
    _warn_of(report)
    raise typer.Exit(PARTLY_FAILED if report.failures else 0)


def _new_names(pairs: list[str]) -> dict[str, str]:
    if bad := [pair for pair in pairs if "=" not in pair]:
        raise InputError(f"--rename {bad[0]} needs the form OLD=NEW.")
    # The file's name for a user cannot be chosen, and may be base64 that ends in "=".
    return {old: new for old, _, new in (pair.rpartition("=") for pair in pairs)}


def _erase(yes: bool, keep_all: bool, file: Path, bar: ExitStack) -> "Erase":
    if yes and keep_all:
        raise InputError("--yes deletes what the file marks as forgotten, and --keep-all keeps it. Choose one.")
    if yes or keep_all:
        return yes
    return partial(_ask, bar) if sys.stdin.isatty() and str(file) != "-" else None


def _ask(bar: ExitStack, losses: "Losses") -> bool:
    bar.close()  # It would draw over the question.
    warn("The file marks as forgotten some of what this store holds:")
    for user, counts in list(losses.items())[:_SHOWN_USERS]:
        warn(f"  {user}: " + ", ".join(counted(number, f"{name} record") for name, number in counts.items()))
    if len(losses) > _SHOWN_USERS:
        warn(f"  and records of {counted(len(losses) - _SHOWN_USERS, 'more user')}")
    if not typer.confirm("Delete them for good, and import?", err=True):
        raise InputError("Nothing was imported. With --keep-all, the rest is imported and nothing is deleted.")
    return True


def _show(report: "ImportReport") -> None:
    outcomes = [name for name in _OUTCOMES if getattr(report, name) or name in ("added", "known")]
    if report.types:
        rows = ([kind, *(f"{getattr(counts, name):,}" for name in outcomes)] for kind, counts in report.types.items())
        show_table(["Type", *(_OUTCOMES[name].capitalize() for name in outcomes)], rows)
    totals = [f"{getattr(report, name):,} {_OUTCOMES[name]}" for name in outcomes]
    totals.append(f"{counted(report.superseded, 'fact')} superseded")
    totals += [f"{report.encoded:,} encoded"] if report.encoded else []
    totals += [f"{counted(report.secrets, 'secret')} masked"] if report.secrets else []
    opening = "Dry run, nothing changed. A real run" if report.dry_run else "Imported"
    show(f"{opening} for {counted(len(report.users), 'user')}: {', '.join(totals)}.")


def _warn_of(report: "ImportReport") -> None:
    for warning in report.warnings:
        warn(warning)
    if report.refused:
        warn(
            f"Refused {counted(report.refused, 'record')} that this store has erased. "
            "--restore-forgotten takes back what was forgotten, though not what was dropped for its age."
        )
    for failure in report.failures:
        warn(f"Not done: {failure}")
