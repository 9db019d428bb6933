"""Kill commands at random moments, and check that a rerun ends as an unbroken run does.

    python benchmarks/crashes.py                 # 200 times kill -9
    python benchmarks/crashes.py --signal INT    # the same with Ctrl-C

A moment is drawn from between the command's first touch of the store and its end. Only a signal that lands counts.
"""

import argparse
import json
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path
from unittest.mock import patch

from cmem import CmemError, Memory, Settings
from cmem.store import schema

NAME = "Zebulon"
"""Only the user `ann` ever says it."""
STORE = "memory.duckdb"

_LINES = (
    "My budget for the gateway project is {n} dollars.",
    "I live in {city}.",
    "我搬到{城市}了。",
    "预算改成{n}元吧。",
    "I need to send report {n} by Friday.",
    "We decided to deploy on {n} machines.",
    "What does error {n} mean?",
)
# cmem has had one version of its store, so the upgrade that is killed is this one. Run twice, it would show.
_MIGRATION = (
    "UPDATE messages SET place = place + 1",
    "UPDATE facts SET place = place + 1",
    "CREATE TABLE added (n INT)",
)
_NEWER_CMEM = f"from cmem.store import schema; schema.MIGRATIONS += ({_MIGRATION!r},); import cmem.__main__"


def conversation(count: int, seed: int) -> list[dict[str, str]]:
    """Three users' messages, in sessions of ten that are a day apart."""
    draw, start = random.Random(seed), datetime(2026, 1, 5, tzinfo=UTC)
    messages = []
    for number in range(count):
        session = number // 10
        user = ("ann", "bo", "chen")[session % 3]
        words = {"n": draw.randrange(100, 9000), "city": draw.choice(["Leeds", "York"]), "城市": draw.choice("沪京")}
        line = f"My brother {NAME} plays chess." if number % 60 == 0 else draw.choice(_LINES).format(**words)
        messages.append(
            {
                "user": user,
                "session": f"s{seed}-{session}",
                "id": f"m{number}",
                "role": "assistant" if number % 2 else "user",
                "time": (start + timedelta(days=session % 300, minutes=number % 10, hours=seed)).isoformat(),
                "content": "Noted." if number % 2 else line,
            }
        )
    return messages


@dataclass
class Scenario:
    """A command, and the store that it starts from: none, if it is to make one."""

    name: str
    start: Path | None
    arguments: list[str]
    folder: Path
    settings: Path
    deletes: bool = False

    def fresh_store(self) -> Path:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        if self.start:
            shutil.copy(self.start, self.folder / STORE)
        return self.folder / STORE

    def launch(self, store: Path, **options: object) -> subprocess.Popen[str]:
        program = ["-c", _NEWER_CMEM] if self.name == "migration" else ["-m", "cmem"]
        command = [sys.executable, *program, *self.arguments, "--db", str(store), "--settings", str(self.settings)]
        return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)

    @cached_property
    def unbroken(self) -> tuple[list[str], float, int]:
        """What an unbroken run leaves, the seconds that it works for, and the size of its store."""
        store = self.fresh_store()
        process = self.launch(store)
        began = _first_touch(store, process)
        errors = process.communicate()[1]
        seconds = time.monotonic() - began
        if process.returncode:
            raise RuntimeError(f"The unbroken {self.name} failed: {errors}")
        return self._records(store), seconds, store.stat().st_size

    def kill(self, draw: random.Random, sent: signal.Signals) -> list[str]:
        """Land one signal, and return what is wrong afterwards."""
        seconds = self.unbroken[1]
        while True:
            store = self.fresh_store()
            process = self.launch(store)
            _first_touch(store, process)
            time.sleep(moment := draw.uniform(0, seconds))
            process.send_signal(sent)
            errors = process.communicate()[1]
            if process.returncode:
                faults = self.faults(store, errors)
                if process.returncode not in (-sent, 128 + sent):
                    faults.append(f"it exited with {process.returncode}: {errors}")
                return [f"{self.name} after {moment:.3f} s: {fault}" for fault in faults]
            seconds = moment  # It had finished by then.

    def faults(self, store: Path, errors: str) -> list[str]:
        """What is wrong with the store that a broken run has left, and then with a rerun on it."""
        faults = [f"a traceback: {errors}"] if "Traceback" in errors else []
        try:
            faults += self._damage(store)
            rerun = self.launch(store)
            errors = rerun.communicate()[1]
            # A forget that was killed on its way out has left nothing to forget, which is an error to say so.
            if rerun.returncode and "Nothing of user" not in errors:
                faults.append(f"the rerun failed: {errors}")
            if self.name.startswith("forget") and NAME.encode() in bytes_under(store.parent):
                faults.append("the forgotten name is still on disk")
            ours, theirs = Counter(self._records(store)), Counter(self.unbroken[0])
            if ours != theirs:
                faults.append(f"{(theirs - ours).total()} records lost and {(ours - theirs).total()} too many")
            with self._opened(store) as memory:
                faults += [problem.what for problem in memory.doctor().problems]
        except CmemError as error:
            faults.append(str(error))
        return faults

    def _damage(self, store: Path) -> list[str]:
        """A copy is looked at, so that the rerun meets the store just as the crash left it."""
        if not self.start:
            return []
        with tempfile.TemporaryDirectory() as scratch:
            left = Path(shutil.copytree(store.parent, Path(scratch) / "left")) / STORE
            before = Path(shutil.copy(self.start, scratch))
            had, has = self._messages(before), self._messages(left)
        spared = self._keys(self.unbroken[0]) if self.deletes else had
        return ["stored messages were lost"] if (had & spared) - has else []

    def _messages(self, store: Path) -> set[tuple[str, str]]:
        return self._keys(self._records(store))

    @staticmethod
    def _keys(records: list[str]) -> set[tuple[str, str]]:
        return {(each["user"], each["key"]) for each in map(json.loads, records) if each["type"] == "message"}

    def _records(self, store: Path) -> list[str]:
        """The export, less the only thing in it that depends on when a command ran."""
        with self._opened(store) as memory:
            lines = [json.loads(line) for line in memory.export_lines()][1:-1]
        return [json.dumps(line | {"time": None} if line["type"] == "erasure" else line) for line in lines]

    @contextmanager
    def _opened(self, store: Path) -> Iterator[Memory]:
        migrations = (*schema.MIGRATIONS, _MIGRATION) if self.name == "migration" else schema.MIGRATIONS
        settings = Settings.load(self.settings)
        with patch.object(schema, "MIGRATIONS", migrations), Memory(store, settings=settings, create=False) as memory:
            yield memory


