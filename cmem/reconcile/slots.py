"""Which statements in one slot outdate which."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from cmem.conversation import precedes
from cmem.reconcile.claims import Claim, Words
from cmem.records import Fact


def outdatings(slot: Sequence[Fact], claims: Mapping[str, Claim]) -> Iterator[tuple[Fact, Fact]]:
    """Each outdated fact with the one that outdated it, given a slot's facts in the order they were said."""
    for track in _tracks(slot):
        standing = _Standing(claims)
        for new in track:
            for old in standing.take_outdated_by(new):
                yield old, new
            standing.add(new)


def _tracks(slot: Sequence[Fact]) -> Iterator[list[Fact]]:
    """The sequences whose order is known: all that is dated, and each log that has undated messages."""
    yield [fact for fact in slot if fact.time]
    logs: dict[str, list[Fact]] = {fact.log: [] for fact in slot if not fact.time}
    for fact in slot:
        if fact.log in logs:
            logs[fact.log].append(fact)
    for log in logs.values():
        yield sorted(log, key=lambda fact: fact.place)


class _Standing:
    """The facts of a slot that nothing has outdated yet, indexed so that a new one meets only its rivals."""

    def __init__(self, claims: Mapping[str, Claim]) -> None:
        self._claims = claims
        self._facts: dict[Claim, list[Fact]] = {}
        self._exclusive: set[Claim] = set()
        self._by_value: defaultdict[tuple[Words, bool], set[Claim]] = defaultdict(set)
        self._tasks_by_word: defaultdict[str, set[Claim]] = defaultdict(set)

    def add(self, fact: Fact) -> None:
        claim = self._claims[fact.id]
        self._facts.setdefault(claim, []).append(fact)
        for index in self._indexes(fact):
            index.add(claim)

    def take_outdated_by(self, new: Fact) -> list[Fact]:
        outdated = []
        for claim in self._rivals(new):
            facts = self._facts.pop(claim)
            for index in (index for fact in facts for index in self._indexes(fact)):
                index.discard(claim)
            for fact in facts:
                if precedes(fact, new):
                    outdated.append(fact)
                else:
                    self.add(fact)
        return sorted(outdated, key=lambda fact: fact.id)

    def _indexes(self, fact: Fact) -> Iterator[set[Claim]]:
        claim = self._claims[fact.id]
        yield self._by_value[claim.value, claim.negated]
        if fact.exclusive and not fact.negated:
            yield self._exclusive
        if fact.kind == "task" and not fact.negated:
            yield from (self._tasks_by_word[word] for word in claim.value)

    def _rivals(self, new: Fact) -> set[Claim]:
        claim = self._claims[new.id]
        opposites = set(self._by_value[claim.value, not claim.negated])
        if not new.negated:
            return opposites | {held for held in self._exclusive if new.exclusive and not _agree(held, claim)}
        if new.exclusive and new.citations and new.value == new.citations[0].quote:
            return set(self._exclusive)  # "I quit my job" names no value, and ends whichever held.
        if new.kind == "task" and not opposites:
            # "Finished the report" ends "write the report", unless there are two reports to choose from.
            fewest, *others = sorted((self._tasks_by_word[word] for word in claim.value), key=len)
            named = fewest.intersection(*others)
            return named if len(named) == 1 else set()
        return opposites


def _agree(one: Claim, other: Claim) -> bool:
    """Whether two values are the same, or one only goes on to say more, as 北京朝阳区 does of 北京."""
    shorter, longer = sorted([one.value, other.value], key=len)
    if shorter == longer:
        return one.units == other.units or not (one.units and other.units)
    return longer[: len(shorter)] == shorter and not any(word[0].isdigit() for word in longer)
