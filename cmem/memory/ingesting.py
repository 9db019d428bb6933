"""Storing messages."""

from collections.abc import Iterable, Mapping
from datetime import tzinfo
from typing import TYPE_CHECKING, Any

from cmem.memory.base import MemoryBase
from cmem.records import DEFAULT_USER

if TYPE_CHECKING:
    from cmem.ingest.report import IngestReport


class Ingesting(MemoryBase):
    """Storing messages."""

    def add(
        self,
        messages: Iterable[Mapping[str, Any]],
        *,
        user: str | None = None,
        tz: str | tzinfo | None = None,
        owner: str | None = None,
        restore: bool = False,
    ) -> "IngestReport":
        """Store messages: dicts with a `role` and a `content`, and perhaps `user`, `session`, `id`, `name`, `time`
        and `metadata`. If one is bad, `InputError` says which, and none is stored.

        `user` serves messages that name none, and `tz` times without a zone. In a group chat, `owner` names the
        speaker whose memory this is. `restore` takes back messages that were forgotten.
        """
        from cmem.ingest.adding import add_messages
        from cmem.readers.times import zone_named

        return add_messages(
            self._store, messages, user=user or DEFAULT_USER, zone=zone_named(tz), owner=owner, restore=restore
        )
