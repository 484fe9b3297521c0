from nacosctl.cli.call import Call
from nacosctl.cli.settings.table import CONFIRMING, SELECTING, WRITING
from nacosctl.cli.verb import Verb
from nacosctl.flows import switch


def online(call: Call) -> None:
    """Put a version or single instances online, and wait until consumers have them."""
    selection = call.selection()
    with call.rollout(warm_up=call.settings.warm_up) as rollout:
        switch.online(rollout, selection, call.release_settings())


VERB = Verb(
    "online",
    online,
    (*SELECTING, "warm_up", *WRITING, *CONFIRMING, "no_record"),
    ["online --version v2", "online --instance 10.0.0.5:8080"],
)
