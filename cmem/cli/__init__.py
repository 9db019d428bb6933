"""The `cmem` command. Each subcommand is a module here with a Typer `app`, imported only when it is called."""

import gc
import sys
from importlib import import_module

import typer

from cmem.cli.endings import any_encoding, explained_endings

COMMANDS = {
    "ingest": "ingest",
    "extract": "extract",
    "recall": "recall",
    "facts": "facts",
    "profile": "profile",
    "summaries": "summaries",
    "compact": "compact",
    "export": "export",
    "import": "import_",
    "eval": "eval",
    "draft-suite": "draft_suite",
    "forget": "forget",
    "stats": "stats",
    "doctor": "doctor",
    "chat": "chat",
    "serve": "serve",
    "mcp": "mcp",
}


def build_app(arguments: list[str]) -> typer.Typer:
    """The command that `arguments` name, or all of them, for help and spelling hints."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_cmem)
    for name in arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS:
        command = import_module(f"cmem.cli.{COMMANDS[name]}").app
        # A module with one command is that command; one with several is a group of them.
        app.add_typer(command, name=name if len(command.registered_commands) > 1 else None)
    return app


def main() -> None:
    # Imports and bulk work make many objects and few cycles; at the default rate, collecting is a tenth of the time.
    gc.set_threshold(100_000)
    with explained_endings(), any_encoding():
        build_app(sys.argv[1:])(prog_name="cmem")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"cmem {version('cmem')}")
        raise typer.Exit


def _cmem(
    version: bool = typer.Option(False, "--version", help="Show the version.", callback=_show_version, is_eager=True),
) -> None:
    """Long-term memory for LLM chat applications: dated, cited facts from Chinese and English chat logs."""
