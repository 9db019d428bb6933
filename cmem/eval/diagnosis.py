"""Which stage lost a case."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import msgspec

from cmem.eval import measures
from cmem.eval.cases import Case
from cmem.recall.result import Miss, Recall

Stage = Literal["ingest", "extract", "reconcile", "search", "rank", "filter", "context"]

_LEFT_OUT: dict[str, tuple[Stage, str]] = {
    "ranked lower": ("rank", "was ranked too low"),
    "repeated": ("rank", "was taken for a repeat of a better item"),
    "irrelevant": ("filter", "was judged irrelevant"),
    "marked wrong": ("filter", "was marked wrong"),
    "outdated": ("reconcile", "was taken to be outdated"),
    "over budget": ("context", "did not fit in the context"),
}


class Loss(msgspec.Struct, frozen=True):
    """One reason that a case is not wholly right."""

    stage: Stage
    reason: str


@dataclass(frozen=True)
class Provenance:
    """What the store made of a history: the messages it kept, and those that each fact or summary cites."""

    messages: Collection[str]
    sources: Mapping[str, Collection[str]]


def diagnose(case: Case, explained: Recall, provenance: Provenance) -> list[Loss]:
    """Every reason that the case fails, from a recall made with `explain`."""
    if not case.evidence:
        return [Loss("filter", "items came back for a query that nothing bears on")] if explained.items else []
    cited = measures.cited_messages(explained)[: measures.CITED]
    uncited = [message for message in case.evidence if message not in cited]
    complete = measures.score_citations(case, cited)["recall@8"] == 1
    losses = [] if complete else [_lost(message, explained, provenance) for message in uncited]
    losses += _outdated(case, explained, cited)
    # While evidence is missing, so are its words: that is no second fault.
    if complete:
        losses += [_unworded(text, case, explained) for text in measures.missing_expected(case, explained.context)]
    if measures.over_budget(explained):
        losses.append(Loss("context", f"the context is longer than {measures.CONTEXT_WORDS} words"))
    return losses


def _lost(message: str, explained: Recall, provenance: Provenance) -> Loss:
    if message not in provenance.messages:
        return Loss("ingest", f"{message} was not kept")
    if message in measures.cited_messages(explained):
        return Loss("rank", f"{message} was cited, but after {measures.CITED} other messages")

    def carries_it(miss: Miss) -> bool:
        return miss.message == message or message in provenance.sources.get(miss.id, ())

    if nearest := max(filter(carries_it, explained.missed or ()), key=lambda miss: miss.score, default=None):
        stage, what_happened = _LEFT_OUT[nearest.reason]
        return Loss(stage, f"{message} {what_happened}")
    return Loss("search", f"{message} was never a candidate")


def _outdated(case: Case, explained: Recall, cited: list[str]) -> Iterator[Loss]:
    if stale := [message for message in case.stale if message in cited]:
        yield Loss("reconcile", f"{', '.join(stale)} was cited, though outdated")
    elif forbidden := measures.stated_forbidden(case, explained):
        yield Loss("reconcile", f"an item still says “{forbidden[0]}”")


def _unworded(expected: str, case: Case, explained: Recall) -> Loss:
    """The evidence is cited and its words are not shown: a fact or summary dropped them, or a quotation did."""
    kinds = {item.kind for item in explained.items if any(cited.message in case.evidence for cited in item.citations)}
    if "message" in kinds:
        return Loss("context", f"“{expected}” is not in the part that was quoted")
    return Loss("extract", f"“{expected}” is not in the {' or '.join(sorted(kinds))} that cites the evidence")
