"""Claude Code's sessions: a line for every event, of which few are something said."""

import re
from collections import Counter
from typing import Any

from msgspec import Struct

from cmem.readers.fields import joined, text_blocks
from cmem.readers.reader import Reader, Reading, ReadOptions, Record, Turns, shaped
from cmem.readers.turn import Turn
from cmem.records import Role

_NOT_SAID = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
_MACHINE_MADE = ("<local-command-", "<bash-", "<task-notification>", "[Request interrupted", "Stop hook feedback:")
_LEADING_CONTEXT = re.compile(r"(?:\s*+<(system-reminder|ide_opened_file|ide_selection)>.*?</\1>)*", re.DOTALL)
_BOOKKEEPING = {"summary": "leafUuid", "file-history-snapshot": "snapshot", "queue-operation": "operation"}


class _Line(Struct, rename={"session": "sessionId"}):
    session: str | None = None
    uuid: str | None = None
    timestamp: Any = None
    message: Record | None = None
    attachment: Record | None = None


class ClaudeCode(Reader):
    name = "claude-code"

    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        # A prompt typed mid-turn may be logged both as an attachment and as a queue operation.
        self._unpaired: Counter[tuple[str, str]] = Counter()

    @classmethod
    def recognises(cls, record: Record, options: ReadOptions) -> bool:
        return {"type", "sessionId", "parentUuid"} <= record.keys() or (
            _BOOKKEEPING.get(str(record.get("type"))) in record
        )

    def read(self, record: Record) -> Turns:
        kind = record.get("type")
        if kind not in ("user", "assistant", "attachment", "queue-operation") or any(map(record.get, _NOT_SAID)):
            return ()
        line = shaped(record, _Line)
        message = line.message or {}
        if kind == "assistant":
            text = "" if message.get("model") == "<synthetic>" else joined(text_blocks(message.get("content")))
        elif kind == "user":
            text = _typed(message.get("content"))
        else:
            text = self._queued(record, line.attachment or {})
        role: Role = "assistant" if kind == "assistant" else "user"
        return [Turn(role, text, self.time(line.timestamp), line.session, line.uuid)] if text else ()

    def _queued(self, record: Record, attachment: Record) -> str:
        if attachment.get("type") == "queued_command" and attachment.get("commandMode") == "prompt":
            text, way, other_way = _typed(attachment.get("prompt")), "attached", "removed"
        elif record.get("operation") == "remove" and record.get("reason") == "absorbed_mid_turn":
            text, way, other_way = _typed(record.get("content")), "removed", "attached"
        else:
            return ""
        if self._unpaired[other_way, text]:
            self._unpaired[other_way, text] -= 1
            return ""
        self._unpaired[way, text] += 1
        return text


def _typed(content: object) -> str:
    """What the person typed, without what the program put around it."""
    return joined([_own_words(_LEADING_CONTEXT.sub("", block, count=1).strip()) for block in text_blocks(content)])


def _own_words(block: str) -> str:
    if block.startswith(("<command-name>", "<command-message>")):
        arguments = _inside("command-args", block)
        return arguments and f"/{_inside('command-name', block).lstrip('/')} {arguments}"
    return "" if block.startswith(_MACHINE_MADE) else block


def _inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
