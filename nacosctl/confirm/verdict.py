"""Judging each consumer against one switch. Pure: the caller supplies the evidence and the time."""

from dataclasses import dataclass, replace
from typing import Literal

from nacosctl import words
from nacosctl.confirm.consumers import Consumer, SeenConsumers
from nacosctl.model.evidence import Evidence
from nacosctl.model.registry import Instance
from nacosctl.protocol.digest import ServedLists
from nacosctl.protocol.names import PROCESS_ID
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
    state: Literal["confirmed", "watching", "assumed", "pending"]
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
        # By caller and provider: the quiet time last reported, and when that was first read.
        self._quiet: dict[tuple[str, str], tuple[int, float]] = {}

    def verdict(self, served: list[Instance], evidence: Evidence, now: float) -> list[ConsumerRow]:
        """`served` must be a list that Nacos served after the switch and that still holds it."""
        self._seen.update(evidence)
        self._lists.add((i.dialled, i.weight) for i in served if i.enabled)
        self._lists.add(
            (i.dialled, i.weight) for i in served if i.enabled and i.healthy
        )  # as r-nacos pushes it
        elapsed = now - self.switch.served_at
        consumers = self._seen.consumers(
            witnesses(self.switch.instances, served), self._policy.timed_wait, self._policy.watchers
        )
        return [self._consumer(consumer, elapsed) for consumer in consumers]

    def _consumer(self, consumer: Consumer, elapsed: float) -> ConsumerRow:
        if not consumer.silence:
            if objection := self._objection(consumer):
                self._since.pop((consumer.id, "confirmed"), None)
                return ConsumerRow(consumer, "pending", objection, elapsed)
            watched = min(elapsed, self.switch.served_at + elapsed - self.switch.watched_from)
            return ConsumerRow(
                consumer,
                consumer.at_a_switch,
                "",
                self._since.setdefault((consumer.id, "confirmed"), watched),
            )
        lag = consumer.lag if self._policy.assume_after is None else self._policy.assume_after
        if head_start := self._head_start(consumer, elapsed):
            lag = max(0, lag - head_start)
            consumer = replace(consumer, lag=max(0, consumer.lag - head_start))
        if self._policy.require_confirmed:
            return ConsumerRow(consumer, "pending", consumer.silence, elapsed)
        if elapsed < lag:
            return ConsumerRow(consumer, "pending", consumer.silence, elapsed, lag - elapsed)
        if consumer.calling:
            return ConsumerRow(consumer, "pending", "it is still calling", elapsed)
        return ConsumerRow(consumer, "assumed", consumer.silence, max(lag, min(elapsed, consumer.lag)))

    def _head_start(self, consumer: Consumer, elapsed: float) -> float:
        """How long before the switch a companion that has lost its report made its last call."""
        if consumer.report or not PROCESS_ID.fullmatch(consumer.id):
            return 0
        starts = []
        for provider, seconds in self._seen.quiet(consumer.id, self.switch.mark).items():
            key = consumer.id, provider
            if key not in self._quiet or self._quiet[key][0] != seconds:
                self._quiet[key] = seconds, elapsed
            starts.append(seconds - self._quiet[key][1])
        return max(0, min(starts, default=0))

    def _objection(self, consumer: Consumer) -> str:
        report = consumer.report
        if not report or report.list is None:  # a watcher that the team has named
            return ""
        if report.mark < self.switch.mark or not self._lists.match(report.list):
            return "its report vanished" if consumer.vanished else "it has not reported this switch"
        if running := sorted(
            self._removed if MORE in report.busy else self._removed.intersection(report.busy)
        ):
            age = max(report.ages.get(address, 0) for address in running)
            since = f", for over {words.duration(age)}" if age > 0 else ""
            return f"a call to {words.listed(running, 3)} is running{since}"
        return "it is still calling" if consumer.calling else ""
