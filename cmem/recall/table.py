"""A table of what is costly to work out about a document, and is wanted of only a few at a time."""

from collections.abc import Callable, Sequence

import numpy as np

from cmem.recall.lexicon import Integers
from cmem.scorer import Floats


class LazyTable:
    """A row of numbers for each document, filled when it is first asked for."""

    def __init__(self, documents: int, columns: int, earlier: "LazyTable | None" = None) -> None:
        self._rows: Floats = np.zeros((documents, columns))
        self._is_filled = np.zeros(documents, bool)
        if earlier:
            (filled,) = earlier._is_filled.nonzero()
            self._rows[filled], self._is_filled[filled] = earlier._rows[filled], True

    def rows(self, numbers: Integers, work_out: Callable[[int], Sequence[float] | Floats]) -> Floats:
        for number in numbers[~self._is_filled[numbers]].tolist():
            self._rows[number] = work_out(number)
            self._is_filled[number] = True
        return self._rows[numbers]
