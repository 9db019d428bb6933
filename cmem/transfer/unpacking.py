"""Telling what a file is by its content, and reading all of it into a parcel."""

import io
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import msgspec

from cmem import limits
from cmem.errors import InputError
from cmem.extract.rules import Rules
from cmem.readers.lines import Lines
from cmem.readers.sources import READ_ERRORS, Source, explained, piped, shown, sources_in
from cmem.records import DEFAULT_USER
from cmem.store import sqlite
from cmem.transfer.checks import Checks, check_no_nul
from cmem.transfer.dumps import claude_mem, mcp_memory, mem0
from cmem.transfer.dumps.notes import Adoption, Dump
from cmem.transfer.format import KINDS, type_name
from cmem.transfer.parcel import Parcel
from cmem.transfer.reading import UNREADABLE, export_records, located, reason
from cmem.transfer.report import ImportReport

File = str | os.PathLike[str] | IO[bytes]

_EXPORT_TYPES = ("header", "footer", *map(type_name, KINDS))
_UNKNOWN = (
    "it is not a cmem export, nor a dump of mem0, the MCP memory server or claude-mem. "
    "For a chat log, use `cmem ingest`"
)


@dataclass(frozen=True)
class Unpacking:
    """`user` owns the memories of a dump that names nobody, and `widths` is the size of each encoder's vectors."""

    parcel: Parcel
    report: ImportReport
    user: str | None
    widths: Mapping[str, int]
    rules: Rules

    def read(self, file: File) -> None:
        """Raises `InputError`, saying where and why, unless every record is fit to store."""
        if isinstance(file, str | os.PathLike):
            name, sources = shown(Path(file)), sources_in(Path(file))
        else:
            name, sources = "the stream", piped("the stream", file)
        try:
            if (source := next(sources, None)) is not None:
                self._read(source)
            if source is None or next(sources, None):
                raise InputError("an archive has to hold exactly one file")
        except READ_ERRORS as error:
            raise InputError(f"Nothing was imported from {name}: {explained(error)}.") from None

    def _read(self, source: Source) -> None:
        if source.head(len(sqlite.SIGNATURE)) == sqlite.SIGNATURE:
            if not isinstance(source.path, Path):
                raise InputError("a database has to be named as a plain file")
            return self._adopt(claude_mem.from_database(source.path))
        first = _first_type(source)
        with _text_of(source) as text:
            if first in _EXPORT_TYPES:
                return self._read_export(text)
            if first in mcp_memory.LINE_TYPES:
                with located(text) as lines:
                    dump = mcp_memory.from_lines(lines, self.user or DEFAULT_USER)
            else:
                dump = _document(text)
        return self._adopt(dump)

    def _read_export(self, text: IO[str]) -> None:
        checks = Checks(self.widths)
        with located(text) as lines:
            for record, length in export_records(lines):
                checks.check(record)
                self.parcel.add(record, length)
        self.parcel.seal()
        if self.user is not None and self.parcel.sizes.keys() - {self.user}:
            raise InputError("an export names its own users, so --user does not apply. Use --rename OLD=NEW")

    def _adopt(self, dump: Dump) -> None:
        adoption, checks = Adoption(dump, self.user or DEFAULT_USER, self.rules), Checks(self.widths)
        for record, where in adoption.records():
            try:
                checks.check(record)
                check_no_nul(line := msgspec.json.encode(record).decode())
            except UNREADABLE as error:
                raise InputError(f"{where}: {reason(error)}") from None
            self.parcel.add(record, len(line))
        self.parcel.seal()
        self.report.format, self.report.secrets = dump.origin, adoption.secrets
        self.report.warnings += dump.warnings if self.parcel.sizes else ["The file holds no memories."]


def _first_type(source: Source) -> object:
    """The `type` of the JSON object that the first line starts with, if it does."""
    with _text_of(source) as text, suppress(ValueError, RecursionError):
        first, _ = json.JSONDecoder().raw_decode(next(filter(None, map(str.strip, Lines(text))), ""))
        return first.get("type") if isinstance(first, dict) else None
    return None


def _document(file: IO[str]) -> Dump:
    text = file.read(limits.DOCUMENT_CHARACTERS + 1)
    if len(text) > limits.DOCUMENT_CHARACTERS:
        raise InputError(f"it has no header, and a dump is limited to {limits.DOCUMENT_CHARACTERS:,} characters")
    if not text.strip():
        raise InputError("it is empty")
    if not text.lstrip().startswith(("{", "[")):
        if text.lstrip().startswith(("---", "#")):
            return mem0.from_markdown(text)
        raise InputError(f"{_UNKNOWN}. Text has to be in UTF-8" if "\0" in text else _UNKNOWN)
    document = _parsed(text)
    if claude_mem.recognises(document):
        return claude_mem.from_document(document)
    if mem0.recognises(document):
        return mem0.from_document(document)
    raise InputError(_UNKNOWN)


def _parsed(text: str) -> Any:
    """The standard parser, because it tells the line of a fault."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            raise InputError(_UNKNOWN) from None
        raise InputError(f"line {error.lineno}: it is cut off, or not valid JSON ({error.msg})") from None
    except RecursionError as error:
        raise InputError(reason(error)) from None


@contextmanager
def _text_of(source: Source) -> Iterator[IO[str]]:
    """A byte that is not UTF-8 becomes a lone surrogate, so that the refusal can name its line."""
    with source.open() as stream, io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape", newline="\n") as text:
        yield text
