"""Wordings that show what a query is after, or what sort of thing a message is. They are signals, not rules."""

from cmem.text.folding import folded
from cmem.text.patterns import compiled_ascii

OF_QUERIES = {
    "when": (
        r"\bwhen\b|\bwhat (?:time|day|date|month|year)\b|\bwhich (?:day|date|month|year)\b|\bhow long\b"
        r"|\bhow many (?:days|weeks|months|years)\b"
        r"|什么时[候间]|啥时|何时|哪一?[天年]|几[点号月]|(?:周|星期|礼拜)几|多久|多长时间"
    ),
    "amount": (
        r"\bhow (?:much|many|old|big|far)\b|\b(?:total|price|cost|budget|amount|number|size)\b"
        r"|多少|多大|几[个次条件台岁只位]|价[格钱]|预算|一共|总共"
    ),
    "past": (
        r"\b(?:used to|use to|previous(?:ly)?|former(?:ly)?|original(?:ly)?|initial(?:ly)?|at first|back then|earlier"
        r"|before\b(?! (?:the|my|i|we|next|end)\b.{0,40}\b(?:need|have to|should|must))|old one|last one"
        r"|overdue|in the past|at the (?:start|beginning))\b|\bwas\b.{0,30}\bfirst\b"
        r"|以前|之前|原[来先本定]|最[初早]|起初|当初|一开始|刚开始|从前|[逾过]期了|曾经|过去|先前|本来|[改换搬涨降].{0,3}前"
    ),
    "present": r"\b(?:now|current(?:ly)?|these days|at the moment|latest|still)\b|现在|目前|当前|最新|如今|眼下",
    "conclusion": (
        r"\b(?:decid|conclu|settl|agree|final|outcome|upshot)|\b(?:end(?:ed)? up|in the end|land(?:ed)? on|go with)\b"
        r"|决定|结论|敲定|最[后终]|定[了的下]|商量|拍板|结果"
    ),
    "overview": (
        r"\b(?:summar|recap|overview|progress|develop(?:ed)?\b|evolv|order in which)|\b(?:all|list|each|every)\b"
        r"|总结|回顾|梳理|哪些|哪几|所有|列[出一]|经过|变化"
    ),
    "pending": (
        r"\b(?:to-?dos?|pending|outstanding|unfinished|due|deadlines?|coming up|upcoming|remaining|left to)\b"
        r"|\b(?:still|yet) (?:need|have|got|to|open)\b|\b(?:need|have) to (?:do|get)\b"
        r"|待办|还没|没[办做弄交]|还[要得有剩差欠]|到期|截止|要[办做交]"
    ),
    "history": r"\b(?:did|was|were|had)\b|[了过]|那[天次回]|当时",
    "personal": r"\b(?:i|my|me|we|our|us|mine)\b|我|咱|俺",
    "assistant": r"\byou (?:\w+ed|said|told|gave|wrote)\b|\bdid you\b|你.{0,6}(?:[说给算写列]|推荐|建议)[的过了]",
    "follow_up": (
        r"^(?:and|what about|how about|but)\b|\b(?:it|that|those|them|the other|that one|the same|there|he|she)\b"
        r"|^那|呢[?？]?$|另[一外]|[这那][个些]|[它他她]"
    ),
}

OF_MESSAGES = {
    "asks": r"[?？]\s*$|[吗呢么]\s*$",
    "first_person": r"\b(?:i|my|we|our)\b|我|咱|俺",
    "supposes": r"\b(?:if|maybe|might|suppose|imagine|thinking (?:of|about))\b|如果|要是|假如|万一|也许|要不",
    "negates": r"\b(?:no|not|never|stopped|quit|cancel\w*|remove|delete)\b|n't|[不没别戒退停]|取消",
    "adds": r"\b(?:also|too|as well|another|second|besides|plus)\b|[也还又]|另外|再加|第二",
    "revises": (
        r"\b(?:now|instead|no longer|any ?more|used to|actually|switch\w*|chang\w*|updat\w*|moved?|pushed|from now on"
        r"|these days|after all|new)\b|[改换搬挪涨降]|推[迟到]|提前|不再|现在|以后|其实|取消"
    ),
}


def found_in(text: str, cues: dict[str, str]) -> dict[str, float]:
    """For each cue, 1 if the text has it and else 0."""
    plain = folded(text)
    return {name: float(bool(compiled_ascii(pattern).search(plain))) for name, pattern in cues.items()}
