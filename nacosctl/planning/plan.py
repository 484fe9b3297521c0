"""A plan: what each instance is to be, and the journal once it is. Pure."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from nacosctl import words
from nacosctl.errors import Refused
from nacosctl.model.journal import InstanceEntry, Journal
from nacosctl.model.lifecycle import InstanceState
from nacosctl.model.observe import note_builds
from nacosctl.model.registry import Instance
from nacosctl.model.survey import Member, Survey


@dataclass(frozen=True)
class Target:
    member: Member
    known: InstanceEntry
    after: Instance

    @property
    def before(self) -> Instance:
        return self.member.instance

    @property
    def changes(self) -> bool:
        return not self.is_met_by(self.before)

    def is_met_by(self, instance: Instance) -> bool:
        # Servers keep a weight in single precision, or to two decimals.
        return instance.enabled == self.after.enabled and abs(instance.weight - self.after.weight) <= 0.002

    @property
    def action(self) -> str:
        if self.before.enabled == self.after.enabled:
            return f"weight {self.after.weight:g}"
        return "online" if self.after.enabled else "offline"


class Plan:
    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.journal = survey.journal.copy()
        self.targets: dict[str, Target] = {}
        self.notes: list[str] = []
        # A later run that turns one of these around supersedes this one.
        self.own_versions: set[str] = set()
        self.owns_release = False
        self.named: list[Member] = []  # asked for by address, and no longer registered

    @property
    def changes(self) -> list[Target]:
        return [target for target in self.targets.values() if target.changes]

    @property
    def going_online(self) -> list[Instance]:
        return [t.after for t in self.targets.values() if t.after.enabled and not t.before.enabled]

    @property
    def departed(self) -> list[Member]:
        """Those that it would take offline, had they not left the registry. They may still be draining."""
        off = {version for version in self.own_versions if not self.journal.is_on(version)}
        return [member for member in self.survey.departed if member.version in off or member in self.named]

    @property
    def confirms_release(self) -> bool:
        """Whether consumers that confirm this plan have thereby confirmed the last switch of the release."""
        release = self.journal.release
        by_hand = release and release.phase == "closing" and self.own_versions >= set(release.replaces)
        return self.owns_release or bool(by_hand)

    def put(
        self, member: Member, state: InstanceState, weight: float | None = None, lent: bool = False
    ) -> None:
        """Without a `weight` the instance has its own. A `lent` weight is taken back by the next plan."""
        known = self.survey.known(member)
        own = member.instance.weight if known.weight is None else known.weight
        # Remembered until it is seen to be back: the run may die before its write.
        remembered = own if lent else known.weight if weight is None else None
        known = replace(known, state=state, weight=remembered)
        after = replace(member.instance, enabled=known.enabled, weight=own if weight is None else weight)
        self.targets[member.id] = Target(member, known, after)

    def take_offline(self, members: Iterable[Member]) -> None:
        for member in members:
            known = self.survey.known(member)
            self.put(member, known.state if known.taken_out else "offline")

    def return_lent_weights(self) -> None:
        for member in self.survey.members:
            known = self.survey.known(member)
            if known.weight is not None and member.id not in self.targets:
                self.put(member, known.state)

    def instances_after(self) -> list[Instance]:
        return [self.targets[i.id].after if i.id in self.targets else i for i in self.survey.instances]

    def enabled_versions_after(self) -> set[str]:
        return {
            m.version
            for m, after in zip(self.survey.members, self.instances_after(), strict=True)
            if after.enabled
        }

    def waves(self) -> list[list[Target]]:
        """The changes, in an order such that consumers may safely see any first part of them."""
        enables = [t for t in self.changes if t.after.enabled and not t.before.enabled]
        disables = [t for t in self.changes if t.before.enabled and not t.after.enabled]
        weights = [t for t in self.changes if t.before.enabled == t.after.enabled]
        waves = [weights, enables, disables] if enables else [disables, weights]
        return [wave for wave in waves if wave]

    def describe(self) -> list[str]:
        groups: dict[tuple[str, str], list[str]] = {}
        for target in (target for wave in self.waves() for target in wave):
            groups.setdefault((target.member.version, target.action), []).append(target.after.address)
        return [
            f"{words.label(name)} {what}: {words.listed(where, 4)}" for (name, what), where in groups.items()
        ]

    def recorded(self, mark: int, doubted: Iterable[str] = (), warm_up: float = 0) -> Journal:
        """The journal to store before the first write. What cannot be dated from an earlier switch gets `mark`."""
        journal = self.journal.copy()
        doubted = set(doubted)
        for name, target in self.targets.items():
            fresh = target.changes or not target.known.served or name in doubted
            journal.instances[name] = (
                replace(target.known, mark=mark, served=0, confirmed=False) if fresh else target.known
            )
            journal.mark = mark if fresh else journal.mark
            if target.before.enabled != target.after.enabled:
                ramp = warm_up if target.after.enabled else 0
                journal.instances[name] = replace(journal.instances[name], warm_up=ramp, cold_since=0)
        online = [target.member for target in self.targets.values() if target.after.enabled]
        back = {member.id for member in online}
        journal.taken_out = {name: one for name, one in journal.taken_out.items() if name not in back}
        for version in filter(journal.is_on, {member.version for member in online}):
            note_builds(journal, version, [member for member in online if member.version == version])
        journal.writing = bool(self.changes)
        return journal

    def result(self) -> Survey:
        return self.survey.with_instances(self.instances_after(), self.recorded(self.journal.mark + 1))


Planner = Callable[[Survey], Plan]


def check_floor(plan: Plan, force: bool) -> None:
    """Refuse to leave the service, or a cluster that is serving, with no healthy instance."""
    # A node that lags still lists what another run has just taken offline.
    gone = {m.id for m in plan.survey.members if not plan.survey.known(m).enabled} - plan.targets.keys()
    before = {i.cluster for i in plan.survey.instances if i.serving and i.id not in gone}
    after = {i.cluster for i in plan.instances_after() if i.serving and i.id not in gone}
    emptied = before - after
    release = plan.journal.release
    if after and release and release.undone:
        # A cluster that only a failed release opened goes with it.
        others = {
            m.instance.cluster
            for m in plan.survey.members
            if m.instance.serving and m.version != release.version
        }
        emptied &= {*release.clusters, *others}
    if not emptied:
        return
    where = (
        f"cluster {words.listed(sorted(emptied))} of {plan.survey.service}"
        if after
        else str(plan.survey.service)
    )
    if not force:
        raise Refused(
            f"This would leave {where} with no healthy instance.",
            "Put another version online there first, or pass --force.",
        )
    plan.notes.append(
        f"Nothing serves in {where}. Some clients ignore an empty list and go on calling the last one."
    )
