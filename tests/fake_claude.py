"""A loopback server that speaks the Messages API, so that tests go through the real SDK.

    with FakeClaude() as claude:
        claude.queue("Hello", Failure(529), Answer("cut o", stop_reason="max_tokens"))
        claude.respond = lambda request: {"facts": []}   # once the queue is empty
        client = connect(ClaudeSettings(base_url=claude.url))
        claude.requests                                  # the body of each request for a message

An answer is a string, a dict (sent as JSON text), an `Answer` or a `Failure`.
"""

import json
import re
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODELS = {"claude-haiku-5-5", "claude-haiku-4-5", "claude-sonnet-5-5", "claude-sonnet-5-6", "claude-opus-5-6"}

_PARAMETERS = {"model", "max_tokens", "messages", "system", "stream", "output_config", "thinking", "tools"}
_PARAMETERS |= {"tool_choice", "metadata", "stop_sequences", "cache_control", "service_tier"}
_UNSUPPORTED_IN_SCHEMAS = {"minimum", "maximum", "multipleOf", "minLength", "maxLength", "maxItems"}
_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}
_BATCHES = "/v1/messages/batches"
_TIME = "2026-03-02T00:00:00Z"


@dataclass
class Answer:
    """A reply, after a block of thinking. A stream can fail with `breaks` after its first words."""

    text: str
    stop_reason: str = "end_turn"
    output_tokens: int | None = None
    breaks: bool = False


@dataclass
class Failure:
    """An HTTP error, which by default asks to be retried at once. In a batch it is an `errored` result."""

    status: int
    message: str = "Scripted failure"
    headers: dict = field(default_factory=lambda: {"retry-after-ms": "1"})
    error_code: str | None = None

    def body(self):
        error = {"type": _ERROR_TYPES.get(self.status, "api_error"), "message": self.message}
        details = {"details": {"error_code": self.error_code}} if self.error_code else {}
        return {"type": "error", "error": error | details}


class FakeClaude:
    """`key`, if set, is the only one accepted. While `batches_end` is false, batches stay in progress."""

    def __init__(self, respond=lambda request: "OK"):
        self.respond, self.key, self.models, self.batches_end = respond, None, set(MODELS), True
        self.requests, self.keys, self.batches = [], [], {}
        self.most_at_once = self._at_once = 0
        self._queued, self._lock = deque(), threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.claude = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def queue(self, *answers):
        self._queued.extend(answers)

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            if request.get("model") not in self.models:
                return Failure(404, f"model: {request.get('model')}")
            if fault := next(_faults(request), None):
                return Failure(400, fault)
            answer = self._queued.popleft() if self._queued else None
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            answer = self.respond(request) if answer is None else answer
        finally:
            with self._lock:
                self._at_once -= 1
        answer = json.dumps(answer, ensure_ascii=False) if isinstance(answer, dict) else answer
        return Answer(answer) if isinstance(answer, str) else answer

    def create_batch(self, requests):
        ids = [request["custom_id"] for request in requests]
        if not ids or len(set(ids)) < len(ids) or not all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", each) for each in ids):
            return Failure(400, "requests: each needs a custom_id of its own")
        # The API keeps no order, and finds invalid parameters only when it comes to them.
        results = [{"custom_id": each["custom_id"], "result": self._result(each["params"])} for each in requests]
        name = f"msgbatch_{len(self.requests)}"
        self.batches[name] = results[::-1]
        return self.batch(name, ended=False)

    def batch(self, name, ended):
        counts = dict.fromkeys(["processing", "succeeded", "errored", "canceled", "expired"], 0)
        for entry in self.batches[name]:
            counts[entry["result"]["type"] if ended else "processing"] += 1
        return {
            "id": name,
            "type": "message_batch",
            "created_at": _TIME,
            "expires_at": _TIME,
            "processing_status": "ended" if ended else "in_progress",
            "request_counts": counts,
            "results_url": f"{self.url}{_BATCHES}/{name}/results" if ended else None,
        }

    def _result(self, request):
        answer = self.answer(request)
        if isinstance(answer, Failure):
            return {"type": "errored", "error": answer.body()}
        return {"type": "succeeded", "message": _message(request, answer)}


def tokens_in(value):
    """The count that the server bills: one for every four bytes."""
    return len(json.dumps(value, ensure_ascii=False).encode()) // 4 + 1


def input_tokens(request):
    return tokens_in([request.get(part) for part in ("system", "messages", "output_config")])


