"""What a run tells whoever is watching."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from nacosctl.confirm.safety import Safety
from nacosctl.model.registry import Service
from nacosctl.model.roll import Roll


class Progress(Protocol):
    def step(self, message: str) -> None:
        """Something has happened."""

    def waiting(
        self, what: str, heard: Mapping[Service, Safety] | None = None, left: float | None = None
    ) -> None:
        """Called again and again with what is awaited, and the seconds left where that is known."""

    def counting(self, what: str, done: int, total: int) -> None:
        """Work of a known size is advancing."""

    def rolling(self, roll: Roll) -> None:
        """A roll has moved on."""

    def output(self, address: str, lines: Sequence[str]) -> None:
        """What the command for an instance has printed."""
