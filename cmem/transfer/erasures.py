"""What each side's erasure marks mean for the other's records."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from cmem.erase import closure
from cmem.erase.apply import records_of
from cmem.erase.derived import sources
from cmem.errors import InputError
from cmem.records import Erasure, Fact, Message, Record, Vectors, identity
from cmem.store import Transaction, transit
from cmem.store.sizes import in_groups
from cmem.store.transit import Key
from cmem.transfer.format import KINDS, key_of, type_name
from cmem.transfer.parcel import Parcel

_ERASABLE = [kind for kind in KINDS if kind not in (Erasure, Vectors)]

Losses = dict[str, dict[str, int]]
"""For each user, how many records of each type the file's marks would delete from the store."""


class UnconfirmedErasureError(InputError):
    """The file's erasure marks would delete records, and nobody has said that they may."""

    def __init__(self, losses: Losses) -> None:
        total = sum(sum(counts.values()) for counts in losses.values())
        super().__init__(
            f"Nothing was imported: the file marks as forgotten what would delete {total:,} of this store's records. "
            "Say --yes (erase=True) to delete them, or --keep-all (erase=False) to import the rest and keep them."
        )
        self.losses = losses


@dataclass
class Erasures:
    """The marks on both sides, for the users that both sides have. Each side has already obeyed its own."""

    ours: list[Erasure]
    theirs: list[Erasure]
    doomed: dict[str, list[Record]] = field(default_factory=dict)
    """The store's records that the file's marks take."""

    @classmethod
    def survey(cls, transaction: Transaction, parcel: Parcel, shared: set[str]) -> "Erasures":
        found = cls(transaction.select(Erasure, shared) if shared else [], list(parcel.records([Erasure], shared)))
        for user, ids in found.new_ids().items():
            if doomed := closure(records_of(transaction, user), ids):
                found.doomed[user] = doomed
        return found

    def new_ids(self) -> dict[str, set[str]]:
        """By user, what the file has forgotten and the store has not."""
        return _forgotten_only_in(self.theirs, self.ours)

    def losses(self) -> Losses:
        return {user: dict(Counter(type_name(type(r)) for r in doomed)) for user, doomed in sorted(self.doomed.items())}

    def spare(self) -> set[Key]:
        """Keep what was doomed. Returns the marks that must then stay out."""
        marks = {(user, key) for user, ids in self.new_ids().items() if user in self.doomed for key in ids}
        self.theirs, self.doomed = [mark for mark in self.theirs if key_of(mark) not in marks], {}
        return marks

    def outlived(self, transaction: Transaction) -> set[Key]:
        """The file's marks of age on records that the store still has. How long to keep them is each store's affair."""
        aged = [key_of(mark) for mark in self.theirs if mark.reason == "retention"]
        return {key_of(record) for kind in (Message, Fact) for record in transit.find(transaction, kind, aged)}

    def lift(self, parcel: Parcel) -> list[Erasure]:
        """Give up the store's marks on what the file holds or quotes. Returns them."""
        forgotten = _forgotten_only_in(self.ours, self.theirs)
        named = {
            (record.user, key)
            for record in parcel.records(_ERASABLE, forgotten)
            for key in (identity(record), *sources(record))
            if key in forgotten[record.user]
        }
        lifted = [mark for mark in self.ours if key_of(mark) in named]
        self.ours = [mark for mark in self.ours if key_of(mark) not in named]
        return lifted

    def refused(self, parcel: Parcel) -> set[Key]:
        """The ids that the store has erased, and the file's records that derive from what it has forgotten."""
        refused = set(map(key_of, self.ours))
        forgotten = _forgotten_only_in(self.ours, self.theirs)
        for group in in_groups((user, parcel.sizes[user]) for user in sorted(forgotten)):
            by_user: defaultdict[str, list[Record]] = defaultdict(list)
            for record in parcel.records(_ERASABLE, group):
                # Messages derive from nothing, and are too many to hold without need.
                if not isinstance(record, Message) or record.key in forgotten[record.user]:
                    by_user[record.user].append(record)
            refused.update(key_of(record) for user in group for record in closure(by_user[user], forgotten[user]))
        return refused


def _forgotten_only_in(marks: Iterable[Erasure], others: Collection[Erasure]) -> dict[str, set[str]]:
    known = {key_of(mark) for mark in others if mark.reason == "forgotten"}
    by_user: dict[str, set[str]] = {}
    for mark in marks:
        if mark.reason == "forgotten" and key_of(mark) not in known:
            by_user.setdefault(mark.user, set()).add(mark.id)
    return by_user
