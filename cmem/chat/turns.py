"""The new message and the turns before it, as the store would keep them: checked, and with secrets masked."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from cmem.chat.window import Turn
from cmem.conversation import sessions
from cmem.errors import InputError
from cmem.ingest.cleaning import clean
from cmem.ingest.history import Openings
from cmem.readers import turn as read
from cmem.readers.fields import message_turn
from cmem.records import Message
from cmem.store import Store


class Question(NamedTuple):
    """A user's new message."""

    message: str
    user: str
    session: str | None
    time: datetime


def question_of(message: str, user: str, session: str | None, time: datetime) -> Question:
    """What could not be recorded is refused now, before a reply has been paid for."""
    if not isinstance(message, str) or not message.strip():
        raise InputError("The message must be text that is not blank.")
    if not all(map(_is_name, [user] if session is None else [user, session])):
        raise InputError("The name of a user or session must be text, without a space at either end.")
    turn = read.Turn("user", message, time, session, user=user)
    try:
        clean(turn, UTC)
    except read.BadRecord as error:
        raise InputError(f"The message cannot be used: {error}.") from None
    return Question(turn.content, user, session, time)


def given_turns(history: Iterable[Mapping[str, Any]]) -> list[Turn]:
    """The text of an application's own list of messages, without tool calls or media."""
    try:
        turns = [turn for message in history if (turn := message_turn(message, lambda _: None))]
        for turn in turns:
            clean(turn, UTC)
    except read.BadRecord as error:
        raise InputError(f"A message of the history cannot be used: {error}.") from None
    return [Turn(role=turn.role, content=turn.content) for turn in turns]


def stored_turns(store: Store, question: Question) -> list[Turn]:
    """The turns of the question's session or, if it names none, of the one that it would be added to."""
    message, user, session, time = question
    with store.read() as transaction:
        if session is None:
            start = Openings([read.Turn("user", message, time, user=user)]).starts(transaction, []).get(user)
            session = start.session if start else None
        said = transaction.select(Message, user, session=session) if session else []
    return [Turn(role=turn.role, content=turn.content) for part in sessions(said) for turn in part]


def _is_name(name: object) -> bool:
    return isinstance(name, str) and name == name.strip() != ""
