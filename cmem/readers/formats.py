"""Telling a file's format by its content, and reading it with the reader that fits."""

import codecs
import io
import json
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import IO, NoReturn, get_args

from cmem.errors import InputError
from cmem.readers import tables
from cmem.readers.chatgpt import ChatGPT
from cmem.readers.claude_ai import ClaudeAI
from cmem.readers.claude_code import ClaudeCode
from cmem.readers.codex import Codex
from cmem.readers.columns import MEANINGS
from cmem.readers.conversations import Messages, ShareGPT
from cmem.readers.documents import json_document
from cmem.readers.flat import Flat
from cmem.readers.gemini import Gemini
from cmem.readers.lines import json_lines
from cmem.readers.reader import Reader, Reading, ReadOptions, Record
from cmem.readers.slack import Slack
from cmem.readers.telegram import Telegram
from cmem.readers.times import DateOrder
from cmem.readers.turn import BadRecord, Entry, NotALogError, Turn
from cmem.readers.wechat import WeChat
from cmem.readers.whatsapp import WhatsApp, is_whatsapp, whatsapp_entries
from cmem.text.secrets import mask

_MOST_PARTICULAR_FIRST = ChatGPT, ClaudeAI, ClaudeCode, Codex, Gemini, Telegram, Slack, WhatsApp, WeChat
READERS: dict[str, type[Reader]] = {
    reader.name: reader for reader in (*_MOST_PARTICULAR_FIRST, Messages, ShareGPT, Flat)
}

_HEAD_BYTES = 1 << 20
_SAMPLE_RECORDS = 50
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "gb18030", "cp1252"]
_JSON_START = re.compile(r'\s*+(?:\{\s*+["}]|\[\s*+[\[\]{])')
# Exports hold thousands of pictures and recordings, which are not worth trying as text.
_MEDIA = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8|RIFF|OggS|%PDF-|\x00...ftyp", re.DOTALL)
_OBJECT_LINE = re.compile(r'^[ \t]*+\{ ?"\w[^\n]*\}[ \t\r]*+$', re.MULTILINE)
_UNRECOGNISED = "it is not a chat log in any format that cmem reads"
_NAME_THE_COLUMNS = "If it is a table of messages, name its columns: --column role=NAME --column content=NAME"


@dataclass
class Log:
    """An open file. `fraction` tells how far into it the reading is."""

    reader: Reader
    entries: Iterator[Entry]
    fraction: Callable[[], float]

    def turns(self) -> Iterator[tuple[int, Turn | BadRecord]]:
        """Each turn, or why a record has none, with its line."""
        line = 0
        for line, record in self.entries:
            try:
                if not isinstance(record, dict):
                    raise record if isinstance(record, BadRecord) else BadRecord("it is not an object")
                for turn in self.reader.read(record):
                    yield line, turn
            except BadRecord as error:
                yield line, error
        yield from ((line, turn) for turn in self.reader.finish())


def check_options(options: ReadOptions) -> None:
    choices = (
        ("format", [options.format], READERS),
        ("date order", [options.date_order], get_args(DateOrder)),
        ("meaning of a column", options.columns, MEANINGS),
    )
    for what, given, known in choices:
        if unknown := [value for value in given if value is not None and value not in known]:
            raise InputError(f"{unknown[0]!r} is not a {what}. Choose from: {', '.join(known)}.")
    try:
        "".encode(options.encoding or "utf-8")
    except (LookupError, ValueError):
        raise InputError(f"{options.encoding!r} is not an encoding. Try utf-8, utf-16, gb18030 or cp1252.") from None


@contextmanager
def open_log(reading: Reading) -> Iterator[Log]:
    """Raises `NotALogError` for a file in no known format."""
    source = reading.source
    with source.open() as stream, closing(_entries(reading, stream)) as entries:
        first: list[Entry] = []
        for entry in islice(entries, _SAMPLE_RECORDS):
            first.append(entry)
            if stream.tell() > 8 * _HEAD_BYTES:
                break
        reading.sample = [record for _, record in first if isinstance(record, dict)]
        reader = _reader_for(reading.sample, reading.options) or _refuse(first, reading)
        yield Log(reader(reading), chain(first, entries), lambda: stream.tell() / max(source.size, 1))


