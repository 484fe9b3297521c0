from nacosctl.cli.call import Call
from nacosctl.cli.settings.table import REPORTING
from nacosctl.cli.verb import Verb
from nacosctl.flows import retire as flow


def retire(call: Call) -> None:
    """Check that the old version may be powered off: its standby is over, and it has been idle for a minute."""
    with call.rollout(no_wait=True) as rollout:
        flow.retire(rollout, call.settings.version, call.settings.wait)


VERB = Verb(
    "retire",
    retire,
    (
        "version",
        "wait",
        "dry_run",
        "reason",
        "expect_live",
        "timeout",
        "assume_after",
        "watchers",
        *REPORTING,
    ),
    ["retire", "retire --version v1 --wait"],
    {
        "version": "Default: the one that the last release replaced.",
        "timeout": "With --wait: how long to wait beyond the standby. Default: 5m.",
    },
)
