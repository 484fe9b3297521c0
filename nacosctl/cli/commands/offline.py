from nacosctl.cli.call import Call
from nacosctl.cli.settings.table import CONFIRMING, SELECTING, WRITING
from nacosctl.cli.verb import Verb
from nacosctl.flows import switch


def offline(call: Call) -> None:
    """Take a version or single instances offline, and return when they are safe to stop."""
    selection = call.selection()
    with call.rollout() as rollout:
        switch.offline(rollout, selection, call.release_settings())


VERB = Verb(
    "offline",
    offline,
    (*SELECTING, *WRITING, *CONFIRMING, "standby", "no_record"),
    ["offline --version v1", "offline --instance 10.0.0.5:8080 --reason patching"],
)
