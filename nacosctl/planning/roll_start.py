"""How a roll begins: anew, where an earlier run stopped, or as the undo of one. Pure."""

import hashlib
import re
from collections import Counter
from dataclasses import dataclass, replace

from nacosctl import words
from nacosctl.errors import Refused
from nacosctl.model.journal import Journal
from nacosctl.model.roll import Roll, Slot
from nacosctl.model.survey import Member, Survey
from nacosctl.planning.replacement import process_of
from nacosctl.planning.selection import Selection

MOST_INSTANCES = 1000  # the journal must fit in one config
# It reaches a command such as `ssh "$NACOSCTL_IP"`, where a leading dash would be an option.
_HOST = re.compile(r"[\w\[:][\w.:%\[\]-]*", re.ASCII)


@dataclass(frozen=True)
class Order:
    """What a run was asked to roll, and by whom."""

    run: str
    command: str
    selection: Selection
    pipeline: str = ""
    start_over: bool = False
    counts_calls: bool = False


def begin(survey: Survey, order: Order, force: bool) -> Roll:
    last, release = survey.journal.roll, survey.journal.release
    if release and release.under_way and not force:
        raise Refused(
            f"The release of {words.label(release.version)} is under way.",
            "Finish or undo it first:",
            ["status"],
        )
    roll = _resumed(survey, last, order) if last and last.phase != "done" else None
    roll = roll or _new(survey, order, last)
    return replace(
        roll,
        run=order.run,
        undo=False,
        pipeline=order.pipeline,
        command=_hashed(order.command, roll.started),
        counts_calls=order.counts_calls,
    )


def slot_of(survey: Survey, member: Member) -> Slot:
    if not _HOST.fullmatch(member.instance.ip):
        raise Refused(f"'{member.instance.ip[:100]}' is not an address, so it is not passed to a command.")
    process, known = process_of(member), survey.known(member)
    return Slot(process, process, weight=member.instance.weight, registered_offline=known.registered_offline)


def _new(survey: Survey, order: Order, last: Roll | None) -> Roll:
    left_offline = {slot.now.id for slot in last.batch.values()} if last else set()
    chosen = order.selection.members(survey)
    members = [member for member in chosen if member.instance.enabled or member.id in left_offline]
    if not members:
        raise Refused(f"No instance of {survey.service} is online there, so there is nothing to roll.")
    if len(members) > MOST_INSTANCES:
        raise Refused(
            f"That is {len(members)} instances; a roll handles {MOST_INSTANCES}.",
            "Roll one --cluster at a time.",
        )
    listings = Counter(instance.address for instance in survey.instances if instance.enabled)
    if twice := sorted(
        {member.instance.address for member in members if listings[member.instance.address] > 1}
    ):
        raise Refused(
            f"{words.listed(twice)} serves in several clusters, and a roll would drain only one at a time."
        )
    slots = [slot_of(survey, member) for member in members]
    slots = [
        replace(slot, stage="failed", touched=True) if slot.now.id in left_offline else slot for slot in slots
    ]
    numbered = {str(number): slot for number, slot in enumerate(slots, 1)}
    return Roll("open", survey.now, order.run, numbered, selection=_spelt(order.selection))


def _resumed(survey: Survey, last: Roll, order: Order) -> Roll | None:
    if order.start_over:
        return None
    if last.selection != _spelt(order.selection):
        raise Refused(
            f"An unfinished roll of {survey.service} covers other instances: {last.selection or 'all'}.",
            "Finish that, undo it with rollback, or give it up with --start-over.",
        )
    other_pipeline = bool(order.pipeline and last.pipeline and order.pipeline != last.pipeline)
    is_other = last.undo or other_pipeline or last.command != _hashed(order.command, last.started)
    doubted = {
        key: replace(slot, doubted=True) for key, slot in last.slots.items() if slot.touched and is_other
    }
    roll = replace(
        last.after("resume").with_slots(doubted), baked=last.baked and last.phase == "open" and not is_other
    )
    return roll.with_slots({key: roll.slots[key].failed("it no longer serves") for key in lost(survey, roll)})


def undo(last: Roll, run: str) -> Roll:
    """Those that were only taken offline stay in it, to be put back as they are."""
    if last.undo:
        return replace(last.after("resume"), run=run)
    slots = {
        key: replace(slot.after("again"), doubted=slot.stage != "done")
        for key, slot in last.slots.items()
        if slot.touched or slot.stage == "draining"
    }
    return replace(last, phase="open", run=run, slots=slots, undo=True, counts_calls=False)


def lost(survey: Survey, roll: Roll) -> list[str]:
    """The slots whose replacements went online, and have since gone or fallen ill. Not those taken out on purpose."""

    def is_lost(slot: Slot) -> bool:
        member, entry = survey.member(slot.now.id), survey.journal.instances.get(slot.now.id)
        return not (member and member.instance.healthy) and not (entry and entry.taken_out)

    return [key for key, slot in roll.at("trying", "done").items() if is_lost(slot)]


def last_roll(journal: Journal) -> Roll | None:
    """The roll, unless a release has followed it."""
    roll, release = journal.roll, journal.release
    return None if roll and release and roll.phase == "done" and release.started > roll.started else roll


def _hashed(command: str, salt: int) -> str:
    return hashlib.sha256(ascii((salt, command)).encode()).hexdigest()[:8]


def _spelt(selection: Selection) -> str:
    return " ".join([*selection.arguments, *(["--cluster", selection.cluster] if selection.cluster else [])])
