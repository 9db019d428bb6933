"""How recall does on a suite that its weights have not seen, and without each family of signals.

    leave_out.py SUITES_FOLDER STORE

The weights are refitted in a scratch folder; those in cmem/weights/ are left alone.
"""

import shutil
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import fit_recall
import msgspec
import pandas as pd
from questions import DRILLS, ENCODERS, asked_at, indexed, questions, sources

from cmem import Settings, scorer
from cmem.eval.cases import Case
from cmem.eval.measures import score_recall
from cmem.recall.search import Request, recall

FAMILIES = {
    "words": ("words", "coverage"),
    "vectors": ("meaning", "cosine", "like_", "updates_"),
    "neighbours and session": ("_before", "_after", "_session", "coverage_with", "_leaders", "best_"),
    "dates": ("period", "recency", "time", "day"),
    "speaker": ("by_person", "speaker_named", "reply_asked"),
    "kind of sentence": ("is_", "_for_", "change", "states_", "_task"),
}


def recall_at_8(asked):
    """By source, through the whole of recall."""
    rows = []
    for question in asked:
        now = asked_at(question.case)
        request = Request(question.case["query"], (), 8, now, now if question.case.get("asked_at") else None, False)
        result = recall(request, question.index, (), ENCODERS, Settings())
        scores = score_recall(msgspec.convert(question.case, Case), result)
        rows.append({"source": question.source, "recall@8": scores["recall@8"]})
    return pd.DataFrame(rows).groupby("source")["recall@8"].mean()


def main(suites, store):
    asked = [question for question in questions(indexed(sources(suites), store)) if question.source != DRILLS]
    public = [q for q in asked if q.source == q.asked_of and not q.source.startswith(("chats", "tiny"))]
    columns = {"all signals": recall_at_8(public)}
    with TemporaryDirectory() as scratch:
        scorer.WEIGHTS = Path(shutil.copytree(scorer.WEIGHTS, Path(scratch) / "weights"))
        left_out = []
        for source in columns["all signals"].index:
            fit_recall.fit_recall([question for question in asked if question.asked_of != source])
            left_out.append(recall_at_8(question for question in public if question.source == source))
        columns["suite left out"] = pd.concat(left_out)
        print(pd.DataFrame(columns).T.assign(mean=lambda table: table.mean(axis=1)).round(3).to_string(), flush=True)

        shapes = dict(fit_recall.SHAPES)
        for family, parts in FAMILIES.items():
            for name in ("first_look", "ranker"):
                fit_recall.SHAPES[name] = replace(shapes[name], omit=parts)
            fit_recall.fit_recall(asked)
            print(f"without {family}: {recall_at_8(public).mean():.3f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
