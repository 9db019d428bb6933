"""Which marks a user's records call for. They follow from those records alone, so a second run finds the same."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from datetime import datetime, timedelta
from typing import Literal

from cmem.compact.report import Change
from cmem.holdings import Holdings
from cmem.reconcile.ledger import TASK_LIFE, Ledger
from cmem.records import Fact, Feedback, Mark, Summary, content_id
from cmem.text.folding import folded
from cmem.text.language import HAN

_FILLER = re.compile(
    r"\b(?:the|really|just|also|still|oh|please|btw|by the way|as i said|like i said)\b"
    r"|真的|其实|对了|另外|顺便说一?下|再说一[次遍]|一直|非常|[很也啊呀呢哦啦嘛]"
)
_WORD = re.compile(rf"[{HAN}]|\d+(?:[.,]\d+)*|[^\W\d{HAN}]+|[^\s,.!，。！~]")


def due_marks(holdings: Holdings, moment: datetime | None, cool_after: timedelta) -> list[Mark]:
    """Every merge, expiry and cooling that holds at `moment`. Without one, nothing has an age."""
    ledger, user = holdings.ledger, holdings.user
    statuses = {key: ledger.status(key, moment, holdings.active) for key in ledger.facts}
    marks = [_mark(user, key, "expired", end_of(key, ledger)) for key in statuses if statuses[key] == "expired"]
    cooling = _Cooling(holdings, moment, cool_after)
    for alike in _duplicates([fact for fact in ledger.facts.values() if statuses[fact.id] == "current"], ledger):
        *repeats, kept = sorted(alike, key=lambda fact: fact.id in ledger.pinned)
        marks += [_mark(user, fact.id, "merged", kept.time, kept.id) for fact in repeats]
        sources = [citation.key for fact in alike for citation in fact.citations]
        if kept.id not in ledger.pinned:
            marks += cooling.marks([fact.id for fact in alike], [fact.time for fact in alike], sources)
    for summary in holdings.of(Summary).values():
        if summary.level == "session":
            marks += cooling.marks([summary.id], [summary.ended], [])
    return marks


def end_of(fact_id: str, ledger: Ledger) -> datetime | None:
    """When an expired fact ran out: at its deadline, or a week after it was last mentioned."""
    fact = ledger.facts[fact_id]
    return fact.expires or (fact.time and fact.time + TASK_LIFE)


def mark_changes(holdings: Holdings, due: list[Mark]) -> Iterator[Change]:
    """How the due marks differ from the stored ones, as a person would put it."""
    stored = holdings.of(Mark).values()
    texts: dict[str, Fact | Summary] = {**holdings.of(Fact), **holdings.of(Summary)}
    had, has = ({(mark.target, mark.state) for mark in marks} for marks in (stored, due))
    for mark in due:
        is_part = mark.state == "cold" and (mark.target, "merged") in has
        if (mark.target, mark.state) not in had and not is_part:
            action = "cooled" if mark.state == "cold" else mark.state
            yield Change(holdings.user, action, mark.target, texts[mark.target].text, mark.merged_into)
    outdated = holdings.ledger.replaced_by
    for target, state in sorted(had - has):
        is_gone = target not in texts or target in outdated or (target, "expired") in has
        if state == "cold" and not is_gone and (target, "merged") not in had:
            yield Change(holdings.user, "warmed", target, texts[target].text)


class _Cooling:
    """Finds what has gone unused. To be used is to be said, found helpful, or cited in a reply."""

    def __init__(self, holdings: Holdings, moment: datetime | None, after: timedelta) -> None:
        self._user, self._moment, self._after = holdings.user, moment, after
        in_order = sorted(holdings.of(Feedback).values(), key=lambda given: given.time)
        self._used = {given.target: given.time for given in in_order if given.verdict in ("helpful", "cited")}

    def marks(self, targets: list[str], said: list[datetime | None], sources: list[str]) -> list[Mark]:
        """Marks dated when the targets went cold, so that any later use is after them. What is undated never does."""
        times = [time for time in said if time]
        if not times or self._moment is None:
            return []
        last_use = max(times + [self._used[key] for key in targets + sources if key in self._used])
        if self._moment - last_use < self._after:
            return []
        return [_mark(self._user, target, "cold", last_use + self._after) for target in targets]


def _duplicates(facts: list[Fact], ledger: Ledger) -> list[list[Fact]]:
    """The facts in groups that say one thing: restatements, and sentences that differ only in filler."""
    groups: defaultdict[Hashable, list[Fact]] = defaultdict(list)
    sameness: dict[str, Hashable] = {}
    for fact in facts:
        if fact.id not in sameness:
            wording = fact.attribute is None and tuple(_WORD.findall(_FILLER.sub(" ", folded(fact.text))))
            same = (ledger.entities.key(fact.entity), fact.role, fact.negated, fact.valid_from, fact.valid_until)
            run = [fact, *ledger.restatements(fact.id)]
            sameness |= dict.fromkeys((each.id for each in run), (*same, wording) if wording else fact.id)
        groups[sameness[fact.id]].append(fact)
    return list(groups.values())


def _mark(
    user: str, target: str, state: Literal["cold", "expired", "merged"], time: datetime | None, into: str | None = None
) -> Mark:
    key = content_id(target, state, time, into)
    return Mark(user=user, id=key, target=target, state=state, merged_into=into, time=time)
