from nacosctl.cli.call import Call
from nacosctl.cli.settings import values
from nacosctl.cli.settings.table import SELECTING, WRITING
from nacosctl.cli.verb import Verb
from nacosctl.errors import BadUsage
from nacosctl.flows import switch


def weight(call: Call, text: str) -> None:
    """Set the Nacos weight, from 0 to 10000, and say which consumers ignore it."""
    try:
        value = values.weight(text.strip())
    except ValueError as error:
        raise BadUsage(f"The weight must be {error}, not '{text[:80]}'.") from None
    selection = call.selection()
    with call.rollout(no_wait=True) as rollout:
        switch.weight(rollout, selection, value)


VERB = Verb(
    "weight", weight, (*SELECTING, *WRITING, "no_record"), ["weight --version v2 5"], argument="weight"
)
