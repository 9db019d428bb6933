import pytest

from cmem.claude.client import ModelError, ModelUnavailableError, connect, explained
from cmem.errors import InputError
from cmem.settings import ClaudeSettings
from tests.fake_claude import Answer, Failure

HELLO = {"model": "claude-haiku-5-5", "max_tokens": 100, "messages": [{"role": "user", "content": "Hello"}]}


def ask(claude, **changes):
    with connect(ClaudeSettings(base_url=claude.url)) as client, explained():
        return client.messages.create(**HELLO | changes).content[-1].text


def test_without_a_key_the_error_says_what_to_set(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    with pytest.raises(InputError, match="ANTHROPIC_API_KEY"):
        connect(ClaudeSettings())


def test_a_server_of_ones_own_needs_no_key_but_gets_one_that_is_set(claude, monkeypatch):
    claude.respond = lambda request: "OK"
    assert ask(claude) == "OK"
    claude.key = "a-test-key"
    with pytest.raises(ModelUnavailableError, match=r"401.*ANTHROPIC_API_KEY"):
        ask(claude)
    monkeypatch.setenv("ANTHROPIC_API_KEY", claude.key)
    assert ask(claude) == "OK"


@pytest.mark.parametrize("base_url", ["127.0.0.1:8080", "ftp://127.0.0.1", "http://", "http://127.0.0.1:port"])
def test_a_base_url_that_is_none_is_refused(base_url):
    with pytest.raises(InputError, match="base URL"):
        connect(ClaudeSettings(base_url=base_url))


def test_passing_trouble_is_retried(claude):
    claude.queue(Failure(529), Failure(429), "At last")
    assert ask(claude) == "At last"


@pytest.mark.parametrize("headers", [{"retry-after": "86400"}, {"retry-after-ms": "1e9"}, {"retry-after": "inf"}])
def test_a_long_wait_is_reported_and_not_slept_through(claude, headers):
    claude.queue(Failure(429, headers=headers))
    with pytest.raises(ModelUnavailableError, match="Try again later"):
        ask(claude)
    assert len(claude.requests) == 1


def test_a_wait_until_a_far_date_is_not_obeyed(claude):
    claude.queue(Failure(429, headers={"retry-after": "Fri, 31 Dec 2100 23:59:59 GMT"}), "Soon")
    assert ask(claude) == "Soon"


def test_the_accounts_spending_limit_is_named(claude):
    claude.respond = lambda request: Failure(429, error_code="enforced_spend_limit_reached")
    with pytest.raises(ModelUnavailableError, match="spending limit"):
        ask(claude)


def test_a_bad_request_does_not_condemn_the_next(claude):
    with pytest.raises(ModelError, match=r"400.*prefill") as raised:
        ask(claude, messages=[*HELLO["messages"], {"role": "assistant", "content": "{"}])
    assert not isinstance(raised.value, ModelUnavailableError)


def test_a_stream_arrives_whole_or_is_explained(claude):
    claude.queue("A reply in several parts", Answer("A reply that breaks off", breaks=True))
    with connect(ClaudeSettings(base_url=claude.url)) as client:
        with client.messages.stream(**HELLO) as stream:
            assert "".join(stream.text_stream) == "A reply in several parts"
        with pytest.raises(ModelError, match="Overloaded"), explained(), client.messages.stream(**HELLO) as stream:
            list(stream.text_stream)
