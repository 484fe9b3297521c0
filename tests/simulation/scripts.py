"""A team's update script, acting on the `World` in place of a shell command."""

import itertools
from dataclasses import dataclass, field

from greenlet import getcurrent

from nacosctl.protocol import codec, names
from nacosctl.protocol.intent import Intent
from tests.simulation.memory_nacos import GROUP, SERVICE
from tests.simulation.scheduler import EPOCH
from tests.simulation.world import IP

_new_ports = itertools.count(1000)


@dataclass(eq=False)
class Script:
    """It stops the process at a port, and starts `build` there. Pass it where a command is wanted."""

    build: str
    label: str | None = None  # None: as before
    copying: float = 0.2  # before it stops the old process
    starting: float = 2
    returns: str = "when stopped"  # or "at once", or "when started"
    moves: bool = False  # to another port
    graceful: bool = True
    faults: dict = field(default_factory=dict)  # by the number of the call, from 1
    ports: list = field(default_factory=list)  # that it was called for
    on_stop: object = None

    def __repr__(self):
        return f"update {self.build} {self.label} {self.starting}s {self.returns} {self.moves} {self.faults}"

    def run(self, world, port, shell):
        self.ports.append(port)
        fault = self.faults.get(len(self.ports))
        old = next(one for one in reversed(world.processes) if one.port == port)
        shell.code = 0 if self.returns == "at once" and fault != "exit 1" else None
        world.clock.pause(self.copying)
        if fault in ("exit 1", "hang", "nothing") or shell.ended:
            shell.finish({"exit 1": 1, "nothing": 0}.get(fault))
            return
        if port in world.registered:
            old = world.at(port)
            if self.on_stop:
                self.on_stop(old)
            (world.terminate if self.graceful else world.remove)(port)
            world.clock.pause(max(old.ended - world.now, 0))
        shell.finish(0 if self.returns == "when stopped" else None)
        world.clock.pause(self.starting)
        if fault != "never registers":
            self._start(world, old, next(_new_ports) if self.moves else port, fault)
        shell.finish(0)

    def _start(self, world, old, port, fault):
        label = old.version if self.label is None or fault == "old build" else self.label
        build = old.build if fault == "old build" else self.build
        wanted = None
        if old.companion and (text := world.configs.get(names.intent(GROUP, SERVICE))):
            intent = codec.loads(Intent, text)
            is_held = intent.holds(f"{IP}:{port}", build, EPOCH + world.now)
            wanted = False if is_held else intent.enabled({"version": label}, build)
        traits = {name: getattr(old, name) for name in ("companion", "work", "cluster")}
        world.add(
            label,
            port,
            enabled=wanted is not False,
            inherits=True,
            healthy=fault != "unhealthy",
            build=build,
            **traits,
        )
        world.at(port).starts_offline = False


class Shell:
    def __init__(self, script, variables):
        self.code, self.ended = None, False
        command = getcurrent().command
        script = command.on_exec or script

        def work():
            getcurrent().command = command  # for the clock
            script.run(command.world, int(variables["NACOSCTL_PORT"]), self)

        command.world.clock.spawn(work)

    def finish(self, code):
        self.code = code if self.code is None else self.code

    def exit_code(self):
        return self.code

    def end(self):
        self.ended = True
        self.finish(-15)

    def new_lines(self):
        return []

    def close(self):
        pass
