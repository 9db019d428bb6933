"""Dropping what a later statement overturned. When unsure, both stay, in the order they were said."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from cmem.reconcile.ledger import Ledger
from cmem.records import Fact
from cmem.summaries import cues
from cmem.summaries.candidates import overlaps
from cmem.summaries.statement import Statement, tokens

# How many earlier statements are kept in view for each token. A bound keeps a long session linear.
_IN_VIEW = 8
REACH = 8
"""How far back, in turns, "make it Friday" can reach."""


def standing(statements: Iterable[Statement]) -> list[Statement]:
    """The statements, given in the order they were said, less those that a later one overturned."""
    kept: dict[Statement, None] = {}
    recent: deque[Statement] = deque(maxlen=_IN_VIEW)
    about: defaultdict[str, deque[Statement]] = defaultdict(lambda: deque(maxlen=_IN_VIEW))
    for later in statements:
        kept[later] = None
        if not later.asserted:
            continue
        if recent and (later.revises or later.section == "conclusion"):
            subject = _subject(later)
            rivals = about.get(min(subject), ()) if subject else recent
            earlier = [rival for rival in reversed(rivals) if rival in kept and rival.turn < later.turn]
            for overturned in _overturned(later, subject, earlier):
                del kept[overturned]
                if not subject and later.values:
                    later.about = overturned.about or _opening(overturned)
                    later.tokens |= _subject(overturned)
        recent.append(later)
        for token in later.tokens:
            about[token].append(later)
    return list(kept)


def without_outdated(statements: Iterable[Statement], facts: Sequence[Fact]) -> Iterator[Statement]:
    """Drop what the facts' slots show to be outdated. Of a sentence that said more, the rest is kept."""
    replaced = Ledger(facts).replaced_by if sum(fact.attribute is not None for fact in facts) > 1 else {}
    for statement in statements:
        old = [fact.citations[0].quote for fact in statement.facts if fact.id in replaced]
        if not old:
            yield statement
            continue
        for citation in dict.fromkeys(fact.citations[0] for fact in statement.facts):
            if not any(overlaps(citation.quote, quote) for quote in old):
                yield replace(statement, text=citation.quote, citations=(citation,))


def _subject(statement: Statement) -> frozenset[str]:
    """The tokens that say what a statement is about. It has none if it leans on what went before."""
    plain = statement.plain
    pivot = cues.PIVOT.search(plain)
    end = min([pivot.start() if pivot else len(plain), *(start for start, _, _ in statement.values)])
    return tokens(cues.LEAD_IN.sub(" ", plain[:end]))


def _opening(statement: Statement) -> str:
    """Its words up to its first value, without which nobody could tell what "make it 3,000" was about."""
    quotes = " ".join(citation.quote for citation in statement.citations)
    return quotes[: min((start for start, _, _ in statement.values), default=0)].strip()


def _overturned(later: Statement, subject: frozenset[str], earlier: list[Statement]) -> list[Statement]:
    """Which of the earlier statements, newest first, no longer hold."""
    if subject:
        same_matter = [each for each in earlier if subject <= each.tokens]
        if revalued := [each for each in same_matter if _revalues(later, each)]:
            # "The budget" may be either of two budgets, so only the last one spoken of goes.
            return revalued[:1] if later.revises else [each for each in revalued if _subject(each) == subject]
    elif later.revises:
        same_matter = [each for each in earlier if later.turn - each.turn <= REACH and each.section != "topic"]
        if revalued := [each for each in same_matter if _revalues(later, each)]:
            return revalued[:1]
    if not later.revises or later.values:
        return []
    named = [each for each in same_matter if each.tokens & _content(later)]
    chooses = later.section == "conclusion" and not cues.DONE.search(later.plain)
    choices = [each for each in same_matter[:1] if chooses and each.section == "conclusion" and not each.values]
    return named[:1] or choices


def _revalues(later: Statement, earlier: Statement) -> bool:
    """Whether it gives another date for a date, or another number for a number."""
    pairs = ((later.values_of(sort), earlier.values_of(sort)) for sort in ("date", "number"))
    return any(new and len(old) == 1 and new != old for new, old in pairs)


def _content(statement: Statement) -> frozenset[str]:
    return tokens(cues.PIVOT.sub(" ", cues.LEAD_IN.sub(" ", statement.plain)))
