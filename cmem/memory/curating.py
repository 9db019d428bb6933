"""Inspecting and correcting facts and profiles."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Literal

from cmem.memory.base import clock
from cmem.memory.extracting import Extracting
from cmem.records import DEFAULT_USER, FactKind, Feedback, Summary

if TYPE_CHECKING:
    from cmem.curate.editing import Editor, Opinion
    from cmem.curate.facts import FactView, StatusFilter
    from cmem.curate.profiles import Profile, ProfileDiff, Version
    from cmem.holdings import Holdings


class Curating(Extracting):
    """Inspecting and correcting facts and profiles. An id may be shortened to any prefix that is unique."""

    def facts(
        self,
        user: str = DEFAULT_USER,
        search: str | None = None,
        *,
        status: "StatusFilter" = "current",
        kind: FactKind | None = None,
        now: datetime | None = None,
    ) -> list["FactView"]:
        """A user's facts, newest first: those with this `status` ("all" for any) and every word of `search`."""
        from cmem.curate.facts import list_facts

        return list_facts(self._read_holdings(user), clock(now), search, status, kind)

    def timeline(self, fact_id: str, user: str = DEFAULT_USER, *, now: datetime | None = None) -> list["FactView"]:
        """Every statement on a fact's subject, oldest first."""
        from cmem.curate.facts import timeline

        return timeline(self._read_holdings(user), fact_id, clock(now))

    def remember(
        self,
        text: str,
        user: str = DEFAULT_USER,
        kind: FactKind | None = None,
        *,
        pin: bool = False,
        now: datetime | None = None,
    ) -> "FactView":
        """Add a fact by hand, as said `now`. Secrets in it are masked."""
        with self._editing(user, now) as editor:
            return editor.remember(text, kind, pin, self._rules, self._encoders if self.settings.vectors else None)

    def correct(self, fact_id: str, text: str, user: str = DEFAULT_USER, *, now: datetime | None = None) -> "FactView":
        """Put a fact in another's place. The old one stays in its history."""
        with self._editing(user, now) as editor:
            return editor.correct(fact_id, text, self._rules, self._encoders if self.settings.vectors else None)

    def pin(self, fact_id: str, user: str = DEFAULT_USER) -> "FactView":
        """Keep a fact at the head of the profile, and from expiring or cooling. A newer value still replaces it."""
        with self._editing(user) as editor:
            return editor.pin(fact_id, "pin")

    def unpin(self, fact_id: str, user: str = DEFAULT_USER) -> "FactView":
        """Let a pinned fact take its ordinary place again."""
        with self._editing(user) as editor:
            return editor.pin(fact_id, "unpin")

    def feedback(
        self,
        item_id: str,
        verdict: "Opinion",
        user: str = DEFAULT_USER,
        query: str | None = None,
        *,
        now: datetime | None = None,
    ) -> Feedback:
        """Judge a fact, message or summary that `query` recalled. "wrong" withdraws it; the others keep it warm."""
        with self._editing(user, now) as editor:
            return editor.rate(item_id, verdict, query)

    def profile(self, user: str = DEFAULT_USER, *, now: datetime | None = None) -> "Profile":
        """The standing facts about a user, and one line on how they want to be answered."""
        from cmem.curate.profiles import current_profile

        return current_profile(self._read_holdings(user), clock(now))

    def profile_history(self, user: str = DEFAULT_USER) -> list["Version"]:
        """Every version of the profile with its sources, oldest first."""
        from cmem.curate.profiles import history

        return history(self._read_holdings(user))

    def profile_diff(self, old: int | str, new: int | str | None = None, user: str = DEFAULT_USER) -> "ProfileDiff":
        """What changed from one version to another, or to the profile in force. Name each by number or id."""
        from cmem.curate.profiles import current_profile, difference, find_version

        holdings = self._read_holdings(user)
        later = current_profile(holdings, clock(None)) if new is None else find_version(holdings, new)
        return difference(find_version(holdings, old).entries, later.entries)

    def rollback_profile(
        self, version: int | str, user: str = DEFAULT_USER, *, now: datetime | None = None
    ) -> "Profile":
        """Return the profile to an earlier version. What is said from `now` on is added to it; no fact changes."""
        with self._editing(user, now) as editor:
            editor.roll_back(version)
        return self.profile(user, now=now)

    def summaries(self, user: str = DEFAULT_USER, *, level: Literal["session", "week"] = "session") -> list[Summary]:
        """A user's sessions, or the weeks that `compact` has rolled up, oldest first."""
        from cmem.curate.lookup import check_choice, check_user
        from cmem.summaries.chain import in_order

        check_user(user)
        check_choice(level, ("session", "week"), "level")
        with self._store.read() as transaction:
            return in_order(transaction.select(Summary, user, level=level))

    def _read_holdings(self, user: str) -> "Holdings":
        from cmem.curate.reading import read_holdings

        return read_holdings(self._store, user)

    @contextmanager
    def _editing(self, user: str, now: datetime | None = None) -> Iterator["Editor"]:
        from cmem.curate.editing import Editor
        from cmem.curate.lookup import check_user

        check_user(user)
        with self._store.claim([user]):
            yield Editor(self._store, user, clock(now))
