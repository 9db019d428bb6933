"""Running extraction's jobs on a Dask cluster. They are pure, so one lost with its worker is simply run again."""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import version
from itertools import islice
from typing import Any
from uuid import uuid4

from cmem.errors import CmemError, InputError
from cmem.extract.derive import Derived
from cmem.extract.pipeline import Job
from cmem.extras import needing

_CONNECT_SECONDS = 10
_POLL_SECONDS = 1
# One job running and one waiting keep a thread busy. More would only sit in the scheduler's memory.
_JOBS_A_THREAD = 2
# The cluster idles at the end of each claim, and the driver then loads all that the claimed users have.
_ROUNDS_A_CLAIM = 4
_MOST_JOBS_A_CLAIM = 128


class ClusterError(CmemError):
    """The cluster cannot be used."""


class Cluster:
    """A `Runner`. Only the caller touches the store. A job that cannot be run is a failure, and stays pending."""

    def __init__(self, client: Any, wait_seconds: float) -> None:
        self._client, self._wait_seconds = client, wait_seconds
        self._version = version("cmem")
        self._lost: str | None = None

    @property
    def jobs_a_claim(self) -> int:
        return min(self._room() * _ROUNDS_A_CLAIM, _MOST_JOBS_A_CLAIM)

    def __call__(self, function: Callable[[Job], Derived], jobs: Iterable[Job]) -> Iterator[Derived]:
        remaining, running = iter(jobs), set[Any]()
        try:
            while not self._lost:
                for job in islice(remaining, max(self._room() - len(running), 0)):
                    # Wrapped, so that Dask does not search the messages for tasks of its own.
                    task = partial(_run, self._version, function, job)
                    running.add(self._client.submit(task, key=f"cmem-{uuid4().hex}"))
                if not running:
                    return
                for future in self._finished(running):
                    running.remove(future)
                    yield _outcome(future)
        except ClusterError as error:
            self._lost = f"{error} What it had not read stays pending."
        yield Derived(failures=[self._lost])

    def _room(self) -> int:
        return max(self._threads(), 1) * _JOBS_A_THREAD

    def _threads(self) -> int:
        try:
            if self._client.status == "running":
                return int(sum(self._client.nthreads().values()))
        except OSError as error:
            raise ClusterError("The connection to the cluster was lost.") from error
        raise ClusterError("The connection to the cluster was lost.")

    def _finished(self, running: set[Any]) -> set[Any]:
        from distributed import wait

        deadline = time.monotonic() + self._wait_seconds
        while not (finished := {future for future in running if future.done()}):
            if self._threads():
                deadline = time.monotonic() + self._wait_seconds
            elif time.monotonic() > deadline:
                raise ClusterError(f"The cluster has had no worker for {self._wait_seconds:g} s.")
            with suppress(TimeoutError, CancelledError):
                wait(running, timeout=_POLL_SECONDS, return_when="FIRST_COMPLETED")  # type: ignore[no-untyped-call]
        return finished


@contextmanager
def connected(address: str, wait_seconds: float) -> Iterator[Cluster]:
    """The cluster whose scheduler is at `address`. It is given up once it has had no worker for `wait_seconds`."""
    with needing("cluster"):
        from distributed import Client
    if not address.strip():
        raise InputError("The cluster's address is empty. It looks like tcp://127.0.0.1:8786.")
    timeout = min(_CONNECT_SECONDS, max(wait_seconds, 1))
    try:
        client = Client(address, timeout=timeout)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise ClusterError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        yield Cluster(client, wait_seconds)


def _run(expected: str, function: Callable[[Job], Derived], job: Job) -> Derived:
    if (installed := version("cmem")) != expected:
        raise ClusterError(f"A worker has cmem {installed} and this is {expected}. Install the same on all.")
    return function(job)


def _outcome(future: Any) -> Derived:
    try:
        derived: Derived = future.result()
    except Exception as error:  # noqa: BLE001 - whatever was raised on another machine
        return Derived(failures=[f"A job failed on the cluster, and stays pending. {type(error).__name__}: {error}"])
    return derived
