"""How a command is to be run, whatever it does."""

import secrets
from dataclasses import dataclass, field

from nacosctl.confirm.verdict import Policy
from nacosctl.engine.origin import Origin
from nacosctl.model.journal import Entry


@dataclass(frozen=True)
class Options:
    command: str  # for the history
    origin: Origin
    timeout: float
    again: tuple[str, ...] = ()  # the arguments that repeat it, unless they may hold a secret
    policy: Policy = field(default_factory=Policy)
    reason: str = ""
    force: bool = False
    dry_run: bool = False
    no_record: bool = False
    expect_live: str | None = None
    switch_expiry: float = 60.0
    warm_up: float = 0  # for each instance that it puts online, unless it is undoing

    def entry(self, now: int) -> Entry:
        """A new run's line in the history."""
        origin = self.origin
        return Entry(
            secrets.token_hex(4),
            now,
            self.command[:300],
            user=origin.user,
            reason=self.reason,
            url=origin.url,
            commit=origin.commit,
        )
