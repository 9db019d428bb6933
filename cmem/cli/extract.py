"""`cmem extract`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from msgspec.structs import replace

from cmem import Memory
from cmem.cli import options
from cmem.cli.output import PARTLY_FAILED, counted, progress_bar, show, show_json, warn
from cmem.errors import InputError
from cmem.settings import Extractor

if TYPE_CHECKING:
    from cmem.claude.report import Report, Usage

app = typer.Typer()

_FAILURES_SHOWN = 20


def _of_the_model(name: str, description: str, metavar: str | None = None, **limits: Any) -> Any:
    return typer.Option(name, help=description, metavar=metavar, rich_help_panel="The model", **limits)


@app.command("extract")
def extract(
    user: options.AnyUser = None,
    extractor: Annotated[
        Extractor | None,
        typer.Option(
            help="local sends nothing anywhere; claude asks the model; hybrid asks it what rules cannot read."
        ),
    ] = None,
    fields: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own fields, in TOML or JSON Schema.")
    ] = None,
    again: Annotated[bool, typer.Option("--again", help="Also reread what has been read, as for new fields.")] = False,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Spread the work over a Dask cluster.")] = None,
    model_summaries: Annotated[bool, _of_the_model("--model-summaries", "Have it write the summaries.")] = False,
    batch: Annotated[bool, _of_the_model("--batch", "Use Message Batches: half the price, within a day.")] = False,
    model: Annotated[str | None, _of_the_model("--model", "Else claude-haiku-5-5.", "NAME")] = None,
    base_url: Annotated[str | None, _of_the_model("--base-url", "A server of your own.", "URL")] = None,
    max_cost: Annotated[float | None, _of_the_model("--max-cost", "This run's cap. Else 5.", "DOLLARS", min=0)] = None,
    prices: Annotated[
        tuple[float, float] | None,
        _of_the_model("--prices", "Dollars a million tokens, for a model that cmem does not list.", "INPUT OUTPUT"),
    ] = None,
    dry_run: options.DryRun = False,
    db: options.Db = None,
    settings: options.SettingsFile = None,
    as_json: options.Json = False,
) -> None:
    """Turn pending sessions into facts, summaries, profiles and vectors."""
    input_price, output_price = prices or (None, None)
    for_model = _given(
        model=model, base_url=base_url, max_cost=max_cost, input_price=input_price, output_price=output_price
    )
    loaded = options.load_settings(settings)
    chosen = replace(
        loaded, claude=replace(loaded.claude, **for_model), **_given(extractor=extractor, fields=fields and str(fields))
    )
    if for_model and chosen.extractor == "local" and not model_summaries:
        raise InputError("The model is not in use. Add --extractor claude, --extractor hybrid or --model-summaries.")
    with Memory(db, settings=chosen, create=False) as memory:
        report, status = run_extraction(
            memory,
            as_json=as_json,
            user=user,
            again=again,
            model_summaries=model_summaries,
            batch=batch,
            cluster=cluster,
            dry_run=dry_run,
        )
    if as_json:
        show_json(report)
    raise typer.Exit(status)


def run_extraction(memory: Memory, as_json: bool = False, **choices: Any) -> tuple["Report", int]:
    """Extract with a progress bar and, unless the caller prints JSON, a closing count. Also gives the exit status."""
    if choices.get("batch") and not choices.get("dry_run"):
        warn("A batch can take up to a day. You may stop with Ctrl-C: the same command takes up where it left off.")
    with progress_bar("Extracting") as progress:
        report = memory.extract(**choices, progress=progress)
    if not as_json:
        show(_closing_count(report))
        if report.usage:
            show(_bill(report.usage, report.dry_run))
    for failure in report.failures[:_FAILURES_SHOWN]:
        warn(f"Not done: {failure}")
    if unshown := len(report.failures[_FAILURES_SHOWN:]):
        warn(f"And {unshown:,} more, which --json lists.")
    return report, PARTLY_FAILED if report.failures else 0


def _given(**values: object) -> dict[str, object]:
    return {name: value for name, value in values.items() if value is not None}


def _closing_count(report: "Report") -> str:
    if not (report.messages or report.summaries or report.facts):
        is_left = report.failures or (report.usage and report.usage.requests)
        return "No new message was read." if is_left else "Nothing is pending."
    amount = f"{counted(report.messages, 'message')} in {counted(report.sessions, 'session')}"
    if report.dry_run:
        return f"Would read {amount}."
    rejected = f" Rejected {counted(report.rejected, 'candidate')}: see `cmem stats`." if report.rejected else ""
    summaries = counted(report.summaries, "summary", "summaries")
    return f"Read {amount}: {counted(report.facts, 'new fact')}, {summaries}.{rejected}"


def _bill(usage: "Usage", is_estimate: bool) -> str:
    about = "about " if is_estimate else ""
    cached = f" Already paid for: {counted(usage.cached, 'reply', 'replies')}." if usage.cached else ""
    return (
        f"{usage.model}: {counted(usage.requests, 'request')}, {about}{usage.input_tokens:,} tokens in "
        f"and {usage.output_tokens:,} out, {about}${usage.cost:,.4f}.{cached}"
    )
