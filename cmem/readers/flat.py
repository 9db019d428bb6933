"""Flat rows: one message, or one question with its answer, to a row of any kind of table."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from cmem.errors import InputError
from cmem.readers import columns
from cmem.readers.columns import plain
from cmem.readers.fields import ROLES, label, message_turn, whole
from cmem.readers.reader import Reader, Reading, ReadOptions, Record, Turns
from cmem.readers.turn import BadRecord, NotALogError, Turn

_CLOCK_ALONE = re.compile(r"\D{0,3}\d{1,2}[:：]")
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d+")
_ALSO_NAMES = ("claude", "bing", "bard")
_LAYOUTS_KEPT = 1000


class Flat(Reader):
    name = "flat"
    by_time = True

    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        self._layouts: dict[tuple[tuple[str, ...], bool], dict[str, str]] = {}
        # A sender column holds either roles or people's names.
        senders = (row.get(columns.guess(row, reading.options.columns).get("speaker", "")) for row in self._sample())
        self._senders_are_roles = any(ROLES.get(plain(str(sender))) == "user" for sender in senders)
        self._seen_users = self._seen_no_user = False
        if not (self._senders_are_roles or reading.options.columns or any(map(_is_talk, self._sample()))):
            raise NotALogError(
                "its rows have neither roles nor times, so it does not look like a chat. "
                "If it is one, name a column: --column speaker=NAME"
            )

    @classmethod
    def recognises(cls, record: Record, options: ReadOptions) -> bool:
        return columns.holds_messages(columns.guess(record, options.columns), options.columns)

    def read(self, record: Record) -> Turns:
        return list(self._turns(self._message(record)))

    def finish(self) -> Turns:
        found = self.reading.columns
        for meaning, name in self.reading.options.columns.items():
            if name and meaning not in found:
                raise InputError(f'it has no column "{name}" to take the {meaning} from')
        if self._seen_users and self._seen_no_user and not self.reading.options.user:
            self.reading.warn('some of its messages name no user, and went to "default"')
        return ()

    def _sample(self) -> list[Record]:
        return self.reading.sample

    def _message(self, row: Record, *, user_known: bool = False) -> Record:
        """The row under the names of cmem's own form."""
        layout = self._layout(row, user_known)
        if "user" not in layout and (nested := columns.nested_users(row)):
            row = row | nested
            layout = self._layout(row, user_known)
        message = {meaning: row[name] for meaning, name in layout.items()}
        if "date" in message:
            day, clock = message["date"], str(message.get("time") or "")
            day = day.date() if isinstance(day, datetime) and clock else day
            message["time"] = f"{day} {clock}" if _CLOCK_ALONE.match(clock) else message.get("time") or day
        if isinstance(note := message.get("metadata"), str):
            message["metadata"] = _parsed(note)
        return message

    def _layout(self, row: Record, user_known: bool) -> dict[str, str]:
        if layout := self._layouts.get((tuple(row), user_known)):
            return layout
        options = self.reading.options
        layout = columns.guess(row, options.columns)
        columns.check(row, layout, user_known=user_known or bool(options.user) or "user" in options.columns)
        if "time" not in options.columns and (name := columns.unread_time(row, layout)):
            self.reading.warn(f'its messages have no time. If "{name}" holds it, say --column "time={name}"')
        if len(self._layouts) < _LAYOUTS_KEPT:
            self._layouts[tuple(row), user_known] = layout
        self.reading.columns |= layout
        return layout

    def _turns(self, message: Record) -> Iterator[Turn]:
        if "question" in message and not ("content" in message and message.keys() & {"role", "speaker"}):
            # The two share a row, and each needs an id of its own.
            row_id = label(message.get("id"))
            sides = [
                {**message, "role": "user", "content": message["question"]},
                {**message, "role": "assistant", "content": message.get("answer"), "id": row_id and f"{row_id}:answer"},
            ]
        else:
            sides = [message if "role" in message and "speaker" not in message else self._with_role(message)]
        for side in sides:
            if turn := message_turn(side, self.time):
                self._check_user(turn, message.get("user"))
                yield turn

    def _with_role(self, message: Record) -> Record:
        sender = label(message.get("speaker"), "sender")
        is_role = plain(str(sender)) in ROLES
        if "role" in message:
            return message if is_role or message.get("name") else message | {"name": sender}
        if self._senders_are_roles or (is_role and plain(str(sender)) not in _ALSO_NAMES):
            return message | {"role": sender}
        name = message.get("name") or sender
        named = "speaker" in message or self.reading.options.columns.get("name")
        return message | {"role": "user", "name": name} if name and named else message

    def _check_user(self, turn: Turn, cell: object) -> None:
        if turn.user:
            self._seen_users = True
            if "E+" in turn.user and _ROUNDED_NUMBER.fullmatch(turn.user):
                raise BadRecord(f"a spreadsheet has rounded its user to {turn.user}. Save that column as text")
            turn.user = whole(turn.user)
        elif isinstance(cell, str) and turn.content and not self.reading.options.user:
            raise BadRecord("its user is blank. Fill it in, or say whose such rows are with --user")
        else:
            self._seen_no_user = True


def _is_talk(row: Record) -> bool:
    """Quotations have an author and a text too, and payments a "from" and a "value"."""
    layout = columns.guess(row, {})
    placed = layout.keys() & {"time", "date", "session"} and plain(layout.get("content", "")) != "value"
    return bool(
        placed or layout.keys() & {"role", "question"} or plain(str(row.get(layout.get("speaker", "")))) in ROLES
    )


def _parsed(note: str) -> object:
    """A cell of metadata: JSON if it is an object, else kept as it stands."""
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(note), dict):
            return parsed
    return {"metadata": note} if note.strip() else None
