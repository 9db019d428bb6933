"""The lines of an export: a header, one line a record, and a footer that counts them."""

from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import Any, Literal

import msgspec

from cmem.records import (
    Erasure,
    Fact,
    Feedback,
    Mark,
    Message,
    ProfileVersion,
    Record,
    Rejection,
    Replacement,
    Reply,
    Status,
    Summary,
    Vectors,
    identity,
)
from cmem.store.transit import Key

VERSION = 1

# The order of an export and of a merge. Facts follow what dates and places them, and vectors what they encode.
KINDS: tuple[type[Record], ...] = (
    Erasure,
    Message,
    Summary,
    Fact,
    Replacement,
    ProfileVersion,
    Feedback,
    Mark,
    Rejection,
    Reply,
    Vectors,
)


class Header(msgspec.Struct, tag="header"):
    """The first line."""

    format: Literal["cmem"]
    version: int


class FactLine(Fact, tag="fact", frozen=True, kw_only=True):
    """Something stated at one moment, with its `status` at the user's latest activity, which import derives anew."""

    status: Status


class Footer(msgspec.Struct, tag="footer"):
    """The last line. `records` counts the lines between the header and this one, and `counts` those of each type."""

    records: int
    counts: dict[str, int]


def type_name(kind: type[Record]) -> str:
    return str(kind.__struct_config__.tag)


def key_of(record: Record) -> Key:
    return record.user, identity(record)


def line_type(kinds: Iterable[type[Record]] = KINDS) -> Any:
    """Any one line, as a type to decode."""
    return reduce(or_, kinds, Header | Footer)


def schema() -> dict[str, Any]:
    """The JSON Schema that each line of an export satisfies."""
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"One line of a cmem export, version {VERSION}",
        **msgspec.json.schema(line_type(FactLine if kind is Fact else kind for kind in KINDS)),
    }
