"""A report as Markdown, JUnit XML or one HTML page. Chat text stays text in each."""

import re
from typing import Literal

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from cmem.eval import wording
from cmem.eval.measures import TITLES
from cmem.eval.report import Report

Form = Literal["md", "xml", "html"]

# XML has no way to write these, and direction overrides would reorder the page around them.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")
_PLAIN = re.compile(r"(?:[^\W_]|[ ,÷-])*")


def render(report: Report, form: Form) -> str:
    environment = Environment(
        loader=PackageLoader("cmem.eval"),
        autoescape=select_autoescape(["html", "xml"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"code": _code, "cell": _cell, "percent": wording.percent}
    page = environment.get_template(f"report.{form}").render(report=report, wording=wording, titles=TITLES)
    return _UNPRINTABLE.sub("\ufffd", page)


def _code(text: str) -> str:
    """A Markdown code span: the one place where a link, a tag or an @mention does nothing."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {' '.join(text.split())} {fence}"


def _cell(text: str) -> str:
    """A table's label, which may come from a suite."""
    return text if text in TITLES.values() or _PLAIN.fullmatch(text) else _code(text).replace("|", r"\|")
