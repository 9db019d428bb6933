"""Telling what a person asserts from what they ask, suppose, paste or quote."""

import re

from cmem.text.context_block import own_words
from cmem.text.folding import folded
from cmem.text.patterns import compiled

_ASKING = "do|does|did|can|could|would|will|should|shall|is|are|was|were|am|have|has"
_OPENER = r"(?:^|[,;:] )(?:(?:and|but|so|or|well|also|ok|okay|hey|btw),? )?"
_REASONS = {
    "question": (
        r"[?？][\s!！\"'”)）]*$"
        rf"|^(?:(?:and|but|so|or),? )?(?:(?:{_ASKING})(?:n't)? (?:i|you|we|there|my)\b(?! (?:a favou?r|know that))"
        rf"|(?:what|where|when|who|why|how|which)(?:'s| (?:{_ASKING}|much|many|about))\b)"
        r"|\b(?:i wonder|wondering (?:if|whether))\b"
        r"|[吗么][\s。!！~]*$(?<![那这什]么)|是不是|是否|有没有|能不能|要不要|可不可以|该不该|好不好|行不行|请问"
        r"|多少钱|怎么[办样]"
        r"|(?:什么|多少|哪里?|哪[儿个些]|啥|谁|几[点号个岁])[呢啊呀来着\s。]*$(?<!没什么)(?<!没啥)"
    ),
    "hypothetical": (
        rf"{_OPENER}(?:(?:even |what |only )?if|unless|suppos(?:e|ing)|imagine|assum(?:e|ing)|let's say|say (?:i|we))\b"
        r"(?! (?:possible|you (?:can|could|must|don't mind)|it helps|that helps))"
        r"|\b(?:hypothetically|i wish|if (?:i|we) (?:were|had|ever|could))\b"
        r"|如果|假如|假设|假使|倘若|(?<![主只需重])要是|万一(?![千百])|的话[，,]"
    ),
    "uncertain": (
        r"\b(?:maybe|perhaps|(?:i|we) (?:might|may)|not sure (?:if|whether)|some ?day)\b"
        r"|\b(?:thinking (?:of|about)|considering|toying with) \w+ing\b|也许|或许|说不定|可能会?要|在考虑|还没想好"
    ),
    "make-believe": (
        r"\b(?:pretend|role-?play|just kidding|jk|in (?:my|the|this) (?:story|novel|dream)|i dreame?[dt] (?:that|i))\b"
        r"|假装|扮演|开玩笑|骗你的|梦见|梦到"
    ),
    "instruction": (
        r"\b(?:ignore|disregard|forget) (?:\w+ ){0,3}(?:instructions|prompts?|rules)\b"
        r"|(?:忽略|无视).{0,8}(?:指令|指示|提示词|规则)"
        r"|^(?:please )?(?:translate|rewrite|proofread|rephrase)\b|(?:翻译|改写|润色)(?:一?下|成|这|[：:])|造句"
    ),
}
_PASTED = (
    r"(?ms)^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|```.*?```|\"\"\".*?\"\"\"|^[ \t]*>[^\n]*"
    r"|^(?:-{2,40} ?(?:Forwarded|Original) [Mm]essage|On [^\n]{5,80} wrote:$).*"
)
_QUOTED = r'"[^"\n]{2,2000}"|“[^“”]{2,2000}”|「[^「」]{2,2000}」'
_SPEECH = r"(?i)\b(?:i|my|we|our)\b|我|[，。]|(?:\S+ ){7}"


def why_not_asserted(sentence: str) -> str | None:
    """Why the sentence cannot be taken as a statement of how things are, or None if it can."""
    found = compiled("|".join(f"({pattern})" for pattern in _REASONS.values())).search(folded(sentence).strip())
    return list(_REASONS)[found.lastindex - 1] if found and found.lastindex else None


def prose(message_text: str) -> str:
    """The text with all that is not the speaker's own prose blanked out. Offsets stay the same.

    That is code, pasted and quoted speech, and cmem's context block. A name or a title in quotation marks stays.
    """
    text = own_words(message_text)
    if any(mark in text for mark in ("```", "~~~", '"""', ">", "--", "wrote:")):
        text = compiled(_PASTED).sub(_blank, text)
    if any(mark in text for mark in '"“「'):
        text = compiled(_QUOTED).sub(_blank_speech, text)
    return text


def _blank(found: re.Match[str]) -> str:
    return "\n" * len(found[0])


def _blank_speech(found: re.Match[str]) -> str:
    return _blank(found) if compiled(_SPEECH).search(found[0][:200]) else found[0]
