"""cmem beside its peers, in one run: python benchmarks/compare.py SUITES_FOLDER

Prints the tables of docs/benchmarks.md. Each peer is installed into an environment of its own under --work, where
finished runs are kept too, so that an interrupted comparison goes on from where it was.
"""

import argparse
import json
import shutil
import subprocess
import sys
import venv
from pathlib import Path
from statistics import median
from time import perf_counter

import msgspec
import pandas as pd
from systems import read

from cmem.eval.cases import Case
from cmem.eval.measures import score_citations

HERE = Path(__file__).parent
PEERS = {
    "mem0": ["torch==2.13.0", "sentence-transformers", "mem0ai==2.2.1"],
    "mempalace": ["mempalace==3.11.0", "huggingface_hub", "tokenizers<1"],
    "bm25s": ["bm25s", "PyStemmer"],
}
PARTS = ("suites", "process", "everyday", "scale", "left-out")
PROCESS_RUNS = 9


def programs(system, work):
    """The folder of the system's Python and commands."""
    if system == "cmem":
        return Path(sys.executable).parent
    environment = work / "environments" / system
    if not (environment / "ready").exists():
        venv.create(environment, with_pip=True)
        subprocess.run([environment / "bin/pip", "install", "--quiet", *PEERS[system]], check=True)
        (environment / "ready").touch()
    return environment / "bin"


def folder_of(system, suite, work):
    return work / system / suite.name.split(".")[0]


def measure(system, suite, work):
    folder = folder_of(system, suite, work)
    if not (kept := folder.with_suffix(".json")).exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        command = [programs(system, work) / "python", HERE / "systems.py", system, suite, folder]
        kept.write_bytes(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()[-1])
    outcome, histories = json.loads(kept.read_bytes()), read(suite)
    cases = [msgspec.convert(case, Case) for history in histories for case in history["cases"]]
    scores = pd.DataFrame(map(score_citations, cases, outcome["cited"])).mean()
    return {
        "suite": folder.name,
        "system": system,
        **scores.drop("citation_accuracy"),
        "messages": sum(len(history["messages"]) for history in histories),
        "seconds": outcome["store_seconds"],
        "recall p50, ms": median(outcome["search_seconds"]) * 1000,
    }


def compare_suites(suites, systems, work):
    runs = pd.DataFrame(measure(system, suite, work) for suite in suites for system in systems)
    runs["messages a second"] = runs["messages"] / runs["seconds"]
    totals = runs.groupby("system")[["messages", "seconds"]].sum()
    for column in ("recall@8", "mrr", "current_first", "current_only", "messages a second", "recall p50, ms"):
        if column in runs:
            table = runs.pivot(index="suite", columns="system", values=column).dropna(how="all")[systems]
            is_rate = column == "messages a second"
            table.loc["all"] = totals["messages"] / totals["seconds"] if is_rate else table.mean()
            print(f"\n{column}\n{table.round(3).to_string()}", flush=True)


def compare_processes(suite, work):
    """One search as a whole process, turn about, on the stores that the suite left."""
    history = read(suite)[0]
    user, query = history["id"], history["cases"][0]["query"]
    for system in ("cmem", "mempalace"):
        measure(system, suite, work)
    store, palace = folder_of("cmem", suite, work) / "memory.duckdb", folder_of("mempalace", suite, work)
    commands = {
        "cmem recall": [programs("cmem", work) / "cmem", "recall", query, "--user", user, "--db", store],
        "mempalace search": [
            programs("mempalace", work) / "mempalace",
            "--palace",
            palace,
            "search",
            query,
            "--wing",
            user,
        ],
    }
    seconds = {name: [] for name in commands}
    for _ in range(PROCESS_RUNS):
        for name, command in commands.items():
            began = perf_counter()
            subprocess.run(command, check=True, capture_output=True)
            seconds[name].append(perf_counter() - began)
    print(f"\nwhole process, s\n{pd.DataFrame(seconds).median().round(3).to_string()}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", type=Path)
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks"))
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=[*PEERS])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--timed-suite", default="locomo", help="the suite on which whole processes are timed")
    asked = parser.parse_args()
    suites, work = sorted(asked.suites.glob("*.jsonl*")), asked.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    if "suites" in asked.parts:
        compare_suites(suites, ["cmem", *asked.peers], work)
    if "process" in asked.parts:
        compare_processes(next(suite for suite in suites if suite.name.startswith(asked.timed_suite)), work)
    others = {
        "everyday": [
            ["-m", "cmem", "eval", "--split", "held-out", "--language", lang, "--hide-held-out"]
            for lang in ("en", "zh")
        ],
        "scale": [[HERE / "scale.py"]],
        "left-out": [[HERE / "fitting/leave_out.py", asked.suites, work / "fitting.duckdb"]],
    }
    for part in asked.parts:
        for arguments in others.get(part, ()):
            subprocess.run([sys.executable, *arguments], check=False)


if __name__ == "__main__":
    main()
