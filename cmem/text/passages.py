"""Splitting text into sentences, and sentences into clauses. Each piece is a verbatim span of the text."""

import re
from collections.abc import Iterator

from cmem.text.language import HAN, word_count

Span = tuple[int, int]

# A full stop ends a sentence unless it follows a title, an initial or a list number.
_SENTENCE_END = re.compile(
    r"\n|[。！？；]+[”’」』）]*|(?<![!?;])[!?;]++[\"')”’]*(?=\s|[^\x00-\x7f])"
    r"|(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|vs|No))(?<!\bMrs)(?<!\b[ei]\.[ge])(?<!^\d)\.[\"')”’]*(?=\s)",
    re.MULTILINE,
)
# Chinese chat often has a space where a comma would go.
_CLAUSE_END = re.compile(rf"[，、]|,(?!\d)|\s[-–—]\s|—|(?<=[{HAN}]) (?=[{HAN}])")
_LONGEST_WORDS = 48
_LONGEST_CHARACTERS = 400


def sentences(text: str) -> list[Span]:
    """The sentences of `text`. One that is too long for the encoder is split at clauses, and nothing is left out."""
    return [piece for span in _split(text, _SENTENCE_END, (0, len(text))) for piece in _shortened(text, span)]


def clauses(text: str, span: Span) -> list[Span]:
    """The parts of a sentence between its commas, dashes and pauses."""
    return list(_split(text, _CLAUSE_END, span))


def _split(text: str, boundary: re.Pattern[str], span: Span) -> Iterator[Span]:
    start = span[0]
    for end in [*(found.end() for found in boundary.finditer(text, *span)), span[1]]:
        piece = text[start:end]
        if stripped := piece.strip():
            first = start + len(piece) - len(piece.lstrip())
            yield first, first + len(stripped)
        start = end


def _fits(text: str, start: int, end: int) -> bool:
    length = end - start
    return length <= _LONGEST_WORDS * 2 or (
        length <= _LONGEST_CHARACTERS and word_count(text[start:end]) <= _LONGEST_WORDS
    )


def _shortened(text: str, span: Span) -> list[Span]:
    if _fits(text, *span):
        return [span]
    pieces: list[Span] = []
    for clause in clauses(text, span):
        for start, end in _chopped(text, *clause):
            if pieces and _fits(text, pieces[-1][0], end):
                pieces[-1] = pieces[-1][0], end
            else:
                pieces.append((start, end))
    return pieces


def _chopped(text: str, start: int, end: int) -> Iterator[Span]:
    """A clause in pieces that are sure to fit, cut at spaces where it has any."""
    while not _fits(text, start, end):
        limit = start + _LONGEST_WORDS * 2
        cut = space if (space := text.rfind(" ", start + 1, limit)) > 0 else limit
        yield start, cut
        start = cut + (text[cut] == " ")
    if start < end:
        yield start, end
