"""The HTTP endpoints. Each is one call on `Memory`."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Annotated, Any, Literal

import msgspec
from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from starlette.background import BackgroundTask

from cmem import Memory
from cmem.chat.background import Backlog
from cmem.chat.prompt import Prompt
from cmem.curate.profiles import Profile
from cmem.erase.report import ForgetReport
from cmem.errors import StoreError
from cmem.ingest.report import IngestReport
from cmem.recall.result import Recall
from cmem.records import Feedback
from cmem.servers import bodies

User = Annotated[bodies.Name, Query()]

_JSON_LINES = "application/x-ndjson"
_LINES_A_CHUNK = 200
# Each has threads of its own, so that writers waiting for the store cannot hold up a recall.
_READING_THREADS = 12
_WRITING_THREADS = 4


class Health(msgspec.Struct, frozen=True):
    """The store can be read. It is "degraded" while some user's extraction is failing."""

    status: Literal["ok", "degraded"]
    extraction: Backlog


class Problem(msgspec.Struct, frozen=True):
    """What went wrong, and how to mend it."""

    error: str


_RESULTS = (IngestReport, Recall, Prompt, Profile, Feedback, ForgetReport, Health, Problem)
_REFERENCES, RESULT_SCHEMAS = msgspec.json.schema_components(_RESULTS, ref_template="#/components/schemas/{name}")


def json_response(result: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(result), status, media_type="application/json")


class Routes:
    """Each endpoint's docstring is its description in /openapi.json."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._read = partial(to_thread.run_sync, limiter=CapacityLimiter(_READING_THREADS))
        self._write = partial(to_thread.run_sync, limiter=CapacityLimiter(_WRITING_THREADS))
        self.router = APIRouter(responses={"default": {"description": "A failure.", **_content(Problem)}})
        self._route("POST", self.messages, _content(IngestReport))
        self._route("POST", self.recall, _content(Recall))
        self._route("POST", self.context, _content(Prompt))
        self._route("GET", self.profile, _content(Profile))
        self._route("POST", self.feedback, _content(Feedback))
        self._route("POST", self.forget, _content(ForgetReport))
        self._route("GET", self.export, {"content": {_JSON_LINES: {"schema": {"type": "string"}}}})
        self._route("GET", self.health, _content(Health))

    async def messages(self, request: bodies.AddRequest) -> Response:
        """Store all of the messages, or none. The answer comes once they are durable; extraction follows."""
        messages = [message.model_dump() for message in request.messages]
        report = await self._write(partial(self._memory.add, messages, user=request.user))
        self._memory.extract_later(request.user)
        response = json_response(report)
        response.background = BackgroundTask(self._write, self._warm, request.user)
        return response

    async def recall(self, request: bodies.RecallRequest) -> Response:
        """The memories that matter for a query."""
        return json_response(await self._read(partial(self._memory.recall, **request.model_dump())))

    async def context(self, request: bodies.ContextRequest) -> Response:
        """The `system` and `messages` to send the model for a user's new message. Nothing is stored."""
        return json_response(await self._read(partial(self._memory.prepare, **request.model_dump())))

    async def profile(self, user: User) -> Response:
        """The standing facts about a user."""
        return json_response(await self._read(self._memory.profile, user))

    async def feedback(self, request: bodies.FeedbackRequest) -> Response:
        """Judge a recalled item. "wrong" withdraws it; the others count as a use."""
        rate = partial(self._memory.feedback, request.id, request.verdict, request.user, request.query)
        return json_response(await self._write(rate))

    async def forget(self, request: bodies.ForgetRequest) -> Response:
        """Erase for good a session, an entity, a fact, or everything of a user's."""
        target = request.model_dump(exclude={"everything"})
        return json_response(await self._write(partial(self._memory.forget, **target)))

    async def export(self, user: User, vectors: bool = True) -> Response:
        """All that is known of a user, as the JSON Lines that `cmem import` reads."""
        lines = await self._write(partial(self._memory.export_lines, user, vectors=vectors))
        return StreamingResponse(iter(lambda: b"".join(islice(lines, _LINES_A_CHUNK)), b""), media_type=_JSON_LINES)

    async def health(self) -> Response:
        """Whether the store answers, and how extraction stands. It needs no token."""
        await self._read(self._memory.ping)
        backlog = self._memory.backlog()
        return json_response(Health("degraded" if backlog.failed else "ok", backlog))

    def _warm(self, user: str) -> None:
        """Extraction may be some way behind, and until then the user's next recall would have to wait for the store."""
        with suppress(StoreError):  # That recall will report it.
            self._memory.warm(user)

    def _route(self, method: str, endpoint: Callable[..., Any], result: dict[str, Any]) -> None:
        name = endpoint.__name__
        self.router.add_api_route(
            f"/{name}", endpoint, methods=[method], operation_id=name, response_class=Response, responses={200: result}
        )


def _content(result: type[msgspec.Struct]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": _REFERENCES[_RESULTS.index(result)]}}}
