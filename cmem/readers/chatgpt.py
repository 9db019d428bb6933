"""ChatGPT's export: each conversation is a tree, of which one branch was on screen."""

import json
import re
from typing import Any

from msgspec import Struct

from cmem.readers.columns import plain
from cmem.readers.fields import ROLES, joined
from cmem.readers.reader import Reader, ReadOptions, Record, Turns, branch, each, shaped
from cmem.readers.turn import Turn

_MARKER = re.compile("\ue200([^\ue200-\ue202]*+)\ue202?([^\ue200\ue201]*+)\ue201")


class _Node(Struct):
    parent: str | None = None
    message: Any = None


class _Conversation(Struct):
    mapping: dict[str, _Node]
    id: str | None = None
    conversation_id: str | None = None
    current_node: str | None = None
    is_do_not_remember: bool | None = None


class _Content(Struct):
    content_type: str | None = "text"
    parts: list[Any] | None = None


class _Message(Struct):
    id: str | None = None
    author: Record | None = None
    content: _Content | None = None
    create_time: Any = None
    recipient: str | None = None
    metadata: Record | None = None


class ChatGPT(Reader):
    name = "chatgpt"
    log_a_session = True

    @classmethod
    def recognises(cls, record: Record, options: ReadOptions) -> bool:
        nodes = record.get("mapping")
        return isinstance(nodes, dict) and any(isinstance(node, dict) and "message" in node for node in nodes.values())

    def read(self, record: Record) -> Turns:
        conversation = shaped(record, _Conversation)
        if conversation.is_do_not_remember:
            self.reading.ignored["conversations marked not to be remembered"] += 1
            return ()
        nodes = conversation.mapping
        leaf = conversation.current_node if conversation.current_node in nodes else _newest_leaf(nodes)
        path = branch(leaf, {name: node.parent for name, node in nodes.items()})
        session = conversation.id or conversation.conversation_id
        return each(path, lambda name: self._turn(name, nodes[name].message or {}, session))

    def _turn(self, node: str, record: object, session: str | None) -> Turn | None:
        message = shaped(record, _Message)
        role = ROLES.get(plain(str((message.author or {}).get("role"))))
        hidden = (message.metadata or {}).get("is_visually_hidden_from_conversation")
        if not role or hidden or message.recipient not in (None, "all"):
            return None
        if not message.content or message.content.content_type not in ("text", "multimodal_text"):
            return None
        text = joined([_MARKER.sub(_unmarked, _spoken(part)) for part in message.content.parts or ()])
        return Turn(role, text, self.time(message.create_time or None), session, message.id or node)


def _newest_leaf(nodes: dict[str, _Node]) -> str | None:
    def created(name: str) -> float:
        message = nodes[name].message
        time = message.get("create_time") if isinstance(message, dict) else None
        return time if isinstance(time, int | float) else 0

    parents = {node.parent for node in nodes.values()}
    return max(reversed([name for name in nodes if name not in parents] or list(nodes)), key=created, default=None)


def _spoken(part: object) -> str:
    if isinstance(part, dict) and part.get("content_type") == "audio_transcription":
        part = part.get("text")
    return part if isinstance(part, str) else ""


def _unmarked(marker: re.Match[str]) -> str:
    """An entity's marker shows its name. Citations and widgets show no words."""
    try:
        return str(json.loads(marker[2])[1]) if marker[1] == "entity" else ""
    except (ValueError, LookupError, TypeError, RecursionError):
        return marker[2]
