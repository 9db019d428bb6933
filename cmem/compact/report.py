"""What `compact` did, or would do."""

from typing import Literal

import msgspec

Action = Literal["merged", "expired", "cooled", "warmed", "refreshed", "rolled_up", "dropped_facts"]


class Change(msgspec.Struct, frozen=True):
    """What happened to one fact or summary. A merged fact names the one that it went `into`."""

    user: str
    action: Action
    id: str
    text: str
    into: str | None = None


class CompactReport(msgspec.Struct, kw_only=True):
    """A count for each action, and the `changes` themselves.

    `kept_pending` counts the messages that were old enough to drop, but have yet to be extracted.
    """

    dry_run: bool
    users: int = 0
    merged: int = 0
    expired: int = 0
    cooled: int = 0
    warmed: int = 0
    refreshed: int = 0
    rolled_up: int = 0
    dropped_facts: int = 0
    dropped_messages: int = 0
    kept_pending: int = 0
    changes: list[Change] = []
    failures: list[str] = []

    def note(self, change: Change) -> None:
        self.changes.append(change)
        setattr(self, change.action, getattr(self, change.action) + 1)
