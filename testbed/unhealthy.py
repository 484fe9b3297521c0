"""Holds an unhealthy instance on r-nacos, which believes `healthy=false` only over gRPC."""

import asyncio
import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from testbed.process import Process, wait_until
from testbed.server import Server

_REGISTERED = "registered"


def hold_unhealthy(nacos: Server, fields: Mapping[str, Any]) -> Process:
    """The instance lasts as long as the process returned."""
    if not fields["ephemeral"]:
        raise ValueError("on r-nacos the testbed can make only ephemeral instances unhealthy")
    process = Process(
        [sys.executable, "-m", "testbed.unhealthy", json.dumps(fields)],
        env=nacos.env | {"PYTHONPATH": str(Path(__file__).parent.parent)},
    )
    wait_until(lambda: _REGISTERED in process.log().splitlines(), "an unhealthy instance", process=process)
    return process


async def _hold(fields: Mapping[str, Any], scratch: str) -> None:
    from v2.nacos import ClientConfigBuilder, NacosNamingService, RegisterInstanceParam

    config = (
        ClientConfigBuilder()
        .server_address(os.environ["NACOS_SERVER_ADDR"])
        .username(os.environ.get("NACOS_USERNAME"))
        .password(os.environ.get("NACOS_PASSWORD"))
        .namespace_id(fields["namespaceId"])
        .log_dir(scratch)
        .cache_dir(scratch)
        .build()
    )
    naming = await NacosNamingService.create_naming_service(config)
    await naming.register_instance(
        RegisterInstanceParam(
            service_name=fields["serviceName"],
            group_name=fields["groupName"],
            cluster_name=fields["clusterName"],
            **{name: fields[name] for name in ("ip", "port", "weight", "enabled", "healthy", "metadata")},
        )
    )
    print(_REGISTERED, flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(_hold(json.loads(sys.argv[1]), os.getcwd()))
