"""Precision and recall of the local extractor, on sentences labelled with the facts in them.

    python benchmarks/extraction.py FOLDER

FOLDER holds gzipped JSONL files whose lines are {"text": ..., "facts": [{"value": ...}]}. Each text is stored as the
only message of a user of its own. A fact matches a label if its quote holds most of the label's words, and, where a
rule filled a slot, if its value holds some of them and it does not say the opposite. Precision means something only
for a file that labels every fact of its texts; for any other it is a lower bound.
"""

import argparse
import gzip
import json
import tempfile
from collections import defaultdict
from pathlib import Path

from cmem import Memory
from cmem.records import Fact
from cmem.store import open_store
from cmem.text.terms import terms

SAID = "2026-01-05T12:00:00Z"


def extracted(texts: list[str]) -> list[list[Fact]]:
    """The facts of each text."""
    users = [str(number) for number in range(len(texts))]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "memory.duckdb"
        with Memory(path) as memory:
            memory.add({"user": user, "role": "user", "time": SAID, "content": texts[int(user)]} for user in users)
            if failures := memory.extract(extractor="local").failures:
                raise SystemExit(f"Extraction failed: {failures[0]}")
        store = open_store(path, create=False)
        with store.read() as transaction:
            facts = transaction.select(Fact, users)
        store.close()
    by_user = defaultdict(list)
    for fact in facts:
        by_user[fact.user].append(fact)
    return [by_user[user] for user in users]


def matches(fact: Fact, label: dict) -> bool:
    wanted = set(terms(label["value"]))
    quoted = {term for citation in fact.citations for term in terms(citation.quote)}
    if len(wanted & quoted) * 2 <= len(wanted):
        return False
    if fact.attribute is None:
        return True
    if fact.attribute in ("likes", "todo") and "operation" in label:
        is_negative = label["operation"] == "delete" or label.get("polarity") == "dislike"
        if fact.negated != is_negative:
            return False
    return not wanted.isdisjoint(terms(fact.value))


def scores(rows: list[dict], found: list[list[Fact]]) -> tuple[int, float, float]:
    """How many facts there are, the share of them that match a label, and the share of labels that are matched."""
    pairs = [(row["facts"], facts) for row, facts in zip(rows, found, strict=True)]
    right = [any(matches(fact, label) for label in labels) for labels, facts in pairs for fact in facts]
    recalled = [any(matches(fact, label) for fact in facts) for labels, facts in pairs for label in labels]
    return len(right), sum(right) / max(len(right), 1), sum(recalled) / max(len(recalled), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--limit", type=int, help="read only this many texts of each file")
    arguments = parser.parse_args()
    if not (paths := sorted(arguments.folder.glob("*.jsonl.gz"))):
        parser.error(f"no .jsonl.gz file in {arguments.folder}")
    print("| Data | Texts | Facts counted | Facts | Precision | Recall |\n|---|---|---|---|---|---|")
    for path in paths:
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            rows = [json.loads(line) for line in lines][: arguments.limit]
        found = extracted([row["text"] for row in rows])
        in_slots = [[fact for fact in facts if fact.attribute] for facts in found]
        for counted, facts in (("all", found), ("in slots", in_slots)):
            count, precision, recall = scores(rows, facts)
            name = path.name.removesuffix(".jsonl.gz")
            print(f"| {name} | {len(rows)} | {counted} | {count} | {precision:.2f} | {recall:.2f} |")


if __name__ == "__main__":
    main()
