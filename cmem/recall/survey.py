"""The first look: signals that are cheap enough to take of every document."""

from dataclasses import dataclass

import numpy as np

from cmem.recall.index import Index
from cmem.recall.lexicon import SINGLE_CHARACTERS, Matches
from cmem.recall.query import Query
from cmem.scorer import Floats, Signals
from cmem.text.encoder import Matrix
from cmem.text.meaning import Meaning

_SINGLE_CHARACTER_WEIGHT = 0.5
# What cosines look like in a typical history, and how many documents that belief is worth. A short history cannot
# show by itself whether its best match stands out.
_USUAL_COSINE, _USUAL_SPREAD, _USUAL_DOCUMENTS = 0.12, 0.12, 10
# What has no vectors is taken to be as near in meaning as its words suggest.
_DEVIATIONS_FOR_EVERY_WORD = 4.0
_DAYS_AROUND = (0.2, 0.5, 1.0, 0.5, 0.2)


@dataclass(frozen=True)
class Survey:
    """`cosines` has each sentence's, by encoder; `cosine` and `coverage` are absolute, and one a document."""

    signals: Signals
    matches: Matches
    cosines: dict[str, Matrix]
    cosine: Floats
    coverage: Floats


def survey(index: Index, query: Query) -> Survey:
    timeline, size = index.timeline, len(index.documents)
    weights = query.weights * np.where(query.terms < SINGLE_CHARACTERS, _SINGLE_CHARACTER_WEIGHT, 1)
    matches = index.lexicon.match(query.terms, weights)
    words = _relative(np.bincount(matches.document, matches.score, size))
    coverage = np.bincount(matches.document, matches.rarity[matches.term], size) / max(matches.rarity.sum(), 1e-9)

    cosines, cosine = {}, np.zeros(size)
    closest = coverage * _DEVIATIONS_FOR_EVERY_WORD
    overall = closest.copy()
    for encoder, vector in query.vectors.items():
        space = index.spaces[encoder]
        cosines[encoder] = each = np.vecdot(space.rows, vector)
        cosine[space.documents] = best = np.maximum.reduceat(each, space.starts)
        closest[space.documents] = _deviations(best)
        overall[space.documents] = _deviations(np.add.reduceat(each * space.shares, space.starts))

    meaning = dict(zip(Meaning._fields, index.meanings.T, strict=True))
    in_period = nearness(timeline.day, timeline.day, query)
    signals = {
        "words": words,
        "meaning": closest,
        "meaning_overall": overall,
        **_around("words", words, index),
        **_around("meaning", closest.clip(min=0), index),
        "words_session": _session_words(matches, index)[timeline.session],
        "meaning_session": _session_mean(closest, index)[timeline.session],
        "by_person": timeline.by_person.astype(float),
        "speaker_named": np.isin(timeline.speaker, query.speakers).astype(float) if query.speakers else np.zeros(size),
        "said_in_period": in_period,
        **_near_the_best(3 * (words + in_period) + overall, index),
        "novelty": index.novelty,
        "length": np.log1p(index.lexicon.lengths) / 3,
        "preference_for_request": meaning["preference"] * query.intent["request"],
        "decision_for_conclusion": meaning["decision"] * query.intent["conclusion"],
        "task_for_pending": meaning["task"] * query.intent["pending"],
        "change": meaning["change"],
        "states_something": meaning["preference"] + meaning["fact"] + meaning["event"] + meaning["project"],
        "open_task": index.tasks.clip(min=0),
        "closed_task": -index.tasks.clip(max=0),
    }
    return Survey(signals, matches, cosines, cosine, coverage)


def nearness(first: Floats, last: Floats, query: Query) -> Floats:
    """How near days are to a period that the query names: 1 within it, then fading. People report things afterwards."""
    near = np.zeros(len(first))
    for start, end in query.periods:
        slack = 1 + (end - start) / 10
        distance = np.maximum((first - end) / (3 * slack), (start - last) / slack).clip(min=0)
        near = np.fmax(near, 1 / (1 + distance))
    return near


def _relative(scores: np.ndarray) -> Floats:
    return np.asarray(scores / max(float(scores.max()), 1e-9), float)


def _deviations(cosines: Matrix) -> Floats:
    count = len(cosines) + _USUAL_DOCUMENTS
    centred = cosines - (cosines.sum(dtype=float) + _USUAL_COSINE * _USUAL_DOCUMENTS) / count
    return np.asarray(centred / np.sqrt((centred @ centred + _USUAL_SPREAD**2 * _USUAL_DOCUMENTS) / count), float)


def _around(name: str, scores: Floats, index: Index) -> Signals:
    """The scores of the message that this one answers, of the reply to it, and of the two beyond those."""
    previous, following = index.timeline.previous, index.timeline.next
    padded = np.append(scores, 0)
    before, after = padded[previous], padded[following]
    return {
        f"{name}_before": before,
        f"{name}_after": after,
        f"{name}_two_before": np.append(before, 0)[previous],
        f"{name}_two_after": np.append(after, 0)[following],
    }


def _near_the_best(match: Floats, index: Index) -> Signals:
    """How much of the best matching lies in a document's session, and around its day: the rest of a story does too."""
    timeline = index.timeline
    lead = np.exp(match - match.max())
    lead /= lead.sum()
    in_session = np.bincount(timeline.session, lead)[timeline.session]
    by_day = np.convolve(np.bincount(timeline.day_number, lead), _DAYS_AROUND)[len(_DAYS_AROUND) // 2 :]
    around_day = np.where(timeline.day_number > 0, by_day[timeline.day_number], in_session)
    return {
        "best_itself": np.sqrt(lead),
        "best_in_session": np.sqrt(in_session),
        "best_around_day": np.sqrt(around_day),
    }


def _session_words(matches: Matches, index: Index) -> Floats:
    """BM25 with each session as one document."""
    sizes = index.timeline.session_sizes
    cells, counts = np.unique(matches.term * len(sizes) + index.timeline.session[matches.document], return_counts=True)
    term, session = np.divmod(cells, len(sizes))
    damping = 0.5 + 0.5 * sizes[session] / sizes.mean()
    return _relative(np.bincount(session, matches.rarity[term] * counts / (counts + damping), len(sizes)))


def _session_mean(scores: Floats, index: Index) -> Floats:
    """Drawn towards nothing, so that a session of one message does not count its own score twice."""
    timeline = index.timeline
    return np.bincount(timeline.session, scores, len(timeline.session_sizes)) / (timeline.session_sizes + 4)
