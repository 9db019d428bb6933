"""From ranked candidates to the few that are shown, with what is outdated giving way to what replaced it."""

from dataclasses import dataclass, field
from datetime import datetime

from cmem.recall import change
from cmem.recall.excerpts import Reader, without
from cmem.recall.ranking import Ranking, relevant
from cmem.recall.result import Reason, Replaced
from cmem.records import Fact, Message, Status, identity
from cmem.text.language import word_count
from cmem.text.passages import Span, clauses
from cmem.text.terms import normalise, terms
from cmem.text.vectors import text_of

_SHORT_ANSWER_WORDS = 8
_LONGEST_REWORDED = 1000


@dataclass
class Hit:
    """A document that will be shown. `position` is the candidate whose score it has, which may be one it replaced."""

    number: int
    position: int
    score: float
    status: Status = "current"
    fact: Fact | None = None
    hidden: list[Span] = field(default_factory=list)
    replaces: list[Replaced] = field(default_factory=list)
    question: int | None = None
    repeats: list[int] = field(default_factory=list)


class Selection:
    """`hits` are best first; `missed` says why each other candidate was left out, by its position."""

    def __init__(self, reader: Reader, ranking: Ranking, k: int, now: datetime, active: datetime | None) -> None:
        self._reader, self._ranking, self._now, self._active = reader, ranking, now, active
        self._index, self._intent = reader.index, reader.query.intent
        self._ledger = self._index.holdings.ledger
        self._numbers: list[int] = ranking.candidates.numbers.tolist()
        self._overtaken = {found.old: found for found in change.overtakings(self._index, reader.query, ranking)}
        self._hits: dict[int, Hit] = {}
        self._wordings: dict[tuple[object, ...], Hit] = {}
        self.missed: dict[int, Reason] = {}
        is_relevant = relevant(ranking, reader.query).tolist()
        for position in ranking.order.tolist():
            if not is_relevant[position]:
                self.missed[position] = "irrelevant"
            elif len(self._hits) >= k:
                self.missed[position] = "ranked lower"
            else:
                self._offer(self._numbers[position], position, position)
        self.hits = list(self._hits.values())[:k]
        shown = {hit.number for hit in self.hits}
        for position, number in enumerate(self._numbers):
            if number in shown:
                self.missed.pop(position, None)
            else:
                self.missed.setdefault(position, "ranked lower")

    def _offer(self, number: int, position: int | None, scored: int) -> Hit | None:
        """Show a document, or what has taken its place. Returns the hit that stands for it."""
        if number in self._hits:
            return self._hits[number]
        hit = Hit(number, scored, float(self._ranking.scores[scored]))
        if identity(self._index.documents[number]) in self._index.marked_wrong:
            self._miss(position, "marked wrong")
            return None
        if ended := self._ended_match(hit):
            return self._offer_successor(hit, ended, position)
        if position is not None and (overtaking := self._overtaken.get(position)):
            newer = self._numbers[overtaking.new]
            if not self._intent["past"]:
                successor = self._offer(newer, overtaking.new, scored)
                if successor and overtaking.certain:
                    successor.replaces.append(self._as_replaced(number))
                    self._miss(position, "outdated")
                    return successor
            elif overtaking.certain:
                hit.status = "superseded"
        return self._accept(hit, position)

    def _offer_successor(self, hit: Hit, ended: Fact, position: int | None) -> Hit | None:
        latest = self._ledger.latest(ended.id)
        if latest is ended:
            self._miss(position, "marked wrong")
            return None
        if self._asks_about(ended):
            hit.fact, hit.status = ended, self._ledger.status(ended.id)
            hit.hidden = [span for fact, span in self._ended(hit.number) if fact.id not in self._ledger.replaced_by]
            self._hits[hit.number] = hit
        number = self._index.source_of(latest)
        is_done = latest.kind == "task" and latest.negated and self._intent["pending"]
        is_withdrawn = is_done or self._ledger.status(latest.id) != "current"
        if number is not None and number not in self._hits and not is_withdrawn:
            hidden = [span for _, span in self._ended(number)]
            self._accept(Hit(number, hit.position, hit.score, fact=latest, hidden=hidden), None)
        if hit.number not in self._hits:
            self._miss(position, "outdated")
        return None if number is None else self._hits.get(number)

    def _asks_about(self, ended: Fact) -> bool:
        """Whether the query is about the past, or about days on which the ended fact was said."""
        day = ended.time and ended.time.toordinal()
        return bool(self._intent["past"] or any(day and a <= day <= b for a, b in self._reader.query.periods))

    def _accept(self, hit: Hit, position: int | None) -> Hit | None:
        hit.fact = hit.fact or self._fact_matched(hit)
        if hit.fact and self._ledger.status(hit.fact.id, self._now, self._active) == "expired":
            is_surely_over = hit.fact.expires or hit.fact.attribute
            if is_surely_over and self._intent["pending"] and not self._asks_about(hit.fact):
                self._miss(position, "outdated")
                return None
            hit.status = "expired"
        if self._intent["pending"] and not self._intent["past"] and self._only_closes_tasks(hit.number):
            self._miss(position, "outdated")
            return None
        wording = self._wording(hit)
        if first := self._wordings.get(wording):
            first.repeats.append(hit.number)
            self._miss(position, "repeated")
            return first
        if any(other.question == hit.number for other in self._hits.values()):
            self._miss(position, "repeated")
            return None
        hit.question = self._question_answered(hit.number)
        self._wordings[wording] = self._hits[hit.number] = hit
        return hit

    def _only_closes_tasks(self, number: int) -> bool:
        facts = self._index.facts.get(number, ())
        return bool(facts) and all(fact.kind == "task" and fact.negated for fact in facts)

    def _ended(self, number: int) -> list[tuple[Fact, Span]]:
        """The document's facts that no longer hold, each with the span that has gone out of date."""
        ended = []
        for fact in self._index.facts.get(number, ()):
            if self._ledger.status(fact.id) != "current":
                ended.append((fact, self._outdated_span(number, fact)))
        return ended

    def _outdated_span(self, number: int, fact: Fact) -> Span:
        """A slot's quote is its own clause. Of a whole sentence, it is the clauses that its successor speaks of."""
        text = text_of(self._index.documents[number])
        span = self._span_of(number, fact)
        if fact.attribute or fact.id not in self._ledger.replaced_by:
            return span
        later = set(terms(self._ledger.facts[self._ledger.replaced_by[fact.id]].text))
        spoken_of = [part for part in clauses(text, span) if later.intersection(terms(text[slice(*part)]))]
        return (spoken_of[0][0], spoken_of[-1][1]) if spoken_of else span

    def _span_of(self, number: int, fact: Fact) -> Span:
        document = self._index.documents[number]
        start = document.content.find(fact.citations[0].quote) if isinstance(document, Message) else -1
        return (start, start + len(fact.citations[0].quote)) if start >= 0 else (0, len(text_of(document)))

    def _ended_match(self, hit: Hit) -> Fact | None:
        """The ended fact, if it is what the query found in this document. Otherwise it is hidden from the rest."""
        if not (ended := self._ended(hit.number)):
            return None
        hit.hidden = [span for _, span in ended]
        text = text_of(self._index.documents[hit.number])
        spans, _ = self._reader.sentences(hit.number)
        standing = [piece for span in spans for piece in without(text, span, hit.hidden)]
        if len(ended) == 1 and not standing:
            return ended[0][0]
        nearness = self._reader.nearness(hit.number, [text[start:end] for start, end in hit.hidden + standing])
        nearest = int(nearness.argmax())
        return ended[nearest][0] if nearest < len(ended) else None

    def _fact_matched(self, hit: Hit) -> Fact | None:
        """The standing fact that the document's nearest sentence states, if it is that sentence's main point."""
        facts = [f for f in self._index.facts.get(hit.number, ()) if self._ledger.status(f.id) == "current"]
        if not facts or not isinstance(self._index.documents[hit.number], Message):
            return facts[0] if facts else None
        spans, nearness = self._reader.sentences(hit.number)
        start, end = spans[int(nearness.argmax())] if spans else (0, 0)
        within = [
            (fact, span) for fact in facts if (span := self._span_of(hit.number, fact))[0] < end and span[1] > start
        ]
        text = text_of(self._index.documents[hit.number])
        parts = [span for _, span in within] + without(text, (start, end), [span for _, span in within] + hit.hidden)
        if not within or len(parts) == 1:
            return within[0][0] if within else None
        nearest = int(self._reader.coverage([text[start:end] for start, end in parts]).argmax())
        return within[nearest][0] if nearest < len(within) else None

    def _wording(self, hit: Hit) -> tuple[object, ...]:
        """What repeats have in common. "Ran 5k today" on another day is no repeat, nor is another "yes"."""
        document, timeline = self._index.documents[hit.number], self._index.timeline
        text = text_of(document)
        if self._question_answered(hit.number) is not None:
            return (hit.number,)
        day = timeline.day[hit.number] if hit.fact is None or hit.fact.valid_from else None
        return (
            text if len(text) > _LONGEST_REWORDED else normalise(text),
            timeline.speaker[hit.number],
            timeline.by_person[hit.number],
            str(day),
        )

    def _question_answered(self, number: int) -> int | None:
        """The question before a message that is too short to be understood alone."""
        documents, previous = self._index.documents, int(self._index.timeline.previous[number])
        if previous < 0 or word_count(text_of(documents[number])[:200]) > _SHORT_ANSWER_WORDS:
            return None
        return previous if text_of(documents[previous]).rstrip().endswith(("?", "？", "吗", "呢")) else None

    def _as_replaced(self, number: int) -> Replaced:
        document = self._index.documents[number]
        spans, nearness = self._reader.sentences(number)
        text = text_of(document)[slice(*spans[int(nearness.argmax())])] if spans else ""
        return Replaced(identity(document), text, self._index.timeline.times[number])

    def _miss(self, position: int | None, reason: Reason) -> None:
        if position is not None:
            self.missed[position] = reason
