"""Which passages of a text are encoded, and how their vectors are packed for the store."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from cmem.records import Fact, Message, Summary, Vectors, identity
from cmem.text.context_block import own_words
from cmem.text.encoder import Encoders, Matrix, Model
from cmem.text.language import word_count
from cmem.text.passages import Span, sentences
from cmem.text.terms import simplified

Encodable = Message | Fact | Summary

# An assistant's long replies are most of a log's text and little of its memory. They are found by their words,
# and through the question they answer.
_LONGEST_ENCODED_REPLY_WORDS = 60


def text_of(record: Encodable) -> str:
    return own_words(record.content) if isinstance(record, Message) else record.text


def encode_records(records: Iterable[Encodable], encoders: Encoders) -> list[Vectors]:
    """One `Vectors` for each record, with a row for each sentence."""
    work: defaultdict[Model, list[tuple[Encodable, str, list[Span]]]] = defaultdict(list)
    for record in records:
        text = text_of(record)
        reply = isinstance(record, Message) and record.role == "assistant"
        spans = [] if reply and word_count(text) > _LONGEST_ENCODED_REPLY_WORDS else sentences(text)
        work[encoders.model_for(text)].append((record, text, spans))
    encoded = []
    for model, entries in work.items():
        passages = [simplified(text[start:end]) for _, text, spans in entries for start, end in spans]
        rows = iter(_packed(encoders.load(model).encode(passages)) if passages else ())
        for record, _, spans in entries:
            data = b"".join(next(rows).tobytes() for _ in spans)
            encoded.append(
                Vectors(user=record.user, id=identity(record), encoder=model.id, spans=tuple(spans), data=data)
            )
    return encoded


def unpacked(vectors: Iterable[Vectors]) -> Matrix:
    """The unit rows of one encoder's vectors, in order. There must be at least one."""
    listed = list(vectors)
    packed = np.frombuffer(b"".join(entry.data for entry in listed), np.int8)
    rows = packed.reshape(sum(len(entry.spans) for entry in listed), -1).astype(np.float32)
    rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows)).clip(min=1)[:, None]
    return rows


def _packed(rows: Matrix) -> np.ndarray:
    """Only a row's direction matters, so its scale need not be kept."""
    return np.rint(rows * (127 / np.abs(rows).max(axis=1, keepdims=True))).astype(np.int8)  # type: ignore[no-any-return]
