"""One conversation a record: OpenAI's and Anthropic's `messages`, and ShareGPT's `conversations`."""

from collections import Counter
from itertools import takewhile
from operator import eq
from typing import ClassVar

from cmem.readers.fields import label
from cmem.readers.flat import Flat
from cmem.readers.reader import Reading, ReadOptions, Record, Turns, each
from cmem.readers.turn import BadRecord, Turn
from cmem.records import content_id
from cmem.text.secrets import mask

_IN_PLACE_OF_TEXT = {"tool_calls", "function_call", "refusal", "audio"}


class Messages(Flat):
    """Its messages are flat rows, which take their user, session and time from the record if they have none."""

    name = "messages"
    by_time = False
    key: ClassVar[str] = "messages"

    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        self._sent: dict[tuple[str | None, str], list[int]] = {}
        self._unnamed: Counter[tuple[str | None, str]] = Counter()

    @classmethod
    def recognises(cls, record: Record, options: ReadOptions) -> bool:
        return any(Flat.recognises(message, options) for message in cls._listed(record)[:5])

    @classmethod
    def _listed(cls, record: Record) -> list[Record]:
        messages = record.get(cls.key)
        return [message for message in messages if isinstance(message, dict)] if isinstance(messages, list) else []

    def read(self, record: Record) -> Turns:
        if not isinstance(messages := record.get(self.key), list):
            if Flat.recognises(record, self.reading.options):
                return super().read(record)
            raise BadRecord(f'it has no list of "{self.key}"')
        outer = self._message(record)
        shared: Record = {meaning: outer[meaning] for meaning in ("user", "time", "metadata") if meaning in outer}
        results = list(each(messages, lambda message: self._turn(message, shared)))
        turns = [turn for turn in results if isinstance(turn, Turn) and turn.content]
        if session := label(outer.get("session"), "session") or label(outer.get("id")):
            turns = turns[self._resent(label(outer.get("user"), "user"), session, turns) :]
        elif not all(turn.session for turn in turns):
            session = self._name_for(turns)
        for turn in turns:
            turn.session = turn.session or session
        return [*turns, *(error for error in results if isinstance(error, BadRecord))]

    def _sample(self) -> list[Record]:
        return [message for record in self.reading.sample for message in self._listed(record)[:5]]

    def _turn(self, row: object, shared: Record) -> Turn | None:
        if not isinstance(row, dict):
            raise BadRecord("it is not an object")
        message = self._message(row, user_known="user" in shared)
        if row.keys() & _IN_PLACE_OF_TEXT:
            message.setdefault("content", None)
        message |= {meaning: value for meaning, value in shared.items() if message.get(meaning) is None}
        return next(self._turns(message), None)

    def _resent(self, user: str | None, session: str, turns: list[Turn]) -> int:
        """How many of the turns only repeat the conversation so far, as a log of requests does on every call."""
        said = [hash((turn.role, turn.content, turn.id)) for turn in turns]
        before = self._sent.get((user, session), [])
        self._sent[user, session] = said
        same = len(list(takewhile(bool, map(eq, before, said))))
        # A single shared message could be someone saying "ok" again.
        return same if same > 1 or same == len(before) < len(said) else 0

    def _name_for(self, turns: list[Turn]) -> str:
        """A name from what was said, so that it is the same in any file and at any line."""
        name = content_id([(turn.role, ascii(mask(turn.content)[0]), turn.time) for turn in turns])[:16]
        self._unnamed[turns[0].user, name] += 1
        repeats = self._unnamed[turns[0].user, name]
        return name if repeats == 1 else f"{name}-{repeats}"


class ShareGPT(Messages):
    name = "sharegpt"
    key = "conversations"

    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        self._senders_are_roles = True
