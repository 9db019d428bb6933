"""How a command ends when something outside it goes wrong: with one line that says what, and never a traceback."""

import codecs
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from cmem.cli.output import UNUSABLE, warn
from cmem.errors import CmemError

# What a shell reports of a program that SIGINT or SIGPIPE has stopped.
INTERRUPTED = 130
PIPE_CLOSED = 141


@contextmanager
def explained_endings() -> Iterator[None]:
    """Turn expected failures into a message and an exit status. A fault of cmem's own keeps its traceback."""
    try:
        try:
            yield
        finally:
            if sys.stdout and not sys.stdout.closed:
                sys.stdout.flush()  # Left until Python exits, a failure here could not be explained.
    except BaseException as error:
        if not (ending := _ending(error)):
            raise
        message, status = ending
        with suppress(OSError):
            warn(message)
        _drop_unwritten()
        sys.exit(status)


@contextmanager
def any_encoding() -> Iterator[None]:
    """Write what the terminal's encoding lacks as escapes, and say so once."""
    escaped = False

    def escape(error: UnicodeError) -> tuple[str | bytes, int]:
        nonlocal escaped
        escaped = True
        return codecs.backslashreplace_errors(error)

    codecs.register_error("cmem.escape", escape)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="cmem.escape")
    try:
        yield
    finally:
        if escaped:
            warn(f"Some characters are not in {sys.stdout.encoding}. Set PYTHONIOENCODING=utf-8, or use --json.")


def _ending(error: BaseException) -> tuple[str, int] | None:
    # Typer and Rich turn these two into exits of their own, and a closed pipe into status 1: a regression, to CI.
    if _follows(error, KeyboardInterrupt):
        return "Interrupted. What was stored is safe: run the command again to finish.", INTERRUPTED
    if isinstance(error, CmemError):
        return f"Error: {error}", UNUSABLE
    if _follows(error, BrokenPipeError):
        return "The output was closed before all of it was written.", PIPE_CLOSED
    if isinstance(error, OSError):
        where = f" ({error.filename})" if error.filename else ""
        return f"Error: {error.strerror or error}{where}. Mend that, and run the command again.", UNUSABLE
    if isinstance(error, MemoryError):
        return "Error: out of memory. What was stored is safe.", UNUSABLE
    return None


def _follows(error: BaseException | None, kind: type[BaseException]) -> bool:
    """Whether the error is of that kind, or was raised while one was on its way."""
    seen = set()  # An error's cause, raised again while that error is handled, makes the chain a loop.
    while error and id(error) not in seen:
        if isinstance(error, kind):
            return True
        seen.add(id(error))
        error = error.__cause__ or error.__context__
    return False


def _drop_unwritten() -> None:
    """Python would try again to write it as it exits, and complain."""
    for stream in filter(None, (sys.__stdout__, sys.__stderr__)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
