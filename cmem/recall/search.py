"""One recall, from the query to the context block."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import msgspec

from cmem.errors import EncoderError
from cmem.recall.context import context_block
from cmem.recall.excerpts import Reader, shortened
from cmem.recall.index import Index
from cmem.recall.items import fitted
from cmem.recall.query import read_query
from cmem.recall.ranking import Ranking, rank
from cmem.recall.result import Item, Miss, Reason, Recall
from cmem.recall.selection import Hit, Selection
from cmem.records import Message, identity
from cmem.scorer import probability, scorer
from cmem.settings import Settings
from cmem.text.encoder import Encoders
from cmem.text.language import language_of, word_count
from cmem.text.vectors import text_of

# The tags, the preface and the headings.
_FRAME_WORDS = 24
_MISS_WORDS = 30


@dataclass(frozen=True)
class Request:
    """`active` is the time that ageing counts from, if it is not the user's latest activity."""

    query: str
    recent: Sequence[str]
    k: int
    now: datetime
    active: datetime | None
    explain: bool


@dataclass(frozen=True)
class _Search:
    reader: Reader
    ranking: Ranking
    selection: Selection


def recall(
    request: Request, own: Index, shared: Sequence[Index], encoders: Encoders | None, settings: Settings
) -> Recall:
    """Search the user's own index and any shared ones, and put the best of all in one block."""
    warnings: list[str] = []
    searches = [_search(request, index, encoders, warnings) for index in (own, *shared) if index.documents]
    each = ([(search, hit) for hit in search.selection.hits] for search in searches)
    found = list(heapq.merge(*each, key=_affinity, reverse=True))[: request.k]

    room = max(settings.context_words - _FRAME_WORDS, 0.0)
    overtaken = {earlier.id for _, hit in found for earlier in hit.replaces}
    standing = own.profile(request.now, request.active, min(settings.profile_words, room / 2))
    profile = tuple(entry for entry in standing if not any(cited.key in overtaken for cited in entry.citations))
    room -= sum(word_count(entry.text) + 2 for entry in profile)
    language = language_of(request.query)
    fits = fitted([(search.reader, hit) for search, hit in found], room, request.k, language)
    items = []
    for (search, hit), item in zip(found, fits, strict=True):
        if item is None:
            search.selection.missed[hit.position] = "over budget"
        else:
            items.append(_annotated(item, search, hit, own, request.explain))
    return Recall(
        query=request.query,
        user=own.holdings.user,
        profile=profile,
        context=context_block(profile, items, language),
        items=tuple(items),
        warnings=tuple(dict.fromkeys(warnings)),
        missed=_misses(searches) if request.explain else None,
    )


def _search(request: Request, index: Index, encoders: Encoders | None, warnings: list[str]) -> _Search:
    if encoders and index.spaces and (lacking := len(index.documents) - len(index.vectors)):
        warnings.append(
            f"{lacking:,} of {len(index.documents):,} messages and facts have no vectors from this encoder yet, "
            "and were searched by their words alone. Run `cmem extract`."
        )
    try:
        query = read_query(request.query, request.recent, request.now, index, encoders)
    except EncoderError as error:
        warnings.append(f"{error} This search was by words alone.")
        encoders = None
        query = read_query(request.query, request.recent, request.now, index, None)
    ranking = rank(index, query)
    reader = Reader(index, query, ranking.survey, encoders)
    active = request.active or index.holdings.active
    return _Search(reader, ranking, Selection(reader, ranking, request.k, request.now, active))


def _affinity(found: tuple[_Search, Hit]) -> float:
    """A score says how a hit stands within its own memory. Between two memories, plain nearness decides."""
    search, hit = found
    signals = search.ranking.candidates.signals
    return float(signals["cosine"][hit.position] + signals["coverage"][hit.position])


def _annotated(item: Item, search: _Search, hit: Hit, own: Index, explain: bool) -> Item:
    index = search.reader.index
    if index is not own:
        item = msgspec.structs.replace(item, namespace=index.holdings.user)
    if not explain:
        return item
    candidates = search.ranking.candidates
    shares = scorer("ranker").shares(candidates.signals, search.reader.query.intent, hit.position)
    shares["feedback_and_age"] = float(index.standing[candidates.numbers[hit.position]])
    largest_first = sorted(shares.items(), key=lambda share: -abs(share[1]))
    return msgspec.structs.replace(item, signals={name: round(v, 2) for name, v in largest_first if abs(v) >= 0.005})


def _misses(searches: Sequence[_Search]) -> tuple[Miss, ...]:
    misses = [_miss(search, *missed) for search in searches for missed in search.selection.missed.items()]
    return tuple(sorted(misses, key=lambda miss: -miss.score))


def _miss(search: _Search, position: int, reason: Reason) -> Miss:
    document = search.reader.index.documents[search.ranking.candidates.numbers[position]]
    return Miss(
        id=identity(document),
        message=document.id if isinstance(document, Message) else None,
        text=shortened(text_of(document)[:400], _MISS_WORDS),
        score=probability(search.ranking.scores[position]),
        reason=reason,
    )
