"""Progress on standard error: live tables in a terminal, one plain line per change in a log."""

from __future__ import annotations

import math
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from rich.console import Console, Group
from rich.text import Text

from nacosctl import words
from nacosctl.output import text, verdicts
from nacosctl.output.roll import table

if TYPE_CHECKING:
    from rich.live import Live

    from nacosctl.confirm.safety import Safety
    from nacosctl.model.registry import Service
    from nacosctl.model.roll import Roll

SIGN_OF_LIFE = 10.0
WORTH_A_LINE = 1.0  # most consumers are pending for less than this, which is no news


def _headline(what: str, heard: Mapping[Service, Safety], left: float | None) -> str:
    left = left or verdicts.longest_wait(heard)
    return what + (f", {words.duration(math.ceil(left))} left" if left else "")


class _Steps(ABC):
    _heading = ""  # of the output that was shown last

    @abstractmethod
    def step(self, message: str) -> None: ...

    def output(self, address: str, lines: Sequence[str]) -> None:
        heading = [f"Output for {address}:"] * (self._heading != address)
        self.step("\n".join([*heading, *(f"  | {line.expandtabs()}" for line in lines)]))
        self._heading = address


class LogProgress(_Steps):
    def __init__(self, console: Console) -> None:
        self._console = console
        self._stages: dict[str, str] = {}
        self._started = self._spoke = time.monotonic()
        self._stepped = self._started
        self._awaited = ""
        self._states: dict[tuple[Service, str], str] = {}
        self._lock = threading.Lock()

    def step(self, message: str) -> None:
        self._stepped = time.monotonic()
        self._line(message)

    def waiting(
        self, what: str, heard: Mapping[Service, Safety] | None = None, left: float | None = None
    ) -> None:
        heard = heard or {}
        patient = time.monotonic() - self._stepped < WORTH_A_LINE
        if what != self._awaited and (left or not heard):
            self._line(_headline(what, heard, left))
        self._awaited = what
        for service, verdict in heard.items():
            for key, state, line in verdicts.lines(service, verdict):
                if self._states.get(key) != state and not (
                    patient and state.startswith(("pending", "draining"))
                ):
                    self._states[key] = state
                    self._line(line)
        if time.monotonic() - self._spoke > (
            SIGN_OF_LIFE if (left or 0) < 120 and heard else 6 * SIGN_OF_LIFE
        ):
            self._line("; ".join(filter(None, [_headline(what, heard, left), verdicts.summary(heard)])))

    def counting(self, what: str, done: int, total: int) -> None:
        if time.monotonic() - self._spoke > 2:
            self._line(f"{what}: {done} of {total}")

    def rolling(self, roll: Roll) -> None:
        for key, slot in roll.slots.items():
            if self._stages.get(key, slot.stage) != slot.stage == "done":
                self.step(f"{slot.address} is done: {len(roll.at('done'))} of {len(roll.slots)}")
            self._stages[key] = slot.stage

    def close(self) -> None:
        pass

    def _line(self, message: str) -> None:
        with self._lock:
            self._spoke, self._heading = time.monotonic(), ""
            for line in message.split("\n"):
                self._console.print(text.plain(f"[{self._spoke - self._started:5.1f}s] {line}"))


class TerminalProgress(_Steps):
    def __init__(self, console: Console) -> None:
        self._console = console
        self._started = time.monotonic()
        self._live: Live | None = None
        self._roll: Roll | None = None
        self._lock = threading.Lock()

    def step(self, message: str) -> None:
        self._heading = ""
        for line in message.split("\n"):
            self._console.print(Text.assemble(self._clock(), text.plain(line)))

    def waiting(
        self, what: str, heard: Mapping[Service, Safety] | None = None, left: float | None = None
    ) -> None:
        self._show(
            Group(
                Text.assemble(self._clock(), text.plain(_headline(what, heard or {}, left), "yellow")),
                *([Group(Text(), table(self._roll))] if self._roll else []),
                *verdicts.tables(heard or {}),
            )
        )

    def rolling(self, roll: Roll) -> None:
        self._roll = roll
        self.waiting("Undoing the roll" if roll.undo else "Rolling")

    def counting(self, what: str, done: int, total: int) -> None:
        if time.monotonic() - self._started > 0.7:
            self._show(Group(text.plain(f"{what}: {done} of {total}", "dim")))

    def close(self) -> None:
        with self._lock:
            if self._live:
                self._live.stop()
                self._live = None

    def _clock(self) -> Text:
        return text.plain(f"{time.monotonic() - self._started:5.1f}s  ", "dim")

    def _show(self, view: Group) -> None:
        from rich.live import Live

        with self._lock:
            if not self._live:
                self._live = Live(
                    view,
                    console=self._console,
                    transient=True,
                    refresh_per_second=8,
                    redirect_stdout=False,
                    redirect_stderr=False,
                )
                self._live.start()
            self._live.update(view)
