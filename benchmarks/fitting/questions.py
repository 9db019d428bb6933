"""The labelled queries that weights are fitted on, each with the index that it is asked of."""

import gzip
import json
import random
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from examples import DATA, rows

from cmem import Memory
from cmem.memory.base import aware
from cmem.recall.index import Index
from cmem.recall.indexes import Indexes
from cmem.recall.query import Query, read_query
from cmem.store import open_store
from cmem.text.encoder import Encoders
from cmem.text.language import language_of

EVALSETS = Path(__file__).parents[2] / "evalsets"
ENCODERS = Encoders()
TINY_HISTORIES = 60


@dataclass
class Question:
    """`evidence` and `stale` are document numbers. With no evidence, the right answer is silence."""

    source: str
    history: str
    case: dict
    index: Index
    query: Query
    evidence: list
    stale: list


def sources(suites):
    """Histories by source. Of evalsets/, only the half that is marked for fitting."""
    found = {path.name.split(".")[0]: _read(path) for path in sorted(Path(suites).glob("*.jsonl*"))}
    everyday = [
        h for folder in (DATA / "chats", EVALSETS) for path in sorted(folder.glob("*.jsonl")) for h in _read(path)
    ]
    for language in ("en", "zh"):
        usable = [h for h in everyday if h["language"] == language and h.get("split") != "held-out"]
        found[f"chats-{language}"] = usable
        found[f"tiny-{language}"] = list(_tiny_histories(language))
    return found


def indexed(found, store_path):
    """Each history's index, through the same ingest and extraction that users run. A rerun reuses the store."""
    users = {f"{source}/{at}": (source, h) for source, histories in found.items() for at, h in enumerate(histories)}
    with Memory(store_path) as memory:
        for user, (_, history) in users.items():
            memory.add(history["messages"], user=user)
        memory.extract()
    indexes = Indexes(open_store(store_path), ENCODERS.models, memory.settings.min_confidence)
    return [(source, history, indexes.of(user)) for user, (source, history) in users.items()]


def questions(histories):
    """Every case, and for each history a few general questions that call for silence."""
    choose = random.Random(0)
    for source, history, index in histories:
        numbers = {getattr(document, "id", None): number for number, document in enumerate(index.documents)}
        asides = rows("asides", [language_of(history["cases"][0]["query"])])
        probes = [{"query": aside, "evidence": []} for (aside,) in choose.sample(asides, 2)]
        for case in history["cases"] + probes:
            query = read_query(case["query"], [], asked_at(case), index, ENCODERS)
            evidence, stale = ([numbers[key] for key in case.get(label, ())] for label in ("evidence", "stale"))
            yield Question(source, history["id"], case, index, query, evidence, stale)


def asked_at(case):
    return aware(datetime.fromisoformat(case["asked_at"])) if case.get("asked_at") else datetime.now(UTC)


def _read(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def _tiny_histories(language):
    """New users, who have said only a few things. The lines are those spared from tuning the encoders."""
    choose = random.Random(language)
    recalls, needs, changes = (rows(table, [language], spared=True) for table in ("recalls", "needs", "changes"))
    for number in range(TINY_HISTORIES):
        told, cases = [], []
        most = choose.choice([1, 1, 2, 4])
        for message, question, near_miss in choose.sample(recalls, choose.randint(0, most)):
            told += [message, near_miss][: choose.randint(1, 2)]
            cases.append((question, message, None))
        for statement, request, *_ in choose.sample(needs, choose.randint(0, most)):
            told.append(statement)
            cases.append((request, statement, None))
        choose.shuffle(told)
        for old, new, sibling, question in choose.sample(changes, most):
            later = choose.choice([[new], [new], [new, sibling], [sibling, new], [sibling]])
            told = [old, *told, *later]
            cases.append((question, new, old) if new in later else (question, old, None))
        unasked = [choose.choice(recalls)[1], choose.choice(needs)[1]]
        cases += [(query, None, None) for query in unasked if query not in [case[0] for case in cases]]
        yield {
            "id": f"tiny-{language}-{number}",
            "messages": [
                {"session": text, "id": text, "role": "user", "time": f"2026-03-{day:02}T09:00:00", "content": text}
                for day, text in enumerate(told, 1)
            ],
            "cases": [
                {"query": query, "evidence": [*filter(None, [answer])], "stale": [*filter(None, [stale])]}
                for query, answer, stale in cases
            ],
        }
