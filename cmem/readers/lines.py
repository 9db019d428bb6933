"""Text a line at a time, and JSON Lines."""

import json
import re
from collections.abc import Iterator
from typing import IO

import jsonlines

from cmem import limits
from cmem.readers.turn import BadRecord, Entry

TOO_LONG = f"it is longer than the limit of {limits.LINE_CHARACTERS:,} characters"
TOO_DEEP = "it is nested too deeply"

_LAST_TOKEN = re.compile(r"[\w\\.+-]*+")


class UnfinishedLine(BadRecord):
    """A last line that its writer has not got to the end of."""


class Lines:
    """A text's lines. One that is over the limit raises `BadRecord`, and reading can go on after it."""

    def __init__(self, text: IO[str]) -> None:
        self._text = text
        self.number = 0

    def __iter__(self) -> Iterator[str]:
        return self

    def __next__(self) -> str:
        line = self._text.readline(limits.LINE_CHARACTERS)
        if not line:
            raise StopIteration
        self.number += 1
        if len(line) == limits.LINE_CHARACTERS:
            while line and not line.endswith("\n"):
                line = self._text.readline(limits.LINE_CHARACTERS)
            raise BadRecord(TOO_LONG)
        return line


def json_lines(text: IO[str]) -> Iterator[Entry]:
    lines = Lines(text)
    # The standard parser lets a lone surrogate through, so that one in a tool's output does not cost the line.
    reader = jsonlines.Reader(lines, loads=json.loads)
    while True:
        try:
            record: object = reader.read(skip_empty=True)
        except EOFError:
            return
        except BadRecord as error:
            record = error
        except RecursionError:
            record = BadRecord(TOO_DEEP)
        except jsonlines.InvalidLineError as error:
            record = UnfinishedLine() if _is_cut_off(error) else BadRecord("it is not valid JSON")
        yield lines.number, record


def _is_cut_off(error: jsonlines.InvalidLineError) -> bool:
    cause = error.__cause__
    if not isinstance(cause, json.JSONDecodeError) or not cause.doc.startswith("{") or cause.doc.endswith("\n"):
        return False
    # The parser points at the start of a string, word or escape that it could not finish.
    return cause.msg.startswith("Unterminated string") or bool(_LAST_TOKEN.fullmatch(cause.doc, cause.pos))
