"""Which of a query's best matches a later one has overtaken.

That both answer the same query is strong evidence that they are about one thing, and only recall has it. So this
finds changes that were put in other words, which extraction has to leave standing side by side.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cmem.recall.index import Index
from cmem.recall.lexicon import Integers
from cmem.recall.query import Query
from cmem.recall.ranking import Ranking
from cmem.scorer import Signals, scorer

_QUESTIONED = 12
_OF_EACH = (
    *("cosine", "meaning", "coverage", "by_person", "length", "asks", "supposes", "negates", "revises", "is_change"),
    *("is_preference", "is_fact", "is_event", "is_task", "is_project", "is_decision", "is_request"),
)


class Overtaking(NamedTuple):
    """Two candidates by position. If it is not `certain`, both are shown, the newer first."""

    old: int
    new: int
    certain: bool


def pairs(index: Index, ranking: Ranking) -> tuple[Integers, Integers, Signals]:
    """Each leading candidate with each that the same speaker said after it, and the signals of those pairs."""
    candidates, timeline = ranking.candidates, index.timeline
    numbers, signals, leaders = candidates.numbers, candidates.signals, ranking.order[:_QUESTIONED]
    is_later = timeline.later(numbers[leaders], numbers) & (signals["by_person"] > 0)
    is_later &= timeline.speaker[numbers[leaders], None] == timeline.speaker[numbers]
    row, new = np.nonzero(is_later)
    old = leaders[row]
    likeness, behind = candidates.likeness, (ranking.scores - ranking.scores.max()) / 3
    return (
        old,
        new,
        {
            **{f"old_{name}": signals[name][old] for name in _OF_EACH},
            **{f"new_{name}": signals[name][new] for name in _OF_EACH},
            "old_behind_best": behind[old],
            "new_behind_best": behind[new],
            "likeness": likeness[old, new] * 3,
            "short_of_likest_to_old": (likeness[old, new] - likeness.max(axis=1)[old]) * 5,
            "short_of_likest_to_new": (likeness[old, new] - likeness.max(axis=1)[new]) * 5,
            "shared_words": candidates.shared_words[old, new] * 3,
            "same_session": (timeline.session[numbers[old]] == timeline.session[numbers[new]]).astype(float),
            **{f"both_{name}": signals[name][old] * signals[name][new] for name in ("has_number", "has_time")},
        },
    )


def overtakings(index: Index, query: Query, ranking: Ranking) -> Iterator[Overtaking]:
    """For each candidate that seems overtaken, its likeliest successor."""
    old, new, signals = pairs(index, ranking)
    if not len(old) or not query.vectors:
        return
    model = scorer("overtaking")
    odds, thresholds = model.score(signals, query.intent), model.weights.thresholds
    likely = np.flatnonzero(odds >= thresholds["reorder"])
    found: set[int] = set()
    for at in likely[np.argsort(-odds[likely], kind="stable")].tolist():
        if old[at] not in found:
            found.add(int(old[at]))
            yield Overtaking(int(old[at]), int(new[at]), bool(odds[at] >= thresholds["drop"]))
