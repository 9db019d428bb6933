"""Choosing a summary's points: the best of each piece first, and nothing twice."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice

from cmem.records import Point, Section
from cmem.summaries.negation import is_negative
from cmem.summaries.statement import Statement

_MOST_POINTS: dict[Section, int] = {"topic": 6, "conclusion": 10, "todo": 6, "attitude": 4}
_MOST_A_PIECE: dict[Section, int] = {"topic": 2, "conclusion": 6, "todo": 4, "attitude": 3}
_SAME_WORDING = 0.7


def select(statements: Sequence[Statement], piece_of: Callable[[Statement], Hashable]) -> tuple[Point, ...]:
    """The points, by section and then in the order they were said. No one piece can crowd out the others."""
    place = {statement: at for at, statement in enumerate(statements)}
    points: list[Point] = []
    for section, most in _MOST_POINTS.items():
        listed = [statement for statement in statements if statement.section == section]
        # A talk is named by how it opens, and settled by how it ends.
        ranked = sorted(listed if section == "topic" else reversed(listed), key=lambda each: -each.weight)
        chosen = islice(_distinct(ranked, piece_of, _MOST_A_PIECE[section]), most)
        points += [statement.point() for statement in sorted(chosen, key=place.__getitem__)]
    return tuple(points)


def _distinct(
    ranked: list[Statement], piece_of: Callable[[Statement], Hashable], most_a_piece: int
) -> Iterator[Statement]:
    chosen: list[Statement] = []
    taken: Counter[Hashable] = Counter()
    for statement in ranked:
        piece = piece_of(statement)
        if taken[piece] < most_a_piece and not any(_repeats(statement, other) for other in chosen):
            taken[piece] += 1
            chosen.append(statement)
            yield statement


def _repeats(one: Statement, other: Statement) -> bool:
    return one.plain == other.plain or (
        len(one.tokens & other.tokens) > _SAME_WORDING * len(one.tokens | other.tokens)
        and is_negative(one.plain) == is_negative(other.plain)
        and all(one.values_of(sort) == other.values_of(sort) for sort in ("date", "number"))
    )
