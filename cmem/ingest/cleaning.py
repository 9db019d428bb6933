"""Making a turn fit to store, or saying why it is not."""

from datetime import tzinfo
from typing import Any

import msgspec

from cmem import limits
from cmem.readers.turn import BadRecord, Turn
from cmem.text.secrets import mask, mask_within


def clean(turn: Turn, zone: tzinfo) -> int:
    """Check the turn, give its time a zone and mask its secrets, in place. Returns how many secrets it had."""
    if len(turn.content) > limits.MESSAGE_CHARACTERS:
        raise BadRecord(f"it is longer than the limit of {limits.MESSAGE_CHARACTERS:,} characters")
    labels = f"{turn.user}{turn.session}{turn.id}{turn.name}"
    if len(labels) > limits.NAME_CHARACTERS and any(
        len(label or "") > limits.NAME_CHARACTERS for label in (turn.user, turn.session, turn.id, turn.name)
    ):
        raise BadRecord(f"its user, session, id or name is over the limit of {limits.NAME_CHARACTERS:,} characters")
    _check_text(labels + turn.content)
    if turn.time:
        if turn.time.year not in limits.YEARS:
            raise BadRecord(f"its time is in the year {turn.time.year}")
        if turn.time.tzinfo is None:
            turn.time = turn.time.replace(tzinfo=zone)
    turn.content, secrets = mask(turn.content)
    if turn.name:
        turn.name, count = mask(turn.name)
        secrets += count
    if turn.metadata:
        turn.metadata, count = mask_within(_as_json(turn.metadata))
        secrets += count
    return secrets


def _check_text(text: str) -> None:
    if "\x00" in text:
        raise BadRecord("it holds a NUL character")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise BadRecord("it is not valid Unicode: it holds a lone surrogate, or a byte of another encoding") from None


def _as_json(metadata: dict[str, Any]) -> Any:
    """The metadata as the store will give it back."""
    _check_within(metadata, limits.NESTING)
    try:
        encoded = msgspec.json.encode(metadata)
        if len(encoded) <= limits.MESSAGE_CHARACTERS:
            return msgspec.json.decode(encoded)
    except (TypeError, ValueError, RecursionError, msgspec.MsgspecError):
        raise BadRecord("its metadata cannot be written as JSON") from None
    raise BadRecord(f"its metadata is longer than the limit of {limits.MESSAGE_CHARACTERS:,} characters")


def _check_within(value: object, depth: int) -> None:
    if isinstance(value, str):
        _check_text(value)
    elif isinstance(value, dict | list | tuple):
        if not depth:
            raise BadRecord(f"its metadata is nested deeper than the limit of {limits.NESTING}")
        for inner in (*value, *value.values()) if isinstance(value, dict) else value:
            _check_within(inner, depth - 1)
