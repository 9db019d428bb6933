"""The second look: signals that are worth taking only of the best few dozen documents."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from cmem.recall.index import Index
from cmem.recall.lexicon import SINGLE_CHARACTERS, Integers, term_ids
from cmem.recall.query import Query
from cmem.recall.survey import Survey, nearness
from cmem.records import Message
from cmem.scorer import Floats, Signals, products
from cmem.text import cues
from cmem.text.dates import find_dates, has_time_word
from cmem.text.meaning import Meaning
from cmem.text.numbers import find_numbers
from cmem.text.vectors import Encodable, text_of

_TRAIT_CHARACTERS = 600
_TRAITS = (*cues.OF_MESSAGES, "has_number", "has_time", "first_day", "last_day")


@dataclass(frozen=True)
class Candidates:
    """Documents by number, best first so far, each with the sentence of it that is nearest to the query.

    `likeness` is the cosine between those sentences, and nothing where their encoders differ.
    """

    numbers: Integers
    sentence: Integers
    likeness: Floats
    shared_words: Floats
    signals: Signals


def examine(index: Index, query: Query, first: Survey, numbers: Integers, scores: Floats) -> Candidates:
    """`scores` are what the first look gave the documents that `numbers` lists."""
    timeline = index.timeline
    sentence, likeness, meaning = _nearest_sentences(index, first, numbers)
    table = np.array([index.remember("traits", at, partial(_traits, index.documents[at])) for at in numbers.tolist()])
    traits = dict(zip(_TRAITS, table.T, strict=True))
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
    return Candidates(numbers, sentence, likeness, shared, signals)


def _nearest_sentences(index: Index, first: Survey, numbers: Integers) -> tuple[Integers, Floats, Floats]:
    count = len(numbers)
    sentence, likeness = np.full(count, -1), np.zeros((count, count))
    meaning = np.zeros((count, len(Meaning._fields)))
    for encoder, cosines in first.cosines.items():
        space = index.spaces[encoder]
        starts, ends = index.rows[encoder][numbers].T
        (here,) = np.nonzero(ends > starts)
        if len(here):
            starts, ends = starts[here], ends[here]
            reach = np.minimum(starts[:, None] + np.arange((ends - starts).max()), ends[:, None] - 1)
            sentence[here] = cosines[reach].argmax(axis=1)
            rows = space.rows[starts + sentence[here]]
            likeness[np.ix_(here, here)] = products(rows, rows)
            meaning[here] = space.meanings[starts + sentence[here]]
    np.fill_diagonal(likeness, 0)
    return sentence, likeness, meaning


def _traits(document: Encodable) -> tuple[float, ...]:
    text = text_of(document)[:_TRAIT_CHARACTERS]
    dates = find_dates(text, document.time) if isinstance(document, Message) else []
    return (
        *cues.found_in(text, cues.OF_MESSAGES).values(),
        float(bool(find_numbers(text))),
        float(bool(dates) or has_time_word(text)),
        min((mention.first.toordinal() for mention in dates), default=np.nan),
        max((mention.last.toordinal() for mention in dates), default=np.nan),
    )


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
    terms, weights = zip(*(_rare_terms(index, number) for number in numbers.tolist()), strict=True)
    _, columns, holders = np.unique(np.concatenate(terms), return_inverse=True, return_counts=True)
    table = np.zeros((len(numbers), len(holders)), np.float32)
    table[np.repeat(np.arange(len(numbers)), [*map(len, terms)]), columns] = np.concatenate(weights)
    table = table.compress(holders > 1, axis=1)
    shared = products(table, table)
    np.fill_diagonal(shared, 0)
    return shared


def _rare_terms(index: Index, number: int) -> tuple[Integers, Floats]:
    if (rare := index.rare_terms.get(number)) is None:
        rare = index.rare_terms[number] = index.lexicon.rarest(text_of(index.documents[number])[:_TRAIT_CHARACTERS])
    return rare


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
    summed = np.zeros((len(numbers), 4))
    rarity = first.matches.rarity
    shares = dict(zip(query.terms.tolist(), (rarity / max(rarity.sum(), 1e-9)).tolist(), strict=True))
    for row, number in zip(summed, numbers.tolist(), strict=True):
        if facts := index.facts.get(number):
            row[0] = max(fact.confidence for fact in facts)
            row[1] = max(fact.importance for fact in facts)
            row[2] = any(fact.entity in query.entities for fact in facts)
            if slots := " ".join(fact.text for fact in facts if fact.attribute):
                held = index.remember(slots, number, partial(_term_set, slots))
                row[3] = 2 * sum(shares[term] for term in held.intersection(shares))
    return dict(zip(("confidence", "importance", "entity_named", "coverage_by_slots"), summed.T, strict=True))


def _term_set(text: str) -> frozenset[int]:
    return frozenset(term_ids([text])[0].tolist())
