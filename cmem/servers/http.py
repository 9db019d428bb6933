"""The HTTP server: the endpoints behind their guards, and how it starts and stops."""

import logging
import socket
import sys
from importlib.metadata import version

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from cmem import Memory
from cmem.errors import CmemError, InputError
from cmem.servers.access import check_exposure, refusal
from cmem.servers.routes import RESULT_SCHEMAS, Problem, Routes, json_response

_SECONDS_TO_FINISH_REQUESTS = 30
_FAULTS_LISTED = 5
# A recall lets go of the interpreter many times, and each time waits this long to get it back from extraction.
_SWITCH_SECONDS = 0.0005

_log = logging.getLogger("cmem")


def build_app(memory: Memory, token: str | None, max_bytes: int) -> FastAPI:
    # The interactive pages would run another site's scripts with this server's origin.
    app = FastAPI(title="cmem", version=version("cmem"), docs_url=None, redoc_url=None)
    app.include_router(Routes(memory).router)
    app.exception_handler(CmemError)(_explain_failure)
    app.exception_handler(RequestValidationError)(_explain_invalid)
    app.exception_handler(HTTPException)(_explain_status)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=max_bytes)
    app.add_middleware(_Guard, token=token)
    description = app.openapi()
    description["components"]["schemas"].update(RESULT_SCHEMAS)
    if token:
        description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        description["security"] = [{"token": []}]
    return app


def listen(host: str, port: int, token: str | None) -> socket.socket:
    """A socket on that address, if it is safe to serve there. Port 0 is any free one."""
    check_exposure(host, token)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error}. Choose another --port or --host.") from error
    # Headers and body are written apart, and the second write would wait for the client's delayed acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def run(app: FastAPI, listener: socket.socket) -> None:
    """Serve until a signal comes, finish the requests in hand, and then pass the signal on."""
    config = uvicorn.Config(
        app,
        ws="none",
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH_REQUESTS,
    )
    sys.setswitchinterval(_SWITCH_SECONDS)
    uvicorn.Server(config).run([listener])


class _Guard:
    """Turns a request away before any of its body is read."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer: ASGIApp = self._app
        if scope["type"] != "lifespan" and (refused := refusal(scope["path"], Headers(scope=scope), self._token)):
            answer = response = json_response(Problem(refused.reason), refused.status)
            if refused.status == 401:
                response.headers["WWW-Authenticate"] = "Bearer"
        await answer(scope, receive, send)


async def _explain_failure(request: Request, error: CmemError) -> Response:
    if isinstance(error, InputError):
        return json_response(Problem(str(error)), 400)
    _log.warning("%s failed: %s", request.url.path, error)
    # Anyone may ask after the server's health, but not learn where its store is.
    return json_response(Problem("The store cannot be used." if request.url.path == "/health" else str(error)), 503)


async def _explain_invalid(request: Request, error: RequestValidationError) -> Response:
    """FastAPI's own answer would repeat the input, secrets and all."""
    if request.method == "POST" and isinstance(error.body, bytes):
        return json_response(Problem("Send JSON, with Content-Type: application/json."), 415)
    faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:_FAULTS_LISTED]]
    return json_response(Problem("; ".join(faults).encode(errors="replace").decode()), 400)


async def _explain_status(request: Request, error: HTTPException) -> Response:
    response = json_response(Problem(error.detail), error.status_code)
    response.headers.update(error.headers or {})
    return response
