"""A roll in the operator's words. Pure."""

from collections.abc import Collection

from nacosctl import words
from nacosctl.model.roll import Roll
from nacosctl.model.survey import Survey


def count(roll: Roll) -> str:
    return f"{len(roll.at('done'))} of {len(roll.slots)} {'put back' if roll.undo else 'replaced'}"


def progress(roll: Roll) -> str:
    state = {"open": "is under way or was interrupted", "stopped": "has stopped", "done": "is done"}[
        roll.phase
    ]
    return f"the {'undo of the roll' if roll.undo else 'roll'} {state}, with {count(roll)}"


def intention(roll: Roll, batches: list[list[str]]) -> str:
    total = words.count(sum(map(len, batches)), "instance")
    return f"{total} {'put back' if roll.undo else 'replaced'}, in {len(batches)} batch{'es' * (len(batches) != 1)}."


def headline(roll: Roll) -> str:
    done = [slot for slot in roll.at("done").values() if slot.touched]
    if roll.undo:
        return f"The roll was undone: the old build is back on {words.count(len(done), 'instance')}."
    return f"Replaced {words.count(len(done), 'instance')}."


def standing(survey: Survey, roll: Roll) -> str:
    batch = [(slot.address, survey.member(slot.now.id)) for slot in roll.batch.values()]
    offline = [address for address, member in batch if not (member and member.instance.enabled)]
    serving = sum(instance.serving for instance in survey.instances)
    story = progress(roll)
    return f"{story[0].upper()}{story[1:]}. Offline: {words.listed(offline)}. Serving: {words.count(serving, 'instance')}."


def notes(survey: Survey, roll: Roll, restarted: Collection[str]) -> list[str]:
    done, ours = roll.at("done"), {slot.now.id for slot in roll.slots.values()}
    labels = {slot.original.version for slot in roll.slots.values()}
    left_out = [slot.address for slot in roll.at("waiting").values()]
    if not (roll.undo or roll.selection):
        offline = (
            m
            for m in survey.of(*labels)
            if m.id not in ours and not m.instance.enabled and m.instance.healthy
        )
        left_out += [member.instance.address for member in offline]
    earlier = [slot.address for key, slot in done.items() if key not in restarted and slot.touched]
    unchanged = not roll.undo and all(
        slot.now.build and slot.now.code == slot.original.code for slot in done.values()
    )
    taken_out = [
        s.address for s in done.values() if not ((m := survey.member(s.now.id)) and m.instance.enabled)
    ]
    return [
        *[f"Replaced, and then taken offline by somebody else: {words.listed(taken_out)}."] * bool(taken_out),
        *[f"Offline or gone, so not replaced: {words.listed(left_out)}."] * bool(left_out),
        *[f"An earlier run had replaced {words.listed(earlier)}."] * bool(earlier),
        *["Every instance came back with the build that it had before."] * bool(unchanged and done),
    ]
