"""Work that a live application should not wait for."""

import logging
import threading
from collections.abc import Callable, Iterable

import msgspec

from cmem.errors import CmemError

Chore = Callable[[], None]

_log = logging.getLogger("cmem")


class BackgroundError(CmemError):
    """Work in the background failed. The messages are stored, and still pending."""


class Backlog(msgspec.Struct, frozen=True):
    """How many users are waiting or being served, and for how many the last try failed."""

    waiting: int
    failed: int


class Background:
    """Does `work` for one user at a time, on a thread that lives only while there is some.

    A user who is asked for again while waiting is served once. A failure is logged at once, and kept for `wait` to
    raise unless a later try for that user succeeds.
    """

    def __init__(self, work: Callable[[str], None]) -> None:
        self._work = work
        self._due: dict[str, list[Chore]] = {}
        self._spare: set[str] = set()
        self._failures: dict[str, Exception] = {}
        self._is_running = False
        self._changed = threading.Condition()

    def backlog(self) -> Backlog:
        with self._changed:
            return Backlog(len(self._spare.union(self._due)) + self._is_running, len(self._failures))

    def ask(self, user: str, chores: Iterable[Chore] = ()) -> None:
        """Have the user served, after these chores of theirs."""
        with self._changed:
            self._due.setdefault(user, []).extend(chores)
            self._start()

    def ask_if_idle(self, users: Iterable[str]) -> None:
        """Have these users served while nobody else is waiting. `stop` does not wait for them."""
        with self._changed:
            self._spare.update(users)
            self._start()

    def wait(self) -> None:
        """Return once nobody is waiting. Raises what has failed since the last call."""
        with self._changed:
            self._changed.wait_for(lambda: not self._is_running)
            failures, self._failures = self._failures, {}
        if failures:
            (user, error), *others = failures.items()
            whose = f"{user!r} and {len(others)} more" if others else repr(user)
            raise BackgroundError(
                f"The messages of {whose} are stored but not all extracted; `cmem extract` takes them up. {error}"
            ) from error

    def stop(self) -> None:
        """Finish what is due. If that is interrupted, the rest stays pending in the store."""
        try:
            with self._changed:
                self._spare.clear()
            self.wait()
        finally:
            with self._changed:
                self._due.clear()

    def _start(self) -> None:
        if not self._is_running:
            # Not a daemon, even if its starter is: a program that ends without closing still finishes its work.
            threading.Thread(target=self._serve, name="cmem-background", daemon=False).start()
            self._is_running = True

    def _serve(self) -> None:
        while turn := self._next():
            user, chores = turn
            try:
                for chore in chores:
                    chore()
                self._work(user)
            except Exception as error:  # noqa: BLE001  `wait` raises it, and the other users go on.
                _log.warning("Extraction for %r failed: %s", user, error, exc_info=not isinstance(error, CmemError))
                with self._changed:
                    self._failures[user] = error
            else:
                with self._changed:
                    self._failures.pop(user, None)

    def _next(self) -> tuple[str, list[Chore]] | None:
        with self._changed:
            for user in self._due or self._spare:
                self._spare.discard(user)
                return user, self._due.pop(user, [])
            self._is_running = False
            self._changed.notify_all()
            return None
