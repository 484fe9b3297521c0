"""The real nacosctl command, run as a pipeline would: a new process, in an empty folder."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from testbed.process import wait_until
from testbed.server import Server


class Invocation:
    def __init__(self, arguments: list[str], env: Mapping[str, str], cwd: Path | None) -> None:
        self.arguments = arguments
        self.seconds = 0.0
        self._folder = tempfile.TemporaryDirectory(prefix="nacosctl-run-")
        self._out, self._err = Path(self._folder.name, "stdout"), Path(self._folder.name, "stderr")
        self.started = time.monotonic()
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "nacosctl", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                env={**os.environ, **env},
                cwd=cwd or self._folder.name,
            )

    @property
    def code(self) -> int | None:
        return self.process.poll()

    @property
    def stdout(self) -> str:
        return self._out.read_text()

    @property
    def stderr(self) -> str:
        return self._err.read_text()

    @cached_property
    def json(self) -> Any:
        return json.loads(self.stdout)

    @property
    def error(self) -> str:
        """The message and the hint."""
        return "{message} {hint}".format(**self.json["error"])

    def wait(self, code: int | None = 0, timeout: float = 400) -> "Invocation":
        """Raises unless it exits with `code`; None accepts any."""
        self.process.wait(timeout if timeout else None)
        self.seconds = self.seconds or time.monotonic() - self.started
        if code is not None and self.code != code:
            raise AssertionError(
                f"{self.arguments} exited {self.code}, not {code}:\n{self.stderr}\n{self.stdout[:3000]}"
            )
        return self

    def wait_for(self, text: str, timeout: float = 90) -> None:
        """Until its progress says `text`."""
        wait_until(
            lambda: self.code is not None or text in self.stderr, f"'{text}' from {self.arguments}", timeout
        )
        if text not in self.stderr:
            raise AssertionError(f"{self.arguments} exited {self.code} before '{text}':\n{self.stderr}")


class Nacosctl:
    """Leaving the `with` block kills what still runs."""

    def __init__(self) -> None:
        self._started: list[Invocation] = []

    def __enter__(self) -> "Nacosctl":
        return self

    def __exit__(self, *_: object) -> None:
        for invocation in self._started:
            invocation.process.kill()
            invocation.process.wait()

    def __call__(
        self, nacos: Server | None, service: str, *arguments: str, code: int | None = 0, **how: Any
    ) -> Invocation:
        return self.start(nacos, service, *arguments, **how).wait(code)

    def start(
        self,
        nacos: Server | None,
        service: str,
        *arguments: str,
        as_json: bool = True,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
    ) -> Invocation:
        variables = {**(nacos.env if nacos else {}), "NACOSCTL_SERVICE": service, **(env or {})}
        self._started.append(Invocation([*arguments, *(["-o", "json"] if as_json else [])], variables, cwd))
        return self._started[-1]
