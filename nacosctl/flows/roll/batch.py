"""One batch's way: offline, restarted, checked, and online again."""

from dataclasses import replace

from nacosctl.engine.lasting import wait_out_expiry
from nacosctl.errors import Refused
from nacosctl.flows.bake import stay
from nacosctl.flows.roll.commands import Commands
from nacosctl.flows.roll.judging import Judging, raise_faults
from nacosctl.flows.roll.replacements import Replacements, identify
from nacosctl.flows.roll.rolling import Rolling
from nacosctl.flows.warm_up import wait_until_warm
from nacosctl.gates.work import wait_until_work_has_started
from nacosctl.model.journal import Journal
from nacosctl.model.lifecycle import AWAITING_PROCESS
from nacosctl.planning import roll_plan


def replace_batch(rolling: Rolling, batch: list[str]) -> None:
    judging = Judging(rolling)
    _take_up_earlier_work(rolling)
    rolling.move(batch, "take offline")
    if rolling.roll.at("draining"):
        _take_offline(rolling)
        _wait_until_safe_to_stop(rolling)
        _restart(rolling)
    if not rolling.roll.batch:
        return
    judging.check_before_calls()
    _put_online(rolling)
    _watch(rolling, judging)
    rolling.move(batch, "pass")


def _take_up_earlier_work(rolling: Rolling) -> None:
    """No instance is restarted twice, unless its first restart has failed or was not the one that is wanted now."""
    if rolling.roll.at(*AWAITING_PROCESS) and not rolling.rollout.options.force:
        Replacements(rolling, commands=None).wait()
    for key, slot in rolling.roll.batch.items():
        member = rolling.seen.member(slot.now.id)
        if rolling.roll.undo and not slot.touched:
            rolling.put(key, replace(slot, stage="checking" if member else "waiting"))
        elif slot.doubted or slot.stage in AWAITING_PROCESS or not (member and member.instance.healthy):
            rolling.put(key, slot.after("fail"))


def _take_offline(rolling: Rolling) -> None:
    rolling.rollout.give_time()
    rolling.run.confirmation.forget_processes()
    rolling.apply(roll_plan.take_offline)
    rolling.followers.survey()
    leaving = {key: slot for key, slot in rolling.roll.batch.items() if slot.stage != "trying"}
    rolling.followers.switch(rolling.running(leaving.values()), online=False)
    for key, slot in rolling.roll.at("draining").items():
        for member in rolling.members([slot]):
            rolling.followers.note_old(key, member)


def _wait_until_safe_to_stop(rolling: Rolling) -> None:
    """The write that ends the wait also says that the commands begin, so a kill never finds one unrecorded."""
    rollout, run = rolling.rollout, rolling.run

    def begin_commands(journal: Journal) -> None:
        survey, roll = rolling.seen, rolling.roll
        if not (any(instance.serving for instance in survey.instances) or rollout.options.force):
            raise Refused(
                f"No other instance of {run.service} serves any more, so the batch was not restarted."
            )
        slots = {}
        for key, slot in roll.at("draining").items():
            member = survey.member(slot.now.id)
            old = identify(rolling, member) if member else replace(slot.now, seen_gone=True)
            slots[key] = replace(
                slot.after("run"), old=old, new=None, touched=True, doubted=False, since=survey.now, fault=""
            )
        ours = {slot.now.id for slot in roll.slots.values()}
        others = [member.id for member in survey.members if member.id not in ours]
        until = survey.now + round(rolling.request.exec_timeout + rollout.options.timeout)
        roll = replace(roll.with_slots(slots), others=others, expecting_until=until)
        roll_plan.store(journal, roll)
        rolling.update(roll)

    if followers := rolling.followers.runs:
        rollout.wait_until_safe_to_stop(followers, result="started")
        rolling.drained += [one.confirmation.safety for one in followers]
    rollout.wait_until_safe_to_stop([run], result="started", amend=begin_commands)
    rollout.has_answer = False  # it held for this batch only
    rolling.drained.append(run.confirmation.safety)


def _restart(rolling: Rolling) -> None:
    with Commands(rolling) as commands:
        for key in rolling.roll.at("replacing"):
            commands.start(key)
        Replacements(rolling, commands).wait()
    raise_faults(rolling)


def _put_online(rolling: Rolling) -> None:
    rollout, run = rolling.rollout, rolling.run
    members = rolling.members(rolling.roll.batch.values())
    if any(slot.registered_offline for slot in rolling.roll.batch.values()) and members:
        rolling.save()
        wait_out_expiry(rollout, {run: members[0].version}, among={member.id for member in members})
    rollout.give_time()
    run.confirmation.forget_processes()
    rolling.move(rolling.roll.batch, "put online")
    if members:
        rollout.survey(by_version=False, must_exist=False)  # the new build may register more than the old
    rolling.apply(roll_plan.put_online)
    rolling.followers.switch(rolling.members(rolling.roll.at("trying").values()), online=True)
    if not rolling.roll.undo:
        wait_until_work_has_started(rollout, lambda _: rolling.members(rolling.roll.batch.values()), [run])


def _watch(rolling: Rolling, judging: Judging) -> None:
    """With nothing to watch, the next batch's wait serves this one too: every push is a whole list."""
    rollout, request, runs = (
        rolling.rollout,
        rolling.request,
        [run for run in rolling.rollout.runs if run.plan],
    )
    wait_until_warm(rollout, runs, watch=judging.check_health)
    seconds = 0 if rolling.roll.baked else request.bake
    if (seconds or request.judges_calls) and not rolling.roll.undo:
        rollout.wait_for_consumers(runs, watch=judging.watch)
        stay(rollout, runs, seconds, judging.check_with_calls)
        rolling.update(replace(rolling.roll, baked=True))
    judging.check_health(deciding=True)
