"""How a log takes up from what is stored, where its own content cannot tell."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta

from cmem.conversation import SESSION_GAP
from cmem.ingest.lookalikes import own_key
from cmem.ingest.numbering import SPLIT_PREFIX, Speakers, Start, numbered
from cmem.readers.turn import Turn
from cmem.records import DEFAULT_USER, Message, content_id
from cmem.store import Transaction, intake

_OPENING_MESSAGES = 12
# Stored times keep their offsets, so the date that one shows may be this far from another's.
_ZONE_SPREAD = timedelta(days=2)


class Openings:
    """The first messages of each user in a log."""

    def __init__(self, turns: Iterable[Turn]) -> None:
        first: defaultdict[str, list[Turn]] = defaultdict(list)
        self._sessionless: dict[str, datetime] = {}
        for turn in turns:
            user = turn.user or DEFAULT_USER
            if len(first[user]) < _OPENING_MESSAGES:
                first[user].append(turn)
            if turn.time and not turn.session:
                self._sessionless.setdefault(user, turn.time)
        self._undated = {
            user: [message.key for message in numbered(opening, Speakers(), {})]
            for user, opening in first.items()
            if not opening[0].time
        }

    def starts(self, transaction: Transaction, unwritten: Sequence[Message]) -> dict[str, Start]:
        """`unwritten` are the messages on their way to the store."""
        sessions = _continued_sessions(transaction, unwritten, self._sessionless) if self._sessionless else {}
        logs = _own_logs(transaction, unwritten, self._undated)
        return {user: Start(logs.get(user), sessions.get(user)) for user in {*sessions, *logs}}


def _continued_sessions(
    transaction: Transaction, unwritten: Sequence[Message], opened: Mapping[str, datetime]
) -> dict[str, str]:
    """For each user, the session that cmem made and that was still going when this log opened."""
    since, before = min(opened.values()) - _ZONE_SPREAD, max(opened.values()) + _ZONE_SPREAD * 2
    said = intake.session_times(transaction, opened, SPLIT_PREFIX, since.date(), before.date())
    said += [
        (message.user, message.session, message.time)
        for message in unwritten
        if message.time and message.user in opened and message.session.startswith(SPLIT_PREFIX)
    ]
    going = [(time, session, user) for user, session, time in said if timedelta() <= opened[user] - time < SESSION_GAP]
    return {user: session for _, session, user in sorted(going) if is_split(session)}


def is_split(session: str) -> bool:
    """Whether a dated session is of cmem's making. An application's own may share the prefix."""
    return [len(part) for part in session.removeprefix(SPLIT_PREFIX).split("-")] == [8, 4, 6]


def _own_logs(
    transaction: Transaction, unwritten: Sequence[Message], openings: Mapping[str, list[str]]
) -> dict[str, str]:
    """A log is known by its first message. Undated logs that open with one greeting part where they first differ."""
    logs = {user: keys[0] for user, keys in openings.items()}
    unsettled = set(logs)
    while unsettled:
        rows = intake.log_openings(transaction, unsettled, {logs[user] for user in unsettled}, _OPENING_MESSAGES)
        rows += [
            (m.user, m.log, m.place, m.key) for m in unwritten if m.place < _OPENING_MESSAGES and m.user in unsettled
        ]
        differences: defaultdict[str, list[int]] = defaultdict(list)
        for user, log, place, key in rows:
            ours = openings[user]
            if log == logs[user] and place < len(ours) and key not in (ours[place], own_key(ours[place], log)):
                differences[user].append(place)
        for user, places in differences.items():
            logs[user] = content_id(logs[user], openings[user][min(places)])
        unsettled = set(differences)
    return logs
