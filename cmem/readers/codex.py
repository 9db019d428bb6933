"""Codex CLI's rollouts. Each message is logged twice, as a response item and as an event."""

import re
from collections import Counter
from typing import Any
from uuid import UUID

from msgspec import Struct

from cmem.readers.fields import ROLES, is_uuid, joined, label, text_blocks
from cmem.readers.reader import Reader, Reading, ReadOptions, Record, Turns, shaped
from cmem.readers.turn import Turn
from cmem.records import Role, content_id

_INJECTED = (
    "# AGENTS.md instructions",
    "<environment_context>",
    "<user_instructions>",
    "<turn_aborted>",
    "<user_shell_command>",
    "<skill>",
    "<subagent_notification>",
    "<recommended_plugins>",
)
_IDE_PREAMBLE_END = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
_EVENT_ROLES: dict[str, Role] = {
    "user_message": "user",
    "UserMessage": "user",
    "agent_message": "assistant",
    "AgentMessage": "assistant",
}


class _Line(Struct):
    type: str | None = None
    timestamp: Any = None
    payload: Record | None = None


class Codex(Reader):
    name = "codex"

    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        self._session: str | None = None
        self._origin: str | None = None
        self._turn: str | None = None
        self._subagent = False
        self._said: Counter[tuple[object, ...]] = Counter()
        self._events: list[Turn] | None = []

    @classmethod
    def recognises(cls, record: Record, options: ReadOptions) -> bool:
        wrapped = record.get("type") in ("session_meta", "response_item") and "payload" in record
        return wrapped or _is_early_header(record)

    def read(self, record: Record) -> Turns:
        line = shaped(record, _Line)
        payload = line.payload or record
        self._turn = label(payload.get("turn_id")) or self._turn
        if not self._session and (line.type == "session_meta" or _is_early_header(record)):
            self._begin(payload)
        elif self._subagent:
            return ()
        elif line.type == "event_msg" and self._events is not None:
            event = item if isinstance(item := payload.get("item"), dict) else payload
            role = _EVENT_ROLES.get(str(event.get("type")))
            self._events += self._turns(role, event.get("message") or event.get("content"), line)
        elif line.type in ("response_item", "message") and payload.get("type") == "message":
            if turns := self._turns(ROLES.get(str(payload.get("role"))), payload.get("content"), line):
                self._events = None
            return turns
        return ()

    def finish(self) -> Turns:
        return self._events or ()

    def _begin(self, meta: Record) -> None:
        self._session = label(meta.get("id"))
        self._origin = label(meta.get("forked_from_id")) or self._session
        self._subagent = isinstance(source := meta.get("source"), dict) and "subagent" in source
        if self._subagent:
            self.reading.ignored["subagents' sessions"] += 1

    def _turns(self, role: Role | None, content: object, line: _Line) -> list[Turn]:
        if not role:
            return []
        blocks = text_blocks(content)
        if role == "user":
            typed = (block for block in blocks if not block.lstrip().startswith(_INJECTED))
            blocks = [_IDE_PREAMBLE_END.split(block, maxsplit=1)[-1] for block in typed]
        if not (text := joined(blocks)):
            return []
        return [Turn(role, text, self.time(line.timestamp), self._session, self._id(line.type == "event_msg"))]

    def _id(self, event: bool) -> str | None:
        """A fork replays its parent's turns with new times. A UUID made from the turn's id shows them to be known."""
        if not self._turn:
            return None
        turn = (ascii(self._turn), None if is_uuid(self._turn) else ascii(self._origin), event)
        self._said[turn] += 1
        return str(UUID(content_id(turn, self._said[turn]).ljust(32, "0")))


def _is_early_header(record: Record) -> bool:
    return {"id", "timestamp", "instructions"} <= record.keys()
