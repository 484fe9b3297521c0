"""A service's journal, as stored in Nacos config. docs/record.md describes the format."""

from dataclasses import dataclass, field, replace
from typing import Literal

from nacosctl.protocol import intent
from nacosctl.protocol.codec import Unknown

FORMAT = 1
MAX_HISTORY = 100
NOTHING = Unknown()

VersionState = Literal["live", "canary", "standby", "retired", "rejected", "offline"]
# nacosctl switched "in" and "out" singly, and "paused" with its cluster; somebody else took "found-out" out.
InstanceState = Literal["online", "in", "offline", "out", "paused", "found-out"]
# "reversed" is a finished release that was undone by hand.
Phase = Literal["open", "closing", "done", "rolling-back", "rolled-back", "reversed"]


@dataclass(frozen=True)
class Version:
    state: VersionState
    since: int = 0
    proven: bool = False  # it has served alone, or was replaced: no newcomer
    standby_until: int = 0
    capacity: int = 0  # how many served when it was replaced
    builds: list[str] = field(default_factory=list)
    redeployed: bool = False  # its instances have changed during standby
    unknown: Unknown = NOTHING

    @property
    def on(self) -> bool:
        return self.state in ("live", "canary")


@dataclass(frozen=True)
class InstanceEntry:
    """An instance as nacosctl last left or found it."""

    version: str
    state: InstanceState
    process: str = ""
    mark: int = 0  # of the switch that made it so; 0 if none did
    served: int = 0  # when that switch had been read back
    weight: float | None = None  # its own weight, while a step has lent it another
    unknown: Unknown = NOTHING

    @property
    def enabled(self) -> bool:
        return self.state in ("online", "in")

    @property
    def taken_out(self) -> bool:
        return self.state in ("out", "paused", "found-out")


@dataclass(frozen=True)
class Release:
    version: str
    replaces: list[str]
    phase: Phase
    started: int
    pipeline: str = ""
    clusters: list[str] = field(default_factory=list)  # those that served before it
    share: int = 0  # the last step, in percent; 0 while both versions simply serve
    baked: int = 0  # seconds at that step with every gate passing
    guessed: bool = False  # one of two versions was taken offline, and nothing told which is the older
    unknown: Unknown = NOTHING

    @property
    def undone(self) -> bool:
        return self.phase in ("rolling-back", "rolled-back", "reversed")


@dataclass(frozen=True)
class Entry:
    run: str
    at: int
    command: str
    result: str = "started"
    changed: int = 0
    user: str = ""
    reason: str = ""
    url: str = ""
    commit: str = ""
    unknown: Unknown = NOTHING


@dataclass
class Journal:
    format: int
    group: str
    service: str
    version_key: str
    mark: int = 0
    writing: bool = False  # instance writes were begun and not read back
    versions: dict[str, Version] = field(default_factory=dict)
    instances: dict[str, InstanceEntry] = field(default_factory=dict)
    release: Release | None = None
    history: list[Entry] = field(default_factory=list)
    unknown: Unknown = NOTHING

    def copy(self) -> "Journal":
        return replace(
            self, versions=dict(self.versions), instances=dict(self.instances), history=list(self.history)
        )

    def intent(self) -> intent.Intent:
        states: dict[str, str] = {name: v.state for name, v in self.versions.items()}
        builds = {name: v.builds for name, v in self.versions.items() if v.state == "live" and v.builds}
        return intent.Intent(intent.FORMAT, self.version_key, states, builds)

    def state(self, version: str) -> VersionState | None:
        return self.versions[version].state if version in self.versions else None

    def is_on(self, version: str) -> bool:
        return version in self.versions and self.versions[version].on

    def is_proven(self, version: str) -> bool:
        return version in self.versions and self.versions[version].proven

    def set_state(self, version: str, state: VersionState, now: int) -> None:
        old = self.versions.get(version)
        if not old or old.state != state:
            self.versions[version] = replace(old or Version(state), state=state, since=now, standby_until=0)

    def releasing(self, version: str) -> Release | None:
        """The last release, if it is this version's and still stands."""
        release = self.release
        return (
            release
            if release and release.version == version and not (release.undone or release.guessed)
            else None
        )

    def set_phase(self, phase: Phase) -> None:
        assert self.release
        self.release = replace(self.release, phase=phase)

    def settle_release(self) -> None:
        """Consumers have confirmed its last switch."""
        if self.release and self.release.phase in ("closing", "rolling-back"):
            self.set_phase("done" if self.release.phase == "closing" else "rolled-back")

    def log(self, entry: Entry) -> None:
        runs = [earlier.run for earlier in self.history]
        if entry.run in runs:
            self.history[runs.index(entry.run)] = entry
        else:
            self.history = [*self.history, entry][-MAX_HISTORY:]
