"""The terms that word search matches: English stems, and Chinese characters alone and in pairs."""

import re
import threading
import unicodedata
from functools import cache, lru_cache
from typing import Any

from cmem.text.language import HAN

# Scripts that are written without spaces: Chinese, and the kana that go with it in Japanese.
UNSPACED = HAN + "\u3040-\u30ff"

_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_WORD = re.compile(rf"[^\W_{UNSPACED}]+")
_ASCII_WORD = re.compile("[a-z0-9]+")
_STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by can could d did
    didn do does doesn doing don during each for from had has have having he her here hers him his how i if im in
    into is isn it its ive just ll m me might more most my myself no nor not of off on once only or other our out
    over re s she should so some such t than that the their them then there these they this those through to too u
    up us ve very was wasn we were what whats when where which while who whom why will with would you your""".split()  # noqa: SIM905
)
_stemming = threading.Lock()


def normalise(text: str) -> str:
    """One form for what reads the same: lower case, plain width, simplified characters."""
    if text.isascii():
        return text.lower()
    return simplified(unicodedata.normalize("NFKC", text).casefold())


def simplified(text: str) -> str:
    """The text in simplified characters."""
    return text if text.isascii() else str(_simplifier().convert(text))


def stems(normalised: str) -> list[str]:
    """The stems of the spaced words in normalised text, less those that say nothing."""
    words = (_ASCII_WORD if normalised.isascii() else _WORD).findall(normalised)
    return list(filter(None, map(_stem, words)))


def terms(text: str) -> list[str]:
    """The stems and character pairs of `text`, for comparing two short texts."""
    normalised = normalise(text)
    runs = [] if normalised.isascii() else _UNSPACED_RUN.findall(normalised)
    return stems(normalised) + [run[at : at + 2] for run in runs for at in range(max(len(run) - 1, 1))]


@lru_cache(maxsize=1 << 17)
def _stem(word: str) -> str:
    if word in _STOP_WORDS:
        return ""
    if not word.isascii():
        word = "".join(part for part in unicodedata.normalize("NFD", word) if not "\u0300" <= part <= "\u036f")
    with _stemming:
        return str(_stemmer().stemWord(word))


@cache
def _stemmer() -> Any:
    import Stemmer

    return Stemmer.Stemmer("english")


@cache
def _simplifier() -> Any:
    import opencc

    return opencc.OpenCC("t2s")
