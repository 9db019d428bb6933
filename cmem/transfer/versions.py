"""Choosing between two stores' versions of one record. No rule here asks which store a version came from."""

from collections.abc import Collection, Mapping
from typing import TypeVar, cast

import msgspec
from msgspec.structs import replace

from cmem.records import Erasure, Fact, Message, Record, Reply, Summary, Vectors
from cmem.store.transit import Key

R = TypeVar("R", bound=Record)
Place = tuple[str, int]
"""A log, and a place in it."""

encoded = msgspec.json.Encoder().encode


def merged(held: R, other: R, encoders: Collection[str]) -> R:
    """The version that both stores should end with. It is `held` itself if nothing need change."""
    if encoded(held) == encoded(other):
        return held
    chosen = min(held, other, key=lambda version: _rank(version, encoders))
    if isinstance(held, Message) and isinstance(other, Message):
        log, place = min((held.log, held.place), (other.log, other.place))
        moved = replace(cast(Message, chosen), log=log, place=place)
        return held if encoded(moved) == encoded(held) else cast(R, moved)
    return chosen


def placed(record: R, places: Mapping[Key, Place]) -> R:
    """A fact holds a copy of its message's log and place, and follows the message when those change."""
    if isinstance(record, Fact) and record.citations and (new := places.get((record.user, record.citations[0].key))):
        return replace(record, log=new[0], place=new[1])
    return record


def _rank(record: Record, encoders: Collection[str]) -> tuple[object, ...]:
    """The least wins."""
    match record:
        case Message():
            return -record.extracted, encoded(replace(record, log="", place=0))
        case Summary():
            # `previous` is drawn again after a merge.
            return -record.messages, record.extractor == "local", encoded(replace(record, previous=None))
        case Reply():
            return record.body is None, encoded(record)
        case Vectors():
            return record.encoder not in encoders, encoded(record)
        case Erasure():
            return record.reason != "forgotten", record.time, encoded(record)
    return (encoded(record),)
