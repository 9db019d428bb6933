"""Fitting a `cmem.scorer.Scorer` by gradient descent."""

from dataclasses import dataclass

import numpy as np

from cmem.scorer import Weights

BATCH, LEARNING_RATE = 64, 0.02


@dataclass
class Example:
    """One query's rows. `labels` are 1 or 0; `care` is how much each row counts in a yes-or-no fit."""

    source: str
    signals: dict
    intent: dict
    labels: np.ndarray
    care: np.ndarray | None = None


@dataclass
class Shape:
    """How free a model is: how many units it has, and how hard each kind of weight is pulled towards zero."""

    units: int = 0
    penalty: float = 1e-3
    unit_penalty: float = 2e-3
    intent_penalty: float | None = None
    steps: int = 900
    omit: tuple = ()
    """Signals whose names hold any of these are left out."""


def ranking_gradient(scores, labels, care):
    """Each right row should beat all the wrong ones; right rows do not compete with each other."""
    odds = np.exp(scores - scores.max(axis=1, keepdims=True)) * (care > 0)
    wrong = (odds * (1 - labels)).sum(axis=1, keepdims=True)
    share = labels / (odds + wrong + 1e-30)
    gradient = odds * (1 - labels) * share.sum(axis=1, keepdims=True) - share * wrong
    # A light yes-or-no term fixes the scale, so that scores compare across queries.
    return gradient / labels.sum(axis=1, keepdims=True).clip(min=1) + 0.02 * binary_gradient(scores, labels, care)


def binary_gradient(scores, labels, care):
    return (1 / (1 + np.exp(-scores.clip(-30, 30))) - labels) * care


def fit(examples, gradient_of, shape, seed=0):
    """Adam over batches in which every source has a say, however few cases it has."""
    random = np.random.default_rng(seed)
    names = [name for name in examples[0].signals if not any(part in name for part in shape.omit)]
    intents = [*examples[0].intent] if shape.intent_penalty else []
    rows, labels, care = _padded(examples, names)
    asked = np.array([[example.intent[name] for name in intents] for example in examples], np.float32)
    _, source, counts = np.unique([example.source for example in examples], return_inverse=True, return_counts=True)
    chance = counts[source] ** -0.7 / (counts[source] ** -0.7).sum()

    model = {
        "bias": np.zeros(1),
        "plain": np.zeros(len(names)),
        "by_intent": np.zeros((len(intents), len(names))),
        "into": random.normal(0, 0.1, (len(names), shape.units)),
        "unit_biases": np.zeros(shape.units),
        "out": random.normal(0, 0.1, shape.units),
    }
    model = {name: value.astype(np.float32) for name, value in model.items()}
    pull = {"plain": shape.penalty, "by_intent": shape.intent_penalty or 0, "into": shape.unit_penalty}
    pull["out"] = shape.unit_penalty
    mean, square = ({name: np.zeros_like(value) for name, value in model.items()} for _ in range(2))
    for step in range(1, shape.steps + 1):
        batch = random.choice(len(examples), BATCH, p=chance)
        gradients = _gradients(model, rows[batch], asked[batch], labels[batch], care[batch], gradient_of)
        for name, gradient in gradients.items():
            pulled = gradient + pull.get(name, 0) * model[name]
            mean[name] += 0.1 * (pulled - mean[name])
            square[name] += 0.01 * (pulled**2 - square[name])
            move = mean[name] / (1 - 0.9**step) / (np.sqrt(square[name] / (1 - 0.99**step)) + 1e-8)
            model[name] -= LEARNING_RATE * (1 - step / shape.steps) * move
    return _as_weights(model, names, intents)


def _padded(examples, names):
    longest = max(len(example.labels) for example in examples)
    rows = np.zeros((len(examples), longest, len(names)), np.float32)
    labels, care = np.zeros((2, len(examples), longest), np.float32)
    for at, example in enumerate(examples):
        size = len(example.labels)
        rows[at, :size] = np.array([example.signals[name] for name in names]).T
        labels[at, :size], care[at, :size] = example.labels, 1 if example.care is None else example.care
    return rows, labels, care


def _gradients(model, rows, asked, labels, care, gradient_of):
    flat = rows.reshape(labels.size, -1)
    units = np.maximum(flat @ model["into"] + model["unit_biases"], 0)
    scores = (rows @ (model["plain"] + asked @ model["by_intent"])[:, :, None])[..., 0] + model["bias"]
    scores += (units @ model["out"]).reshape(labels.shape)
    errors = (gradient_of(np.where(care > 0, scores, -1e4), labels, care) / BATCH).astype(np.float32)
    by_signal = (errors[:, None] @ rows)[:, 0]
    by_unit = errors.reshape(-1, 1) * model["out"] * (units > 0)
    return {
        "bias": errors.sum(keepdims=True)[0],
        "plain": by_signal.sum(axis=0),
        "by_intent": asked.T @ by_signal,
        "into": flat.T @ by_unit,
        "unit_biases": by_unit.sum(axis=0),
        "out": errors.ravel() @ units,
    }


def _as_weights(model, names, intents):
    alive = np.abs(model["out"]) > 0.01

    def rounded(values):
        return values.astype(float).round(3).tolist()

    return Weights(
        bias=rounded(model["bias"])[0],
        signals=dict(zip(names, rounded(model["plain"]), strict=True)),
        by_intent=dict(zip(intents, rounded(model["by_intent"]), strict=True)),
        into_units=dict(zip(names, rounded(model["into"][:, alive]), strict=True)),
        unit_biases=rounded(model["unit_biases"][alive]),
        from_units=rounded(model["out"][alive]),
        thresholds={},
    )
