"""Noticing that a later statement outdates an earlier one, where no slot shows it.

A wrong link hides a true memory, so only the surest are made. Recall, which has the query to go by, finds more.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cmem.conversation import precedes, speaker
from cmem.holdings import Holdings
from cmem.records import Fact, Message, Replacement, Vectors, content_id
from cmem.scorer import Signals, probability, scorer
from cmem.text import cues
from cmem.text.dates import has_time_word
from cmem.text.encoder import Encoders
from cmem.text.meaning import Sentence, read_sentences
from cmem.text.numbers import find_numbers
from cmem.text.terms import terms

EXTRACTOR = "local"

_LEAST_CHANGE, _LEAST_LIKENESS = 0.2, 0.35
_RIVALS = 2
_KINDS = ("preference", "fact", "event", "task", "project")


class Statement(NamedTuple):
    fact: Fact
    sentence: Sentence


class Pair(NamedTuple):
    """`lead` is how much more alike the two are than the new one is with any other before it."""

    old: Statement
    new: Statement
    likeness: float
    lead: float


def relinked(holdings: Holdings, encoders: Encoders) -> Iterator[Replacement]:
    """All the user's links. Those found here are found afresh, since a late log can bring a likelier old statement."""
    facts, vectors = holdings.of(Fact), holdings.of(Vectors)
    usable = {model.id for model in encoders.models}

    def is_readable(fact: Fact | None) -> bool:
        source = vectors.get(fact.citations[0].key) if fact and fact.citations else None
        return source is not None and source.encoder in usable

    yield from find_replacements(holdings, encoders)
    for link in holdings.of(Replacement).values():
        if link.extractor != EXTRACTOR or not (is_readable(facts.get(link.old)) and is_readable(facts.get(link.new))):
            yield link


def find_replacements(holdings: Holdings, encoders: Encoders) -> Iterator[Replacement]:
    """The links among the facts whose messages are stored and encoded."""
    if not (pairs := list(likely_pairs(holdings, encoders))):
        return
    model = scorer("replacement")
    for pair, odds in zip(pairs, model.score(pair_signals(pairs), {}).tolist(), strict=True):
        if odds >= model.weights.thresholds["link"]:
            old, new = pair.old.fact.id, pair.new.fact.id
            confidence = round(probability(odds), 2)
            yield Replacement(
                user=holdings.user,
                id=content_id(old, new),
                old=old,
                new=new,
                confidence=confidence,
                extractor=EXTRACTOR,
            )


def likely_pairs(holdings: Holdings, encoders: Encoders) -> Iterator[Pair]:
    """Each statement that sounds like a change, with those most like it that its speaker made before."""
    for said in _comparable(holdings, encoders):
        rows = np.array([statement.sentence.vector for statement in said])
        for at, new in enumerate(said):
            if at and new.sentence.meaning.change >= _LEAST_CHANGE:
                likeness = (rows[:at] @ rows[at]).round(4)
                (near,) = np.nonzero(likeness >= _LEAST_LIKENESS)
                nearest = near[np.argsort(-likeness[near], kind="stable")[: _RIVALS + 1]].tolist()
                values = [*likeness[nearest].tolist(), _LEAST_LIKENESS, _LEAST_LIKENESS]
                for rank, other in enumerate(nearest[:_RIVALS]):
                    if _may_replace(said[other].fact, new.fact):
                        yield Pair(said[other], new, values[rank], values[rank] - values[int(rank == 0)])


def pair_signals(pairs: list[Pair]) -> Signals:
    rows = [_signals(pair) for pair in pairs]
    return {name: np.array([row[name] for row in rows], float) for name in rows[0]}


def _comparable(holdings: Holdings, encoders: Encoders) -> Iterator[list[Statement]]:
    """People's statements, oldest first, in groups of one speaker and one encoder."""
    messages, vectors = holdings.of(Message), holdings.of(Vectors)
    groups: defaultdict[tuple[str, str], list[Statement]] = defaultdict(list)
    for fact in holdings.ledger.facts.values():
        key = fact.citations[0].key if fact.citations and fact.role == "user" else None
        if key in messages and key in vectors:
            start = messages[key].content.find(fact.citations[0].quote)
            sentence = next((s for s in read_sentences(vectors[key], encoders) if s.span[1] > start), None)
            if sentence:
                groups[speaker(messages[key]), sentence.encoder].append(Statement(fact, sentence))
    return iter(groups.values())


def _may_replace(old: Fact, new: Fact) -> bool:
    """Two slots settle it themselves, and saying the same again changes nothing."""
    return not (old.attribute and new.attribute) and precedes(old, new) and old.text != new.text


def _signals(pair: Pair) -> dict[str, float]:
    old, new = pair.old, pair.new
    before, after = (statement.fact.citations[0].quote for statement in (old, new))
    old_terms, new_terms = set(terms(before)), set(terms(after))
    old_numbers, new_numbers = ({number.value for number in find_numbers(text)} for text in (before, after))
    return {
        "likeness": pair.likeness * 3,
        "lead": pair.lead * 5,
        "terms_of_old_kept": len(old_terms & new_terms) / (len(old_terms) + 1) * 3,
        "terms_of_new_known": len(old_terms & new_terms) / (len(new_terms) + 1) * 3,
        # In both languages a statement tends to open with what it is about.
        "subject_of_old_kept": bool(new_terms.intersection(terms(before)[:1])),
        "subject_of_new_known": bool(old_terms.intersection(terms(after)[:1])),
        "shares_a_term": bool(old_terms & new_terms),
        "other_number": bool(old_numbers - new_numbers and new_numbers - old_numbers),
        "same_number": bool(old_numbers & new_numbers),
        "both_times": has_time_word(before) and has_time_word(after),
        "same_kind": sum(getattr(old.sentence.meaning, k) * getattr(new.sentence.meaning, k) for k in _KINDS),
        "same_session": old.fact.citations[0].session == new.fact.citations[0].session,
        **{f"old_{name}": getattr(old.sentence.meaning, name) for name in (*_KINDS, "change")},
        **{f"new_{name}": getattr(new.sentence.meaning, name) for name in (*_KINDS, "change", "decision")},
        **{f"new_{name}": found for name, found in cues.found_in(after, cues.OF_MESSAGES).items()},
    }
