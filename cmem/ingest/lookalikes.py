"""Undated logs that each number their messages from 1 can agree by chance: in both, message 2 is "ok"."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from msgspec.structs import replace

from cmem.ingest.numbering import SPLIT_PREFIX
from cmem.readers.fields import is_uuid
from cmem.records import Message, content_id
from cmem.store import Transaction

# A log that disagrees with another on fewer of their shared ids is taken for an edited copy of it.
_LEAST_DISAGREEMENT = 0.25

_Slot = tuple[str, str, str, str]
_UserLog = tuple[str, str]


def own_key(key: str, log: str) -> str:
    """The key of a message whose usual one belongs to a message of another log."""
    return content_id(key, "in", log)


def told_apart(transaction: Transaction, unwritten: Sequence[Message], incoming: list[Message]) -> list[Message]:
    """The incoming messages, with keys of their own for those that only look like a message of a different log.

    Two logs are different if they say different things under the same ids. A part of a log never does.
    """
    numbered = {(m.user, m.key): m for m in incoming if _is_numbered(m)}
    if not numbered:
        return incoming
    users = {user for user, _ in numbered}
    same_keys = [*transaction.select(Message, users, key={key for _, key in numbered}), *unwritten]
    holders = {
        (m.user, m.key): m.log for m in same_keys if (ours := numbered.get((m.user, m.key))) and ours.log != m.log
    }
    if not holders:
        return incoming
    theirs = [*transaction.select(Message, users, log=set(holders.values())), *unwritten]
    different = _different_logs(numbered.values(), filter(_is_numbered, theirs))
    return [
        replace(m, key=own_key(m.key, m.log)) if (m.user, holders.get((m.user, m.key))) in different else m
        for m in incoming
    ]


def _is_numbered(message: Message) -> bool:
    """Whether it has nothing surer to be known by than an id that other logs may use too."""
    return not message.time and message.id != message.key and not is_uuid(message.id)


def _different_logs(ours: Iterable[Message], theirs: Iterable[Message]) -> Collection[_UserLog]:
    said: defaultdict[_Slot, set[str]] = defaultdict(set)
    for message in ours:
        said[_slot(message)].add(message.content)
    agreed: defaultdict[tuple[_UserLog, _Slot], bool] = defaultdict(bool)
    for message in theirs:
        if (slot := _slot(message)) in said:
            agreed[(message.user, message.log), slot] |= message.content in said[slot]
    shared = Counter(log for log, _ in agreed)
    disputed = Counter(log for (log, _), agrees in agreed.items() if not agrees)
    return {log for log, count in disputed.items() if count >= _LEAST_DISAGREEMENT * shared[log]}


def _slot(message: Message) -> _Slot:
    """Where its log says that a message stands. A session that cmem named is no part of that."""
    return message.user, "" if message.session.startswith(SPLIT_PREFIX) else message.session, message.id, message.role
