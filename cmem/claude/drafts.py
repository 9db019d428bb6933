"""Checking a summary that the model wrote, and merging the pieces of a long one."""

from collections.abc import Sequence
from typing import NamedTuple, cast, get_args

from cmem.claude.findings import EXTRACTOR
from cmem.claude.pieces import Piece, quoted_in, sentence_around
from cmem.claude.replies import Line, one_line
from cmem.conversation import speaker
from cmem.records import Message, Point, Section, Summary
from cmem.summaries import cues
from cmem.summaries.extractive import session_summary
from cmem.summaries.faithful import unfaithful
from cmem.summaries.revisions import standing
from cmem.summaries.selection import select
from cmem.summaries.statement import Statement
from cmem.text.folding import folded
from cmem.text.language import language_of


class Checked(NamedTuple):
    """Where a line has a `fault`, its `point` is the source's own sentence, or None if it has no source."""

    line: Line
    point: Point | None
    fault: str | None


def checked(line: Line, piece: Piece) -> Checked:
    section = cast(Section, line.section.lower())
    if section not in get_args(Section):
        return Checked(line, None, "an unknown section")
    quotes = [(source.message, source.quote.strip()) for source in line.sources]
    found = [(message, quote) for name, quote in quotes if (message := quoted_in(piece.shown, name, quote))]
    whole = tuple(dict.fromkeys(message.cite(sentence_around(message, quote)) for message, quote in found))
    source, text = " ".join(citation.quote for citation in whole), one_line(line.text)
    if not found or len(found) < len(quotes):
        fault: str | None = "the quote is not in the source"
    elif not text or language_of(text) not in {language_of(citation.quote) for citation in whole}:
        fault = "it is not in the source's language"
    else:
        names = {speaker(message) for message, _ in found}
        fault = unfaithful(text, "\n".join([*(each.quote for each in whole), *sorted(names)]), said=found[0][0].time)
    return Checked(line, Point(section, source if fault else text, whole) if whole else None, fault)


def merged(session: Sequence[Message], pieces: Sequence[Sequence[Point]]) -> Summary | None:
    """One summary of each piece's points, without repeats or what a later piece overturned."""
    turns = {message.key: turn for turn, message in enumerate(session)}
    piece_of: dict[Statement, int] = {}
    for number, points in enumerate(pieces):
        for point in points:
            turn = max(turns[citation.key] for citation in point.citations)
            revises = any(cues.CHANGE.search(folded(citation.quote)) for citation in point.citations)
            piece_of[Statement(point.section, point.text, point.citations, 1.0, turn, revises=revises)] = number
    chosen = select(standing(sorted(piece_of, key=lambda statement: statement.turn)), piece_of.__getitem__)
    return session_summary(session, chosen, EXTRACTOR) if chosen else None
