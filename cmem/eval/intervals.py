"""Confidence intervals for the mean of scores that come in clusters."""

from math import sqrt

import numpy as np
import pandas as pd

# Student's t for 95%, by degrees of freedom. Between these it is close to linear in 1 / freedom.
_T = {np.inf: 1.960, 30: 2.042, 15: 2.131, 10: 2.228, 7: 2.365, 5: 2.571, 4: 2.776, 3: 3.182, 2: 4.303, 1: 12.706}


def interval(scores: "pd.Series[float]", histories: "pd.Series[str]") -> tuple[float, float] | None:
    """The 95% interval of the mean of scores from 0 to 1. One history tells nothing of the next, and gives none.

    Cases that share a history rise and fall together, so they are worth fewer independent cases. This is Wilson's
    interval at that effective number, which follows from the cluster-robust variance. Unlike mean ± error, it
    stays within 0 to 1 and does not shrink to a point when every case passes.
    """
    count, clusters, mean = len(scores), histories.nunique(), float(scores.mean())
    if clusters < 2:
        return None
    residuals = (scores - mean).groupby(histories).sum()
    clustered = clusters / (clusters - 1) * float((residuals**2).sum()) / count**2
    variance = max(clustered, float(scores.var(ddof=0)) / count)
    effective = mean * (1 - mean) / variance if variance > 1e-12 else count
    return _wilson(mean, effective, student_t(clusters - 1))


def student_t(freedom: int) -> float:
    """How many standard errors span 95%, when the error itself is estimated from `freedom` + 1 clusters."""
    return float(np.interp(1 / freedom, [1 / known for known in _T], list(_T.values())))


def _wilson(mean: float, count: float, errors: float) -> tuple[float, float]:
    pull = errors**2 / count
    centre = (mean + pull / 2) / (1 + pull)
    reach = sqrt(pull * mean * (1 - mean) + pull**2 / 4) / (1 + pull)
    return max(0.0, centre - reach), min(1.0, centre + reach)
