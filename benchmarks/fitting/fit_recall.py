"""Fit the models in cmem/weights/ that recall uses: fit_recall.py SUITES_FOLDER STORE

Each is fitted on what the one before it lets through. STORE is a scratch file that keeps the extracted histories.
"""

import json
import sys

import msgspec
import numpy as np
from descent import Example, Shape, binary_gradient, fit, ranking_gradient
from questions import indexed, questions, sources

from cmem import scorer
from cmem.recall import change
from cmem.recall.ranking import rank, relevance_signals, shortlist, topic_signals
from cmem.recall.survey import survey

SHAPES = {
    "first_look": Shape(),
    "ranker": Shape(units=24, unit_penalty=2e-3, intent_penalty=3e-2),
    "topic": Shape(units=8, unit_penalty=3e-3),
    "relevance": Shape(),
    "overtaking": Shape(units=16, penalty=2e-3, unit_penalty=4e-3, intent_penalty=0.1),
}
# What each cut may cost: the share of answerable queries met with silence, and of found evidence not shown.
WRONGLY_SILENT, WRONGLY_CUT = 0.01, 0.004
# Log odds at which an overtaken match is put after its successor, and at which it is dropped.
REORDER, DROP = -2.5, 0.0
RIVALS = 160


def save(name, weights, **thresholds):
    """One line for each signal, so that the file can be read and its changes reviewed."""
    weights = msgspec.structs.replace(weights, thresholds={key: round(float(v), 3) for key, v in thresholds.items()})
    fields = []
    for key, value in msgspec.structs.asdict(weights).items():
        lines = [f"    {json.dumps(k)}: {json.dumps(v)}" for k, v in value.items()] if isinstance(value, dict) else []
        fields.append(f'  "{key}": ' + ("{\n" + ",\n".join(lines) + "\n  }" if lines else json.dumps(value)))
    (scorer.WEIGHTS / f"{name}.json").write_text("{\n" + ",\n".join(fields) + "\n}\n")
    scorer.scorer.cache_clear()


def example(question, signals, labels, care=None):
    return Example(question.source, signals, question.query.intent, np.asarray(labels, float), care)


def fit_first_look(answerable):
    """Against the likeliest rivals and some chosen by chance, since a history can have thousands."""
    random, examples = np.random.default_rng(0), []
    for question in answerable:
        signals = survey(question.index, question.query).signals
        likely = 2 * (signals["words"] + signals["said_in_period"]) + 0.6 * signals["meaning"] + signals["by_person"]
        likely += random.gumbel(0, 0.5, len(likely))
        likely[question.evidence] = np.inf
        rows = np.argsort(-likely)[:RIVALS]
        chosen = {name: values[rows] for name, values in signals.items()}
        examples.append(example(question, chosen, np.isin(rows, question.evidence)))
    save("first_look", fit(examples, ranking_gradient, SHAPES["first_look"]))


def ranker_examples(answerable):
    for question in answerable:
        candidates = shortlist(question.index, question.query, survey(question.index, question.query))
        if (labels := np.isin(candidates.numbers, question.evidence)).any():
            yield example(question, candidates.signals, labels)


def fit_topic(ranked):
    examples = [example(q, topic_signals(ranking, q.query), [bool(q.evidence)]) for q, ranking in ranked]
    weights = fit(examples, binary_gradient, SHAPES["topic"])
    odds = [scorer.Scorer.of(weights).score(e.signals, e.intent)[0] for e in examples if e.labels[0]]
    save("topic", weights, answer=np.quantile(odds, WRONGLY_SILENT))


def fit_relevance(ranked):
    examples = []
    for question, ranking in ranked:
        shown = ranking.order[:8]
        signals = {name: values[shown] for name, values in relevance_signals(ranking).items()}
        examples.append(example(question, signals, np.isin(ranking.candidates.numbers[shown], question.evidence)))
    weights = fit(examples, binary_gradient, SHAPES["relevance"])
    odds = [scorer.Scorer.of(weights).score(e.signals, e.intent)[e.labels > 0] for e in examples]
    save("relevance", weights, show=np.quantile(np.concatenate(odds), WRONGLY_CUT))


def overtaking_examples(ranked):
    """A stale message is overtaken by the evidence, and evidence by nothing. Of other pairs little is known."""
    for question, ranking in ranked:
        old, new, signals = change.pairs(question.index, ranking)
        old, new = ranking.candidates.numbers[old], ranking.candidates.numbers[new]
        is_stale, is_evidence = np.isin(old, question.stale), np.isin(old, question.evidence)
        labels = is_stale & np.isin(new, question.evidence)
        care = np.where(labels | is_evidence, 1, np.where(is_stale, 0.3, 0.05))
        kept = np.argsort(-(care + signals["likeness"] / 10), kind="stable")[:96]
        if len(kept):
            yield example(question, {name: values[kept] for name, values in signals.items()}, labels[kept], care[kept])


def fit_all(asked):
    answerable = [question for question in asked if question.evidence]
    fit_first_look(answerable)
    save("ranker", fit(list(ranker_examples(answerable)), ranking_gradient, SHAPES["ranker"]))
    ranked = [(question, rank(question.index, question.query)) for question in asked]
    fit_topic(ranked)
    ranked = [(question, ranking) for question, ranking in ranked if question.evidence]
    fit_relevance(ranked)
    overtaking = fit(list(overtaking_examples(ranked)), binary_gradient, SHAPES["overtaking"])
    save("overtaking", overtaking, reorder=REORDER, drop=DROP)


if __name__ == "__main__":
    fit_all(list(questions(indexed(sources(sys.argv[1]), sys.argv[2]))))
