"""What is true: the processes of one service, their consumers, and what Nacos holds. No code of nacosctl decides here."""

import bisect
import itertools
import math
from dataclasses import dataclass, field, replace

from nacosctl.model.registry import Instance
from tests.simulation.scheduler import EPOCH, Scheduler

IP = "127.0.0.1"
KEPT_FOR = 60  # Nacos hands a switch to the next process at its address


@dataclass(eq=False)
class Process:
    id: str
    port: int
    labels: dict
    started: float
    companion: bool = False
    build: str = ""
    work: float = 0  # how long it stays busy after it has gone offline
    starts_offline: bool = False
    says: dict = field(default_factory=dict)  # laid over its report
    reporting: bool = True
    left_at: float = -math.inf  # when it last left the list
    ended: float = math.inf
    said_goodbye: bool = False
    disturbed: float = -math.inf  # when something other than nacosctl last changed it
    cluster: str = "DEFAULT"
    previews: bool = True
    tagged_calls: dict = field(default_factory=dict)

    @property
    def version(self):
        return self.labels.get("version", "")


@dataclass(eq=False)
class Consumer:
    id: str
    lag: float
    companion: bool
    frozen: tuple = (0, 0)
    started: float = -math.inf
    ramps: bool = True
    previews: bool = True

    def knows_until(self, now):
        start, end = self.frozen
        return (start if start <= now < end else now) - self.lag


class World:
    def __init__(self, slowness=1, read_lag=0.0):
        self.clock = Scheduler(slowness)
        self.read_lag = read_lag
        self.registered = {}  # by port: the instance and its process
        self.processes = []
        self.consumers = []
        self.configs = {}
        self.marks = []
        self.tells_connections = True
        self.warm_ups = []
        self.previews = []  # when each intent was written, and its preview
        self.on_write = lambda actor, before, after: None
        self._times, self._lists = [-math.inf], [{}]
        self._switched = {}  # by port: what an operator wrote, and when its address became free
        self._ids = (f"{number:012x}" for number in itertools.count(1))

    @property
    def now(self):
        return self.clock.now

    @property
    def instances(self):
        return {port: instance for port, (instance, _) in self.registered.items()}

    def at(self, port):
        return self.registered[port][1]

    def running(self):
        return [process for process in self.processes if process.ended > self.now]

    def serving(self):
        return {port for port, instance in self.instances.items() if instance.serving}

    def listed(self, when):
        """What was registered at that time."""
        return self._lists[bisect.bisect_right(self._times, when) - 1]

    def since(self, when):
        """Every list from then on."""
        return self._lists[bisect.bisect_right(self._times, when) - 1 :]

    def is_online(self, process, when=math.inf):
        instance, owner = self.listed(when).get(process.port, (None, None))
        return owner is process and instance.enabled

    def is_busy(self, process):
        return process.ended > self.now and self.now < process.left_at + process.work

    def still_call(self, process):
        return [one for one in self.consumers if self.is_online(process, one.knows_until(self.now))]

    def preview(self, when):
        """The one that was open at that time."""
        found = next((preview for at, preview in reversed(self.previews) if at <= when), None)
        return found if found and EPOCH + when < found["until"] else None

    def offered(self, when):
        preview = self.preview(when)
        return [
            process
            for _, process in self.listed(when).values()
            if preview and process.companion and process.previews and process.version == preview["version"]
            if f"{IP}:{process.port}" not in preview.get("left_out", ())
        ]

    def consumer(self, lag, companion=False):
        self.consumers.append(Consumer(next(self._ids), lag, companion))
        return self.consumers[-1]

    def add(self, version, *ports, labels=None, enabled=True, inherits=False, **traits):
        fields = {name: traits.pop(name) for name in ("weight", "healthy") if name in traits}
        for port in ports:
            if port in self.registered:
                self.remove(port)
            metadata = ({"version": version} if version else {}) | (labels or {})
            process = Process(next(self._ids), port, metadata, self.now, starts_offline=not enabled, **traits)
            process.disturbed = self.now
            instance = Instance(IP, port, process.cluster, enabled, metadata=metadata, **fields)
            kept, since = self._switched.pop(port, (None, 0))
            if inherits and kept and self.now - since < KEPT_FOR:
                instance = replace(instance, enabled=kept.enabled, weight=kept.weight)
                self._switched[port] = (kept, math.inf)
            self.processes.append(process)
            self._put(port, instance, process)
        return self

    def change(self, *ports, **fields):
        for port in ports:
            instance, process = self.registered[port]
            process.disturbed = self.now
            self._put(port, replace(instance, **fields), process)
        return self

    def remove(self, *ports):
        """SIGKILL."""
        for port in ports:
            self.at(port).ended = self.now
            self._put(port, None, None)
        return self

    def terminate(self, port):
        """SIGTERM: a companion leaves the registry first, then drains, then says goodbye."""
        process = self.at(port)
        self._put(port, None, None)
        process.disturbed, process.said_goodbye = self.now, process.companion
        process.ended = max(self.now, process.left_at + process.work) + 0.5 if process.companion else self.now
        return self

    def switch(self, actor, port, enabled, weight):
        if port in self.registered:
            before, process = self.registered[port]
            after = replace(before, enabled=enabled, weight=weight)
            self._switched[port] = (after, math.inf)
            self._put(port, after, process)
            self.on_write(actor, before, after)

    def switch_absent(self, port, instance):
        """Nacos forgets a switch a minute after its instance has gone, also one that is written within that minute."""
        _, since = self._switched.get(port, (None, -math.inf))
        self._switched[port] = (instance, since if self.now - since < KEPT_FOR else math.inf)

    def _put(self, port, instance, process):
        before, owner = self.registered.get(port, (None, None))
        if before and before.enabled and not (instance and instance.enabled):
            owner.left_at = self.now
        self.registered = dict(self.registered)
        if instance:
            self.registered[port] = (instance, process)
        else:
            del self.registered[port]
            if port in self._switched:
                self._switched[port] = (self._switched[port][0], self.now)
        self._times.append(self.now)
        self._lists.append(self.registered)
