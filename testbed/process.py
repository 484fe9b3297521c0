"""Child processes that log to a file and never outlive this one."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
P = TypeVar("P", bound="Process")

# Reads a pipe that only this process writes to. However this process ends, even by SIGKILL, the pipe closes.
_WATCHDOG = 'read -r _; kill -s KILL -- "-$0"'

# Tests hide the proxy variables from what they run, but downloads need them.
_STARTING_ENV = dict(os.environ)


class Process:
    """A command in its own process group, started at once. `env` adds to this process's environment.

    Without `log` it logs to a temporary folder, and runs there unless given `cwd`.
    """

    def __init__(
        self,
        command: Sequence[str | Path],
        log: Path | None = None,
        *,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        name: str | None = None,
    ) -> None:
        self.name = name or Path(command[0]).name
        self._scratch = None
        if log is None:
            self._scratch = tempfile.TemporaryDirectory(prefix="nacosctl-process-")
            log = Path(self._scratch.name) / "output.log"
            cwd = cwd or log.parent
        self.log_path = log
        with log.open("ab") as output:
            self._child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                env={**os.environ, **(env or {})},
                cwd=cwd,
                start_new_session=True,
            )
        self.pid = self._child.pid
        self._watchdog = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG, str(self.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def __enter__(self: P) -> P:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    @property
    def alive(self) -> bool:
        return self.returncode is None

    @property
    def returncode(self) -> int | None:
        return self._child.poll()

    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def tail(self, lines: int = 40) -> str:
        return "\n".join(line[:500] for line in self.log().splitlines()[-lines:])

    def wait(self, timeout: float | None = None) -> int:
        return self._child.wait(timeout)

    def kill(self) -> None:
        """SIGKILL, as a power cut would."""
        self._signal(signal.SIGKILL)
        self._child.wait()
        if self._watchdog.returncode is None:
            self._watchdog.communicate()  # closes the pipe, which ends what the command left behind

    def stop(self, timeout: float = 60) -> None:
        """SIGTERM, then wait. A process that does not end in time is killed, and that is an error."""
        self._signal(signal.SIGTERM)
        self.thaw()
        try:
            self.wait(timeout)
        finally:
            self.kill()

    def freeze(self) -> None:
        self._signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self._signal(signal.SIGCONT)

    def _signal(self, number: int) -> None:
        if self.alive:
            with suppress(ProcessLookupError):
                os.killpg(self.pid, number)


def run(command: Sequence[str | Path], *, log: Path, cwd: Path, env: Mapping[str, str] | None = None) -> None:
    """Run a build step to its end."""
    with Process(command, log, cwd=cwd, env={**_STARTING_ENV, **(env or {})}) as process:
        if status := process.wait():
            raise RuntimeError(f"{process.name} exited with {status}; the end of {log}:\n{process.tail()}")


def wait_until(
    condition: Callable[[], T | None], what: str, timeout: float = 60, *, process: Process | None = None
) -> T:
    """The first truthy value of `condition`. Given the `process` it depends on, gives up when that dies."""
    started = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - started
        if process and not process.alive:
            raise RuntimeError(
                f"{process.name} exited with {process.returncode} while waiting for {what}:\n{process.tail()}"
            )
        if waited > timeout:
            log = f"; {process.name} logged:\n{process.tail()}" if process else ""
            raise TimeoutError(f"waited {timeout:g} s for {what}{log}")
        time.sleep(min(0.02 + waited / 20, 0.25))
    return value
