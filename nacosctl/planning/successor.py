"""Whether the process that another tool has started at an address is ready. Pure: the caller supplies the time."""

from dataclasses import replace

from nacosctl.model.registry import SNAPSHOT_LAG
from nacosctl.model.roll import Process
from nacosctl.model.survey import Member
from nacosctl.planning.replacement import Likeness, compare, process_of

# A companion that has only lost its connection registers again first, and reports a moment later.
REPORT_DUE = 10.0
_FAULTS = {
    "old": "is still the old process",
    "unknown": "may still be the old process",
    "new": "is unhealthy",
}


class Successor:
    def __init__(self, taken_out: Process | None) -> None:
        """With no record of what was taken out, whatever is there at the first look counts as the old process."""
        self.is_recorded = taken_out is not None
        self.likeness: Likeness | None = None  # of what was registered at the last look
        self._old = taken_out
        self._is_first_look = True
        self._new_since: float | None = None

    def unready(self, member: Member | None, connection: str, now: float) -> str:
        """Why it is not ready; empty if it is."""
        found = process_of(member, connection) if member else None
        if self._is_first_look:
            self._old, self._is_first_look = self._old or found, False
        if not (member and found):
            self._old, self._new_since = self._old and replace(self._old, seen_gone=True), None
            self.likeness = None
            return "is not registered"
        self.likeness = compare(self._old, found) if self._old else "new"
        if self.likeness != "new" or not member.instance.healthy:
            self._new_since = None
            return _FAULTS[self.likeness]
        since = self._new_since = now if self._new_since is None else self._new_since
        if self._old and self._old.reporters and not found.reporters and now - since < REPORT_DUE:
            return "has not reported yet"
        # Lists and reports lag apart, so for a moment a new report shows beside the old registration.
        return "has only just registered" if now - since < SNAPSHOT_LAG else ""
