"""The cases that a user's feedback and facts suggest. They name messages by the store's keys."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from cmem.holdings import Holdings
from cmem.reconcile.entities import UNNAMED
from cmem.records import OWNER, Fact, Feedback, Message, Summary
from cmem.text.language import language_of

# How to ask about the slots whose names make a poor question, in English and in Chinese.
_QUESTIONS = {
    "home": ("Where do I live?", "我现在住在哪里？"),
    "hometown": ("Where am I from?", "我老家在哪里？"),
    "employer": ("Where do I work?", "我在哪里工作？"),
    "age": ("How old am I?", "我多大了？"),
    "diet": ("What should I have for dinner?", "晚饭吃什么好？"),
    "allergy": ("Is there anything I must stay away from?", "我有什么不能碰的？"),
}


@dataclass(frozen=True)
class Proposal:
    """A case for a person to confirm. One with no `evidence` needs it found. `review` says where it came from."""

    type: str
    query: str
    review: str
    evidence: list[str]
    stale: list[str]
    expect: list[str]
    forbid: list[str]


def from_feedback(held: Holdings) -> Iterator[Proposal]:
    """A case for each query that drew a verdict: what helped is its evidence, and what was wrong is stale."""
    verdicts: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for given in sorted(held.of(Feedback).values(), key=lambda given: (given.time, given.id)):
        if given.query and given.query.strip() and given.verdict in ("helpful", "cited", "wrong"):
            verdicts[given.query][given.target] = given.verdict
    for query, last_word in verdicts.items():
        evidence, stale = [], []
        for target, verdict in last_word.items():
            if verdict == "wrong":
                stale += _sources(target, held)
            elif target in held.ledger.replaced_by:
                # It helped then, and the case is asked at the end of the history.
                stale += _sources(target, held)
                evidence += _sources(held.ledger.latest(target).id, held)
            else:
                evidence += _sources(target, held)
        yield Proposal("feedback", query, "From feedback. Is any evidence missing?", evidence, stale, [], [])


def from_facts(held: Holdings) -> Iterator[Proposal]:
    """A case for each current fact that can be asked about: values that changed first, then the most important."""
    ledger = held.ledger
    facts = [fact for fact in ledger.current(active=held.active) if fact.citations and not fact.negated]
    for fact in sorted(facts, key=lambda fact: (not ledger.replaces(fact.id), -fact.importance)):
        if query := _question(fact):
            earlier = ledger.replaces(fact.id)
            yield Proposal(
                type="conflict" if earlier else "preference" if fact.kind == "preference" else "entity",
                query=query,
                review=f"From the fact “{fact.text}”. Is it true? Reword the query as this person would ask it.",
                evidence=_sources(fact.id, held)[:1],
                stale=[key for old in earlier for key in _sources(old.id, held)[:1]],
                expect=[fact.value],
                forbid=[old.value for old in earlier],
            )


def _sources(target: str, held: Holdings) -> list[str]:
    """The stored messages behind a fact, summary or message."""
    keys = [target]
    if fact := held.of(Fact).get(target):
        keys = [citation.key for citation in fact.citations]
    elif summary := held.of(Summary).get(target):
        keys = [citation.key for point in summary.points for citation in point.citations]
    return [key for key in keys if key in held.of(Message)]


def _question(fact: Fact) -> str | None:
    """Only a slot with one right answer makes a fair case."""
    is_chinese, is_own = language_of(fact.text) == "zh", fact.entity in (OWNER, UNNAMED)
    if is_own and fact.attribute in _QUESTIONS:
        return _QUESTIONS[fact.attribute][is_chinese]
    if not fact.attribute or not fact.exclusive:
        return None
    if is_chinese:
        label = fact.text.rpartition("：")[0].replace("：", "的")
        return f"{'我的' * is_own}{label}是什么？" if label else None
    label = fact.attribute.replace(".", " ").replace("_", " ")
    return f"What is my {label}?" if is_own else f"What is the {label} of {fact.entity}?"
