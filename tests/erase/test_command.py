import json

from tests.support import chat, run_cmem


def test_it_says_what_will_go_and_waits_for_a_yes(memory):
    memory.add(chat("I live in Leeds.", "I've moved to York. \x1b[2J"), user="u1")
    memory.extract()
    command = ["forget", "--user", "u1", "--session", "s2"]

    for answer in ("", "no\n"):
        refused = run_cmem(*command, input=answer, status=2)
        assert memory.stats().messages == 2
    assert "I've moved to York" in refused.stderr
    assert "would hold again" in refused.stderr
    assert "\x1b" not in refused.stderr

    assert json.loads(run_cmem(*command, "--json", input="y\n").stdout)["counts"]["messages"] == 1
    assert "Erased for user 'u1': 1 message" in run_cmem("forget", "--user", "u1", "--yes").stdout
    assert memory.stats().messages == 0


def test_it_needs_a_user(memory):
    memory.add(chat("I live in Leeds."))
    run_cmem("forget", "--yes", status=2)
    assert memory.stats().messages == 1
