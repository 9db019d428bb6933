"""Keeping users' indexes in memory, and in step with whoever else writes to the store."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass, field

from cmem.holdings import KINDS, Holdings
from cmem.recall.index import Index
from cmem.records import Record, identity
from cmem.store import Store, Transaction
from cmem.text.encoder import Model

# About a gigabyte. Each index also counts as some documents, so that empty ones cannot pile up.
_MOST_DOCUMENTS = 250_000
_DOCUMENTS_AN_INDEX = 50


@dataclass
class _Entry:
    lock: threading.Lock = field(default_factory=threading.Lock)
    stamp: Hashable = None
    extent: dict[type[Record], tuple[int, int]] = field(default_factory=dict)
    index: Index | None = None

    @property
    def size(self) -> int:
        return _DOCUMENTS_AN_INDEX + (len(self.index.documents) if self.index else 0)


class Indexes:
    """The indexes of the users most recently asked about."""

    def __init__(self, store: Store, models: tuple[Model, ...], min_confidence: float) -> None:
        self._store, self._models, self._min_confidence = store, models, min_confidence
        self._entries: OrderedDict[str, _Entry] = OrderedDict()
        self._lock = threading.Lock()

    def of(self, user: str) -> Index:
        """The user's index as of now. The store is opened only if their records have changed."""
        with self._lock:
            entry = self._entries.setdefault(user, _Entry())
            self._entries.move_to_end(user)
        with entry.lock:
            stamp = self._store.stamp(user)
            if entry.index is None or stamp != entry.stamp:
                entry.index, entry.extent = self._refreshed(user, entry)
                entry.stamp = stamp
                self._evict()
            return entry.index

    def _refreshed(self, user: str, entry: _Entry) -> tuple[Index, dict[type[Record], tuple[int, int]]]:
        tables = dict(entry.index.holdings.tables) if entry.index else {}
        with self._store.read() as transaction:
            extent = transaction.extent(KINDS, user)
            for kind in KINDS:
                if extent[kind] != (seen := entry.extent.get(kind, (0, 0))):
                    tables[kind] = _caught_up(transaction, kind, user, tables.get(kind, {}), seen[1], extent[kind][0])
        if entry.index and extent == entry.extent:
            return entry.index, extent
        return Index(Holdings(user, tables), self._models, self._min_confidence, entry.index), extent

    def _evict(self) -> None:
        with self._lock:
            held = sum(entry.size for entry in self._entries.values())
            while held > _MOST_DOCUMENTS and len(self._entries) > 1:
                held -= self._entries.popitem(last=False)[1].size


def _caught_up(
    transaction: Transaction, kind: type[Record], user: str, held: dict[str, Record], revision: int, count: int
) -> dict[str, Record]:
    """What was held, with what has been written since. If the count then differs, something has been deleted."""
    table = held | {identity(record): record for record in transaction.select(kind, user, after=revision)}
    return table if len(table) == count else {identity(record): record for record in transaction.select(kind, user)}
