"""Noticing that a later statement outdates an earlier one, where no slot shows it."""

from collections.abc import Iterator

from cmem.holdings import Holdings
from cmem.records import Replacement
from cmem.text.encoder import Encoders


def find_replacements(holdings: Holdings, encoders: Encoders) -> Iterator[Replacement]:
    yield from ()
