"""Writing a store out."""

import gzip
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import mkstemp
from typing import IO, cast

from cmem.errors import InputError
from cmem.progress import Progress, unreported
from cmem.records import Vectors
from cmem.store import Store
from cmem.transfer.checks import check_user
from cmem.transfer.format import KINDS
from cmem.transfer.report import ExportReport
from cmem.transfer.snapshot import Snapshot

_WRITE_BYTES = 1 << 20


class Export:
    """One user's records, or everyone's, from one snapshot."""

    def __init__(self, store: Store, user: str | None, *, vectors: bool, progress: Progress = unreported) -> None:
        self._store, self._user, self._progress = store, user, progress
        self._kinds = [kind for kind in KINDS if vectors or kind is not Vectors]

    def to_path(self, path: Path) -> ExportReport:
        """The file appears whole or not at all. A name that ends in .gz is compressed."""
        with _explaining(str(path)), ExitStack() as stack:
            # samefile fails if either is no file: a new export, or a store on a server.
            with suppress(OSError):
                if path.samefile(self._store.location):
                    raise InputError(f"{path} is the store itself. Name another file for the export.")
            is_special = path.exists() and not path.is_file()  # A pipe or a device is written to, not replaced.
            file = stack.enter_context(path.open("wb") if is_special else _replacing(path.resolve()))
            if path.suffix == ".gz":
                packed = gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0)
                file = cast(IO[bytes], stack.enter_context(packed))
            return self._write(file)

    def to_stream(self, stream: IO[bytes]) -> ExportReport:
        with _explaining("the export"):
            return self._write(stream)

    def lines(self) -> Iterator[bytes]:
        """The snapshot is taken, and any error raised, before the first line is asked for."""
        return _read_out(self._snapshot())

    def _write(self, stream: IO[bytes]) -> ExportReport:
        with closing(self._snapshot()) as snapshot:
            stream.writelines(snapshot.lines())
            stream.flush()
            return snapshot.report

    def _snapshot(self) -> Snapshot:
        users = None if self._user is None else [check_user(self._user)]
        with ExitStack() as on_failure:
            snapshot = on_failure.enter_context(closing(Snapshot()))
            with _explaining("a temporary file"), self._store.read() as transaction:
                snapshot.copy(transaction, self._kinds, users, self._progress)
            if users and not snapshot.report.users:
                raise InputError(f"The store has nothing for user {self._user!r}.")
            on_failure.pop_all()
        return snapshot


def _read_out(snapshot: Snapshot) -> Iterator[bytes]:
    with closing(snapshot):
        yield from snapshot.lines()


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that only its owner can read, which takes the name once it is whole and on disk."""
    descriptor, name = mkstemp(prefix=".cmem-export-", suffix=".part", dir=path.parent)
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb", _WRITE_BYTES) as file:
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
