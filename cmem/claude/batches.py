"""Message Batches: half the price, within a day. A reply without a body marks each request still in one."""

from collections.abc import Collection
from time import sleep

import anthropic
from anthropic.types.messages import MessageBatchResult

from cmem.claude.asking import Asker, Question
from cmem.claude.budget import BATCH_RATE, Budget
from cmem.claude.client import ForeignServerError, ModelError, explained
from cmem.claude.prompts import Request
from cmem.records import Erasure, Message, Reply, content_id
from cmem.store import Store

# Far below the API's limits of 100,000 requests and 256 MB.
_MOST_REQUESTS = 4000
_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 0.5, 60


class Batching(Asker):
    """Gathers as many questions as the cap has room for, to send together."""

    def __init__(self, budget: Budget, client: anthropic.Anthropic, store: Store) -> None:
        super().__init__(budget)
        self._client, self._store = client, store
        self._gathered: list[tuple[Question, Request]] = []
        self._erasures: dict[str, int] = {}
        self._most_cost = 0.0
        self._is_full = False

    def _ask(self, question: Question) -> None:
        if self._is_full:
            return
        request = question.request()
        self._most_cost += self.budget.most_cost(request) * BATCH_RATE
        self._is_full = len(self._gathered) >= _MOST_REQUESTS or not self.budget.allows(self._most_cost)
        if not self._is_full:
            self._gathered.append((question, request))
            if question.about.user not in self._erasures:
                self._erasures |= self._count_erasures({question.about.user})

    def send(self) -> bool:
        """Send what was gathered, and say whether there was any. It waits its turn behind an earlier run's batch."""
        gathered, erasures, was_full = self._gathered, self._erasures, self._is_full
        self._gathered, self._erasures, self._most_cost, self._is_full = [], {}, 0.0, False
        if gathered and not self.awaited:
            with self._store.claim(erasures):
                # A request made before an erasure may show what was erased. The next round makes it again.
                now = self._count_erasures(erasures)
                clean = [(q, request) for q, request in gathered if now[q.about.user] == erasures[q.about.user]]
                self._asked.update((question.about.user, question.id) for question, _ in clean)
                self._create(self._still_open(clean))
        elif was_full and not self.awaited:
            raise self.budget.exhausted()
        return bool(gathered)

    def _count_erasures(self, users: Collection[str]) -> dict[str, int]:
        with self._store.read() as transaction:
            return {user: transaction.count(Erasure, user, reason="forgotten") for user in users}

    def _still_open(self, gathered: list[tuple[Question, Request]]) -> list[tuple[Question, Request]]:
        """Less what another run has asked meanwhile, and what has been dropped for its age."""
        users = {question.about.user for question, _ in gathered}
        with self._store.read() as transaction:
            replies = transaction.select(Reply, users, id=[question.id for question, _ in gathered])
            messages = transaction.select(Message, users, key=[question.about.key for question, _ in gathered])
        taken, held = {(r.user, r.id) for r in replies}, {(m.user, m.key) for m in messages}
        return [
            (q, r) for q, r in gathered if (q.about.user, q.id) not in taken and (q.about.user, q.about.key) in held
        ]

    def _create(self, gathered: list[tuple[Question, Request]]) -> None:
        if not gathered:
            return
        with explained():
            batch = self._client.messages.batches.create(
                requests=[{"custom_id": content_id(q.about.user, q.id), "params": request} for q, request in gathered]
            )
        if not getattr(batch, "id", None):
            raise ForeignServerError
        with self._store.write() as transaction:
            transaction.insert(self.blank(question, batch.id) for question, _ in gathered)
        self.awaited[batch.id].update(question.about.user for question, _ in gathered)


def collect(asker: Asker, client: anthropic.Anthropic, store: Store, *, wait: bool) -> bool:
    """Store the replies of the awaited batches that have ended, and say whether any had. It holds no claim."""
    collected = False
    while asker.awaited:
        batch, users = asker.awaited.popitem()
        results = _results(client, batch, wait)
        if results is None:
            asker.failures.append(f"Batch {batch} has not ended. Run again later, or with --batch to wait for it.")
            continue
        with store.write() as transaction:
            # Read here, so that a reply about what was forgotten during the wait is dropped.
            blanks = [reply for reply in transaction.select(Reply, users, batch=batch) if reply.body is None]
            replies = [_reply(asker, blank, results.get(content_id(blank.user, blank.id))) for blank in blanks]
            transaction.remove(blanks)
            transaction.insert(filter(None, replies))
        collected = True
    return collected


def _results(client: anthropic.Anthropic, batch: str, wait: bool) -> dict[str, MessageBatchResult] | None:
    pause = _FIRST_WAIT_SECONDS
    with explained():
        try:
            while client.messages.batches.retrieve(batch).processing_status != "ended":
                if not wait:
                    return None
                sleep(pause)
                pause = min(pause * 2, _LONGEST_WAIT_SECONDS)
            return {entry.custom_id: entry.result for entry in client.messages.batches.results(batch)}
        except anthropic.NotFoundError:  # Results are kept for 29 days.
            return {}


def _reply(asker: Asker, blank: Reply, result: MessageBatchResult | None) -> Reply | None:
    if result is None:
        outcome = "is no longer on the server"
    elif result.type == "succeeded":
        return asker.received(blank, result.message, BATCH_RATE)
    else:
        outcome = f"failed: {result.error.error.message}" if result.type == "errored" else f"was {result.type}"
    asker.fail(blank, ModelError(f"Its request in batch {blank.batch} {outcome}."))
    return None
