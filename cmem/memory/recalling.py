"""Finding the memories that matter."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from cmem import limits
from cmem.errors import EncoderError, InputError
from cmem.memory.base import MemoryBase, aware, clock
from cmem.records import DEFAULT_USER

if TYPE_CHECKING:
    from cmem.recall.indexes import Indexes
    from cmem.recall.result import Recall


class Recalling(MemoryBase):
    """Finding the memories that matter."""

    def recall(
        self,
        query: str,
        user: str = DEFAULT_USER,
        *,
        now: datetime | str | None = None,
        k: int = 8,
        as_of: datetime | str | None = None,
        recent: Sequence[str | Mapping[str, Any]] = (),
        shared: str | None = None,
        explain: bool = False,
    ) -> "Recall":
        """At most `k` memories that bear on `query`, the user's profile, and both as a block for a prompt.

        `now` anchors relative dates and expiry. `as_of` answers from what had been said by then. Either may be
        ISO 8601 text. `recent` is the turns before the query, oldest first, and `shared` a team's namespace to
        search too. `explain` adds each item's signals, and what was left out.
        """
        from cmem.recall.search import Request, recall

        _check(query, user, k)
        until = _moment("as_of", as_of)
        moment = _moment("now", now) or until
        recent = [recent] if isinstance(recent, str) else recent
        turns = [turn if isinstance(turn, str) else str(turn.get("content") or "") for turn in recent]
        request = Request(query, [*map(_encodable, turns)], k, clock(moment), moment, explain)
        indexes = [self._indexes.of(name) for name in dict.fromkeys([user, shared or user])]
        own, *others = (index.until(until) if until else index for index in indexes)
        return recall(request, own, others, self._encoders if self.settings.vectors else None, self.settings)

    def knows(self, user: str) -> bool:
        """Whether there is anything to recall for the user."""
        return bool(self._indexes.of(user).documents)

    def warm(self, user: str = DEFAULT_USER) -> None:
        """Bring the user's index up to date now, to spare their next recall the wait."""
        self._indexes.of(user).prepare()

    @cached_property
    def _indexes(self) -> "Indexes":
        from cmem.recall.indexes import Indexes

        try:
            models = self._encoders.models if self.settings.vectors else ()
        except EncoderError:
            models = ()  # Word search still works, and each recall says what is wrong.
        return Indexes(self._store, models, self.settings.min_confidence)


def _check(query: str, user: str, k: int) -> None:
    if not query.strip():
        raise InputError("The query is empty.")
    if len(query) > limits.QUERY_CHARACTERS:
        raise InputError(f"The query has {len(query):,} characters; the limit is {limits.QUERY_CHARACTERS:,}.")
    if any(text != _encodable(text) for text in (query, user)):
        raise InputError("The query or the user's name has a NUL, or bytes that are not text in any encoding.")
    if k < 1:
        raise InputError(f"k must be at least 1, not {k}.")


def _moment(name: str, given: datetime | str | None) -> datetime | None:
    if given is None:
        return None
    try:
        return aware(given if isinstance(given, datetime) else datetime.fromisoformat(str(given)))
    except ValueError:
        raise InputError(f"{name} must be an ISO 8601 time, such as 2026-03-02T09:15+08:00, not {given!r}.") from None


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\0", " ")
