"""`cmem serve`."""

import signal
from contextlib import suppress
from typing import Annotated

import typer

from cmem.cli import options
from cmem.cli.background import finish_background
from cmem.cli.output import counted, warn
from cmem.extras import needing

app = typer.Typer()


@app.command("serve")
def serve(
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Any but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8765,
    token: Annotated[
        str | None,
        typer.Option(envvar="CMEM_TOKEN", help="The bearer token to ask for. The variable keeps it out of `ps`."),
    ] = None,
    max_bytes: Annotated[int, typer.Option(min=1, help="The largest request body.")] = 4_000_000,
    db: options.Db = None,
    settings: options.SettingsFile = None,
) -> None:
    """Serve memory over HTTP. /openapi.json describes the endpoints."""
    with needing("serve"):
        from cmem.servers import http

    with http.listen(host, port, token) as listener, options.open_memory(db, settings, create=True) as memory:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            memory.extract_later()  # What an earlier run acknowledged and did not get to.
            served = http.build_app(memory, token, max_bytes)
            warn(f"Serving {memory.location} at {http.address_of(listener)}")
            http.run(served, listener)
        if waiting := memory.backlog().waiting:
            warn(f"Finishing extraction for up to {counted(waiting, 'user')}. Ctrl-C leaves it to the next start.")
        status = finish_background(memory)
    raise typer.Exit(status)
