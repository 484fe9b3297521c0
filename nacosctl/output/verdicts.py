"""The wait as tables and as lines: a row for each consumer and for each instance that went offline."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping

from rich.table import Table

from nacosctl import words
from nacosctl.confirm.verdict import ConsumerRow, DrainRow, Verdict
from nacosctl.nacos.model import Service
from nacosctl.output import text

MOST_ROWS = 15


def tables(verdicts: Mapping[Service, Verdict]) -> Iterator[Table]:
    def named(service: Service) -> str:
        return str(service) if len(verdicts) > 1 else ""

    consumers = [(s, row) for s, verdict in verdicts.items() for row in verdict.consumers]
    drains = [(s, row) for s, verdict in verdicts.items() for row in verdict.drains if row.state != "unknown"]
    if consumers:
        consumers.sort(key=lambda pair: ("pending", "assumed", "confirmed").index(pair[1].state))
        grid = text.table(
            ("SERVICE", "CONSUMER", "ADDRESS", "STACK", "STATE", "TIME", "NOTE"),
            (
                (
                    named(s),
                    r.consumer.app or "-",
                    r.consumer.address,
                    r.consumer.stack,
                    text.state(r.state),
                    _time(r),
                    r.reason,
                )
                for s, r in consumers[:MOST_ROWS]
            ),
        )
        yield _with_rest(grid, [row.state for _, row in consumers[MOST_ROWS:]])
    if drains:
        drains.sort(key=lambda pair: pair[1].state != "draining")
        grid = text.table(
            ("SERVICE", "INSTANCE", "STATE", "TIME", "NOTE"),
            (
                (named(s), r.instance.address, text.state(r.state), _time(r), r.reason)
                for s, r in drains[:MOST_ROWS]
            ),
        )
        yield _with_rest(grid, [row.state for _, row in drains[MOST_ROWS:]])


def _with_rest(grid: Table, states: list[str]) -> Table:
    if states:
        grid.caption = "and " + ", ".join(
            f"{number} more {state}" for state, number in Counter(states).items()
        )
        grid.caption_justify = "left"
    return grid


def _time(row: ConsumerRow | DrainRow) -> str:
    if isinstance(row, ConsumerRow) and row.remaining is not None:
        return f"{math.ceil(row.remaining)}s left"
    return f"{row.seconds:.1f}s" if row.seconds < 100 else words.duration(row.seconds)


def lines(service: Service, verdict: Verdict) -> Iterator[tuple[tuple[Service, str], str, str]]:
    """For a log: each row's identity, what counts as a change, and its line."""
    for row in verdict.consumers:
        stack = f" ({row.consumer.stack})" if row.consumer.stack else ""
        state = f"pending, assumed in {math.ceil(row.remaining)}s" if row.remaining else row.state
        detail = f": {row.reason}" if row.reason else f" after {_time(row)}"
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


def summary(verdicts: Mapping[Service, Verdict]) -> str:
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


def longest_wait(verdicts: Mapping[Service, Verdict]) -> float | None:
    return max(
        (row.remaining for v in verdicts.values() for row in v.consumers if row.remaining), default=None
    )
