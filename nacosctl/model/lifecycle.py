"""Every state of a version, a release and an instance, and every way between them. docs/record.md draws them.

An event that does not apply to a state leaves it as it is, so a repeated command changes nothing.
"""

from dataclasses import dataclass
from typing import Generic, Literal, TypeVar, get_args

S = TypeVar("S")


@dataclass(frozen=True)
class Transition(Generic[S]):
    sources: tuple[S | None, ...]  # None: not in the record yet
    target: S


def after(state: S | None, transitions: tuple[Transition[S], ...]) -> S | None:
    return next((one.target for one in transitions if state in one.sources), state)


# "offline" is a version that is neither released nor replaced. The output calls a newcomer in it "new".
VersionState = Literal["offline", "canary", "live", "standby", "retired", "rejected"]
VersionEvent = Literal["found online", "held back", "tried", "step", "go live", "replace", "reject", "retire"]
SERVING: tuple[VersionState, ...] = ("canary", "live")
_ANY: tuple[VersionState | None, ...] = (None, *get_args(VersionState))

VERSION: dict[VersionEvent, tuple[Transition[VersionState], ...]] = {
    "found online": (Transition((None,), "live"),),
    "held back": (Transition((None, *SERVING), "offline"),),
    # Single instances were put online by hand.
    "tried": (Transition((None, "rejected"), "offline"),),
    "step": (Transition(_ANY, "canary"),),
    "go live": (Transition(_ANY, "live"),),
    "replace": (Transition(_ANY, "standby"),),
    "reject": (Transition(_ANY, "rejected"),),
    "retire": (Transition(("standby",), "retired"),),
}

# A release begins "open". It is "closing" once the old version is offline, and "done" once consumers have confirmed.
Phase = Literal["open", "closing", "done", "rolling-back", "rolled-back", "reversed"]
ReleaseEvent = Literal["old offline", "confirm", "roll back", "new offline"]
UNCONFIRMED: tuple[Phase, ...] = ("open", "closing", "rolling-back")
UNDONE: tuple[Phase, ...] = ("rolling-back", "rolled-back", "reversed")

RELEASE: dict[ReleaseEvent, tuple[Transition[Phase], ...]] = {
    "old offline": (Transition(("open",), "closing"),),
    "confirm": (Transition(("closing",), "done"), Transition(("rolling-back",), "rolled-back")),
    "roll back": (Transition(("open", "closing", "done", "reversed"), "rolling-back"),),
    # By hand, with `offline`.
    "new offline": (Transition(("open",), "rolled-back"), Transition(("closing", "done"), "reversed")),
}

# An instance is "online" or "offline" with its version. nacosctl switches it "in" or "out" singly, and it is "paused"
# with its cluster. Somebody else took a "found-out" one out. A plan may set any of them.
InstanceState = Literal["online", "in", "offline", "out", "paused", "found-out"]
ENABLED: tuple[InstanceState, ...] = ("online", "in")
TAKEN_OUT: tuple[InstanceState, ...] = ("out", "paused", "found-out")
