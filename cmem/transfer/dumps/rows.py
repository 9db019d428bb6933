"""Checking a dump's rows."""

from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec

from cmem.errors import InputError
from cmem.transfer.reading import reason

Shape = TypeVar("Shape", bound=msgspec.Struct)


def rows_of(rows: object, shape: type[Shape], noun: str) -> Iterator[tuple[str, Shape, dict[str, Any]]]:
    """For each row: where it is, the fields that cmem reads, and the whole of it."""
    if not isinstance(rows, list):
        raise InputError(f"it has no list of {noun} records")
    for number, row in enumerate(rows, 1):
        where = f"{noun} {number}"
        try:
            yield where, msgspec.convert(row, shape), row
        except (msgspec.ValidationError, UnicodeError) as error:
            raise InputError(f"{where}: {reason(error)}") from None
