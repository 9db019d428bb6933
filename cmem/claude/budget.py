"""What requests cost, and a cap that holds however many are under way."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from typing import NamedTuple

import anthropic
import msgspec

from cmem.claude.client import ModelUnavailableError, base_url_of
from cmem.claude.prompts import Request
from cmem.claude.report import Usage
from cmem.errors import InputError
from cmem.settings import ClaudeSettings

BATCH_RATE = 0.5

_CACHE_WRITE_RATE, _CACHE_READ_RATE = 1.25, 0.1
_BYTES_A_TOKEN = 3
_TYPICAL_THINKING_TOKENS = 300


class Prices(NamedTuple):
    """Dollars a million tokens."""

    input: float
    output: float

    def of(self, input_tokens: float, output_tokens: float) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


_LISTED = {"claude-haiku-5-5": Prices(0.10, 0.50), "claude-sonnet-5-6": Prices(2.0, 10.0)}


def prices_of(settings: ClaudeSettings) -> Prices:
    """The prices given, else those listed. Another maker's model on a server of your own is free."""
    is_own = base_url_of(settings) and "claude" not in settings.model.lower()
    usual = Prices(0, 0) if is_own else _LISTED.get(settings.model, (None, None))
    input_price = usual[0] if settings.input_price is None else settings.input_price
    output_price = usual[1] if settings.output_price is None else settings.output_price
    if input_price is None or output_price is None:
        raise InputError(
            f"The spending cap needs the prices of {settings.model}, in dollars a million tokens. "
            "Give --prices INPUT OUTPUT, or `input_price` and `output_price` in the settings."
        )
    if not (0 <= input_price < inf and 0 <= output_price < inf):
        raise InputError("A price must be a number of dollars, zero or more.")
    return Prices(input_price, output_price)


class Budget:
    """One run's spending. A request goes out only if the most that it could cost still fits under the cap."""

    def __init__(self, settings: ClaudeSettings) -> None:
        self.usage = Usage(settings.model)
        self._prices, self._cap = prices_of(settings), settings.max_cost
        self._reserved: list[float] = []
        self._changed = threading.Condition()

    def most_cost(self, request: Request) -> float:
        """No token is shorter than a byte."""
        return self._prices.of(len(msgspec.json.encode(request)) * _CACHE_WRITE_RATE, request["max_tokens"])

    def allows(self, amount: float) -> bool:
        return self.usage.cost + sum(self._reserved) + amount <= self._cap

    def exhausted(self) -> ModelUnavailableError:
        return ModelUnavailableError(
            f"The next request could pass the spending cap of ${self._cap:g}. Run again to go on, or raise --max-cost."
        )

    @contextmanager
    def reserving(self, request: Request) -> Iterator[None]:
        """Wait for room, which others free as they turn out to cost less. Charge for the request inside."""
        amount = self.most_cost(request)
        with self._changed:
            self._changed.wait_for(lambda: self.allows(amount) or not self._reserved)
            if not self.allows(amount):
                raise self.exhausted()
            self._reserved.append(amount)
        try:
            yield
        finally:
            with self._changed:
                self._reserved.remove(amount)
                self._changed.notify_all()

    def charge(self, used: anthropic.types.Usage, rate: float = 1) -> tuple[int, int]:
        """Count a reply, usable or not. Returns its input and output tokens."""
        plain, written, read = used.input_tokens, used.cache_creation_input_tokens, used.cache_read_input_tokens
        plain, written, read, output = plain or 0, written or 0, read or 0, used.output_tokens or 0
        billed = plain + written * _CACHE_WRITE_RATE + read * _CACHE_READ_RATE
        self._add(plain + written + read, output, self._prices.of(billed, output) * rate)
        return plain + written + read, output

    def guess(self, request: Request, rate: float) -> None:
        """Count a request that is not sent, supposing that the reply is half as long as the chat."""
        input_tokens = len(msgspec.json.encode(request)) // _BYTES_A_TOKEN
        chat_tokens = len(msgspec.json.encode(request["messages"])) // _BYTES_A_TOKEN
        output_tokens = _TYPICAL_THINKING_TOKENS + chat_tokens // 2
        self._add(input_tokens, output_tokens, self._prices.of(input_tokens, output_tokens) * rate)

    def _add(self, input_tokens: int, output_tokens: int, cost: float) -> None:
        with self._changed:
            self.usage.requests += 1
            self.usage.input_tokens += input_tokens
            self.usage.output_tokens += output_tokens
            self.usage.cost += cost
