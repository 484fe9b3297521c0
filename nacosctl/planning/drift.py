"""Differences between the intent and the registry, and the plan that repairs those that can be. Pure."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from nacosctl import words
from nacosctl.model.survey import Member, Survey
from nacosctl.planning.pairing import Connections, Side, pair
from nacosctl.planning.plan import Plan


@dataclass(frozen=True)
class Drift:
    kind: str
    text: str
    member: Member | None = None
    repair: Literal["online", "offline"] | None = None  # None: it takes a person


def find_drift(survey: Survey, born_offline: Collection[str] = ()) -> list[Drift]:
    """`born_offline` are the ids of instances that were seen to register offline."""
    lit = {member.version for member in survey.members if member.instance.serving}
    found = [_of_state(survey, m, born_offline, m.version in lit) for m in survey.members if survey.stored]
    found += [_of_label(survey, member) for member in survey.members]
    serving = [name for name in survey.enabled_versions() if survey.journal.is_on(name)]
    unknown = [name for name in serving if survey.stored and name not in survey.stored.versions]
    if unknown and len(serving) > 1:
        others = words.labels(name for name in serving if name != unknown[0])
        found.append(
            Drift(
                "unknown_version",
                f"{words.label(unknown[0])} serves beside {others}, and no release put it online",
            )
        )
    return [drift for drift in found if drift]


def half_switched(survey: Survey, unit: Sequence[Survey], connections: Connections) -> list[Drift]:
    """Its instances that are online, though their process has been taken offline in another service."""
    if any(one.journal.release and one.journal.release.phase == "open" for one in unit):
        return []  # a step may go by weight in one service, and by instances in the next
    return [
        Drift(
            "half_switched",
            f"{one.instance.address} is online, but its process is offline in {other.service}",
            one,
        )
        for other in unit
        if other is not survey
        for match in pair(
            Side(survey.service, survey.members), Side(other.service, other.members), connections
        )
        if match.theirs and not any(one.instance.enabled for one in match.theirs)
        for one in match.ours
        if one.instance.serving
    ]


def _of_state(
    survey: Survey, member: Member, born_offline: Collection[str], version_serves: bool
) -> Drift | None:
    known, state = survey.known(member), survey.journal.state(member.version)
    address, version = member.instance.address, words.label(member.version)
    if member.instance.enabled:
        if survey.journal.is_on(member.version) or known.state == "in":
            return None
        how = "on standby" if state == "standby" else "not released" if state == "offline" else state
        return Drift("online", f"{address} is online, but {version} is {how}", member, "offline")
    if (
        state != "live"
        or known.state in ("out", "paused")
        or is_under_way(survey)
        or _is_rolled(survey, member)
    ):
        return None
    if survey.is_other_build(member):
        return Drift("build", f"{address} is offline, and runs another build than the live {version}", member)
    reports = member.reports.values()
    never_online = (
        all(r.never_online for r in reports)
        if reports
        else known.state == "offline" or member.id in born_offline
    )
    # With the whole version dark, the journal cannot tell who was taken out.
    if never_online and (reports or member.id in born_offline or version_serves):
        return Drift("offline", f"{address} came up offline, but {version} is live", member, "online")
    cause = "somebody may have taken it out"
    if _may_be_dropped(survey, member):
        cluster = member.instance.cluster
        if not any(one.instance.cluster == cluster for one in survey.serving(member.version)):
            text = f"{address} is offline like the rest of the live {version}: Nacos has dropped its switch"
            return Drift("dropped", text, member, "online")
        cause += ", or Nacos has dropped its switch"
    return Drift("taken_out", f"{address} is offline, but {version} is live; {cause}", member)


def _is_rolled(survey: Survey, member: Member) -> bool:
    roll = survey.journal.roll
    return bool(roll and any(slot.now.id == member.id for slot in roll.batch.values()))


def _may_be_dropped(survey: Survey, member: Member) -> bool:
    left = survey.stored.instances.get(member.id) if survey.stored and survey.clustered else None
    if not left or member.reports or left.version != member.version:
        return False
    return bool(left.mark and left.enabled and left.registered_offline is not False)


def held_by_switch(survey: Survey) -> list[Member]:
    """Those that are online only for as long as a cluster remembers their switch."""
    return [
        member
        for member in survey.members
        if member.instance.enabled and not member.reports
        if (known := survey.known(member)).enabled and known.registered_offline and not known.companion
        if survey.journal.is_on(member.version) or known.state == "in"
    ]


def may_be_stale(survey: Survey) -> bool:
    """Whether the list could hide a switch that a cluster has deleted. A companion mends its own."""
    bare = (member for member in survey.members if not member.reports)
    return survey.clustered and any(survey.known(member).mark for member in bare)


def dependence(survey: Survey) -> str:
    """What a user must know of the instances that are held by a switch; empty if there are none."""
    if not (held := held_by_switch(survey)):
        return ""
    return (
        f"{words.labels(member.version for member in held)} came up offline and has no companion, so it is online"
        " only while Nacos keeps its switch. A restart of a Nacos node or of the balancer can drop that."
        " Keep guard running, and deploy with the companion or online from now on."
    )


def _of_label(survey: Survey, member: Member) -> Drift | None:
    if not any(survey.journal.version_key in report.labels for report in member.reports.values()):
        return None  # its version is its label, or that of its process in another service
    label = member.instance.metadata.get(survey.journal.version_key, "")
    if label == member.version:
        return None
    text = f"{member.instance.address} is labelled {words.label(label)} in Nacos, but runs {words.label(member.version)}"
    return Drift("label", text, member)


def is_under_way(survey: Survey) -> bool:
    """Whether a release has instances offline on purpose, or has yet to enable them."""
    release, roll = survey.journal.release, survey.journal.roll
    if roll and roll.phase == "open" and survey.now < roll.expecting_until:
        return True
    return survey.journal.writing or bool(release and release.under_way and release.phase != "closing")


def repair(survey: Survey, born_offline: Collection[str] = ()) -> Plan:
    plan = Plan(survey)
    drifts = [(drift.repair, drift.member) for drift in find_drift(survey, born_offline) if drift.member]
    for action, member in drifts:
        if action == "online" and member.instance.usable:
            plan.put(member, "online")
    # Only where a version that should serve does: a repair never empties a cluster.
    after = zip(survey.members, plan.instances_after(), strict=True)
    covered = {i.cluster for m, i in after if i.serving and survey.journal.is_on(m.version)}
    plan.take_offline(
        member
        for action, member in drifts
        if action == "offline" and (member.instance.cluster in covered or not member.instance.serving)
    )
    return plan
