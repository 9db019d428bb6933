"""What makes a message the same message, whichever file it arrives in and wherever in that file it stands."""

from cmem.readers.fields import is_uuid
from cmem.readers.turn import Turn
from cmem.records import content_id


class Keys:
    """Gives the keys of one conversation's turns, in order. No key depends on the user or on a file's name."""

    __slots__ = ("_id", "_repeats", "_text", "_time")

    def __init__(self) -> None:
        self._id: str | None = None
        self._time: float | None = None
        self._text = ""
        self._repeats: dict[str, int] = {}

    def next(self, turn: Turn) -> str:
        time = turn.time.timestamp() if turn.time else None
        if time != self._time:
            self._repeats.clear()
        text = content_id(turn.role, turn.content)
        # An id that stays while the text changes is an exchange's or a conversation's, and not this message's alone.
        if turn.id and is_uuid(turn.id) and (turn.id != self._id or text == self._text):
            key = content_id(turn.id.lower())
        elif turn.id:
            key = content_id(None if turn.movable else turn.session, turn.id, time, text)
        else:
            # Its place is told by its time, else by what it follows: a line number would differ in an overlapping log.
            key = self._counted(content_id(turn.session, self._text if time is None else time, text))
        self._id, self._time, self._text = turn.id, time, text
        return key

    def _counted(self, key: str) -> str:
        """People repeat themselves, even within the minute that some logs round to."""
        repeats = self._repeats[key] = self._repeats.get(key, -1) + 1
        return content_id(key, repeats) if repeats else key
