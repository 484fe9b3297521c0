"""A stock service on nacos-sdk-go, with no companion."""

import re
from collections.abc import Sequence
from pathlib import Path

from testbed.api import require_loopback
from testbed.cache import cached, require
from testbed.ports import free_port
from testbed.process import Process, run, wait_until
from testbed.server import Server

SOURCE = Path(__file__).parent / "go_service"


class Provider(Process):
    """One process that registers each name, at a port of its own. It answers with its version."""

    def __init__(self, nacos: Server, names: Sequence[str], version: str) -> None:
        super().__init__([*_command(nacos, names), "-version", version], env=nacos.env)
        self._names = names

    @property
    def addresses(self) -> dict[str, str]:
        """By name, once all are registered."""

        def registered() -> dict[str, str] | None:
            found = dict(re.findall(r"^registered (\S+) at (\S+)\n", self.log(), re.MULTILINE))
            return found if len(found) == len(self._names) else None

        return wait_until(registered, "it to register", process=self)


class Consumer(Process):
    """`url` calls each name, with no retry, and answers with the versions that served it."""

    def __init__(self, nacos: Server, names: Sequence[str]) -> None:
        port = free_port()
        super().__init__([*_command(nacos, names), "-call-port", str(port)], env=nacos.env)
        self.url = f"http://127.0.0.1:{port}/"
        wait_until(lambda: "listening" in self.log(), "it to listen", process=self)


def _command(nacos: Server, names: Sequence[str]) -> list[str]:
    require_loopback(nacos.address.rpartition(":")[0])

    def build(folder: Path) -> None:
        go = require("go", "The Go service")
        run(
            [go, "build", "-buildvcs=false", "-o", folder / "greeter", "."],
            log=folder / "build.log",
            cwd=SOURCE,
        )

    program = cached("go-service", [SOURCE], build) / "greeter"
    return [str(program), "-nacos-port", str(nacos.port), "-names", ",".join(names)]
