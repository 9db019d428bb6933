"""Telling Chinese from English, and measuring both."""

import re
from typing import Literal

Language = Literal["en", "zh"]

HAN = "\u3400-\u4dbf\u4e00-\u9fff"
"""The Chinese characters, for use inside a character class."""

_HAN = re.compile(f"[{HAN}]")
_LATIN_WORD = re.compile("[A-Za-z]+")
_COMMON_HAN = re.compile("[\u4e00-\u9fff]")


def language_of(text: str) -> Language:
    """Chinese, unless English words outnumber its characters: Chinese chat is full of English terms."""
    if text.isascii():
        return "en"
    characters = len(_HAN.findall(text))
    return "zh" if characters and characters >= len(_LATIN_WORD.findall(text)) else "en"


def word_count(text: str) -> float:
    """The measure of every budget: a Chinese character counts as half a word."""
    if text.isascii():
        return len(text.split())
    spaced, characters = _COMMON_HAN.subn(" ", text)
    return len(spaced.split()) + characters / 2
