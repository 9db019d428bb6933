"""What the HTTP server accepts. An unknown field is an error, so that a misspelt one cannot widen an erasure."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from cmem import limits
from cmem.memory.chatting import DEFAULT_BUDGET


def _as_stored(name: str) -> str:
    if name != name.strip() or "\0" in name:
        raise ValueError("a name cannot hold a NUL, or start or end with a space")
    return name


def _within_years(time: datetime) -> datetime:
    if time.year not in limits.YEARS:
        raise ValueError(f"the year must be from {limits.YEARS[0]} to {limits.YEARS[-1]}")
    return time


Name = Annotated[str, Field(min_length=1, max_length=limits.NAME_CHARACTERS), AfterValidator(_as_stored)]
Text = Annotated[str, Field(max_length=limits.MESSAGE_CHARACTERS)]
Time = Annotated[datetime, AfterValidator(_within_years)]
Count = Annotated[int, Field(ge=1, le=100)]


class Turn(BaseModel, extra="forbid"):
    role: str
    content: Text | list[dict[str, Any]]


class NewMessage(Turn):
    user: Name | None = Field(None, description="If given, it must be the request's.")
    session: str | int | None = None
    id: str | int | None = None
    name: str | None = None
    time: str | float | None = Field(None, description="ISO 8601. An unknown time stays null.")
    metadata: dict[str, Any] | None = None


class ForUser(BaseModel, extra="forbid"):
    user: Name


class AddRequest(ForUser):
    messages: list[NewMessage]

    @model_validator(mode="after")
    def _keep_to_one_user(self) -> Self:
        if any(message.user not in (None, self.user) for message in self.messages):
            raise ValueError("a message names another user than the request does")
        return self


class _Search(ForUser):
    k: Count = 8
    now: Time | None = None
    shared: Name | None = Field(None, description="A team's namespace to search too.")
    explain: bool = False


class RecallRequest(_Search):
    query: Text
    as_of: Time | None = None
    recent: list[Text] = Field([], description="The turns before the query, oldest first.")


class ContextRequest(_Search):
    message: Text
    system: Text = ""
    session: Name | None = None
    history: list[Turn] | None = Field(None, description="The turns so far. Else those stored for the session.")
    budget: int = Field(DEFAULT_BUDGET, ge=1, description="The most tokens to send.")


class FeedbackRequest(ForUser):
    id: Name = Field(description="A recalled item's id.")
    verdict: Literal["helpful", "wrong", "cited"]
    query: Text | None = None


class ForgetRequest(ForUser):
    session: Name | None = None
    entity: Name | None = None
    fact: Name | None = None
    everything: bool = Field(False, description="Erase the whole user.")
    dry_run: bool = False

    @model_validator(mode="after")
    def _name_one_target(self) -> Self:
        if sum(map(bool, (self.session, self.entity, self.fact, self.everything))) != 1:
            raise ValueError("give exactly one of session, entity, fact and everything")
        return self
