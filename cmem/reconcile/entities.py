"""Which names mean the same person or thing. Joining two wrongly would let one's facts outdate the other's."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import combinations

from cmem.reconcile.chains import Chains
from cmem.records import OWNER, Fact
from cmem.text.folding import folded

ALIAS = "alias"
"""The attribute of a fact whose value is another name for its entity."""

UNNAMED = "(unnamed)"
"""The entity of a change that does not say what it is to, such as 预算改成三千."""

_GENERIC = re.compile(r"^(?:(?:the|our|my) )?(?:project )?|^(?:我们?的|这个|那个)|(?: project|的?项目)$")
_WORD = re.compile(r"[^\W_]+[+#]*")
_SHORTEST_MISSPELT = 6


class Entities:
    """The entities of one user's facts, whatever their order.

    Names are one if they differ only in case, script, spacing or a word such as "project", or if one was stated to
    be the other's nickname. A slip of the keyboard is forgiven in a project's name, and never in a person's.
    """

    def __init__(self, facts: Collection[Fact]) -> None:
        self._same = Chains()
        nicknames = [fact for fact in facts if fact.attribute == ALIAS and not fact.negated]
        nicknames = [fact for fact in nicknames if fact.entity not in (OWNER, UNNAMED)]
        projects = {fact.entity for fact in facts if fact.kind == "project"}
        projects -= {fact.entity for fact in facts if fact.kind in ("fact", "preference")}
        for one, other in sorted([*_misspellings(projects), *_unshared(nicknames)]):
            self._same.link(self._same.end(one), other)
        self._names: defaultdict[str, list[str]] = defaultdict(list)
        for name in sorted({fact.entity for fact in facts} | {fact.value for fact in nicknames}):
            self._names[self.key(name)].append(name)

    def key(self, name: str) -> str:
        """What all the names of one entity have in common."""
        return self._same.end(_key(name))

    def names(self, name: str) -> list[str]:
        """Every name that the facts have for the entity called `name`."""
        return list(self._names.get(self.key(name), ()))

    def of_each(self, said: Iterable[Fact]) -> Iterator[str]:
        """The key of each fact's entity, given facts in the order they were said.

        An unnamed change is to the last thing given that attribute in its session, else to the only one ever given it,
        else, if there is none, to the user.
        """
        holders: defaultdict[str | None, set[str]] = defaultdict(set)
        in_session: dict[tuple[str | None, str], str] = {}
        for fact in said:
            key, known = self.key(fact.entity), holders[fact.attribute]
            here = fact.attribute, fact.citations[0].session if fact.citations else fact.id
            if fact.entity == UNNAMED:
                key = in_session.get(here, min(known, default=_key(OWNER)) if len(known) < 2 else key)
            known.add(key)
            in_session[here] = key
            yield key


def _words(name: str) -> list[str]:
    plain = folded(name).strip()
    return _WORD.findall(_GENERIC.sub("", plain)) or [plain]


@lru_cache(maxsize=1 << 14)
def _key(name: str) -> str:
    # "The user project" is not the owner.
    return "" if name == OWNER else "".join(_words(name))


def _unshared(nicknames: Iterable[Fact]) -> Iterator[tuple[str, str]]:
    """Each nickname with its bearer. One that two people share, such as 宝宝, identifies neither."""
    bearers: defaultdict[str, set[str]] = defaultdict(set)
    for fact in nicknames:
        bearers[_key(fact.value)].add(_key(fact.entity))
    return ((nickname, min(names)) for nickname, names in bearers.items() if nickname and len(names) == 1)


def _misspellings(names: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Pairs that differ by a letter dropped, added or swapped inside one long word."""
    alike: defaultdict[tuple[str, ...], set[str]] = defaultdict(set)
    for name in names:
        words = _words(name)
        for at, word in enumerate(words):
            if len(word) >= _SHORTEST_MISSPELT and word.isascii() and word.isalpha():
                alike["".join(words[:at]) + word[:2], word[-1] + "".join(words[at + 1 :])].add(_key(name))
    for keys in alike.values():
        yield from (pair for pair in combinations(sorted(keys), 2) if _is_slip(*pair))


def _is_slip(one: str, other: str) -> bool:
    from rapidfuzz.distance import OSA

    # Another letter in the same place makes another word too often: "billing" and "bidding", "Marian" and "Marion".
    return OSA.distance(one, other) == 1 and (len(one) != len(other) or sorted(one) == sorted(other))
