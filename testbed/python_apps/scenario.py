"""What the Spring sample does with its extras Chores, Broken and Ticker, for any web framework."""

import threading
import time
from collections.abc import Iterator, Mapping
from typing import Any

import httpx

from nacosctl.companion import StateEvent
from testbed.python_apps.release import FAULTS
from testbed.python_apps.sample import SERVICE, VERSION, instance

Query = Mapping[str, str]

companion = instance()
events: list[dict[str, object]] = []
calls: list[str] = []
orders: dict[str, str] = {}
waiting: list[threading.Event] = []


class Handled(Exception):
    """Its handler answers with status 200."""


def hello(query: Query) -> str:
    if "order" in query and "Broken" in FAULTS:
        raise RuntimeError("a bad release")
    if answer := "Broken" in FAULTS and _faulty(query.get("fault", "")):
        return answer
    if "ms" in query:
        waiting.append(released := threading.Event())
        released.wait(int(query["ms"]) / 1000)
        waiting.remove(released)
    return VERSION


def _faulty(fault: str) -> str:
    if fault.startswith("handled"):
        raise Handled
    if fault.startswith("marked"):
        companion.mark_failed()
        return "sorry"
    if fault == "slow":
        time.sleep(0.4)
        return "late"
    return ""


def call(query: Query) -> str:
    with companion.pick(query.get("service", SERVICE)) as chosen:
        url = f"http://{chosen.instance.address}/hello"
        response = httpx.get(url, headers=chosen.headers, timeout=60, verify=False)
        chosen.answered(response.headers)
        return response.raise_for_status().text


def ticks() -> Iterator[str]:
    while True:
        yield "data: tick\n\n"
        time.sleep(0.2)


def manage(method: str, action: str, query: Query) -> dict[str, Any]:
    if (method, action) == ("POST", "chores"):
        orders.update({"inFlight": "0", "failing": "", **query})
    if action == "release":
        for each in waiting.copy():
            each.set()
    return {"events": events, "calls": calls, "waiting": len(waiting)}


def _note(step: str) -> None:
    if orders.get("failing"):
        calls.append(f"failed {step}")
        raise RuntimeError("told to fail")
    calls.append(step)


@companion.on_state
def _stuck(event: StateEvent) -> None:
    threading.Event().wait()


@companion.on_state
def _broken(event: StateEvent) -> None:
    raise RuntimeError("a listener that always fails")


@companion.on_state
def _attentive(event: StateEvent) -> None:
    listed = sorted(event.instances)
    events.append(
        {"id": event.instance_id, "online": event.online, "changed": event.changed, "instances": listed}
    )


companion.add_work(
    "chores",
    start=lambda: _note("start"),
    stop=lambda: _note("stop"),
    in_flight=lambda: int(orders.get("inFlight", 0)),
)
if "StuckWork" in FAULTS:
    companion.add_work("stuck", start=threading.Event().wait, stop=lambda: None)
