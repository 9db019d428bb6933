"""What an extraction did, and what it cost."""

import msgspec

from cmem.extract.pipeline import ExtractReport


class Usage(msgspec.Struct):
    """The model's part. `cached` counts earlier runs' replies that were used again, and `cost` is in dollars."""

    model: str
    requests: int = 0
    cached: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0


class Report(ExtractReport):
    """`usage` is null unless the model was asked for. In a `dry_run` it is an estimate, and the rest is what waits."""

    usage: Usage | None = None
    dry_run: bool = False

    def after(self, local: ExtractReport, *, rules_ran: bool) -> "Report":
        """The model's report, joined with that of the local pass that went over the same sessions first."""
        read = local if rules_ran and local.messages > self.messages else self
        return Report(
            users=max(read.users, self.users),
            sessions=read.sessions,
            messages=read.messages,
            facts=local.facts + self.facts,
            summaries=max(local.summaries, self.summaries),
            rejected=local.rejected + self.rejected,
            failures=list(dict.fromkeys(local.failures + self.failures)),
            usage=self.usage,
        )
