"""Results go to standard output; progress and warnings to standard error. Users' text is never markup."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import msgspec

from cmem.progress import Progress, unreported

REGRESSION = 1
UNUSABLE = 2
PARTLY_FAILED = 3

# Control characters and direction overrides, with which a message could redraw the terminal.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def show(text: str = "") -> None:
    print(printable(text))


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def show_json(result: object) -> None:
    """One line of UTF-8, whatever the terminal's encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.encode(result) + b"\n")
    sys.stdout.buffer.flush()


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Columns that line up, wide characters included."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for title in header:
        table.add_column(Text(printable(title)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable("" if cell is None else str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """A bar on a terminal, and nothing in a log file."""
    if not sys.stderr.isatty():
        yield unreported
        return
    from rich import console, progress

    with progress.Progress(console=console.Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
