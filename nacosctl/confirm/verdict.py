"""Judging each consumer against one switch. Pure: the caller supplies the evidence and the time."""

from dataclasses import dataclass
from typing import Literal

from nacosctl import words
from nacosctl.confirm.consumers import Consumer, SeenConsumers
from nacosctl.model.evidence import Evidence
from nacosctl.model.registry import Instance
from nacosctl.protocol.digest import ServedLists
from nacosctl.protocol.reports import MORE


@dataclass(frozen=True)
class Policy:
    assume_after: float | None = None
    require_confirmed: bool = False
    timed_wait: bool = False
    no_wait: bool = False
    watchers: tuple[str, ...] = ()


@dataclass(frozen=True)
class Switch:
    instances: list[Instance]  # as they are after it
    mark: int
    served_at: float  # on the monotonic clock
    watched_from: float = 0  # later, if this run took up another's wait

    @property
    def removed(self) -> list[Instance]:
        return [instance for instance in self.instances if not instance.enabled]


@dataclass(frozen=True)
class ConsumerRow:
    consumer: Consumer
    state: Literal["confirmed", "assumed", "pending"]
    reason: str
    seconds: float = 0  # how long it took to come to this state
    remaining: float | None = None  # of its timed wait


def witnesses(switched: list[Instance], serving: list[Instance]) -> set[str]:
    """The instances whose callers matter: those going offline, or else those that serve."""
    return {i.id for i in switched if not i.enabled} or {i.id for i in serving if i.serving}


class Judge:
    def __init__(self, switch: Switch, policy: Policy, seen_consumers: SeenConsumers) -> None:
        self.switch = switch
        self._policy = policy
        self._seen = seen_consumers
        self._lists = ServedLists(instance.dialled for instance in switch.instances)
        self._removed = {instance.dialled for instance in switch.removed}
        self._since: dict[tuple[str, str], float] = {}

    def verdict(self, served: list[Instance], evidence: Evidence, now: float) -> list[ConsumerRow]:
        """`served` must be a list that Nacos served after the switch and that still holds it."""
        self._seen.update(evidence)
        self._lists.add((i.dialled, i.weight) for i in served if i.enabled)
        self._lists.add(
            (i.dialled, i.weight) for i in served if i.enabled and i.healthy
        )  # as r-nacos pushes it
        elapsed = now - self.switch.served_at
        consumers = self._seen.consumers(witnesses(self.switch.instances, served), self._policy.timed_wait)
        return [self._consumer(consumer, elapsed) for consumer in consumers]

    def _consumer(self, consumer: Consumer, elapsed: float) -> ConsumerRow:
        if not consumer.silence:
            if objection := self._objection(consumer):
                self._since.pop((consumer.id, "confirmed"), None)
                return ConsumerRow(consumer, "pending", objection, elapsed)
            watched = min(elapsed, self.switch.served_at + elapsed - self.switch.watched_from)
            return ConsumerRow(
                consumer, "confirmed", "", self._since.setdefault((consumer.id, "confirmed"), watched)
            )
        lag = consumer.lag if self._policy.assume_after is None else self._policy.assume_after
        if self._policy.require_confirmed:
            return ConsumerRow(consumer, "pending", consumer.silence, elapsed)
        if elapsed < lag:
            return ConsumerRow(consumer, "pending", consumer.silence, elapsed, lag - elapsed)
        if consumer.calling:
            return ConsumerRow(consumer, "pending", "it is still calling", elapsed)
        return ConsumerRow(consumer, "assumed", consumer.silence, max(lag, min(elapsed, consumer.lag)))

    def _objection(self, consumer: Consumer) -> str:
        report = consumer.report
        assert report and report.list is not None
        if report.mark < self.switch.mark or not self._lists.match(report.list):
            return "its report vanished" if consumer.vanished else "it has not reported this switch"
        if running := sorted(
            self._removed if MORE in report.busy else self._removed.intersection(report.busy)
        ):
            return f"a call to {words.listed(running, 3)} is running"
        return "it is still calling" if consumer.calling else ""
