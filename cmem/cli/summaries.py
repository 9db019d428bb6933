"""`cmem summaries`."""

from typing import Annotated

import typer

from cmem.cli import options
from cmem.cli.output import counted, show, show_json, warn
from cmem.records import DEFAULT_USER

app = typer.Typer()


@app.command("summaries")
def summaries(
    user: options.User = DEFAULT_USER,
    weeks: Annotated[bool, typer.Option("--weeks", help="The weekly roll-ups that `cmem compact` makes.")] = False,
    db: options.Db = None,
    settings: options.SettingsFile = None,
    as_json: options.Json = False,
) -> None:
    """Show each session's topics, conclusions, to-dos and attitudes, oldest first."""
    with options.open_memory(db, settings) as memory:
        found = memory.summaries(user, level="week" if weeks else "session")
    if as_json:
        show_json(found)
    elif not found:
        warn(f"No summaries for user {user!r}. `cmem {'compact' if weeks else 'extract'}` makes them.")
    else:
        for summary in found:
            day = summary.started.date() if summary.started else "undated"
            show(f"{summary.subject} ({day}, {counted(summary.messages, 'message')})\n{summary.text}\n")