def _reader_for(sample: list[Record], options: ReadOptions) -> type[Reader] | None:
    if sample and sample[0].get("type") == "header" and sample[0].get("format") == "cmem":
        raise InputError("it is an export of cmem's. Merge it with `cmem import`")
    candidates = [READERS[options.format]] if options.format else READERS.values()
    return next((reader for reader in candidates if any(reader.recognises(record, options) for record in sample)), None)


def _refuse(first: list[Entry], reading: Reading) -> NoReturn:
    if not reading.sample and first and isinstance(first[0][1], BadRecord):
        # Damage is a failure even in a folder: the file may well have been a log.
        raise InputError(f"line {first[0][0]}: {first[0][1]}")
    reason = f"it is not a {reading.options.format} log" if reading.options.format else _UNRECOGNISED
    if reading.sample:
        names = ", ".join(mask(name)[0][:30] for name in islice(reading.sample[0], 12))
        reason += f". Its fields are: {names}. {_NAME_THE_COLUMNS}"
    elif reading.warnings:
        reason = f"{reading.warnings[0]}. {_NAME_THE_COLUMNS}"
    elif not first:
        reason = "it holds no records"
    raise NotALogError(reason)


def _entries(reading: Reading, stream: IO[bytes]) -> Generator[Entry, None, None]:
    source, options = reading.source, reading.options
    head = source.head(_HEAD_BYTES)
    is_header = partial(_is_header, options=options)
    if head.startswith(b"PAR1"):
        yield from tables.parquet_rows(source)
    elif head.startswith(b"PK\x03\x04"):
        yield from tables.sheet_rows(source, is_header, reading.warn)
    elif _JSON_START.match(start := _decoded(head, encoding := options.encoding or json.detect_encoding(head))):
        # JSON Lines end at \n alone.
        text = _text(stream, encoding, newline="\n")
        yield from json_lines(text) if _is_json_lines(start) else json_document(text)
    elif _MEDIA.match(head) and not options.encoding:
        raise NotALogError(_UNRECOGNISED)
    else:
        yield from _text_entries(reading, stream, head)


def _text_entries(reading: Reading, stream: IO[bytes], head: bytes) -> Iterator[Entry]:
    encoding = reading.options.encoding or _encoding_of(head)
    start, is_header = _decoded(head, encoding), partial(_is_header, options=reading.options)
    if is_whatsapp(start):
        yield from whatsapp_entries(_text(stream, encoding))
    elif separator := tables.separator_of(start, is_header):
        yield from tables.csv_rows(_text(stream, encoding), separator, is_header)
    elif _OBJECT_LINE.search("\n".join(start.split("\n", 5)[:5])):
        yield from json_lines(_text(stream, reading.options.encoding or "utf-8", newline="\n"))
    elif not start.strip():
        raise NotALogError("it is empty")
    elif start.lstrip().startswith(("```", "//", "/*")):
        raise NotALogError("it starts with a code fence or a comment. Remove that")
    elif start.lstrip().startswith("<"):
        raise NotALogError("it is HTML or XML. Ask the service for its export as JSON")
    else:
        raise NotALogError(f"{_UNRECOGNISED}. {_NAME_THE_COLUMNS}")


def _is_header(names: Record, options: ReadOptions) -> bool:
    return WeChat.recognises(names, options) or Flat.recognises(names, options)


def _is_json_lines(start: str) -> bool:
    """Whether objects stand one to a line. The first of them may be damaged."""
    first, _, rest = start.lstrip().partition("\n")
    if not first.startswith("{") or not rest.strip():
        return False
    return first.rstrip().endswith("}") or (first.rstrip()[-1] not in "{[" and rest.lstrip("\r\n").startswith("{"))


def _encoding_of(head: bytes) -> str:
    from charset_normalizer import from_bytes

    if len(head) == _HEAD_BYTES and (end := head.rfind(b"\n")) > 0:
        head = head[: end + end % 2]  # whole characters, in UTF-16 too
    best = from_bytes(head, cp_isolation=ENCODINGS, threshold=1.0).best()
    return best.encoding if best else "utf-8"


def _decoded(head: bytes, encoding: str) -> str:
    return head.decode(encoding, errors="replace").removeprefix("\ufeff")


def _text(stream: IO[bytes], encoding: str, newline: str | None = None) -> IO[str]:
    """A byte that does not fit becomes a lone surrogate, so that only its own record is refused."""
    encoding = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    return _Text(stream, encoding, errors="surrogateescape", newline=newline)


class _Text(io.TextIOWrapper):
    def close(self) -> None:
        """The stream is its opener's to close."""
