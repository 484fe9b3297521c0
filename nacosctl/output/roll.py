"""A roll as a table and as JSON: a row for each instance."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from rich.text import Text

from nacosctl import words
from nacosctl.output import text
from nacosctl.output.grid import Grid
from nacosctl.output.result import Json

if TYPE_CHECKING:
    from nacosctl.model.roll import Process, Roll, Slot

MOST_ROWS = 25


def table(roll: Roll, batches: Sequence[Sequence[str]] = ()) -> Grid:
    """Of a large roll, the batch comes first."""
    numbers = _numbers(batches)
    keys = (
        list(roll.slots)
        if len(roll.slots) <= MOST_ROWS
        else list(roll.batch | roll.at("waiting") | roll.slots)
    )
    several_clusters = len({slot.now.instance.cluster for slot in roll.slots.values()}) > 1

    def row(key: str, slot: Slot) -> list[str | Text]:
        return [
            str(numbers.get(key, "")),
            _change(slot.original.instance.address, slot.address),
            slot.now.instance.cluster * several_clusters,
            _change(_code(slot.original), _code(slot.now)),
            text.state(slot.stage),
            slot.fault.partition("\n")[0],
        ]

    rest = Counter(roll.slots[key].stage for key in keys[MOST_ROWS:])
    return text.table(
        ("BATCH", "INSTANCE", "CLUSTER", "RUNS", "STATE", "NOTE"),
        (row(key, roll.slots[key]) for key in keys[:MOST_ROWS]),
        ", ".join(f"and {number} more {stage}" for stage, number in rest.items()),
    )


def roll_json(
    roll: Roll, batches: Sequence[Sequence[str]] = (), output: Mapping[str, list[str]] | None = None
) -> Json:
    numbers = _numbers(batches)
    return {
        "phase": roll.phase,
        "undo": roll.undo,
        "started": words.moment(roll.started),
        "done": len(roll.at("done")),
        "total": len(roll.slots),
        "instances": [
            _process_json(slot.now)
            | {"state": slot.stage, "before": _process_json(slot.original), "fault": slot.fault or None}
            | ({} if output is None else {"batch": numbers.get(key), "output": output.get(key, [])})
            for key, slot in roll.slots.items()
        ],
    }


def _process_json(process: Process) -> Json:
    instance = process.instance
    return {
        "ip": instance.ip,
        "port": instance.port,
        "cluster": instance.cluster,
        "version": process.version or None,
        "build": process.build or None,
    }


def _numbers(batches: Sequence[Sequence[str]]) -> dict[str, int]:
    return {key: number for number, batch in enumerate(batches, 1) for key in batch}


def _code(process: Process) -> str:
    return " ".join(filter(None, [process.version, process.build[:12]]))


def _change(before: str, after: str) -> str:
    return before if before == after else f"{before or 'unknown'} -> {after or 'unknown'}"