def _faults(request):
    """What the API would answer with a 400."""
    yield from (f"{name}: Extra inputs are not permitted" for name in request.keys() - _PARAMETERS)
    if not isinstance(request.get("max_tokens"), int) or request["max_tokens"] < 1:
        yield "max_tokens: must be a positive integer"
    messages = request.get("messages") or [{}]
    if messages[0].get("role") != "user":
        yield "messages: the first message must use the user role"
    if messages[-1].get("role") == "assistant":
        yield "This model does not support assistant message prefill"
    for message in messages:
        content = message.get("content")
        texts = [content] if isinstance(content, str) else [block.get("text", "-") for block in content or ()]
        if message.get("role") not in ("user", "assistant", "system") or not texts or not all(map(str.strip, texts)):
            yield "messages: each needs a role, and content that is not blank"
    if request["model"] == "claude-sonnet-5-6" and request.get("thinking") == {"type": "disabled"}:
        yield "thinking: cannot be disabled for this model"
    yield from _schema_faults(request.get("output_config", {}).get("format", {}).get("schema", {}))


def _schema_faults(schema):
    yield from (f"schema: {word} is not supported" for word in schema.keys() & _UNSUPPORTED_IN_SCHEMAS)
    if schema.get("type") == "object" and schema.get("additionalProperties") is not False:
        yield "schema: additionalProperties must be false"
    if schema.get("minItems", 0) > 1:
        yield "schema: minItems must be 0 or 1"
    parts = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", ())]
    for part in parts + ([schema["items"]] if "items" in schema else []):
        yield from _schema_faults(part)


def _message(request, answer):
    written = answer.output_tokens or tokens_in(answer.text)
    is_cut = written > request["max_tokens"]
    text = answer.text[: len(answer.text) * request["max_tokens"] // written] if is_cut else answer.text
    thinking = {"type": "thinking", "thinking": "Let me see.", "signature": "signed"}
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": request["model"],
        "content": [thinking, *([{"type": "text", "text": text}] if text else [])],
        "stop_reason": "max_tokens" if is_cut else answer.stop_reason,
        "stop_sequence": None,
        "usage": {"input_tokens": input_tokens(request), "output_tokens": min(written, request["max_tokens"])},
    }


def _events(message, breaks):
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        kind = block["type"]
        yield {"type": "content_block_start", "index": index, "content_block": block | {kind: ""}}
        for start in range(0, len(block[kind]), 8):
            delta = {"type": f"{kind}_delta", kind: block[kind][start : start + 8]}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
            if breaks and kind == "text":
                yield Failure(529, "Overloaded").body()
                return
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]}
    yield {"type": "message_stop"}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        claude, request = self.server.claude, json.loads(self.rfile.read(int(self.headers["content-length"])))
        if not self._is_admitted():
            return
        if self.path == "/v1/messages":
            self._send_answer(request, claude.answer(request))
        elif self.path == "/v1/messages/count_tokens":
            self._send_json({"input_tokens": input_tokens(request)})
        elif self.path == _BATCHES:
            self._send_json(claude.create_batch(request["requests"]))
        else:
            self._send_json(Failure(404, "Not found"))

    def do_GET(self):
        claude = self.server.claude
        name, _, results = self.path.removeprefix(f"{_BATCHES}/").partition("/")
        if not self._is_admitted():
            return
        if name not in claude.batches:
            self._send_json(Failure(404, "Not found"))
        elif results:
            self._send(200, "application/x-jsonl", "".join(json.dumps(each) + "\n" for each in claude.batches[name]))
        else:
            self._send_json(claude.batch(name, claude.batches_end))

    def log_message(self, *details):
        pass

    def handle(self):
        with suppress(ConnectionError):  # Some tests kill the client.
            super().handle()

    def _is_admitted(self):
        claude, key = self.server.claude, self.headers.get("authorization", "").removeprefix("Bearer ")
        claude.keys.append(key)
        if key and claude.key in (None, key):
            return True
        self._send_json(Failure(401, "invalid API key"))
        return False

    def _send_answer(self, request, answer):
        if isinstance(answer, Failure):
            self._send_json(answer)
        elif request.get("stream"):
            events = _events(_message(request, answer), answer.breaks)
            self._send(
                200, "text/event-stream", "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
            )
        else:
            self._send_json(_message(request, answer))

    def _send_json(self, result):
        if isinstance(result, Failure):
            self._send(result.status, "application/json", json.dumps(result.body()), result.headers)
        else:
            self._send(200, "application/json", json.dumps(result))

    def _send(self, status, content_type, text, headers=()):
        self.send_response(status)
        for name, value in {
            "content-type": content_type,
            "content-length": len(text.encode()),
            **dict(headers),
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())
