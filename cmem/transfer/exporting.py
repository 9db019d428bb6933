"""Writing a store out."""

import gzip
import os
import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import groupby, islice
from operator import attrgetter
from pathlib import Path
from tempfile import SpooledTemporaryFile, mkstemp
from typing import IO, cast

import jsonlines
import msgspec

from cmem import limits
from cmem.errors import InputError
from cmem.holdings import Holdings, load_holdings
from cmem.progress import Progress, unreported
from cmem.records import Fact, Feedback, Mark, Message, Record, Replacement, Summary, Vectors, identity
from cmem.store import Store, Transaction, transit
from cmem.transfer.format import KINDS, VERSION, FactLine, Footer, Header, in_groups, type_name
from cmem.transfer.report import ExportReport

_BYTES_IN_MEMORY = 16_000_000
_FACTS_A_BATCH = 10_000
# Longer vectors would make a line that import refuses. They stay behind, and import makes them again.
_LONGEST_VECTORS = limits.LINE_CHARACTERS // 2


class Export:
    """One user's records, or everyone's, from one snapshot."""

    def __init__(self, store: Store, user: str | None, *, vectors: bool, progress: Progress = unreported) -> None:
        self._store, self._progress = store, progress
        self._users = None if user is None else [user]
        self._kinds = [kind for kind in KINDS if vectors or kind is not Vectors]

    def to_path(self, path: Path) -> ExportReport:
        """The file appears whole or not at all. A name that ends in .gz is compressed."""
        with _explaining(str(path)):
            if path.exists() and not path.is_file():  # A pipe or a device cannot be renamed over.
                with path.open("wb") as stream:
                    return self.to_stream(stream)
            if path.exists() and Path(self._store.location).exists() and path.samefile(self._store.location):
                raise InputError(f"{path} is the store itself. Name another file for the export.")
            with _replacing(path.resolve()) as file:
                if path.suffix != ".gz":
                    return self._write(file)
                with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as packed:
                    return self._write(cast(IO[bytes], packed))

    def to_stream(self, stream: IO[bytes]) -> ExportReport:
        copy, report = self._copy()
        with copy, _explaining("the export"):
            shutil.copyfileobj(copy, stream)
            stream.flush()
        return report

    def lines(self) -> Iterator[bytes]:
        """The snapshot is taken, and any error raised, before the first line is asked for."""
        return _read_out(self._copy()[0])

    def _copy(self) -> tuple[IO[bytes], ExportReport]:
        """The export in a private file without a name, so that a slow reader never keeps writers from the store."""
        copy = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        try:
            with _explaining("a temporary file"):
                report = self._write(copy)
                copy.seek(0)
        except BaseException:
            copy.close()
            raise
        return copy, report

    def _write(self, file: IO[bytes]) -> ExportReport:
        counts = dict.fromkeys(map(type_name, self._kinds), 0)
        with self._store.read() as transaction, jsonlines.Writer(file, dumps=msgspec.json.encode) as writer:
            sizes = {kind: transit.counts_by_user(transaction, kind, self._users) for kind in self._kinds}
            users = set[str]().union(*sizes.values())
            if self._users and not users:
                raise InputError(f"The store has nothing for user {self._users[0]!r}.")
            total = sum(sum(by_user.values()) for by_user in sizes.values())
            writer.write(Header("cmem", VERSION))
            for batch in _batches(transaction, self._users, sizes):
                writer.write_all(batch)
                counts[type_name(type(batch[0]))] += len(batch)
                self._progress(sum(counts.values()), total)
            writer.write(Footer(sum(counts.values()), counts))
        return ExportReport(len(users), sum(counts.values()), counts)


def _batches(
    transaction: Transaction, users: Collection[str] | None, sizes: dict[type[Record], dict[str, int]]
) -> Iterator[Sequence[Record]]:
    active: dict[str, datetime] = {}
    for kind in (kind for kind in sizes if sizes[kind]):
        if kind is Fact:
            for group in in_groups(sizes[kind].items()):
                lines = _fact_lines(transaction, group, active)
                while facts := list(islice(lines, _FACTS_A_BATCH)):
                    yield facts
            continue
        for batch in transit.in_order(transaction, kind, users):
            if kind in (Message, Summary):
                _note_activity(active, batch)
            if kept := [r for r in batch if not isinstance(r, Vectors) or len(r.data) < _LONGEST_VECTORS]:
                yield kept


def _note_activity(active: dict[str, datetime], records: Sequence[Record]) -> None:
    """Keep each user's latest activity up to date as their records pass, so that they need not all be held."""
    for user, own in groupby(records, attrgetter("user")):
        if latest := Holdings(user, {type(records[0]): {identity(record): record for record in own}}).active:
            active[user] = max(latest, active.get(user, latest))


def _fact_lines(transaction: Transaction, users: list[str], active: dict[str, datetime]) -> Iterator[FactLine]:
    for holdings in load_holdings(transaction, users, (Fact, Replacement, Feedback, Mark)):
        moment = max(filter(None, (holdings.active, active.get(holdings.user))), default=None)
        for key, fact in sorted(holdings.of(Fact).items()):
            yield FactLine(**msgspec.structs.asdict(fact), status=holdings.ledger.status(key, moment, moment))


def _read_out(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        yield from file


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that only its owner can read, which takes the name once it is whole and on disk."""
    descriptor, name = mkstemp(prefix=".cmem-export-", suffix=".part", dir=path.parent)
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _explaining(target: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # The reader has had enough, as `head` does.
        raise
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror or error}.") from error
