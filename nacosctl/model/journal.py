"""A service's journal, as stored in Nacos config. docs/record.md describes the format."""

from dataclasses import dataclass, field, replace

from nacosctl.model import lifecycle
from nacosctl.model.lifecycle import InstanceState, Phase, ReleaseEvent, VersionEvent, VersionState
from nacosctl.model.registry import address_of
from nacosctl.model.roll import Process, Roll
from nacosctl.protocol import intent
from nacosctl.protocol.codec import NOTHING, Unknown
from nacosctl.protocol.intent import Replacing
from nacosctl.protocol.preview import Preview

FORMAT = 1
MAX_HISTORY = 100
MAX_ATTEMPTS = 20
ROLL_COUNTS_CALLS = "nacosctl:roll"  # companions count calls while any version is a canary


@dataclass(frozen=True)
class Version:
    state: VersionState
    since: int = 0
    proven: bool = False  # it has served alone, or was replaced: no newcomer
    standby_until: int = 0
    capacity: int = 0  # how many served when it was replaced
    size: int = 0  # how many were registered when the record was last written
    builds: list[str] = field(default_factory=list)
    redeployed: bool = False  # its instances have changed during standby
    unknown: Unknown = NOTHING

    @property
    def on(self) -> bool:
        return self.state in lifecycle.SERVING


@dataclass(frozen=True)
class InstanceEntry:
    """An instance as nacosctl last left or found it."""

    version: str
    state: InstanceState
    process: str = ""
    mark: int = 0  # of the switch that made it so; 0 if none did
    served: int = 0  # when that switch had been read back
    weight: float | None = None  # its own weight, while a step has lent it another
    companion: bool = False  # it has reported, perhaps from several processes
    confirmed: bool = False  # a run has seen that it was safe to stop
    unknown: Unknown = NOTHING
    registered_offline: bool | None = None  # as far as could be seen; kept on a cluster only
    warm_up: float = 0  # the seconds of the ramp that it went online with
    cold_since: int = 0  # when that ramp began

    @property
    def enabled(self) -> bool:
        return self.state in lifecycle.ENABLED

    @property
    def has_companion(self) -> bool:
        return self.companion or bool(self.process)

    @property
    def taken_out(self) -> bool:
        return self.state in lifecycle.TAKEN_OUT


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
    judged: list[str] = field(default_factory=list)  # the gates that have passed on real calls
    no_wait: bool = False  # its last switch was made, and nobody waited for the consumers
    unknown: Unknown = NOTHING

    @property
    def undone(self) -> bool:
        return self.phase in lifecycle.UNDONE

    @property
    def under_way(self) -> bool:
        """It may have instances left to switch."""
        return self.phase in lifecycle.UNCONFIRMED and not self.no_wait

    def after(self, event: ReleaseEvent) -> "Release":
        phase = lifecycle.after(self.phase, lifecycle.RELEASE[event]) or self.phase
        return self if phase == self.phase else replace(self, phase=phase, no_wait=False)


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
    version: str = ""  # of the release that it made or undid
    before: list[str] = field(default_factory=list)  # the versions that served
    after: list[str] = field(default_factory=list)
    progress: str = ""  # of a roll
    unknown: Unknown = NOTHING


@dataclass(frozen=True)
class LabelSource:
    """Another service of the same processes, whose labels stand for those that this one's instances lack."""

    group: str
    service: str
    version_key: str


