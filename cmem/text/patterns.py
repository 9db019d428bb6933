"""Patterns that are compiled on first use, so that a command pays only for those it needs."""

import re
from functools import cache


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


@cache
def compiled_ascii(pattern: str) -> re.Pattern[str]:
    """For mixed text: a word ends where Chinese begins."""
    return re.compile(pattern, re.ASCII)
