"""A roll in progress: what was asked, how far it has come, and storing that."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from nacosctl.confirm.safety import Safety
from nacosctl.engine.rollout import Rollout
from nacosctl.errors import Refused
from nacosctl.gates.gate import Gate
from nacosctl.model.lifecycle import StageEvent
from nacosctl.model.roll import Roll, Slot
from nacosctl.model.survey import Member, Survey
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


def only_survey(rollout: Rollout) -> Survey:
    surveys = rollout.survey(by_version=False)
    if len(surveys) > 1:
        raise Refused(
            f"{rollout.runs[0].service} is a Dubbo application with {len(surveys)} registrations, and roll switches one.",
            "Use promote, or offline and online with --instance.",
        )
    return surveys[rollout.runs[0]]


class Rolling:
    """This run's copy is the true one. Every write first checks that no other run has taken the roll over."""

    def __init__(self, rollout: Rollout, request: Request, start: Callable[[Survey], Roll]) -> None:
        self.rollout, self.request, self.run = rollout, request, rollout.runs[0]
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
        return [member for slot in slots if (member := self.seen.member(slot.now.id))]

    def survey(self) -> Survey:
        survey = self.run.survey()
        roll_plan.check_still_mine(survey.journal, self.roll)
        return survey

    def apply(self, planner: Callable[[Survey, Roll], Plan]) -> None:
        self.run.apply(lambda survey: planner(survey, self.roll))

    def save(self) -> None:
        self.run.note(lambda journal: roll_plan.store(journal, self.roll))
