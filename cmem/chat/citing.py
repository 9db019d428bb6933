"""Which memories a reply has used."""

import re
from collections.abc import Sequence

from cmem.recall.result import Item

_FENCE = "```"
_CODE_SPAN = re.compile(r"`[^`\n]{1,500}`")
# [1], [1, 3] and the brackets and commas of Chinese, but not the text of a link.
_CITATION = re.compile(r"[\[【［](\d{1,3}(?:[,，、] ?\d{1,3}){0,20})[\]】］](?!\()")


def cited_items(reply: str, items: Sequence[Item]) -> list[Item]:
    """The items whose numbers the reply cites, outside its code, each once."""
    prose = _CODE_SPAN.sub(" ", " ".join(reply.split(_FENCE)[::2]))
    numbers = {int(number) for listed in _CITATION.findall(prose) for number in re.findall(r"\d+", listed)}
    return [item for number, item in enumerate(items, 1) if number in numbers]
