"""Whether a run may be released: what is checked, and how much it may fall."""

from collections.abc import Iterable
from dataclasses import dataclass

import msgspec

from cmem.eval.figures import Figure
from cmem.eval.measures import TITLES, UNGATED
from cmem.eval.results import Results

# Another processor rounds the encoder's int8 arithmetic differently, which can flip a case or two.
_SPARE_CASES = 2
_LEAST_DROP, _MOST_DROP = 0.01, 0.05
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Tolerance:
    """`accuracy` is a share, the same for every group; None suits it to the group's size. `latency` is a factor."""

    accuracy: float | None = None
    latency: float = 2.0

    def drop(self, cases: int) -> float:
        """Two cases' worth, kept between 1 and 5 points so that a small group is still gated."""
        if self.accuracy is not None:
            return self.accuracy
        return min(max(_SPARE_CASES / cases, _LEAST_DROP), _MOST_DROP)


class Check(msgspec.Struct, frozen=True):
    """One comparison with the baseline."""

    name: str
    passed: bool
    detail: str


def accuracy_checks(figures: Iterable[Figure], tolerance: Tolerance) -> list[Check]:
    """A check of each measure, overall and in each type."""
    checks = []
    for figure in figures:
        is_gated = figure.grouping in ("overall", "type") and figure.measure not in UNGATED
        if is_gated and figure.baseline is not None and figure.change is not None:
            before, after, allowed = figure.baseline, figure.baseline + figure.change, tolerance.drop(figure.compared)
            detail = (
                f"{before:.1%} → {after:z.1%} ({figure.change * 100:+z.1f} points; may fall by {allowed * 100:.1f})"
            )
            name = f"{TITLES[figure.measure]}, {figure.group}"
            checks.append(Check(name, figure.change >= -allowed - _ROUNDING, detail))
    return checks


def latency_check(results: Results, baseline: Results, tolerance: Tolerance) -> Check | None:
    """Queries differ in cost, so there is a check only when both runs timed the same cases."""
    now, before = results.speed.relative_latency, baseline.speed.relative_latency
    if now is None or before is None or results.cases.keys() != baseline.cases.keys():
        return None
    detail = f"{now / before:.2f} times the baseline's, after calibration (may reach {tolerance.latency:g})"
    return Check("recall latency", now / before <= tolerance.latency, detail)
