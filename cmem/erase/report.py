"""What `forget` takes, or would."""

import msgspec


class Entry(msgspec.Struct, frozen=True):
    """A message or a fact. `id` is the one that citations and recall give it."""

    id: str
    session: str | None
    text: str | None


class ForgetReport(msgspec.Struct, kw_only=True):
    """`counts` are by table. `messages` and `facts` list what goes, unless a whole user does.

    Only a dry run gives their text: a report must not carry forgotten words into a log or a conversation.
    """

    user: str
    dry_run: bool
    counts: dict[str, int] = {}
    messages: list[Entry] = []
    facts: list[Entry] = []
    revived: list[Entry] = []
    """The facts that hold again, because what had outdated them goes."""
    mentions: int = 0
    """How many of the messages that stay still have a forgotten fact's value in them."""
    interrupted: bool = False
    """An earlier erasure was cut short before its bytes left the disk. A real run finishes it."""
