"""What a text affirms, and what it denies."""

import re
from typing import NamedTuple

from cmem.text.folding import folded
from cmem.text.passages import clauses, sentences
from cmem.text.terms import terms

_NEGATOR = re.compile(
    r"(?:\b(?:not(?! only| just| bad)|no(?! problem| worries|\W*$)|never|none|neither|nor|without|cannot|instead of"
    r"|rather than|avoid\w*|dislik\w+|hate[sd]?|stop(?:s|ped)?|quit|(?:gave|given) up|declin\w+|reject\w*|refus\w+"
    r"|drop(?:s|ped)|ruled? out|against|allerg\w+|dont|doesnt|didnt|cant|wont|isnt)|n't(?! wait| forget))\b"
    r"|(?<![差要])不(?![错过仅但少断管久同如然])|没(?!问题|关系|错)|(?<![特分区类级性告识差个派])别(?![人的墅名忘])"
    r"|无(?![线论锡聊])|未(?!来)|勿|放弃|拒绝|讨厌|避免|禁止|取消|停[止用]|戒[了掉]|过敏|忌",
    re.ASCII,
)
_TURN = re.compile(r"\b(?:but|and|so|because|since|when|while|after|before|until)\b|但|而是|所以|因为|只|改")
# A denial reaches the first few terms after it. Beyond them, who can say.
_SCOPE_TERMS = 4


class Polarity(NamedTuple):
    """A text's terms. `unclear` ones share a clause with a denial that may not be about them."""

    affirmed: set[str]
    denied: set[str]
    unclear: set[str]


def is_negative(plain: str) -> bool:
    """Whether folded text denies anything."""
    return bool(_NEGATOR.search(plain))


def polarity(text: str) -> Polarity:
    """Which terms of the text are affirmed, and which denied."""
    plain = folded(text)
    found = Polarity(set(), set(), set())
    for start, end in (clause for sentence in sentences(text) for clause in clauses(text, sentence)):
        before, *scopes = _NEGATOR.split(plain[start:end])
        (found.unclear if scopes else found.affirmed).update(terms(before))
        for scope in scopes:
            near, *far = _TURN.split(scope)
            reached = terms(near)
            found.denied.update(reached[:_SCOPE_TERMS])
            found.unclear.update(reached[_SCOPE_TERMS:], *map(terms, far))
    return found
