"""A standard stream that hides secrets and outlives its reader."""

import io
import os

from rich.console import Console

UNLIMITED = 100_000  # a pipe or a log has no width, so nothing there is wrapped


class Stream(io.TextIOBase):
    """A reader that has gone away must not end a switch half-way, nor change its exit code."""

    def __init__(self, target: io.TextIOWrapper) -> None:
        target.reconfigure(errors="backslashreplace")
        self.secrets: list[str] = []
        self._target = target

    def write(self, data: str) -> int:
        shown = data if self.isatty() else "\n".join(line.rstrip(" ") for line in data.split("\n"))
        try:
            self._target.write(self.masked(shown))
            self._target.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._target.fileno())
        return len(data)

    def masked(self, data: str) -> str:
        for secret in self.secrets:
            data = data.replace(secret, "***")
        return data

    def isatty(self) -> bool:
        return self._target.isatty()

    def fileno(self) -> int:
        return self._target.fileno()

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return self._target.encoding


def console_for(stream: Stream) -> Console:
    width = None if stream.isatty() else UNLIMITED
    return Console(file=stream, width=width, markup=False, emoji=False, highlight=False)  # type: ignore[arg-type]
