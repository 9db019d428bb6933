"""Scoring a user's documents against a query: a first look at all of them, and a second at the best."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cmem.recall.candidates import Candidates, examine
from cmem.recall.index import Index
from cmem.recall.lexicon import SINGLE_CHARACTERS, Integers
from cmem.recall.query import Query
from cmem.recall.survey import Survey, survey
from cmem.scorer import Floats, Signals, scorer

_CANDIDATES = 80
_TELLING = (
    *("cosine", "meaning", "coverage", "coverage_with_both", "coverage_by_slots", "is_preference", "is_worth"),
    *("said_in_period", "speaker_named"),
)


@dataclass(frozen=True)
class Ranking:
    """`scores` and `order` (best first) refer to the candidates by position."""

    survey: Survey
    candidates: Candidates
    scores: Floats
    order: Integers


def shortlist(index: Index, query: Query, first: Survey) -> Candidates:
    scores = scorer("first_look").score(first.signals, query.intent)
    # Rounded, and with ties settled by order, so that the same memory always gives the same answer.
    settled = scores.round(4) + index.timeline.order * (1e-5 / len(scores))
    best = np.argpartition(-settled, min(_CANDIDATES, len(scores)) - 1)[:_CANDIDATES]
    best = best[np.argsort(-settled[best])]
    return examine(index, query, first, best, scores[best])


def rank(index: Index, query: Query) -> Ranking:
    first = survey(index, query)
    candidates = shortlist(index, query, first)
    scores = scorer("ranker").score(candidates.signals, query.intent) + index.standing[candidates.numbers]
    return Ranking(first, candidates, scores, np.argsort(-scores.round(4), kind="stable"))


def topic_signals(ranking: Ranking, query: Query) -> Signals:
    """Whether this memory bears on the query at all. Scores cannot tell: something always ranks first."""
    signals, leaders = ranking.candidates.signals, ranking.order[:3]
    matches, cosines = ranking.survey.matches, np.sort(signals["cosine"])
    summary = {
        **{f"leading_{name}": signals[name][leaders].max() for name in _TELLING},
        "best_cosine": cosines[-1],
        "next_cosines": cosines[-4:].mean(),
        "best_coverage": signals["coverage"].max(),
        "known_terms": matches.rarity[np.unique(matches.term)].sum() / max(matches.rarity.sum(), 1e-9),
        "preferred_cosine": (signals["cosine"] * signals["is_preference"]).max(),
        "size": np.log1p(len(ranking.survey.cosine)) / 5,
        "unspaced": float((matches.terms < SINGLE_CHARACTERS).any()),
        "terms": np.log1p(np.count_nonzero(matches.terms >= SINGLE_CHARACTERS)) / 2,
        "best_score": ranking.scores.max() / 3,
        "is_small": float(len(ranking.survey.cosine) < 30),
        "best_words": signals["rarest_word"].max(),
        **query.intent,
    }
    return {name: np.array([value]) for name, value in summary.items()}


def relevance_signals(ranking: Ranking) -> Signals:
    """Whether each candidate is worth a place in the prompt."""
    signals = ranking.candidates.signals
    return {
        "behind_best": (ranking.scores - ranking.scores.max()) / 3,
        "cosine_behind_best": signals["cosine"] - signals["cosine"].max(),
        **{name: signals[name] for name in (*_TELLING, "with_leaders", "by_person")},
    }


def relevant(ranking: Ranking, query: Query) -> NDArray[np.bool_]:
    """For each candidate, whether it may be shown."""
    signals = ranking.candidates.signals
    # Whatever the vectors say, these are what was asked for: every word, the days named, or the tasks still open.
    asked_for = np.maximum(signals["coverage"], signals["coverage_by_slots"]) > 1.99
    asked_for |= (signals["said_in_period"] == 1) & (signals["by_person"] > 0) & (query.intent["aside"] < 0.5)
    asked_for |= signals["open_task"] * query.intent["pending"] > 0
    if not query.vectors:
        answers_match = (signals["words_before"] > 0) & (signals["by_person"] > 0)
        return asked_for | (signals["coverage"] > 0) | answers_match
    topic, relevance = scorer("topic"), scorer("relevance")
    if topic.score(topic_signals(ranking, query), query.intent)[0] < topic.weights.thresholds["answer"]:
        return asked_for
    odds = relevance.score(relevance_signals(ranking), query.intent)
    return asked_for | (odds >= relevance.weights.thresholds["show"])
