"""The records of one JSON document, which may be far too long to load."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

from cmem import limits
from cmem.errors import InputError
from cmem.readers.columns import inherited
from cmem.readers.lines import TOO_DEEP, TOO_LONG
from cmem.readers.telegram import is_chat_type
from cmem.readers.turn import BadRecord, Entry

_CHUNK_CHARACTERS = 1 << 20
_SPACE = re.compile(r"\s*")
_WRAPPERS = frozenset({"conversations", "sessions", "chats", "data", "rows", "records", "items", "results", "logs"})
_decode = json.JSONDecoder().raw_decode


class _Cursor:
    """Steps through a document's outer arrays and objects, and leaves the values in them to the standard parser."""

    def __init__(self, text: IO[str]) -> None:
        self._text, self._buffer, self._at = text, "", 0
        self.line = 1

    def peek(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while True:
            self._move(_SPACE.match(self._buffer, self._at).end())  # type: ignore[union-attr]
            if self._at < len(self._buffer) or not self._fill():
                return self._buffer[self._at : self._at + 1]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _decode(self._buffer, self._at)
            except RecursionError:
                raise BadRecord(TOO_DEEP) from None
            except ValueError:
                if not self._fill():
                    raise BadRecord("it is cut off, or is not valid JSON") from None
            else:
                # A number at the end of the buffer may go on.
                if isinstance(value, dict) or end + 2 < len(self._buffer) or not self._fill():
                    self._move(end)
                    return value

    def members(self, closing: str) -> Iterator[None]:
        """Stop before each member of the array or object that starts here. A comma after the last is let pass."""
        self._move(self._at + 1)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self.expect(",")
        self._move(self._at + 1)

    def expect(self, character: str) -> None:
        if self.peek() != character:
            raise BadRecord("it is cut off, or is not valid JSON")
        self._move(self._at + 1)

    def _move(self, to: int) -> None:
        self.line += self._buffer.count("\n", self._at, to)
        self._at = to

    def _fill(self) -> bool:
        held = len(self._buffer) - self._at
        if held >= limits.LINE_CHARACTERS:
            raise BadRecord(f"it is not valid JSON, or {TOO_LONG}")
        if more := self._text.read(min(max(held, _CHUNK_CHARACTERS), limits.LINE_CHARACTERS - held)):
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)


def json_document(text: IO[str]) -> Iterator[Entry]:
    """The items of an array, with or without a wrapper around it; or an object by itself."""
    cursor = _Cursor(text)
    try:
        while cursor.peek():
            yield from _records(cursor, {}, limits.NESTING)
    except BadRecord as error:
        yield cursor.line, BadRecord(f"{error}, so nothing from here on could be read")


def _records(cursor: _Cursor, outer: dict[str, Any], depth: int) -> Iterator[Entry]:
    if not depth:
        raise BadRecord(TOO_DEEP)
    if cursor.peek() == "[":
        yield from _items(cursor)
    elif cursor.peek() == "{":
        yield from _object(cursor, outer, depth)
    else:
        raise BadRecord("it is not valid JSON")


def _items(cursor: _Cursor) -> Iterator[Entry]:
    return ((cursor.line, cursor.value()) for _ in cursor.members("]"))


def _object(cursor: _Cursor, outer: dict[str, Any], depth: int) -> Iterator[Entry]:
    line, fields, passed_down = cursor.line, dict(outer), None
    for _ in cursor.members("}"):
        key = str(cursor.value())
        cursor.expect(":")
        if (inner := _unwrapped(cursor, key, fields, depth)) is not None:
            passed_down = inherited(fields)
            yield from inner
    if passed_down is None:
        yield line, fields
    elif late := inherited(fields).keys() - passed_down.keys():
        raise InputError(f'its "{late.pop()}" comes after the records that it applies to. Move it before them')


def _unwrapped(cursor: _Cursor, key: str, fields: dict[str, Any], depth: int) -> Iterator[Entry] | None:
    """The records under `key`, if it is a wrapper. Otherwise its value goes into `fields`."""
    start = cursor.peek()
    # Telegram nests chats two deep, and one of them can be most of the file: each message comes as a chat of one.
    if key == "chats" and start == "{":
        return _records(cursor, fields, depth - 1)
    if key == "list" and start == "[":
        return chain.from_iterable(_records(cursor, fields, depth - 1) for _ in cursor.members("]"))
    if key == "messages" and start == "[" and {"type", "id"} <= fields.keys() and is_chat_type(fields["type"]):
        return ((line, {**fields, key: [message]}) for line, message in _items(cursor))
    if key not in _WRAPPERS or start != "[":
        fields[key] = cursor.value()
        return None
    items = _items(cursor)
    first = next(items, None)
    if not first or not isinstance(first[1], dict) or "value" in first[1]:  # ShareGPT's turns are "conversations"
        fields[key] = [first[1], *(item for _, item in items)] if first else []
        return None
    shared = inherited(fields)
    return ((line, shared | item if isinstance(item, dict) else item) for line, item in chain([first], items))
