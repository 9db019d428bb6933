"""Options that several commands share."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from cmem import Memory, Settings


def parse_moment(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not an ISO 8601 time, such as 2026-03-02T09:15+08:00") from None


Db = Annotated[
    str | None,
    typer.Option(
        "--db",
        metavar="PATH",
        help="The store: a file or a postgresql:// URL. Else CMEM_DB, else a file in your data folder.",
    ),
]
SettingsFile = Annotated[
    Path | None, typer.Option("--settings", envvar="CMEM_SETTINGS", metavar="FILE", help="A TOML file of settings.")
]
User = Annotated[str, typer.Option("--user", "-u", metavar="NAME", help="Whose memory.")]
AnyUser = Annotated[str | None, typer.Option("--user", "-u", metavar="NAME", help="Only this user. Else everyone.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would be done, and change nothing.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before deleting.")]
Now = Annotated[
    datetime | None,
    typer.Option("--now", parser=parse_moment, metavar="TIME", help="The time that dates, expiry and age count from."),
]


def load_settings(file: Path | None) -> Settings:
    return Settings.load(file) if file else Settings()


def open_memory(db: str | None, settings: Path | None = None, *, create: bool = False) -> Memory:
    """Only commands that bring data make a store, so that a mistyped path is an error and not an empty answer."""
    return Memory(db, settings=load_settings(settings), create=create)
