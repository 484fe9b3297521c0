from nacosctl.cli.call import Call
from nacosctl.cli.settings.gates import GATES, gates_of
from nacosctl.cli.settings.table import CONFIRMING, SELECTING, WRITING
from nacosctl.cli.verb import Verb
from nacosctl.errors import BadUsage
from nacosctl.flows.roll import flow
from nacosctl.flows.roll.rolling import Request
from nacosctl.planning.roll_batches import BatchSize
from nacosctl.planning.selection import Selection


def roll(call: Call) -> None:
    """Replace the instances in place, a batch at a time, with no failed call.

    Each batch goes offline and drains. Then --exec runs once for each instance, with NACOSCTL_IP, NACOSCTL_PORT
    and NACOSCTL_ADDRESS set. Once a new process has registered and the gates pass, it goes online.
    After a failure or an interruption, the same command goes on from any machine.
    """
    settings = call.settings
    if settings.exec is None and settings.undo_exec is not None:
        raise BadUsage(
            "--undo-exec needs --exec.", "To undo the last roll:", ["rollback", "--undo-exec", "COMMAND"]
        )
    if settings.exec is None:
        raise BadUsage(
            "Say how to replace one instance, with --exec COMMAND.", "For an example:", ["roll", "--help"]
        )
    request = Request(
        settings.exec,
        settings.exec_timeout,
        BatchSize(*settings.batch),
        Selection(settings.version, settings.instance, settings.cluster),
        settings.undo_exec,
        gates_of(settings),
        settings.bake,
        settings.start_over,
    )
    with call.rollout(warm_up=settings.warm_up) as rollout:
        flow.roll(rollout, request)


VERB = Verb(
    "roll",
    roll,
    (
        *("exec", "undo_exec", "exec_timeout", "batch", "start_over", "bake", "warm_up"),
        *GATES,
        *SELECTING,
        *(name for name in (*WRITING, *CONFIRMING) if name not in ("expect_live", "no_wait")),
    ),
    [
        """roll --exec 'ssh "$NACOSCTL_IP" sudo /srv/orders/update.sh' --batch 25%""",
        "roll --exec ./update.sh --undo-exec ./restore.sh --check-http /actuator/health --bake 2m",
    ],
    {
        "bake": "How long to watch the first batch.",
        "version": "Only the instances with this label.",
        "instance": "Only this instance. Repeatable.",
        "timeout": "Give up any one wait after this. Default: 5m, plus --assume-after.",
        "force": "Go on even if nothing serves meanwhile, or an earlier run's command may still be at work.",
    },
    flags_only=("version",),
)