def scenarios(folder: Path, messages: int, *, vectors: bool = True) -> list[Scenario]:
    """Every command that writes, on stores of about that many messages."""
    settings = folder / "settings.toml"
    settings.write_text(f"vectors = {str(vectors).lower()}\n")
    log, export = folder / "log.jsonl", folder / "export.jsonl"
    pending, extracted, other = (folder / f"{name}.duckdb" for name in ("pending", "extracted", "other"))
    log.write_text("".join(json.dumps(message) + "\n" for message in conversation(messages * 10, seed=2)))
    with Memory(extracted, settings=Settings.load(settings)) as memory:
        memory.add(conversation(messages, seed=0))
        shutil.copy(extracted, pending)
        memory.extract()
    with Memory(other, settings=Settings.load(settings)) as memory:
        memory.add(conversation(messages, seed=1))
        memory.extract()
        memory.export(export)

    def scenario(name: str, start: Path | None, *arguments: object, deletes: bool = False) -> Scenario:
        return Scenario(name, start, [*map(str, arguments)], folder / name, settings, deletes)

    return [
        scenario("first ingest", None, "ingest", log),
        scenario("ingest", extracted, "ingest", log),
        scenario("extract", pending, "extract"),
        scenario("compact", extracted, "compact"),
        scenario("compact with retention", extracted, "compact", "--retain-days", 3, deletes=True),
        scenario("import", extracted, "import", export),
        scenario("forget a user", extracted, "forget", "--user", "ann", "--yes", deletes=True),
        scenario("forget an entity", extracted, "forget", "--user", "ann", "--entity", NAME, "--yes", deletes=True),
        scenario("migration", extracted, "stats"),
    ]


def bytes_under(folder: Path) -> bytes:
    """All that is on disk there: the store, its journal, and any draft or spill."""
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def hear_ctrl_c() -> None:
    """A shell starts background jobs with SIGINT ignored, and their children would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def _first_touch(store: Path, process: subprocess.Popen[str]) -> float:
    while not store.with_name(f"{STORE}.locks").exists() and process.poll() is None:
        time.sleep(0.001)
    return time.monotonic()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--messages", type=int, default=4500, help="enough for several writes in each command")
    parser.add_argument("--signal", choices=["KILL", "INT"], default="KILL")
    parser.add_argument("--no-vectors", action="store_true")
    asked = parser.parse_args()
    hear_ctrl_c()
    draw, kills, failed = random.Random(asked.seed), Counter[str](), Counter[str]()
    with tempfile.TemporaryDirectory() as folder:
        for scenario in islice(
            cycle(scenarios(Path(folder), asked.messages, vectors=not asked.no_vectors)), asked.kills
        ):
            faults = scenario.kill(draw, signal.Signals[f"SIG{asked.signal}"])
            kills[scenario.name] += 1
            failed[scenario.name] += bool(faults)
            for fault in faults:
                print(fault, file=sys.stderr)
    print("| Command | Kills | Ended as an unbroken run |\n|---|---|---|")
    for name, count in [*kills.items(), ("all", kills.total())]:
        print(f"| {name} | {count} | {count - failed.get(name, failed.total())} |")
    sys.exit(bool(failed.total()))


if __name__ == "__main__":
    main()
