"""`cmem ingest`."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
import typer

from cmem import Memory
from cmem.cli import options
from cmem.cli.output import PARTLY_FAILED, counted, progress_bar, show, show_json, show_table, warn
from cmem.errors import InputError, StoreMissingError

if TYPE_CHECKING:
    from cmem.ingest.report import IngestReport

app = typer.Typer()

_SHOWN_PROBLEMS = 20
_SHOWN_USERS = 5

Paths = Annotated[list[str], typer.Argument(metavar="PATH...", help="Files, folders, zips, or - for standard input.")]
LogUser = Annotated[
    str | None,
    typer.Option("--user", "-u", metavar="NAME", help='Whose memory, for logs that do not say. Else "default".'),
]
Format = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="NAME",
        help="Read only this format: chatgpt, claude, claude-code, codex, gemini, telegram, slack, whatsapp, wechat, "
        "messages, sharegpt or flat. Else it is told from the content.",
    ),
]
Zone = Annotated[
    str | None, typer.Option("--tz", metavar="ZONE", help="The zone of times that give none: Asia/Shanghai. Else UTC.")
]
Owner = Annotated[
    str | None, typer.Option("--owner", metavar="NAME", help="In a group chat, the speaker who is the user.")
]
Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="MEANING=NAME", help="Overrule the guess at a column, as in user=member_no."),
]
Encoding = Annotated[str | None, typer.Option("--encoding", metavar="NAME", help="Overrule the guess at the encoding.")]
Order = Annotated[
    Literal["dmy", "mdy", "ymd"] | None, typer.Option("--date-order", help="How to read a date such as 03/02/25.")
]
Restore = Annotated[bool, typer.Option("--restore-forgotten", help="Take back messages that `cmem forget` erased.")]
Extract = Annotated[bool, typer.Option("--extract", help="Then run `cmem extract`.")]


@app.command("ingest")
def ingest(
    paths: Paths,
    user: LogUser = None,
    format: Format = None,
    tz: Zone = None,
    owner: Owner = None,
    column: Columns = None,
    encoding: Encoding = None,
    date_order: Order = None,
    restore: Restore = False,
    extract: Extract = False,
    dry_run: options.DryRun = False,
    db: options.Db = None,
    settings: options.SettingsFile = None,
    as_json: options.Json = False,
) -> None:
    """Store the messages of chat logs. Running it again adds only what is new."""
    columns = _named_columns(column or [])
    with opened_for_writing(db, settings, dry_run=dry_run) as memory:
        with progress_bar("Ingesting") as progress:
            report = memory.ingest(
                paths,
                user=user,
                format=format,
                tz=tz,
                owner=owner,
                columns=columns,
                encoding=encoding,
                date_order=date_order,
                restore=restore,
                dry_run=dry_run,
                progress=progress,
            )
        _warn_of(report)
        if not as_json:
            _show(report)
        result, status = msgspec.to_builtins(report), PARTLY_FAILED if report.skipped else 0
        if extract and not dry_run:
            from cmem.cli.extract import run_extraction

            result["extraction"], extraction_status = run_extraction(memory, as_json=as_json)
            status = status or extraction_status
    if as_json:
        show_json(result)
    raise typer.Exit(status)


def _named_columns(pairs: list[str]) -> dict[str, str]:
    if bad := [pair for pair in pairs if "=" not in pair]:
        raise InputError(f"--column {bad[0]} needs the form MEANING=NAME, as in user=member_no.")
    return {meaning.strip().lower(): name for meaning, name in (pair.split("=", 1) for pair in pairs)}


@contextmanager
def opened_for_writing(db: str | None, settings: Path | None, *, dry_run: bool) -> Iterator[Memory]:
    """A dry run makes no store: where there is none yet, an empty one stands in."""
    with ExitStack() as stack:
        try:
            memory = options.open_memory(db, settings, create=not dry_run)
        except StoreMissingError:
            memory = Memory(Path(stack.enter_context(TemporaryDirectory()), "empty.duckdb"))
        yield stack.enter_context(memory)


def _warn_of(report: "IngestReport") -> None:
    for problem in report.problems[:_SHOWN_PROBLEMS]:
        warn(f"Skipped {problem}")
    if report.skipped > _SHOWN_PROBLEMS:
        warn(f"Skipped {report.skipped - _SHOWN_PROBLEMS:,} more; --json lists them.")
    for warning in report.warnings:
        warn(warning)


def _show(report: "IngestReport") -> None:
    layouts = Counter((log.format, tuple(log.columns.items())) for log in report.logs)
    for (format, columns), files in layouts.items():
        taken = ", ".join(f"{meaning}={name}" for meaning, name in columns)
        show(f"Read {counted(files, 'file')} as {format}" + (f", with columns {taken}." if taken else "."))
    if report.unchanged_files:
        show(f"Passed over {counted(report.unchanged_files, 'unchanged file')}.")
    for what, number in report.ignored.items():
        show(f"Left out {what}: {number:,}.")
    if report.sample:
        rows = [
            (m.user, m.session, m.time and m.time.isoformat(" ", "seconds"), m.name or m.role, m.content)
            for m in report.sample
        ]
        show_table(("user", "session", "time", "speaker", "text"), rows)
    show(_closing_count(report))


def _closing_count(report: "IngestReport") -> str:
    users = ", ".join(report.users) if len(report.users) <= _SHOWN_USERS else counted(len(report.users), "user")
    kept = f"{'Would keep' if report.dry_run else 'Kept'} {counted(report.kept, 'message')}{users and f' for {users}'}"
    parts = [f"{kept}; {report.known:,} already known; {report.skipped:,} skipped."]
    if report.secrets:
        parts.append(f"Masked {counted(report.secrets, 'secret')}.")
    if report.reattributed:
        parts.append(
            f"Corrected whose words {report.reattributed:,} of them are; run `cmem extract` to read them again."
        )
    if report.forgotten:
        parts.append(
            f"Left out {report.forgotten:,} that had been erased; --restore-forgotten takes back what was forgotten."
        )
    return " ".join(parts)
