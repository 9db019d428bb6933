"""An import from start to end: check the file, merge it in one transaction, then derive what the merge calls for."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property

import msgspec

from cmem.erase.run import finish_scrub
from cmem.errors import EncoderError
from cmem.extract.rules import Rules
from cmem.extract.settle import settle
from cmem.progress import Progress, unreported
from cmem.records import Record
from cmem.store import Store, Transaction, chores
from cmem.store.sizes import in_groups, user_sizes
from cmem.store.transit import Key
from cmem.text.encoder import Encoders, Model
from cmem.transfer.checks import check_user
from cmem.transfer.erasures import Erasures, Losses
from cmem.transfer.format import key_of
from cmem.transfer.merge import Merge, shared_users
from cmem.transfer.outdated import LEDGER_KINDS, outdated
from cmem.transfer.parcel import Parcel
from cmem.transfer.report import ImportReport
from cmem.transfer.unpacking import File, Unpacking
from cmem.transfer.vectors import rebuild_vectors

Erase = bool | Callable[[Losses], bool] | None

_DEFAULT_WIDTH = 384


@dataclass(frozen=True, kw_only=True)
class Choices:
    """What the caller has asked for. See `Memory.import_`."""

    user: str | None = None
    rename: Mapping[str, str] = field(default_factory=dict)
    erase: Erase = None
    restore: bool = False
    dry_run: bool = False


class Import:
    """One run of `import`. Without `encoders`, no vectors are made."""

    def __init__(
        self,
        store: Store,
        encoders: Encoders | None,
        rules: Rules,
        choices: Choices,
        progress: Progress = unreported,
    ) -> None:
        self._store, self._encoders, self._rules = store, encoders, rules
        self._choices, self._progress = choices, progress
        self._report = ImportReport(dry_run=choices.dry_run)

    def run(self, file: File) -> ImportReport:
        for name in (*self._choices.rename.values(), *filter(None, [self._choices.user])):
            check_user(name)
        with Parcel(self._choices.rename) as parcel:
            widths = {model.id: width for model in self._models if (width := _width(model))}
            Unpacking(parcel, self._report, self._choices.user, widths, self._rules).read(file)
            self._report.users = users = sorted(parcel.sizes)
            if users and self._choices.dry_run:
                self._rehearse(parcel)
            elif users:
                self._finish(self._commit(parcel), parcel)
        return self._report

    def _rehearse(self, parcel: Parcel) -> None:
        with self._store.read() as transaction:
            merge = self._merge(transaction, parcel, self._choices.erase is not False)
        for group in self._groups(merge.shared & merge.changed):
            ours, theirs = self._sides(merge, parcel, group)
            kept, added = merge.foreseen(ours, theirs)
            self._report.superseded += len(outdated([*kept, *added]) - outdated(kept) - outdated(theirs))

    def _commit(self, parcel: Parcel) -> Merge:
        erase = self._confirmed(parcel)
        with self._store.claim(parcel.sizes), self._store.write() as transaction:
            merge = self._merge(transaction, parcel, erase)
            # An export brings its own conclusions, which stand unless they meet others. A dump brings none.
            unsettled = merge.differing() if self._report.format == "cmem" else merge.changed
            chores.note(transaction, chores.SETTLE, unsettled)
            chores.note(transaction, chores.SCRUB, {user for user, _ in merge.gone})
        return merge

    def _confirmed(self, parcel: Parcel) -> bool | None:
        """Ask before any lock is taken, and only if there is something to lose."""
        erase = self._choices.erase
        if not callable(erase):
            return erase
        with self._store.read() as transaction:
            losses = Erasures.survey(transaction, parcel, shared_users(transaction, parcel)).losses()
        return erase(losses) if losses else None

    def _merge(self, transaction: Transaction, parcel: Parcel, erase: bool | None) -> Merge:
        merge = Merge(transaction, parcel, [model.id for model in self._models], self._report)
        merge.obey_marks(erase=erase, restore=self._choices.restore)
        merge.add_records(self._progress)
        return merge

    def _finish(self, merge: Merge, parcel: Parcel) -> None:
        """All of this follows from what is stored, so a rerun does whatever a crash has left undone."""
        finish_scrub(self._store, parcel.sizes)
        with self._encoder_optional():
            if self._encoders:
                for count in rebuild_vectors(self._store, parcel.sizes, self._encoders, self._progress):
                    self._report.encoded += count
        for group in self._groups(chores.owed(self._store, chores.SETTLE, parcel.sizes)):
            with self._store.claim(group):
                self._settle(merge, parcel, group)

    def _settle(self, merge: Merge, parcel: Parcel, users: set[str]) -> None:
        met = users & merge.shared & merge.changed
        before = set[Key]().union(*map(outdated, self._sides(merge, parcel, met)))
        with self._encoder_optional():
            if not self._report.failures:
                settle(self._store, users, self._encoders)
                chores.tick_off(self._store, chores.SETTLE, users)
        if self._report.failures:
            settle(self._store, users, None)
        self._report.superseded += len(outdated(self._findings(met)) - before)

    def _sides(self, merge: Merge, parcel: Parcel, users: set[str]) -> tuple[list[Record], list[Record]]:
        """What each side had found before they met, less what is erased."""
        ours = [r for r in self._findings(users) if key_of(r) not in merge.new_findings and key_of(r) not in merge.gone]
        return ours, [record for record in parcel.records(LEDGER_KINDS, users) if key_of(record) not in merge.refused]

    def _findings(self, users: set[str]) -> list[Record]:
        with self._store.read() as transaction:
            return [record for kind in LEDGER_KINDS if users for record in transaction.select(kind, users)]

    def _groups(self, users: Collection[str]) -> Iterator[set[str]]:
        if users:
            with self._store.read() as transaction:
                sizes = dict(user_sizes(transaction))
            yield from in_groups((user, sizes.get(user, 0)) for user in sorted(users))

    @cached_property
    def _models(self) -> Sequence[Model]:
        with self._encoder_optional():
            return self._encoders.models if self._encoders else ()
        return ()

    @contextmanager
    def _encoder_optional(self) -> Iterator[None]:
        try:
            yield
        except EncoderError as error:
            self._report.failures = [f"{error} Then import the file again, to make the vectors that are missing."]


def _width(model: Model) -> int | None:
    """How many numbers a vector has, known without loading the model."""
    if model.folder is None:
        return _DEFAULT_WIDTH
    with suppress(OSError, ValueError, KeyError):  # Loading the model will say what is wrong with it.
        return int(msgspec.json.decode((model.folder / "config.json").read_bytes(), type=dict)["hidden_size"])
    return None
