"""Chat text stays text in every form of the report."""

from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from cmem import Settings
from cmem.eval.cases import History
from cmem.eval.gate import Tolerance
from cmem.eval.measures import score_recall
from cmem.eval.render import render
from cmem.eval.replay import Replay
from cmem.eval.report import build_report
from cmem.eval.results import Setup, Speed
from cmem.eval.run import results_of
from cmem.eval.suite import Fingerprint
from cmem.eval.trial import Trial
from tests.eval.samples import case, item, recalled

MARKUP = '"><img src=x onerror=alert(1)></script>]]> `` | [a](b) @all {{ 7*7 }}\n\n# 标题\x1b'
SHOWN = "[a](b) @all {{ 7*7 }}"


def replayed(text, outcomes):
    """A case for each outcome: whether its evidence is cited, or None for a crash."""
    history = History(id=text, language=text, messages=[{"id": text, "content": text}], cases=[])
    trials = []
    for number, is_right in enumerate(outcomes):
        asked = case(text, id=f"c{number}", type=text, query=text, expect=(text,))
        result = recalled(item(text if is_right else "other", text=text))
        crashed = Trial(history, asked, error=text)
        trials.append(crashed if is_right is None else Trial(history, asked, result, 1, score_recall(asked, result)))
    run = Replay(trials, {}, [], Speed(1, 2, 1, 100), [])
    return run, results_of(run, Fingerprint("abc", {}), Setup.of(Settings(), 8, []))


def report_of(text, now=(False, False, True, None), before=(True, True, False, True)):
    baseline = replayed(text, before)[1]
    return build_report(*replayed(text, now), baseline=baseline, tolerance=Tolerance(), sources={text: "s"}, peers={})


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags += [(tag, [name for name, _ in attributes])] * (tag != "code")

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(("form", "to_html"), [("html", str), ("md", MarkdownIt().enable("table").render)])
def test_markup_in_a_suite_adds_nothing_to_the_page(form, to_html):
    plain, marked_up = (Page(to_html(render(report_of(text), form))) for text in ("plain", MARKUP))
    assert marked_up.tags == plain.tags
    assert marked_up.text.count(SHOWN) == plain.text.count("plain") > 10


def test_the_page_loads_nothing_else():
    assert not {"src", "href"} & {name for _, names in Page(render(report_of("plain"), "html")).tags for name in names}


@pytest.mark.parametrize(
    ("now", "tags"),
    [
        ((False, False, True, None), ["failure", "failure", None, "error"]),
        ((True, True, False, True), [None, None, "skipped", None]),
        ((True, False, True, True), [None, "skipped", None, None]),
    ],
)
def test_junit_fails_only_when_the_gate_does(now, tags):
    gate, cases = ElementTree.fromstring(render(report_of(MARKUP, now), "xml"))
    assert [next((child.tag for child in test), None) for test in cases] == tags
    assert all(SHOWN in child.text for test in cases for child in test)
    assert bool(gate.findall("*/failure")) == ("failure" in tags)
    for suite in (gate, cases):
        counted = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
        assert {name: int(suite.get(name)) for name in counted} == {
            name: len(suite.findall(path)) for name, path in counted.items()
        }
