"""What a suite is made of: histories of messages, each with the cases that are asked of it."""

from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta

HELD_OUT = "held-out"

Text = Annotated[str, Meta(pattern=r"\S")]


class Case(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A query and what a right recall of it holds. With no `evidence` it is a probe, and nothing should come back.

    `answer` is a reference answer, for scoring the model's where there is no `expect`.
    """

    id: Text
    type: str = "untyped"
    query: Text
    asked_at: datetime | None = None
    evidence: tuple[str, ...]
    stale: tuple[str, ...] = ()
    expect: tuple[Text, ...] = ()
    forbid: tuple[Text, ...] = ()
    answer: str | None = None


class History(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One person's messages, in the form that `Memory.add` takes, and the cases about them."""

    id: Text
    language: str | None = None
    split: str | None = None
    messages: list[dict[str, Any]]
    cases: list[Case]

    def name_of(self, case: Case) -> str:
        """What reports and baselines call the case."""
        return f"{self.id}/{case.id}"

    def contents(self) -> dict[str, str]:
        """The text of each message that has an id."""
        return {str(message["id"]): str(message.get("content") or "") for message in self.messages if "id" in message}
