"""`cmem recall`."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from cmem import Memory
from cmem.cli import options
from cmem.cli.output import PARTLY_FAILED, progress_bar, show_json, warn
from cmem.errors import InputError
from cmem.records import DEFAULT_USER

app = typer.Typer()

AsOf = Annotated[
    datetime | None,
    typer.Option(
        "--as-of", parser=options.parse_moment, metavar="TIME", help="Answer from what had been said by then."
    ),
]
Log = Annotated[Path | None, typer.Option("--from", metavar="LOG", help="Ask this log directly, and store nothing.")]
Queries = Annotated[
    Path | None,
    typer.Option("--queries", metavar="FILE", help="JSONL of query, user and now. Prints one JSON result a line."),
]
Whose = Annotated[
    str | None,
    typer.Option("--user", "-u", metavar="NAME", help="Whose memory. Else `default`, or with --from, its only user."),
]


@app.command("recall")
def recall(
    query: Annotated[str | None, typer.Argument(metavar="QUERY", help="What to find memories for.")] = None,
    user: Whose = None,
    k: Annotated[int, typer.Option("-k", min=1, help="The most items to return.")] = 8,
    now: options.Now = None,
    as_of: AsOf = None,
    recent: Annotated[
        list[str] | None,
        typer.Option("--recent", metavar="TEXT", help="A turn before the query. Repeat, oldest first."),
    ] = None,
    shared: Annotated[str | None, typer.Option(metavar="NAME", help="Also search this team's namespace.")] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show each item's signals, and what just missed.")] = False,
    context: Annotated[bool, typer.Option("--context", help="Print only the block to put in a prompt.")] = False,
    log: Log = None,
    queries: Queries = None,
    db: options.Db = None,
    settings: options.SettingsFile = None,
    as_json: options.Json = False,
) -> None:
    """Show the memories that matter for QUERY, each with its date and source message."""
    from cmem.cli.recall_view import show_recall

    if (query is None) == (queries is None):
        raise InputError("Give either a QUERY or --queries FILE.")
    if str(log) == str(queries) == "-":
        raise InputError("--from and --queries cannot both read standard input.")
    opened = _from_log(log, user, settings, is_batch=bool(queries)) if log else _from_store(db, user, settings)
    with opened as (memory, owner, problems):
        choices: dict[str, Any] = {"k": k, "as_of": as_of, "shared": shared, "explain": explain}
        if queries:
            from cmem.cli.recall_batch import answer_each

            problems += answer_each(memory, queries, owner or DEFAULT_USER, now, choices)
        elif query is not None:
            result = memory.recall(query, owner or DEFAULT_USER, now=now, recent=recent or (), **choices)
            for warning in result.warnings:
                warn(f"Note: {warning}")
            if not (result.items or result.profile or memory.knows(result.user)):
                warn(f"Nothing is stored for the user {result.user!r}. Name another with --user.")
            show_json(result) if as_json else show_recall(result, only_context=context)
    raise typer.Exit(PARTLY_FAILED if problems else 0)


Opened = tuple[Memory, str | None, int]
"""The memory, the user to ask about, and how many things went wrong in filling it."""


@contextmanager
def _from_store(db: str | None, user: str | None, settings: Path | None) -> Iterator[Opened]:
    with options.open_memory(db, settings) as memory:
        yield memory, user, 0


@contextmanager
def _from_log(log: Path, user: str | None, settings: Path | None, *, is_batch: bool) -> Iterator[Opened]:
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder, options.open_memory(f"{folder}/log.duckdb", settings, create=True) as memory:
        report = memory.ingest(log, user=user)
        for problem in report.problems[:10]:
            warn(f"Skipped: {problem}")
        users = memory.users()
        owner = user or (users[0] if len(users) == 1 else None)
        if not is_batch and (owner or DEFAULT_USER) not in users:
            raise InputError(f"Name one of the log's users with --user: {', '.join(users[:10])}.")
        with progress_bar("Reading") as progress:
            # Each line of a batch may name a user of its own.
            memory.extract(None if is_batch else owner or DEFAULT_USER, "local", progress=progress)
        yield memory, owner, report.skipped
