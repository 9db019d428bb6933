"""Writing messages in batches, and counting what became of them."""

from collections.abc import Iterator
from itertools import islice

import msgspec

from cmem.ingest.history import Openings
from cmem.ingest.lookalikes import told_apart
from cmem.ingest.numbering import Speakers, Start, numbered
from cmem.ingest.receipts import Tally
from cmem.ingest.report import IngestReport, Sample
from cmem.ingest.spool import Spool
from cmem.records import Depth, Erasure, Fact, Message
from cmem.store import Store, Transaction, intake

Identity = tuple[str, str]

# Large enough to spread the cost of opening the store, and small enough that a recall hardly waits for it.
_BATCH_MESSAGES = 20_000
_BATCH_CHARACTERS = 4_000_000
_COMPARED_MESSAGES = 10_000
_SAMPLE_MESSAGES = 10
_SAMPLE_CHARACTERS = 200


class Writer:
    """Holds messages until `flush`, which writes them in one transaction."""

    def __init__(self, store: Store, *, owner: str | None, restore: bool, dry_run: bool = False) -> None:
        self._store, self._owner, self._restore = store, owner, restore
        self._unwritten: list[Message] = []
        self._tallies: list[Tally] = []
        self._finished: list[Tally] = []
        self._characters = 0
        self._would_keep: set[Identity] = set()
        self.users: set[str] = set()
        self.report = IngestReport(dry_run=dry_run)

    def messages_of(
        self, spool: Spool, speakers: Speakers, *, by_time: bool, log_a_session: bool = False
    ) -> Iterator[Message]:
        """A log's turns as messages, placed after what is stored and what is on its way."""
        starts: dict[str, Start] = {}
        if spool.needs_history:
            openings = Openings(spool.turns(by_time=by_time))
            with self._store.read() as transaction:
                starts = openings.starts(transaction, self._unwritten)
        self.report.secrets += spool.secrets
        messages = numbered(spool.turns(by_time=by_time), speakers, starts, log_a_session=log_a_session)
        return self._told_apart(messages) if spool.has_undated_ids else messages

    def _told_apart(self, messages: Iterator[Message]) -> Iterator[Message]:
        while part := list(islice(messages, _COMPARED_MESSAGES)):
            with self._store.read() as transaction:
                part = told_apart(transaction, self._unwritten, part)
            yield from part

    def add(self, message: Message, tally: Tally) -> None:
        self._unwritten.append(message)
        self._tallies.append(tally)
        self._characters += len(message.content) + (len(str(message.metadata)) if message.metadata else 0)
        tally.users.add(message.user)
        tally.messages += 1

    def finish_file(self, tally: Tally) -> None:
        """Its receipts are written with its last messages."""
        self.users |= tally.users
        if tally.id and tally.whole and tally.users:
            self._finished.append(tally)

    @property
    def full(self) -> bool:
        return len(self._unwritten) >= _BATCH_MESSAGES or self._characters >= _BATCH_CHARACTERS

    def flush(self) -> None:
        if self._unwritten or self._finished:
            with self._store.read() if self.report.dry_run else self._store.write() as transaction:
                erased = self._erased(transaction)
                refused = [at for at, m in enumerate(self._unwritten) if (m.user, m.key) in erased] if erased else []
                for at in refused:
                    self._tallies[at].forgotten += 1
                kept = self._pretend(transaction, erased) if self.report.dry_run else self._write(transaction)
            self.report.kept += kept
            self.report.forgotten += len(refused)
            self.report.known += len(self._unwritten) - kept - len(refused)
        self._unwritten, self._tallies, self._finished, self._characters = [], [], [], 0

    def _erased(self, transaction: Transaction) -> set[Identity]:
        """The messages that the store will refuse, once any that are to be restored have had their marks lifted."""
        marked = intake.erasure_counts(transaction, {message.user for message in self._unwritten})
        keys = [(message.user, message.key) for message in self._unwritten if message.user in marked]
        erased = intake.held(transaction, Erasure, keys) if keys else set()
        if erased and self._restore:
            marks = transaction.select(Erasure, marked, id={key for _, key in erased}, reason="forgotten")
            lifted = [mark for mark in marks if (mark.user, mark.id) in erased]
            if not self.report.dry_run:
                transaction.remove(lifted)
            erased -= {(mark.user, mark.id) for mark in lifted}
        return erased

    def _write(self, transaction: Transaction) -> int:
        kept = transaction.insert(self._unwritten)[Message]
        if self._owner and kept < len(self._unwritten):
            self.report.reattributed += _reattribute(transaction, self._unwritten)
        if self._finished:
            erasures = intake.erasure_counts(transaction, {user for tally in self._finished for user in tally.users})
            transaction.replace([receipt for tally in self._finished for receipt in tally.receipts(erasures)])
        return kept

    def _pretend(self, transaction: Transaction, erased: set[Identity]) -> int:
        taken = erased | intake.held(transaction, Message, [(m.user, m.key) for m in self._unwritten])
        before = len(self._would_keep)
        for message in self._unwritten:
            if (identity := (message.user, message.key)) not in taken and identity not in self._would_keep:
                self._would_keep.add(identity)
                if len(self.report.sample) < _SAMPLE_MESSAGES:
                    self.report.sample.append(_sample(message))
        return len(self._would_keep) - before


def _reattribute(transaction: Transaction, batch: list[Message]) -> int:
    """Naming the owner after the fact corrects whose words the messages are, and has them read again."""
    by_owner = {(message.user, message.key): message.by_owner for message in batch if message.name}
    stored = transaction.select(Message, {user for user, _ in by_owner}, key={key for _, key in by_owner})
    wrong = {(m.user, m.key): m for m in stored if by_owner.get((m.user, m.key), m.by_owner) != m.by_owner}
    if wrong:
        facts = transaction.select(Fact, {user for user, _ in wrong}, log={message.log for message in wrong.values()})
        transaction.remove(fact for fact in facts if fact.citations and (fact.user, fact.citations[0].key) in wrong)
        replace = msgspec.structs.replace
        transaction.replace([replace(m, by_owner=not m.by_owner, extracted=Depth.PENDING) for m in wrong.values()])
    return len(wrong)


def _sample(message: Message) -> Sample:
    text = message.content if len(message.content) <= _SAMPLE_CHARACTERS else f"{message.content[:_SAMPLE_CHARACTERS]}…"
    return Sample(message.user, message.session, message.role, message.name, message.time, text)
