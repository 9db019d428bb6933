"""What every format's reader is made of."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

import msgspec

from cmem.readers.sources import Source
from cmem.readers.times import DateOrder, Dates
from cmem.readers.turn import BadRecord, Turn

T = TypeVar("T")
Record = dict[str, Any]
Turns = Iterable[Turn | BadRecord]


class ReadOptions(msgspec.Struct, frozen=True, kw_only=True):
    """What a user can say about their files. `columns` maps a meaning to a column's name, or to nothing."""

    user: str | None = None
    format: str | None = None
    encoding: str | None = None
    date_order: DateOrder | None = None
    columns: Mapping[str, str] = {}


@dataclass
class Reading:
    """One pass over a file, and what its reader has to tell besides the turns."""

    source: Source
    options: ReadOptions
    dates: Dates
    sample: list[Record] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    ignored: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)


class Reader:
    """Turns one file's records into turns. An empty turn is dropped for it, and a `BadRecord` is reported."""

    name: ClassVar[str]
    by_time: ClassVar[bool] = False
    """Whether a conversation's records may be out of order."""
    log_a_session: ClassVar[bool] = False
    """Whether conversations move about in the file from one export to the next."""
    spans_files: ClassVar[bool] = False
    """Whether one conversation goes on from file to file."""
    messenger: ClassVar[bool] = False
    """Whether the only person who speaks could still be someone other than the owner."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.time = reading.dates.read

    @classmethod
    def recognises(cls, record: Record, options: ReadOptions) -> bool:
        raise NotImplementedError

    def read(self, record: Record) -> Turns:
        raise NotImplementedError

    def finish(self) -> Turns:
        """Whatever had to wait for the end of the file."""
        return ()


def shaped(record: object, shape: type[T]) -> T:
    """The record as a struct whose fields all have defaults, so that only a wrong type is an error."""
    try:
        return msgspec.convert(record, shape)
    except msgspec.ValidationError as error:
        raise BadRecord(f"it has the wrong shape: {error}") from None
    except UnicodeError:
        raise BadRecord("it is not valid Unicode") from None


def each(messages: Iterable[T], read: Callable[[T], Turn | None]) -> Iterator[Turn | BadRecord]:
    """Read a conversation's messages one by one, so that a bad one costs only itself."""
    for number, message in enumerate(messages, 1):
        try:
            if turn := read(message):
                yield turn
        except BadRecord as error:
            yield BadRecord(f"message {number}: {error}")


def branch(leaf: str | None, parents: Mapping[str, str | None]) -> list[str]:
    """The ids from a tree's root to `leaf`. A cycle ends the walk."""
    path: dict[str, None] = {}
    while leaf is not None and leaf in parents and leaf not in path:
        path[leaf] = None
        leaf = parents[leaf]
    return list(reversed(path))
