"""Linking each summary to the one before it."""

from collections.abc import Iterable

from msgspec.structs import replace

from cmem.records import Summary


def in_order(summaries: Iterable[Summary]) -> list[Summary]:
    """Oldest first, and the same in every store. What is undated comes first."""
    return sorted(summaries, key=lambda each: (each.started.timestamp() if each.started else float("-inf"), each.id))


def rechain(summaries: Iterable[Summary]) -> list[Summary]:
    """Of all of one user's summaries, those whose `previous` must change, changed.

    Sessions make one chain and weeks another. An undated session has no place in time, and so none in a chain.
    """
    changed = []
    last: dict[str, str] = {}
    for summary in in_order(summaries):
        previous = last.get(summary.level)
        if summary.previous != previous:
            changed.append(replace(summary, previous=previous))
        if summary.started:
            last[summary.level] = summary.id
    return changed
