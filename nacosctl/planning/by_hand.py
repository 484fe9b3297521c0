"""The plans of `online`, `offline` and `weight`. Pure."""

import statistics
from collections.abc import Mapping
from dataclasses import replace

from nacosctl import words
from nacosctl.model.observe import MAX_ABSENT_INSTANCES, note_sole_server
from nacosctl.model.survey import Survey
from nacosctl.planning import missing, releases
from nacosctl.planning.plan import Plan
from nacosctl.planning.releases import ReleaseSettings
from nacosctl.planning.replacement import process_of
from nacosctl.planning.selection import Selection


def online(survey: Survey, selection: Selection, settings: ReleaseSettings) -> Plan:
    plan = Plan(survey)
    chosen = selection.members(survey)
    ids = {member.id for member in chosen}
    versions = dict.fromkeys(member.version for member in chosen)
    for version in versions:
        members = survey.of(version)
        whole = all(m.id in ids or m.instance.enabled or survey.known(m).taken_out for m in members)
        releases.went_online(plan, version, whole, settings)
    usable = {version: _usable_weight(survey, version) for version in versions}
    for member in chosen:
        weight = None if member.instance.weight > 0 else usable[member.version]
        plan.put(member, "online" if plan.journal.is_on(member.version) else "in", weight)
    if any(plan.journal.state(name) != "canary" == survey.journal.state(name) for name in plan.own_versions):
        plan.return_lent_weights()
    note_sole_server(plan.journal, plan.enabled_versions_after())
    if sick := [member.instance.address for member in chosen if not member.instance.healthy]:
        plan.notes.append(f"Unhealthy, so not serving yet: {words.listed(sick)}.")
    if survey.hidden and not selection.addresses:
        plan.notes.append(missing.hidden_note(survey))
    return plan


def _usable_weight(survey: Survey, version: str) -> float:
    peers = [other.instance.weight for other in survey.of(version) if other.instance.weight > 0]
    return statistics.median_low(peers or [i.weight for i in survey.instances if i.serving] or [1.0])


def offline(survey: Survey, selection: Selection, settings: ReleaseSettings) -> Plan:
    plan = Plan(survey)
    chosen = selection.members(survey, may_be_gone=True)
    plan.take_offline(chosen)
    plan.named = selection.among(survey.departed)
    if selection.addresses:
        for member in chosen:
            if survey.journal.is_on(member.version):
                plan.put(member, "out")
    elif chosen and selection.version is not None and selection.version not in plan.enabled_versions_after():
        releases.went_offline(plan, selection.version, settings)
        # Taken offline cluster by cluster: the whole version comes back together.
        for member in survey.of(selection.version):
            if survey.known(member).state == "paused":
                plan.put(member, "offline")
    else:
        for member in chosen:
            if member.instance.enabled and survey.journal.is_on(member.version):
                plan.put(member, "paused")
    if not chosen:
        plan.notes.append(f"{selection} is no longer registered.")
    return plan


def note_processes(plan: Plan, selection: Selection, connections: Mapping[str, str]) -> Plan:
    """What runs at each address that it names, so that `wait --ready` can tell the next process from it."""
    if not selection.addresses:
        return plan
    survey, known = plan.survey, plan.journal.taken_out
    noted = {}
    for member in selection.among([*survey.departed, *survey.members]):
        found = process_of(member, connections.get(member.id, ""))
        # A report may be missing for a moment, and then the journal knows the process.
        entry = survey.journal.instances.get(member.id)
        reporters = found.reporters or ([entry.process] if entry and entry.process else [])
        noted[member.id] = replace(found, reporters=reporters, seen_gone=not survey.is_registered(member))
    others = {name: process for name, process in known.items() if name not in noted}
    plan.journal.taken_out = dict([*others.items(), *noted.items()][-MAX_ABSENT_INSTANCES:])
    return plan


def forced_offline(survey: Survey, selection: Selection, settings: ReleaseSettings) -> Plan:
    """It takes the operator's word that an instance whose report has vanished now runs without the companion."""
    plan = offline(survey, selection, settings)
    for name, target in plan.targets.items():
        if not target.member.reports:
            plan.targets[name] = replace(target, known=replace(target.known, process="", companion=False))
    return plan


def weight(survey: Survey, selection: Selection, value: float) -> Plan:
    plan = Plan(survey)
    for member in selection.members(survey):
        plan.put(member, survey.known(member).state, value)
    if value == 0:
        plan.notes.append(
            "Weight 0 is not offline: Dubbo and Higress go on calling. To stop all calls, use offline."
        )
    elif value != int(value):
        plan.notes.append("The Go SDK, APISIX and Higress mishandle a weight that is not a whole number.")
    return plan
