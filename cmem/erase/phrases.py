"""Looking for a name or a statement in text, whatever its case, spacing or Chinese script."""

import re
from collections.abc import Iterable

from cmem.text.folding import folded
from cmem.text.terms import UNSPACED

_SPACED_LETTER = re.compile(rf"[^\W_{UNSPACED}]")
_PUNCTUATION = " .,;:!?。，；：！？…"


class Phrases:
    """Phrases that match only as whole words, so that Ann is not found in "planning"."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._phrases = {_plain(phrase).strip(_PUNCTUATION) for phrase in phrases} - {""}

    def occur_in(self, *texts: object) -> bool:
        """Whether any is in any of the texts, which may be nested in lists and dicts as metadata is."""
        return any(map(self._occur_in, texts))

    def _occur_in(self, text: object) -> bool:
        if isinstance(text, dict):
            return self.occur_in(*text, *text.values())
        if isinstance(text, list):
            return self.occur_in(*text)
        plain = "" if text is None else _plain(str(text))
        return any(_is_in(phrase, plain) for phrase in self._phrases)


def _plain(text: str) -> str:
    return " ".join(folded(text).split())


def _is_in(phrase: str, text: str) -> bool:
    at = -1
    while (at := text.find(phrase, at + 1)) >= 0:
        if not (_is_mid_word(text, at) or _is_mid_word(text, at + len(phrase))):
            return True
    return False


def _is_mid_word(text: str, at: int) -> bool:
    """A name followed by digits, as in alice92, is still the name."""
    is_joined = at > 0 and bool(_SPACED_LETTER.match(text, at - 1) and _SPACED_LETTER.match(text, at))
    return is_joined and text[at - 1].isdigit() == text[at].isdigit()
