"""A team's own shell command, running beside nacosctl."""

import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping

MOST_AT_ONCE = 1 << 20
TIME_TO_END = 2.0


class Shell:
    """The output goes to a file. A pipe would be held open by a server that the command starts, and would
    break under the command if nacosctl were killed."""

    def __init__(self, command: str, variables: Mapping[str, str]) -> None:
        descriptor, path = tempfile.mkstemp(prefix="nacosctl-")
        self._file = open(path, "rb", buffering=0)  # noqa: SIM115
        self._read = 0
        with os.fdopen(descriptor, "wb") as output:
            # The registry's text goes in variables, never in the command.
            self._process = subprocess.Popen(
                command,
                shell=True,
                env={**os.environ, **variables},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        with contextlib.suppress(PermissionError):  # Windows keeps a file that is open
            os.unlink(path)

    def exit_code(self, within: float = 0) -> int | None:
        """None while it runs."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(within)
        return self._process.returncode

    def new_lines(self) -> list[str]:
        """Of a flood, the last."""
        has_ended = self._process.poll() is not None
        start = max(self._read, os.fstat(self._file.fileno()).st_size - MOST_AT_ONCE)
        self._file.seek(start)
        data = self._file.read(MOST_AT_ONCE)
        if not has_ended:
            data = data[: data.rfind(b"\n") + 1]
        self._read = start + len(data)
        return data.decode(errors="replace").splitlines()

    def end(self) -> None:
        """The command, and all that it has started."""
        if not hasattr(os, "killpg"):
            self._process.kill()
            return
        for number in (signal.SIGTERM, signal.SIGKILL):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, number)
            self.exit_code(TIME_TO_END)

    def close(self) -> None:
        self._file.close()
