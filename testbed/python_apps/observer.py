"""Has a listener and work of its own, plain and async, and notes what they are told."""

import asyncio
import itertools

from nacosctl.companion import StateEvent
from testbed.python_apps.sample import instance, is_slow, note

companion = instance()
attempts = itertools.count()


async def listener(event: StateEvent) -> None:
    weights = ",".join(f"{each.address}={each.weight:.0f}" for each in event.instances.values())
    note("event", "listener", weights or "-")


def start_at_second_attempt() -> None:
    if not next(attempts):
        raise RuntimeError("the first start fails")
    note("start", "plain", "-")


async def main() -> None:
    loop = asyncio.get_running_loop()

    async def switch(event: str) -> None:
        note(event, "async", "own-loop" if asyncio.get_running_loop() is loop else "other-loop")

    companion.add_work(
        "plain",
        start=start_at_second_attempt,
        stop=lambda: note("stop", "plain", "-"),
        in_flight=lambda: is_slow("plain"),
    )
    async with companion:
        companion.add_work("async", start=lambda: switch("start"), stop=lambda: switch("stop"))
        companion.on_state(listener)
        await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(main())
