"""Which of a document's facts a query has found. One message can hold a statement that stands and one that does not."""

from collections.abc import Sequence

from cmem.recall.excerpts import Reader, without
from cmem.recall.index import Index
from cmem.records import Fact, Message, Summary
from cmem.text.passages import Span, clauses
from cmem.text.terms import terms
from cmem.text.vectors import Encodable, text_of


def ended_facts(index: Index, number: int) -> dict[Fact, Span]:
    """The document's facts that no longer hold, each with the span that has gone out of date."""
    ledger, document = index.holdings.ledger, index.documents[number]
    return {
        fact: _outdated_span(document, fact, ledger.facts.get(ledger.replaced_by.get(fact.id, "")))
        for fact in _stated(index, number)
        if ledger.status(fact.id) != "current"
    }


def ended_match(reader: Reader, number: int, ended: dict[Fact, Span]) -> Fact | None:
    """The ended fact that is nearer the query than anything else in its document, if one is."""
    facts, hidden = list(ended), list(ended.values())
    text = text_of(reader.index.documents[number])
    standing = [piece for span in reader.sentences(number)[0] for piece in without(text, span, hidden)]
    if len(facts) == 1 and not standing:
        return facts[0]
    nearest = int(reader.nearness(number, [text[start:end] for start, end in hidden + standing]).argmax())
    return facts[nearest] if nearest < len(facts) else None


def standing_match(reader: Reader, number: int, hidden: list[Span]) -> Fact | None:
    """The fact that the document's nearest sentence states, unless the query is about the rest of that sentence."""
    index, document = reader.index, reader.index.documents[number]
    facts = [fact for fact in index.facts.get(number, ()) if index.holdings.ledger.status(fact.id) == "current"]
    if not facts or not isinstance(document, Message):
        return next(iter(facts), None)
    spans, nearness = reader.sentences(number)
    start, end = spans[int(nearness.argmax())] if spans else (0, 0)
    within = {fact: span for fact in facts if (span := _span_of(document, fact))[0] < end and span[1] > start}
    facts, text = list(within), text_of(document)
    parts = [*within.values(), *without(text, (start, end), [*within.values(), *hidden])]
    if not facts or len(parts) == 1:
        return next(iter(facts), None)
    nearest = int(reader.coverage([text[start:end] for start, end in parts]).argmax())
    return facts[nearest] if nearest < len(facts) else None


def _stated(index: Index, number: int) -> Sequence[Fact]:
    """A document's facts. A summary has none of its own, but goes out of date with those that it quotes."""
    document = index.documents[number]
    if not isinstance(document, Summary):
        return index.facts.get(number, ())
    sources = {citation.key for point in document.points for citation in point.citations}
    cited = (fact for fact in index.holdings.ledger.facts.values() if fact.citations)
    return [fact for fact in cited if fact.citations[0].key in sources and fact.citations[0].quote in document.text]


def _outdated_span(document: Encodable, fact: Fact, successor: Fact | None) -> Span:
    """A slot's quote is its own clause. Of a whole sentence, it is the clauses that its successor speaks of."""
    text, span = text_of(document), _span_of(document, fact)
    if fact.attribute or successor is None:
        return span
    later = set(terms(successor.text))
    spoken_of = [part for part in clauses(text, span) if later.intersection(terms(text[slice(*part)]))]
    return (spoken_of[0][0], spoken_of[-1][1]) if spoken_of else span


def _span_of(document: Encodable, fact: Fact) -> Span:
    text = document.content if isinstance(document, Message) else text_of(document)
    start = -1 if isinstance(document, Fact) else text.find(fact.citations[0].quote)
    return (start, start + len(fact.citations[0].quote)) if start >= 0 else (0, len(text_of(document)))
