"""Running nacosctl's real commands, flows and engine in a `World`."""

import contextlib
import importlib
import itertools
import json
import random
import secrets
from dataclasses import dataclass, field
from unittest.mock import patch

from greenlet import getcurrent

from nacosctl import clock
from nacosctl.cli.call import Call
from nacosctl.cli.settings.table import Settings
from nacosctl.engine.origin import Origin
from nacosctl.errors import Cancelled, Failure
from nacosctl.gates.gate import Finding
from nacosctl.gates.http import HttpGate
from nacosctl.nacos import node, parallel
from nacosctl.nacos.client import Nacos
from nacosctl.protocol import names
from tests.simulation.memory_nacos import GROUP, SERVICE, MemoryNacos
from tests.simulation.scheduler import EPOCH
from tests.simulation.scripts import Shell
from tests.simulation.world import IP

LATENCY = 0.002
JOURNAL = names.key(GROUP, SERVICE) + ".journal"


class Killed(BaseException):
    pass


@dataclass(eq=False)
class Command:
    """One process of nacosctl. It stands in for the screen too."""

    world: object
    verb: str
    settings: dict
    pipeline: str = ""
    killed_at: int = 0  # at this write; 0 for never
    cancelled_at: int = 0
    on_exit: object = None
    on_gate: object = None
    on_exec: object = None
    code: int | None = None
    error: Failure | None = None
    result: object = None
    lines: list = field(default_factory=list)
    writes: int = 0
    started: float = 0

    @property
    def json(self):
        return self.result.document

    @property
    def text(self):
        return f"{self.error.message} {self.error.hint} {' '.join(self.error.run)}" if self.error else ""

    def start(self, after=0):
        self.world.clock.spawn(self._run, after)
        return self

    def request(self, is_write=False):
        self.writes += is_write
        if self.writes >= self.killed_at > 0:
            raise Killed
        if is_write and self.writes == self.cancelled_at:
            raise Cancelled(15)
        self.world.clock.pause(LATENCY)

    def _run(self):
        getcurrent().command, self.started = self, self.world.now
        given = {name: value for name, value in self.settings.items() if name != "argument"}
        call = Call([self.verb], {}, Settings(service=(SERVICE,), **given), self)
        call.origin = Origin("ci", self.pipeline)
        verb = importlib.import_module(f"nacosctl.cli.commands.{self.verb}").VERB
        try:
            verb.run(call, *([self.settings["argument"]] if verb.argument else []))
            self.code = 0
        except Failure as failure:
            self.code, self.error = failure.exit_code, failure
        except Killed:
            self.code = 137
        if self.on_exit:
            self.on_exit(self)

    @property
    def progress(self):
        return self

    def step(self, message):
        self.lines.append(message)

    def waiting(self, *_, **__):
        pass

    counting = announce = keep_secret = rolling = output = waiting


@dataclass
class Check:
    """In place of a shell command. It passes unless it is "false", and judges real calls if it begins with "calls"."""

    command: str
    every: float = 5

    @property
    def name(self):
        return f"--check-{self.command.split()[0]}" if self.needs_traffic else "--check-cmd"

    @property
    def needs_traffic(self):
        return self.command.startswith("calls")

    def check(self, candidate):
        command = getcurrent().command
        if command.on_gate:
            command.on_gate(self, candidate)
        return Finding("failed" if self.command.endswith("false") else "passed", "as told")


def _connect(transport, namespace):
    command = getcurrent().command
    transport.now = lambda: EPOCH + command.world.now
    return MemoryNacos(transport, command.world, command)


def _sleep(seconds):
    command = getcurrent().command
    command.request()
    command.world.clock.pause(seconds * command.world.clock.slowness)


@contextlib.contextmanager
def simulated():
    """Replaces the clock, chance, threads, the wire and the shell. All else is nacosctl as it ships."""
    numbers = itertools.count()
    with (
        patch.object(clock, "monotonic", lambda: getcurrent().command.world.now),
        patch.object(clock, "wall", lambda: EPOCH + getcurrent().command.world.now),
        patch.object(clock, "sleep", _sleep),
        patch.object(clock, "later", lambda seconds, call: None),
        patch.object(secrets, "token_hex", lambda size: f"{random.getrandbits(16):04x}{next(numbers):012x}"),
        patch.object(parallel, "WIDTH", 1),
        patch.object(Nacos, "_retried", lambda self, call, tries: call()),  # this Nacos always answers
        patch.object(node, "detect", _connect),
        patch("nacosctl.cli.settings.gates.CommandGate", Check),
        patch("nacosctl.flows.roll.commands.Shell", Shell),
        patch.object(HttpGate, "check", lambda self, candidate: Finding("passed")),
    ):
        yield


def start(world, verb, *ports, after=0, **settings):
    own = {name: settings.pop(name) for name in list(settings) if name in Command.__dataclass_fields__}
    settings |= {"instance": tuple((IP, port) for port in ports)}
    return Command(world, verb, settings, **own).start(after)


def run(world, verb, *ports, code=0, **settings):
    """Runs it to its end, which must be that exit code unless that is None."""
    world.clock.pause(world.read_lag)
    command = start(world, verb, *ports, **settings)
    while command.code is None:
        world.clock.pause(1)
    assert code in (None, command.code), f"{verb} exited {command.code}: {command.text}"
    return command


def journal(world):
    return json.loads(world.configs[JOURNAL])
