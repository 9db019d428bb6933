"""WhatsApp's exported text, from iOS and Android."""

import re
from collections.abc import Iterator
from typing import IO

from cmem import limits
from cmem.errors import InputError
from cmem.readers.lines import Lines
from cmem.readers.reader import Reader, ReadOptions, Record, Turns
from cmem.readers.turn import BadRecord, Entry, Turn

_MARK = "\u200e"
_STAMP = (
    r"\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{1,4}\.?,?\s(?:[\u4e00-\u9fff]{2}\s?)?\d{1,2}[:.]\d\d(?:[:.]\d\d)?"
    r"(?:\s?(?:[APap]\.?\s?[Mm]\.?|[上下]午))?"
)
_HEADER = re.compile(rf"[{_MARK}\ufeff]?(?:\[(?P<ios>{_STAMP})\]|(?P<android>{_STAMP})\s[-–])\s")
_SENDER_END = re.compile(r":(?:\s|$)|：")
_EDITED = "<This message was edited>"
_PLACEHOLDERS = frozenset(
    {
        "<Media omitted>",
        "<省略影音内容>",
        "<已省略多媒體檔案>",
        "<媒體已略去>",
        "This message was deleted",
        "You deleted this message",
    }
)


def is_whatsapp(head: str) -> bool:
    return any(_HEADER.match(line) for line in head.lstrip().split("\n", 3)[:3])


def whatsapp_entries(text: IO[str]) -> Iterator[Entry]:
    """Each header with the lines that follow it."""
    lines, start, stamp, body, length = Lines(text), 0, "", list[str](), 0
    for line in _readable(lines):
        if header := _HEADER.match(line):
            if stamp:
                yield start, {"whatsapp": stamp, "body": "".join(body)}
            start, stamp, body, length = lines.number, header["ios"] or header["android"], [], 0
            line = line[header.end() :]
        # Beyond this, more lines could only make a message that is refused use more memory.
        if length <= 2 * limits.MESSAGE_CHARACTERS:
            body.append(line)
            length += len(line)
    if stamp:
        yield start, {"whatsapp": stamp, "body": "".join(body)}


def _readable(lines: Lines) -> Iterator[str]:
    try:
        yield from lines
    except BadRecord as error:
        raise InputError(f"line {lines.number}: {error}") from None


class WhatsApp(Reader):
    name = "whatsapp"
    messenger = True

    @classmethod
    def recognises(cls, record: Record, options: ReadOptions) -> bool:
        return record.keys() == {"whatsapp", "body"}

    def read(self, record: Record) -> Turns:
        # A notice's date is evidence of the order of day and month too.
        time = self.time(record.get("whatsapp"))
        body = str(record.get("body"))
        colon = _SENDER_END.search(body.partition("\n")[0])
        if not colon or body.startswith(_MARK, colon.end()):
            return ()
        text = body[colon.end() :].strip().removesuffix(_EDITED).rstrip(f"{_MARK} ")
        name = body[: colon.start()].strip(f"{_MARK}\u202a\u202c\u202f~ ")
        return () if text in _PLACEHOLDERS else [Turn("user", text, time, name=name or "unknown")]
