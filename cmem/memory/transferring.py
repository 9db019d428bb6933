"""Moving memory between stores."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, TYPE_CHECKING

from cmem.memory.base import MemoryBase
from cmem.progress import Progress, unreported

if TYPE_CHECKING:
    from cmem.transfer.importing import Erase
    from cmem.transfer.report import ExportReport, ImportReport


class Transferring(MemoryBase):
    """Moving memory between stores. See docs/transfer.md."""

    def export(
        self,
        target: str | os.PathLike[str] | IO[bytes],
        user: str | None = None,
        *,
        vectors: bool = True,
        progress: Progress = unreported,
    ) -> "ExportReport":
        """Write all that is known of one user, or of everyone, to a file or a binary stream, as JSON Lines."""
        from cmem.transfer.exporting import Export

        export = Export(self._store, user, vectors=vectors, progress=progress)
        return export.to_path(Path(target)) if isinstance(target, str | os.PathLike) else export.to_stream(target)

    def export_lines(self, user: str | None = None, *, vectors: bool = True) -> Iterator[bytes]:
        """The lines of an export, each with its newline. The store is free again before the first is read."""
        from cmem.transfer.exporting import Export

        return Export(self._store, user, vectors=vectors).lines()

    def import_(
        self,
        source: str | os.PathLike[str] | IO[bytes],
        *,
        user: str | None = None,
        rename: Mapping[str, str] | None = None,
        erase: "Erase" = None,
        restore: bool = False,
        dry_run: bool = False,
        progress: Progress = unreported,
    ) -> "ImportReport":
        """Merge in an export, or a dump of mem0, the MCP memory server or claude-mem: all of it, or `InputError`.

        `rename` maps the file's users to new names, and `user` owns the memories of a dump that names nobody.
        `restore` takes back what this store has forgotten. Where the file's erasure marks would delete records,
        `erase` decides: True deletes them, False keeps them, a function is asked, and None refuses the import.
        """
        from cmem.extract.rules import Rules
        from cmem.transfer.importing import Choices, Import

        choices = Choices(user=user, rename=rename or {}, erase=erase, restore=restore, dry_run=dry_run)
        encoders = self._encoders if self.settings.vectors else None
        return Import(self._store, encoders, Rules.load(self.settings.fields), choices, progress).run(source)
