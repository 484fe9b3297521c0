"""What the brokers share: a scratch folder, and processes that end with the `with` block."""

import tempfile
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

from testbed.cache import require
from testbed.maven import JVM_FLAGS, classpath
from testbed.ports import free_port
from testbed.process import Process, wait_until

B = TypeVar("B", bound="Broker")

_PROJECTS = Path(__file__).parent / "projects"


class Broker(ABC):
    def __init__(self) -> None:
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self._name = type(self).__name__
        self._stack = ExitStack()

    def __enter__(self: B) -> B:
        try:
            self._folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="nacosctl-")))
            self._start()
        except BaseException:
            self._stack.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @abstractmethod
    def _start(self) -> None: ...

    def _run(self, command: Sequence[str | Path], ready: str, env: Mapping[str, str] | None = None) -> None:
        """Start `command` and wait until it logs `ready`."""
        process = self._stack.enter_context(Process(command, env=env, cwd=self._folder, name=self._name))
        wait_until(lambda: ready in process.log(), f"{self._name} to start", 240, process=process)

    def _run_launcher(self, *args: str | Path, ready: str) -> None:
        """Run the `Launcher` of this broker's Maven project."""
        java = [require("java", self._name), *JVM_FLAGS, "-Xmx768m", f"-Duser.home={self._folder}"]
        jars = classpath(_PROJECTS / self._name.lower())
        self._run([*java, "-cp", jars, "testbed.Launcher", *args], ready)

    def _settings(self, name: str, settings: Mapping[str, object]) -> Path:
        path = self._folder / name
        path.write_text("".join(f"{key} = {value}\n" for key, value in settings.items()))
        return path
