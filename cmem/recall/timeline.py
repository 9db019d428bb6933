"""Where each document stands in its conversation and in time."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cmem.conversation import sessions
from cmem.recall.lexicon import Integers
from cmem.records import Message, Summary, identity
from cmem.scorer import Floats
from cmem.text.vectors import Encodable


class Timeline:
    """An array for each property, by document number. A neighbour that does not exist is numbered -1."""

    def __init__(self, documents: Sequence[Encodable], numbers: dict[str, int]) -> None:
        talks = sessions(document for document in documents if isinstance(document, Message))
        others = sorted(identity(document) for document in documents if not isinstance(document, Message))
        sizes = [*map(len, talks), *[1] * len(others)]
        keys = [*(message.key for talk in talks for message in talk), *others]
        in_order = np.array([numbers[key] for key in keys], np.int64)

        self.order: Integers = in_order.argsort()
        """The same in every store that holds the same documents, so it also breaks ties."""
        self.session: Integers = np.repeat(np.arange(len(sizes)), sizes)[self.order]
        self.session_sizes: Integers = np.array(sizes, np.int64)
        self.previous, self.next = self._neighbour(in_order, -1), self._neighbour(in_order, 1)

        self.times = times = [
            document.ended if isinstance(document, Summary) else document.time for document in documents
        ]
        self.day: Floats = np.array([time.toordinal() if time else np.nan for time in times], float)
        """In the speaker's own zone."""
        self._seconds = np.array([time.timestamp() if time else np.nan for time in times], float)
        self._logs = np.array([hash(getattr(document, "log", None)) for document in documents], np.int64)
        self._places = np.array([getattr(document, "place", 0) for document in documents], np.int64)
        self.last_day = float(np.fmax.reduce(self.day, initial=0))
        self.day_number: Integers = np.nan_to_num(self.day - np.fmin.reduce(self.day, initial=np.inf) + 3).astype(int)
        """Counted from a little before the first day. What is undated has 0."""
        self.by_person = np.array([getattr(document, "role", "user") == "user" for document in documents], bool)
        names = [document.name if isinstance(document, Message) else None for document in documents]
        self.speakers: list[str] = sorted({name for name in names if name})
        numbered: dict[str | None, int] = {name: number for number, name in enumerate(self.speakers)}
        self.speaker: Integers = np.array([numbered.get(name, -1) for name in names], np.int64)

    def later(self, earlier: Integers, others: Integers) -> NDArray[np.bool_]:
        """For each pair, whether the other is known to have been said afterwards, as `conversation.precedes` has it."""
        seconds, logs = self._seconds, self._logs
        gap = seconds[others] - seconds[earlier, None]
        by_place = (logs[others] == logs[earlier, None]) & (self._places[others] > self._places[earlier, None])
        return np.asarray(np.where(np.isnan(gap) | (gap == 0), by_place, gap > 0))

    def _neighbour(self, in_order: Integers, step: int) -> Integers:
        beside = in_order[(self.order + step).clip(0, max(len(in_order) - 1, 0))]
        return np.where((self.session[beside] == self.session) & (self.order[beside] != self.order), beside, -1)
