"""A recall, laid out for a terminal."""

from datetime import datetime

from cmem.cli.output import show
from cmem.recall.result import Item, Recall

_SIGNALS_SHOWN, _MISSES_SHOWN = 8, 5
_INDENT = "   "


def show_recall(result: Recall, *, only_context: bool) -> None:
    if only_context:
        show(result.context)
        return
    for number, item in enumerate(result.items, 1):
        _show_item(number, item)
    if not result.items:
        show("Nothing relevant is remembered.\n")
    if result.profile:
        show("Profile")
        for entry in result.profile:
            show(f"{_INDENT}{_one_line(entry.text)} ({_day(entry.time)})")
    if result.missed:
        show("\nJust missed")
        for miss in result.missed[:_MISSES_SHOWN]:
            show(f"{_INDENT}{miss.score:.2f} {miss.reason}: {_one_line(miss.text)} [{miss.message or miss.id}]")


def _show_item(number: int, item: Item) -> None:
    notes = [_day(item.time), item.kind, item.speaker, item.namespace, item.status != "current" and item.status]
    show(f"{number}. {_one_line(item.text)}")
    show(_INDENT + " · ".join([*(note for note in notes if note), f"score {item.score:.2f}", f"id {item.id[:8]}"]))
    if item.question:
        show(f"{_INDENT}answering: {_one_line(item.question)}")
    for citation in item.citations:
        quote = "" if citation.quote in item.text else f": “{_one_line(citation.quote)}”"
        show(f"{_INDENT}source: session {citation.session}, message {citation.message}{quote}")
    for earlier in item.replaces:
        show(f"{_INDENT}replaces: {_one_line(earlier.text)} ({_day(earlier.time)})")
    if item.signals:
        largest = list(item.signals.items())[:_SIGNALS_SHOWN]
        show(f"{_INDENT}why: " + ", ".join(f"{name} {share:+.2f}" for name, share in largest))
    show()


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _day(time: datetime | None) -> str:
    return str(time.date()) if time else "undated"
