"""A bounded load on `cmem serve`, over loopback: `python benchmarks/serve.py [--seconds 60] [--db URL]`.

Each user has a history, and a code word that nobody else has. Recall is timed on the idle server, and again while
requests arrive at a fixed rate, some of them adding an exchange. Under load a request is timed from when it was due,
so a server that falls behind is charged for the queue. Exits 1 unless nothing failed, was lost or was seen by another
user, most recalls found the user's own memories, and recall's p95 stayed under five times its idle figure.
"""

import argparse
import json
import random
import re
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx2

from cmem import Memory

MOST_SLOWDOWN = 5
CLIENTS = 16
IDLE_RECALLS = 300
CODE_WORD = re.compile(r"ZQ(\d+)QZ")
TOPICS = ["gateway", "garden", "piano", "invoice", "marathon", "门锁", "装修", "考试", "旅行", "体检"]


class Load:
    """The users, what the server has acknowledged of them, and what has gone wrong."""

    def __init__(self, users: int) -> None:
        run = secrets.token_hex(3)
        self.names = [f"load-{run}-{number}" for number in range(users)]
        self.acknowledged: list[tuple[str, str]] = []
        self.errors: list[str] = []
        self.crossings: list[str] = []
        self.found_own: list[bool] = []
        self._random = random.Random(0)

    def exchange(self, user: int, time: datetime) -> list[dict[str, str]]:
        topic, amount = self._random.choice(TOPICS), self._random.randrange(100, 9999)
        said = (
            f"The budget for the {topic} project is {amount} dollars, under code ZQ{user}QZ."
            if topic.isascii()
            else f"{topic}项目的预算是 {amount} 元，编号 ZQ{user}QZ。"
        )
        turns = {"user": said, "assistant": "Noted." if topic.isascii() else "好的。"}
        return [
            {"id": secrets.token_hex(6), "role": role, "time": time.isoformat(), "content": content}
            for role, content in turns.items()
        ]

    def plan(self, count: int, share_of_writes: float) -> list[tuple[int, str, dict[str, object]]]:
        """Each request's user, path and body."""
        requests: list[tuple[int, str, dict[str, object]]] = []
        for _ in range(count):
            user, topic = self._random.randrange(len(self.names)), self._random.choice(TOPICS)
            if self._random.random() < share_of_writes:
                requests.append((user, "/messages", {"messages": self.exchange(user, datetime.now(UTC))}))
            else:
                query = f"What is the {topic} project's budget?" if topic.isascii() else f"{topic}项目的预算是多少？"
                requests.append((user, "/recall", {"query": query}))
        return requests

    def send(self, client: httpx2.Client, due: float, user: int, path: str, body: dict) -> tuple[str, float]:
        """The path, and the milliseconds from `due` to the answer."""
        try:
            answer = client.post(path, json={"user": self.names[user], **body}).raise_for_status().text
        except httpx2.HTTPError as error:
            self.errors.append(f"{path}: {error}")
        else:
            self.acknowledged += [(self.names[user], message["id"]) for message in body.get("messages", ())]
            self.crossings += [owner for owner in CODE_WORD.findall(answer) if int(owner) != user]
            if path == "/recall":
                self.found_own.append(f"ZQ{user}QZ" in answer)
        return path, (time.perf_counter() - due) * 1000


def fill(db: str, load: Load, exchanges: int) -> None:
    start = datetime.now(UTC) - timedelta(days=exchanges + 1)
    with Memory(db) as memory:
        for user, name in enumerate(load.names):
            history = [turn for day in range(exchanges) for turn in load.exchange(user, start + timedelta(days=day))]
            memory.add(history, user=name)
            load.acknowledged += [(name, message["id"]) for message in history]
        memory.extract()


