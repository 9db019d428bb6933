"""Bringing a parcel's records into one transaction."""

from collections import Counter
from collections.abc import Collection, Sequence

from cmem.erase.apply import erase_ids
from cmem.progress import Progress
from cmem.records import Erasure, Fact, Message, Record, Summary, Vectors
from cmem.store import Transaction, transit
from cmem.store.transit import Key
from cmem.text.vectors import text_of
from cmem.transfer.erasures import Erasures, UnconfirmedErasureError
from cmem.transfer.format import KINDS, key_of
from cmem.transfer.outdated import LEDGER_KINDS
from cmem.transfer.parcel import Parcel
from cmem.transfer.report import ImportReport
from cmem.transfer.versions import Place, merged, placed


class Merge:
    """Counts what becomes of each record into the report and, unless that is a dry run's, does it."""

    def __init__(
        self, transaction: Transaction, parcel: Parcel, encoders: Collection[str], report: ImportReport
    ) -> None:
        self._transaction, self._parcel, self._encoders, self._report = transaction, parcel, encoders, report
        self._writes = not report.dry_run
        self._unapplied: set[Key] = set()
        self._places: dict[Key, Place] = {}
        # Where two versions differ in their text, only the winner's vectors are of any use.
        self._our_text: set[Key] = set()
        self._their_text: set[Key] = set()
        self.shared = shared_users(transaction, parcel)
        self.changed: set[str] = set()
        self.gone: set[Key] = set()
        """The store's records that the file's marks erase."""
        self.refused: set[Key] = set()
        """The file's records that the store's marks keep out."""
        self.new_findings: set[Key] = set()
        """The facts, and the links and verdicts on facts, that users on both sides gained."""

    def obey_marks(self, *, erase: bool | None, restore: bool) -> None:
        """Erase what the file has forgotten, and note what the store has."""
        erasures = Erasures.survey(self._transaction, self._parcel, self.shared)
        if erasures.doomed and erase is False:
            self._unapplied = erasures.spare()
        elif erasures.doomed and not erase and self._writes:
            raise UnconfirmedErasureError(erasures.losses())
        lifted = erasures.lift(self._parcel) if restore else []
        self._unapplied |= erasures.outlived(self._transaction)
        self.refused = erasures.refused(self._parcel)
        self.gone = {key_of(record) for doomed in erasures.doomed.values() for record in doomed}
        self.changed.update(erasures.doomed)
        for kind, number in Counter(type(record) for doomed in erasures.doomed.values() for record in doomed).items():
            self._report.count(kind, "erased", number)
        if self._writes:
            self._transaction.remove(lifted)
            for user, ids in erasures.new_ids().items():
                if user in erasures.doomed:
                    erase_ids(self._transaction, user, ids)

    def add_records(self, progress: Progress) -> None:
        done, total = 0, self._parcel.sizes.total()
        for kind in KINDS:
            for batch in self._parcel.batches(kind):
                self._merge(kind, batch)
                done += len(batch)
                progress(done, total)

    def _merge(self, kind: type[Record], batch: list[Record]) -> None:
        added = [record for record in batch if record.user not in self.shared]
        offered = self._admitted(kind, [record for record in batch if record.user in self.shared])
        held = self._held(kind, offered)
        updated = []
        for key, record in offered.items():
            if key not in held:
                added.append(record)
            elif (version := self._resolve(key, held[key], record)) is not held[key]:
                updated.append(version)
        if kind in LEDGER_KINDS:
            self.new_findings |= offered.keys() - held.keys()
        self._report.count(kind, "added", len(added))
        self._report.count(kind, "updated", len(updated))
        self._report.count(kind, "known", len(held) - len(updated))
        self.changed.update(record.user for record in (*added, *updated))
        if self._writes:
            self._follow(updated, held)
            self._transaction.remove(updated)
            self._transaction.insert([*added, *updated])

    def _admitted(self, kind: type[Record], records: list[Record]) -> dict[Key, Record]:
        offered = {key_of(record): placed(record, self._places) for record in records}
        barred = {"unapplied": self._unapplied} if kind is Erasure else {"refused": self.refused}
        for outcome, keys in (barred | ({"known": self._our_text} if kind is Vectors else {})).items():
            turned_away = [key for key in offered if key in keys]
            self._report.count(kind, outcome, len(turned_away))
            for key in turned_away:
                del offered[key]
        return offered

    def _held(self, kind: type[Record], keys: Collection[Key]) -> dict[Key, Record]:
        """The store's versions. A dry run has removed nothing, so what would be gone is passed over."""
        if kind is not Erasure:
            keys = [key for key in keys if key not in self.gone and not (kind is Vectors and key in self._their_text)]
        return {key_of(record): placed(record, self._places) for record in transit.find(self._transaction, kind, keys)}

    def _resolve(self, key: Key, held: Record, offered: Record) -> Record:
        version = merged(held, offered, self._encoders)
        if _place(held) != _place(offered) and isinstance(version, Message):
            self._places[key] = version.log, version.place
        if _text(held) != _text(offered):
            (self._our_text if _text(version) == _text(held) else self._their_text).add(key)
        return version

    def _follow(self, updated: Sequence[Record], held: dict[Key, Record]) -> None:
        """Drop the vectors of texts that gave way, and move the facts of messages that moved."""
        reworded = [key for key in map(key_of, updated) if key in self._their_text]
        self._transaction.remove(transit.find(self._transaction, Vectors, reworded))
        versions = ((held[key_of(new)], new) for new in updated)
        moved = [old for old, new in versions if isinstance(old, Message) and _place(old) != _place(new)]
        if moved:
            facts = self._transaction.select(Fact, {m.user for m in moved}, log={m.log for m in moved})
            self._transaction.replace([new for fact in facts if (new := placed(fact, self._places)) != fact])


def shared_users(transaction: Transaction, parcel: Parcel) -> set[str]:
    """Who has records on both sides."""
    return parcel.sizes.keys() & transaction.users()


def _place(record: Record) -> Place | None:
    return (record.log, record.place) if isinstance(record, Message) else None


def _text(record: Record) -> str | None:
    return text_of(record) if isinstance(record, Message | Fact | Summary) else None
