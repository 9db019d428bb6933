"""Passing over a file whose messages this store already has."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from cmem.readers.sources import STANDARD_INPUT
from cmem.records import Receipt, content_id
from cmem.store import Transaction, intake


@dataclass
class Tally:
    """What one file on disk has brought. It gets receipts only if it has an `id` and was read `whole`."""

    id: str | None = None
    state: str = ""
    size: int = 0
    whole: bool = True
    users: set[str] = field(default_factory=set)
    messages: int = 0
    forgotten: int = 0

    def receipts(self, erasures: Mapping[str, int]) -> list[Receipt]:
        readers = content_id(sorted(self.users))
        return [
            Receipt(
                user=user,
                id=self.id,
                state=self.state,
                readers=readers,
                known=self.messages - self.forgotten,
                forgotten=self.forgotten,
                erasures=erasures.get(user, 0),
            )
            for user in self.users
            if self.id and self.whole
        ]


def tally_for(path: Path, user: str | None, options: object) -> Tally:
    """Take it before reading the file, so that a change made meanwhile is seen next time."""
    if str(path) == STANDARD_INPUT or not path.is_file():
        return Tally()
    stat = path.stat()
    state = content_id(options, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino)
    return Tally(content_id(bytes(path.resolve()), user), state, stat.st_size)


def standing_receipts(transaction: Transaction, tallies: Iterable[Tally]) -> dict[str, list[Receipt]]:
    """By id, the receipts of the files that need no reading: unchanged, and with no erasure since."""
    states = {tally.id: tally.state for tally in tallies if tally.id}
    by_file: defaultdict[str, list[Receipt]] = defaultdict(list)
    for receipt in intake.receipts(transaction, states):
        if receipt.state == states[receipt.id]:
            by_file[receipt.id].append(receipt)
    erasures = intake.erasure_counts(transaction, {r.user for receipts in by_file.values() for r in receipts})
    return {file: receipts for file, receipts in by_file.items() if _stand(receipts, erasures)}


def _stand(receipts: Collection[Receipt], erasures: Mapping[str, int]) -> bool:
    readers = content_id(sorted(receipt.user for receipt in receipts))
    return all(receipt.readers == readers and receipt.erasures == erasures.get(receipt.user, 0) for receipt in receipts)
