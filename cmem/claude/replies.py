"""The shapes that the model answers in. A shape's name is the prefix of its replies' ids."""

from functools import cache
from typing import Annotated, Any, TypeVar, get_args

import anthropic
import msgspec
from anthropic.types import Message

from cmem.claude.client import ModelError
from cmem.records import FactKind, Section

_STOPS = {
    "max_tokens": "The model's reply was cut off.",
    "model_context_window_exceeded": "The model's reply was cut off.",
    "refusal": "The model refused to answer.",
}


class UnusableReplyError(ModelError):
    """The model answered, but not with what was asked for."""


def _one_of(choices: object) -> msgspec.Meta:
    """Listed in the schema but read as any string, since a model may change an enum's case."""
    return msgspec.Meta(extra_json_schema={"enum": list(get_args(choices))})


class Source(msgspec.Struct):
    message: str
    quote: str


class Finding(Source):
    kind: Annotated[str, _one_of(FactKind)]
    entity: str
    attribute: str
    value: str
    text: str
    exclusive: bool
    negated: bool = False
    inferred: bool = False
    replaces: list[str] = []
    accepted: Source | None = None


class Findings(msgspec.Struct):
    facts: list[Finding]


class Line(msgspec.Struct):
    section: Annotated[str, _one_of(Section)]
    sources: list[Source]
    text: str


class Draft(msgspec.Struct):
    points: list[Line]


Shape = TypeVar("Shape", bound=msgspec.Struct)


@cache
def schema_of(shape: type[Findings | Draft]) -> dict[str, Any]:
    """The JSON Schema, within what structured output accepts."""
    _, parts = msgspec.json.schema_components([shape])
    return anthropic.transform_schema({**parts.pop(shape.__name__), "$defs": parts})


def usable_body(reply_id: str, message: Message) -> str:
    """The JSON of a reply that is whole and has the right shape. What looks valid may still have been cut short."""
    if message.stop_reason != "end_turn":
        stopped = f"The model stopped with {message.stop_reason!r}."
        raise UnusableReplyError(_STOPS.get(message.stop_reason or "", stopped))
    text = "".join(block.text for block in message.content if block.type == "text").strip()
    # A server that does not enforce the schema leaves the model free to fence its JSON.
    body = text.removeprefix("```").removeprefix("json").removesuffix("```").strip()
    parsed(body, Findings if reply_id.startswith(Findings.__name__) else Draft)
    return body


def parsed(body: str, shape: type[Shape]) -> Shape:
    try:
        return msgspec.json.decode(body, type=shape)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise UnusableReplyError("The model's reply was not the JSON asked for.") from error


def one_line(text: str) -> str:
    """What the model wrote, fit to store."""
    return " ".join(text.replace("\0", " ").split())