@contextmanager
def serving(db: str, load: Load) -> Iterator[httpx2.Client]:
    command = [sys.executable, "-m", "cmem", "serve", "--port", "0", "--db", db]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as server, ThreadPoolExecutor(1) as reader:
        try:
            address = server.stderr.readline().rpartition(" at ")[2].strip()
            complaints = reader.submit(server.stderr.read)
            with httpx2.Client(base_url=address, timeout=60, trust_env=False) as client:
                yield client
        finally:
            server.terminate()
    if server.returncode:
        load.errors.append(f"the server exited with {server.returncode}: {complaints.result()}")


def idle(client: httpx2.Client, load: Load) -> list[float]:
    for user in range(len(load.names)):
        load.send(client, 0, user, "/recall", {"query": "project budget 项目预算"})
    for request in load.plan(len(TOPICS) * 2, 0):
        load.send(client, 0, *request)
    return [load.send(client, time.perf_counter(), *request)[1] for request in load.plan(IDLE_RECALLS, 0)]


def loaded(client: httpx2.Client, load: Load, options: argparse.Namespace) -> list[tuple[str, float]]:
    requests, sent = load.plan(int(options.rate * options.seconds), options.writes), []
    with ThreadPoolExecutor(CLIENTS) as clients:
        start = time.perf_counter()
        for number, request in enumerate(requests):
            due = start + number / options.rate
            time.sleep(max(due - time.perf_counter(), 0))
            sent.append(clients.submit(load.send, client, due, *request))
    return [each.result() for each in sent]


def audit(db: str, load: Load) -> dict[str, int]:
    """What the store holds once the server has stopped, against what it acknowledged."""
    with Memory(db) as memory:
        lines = [json.loads(line) for name in load.names for line in memory.export_lines(name, vectors=False)]
    messages = [line for line in lines if line["type"] == "message"]
    stored, promised = Counter((line["user"], line["id"]) for line in messages), Counter(load.acknowledged)
    return {
        "errors": len(load.errors),
        "lost": (promised - stored).total(),
        "doubled": (stored - promised).total(),
        "unextracted": sum(not line["extracted"] for line in messages),
        "seen_across_users": len(load.crossings),
    }


def percentiles(milliseconds: list[float]) -> dict[str, float]:
    if len(milliseconds) < 2:
        return {"count": len(milliseconds)}
    cuts = statistics.quantiles(milliseconds, n=100, method="inclusive")
    return {"count": len(milliseconds), "p50_ms": round(cuts[49], 1), "p95_ms": round(cuts[94], 1)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--db", help="a scratch store, which is left filled; else a temporary file")
    parser.add_argument("--users", type=int, default=100)
    parser.add_argument("--exchanges", type=int, default=50, help="in each user's history")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--rate", type=float, default=20, help="requests a second")
    parser.add_argument("--writes", type=float, default=0.2, help="the share of requests that add an exchange")
    options = parser.parse_args()
    load = Load(options.users)
    with tempfile.TemporaryDirectory() as folder:
        db = options.db or str(Path(folder) / "load.duckdb")
        fill(db, load, options.exchanges)
        with serving(db, load) as client:
            at_rest, timings = percentiles(idle(client, load)), loaded(client, load, options)
            backlog = client.get("/health").json()["extraction"]["waiting"]
        faults = audit(db, load)
    recalls, adds = (percentiles([ms for path, ms in timings if path == each]) for each in ("/recall", "/messages"))
    slowdown = recalls["p95_ms"] / at_rest["p95_ms"]
    times = {"idle_recall": at_rest, "recall": recalls, "add": adds, "slowdown": round(slowdown, 2)}
    # Recalls that found nothing could not have shown another user's memories either.
    found = round(statistics.fmean(load.found_own), 3)
    print(json.dumps({**times, "found_own": found, "users_waiting_at_end": backlog, **faults}, indent=2))
    for error in load.errors[:10]:
        print(error, file=sys.stderr)
    return int(any(faults.values()) or slowdown >= MOST_SLOWDOWN or found < 0.5)


if __name__ == "__main__":
    sys.exit(main())
