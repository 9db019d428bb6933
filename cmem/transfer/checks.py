"""What a record's types cannot say, and the store or recall would trip over. No reason quotes a record's text."""

import re
from collections import defaultdict
from collections.abc import Mapping
from datetime import MAXYEAR, MINYEAR, datetime
from itertools import chain
from typing import Any

import msgspec

from cmem import limits
from cmem.errors import InputError
from cmem.readers.turn import BadRecord
from cmem.records import (
    Erasure,
    Fact,
    Feedback,
    Mark,
    Message,
    ProfileVersion,
    Record,
    Replacement,
    Reply,
    Summary,
    Vectors,
    identity,
)
from cmem.text.secrets import MASK

# Deadlines, and times given with --now, can lie further off than messages do. They only have to survive arithmetic.
_ANY_YEAR = range(MINYEAR + 1, MAXYEAR)
_COUNTS = range(2**53)


class Checks:
    """Checks the records of one file. `widths` is the size of a vector for each encoder whose size is known."""

    def __init__(self, widths: Mapping[str, int]) -> None:
        self._widths = dict(widths)
        # Hashes stand in for keys, which would not fit in memory.
        self._seen: defaultdict[type[Record], set[int]] = defaultdict(set)
        self._lengths: dict[int, int] = {}

    def check(self, record: Record) -> None:
        """Raises `BadRecord`."""
        name = identity(record)
        _check_name(record.user, "user")
        _check_name(name, "id")
        key, seen = hash((record.user, name)), self._seen[type(record)]
        if key in seen:
            raise BadRecord("an earlier record has the same type, user and id")
        seen.add(key)
        if isinstance(record, Vectors):
            self._check_vectors(record, self._lengths.pop(key, None))
        elif isinstance(record, Message):
            _check_message(record)
            self._lengths[key] = len(record.content)
        else:
            _check_derived(record)
            if isinstance(record, Fact | Summary):
                self._lengths[key] = len(record.text)

    def _check_vectors(self, vectors: Vectors, length: int | None) -> None:
        rows, size = len(vectors.spans), len(vectors.data)
        width = self._widths.setdefault(vectors.encoder, size // rows) if rows else 0
        if size != rows * width or (rows and not width):
            raise BadRecord(f"its {size:,} bytes are not one vector of its encoder for each of its {rows:,} spans")
        last = _COUNTS.stop if length is None else length
        for start, end in vectors.spans:
            if not 0 <= start < end <= last:
                raise BadRecord("one of its spans is empty, or lies outside its text")


def check_user(name: str) -> str:
    """A name that the caller gives. Raises `InputError`."""
    if not name or len(name) > limits.NAME_CHARACTERS or re.search("[\0\ud800-\udfff]", name):
        raise InputError(f"{name[:80]!r} cannot be a user's name.")
    return name


def _check_name(name: str, what: str) -> None:
    if not 0 < len(name) <= limits.NAME_CHARACTERS:
        raise BadRecord(f"its {what} is empty, or over the limit of {limits.NAME_CHARACTERS:,} characters")


def check_no_nul(line: str) -> None:
    """In a line of valid JSON. PostgreSQL cannot store one."""
    if "\\u0000" in line and "\\u0000" in line.replace("\\\\", ""):
        raise BadRecord("it holds a NUL character")


def _check_message(message: Message) -> None:
    _check_time(message.time, limits.YEARS)
    _check_counts(message.place)
    if max(len(message.session), len(message.id), len(message.name or "")) > limits.NAME_CHARACTERS:
        raise BadRecord(f"its session, id or name is over the limit of {limits.NAME_CHARACTERS:,} characters")
    # Masking can lengthen a text that was within the limit when it was ingested.
    if len(message.content) > limits.MESSAGE_CHARACTERS < len(message.content.replace(MASK, "")):
        raise BadRecord(f"it is longer than the limit of {limits.MESSAGE_CHARACTERS:,} characters")
    if message.metadata:
        _check_nesting(message.metadata)
        if len(msgspec.json.encode(message.metadata).replace(MASK.encode(), b"")) > limits.MESSAGE_CHARACTERS:
            raise BadRecord(f"its metadata is longer than the limit of {limits.MESSAGE_CHARACTERS:,} characters")


def _check_derived(record: Record) -> None:
    match record:
        case Fact():
            _check_times(record.time, record.expires)
            _check_counts(record.place)
            _check_shares(record.confidence, record.importance)
        case Summary():
            _check_times(record.started, record.ended)
            _check_counts(record.messages)
        case ProfileVersion():
            _check_times(record.time, *(entry.time for entry in record.entries))
        case Replacement():
            _check_shares(record.confidence)
        case Reply():
            _check_counts(record.input_tokens, record.output_tokens)
        case Feedback() | Mark() | Erasure():
            _check_times(record.time)


def _check_times(*times: datetime | None) -> None:
    for time in times:
        _check_time(time, _ANY_YEAR)


def _check_time(time: datetime | None, years: range) -> None:
    if time and time.tzinfo is None:
        raise BadRecord("it has a time without a zone")
    if time and time.year not in years:
        raise BadRecord(f"it has a time in the year {time.year}")


def _check_counts(*counts: int) -> None:
    for count in counts:
        if count not in _COUNTS:
            raise BadRecord("it has a place or a count that is negative or too large")


def _check_shares(*shares: float) -> None:
    if not 0 <= min(shares) <= max(shares) <= 1:
        raise BadRecord("its confidence or importance is not between 0 and 1")


def _check_nesting(metadata: object) -> None:
    level: list[Any] = [metadata]
    for _ in range(limits.NESTING):
        inside = chain.from_iterable(each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [each for each in inside if isinstance(each, dict | list)]):
            return
    raise BadRecord(f"its metadata is nested deeper than the limit of {limits.NESTING}")
