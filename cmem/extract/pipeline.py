"""Finding what is pending, having it read, and storing the result in steps that a rerun can take up from."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby

import msgspec

from cmem.conversation import sessions
from cmem.errors import EncoderError
from cmem.extract.derive import Derived, Session, Tools, derive
from cmem.extract.settle import encode_standalone, settle
from cmem.progress import Progress, unreported
from cmem.records import Depth, Fact, Message, Record, Rejection, Summary, Vectors
from cmem.store import Store
from cmem.store.pending import PendingSession, pending_sessions, users_to_encode

Job = Sequence[Session]
Runner = Callable[[Callable[[Job], Derived], Iterable[Job]], Iterator[Derived]]
"""Applies a function to jobs, as `map` does. The results may come in any order."""

# A few seconds of work: what a crash can lose, and enough to spread a transaction's cost over.
_MESSAGES_A_JOB = 2000
_RECORDS_A_WRITE = 10_000


class ExtractReport(msgspec.Struct):
    """What one run added. Whatever `failures` name is still pending."""

    users: int = 0
    sessions: int = 0
    messages: int = 0
    facts: int = 0
    summaries: int = 0
    rejected: int = 0
    failures: list[str] = []


class Extraction:
    """One run of the local extractor. `jobs_a_claim` is how much work a `runner` is given at once."""

    def __init__(
        self, store: Store, tools: Tools, progress: Progress = unreported, runner: Runner = map, jobs_a_claim: int = 1
    ) -> None:
        self._store, self._tools, self._progress = store, tools, progress
        self._runner, self._jobs_a_claim = runner, jobs_a_claim
        self._report = ExtractReport()
        self._total = 0
        try:
            self._encoder_ids = [model.id for model in tools.encoders.models] if tools.encoders else []
        except EncoderError as error:
            self._tools, self._encoder_ids = Tools(None, tools.rules), []
            self._note([f"{error} Until then, recall searches by words alone."])

    def run(self, users: Collection[str] | None) -> ExtractReport:
        with self._store.read() as transaction:
            pending = pending_sessions(transaction, users, Depth.LOCAL, self._encoder_ids)
        self._total = sum(session.messages for session in pending)
        by_user = [list(group) for _, group in groupby(pending, key=lambda session: session.user)]
        for group in _gathered(by_user, _MESSAGES_A_JOB * self._jobs_a_claim):
            claimed = {session.user for session in group}
            with self._store.claim(claimed):
                self._extract(group, claimed)
        self._encode_standalone(users)
        return self._report

    def _extract(self, pending: list[PendingSession], users: set[str]) -> None:
        batches = _gathered(([session] for session in pending), _MESSAGES_A_JOB)
        held_back: dict[str, Message] = {}
        for derived in self._runner(partial(derive, self._tools), map(self._load, batches)):
            for message in derived.read:
                held_back.setdefault(message.user, message)
            self._save(derived, held_back)
        settle(self._store, users, self._tools.encoders, held_back.values())
        self._report.users += len(held_back)

    def _load(self, batch: list[PendingSession]) -> Job:
        """Read under the claim, so that what another worker has done meanwhile is seen and not done again."""
        users, names = {session.user for session in batch}, {session.session for session in batch}
        wanted = {(session.user, session.session) for session in batch}
        with self._store.read() as transaction:
            messages = [m for m in transaction.select(Message, users, session=names) if (m.user, m.session) in wanted]
            keys = {message.key for message in messages}
            vectors = {
                (v.user, v.id): v for v in transaction.select(Vectors, users, id=keys, encoder=self._encoder_ids)
            }
            stored_facts = transaction.select(Fact, users, log={message.log for message in messages})
        facts: defaultdict[tuple[str, str], list[Fact]] = defaultdict(list)
        for fact in stored_facts:
            if fact.citations:
                facts[fact.user, fact.citations[0].key].append(fact)
        by_user = groupby(sorted(messages, key=lambda message: message.user), key=lambda message: message.user)
        return [
            Session(
                session,
                {m.key: vectors[user, m.key] for m in session if (user, m.key) in vectors},
                [fact for message in session for fact in facts.get((user, message.key), ())],
            )
            for user, own in by_user
            for session in sessions(own)
        ]

    def _save(self, derived: Derived, held_back: dict[str, Message]) -> None:
        # Vectors go last, with the marks: a message that has them and is marked is never read again.
        records = sorted(derived.records, key=lambda record: isinstance(record, Vectors))
        added: Counter[type[Record]] = Counter()
        for start in range(0, len(records), _RECORDS_A_WRITE) or [0]:
            batch = records[start : start + _RECORDS_A_WRITE]
            with self._store.write() as transaction:
                # A grown session has a new summary, and another encoder's vectors give way.
                transaction.remove(record for record in batch if isinstance(record, Summary | Vectors))
                summaries = [record for record in batch if isinstance(record, Summary)]
                transaction.delete(Vectors, {s.user for s in summaries}, id={s.id for s in summaries})
                added += transaction.insert(batch)
                if start + _RECORDS_A_WRITE >= len(records):
                    transaction.mark_extracted((m for m in derived.read if held_back[m.user] is not m), Depth.LOCAL)
                    transaction.mark_extracted((m for m in held_back.values() if m.extracted), Depth.PENDING)
        report = self._report
        report.sessions += derived.sessions
        report.messages += derived.messages
        report.facts += added[Fact]
        report.summaries += added[Summary]
        report.rejected += added[Rejection]
        self._note(derived.failures)
        self._progress(report.messages, self._total)

    def _encode_standalone(self, users: Collection[str] | None) -> None:
        if self._tools.encoders is None:
            return
        with self._store.read() as transaction:
            lacking = users_to_encode(transaction, users, self._encoder_ids)
        try:
            for user in sorted(lacking):
                encode_standalone(self._store, user, self._tools.encoders)
        except EncoderError as error:
            self._note([] if self._report.failures else [str(error)])

    def _note(self, failures: Iterable[str]) -> None:
        self._report.failures = list(dict.fromkeys([*self._report.failures, *failures]))


def _gathered(parts: Iterable[list[PendingSession]], messages: int) -> Iterator[list[PendingSession]]:
    """The parts joined, never split, into lists of about that many messages."""
    gathered: list[PendingSession] = []
    size = 0
    for part in parts:
        gathered += part
        size += sum(session.messages for session in part)
        if size >= messages:
            yield gathered
            gathered, size = [], 0
    if gathered:
        yield gathered
