"""One user's memory, laid out for search. An index is never changed: new records make a new one that shares the old."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from cmem.holdings import Holdings
from cmem.recall.lexicon import RAREST, Integers, Lexicon
from cmem.recall.space import Space
from cmem.recall.table import LazyTable
from cmem.recall.timeline import Timeline
from cmem.recall.traits import TRAITS
from cmem.reconcile.profile import standing_profile
from cmem.records import OWNER, Fact, Feedback, Mark, Message, ProfileEntry, ProfileVersion, Vectors, identity
from cmem.scorer import Floats
from cmem.text.encoder import Model
from cmem.text.meaning import Meaning
from cmem.text.terms import normalise
from cmem.text.vectors import Encodable, text_of

T = TypeVar("T")

# In log odds. There is no data to fit these on: each is enough to settle a near tie, and no more.
_HELPFUL, _COLD = 0.7, -0.3


class Index:
    """The documents that can be recalled: every message, and the facts and summaries that no message leads to."""

    def __init__(
        self, holdings: Holdings, models: tuple[Model, ...], min_confidence: float, earlier: "Index | None" = None
    ) -> None:
        self.holdings, self._models, self._min_confidence = holdings, models, min_confidence
        standalone = {r.id: r for r in holdings.standalone() if getattr(r, "confidence", 1) >= min_confidence}
        wanted: dict[str, Encodable] = {**holdings.of(Message), **standalone}
        if earlier and not earlier._is_part_of(wanted, holdings):
            earlier = None
        self.numbers: dict[str, int] = dict(earlier.numbers) if earlier else {}
        added = [document for key, document in wanted.items() if key not in self.numbers]
        self.numbers.update((identity(document), number) for number, document in enumerate(added, len(self.numbers)))
        self.documents: list[Encodable] = [*(earlier.documents if earlier else ()), *added]
        self.lexicon: Lexicon = (earlier.lexicon if earlier else Lexicon()).extended([*map(text_of, added)])
        self.timeline: Timeline = earlier.timeline if earlier and not added else Timeline(self.documents, self.numbers)
        self.spaces: dict[str, Space] = (
            dict(earlier.spaces) if earlier else {model.id: Space(model) for model in models}
        )
        self.vectors: dict[str, Vectors] = dict(earlier.vectors) if earlier else {}
        self._add_vectors()
        self._memo: dict[tuple[Hashable, int], Any] = earlier._memo if earlier else {}
        self.traits: LazyTable = LazyTable(len(self.documents), len(TRAITS), earlier.traits if earlier else None)
        # Not carried over: how rare a term is changes with every document.
        self.rare_terms = LazyTable(len(self.documents), 2 * RAREST)
        self._profiles: dict[Hashable, tuple[ProfileEntry, ...]] = {}

    def until(self, moment: datetime) -> "Index":
        """An index of what had been said by then."""
        return Index(self.holdings.until(moment), self._models, self._min_confidence)

    def prepare(self) -> None:
        """Work out now what the first query would."""
        for name in ("novelty", "meanings", "rows", "entities", "tasks", "has_slot", "assurance", "standing"):
            getattr(self, name)

    def remember(self, topic: Hashable, number: int, work_out: Callable[[], T]) -> T:
        """Something that depends on one document alone, worked out once."""
        if (topic, number) not in self._memo:
            self._memo[topic, number] = work_out()
        return cast(T, self._memo[topic, number])

    def profile(self, now: datetime, active: datetime | None, words: float) -> tuple[ProfileEntry, ...]:
        """The standing profile. Only facts that expire make it depend on the time, and tasks are not in it."""
        key = words, tuple(bool(fact.expires and now > fact.expires) for fact in self._expiring)
        if key not in self._profiles:
            held = self.holdings
            versions, feedback = held.of(ProfileVersion).values(), held.of(Feedback).values()
            self._profiles[key] = standing_profile(
                held.ledger, versions, feedback, now=now, active=active or held.active, words=words
            )
        return self._profiles[key]

    @cached_property
    def _expiring(self) -> list[Fact]:
        return [fact for fact in self.holdings.of(Fact).values() if fact.expires and fact.kind != "task"]

    @cached_property
    def standing(self) -> Floats:
        """What is added to each document's score for having been found helpful, or taken for having gone cold."""
        standing, last_used = np.zeros(len(self.documents)), dict[int | None, datetime]()
        for given in sorted(self.holdings.of(Feedback).values(), key=lambda given: given.time):
            if given.verdict in ("helpful", "cited") and (number := self._number_of(given.target)) is not None:
                last_used[number] = given.time
                standing[number] = max(standing[number], _HELPFUL * (given.verdict == "helpful"))
        for mark in self.holdings.of(Mark).values():
            if mark.state == "cold" and mark.time and (number := self._number_of(mark.target)) is not None:
                restated = (
                    self.holdings.ledger.restatements(mark.target) if mark.target in self.holdings.of(Fact) else []
                )
                uses = [last_used.get(number), *(fact.time for fact in restated)]
                if not any(use and use > mark.time for use in uses):
                    standing[number] = _COLD
        return standing

    @cached_property
    def marked_wrong(self) -> set[str]:
        """The messages and summaries that were called wrong. The ledger deals with facts."""
        wrong = {given.target for given in self.holdings.of(Feedback).values() if given.verdict == "wrong"}
        return wrong - self.holdings.of(Fact).keys()

    @cached_property
    def novelty(self) -> Floats:
        return self.lexicon.novelty(self.timeline.order)

    @cached_property
    def meanings(self) -> Floats:
        """For each document, the most that any of its sentences has of each meaning."""
        table = np.zeros((len(self.documents), len(Meaning._fields)))
        for space in self.spaces.values():
            if len(space.documents):
                table[space.documents] = np.maximum.reduceat(space.meanings, space.starts)
        return table

    @cached_property
    def rows(self) -> dict[str, Integers]:
        """For each encoder, where each document's rows start and end."""
        rows = {encoder: np.zeros((len(self.documents), 2), np.int64) for encoder in self.spaces}
        for encoder, space in self.spaces.items():
            rows[encoder][space.documents] = np.c_[space.starts, np.append(space.starts, len(space.rows))[1:]]
        return rows

    @cached_property
    def entities(self) -> dict[str, str]:
        """The entities that facts are about, by the plain form of their names."""
        names = {fact.entity for fact in self.holdings.ledger.facts.values()} - {OWNER}
        return {normalise(name): name for name in sorted(names)}

    @cached_property
    def facts(self) -> dict[int, list[Fact]]:
        """The facts that each document states."""
        stated: dict[int, list[Fact]] = {}
        for fact in self.holdings.ledger.facts.values():
            if fact.confidence >= self._min_confidence and (number := self.source_of(fact)) is not None:
                stated.setdefault(number, []).append(fact)
        return stated

    @cached_property
    def tasks(self) -> Floats:
        """1 for a document that states a task, and -1 for one that ends a task or whose task has been ended."""
        tasks, ledger = np.zeros(len(self.documents)), self.holdings.ledger
        for number, facts in self.facts.items():
            if ended := [fact.negated or fact.id in ledger.replaced_by for fact in facts if fact.kind == "task"]:
                tasks[number] = -1 if all(ended) else 1
        return tasks

    @cached_property
    def has_slot(self) -> NDArray[np.bool_]:
        """Whether each document states the one value of some slot."""
        slotted = np.zeros(len(self.documents), bool)
        slotted[[number for number, facts in self.facts.items() if any(fact.exclusive for fact in facts)]] = True
        return slotted

    @cached_property
    def assurance(self) -> Floats:
        """For each document, the greatest confidence and the greatest importance among its facts."""
        table = np.zeros((len(self.documents), 2))
        for number, facts in self.facts.items():
            table[number] = max(fact.confidence for fact in facts), max(fact.importance for fact in facts)
        return table

    def source_of(self, fact: Fact) -> int | None:
        """The document that states a fact: its message, or else the fact itself."""
        return self.numbers.get(fact.id if fact.id in self.numbers or not fact.citations else fact.citations[0].key)

    def _number_of(self, target: str) -> int | None:
        fact = self.holdings.of(Fact).get(target)
        return self.source_of(fact) if fact else self.numbers.get(target)

    def _is_part_of(self, documents: dict[str, Encodable], holdings: Holdings) -> bool:
        """Whether nothing that this index holds has gone or changed."""
        vectors = holdings.of(Vectors)
        return all(documents.get(key) is self.documents[number] for key, number in self.numbers.items()) and all(
            vectors.get(key) is entry for key, entry in self.vectors.items()
        )

    def _add_vectors(self) -> None:
        by_encoder: defaultdict[str, list[Vectors]] = defaultdict(list)
        for key, entry in self.holdings.of(Vectors).items():
            if key not in self.vectors and key in self.numbers and entry.encoder in self.spaces:
                self.vectors[key] = entry
                if entry.spans:
                    by_encoder[entry.encoder].append(entry)
        for encoder, entries in by_encoder.items():
            self.spaces[encoder] = self.spaces[encoder].extended([self.numbers[entry.id] for entry in entries], entries)
