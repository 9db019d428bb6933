"""A plain form of text for patterns to read, whose offsets are those of the original."""

import unicodedata

from cmem.text.terms import simplified

_SIGNS = {"’": "'", "‘": "'", "％": "%", "／": "/", "－": "-", "＄": "$", "￥": "¥", "\u00a0": " ", "\u3000": " "}


class _PlainCharacters(dict[int, str]):
    """A translation table that fills as characters are met."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        plain = unicodedata.normalize("NFKC", character).lower() if character.isalnum() else character
        if unicodedata.category(character) == "Lo":
            plain = simplified(plain)
        self[code] = plain if len(plain) == 1 else character
        return self[code]


_PLAIN = _PlainCharacters(str.maketrans(_SIGNS))


def folded(text: str) -> str:
    """The text in lower case, plain width and simplified characters, one character for one."""
    return text.lower() if text.isascii() else text.translate(_PLAIN)
