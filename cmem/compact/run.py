"""Carrying compaction out: many small users at a time, in short writes, in an order that a rerun can finish."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import TypeVar

from cmem.compact.plan import Plan, Policy, plan
from cmem.compact.report import CompactReport
from cmem.compact.summaries import outgrown, refreshed
from cmem.curate.reading import WITHOUT_VECTORS
from cmem.erase.run import finish_scrub
from cmem.errors import EncoderError
from cmem.holdings import Holdings, load_holdings
from cmem.progress import Progress
from cmem.records import Depth, Message, Record, Reply, Summary, Vectors, identity
from cmem.store import Store, Transaction, chores
from cmem.store.pending import pending_sessions
from cmem.store.sizes import in_groups, user_sizes
from cmem.text.encoder import Encoders
from cmem.text.meaning import read_sentences
from cmem.text.vectors import encode_records

T = TypeVar("T")

_RECORDS_A_WRITE = 5_000


class Compaction:
    """One run of `compact`."""

    def __init__(self, store: Store, encoders: Encoders | None, policy: Policy, *, dry_run: bool) -> None:
        self._store, self._encoders, self._policy = store, encoders, policy
        self._encoder_ids = [model.id for model in encoders.models] if encoders else []
        self._report = CompactReport(dry_run=dry_run)

    def run(self, user: str | None, progress: Progress) -> CompactReport:
        report = self._report
        with self._store.read() as transaction:
            sizes = [(name, size) for name, size in user_sizes(transaction) if user in (None, name)]
        for users in map(sorted, in_groups(sizes)):
            with nullcontext() if report.dry_run else self._store.claim(users):
                plans = self._plans(users)
                if not report.dry_run:
                    self._write(plans)
                    self._drop(plans)
            self._count(plans)
            progress(report.users, len(sizes))
        if not report.dry_run:
            self._reclaim(user)
        return report

    def _reclaim(self, user: str | None) -> None:
        """A scrub rewrites the whole store, so tidying one user is no reason for it. Deleted text always is."""
        with self._store.read() as transaction:
            users = transaction.users() if user is None else [user]
        if owing := chores.owed(self._store, chores.SCRUB, users):
            finish_scrub(self._store, owing)
        elif self._report.changes and user is None:
            self._store.scrub()

    def _plans(self, users: list[str]) -> list[Plan]:
        pending: defaultdict[str, set[str]] = defaultdict(set)
        with self._store.read() as transaction:
            everyone = load_holdings(transaction, users, WITHOUT_VECTORS)
            for session in pending_sessions(transaction, users, Depth.LOCAL, self._encoder_ids):
                pending[session.user].add(session.session)
        grown = {each.user: outgrown(each, pending[each.user]) for each in everyone}
        vectors = self._vectors([message for talks in grown.values() for talk in talks for message in talk])
        return [
            plan(each, self._policy, self._refreshed(each, grown[each.user], vectors[each.user]), pending[each.user])
            for each in everyone
        ]

    def _refreshed(self, holdings: Holdings, grown: list[list[Message]], vectors: dict[str, Vectors]) -> list[Summary]:
        encoders = self._encoders
        sentences = {key: read_sentences(entry, encoders) for key, entry in vectors.items()} if encoders else {}
        return list(refreshed(holdings, grown, sentences))

    def _vectors(self, records: Sequence[Record]) -> defaultdict[str, dict[str, Vectors]]:
        """The usable vectors of these records, by user and id."""
        found: defaultdict[str, dict[str, Vectors]] = defaultdict(dict)
        if records and self._encoders:
            users, ids = {record.user for record in records}, set(map(identity, records))
            with self._store.read() as transaction:
                for entry in transaction.select(Vectors, users, id=ids, encoder=self._encoder_ids):
                    found[entry.user][entry.id] = entry
        return found

    def _write(self, plans: list[Plan]) -> None:
        reworded = {(c.user, c.id) for each in plans for c in each.changes if c.action == "refreshed"}
        for batch in _batches([record for each in plans for record in each.written]):
            with self._store.write() as transaction:
                transaction.remove(_vectors_of(r) for r in batch if (r.user, identity(r)) in reworded)
                transaction.replace(batch)
        for batch in _batches([record for each in plans for record in each.obsolete]):
            with self._store.write() as transaction:
                transaction.remove(batch)
        for vectors in _batches(self._encode_standalone(plans)):
            with self._store.write() as transaction:
                transaction.replace(vectors)

    def _encode_standalone(self, plans: list[Plan]) -> list[Vectors]:
        """Vectors for what will have no message to be found by."""
        standalone = [record for each in plans for record in each.after.standalone()]
        encoded = self._vectors(standalone)
        lacking = [record for record in standalone if record.id not in encoded[record.user]]
        try:
            return encode_records(lacking, self._encoders) if self._encoders else []
        except EncoderError as error:
            self._report.failures = [f"{error} Until compact runs again, some facts are found by their words alone."]
            return []

    def _drop(self, plans: list[Plan]) -> None:
        """Facts go first and at once: half a history would read differently, and messages date the user's activity."""
        erasures = {(erasure.user, erasure.id): erasure for each in plans for erasure in each.erasures}
        facts: list[Record] = [record for each in plans for record in (*each.overdue.facts, *each.overdue.links)]
        messages: list[Record] = [message for each in plans for message in each.overdue.messages]
        for batch in filter(None, [facts, *_batches(messages)]):
            with self._store.write() as transaction:
                transaction.remove([*batch, *map(_vectors_of, batch)])
                transaction.remove(_replies_about(batch, transaction))
                transaction.insert(filter(None, (erasures.get((record.user, identity(record))) for record in batch)))
                chores.note(transaction, chores.SCRUB, {record.user for record in batch})

    def _count(self, plans: list[Plan]) -> None:
        self._report.users += len(plans)
        for each in plans:
            self._report.dropped_messages += len(each.overdue.messages)
            self._report.kept_pending += each.overdue.pending
            for change in each.changes:
                self._report.note(change)


def _replies_about(records: list[Record], transaction: Transaction) -> list[Reply]:
    """The model's cached replies quote their session's messages, and are of no use without them."""
    sessions = {(record.user, record.session) for record in records if isinstance(record, Message)}
    replies = transaction.select(Reply, {user for user, _ in sessions}, session={name for _, name in sessions})
    return [reply for reply in replies if (reply.user, reply.session) in sessions]


def _vectors_of(record: Record) -> Vectors:
    """Enough of a record's vectors to remove them by."""
    return Vectors(user=record.user, id=identity(record), encoder="", spans=(), data=b"")


def _batches(items: list[T]) -> Iterator[list[T]]:
    return (items[start : start + _RECORDS_A_WRITE] for start in range(0, len(items), _RECORDS_A_WRITE))
