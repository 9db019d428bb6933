"""From ranked candidates to the few that are shown, with what is outdated giving way to what replaced it."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field
from datetime import datetime

from cmem.recall import change
from cmem.recall.excerpts import Reader
from cmem.recall.matching import ended_facts, ended_match, standing_match
from cmem.recall.ranking import Ranking, relevant
from cmem.recall.result import Reason, Replaced
from cmem.records import Fact, Message, Status, identity
from cmem.text.language import word_count
from cmem.text.passages import Span
from cmem.text.vectors import text_of

_SHORT_ANSWER_WORDS = 8
_COURTESY_LENGTH = 80
_ACKNOWLEDGEMENT_WORDS = 30
_COURTESY = re.compile(
    r"\b(?:ok(?:ay)?|sure|great|got it|noted|understood|will do|all ?right|no problem|you.re welcome|good to know"
    r"|thanks?(?: you)?(?: for (?:sharing|letting me know))?|i.ll (?:remember that|keep that in mind))\b"
    r"|好的|收到|明白了?|了解|知道了|没问题|不客气|谢谢|嗯|我?已?记[下住]了?|[\W_]",
    re.IGNORECASE,
)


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
        self._reader, self._scores, self._now, self._active = reader, ranking.scores, now, active
        self._index, self._intent = reader.index, reader.query.intent
        self._ledger = self._index.holdings.ledger
        self._overtaken = {found.old: found for found in change.overtakings(self._index, reader.query, ranking)}
        self._hits: dict[Hashable, Hit] = {}
        self._outcomes: dict[int, Hit | Reason] = {}

        numbers, is_relevant = ranking.candidates.numbers.tolist(), relevant(ranking, reader.query).tolist()
        for position in ranking.order.tolist():
            if is_relevant[position] and len(self._hits) < k:
                self._offer(numbers[position], position)
        self.hits = list(self._hits.values())[:k]
        shown = {hit.number for hit in self.hits}
        self.missed: dict[int, Reason] = {}
        for position, number in enumerate(numbers):
            if number not in shown:
                outcome = self._outcomes.get(number, "ranked lower" if is_relevant[position] else "irrelevant")
                self.missed[position] = "ranked lower" if isinstance(outcome, Hit) else outcome

    def _offer(self, number: int, position: int, fact: Fact | None = None) -> Hit | Reason:
        """Show a document with the score of the candidate at `position`, or say why not. Each is judged once."""
        if number not in self._outcomes:
            self._outcomes[number] = "outdated"  # What a chain of successors finds, should it lead back here.
            self._outcomes[number] = self._judge(Hit(number, position, float(self._scores[position]), fact=fact))
        return self._outcomes[number]

    def _judge(self, hit: Hit) -> Hit | Reason:
        if identity(self._index.documents[hit.number]) in self._index.marked_wrong:
            return "marked wrong"
        if self._is_mere_courtesy(hit.number):
            return "irrelevant"
        if ended := ended_facts(self._index, hit.number):
            hit.hidden = list(ended.values())
            if not hit.fact and (fact := ended_match(self._reader, hit.number, ended)):
                return self._give_way(hit, fact, ended)
        if self._is_overtaken(hit) or self._echoes_outdated(hit.number):
            return "outdated"
        hit.fact = hit.fact or standing_match(self._reader, hit.number, hit.hidden)
        if hit.fact and self._ledger.status(hit.fact.id, self._now, self._active) == "expired":
            hit.status = "expired"
        return "outdated" if self._is_no_longer_pending(hit) else self._accept(hit)

    def _give_way(self, hit: Hit, fact: Fact, ended: dict[Fact, Span]) -> Hit | Reason:
        """The query found a fact that has ended. Its successor is shown, and so is it if the past is asked about."""
        latest = self._ledger.latest(fact.id)
        if latest is fact:
            return "marked wrong"
        outcome: Hit | Reason = "outdated"
        if self._asks_about(fact) and self._index.source_of(fact) == hit.number:  # Not a summary that quotes it.
            hit.fact, hit.status = fact, self._ledger.status(fact.id)
            hit.hidden = [span for other, span in ended.items() if other.id not in self._ledger.replaced_by]
            outcome = self._accept(hit)
        source = self._index.source_of(latest)
        if source == hit.number and not hit.fact:  # "I lived in Leeds, but I live in York now."
            hit.fact = latest
            return self._accept(hit)
        if source is not None and self._ledger.status(latest.id) == "current":
            self._offer(source, hit.position, latest)
        return outcome

    def _is_overtaken(self, hit: Hit) -> bool:
        """Puts any likely successor first. Only one that is certain takes the hit's place."""
        if (overtaking := self._overtaken.get(hit.number)) is None:
            return False
        if self._intent["past"]:
            hit.status = "superseded" if overtaking.certain else hit.status
            return False
        successor = self._offer(overtaking.new, hit.position)
        if overtaking.certain and isinstance(successor, Hit):
            spans, nearness = self._reader.sentences(hit.number)
            document = self._index.documents[hit.number]
            text = text_of(document)[slice(*spans[int(nearness.argmax())])] if spans else ""
            successor.replaces.append(Replaced(identity(document), text, self._index.timeline.times[hit.number]))
        return overtaking.certain and successor != "marked wrong"

    def _is_mere_courtesy(self, number: int) -> bool:
        """An assistant's "Got it" ranks by the message before it, and adds nothing. Its own words still find it."""
        document = self._index.documents[number]
        if (
            not isinstance(document, Message)
            or document.role != "assistant"
            or len(document.content) > _COURTESY_LENGTH
        ):
            return False
        if _COURTESY.sub("", document.content) or self._question_answered(number) is not None:
            return False
        return not self._reader.coverage([document.content]).any()

    def _echoes_outdated(self, number: int) -> bool:
        """Whether this is the assistant acknowledging, or repeating, a value that has since changed."""
        timeline = self._index.timeline
        previous = int(timeline.previous[number])
        if timeline.by_person[number] or previous < 0 or self._intent["past"] or self._intent["assistant"]:
            return False
        reply = text_of(self._index.documents[number])
        ended, overtaking = ended_facts(self._index, previous), self._overtaken.get(previous)
        if not (ended or (overtaking and overtaking.certain)):
            return False
        return word_count(reply) <= _ACKNOWLEDGEMENT_WORDS or any(f.exclusive and f.value in reply for f in ended)

    def _is_no_longer_pending(self, hit: Hit) -> bool:
        """Asked what is still to do, a finished or expired task is no answer. One that has only gone quiet may be."""
        if not self._intent["pending"] or self._intent["past"]:
            return False
        if hit.fact and hit.status == "expired":
            return bool(hit.fact.expires or hit.fact.attribute) and not self._asks_about(hit.fact)
        facts = self._index.facts.get(hit.number, ())
        return bool(facts) and all(fact.kind == "task" and fact.negated for fact in facts)

    def _asks_about(self, fact: Fact) -> bool:
        """Whether the query is about the past, or about the days on which the fact was said."""
        day, periods = fact.time and fact.time.toordinal(), self._reader.query.periods
        return bool(self._intent["past"] or any(day and first <= day <= last for first, last in periods))

    def _accept(self, hit: Hit) -> Hit | Reason:
        hit.question = self._question_answered(hit.number)
        if any(other.question == hit.number for other in self._hits.values()):
            return "repeated"
        first = self._hits.setdefault(self._wording(hit), hit)
        if first is not hit:
            first.repeats.append(hit.number)
        return hit if first is hit else "repeated"

    def _wording(self, hit: Hit) -> Hashable:
        """What repeats have in common. "Ran 5k today" on another day is no repeat, nor is another "yes"."""
        timeline, number = self._index.timeline, hit.number
        day = str(timeline.day[number]) if hit.fact is None or hit.fact.valid_from else None
        who = int(timeline.speaker[number]), bool(timeline.by_person[number])
        return text_of(self._index.documents[number]).casefold(), who, day, hit.question, hit.status

    def _question_answered(self, number: int) -> int | None:
        """The question before a message that is too short to be understood alone."""
        documents, previous = self._index.documents, int(self._index.timeline.previous[number])
        if previous < 0 or word_count(text_of(documents[number])[:200]) > _SHORT_ANSWER_WORDS:
            return None
        return previous if text_of(documents[previous]).rstrip().endswith(("?", "？", "吗", "呢")) else None
