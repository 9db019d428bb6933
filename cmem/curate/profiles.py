"""The profile as a person sees it: what is in force, its earlier versions, and how they differ."""

from datetime import datetime

import msgspec

from cmem.curate.lookup import resolve
from cmem.errors import InputError
from cmem.holdings import Holdings
from cmem.reconcile.profile import entry_of, is_style, last_rollback, profile_facts
from cmem.records import Fact, Feedback, ProfileEntry, ProfileVersion
from cmem.text.context_block import quoted
from cmem.text.language import language_of

_STYLE_LINE = {
    "en": ("When you reply, follow the user's wishes: ", "; ", "."),
    "zh": ("回复时请遵循用户的要求：", "；", "。"),
}


class Profile(msgspec.Struct, frozen=True, kw_only=True):
    """The entries in force, most important first.

    `style` is one line on how to reply, and empty if nothing is known of that. `version` is the number of the
    stored version that has just these entries, if one has.
    """

    user: str
    entries: tuple[ProfileEntry, ...]
    style: str
    version: int | None
    rolled_back_to: int | None


class Version(msgspec.Struct, frozen=True, kw_only=True):
    """A stored profile. Numbers count from the oldest, and shift if an older log arrives; ids never do."""

    number: int
    id: str
    time: datetime | None
    entries: tuple[ProfileEntry, ...]


class ProfileDiff(msgspec.Struct, frozen=True):
    """What the later of two profiles has gained and lost."""

    added: tuple[ProfileEntry, ...]
    removed: tuple[ProfileEntry, ...]


def current_profile(holdings: Holdings, now: datetime) -> Profile:
    facts = facts_in_force(holdings, now)
    versions, ids = history(holdings), [fact.id for fact in facts]
    rollback = last_rollback(holdings.of(ProfileVersion).values(), holdings.of(Feedback).values())
    return Profile(
        user=holdings.user,
        entries=tuple(map(entry_of, facts)),
        style=_style_line([fact.text for fact in facts if is_style(fact)]),
        version=next((each.number for each in versions if [entry.id for entry in each.entries] == ids), None),
        rolled_back_to=next((each.number for each in versions if rollback and each.id == rollback[0].id), None),
    )


def facts_in_force(holdings: Holdings, now: datetime) -> list[Fact]:
    versions, feedback = holdings.of(ProfileVersion).values(), holdings.of(Feedback).values()
    return profile_facts(holdings.ledger, versions, feedback, now=now, active=holdings.active)


def history(holdings: Holdings) -> list[Version]:
    """Every version, oldest first."""
    stored = sorted(
        holdings.of(ProfileVersion).values(),
        key=lambda each: (each.time.timestamp() if each.time else float("-inf"), len(each.entries), each.id),
    )
    return [
        Version(number=number, id=each.id, time=each.time, entries=each.entries)
        for number, each in enumerate(stored, 1)
    ]


def find_version(holdings: Holdings, named: int | str) -> Version:
    """The version with this number, this id, or an id that starts so."""
    versions = history(holdings)
    if numbered := [version for version in versions if str(version.number) == str(named)]:
        return numbered[0]
    if isinstance(named, int) or (named.isdecimal() and len(named) < 4):
        raise InputError(f"User {holdings.user!r} has no profile version {named}, only {len(versions)} in all.")
    by_id = {version.id: version for version in versions}
    return by_id[resolve(named, by_id, "profile version", holdings.user)]


def difference(old: tuple[ProfileEntry, ...], new: tuple[ProfileEntry, ...]) -> ProfileDiff:
    """Entries are compared by their text, so that saying a thing again is no change."""
    before, after = {entry.text for entry in old}, {entry.text for entry in new}
    return ProfileDiff(
        tuple(entry for entry in new if entry.text not in before),
        tuple(entry for entry in old if entry.text not in after),
    )


def _style_line(wishes: list[str]) -> str:
    if not wishes:
        return ""
    opening, separator, close = _STYLE_LINE[language_of(" ".join(wishes))]
    return opening + separator.join(dict.fromkeys(quoted(wish).rstrip(".。!！") for wish in wishes)) + close
