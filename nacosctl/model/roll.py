"""A roll's progress, as the journal holds it. docs/record.md describes the format."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from nacosctl.model import lifecycle
from nacosctl.model.lifecycle import RollEvent, RollPhase, Stage, StageEvent
from nacosctl.model.registry import Instance, address_of, cluster_of
from nacosctl.protocol.codec import NOTHING, Unknown


@dataclass(frozen=True)
class Process:
    """What ran at an address, and what may tell it from the next process there."""

    id: str  # of its instance
    version: str = ""
    build: str = ""
    reporters: list[str] = field(default_factory=list)  # its companions' process ids
    connection: str = ""
    seen_gone: bool = False
    unknown: Unknown = NOTHING

    @property
    def instance(self) -> Instance:
        return Instance(*address_of(self.id), cluster_of(self.id))

    @property
    def code(self) -> tuple[str, str]:
        return self.version, self.build


@dataclass(frozen=True)
class Slot:
    """One instance's place in the service. Its replacement may have another address."""

    original: Process  # what an undo goes back to
    old: Process  # what the command replaces
    new: Process | None = None
    stage: Stage = "waiting"
    weight: float = 1.0
    registered_offline: bool | None = None
    touched: bool = False  # a command has been started for it
    since: int = 0  # when its last command began, or ended
    doubted: bool = False  # another command or pipeline replaced it, perhaps with another build
    fault: str = ""
    unknown: Unknown = NOTHING

    @property
    def now(self) -> Process:
        return self.new or self.old

    @property
    def address(self) -> str:
        return self.now.instance.address

    def after(self, event: StageEvent) -> "Slot":
        return replace(self, stage=lifecycle.after(self.stage, lifecycle.STAGE[event]) or self.stage)

    def failed(self, fault: str) -> "Slot":
        return replace(self.after("fail"), fault=fault[:300])


@dataclass(frozen=True)
class Roll:
    phase: RollPhase
    started: int
    run: str  # the one run that may move it on
    slots: dict[str, Slot]  # by a number that stays while addresses change
    undo: bool = False
    pipeline: str = ""
    command: str = ""  # a hash, since a command may hold a secret
    selection: str = ""
    others: list[str] = field(default_factory=list)  # instances that were there before the batch's commands
    baked: bool = False
    counts_calls: bool = False
    expecting_until: int = 0  # a replacement may register until then
    unknown: Unknown = NOTHING

    def at(self, *stages: Stage) -> dict[str, Slot]:
        return {key: slot for key, slot in self.slots.items() if slot.stage in stages}

    @property
    def batch(self) -> dict[str, Slot]:
        return self.at(*lifecycle.IN_BATCH)

    def ids(self) -> list[str]:
        return [one.id for slot in self.slots.values() for one in (slot.original, slot.old, slot.now)]

    def after(self, event: RollEvent) -> "Roll":
        return replace(self, phase=lifecycle.after(self.phase, lifecycle.ROLL[event]) or self.phase)

    def with_slots(self, slots: dict[str, Slot]) -> "Roll":
        return replace(self, slots=self.slots | slots)

    def moved(self, keys: Iterable[str], event: StageEvent) -> "Roll":
        return self.with_slots({key: self.slots[key].after(event) for key in keys})
