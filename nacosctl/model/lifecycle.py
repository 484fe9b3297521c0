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
DECIDED: tuple[VersionState, ...] = (
    "live",
    "standby",
    "retired",
    "rejected",
)  # reaching one ends its preview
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

# A roll is "stopped" by a failure. One that was killed stays "open". Its undo is a roll too.
RollPhase = Literal["open", "stopped", "done"]
RollEvent = Literal["resume", "fail", "finish"]

ROLL: dict[RollEvent, tuple[Transition[RollPhase], ...]] = {
    "resume": (Transition(("stopped",), "open"),),
    "fail": (Transition(("open",), "stopped"),),
    "finish": (Transition(("open",), "done"),),
}

# An instance's way through a roll. The command runs while it is "replacing", and it is online again from "trying" on.
Stage = Literal["waiting", "draining", "replacing", "starting", "checking", "trying", "done", "failed"]
StageEvent = Literal["take offline", "run", "exit 0", "new process", "put online", "pass", "fail", "again"]
IN_BATCH: tuple[Stage, ...] = ("draining", "replacing", "starting", "checking", "trying", "failed")
AWAITING_PROCESS: tuple[Stage, ...] = ("replacing", "starting")

STAGE: dict[StageEvent, tuple[Transition[Stage], ...]] = {
    "take offline": (Transition(("waiting", "failed"), "draining"),),
    "run": (Transition(("draining",), "replacing"),),
    "exit 0": (Transition(("replacing",), "starting"),),
    "new process": (Transition(AWAITING_PROCESS, "checking"),),
    "put online": (Transition(("checking",), "trying"),),
    "pass": (Transition(("trying",), "done"),),
    "fail": (Transition(("replacing", "starting", "checking", "trying", "done"), "failed"),),
    "again": (Transition(("done",), "waiting"),),
}
