"""Serving a live conversation."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from cmem import limits
from cmem.errors import CmemError, InputError
from cmem.memory.base import clock
from cmem.memory.curating import Curating
from cmem.memory.extracting import Extracting
from cmem.memory.ingesting import Ingesting
from cmem.memory.recalling import Recalling
from cmem.records import DEFAULT_USER, Depth

if TYPE_CHECKING:
    from cmem.chat.background import Background, Backlog
    from cmem.chat.prompt import Prompt
    from cmem.recall.result import Item, Recall

DEFAULT_BUDGET = 8000

_USERS_A_PASS = 64


class Chatting(Curating, Ingesting, Extracting, Recalling):
    """Serving a live conversation. See docs/chat.md."""

    def prepare(
        self,
        message: str,
        user: str = DEFAULT_USER,
        *,
        system: str = "",
        session: str | None = None,
        history: Iterable[Mapping[str, Any]] | None = None,
        budget: int = DEFAULT_BUDGET,
        k: int = 8,
        now: datetime | None = None,
        shared: str | None = None,
        explain: bool = False,
    ) -> "Prompt":
        """The `system` and `messages` that answer a user's new message, within `budget` tokens. Nothing is stored.

        The turns so far are `history`, else those recorded in `session`, else those since the last 30 minutes' silence.
        """
        from cmem.chat.prompt import build_prompt
        from cmem.chat.turns import given_turns, question_of, stored_turns
        from cmem.chat.window import excerpt

        question = question_of(message, user, session, clock(now))
        turns = stored_turns(self._store, question) if history is None else given_turns(history)
        query = question.message
        if len(query) > limits.QUERY_CHARACTERS:
            query = excerpt(query, limits.QUERY_CHARACTERS)

        def recall(most: int) -> "Recall":
            return self.recall(query, user, now=question.time, k=most, recent=turns, shared=shared, explain=explain)

        return build_prompt(question, turns, system, recall, k, budget)

    def record(self, prompt: "Prompt", reply: str, *, now: datetime | None = None) -> list["Item"]:
        """Store the exchange durably, and extract it in the background. Returns the memories that the reply cited."""
        from cmem.chat.citing import cited_items

        if not isinstance(reply, str):
            raise InputError("Give the text of the reply, not the response that holds it.")
        time = max(clock(now), prompt.time)
        asked = {"role": "user", "content": prompt.message, "session": prompt.session, "time": prompt.time}
        self.add([asked, asked | {"role": "assistant", "content": reply, "time": time}], user=prompt.user)
        cited = cited_items(reply, prompt.recall.items if prompt.recall else ())
        self._background.ask(prompt.user, [partial(self._count_as_used, item.id, prompt.user, time) for item in cited])
        return cited

    def extract_later(self, user: str | None = None) -> None:
        """Extract in the background: one user's pending sessions, or everyone's while there is time to spare."""
        from cmem.store.pending import pending_sessions

        if user is not None:
            self._background.ask(user)
            return
        with self._store.read() as transaction:
            pending = pending_sessions(transaction, None, Depth.LOCAL)
        self._background.ask_if_idle(session.user for session in pending)

    def backlog(self) -> "Backlog":
        """How the work in the background stands."""
        return self._background.backlog()

    def ping(self) -> None:
        """Raise `StoreError` unless the store can be read."""
        with self._store.read():
            pass

    def flush(self) -> None:
        """Wait for the work in the background. If some of it failed, `CmemError` says whose."""
        self._background.wait()

    def close(self) -> None:
        """Finish extracting what was recorded, and let go of the store. Raises as `flush` does."""
        try:
            if "_background" in vars(self):
                self._background.stop()
        finally:
            super().close()

    @cached_property
    def _background(self) -> "Background":
        from cmem.chat.background import Background

        # A pass costs much the same for one user as for many. The model's does not, and a retry would be paid for.
        fresh = Background(self._catch_up, _USERS_A_PASS if self.settings.extractor == "local" else 1)
        # Two threads may get here at once, and both must leave with the worker that `close` waits for.
        worker: Background = vars(self).setdefault("_background", fresh)
        return worker

    def _catch_up(self, users: list[str]) -> None:
        failures = self.extract(users).failures
        for user in users:
            self.warm(user)
        if failures:
            raise CmemError(" ".join(failures))

    def _count_as_used(self, item_id: str, user: str, time: datetime) -> None:
        with suppress(InputError):  # It is a team's, or has been forgotten since.
            self.feedback(item_id, "cited", user, now=time)
