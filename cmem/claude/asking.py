"""Getting an answer to a question: from the store if it was ever paid for, and otherwise in one of three ways."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

import anthropic
from anthropic.types import Message as ModelMessage
from msgspec.structs import replace

from cmem.claude.budget import Budget
from cmem.claude.client import ForeignServerError, ModelError, ModelUnavailableError, explained
from cmem.claude.prompts import Request
from cmem.claude.replies import Shape, UnusableReplyError, parsed, usable_body
from cmem.records import Message, Reply
from cmem.store import Store

_MOST_ERRORS_IN_A_ROW = 5


class Question(NamedTuple):
    """`about` is its first message. Its request is made only if it has to be sent."""

    id: str
    about: Message
    request: Callable[[], Request]


class Asker(ABC):
    """Asks each question at most once a run. Threads may share it, if no two work for one user."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.stopped = False
        self.failures: list[str] = []
        self.awaited: defaultdict[str, set[str]] = defaultdict(set)
        """The batches that hold answers, and whose answers."""
        self._asked: set[tuple[str, str]] = set()
        self._reused: set[tuple[str, str]] = set()

    @property
    def reused(self) -> int:
        """How many replies of earlier runs have served."""
        return len(self._reused)

    def answer(self, question: Question, shape: type[Shape], stored: Mapping[str, Reply]) -> Shape | None:
        """None if there is no answer for now."""
        key, reply = (question.about.user, question.id), stored.get(question.id)
        if reply and reply.body is not None:
            with suppress(UnusableReplyError):
                answer = parsed(reply.body, shape)
                self._reused.update(() if key in self._asked else [key])
                return answer
        elif reply and reply.batch:
            self.awaited[reply.batch].add(reply.user)
            return None
        body = None if self.stopped or key in self._asked else self._ask(question)
        return None if body is None else parsed(body, shape)

    def stop(self, reason: ModelError) -> None:
        self.stopped = True
        self.failures.insert(0, str(reason))

    def fail(self, reply: Reply, reason: ModelError) -> None:
        self._asked.add((reply.user, reply.id))
        self.failures.append(f"Session {reply.session} of {reply.user} stays pending. {reason}")

    def received(self, blank: Reply, message: ModelMessage, rate: float = 1) -> Reply | None:
        """Charge for the model's message, and give the reply to store if it can be used."""
        self._asked.add((blank.user, blank.id))
        input_tokens, output_tokens = self.budget.charge(message.usage, rate)
        try:
            body = usable_body(blank.id, message)
        except UnusableReplyError as error:
            self.fail(blank, error)
            return None
        return replace(blank, body=body, input_tokens=input_tokens, output_tokens=output_tokens)

    def blank(self, question: Question, batch: str | None = None) -> Reply:
        about = question.about
        return Reply(user=about.user, id=question.id, session=about.session, model=self.budget.usage.model, batch=batch)

    @abstractmethod
    def _ask(self, question: Question) -> str | None:
        """The body of a usable reply, if one can be had now."""


class Estimating(Asker):
    """Sends nothing, and counts what it would have sent."""

    def __init__(self, budget: Budget, rate: float) -> None:
        super().__init__(budget)
        self._rate = rate

    def _ask(self, question: Question) -> None:
        self.budget.guess(question.request(), self._rate)


class Direct(Asker):
    """Sends each question at once, and stores the reply before anything else is done with it."""

    def __init__(self, budget: Budget, client: anthropic.Anthropic, store: Store) -> None:
        super().__init__(budget)
        self._client, self._store = client, store
        self._errors_in_a_row = 0

    def _ask(self, question: Question) -> str | None:
        request, blank = question.request(), self.blank(question)
        try:
            with self.budget.reserving(request):
                reply = self.received(blank, self._send(request))
        except ModelUnavailableError as error:
            self.stop(error)
            return None
        except ModelError as error:
            self.fail(blank, error)
            self._errors_in_a_row += 1
            if self._errors_in_a_row >= _MOST_ERRORS_IN_A_ROW:
                self.stop(ModelError(f"Stopped after {_MOST_ERRORS_IN_A_ROW} failed requests in a row."))
            return None
        self._errors_in_a_row = 0
        if reply is None:
            return None
        with self._store.write() as transaction:
            transaction.replace([reply])
        return reply.body

    def _send(self, request: Request) -> ModelMessage:
        with explained():
            message: object = self._client.messages.create(**request)
        if isinstance(message, ModelMessage) and isinstance(message.content, list) and message.usage:
            return message
        raise ForeignServerError
