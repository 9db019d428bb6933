"""Bringing a parcel's records into one transaction."""

from collections import Counter
from collections.abc import Collection, Sequence

from cmem.erase.apply import erase_ids
from cmem.progress import Progress
from cmem.reconcile import change
from cmem.records import Erasure, Fact, Message, Record, Replacement, Summary, Vectors
from cmem.store import Transaction, transit
from cmem.store.transit import Key
from cmem.text.vectors import text_of
from cmem.transfer.erasures import Erasures, UnconfirmedErasureError
from cmem.transfer.format import KINDS, key_of
from cmem.transfer.outdated import LEDGER_KINDS
from cmem.transfer.parcel import Parcel
from cmem.transfer.report import ImportReport
from cmem.transfer.versions import Place, encoded, merged, placed

# Vectors are left out, since an import may have made them.
_COMPARED = [kind for kind in KINDS if kind is not Vectors]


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
        self._alike: Counter[str] = Counter()
        self._unalike: set[str] = set()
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

    def differing(self) -> set[str]:
        """The shared users of whom either side had anything that the other had not. It is the same set both ways."""
        contained = self.shared - self._unalike
        batches = (
            batch for kind in _COMPARED if contained for batch in transit.scan(self._transaction, kind, contained)
        )
        held = Counter(record.user for batch in batches for record in batch)
        return self._unalike | {user for user in contained if held[user] != self._alike[user]}

    def foreseen(self, ours: list[Record], theirs: list[Record]) -> tuple[list[Record], list[Record]]:
        """For a dry run: the store's records as a real one would leave them, and those that it would add."""
        held = {(type(record), key_of(record)): placed(record, self._places) for record in ours}
        offered = {(type(record), key_of(record)): placed(record, self._places) for record in theirs}
        kept = [merged(record, offered.get(key, record), self._encoders) for key, record in held.items()]
        return kept, [record for key, record in offered.items() if key not in held]

    def _merge(self, kind: type[Record], batch: list[Record]) -> None:
        added = [record for record in batch if record.user not in self.shared]
        met = [record for record in batch if record.user in self.shared]
        offered = self._admitted(kind, met)
        held = self._held(kind, offered)
        if kind in _COMPARED:
            self._compare(met, held)
        if kind is Replacement:
            self._pass_over_judged(offered, held)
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

    def _compare(self, records: list[Record], held: dict[Key, Record]) -> None:
        for record in records:
            if (ours := held.get(key_of(record))) and encoded(ours) == encoded(record):
                self._alike[record.user] += 1
            else:
                self._unalike.add(record.user)

    def _pass_over_judged(self, offered: dict[Key, Record], held: dict[Key, Record]) -> None:
        """Leave out the encoder's links between facts that this store has already weighed with it.

        Settling would remove such a link again, so every later import would report it as added.
        """
        links = {
            key: {(link.user, link.old), (link.user, link.new)}
            for key, link in offered.items()
            if key not in held and isinstance(link, Replacement) and link.extractor == change.EXTRACTOR
        }
        facts = transit.find(self._transaction, Fact, set[Key]().union(*links.values()) - self.new_findings - self.gone)
        sources = {key_of(fact): (fact.user, fact.citations[0].key) for fact in facts if fact.citations}
        vectors = transit.find(self._transaction, Vectors, set(sources.values()))
        readable = {key_of(each) for each in vectors if each.encoder in self._encoders}
        for key, ends in links.items():
            if all(sources.get(end) in readable for end in ends):
                del offered[key]
                self._report.count(Replacement, "known", 1)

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
