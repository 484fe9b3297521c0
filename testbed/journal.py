"""What the sample workers did, read from the file that they all append to."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple


class Entry(NamedTuple):
    event: str  # sent, start, slow, end or interrupted
    kind: str
    id: str  # of a job's run: the second it was due
    version: str
    time: float


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._file = folder / "journal"
        self._file.touch()

    def entries(
        self, event: str, kind: str | None = None, version: str | None = None, since: float = 0
    ) -> list[Entry]:
        rows = map(str.split, self._file.read_text().split("\n")[:-1])
        entries = (
            Entry(row[0], row[1], row[2], row[3], int(row[4]) / 1000) for row in rows if row[0] == event
        )
        return [
            entry
            for entry in entries
            if kind in (None, entry.kind) and version in (None, entry.version) and entry.time >= since
        ]

    def counts(self, event: str, kind: str) -> Counter[str]:
        """How often each id has had the event."""
        return Counter(entry.id for entry in self.entries(event, kind))

    def unfinished(self, kind: str, version: str) -> int:
        return len(self.entries("start", kind, version)) - len(self.entries("end", kind, version))

    @contextmanager
    def slow(self, kind: str) -> Iterator[None]:
        """Inside the block, work of this kind starts but does not end."""
        flag = self.folder / f"slow-{kind}"
        flag.touch()
        try:
            yield
        finally:
            flag.unlink()
