"""Fit what reads the tuned encoders' vectors: the heads of `cmem.text.meaning`, and the bridge between the two."""

from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from cmem.text import encoder
from cmem.text.meaning import Meaning
from examples import HEADS, labelled

FITTED = Path(encoder.__file__).with_name("fitted")


def logistic(features, targets, penalty):
    """Weights and bias."""

    def loss(parameters):
        weights, logits = parameters[:-1], features @ parameters[:-1] + parameters[-1]
        errors = expit(logits) - targets
        value = np.logaddexp(0, logits).sum() - logits @ targets + penalty * weights @ weights / 2
        return value, np.append(features.T @ errors + penalty * weights, errors.sum())

    found = minimize(loss, np.zeros(features.shape[1] + 1), jac=True, method="L-BFGS-B").x
    return found[:-1], found[-1]


def known(head, labels, vectors):
    told = [at for at, label in enumerate(labels.values()) if head in label]
    return vectors[told].astype(float), np.array([label[head] for label in labels.values() if head in label], float)


def fit_heads(model, running, language):
    seen, spared = labelled([language]), labelled([language], spared=True)
    seen_vectors, spared_vectors = running.encode(list(seen)), running.encode(list(spared))
    weights, biases = [], []
    for head in HEADS:
        weight, bias = logistic(*known(head, seen, seen_vectors), penalty=0.3)
        # The encoder was tuned on what the head has just seen, so the spared lines set how sure it may be.
        features, targets = known(head, spared, spared_vectors)
        (scale,), shift = logistic((features @ weight + bias)[:, None], targets, penalty=1.0)
        weights.append(weight * scale)
        biases.append(bias * scale + shift)
        said = features @ weights[-1] + biases[-1] > 0
        print(f"{language} {head:<10} precision {targets[said].mean():.2f} recall {said[targets > 0].mean():.2f}")
    np.savez(FITTED / f"{model.name}.heads.npz", weights=np.float32(weights), bias=np.float32(biases))


def fit_bridge(english, multilingual, encoders):
    """A linear map by which a Chinese query can search what was said in English."""
    texts = list(labelled(["en"]))
    source, target = (encoders.load(model).encode(texts) for model in (multilingual, english))
    matrix = np.linalg.solve(source.T @ source + np.eye(source.shape[1]), source.T @ target)
    np.savez(FITTED / f"{multilingual.name}.bridge.npz", matrix=matrix.astype(np.float16))


def main():
    assert Meaning._fields == HEADS
    encoders = encoder.Encoders()
    for model, language in zip(encoders.models, ("en", "zh"), strict=True):
        fit_heads(model, encoders.load(model), language)
    fit_bridge(*encoders.models, encoders)


if __name__ == "__main__":
    main()
