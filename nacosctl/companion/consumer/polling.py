"""Following a service over HTTP, in a process that cannot use gRPC. It reports nothing."""

import asyncio
import itertools
import json

from nacosctl.companion.connection.link import Link
from nacosctl.companion.connection.login import ask
from nacosctl.companion.consumer.balancer import Balancer
from nacosctl.companion.log import FailureLog, log
from nacosctl.companion.model import Instance, NacosError
from nacosctl.companion.settings import Node

_PERIOD = 2.0
_PATHS = ("/v1/ns/instance/list", "/v3/client/ns/instance/list")


async def poll(link: Link, group: str, service: str, balancer: Balancer) -> None:
    log.warning(
        "This process was forked after the companion had started, so it polls for %s and cannot confirm "
        "a switch: nacosctl will give it the timed wait.",
        service,
    )
    failures = FailureLog(f"poll for {service}")
    query = {"namespaceId": link.settings.namespace, "groupName": group, "serviceName": service}
    for node in itertools.cycle(link.settings.nodes):
        try:
            instances = await _fetch(link, node, query)
            # An empty list may only mean that Nacos has restarted, and no switch ends in one.
            if instances or not balancer.loaded.is_set():
                balancer.update(instances)
            failures.cleared()
        except (NacosError, ValueError, KeyError, TypeError) as error:
            link.login.denied()
            failures.failed(error)
        await asyncio.sleep(_PERIOD)


async def _fetch(link: Link, node: Node, query: dict[str, str]) -> list[Instance]:
    headers = await link.login.headers(node)
    signature = link.login.sign_naming(query["groupName"], query["serviceName"])
    status, text = await ask(node, "GET", _PATHS, params=query | signature, headers=headers)
    if status != 200:
        raise NacosError(f"HTTP {status}")
    reply = json.loads(text)
    return [
        Instance(row["ip"], row["port"], row["weight"], row["healthy"], row["clusterName"], row["metadata"])
        for row in reply["hosts" if "hosts" in reply else "data"]
        if row["enabled"]
    ]
