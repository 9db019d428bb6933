"""One case, as some system met it."""

from dataclasses import dataclass, field

from cmem.eval.cases import Case, History
from cmem.eval.diagnosis import Loss
from cmem.eval.measures import Scores
from cmem.recall.result import Recall


@dataclass
class Trial:
    """One that crashed has an `error`, and no scores: it is not a miss."""

    history: History
    case: Case
    result: Recall | None = None
    seconds: float = 0
    scores: Scores = field(default_factory=dict)
    losses: list[Loss] = field(default_factory=list)
    answer: str | None = None
    error: str | None = None

    @property
    def name(self) -> str:
        return self.history.name_of(self.case)
