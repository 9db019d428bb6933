import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cmem.eval.intervals import interval, student_t


def interval_of(table):
    """A row of scores for each history."""
    table = np.asarray(table, float)
    return interval(pd.Series(table.ravel()), pd.Series(np.arange(len(table)).repeat(table.shape[1])))


@pytest.mark.parametrize("freedom", [*range(1, 40), 100, 5000])
def test_student_t_agrees_with_scipy(freedom):
    assert student_t(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), abs=0.005)


def test_independent_cases_get_wilsons_interval():
    wilson = stats.binomtest(700, 1000).proportion_ci(method="wilson")
    assert interval_of([[1]] * 700 + [[0]] * 300) == pytest.approx(tuple(wilson), abs=1e-3)


def test_cases_that_share_a_fate_are_worth_one_case():
    assert interval_of([[1] * 10, [0] * 10] * 10) == pytest.approx(interval_of([[1], [0]] * 10))


def test_a_perfect_score_is_still_uncertain():
    low, high = interval_of([[1, 1]] * 20)
    assert 0.85 < low < 0.95
    assert high == pytest.approx(1)


def test_one_history_gives_no_interval():
    assert interval_of([[1, 0, 1]]) is None


def test_the_true_rate_is_covered_when_people_differ():
    random = np.random.default_rng(0)
    intervals = [interval_of(random.random((20, 10)) < random.beta(1.4, 0.6, (20, 1))) for _ in range(400)]
    assert 0.92 < np.mean([low <= 0.7 <= high for low, high in intervals]) < 0.99
