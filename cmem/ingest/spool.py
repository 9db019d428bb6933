"""One log, held whole before any of it is stored, since its order and its speakers are known only at its end."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import tzinfo
from math import inf
from tempfile import SpooledTemporaryFile
from typing import Self

import msgspec

from cmem.ingest.cleaning import clean
from cmem.readers.turn import Turn

_BYTES_IN_MEMORY = 16_000_000
_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(Turn).decode


class Spool:
    """Cleaned turns. A long log's go to a private, nameless temporary file, with their secrets already masked."""

    def __init__(self, user: str, zone: tzinfo) -> None:
        self._user, self._zone = user, zone
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        self._offsets = array("q", [0])
        self._conversations, self._times = array("q"), array("d")
        self._latest: dict[tuple[str, str | None], tuple[int, float]] = {}
        self._in_time_order = True
        self.secrets = 0
        self.people: defaultdict[str, set[str]] = defaultdict(set)
        """For each user, the names of the people who speak."""
        self.needs_history = False
        """Whether any turn lacks a time or a session, and so may have to be placed by what is already stored."""
        self.has_undated_ids = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()

    def __len__(self) -> int:
        return len(self._times)

    def add(self, turn: Turn) -> None:
        """Raises `BadRecord` for a turn that cannot be stored."""
        user = turn.user = turn.user or self._user
        self.secrets += clean(turn, self._zone)
        self._offsets.append(self._offsets[-1] + self._file.write(_encode(turn)))
        conversation, latest = self._latest.get((user, turn.session)) or (len(self._latest), -inf)
        # An undated turn stays behind the one before it.
        time = turn.time.timestamp() if turn.time else latest
        self._latest[user, turn.session] = conversation, time
        self._conversations.append(conversation)
        self._times.append(time)
        self._in_time_order &= time >= latest
        self.needs_history |= not (turn.time and turn.session)
        if turn.id and not turn.time:
            self.has_undated_ids = True
        if turn.name and turn.role == "user":
            self.people[user].add(turn.name)

    def turns(self, *, by_time: bool) -> Iterator[Turn]:
        """The turns in the log's order. With `by_time`, each conversation's trade places until they are in order."""
        offsets = self._offsets
        for index in self._sorted() if by_time and not self._in_time_order else range(len(self)):
            self._file.seek(offsets[index])
            yield _decode(self._file.read(offsets[index + 1] - offsets[index]))

    def _sorted(self) -> Sequence[int]:
        order = array("q", range(len(self)))
        places = sorted(order, key=self._conversations.__getitem__)
        timed = sorted(sorted(order, key=self._times.__getitem__), key=self._conversations.__getitem__)
        for place, index in zip(places, timed, strict=True):
            order[place] = index
        return order
