"""Reading an export, to its last line."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import jsonlines
import msgspec

from cmem.errors import InputError
from cmem.readers.lines import TOO_DEEP, Lines
from cmem.readers.turn import BadRecord
from cmem.records import Record
from cmem.transfer.checks import check_no_nul
from cmem.transfer.format import VERSION, Footer, Header, line_type, type_name

UNREADABLE = (msgspec.DecodeError, UnicodeError, RecursionError, BadRecord)

_decode_line = msgspec.json.Decoder(line_type()).decode


def export_records(lines: Lines) -> Iterator[tuple[Record, int]]:
    """Each record, with the length of its line. At the end, raises `BadRecord` unless the file was whole."""
    entries = json_entries(lines, _decoded)
    header, _ = next(entries)
    if not isinstance(header, Header):
        raise BadRecord("an export starts with a header, and this is none")
    if header.version > VERSION:
        raise BadRecord(
            f"it was written by a newer cmem (export version {header.version}; this one reads up to {VERSION}). "
            "Upgrade cmem to import it"
        )
    if header.version < 1:
        raise BadRecord(f"there is no export version {header.version}")
    counts: Counter[type[Record]] = Counter()
    for entry, length in entries:
        if isinstance(entry, Record):
            counts[type(entry)] += 1
            yield entry, length
        elif isinstance(entry, Header):
            raise BadRecord("it is a second header: the export before it was cut off")
        else:
            _check_counts(entry, Counter({type_name(kind): count for kind, count in counts.items()}))
            if next(entries, None):
                raise BadRecord("it comes after the footer. Import each export by itself")
            return
    raise BadRecord("the file ends here without a footer, so it was cut off")


def json_entries(lines: Lines, decode: Any) -> Iterator[Any]:
    """What `decode` makes of each line that is not blank."""
    try:
        yield from jsonlines.Reader(lines, loads=decode).iter(skip_empty=True)
    except jsonlines.InvalidLineError as error:
        cause = error.__cause__
        if isinstance(cause, UNREADABLE):
            raise cause from None
        raise BadRecord("it is not a record") from None


@contextmanager
def located(text: IO[str]) -> Iterator[Lines]:
    """The text's lines. What goes wrong with one is raised as an `InputError` that says which."""
    lines = Lines(text)
    try:
        yield lines
    except UNREADABLE as error:
        raise InputError(f"line {lines.number}: {reason(error)}") from None


def reason(error: Exception) -> str:
    """Why a record cannot be read."""
    match error:
        case BadRecord():
            return str(error)
        case RecursionError():
            return TOO_DEEP
        case UnicodeError():
            return "it is not valid UTF-8"
        case msgspec.ValidationError():
            # The decoder quotes a value that it does not know, which could be anything.
            problem, _, place = str(error).rpartition(" - at `$")
            return f"{problem.partition(chr(39))[0][:100].strip()} at `${place[:100]}" if problem else str(error)[:200]
    return "it is cut off" if "truncated" in str(error) else f"it is not valid JSON ({str(error).split(': ')[-1]})"


def _decoded(line: str) -> tuple[Record | Header | Footer, int]:
    entry = _decode_line(line)
    check_no_nul(line)
    return entry, len(line)


def _check_counts(footer: Footer, counts: Counter[str]) -> None:
    for name in counts:
        if counts[name] != (stated := footer.counts.get(name, 0)):
            raise BadRecord(f"the footer counts {stated:,} of type {name}, but the file has {counts[name]:,}")
    for stated in (footer.records, sum(footer.counts.values())):
        if stated != counts.total():
            raise BadRecord(f"the footer counts {stated:,} records, but the file has {counts.total():,}")
