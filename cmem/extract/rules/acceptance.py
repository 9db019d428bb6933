"""What the assistant worked out becomes a fact only when the user takes it up."""

from collections.abc import Iterator

from cmem.conversation import speaker
from cmem.extract.assertion import why_not_asserted
from cmem.extract.observation import observe
from cmem.extract.rules.clauses import Utterance
from cmem.extract.rules.filling import EXTRACTOR
from cmem.records import Fact

_CONFIDENCE = 0.6
_MOST_PROPOSALS = 3
"""With more on the table, a "sounds good" does not say which was taken."""


def accepted(reply: Utterance) -> Iterator[Fact]:
    """The plan or figure in the assistant's last message, if `reply` accepts it without reservation."""
    if not reply.before or reply.before[-1].role != "assistant":
        return
    grammar = reply.grammar_for((0, 40))
    if not (found := grammar.pattern("{acceptance}").match(reply.plain)):
        return
    if grammar.pattern("{reservation}").search(reply.plain, found.end()):
        return
    offer = Utterance(reply.before[-1], ())
    for quote in _proposals(offer):
        yield observe(
            offer.message,
            quote,
            kind="project",
            entity=speaker(reply.message),
            confidence=_CONFIDENCE,
            extractor=EXTRACTOR,
            rule=f"{grammar.language}.accepted",
            also_cites=[reply.message.cite(reply.text[: found.end()].strip())],
        )


def _proposals(offer: Utterance) -> list[str]:
    quotes = []
    for span in offer.sentences:
        grammar, sentence = offer.grammar_for(span), offer.text[slice(*span)]
        if grammar.pattern("{alternative}").search(offer.plain, *span):
            return []
        is_proposed = grammar.pattern("{proposal}").search(offer.plain, *span) and not sentence.endswith((":", "："))
        if is_proposed and why_not_asserted(sentence) != "hypothetical":
            quotes.append(sentence)
    return quotes if len(quotes) <= _MOST_PROPOSALS else []
