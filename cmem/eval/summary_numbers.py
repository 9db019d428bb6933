"""Whether summaries keep their numbers. No case sees this, since recall can quote the message itself."""

from collections.abc import Iterable
from decimal import Decimal

from cmem.records import Summary
from cmem.text.numbers import find_numbers


def count_faithful(summaries: Iterable[Summary]) -> tuple[int, int]:
    """Of the points that state a number or quote one: how many have just their quotes' numbers, and how many in all."""
    faithful = total = 0
    for point in (point for summary in summaries for point in summary.points):
        stated = _numbers(point.text)
        quoted = {number for citation in point.citations for number in _numbers(citation.quote)}
        if stated or quoted:
            total += 1
            faithful += stated == quoted
    return faithful, total


def _numbers(text: str) -> set[Decimal]:
    return {mention.value for mention in find_numbers(text)}
