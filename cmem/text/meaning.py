"""What sort of thing a sentence says, read from its vector by small linear heads."""

from functools import cache
from typing import NamedTuple

import numpy as np

from cmem.records import Vectors
from cmem.text.encoder import Encoders, Matrix, Model
from cmem.text.passages import Span
from cmem.text.vectors import unpacked


class Meaning(NamedTuple):
    """Probabilities. All are zero for an encoder that cmem has no heads for."""

    preference: float
    """A standing like, dislike, limit or instruction."""
    fact: float
    event: float
    task: float
    project: float
    change: float
    """It updates or withdraws something said earlier."""
    decision: float
    """It settles a matter under discussion."""
    request: float
    """It asks the assistant to suggest or make something."""
    enquiry: float
    """It asks about the user's own life."""
    aside: float
    """It asks about the world at large."""
    worth: float
    """It is concrete, and would make sense as a memory on its own."""


class Sentence(NamedTuple):
    """A passage of a message. Vectors can be compared only if their `encoder` is the same."""

    span: Span
    encoder: str
    vector: Matrix
    meaning: Meaning


def meanings(rows: Matrix, model: Model) -> Matrix:
    """For each vector, a row in the order of `Meaning`."""
    heads = _heads(model)
    if heads is None:
        return np.zeros((len(rows), len(Meaning._fields)), np.float32)
    weights, bias = heads
    # Not a BLAS product, whose rounding depends on how many rows there are.
    logits = np.einsum("ij,kj->ik", rows, weights) + bias
    return np.asarray(1 / (1 + np.exp(-logits)), np.float32)


def read_sentences(vectors: Vectors, encoders: Encoders) -> list[Sentence]:
    """The sentences that `vectors` encode; none if they are another encoder's."""
    model = next((model for model in encoders.models if model.id == vectors.encoder), None)
    if model is None or not vectors.spans:
        return []
    rows = unpacked([vectors])
    return [
        Sentence(span, model.id, row, Meaning(*meaning))
        for span, row, meaning in zip(vectors.spans, rows, meanings(rows, model).tolist(), strict=True)
    ]


@cache
def _heads(model: Model) -> tuple[Matrix, Matrix] | None:
    path = model.fitted("heads")
    if path is None:
        return None
    with np.load(path) as heads:
        return heads["weights"], heads["bias"]
