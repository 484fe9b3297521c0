"""The plans of `roll`. Each stores the roll's progress with its switch. Pure."""

from collections.abc import Collection
from dataclasses import replace

from nacosctl.errors import Refused, Superseded
from nacosctl.model.journal import Journal
from nacosctl.model.roll import Roll
from nacosctl.model.survey import Member, Survey
from nacosctl.planning.plan import Plan
from nacosctl.planning.releases import make_sole
from nacosctl.planning.roll_batches import runs_new_build


def take_over(survey: Survey, roll: Roll) -> Plan:
    plan = Plan(survey)
    plan.journal.roll = roll
    plan.journal.forget_attempt("")
    plan.journal.forget_attempt(roll.pipeline)
    return plan


def check_still_mine(journal: Journal, roll: Roll) -> None:
    if not journal.roll or journal.roll.run != roll.run:
        raise Superseded("Another run has taken over this roll.", "See where things stand:", ["status"])


def refuse_during_a_roll(survey: Survey) -> None:
    if survey.journal.roll and survey.journal.roll.phase == "open":
        raise Refused(
            f"A roll of {survey.service} is under way, or was interrupted.",
            "Finish it with roll, or undo it with rollback. To give it up, pass --force.",
        )


def store(journal: Journal, roll: Roll) -> None:
    check_still_mine(journal, roll)
    journal.roll = roll
    for slot in roll.batch.values():
        # The journal's word on the old process does not hold for the new one, nor does the switch that it inherits.
        if slot.new and (entry := journal.instances.get(slot.new.id)):
            fresh = replace(entry, registered_offline=slot.registered_offline)
            journal.instances[slot.new.id] = (
                fresh if slot.new.reporters else replace(fresh, process="", companion=False)
            )


def take_offline(survey: Survey, roll: Roll) -> Plan:
    """The batch, but for those that have passed their gates."""
    plan = _plan(survey, roll)
    slots = [slot for slot in roll.batch.values() if slot.stage != "trying"]
    for member in survey.occupants(slots):
        _put(plan, member, online=False)
    ids = {slot.now.id for slot in slots}
    plan.named = [member for member in survey.departed if member.id in ids]
    return plan


def put_online(survey: Survey, roll: Roll) -> Plan:
    plan = _plan(survey, roll)
    for slot in roll.at("trying").values():
        for member in survey.occupants([slot]):
            make_sole(plan, member.version)
            _put(plan, member, online=True, weight=slot.weight)
    return plan


def stop(survey: Survey, roll: Roll) -> Plan:
    plan = take_offline(survey, roll)
    _reject_what_has_not_lasted(plan, roll)
    return plan


def finish(survey: Survey, roll: Roll) -> Plan:
    """An instance of the new build that started beside a batch was held like a replacement."""
    plan = _plan(survey, roll)
    for member in survey.members:
        held = member.reports and all(
            r.never_online and not r.starts_offline for r in member.reports.values()
        )
        if held and member.instance.usable and runs_new_build(roll, member) and not survey.known(member).mark:
            plan.put(member, "online")
    return plan


def follow(survey: Survey, ids: Collection[str], online: bool) -> Plan:
    """In another service of the same processes, which holds no progress."""
    plan = Plan(survey)
    for member in (member for member in survey.members if member.id in ids):
        if online:
            make_sole(plan, member.version)
        _put(plan, member, online)
    plan.named = [] if online else [member for member in survey.departed if member.id in ids]
    return plan


def _plan(survey: Survey, roll: Roll) -> Plan:
    plan = Plan(survey)
    store(plan.journal, roll)
    return plan


def _put(plan: Plan, member: Member, online: bool, weight: float | None = None) -> None:
    plan.put(member, "online" if online else "out", weight)
    target, entry = plan.targets[member.id], plan.journal.instances[member.id]
    plan.targets[member.id] = replace(
        target, known=replace(entry, state=target.known.state, weight=target.known.weight)
    )


def _reject_what_has_not_lasted(plan: Plan, roll: Roll) -> None:
    """A new label that no instance serves must not come online by itself, nor be taken for the next release."""
    lasting = plan.enabled_versions_after() | {slot.original.version for slot in roll.slots.values()}
    for version in {slot.now.version for slot in roll.batch.values()} - lasting:
        plan.journal.move(version, "reject", plan.survey.now)
