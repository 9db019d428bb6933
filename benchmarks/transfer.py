"""How fast `cmem export` and `cmem import` run, and how much memory they take, each as a process of its own.

    python benchmarks/transfer.py 1000000 --users 1000
    python benchmarks/transfer.py 1000000 --users 1

The store is made up, not extracted: half Chinese and half English, with random vectors of the real size for every
sentence, a fact for every second thing that a user says, a summary for every session and a profile for every user.
"""

import argparse
import filecmp
import multiprocessing
import os
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from cmem.extract.observation import observe
from cmem.reconcile.profile import entry_of
from cmem.records import Depth, Fact, Message, Point, ProfileVersion, Record, Vectors, content_id
from cmem.store import open_store
from cmem.summaries.extractive import session_summary
from cmem.text.encoder import Encoders
from cmem.text.passages import sentences

SESSION_MESSAGES = 20
VECTOR_BYTES = 384
START = datetime.fromisoformat("2020-01-06T09:00:00+08:00")
ENGLISH = """we should move the garden project review to next week because my sister wants a quiet train ticket budget
meeting kitchen invoice doctor piano lesson holiday printer server backup coffee bread library evening morning"""
CHINESE = (
    "我们 下周 项目 评审 预算 会议 厨房 发票 医生 钢琴 假期 打印机 服务器 备份 咖啡 面包 图书馆 晚上 早上 妹妹 火车"
)
ENCODERS = Encoders()


def sentence(chance: random.Random, is_chinese: bool) -> str:
    words = chance.choices((CHINESE if is_chinese else ENGLISH).split(), k=chance.randint(8, 16))
    return "".join(words) + "。" if is_chinese else " ".join(words).capitalize() + ". "


def conversation(chance: random.Random, user: str, number: int) -> list[Message]:
    return [
        Message(
            user=user,
            session=f"s{number}",
            id=f"m{turn}",
            role="assistant" if turn % 2 else "user",
            time=START + timedelta(hours=number, minutes=turn),
            content="".join(sentence(chance, number % 2 == 0) for _ in range(chance.randint(1, 3))).strip(),
            key=content_id(number, turn),
            log=content_id(number),
            place=turn,
            extracted=Depth.LOCAL,
        )
        for turn in range(SESSION_MESSAGES)
    ]


def vectors_of(chance: random.Random, message: Message) -> Vectors:
    spans, encoder = tuple(sentences(message.content)), ENCODERS.model_for(message.content).id
    data = chance.randbytes(VECTOR_BYTES * len(spans))
    return Vectors(user=message.user, id=message.key, encoder=encoder, spans=spans, data=data)


def fact_of(chance: random.Random, message: Message) -> Fact:
    """One in three fills a slot, and outdates what was there."""
    quote = message.content[slice(*sentences(message.content)[0])]
    slot = {"attribute": chance.choice(ENGLISH.split()), "value": quote[:12], "exclusive": True}
    return observe(message, quote, kind="fact", confidence=0.8, extractor="local", **chance.choice([slot, {}, {}]))


def invented(messages: int, users: int) -> Iterator[Record]:
    """Users take turns, so that their records lie mixed in the store as they would after months of use."""
    chance, count = random.Random(5), messages // SESSION_MESSAGES
    for number in range(count):
        session = conversation(chance, f"user-{number % users}", number)
        facts = [fact_of(chance, message) for message in session[::4]]
        yield from (*session, *(vectors_of(chance, message) for message in session), *facts)
        yield session_summary(session, [Point("topic", fact.text, fact.citations) for fact in facts], "local")
        if number >= count - users:
            yield ProfileVersion(user=session[0].user, id=content_id(number), entries=tuple(map(entry_of, facts)))


def fill(path: Path, messages: int, users: int) -> None:
    store, records = open_store(path), invented(messages, users)
    while batch := list(islice(records, 100_000)):
        with store.write() as transaction:
            transaction.insert(batch)


def measure(label: str, messages: int, *arguments: object) -> None:
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, "-m", "cmem", *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    if status:
        sys.exit(f"{label} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    times = f"{seconds:.1f} | {usage.ru_utime + usage.ru_stime:.1f} | {messages / seconds:,.0f}"
    print(f"| {label} | {times} | {peak:,.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("messages", type=int, help=f"how many in the store: a multiple of {SESSION_MESSAGES}")
    parser.add_argument("--users", type=int, default=1000, help="how many share them")
    arguments = parser.parse_args()
    count = arguments.messages // SESSION_MESSAGES * SESSION_MESSAGES
    with TemporaryDirectory() as folder:
        source, target, first, second = (Path(folder, name) for name in ("a.duckdb", "b.duckdb", "a.jsonl", "b.jsonl"))
        # In a process of its own, because a child's peak memory starts from its parent's.
        filling = multiprocessing.Process(target=fill, args=(source, count, arguments.users))
        filling.start()
        filling.join()
        print("| command | seconds | CPU seconds | messages a second | peak MB |\n" + "|---" * 5 + "|")
        measure("export", count, "export", "--db", source, "-o", first)
        measure("import into an empty store", count, "import", first, "--db", target)
        measure("import into its own store", count, "import", first, "--db", source)
        measure("export of what was imported", count, "export", "--db", target, "-o", second)
        if not filecmp.cmp(first, second, shallow=False):
            sys.exit("The two exports differ.")
        print(f"\n{count:,} messages, {first.stat().st_size / 1e6:,.0f} MB. The two exports are identical.")


if __name__ == "__main__":
    main()
