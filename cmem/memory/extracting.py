"""Deriving facts, summaries and vectors."""

from functools import cached_property
from typing import TYPE_CHECKING

from cmem.memory.base import MemoryBase
from cmem.progress import Progress, unreported
from cmem.settings import Extractor

if TYPE_CHECKING:
    from cmem.extract.pipeline import ExtractReport
    from cmem.extract.rules import Rules


class Extracting(MemoryBase):
    """Deriving facts, summaries and vectors."""

    def extract(
        self,
        user: str | None = None,
        extractor: Extractor | None = None,
        *,
        again: bool = False,
        progress: Progress = unreported,
    ) -> "ExtractReport":
        """Turn pending sessions into facts, summaries, profiles and vectors, for one user or all.

        With `again`, what has been read is read once more, as new fields call for. What could not be done is in
        the report's `failures`, and stays pending.
        """
        from cmem.extract.derive import Tools
        from cmem.extract.pipeline import Extraction
        from cmem.store.pending import reopen

        users = None if user is None else [user]
        tools = Tools(self._encoders if self.settings.vectors else None, self._rules)
        if again:
            with self._store.write() as transaction:
                reopen(transaction, users)
        return Extraction(self._store, tools, progress).run(users)

    @cached_property
    def _rules(self) -> "Rules":
        from cmem.extract.rules import Rules

        return Rules.load(self.settings.fields)
