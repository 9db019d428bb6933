"""`cmem draft-suite`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from cmem.cli.options import Db, Json
from cmem.cli.output import counted, show, show_json
from cmem.errors import InputError
from cmem.store import open_store

app = typer.Typer()


@app.command("draft-suite")
def draft_suite(
    output: Annotated[Path, typer.Argument(metavar="FILE", help="The suite to write. It must not exist yet.")],
    users: Annotated[
        list[str] | None, typer.Option("--user", "-u", metavar="NAME", help="Draft from this user. May be repeated.")
    ] = None,
    people: Annotated[int, typer.Option(min=1, help="How many users to draft from, if none is named.")] = 20,
    cases: Annotated[int, typer.Option(min=1, help="The most cases for one user.")] = 10,
    mask: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A name to mask as well. May be repeated.")
    ] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Draft a suite from a store's conversations and feedback, with personal details masked, for you to review."""
    from cmem.eval import drafting

    with closing(open_store(db, create=False)) as store:
        draft = drafting.draft_suite(store, users or (), people=people, cases=cases, also_mask=mask or ())
    try:
        # Never over a draft that someone may have reviewed; and private until they have.
        output.touch(mode=0o600, exist_ok=False)
        output.write_bytes(msgspec.json.Encoder().encode_lines(draft.histories))
    except OSError as error:
        raise InputError(f"Cannot write the draft to {output}: {error.strerror}. Name a new file.") from error

    if as_json:
        show_json(msgspec.structs.asdict(draft) | {"histories": len(draft.histories)})
        return
    histories = counted(len(draft.histories), "history", "histories")
    show(f"Wrote {counted(draft.cases, 'case')} in {histories} to {output}. Masked {counted(draft.masked, 'detail')}.")
    if draft.unlabelled:
        show(f'Under "unlabelled": {counted(draft.unlabelled, "query", "queries")} with no evidence yet.')
    show("Check each case, and read the messages before you share them: masking misses some personal details.")
