"""Keeping a store tidy."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from cmem.errors import InputError
from cmem.memory.base import MemoryBase, aware
from cmem.progress import Progress, unreported

if TYPE_CHECKING:
    from cmem.compact.report import CompactReport


class Compacting(MemoryBase):
    """Keeping a store tidy."""

    def compact(
        self,
        user: str | None = None,
        now: datetime | None = None,
        *,
        dry_run: bool = False,
        retain_days: int | None = None,
        progress: Progress = unreported,
    ) -> "CompactReport":
        """Merge duplicates, roll summaries up by week, expire, and cool what is unused, for one user or all.

        Ages count from `now`, else from each user's latest activity. Nothing that a user said is deleted, unless
        `retain_days` is given: then older messages go for good, as do facts that expired longer ago than that.
        """
        from cmem.compact.plan import Policy
        from cmem.compact.run import Compaction

        if retain_days is not None and retain_days < 1:
            raise InputError(f"The days to retain must be 1 or more, not {retain_days}.")
        keep = None if retain_days is None else _days(retain_days)
        policy = Policy(now and aware(now), _days(self.settings.cool_after_days), keep)
        encoders = self._encoders if self.settings.vectors else None
        return Compaction(self._store, encoders, policy, dry_run=dry_run).run(user, progress)


def _days(count: int) -> timedelta:
    return timedelta(days=min(count, timedelta.max.days))
