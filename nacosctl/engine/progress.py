"""What a run tells whoever is watching."""

from collections.abc import Mapping
from typing import Protocol

from nacosctl.confirm.safety import Safety
from nacosctl.model.registry import Service


class Progress(Protocol):
    def step(self, message: str) -> None:
        """Something has happened."""

    def waiting(
        self, what: str, heard: Mapping[Service, Safety] | None = None, left: float | None = None
    ) -> None:
        """Called again and again with what is awaited, and the seconds left where that is known."""

    def counting(self, what: str, done: int, total: int) -> None:
        """Work of a known size is advancing."""
