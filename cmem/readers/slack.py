"""Slack's export: a folder for each channel, a file for each day, and `users.json` above them."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Struct

from cmem import limits
from cmem.readers.reader import Reader, Reading, ReadOptions, Record, Turns, shaped
from cmem.readers.sources import READ_ERRORS
from cmem.readers.turn import Turn
from cmem.records import Role

_HOUSEKEEPING = ("channel_", "group_", "bot_add", "bot_remove", "pinned_item", "unpinned_item", "tombstone")
_REFERENCE = re.compile(r"<([^<>|]++)(?:\|([^<>]*+))?>")


class _Profile(Struct):
    display_name: str | None = None
    real_name: str | None = None


class _Member(Struct):
    id: str = ""
    name: str | None = None
    is_bot: bool | None = None
    profile: _Profile | None = None


class _Message(Struct):
    ts: str
    text: str | None = None
    user: str | None = None
    username: str | None = None
    bot_id: str | None = None
    subtype: str | None = None


class Slack(Reader):
    name = "slack"
    by_time = spans_files = messenger = True

    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        self._channel, self._members = None, {}
        if path := reading.source.path:
            folder: Any = path.parent
            self._channel = folder.name or None
            with suppress(*READ_ERRORS, msgspec.DecodeError), (folder.parent / "users.json").open("rb") as members:
                self._members = _members(members.read(limits.LINE_CHARACTERS))

    @classmethod
    def recognises(cls, record: Record, options: ReadOptions) -> bool:
        return record.get("type") == "message" and isinstance(record.get("ts"), str) and "role" not in record

    def read(self, record: Record) -> Turns:
        message = shaped(record, _Message)
        if (message.subtype or "").startswith(_HOUSEKEEPING):
            return ()
        member = self._members.get(message.user or "") or _Member()
        bot = message.bot_id or message.subtype == "bot_message" or member.is_bot or message.user == "USLACKBOT"
        text = _REFERENCE.sub(self._spelled_out, message.text or "")
        text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip()
        name = self._name(message.user) if message.user else message.username or "unknown"
        role: Role = "assistant" if bot else "user"
        # The channel's name is only a folder's, and can change.
        return [Turn(role, text, self.time(message.ts), self._channel, message.ts, name, movable=True)]

    def _name(self, user: str) -> str:
        member = self._members.get(user) or _Member()
        profile = member.profile or _Profile()
        return profile.display_name or profile.real_name or member.name or user

    def _spelled_out(self, reference: re.Match[str]) -> str:
        target, label = reference.groups()
        if target.startswith("@"):
            return f"@{label if label and target[1:] not in self._members else self._name(target[1:])}"
        if target.startswith("#"):
            return f"#{label or target[1:]}"
        if target.startswith("!"):
            return label or f"@{target[1:]}"
        return f"{label} ({target})" if label else target


@lru_cache(maxsize=1)
def _members(listing: bytes) -> dict[str, _Member]:
    """Every day's file asks for the same list."""
    return {member.id: member for member in msgspec.json.decode(listing, type=list[_Member])}
