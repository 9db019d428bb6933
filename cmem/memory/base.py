"""What every part of `Memory` shares."""

import os
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Self

from cmem.settings import Settings
from cmem.store import open_store

if TYPE_CHECKING:
    from cmem.text.encoder import Encoders


class MemoryBase:
    """The store, the settings and the encoders. Stages are imported on first use, to keep commands quick to start."""

    def __init__(
        self, db: str | os.PathLike[str] | None = None, *, settings: Settings | None = None, create: bool = True
    ) -> None:
        self.settings = settings or Settings()
        self._store = open_store(db, create=create, wait_seconds=self.settings.wait_seconds)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def location(self) -> str:
        """Where the store is."""
        return self._store.location

    def users(self) -> list[str]:
        """Everyone the store holds records for."""
        with self._store.read() as transaction:
            return transaction.users()

    def close(self) -> None:
        """Let go of the store."""
        self._store.close()

    @cached_property
    def _encoders(self) -> "Encoders":
        from cmem.text.encoder import Encoders

        return Encoders(self.settings.encoder)


def aware(moment: datetime) -> datetime:
    """A time without a zone is read as UTC, as it is in logs."""
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def clock(now: datetime | None) -> datetime:
    """The given time, else the real one. Only `Memory` reads the clock; stages take it as an argument."""
    return aware(now) if now else datetime.now().astimezone()
