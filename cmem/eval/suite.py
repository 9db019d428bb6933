"""Reading suites, checking their labels, and choosing cases from them."""

import gzip
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from cmem.errors import InputError
from cmem.eval.cases import Case, History
from cmem.eval.published import from_locomo, from_longmemeval
from cmem.text.language import language_of

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the set inside the package; a checkout keeps it at the top.
BUILT_IN = _PACKAGE / "evalsets" if (_PACKAGE / "evalsets").is_dir() else _PACKAGE.parent / "evalsets"
BUILT_IN_BASELINE = BUILT_IN / "baseline.json"


class Fingerprint(msgspec.Struct, frozen=True):
    """A hash of a suite's content, whatever its files' names, order or spacing, and one of each history."""

    hash: str
    histories: dict[str, str]


@dataclass(frozen=True)
class Suite:
    """Histories to replay. `sources` tells which of the given paths each came from."""

    histories: list[History]
    sources: dict[str, str]

    def fingerprint(self) -> Fingerprint:
        histories = dict(sorted((history.id, _digest(history)) for history in self.histories))
        return Fingerprint(_digest(histories), histories)


@dataclass(frozen=True)
class Selection:
    """Which cases to run. Each filter that is given must be met, by any one of its values."""

    types: Sequence[str] = ()
    languages: Sequence[str] = ()
    splits: Sequence[str] = ()
    cases: Sequence[str] = ()

    def apply(self, histories: Sequence[History]) -> list[History]:
        """The histories that have chosen cases, with only those cases."""
        self._refuse_unknown(histories)
        narrowed = (replace(h, cases=[case for case in h.cases if self._admits(h, case)]) for h in histories)
        chosen = [history for history in narrowed if history.cases]
        if not chosen:
            raise InputError("No case meets all of those filters.")
        return chosen

    def _filters(self, history: History, case: Case) -> Iterator[tuple[str, Sequence[str], set[str | None]]]:
        """Each filter's name and values, and the values by which it would know this case."""
        yield "type", self.types, {case.type}
        yield "language", self.languages, {history.language}
        yield "split", self.splits, {history.split}
        yield "name", self.cases, {history.name_of(case), history.id, case.id}

    def _admits(self, history: History, case: Case) -> bool:
        return all(not wanted or labels.intersection(wanted) for _, wanted, labels in self._filters(history, case))

    def _refuse_unknown(self, histories: Sequence[History]) -> None:
        """A misspelt value would otherwise leave its cases out of a gate, unnoticed."""
        for across_cases in zip(*(self._filters(h, case) for h in histories for case in h.cases), strict=True):
            name, wanted, _ = across_cases[0]
            known = sorted({label for *_, labels in across_cases for label in labels if label})
            if unknown := [value for value in wanted if value not in known]:
                hint = f" There are: {listed(known)}." if known else ""
                raise InputError(f"No case has the {name} {unknown[0]!r}.{hint}")


def read_suite(paths: Sequence[str | Path] = ()) -> Suite:
    """The histories in these files and folders as one suite; with no paths, the built-in set."""
    found = [
        (history, Path(path).name)
        for path in paths or [BUILT_IN]
        for file in _files(Path(path))
        for history in _read(file)
    ]
    histories = [history for history, _ in found]
    _refuse_repeats("histories", (history.id for history in histories))
    _refuse_repeats("cases", (history.name_of(case) for history in histories for case in history.cases))
    return Suite(histories, {history.id: source for history, source in found})


def listed(names: Sequence[str], most: int = 8) -> str:
    """The first few names, for a message."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if files := sorted([*path.glob("*.jsonl"), *path.glob("*.jsonl.gz")]):
        return files
    raise InputError(f"The folder {path} holds no .jsonl or .jsonl.gz suite.")


def _read(path: Path) -> list[History]:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            text = file.read()
    except (OSError, EOFError, UnicodeDecodeError, zlib.error) as error:
        raise InputError(f"Cannot read the suite {path}: {error}") from error
    histories = []
    where = str(path)
    try:
        for place, entry in _entries(text):
            where = f"{path}, {place}"
            histories.append(_checked(_history(msgspec.json.decode(entry, type=dict[str, Any]))))
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise InputError(f"Cannot use the suite {where}: {error}") from error
    if not any(history.cases for history in histories):
        raise InputError(f"The suite {path} has no cases.")
    return histories


def _entries(text: str) -> Iterator[tuple[str, str | msgspec.Raw]]:
    """Each line of JSONL, or each element of a JSON list, with its place."""
    if text.lstrip().startswith("["):
        entries = msgspec.json.decode(text, type=list[msgspec.Raw])
        return ((f"entry {number}", entry) for number, entry in enumerate(entries, 1))
    return ((f"line {number}", line) for number, line in enumerate(text.split("\n"), 1) if line.strip())


def _history(entry: dict[str, Any]) -> History:
    if "qa" in entry and "conversation" in entry:
        return from_locomo(entry)
    if "haystack_sessions" in entry:
        return from_longmemeval(entry)
    if isinstance(cases := entry.get("cases"), list):
        entry["cases"] = [_as_typed(case) if isinstance(case, dict) else case for case in cases]
    return msgspec.convert(_as_typed(entry), History)


def _as_typed(fields: dict[str, Any]) -> dict[str, Any]:
    """Allow for how people write labels: null for what is absent, bare numbers, and a date for a time."""
    tidy = {name: value for name, value in fields.items() if value is not None}
    for name in tidy.keys() & {"id", "answer"}:
        tidy[name] = str(tidy[name])
    for name in tidy.keys() & {"evidence", "stale", "expect", "forbid"}:
        if isinstance(tidy[name], list):
            tidy[name] = [str(value) if isinstance(value, int | float) else value for value in tidy[name]]
    if isinstance(asked_at := tidy.get("asked_at"), str):
        tidy["asked_at"] = datetime.fromisoformat(asked_at)
    return tidy


def _checked(history: History) -> History:
    """The history with its language filled in, once every label is seen to name exactly one message."""
    ids = Counter(str(message["id"]) for message in history.messages if "id" in message)
    for case in history.cases:
        for label in (*case.evidence, *case.stale):
            if ids[label] != 1:
                raise ValueError(f"case {case.id} names the message {label!r}, and {ids[label]} messages have that id")
    text = " ".join(str(message.get("content")) for message in history.messages[:200])
    return history if history.language else replace(history, language=language_of(text))


def _refuse_repeats(things: str, names: Iterable[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"Several {things} have the same id: {listed(repeated)}. Give each its own.")


def _digest(content: object) -> str:
    return sha256(msgspec.json.encode(content, order="sorted")).hexdigest()[:16]
