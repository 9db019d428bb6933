"""Other systems' memories as cmem's records.

Each becomes a message, which is the evidence and keeps its metadata, and a fact that cites it. So recall says where
it came from, and `forget` finds it as it finds anything else.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from cmem.errors import InputError
from cmem.extract.observation import observe
from cmem.extract.rules import Rules
from cmem.ingest.cleaning import clean
from cmem.readers.turn import BadRecord, Turn
from cmem.records import (
    OWNER,
    Depth,
    Fact,
    FactKind,
    Message,
    Point,
    Record,
    Replacement,
    Role,
    Section,
    content_id,
    identity,
)
from cmem.summaries.extractive import session_summary
from cmem.text.secrets import mask

# Another system's conclusion, which cannot be checked against what was said.
_CONFIDENCE = 0.8


@dataclass(frozen=True, kw_only=True)
class Note:
    """One text of a dump. `where` tells a person how to find it there.

    With a `kind` it states a fact, and with a `section` it is a point of the summary that its `id` names. With
    neither it is a user's own message, yet to be read. `turn` orders those within their session.
    """

    where: str
    text: str
    id: str | None = None
    user: str | None = None
    session: str | None = None
    time: datetime | None = None
    role: Role = "user"
    entity: str = OWNER
    kind: FactKind | None = None
    section: Section | None = None
    turn: int = 0
    expires: datetime | None = None
    replaced_by: str | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Dump:
    """What a file holds. `origin` names the system that wrote it."""

    origin: str
    notes: list[Note]
    warnings: list[str] = field(default_factory=list)


class Adoption:
    """Turns one dump's notes into records. `user` owns those that name nobody."""

    def __init__(self, dump: Dump, user: str, rules: Rules) -> None:
        self._dump, self._user, self._rules = dump, user, rules
        self.secrets = 0

    def records(self) -> Iterator[tuple[Record, str]]:
        """Each record once, with where it came from."""
        seen = set()
        for record, note in self._with_repeats():
            if (key := (record.user, identity(record))) not in seen:
                seen.add(key)
                yield record, note.where

    def _with_repeats(self) -> Iterator[tuple[Record, Note]]:
        said = [(self._message(note), note) for note in self._dump.notes if note.text.strip()]
        facts = [(self._fact(message, note.kind, note), note) for message, note in said if note.kind]
        yield from said
        yield from facts
        yield from self._links(facts)
        yield from self._summaries(said)

    def _message(self, note: Note) -> Message:
        origin = self._dump.origin
        session = f"{origin}:{note.session}" if note.session else origin
        metadata = {name: value for name, value in note.metadata.items() if value not in (None, "", [], {})}
        turn = Turn(note.role, note.text.strip(), note.time, session, note.id, None, note.user, metadata or None)
        try:
            self.secrets += clean(turn, UTC)
        except BadRecord as error:
            raise InputError(f"{note.where}: {error}") from None
        key = content_id(origin, session, note.id, turn.time and turn.time.timestamp(), turn.content)
        is_concluded = bool(note.kind or note.section)
        return Message(
            user=note.user or self._user,
            session=session,
            id=note.id or key,
            role=note.role,
            time=turn.time,
            content=turn.content,
            metadata=turn.metadata,
            key=key,
            # The order of a dump says nothing of what came first, so each conclusion is a log by itself.
            log=key if is_concluded else content_id(session),
            place=note.turn,
            extracted=Depth.CLAUDE if is_concluded else Depth.PENDING,
        )

    def _fact(self, message: Message, kind: FactKind, note: Note) -> Fact:
        origin, entity = self._dump.origin, mask(note.entity)[0]
        fact = observe(message, message.content, kind=kind, entity=entity, confidence=_CONFIDENCE, extractor=origin)
        # If the rules read one slot in it, it fills that slot, so that what the user says later can outdate it.
        if entity == OWNER and len(slotted := self._rules.read([message], {message.key}).facts) == 1:
            fact = replace(slotted[0], id=fact.id, text=fact.text, confidence=_CONFIDENCE, extractor=origin)
        return replace(fact, expires=note.expires or fact.expires)

    def _links(self, facts: list[tuple[Fact, Note]]) -> Iterator[tuple[Record, Note]]:
        by_id = {(fact.user, note.id): fact for fact, note in facts if note.id}
        for old, note in facts:
            if (new := by_id.get((old.user, note.replaced_by or ""))) and new is not old:
                ends = {"id": content_id(old.id, new.id), "old": old.id, "new": new.id}
                yield Replacement(user=old.user, **ends, confidence=1.0, extractor=self._dump.origin), note

    def _summaries(self, said: list[tuple[Message, Note]]) -> Iterator[tuple[Record, Note]]:
        parts: dict[tuple[str, str], list[tuple[Message, Section, Note]]] = {}
        for message, note in said:
            if note.section:
                parts.setdefault((message.session, message.id), []).append((message, note.section, note))
        for own in parts.values():
            messages = [message for message, _, _ in own]
            points = [Point(section, message.content, (message.cite(),)) for message, section, _ in own]
            summary = session_summary(messages, points, self._dump.origin)
            yield replace(summary, id=content_id(self._dump.origin, summary.id)), own[0][2]
