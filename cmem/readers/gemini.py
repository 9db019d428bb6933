"""Gemini's activity, from Google Takeout: one prompt and its answer a record."""

import html
import re
from typing import Any

from msgspec import Struct

from cmem.readers.fields import joined
from cmem.readers.reader import Reader, Reading, ReadOptions, Record, Turns, shaped
from cmem.readers.turn import Turn

_PROMPTED = re.compile(r"\s*+Prompted\b", re.IGNORECASE)
_BREAK = re.compile(r"(?:</(?:p|div|li|tr|h[1-6]|pre|blockquote)>|<br ?/?>)\n?", re.IGNORECASE)
_CELL_END = re.compile("</t[dh]>", re.IGNORECASE)
_TAG = re.compile(r"</?[A-Za-z!][^<>]*+>")


class _Html(Struct):
    html: str = ""


class _Activity(Struct, rename={"answer": "safeHtmlItem"}):
    header: str = ""
    title: str = ""
    time: Any = None
    answer: list[_Html] | None = None


class Gemini(Reader):
    name = "gemini"
    log_a_session = True

    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        self._prompted = False

    @classmethod
    def recognises(cls, record: Record, options: ReadOptions) -> bool:
        # Every Google product's activity has this shape.
        return {"title", "time"} <= record.keys() and any(
            name in str(record.get("header")) for name in ("Gemini", "Bard")
        )

    def read(self, record: Record) -> Turns:
        activity = shaped(record, _Activity)
        if not (prefix := _PROMPTED.match(activity.title)):
            self.reading.ignored["activity other than prompts"] += 1
            return ()
        self._prompted = True
        time = self.time(activity.time)
        session = f"gemini-{time:%Y%m%d-%H%M%S-%f}" if time else None
        answer = joined([_plain(item.html) for item in activity.answer or ()])
        prompt = activity.title[prefix.end() :].strip()
        return Turn("user", prompt, time, session), Turn("assistant", answer, time, session)

    def finish(self) -> Turns:
        if not self._prompted:
            self.reading.warn('no activity starts with "Prompted". Set the account to English and export it again')
        return ()


def _plain(markup: str) -> str:
    return html.unescape(_TAG.sub("", _CELL_END.sub(" ", _BREAK.sub("\n", markup)))).strip()
