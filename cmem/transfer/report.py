"""What an export or an import did."""

import msgspec

from cmem.records import Record
from cmem.transfer.format import type_name


class ExportReport(msgspec.Struct):
    """How many records were written, in all and of each type."""

    users: int
    records: int
    counts: dict[str, int]


class Counts(msgspec.Struct):
    """What became of the file's records, and how many of the store's its erasure marks removed.

    `known` were here already, and `updated` were here in a version that gave way. `refused` were forgotten here,
    derive from what was, or were dropped for their age. `unapplied` are erasure marks of records that this store keeps.
    """

    added: int = 0
    known: int = 0
    updated: int = 0
    refused: int = 0
    unapplied: int = 0
    erased: int = 0


class ImportReport(Counts):
    """The counts in all and by type of record, and the facts that the other side's records `superseded`.

    `failures` are about what follows the import, such as making vectors. The records are in the store regardless.
    """

    superseded: int = 0
    types: dict[str, Counts] = {}
    format: str = "cmem"
    users: list[str] = []
    dry_run: bool = False
    encoded: int = 0
    secrets: int = 0
    warnings: list[str] = []
    failures: list[str] = []

    def count(self, kind: type[Record], outcome: str, number: int) -> None:
        for counts in (self, self.types.setdefault(type_name(kind), Counts())) if number else ():
            setattr(counts, outcome, getattr(counts, outcome) + number)
