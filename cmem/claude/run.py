"""The model's pass over the store: several users at once, and again for as long as batches bring answers."""

import threading
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor

import anthropic

from cmem.claude.asking import Asker, Direct, Estimating
from cmem.claude.batches import Batching, collect
from cmem.claude.budget import BATCH_RATE, Budget
from cmem.claude.client import ModelError
from cmem.claude.reading import Assignment, Reading
from cmem.claude.report import Report, Usage
from cmem.errors import EncoderError
from cmem.extract.pipeline import ExtractReport
from cmem.progress import Progress
from cmem.records import Depth, Summary
from cmem.settings import ClaudeSettings
from cmem.store import Store
from cmem.store.pending import pending_sessions


class ModelPass:
    """One run. It follows the local pass, which has made the vectors and the extractive summaries."""

    def __init__(self, store: Store, settings: ClaudeSettings, assignment: Assignment, *, batch: bool) -> None:
        self._store, self._assignment, self._batch = store, assignment, batch
        self._budget = Budget(settings)
        self._threads = 1 if batch else settings.concurrency
        self._report = Report(usage=self._budget.usage)
        self._users_read: set[str] = set()
        self._lock = threading.Lock()
        self._done = 0

    def estimate(self, users: Collection[str] | None, again: bool) -> Usage:
        """What `run` would use, if no summary had to be written twice."""
        asker = Estimating(self._budget, BATCH_RATE if self._batch else 1)
        with self._store.read() as transaction:
            everyone = transaction.users() if users is None else users
        for user in everyone if again else self._waiting(users)[0]:
            Reading(self._store, user, self._assignment, asker).preview(again)
        self._budget.usage.cached = asker.reused
        return self._budget.usage

    def run(self, client: anthropic.Anthropic, users: Collection[str] | None, progress: Progress) -> Report:
        asker = (Batching if self._batch else Direct)(self._budget, client, self._store)
        try:
            while True:
                self._read_all(users, asker, progress)
                is_sent = isinstance(asker, Batching) and asker.send()
                if not (collect(asker, client, self._store, wait=self._batch) or is_sent):
                    break
        except ModelError as error:
            asker.stop(error)
        self._budget.usage.cached = asker.reused
        self._report.users = len(self._users_read)
        self._report.failures = list(dict.fromkeys(asker.failures))
        return self._report

    def _waiting(self, users: Collection[str] | None) -> tuple[list[str], int]:
        """Who has work for the model, and how many messages are pending."""
        with self._store.read() as transaction:
            pending = pending_sessions(transaction, users, self._assignment.depth)
            waiting = {session.user for session in pending}
            if self._assignment.summaries:
                everyone = transaction.users() if users is None else users
                waiting |= {s.user for s in transaction.select(Summary, everyone, extractor="local", level="session")}
        is_reading = self._assignment.depth > Depth.LOCAL
        return sorted(waiting), sum(session.messages for session in pending) if is_reading else 0

    def _read_all(self, users: Collection[str] | None, asker: Asker, progress: Progress) -> None:
        waiting, pending = self._waiting(users)
        total = self._done + pending

        def advance(messages: int) -> None:
            with self._lock:
                self._done += messages
                progress(self._done, total or None)

        def read(user: str) -> ExtractReport:
            if asker.stopped:
                return ExtractReport()
            try:
                with self._store.claim([user]):
                    return Reading(self._store, user, self._assignment, asker).run(advance)
            except EncoderError as error:
                return ExtractReport(failures=[str(error)])

        with ThreadPoolExecutor(self._threads) as pool:
            try:
                for user, done in zip(waiting, pool.map(read, waiting), strict=True):
                    self._count(user, done)
                    asker.failures += done.failures
            except BaseException:
                # On Ctrl-C, requests under way are paid for: let them be stored, and send no more.
                asker.stopped = True
                raise

    def _count(self, user: str, done: ExtractReport) -> None:
        report = self._report
        report.sessions += done.sessions
        report.messages += done.messages
        report.facts += done.facts
        report.summaries += done.summaries
        report.rejected += done.rejected
        if done.messages or done.summaries:
            self._users_read.add(user)
