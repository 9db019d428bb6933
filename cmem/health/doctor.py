"""Checking a store from its file to its citations, and mending what can be derived again."""

import os
from collections import defaultdict
from collections.abc import Collection
from contextlib import nullcontext

from cmem.erase.derived import citations
from cmem.erase.run import finish_scrub
from cmem.errors import EncoderError, StoreBusyError, StoreError
from cmem.health.checks import Examination, Finding
from cmem.health.report import DoctorReport, Problem
from cmem.progress import Progress
from cmem.records import Message, Record, Vectors
from cmem.store import Store, chores, counts
from cmem.store.duck import files_of
from cmem.store.schema import TABLES
from cmem.store.sizes import in_groups, user_sizes
from cmem.text.encoder import Encoders, Model
from cmem.text.encoder.preparation import is_prepared
from cmem.text.vectors import encode_records

_OTHERS = 0o077


class Doctor:
    """One run of `doctor`. Without `repair` it writes nothing and fetches nothing."""

    def __init__(self, store: Store, encoders: Encoders | None, *, repair: bool) -> None:
        self._store, self._encoders, self._repair = store, encoders, repair
        self._widths: dict[str, int] = {}
        self._report = DoctorReport(location=store.location)

    def run(self, user: str | None, progress: Progress) -> DoctorReport:
        report = self._report
        self._check_permissions()
        try:
            self._check_contents(user, progress)
        except StoreBusyError:
            raise
        except StoreError as error:
            report.problems.append(Problem(check="storage", what="The check could not finish", remedy=str(error)))
        report.healthy = all(problem.repaired for problem in report.problems)
        return report

    def _check_permissions(self) -> None:
        for path in files_of(self._store.location) if os.name == "posix" else ():
            if (mode := path.stat().st_mode) & _OTHERS:
                if self._repair:
                    path.chmod(mode & ~_OTHERS)
                what = f"Other accounts have access to {path}"
                self._report.problems.append(Problem(check="permissions", what=what, repaired=self._repair))

    def _check_contents(self, user: str | None, progress: Progress) -> None:
        with self._store.read() as transaction:
            users = [name for name in transaction.users() if user in (None, name)]
            sizes = dict(user_sizes(transaction))
            in_use = counts.counts_by(transaction, Vectors, None, "encoder")
        self._check_encoders(in_use)
        for group in in_groups((name, sizes.get(name, 1)) for name in users):
            with self._store.claim(group) if self._repair else nullcontext():
                self._check_users(group)
            progress(self._report.users, len(users))
        self._check_scrubbed(users)

    def _check_encoders(self, in_use: Collection[str]) -> None:
        """A model is fetched when some text first needs it, so its absence is a fault only if it has been used."""
        try:
            models = dict.fromkeys(self._encoders.models if self._encoders else ())
        except EncoderError as error:
            self._report.problems.append(Problem(check="encoder", what="The encoder is unusable", remedy=str(error)))
            self._encoders = None
            return
        for model in models:
            self._report.encoders[model.id] = is_present = model.folder is not None or is_prepared(model)
            if is_present or model.id in in_use:
                self._check_encoder(model, is_present)

    def _check_encoder(self, model: Model, is_present: bool) -> None:
        problem = Problem(check="encoder", what=f"The encoder {model.id} is not ready to use")
        if self._encoders and (is_present or self._repair):
            try:
                self._widths[model.id] = len(self._encoders.load(model).encode_one("check"))
            except EncoderError as error:
                problem.remedy = str(error)
            self._report.encoders[model.id] = problem.repaired = problem.remedy is None
        if not (is_present and problem.repaired):
            self._report.problems.append(problem)

    def _check_users(self, users: Collection[str]) -> None:
        report, by_user = self._report, defaultdict[str, list[Record]](list)
        with self._store.read() as transaction:
            for record in (record for kind in TABLES for record in transaction.select(kind, users)):
                by_user[record.user].append(record)
        for user, records in sorted(by_user.items()):
            report.users += 1
            report.records += len(records)
            report.citations += sum(len(citations(record)) for record in records)
            report.pending += sum(isinstance(record, Message) and not record.extracted for record in records)
            for finding in Examination(user, records, self._encoders, self._widths).findings():
                report.problems.append(finding.problem)
                if self._repair and not finding.problem.remedy:
                    self._mend(user, finding)

    def _mend(self, user: str, finding: Finding) -> None:
        try:
            vectors = encode_records(finding.encode, self._encoders) if self._encoders else []
        except EncoderError as error:
            finding.problem.remedy = str(error)
            return
        with self._store.write() as transaction:
            transaction.remove(finding.drop)
            transaction.replace([*finding.write, *vectors])
            if finding.problem.check == "erasures":
                chores.note(transaction, chores.SCRUB, [user])
        finding.problem.repaired = True

    def _check_scrubbed(self, users: list[str]) -> None:
        if owing := chores.owed(self._store, chores.SCRUB, users):
            if self._repair:
                finish_scrub(self._store, owing)
            what = "Erased text has yet to be removed from the disk"
            self._report.problems.append(Problem(check="erasures", what=what, repaired=self._repair))
