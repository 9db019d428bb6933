"""What a run measured. Saved, it is a baseline: it holds ids and figures, and none of the chat's text."""

import platform
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta

from cmem.errors import InputError
from cmem.eval.suite import Fingerprint, listed
from cmem.settings import Settings, Share

_LIBRARIES = ("cmem", "duckdb", "numpy", "onnxruntime", "tokenizers")


class Setup(msgspec.Struct, frozen=True):
    """Everything beside the suite that a result depends on."""

    k: int
    settings: dict[str, Any]
    encoders: list[str]
    versions: dict[str, str]

    @classmethod
    def of(cls, settings: Settings, k: int, encoders: list[str]) -> "Setup":
        """A baseline is committed and shared, so it names no folder of this machine, and no password in a URL."""
        recorded = msgspec.to_builtins(settings)
        for name in ("fields", "encoder"):
            recorded[name] = recorded[name] and Path(recorded[name]).name
        recorded["claude"]["base_url"] = urlsplit(settings.claude.base_url or "").hostname
        versions = {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}
        return cls(k, recorded, encoders, versions)

    def differences(self, before: "Setup") -> list[str]:
        """One line for each thing that is not as it was."""
        old, new = (dict(_flattened(msgspec.to_builtins(setup))) for setup in (before, self))
        changed = [name for name in new | old if old.get(name) != new.get(name)]
        return [f"{name}: {old.get(name, 'null')} → {new.get(name, 'null')}" for name in changed]


class Speed(msgspec.Struct, frozen=True):
    """`relative_latency` is a recall's time over the calibration's. It alone means the same on another machine."""

    recall_p50_ms: float | None
    recall_p95_ms: float | None
    relative_latency: Annotated[float, Meta(gt=0)] | None
    messages_per_second: float


class Outcome(msgspec.Struct, frozen=True):
    """One case's result."""

    scores: dict[str, Share]
    cited: list[str]
    context_words: float


class Results(msgspec.Struct, frozen=True, kw_only=True):
    """`cases` leaves out those that crashed. `summaries` has each history's faithful and total points with numbers."""

    format: Literal["cmem-baseline"]
    version: Literal[1]
    suite: Fingerprint
    setup: Setup
    speed: Speed
    summaries: dict[str, tuple[int, int]]
    cases: dict[str, Outcome]


def load_baseline(path: Path, suite: Fingerprint) -> Results:
    """The baseline in the file, if it was made from this suite."""
    try:
        baseline = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=Results)
    except (OSError, UnicodeDecodeError, msgspec.DecodeError) as error:
        raise InputError(f"Cannot use the baseline {path}: {error}. Make one with --save-baseline.") from error
    if baseline.suite.hash != suite.hash:
        raise InputError(
            f"The baseline {path} is of another suite: {_suite_changes(baseline.suite, suite)}. "
            "Name the suite that it was made from, or make a new one with --save-baseline."
        )
    return baseline


def baseline_text(results: Results) -> str:
    """Indented JSON with one case to a line, so that a diff shows just the cases that changed."""
    sections = []
    for name, section in msgspec.to_builtins(results).items():
        if name in ("summaries", "cases"):
            lines = (f"  {_json(key)}: {_json(value)}" for key, value in sorted(section.items()))
            text = "{\n" + ",\n".join(lines) + "\n}"
        else:
            text = _json(section, indent=2)
        sections.append(f'"{name}": {text}'.replace("\n", "\n  "))
    return "{\n  " + ",\n  ".join(sections) + "\n}\n"


def _suite_changes(before: Fingerprint, now: Fingerprint) -> str:
    old, new = before.histories, now.histories
    changes = {
        "changed": [name for name in new if name in old and new[name] != old[name]],
        "added": [name for name in new if name not in old],
        "removed": [name for name in old if name not in new],
    }
    reasons = [f"histories {how}: {listed(names)}" for how, names in changes.items() if names]
    return "; ".join([f"its hash is {before.hash}, not {now.hash}", *reasons])


def _flattened(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, _json(value)


def _json(value: object, indent: int = 0) -> str:
    return msgspec.json.format(msgspec.json.encode(value).decode(), indent=indent)
