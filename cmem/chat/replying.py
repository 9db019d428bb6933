"""Having the model answer a prompt."""

from collections.abc import Callable
from typing import NamedTuple, cast

import anthropic

from cmem.chat.prompt import Prompt
from cmem.claude.client import explained


class Answer(NamedTuple):
    """`cut_short_by` is the API's reason for stopping, if the model did not finish."""

    text: str
    cut_short_by: str | None


def stream_answer(
    client: anthropic.Anthropic, model: str, max_tokens: int, prompt: Prompt, show: Callable[[str], None]
) -> Answer:
    """Passes each piece of text to `show` as it arrives. Raises `ModelError` if the request fails."""
    messages = cast(list[anthropic.types.MessageParam], prompt.messages)
    pieces = []
    with (
        explained(),
        client.messages.stream(model=model, max_tokens=max_tokens, system=prompt.system, messages=messages) as stream,
    ):
        for piece in stream.text_stream:
            pieces.append(piece)
            show(piece)
        reason = stream.get_final_message().stop_reason
    return Answer("".join(pieces), None if reason == "end_turn" else reason or "a broken connection")
