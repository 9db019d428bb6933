"""`cmem compact`."""

from typing import TYPE_CHECKING, Annotated

import typer

from cmem.cli import options
from cmem.cli.output import PARTLY_FAILED, counted, progress_bar, show, show_json, show_table, warn

if TYPE_CHECKING:
    from cmem.compact.report import CompactReport

app = typer.Typer()

RetainDays = Annotated[
    int | None,
    typer.Option(
        "--retain-days",
        metavar="N",
        help="Delete, for good, messages older than N days and facts that expired before then. "
        "Summaries and quotes stay.",
    ),
]


@app.command("compact")
def compact(
    user: options.AnyUser = None,
    now: options.Now = None,
    dry_run: options.DryRun = False,
    retain_days: RetainDays = None,
    db: options.Db = None,
    settings: options.SettingsFile = None,
    as_json: options.Json = False,
) -> None:
    """Merge duplicates, roll summaries up, and cool what is unused. By default it deletes nothing that was said."""
    with options.open_memory(db, settings) as memory, progress_bar("Compacting") as progress:
        report = memory.compact(user, now, dry_run=dry_run, retain_days=retain_days, progress=progress)
    if as_json:
        show_json(report)
    else:
        _show(report)
    if user is not None and not report.users:
        warn(f"The store has nothing for user {user!r}.")
    if report.kept_pending:
        warn(f"Kept {counted(report.kept_pending, 'old message')} that `cmem extract` has yet to read.")
    for failure in report.failures:
        warn(f"Not done: {failure}")
    raise typer.Exit(PARTLY_FAILED if report.failures else 0)


def _show(report: "CompactReport") -> None:
    counts = [
        (report.merged, "duplicate", None, "merged"),
        (report.expired, "fact", None, "expired"),
        (report.cooled, "memory", "memories", "cooled"),
        (report.warmed, "memory", "memories", "warmed"),
        (report.refreshed, "summary", "summaries", "refreshed"),
        (report.rolled_up, "week", None, "rolled up"),
        (report.dropped_messages, "message", None, "deleted"),
        (report.dropped_facts, "expired fact", None, "deleted"),
    ]
    done = ", ".join(f"{counted(number, noun, plural)} {verb}" for number, noun, plural, verb in counts if number)
    if report.dry_run and report.changes:
        rows = ((c.user, c.action.removesuffix("_facts").replace("_", " "), c.id[:8], c.text) for c in report.changes)
        show_table(["User", "Change", "Id", "What"], rows)
    if not done:
        show("Nothing to do.")
    else:
        show(f"Dry run, nothing changed. A real run: {done}." if report.dry_run else f"{done}.")
