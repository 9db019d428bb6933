"""Who may call the HTTP server: whoever has the token or, without one, local programs. Never a foreign page."""

import re
from collections.abc import Mapping
from hashlib import sha256
from hmac import compare_digest
from ipaddress import ip_address
from typing import NamedTuple

from cmem.errors import InputError

_SHORTEST_TOKEN = 16
_HOST = re.compile(r"(?:\[([^\]]*)\]|([^:]*))(?::\d*)?")


class Refusal(NamedTuple):
    status: int
    reason: str


def check_exposure(host: str, token: str | None) -> None:
    """Refuse to serve an address that other machines can reach, unless a usable token guards it."""
    if token is None and not _is_loopback(host):
        raise InputError(f"Other machines could reach {host!r}. Set CMEM_TOKEN to serve there, or use 127.0.0.1.")
    if token is not None and not re.fullmatch(rf"[!-~]{{{_SHORTEST_TOKEN},}}", token):
        raise InputError(
            f"The token must be {_SHORTEST_TOKEN} or more ASCII characters, without spaces. Try `openssl rand -hex 32`."
        )


def refusal(path: str, headers: Mapping[str, str], token: str | None) -> Refusal | None:
    """Why a request is turned away, if it is. Header names are in lower case."""
    if _is_from_foreign_page(headers):
        return Refusal(403, "Requests from other sites' pages are refused.")
    if token is None:
        # A page can point its own name at 127.0.0.1 and so pass for the same origin, but it still sends that name.
        named = _HOST.fullmatch(headers.get("host", ""))
        is_local = named and _is_loopback(named[1] or named[2] or "")
        return None if is_local else Refusal(403, "Without a token, call this server as localhost or 127.0.0.1.")
    if path == "/health" or _bears(headers.get("authorization", ""), token):
        return None
    return Refusal(401, "Send the token, as Authorization: Bearer TOKEN.")


def _is_from_foreign_page(headers: Mapping[str, str]) -> bool:
    is_foreign_origin = "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")
    return is_foreign_origin or headers.get("sec-fetch-site", "none") not in ("none", "same-origin")


def _is_loopback(host: str) -> bool:
    """No name is looked up: what a name stands for can change."""
    try:
        return host.lower() == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def _bears(authorization: str, token: str) -> bool:
    scheme, _, given = authorization.partition(" ")
    # Digests are all of one length, so the time taken tells nothing of the token's.
    is_same = compare_digest(sha256(given.encode()).digest(), sha256(token.encode()).digest())
    return is_same and scheme.lower() == "bearer"
