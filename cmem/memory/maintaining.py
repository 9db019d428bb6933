"""Erasing, checking and counting."""

from datetime import datetime
from typing import TYPE_CHECKING

from cmem.errors import EncoderError
from cmem.memory.base import MemoryBase, aware, clock
from cmem.progress import Progress, unreported

if TYPE_CHECKING:
    from cmem.erase.report import ForgetReport
    from cmem.health.report import DoctorReport
    from cmem.health.stats import Stats
    from cmem.text.encoder import Encoders


class Maintaining(MemoryBase):
    """Erasing, checking and counting."""

    def forget(
        self,
        user: str,
        *,
        session: str | None = None,
        entity: str | None = None,
        fact: str | None = None,
        dry_run: bool = False,
    ) -> "ForgetReport":
        """Erase a user for good, or one session, entity or fact of theirs, with all that derives from it.

        `fact` is the id of any recalled item. The messages that state a fact or mention an entity go too: see what
        that takes with `dry_run` first. If nothing matches, `InputError` says so. See docs/privacy.md.
        """
        from cmem.erase.choosing import Target
        from cmem.erase.run import Forgetting

        forgetting = Forgetting(self._store, self._usable_encoders(), user, Target(session, entity, fact))
        return forgetting.run(clock(None), dry_run=dry_run)

    def doctor(
        self, user: str | None = None, *, repair: bool = False, progress: Progress = unreported
    ) -> "DoctorReport":
        """Check the store, for one user or all. With `repair`, rebuild what can be derived. No message is changed."""
        from cmem.health.doctor import Doctor

        return Doctor(self._store, self._encoders if self.settings.vectors else None, repair=repair).run(user, progress)

    def stats(self, user: str | None = None, *, now: datetime | None = None) -> "Stats":
        """What the store holds for one user or all, what is pending, which rules fired, and what was rejected."""
        from cmem.extract.rules import Rules
        from cmem.health.stats import gather

        fields = Rules.load(self.settings.fields).fields
        return gather(self._store, user, self._usable_encoders(), fields, now and aware(now))

    def _usable_encoders(self) -> "Encoders | None":
        """A wrong encoder folder is no reason to refuse an erasure or a count."""
        try:
            return self._encoders if self.settings.vectors and self._encoders.models else None
        except EncoderError:
            return None
