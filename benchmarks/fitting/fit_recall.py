"""Fit the models in cmem/weights/ that recall uses: fit_recall.py SUITES_FOLDER STORE

Each is fitted on what the one before it lets through. STORE is a scratch file that keeps the extracted histories.
"""

import json
import sys
from dataclasses import replace
from itertools import groupby

import msgspec
import numpy as np
from descent import Example, Shape, binary_gradient, fit, ranking_gradient
from questions import DRILLS, ENCODERS, indexed, questions, sources

from cmem import scorer
from cmem.recall import change
from cmem.recall.ranking import rank, relevance_signals, shortlist, topic_signals
from cmem.recall.survey import survey
from cmem.reconcile.change import likely_pairs, pair_signals

SHAPES = {
    "first_look": Shape(intent_penalty=1e-2),
    "ranker": Shape(units=24, unit_penalty=2e-3, intent_penalty=3e-2, steps=2000),
    "topic": Shape(units=8, unit_penalty=3e-3),
    "relevance": Shape(),
    "overtaking": Shape(units=24, penalty=5e-4, unit_penalty=1.5e-3, intent_penalty=0.05, steps=2000),
    "replacement": Shape(penalty=2e-3),
}
# What each cut may cost: the share of answerable everyday queries met with silence, and of found evidence not shown.
WRONGLY_SILENT, WRONGLY_CUT = 0.035, 0.003
# Log odds at which an overtaken match is put after its successor, and at which it is dropped.
REORDER, DROP = -2.5, 0.7
# Log odds at which extraction links two statements for good.
LINK = 1.3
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
    """Silence costs most where there is little to show: a new user's few memories are cheap to include."""
    examples = []
    for question, ranking in ranked:
        care = np.array([2 if question.evidence and question.asked_of.startswith("tiny") else 1])
        examples.append(example(question, topic_signals(ranking, question.query), [bool(question.evidence)], care))
    weights = fit(examples, binary_gradient, SHAPES["topic"])
    everyday = [e for e in examples if e.labels[0] and e.source.startswith("chats")]
    odds = [scorer.Scorer.of(weights).score(e.signals, e.intent)[0] for e in everyday]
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
        old, new, signals = change.pairs(question.index, ranking, question.query.intent)
        old, new = ranking.candidates.numbers[old], ranking.candidates.numbers[new]
        is_stale, is_evidence = np.isin(old, question.stale), np.isin(old, question.evidence)
        labels = is_stale & np.isin(new, question.evidence)
        care = np.select([labels, is_evidence, is_stale], [1, 1.5, 0.3], 0.05)
        kept = np.argsort(-(care + signals["likeness"] / 10), kind="stable")[:96]
        if len(kept):
            made = example(question, {name: values[kept] for name, values in signals.items()}, labels[kept], care[kept])
            # As a source of their own, the few cases with a change are drawn often enough to learn from.
            yield replace(made, source=made.source + " changed" * bool(question.stale))


def replacement_examples(asked):
    """Every likely pair of a history, labelled by all of its cases together."""
    for _, cases in groupby(asked, key=lambda question: question.index):
        first, *_ = cases = list(cases)
        if not (pairs := list(likely_pairs(first.index.holdings, ENCODERS))):
            continue
        outdates = {(old, new) for case in cases for old in case.stale for new in case.evidence}
        stands = {old for case in cases for old in case.evidence} - {old for old, _ in outdates}
        ends = [(first.index.source_of(pair.old.fact), first.index.source_of(pair.new.fact)) for pair in pairs]
        signals = pair_signals(pairs)
        for at, (old, new) in enumerate(ends):
            care = np.array([1 if (old, new) in outdates or old in stands else 0.2])
            yield example(
                first, {name: values[[at]] for name, values in signals.items()}, [(old, new) in outdates], care
            )


def fit_replacement(asked):
    examples = list(replacement_examples(asked))
    save("replacement", fit(examples, binary_gradient, SHAPES["replacement"]), link=LINK)


def fit_recall(asked):
    answerable = [question for question in asked if question.evidence]
    fit_first_look(answerable)
    save("ranker", fit(list(ranker_examples(answerable)), ranking_gradient, SHAPES["ranker"]))
    ranked = [(question, rank(question.index, question.query)) for question in asked]
    fit_topic(ranked)
    ranked = [(question, ranking) for question, ranking in ranked if question.evidence]
    fit_relevance(ranked)
    overtaking = fit(list(overtaking_examples(ranked)), binary_gradient, SHAPES["overtaking"])
    save("overtaking", overtaking, reorder=REORDER, drop=DROP)


def fit_all(asked):
    fit_replacement(asked)
    fit_recall([question for question in asked if question.source != DRILLS])


if __name__ == "__main__":
    fit_all(list(questions(indexed(sources(sys.argv[1]), sys.argv[2]))))
