"""Vector search over the sentences that one encoder has encoded."""

from collections.abc import Sequence

import numpy as np

from cmem.recall.lexicon import Integers
from cmem.records import Vectors
from cmem.text.encoder import Matrix, Model
from cmem.text.meaning import Meaning, meanings
from cmem.text.vectors import unpacked


class Space:
    """A row for each sentence. The rows of `documents[i]` begin at `starts[i]`."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.documents: Integers = np.empty(0, np.int64)
        self.starts: Integers = np.empty(0, np.int64)
        self.rows: Matrix = np.empty((0, 0), np.float32)
        self.meanings: Matrix = np.empty((0, len(Meaning._fields)), np.float32)
        self.shares: Matrix = np.empty(0, np.float32)
        """Each row's part in its document's own unit vector."""
        self._room = self.rows

    def extended(self, documents: Sequence[int], vectors: Sequence[Vectors]) -> "Space":
        """With these documents' sentences added. Only the latest of a line of spaces may be extended."""
        rows, sizes = unpacked(vectors), np.array([len(entry.spans) for entry in vectors])
        starts = sizes.cumsum() - sizes
        weights = np.sqrt([end - start for entry in vectors for start, end in entry.spans], dtype=np.float32)
        norms = np.linalg.norm(np.add.reduceat(rows * weights[:, None], starts), axis=1)

        grown = Space(self.model)
        grown.documents = np.concatenate([self.documents, documents])
        grown.starts = np.concatenate([self.starts, starts + len(self.rows)])
        grown.meanings = np.concatenate([self.meanings, meanings(rows, self.model)])
        grown.shares = np.concatenate([self.shares, weights / np.repeat(norms.clip(min=1e-6), sizes)])
        grown._room = self._room_with(rows)
        grown.rows = grown._room[: len(grown.shares)]
        return grown

    def _room_with(self, rows: Matrix) -> Matrix:
        """Spare room at the end, so that one more message does not copy the whole matrix."""
        used, needed = len(self.rows), len(self.rows) + len(rows)
        room = self._room
        if needed > len(room):
            room = np.empty((needed + needed // 8 + 64, rows.shape[1]), np.float32)
            if used:
                room[:used] = self.rows
        room[used:needed] = rows
        return room
