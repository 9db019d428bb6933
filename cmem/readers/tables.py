"""The rows of CSV, xlsx and Parquet files, as records. Text cells stay text: `0042` and `NA` are messages."""

import csv
import glob
import io
import json
import re
import shutil
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, reduce
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from cmem import limits
from cmem.errors import InputError
from cmem.readers.lines import TOO_DEEP, Lines
from cmem.readers.sources import Source
from cmem.readers.turn import BadRecord, Entry, NotALogError

IsHeader = Callable[[dict[str, Any]], bool]

_SEPARATORS = ",\t;|，"
_ROWS_ABOVE_HEADER = 30
_CELL_ADDRESS = re.compile(rb"""\sr\s?=\s?["']([A-Za-z]{0,9})(\d{1,12})["']""")
_WIDEST_TABLE = 1000
_PARQUET_ROWS = 500


def separator_of(head: str, is_header: IsHeader) -> str | None:
    """The separator under which one of the first lines is a chat log's header."""
    for line in islice(io.StringIO(head, newline=""), _ROWS_ABOVE_HEADER):
        for separator in sorted(_SEPARATORS, key=line.count, reverse=True):
            with suppress(csv.Error):
                if is_header(_header(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))):
                    return separator
    return None


def csv_rows(text: IO[str], separator: str, is_header: IsHeader) -> Iterator[Entry]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
    return _under_header(_csv_cells(Lines(text), separator), is_header)


def sheet_rows(source: Source, is_header: IsHeader, left_out: Callable[[str], None]) -> Iterator[Entry]:
    """The rows of every sheet that has a chat log's header."""
    from python_calamine import CalamineError, CalamineWorkbook

    with source.open() as stream:
        _check_sheet_sizes(stream)
        stream.seek(0)
        try:
            book = CalamineWorkbook.from_filelike(stream)
            for name in book.sheet_names:
                rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                if any(is_header(_header(row)) for row in rows[:_ROWS_ABOVE_HEADER]):
                    yield from _under_header(enumerate(rows, 1), is_header)
                elif rows:
                    left_out(f"its sheet {name} was not read: it has no columns for a role and a text")
        except CalamineError as error:
            raise InputError(f"it is a damaged spreadsheet ({error})") from None


def parquet_rows(source: Source) -> Iterator[Entry]:
    import duckdb

    config: dict[str, Any] = {"autoinstall_known_extensions": False, "memory_limit": "512MB", "temp_directory": ""}
    with _on_disk(source) as path, duckdb.connect(config=config) as connection:
        try:
            connection.execute("SET TimeZone = 'UTC'")
            connection.execute(
                "SELECT CAST(to_json(parquet_row) AS TEXT) FROM read_parquet(?) parquet_row", [glob.escape(str(path))]
            )
            rows = (row for batch in iter(lambda: connection.fetchmany(_PARQUET_ROWS), []) for (row,) in batch)
            yield from enumerate(map(json.loads, rows), 1)
        except RecursionError:
            raise InputError(TOO_DEEP) from None
        except duckdb.Error as error:
            raise InputError(f"it is a damaged Parquet file ({str(error).splitlines()[0]})") from None


def _csv_cells(lines: Lines, separator: str) -> Iterator[Entry]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        start = lines.number + 1
        try:
            yield start, next(reader)
        except StopIteration:
            return
        except BadRecord as error:
            yield start, error
        except csv.Error:
            yield start, BadRecord(f"its quotation marks do not match up by line {lines.number}")


def _under_header(rows: Iterable[Entry], is_header: IsHeader) -> Iterator[Entry]:
    remaining = iter(rows)
    top = (row for _, row in islice(remaining, _ROWS_ABOVE_HEADER) if not isinstance(row, BadRecord))
    header_row = next((row for row in top if is_header(_header(row))), None)
    if header_row is None:
        raise NotALogError("its header could not be read")
    names = list(_header(header_row))
    for line, row in remaining:
        if isinstance(row, BadRecord):
            yield line, row
        elif any(row[len(names) :]):
            yield line, BadRecord(f"it has {len(row)} cells and the header {len(names)}. Is a quotation mark missing?")
        elif row != header_row and any(str(cell).strip() for cell in row):
            yield line, dict(zip(names, row + [""] * (len(names) - len(row)), strict=False))


def _header(cells: Sequence[object]) -> dict[str, Any]:
    """The columns' names, as a record without values. Spaces keep apart two that have the same name."""
    names: dict[str, Any] = {}
    repeats: Counter[str] = Counter()
    for name in (str(cell).strip() for cell in cells[:_WIDEST_TABLE]):
        names[name + " " * repeats[name]] = ""
        repeats[name] += 1
    return names


def _check_sheet_sizes(stream: IO[bytes]) -> None:
    """One cell in a far corner would have the whole rectangle up to it allocated."""
    with zipfile.ZipFile(stream) as archive:
        for name in archive.namelist():
            width = height = 0
            for cell in _CELL_ADDRESS.finditer(archive.read(name)):
                width, height = max(width, _column_number(cell[1])), max(height, int(cell[2]))
            if max(width, 1) * height > limits.SHEET_CELLS:
                raise InputError(f"a sheet spans more than the limit of {limits.SHEET_CELLS:,} cells. Save it as CSV")


@lru_cache(maxsize=1024)
def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: number * 26 + letter - ord("A") + 1, letters.upper(), 0)


@contextmanager
def _on_disk(source: Source) -> Iterator[Path]:
    if isinstance(source.path, Path):
        yield source.path
        return
    with TemporaryDirectory() as folder, source.open() as stream:
        with (path := Path(folder, "log.parquet")).open("wb") as copy:
            shutil.copyfileobj(stream, copy)
        yield path
