"""Registers in each of its services, and does nothing else.

It uses the companion's connection, which comes back at once as the Java client's does. The Python SDK takes seconds.
"""

import json
import os
import threading

from nacosctl.companion import settings
from nacosctl.companion.connection.client import Connection
from nacosctl.companion.connection.link import Link
from nacosctl.companion.model import Instance


async def register(connection: Connection) -> None:
    options = json.loads(os.environ["SAMPLE_OPTIONS"])
    instance = Instance("127.0.0.1", options["port"], labels={"version": os.environ["SAMPLE_VERSION"]})
    for service in os.environ["SAMPLE_SERVICE"].split(","):
        await connection.register("DEFAULT_GROUP", service, instance, options.get("enabled", True))
    print("registered", flush=True)


if __name__ == "__main__":
    Link(settings.load(), "stock").keep("register", register)
    threading.Event().wait()
