"""The text of a summary."""

from collections.abc import Sequence

from cmem.records import Point, Section
from cmem.text.language import Language, language_of

_HEADINGS: dict[Section, dict[Language, str]] = {
    "topic": {"en": "Topics: ", "zh": "话题："},
    "conclusion": {"en": "Conclusions: ", "zh": "结论："},
    "todo": {"en": "To do: ", "zh": "待办："},
    "attitude": {"en": "Attitudes: ", "zh": "态度："},
}


def summary_text(points: Sequence[Point]) -> str:
    """One line for each section that has points, under a heading in their language."""
    language = language_of(" ".join(point.text for point in points))
    lines = []
    for section, heading in _HEADINGS.items():
        if texts := [point.text for point in points if point.section == section]:
            lines.append(heading[language] + " | ".join(texts))
    return "\n".join(lines)
