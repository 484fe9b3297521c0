from nacosctl.cli.call import Call
from nacosctl.cli.settings.table import CONFIRMING, WRITING
from nacosctl.cli.verb import HIDDEN_HELP, Verb
from nacosctl.errors import BadUsage
from nacosctl.flows import rollback as flow
from nacosctl.flows.roll.rolling import Request
from nacosctl.gates.http import HttpGate
from nacosctl.planning.roll_batches import BatchSize


def rollback(call: Call) -> None:
    """Undo the last release, in whatever phase it is, from any machine."""
    settings = call.settings
    if settings.version is not None and settings.to is not None:
        raise BadUsage("Give --version (the release to undo) or --to (the version to return to), not both.")
    checks = [HttpGate(path) for path in settings.check_http]
    undo_roll = Request(
        settings.undo_exec or "", settings.exec_timeout, BatchSize(*settings.batch), gates=checks
    )
    with call.rollout() as rollout:
        flow.rollback(rollout, settings.version, settings.to, settings.min_instances, undo_roll)


VERB = Verb(
    "rollback",
    rollback,
    (
        "version",
        "to",
        "min_instances",
        "undo_exec",
        "exec_timeout",
        "batch",
        "check_http",
        *WRITING,
        *CONFIRMING,
        "instance",
    ),
    [
        "rollback",
        "rollback --version v2    # in a failure hook",
        "rollback --to v1",
        "rollback --undo-exec ./restore.sh",
    ],
    {
        "version": "Only if the last release was this version's; else there is nothing to do.",
        "min_instances": "Healthy standby instances needed. Default: half of what there was.",
        "expect_live": "Refuse unless the release to undo is this version's.",
        "require_confirmed": "Refuse if any consumer would be assumed. Only the flag counts here.",
        "force": "Go on even if the standby is short, retired or another build.",
        "undo_exec": "After a roll: the shell command that puts the old build back on one instance.",
        "check_http": "After a roll, where nothing else tells that an instance has restarted: it answers 2xx.",
        "instance": HIDDEN_HELP,
    },
    flags_only=("min_instances", "require_confirmed"),
)
