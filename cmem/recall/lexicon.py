"""Word search over one user's documents: BM25 on sorted postings, which new documents are merged into."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from cmem.scorer import Floats
from cmem.text.terms import normalise, stems

Integers = NDArray[np.int64]

# A posting is one integer: the term above, the document below. A Chinese character's term is its code point, a
# pair's is both code points side by side, and a stem's is its checksum with a bit above all those.
_DOCUMENT_BITS = 28
_DOCUMENT_MASK = (1 << _DOCUMENT_BITS) - 1
_STEM = 1 << 32
SINGLE_CHARACTERS = 1 << 16
"""Terms below this are single characters."""

SATURATION, LENGTH_EFFECT = 1.2, 0.6
RAREST = 16


def term_ids(texts: Sequence[str]) -> tuple[Integers, Integers]:
    """Every term of the texts, and for each, the number of its text."""
    normalised = [normalise(text) for text in texts]
    stemmed = [stems(text) for text in normalised]
    terms = [np.fromiter(map(_stem_id, chain.from_iterable(stemmed)), np.int64)]
    owners = [np.repeat(np.arange(len(texts)), [len(found) for found in stemmed])]
    if unspaced := [number for number, text in enumerate(normalised) if not text.isascii()]:
        joined = "".join(normalised[number] + " " for number in unspaced)
        codes = np.frombuffer(joined.encode("utf-32-le", "replace"), np.uint32).astype(np.int64)
        owner = np.repeat(unspaced, [len(normalised[number]) + 1 for number in unspaced])
        single = ((codes >= 0x3400) & (codes <= 0x9FFF)) | ((codes >= 0x3040) & (codes <= 0x30FF))
        pair = single[:-1] & single[1:]
        terms += [codes[single], (codes[:-1] << 16 | codes[1:])[pair]]
        owners += [owner[single], owner[:-1][pair]]
    return np.concatenate(terms), np.concatenate(owners).astype(np.int64)


@dataclass(frozen=True)
class Matches:
    """The postings of a query's `terms`, which `term` numbers. `rarity` is each one's weight."""

    terms: Integers
    term: Integers
    document: Integers
    score: Floats
    rarity: Floats


@dataclass(frozen=True)
class Lexicon:
    """Which documents hold which terms, and how often."""

    postings: Integers = field(default_factory=lambda: np.empty(0, np.int64))
    counts: NDArray[np.float32] = field(default_factory=lambda: np.empty(0, np.float32))
    lengths: Integers = field(default_factory=lambda: np.empty(0, np.int64))

    def extended(self, texts: Sequence[str]) -> "Lexicon":
        """With these texts as the next documents."""
        if not texts:
            return self
        terms, owners = term_ids(texts)
        postings, counts = np.unique(terms << _DOCUMENT_BITS | (owners + len(self.lengths)), return_counts=True)
        lengths = np.concatenate([self.lengths, np.bincount(owners, minlength=len(texts))])
        if not len(self.postings):
            return Lexicon(postings, counts.astype(np.float32), lengths)
        places = np.searchsorted(self.postings, postings)
        return Lexicon(np.insert(self.postings, places, postings), np.insert(self.counts, places, counts), lengths)

    def match(self, terms: Integers, weights: Floats) -> Matches:
        starts, sizes = self._locate(terms)
        rarity = weights * self._rarity(sizes)
        term = np.repeat(np.arange(len(terms)), sizes)
        places = np.arange(len(term)) + (starts - sizes.cumsum() + sizes)[term]
        document, count = self.postings[places] & _DOCUMENT_MASK, self.counts[places]
        length = self.lengths[document] * (len(self.lengths) / max(self.lengths.sum(), 1))
        damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * length)
        return Matches(terms, term, document, rarity[term] * count * (SATURATION + 1) / (count + damping), rarity)

    def holds(self, terms: Integers, documents: Integers) -> NDArray[np.bool_]:
        """For each document, whether it has each term. The document -1 has none."""
        sought = terms << _DOCUMENT_BITS | documents[:, None]
        if not len(self.postings):
            return np.zeros(sought.shape, bool)
        return np.asarray(self.postings.take(self.postings.searchsorted(sought), mode="clip") == sought)

    def rarest(self, text: str) -> Floats:
        """The rarest terms of a document that some other has too, then their weights; each padded to `RAREST`."""
        terms = np.unique(term_ids([text])[0])
        _, sizes = self._locate(terms)
        rarity = self._rarity(sizes) ** 2 * ((sizes > 1) & (terms >= SINGLE_CHARACTERS))
        kept = np.argsort(-rarity, kind="stable")[: min(RAREST, np.count_nonzero(rarity))]
        row = np.zeros((2, RAREST))
        # Short of unit length, so that two messages of one common word each do not look identical.
        row[:, : len(kept)] = terms[kept], rarity[kept] / np.sqrt(rarity[kept] @ rarity[kept] + 100)
        return row.ravel()

    def novelty(self, order: Integers) -> Floats:
        """For each document, the share of its terms that none earlier in `order` has."""
        terms, documents = self.postings >> _DOCUMENT_BITS, self.postings & _DOCUMENT_MASK
        if not len(terms):
            return np.zeros(len(self.lengths))
        firsts = np.minimum.reduceat(order[documents], np.flatnonzero(np.diff(terms, prepend=-1)))
        introduced = np.bincount(firsts, minlength=len(order))[order]
        return introduced / (np.bincount(documents, minlength=len(order)) + 2.0)

    def _locate(self, terms: Integers) -> tuple[Integers, Integers]:
        starts = self.postings.searchsorted(terms << _DOCUMENT_BITS)
        return starts, self.postings.searchsorted((terms + 1) << _DOCUMENT_BITS) - starts

    def _rarity(self, sizes: Integers) -> Floats:
        return np.log1p((len(self.lengths) - sizes + 0.5) / (sizes + 0.5))


@lru_cache(maxsize=1 << 17)
def _stem_id(stem: str) -> int:
    return _STEM | zlib.crc32(stem.encode())
