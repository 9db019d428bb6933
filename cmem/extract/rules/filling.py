"""The facts that a matched rule stands for: about whom, with which value, and in what words."""

from collections import defaultdict
from collections.abc import Iterator

from cmem.conversation import speaker
from cmem.extract.observation import observe
from cmem.extract.rules.clauses import Utterance
from cmem.extract.rules.matching import Hit
from cmem.reconcile.entities import ALIAS, UNNAMED
from cmem.records import OWNER, Citation, Fact
from cmem.text.folding import folded
from cmem.text.passages import sentences

EXTRACTOR = "local"
STATED, INFERRED = 0.9, 0.75

_OF_OTHERS = 0.7
"""How much a fact about someone else matters, beside the same about the user."""
_LONGEST_TOPIC = 40
_QUOTATION_MARKS = " \"'“”‘’「」"


def facts_of(hit: Hit, utterance: Utterance) -> Iterator[Fact]:
    """A fact for each value that the clause gives, and one for the value that it ends, if it names one."""
    rule, found, clause, grammar = hit
    slot, parts = grammar.slots[rule.slot], _parts(hit, utterance)
    entity, is_one = _entity(hit, utterance, parts)
    says_also = grammar.pattern("{additive}").search(utterance.plain, clause.start, found.end())
    is_added = rule.many or (says_also and not slot.scoped)
    is_inferred = rule.after or rule.answers or (rule.subject != "none" and clause.body == clause.predicate)
    topic = "" if entity in (speaker(utterance.message), UNNAMED) else entity
    for value, wording, negated in _values(hit, parts):
        text = " ".join(wording.format_map(parts | {"value": value, "topic": topic}).split())
        yield observe(
            utterance.message,
            parts["quote"],
            kind=slot.kind,
            text=_attributed(text, entity, hit),
            entity=entity,
            attribute=(slot.attribute or rule.slot).format(key=_usual(folded(rule.key.format_map(parts)), hit)),
            value=value,
            exclusive=slot.exclusive and is_one and not is_added,
            negated=negated,
            confidence=INFERRED if is_inferred else STATED,
            importance=slot.importance * (1 if entity == OWNER or slot.kind == "project" else _OF_OTHERS),
            extractor=EXTRACTOR,
            rule=f"{grammar.language}.{rule.slot}",
            also_cites=[_question(utterance)] if rule.answers else (),
        )


def _parts(hit: Hit, utterance: Utterance) -> defaultdict[str, str]:
    """The quote and each named group, as they were written."""
    spans = {name: hit.found.span(name) for name, matched in hit.found.groupdict().items() if matched}
    parts = defaultdict(str, {name: _unquoted(utterance.text[slice(*span)]) for name, span in spans.items()})
    parts["quote"] = utterance.text[hit.clause.start : hit.found.end()].strip()
    return parts


def _unquoted(words: str) -> str:
    inside = words.strip(_QUOTATION_MARKS)
    return words.strip() if any(mark in inside for mark in '"“”「」') else inside


def _values(hit: Hit, parts: dict[str, str]) -> Iterator[tuple[str, str, bool]]:
    rule, value = hit.rule, hit.rule.value.format_map(parts)
    for each in hit.grammar.pattern("{list_separator}").split(value) if rule.listed else [value]:
        if each.strip():
            is_term = rule.text == "{quote}" and rule.value == "{value}"
            yield _usual(each.strip(), hit) if is_term else each.strip(), rule.text, rule.negated
    if parts["old"]:
        yield parts["old"], rule.old_text, True


def _usual(words: str, hit: Hit) -> str:
    """The usual form of a term or of its first word, so that "paid the rent" meets "pay the rent"."""
    synonyms, (first, space, rest) = hit.grammar.synonyms, words.partition(" ")
    return synonyms.get(folded(words)) or synonyms.get(folded(first), first) + space + rest


def _entity(hit: Hit, utterance: Utterance, parts: dict[str, str]) -> tuple[str, bool]:
    """Whom or what the fact is about, and whether that is surely one: a person may have two sisters."""
    me, subject = speaker(utterance.message), hit.clause.subject
    if parts["entity"]:
        return hit.grammar.synonyms.get(folded(parts["entity"]), parts["entity"]), True
    if hit.rule.slot == ALIAS:
        return _last_named(hit, utterance) or UNNAMED, True
    if hit.grammar.slots[hit.rule.slot].scoped:
        topic = _topic(hit, utterance)
        return (topic, True) if topic else _led_up_to(hit, utterance)
    if hit.rule.subject == "none" or not subject or subject.kind != "relative":
        return me, True
    relative = subject.relation if me == OWNER else f"{me}/{subject.relation}"
    return subject.name or relative, bool(subject.name or hit.grammar.pattern("{only_one}").fullmatch(subject.relation))


def _topic(hit: Hit, utterance: Utterance) -> str | None:
    """What a budget or a deadline is for, when its own clause does not say."""
    grammar, (start, end) = hit.grammar, (hit.clause.start, hit.clause.end)
    just_before, *earlier = utterance.earlier(start)
    is_change = hit.rule.after or grammar.pattern("{changing}").search(utterance.plain, hit.clause.sentence[0], end)
    for said in [just_before] if is_change else [just_before, utterance.text[end : end + 200], *earlier]:
        for found in reversed([*grammar.pattern("{topic}").finditer(folded(said))]):
            if not grammar.pattern("{vague}").search(found[found.lastindex or 0]):
                return said[slice(*found.span(found.lastindex or 0))].strip()
    return UNNAMED if is_change else None


def _led_up_to(hit: Hit, utterance: Utterance) -> tuple[str, bool]:
    """Better a slot of its own, under the words that led up to it, than to outdate the budget of something else.

    A request says what a budget is for, but not what falls due: such a date is the speaker's, beside any others.
    """
    me = speaker(utterance.message)
    before = [clause for clause in utterance.clauses(hit.clause.sentence) if clause.start < hit.clause.start]
    if not before:
        return me, True
    words = utterance.text[before[-1].start : before[-1].end]
    if hit.rule.dated and (len(words) > _LONGEST_TOPIC or hit.grammar.pattern("{asking}").search(folded(words))):
        return me, False
    return words[:_LONGEST_TOPIC] or me, True


def _last_named(hit: Hit, utterance: Utterance) -> str | None:
    """The person that "her" points back to."""
    said = utterance.earlier(hit.clause.start)[0]
    for found in reversed([*hit.grammar.pattern("{introduction}").finditer(folded(said))]):
        name = said[slice(*found.span("name"))]
        return name if name and not name.islower() else _usual(found["relation"], hit)
    return None


def _attributed(text: str, entity: str, hit: Hit) -> str:
    if entity not in (OWNER, UNNAMED) and folded(entity) not in folded(text):
        text = hit.grammar.attributed.format(entity=entity, text=text)
    return text[0].upper() + text[1:] if text[1:2].islower() else text


def _question(utterance: Utterance) -> Citation:
    asked = utterance.before[-1]
    return asked.cite(asked.content[slice(*sentences(asked.content)[-1])])
