"""How cmem's costs grow: python benchmarks/scale.py [--huge 100000] [--crowd 1000000] [--shapes 2000]

Times recall for one huge user, and for a small user among a crowd. Then times each job on inputs of several shapes,
at one size and at ten times that. Messages are the training chats' lines, drawn at random and numbered.
"""

import argparse
import json
import random
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import pandas as pd

from cmem import Memory

CHATS = Path(__file__).parent / "fitting/data/chats"
START = datetime.fromisoformat("2020-01-01T09:00:00+00:00")


def written(language):
    """The chats' lines by role, and their queries."""
    chats = [json.loads(path.read_bytes()) for path in sorted(CHATS.glob(f"{language}-*.jsonl"))]
    messages = [message for chat in chats for message in chat["messages"]]
    lines = {role: [m["content"] for m in messages if m["role"] == role] for role in ("user", "assistant")}
    return lines, [case["query"] for chat in chats for case in chat["cases"]]


def messages(count, *, language="en", each_user=None, lines_each=1, prefix="u"):
    choose, (lines, _) = random.Random(0), written(language)
    for number in range(count):
        role = "assistant" if number % 2 else "user"
        yield {
            "user": f"{prefix}{number // (each_user or count)}",
            "session": f"s{number // 20}",
            "id": f"m{number}",
            "role": role,
            "time": (START + timedelta(minutes=number % 20, hours=number // 20 * 6)).isoformat(),
            # The number keeps a sentence from being encoded once and reused.
            "content": " ".join(
                f"#{choose.randrange(10**5)} {line}" for line in choose.choices(lines[role], k=lines_each)
            ),
        }


def seconds(work, *arguments, **options):
    began = perf_counter()
    work(*arguments, **options)
    return perf_counter() - began


def recall_times(memory, user, language="en"):
    queries = written(language)[1][:200]
    first = seconds(memory.recall, queries[0], user)
    warm = median(seconds(memory.recall, query, user) for query in queries)
    memory.add([{"role": "user", "content": "I have taken up the ukulele"}], user=user)
    return {"first recall": first, "recall p50": warm, "recall after an add": seconds(memory.recall, "ukulele", user)}


def large_stores(folder, huge, crowd):
    """Only the user who is asked about is extracted; the crowd's messages are just stored."""
    with Memory(folder / "huge.duckdb") as memory:
        memory.add(messages(huge))
        memory.extract()
        yield f"one user of {huge:,}", recall_times(memory, "u0")
    with Memory(folder / "crowd.duckdb") as memory:
        stream = messages(crowd, each_user=500)
        while batch := list(islice(stream, 50_000)):
            memory.add(batch)
        memory.extract(user := f"u{crowd // 1000}")
        yield f"500 among {crowd:,}", recall_times(memory, user)


def every_job(folder, stream, language):
    rows, export = list(stream), folder / "export.jsonl"
    with Memory(folder / "a.duckdb") as memory, Memory(folder / "b.duckdb") as other:
        return {
            "add": seconds(memory.add, rows),
            "extract": seconds(memory.extract),
            **recall_times(memory, "u0", language),
            "compact": seconds(memory.compact),
            "export": seconds(memory.export, export),
            "import": seconds(other.import_, export),
            "stats": seconds(memory.stats),
            "doctor": seconds(memory.doctor),
            "forget": seconds(memory.forget, "u0", session="s0"),
        }


def shapes(size):
    for count in (size, size * 10):
        yield f"{count:,}: users of 10", messages(count, each_user=10), "en"
        yield f"{count:,}: one user", messages(count), "en"
        yield f"{count:,}: Chinese", messages(count, language="zh"), "zh"
        yield f"{count // 200:,} of 200 lines", messages(count // 200, lines_each=200), "en"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("--huge", 100_000), ("--crowd", 1_000_000), ("--shapes", 2000)):
        parser.add_argument(name, type=int, default=default, help="messages, or 0 to skip")
    asked = parser.parse_args()
    if asked.huge and asked.crowd:
        with TemporaryDirectory() as folder:
            times = dict(large_stores(Path(folder), asked.huge, asked.crowd))
        print(f"\nmilliseconds\n{(pd.DataFrame(times).T * 1000).round(1).to_string()}", flush=True)
    if asked.shapes:
        times = {}
        for name, stream, language in shapes(asked.shapes):
            with TemporaryDirectory() as folder:
                times[name] = every_job(Path(folder), stream, language)
        print(f"\nseconds\n{pd.DataFrame(times).T.round(3).to_string()}")


if __name__ == "__main__":
    main()
