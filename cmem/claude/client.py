"""Reaching the model, and saying plainly why that failed."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager

import anthropic
import httpx2

from cmem.errors import CmemError, InputError
from cmem.settings import ClaudeSettings

_LONGEST_WAIT_SECONDS = 60
_WAIT_HEADERS = {"retry-after-ms": 0.001, "retry-after": 1.0}
_REMEDIES = {
    401: "Check ANTHROPIC_API_KEY.",
    402: "Check the account's billing.",
    403: "The key is not allowed to do this.",
    404: "Check the model's name and the base URL.",
    429: "Try again later, or lower `concurrency` in the settings.",
}


class ModelError(CmemError):
    """A request to the model failed."""


class ModelUnavailableError(ModelError):
    """A request failed for a reason that the next one would meet too, such as a bad key or a server that is down."""


class ForeignServerError(ModelUnavailableError):
    """Something answered, but not as the API does. The SDK passes on whatever comes with a 200."""

    def __init__(self) -> None:
        super().__init__("The server does not speak Anthropic's Messages API. Check the base URL.")


def connect(settings: ClaudeSettings) -> anthropic.Anthropic:
    """A client that never waits more than a minute to retry. A server of your own needs no key. Close it when done."""
    base_url = base_url_of(settings)
    has_key = os.environ.get("ANTHROPIC_API_KEY") or os.environ.get("ANTHROPIC_AUTH_TOKEN")
    with explained():
        client = anthropic.Anthropic(
            # Given no key at all, the SDK would send that server the credentials of a profile on disk.
            api_key="none" if base_url and not has_key else None,
            base_url=base_url,
            http_client=anthropic.DefaultHttpxClient(event_hooks={"response": [_bound_wait]}),
        )
    if not (client.api_key or client.auth_token or client.credentials):
        client.close()
        raise InputError("The model needs a key: set ANTHROPIC_API_KEY, or give the base URL of a server of your own.")
    return client


def base_url_of(settings: ClaudeSettings) -> str | None:
    """The server that stands in for Anthropic's, if one is named."""
    base_url = settings.base_url or os.environ.get("ANTHROPIC_BASE_URL") or None
    try:
        is_usable = base_url is None or ((url := httpx2.URL(base_url)).scheme in ("http", "https") and url.host)
    except httpx2.InvalidURL:
        is_usable = False
    if not is_usable:
        raise InputError("The base URL must look like http://127.0.0.1:8080, without /v1.")
    return base_url


@contextmanager
def explained() -> Iterator[None]:
    """Turns the SDK's errors, including those in the middle of a stream, into `ModelError`."""
    try:
        yield
    except anthropic.APIStatusError as error:
        raise _refusal(error) from error
    except (anthropic.APIConnectionError, httpx2.TransportError) as error:
        problem = error.__cause__ or error
        raise ModelUnavailableError(f"Cannot reach the model: {problem}. Check the network and base URL.") from error
    except json.JSONDecodeError as error:
        raise ForeignServerError from error
    except anthropic.AnthropicError as error:
        raise ModelUnavailableError(f"Cannot use the model: {error}") from error


def _refusal(error: anthropic.APIStatusError) -> ModelError:
    said = f"The model's server answered {error.status_code}: {str(error.api_message or error.message)[:300]}"
    if isinstance(error, anthropic.EnforcedSpendLimitReachedError):
        return ModelUnavailableError(f"{said} (The account has reached its spending limit.)")
    if remedy := _REMEDIES.get(error.status_code):
        return ModelUnavailableError(f"{said} ({remedy})")
    return ModelError(said)


def _bound_wait(response: httpx2.Response) -> None:
    """The SDK sleeps for as long as a server asks, even days. Past a minute it is better to stop and say so."""
    for header, unit in _WAIT_HEADERS.items():
        try:
            if float(response.headers.get(header, 0)) * unit > _LONGEST_WAIT_SECONDS:
                response.headers["x-should-retry"] = "false"
        except ValueError:  # A date: the SDK's own backoff will do.
            del response.headers[header]
