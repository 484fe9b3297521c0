"""What the samples share."""

import asyncio
import json
import logging
import os
import time
from pathlib import Path

from nacosctl.companion import Companion

SERVICE = os.environ["SAMPLE_SERVICE"]
VERSION = os.environ.get("SAMPLE_VERSION", "")
BROKER = os.environ.get("SAMPLE_BROKER", "")
JOURNAL = Path(os.environ.get("SAMPLE_JOURNAL", "."))

logging.basicConfig(format="%(asctime)s %(process)d %(levelname)s %(message)s")
logging.getLogger("nacosctl").setLevel(logging.INFO)
if level := os.environ.get("SAMPLE_LOG_LEVEL"):
    logging.getLogger().setLevel(level)


def instance() -> Companion:
    """SAMPLE_OPTIONS holds further arguments, as JSON."""
    options = json.loads(os.environ.get("SAMPLE_OPTIONS", "{}"))
    return Companion(SERVICE, version=VERSION, ip="127.0.0.1", **options)


def streaming(until: str) -> bool:
    """True until the file `until` exists. Leaves this process's pid beside it, in `until`.begun."""
    begun = Path(until).with_suffix(".begun")
    if not begun.exists():
        begun.write_text(str(os.getpid()))
    return not Path(until).exists()


def handle(kind: str, item: str) -> None:
    """One message or job, as testbed.journal reads it."""
    note("start", kind, item)
    while is_slow(kind):
        time.sleep(0.02)
    note("end", kind, item)


async def handle_async(kind: str, item: str) -> None:
    note("start", kind, item)
    while is_slow(kind):
        await asyncio.sleep(0.02)
    note("end", kind, item)


def is_slow(kind: str) -> bool:
    return (JOURNAL / f"slow-{kind}").exists()


def note(event: str, kind: str, item: str) -> None:
    with (JOURNAL / "journal").open("a") as journal:
        journal.write(f"{event} {kind} {item} {VERSION} {time.time_ns() // 10**6}\n")