@dataclass
class Journal:
    format: int
    group: str
    service: str
    version_key: str
    labels_from: LabelSource | None = None
    mark: int = 0
    writing: bool = False  # instance writes were begun and not read back
    versions: dict[str, Version] = field(default_factory=dict)
    instances: dict[str, InstanceEntry] = field(default_factory=dict)
    release: Release | None = None
    roll: Roll | None = None
    preview: Preview | None = None
    # By pipeline: the version of a promote that has switched nothing, so that its failure hook undoes nothing.
    attempts: dict[str, str] = field(default_factory=dict)
    history: list[Entry] = field(default_factory=list)
    # By instance: what ran there at `offline --instance`, until nacosctl puts it online again.
    taken_out: dict[str, Process] = field(default_factory=dict)
    unknown: Unknown = NOTHING

    def copy(self) -> "Journal":
        return replace(
            self, versions=dict(self.versions), instances=dict(self.instances), history=list(self.history)
        )

    def intent(self) -> intent.Intent:
        states: dict[str, str] = {name: v.state for name, v in self.versions.items()}
        builds = {name: v.builds for name, v in self.versions.items() if v.state == "live"}
        if self.roll and self.roll.phase == "open" and self.roll.counts_calls:
            states[ROLL_COUNTS_CALLS] = "canary"
        return intent.Intent(
            intent.FORMAT, self.version_key, states, builds, self._replacing(), self._previewed()
        )

    def open_preview(self, now: float) -> Preview | None:
        return self.preview if self.preview and now < self.preview.until else None

    def _previewed(self) -> Preview | None:
        if not self.preview:
            return None
        version = self.preview.version
        out = (name for name, entry in self.instances.items() if entry.version == version and entry.taken_out)
        return replace(self.preview, left_out=sorted("{}:{}".format(*address_of(name)) for name in out))

    def _replacing(self) -> Replacing | None:
        """Who must come up offline: a roll's replacements, until they have passed their gates."""
        if not self.roll:
            return None
        online = {name for name, entry in self.instances.items() if entry.enabled}
        addresses = [
            slot.now.instance.dialled
            for slot in self.roll.batch.values()
            if slot.stage in lifecycle.AWAITING_PROCESS or (slot.touched and slot.now.id not in online)
        ]
        if not (self.roll.phase == "open" and self.roll.at(*lifecycle.AWAITING_PROCESS)):
            return Replacing(addresses) if addresses else None
        known = {build for version in self.versions.values() for build in version.builds}
        known |= {slot.now.build for slot in self.roll.at("waiting", "done").values()} - {""}
        return Replacing(addresses, sorted(known), self.roll.expecting_until)

    def state(self, version: str) -> VersionState | None:
        return self.versions[version].state if version in self.versions else None

    def is_on(self, version: str) -> bool:
        return version in self.versions and self.versions[version].on

    def is_proven(self, version: str) -> bool:
        return version in self.versions and self.versions[version].proven

    def move(self, version: str, event: VersionEvent, now: int) -> None:
        old = self.state(version)
        state = lifecycle.after(old, lifecycle.VERSION[event])
        is_decided = event == "reject" or (state != old and state in lifecycle.DECIDED)
        if is_decided and self.preview and self.preview.version == version:
            self.preview = None
        if state and state != old:
            entry = self.versions.get(version) or Version(state)
            self.versions[version] = replace(entry, state=state, since=now, standby_until=0, redeployed=False)

    def releasing(self, version: str) -> Release | None:
        """The last release, if it is this version's and still stands."""
        release = self.release
        return (
            release
            if release and release.version == version and not (release.undone or release.guessed)
            else None
        )

    def move_release(self, event: ReleaseEvent) -> None:
        self.release = self.release and self.release.after(event)

    def note_attempt(self, pipeline: str, version: str) -> None:
        self.forget_attempt(pipeline)
        self.attempts = dict([*self.attempts.items(), (pipeline, version)][-MAX_ATTEMPTS:])

    def forget_attempt(self, pipeline: str) -> None:
        self.attempts = {name: version for name, version in self.attempts.items() if name != pipeline}

    def log(self, entry: Entry) -> None:
        runs = [earlier.run for earlier in self.history]
        if entry.run in runs:
            self.history[runs.index(entry.run)] = entry
        else:
            self.history = [*self.history, entry][-MAX_HISTORY:]
