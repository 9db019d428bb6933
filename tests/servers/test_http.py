"""The endpoints of a real `cmem serve`."""

import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest

from cmem import Memory
from tests.servers.serving import serving
from tests.support import chat, run_cmem, write_jsonl

MAX_BYTES = 50_000


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("served") / "memory.duckdb"


@pytest.fixture(scope="module")
def server(store):
    """Each test has users of its own."""
    with serving("--db", store, "--max-bytes", MAX_BYTES) as served:
        yield served


def exported(server, user):
    return [json.loads(line) for line in server.client.get("/export", params={"user": user}).iter_lines()]


def test_a_users_whole_life_matches_the_openapi_description(server):
    description, called = server.client.get("/openapi.json").json(), set()

    def call(method, path, **options):
        response = server.client.request(method, path, **options)
        assert response.status_code == 200, response.text
        schema = description["paths"][path][method]["responses"]["200"]["content"]["application/json"]["schema"]
        jsonschema.validate(response.json(), schema | {"components": description["components"]})
        called.add(path)
        return response.json()

    user = {"user": "王/小明"}
    assert call("post", "/messages", json=user | {"messages": chat("我住在北京", "我搬到上海了")})["kept"] == 2
    assert server.settle() == call("get", "/health") == {"status": "ok", "extraction": {"waiting": 0, "failed": 0}}
    item = call("post", "/recall", json=user | {"query": "我住在哪里？"})["items"][0]
    assert item["citations"][0]["message"] == "m2"
    assert "上海" in call("get", "/profile", params=user)["entries"][0]["text"]
    prompt = call("post", "/context", json=user | {"message": "我住在哪里？", "system": "简短回答"})
    assert prompt["system"].startswith("简短回答")
    assert "上海" in prompt["messages"][-1]["content"]
    assert call("post", "/feedback", json=user | {"id": item["id"], "verdict": "helpful"})["target"] == item["id"]
    call("post", "/forget", json=user | {"everything": True, "dry_run": True})
    assert {"header", "message", "fact", "feedback"} <= {line["type"] for line in exported(server, user["user"])}
    call("post", "/forget", json=user | {"everything": True})
    assert call("post", "/recall", json=user | {"query": "我住在哪里？"})["context"] == ""
    assert called | {"/export"} == set(description["paths"])


def test_the_command_line_and_the_server_see_each_others_writes(server, store, tmp_path):
    server.post("/messages", user="both", messages=chat("My cat is called Biscuit."))
    assert "Biscuit" in server.post("/recall", user="both", query="my cat")["context"]
    assert "Biscuit" in run_cmem("recall", "my cat", "--user", "both", "--db", store).stdout
    run_cmem(
        "ingest", write_jsonl(tmp_path / "log.jsonl", chat("My dog is called Pepper.")), "-u", "both", "--db", store
    )
    assert "Pepper" in server.post("/recall", user="both", query="my dog")["context"]


def test_users_served_at_once_lose_nothing_and_see_only_their_own(server):
    def converse(number):
        seen = ""
        for message in chat(*(f"Parcel {turn} has the tracking code Z{number}Z." for turn in range(3))):
            server.post("/messages", user=f"busy{number}", messages=[message])
            seen += server.post("/recall", user=f"busy{number}", query="parcel tracking code")["context"]
        return {other for other in range(6) if f"Z{other}Z" in seen}

    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(converse, range(6))) == [{number} for number in range(6)]
    assert server.settle()["status"] == "ok"
    for number in range(6):
        assert [line["extracted"] for line in exported(server, f"busy{number}") if line["type"] == "message"] == [1] * 3


