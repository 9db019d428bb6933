"""Links from one id to the next that can never form a loop."""


class Chains:
    """Each id leads to at most one other. Finding where a chain ends takes near-constant time."""

    def __init__(self) -> None:
        self.next: dict[str, str] = {}
        self._shortcuts: dict[str, str] = {}

    def link(self, source: str, target: str) -> None:
        """Lead `source` to `target`, unless it leads somewhere already or that would close a loop."""
        if source not in self.next and self.end(target) != source:
            self.next[source] = self._shortcuts[source] = target

    def end(self, start: str) -> str:
        passed = []
        while start in self._shortcuts:
            passed.append(start)
            start = self._shortcuts[start]
        for each in passed:
            self._shortcuts[each] = start
        return start
