"""The wait as tables and as lines: a row for each consumer and for each instance that went offline."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from rich.text import Text

from nacosctl import words
from nacosctl.output import text
from nacosctl.output.grid import Grid

if TYPE_CHECKING:
    from nacosctl.confirm.safety import DrainRow, Safety
    from nacosctl.confirm.verdict import ConsumerRow
    from nacosctl.model.registry import Service

MOST_ROWS = 15
UNNAMED = "(unnamed)"


def tables(verdicts: Mapping[Service, Safety]) -> Iterator[Grid | Text]:
    def named(service: Service) -> str:
        return str(service) if len(verdicts) > 1 else ""

    consumers = [(s, row) for s, verdict in verdicts.items() for row in verdict.consumers]
    drains = [(s, row) for s, verdict in verdicts.items() for row in verdict.drains if row.state != "unknown"]
    if consumers:
        consumers.sort(key=lambda pair: ("pending", "assumed", "confirmed", "watching").index(pair[1].state))
        yield Text()
        yield text.table(
            ("SERVICE", "CONSUMER", "ADDRESS", "STACK", "STATE", "TIME", "NOTE"),
            (
                (
                    named(s),
                    r.consumer.app or UNNAMED,
                    r.consumer.address,
                    r.consumer.stack,
                    text.state(r.state),
                    _time(r) if r.remaining is None else f"{math.ceil(r.remaining)}s left",
                    r.reason,
                )
                for s, r in consumers[:MOST_ROWS]
            ),
            _rest([row.state for _, row in consumers[MOST_ROWS:]]),
        )
    if drains:
        drains.sort(key=lambda pair: pair[1].state != "draining")
        yield Text()
        yield text.table(
            ("SERVICE", "INSTANCE", "STATE", "TIME", "NOTE"),
            (
                (named(s), r.instance.address, text.state(r.state), _time(r), r.reason)
                for s, r in drains[:MOST_ROWS]
            ),
            _rest([row.state for _, row in drains[MOST_ROWS:]]),
        )


def _rest(states: list[str]) -> str:
    return ", ".join(f"and {number} more {state}" for state, number in Counter(states).items())


def _time(row: ConsumerRow | DrainRow) -> str:
    return f"{row.seconds:.1f}s" if row.seconds < 100 else words.duration(row.seconds)


def lines(service: Service, verdict: Safety) -> Iterator[tuple[tuple[Service, str], str, str]]:
    """For a log: each row's identity, what counts as a change, and its line."""
    for row in verdict.consumers:
        stack = f" ({row.consumer.stack})" if row.consumer.stack else ""
        state = f"pending, assumed in {math.ceil(row.remaining)}s" if row.remaining else row.state
        detail = f": {row.reason}" if row.reason else f" after {_time(row)}" * (row.state != "watching")
        yield (
            (service, row.consumer.id),
            row.state + row.reason,
            f"{service}: {row.consumer}{stack} {state}{detail}",
        )
    for drain in verdict.drains:
        if drain.state != "unknown":
            detail = f": {drain.reason}" if drain.reason else f" after {_time(drain)}"
            line = f"{service}: {drain.instance.address} {drain.state}{detail}"
            yield (service, drain.instance.id), drain.state + drain.reason, line


def summary(verdicts: Mapping[Service, Safety]) -> str:
    consumers = Counter(row.state for verdict in verdicts.values() for row in verdict.consumers)
    drains = Counter(
        row.state for verdict in verdicts.values() for row in verdict.drains if row.state != "unknown"
    )
    counted = [
        f"{what}: " + ", ".join(f"{number} {state}" for state, number in counts.items())
        for what, counts in (("consumers", consumers), ("instances", drains))
        if counts
    ]
    return "; ".join(counted)


def longest_wait(verdicts: Mapping[Service, Safety]) -> float | None:
    return max(
        (row.remaining for v in verdicts.values() for row in v.consumers if row.remaining), default=None
    )
