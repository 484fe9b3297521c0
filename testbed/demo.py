"""The release flow on real components, with a count of what went wrong."""

import argparse
import contextlib
import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import httpx

from testbed import spring
from testbed.brokers import Kafka
from testbed.cache import MissingToolchain
from testbed.journal import Journal
from testbed.load import Load
from testbed.nacos import Nacos
from testbed.process import wait_until
from testbed.together import together
from testbed.worker import Workload

SERVICE = "orders"


class Demo:
    def __init__(self, stack: contextlib.ExitStack, stock: bool) -> None:
        self._stack, self._stock = stack, stock
        self._rows: list[list[str]] = []
        say(
            "Starting Nacos and the applications on 127.0.0.1. The first run downloads them, which takes minutes."
        )
        self.nacos = stack.enter_context(Nacos("3.1"))
        self.env = self.nacos.env | {"NACOSCTL_SERVICE": SERVICE}
        self._journal = Journal(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        self._workload = Workload(
            self.nacos, SERVICE, self._journal, None if stock else stack.enter_context(Kafka())
        )
        self._old, self.consumer = (
            self.version("v1", True),
            spring.consumer(self.nacos, SERVICE, starter=not stock),
        )
        self._producer = None if stock else self._workload.producer()
        stack.enter_context(
            together(self._old, self.version("v2"), self.consumer, *filter(None, [self._producer]))
        )
        self._load = Load(self.consumer.url)

    def version(self, name: str, enabled: bool = False) -> spring.Application:
        if self._stock:
            return spring.provider(self.nacos, SERVICE, name, enabled=enabled, starter=False)
        return self._workload.worker(name, ["kafka", "scheduled"], enabled=enabled)

    def release(self) -> bool:
        """Whether nothing was lost."""
        with self._load, self._producer.stream("kafka") if self._producer else contextlib.nullcontext():
            self._load.wait_for(10)
            self._observe("v2 deployed offline", "v1")
            self.nacosctl("status")
            if not self._stock:
                self._preview()
                self.nacosctl("promote")
                self._observe("after promote", "v2")
                self.nacosctl("rollback")
                self._observe("after rollback", "v1")
            self.nacosctl("promote", *([] if self._stock else ["--version", "v2"]))
            self._old.process.kill()
            say("\nKilled v1 with SIGKILL the moment that promote returned.")
            self._observe("after promote and kill", "v2")
        return self._report()

    def nacosctl(self, *arguments: str, capture: bool = False) -> str:
        say(f"\n$ nacosctl {shlex.join(arguments)}")
        # The reader's own Nacos settings must not send this anywhere else.
        own = {name: value for name, value in os.environ.items() if not name.startswith("NACOS")}
        folder = str(self._journal.folder)
        env = own | self.env | {"XDG_CONFIG_HOME": folder, "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
        command, output = [sys.executable, "-m", "nacosctl", *arguments], subprocess.PIPE if capture else None
        return subprocess.run(command, env=env, cwd=folder, check=True, stdout=output, text=True).stdout

    def _preview(self) -> None:
        header = json.loads(self.nacosctl("preview", "--version", "v2", "-o", "json", capture=True))["header"]
        say(f"\n$ curl -i -H '{header['name']}: {header['value']}' {self.consumer.url}")
        answer = httpx.get(
            self.consumer.url, headers={header["name"]: header["value"]}, trust_env=False, timeout=60
        )
        say(f"Nacosctl-Answered: {answer.headers.get('Nacosctl-Answered')}\n{answer.text}")
        self._observe("v2 previewed", "v1")

    def _observe(self, phase: str, serving: str) -> None:
        since = time.time()
        calls = Counter(call.body for call in self._load.wait_for(100))
        if not self._stock:
            wait_until(
                lambda: self._journal.entries("start", "kafka", serving, since), f"a message on {serving}"
            )
        for version in ("v1", "v2"):
            work = [
                len(self._journal.entries("start", kind, version, since)) for kind in ("kafka", "scheduled")
            ]
            self._rows.append([phase if version == "v1" else "", version, *map(str, [calls[version], *work])])

    def _report(self) -> bool:
        say("\nWhat each version did in a few seconds of each phase:\n")
        for phase, *cells in [["PHASE", "VERSION", "CALLS", "MESSAGES", "JOBS"], *self._rows]:
            say(phase.ljust(24) + "".join(cell.rjust(10) for cell in cells[: 2 if self._stock else 4]))
        sent = self._journal.counts("sent", "kafka")
        lost, twice = self._journal.lost_and_repeated("kafka")
        say(f"\n{self._load.failed} failed calls of {self._load.total}.")
        if not self._stock:
            say(f"{lost.total()} lost and {twice.total()} repeated messages of {sent.total()}.")
        return not (self._load.failed or lost or twice)

    def invite(self) -> None:
        self._stack.enter_context(self.version("v3"))
        say("\nEverything is still running: v2 serves, and v3 is deployed offline. To try it:\n")
        for name, value in self.env.items():
            say(f"export {name}={shlex.quote(value)}")
        say(f'export PATH={shlex.quote(str(Path(sys.executable).parent))}:"$PATH"')
        say(
            f"\nnacosctl status\nnacosctl preview --version v3\nnacosctl promote\ncurl {self.consumer.url}\nnacosctl rollback"
        )
        say(f"\nTo stop it all: kill {os.getpid()}")


def say(text: str) -> None:
    print(text, flush=True)


def fork() -> Callable[[int], None]:
    """Carry on in a child. The function returned gives the shell its prompt back, with an exit code."""
    heard, tell = os.pipe()
    if os.fork():
        os.close(tell)
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the child hears Ctrl-C too, and cleans up
        os._exit((os.read(heard, 1) or b"\x01")[0])

    def detach(code: int) -> None:
        os.setsid()
        for stream in (0, 1, 2):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        os.write(tell, bytes([code]))

    return detach


def main() -> int:
    parser = argparse.ArgumentParser("scripts/demo", description=__doc__)
    parser.add_argument("--stock", action="store_true", help="with nothing added to the applications")
    parser.add_argument("--keep", action="store_true", help="leave everything running, to try the commands")
    arguments = parser.parse_args()
    detach = fork() if arguments.keep else None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with contextlib.ExitStack() as stack:
            demo = Demo(stack, arguments.stock)
            code = 0 if demo.release() else 1
            if detach:
                demo.invite()
                detach(code)
                threading.Event().wait()
            return code
    except (MissingToolchain, subprocess.CalledProcessError) as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
