"""Telegram's `result.json`, of one chat or of a whole account."""

from typing import Any

from msgspec import Struct

from cmem.readers.fields import label
from cmem.readers.reader import Reader, ReadOptions, Record, Turns, each, shaped
from cmem.readers.turn import Turn


class _Entity(Struct):
    text: str = ""


class _Message(Struct, rename={"sender": "from"}):
    id: Any = None
    type: str = "message"
    date: Any = None
    date_unixtime: Any = None
    sender: str | None = None
    from_id: Any = None
    text: str | list[str | _Entity] | None = None


class _Chat(Struct):
    messages: list[Any]
    type: str = ""
    id: Any = None
    personal_information: Record | None = None


def is_chat_type(kind: object) -> bool:
    return isinstance(kind, str) and kind.endswith(("_chat", "_group", "_supergroup", "_channel", "saved_messages"))


class Telegram(Reader):
    name = "telegram"
    log_a_session = messenger = True

    @classmethod
    def recognises(cls, record: Record, options: ReadOptions) -> bool:
        messages = record.get("messages")
        first = messages[0] if isinstance(messages, list) and messages else None
        return isinstance(first, dict) and first.get("type") in ("message", "service") and "date" in first

    def read(self, record: Record) -> Turns:
        chat = shaped(record, _Chat)
        return each(chat.messages, lambda message: self._turn(shaped(message, _Message), chat))

    def _turn(self, message: _Message, chat: _Chat) -> Turn | None:
        if message.type == "service":
            return None
        pieces = [message.text] if isinstance(message.text, str) else message.text or []
        sender = str(label(message.from_id)).removeprefix("user")
        return Turn(
            "assistant" if chat.type == "bot_chat" and sender == label(chat.id) else "user",
            "".join(piece if isinstance(piece, str) else piece.text for piece in pieces).strip(),
            self.time(message.date_unixtime or message.date),
            label(chat.id),
            label(message.id),
            message.sender or label(message.from_id) or "unknown",
            by_owner=_is_owner(sender, chat) if message.from_id else None,
        )


def _is_owner(sender: str, chat: _Chat) -> bool | None:
    if owner := (chat.personal_information or {}).get("user_id"):
        return sender == label(owner)
    if chat.type == "saved_messages":
        return True
    # A chat of two has the other's id.
    return sender != label(chat.id) if chat.type in ("personal_chat", "bot_chat") else None
