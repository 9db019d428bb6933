"""What an ingest did."""

from datetime import datetime

import msgspec

LISTED_PROBLEMS = 1000


class Skipped(msgspec.Struct, frozen=True):
    """A record that could not be read; without a `line`, a whole file."""

    file: str
    line: int | None
    reason: str

    def __str__(self) -> str:
        return f"{self.file}{f', line {self.line}' if self.line else ''}: {self.reason}."


class LogReport(msgspec.Struct, kw_only=True):
    """One file that was read. `columns` tells which of a table's columns was taken for what."""

    file: str
    format: str
    messages: int
    columns: dict[str, str] = {}


class Sample(msgspec.Struct, frozen=True):
    """A message that a dry run would store."""

    user: str
    session: str
    role: str
    name: str | None
    time: datetime | None
    content: str


class IngestReport(msgspec.Struct, kw_only=True):
    """Every message read is `kept`, already `known`, or refused because it was `forgotten`.

    `skipped` counts what could not be read, and `problems` lists the first of them. `ignored` counts, by reason, what
    is left out on purpose. `secrets` counts those masked in what was read, and `reattributed` the known messages
    that naming an owner has corrected.
    """

    kept: int = 0
    known: int = 0
    forgotten: int = 0
    skipped: int = 0
    secrets: int = 0
    reattributed: int = 0
    users: list[str] = []
    problems: list[Skipped] = []
    ignored: dict[str, int] = {}
    warnings: list[str] = []
    logs: list[LogReport] = []
    unchanged_files: int = 0
    dry_run: bool = False
    sample: list[Sample] = []
