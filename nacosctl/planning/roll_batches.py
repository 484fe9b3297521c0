"""Which instances a roll replaces next, and whether those that it has replaced still count. Pure."""

import itertools
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace

from nacosctl import words
from nacosctl.errors import Refused
from nacosctl.model.roll import Roll, Slot
from nacosctl.model.survey import Member, Survey
from nacosctl.planning.roll_start import slot_of
from nacosctl.planning.selection import Selection


@dataclass(frozen=True)
class BatchSize:
    number: int = 1
    is_percent: bool = False

    def of(self, total: int) -> int:
        return max(total * self.number // 100, 1) if self.is_percent else self.number


def next_batch(survey: Survey, roll: Roll, size: BatchSize, force: bool) -> list[str]:
    """First what is offline or unhealthy already, which costs no capacity. Empty when nothing is left."""
    if roll.batch:
        return list(roll.batch)
    waiting = {
        key: member
        for key, slot in roll.at("waiting").items()
        if (member := survey.member(slot.now.id)) and (member.instance.enabled or roll.undo)
    }
    most = size.of(len(roll.slots))
    if idle := [key for key, member in waiting.items() if not member.instance.serving]:
        return idle[:most]
    serving = Counter(instance.cluster for instance in survey.instances if instance.serving)
    by_cluster: dict[str, list[str]] = {}
    for key, member in waiting.items():
        by_cluster.setdefault(member.instance.cluster, []).append(key)
    if not force:
        _refuse_to_empty(survey, [name for name in by_cluster if serving[name] < 2])
    room = {name: min(size.of(serving[name]), serving[name] - (not force)) for name in by_cluster}
    spread = itertools.zip_longest(*(keys[: room[name]] for name, keys in by_cluster.items()))
    return [key for keys in spread for key in keys if key][:most]


def _refuse_to_empty(survey: Survey, clusters: list[str]) -> None:
    if clusters:
        is_whole = len({instance.cluster for instance in survey.instances}) == 1
        where = survey.service if is_whole else f"Cluster {words.listed(clusters)} of {survey.service}"
        raise Refused(
            f"{where} has one serving instance, so nothing would serve while it restarts.",
            "Start a second instance with the new version, and use promote. To accept the gap, pass --force.",
        )


def all_batches(survey: Survey, roll: Roll, size: BatchSize, force: bool) -> list[list[str]]:
    """As they would go if all went well."""
    batches = []
    roll = roll.moved([key for key, slot in roll.at("done").items() if slot.doubted], "again")
    while batch := next_batch(survey, roll, size, force):
        batches.append(batch)
        roll = roll.with_slots({key: replace(roll.slots[key], stage="done") for key in batch})
        members = filter(None, (survey.member(roll.slots[key].now.id) for key in batch))
        back = [replace(member.instance, enabled=True, healthy=True) for member in members]
        survey = survey.with_instances(back, survey.journal) if len(batches) < 3 else survey
    return batches


def not_replaced(roll: Roll, mine: Collection[str]) -> dict[str, str]:
    """The slots that were restarted with the wrong build, and why. `mine` are those that this run restarted."""
    slots = {key: slot for key in mine if (slot := roll.slots[key]).new}
    if roll.undo:
        return {
            key: "it does not run the old build again"
            for key, slot in slots.items()
            if slot.now.code == slot.old.code != slot.original.code
        }
    changed = {slot.original.code for slot in slots.values() if slot.now.code != slot.original.code}
    reached = {slot.now.code for slot in slots.values() if slot.now.code != slot.original.code}
    return {
        key: "it came back with its old build, while others got a new one"
        for key, slot in slots.items()
        if slot.now.code == slot.original.code and slot.now.code in changed - reached
    }


def rechecked(roll: Roll, mine: Collection[str]) -> Roll:
    """What an earlier run replaced is replaced again, unless it runs what this run's command brings."""
    brought = {roll.slots[key].now.code for key in mine}

    def counts(slot: Slot) -> bool:
        is_proof = slot.now.code != slot.original.code
        return slot.now.code in brought and (is_proof or not slot.doubted) if brought else not slot.doubted

    earlier = {key: slot for key, slot in roll.at("done").items() if key not in mine and not roll.undo}
    return roll.with_slots(
        {
            key: replace(slot if counts(slot) else slot.after("again"), doubted=False)
            for key, slot in earlier.items()
        }
    )


def with_latecomers(survey: Survey, roll: Roll, selection: Selection) -> Roll:
    """An instance that has joined during the roll is rolled too, unless it is known to run the new build."""
    if roll.undo:
        return roll
    accounted = {slot.now.id for slot in roll.slots.values()}
    vacated = {slot.old.id for slot in roll.slots.values()} - accounted
    late = [
        slot_of(survey, member)
        if member.instance.enabled
        else replace(slot_of(survey, member), stage="failed")
        for member in selection.among(survey.members)
        if member.id not in accounted
        if (
            not runs_new_build(roll, member)
            if member.instance.enabled
            else member.id in vacated and member.instance.healthy
        )
    ]
    free = (key for key in map(str, itertools.count(1)) if key not in roll.slots)
    return roll.with_slots(dict(zip(free, late, strict=False)))


def runs_new_build(roll: Roll, member: Member) -> bool:
    code = member.version, member.build
    return any(code == slot.now.code != slot.original.code for slot in roll.at("done").values())
