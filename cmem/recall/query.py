"""Reading a query: its terms, its vectors, and the people, days and kind of answer that it asks about."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path

import numpy as np

from cmem.recall.index import Index
from cmem.recall.lexicon import Integers, term_ids
from cmem.scorer import Floats
from cmem.text import cues
from cmem.text.context_block import own_words
from cmem.text.dates import DateMention, find_dates
from cmem.text.dates.periods import Direction
from cmem.text.encoder import Encoders, Matrix, Model
from cmem.text.language import HAN, word_count
from cmem.text.meaning import Meaning, meanings
from cmem.text.passages import sentences
from cmem.text.terms import normalise, simplified

_RECENT_TURNS = 3
_RECENT_CHARACTERS = 400
# How much recent turns count beside a query that leans on them, and beside one that stands alone.
_LEANING, _STANDING = 1.0, 0.25
_FOLLOW_UP_WORDS = 8
_WORDS_IN_ONE_VECTOR = 80


@dataclass(frozen=True)
class Query:
    """`vectors` has one for each of the index's encoders. `periods` are first and last days, as ordinals."""

    text: str
    terms: Integers
    weights: Floats
    vectors: dict[str, Matrix]
    intent: dict[str, float]
    speakers: list[int]
    entities: set[str]
    periods: list[tuple[int, int]]


def read_query(text: str, recent: Sequence[str], now: datetime, index: Index, encoders: Encoders | None) -> Query:
    intent = cues.found_in(text, cues.OF_QUERIES)
    speakers, unnamed = _without_speakers(text, index.timeline.speakers)
    dates = _dates(unnamed, now, index.holdings.active, None if intent["pending"] else "past")
    leans = intent["follow_up"] and word_count(text) <= _FOLLOW_UP_WORDS
    turns = [own_words(turn).strip()[-_RECENT_CHARACTERS:] for turn in recent[-_RECENT_TURNS:]]
    background = [(turn, (_LEANING if leans else _STANDING) / len(turns)) for turn in turns if turn]

    as_own = _in_first_person(text, index.timeline.speakers[speakers[0]]) if len(speakers) == 1 else text
    weights: Counter[int] = Counter()
    for part, weight in [(_without(unnamed, dates), 1.0), *background]:
        weights |= Counter(dict.fromkeys(term_ids([part])[0].tolist(), weight))
    vectors, meaning = _encode(as_own, background, index, encoders)
    return Query(
        text=text,
        terms=np.array(sorted(weights), np.int64),
        weights=np.array([weights[term] for term in sorted(weights)], float),
        vectors=vectors,
        intent={
            **intent,
            "request": meaning.request,
            "enquiry": meaning.enquiry,
            "aside": meaning.aside,
            "dated": float(bool(dates)),
        },
        speakers=speakers,
        entities={name for plain, name in index.entities.items() if plain in unnamed},
        periods=[(mention.first.toordinal(), mention.last.toordinal()) for mention in dates],
    )


def _without_speakers(text: str, names: Sequence[str]) -> tuple[list[int], str]:
    """A name in a query points to what that person said. As a word it would find those who spoke to them."""
    named, plain = [], normalise(text)
    for number, name in enumerate(map(normalise, names)):
        for form in dict.fromkeys([name, *name.split()[:1]]):
            if len(form) > 1 and form in plain:
                pattern = re.escape(form) if re.match(f"[{HAN}]", form) else rf"(?<![a-z]){re.escape(form)}(?![a-z])"
                plain, count = re.subn(pattern, " ", plain)
                named += [number] if count else []
    return named, plain


def _in_first_person(text: str, name: str) -> str:
    """People do not call themselves by name, so a question about one is nearer their words without it."""
    if not name.isascii():
        return text.replace(name, "我")
    named = rf"\b{re.escape(name)}"
    return re.sub(rf"{named}\b", "I", re.sub(rf"{named}['’]s\b", "my", text))


def _dates(text: str, now: datetime, active: datetime | None, prefer: Direction | None) -> list[DateMention]:
    """Asked of an old log, "in March" means a March that the log has, but "yesterday" is still yesterday."""
    dates = find_dates(text, now, prefer=prefer)
    if not dates or not active or active >= now:
        return dates
    then = {mention.start: mention for mention in find_dates(text, active, prefer=prefer)}

    def in_log(mention: DateMention) -> DateMention:
        other = then.get(mention.start, mention)
        names_its_day = other.first.timetuple()[1:3] == mention.first.timetuple()[1:3]
        return other if names_its_day and mention.first > active.date() else mention

    return [*map(in_log, dates)]


def _without(text: str, dates: Sequence[DateMention]) -> str:
    """A relative date is matched against when things were said; its words meant another day then."""
    for mention in reversed(dates):
        if not any(character.isdigit() for character in text[mention.start : mention.end]):
            text = f"{text[: mention.start]} {text[mention.end :]}"
    return text


def _encode(
    text: str, background: list[tuple[str, float]], index: Index, encoders: Encoders | None
) -> tuple[dict[str, Matrix], Meaning]:
    searched = [space.model for space in index.spaces.values() if len(space.documents)]
    if not encoders or (not searched and encoders.models):
        return {}, Meaning(*[0.0] * len(Meaning._fields))
    spans = sentences(text) if word_count(text) > _WORDS_IN_ONE_VECTOR else []
    parts = [(text[start:end], len(spans) ** -0.5) for start, end in spans] or [(text, 1.0)]
    native = encoders.model_for(" ".join([text, *(turn for turn, _ in background)]))
    english, multilingual = encoders.models

    @cache
    def vector(model: Model) -> Matrix:
        if model == english != native:
            return _unit(vector(multilingual) @ _bridge(multilingual.fitted("bridge")))
        encoder = encoders.load(model)
        return _unit(sum(weight * encoder.encode_one(simplified(part)) for part, weight in parts + background))

    reader = native if native in searched else multilingual
    meaning = Meaning(*meanings(vector(reader)[None], reader)[0].tolist())
    return {model.id: vector(model) for model in searched}, meaning


def _unit(vector: object) -> Matrix:
    array = np.asarray(vector, np.float32)
    return array / np.float32(np.sqrt(array @ array))


@cache
def _bridge(path: Path) -> Matrix:
    """A fitted map by which a query that the English encoder cannot read can search that encoder's vectors."""
    with np.load(path) as fitted:
        return np.asarray(fitted["matrix"], np.float32)