@pytest.mark.parametrize(
    ("path", "body", "complaint"),
    [
        ("/messages", {"messages": [*chat("good"), {"role": "narrator", "content": "bad"}]}, "message 2"),
        ("/messages", {"messages": [{"role": "user", "content": "Hi", "user": "other"}]}, "another user"),
        ("/messages", {"messages": "password=hunter2"}, "messages"),
        ("/messages", {"messages": [{"role": "user", "content": "\ud800"}]}, "nicode"),
        ("/recall", {"query": " "}, "empty"),
        ("/recall", {"query": "x", "user": "a\0"}, "NUL"),
        ("/recall", {"query": "x", "k": 0}, "k"),
        ("/recall", {"query": "x", "now": "0001-01-01T00:00:00+08:00"}, "year"),
        ("/context", {"message": "x", "system": "\ud800"}, "system"),
        ("/context", {"message": "x", "history": [{"role": "user", "content": [{"text": "\ud800"}]}]}, "nicode"),
        ("/feedback", {"id": "0123456789", "verdict": "helpful"}, "has no"),
        ("/forget", {}, "exactly one"),
        ("/forget", {"session": "", "everything": True}, "session"),
        ("/forget", {"sesion": "s1", "everything": True}, "sesion"),
    ],
)
def test_bad_input_is_explained_and_stores_nothing(server, path, body, complaint):
    headers = {"Content-Type": "application/json"}
    response = server.client.post(path, content=json.dumps({"user": "careless", **body}), headers=headers)
    assert response.status_code == 400
    assert complaint in response.json()["error"]
    assert "hunter2" not in response.text
    assert server.client.get("/export", params={"user": "careless"}).status_code == 400


@pytest.mark.parametrize("content", [b"", b"{", b"\xff", b"[" * 20_000])
def test_a_body_that_is_not_json_is_explained(server, content):
    response = server.client.post("/recall", content=content, headers={"Content-Type": "application/json"})
    assert (response.status_code, list(response.json())) == (400, ["error"])


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://example.com"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Host": "rebound.example.com"}, 403),
        ({"Content-Type": "text/plain"}, 415),
    ],
)
def test_what_a_foreign_page_can_send_is_refused(server, headers, status):
    response = server.client.post("/messages", json={"user": "victim", "messages": chat("Hi")}, headers=headers)
    assert response.status_code == status
    assert "access-control-allow-origin" not in response.headers
    assert server.client.get("/export", params={"user": "victim"}).status_code == 400


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_body_over_the_limit_is_refused_however_it_is_sent(server, is_chunked):
    body = json.dumps({"user": f"large {is_chunked}", "messages": chat("Hi")}).encode()

    def send(size):
        padded = body.ljust(size)
        content = iter([padded[:1000], padded[1000:]]) if is_chunked else padded
        return server.client.post("/messages", content=content, headers={"Content-Type": "application/json"})

    assert send(MAX_BYTES + 1).status_code == 413
    assert send(MAX_BYTES).json()["kept"] == 1


def test_a_token_guards_all_but_health_and_a_failing_store_is_reported(monkeypatch, memory, tmp_path):
    monkeypatch.setenv("CMEM_TOKEN", token := "0123456789abcdef")
    with serving() as guarded:
        refused = guarded.client.get("/profile", params={"user": "u1"})
        assert (refused.status_code, refused.headers["WWW-Authenticate"]) == (401, "Bearer")
        assert guarded.client.get("/health").status_code == 200
        guarded.client.headers["Authorization"] = f"Bearer {token}"
        assert guarded.client.get("/openapi.json").json()["security"] == [{"token": []}]
        (tmp_path / "memory.duckdb").unlink()
        health = guarded.client.get("/health")
        assert (health.status_code, health.json()) == (503, {"error": "The store cannot be used."})


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT])
def test_stopping_finishes_what_was_acknowledged(ending):
    with serving() as served:
        served.post("/messages", user="u1", messages=chat("I live in York."))
        status, said = served.stop(ending)
    assert status == 0, said
    assert "Traceback" not in said
    with Memory() as memory:
        assert [fact.value for fact in memory.facts("u1")] == ["York"]


def test_what_a_killed_server_acknowledged_is_extracted_by_the_next(memory):
    with serving() as served, memory._store.claim(["u1"]):
        served.post("/messages", user="u1", messages=chat("I live in York."))
        served.stop(signal.SIGKILL)
    assert memory.facts("u1") == []
    with serving() as served:
        served.settle()
    assert [fact.value for fact in memory.facts("u1")] == ["York"]


def test_a_port_in_use_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Cannot listen" in run_cmem("serve", "--port", taken.getsockname()[1], status=2).stderr
