"""Running the built-in rules over a message."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from cmem.extract.rules.clauses import Clause, Subject, Utterance
from cmem.extract.rules.grammar import Grammar, Rule, grammar_of
from cmem.text.dates import find_dates
from cmem.text.folding import folded
from cmem.text.passages import Span

_ANY_DAY = datetime(2000, 1, 15)
_NEAR = 120
_MORE_NAMES = re.compile(r", [A-Z][a-z]+(?:,? and|, [A-Z][a-z])")
_SUBJECTS = {"speaker": {"speaker"}, "stated": {"speaker", "relative"}, "implied": {"speaker", "relative", "implied"}}


class Hit(NamedTuple):
    """A rule that matched a clause."""

    rule: Rule
    found: re.Match[str]
    clause: Clause
    grammar: Grammar


def hits(utterance: Utterance) -> Iterator[Hit]:
    """Every rule that reads a clause of the message. The first to fill a slot has it."""
    if utterance.plain.isascii() and not _asks(utterance) and not grammar_of("en").cues_in(utterance.plain):
        return
    for sentence in utterance.sentences:
        grammar = utterance.grammar_for(sentence)
        if cues := grammar.cues_in(utterance.plain[slice(*sentence)]):
            yield from _in_sentence(utterance, sentence, grammar, cues)
    if _asks(utterance) and utterance.sentences:
        yield from _answers(utterance)


def _in_sentence(utterance: Utterance, sentence: Span, grammar: Grammar, cues: frozenset[str]) -> Iterator[Hit]:
    carried: Subject | None = Subject("implied")
    for stated in utterance.clauses(sentence):
        clause = stated if stated.subject or not stated.continues else stated._replace(subject=carried)
        filled: set[str] = set()
        for rule in grammar.rules_for(utterance.plain[clause.start : clause.end], cues):
            is_read = rule.slot in filled or (rule.fallback and filled)
            if not is_read and (found := _match(rule, utterance, clause, grammar)):
                filled.add(rule.slot)
                yield Hit(rule, found, clause, grammar)
        # The next clause may be about someone whom this one brought in: 小王辞职了 or 我有个女儿, then 搬到上海了.
        span = utterance.plain, clause.predicate, clause.end
        is_understood = filled or (stated.subject and grammar.pattern("{plainly_said}").match(*span))
        carried = clause.subject if is_understood and not grammar.pattern("{newcomer}").search(*span) else None


def _asks(utterance: Utterance) -> bool:
    last = utterance.before[-1] if utterance.before else None
    return last is not None and last.role == "assistant" and last.content.rstrip().endswith(("?", "？"))


def _answers(utterance: Utterance) -> Iterator[Hit]:
    sentence = utterance.sentences[0]
    grammar, question = utterance.grammar_for(sentence), folded(utterance.before[-1].content[-120:])
    for rule in grammar.answering:
        if rule.answers and grammar.pattern(rule.answers).search(question):
            clause = next(utterance.clauses(sentence), None)
            if clause and not clause.subject and (found := _match(rule, utterance, clause, grammar)):
                yield Hit(rule, found, clause, grammar)


def _match(rule: Rule, utterance: Utterance, clause: Clause, grammar: Grammar) -> re.Match[str] | None:
    if rule.subject != "none" and not (clause.subject and clause.subject.kind in _SUBJECTS[rule.subject]):
        return None
    start = clause.body if rule.subject == "none" else clause.predicate
    for pattern in rule.patterns:
        found = grammar.pattern(pattern).match(utterance.plain, start, clause.end)
        if found and _holds_up(Hit(rule, found, clause, grammar), utterance):
            return found
    return None


def _holds_up(hit: Hit, utterance: Utterance) -> bool:
    rule, found, clause, grammar = hit
    groups = found.groupdict()
    if any(groups.get(name) and grammar.pattern("{vague}").search(groups[name]) for name in ("value", "entity")):
        return False
    if not _is_complete(hit, utterance):
        return False
    if rule.proper and not _is_name(utterance.text, found.span("value"), grammar):
        return False
    if rule.unless and grammar.pattern(rule.unless).search(
        utterance.plain, max(clause.start - _NEAR, 0), clause.end + _NEAR
    ):
        return False
    if rule.dated and not find_dates(utterance.text[clause.start : found.end()], _ANY_DAY):
        return False
    if rule.after and not any(
        grammar.pattern(rule.after).search(folded(said)) for said in utterance.earlier(clause.start)
    ):
        return False
    if rule.subject == "implied" and clause.subject and clause.subject.kind == "implied":
        return not grammar.pattern("{someone_else}").search(utterance.plain, max(clause.start - _NEAR, 0), clause.start)
    return True


def _is_complete(hit: Hit, utterance: Utterance) -> bool:
    """An event, a plan or a finished task is shown as its quote, which must then say what happened and to whom."""
    rule, found, clause, grammar = hit
    if rule.slot == "todo" and rule.negated:
        return not grammar.pattern("{slight}").search(utterance.plain, clause.predicate, found.end())
    if rule.slot not in ("event", "plan"):
        return True
    is_cut_short = utterance.text[: found.end()].rpartition(" ")[2].istitle() and _MORE_NAMES.match(
        utterance.text, found.end()
    )
    return not (is_cut_short or grammar.pattern("{dangling}").match(utterance.plain, clause.predicate, found.end()))


def _is_name(text: str, span: Span, grammar: Grammar) -> bool:
    value = text[slice(*span)]
    if grammar.pattern("{not_a_name}").search(folded(value)):
        return False
    if not value.islower():
        return any(character.isupper() or character.isdigit() for character in "".join(value.split()[:2]))
    return text.islower() and not grammar.pattern("{described}").search(text, 0, span[0])
