"""A random history of commands and accidents, checked against the world and never against nacosctl's own state."""

import itertools
import random

from greenlet import getcurrent

from tests.simulation.pipeline import start
from tests.simulation.scripts import Script
from tests.simulation.world import World

# nacosctl cannot know of what happened after its last read, and reads lag.
BLIND = 1.0


class Violation(AssertionError):
    pass


class History:
    def __init__(self, seed):
        random.seed(seed)  # the lease's back-off
        self.seed, self.chance = seed, random.Random(seed)
        chance = self.chance
        self.world = world = World(slowness=chance.choice([6, 16]), read_lag=chance.choice([0, 0.5]))
        world.on_write = self._check_write
        self.log, self.faults = [], []
        self.companions = chance.choice([1, 1, 0.5, 0])
        self.size = chance.choice([1, 2, 2, 2])
        self._numbers, self._ports = itertools.count(1), itertools.count(1)
        self._pipelines = itertools.count(1)
        self._disturbed = -1.0
        self._released = set()  # the versions whose promote has exited 0
        self.deploy(enabled=True)
        if chance.random() < 0.8:
            world.consumer(chance.choice([0.1, 2]), companion=True)
        if not world.consumers or chance.random() < 0.3:
            world.consumer(chance.choice([1, 35]))
        world.clock.pause(60)

    def play(self, length):
        for _ in range(length):
            self.chance.choice(
                [self.release] * 4 + [self.by_hand, self.by_hand, self.race, self.stop, self.roll, self.roll]
            )()
            self.world.clock.pause(self.chance.choice([0.6, 0.6, 30, 100]))
            if self.faults:
                raise Violation(f"seed {self.seed}: {self.faults[0]}\n" + "\n".join(self.log))

    def deploy(self, enabled=False, label=None):
        number = next(self._numbers)
        self.newest = label or f"v{number}"
        for _ in range(self.size):
            traits = {
                "companion": self.chance.random() < self.companions,
                "work": self.chance.choice([0, 3, 30]),
            }
            self.world.add(self.newest, next(self._ports), enabled=enabled, build=f"b{number}", **traits)
        self._note(f"deployed {self.newest}")
        self.world.clock.pause(0.6)

    def release(self):
        """A pipeline: deploy, promote, and after a failure its hook or a retry."""
        chance = self.chance
        pipeline = chance.choice(["", str(next(self._pipelines))])
        if not self._released and chance.random() < 0.25:
            self.deploy()
            self._play(
                ("promote", (), {"version": None, "check_cmd": (), "no_wait": False, "timeout": 99}),
                calm=True,
            )
        if chance.random() < 0.8:
            self.deploy(label=self.newest if chance.random() < 0.1 else None)
        before = self._serving_versions()
        first = self._play(self._promote(pipeline))
        if first.code and chance.random() < 0.5:
            retry = self._play(self._promote(pipeline, is_retry=True))
            if (first.code, retry.code) == (6, 0) and "false" in retry.settings["check_cmd"]:
                self.faults.append("a retry went past a failing gate")
        elif first.code in (4, 7):
            self._play(("rollback", (), {"pipeline": pipeline}), calm=True)
            if not first.flipped_ports:
                self._check_hook(before)

    def roll(self):
        """A pipeline that releases in place, and after a failure retries, undoes or gives up."""
        chance, number = self.chance, next(self._numbers)
        script = Script(
            f"b{number}",
            label=chance.choice([None, None, f"v{number}"]),
            starting=chance.choice([1] * 9 + [70]),
            returns=chance.choice(["at once", "when stopped", "when started"]),
            moves=chance.random() < 0.2,
            graceful=chance.random() < 0.7,
            faults={
                chance.randint(1, 8): chance.choice(
                    ["exit 1", "hang", "nothing", "never registers", "unhealthy"]
                )
            },
            on_stop=self._check_restart,
        )
        settings = {
            "exec": script,
            "pipeline": chance.choice(["", str(next(self._pipelines))]),
            "check_cmd": chance.choice([(), (), ("true",), ("false",), ("calls",)]),
            "exec_timeout": 90 if script.starting > 1 else 10,
            "timeout": 90 if script.starting > 1 else 50,
        }
        commands = [("roll", (), settings)] * chance.choice([1, 1, 1, 2])
        if self._play(*commands).code not in (0, 4):
            restore = Script(f"before{number}", on_stop=self._check_restart)
            self._play(chance.choice([commands[0], ("rollback", (), {"undo_exec": restore, "timeout": 90})]))

    def by_hand(self):
        self._play(self._command())

    def race(self):
        self._play(self._command(), self._command())

    def stop(self):
        """A team's own script: stop a version, and ask whether it may be powered off."""
        version = self._any_version()
        if len(self._serving_versions()) == 1 and self.chance.random() < 0.8:
            (version,) = self._serving_versions()
            self.deploy()
            self._play(
                (
                    "promote",
                    (),
                    self._promote("")[2]
                    | {"check_cmd": (), "steps": (), "no_wait": self.chance.random() < 0.5},
                ),
                calm=True,
            )
        elif self.chance.random() < 0.5:
            self._play(("offline", (), {"version": version, "no_wait": True}), calm=True)
        for port in [port for port, (_, one) in self.world.registered.items() if one.version == version]:
            if not self.world.instances[port].enabled:
                self.world.terminate(port)
        self._note(f"terminated what is offline of {version}")
        self.world.clock.pause(0.6)
        verb, settings = self.chance.choice([("wait", {"drained": True}), ("retire", {})])
        self._play((verb, (), settings | {"version": version}))

    def _promote(self, pipeline, is_retry=False):
        chance = self.chance
        settings = {
            "pipeline": pipeline,
            "version": chance.choice([None, self.newest]),
            "check_cmd": chance.choice([(), (), (), ("false",), ("calls",), ("calls false",)]),
            "steps": chance.choice([(), (), (), (50,)]),
            "no_wait": chance.random() < 0.1,
            "standby": 0,
        }
        return (
            "promote",
            (),
            settings | ({"check_cmd": ("false",)} if is_retry and chance.random() < 0.5 else {}),
        )

    def _command(self):
        chance, ports = self.chance, list(self.world.registered) or [1]
        return chance.choice(
            [
                lambda: ("rollback", (), {}),
                lambda: ("online", (), {"version": self._any_version()}),
                lambda: ("offline", (), {"version": self._any_version(), "standby": 0}),
                lambda: ("offline", (chance.choice(ports),), {}),
                lambda: ("online", (chance.choice(ports),), {}),
                lambda: ("retire", (), {"wait": chance.random() < 0.5}),
                lambda: ("guard", (), {"once": True}),
                lambda: self._promote(""),
            ]
        )()

    def _any_version(self):
        return self.chance.choice(sorted({one.version for one in self.world.running()}) or ["v1"])

    def _play(self, *commands, calm=False):
        chance, started = self.chance, []
        for verb, ports, settings in commands:
            settings = {"timeout": chance.choice([3, 50, 50])} | settings
            if not calm and chance.random() < 0.2:
                settings[chance.choice(["killed_at", "cancelled_at"])] = chance.randint(1, 25)
            hooks = {"on_exit": self._check_exit, "on_gate": self._check_step}
            after = chance.choice([0, 0.003, 0.4, 3]) * len(started)
            command = start(self.world, verb, *ports, after=after, **settings | hooks)
            command.flipped_ports, command.is_alone = [], len(commands) == 1
            command.found_capacity = len(self.world.serving())
            command.found_serving = self._serving_versions()
            self._note(f"{verb} {ports} {settings}")
            started.append(command)
        if not calm and chance.random() < 0.3:
            self.world.clock.spawn(self._accident, chance.choice([0, 0.01, 0.5, 2, 10]))
        self.world.clock.run()
        self.world.clock.pause(0.6)
        return started[0]

    def _accident(self):
        chance, world = self.chance, self.world
        kind = chance.choice(["crash", "restart", "sigterm", "unhealthy", "freeze", "freeze", "mute"])
        if kind == "freeze":
            if reporting := [one for one in world.consumers if one.companion and one.frozen[1] < world.now]:
                reporting[0].frozen = (world.now, world.now + chance.choice([8, 100]))
        elif world.registered:
            process = world.at(port := chance.choice(list(world.registered)))
            self._disturbed = world.now
            if kind == "restart":
                traits = {name: getattr(process, name) for name in ("companion", "build", "work")}
                world.add(
                    process.version,
                    port,
                    enabled=not process.starts_offline,
                    inherits=chance.random() < 0.5,
                    **traits,
                )
            elif kind == "mute":
                process.reporting = False
            else:
                {"crash": world.remove, "sigterm": world.terminate}.get(kind, self._sicken)(port)
            kind += f" {port}"
        self._note(kind)

    def _sicken(self, port):
        self.world.change(port, healthy=False)

    def _check_write(self, command, before, after):
        """Capacity holds, and no version goes live past a failing gate."""
        world = self.world
        self._note(f"  {command.verb} sets {after.port} to {after.enabled}, weight {after.weight}")
        if before.enabled == after.enabled:
            return
        command.flipped_ports.append(after.port)
        world.at(after.port).switched = (command, world.now)
        if command.verb == "roll" and after.enabled and "false" in command.settings["check_cmd"]:
            self.faults.append(f"{after.port} went online past a failing gate")
        if before.serving and not world.serving() and not self._was_disturbed():
            self.faults.append(f"{command.verb} emptied the service")

    def _check_step(self, gate, candidate):
        if gate.needs_traffic and candidate.deciding and not self._was_disturbed(40):
            ours = [
                self.world.at(one.port)
                for one in candidate.instances
                if one.enabled and one.port in self.world.registered
            ]
            ours = [
                one
                for one in ours
                if self.world.is_online(one) and one.disturbed < getattr(one, "switched", (0, 0))[1]
            ]
            if any(len(self.world.still_call(one)) < len(self.world.consumers) for one in ours):
                self.faults.append(f"step {candidate.step} was judged before consumers had followed it")

    def _check_exit(self, command):
        self._note(f"  {command.verb} exited {command.code} {command.text[:200]}")
        if command.code:
            return
        claimed = command.json.get("safe_to_stop", {}).get("addresses", [])
        ports = {int(address.rpartition(":")[2]) for address in claimed}
        stopped = [one for one in self.world.running() if one.port in ports]
        if command.verb == "promote":
            stopped += self._check_promoted(command)
        elif command.verb == "roll":
            self._check_rolled(command)
        elif command.verb in ("offline", "wait", "retire") and not command.settings.get("no_wait"):
            named = [port for _, port in command.settings["instance"]]
            version = command.settings.get("version")
            stopped += [one for one in self.world.running() if one.version == version or one.port in named]
        for process in stopped:
            self._check_safe(command, process)

    def _check_promoted(self, command):
        """The processes that a script will now stop."""
        world, settings = self.world, command.settings
        version = command.json["message"].split()[0]
        replaced = command.found_serving - {version}
        if command.is_alone and replaced and any(gate.endswith("false") for gate in settings["check_cmd"]):
            self.faults.append(f"{version} went live past a failing gate")
        if (
            not settings["version"]
            and not command.pipeline
            and version in self._released
            and not command.flipped_ports
        ):
            self.faults.append("a bare promote released nothing")
        if version not in self._serving_versions() and not self._was_disturbed():
            self.faults.append(f"{version} does not serve")
        newest = [one for one in world.running() if one.version == version][-1:]
        builds = {one.build for one in world.running() if one.version == version and world.is_online(one)}
        if (
            newest
            and builds
            and newest[0].build not in builds
            and newest[0].left_at < 0
            and not self._was_disturbed(1e9)
        ):
            self.faults.append(f"the new build of {version} was left offline")
        if settings["no_wait"]:
            return []
        self._released.add(version)
        return [one for one in world.running() if one.version in replaced]

    def _check_rolled(self, command):
        world, script = self.world, command.settings["exec"]
        old = [port for port in world.serving() if world.at(port).build != script.build]
        if self._was_disturbed(world.now - command.started + 200):
            return
        if old:
            self.faults.append(f"roll left the old build serving at {old}")
        if len(world.serving()) < command.found_capacity:
            self.faults.append("roll ended with fewer instances than it found")

    def _check_restart(self, process):
        self._note(f"  the script stops {process.port}")
        world = self.world
        if not self._was_disturbed(60):
            self._check_safe(getcurrent().command, process)
            if not world.serving() - {process.port}:
                self.faults.append("the last instance was restarted")

    def _check_safe(self, command, process):
        world = self.world
        switched_by, when = getattr(process, "switched", (command, 0))
        is_news = process.disturbed > command.started - 0.55
        if (is_news and world.now - process.disturbed < BLIND * world.clock.slowness) or (
            switched_by is not command and world.now - when < BLIND
        ):
            return
        is_known = process.companion and process.reporting
        if world.is_online(process):
            self.faults.append(f"{command.verb} said that {process.port} is safe to stop, and it is online")
        elif is_known and world.is_busy(process):
            self.faults.append(f"{command.verb} said that {process.port} is safe to stop, and it is busy")
        elif world.still_call(process):
            self.faults.append(
                f"{command.verb} said that {process.port} is safe to stop, and it is still called"
            )

    def _check_hook(self, before):
        lost = before - self._serving_versions()
        if lost & self._released and not self._was_disturbed(1e9):
            self.faults.append("a failure hook undid the release before")

    def _serving_versions(self):
        return {self.world.at(port).version for port in self.world.serving()}

    def _was_disturbed(self, within=BLIND):
        return self._disturbed > 0 and self.world.now - self._disturbed < within

    def _note(self, text):
        self.log.append(f"{self.world.now:9.3f} {text}")
