"""Deriving facts, summaries and vectors."""

from functools import cached_property
from typing import TYPE_CHECKING, get_args

from cmem.errors import InputError
from cmem.memory.base import MemoryBase
from cmem.progress import Progress, unreported
from cmem.records import Depth
from cmem.settings import Extractor

if TYPE_CHECKING:
    from cmem.claude.report import Report, Usage
    from cmem.claude.run import ModelPass
    from cmem.extract.pipeline import ExtractReport
    from cmem.extract.rules import Rules
    from cmem.text.encoder import Encoders


class Extracting(MemoryBase):
    """Deriving facts, summaries and vectors."""

    def extract(
        self,
        user: str | list[str] | None = None,
        extractor: Extractor | None = None,
        *,
        again: bool = False,
        model_summaries: bool = False,
        batch: bool = False,
        cluster: str | None = None,
        dry_run: bool = False,
        progress: Progress = unreported,
    ) -> "Report":
        """Turn pending sessions into facts, summaries, profiles and vectors, for one user, several, or all.

        With `again`, what has been read is read once more, as new fields call for. What could not be done is in
        the report's `failures`, and stays pending. For the model, see docs/claude.md; for `cluster`, docs/cluster.md.
        """
        from cmem.claude.report import Report

        users, depth = [user] if isinstance(user, str) else user, _depth_of(extractor or self.settings.extractor)
        model = self._model_pass(depth, model_summaries, batch)
        if dry_run:
            return self._waiting(users, depth, again, model.estimate(users, again) if model else None)
        if model is None:
            return Report().after(self._local_pass(users, depth, again, cluster, progress), rules_ran=True)

        from cmem.claude.client import connect

        with connect(self.settings.claude) as client:
            local = self._local_pass(users, depth, again, cluster, progress)
            return model.run(client, users, progress).after(local, rules_ran=depth < Depth.CLAUDE)

    def _local_pass(
        self, users: list[str] | None, depth: Depth, again: bool, address: str | None, progress: Progress
    ) -> "ExtractReport":
        from cmem.extract.cluster import connected
        from cmem.extract.derive import Tools
        from cmem.extract.pipeline import Extraction
        from cmem.store.pending import reopen

        tools = Tools(self._encoders_in_use, self._rules if depth < Depth.CLAUDE else None)
        if again:
            with self._store.write() as transaction:
                reopen(transaction, users, depth)
        if address is None:
            return Extraction(self._store, tools, progress).run(users)
        with connected(address, self.settings.wait_seconds) as cluster:
            return Extraction(self._store, tools, progress, cluster, cluster.jobs_a_claim).run(users)

    def _model_pass(self, depth: Depth, summaries: bool, batch: bool) -> "ModelPass | None":
        if depth == Depth.LOCAL and not summaries:
            if batch:
                raise InputError("Only the model works in batches. Choose the claude or the hybrid extractor.")
            return None

        from cmem.claude.reading import Assignment
        from cmem.claude.run import ModelPass

        assignment = Assignment(self.settings.claude.model, depth, summaries, self._rules, self._encoders_in_use)
        return ModelPass(self._store, self.settings.claude, assignment, batch=batch)

    def _waiting(self, users: list[str] | None, depth: Depth, again: bool, usage: "Usage | None") -> "Report":
        from cmem.claude.report import Report
        from cmem.store.pending import pending_sessions

        encoders = [model.id for model in self._encoders.models] if self.settings.vectors else []
        with self._store.read() as transaction:
            pending = pending_sessions(transaction, users, depth + 1 if again else depth, encoders)
        return Report(
            users=len({session.user for session in pending}),
            sessions=len(pending),
            messages=sum(session.messages for session in pending),
            usage=usage,
            dry_run=True,
        )

    @property
    def _encoders_in_use(self) -> "Encoders | None":
        return self._encoders if self.settings.vectors else None

    @cached_property
    def _rules(self) -> "Rules":
        from cmem.extract.rules import Rules

        return Rules.load(self.settings.fields)


def _depth_of(extractor: str) -> Depth:
    if extractor not in get_args(Extractor):
        raise InputError(f"There is no extractor called {extractor!r}. Choose from: {', '.join(get_args(Extractor))}.")
    return Depth[extractor.upper()]
