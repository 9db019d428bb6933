"""The labelled queries that weights are fitted on, each with the index that it is asked of."""

import gzip
import json
import random
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cmem import Memory
from cmem.memory.base import aware
from cmem.recall.index import Index
from cmem.recall.indexes import Indexes
from cmem.recall.query import Query, read_query
from cmem.store import open_store
from cmem.text.encoder import Encoders
from cmem.text.language import HAN, language_of
from cmem.text.terms import terms
from examples import DATA, rows

EVALSETS = Path(__file__).parents[2] / "evalsets"
ENCODERS = Encoders()
TINY_HISTORIES = 120
DRILLS, OFF_TOPIC, PHRASES = "drills", "off-topic", "phrases"


@dataclass
class Question:
    """`evidence` and `stale` are document numbers. With no evidence, the right answer is silence.

    `source` is where the case came from, and `asked_of` where its history did.
    """

    source: str
    asked_of: str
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
    found[DRILLS] = list(_drills())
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
    """Every case, and for each history some that need no labels: searches for a phrase, and off-topic questions."""
    choose = random.Random(0)
    strangers = {
        language: ([row[0] for row in rows("asides", [language])], [row[1] for row in _spared_recalls(language)])
        for language in ("en", "zh")
    }
    for source, history, index in histories:
        numbers = {getattr(document, "id", None): number for number, document in enumerate(index.documents)}
        asides, enquiries = strangers[language_of(history["cases"][0]["query"])]
        probes = choose.sample(asides, 3) + choose.sample(enquiries, 8 if source.startswith("chats") else 0)
        made_up = [(OFF_TOPIC, {"query": probe, "evidence": []}) for probe in probes]
        made_up += [(PHRASES, case) for case in _phrase_searches(history["messages"], choose)]
        for origin, case in [(source, case) for case in history["cases"]] + made_up * (source != DRILLS):
            query = read_query(case["query"], [], asked_at(case), index, ENCODERS)
            evidence, stale = ([numbers[key] for key in case.get(label, ())] for label in ("evidence", "stale"))
            yield Question(origin, source, case, index, query, evidence, stale)


def _phrase_searches(messages, choose):
    """A few words that only one message has. Labelled sets ask only questions, but people also just search."""
    for message in choose.sample(messages, min(len(messages), 2)):
        pattern = rf"[{HAN}]{{2,{choose.randint(2, 5)}}}|[A-Za-z]{{4,}}(?: [A-Za-z]{{4,}}){{0,{choose.randint(0, 1)}}}"
        phrase = choose.choice(re.findall(pattern, message["content"]) or [""])
        if terms(phrase) and sum(phrase.lower() in other["content"].lower() for other in messages) == 1:
            yield {"query": phrase, "evidence": [message["id"]]}


def _spared_recalls(language):
    """These messages have no speaker's name, so a question that asks after someone by name has no answer in them."""
    recalls = rows("recalls", [language], spared=True)
    return [row for row in recalls if all(name in row[0] for name in re.findall(r" [A-Z][a-z]+", row[1]))]


def asked_at(case):
    return aware(datetime.fromisoformat(case["asked_at"])) if case.get("asked_at") else datetime.now(UTC)


def _read(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def _tiny_histories(language):
    """New users, who have said only a few things. The lines are those spared from tuning the encoders."""
    choose = random.Random(language)
    recalls = _spared_recalls(language)
    needs, changes = (rows(table, [language], spared=True) for table in ("needs", "changes"))
    chatter = [sentence for labels, sentence in rows("sentences", [language]) if labels == "none"]
    for number in range(TINY_HISTORIES):
        told, cases = [], []
        most = choose.choice([1, 1, 2, 4])
        for message, question, near_miss in choose.sample(recalls, choose.randint(0, most)):
            # Now and then it is buried in a long message.
            parts = [message, *choose.sample(chatter, choose.choice([0, 0, 0, 4, 20]))]
            buried = "\n".join(choose.sample(parts, len(parts)))
            told += [buried, near_miss][: choose.randint(1, 2)]
            cases.append((question, buried, None))
        for statement, request, *_ in choose.sample(needs, choose.randint(0, most)):
            told.append(statement)
            cases.append((request, statement, None))
        told += choose.sample(chatter, choose.choice([0, 1, 3, 8]))
        choose.shuffle(told)
        for old, new, sibling, question in choose.sample(changes, most):
            later = choose.choice([[new], [new], [new, sibling], [sibling, new], [sibling], [sibling], []])
            told = [old, *told, *later]
            cases.append((question, new, old) if new in later else (question, old, None))
        unasked = [choose.choice(recalls)[1], choose.choice(needs)[1]]
        cases += [(query, None, None) for query in unasked if query not in [case[0] for case in cases]]
        yield _history(f"tiny-{language}-{number}", told, cases)


def _drills():
    """A change, or a near miss of one, as a history of its own. The encoders saw these, so only links use them."""
    for number, (old, new, sibling, question) in enumerate(rows("changes", ["en", "zh"])):
        later, case = (sibling, (question, old, None)) if number % 2 else (new, (question, new, old))
        yield _history(f"drill-{number}", [old, later], [case])


def _history(name, told, cases):
    """One message every few hours. A case is a query, the text that answers it, and the text that this outdates."""
    ids = {text: f"m{number}" for number, text in enumerate(told)}
    start = datetime(2026, 3, 1, tzinfo=UTC)
    return {
        "id": name,
        "messages": [
            {"session": key, "id": key, "role": "user", "time": start + timedelta(hours=17 * at), "content": text}
            for at, (text, key) in enumerate(ids.items())
        ],
        "cases": [
            {"query": query, "evidence": [ids[answer]] if answer else [], "stale": [ids[stale]] if stale else []}
            for query, answer, stale in cases
        ],
    }
