"""What cmem stores. Each class is one table of the store and one line type of an export.

Ids are made from content and never from the user's name, so reruns, late logs and imports converge, and a user
can be renamed.
"""

from datetime import date, datetime
from enum import IntEnum
from hashlib import blake2b
from typing import Any, Literal

import msgspec

DEFAULT_USER = "default"
OWNER = "user"
"""The entity of facts about the person whose memory this is."""

Role = Literal["user", "assistant"]
FactKind = Literal["preference", "fact", "task", "project"]
Status = Literal["current", "superseded", "expired", "retracted"]
Section = Literal["topic", "conclusion", "todo", "attitude"]
Verdict = Literal["helpful", "wrong", "cited", "pin", "unpin", "rollback"]


def content_id(*parts: object) -> str:
    """An id that depends on nothing but `parts`."""
    return blake2b(msgspec.json.encode(parts), digest_size=12).hexdigest()


class Depth(IntEnum):
    """How thoroughly a message has been read. An extractor skips what was read as deeply or more."""

    PENDING = 0
    LOCAL = 1
    HYBRID = 2
    CLAUDE = 3


class Citation(msgspec.Struct, frozen=True):
    """A verbatim part of a message. `message` is the id that the log gave, `key` the store's own."""

    session: str
    message: str
    quote: str
    key: str


class Record(msgspec.Struct, frozen=True, kw_only=True, tag_field="type", gc=False):
    """Every record belongs to one user."""

    user: str


class Message(Record, tag="message", frozen=True, kw_only=True):
    """One turn of a conversation: the evidence for everything else.

    `key` identifies it, since logs reuse small ids. `log` and `place` order undated messages within their log.
    `by_owner` is false for what other people said in a group chat.
    """

    session: str
    id: str
    role: Role
    name: str | None = None
    time: datetime | None = None
    content: str
    metadata: dict[str, Any] | None = None
    key: str
    log: str
    place: int
    by_owner: bool = True
    extracted: Depth = Depth.PENDING

    def cite(self, quote: str | None = None) -> Citation:
        """A citation of `quote`, or of the whole message."""
        return Citation(self.session, self.id, self.content if quote is None else quote, self.key)


class Vectors(Record, tag="vectors", frozen=True, kw_only=True):
    """The sentence vectors of the message, fact or summary that `id` names.

    `spans` holds each passage's start and end, and `data` one row of signed bytes a passage.
    """

    id: str
    encoder: str
    spans: tuple[tuple[int, int], ...]
    data: bytes


class Fact(Record, tag="fact", frozen=True, kw_only=True):
    """An observation: something stated at one moment. It is never edited; its status is derived.

    A fact with an `attribute` fills a slot of its `entity`. If it is `exclusive`, the slot holds one value at a
    time. If it is `negated`, it says that its value does not hold, or no longer does. A fact without an attribute
    is kept in the speaker's own words. `time`, `log` and `place` tell when it was said, and `valid_from`,
    `valid_until` the days that it speaks of.
    """

    id: str
    kind: FactKind
    entity: str
    attribute: str | None = None
    value: str
    text: str
    exclusive: bool = False
    negated: bool = False
    confidence: float
    importance: float
    role: Role = "user"
    time: datetime | None = None
    log: str = ""
    place: int = 0
    valid_from: date | None = None
    valid_until: date | None = None
    expires: datetime | None = None
    extractor: str
    rule: str | None = None
    citations: tuple[Citation, ...] = ()


class Replacement(Record, tag="replacement", frozen=True, kw_only=True):
    """A finding that fact `new` outdates fact `old`, where their slots do not show it."""

    id: str
    old: str
    new: str
    confidence: float
    extractor: str


class Point(msgspec.Struct, frozen=True):
    """One line of a summary."""

    section: Section
    text: str
    citations: tuple[Citation, ...]


class Summary(Record, tag="summary", frozen=True, kw_only=True):
    """A session or a week, condensed. `subject` is the session's name or the ISO week; `previous` chains them.

    It keeps its id as its session grows. Of two versions, the one that covers more `messages` is the later.
    """

    id: str
    level: Literal["session", "week"]
    subject: str
    started: datetime | None = None
    ended: datetime | None = None
    messages: int
    text: str
    points: tuple[Point, ...]
    previous: str | None = None
    extractor: str


class ProfileEntry(msgspec.Struct, frozen=True):
    """One standing fact of a profile. `id` is the fact's."""

    id: str
    text: str
    time: datetime | None
    citations: tuple[Citation, ...]


class ProfileVersion(Record, tag="profile", frozen=True, kw_only=True):
    """What was known of a user at one moment. `time` is that of its newest source."""

    id: str
    time: datetime | None = None
    entries: tuple[ProfileEntry, ...]


class Feedback(Record, tag="feedback", frozen=True, kw_only=True):
    """A verdict on the fact, message or profile version that `target` names, and the query that recalled it."""

    id: str
    target: str
    verdict: Verdict
    time: datetime
    query: str | None = None


class Mark(Record, tag="mark", frozen=True, kw_only=True):
    """What `compact` found of `target`, as of `time`. A merged fact names the one it went into."""

    id: str
    target: str
    state: Literal["cold", "expired", "merged"]
    merged_into: str | None = None
    time: datetime | None = None


class Rejection(Record, tag="rejection", frozen=True, kw_only=True):
    """A candidate fact that was turned down. It holds the reason and the message's key, and none of its text."""

    id: str
    message: str
    extractor: str
    reason: str


class Reply(Record, tag="reply", frozen=True, kw_only=True):
    """The model's answer to the request that `id` hashes. `body` is null while its `batch` is unfinished."""

    id: str
    session: str
    model: str
    batch: str | None = None
    body: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0


class Erasure(Record, tag="erasure", frozen=True, kw_only=True):
    """The id or key of something forgotten, or dropped for its age. The store refuses it from then on."""

    id: str
    reason: Literal["forgotten", "retention"]
    time: datetime


class Receipt(Record, tag="receipt", frozen=True, kw_only=True):
    """A note that a file was read whole, so that it need not be read again. It is this store's own: never exported.

    `id` hashes the file's path and the options, `state` its size and times, and `readers` all the users in it. It
    holds only while the user has as many `erasures` as when it was written.

    A receipt also notes work that a command still owes the user: `id` then names the work, and the rest is blank.
    """

    id: str
    state: str
    readers: str
    known: int
    forgotten: int
    erasures: int


def identity(record: Record) -> str:
    """What tells a record from the others of its user and type."""
    return record.key if isinstance(record, Message) else record.id  # type: ignore[attr-defined]
