"""What is safe to stop, as a sentence's names, as notes and as JSON."""

from collections.abc import Sequence

from nacosctl import words
from nacosctl.confirm.safety import Safety, across
from nacosctl.output.result import Json


def stoppable(answers: Sequence[Safety]) -> list[str]:
    """Whole versions by name, and other instances by address."""
    addresses, versions = across(answers)
    named = {row.instance.address for one in answers for row in one.drains if row.member.version in versions}
    return [*map(words.label, versions), *(address for address in addresses if address not in named)]


def safety_notes(safety: Safety) -> list[str]:
    alike: dict[tuple[str, str], list[str]] = {}
    for gap in safety.not_covered:
        alike.setdefault((gap.kind, gap.what), []).append(gap.address)
    notes = [
        f"{'No companion' if kind == 'no_companion' else 'Not covered'} at {words.listed(where, 4)}: {what}."
        for (kind, what), where in alike.items()
    ]
    return notes + [f"Not safe to stop: {safety.objection}."] * bool(safety.objection and safety.drains)


def safety_json(answers: Sequence[Safety], is_final: bool = True) -> Json:
    """A run that has failed vouches for no address."""
    addresses, versions = across(answers) if is_final else ([], [])
    gaps = dict.fromkeys(gap for one in answers for gap in one.not_covered)
    return {
        "addresses": addresses,
        "versions": [version or None for version in versions],
        "not_covered": [{"address": gap.address, "kind": gap.kind, "what": gap.what} for gap in gaps],
    }
