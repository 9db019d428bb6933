"""What holds now, derived from all that was observed. Nothing here depends on the order in which records arrive."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from datetime import datetime, timedelta
from functools import cached_property

import msgspec

from cmem.conversation import precedes, said_order
from cmem.reconcile.chains import Chains
from cmem.reconcile.claims import claim_of
from cmem.reconcile.entities import Entities
from cmem.reconcile.slots import outdatings
from cmem.records import Fact, Feedback, Mark, Replacement, Status

TASK_LIFE = timedelta(weeks=1)


class Ledger:
    """One user's facts and their state, as of a moment if one is given.

    A deadline passes against `now`. A task without one lapses against `active`, the user's latest activity, so
    that being away does not end it. Where either is None, nothing expires by it.
    """

    def __init__(
        self,
        facts: Iterable[Fact],
        replacements: Iterable[Replacement] = (),
        feedback: Iterable[Feedback] = (),
        marks: Iterable[Mark] = (),
        *,
        as_of: datetime | None = None,
    ) -> None:
        said = sorted((fact for fact in facts if _is_by(fact.time, as_of)), key=_order)
        self.facts: dict[str, Fact] = {fact.id: fact for fact in said}
        """Oldest first."""
        self.entities = Entities(said)
        self._claims = dict(
            zip(self.facts, map(claim_of, self.facts.values(), self.entities.of_each(self.facts.values())), strict=True)
        )
        self._links = self._usable(replacements)
        self._merges = sorted((mark.target, mark.merged_into or "") for mark in marks if mark.state == "merged")
        verdicts = self._on_facts([given for given in feedback if _is_by(given.time, as_of)])

        self._wrong: set[str] = set()
        self._settle()
        if wrong := self._called_wrong(verdicts):
            self._wrong = wrong
            self._settle()
        self.replaced_by: dict[str, str] = self._chains.next
        """For each outdated fact, the one that outdated it."""
        self.pinned: set[str] = self._pinned(verdicts)
        """The pinned facts, with their restatements."""

    def status(self, fact_id: str, now: datetime | None = None, active: datetime | None = None) -> Status:
        if fact_id in self._wrong:
            return "retracted"
        if successor := self.replaced_by.get(fact_id):
            return "retracted" if _withdraws(self.facts[successor]) else "superseded"
        deadline, mentioned = self._ends[self._runs[fact_id][-1].id]
        has_ended = (now and deadline and now > deadline) or (active and mentioned and active - mentioned > TASK_LIFE)
        return "expired" if has_ended and fact_id not in self.pinned else "current"

    def current(self, now: datetime | None = None, active: datetime | None = None) -> list[Fact]:
        """What holds, oldest first. A restated value comes once, by its latest statement; so do merged duplicates."""
        holding = {key: fact for key, fact in self.facts.items() if self.status(key, now, active) == "current"}
        merged = Chains()
        for duplicate, target in self._merges:
            if duplicate in holding and target in holding:
                merged.link(duplicate, target)
        duplicates: defaultdict[str, list[Fact]] = defaultdict(list)
        for duplicate in merged.next:
            duplicates[merged.end(duplicate)].append(holding.pop(duplicate))
        latest = {self._runs[key][-1].id: fact for key, fact in holding.items()}
        return [_folded(fact, duplicates.get(fact.id)) for fact in sorted(latest.values(), key=_order)]

    def restatements(self, fact_id: str) -> list[Fact]:
        """The other times that the same was said with no change between, oldest first."""
        return [fact for fact in self._runs[fact_id] if fact.id != fact_id]

    def latest(self, fact_id: str) -> Fact:
        """The fact that has taken this one's place in the end, by its latest statement; itself, if none has."""
        end = self._chains.end(fact_id)
        return self.facts[end] if end == fact_id else self._runs[end][-1]

    def replaces(self, fact_id: str) -> list[Fact]:
        """The other values that held before this one, newest first, each by its latest statement."""
        earlier: dict[str, Fact] = {}
        pending = [fact_id]
        while pending:
            for old in (old for fact in self._runs[pending.pop()] for old in self._outdated.get(fact.id, ())):
                if (last := self._runs[old][-1]).id not in earlier:
                    earlier[last.id] = last
                    pending.append(last.id)
        others = (fact for fact in earlier.values() if self._claims[fact.id] != self._claims[fact_id])
        return sorted(others, key=_order, reverse=True)

    def timeline(self, fact_id: str) -> list[Fact]:
        """Every statement on the fact's subject, whatever its status, oldest first."""
        subjects, pending = {self._subject(fact_id)}, [self._subject(fact_id)]
        while pending:
            for key in self._by_subject[pending.pop()]:
                linked = {
                    self._subject(other) for other in (self.replaced_by.get(key, key), *self._outdated.get(key, ()))
                }
                pending += linked - subjects
                subjects |= linked
        return sorted((self.facts[key] for subject in subjects for key in self._by_subject[subject]), key=_order)

    def _usable(self, replacements: Iterable[Replacement]) -> list[tuple[Fact, Fact]]:
        """The links that have both ends and do not point back in time, earliest first."""
        ids = {(link.old, link.new) for link in replacements if link.old in self.facts and link.new in self.facts}
        pairs = sorted(((self.facts[new], self.facts[old]) for old, new in ids), key=lambda ends: [*map(_order, ends)])
        return [(old, new) for new, old in pairs if not precedes(new, old)]

    def _on_facts(self, feedback: list[Feedback]) -> list[Feedback]:
        """The verdicts on facts. A wrong message takes its facts with it, even those that were extracted later."""
        wrong = {given.target: given for given in sorted(feedback, key=lambda f: f.time) if given.verdict == "wrong"}
        inherited = [
            msgspec.structs.replace(wrong[fact.citations[0].key], target=fact.id)
            for fact in self.facts.values()
            if fact.citations and fact.citations[0].key in wrong
        ]
        return [given for given in feedback if given.target in self.facts] + inherited

    def _settle(self) -> None:
        """Work out what outdates what: first by slots, then by links, which take restatements along."""
        self._chains = Chains()
        slots: defaultdict[Hashable, list[Fact]] = defaultdict(list)
        for key, fact in self.facts.items():
            if fact.attribute and key not in self._wrong:
                slots[self._claims[key].slot].append(fact)
        for slot in slots.values():
            for old, new in outdatings(slot, self._claims) if len(slot) > 1 else ():
                self._chains.link(old.id, new.id)
        self._runs = self._group_restatements()
        if self._links:
            self._follow_links()
            self._runs = self._group_restatements()

    def _follow_links(self) -> None:
        # A link to a fact that was wrong passes on to whatever corrected that fact.
        corrections = Chains()
        for old, new in self._links:
            if old.id in self._wrong:
                corrections.link(old.id, new.id)
        for old, linked in self._links:
            new = self.facts[corrections.end(linked.id)]
            if new.id not in self._wrong and old.id not in self._chains.next:
                for fact in self._runs[old.id]:
                    if fact is old or (precedes(fact, new) and self._claims[fact.id] != self._claims[new.id]):
                        self._chains.link(fact.id, new.id)

    def _group_restatements(self) -> dict[str, list[Fact]]:
        """For each fact, its run: the statements of its claim that stand or fell together."""
        groups: defaultdict[Hashable, list[Fact]] = defaultdict(list)
        units: dict[Hashable, tuple[str, ...]] = {}
        for key, fact in self.facts.items():
            claim = self._claims[key]
            same = (claim.slot, claim.value, claim.negated, claim.days, self._chains.next.get(key), key in self._wrong)
            # A bare 5,000 restates 5,000 yuan, but 5,000 dollars does not.
            is_other_unit = claim.units and units.setdefault(same, claim.units) != claim.units
            groups[same, claim.units if is_other_unit else ()].append(fact)
        for run in groups.values():
            if run[0].log == run[-1].log and not run[0].time:  # A log that is dated only in part keeps its own order.
                run.sort(key=lambda fact: (fact.log, fact.place))
        return {fact.id: run for run in groups.values() for fact in run}

    def _called_wrong(self, verdicts: list[Feedback]) -> set[str]:
        return {
            fact.id
            for given in verdicts
            if given.verdict == "wrong"
            for fact in self._runs[given.target]
            if fact.id == given.target or _is_by(fact.time, given.time)
        }

    def _pinned(self, verdicts: list[Feedback]) -> set[str]:
        pins = sorted(
            (given.time, given.verdict, given.target) for given in verdicts if given.verdict in ("pin", "unpin")
        )
        last_word = {self._runs[target][-1].id: verdict for _, verdict, target in pins}
        return {fact.id for key, verdict in last_word.items() if verdict == "pin" for fact in self._runs[key]}

    def _subject(self, fact_id: str) -> Hashable:
        claim = self._claims[fact_id]
        return claim.slot if claim.attribute and self.facts[fact_id].exclusive else (claim.slot, claim.value)

    @cached_property
    def _by_subject(self) -> dict[Hashable, list[str]]:
        subjects: dict[Hashable, list[str]] = {}
        for key in self.facts:
            subjects.setdefault(self._subject(key), []).append(key)
        return subjects

    @cached_property
    def _outdated(self) -> dict[str, list[str]]:
        outdated: dict[str, list[str]] = {}
        for old, new in self.replaced_by.items():
            outdated.setdefault(new, []).append(old)
        return outdated

    @cached_property
    def _ends(self) -> dict[str, tuple[datetime | None, datetime | None]]:
        runs = (run for key, run in self._runs.items() if key == run[-1].id)
        return {run[-1].id: (None, None) if self._is_a_deed(run) else _end_of(run) for run in runs}

    def _is_a_deed(self, run: list[Fact]) -> bool:
        """Something finished that was never a to-do, such as a book, is no task state and does not lapse."""
        return run[-1].kind == "task" and run[-1].negated and not any(fact.id in self._outdated for fact in run)


def _order(fact: Fact) -> tuple[float, str, int, str]:
    return *said_order(fact), fact.id


def _is_by(moment: datetime | None, limit: datetime | None) -> bool:
    return moment is None or limit is None or moment <= limit


def _withdraws(fact: Fact) -> bool:
    """Whether the fact only ends another. Turning against something is itself a preference, and so does more."""
    return fact.negated and (fact.exclusive or fact.kind != "preference")


def _end_of(run: list[Fact]) -> tuple[datetime | None, datetime | None]:
    """The deadline of a run of restatements, or else, of a task, when it was last mentioned."""
    last = run[-1]
    deadline = next((fact.expires for fact in reversed(run) if fact.expires), None)
    if deadline and (last.expires or _is_by(last.time, deadline)):
        return deadline, None
    return None, last.time if last.kind == "task" else None


def _folded(target: Fact, duplicates: list[Fact] | None) -> Fact:
    if not duplicates:
        return target
    facts = [target, *sorted(duplicates, key=_order)]
    citations = dict.fromkeys(citation for fact in facts for citation in fact.citations)
    earliest = min((fact.time for fact in facts if fact.time), default=None)
    return msgspec.structs.replace(target, citations=tuple(citations), time=earliest)
