"""Turning hits into items that, together, fit the context's budget."""

from collections.abc import Sequence

import msgspec

from cmem.conversation import speaker
from cmem.recall.context import item_line
from cmem.recall.excerpts import Reader, excerpt, shortened
from cmem.recall.result import Item, Replaced
from cmem.recall.selection import Hit
from cmem.records import OWNER, Citation, Fact, Message, Summary
from cmem.scorer import probability
from cmem.text.language import Language, word_count
from cmem.text.passages import sentences
from cmem.text.vectors import text_of

# Beyond this a message is mostly not about the query, however much room there is.
_MOST_WORDS = 220
_FEWEST_WORDS = 6
_ASIDE_WORDS = 30
_MOST_REPLACED = 5


def fitted(found: Sequence[tuple[Reader, Hit]], words: float, k: int, language: Language) -> list[Item | None]:
    """An item for each hit, or None where there was no room. Short ones are whole; long ones share the rest."""
    items: list[Item | None] = [None] * len(found)
    needs = [min(word_count(text_of(reader.index.documents[hit.number])[:4000]), _MOST_WORDS) for reader, hit in found]
    room_for = min(len(found), int(words // (_FEWEST_WORDS * 4)) or 1)
    spare_citations = k - len(found)
    for done, at in enumerate(sorted(range(room_for), key=needs.__getitem__)):
        reader, hit = found[at]
        share = min(words / (room_for - done), _MOST_WORDS)
        repeats = hit.repeats[:spare_citations]
        spare_citations -= len(repeats)
        item = _item(reader, hit, share, repeats)
        if (cost := _cost(item, language)) > share:
            item = _item(reader, hit, max(word_count(_shown(item)) - cost + share, _FEWEST_WORDS), repeats)
            cost = _cost(item, language)
        if item.text and cost <= words:
            items[at] = item
            words -= cost
    return items


def _cost(item: Item, language: Language) -> float:
    return word_count(item_line(item, language)) + 1


def _shown(item: Item) -> str:
    return item.text if item.kind == "summary" or not item.citations else " ".join(c.quote for c in item.citations)


def _item(reader: Reader, hit: Hit, words: float, repeats: list[int]) -> Item:
    index, fact = reader.index, hit.fact
    document = index.documents[hit.number]
    quotes = _quotes(reader, hit, words)
    item = Item(
        id=document.key if isinstance(document, Message) else document.id,
        kind="summary" if isinstance(document, Summary) else "message",
        text=" … ".join(quotes),
        time=index.timeline.times[hit.number],
        score=probability(hit.score),
        citations=(
            *_citations(document, quotes),
            *(c for n in repeats for c in _citations(index.documents[n], quotes)),
        ),
        replaces=tuple(hit.replaces[:_MOST_REPLACED]),
        status=hit.status,
        speaker=_speaker(document),
        question=None if hit.question is None else _last_sentence(text_of(index.documents[hit.question])),
    )
    if fact is None or not quotes:
        return item
    earlier = [Replaced(old.id, old.text, old.time) for old in index.holdings.ledger.replaces(fact.id)]
    text = fact.text if word_count(fact.text) <= words else item.text
    return msgspec.structs.replace(
        item, id=fact.id, kind="fact", text=text, replaces=(*earlier, *hit.replaces)[:_MOST_REPLACED]
    )


def _quotes(reader: Reader, hit: Hit, words: float) -> list[str]:
    document = reader.index.documents[hit.number]
    text = text_of(document)
    is_whole = not hit.hidden and (not isinstance(document, Message) or text is document.content)
    if is_whole and len(text) <= words * 8 and word_count(text) <= words:
        return [text]
    return excerpt(text, *reader.sentences(hit.number), hit.hidden, words)


def _citations(document: Message | Fact | Summary, quotes: list[str]) -> list[Citation]:
    if isinstance(document, Message):
        return [document.cite(quote) for quote in quotes if quote in document.content]
    if isinstance(document, Fact):
        return list(document.citations)
    shown = "\n".join(quotes)
    return [citation for point in document.points if point.text[:30] in shown for citation in point.citations][:3]


def _speaker(document: Message | Fact | Summary) -> str | None:
    if getattr(document, "role", None) == "assistant":
        return "assistant"
    name = speaker(document) if isinstance(document, Message) else OWNER
    return None if name == OWNER else name


def _last_sentence(text: str) -> str:
    tail = text[-400:]
    return shortened(tail[slice(*sentences(tail)[-1])], _ASIDE_WORDS)
