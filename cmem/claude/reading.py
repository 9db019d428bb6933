"""Having the model read one user's sessions, oldest first, so that each piece has what came before in view."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from msgspec.structs import replace

from cmem.claude.asking import Asker, Question
from cmem.claude.drafts import checked, merged
from cmem.claude.findings import records_of
from cmem.claude.leftovers import reworded, unread_by_rules
from cmem.claude.pieces import Piece, cut, derived_id
from cmem.claude.prompts import Prompt, Request, facts_prompt, summary_prompt
from cmem.claude.replies import Draft, Findings
from cmem.claude.slots import Slot, slots_of
from cmem.claude.view import facts_in_view
from cmem.conversation import sessions
from cmem.errors import EncoderError
from cmem.extract.pipeline import ExtractReport
from cmem.extract.rules import Rules
from cmem.extract.settle import settle
from cmem.holdings import KINDS, Holdings, load_holdings
from cmem.records import Depth, Fact, Message, Point, Record, Rejection, Replacement, Reply, Summary, Vectors, identity
from cmem.store import Store
from cmem.summaries.extractive import summary_id
from cmem.text.encoder import Encoders
from cmem.text.vectors import encode_records

_RETRIES = 2


@dataclass(frozen=True)
class Assignment:
    """What the model is to do. At `Depth.LOCAL` it looks for no facts."""

    model: str
    depth: Depth
    summaries: bool
    rules: Rules
    encoders: Encoders | None

    @cached_property
    def slots(self) -> dict[str, Slot]:
        return slots_of(self.rules)

    @cached_property
    def for_facts(self) -> Prompt:
        return facts_prompt(self.model, self.slots)

    @cached_property
    def for_summaries(self) -> Prompt:
        return summary_prompt(self.model)


class Reading:
    """One pass over a user's sessions. Hold their claim, unless it is only to `preview`.

    Nothing is marked as read until the end, and a session only if every piece of it was answered. A rerun cuts the
    same pieces, and finds their replies stored.
    """

    def __init__(self, store: Store, user: str, assignment: Assignment, asker: Asker) -> None:
        self._store, self._assignment, self._asker = store, assignment, asker
        with store.read() as transaction:
            (self._holdings,) = load_holdings(transaction, [user], (*KINDS, Reply))
        self._replies = self._holdings.of(Reply)
        self._sessions = sessions(self._holdings.of(Message).values())
        self._report = ExtractReport()

    def run(self, advance: Callable[[int], None]) -> ExtractReport:
        """`advance` is told of each session's messages once they are read."""
        finished: list[Message] = []
        for session in self._sessions:
            pending = self._pending(session)
            answered = [self._read(piece) for piece in self._fact_pieces(session, pending)] if pending else []
            if pending and all(answered):
                finished += pending
                self._report.sessions += 1
                advance(len(pending))
            if self._wants_summary(session):
                self._summarise(session)
        if finished or self._report.facts:
            settle(self._store, [self._holdings.user], self._assignment.encoders, finished, self._assignment.depth)
        self._report.messages = len(finished)
        return self._report

    def preview(self, again: bool) -> None:
        """Put every first question to the asker, as they would stand after the local pass, and write nothing."""
        for session in self._sessions:
            pending = session if again and self._assignment.depth > Depth.LOCAL else self._pending(session)
            for piece in self._fact_pieces(session, [m for m in pending if m.extracted <= self._assignment.depth]):
                self._findings(piece)
            is_unread = any(message.extracted == Depth.PENDING for message in session)
            if self._wants_summary(session) or (self._assignment.summaries and is_unread):
                for piece in self._summary_pieces(session):
                    self._points(piece)

    def _pending(self, session: Sequence[Message]) -> list[Message]:
        depth = self._assignment.depth
        return [message for message in session if message.extracted < depth] if depth > Depth.LOCAL else []

    def _fact_pieces(self, session: Sequence[Message], pending: Sequence[Message]) -> Iterator[Piece]:
        assignment, wanted = self._assignment, {message.key for message in pending}
        if assignment.depth == Depth.HYBRID:
            wanted = set(unread_by_rules(session, wanted, assignment.rules, self._holdings, assignment.encoders))
        for piece in cut(session, wanted, assignment.for_facts.seed, self._replies):
            # Where only the assistant speaks, nobody has stated or accepted anything.
            if any(message.role == "user" for message in piece.read.values()):
                yield piece

    def _findings(self, piece: Piece) -> Findings | None:
        def request() -> Request:
            return self._assignment.for_facts.request(piece, known_facts=facts_in_view(self._holdings.ledger, piece))

        return self._asker.answer(Question(piece.id, piece.excerpts[0].message, request), Findings, self._replies)

    def _read(self, piece: Piece) -> bool:
        findings = self._findings(piece)
        if findings and findings.facts:
            self._keep(list(records_of(findings, piece, self._assignment.slots, self._holdings.of(Fact))))
        return findings is not None

    def _keep(self, records: list[Record]) -> None:
        outworn = reworded(self._holdings, (record for record in records if isinstance(record, Fact)))
        with self._store.write() as transaction:
            transaction.remove(outworn)
            added = transaction.insert(records)
            # Read back, since the store refuses what was forgotten, and that must not come into view.
            users, ids = [self._holdings.user], [identity(record) for record in records]
            kept = [*transaction.select(Fact, users, id=ids), *transaction.select(Replacement, users, id=ids)]
        self._report.facts += added[Fact]
        self._report.rejected += added[Rejection]
        tables = self._holdings.tables | {kind: dict(self._holdings.of(kind)) for kind in (Fact, Replacement)}
        for fact in outworn:
            del tables[Fact][fact.id]
        for record in kept:
            tables[type(record)][identity(record)] = record
        self._holdings = Holdings(self._holdings.user, tables)

    def _wants_summary(self, session: Sequence[Message]) -> bool:
        """Whether it has an extractive one. Small talk has none, and a session that lost messages keeps what it has."""
        summary = self._assignment.summaries and self._holdings.of(Summary).get(summary_id(session))
        return bool(summary and summary.extractor == "local" and summary.messages <= len(session))

    def _summary_pieces(self, session: Sequence[Message]) -> Iterator[Piece]:
        return cut(session, self._holdings.of(Message), self._assignment.for_summaries.seed, self._replies)

    def _points(self, piece: Piece) -> list[Point] | None:
        """The piece's points, asked for again while any fails the checks. None if an answer is lacking."""
        question_id, rejected = piece.id, dict[str, object]()
        for _ in range(1 + _RETRIES):
            request = partial(self._assignment.for_summaries.request, piece, **rejected)
            draft = self._asker.answer(Question(question_id, piece.excerpts[0].message, request), Draft, self._replies)
            if draft is None:
                return None
            lines = [checked(line, piece) for line in draft.points]
            faults = [{"text": each.line.text, "reason": each.fault} for each in lines if each.fault]
            if not faults:
                break
            question_id, rejected = derived_id(question_id, "again"), {"rejected": faults}
        return [each.point for each in lines if each.point]

    def _summarise(self, session: Sequence[Message]) -> None:
        pieces = [self._points(piece) for piece in self._summary_pieces(session)]
        summary = None if None in pieces else merged(session, [points or () for points in pieces])
        if summary is None:
            return
        summary = replace(summary, previous=self._holdings.of(Summary)[summary.id].previous)
        encoders = self._assignment.encoders
        try:
            vectors = encode_records([summary], encoders) if encoders else []
        except EncoderError as error:  # The extractive one stays for now: recall could not find this one.
            self._report.failures.append(str(error))
            return
        with self._store.write() as transaction:
            transaction.delete(Vectors, summary.user, id=summary.id)
            transaction.replace([summary, *vectors])
        self._report.summaries += 1
