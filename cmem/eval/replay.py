"""Putting histories through the calls that users make, in a store that is thrown away afterwards."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from cmem.errors import CmemError, InputError
from cmem.eval import measures
from cmem.eval.cases import Case, History
from cmem.eval.diagnosis import Provenance, diagnose
from cmem.eval.latency import relative_latency, time_recalls, timed
from cmem.eval.results import Speed
from cmem.eval.summary_numbers import count_faithful
from cmem.eval.trial import Trial
from cmem.holdings import load_holdings
from cmem.memory import Memory
from cmem.progress import Progress
from cmem.recall.result import Recall
from cmem.records import Fact, Message, Summary, Vectors
from cmem.settings import Settings
from cmem.store import open_store


@dataclass
class Replay:
    """`failures` are the parts of the work, other than cases, that could not be done."""

    trials: list[Trial]
    summaries: dict[str, tuple[int, int]]
    encoders: list[str]
    speed: Speed
    failures: list[str]


def replay(histories: Sequence[History], settings: Settings, k: int, progress: Progress) -> Replay:
    """Ingest, extract and compact every history, then ask every case."""
    with (
        TemporaryDirectory(prefix="cmem-eval-") as folder,
        Memory(Path(folder, "scratch.duckdb"), settings=settings) as memory,
    ):
        return _Replayer(memory, k).run(histories, progress)


class _Replayer:
    def __init__(self, memory: Memory, k: int) -> None:
        self._memory, self._k = memory, k
        self._failures: list[str] = []
        self._not_ingested: dict[str, str] = {}
        self._summaries: dict[str, tuple[int, int]] = {}
        self._encoders: set[str] = set()

    def run(self, histories: Sequence[History], progress: Progress) -> Replay:
        _, indexing_seconds = timed(partial(self._index, histories))
        with self._noting_failure("compact"):
            self._memory.compact()
        trials = []
        for done, history in enumerate(histories, 1):
            trials += self._examine(history)
            progress(done, len(histories))
        messages = sum(len(history.messages) for history in histories)
        speed = self._speed([trial for trial in trials if not trial.error], messages / indexing_seconds)
        return Replay(trials, self._summaries, sorted(self._encoders), speed, self._failures)

    def _index(self, histories: Sequence[History]) -> None:
        for history in histories:
            # A message's own `user` would outrank ours, and put it in someone else's memory.
            messages = [{**message, "user": history.id} for message in history.messages]
            try:
                self._memory.add(messages, user=history.id)
            except InputError as error:
                raise InputError(f"Cannot use the history {history.id}: {error}") from error
            except Exception as error:  # noqa: BLE001
                self._not_ingested[history.id] = f"ingest: {_described(error)}"
        with self._noting_failure("extract"):
            self._failures += self._memory.extract().failures

    def _examine(self, history: History) -> list[Trial]:
        if error := self._not_ingested.get(history.id):
            return [Trial(history, case, error=error) for case in history.cases]
        provenance = self._inspect(history.id)
        return [self._try(history, case, provenance) for case in history.cases]

    def _inspect(self, user: str) -> Provenance:
        with open_store(self._memory.location).read() as transaction:
            (held,) = load_holdings(transaction, [user], (Message, Vectors, Fact, Summary))
        facts, summaries = held.of(Fact).values(), held.of(Summary).values()
        self._encoders.update(vectors.encoder for vectors in held.of(Vectors).values())
        self._summaries[user] = count_faithful(summaries)
        citations = {fact.id: fact.citations for fact in facts}
        citations |= {entry.id: sum((point.citations for point in entry.points), ()) for entry in summaries}
        kept = {message.id for message in held.of(Message).values()}
        return Provenance(kept, {id_: {citation.message for citation in cited} for id_, cited in citations.items()})

    def _try(self, history: History, case: Case, provenance: Provenance) -> Trial:
        recall = self._recall(history, case)
        try:
            result, seconds = timed(recall)
            scores = measures.score_recall(case, result)
            losses = [] if measures.passes(scores) else diagnose(case, recall(explain=True), provenance)
        except Exception as error:  # noqa: BLE001
            return Trial(history, case, error=f"recall: {_described(error)}")
        return Trial(history, case, result, seconds, scores, losses)

    def _recall(self, history: History, case: Case) -> partial[Recall]:
        return partial(self._memory.recall, case.query, user=history.id, now=case.asked_at, k=self._k)

    def _speed(self, trials: Sequence[Trial], messages_per_second: float) -> Speed:
        p50 = p95 = relative = None
        if trials:
            p50, p95 = np.percentile([trial.seconds * 1000 for trial in trials], [50, 95]).round(2).tolist()
            with self._noting_failure("timing"):
                timings = time_recalls([self._recall(trial.history, trial.case) for trial in trials])
                relative = round(relative_latency(timings), 3)
        return Speed(p50, p95, relative, round(messages_per_second))

    @contextmanager
    def _noting_failure(self, step: str) -> Iterator[None]:
        """A crash is a finding to report. A CmemError here is about the settings, and no result would mean anything."""
        try:
            yield
        except CmemError:
            raise
        except Exception as error:  # noqa: BLE001
            self._failures.append(f"{step}: {_described(error)}")


def _described(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"
