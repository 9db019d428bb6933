"""Who is let in. Nothing here opens a socket."""

import socket

import pytest

from cmem.errors import InputError
from cmem.servers.access import check_exposure, refusal
from cmem.servers.http import listen

TOKEN = "0123456789abcdef"


def status(token=None, path="/recall", **headers):
    named = {name.replace("_", "-"): value for name, value in {"host": "127.0.0.1:8765", **headers}.items()}
    refused = refusal(path, named, token)
    return refused.status if refused else 200


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "0", "192.0.2.1", "localhost.example.com"])
def test_an_address_that_others_could_reach_needs_a_token(host, monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("It was about to listen."))
    with pytest.raises(InputError, match="CMEM_TOKEN"):
        listen(host, 0, None)
    check_exposure(host, TOKEN)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "::1"])
def test_loopback_needs_none(host):
    check_exposure(host, None)
    assert status(host=f"[{host}]:8765" if ":" in host else host) == 200


@pytest.mark.parametrize("token", ["", "short", " " * 20, "密" * 20])
def test_a_weak_token_is_refused(token):
    with pytest.raises(InputError, match="16 or more"):
        check_exposure("127.0.0.1", token)


@pytest.mark.parametrize("host", ["example.com", "127.0.0.1.example.com", "localhost:1@example.com", "", "[::1", "[]"])
def test_without_a_token_only_a_loopback_name_is_answered(host):
    assert status(host=host, origin=f"http://{host}", sec_fetch_site="same-origin") == 403
    assert status(TOKEN, host=host, authorization=f"Bearer {TOKEN}") == 200


@pytest.mark.parametrize("token", [None, TOKEN])
@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://example.com"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:3000"},
        {"sec_fetch_site": "cross-site"},
        {"sec_fetch_site": "same-site"},
    ],
)
def test_a_foreign_page_is_refused_even_with_the_token(token, headers):
    assert status(token, authorization=f"Bearer {TOKEN}", **headers) == 403


def test_the_address_bar_is_no_foreign_page():
    assert status(sec_fetch_site="none") == 200


@pytest.mark.parametrize("given", ["", "Bearer", TOKEN, f"Basic {TOKEN}", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN}é"])
def test_only_the_whole_token_will_do(given):
    assert status(TOKEN, authorization=given) == 401
    assert status(TOKEN, "/health", authorization=given) == 200
