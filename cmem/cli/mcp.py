"""`cmem mcp`."""

from typing import Annotated

import typer

from cmem.cli import options
from cmem.extras import needing
from cmem.records import DEFAULT_USER

app = typer.Typer()


@app.command("mcp")
def mcp(
    user: options.User = DEFAULT_USER,
    shared: Annotated[str | None, typer.Option(metavar="NAME", help="A team's namespace to recall from too.")] = None,
    db: options.Db = None,
    settings: options.SettingsFile = None,
) -> None:
    """Serve one user's memory to an MCP client, over standard input and output."""
    with needing("mcp"):
        from cmem.servers.mcp import build_server

    with options.open_memory(db, settings, create=True) as memory:
        build_server(memory, user, shared).run()
