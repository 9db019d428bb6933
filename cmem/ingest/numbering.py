"""Turning a log's turns into messages: each gets its key, log, place, session and speaker."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from msgspec.structs import replace

from cmem.conversation import SESSION_GAP
from cmem.ingest.identity import Keys
from cmem.readers.turn import Turn
from cmem.records import DEFAULT_USER, Message, content_id

SPLIT_PREFIX = "chat-"
"""Starts the name of a session that cmem made, for a log that had none."""


@dataclass(slots=True)
class Start:
    """How a user's part of a log takes up from what is stored: the log that it is, and the session it continues."""

    log: str | None = None
    session: str | None = None


@dataclass(slots=True)
class _Thread:
    """Where one user's part of a log has got to."""

    log: str
    session: str | None
    place: int = 0
    time: datetime | None = None


@dataclass(frozen=True)
class Speakers:
    """Tells the owner's words from other people's. `people` names those who speak to each user in the log."""

    owner: str | None = None
    people: Mapping[str, Collection[str]] = field(default_factory=dict)

    def by_owner(self, turn: Turn, user: str) -> bool:
        if turn.role == "assistant" or not turn.name:
            return True
        if self.owner:
            return turn.name.casefold() == self.owner.casefold()
        return len(self.people.get(user, ())) == 1 if turn.by_owner is None else turn.by_owner


def numbered(
    turns: Iterable[Turn], speakers: Speakers, starts: Mapping[str, Start], *, log_a_session: bool = False
) -> Iterator[Message]:
    """With `log_a_session` each conversation is a log of its own, for exports that shuffle them every time."""
    keys: defaultdict[tuple[str, str | None], Keys] = defaultdict(Keys)
    threads: dict[tuple[str, str | None], _Thread] = {}
    for turn in turns:
        user = turn.user or DEFAULT_USER
        key = keys[user, turn.session].next(turn)
        part = user, turn.session if log_a_session else None
        if not (thread := threads.get(part)):
            start = starts.get(user) or Start()
            thread = threads[part] = _Thread((not log_a_session and start.log) or key, start.session)
        yield Message(
            user=user,
            session=turn.session or _split(thread, turn.time, key),
            id=turn.id or key,
            role=turn.role,
            name=turn.name,
            time=turn.time,
            content=turn.content,
            metadata=turn.metadata,
            key=key,
            log=thread.log,
            place=thread.place,
            by_owner=speakers.by_owner(turn, user),
        )
        thread.place += 1


def placed_by_time(message: Message) -> Message:
    """For a conversation that is spread over many files: it is one log, whichever of them have been read so far."""
    if not message.time:
        return message
    return replace(message, log=content_id(message.session), place=max(round(message.time.timestamp() * 1e6), 0))


def _split(thread: _Thread, time: datetime | None, key: str) -> str:
    """The session of a turn that names none: the current one, unless a silence has ended it."""
    if not thread.session or (time and thread.time and abs(time - thread.time) >= SESSION_GAP):
        name = f"{time:%Y%m%d-%H%M}-{key[:6]}" if time else content_id(thread.log, key)[:12]
        thread.session = SPLIT_PREFIX + name
    thread.time = time or thread.time
    return thread.session
