"""The one kind of fitted model that cmem's judgements use: a weighted sum of named signals.

The weights shift with the query's intent, and a few rectified units let one signal temper another. Either way a
score stays a sum of one term for each signal, which is what `recall --explain` shows.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Signals = dict[str, Floats]

WEIGHTS = Path(__file__).with_name("weights")


class Weights(msgspec.Struct, frozen=True):
    """A file in weights/, as benchmarks/fitting writes it. Each signal has a weight, then one for each unit."""

    bias: float
    signals: dict[str, float]
    by_intent: dict[str, list[float]]
    into_units: dict[str, list[float]]
    unit_biases: list[float]
    from_units: list[float]
    thresholds: dict[str, float]


@dataclass(frozen=True)
class Scorer:
    weights: Weights
    plain: Floats
    by_intent: Floats
    into_units: Floats
    unit_biases: Floats
    from_units: Floats

    @classmethod
    def of(cls, weights: Weights) -> "Scorer":
        plain = np.array([*weights.signals.values()])
        by_intent = np.array([*weights.by_intent.values()]).reshape(len(weights.by_intent), len(plain))
        into_units = np.array([*weights.into_units.values()])
        return cls(weights, plain, by_intent, into_units, np.array(weights.unit_biases), np.array(weights.from_units))

    def score(self, signals: Mapping[str, Floats], intent: Mapping[str, float]) -> Floats:
        """One score for each position of the signals' arrays. Those of a yes-or-no model are log odds."""
        table = self._table(signals)
        scores: Floats = np.einsum("ij,j", table, self._linear(intent)) + self.weights.bias
        if len(self.from_units):
            scores += np.maximum(products(table, self.into_units.T) + self.unit_biases, 0) @ self.from_units
        return scores

    def shares(self, signals: Mapping[str, Floats], intent: Mapping[str, float], row: int) -> dict[str, float]:
        """What each signal adds to one row's score, beyond what it would at its mean."""
        table = self._table(signals)
        is_active = table[row] @ self.into_units + self.unit_biases > 0
        slopes = self._linear(intent) + self.into_units @ (is_active * self.from_units)
        return dict(zip(self.weights.signals, (slopes * (table[row] - table.mean(axis=0))).tolist(), strict=True))

    def _table(self, signals: Mapping[str, Floats]) -> Floats:
        return np.array([signals[name] for name in self.weights.signals], float).T

    def _linear(self, intent: Mapping[str, float]) -> Floats:
        asked: Floats = np.array([intent[name] for name in self.weights.by_intent])
        return self.plain + asked @ self.by_intent


@cache
def scorer(name: str) -> Scorer:
    return Scorer.of(msgspec.json.decode((WEIGHTS / f"{name}.json").read_bytes(), type=Weights))


def products(rows: np.ndarray, others: np.ndarray) -> Floats:
    """`rows @ others.T` on one thread. For so small a product, BLAS's threads spend longer waiting than working."""
    return np.asarray(np.vecdot(np.ascontiguousarray(rows)[:, None], np.ascontiguousarray(others)), float)


def probability(log_odds: float) -> float:
    return round(1 / (1 + math.exp(min(-log_odds, 50))), 4)
