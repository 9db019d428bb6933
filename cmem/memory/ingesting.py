"""Storing messages."""

import os
from collections.abc import Iterable, Mapping
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cmem.memory.base import MemoryBase
from cmem.progress import Progress, unreported
from cmem.records import DEFAULT_USER

if TYPE_CHECKING:
    from cmem.ingest.report import IngestReport
    from cmem.readers.times import DateOrder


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

    def ingest(
        self,
        paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
        *,
        user: str | None = None,
        format: str | None = None,
        tz: str | tzinfo | None = None,
        owner: str | None = None,
        columns: Mapping[str, str] | None = None,
        encoding: str | None = None,
        date_order: "DateOrder | None" = None,
        restore: bool = False,
        dry_run: bool = False,
        progress: Progress = unreported,
    ) -> "IngestReport":
        """Store the messages of chat logs: files, folders, archives, or "-" for standard input. See docs/ingest.md.

        What cannot be read is listed in the report. If nothing can, `InputError` says why.
        """
        from cmem.ingest.run import Ingest
        from cmem.readers.reader import ReadOptions
        from cmem.readers.times import zone_named

        options = ReadOptions(
            user=user, format=format, encoding=encoding, date_order=date_order, columns=dict(columns or {})
        )
        run = Ingest(
            self._store, options, zone=zone_named(tz), owner=owner, restore=restore, dry_run=dry_run, progress=progress
        )
        return run.run([Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths])
