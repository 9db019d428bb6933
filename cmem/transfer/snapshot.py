"""A copy of the store's records as the lines of an export, so that nobody waits while they are written out.

They are sorted here, by their keys alone: databases disagree on the order of text, and sorting whole rows can take
more memory than they are allowed.
"""

from array import array
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from heapq import merge
from itertools import groupby
from operator import attrgetter
from tempfile import SpooledTemporaryFile

import msgspec

from cmem import limits
from cmem.progress import Progress
from cmem.records import Fact, Message, Record, Summary, Vectors, identity
from cmem.store import Transaction, transit
from cmem.store.schema import TABLES
from cmem.transfer.format import VERSION, FactLine, Footer, Header, type_name
from cmem.transfer.grouping import holdings_of
from cmem.transfer.outdated import LEDGER_KINDS
from cmem.transfer.report import ExportReport

_BYTES_IN_MEMORY = 16_000_000
_READ_AHEAD_BYTES = 4096

_encode = msgspec.json.Encoder().encode


class Snapshot:
    """The records of some types, for some users or all. Many go to a private file without a name."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY, buffering=_READ_AHEAD_BYTES)  # noqa: SIM115
        self._offsets: dict[type[Record], Sequence[int]] = {}
        self._active: dict[str, datetime] = {}
        self._users: set[str] = set()

    def close(self) -> None:
        self._file.close()

    @property
    def report(self) -> ExportReport:
        counts = {type_name(kind): len(offsets) for kind, offsets in self._offsets.items()}
        return ExportReport(len(self._users), sum(counts.values()), counts)

    def copy(
        self, transaction: Transaction, kinds: Sequence[type[Record]], users: Collection[str] | None, progress: Progress
    ) -> None:
        done, total = 0, transit.total(transaction, kinds, users)
        for kind in kinds:
            keys, offsets = list[bytes](), array("q")
            for batch in transit.scan(transaction, kind, users):
                self._append(batch, keys, offsets)
                self._users.update(record.user for record in batch)
                if kind in (Message, Summary, Fact):
                    self._note_activity(batch)
                done += len(batch)
                progress(done, total)
            self._offsets[kind] = array("q", (offsets[at] for at in sorted(range(len(keys)), key=keys.__getitem__)))

    def lines(self) -> Iterator[bytes]:
        yield _line(Header("cmem", VERSION))
        for kind in self._offsets:
            yield from map(_line, self._facts()) if kind is Fact else self._lines_of(kind)
        report = self.report
        yield _line(Footer(report.records, report.counts))

    def _append(self, records: Sequence[Record], keys: list[bytes], offsets: "array[int]") -> None:
        end, lines = self._file.tell(), []
        for record in records:
            line = _line(record)
            # Import would refuse so long a line. These vectors stay behind, and it makes them again.
            if len(line) < limits.LINE_CHARACTERS or not isinstance(record, Vectors):
                keys.append(_sort_key(record))
                offsets.append(end)
                lines.append(line)
                end += len(line)
        self._file.write(b"".join(lines))

    def _note_activity(self, records: Sequence[Record]) -> None:
        """Keep each user's latest activity up to date as their records pass, so that they need not all be held."""
        for holdings in holdings_of(records):
            if latest := holdings.active:
                self._active[holdings.user] = max(latest, self._active.get(holdings.user, latest))

    def _lines_of(self, kind: type[Record]) -> Iterator[bytes]:
        for offset in self._offsets[kind]:
            self._file.seek(offset)
            yield self._file.readline()

    def _facts(self) -> Iterator[FactLine]:
        """A status is judged at the user's latest activity, so that an export does not depend on the clock."""
        streams = (map(TABLES[kind].decoder.decode, self._lines_of(kind)) for kind in LEDGER_KINDS)
        for user, records in groupby(merge(*streams, key=attrgetter("user")), attrgetter("user")):
            (holdings,), active = holdings_of(records), self._active.get(user)
            for key, fact in holdings.of(Fact).items():
                yield FactLine(**msgspec.structs.asdict(fact), status=holdings.ledger.status(key, active, active))


def _line(entry: object) -> bytes:
    return _encode(entry) + b"\n"


def _sort_key(record: Record) -> bytes:
    """User by user. Messages are in the order of their logs, to be readable."""
    if isinstance(record, Message):
        return f"{record.user}\0{record.log}\0{record.place:016x}{record.key}".encode()
    return f"{record.user}\0{identity(record)}".encode()
