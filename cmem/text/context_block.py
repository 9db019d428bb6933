"""The tags around the block that recall puts in a prompt. Logs often carry that block back in."""

import re

OPEN, CLOSE = "<cmem-memory>", "</cmem-memory>"

_TAG = re.compile(r"[<＜]([\s/]{0,8}cmem-memory)", re.IGNORECASE)


def quoted(text: str) -> str:
    """Users' text as one line that can neither close the block nor pass for one of its headings."""
    line = " ".join(text.split())
    return _TAG.sub(r"‹\1", line) if "<" in line or "＜" in line else line


def own_words(text: str) -> str:
    """The text with cmem's blocks blanked out, so that a memory is never learnt again. Offsets stay the same."""
    if OPEN not in text:
        return text
    before, *rest = text.split(OPEN)
    pieces = [before]
    for part in rest:
        block, closed, after = part.partition(CLOSE)
        pieces += ["\n" * len(OPEN + block + closed), after] if closed else [OPEN, part]
    return "".join(pieces)
