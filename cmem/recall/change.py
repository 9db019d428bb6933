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
_LEAST_LIKENESS, _ALIKE = 0.15, 0.45
_INTENTS = ("request", "overview", "amount", "present", "history", "when", "dated", "conclusion")
_KINDS = ("is_preference", "is_fact", "is_event", "is_task", "is_project")
_OF_EACH = (
    *(
        "cosine",
        "meaning",
        "coverage",
        "by_person",
        "length",
        "asks",
        "supposes",
        "negates",
        "adds",
        "revises",
        "is_change",
    ),
    *(*_KINDS, "is_decision", "is_request", "is_worth", "has_number", "has_time", "novelty", "rarest_word"),
)


class Overtaking(NamedTuple):
    """Two documents by number. If it is not `certain`, both are shown, the newer first."""

    old: int
    new: int
    certain: bool


def pairs(index: Index, ranking: Ranking, intent: dict[str, float]) -> tuple[Integers, Integers, Signals]:
    """Each leading candidate with each that the same speaker said after it, and the signals of those pairs."""
    candidates, timeline = ranking.candidates, index.timeline
    numbers, signals, leaders = candidates.numbers, candidates.signals, ranking.order[:_QUESTIONED]
    is_later = timeline.later(numbers[leaders], numbers) & (signals["by_person"] > 0)
    is_later &= timeline.speaker[numbers[leaders], None] == timeline.speaker[numbers]
    is_later &= candidates.likeness[leaders] >= _LEAST_LIKENESS
    # Between two slots, such as two projects' budgets, the ledger has already decided.
    is_later &= ~(index.has_slot[numbers[leaders], None] & index.has_slot[numbers])
    # "I also…" adds to what was said, unless it plainly changes it too.
    is_later &= (signals["adds"] == 0) | (signals["revises"] > 0) | (signals["is_change"] > 0.5)
    # Asked about certain days, what was said on them is not overtaken by what came after.
    is_later &= signals["said_in_period"] >= signals["said_in_period"][leaders, None].round()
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
            "later_mentions": np.log1p((is_later * (likeness[leaders] > _ALIKE)).sum(axis=1))[row],
            "mentions": np.log1p((likeness[leaders] > _ALIKE).sum(axis=1))[row],
            "short_of_best_later": (behind[new] - np.where(is_later, behind, -9).max(axis=1)[row]) * 2,
            "answers": np.full(len(old), np.log(np.exp(behind * 3).sum())),
            "days_apart": np.log1p(np.nan_to_num(timeline.day[numbers[new]] - timeline.day[numbers[old]]).clip(0)) / 3,
            "both_answer": np.minimum(signals["cosine"][old], signals["cosine"][new]),
            "change_in_kind": signals["is_change"][new] * likeness[old, new] * 3,
            "same_kind": sum(signals[kind][old] * signals[kind][new] for kind in _KINDS),
            **{f"asks_{name}": np.full(len(old), intent[name]) for name in _INTENTS},
            "same_session": (timeline.session[numbers[old]] == timeline.session[numbers[new]]).astype(float),
            **{f"both_{name}": signals[name][old] * signals[name][new] for name in ("has_number", "has_time")},
        },
    )


def overtakings(index: Index, query: Query, ranking: Ranking) -> Iterator[Overtaking]:
    """For each candidate that seems overtaken, its likeliest successor."""
    old, new, signals = pairs(index, ranking, query.intent)
    if not len(old) or not query.vectors:
        return
    model = scorer("overtaking")
    odds, thresholds = model.score(signals, query.intent), model.weights.thresholds
    likely = np.flatnonzero(odds >= thresholds["reorder"])
    found: set[int] = set()
    for at in likely[np.argsort(-odds[likely], kind="stable")].tolist():
        earlier, later = ranking.candidates.numbers[[old[at], new[at]]].tolist()
        if earlier not in found:
            found.add(earlier)
            yield Overtaking(earlier, later, bool(odds[at] >= thresholds["drop"]))
