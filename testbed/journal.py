"""What the sample workers did, read from the file that they all append to."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from testbed.process import wait_until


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
        self._read = 0
        self._by_event: dict[str, list[Entry]] = defaultdict(list)

    def entries(
        self, event: str, kind: str | None = None, version: str | None = None, since: float = 0
    ) -> list[Entry]:
        self._catch_up()
        return [
            entry
            for entry in self._by_event[event]
            if kind in (None, entry.kind) and version in (None, entry.version) and entry.time >= since
        ]

    def _catch_up(self) -> None:
        """Tests ask many times a second, so each line is read once."""
        with self._file.open("rb") as file:
            file.seek(self._read)
            whole_lines = b"".join(file.read().rpartition(b"\n")[:2])
        self._read += len(whole_lines)
        for event, kind, name, version, millis in map(str.split, whole_lines.decode().splitlines()):
            self._by_event[event].append(Entry(event, kind, name, version, int(millis) / 1000))

    def counts(self, event: str, kind: str) -> Counter[str]:
        """How often each id has had the event."""
        return Counter(entry.id for entry in self.entries(event, kind))

    def lost_and_repeated(self, kind: str, patience: float = 30) -> tuple[Counter[str], Counter[str]]:
        """Of the messages sent, once the last of them have had time to be handled."""
        sent = self.counts("sent", kind)
        with suppress(TimeoutError):
            wait_until(lambda: not sent - self.counts("end", kind), "the last messages", patience)
        return sent - self.counts("end", kind), self.counts("start", kind) - sent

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
