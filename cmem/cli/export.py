"""`cmem export`."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from cmem.cli import options
from cmem.cli.output import counted, progress_bar, show, show_json

app = typer.Typer()

Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write here, not to standard output. A .gz is compressed."),
]
Vectors = Annotated[
    bool, typer.Option("--vectors/--no-vectors", help="Without them the file is smaller, and import makes them again.")
]
Schema = Annotated[bool, typer.Option("--schema", help="Print the JSON Schema of an export's lines instead.")]


@app.command("export")
def export(
    output: Output = None,
    user: options.AnyUser = None,
    vectors: Vectors = True,
    schema: Schema = False,
    db: options.Db = None,
    settings: options.SettingsFile = None,
    as_json: options.Json = False,
) -> None:
    """Write everything in the store as JSON Lines, for `cmem import` to read."""
    if schema:
        return _show_schema()
    with options.open_memory(db, settings) as memory:
        if output is None or str(output) == "-":
            _make_private(sys.stdout.fileno())
            memory.export(sys.stdout.buffer, user, vectors=vectors)
            return None
        with progress_bar("Exporting") as progress:
            report = memory.export(output, user, vectors=vectors, progress=progress)
    if as_json:
        return show_json(report)
    return show(f"Exported {counted(report.records, 'record')} of {counted(report.users, 'user')} to {output}.")


def _show_schema() -> None:
    from cmem.transfer.format import schema

    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(schema())) + b"\n")


def _make_private(descriptor: int) -> None:
    """A shell makes the file of `cmem export > FILE` readable by everyone. Some systems have no way to change that."""
    with suppress(OSError, AttributeError):
        if stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.fchmod(descriptor, 0o600)
