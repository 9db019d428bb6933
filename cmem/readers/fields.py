"""The parts of a message that most formats share: roles, text blocks and ids."""

import re
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any
from uuid import UUID

from cmem.readers.columns import plain
from cmem.readers.times import read_time
from cmem.readers.turn import BadRecord, Turn
from cmem.records import Role

_ROLE_WORDS: dict[Role | None, str] = {
    "user": "user human customer client visitor prompter 用户 用戶 客户 客戶 顾客 访客 使用者",
    "assistant": "assistant ai bot chatbot model agent gpt chatgpt claude gemini bing bard "
    "助手 助理 ai助手 机器人 機器人 模型 客服 智能客服 坐席",
    None: "system developer tool function functioncall observation ipython 系统 系統 工具",
}
ROLES = {word: role for role, words in _ROLE_WORDS.items() for word in words.split()}
"""What logs call each role, as `plain` gives it. Nothing that a role of None says is kept."""

_TEXT_BLOCKS = ("text", "Text", "input_text", "output_text")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def is_uuid(text: str) -> bool:
    return len(text) == 36 and bool(_UUID.fullmatch(text))


def role_of(value: object) -> Role | None:
    try:
        return ROLES[plain(value) if isinstance(value, str) else ""]
    except KeyError:
        raise BadRecord("its role is neither user nor assistant" if value else "it has no role") from None


def text_blocks(content: object) -> list[str]:
    """The text of a string or a list of blocks, without reasoning, tool calls or media."""
    if isinstance(content, str):
        return [content]
    if isinstance(content, Mapping) and "type" in content:
        content = [content]
    if not isinstance(content, list | tuple):
        return [] if content is None or content != content else [scalar(content, "content")]
    return [text for text in map(_text_of, content) if isinstance(text, str)]


def _text_of(block: object) -> object:
    if not isinstance(block, Mapping):
        return block
    if "type" not in block:
        return block.get("text")
    # OpenTelemetry's traces call a block's text its content.
    return block.get("text", block.get("content")) if block["type"] in _TEXT_BLOCKS else None


def joined(blocks: list[str]) -> str:
    return "\n\n".join(filter(str.strip, blocks)).strip()


def scalar(value: object, what: str) -> str:
    """A string or number as text. Spreadsheets and data frames turn 42 into 42.0."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str | int | float | UUID):
        raise BadRecord(f"its {what} is not text")
    return str(value)


def label(value: object, what: str = "id") -> str | None:
    """An id or a name, which may be missing."""
    if isinstance(value, str):
        return value.strip() or None
    return None if value is None or value != value else scalar(value, what)


def whole(number: str | None) -> str | None:
    """Without the ".0" that a data frame adds to a column of numbers with a gap in it."""
    return number[:-2] if number and number.endswith(".0") and number[:-2].isdigit() else number


def message_turn(message: Mapping[str, Any], time_of: Callable[[object], datetime | None] = read_time) -> Turn | None:
    """A message in cmem's own form. None if it is not one that is kept."""
    if not isinstance(message, Mapping):
        raise BadRecord("it is not an object with a role and a content")
    role = role_of(message.get("role"))
    if role is None:
        return None
    if "content" not in message and "tool_calls" not in message:
        raise BadRecord("it has no content")
    metadata, by_owner = message.get("metadata"), message.get("by_owner")
    if metadata is not None and not isinstance(metadata, Mapping):
        raise BadRecord("its metadata is not an object")
    return Turn(
        role,
        joined(text_blocks(message.get("content"))),
        time_of(message.get("time")),
        label(message.get("session"), "session"),
        label(message.get("id")),
        label(message.get("name"), "name"),
        label(message.get("user"), "user"),
        dict(metadata) if metadata else None,
        by_owner if isinstance(by_owner, bool) else None,
    )
