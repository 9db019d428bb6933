"""What `doctor` finds."""

from typing import Literal

import msgspec

Check = Literal["storage", "permissions", "encoder", "citations", "duplicates", "erasures", "vectors", "conclusions"]


class Problem(msgspec.Struct, kw_only=True):
    """One kind of fault, of one `user` or of the store. `ids` name records, and never quote them.

    `remedy` says what to do about one that a repair cannot mend.
    """

    check: Check
    user: str | None = None
    what: str
    ids: list[str] = []
    remedy: str | None = None
    repaired: bool = False


class DoctorReport(msgspec.Struct, kw_only=True):
    """How much was checked, and what was wrong. `encoders` tells whether each model is on disk."""

    location: str
    healthy: bool = True
    """Whether no problem is left."""
    users: int = 0
    records: int = 0
    citations: int = 0
    pending: int = 0
    encoders: dict[str, bool] = {}
    problems: list[Problem] = []
