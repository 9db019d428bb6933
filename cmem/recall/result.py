"""What a recall returns. `recall --json` prints the same names."""

from datetime import datetime
from typing import Literal

import msgspec

from cmem.records import Citation, ProfileEntry, Status

ItemKind = Literal["fact", "message", "summary"]
Reason = Literal["ranked lower", "irrelevant", "outdated", "marked wrong", "repeated", "over budget"]


class Replaced(msgspec.Struct, frozen=True):
    """An earlier value that an item has outdated."""

    id: str
    text: str
    time: datetime | None


class Item(msgspec.Struct, frozen=True, kw_only=True):
    """One memory. `id` is what feedback names.

    `speaker` is null for the user, "assistant", or a name from a group chat. `question` is what a short answer
    was answering. `namespace` is set if the item is a team's. `signals` is each signal's share of the score, and is
    filled only on request.
    """

    id: str
    kind: ItemKind
    text: str
    time: datetime | None
    score: float
    citations: tuple[Citation, ...]
    replaces: tuple[Replaced, ...] = ()
    status: Status = "current"
    speaker: str | None = None
    question: str | None = None
    namespace: str | None = None
    signals: dict[str, float] | None = None


class Miss(msgspec.Struct, frozen=True):
    """A candidate that was left out, and why. `message` is the log's id, if the candidate was a message."""

    id: str
    message: str | None
    text: str
    score: float
    reason: Reason


class Recall(msgspec.Struct, frozen=True, kw_only=True):
    """`items` are ranked, best first; `profile` goes with every query; `context` is the block to put in a prompt.

    `warnings` say when the search was less than whole. `missed` is filled only on request.
    """

    query: str
    user: str
    profile: tuple[ProfileEntry, ...]
    context: str
    items: tuple[Item, ...]
    warnings: tuple[str, ...] = ()
    missed: tuple[Miss, ...] | None = None
