"""`cmem recall --queries`: many recalls in one process."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from cmem import Memory
from cmem.cli.output import show_json, warn
from cmem.errors import InputError
from cmem.readers.formats import ENCODINGS


class _Asked(msgspec.Struct):
    query: str
    user: str | int | None = None
    now: str | None = None
    recent: tuple[str, ...] = ()


def answer_each(memory: Memory, path: Path, user: str, now: datetime | None, choices: dict[str, Any]) -> int:
    """Print a result for each line. A bad line gets an `error` in its place. Returns how many were bad."""
    bad, warned = 0, set[str]()
    for number, line in enumerate(_lines(path), 1):
        if not line.strip():
            continue
        try:
            asked = msgspec.json.decode(line, type=_Asked)
            whose = user if asked.user is None else str(asked.user)
            result = memory.recall(asked.query, whose, now=asked.now or now, recent=asked.recent, **choices)
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            bad += 1
            warn(f"{path}, line {number}: {error}")
            show_json({"line": number, "error": str(error)})
            continue
        for warning in set(result.warnings) - warned:
            warn(f"Note: {warning}")
        warned.update(result.warnings)
        show_json(result)
    return bad


def _lines(path: Path) -> list[str]:
    from charset_normalizer import from_bytes

    try:
        data = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the queries in {path}: {error.strerror}.") from error
    if (text := from_bytes(data, cp_isolation=ENCODINGS, threshold=1.0).best()) is None:
        raise InputError(f"{path} is not text.")
    return str(text).split("\n")
