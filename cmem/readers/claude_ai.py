"""Claude.ai's export: all of a conversation's branches share one array."""

import re
from typing import Any

from msgspec import Struct

from cmem.readers.fields import joined, role_of, text_blocks
from cmem.readers.reader import Reader, ReadOptions, Record, Turns, branch, each, shaped
from cmem.readers.turn import Turn

_UNSUPPORTED_BLOCK = re.compile(r"\n{0,2}```\nThis block is not supported[^\n`]{0,80}\n```")


class _Message(Struct):
    uuid: str | None = None
    parent_message_uuid: str | None = None
    sender: Any = None
    created_at: Any = None
    content: Any = None
    text: Any = None


class _Conversation(Struct):
    chat_messages: list[_Message] | None
    uuid: str | None = None
    current_leaf_message_uuid: str | None = None


class ClaudeAI(Reader):
    name = "claude"
    log_a_session = True

    @classmethod
    def recognises(cls, record: Record, options: ReadOptions) -> bool:
        return isinstance(record.get("chat_messages"), list)

    def read(self, record: Record) -> Turns:
        conversation = shaped(record, _Conversation)
        turns = list(each(_shown(conversation), lambda message: self._turn(message, conversation.uuid)))
        if not turns:
            self.reading.ignored["blank conversations"] += 1
        return turns

    def _turn(self, message: _Message, session: str | None) -> Turn | None:
        blocks = text_blocks(message.content or None)
        if not message.content:
            blocks = [_UNSUPPORTED_BLOCK.sub("", text) for text in text_blocks(message.text)]
        if not (text := joined(blocks)) or not (role := role_of(message.sender)):
            return None
        return Turn(role, text, self.time(message.created_at), session, message.uuid)


def _shown(conversation: _Conversation) -> list[_Message]:
    messages = conversation.chat_messages or []
    by_id = {message.uuid: message for message in messages if message.uuid}
    if not by_id or not any(message.parent_message_uuid for message in messages):
        return messages
    leaf = conversation.current_leaf_message_uuid
    if leaf not in by_id:
        leaf = max(reversed(by_id), key=lambda name: str(by_id[name].created_at or ""))
    return [by_id[name] for name in branch(leaf, {name: by_id[name].parent_message_uuid for name in by_id})]
