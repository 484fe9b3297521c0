"""Registers with the plain SDK, and serves nothing."""

import asyncio
import json
import os

from v2.nacos import RegisterInstanceParam

from testbed.python_apps.silent_subscriber import connect


async def main() -> None:
    naming = await connect()
    await naming.register_instance(
        RegisterInstanceParam(
            service_name=os.environ["SAMPLE_SERVICE"],
            ip="127.0.0.1",
            metadata={"version": os.environ["SAMPLE_VERSION"]},
            **json.loads(os.environ["SAMPLE_OPTIONS"]),
        )
    )
    print("registered", flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(main())
