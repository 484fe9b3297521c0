"""Bringing a journal up to date with what others have done to the registry. Pure."""

from dataclasses import replace

from nacosctl.model.journal import InstanceEntry, Journal
from nacosctl.model.lifecycle import InstanceState
from nacosctl.model.survey import Member, Survey

MAX_ABSENT_VERSIONS = 50
MAX_ABSENT_INSTANCES = 500
MAX_BUILDS = 20
# For so long after a switch, a node that shows otherwise is taken to lag: once it was read back, and if it never was.
NODE_LAG, LONGEST_NODE_LAG = 10, 600


def observe(found: Survey) -> Survey:
    journal = found.journal.copy()
    for version in found.enabled_versions():
        if version not in journal.versions:
            inherited = _inherited_online(found.of(version), journal)
            journal.move(version, "held back" if inherited else "found online", found.now)
    serving = {version for version in found.enabled_versions() if journal.is_on(version)}
    for member in found.members:
        last = journal.instances.get(member.id)
        if found.clustered and last and _lags(member, last, found.now):
            continue
        _observe_instance(journal, member, member.version in serving)
        if found.clustered:
            entry = journal.instances[member.id]
            journal.instances[member.id] = replace(
                entry, registered_offline=_registered_offline(member, last)
            )
    for version in serving:
        journal.versions[version] = replace(journal.versions[version], size=len(found.of(version)))
        note_builds(journal, version, [one for one in found.of(version) if one.instance.enabled])
    note_sole_server(journal, serving)
    _drop_what_has_gone(journal, found, serving)
    return replace(found, journal=journal)


def note_builds(journal: Journal, version: str, online: list[Member]) -> None:
    """A label stands for the builds that have been online under it."""
    entry = journal.versions[version]
    if new := sorted({member.build for member in online} - {"", *entry.builds}):
        journal.versions[version] = replace(entry, builds=[*entry.builds, *new][-MAX_BUILDS:])


def note_sole_server(journal: Journal, serving: set[str]) -> None:
    if len(serving) == 1 and journal.state(version := next(iter(serving))) == "live":
        journal.versions[version] = replace(journal.versions[version], proven=True)


def _inherited_online(members: list[Member], journal: Journal) -> bool:
    """Nacos hands an operator's switch to the next process at an address. A rolling update looks the same, so
    it takes a sign that the version was deployed offline."""

    def took_a_switched_address(member: Member) -> bool:
        known = journal.instances.get(member.id)
        return bool(known and known.mark and known.enabled and known.version != member.version)

    enabled = [member for member in members if member.instance.enabled]
    meant_offline = len(enabled) < len(members) or any(
        r.starts_offline for m in enabled for r in m.reports.values()
    )
    return meant_offline and all(map(took_a_switched_address, enabled))


def _lags(member: Member, last: InstanceEntry, now: int) -> bool:
    """Whether the list is older than the switch that the journal tells of."""
    is_same = last.version == member.version and member.process in ("", last.process)
    if not (is_same and last.mark) or last.enabled == member.instance.enabled:
        return False
    if last.served:
        return now - last.served <= NODE_LAG
    return not last.enabled and now - last.mark // 1000 <= LONGEST_NODE_LAG


def _registered_offline(member: Member, last: InstanceEntry | None) -> bool | None:
    """Nacos shows a registration only with the switch laid over it, so this errs towards yes."""
    same = last if last and last.version == member.version else None
    if same and same.enabled == member.instance.enabled:
        return same.registered_offline
    if not member.instance.enabled:
        return True
    # Online by another's switch, or by the one that the address's last process had.
    return last.registered_offline if last and (same or last.enabled) else False


def _observe_instance(journal: Journal, member: Member, version_serves: bool) -> None:
    last = journal.instances.get(member.id)
    same = last if last and last.version == member.version else None
    restarted = bool(same and same.process and member.process and same.process != member.process)
    if journal.state(member.version) in ("standby", "retired") and (restarted or not same):
        journal.versions[member.version] = replace(journal.versions[member.version], redeployed=True)
    if same and same.weight == member.instance.weight:
        same = replace(same, weight=None)
    if same and same.enabled == member.instance.enabled:
        process, companion = member.process or same.process, same.companion or bool(member.reports)
        if (process, companion) != (same.process, same.companion):
            same = replace(same, process=process, companion=companion)
        journal.instances[member.id] = same
        return
    state: InstanceState = "online"
    if not member.instance.enabled:
        state = "found-out" if version_serves and not _is_owed(journal, member, last) else "offline"
    journal.instances[member.id] = InstanceEntry(
        member.version,
        state,
        member.process or (same.process if same else ""),
        weight=same.weight if same else None,
        companion=bool(member.reports or (same and same.companion)),
    )


def _is_owed(journal: Journal, member: Member, last: InstanceEntry | None) -> bool:
    """Whether an offline instance of a serving version is waiting to be enabled, and was not taken out."""
    if last and last.version == member.version:
        return bool(last.mark and not last.served)  # our own write did not land
    if last and not last.enabled:
        return True  # it inherited the switch of the address's last tenant
    release = journal.release
    if not (release and release.under_way):
        return False
    return member.version in release.replaces if release.undone else member.version == release.version


def _drop_what_has_gone(journal: Journal, found: Survey, serving: set[str]) -> None:
    present = {member.id for member in found.members}
    absent = [name for name in journal.instances if name not in present]
    # Switched addresses are kept for a while: the next process there inherits the switch.
    worth_keeping = [
        name for name in absent if journal.instances[name].mark or journal.instances[name].taken_out
    ]
    kept = set(sorted(worth_keeping, key=lambda name: journal.instances[name].served)[-MAX_ABSENT_INSTANCES:])
    for name in absent:
        if name not in kept:
            del journal.instances[name]

    release = journal.release
    protected = {release.version, *release.replaces} if release else set()
    gone = [name for name in journal.versions if name not in found.by_version and name not in protected]
    recent = set(sorted(gone, key=lambda name: journal.versions[name].since)[-MAX_ABSENT_VERSIONS:])
    for name in gone:
        if name not in recent or (serving and journal.is_on(name)):
            del journal.versions[name]
