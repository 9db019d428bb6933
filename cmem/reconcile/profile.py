"""The standing facts about a user: what an assistant should know whatever it is asked."""

from collections.abc import Iterable
from datetime import datetime

from cmem.reconcile.ledger import Ledger
from cmem.reconcile.standing import is_of_someone_else, is_passing, names_a_limit, speaks_of_self, starts_a_limit
from cmem.records import OWNER, Fact, Feedback, ProfileEntry, ProfileVersion, content_id
from cmem.text.folding import folded
from cmem.text.language import word_count

_MOST_ENTRIES = 40
_BULLET_AND_DATE_WORDS = 2


def derive_profile(user: str, ledger: Ledger, active: datetime | None) -> ProfileVersion | None:
    """The profile that the facts give as of the user's latest activity, or None if none of them is a standing one."""
    entries = tuple(map(entry_of, _ranked(_standing_facts(ledger, active, active), ledger)))
    if not entries:
        return None
    return ProfileVersion(
        user=user,
        id=content_id("profile", [(entry.id, entry.text) for entry in entries]),
        time=max((entry.time for entry in entries if entry.time), default=None),
        entries=entries,
    )


def standing_profile(
    ledger: Ledger,
    versions: Iterable[ProfileVersion],
    feedback: Iterable[Feedback],
    *,
    now: datetime | None,
    active: datetime | None,
    words: float,
) -> tuple[ProfileEntry, ...]:
    """What goes with every query: the most important entries that fit in `words`."""
    entries = []
    for fact in profile_facts(ledger, versions, feedback, now=now, active=active):
        cost = word_count(fact.text) + _BULLET_AND_DATE_WORDS
        if cost <= words:
            words -= cost
            entries.append(entry_of(fact))
    return tuple(entries)


def profile_facts(
    ledger: Ledger,
    versions: Iterable[ProfileVersion],
    feedback: Iterable[Feedback],
    *,
    now: datetime | None,
    active: datetime | None,
) -> list[Fact]:
    """The facts of the profile in force, most important first. After a rollback: that version's, and what is newer."""
    facts, verdicts = _standing_facts(ledger, now, active), list(feedback)
    if found := last_rollback(versions, verdicts):
        version, moment = found
        newer = _since(moment, ledger, verdicts)
        restored = [
            ledger.facts[entry.id]
            for entry in version.entries
            if entry.id in ledger.facts and _can_return(entry.id, newer, ledger, now, active)
        ]
        facts = restored + [fact for fact in facts if fact.id in newer]
    return _ranked(facts, ledger)


def last_rollback(
    versions: Iterable[ProfileVersion], feedback: Iterable[Feedback]
) -> tuple[ProfileVersion, datetime] | None:
    """The version that the profile was last rolled back to, and when."""
    rollbacks = sorted((given.time, given.target) for given in feedback if given.verdict == "rollback")
    known = {version.id: version for version in versions} if rollbacks else {}
    return next(((known[target], moment) for moment, target in reversed(rollbacks) if target in known), None)


def is_style(fact: Fact) -> bool:
    """Whether the fact is about how to reply."""
    return (fact.attribute or "").startswith("style.")


def _standing_facts(ledger: Ledger, now: datetime | None, active: datetime | None) -> list[Fact]:
    current = ledger.current(now, active)
    subject = ledger.entities.key(_subject(current))
    return [
        fact
        for fact in current
        if fact.id in ledger.pinned or (_lasts(fact) and ledger.entities.key(fact.entity) == subject)
    ]


def _subject(facts: list[Fact]) -> str:
    """The owner; or, in a log that names its speakers and no owner, the only one who speaks of themselves."""
    if any(fact.entity == OWNER for fact in facts):
        return OWNER
    quotes = ((fact.entity, folded(fact.citations[0].quote)) for fact in facts if fact.citations and _lasts(fact))
    speakers = {name for name, quote in quotes if speaks_of_self(quote) and folded(name) not in quote}
    return speakers.pop() if len(speakers) == 1 else OWNER


def _lasts(fact: Fact) -> bool:
    """Whether it describes a person, and is no task, passing event, or mere withdrawal of something else."""
    if fact.role != "user" or fact.kind not in ("preference", "fact"):
        return False
    # Nothing has worked out whom a sentence that is kept whole is about: it is filed under whoever said it.
    is_whole = fact.attribute is None and fact.extractor in ("local", "manual")
    if is_whole and is_of_someone_else(fact.text):
        return False
    if fact.negated and (fact.exclusive or fact.kind == "fact"):
        return False
    return fact.extractor == "manual" or starts_a_limit(fact.text) or not _passes(fact, is_whole)


def _passes(fact: Fact, is_whole: bool) -> bool:
    if is_whole and is_passing(fact.text):
        return True
    is_dated = fact.valid_from is not None and not fact.exclusive and fact.attribute != "allergy"
    return fact.kind == "fact" and (is_dated or (fact.rule or "").endswith("event"))


def _ranked(facts: list[Fact], ledger: Ledger) -> list[Fact]:
    def priority(fact: Fact) -> tuple[bool, bool, bool, bool, float]:
        is_limit = names_a_limit(f"{fact.attribute or ''} {fact.text}")
        is_identity = fact.kind == "fact" and fact.exclusive
        return fact.id in ledger.pinned, is_style(fact), is_limit, is_identity, fact.importance * fact.confidence

    # The sort is stable, so of two equals the newer ends up first.
    return sorted(facts, key=priority)[::-1][:_MOST_ENTRIES]


def _since(moment: datetime, ledger: Ledger, verdicts: list[Feedback]) -> set[str]:
    """The facts said, restated or pinned after a rollback. An undated one is, unless the rollback set it aside."""
    set_aside = {given.target for given in verdicts if given.verdict == "rollback" and given.time == moment}
    newer = {key for key, fact in ledger.facts.items() if (fact.time > moment if fact.time else key not in set_aside)}
    newer |= {given.target for given in verdicts if given.verdict == "pin" and given.time > moment} & ledger.pinned
    return newer | {restated.id for key in newer for restated in ledger.restatements(key)}


def _can_return(fact_id: str, newer: set[str], ledger: Ledger, now: datetime | None, active: datetime | None) -> bool:
    """Whether a rolled-back entry stands: it is not wrong or expired, and nothing since has taken its place."""
    holds = fact_id in ledger.replaced_by or ledger.status(fact_id, now, active) == "current"
    return holds and ledger.latest(fact_id).id not in newer


def entry_of(fact: Fact) -> ProfileEntry:
    """A fact as a line of the profile."""
    return ProfileEntry(fact.id, fact.text, fact.time, fact.citations)
