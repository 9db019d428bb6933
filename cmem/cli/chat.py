"""`cmem chat`."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from cmem.cli import options
from cmem.cli.background import finish_background
from cmem.cli.output import PARTLY_FAILED, counted, printable, show, show_json, warn
from cmem.errors import CmemError
from cmem.memory.chatting import DEFAULT_BUDGET
from cmem.records import DEFAULT_USER

if TYPE_CHECKING:
    from cmem import Memory
    from cmem.chat.prompt import Prompt
    from cmem.chat.replying import Answer

app = typer.Typer()

_SIGNALS_SHOWN = 3


@app.command("chat")
def chat(
    user: options.User = DEFAULT_USER,
    system: Annotated[str, typer.Option(metavar="TEXT", help="The system prompt.")] = "",
    session: Annotated[str | None, typer.Option(metavar="NAME", help="Start or resume this conversation.")] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="Else the model of the settings.")] = None,
    budget: Annotated[int, typer.Option(min=1, help="The most tokens to send.")] = DEFAULT_BUDGET,
    max_tokens: Annotated[int, typer.Option(min=1, help="The most tokens of a reply.")] = 8192,
    explain: Annotated[bool, typer.Option("--explain", help="Show what was injected, and why.")] = False,
    db: options.Db = None,
    settings: options.SettingsFile = None,
    as_json: options.Json = False,
) -> None:
    """Talk to Claude with memory, one message a line. End with Ctrl-D or /quit."""
    from cmem.chat.replying import stream_answer
    from cmem.claude.client import connect

    claude, status = options.load_settings(settings).claude, 0
    with connect(claude) as client, options.open_memory(db, settings, create=True) as memory:
        for message in _messages():
            try:
                prompt = memory.prepare(message, user, system=system, session=session, budget=budget, explain=explain)
                for line in (*prompt.warnings, *(_explanation(prompt) if explain else ())):
                    warn(line)
                answer = stream_answer(client, model or claude.model, max_tokens, prompt, _skip if as_json else _type)
                _record(memory, prompt, answer, as_json)
            except (CmemError, KeyboardInterrupt) as error:
                warn(f"\nNot recorded: {str(error) or 'interrupted.'}")
                status = PARTLY_FAILED
        status = finish_background(memory) or status
    raise typer.Exit(status)


def _messages() -> Iterator[str]:
    if is_typed := sys.stdin.isatty() and sys.stdout.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401  It gives `input` its line editing.
    with suppress(EOFError, KeyboardInterrupt):
        while (line := _line("> " if is_typed else "")) != "/quit":
            if line:
                yield line


def _line(prompt: str) -> str:
    try:
        return input(prompt).strip()
    except UnicodeDecodeError as error:
        raise CmemError(f"Standard input is not {error.encoding} text.") from None


def _type(piece: str) -> None:
    print(printable(piece), end="", flush=True)


def _skip(piece: str) -> None:
    """JSON is printed whole, at the end."""


def _record(memory: "Memory", prompt: "Prompt", answer: "Answer", as_json: bool) -> None:
    if not as_json:
        show()
    if answer.cut_short_by:
        warn(f"The reply was cut short: {answer.cut_short_by}.")
    cited = [item.id for item in memory.record(prompt, answer.text)]
    if as_json:
        show_json({"message": prompt.message, "reply": answer.text, "cited": cited, "recall": prompt.recall})


def _explanation(prompt: "Prompt") -> Iterator[str]:
    yield f"Sending about {counted(prompt.tokens, 'token')}, with {counted(len(prompt.messages) - 1, 'earlier turn')}."
    if not (prompt.recall and prompt.recall.context):
        yield "No memories were injected."
        return
    yield prompt.recall.context
    for number, item in enumerate(prompt.recall.items, 1):
        strongest = sorted((item.signals or {}).items(), key=lambda signal: -signal[1])[:_SIGNALS_SHOWN]
        yield f"[{number}] scored {item.score:.2f}: " + ", ".join(f"{name} {share:+.2f}" for name, share in strongest)
