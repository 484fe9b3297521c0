"""A roll in progress: what was asked, how far it has come, and storing that."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from nacosctl.confirm.safety import Safety
from nacosctl.engine.rollout import Rollout
from nacosctl.errors import BadUsage, Refused
from nacosctl.flows.roll.followers import Followers
from nacosctl.gates.gate import Gate
from nacosctl.model.conventions import is_interface, speaks_http
from nacosctl.model.lifecycle import StageEvent
from nacosctl.model.roll import Roll, Slot
from nacosctl.model.survey import Member, Survey
from nacosctl.nacos.parallel import both
from nacosctl.planning import roll_plan
from nacosctl.planning.plan import Plan
from nacosctl.planning.roll_batches import BatchSize
from nacosctl.planning.selection import Selection


@dataclass(frozen=True)
class Request:
    command: str
    exec_timeout: float
    batch: BatchSize = field(default_factory=BatchSize)
    selection: Selection = field(default_factory=Selection)
    undo_command: str | None = None
    gates: Sequence[Gate] = ()
    bake: float = 0
    start_over: bool = False

    @property
    def judges_calls(self) -> bool:
        return any(gate.needs_traffic for gate in self.gates)


def leading_survey(rollout: Rollout) -> Survey:
    """One service holds a roll's progress: the one whose intent the companion follows."""
    surveys = list(rollout.survey(by_version=False).values())
    if len(rollout.units) > 1:
        raise BadUsage("A roll has one command, so it takes one service.", "Name it with --service.")
    lead = max(
        surveys, key=lambda one: (speaks_http(one.service, one.instances), not is_interface(one.service))
    )
    if lead is not surveys[0]:
        raise Refused(
            f"The processes of {surveys[0].service} are rolled as {lead.service}, and their other registrations follow.",
            f"Name that one first: --service {lead.service.group}@@{lead.service.name}",
        )
    for other in surveys[1:] if not rollout.options.force else ():
        roll_plan.refuse_during_a_roll(other)
    return lead


class Rolling:
    """This run's copy is the true one. Every write first checks that no other run has taken the roll over."""

    def __init__(self, rollout: Rollout, request: Request, start: Callable[[Survey], Roll]) -> None:
        self.rollout, self.request, self.run = rollout, request, rollout.runs[0]
        self.followers = Followers(rollout)
        self.restarted: set[str] = set()  # the slots for which this run has run the command
        self.drained: list[Safety] = []  # of each batch
        self.run.apply(lambda survey: roll_plan.take_over(survey, start(survey)))
        assert self.run.plan and self.run.plan.journal.roll
        self.update(self.run.plan.journal.roll)
        self.run.roll_run = self.roll.run

    @property
    def seen(self) -> Survey:
        assert self.run.seen
        return self.run.seen

    def update(self, roll: Roll) -> None:
        self.roll = self.rollout.roll = roll
        self.rollout.progress.rolling(roll)

    def put(self, key: str, slot: Slot) -> None:
        if slot != self.roll.slots[key]:
            self.update(self.roll.with_slots({key: slot}))

    def move(self, keys: Iterable[str], event: StageEvent) -> None:
        self.update(self.roll.moved(keys, event))

    def members(self, slots: Iterable[Slot]) -> list[Member]:
        return self.seen.occupants(slots)

    def running(self, slots: Iterable[Slot]) -> list[Member]:
        """With those that have left this service, and may still be registered in another."""
        departed = {member.id: member for member in self.seen.departed}
        return [
            member for slot in slots if (member := self.seen.member(slot.now.id) or departed.get(slot.now.id))
        ]

    def survey(self) -> Survey:
        survey, _ = both(self.run.survey, self.followers.survey)
        roll_plan.check_still_mine(survey.journal, self.roll)
        return survey

    def apply(self, planner: Callable[[Survey, Roll], Plan]) -> None:
        self.run.apply(lambda survey: planner(survey, self.roll))

    def save(self) -> None:
        self.run.note(lambda journal: roll_plan.store(journal, self.roll))
