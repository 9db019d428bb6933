"""Finding the files in folders, archives and pipes. Nothing is unpacked beside them."""

import gzip
import io
import lzma
import os
import shutil
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, cast

from cmem import limits
from cmem.errors import InputError
from cmem.readers.fields import is_uuid

STANDARD_INPUT = "-"
# A damaged offset in a zip raises ValueError or OverflowError, and an encrypted member RuntimeError.
READ_ERRORS = (
    OSError,
    EOFError,
    ValueError,
    OverflowError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    RuntimeError,
)

_BYTES_IN_MEMORY = 64_000_000
_CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Source:
    """One file's bytes, to be read as often as needed. `share` is how much of the file on disk they stand for."""

    name: str
    size: int
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    path: Path | zipfile.Path | None = None
    share: float = 1.0

    def head(self, length: int) -> bytes:
        with self.open() as stream:
            return stream.read(length)


def files_under(path: Path) -> Iterator[Path]:
    """The file itself, or a folder's files in the order of their names. A folder that cannot be listed is yielded."""
    if not path.is_dir():
        yield path
        return
    unlisted: list[OSError] = []
    for folder, folders, names in os.walk(path, onerror=unlisted.append):
        folders[:] = sorted(name for name in folders if not _is_clutter((Path(folder).name, name)))
        files = (Path(folder, name) for name in sorted(names) if not _is_clutter((name,)))
        yield from filter(Path.is_file, files)
    yield from (Path(error.filename) for error in unlisted)


def shown(path: Path) -> str:
    """A file's name as valid text, whatever its bytes."""
    return "standard input" if str(path) == STANDARD_INPUT else os.fsencode(path).decode(errors="replace")


def explained(error: Exception) -> str:
    """Why a file could not be read."""
    if isinstance(error, InputError):
        return str(error)
    return f"it could not be read ({error.strerror if isinstance(error, OSError) and error.strerror else error})"


def sources_in(path: Path) -> Iterator[Source]:
    """The file, or what it holds if it is an archive. Read each before asking for the next."""
    if str(path) == STANDARD_INPUT:
        yield from piped(shown(path), sys.stdin.buffer)
    elif path.is_file():
        source = Source(shown(path), path.stat().st_size, lambda: path.open("rb"), path.absolute())
        yield from _Unpacking(source.size).of(source)
    else:
        with path.open("rb") as pipe:
            yield from piped(shown(path), pipe)


def piped(name: str, pipe: IO[bytes]) -> Iterator[Source]:
    with _copy(name, pipe) as source:
        yield from _Unpacking(source.size).of(source)


@contextmanager
def _copy(name: str, stream: IO[bytes]) -> Iterator[Source]:
    """A stream made seekable: in memory, or if it is long in a private file without a name."""
    with SpooledTemporaryFile(_BYTES_IN_MEMORY) as copy:
        shutil.copyfileobj(stream, copy)
        yield Source(name, copy.tell(), lambda: io.BufferedReader(_View(copy)))


class _View(io.RawIOBase):
    """A reader with a position of its own in a shared file, which it leaves open."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._position = file, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._file.seek(self._position)
        self._position = self._file.seek(offset, whence)
        return self._position

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        self._file.seek(self._position)
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


class _Unpacking:
    """Opens archives, within one allowance for everything that a file on disk expands to."""

    def __init__(self, size: int) -> None:
        self._allowance = max(limits.ARCHIVE_FREE_BYTES, size * limits.ARCHIVE_EXPANSION)

    def of(self, source: Source, depth: int = 0) -> Iterator[Source]:
        magic = source.head(4)
        if not magic.startswith((b"\x1f\x8b", b"PK\x03\x04")):
            yield source
        elif depth == limits.ARCHIVE_DEPTH:
            raise InputError(f"its archives are nested deeper than the limit of {limits.ARCHIVE_DEPTH}")
        elif magic.startswith(b"\x1f\x8b"):
            yield from self.of(self._gunzipped(source), depth + 1)
        elif depth:
            with source.open() as stream, _copy(source.name, stream) as copy:
                yield from self._members(replace(copy, share=source.share), depth)
        else:
            yield from self._members(source, depth)

    def _gunzipped(self, source: Source) -> Source:
        @contextmanager
        def unpacked() -> Iterator[IO[bytes]]:
            with source.open() as packed, gzip.open(packed) as stream:
                yield cast(IO[bytes], stream)

        size = 0
        with unpacked() as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                size += self._spend(len(chunk))
        return Source(source.name, size, unpacked, None, source.share)

    def _members(self, source: Source, depth: int) -> Iterator[Source]:
        with source.open() as stream, zipfile.ZipFile(stream) as archive:
            # zipfile never reads more of a member than its stated size.
            total = self._spend(sum(member.file_size for member in archive.infolist()))
            if "xl/workbook.xml" in archive.namelist():
                yield source
                return
            for member in sorted(archive.infolist(), key=lambda member: member.filename):
                if member.file_size and not _is_clutter(member.filename.split("/")):
                    inner = Source(
                        f"{source.name}/{member.filename}",
                        member.file_size,
                        partial(archive.open, member),
                        zipfile.Path(archive, member.filename),
                        source.share * member.file_size / total,
                    )
                    yield from self.of(inner, depth + 1)

    def _spend(self, size: int) -> int:
        self._allowance -= size
        if self._allowance < 0:
            raise InputError(
                f"it expands to more than the limit of {limits.ARCHIVE_EXPANSION} times its size. "
                "If you trust it, unpack it first"
            )
        return size


def _is_clutter(parts: Sequence[str]) -> bool:
    """What systems leave in folders, and the output of tools that Claude Code keeps beside a session."""
    hidden = parts[-1].startswith((".", "~$")) or "__MACOSX" in parts
    return hidden or any(is_uuid(above) and name in ("subagents", "tool-results") for above, name in pairwise(parts))
