"""Scoring one case. docs/eval.md defines the measures."""

from collections.abc import Iterable, Sequence

from cmem.eval.cases import Case
from cmem.recall.result import Recall
from cmem.text.language import word_count

CITED = 8
"""Only this many distinct messages count as cited, so that citing everything earns nothing."""
CONTEXT_WORDS = 900

Scores = dict[str, float]
"""A case's value, from 0 to 1, in each measure that applies to it."""

TITLES = {
    "citation_accuracy": "citation accuracy",
    "recall@8": "recall@8",
    "mrr": "MRR",
    "current_first": "current first",
    "current_only": "current only",
    "silence": "silence",
    "summary_numbers": "summary numbers",
    "answer_accuracy": "answer accuracy",
    "answer_citations": "answer citations",
}
"""Every measure, in the order of a report."""
UNGATED = frozenset({"answer_accuracy", "answer_citations"})
"""A model's answers differ from run to run, so they are reported and never fail a release."""


def cited_messages(result: Recall) -> list[str]:
    """The ids of the distinct messages that the items cite, best first."""
    return list(dict.fromkeys(citation.message for item in result.items for citation in item.citations))


def score_recall(case: Case, result: Recall) -> Scores:
    """The case's measures, with the context and the items' wording judged too."""
    if not case.evidence:
        return {"silence": float(not result.items)}
    scores = score_citations(case, cited_messages(result))
    if missing_expected(case, result.context) or stated_forbidden(case, result) or over_budget(result):
        scores["citation_accuracy"] = 0.0
    return scores


def score_citations(case: Case, messages: Sequence[str]) -> Scores:
    """The case's measures from ranked message ids alone."""
    cited = list(dict.fromkeys(messages))[:CITED]
    if not case.evidence:
        return {"silence": float(not cited)}
    evidence_ranks = [rank for rank, message in enumerate(cited, 1) if message in case.evidence]
    stale_ranks = [rank for rank, message in enumerate(cited, 1) if message in case.stale]
    recall = len(evidence_ranks) / min(CITED, len(case.evidence))
    scores = {
        "citation_accuracy": float(recall == 1 and not stale_ranks),
        "recall@8": recall,
        "mrr": 1 / evidence_ranks[0] if evidence_ranks else 0.0,
    }
    if case.stale:
        # A message that is labelled both ways states the change itself, and counts as current.
        first = bool(evidence_ranks) and evidence_ranks[0] <= min(stale_ranks, default=CITED)
        scores |= {"current_first": float(first), "current_only": float(first and not stale_ranks)}
    return scores


def passes(scores: Scores) -> bool:
    """Whether the case is wholly right, or the probe met with silence."""
    return bool(scores.get("citation_accuracy") or scores.get("silence"))


def missing_expected(case: Case, context: str) -> list[str]:
    present = found_in(context, case.expect)
    return [text for text in case.expect if text not in present]


def stated_forbidden(case: Case, result: Recall) -> list[str]:
    """The forbidden strings in the items' own text and quotes. What an item `replaces` may hold them."""
    texts = (text for item in result.items for text in (item.text, *(cited.quote for cited in item.citations)))
    return found_in(" ".join(texts), case.forbid)


def over_budget(result: Recall) -> bool:
    return word_count(result.context) > CONTEXT_WORDS


def found_in(text: str, strings: Iterable[str]) -> list[str]:
    """Those of the strings that the text holds, in any letter case."""
    folded = text.casefold()
    return [string for string in strings if string.casefold() in folded]
