"""Forgetting: one transaction that deletes, marks and rebuilds, and then a scrub that no crash can skip."""

from collections import Counter
from collections.abc import Collection
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from datetime import datetime

from cmem.conversation import said_order
from cmem.erase.apply import mark_forgotten, records_of, remove
from cmem.erase.choosing import Choice, Target, choose
from cmem.erase.derived import closure
from cmem.erase.phrases import Phrases
from cmem.erase.rebuild import changed, rebuilt
from cmem.erase.report import Entry, ForgetReport
from cmem.errors import EncoderError, InputError, StoreError
from cmem.holdings import Holdings
from cmem.records import Erasure, Fact, Message, Receipt, Record, Summary, Vectors, identity
from cmem.store import Store, chores
from cmem.store.schema import TABLES
from cmem.text.encoder import Encoders
from cmem.text.vectors import encode_records


@dataclass
class _Plan:
    """What to erase and mark, what to write in its place, and what the user has `before` and `after`."""

    choice: Choice
    before: Holdings
    after: Holdings
    erased: list[Record]
    written: list[Record] = field(default_factory=list)


class Forgetting:
    """One request to forget a user, or a part of their memory."""

    def __init__(self, store: Store, encoders: Encoders | None, user: str, target: Target) -> None:
        self._store, self._encoders, self._user, self._target = store, encoders, user, target

    def run(self, moment: datetime, *, dry_run: bool) -> ForgetReport:
        store, user = self._store, self._user
        with nullcontext() if dry_run else store.claim([user]):
            report = ForgetReport(user=user, dry_run=dry_run)
            report.interrupted = bool(chores.owed(store, chores.SCRUB, [user]))
            if plan := self._plan(may_be_gone=report.interrupted):
                self._describe(plan, report)
                if not dry_run:
                    self._commit(plan, moment)
        if not dry_run:
            finish_scrub(store, [user])
        return report

    def _plan(self, *, may_be_gone: bool) -> _Plan | None:
        with self._store.read() as transaction:
            records = records_of(transaction, self._user)
        before = changed(Holdings(self._user, {}), add=records)
        try:
            choice = choose(before, self._target)
        except InputError:
            if may_be_gone:  # The run that was cut short took it.
                return None
            raise
        if self._target.is_everything:
            erased = [record for record in records if not isinstance(record, Erasure)]
            return _Plan(choice, before, Holdings(self._user, {}), erased)
        erased = closure(records, choice.ids)
        left = changed(before, drop=erased)
        written = rebuilt(before, left, choice.ids, self._vectors_around(erased, left), self._encoders)
        return _Plan(choice, before, changed(left, add=written), erased, written)

    def _vectors_around(self, erased: list[Record], left: Holdings) -> dict[str, Vectors]:
        """Those of the sessions that are to be summarised again."""
        names = {record.subject for record in erased if isinstance(record, Summary)}
        keys = [key for key, message in left.of(Message).items() if message.session in names]
        with self._store.read() as transaction:
            return {entry.id: entry for entry in transaction.select(Vectors, self._user, id=keys)}

    def _commit(self, plan: _Plan, moment: datetime) -> None:
        vectors = self._encode_standalone(plan)
        with self._store.write() as transaction:
            remove(transaction, self._user, plan.erased)
            if self._target.is_everything:
                transaction.delete(Vectors, self._user)
            mark_forgotten(transaction, self._user, plan.choice.ids, moment)
            transaction.replace([*plan.written, *vectors])
            chores.note(transaction, chores.SCRUB, [self._user])

    def _encode_standalone(self, plan: _Plan) -> list[Vectors]:
        reworded = set(map(identity, plan.erased))
        standalone = [record for record in plan.after.standalone() if record.id in reworded]
        with suppress(EncoderError):  # An erasure must not wait for a model. `doctor --repair` makes them later.
            return encode_records(standalone, self._encoders) if self._encoders else []
        return []

    def _describe(self, plan: _Plan, report: ForgetReport) -> None:
        counts = Counter(type(record) for record in plan.erased if not isinstance(record, Receipt))
        with self._store.read() as transaction:
            counts[Vectors] = transaction.count(Vectors, self._user, id=set(map(identity, plan.erased)))
        report.counts = {table.name: counts[kind] for kind, table in TABLES.items() if counts[kind]}
        if self._target.is_everything:
            return
        said = sorted((record for record in plan.erased if isinstance(record, Message | Fact)), key=said_order)
        report.messages = [_entry(each, report.dry_run) for each in said if isinstance(each, Message)]
        report.facts = [_entry(each, report.dry_run) for each in said if isinstance(each, Fact)]
        was, active = plan.before.ledger, plan.before.active
        holding = plan.after.ledger.current(plan.after.active, plan.after.active)
        report.revived = [_entry(fact, True) for fact in holding if was.status(fact.id, active, active) != "current"]
        if plan.choice.values:
            values = Phrases(plan.choice.values)
            report.mentions = sum(values.occur_in(message.content) for message in plan.after.of(Message).values())


def finish_scrub(store: Store, users: Collection[str]) -> None:
    """Scrub the store if an erasure of these users' has yet to. Each notes that debt as it deletes. Hold no claim."""
    owing = chores.owed(store, chores.SCRUB, users)
    if not owing:
        return
    # Without the claim, an erasure could commit just after this scrub, and have its debt ticked off unpaid.
    with store.claim(owing):
        try:
            store.scrub()
        except StoreError as error:
            raise type(error)(f"The records are deleted, but their text is still on disk. {error}") from error
        chores.tick_off(store, chores.SCRUB, owing)


def _entry(said: Message | Fact, with_text: bool) -> Entry:
    if isinstance(said, Message):
        return Entry(said.id, said.session, said.content if with_text else None)
    return Entry(said.id, said.citations[0].session if said.citations else None, said.text if with_text else None)
