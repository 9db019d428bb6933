"""Nothing is paid for twice, and nothing past the cap."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from cmem.errors import InputError
from cmem.records import Fact, Message, Reply
from tests.claude.script import current, finding, finds, nothing, pending, records, texts
from tests.fake_claude import Answer, Failure, input_tokens
from tests.support import chat, run_cmem

ANIMALS = ["I keep bees", "I keep goats", "I keep hens"]


def long_session(turns):
    return chat([f"Hive number {turn} gave {turn % 7} jars of honey this season." for turn in range(turns)])


def reports_the_first_message(request):
    return finds(finding(texts(request)[0]))(request)


def test_tokens_grow_linearly_with_a_session(memory, claude):
    claude.respond = reports_the_first_message
    used = {}
    for turns in (250, 1000):
        memory.add(long_session(turns), user=str(turns))
        claude.requests.clear()
        used[turns] = memory.extract(str(turns), "claude").usage.input_tokens
        assert used[turns] == sum(map(input_tokens, claude.requests))
        assert [text for request in claude.requests for text in texts(request)] == [
            message["content"] for message in long_session(turns)
        ]
    assert used[1000] < 4.4 * used[250]


def test_a_huge_message_is_sent_whole_in_bounded_parts(memory, claude):
    said = "".join(f"第{number}箱蜜蜂产了蜜。" for number in range(2000))
    memory.add(chat(said))
    memory.extract(extractor="claude")
    assert "".join(text for request in claude.requests for text in texts(request)) == said
    assert max(map(input_tokens, claude.requests)) < 5000


def test_the_cap_stops_a_long_session_which_then_resumes(open_memory, claude):
    claude.respond = lambda request: Answer('{"facts": []}', output_tokens=5000)
    with open_memory(max_cost=0.03) as memory:
        memory.add(long_session(1000))
        reports = [memory.extract(extractor="claude")]
        assert "spending cap" in reports[0].failures[0]
        assert pending(memory) == {"s1"}
        while reports[-1].failures and len(reports) < 5:
            reports.append(memory.extract(extractor="claude"))
        assert pending(memory) == set()
    assert all(0 < report.usage.cost <= 0.03 for report in reports)
    assert sum(len(texts(request)) for request in claude.requests) == 1000


def test_concurrency_is_bounded_and_the_cap_holds_under_it(open_memory, claude):
    together = threading.Barrier(3)

    def at_the_greatest_cost(request):
        if len(claude.requests) <= 3:
            together.wait(timeout=60)
        return Answer('{"facts": []}', output_tokens=request["max_tokens"])

    claude.respond = at_the_greatest_cost
    with open_memory(max_cost=0.012, concurrency=3) as memory:
        memory.add([{"user": f"u{number}", **chat("I keep bees")[0]} for number in range(10)])
        report = memory.extract(extractor="claude")
    billed = sum(input_tokens(request) * 0.1 + request["max_tokens"] * 0.5 for request in claude.requests) / 1e6
    assert claude.most_at_once == 3
    assert report.usage.cost == pytest.approx(billed)
    assert 0.008 < billed <= 0.012
    assert "spending cap" in report.failures[0]


def test_a_killed_run_is_not_paid_for_again_though_its_facts_and_session_have_changed(memory, claude):
    memory.add(chat(*ANIMALS))
    honest = finds(*map(finding, [*ANIMALS, "And ducks"]))

    def kill_at_the_third(request):
        if len(claude.requests) == 3:
            process.kill()
        return honest(request)

    claude.respond = kill_at_the_third
    command = [sys.executable, "-m", "cmem", "extract", "--extractor", "claude", "--base-url", claude.url]
    with subprocess.Popen(command) as process:
        assert process.wait(timeout=240) != 0
    assert pending(memory) == {"s1", "s2", "s3"}

    later = {"session": "s2", "role": "user", "time": "2026-03-03T09:05:00+08:00", "content": "And ducks"}
    memory.add([later])
    assert memory.extract(extractor="claude").usage.cached == 2
    assert list(map(texts, claude.requests[3:])) == [["And ducks"], ["I keep hens"]]
    assert (sorted(current(memory)), pending(memory)) == (["And ducks", *ANIMALS], set())


@pytest.mark.parametrize("batch", [False, True])
def test_two_runs_at_once_ask_each_question_once(open_memory, memory, claude, batch):
    memory.add(chat(*ANIMALS))
    claude.respond = finds(*map(finding, ANIMALS))
    with ThreadPoolExecutor() as pool:
        reports = list(pool.map(lambda _: open_memory().extract(extractor="claude", batch=batch), range(2)))
    assert [report.failures for report in reports] == [[], []]
    assert (len(claude.requests), current(memory)) == (3, ANIMALS)


@pytest.mark.parametrize(
    ("failure", "requests"), [(Failure(401), 1), (Failure(200, "No API"), 1), (Failure(400), 5), (Failure(529), 15)]
)
def test_a_server_that_keeps_failing_stops_the_run(memory, claude, failure, requests):
    memory.add(chat(*(f"Note {number}" for number in range(12))))
    claude.respond = lambda request: failure
    assert memory.extract(extractor="claude").failures
    assert (len(claude.requests), len(pending(memory))) == (requests, 12)


def test_a_model_needs_prices_unless_it_is_ones_own(open_memory, memory, claude):
    memory.add(chat(*ANIMALS))
    claude.models.add("qwen")
    with pytest.raises(InputError, match="--prices"):
        open_memory(model="claude-opus-5-6").extract(extractor="claude")
    usage = open_memory(model="qwen", max_cost=0).extract(extractor="claude").usage
    assert (usage.requests, usage.cost) == (3, 0)
    usage = (
        open_memory(model="claude-opus-5-6", input_price=1, output_price=0).extract(None, "claude", again=True).usage
    )
    assert usage.cost == pytest.approx(usage.input_tokens / 1e6)


@pytest.mark.parametrize("extractor", ["claude", "hybrid"])
def test_a_dry_run_foretells_the_requests_and_changes_nothing(memory, claude, extractor):
    memory.add(chat("I live in Leeds.", "We decided the hives must move to the orchard."))
    before = records(memory, Message)
    estimate = memory.extract(extractor=extractor, dry_run=True)
    at_half_price = memory.extract(extractor=extractor, dry_run=True, batch=True)
    assert (claude.requests, records(memory, Fact), records(memory, Reply)) == ([], [], [])
    assert records(memory, Message) == before
    assert at_half_price.usage.cost == pytest.approx(estimate.usage.cost / 2)
    real = memory.extract(extractor=extractor)
    assert (estimate.messages, estimate.usage.requests) == (real.messages, real.usage.requests)
    assert real.usage.input_tokens < estimate.usage.input_tokens < 2 * real.usage.input_tokens


def test_the_command_estimates_without_a_key_and_closes_with_a_count(memory, claude, tmp_path, monkeypatch):
    memory.add(chat(*ANIMALS))
    (settings := tmp_path / "settings.toml").write_text("vectors = false")
    monkeypatch.setenv("CMEM_SETTINGS", str(settings))
    estimate = json.loads(run_cmem("extract", "--extractor", "claude", "--dry-run", "--json").stdout)
    assert (estimate["dry_run"], estimate["usage"]["requests"]) == (True, 3)

    claude.queue("No JSON here")
    claude.respond = nothing
    done = run_cmem("extract", "--extractor", "claude", "--base-url", claude.url, "--max-cost", 1, status=3)
    assert "Read 2 messages" in done.stdout
    assert f"3 requests, {sum(map(input_tokens, claude.requests)):,} tokens in" in done.stdout
    assert "Session s1 of default stays pending" in done.stderr
    assert "not in use" in run_cmem("extract", "--model", "claude-sonnet-5-6", status=2).stderr
