"""Both sides of the release gate: no false alarm, on an idle or a busy machine, and an alarm for each planted fault.

    python benchmarks/gate.py
    python benchmarks/gate.py --runs 3 suite.jsonl

A baseline is made first. Every run then has a process of its own, as in CI, and every second one shares the machine
with a spinning process for each other core. Exits 1 if the gate was wrong about any run.
"""

import argparse
import multiprocessing
import os
import re
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from msgspec.structs import replace

from cmem import Memory, Settings
from cmem.eval.gate import Check
from cmem.eval.results import baseline_text
from cmem.eval.run import Plan, evaluate
from cmem.summaries.statement import Statement

SPAWN = multiprocessing.get_context("spawn")


@contextmanager
def no_supersession() -> Iterator[None]:
    """Nothing is ever outdated, whether by a slot, a link or a later statement."""
    with (
        patch("cmem.reconcile.ledger.outdatings", lambda *_: ()),
        patch("cmem.reconcile.ledger.Ledger._usable", lambda *_: []),
        patch("cmem.recall.change.overtakings", lambda *_: ()),
    ):
        yield


def no_vectors() -> AbstractContextManager[object]:
    return patch("cmem.eval.replay.Memory", lambda path, settings: Memory(path, settings=Settings(vectors=False)))


def numbers_lost_from_summaries() -> AbstractContextManager[object]:
    point = Statement.point
    return patch.object(Statement, "point", lambda self: replace(point(self), text=re.sub(r"\d", "", self.text)))


def recall_three_times_slower() -> AbstractContextManager[object]:
    recall = Memory.recall

    def thrice(*arguments: Any, **options: Any) -> Any:
        return [recall(*arguments, **options) for _ in range(3)][0]  # noqa: RUF015

    return patch.object(Memory, "recall", thrice)


Fault = Callable[[], AbstractContextManager[object]]
FAULTS: list[Fault] = [no_supersession, no_vectors, numbers_lost_from_summaries, recall_three_times_slower]


def save_baseline(suites: list[Path], path: Path) -> None:
    report, results = evaluate(Plan(suites=suites))
    if report.verdict == "incomplete":
        sys.exit("The baseline's run failed. Run `cmem eval` to see why.")
    path.write_text(baseline_text(results), encoding="utf-8")


def judge(plan: Plan, fault: Fault) -> tuple[str, list[Check]]:
    with fault():
        report, _ = evaluate(plan)
    return report.verdict, report.checks


def in_new_process(work: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, SPAWN) as pool:
        return pool.submit(work, *arguments).result()


def spin() -> None:
    while True:
        pass


@contextmanager
def other_cores_busy() -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(max((os.cpu_count() or 1) - 1, 1)):
            spinner = SPAWN.Process(target=spin, daemon=True)
            spinner.start()
            stack.callback(spinner.terminate)
        yield


def gate_is_right(plan: Plan, name: str, fault: Fault = nullcontext, *, busy: bool = False) -> bool:
    with other_cores_busy() if busy else nullcontext():
        verdict, checks = in_new_process(judge, plan, fault)
    print(f"{name}, {'busy' if busy else 'idle'}: {verdict}")
    for check in checks:
        if not check.passed or check.name == "recall latency":
            print(f"  {check.name}: {check.detail}", flush=True)
    return bool(verdict == ("passed" if fault is nullcontext else "regressed"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="*", type=Path, help="default: the built-in set")
    parser.add_argument("--runs", type=int, default=20, help="how many runs without a fault")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        plan = Plan(suites=options.suites, baseline=Path(folder, "baseline.json"))
        in_new_process(save_baseline, options.suites, plan.baseline)
        sound = [gate_is_right(plan, f"run {run + 1}", busy=bool(run % 2)) for run in range(options.runs)]
        caught = [gate_is_right(plan, fault.__name__.replace("_", " "), fault) for fault in FAULTS]
    print(f"False alarms: {sound.count(False)} of {len(sound)}. Faults caught: {sum(caught)} of {len(caught)}.")
    sys.exit(not all(sound + caught))


if __name__ == "__main__":
    main()
