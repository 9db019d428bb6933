"""The second look: signals that are worth taking only of the best few dozen documents."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from cmem.recall.index import Index
from cmem.recall.lexicon import RAREST, SINGLE_CHARACTERS, Integers, term_ids
from cmem.recall.query import Query
from cmem.recall.survey import Survey, nearness
from cmem.recall.traits import TRAITS, opening, traits_of
from cmem.scorer import Floats, Signals, products
from cmem.text.meaning import Meaning


@dataclass(frozen=True)
class Candidates:
    """Documents by number, best first so far.

    `likeness` is the cosine between their sentences nearest to the query, and nothing where their encoders differ.
    """

    numbers: Integers
    likeness: Floats
    shared_words: Floats
    signals: Signals


def examine(index: Index, query: Query, first: Survey, numbers: Integers, scores: Floats) -> Candidates:
    """`scores` are what the first look gave the documents that `numbers` lists."""
    timeline = index.timeline
    likeness, meaning = _nearest_sentences(index, first, numbers)
    table = index.traits.rows(numbers, lambda number: traits_of(index.documents[number]))
    traits = dict(zip(TRAITS, table.T, strict=True))
    speaks_of = nearness(traits.pop("first_day"), traits.pop("last_day"), query)
    intent, shared = query.intent, _shared_words(index, numbers)
    signals = {
        **{name: values[numbers] for name, values in first.signals.items()},
        **{f"is_{name}": values for name, values in zip(Meaning._fields, meaning.T, strict=True)},
        **traits,
        **_second_hop(index, numbers, scores, likeness, shared),
        **_stated(index, query, first, numbers),
        "cosine": first.cosine[numbers] * 3,
        "meaning_behind_best": first.signals["meaning"][numbers] - first.signals["meaning"][numbers].max(),
        "coverage": first.coverage[numbers] * 2,
        **_joint_coverage(index, first, numbers),
        "speaks_of_period": speaks_of,
        "recency": 1 / (1 + np.nan_to_num(timeline.last_day - timeline.day[numbers], nan=np.inf) / 14),
        "time_for_when": traits["has_time"] * intent["when"],
        "number_for_amount": traits["has_number"] * intent["amount"],
        "reply_asked_for": (1 - first.signals["by_person"][numbers]) * intent["assistant"],
    }
    return Candidates(numbers, likeness, shared, signals)


def _nearest_sentences(index: Index, first: Survey, numbers: Integers) -> tuple[Floats, Floats]:
    count = len(numbers)
    likeness = np.zeros((count, count))
    meaning = np.zeros((count, len(Meaning._fields)))
    for encoder, cosines in first.cosines.items():
        space = index.spaces[encoder]
        starts, ends = index.rows[encoder][numbers].T
        (here,) = np.nonzero(ends > starts)
        if len(here):
            starts, ends = starts[here], ends[here]
            reach = np.minimum(starts[:, None] + np.arange((ends - starts).max()), ends[:, None] - 1)
            nearest = starts + cosines[reach].argmax(axis=1)
            rows = space.rows[nearest]
            likeness[np.ix_(here, here)] = products(rows, rows)
            meaning[here] = space.meanings[nearest]
    np.fill_diagonal(likeness, 0)
    return likeness, meaning


def _second_hop(index: Index, numbers: Integers, scores: Floats, likeness: Floats, shared: Floats) -> Signals:
    """What a candidate has in common with the leading ones: the rest of an answer often lies there."""
    lead = np.exp(scores - scores[0])
    lead /= lead.sum()
    timeline = index.timeline
    order, session, day = timeline.order[numbers], timeline.session[numbers], timeline.day[numbers]
    later = order[:, None] > order
    together = session[:, None] == session
    days_apart = np.nan_to_num(np.abs(day[:, None] - day), nan=np.inf)
    changes = index.meanings[numbers, Meaning._fields.index("change")]
    # A leader has all of these in common with itself, or its neighbours would outrank it for being near it.
    return {
        "like_leaders": (likeness @ lead + lead) * 3,
        "words_of_leaders": (shared @ lead + lead / 2) * 5,
        "with_leaders": together @ lead * 2,
        "follows_leaders": ((together & later) / (1 + np.abs(order[:, None] - order) / 4) @ lead + lead) * 3,
        "days_from_leaders": np.maximum(1 / (1 + days_apart), together) @ lead * 2,
        "updates_leaders": changes * ((likeness * later) @ lead) * 5,
        "like_later_change": (likeness * later.T * changes).max(axis=1) * 2,
        "like_earlier": (likeness * later).max(axis=1) * 2,
        "like_later": (likeness * later.T).max(axis=1) * 2,
    }


def _shared_words(index: Index, numbers: Integers) -> Floats:
    """The cosine between the documents' rare terms."""
    rare = index.rare_terms.rows(numbers, lambda number: index.lexicon.rarest(opening(index.documents[number])))
    owner, place = rare[:, RAREST:].nonzero()
    by_term = rare[owner, place].argsort()
    owner, place = owner[by_term], place[by_term]
    terms, weights = rare[owner, place], rare[owner, place + RAREST]
    # Sorted by term, each holder pairs with the holders of the same term that come before it.
    earlier = np.arange(len(terms)) - terms.searchsorted(terms)
    one = np.repeat(np.arange(len(terms)), earlier)
    other = one - 1 - (np.arange(len(one)) - np.repeat(earlier.cumsum() - earlier, earlier))
    count = len(numbers)
    half = np.bincount(owner[one] * count + owner[other], weights[one] * weights[other], count**2).reshape(count, count)
    return np.asarray(half + half.T, float)


def _joint_coverage(index: Index, first: Survey, numbers: Integers) -> Signals:
    """How much of the query a message holds together with its neighbours, as an answer does with its question."""
    timeline, matches = index.timeline, first.matches
    weights = matches.rarity / max(matches.rarity.sum(), 1e-9) * 2
    own, before, after = (
        index.lexicon.holds(matches.terms, documents)
        for documents in (numbers, timeline.previous[numbers], timeline.next[numbers])
    )
    whole_words = matches.rarity * (matches.terms >= SINGLE_CHARACTERS) / np.log(2 * len(index.documents) + 2)
    return {
        "coverage_with_question": (own | before) @ weights,
        "coverage_with_both": (own | before | after) @ weights,
        "rarest_word": (own * whole_words).max(axis=1, initial=0) * 2,
    }


def _stated(index: Index, query: Query, first: Survey, numbers: Integers) -> Signals:
    """What the facts that were found in a document add to it."""
    confidence, importance = index.assurance[numbers].T
    named, coverage = np.zeros((2, len(numbers)))
    rarity = first.matches.rarity
    shares = dict(zip(query.terms.tolist(), (rarity / max(rarity.sum(), 1e-9)).tolist(), strict=True))
    for at in np.flatnonzero(confidence).tolist():
        facts = index.facts[number := int(numbers[at])]
        named[at] = any(fact.entity in query.entities for fact in facts)
        if slots := " ".join(fact.text for fact in facts if fact.attribute):
            held = index.remember(slots, number, partial(_term_set, slots))
            coverage[at] = 2 * sum(share for term, share in shares.items() if term in held)
    return {"confidence": confidence, "importance": importance, "entity_named": named, "coverage_by_slots": coverage}


def _term_set(text: str) -> frozenset[int]:
    return frozenset(term_ids([text])[0].tolist())
