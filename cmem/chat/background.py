"""Work that a live application should not wait for."""

import logging
import threading
from collections.abc import Callable, Iterable
from itertools import islice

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
    """Does `work` for the users who are waiting, on a thread that lives only while there is some.

    A user who is asked for again while waiting is served once. A failure is logged at once, and kept for `wait` to
    raise unless a later try for that user succeeds. If a pass for several users fails, each is tried alone.
    """

    def __init__(self, work: Callable[[list[str]], None], users_a_pass: int = 1) -> None:
        self._work, self._users_a_pass = work, users_a_pass
        self._due: dict[str, list[Chore]] = {}
        self._spare: set[str] = set()
        self._failures: dict[str, Exception] = {}
        self._is_running = False
        self._serving = 0
        self._changed = threading.Condition()

    def backlog(self) -> Backlog:
        with self._changed:
            return Backlog(len(self._spare.union(self._due)) + self._serving, len(self._failures))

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
            if not self._try(turn) and len(turn) > 1:
                for user, chores in turn.items():
                    self._try({user: chores})

    def _try(self, turn: dict[str, list[Chore]]) -> bool:
        try:
            for chores in turn.values():
                while chores:
                    chores[0]()
                    del chores[0]
            self._work(list(turn))
        except Exception as error:  # noqa: BLE001  `wait` raises it, and the other users go on.
            if len(turn) == 1:
                self._fail(next(iter(turn)), error)
            return False
        with self._changed:
            for user in turn:
                self._failures.pop(user, None)
        return True

    def _fail(self, user: str, error: Exception) -> None:
        _log.warning("Extraction for %r failed: %s", user, error, exc_info=not isinstance(error, CmemError))
        with self._changed:
            self._failures[user] = error

    def _next(self) -> dict[str, list[Chore]]:
        with self._changed:
            # Spare work may be long, so it goes a user at a time, and a live user waits for one at most.
            users = list(islice(self._due, self._users_a_pass) if self._due else islice(self._spare, 1))
            self._spare.difference_update(users)
            self._serving, self._is_running = len(users), bool(users)
            self._changed.notify_all()
            return {user: self._due.pop(user, []) for user in users}
