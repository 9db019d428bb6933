"""Putting placeholders for personal details in a drafted suite. Secrets were masked when they were stored."""

import re
from collections import defaultdict
from collections.abc import Iterable

from cmem.text.folding import folded
from cmem.text.language import HAN

_DATE = r"(?:(?:19|20)\d\d[-.][01]?\d[-.][0-3]?\d|[0-3]?\d[-.][0-3]?\d[-.](?:19|20)\d\d)(?!\d)"
_DECIMAL = r"\d{1,24}\.\d{1,24}(?!\.?\d)"
_STREETS = "street|st|road|rd|avenue|ave|lane|ln|drive|boulevard|blvd|crescent|terrace"
# Of folded text, in order of precedence. Every repeat is bounded, so no text makes one slow.
_PATTERNS = {
    "link": r"(?:https?://|\bwww\.)[^\s<>\"'\x80-\U0010ffff]{0,2000}[\w/]",
    "email": r"(?<![\w.+-])[\w.+-]{1,64}[@＠][\w-]{1,63}(?:\.[\w-]{1,63}){1,6}",
    "handle": r"(?<![\w@])@\w{2,32}|\bwxid_\w{1,32}",
    "ip": r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\.?\d)",
    # Nine digits or more, however they are grouped: a phone, card, account or identity number.
    "number": rf"(?<![\d.])(?!{_DATE}|{_DECIMAL})(?<!\d[-:])[+(]{{0,2}}\d(?:[ ().-]{{0,2}}\d){{8,30}}(?:x\b)?",
    "address": rf"\b\d{{1,5}}[a-z]? (?:(?!(?:min|minute|hour|mile|km|day)s?\b)[a-z']{{2,20}} ){{1,2}}(?:{_STREETS})\b"
    rf"|[{HAN}]{{2}}(?:路|街|大道|巷|弄|胡同) ?\d{{1,5}} ?[号弄](?: ?\d{{1,4}} ?(?:号楼|号|栋|幢|单元|楼|室)){{0,4}}",
}


class Masker:
    """Masks one history. A detail has the same placeholder wherever it occurs, so its cases still make sense."""

    def __init__(self, names: Iterable[str]) -> None:
        # People go by a part of their name, too.
        parts = {part for name in names for part in (folded(name).strip(), *folded(name).split()) if len(part) > 1}
        patterns = dict(_PATTERNS)
        if parts:
            patterns["name"] = "|".join(map(_whole_word, sorted(parts, key=len, reverse=True)))
        self._pattern = re.compile("|".join(f"(?P<{kind}>{p})" for kind, p in patterns.items()), re.ASCII)
        self._numbers: defaultdict[str, dict[str, int]] = defaultdict(dict)

    def __call__(self, text: str) -> str:
        pieces, end = [], 0
        for found in self._pattern.finditer(folded(text)):
            pieces += [text[end : found.start()], self._placeholder(str(found.lastgroup), found[0])]
            end = found.end()
        return "".join([*pieces, text[end:]])

    @property
    def count(self) -> int:
        """How many different details have been masked."""
        return sum(map(len, self._numbers.values()))

    def _placeholder(self, kind: str, detail: str) -> str:
        known = self._numbers[kind]
        return f"[{kind}{known.setdefault(re.sub(r'[ ().+-]', '', detail), len(known) + 1)}]"


def _whole_word(name: str) -> str:
    """Chinese has no word boundaries, so only a Latin letter or digit at an end needs one."""
    before, after = (end.isascii() and end.isalnum() for end in (name[0], name[-1]))
    return "(?<![a-z0-9])" * before + re.escape(name) + "(?![a-z0-9])" * after
