"""What `cmem extract --cluster` costs per million messages, and from that the sizing for 100 million.

    python benchmarks/cluster.py 100000 --workers 2

The store is filled with the training chats, Chinese and English, each under as many users' names as it takes. The
workers are processes on this machine, and the scheduler shares the driver's. Their start is not counted.
"""

import argparse
import json
import time
from collections.abc import Iterator
from itertools import cycle, islice
from logging import ERROR
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from distributed import Client, Nanny, Scheduler, SpecCluster

from cmem import Memory

CHATS = Path(__file__).parent / "fitting" / "data" / "chats"
TARGET_MILLIONS = 100


def messages() -> Iterator[dict[str, Any]]:
    lines = [line for path in sorted(CHATS.glob("*.jsonl")) for line in path.read_text(encoding="utf-8").splitlines()]
    for number, line in enumerate(cycle(lines)):
        yield from ({**message, "user": f"u{number}"} for message in json.loads(line)["messages"])


def local_cluster(workers: int) -> SpecCluster:
    scheduler = {"host": "127.0.0.1", "port": 0, "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    worker = {"cls": Nanny, "options": {"host": "127.0.0.1", "nthreads": 1, "silence_logs": ERROR}}
    return SpecCluster(
        dict.fromkeys(range(workers), worker), {"cls": Scheduler, "options": scheduler}, silence_logs=ERROR
    )


def load_encoders() -> None:
    from cmem.text.encoder import Encoders

    encoders = Encoders()
    for model in encoders.models:
        encoders.load(model)


def processor_seconds() -> float:
    return time.process_time()


def measure(count: int, workers: int) -> None:
    with TemporaryDirectory() as folder, local_cluster(workers) as cluster, Client(cluster) as client:
        store = Path(folder, "store.duckdb")
        with Memory(store) as memory:
            memory.add(islice(messages(), count))
            load_encoders()
            client.run(load_encoders)

            def clocks() -> tuple[float, float, float]:
                return time.perf_counter(), processor_seconds(), sum(client.run(processor_seconds).values())

            before = clocks()
            report = memory.extract(cluster=cluster.scheduler_address)
            elapsed, driver, working = (
                (end - start) * 1e6 / count for start, end in zip(before, clocks(), strict=True)
            )
        if report.failures or report.messages != count:
            raise SystemExit(f"Not every message was read: {report}")
        gigabytes = store.stat().st_size * 1e6 / count / 1e9
    print(f"Measured on {count:,} messages with {workers} workers.\n")
    print(f"| | Per million messages | For {TARGET_MILLIONS} million (calculated) |\n|---|---|---|")
    for name, seconds in {"Workers, CPU": working, "Driver and scheduler, CPU": driver, "Elapsed": elapsed}.items():
        print(f"| {name} | {seconds / 60:,.1f} min | {seconds * TARGET_MILLIONS / 3600:,.1f} h |")
    print(f"| Store | {gigabytes:,.2f} GB | {gigabytes * TARGET_MILLIONS:,.0f} GB |")
    print(f"\nOne driver keeps about {working / driver:.1f} worker cores busy.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("messages", type=int)
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    measure(arguments.messages, arguments.workers)


if __name__ == "__main__":
    main()
