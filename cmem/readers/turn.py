"""What a reader yields."""

from datetime import datetime
from typing import Any

import msgspec

from cmem.errors import InputError
from cmem.records import Role


class Turn(msgspec.Struct, array_like=True, gc=False):
    """A message as its log gives it. `by_owner` is set only by a format that knows whose log it is.

    A `movable` turn is the same one under another session name, which then is no part of its identity.
    """

    role: Role
    content: str
    time: datetime | None = None
    session: str | None = None
    id: str | None = None
    name: str | None = None
    user: str | None = None
    metadata: dict[str, Any] | None = None
    by_owner: bool | None = None
    movable: bool = False


class BadRecord(ValueError):  # noqa: N818
    """A record that cannot be read. The reason never quotes a message, which might hold a secret."""


class NotALogError(InputError):
    """A file that is no chat log. In a folder or a zip, it is a side file."""


Entry = tuple[int, Any]
"""A line number, and the record that starts there or the `BadRecord` that stands for it."""
