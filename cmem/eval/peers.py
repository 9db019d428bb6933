"""What cmem is set beside: no memory at all, and plain BM25 over whole messages."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from math import log

from cmem.eval.cases import History
from cmem.eval.measures import CITED, score_citations
from cmem.eval.trial import Trial
from cmem.recall.result import Item, Recall
from cmem.records import Citation
from cmem.text.terms import terms

Search = Callable[[str], list[str]]
"""From a query to message ids, best first."""

_SATURATION = 1.5
_LENGTH_WEIGHT = 0.75


def no_memory(history: History) -> Search:
    return lambda query: []


def bm25(history: History) -> Search:
    """Lucene's BM25 on English stems and Chinese character pairs. It shares no code with cmem's ranker."""
    names = {str(message.get("id")): message.get("name") or "" for message in history.messages}
    counts = {id_: Counter(terms(f"{names[id_]} {content}")) for id_, content in history.contents().items()}
    usual_length = sum(count.total() for count in counts.values()) / max(len(counts), 1)
    postings: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for message, count in counts.items():
        for term, times in count.items():
            damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * count.total() / usual_length)
            postings[term][message] = times / (times + damping)

    def search(query: str) -> list[str]:
        scores: defaultdict[str, float] = defaultdict(float)
        for holders in (postings[term] for term in terms(query)):
            rarity = log(1 + (len(counts) - len(holders) + 0.5) / (len(holders) + 0.5))
            for message, weight in holders.items():
                scores[message] += rarity * weight
        return sorted(scores, key=scores.__getitem__, reverse=True)[:CITED]

    return search


PEERS: dict[str, Callable[[History], Search]] = {"no memory": no_memory, "BM25": bm25}


def try_peer(name: str, histories: Iterable[History]) -> list[Trial]:
    """Every case, put to a peer. It returns whole messages, so it is judged on their ids alone."""
    trials = []
    for history in histories:
        search, contents = PEERS[name](history), history.contents()
        for case in history.cases:
            found = search(case.query)
            items = tuple(_item(message, contents[message]) for message in found)
            context = "\n".join(item.text for item in items)
            result = Recall(query=case.query, user=history.id, profile=(), context=context, items=items)
            trials.append(Trial(history, case, result, scores=score_citations(case, found)))
    return trials


def _item(message: str, text: str) -> Item:
    return Item(id=message, kind="message", text=text, time=None, score=0, citations=(Citation("", message, text, ""),))
