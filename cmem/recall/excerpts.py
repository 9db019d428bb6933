"""Choosing the part of a document to show: what is nearest the query, less what no longer holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cmem.recall.index import Index
from cmem.recall.lexicon import Integers, term_ids
from cmem.recall.query import Query
from cmem.recall.survey import Survey
from cmem.records import identity
from cmem.scorer import Floats
from cmem.text.encoder import Encoders
from cmem.text.language import word_count
from cmem.text.passages import Span, sentences
from cmem.text.terms import simplified, terms
from cmem.text.vectors import text_of

_EDGES = " \t\r\n,;:，、；：。.-—"


@dataclass(frozen=True)
class Reader:
    """Reads documents with one query in mind."""

    index: Index
    query: Query
    survey: Survey
    encoders: Encoders | None

    def sentences(self, number: int) -> tuple[Sequence[Span], Floats]:
        """A document's sentences, and how near each is to the query."""
        document = self.index.documents[number]
        vectors = self.index.vectors.get(identity(document))
        text = text_of(document)
        spans = (
            vectors.spans
            if vectors and vectors.spans
            else self.index.remember("spans", number, lambda: sentences(text))
        )
        if len(spans) < 2:
            return spans, np.ones(len(spans))
        found = self.index.remember("terms", number, lambda: term_ids([text[start:end] for start, end in spans]))
        nearness = self._coverage(*found, len(spans))
        if vectors and vectors.spans and vectors.encoder in self.survey.cosines:
            nearness += self.survey.cosines[vectors.encoder][slice(*self.index.rows[vectors.encoder][number])]
        return spans, nearness

    def nearness(self, number: int, texts: Sequence[str]) -> Floats:
        """How near the query some parts of a document are, where those are not whole sentences."""
        nearness = self.coverage(texts)
        model = self.encoders and self.encoders.model_for(text_of(self.index.documents[number]))
        if self.encoders and model and model.id in self.query.vectors:
            encoder, plain = self.encoders.load(model), [*map(simplified, texts)]
            rows = self.index.remember(("vectors", *texts), number, lambda: encoder.encode(plain))
            nearness += rows @ self.query.vectors[model.id]
        return nearness

    def coverage(self, texts: Sequence[str]) -> Floats:
        """How much of the query's words each text holds."""
        return self._coverage(*term_ids(texts), len(texts))

    def _coverage(self, found: Integers, owners: Integers, count: int) -> Floats:
        sought = np.append(self.query.terms, -1)
        term = self.query.terms.searchsorted(found)
        is_sought = sought[term] == found
        holds = np.zeros((len(self.query.terms), count))
        holds[term[is_sought], owners[is_sought]] = 1
        return self._shares @ holds

    @cached_property
    def _shares(self) -> Floats:
        rarity = self.survey.matches.rarity
        return rarity / max(float(rarity.sum()), 1e-9)


def without(text: str, span: Span, hidden: Sequence[Span]) -> list[Span]:
    """What is left of a span around the hidden ones, less scraps that say nothing."""
    cuts = sorted((start, end) for start, end in hidden if start < span[1] and end > span[0])
    if not cuts:
        return [span]
    left, start = [], span[0]
    for cut_start, cut_end in [*cuts, (span[1], span[1])]:
        piece = text[start:cut_start] if cut_start > start else ""
        if word_count(kept := piece.strip(_EDGES)) >= 1.5 and terms(kept):
            first = start + len(piece) - len(piece.lstrip(_EDGES))
            left.append((first, first + len(kept)))
        start = max(start, cut_end)
    return left


def excerpt(text: str, spans: Sequence[Span], nearness: Floats, hidden: Sequence[Span], words: float) -> list[str]:
    """The nearest sentences that fit in `words`, verbatim and in order, with neighbours joined into one quote."""
    chosen: list[Span] = []
    for at in np.argsort(-nearness, kind="stable").tolist():
        for start, end in without(text, spans[at], hidden):
            if (cost := word_count(text[start:end]) + 1) <= words:
                chosen.append((start, end))
                words -= cost
            elif not chosen and words >= 2:
                return [shortened(text[start:end], words - 1)]
        if words < 2:
            break
    joined: list[Span] = []
    for start, end in sorted(chosen):
        if joined and start - joined[-1][1] <= 4 and not text[joined[-1][1] : start].strip():
            joined[-1] = joined[-1][0], end
        else:
            joined.append((start, end))
    return [text[start:end] for start, end in joined]


def shortened(text: str, words: float) -> str:
    """The start of a text that fits in `words`, ending at a space if it has any."""
    while (count := word_count(text)) > words:
        text = text[: int(len(text) * words / count)]
        text = text.rpartition(" ")[0] or text
    return text
