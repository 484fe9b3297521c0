"""One gRPC connection to Nacos.

It uses the SDK's transport and messages, but not its naming client, which writes under the home folder,
logs tokens, drops empty lists and, after a reconnect, registers the start-up state again.
"""

import asyncio
import json
import logging
import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import grpc
from v2.nacos import ClientConfig, NacosException
from v2.nacos import Instance as SdkInstance
from v2.nacos.config.model import config_request as config
from v2.nacos.naming.model import naming_request as naming
from v2.nacos.naming.model.naming_response import NotifySubscriberResponse
from v2.nacos.transport.grpc_client import GrpcClient
from v2.nacos.transport.grpc_util import GrpcUtils
from v2.nacos.transport.model.internal_request import HealthCheckRequest
from v2.nacos.transport.model.server_info import ServerInfo

from nacosctl.companion.connection.login import Login, ask
from nacosctl.companion.model import Instance, NacosError
from nacosctl.companion.settings import Node, Settings
from nacosctl.protocol import names

OnList = Callable[[list[Instance]], None]

_TIMEOUT = 10.0
_HEARTBEAT = 5.0
_NO_CONFIG, _NOT_SET_UP = 300, 301
_SWITCH_PATHS = ("/v1/ns/instance", "/v3/admin/ns/instance/partial")
_STATE_PATHS = ("/v1/console/server/state", "/v3/admin/core/state")
_OVERRIDDEN = ("_create_new_managed_channel", "_server_request_watcher")

_silent = logging.Logger("nacos-sdk", logging.CRITICAL + 1)


def check_sdk() -> None:
    """`_Client` overrides private methods. Without them a lost connection would go unnoticed."""
    if missing := [name for name in _OVERRIDDEN if not hasattr(GrpcClient, name)]:
        raise RuntimeError(
            f"This release of nacos-sdk-python has no GrpcClient.{missing[0]}, which the nacosctl companion "
            "needs. Install nacos-sdk-python 3.2, or upgrade nacosctl."
        )


class _Client(GrpcClient):  # type: ignore[misc]
    def __init__(self, name: str) -> None:
        super().__init__(_silent, name, ClientConfig(), None)
        self.put_all_labels({"source": "sdk", "module": "naming", "AppName": name})
        self.lost = asyncio.Event()
        self.channel: Any = None

    async def _create_new_managed_channel(self, host: str, port: int) -> Any:
        self.channel = await super()._create_new_managed_channel(f"[{host}]" if ":" in host else host, port)
        return self.channel

    async def _server_request_watcher(self, connection: Any) -> None:
        try:
            await super()._server_request_watcher(connection)
        finally:
            self.lost.set()


class _ConfigChangeNotifyResponse(NotifySubscriberResponse):  # type: ignore[misc]
    def get_response_type(self) -> str:
        return "ConfigChangeNotifyResponse"


class Connection:
    """What it registers and subscribes to ends with it. It never reconnects."""

    def __init__(self, settings: Settings, node: Node, login: Login, client_name: str) -> None:
        self._namespace, self._node, self._login, self._name = settings.namespace, node, login, client_name
        self._client = _Client(client_name)
        self._tenant = "" if settings.namespace == "public" else settings.namespace
        self._grpc: Any = None
        self._on_config: Callable[[], None] = lambda: None
        self._listeners: dict[tuple[str, str], list[OnList]] = defaultdict(list)
        self._pushes: dict[tuple[str, str], int] = defaultdict(int)
        self.rnacos: bool | None = None
        self._probing = asyncio.Lock()

    @property
    def lost(self) -> bool:
        return self._client.lost.is_set()

    async def open(self) -> None:
        await self._client.register_server_request_handlers()
        for kind in (naming.NOTIFY_SUBSCRIBER_REQUEST_TYPE, config.CONFIG_CHANGE_NOTIFY_REQUEST_TYPE):
            await self._client.register_server_request_handler(kind, self)
        try:
            self._grpc = await self._client.connect_to_server(
                ServerInfo(self._node.host, self._node.grpc_port)
            )
        except NacosException:
            self._grpc = None
        if self._grpc is None:
            raise NacosError(f"no answer on the gRPC port {self._node.grpc_port} of {self._node.host}")

    async def close(self) -> None:
        self._client.lost.set()
        if self._client.channel:
            await self._client.channel.close()

    async def until_lost(self) -> None:
        while not await happened(self._client.lost, _HEARTBEAT):
            await self._send(HealthCheckRequest())

    async def register(self, group: str, service: str, instance: Instance, enabled: bool = True) -> None:
        await self._write("registerInstance", group, service, instance, enabled)

    async def deregister(self, group: str, service: str, instance: Instance) -> None:
        await self._write("deregisterInstance", group, service, instance, True)

    async def switch_off(self, group: str, service: str, instance: Instance) -> None:
        """As an operator would. gRPC has no such request."""
        fields = {
            "namespaceId": self._namespace,
            "groupName": group,
            "serviceName": service,
            "ip": instance.ip,
            "port": str(instance.port),
            "clusterName": instance.cluster,
            "enabled": "false",
            "weight": str(instance.weight),
            **self._login.sign_naming(group, service),
        }
        headers = await self._login.headers(self._node)
        status, _ = await ask(self._node, "PUT", _SWITCH_PATHS, params=fields, headers=headers)
        if status != 200:
            raise NacosError(f"HTTP {status}", status)

    async def query(self, group: str, service: str) -> list[Instance]:
        return _enabled(await self._query(group, service))

    async def subscribe(self, group: str, service: str, listener: OnList) -> None:
        """`listener` gets the current list before this returns, and then each push, in order."""
        key = (group, service)
        if listener not in self._listeners[key]:
            self._listeners[key].append(listener)
        pushes = self._pushes[key]
        request = naming.SubscribeServiceRequest(**self._key(group, service), subscribe=True, clusters="")
        reply = await self._ask(request)
        if pushes == self._pushes[key]:  # else a push has overtaken the reply
            listener(_enabled(reply.serviceInfo))

    async def config(self, group: str, data_id: str) -> str | None:
        try:
            reply = await self._ask(
                config.ConfigQueryRequest(group=group, dataId=data_id, tenant=self._tenant)
            )
        except NacosError as error:
            if error.code == _NO_CONFIG:
                return None
            raise
        return reply.content or None

    async def watch_config(self, group: str, data_id: str, on_change: Callable[[], None]) -> None:
        self._on_config = on_change
        key = {"group": group, "dataId": data_id, "tenant": self._tenant}
        await self._ask(config.ConfigBatchListenRequest(**key, configListenContexts=[{**key, "md5": ""}]))

    async def is_rnacos(self, report_service: str, report: Instance) -> bool:
        """The first call registers `report` bare, to see how the server lists it."""
        async with self._probing:
            if self.rnacos is None:
                await self.register(names.GROUP, report_service, report)
                listed = await self._query(names.GROUP, report_service)
                self.rnacos = any(h.instanceId == f"{report.ip}#{report.port}" for h in listed.hosts)
            return self.rnacos

    async def is_standalone(self) -> bool:
        """False also where the server does not say."""
        try:
            status, text = await ask(
                self._node, "GET", _STATE_PATHS, headers=await self._login.headers(self._node)
            )
        except NacosError:
            return False
        return status == 200 and bool(re.search(r'"(standalone|startup)_mode"\s*:\s*"standalone"', text))

    def name(self) -> str:
        """With `request_reply`, the SDK's interface for a handler of pushes."""
        return self._name

    async def request_reply(self, push: Any) -> Any:
        if isinstance(push, config.ConfigChangeNotifyRequest):
            self._on_config()
            return _ConfigChangeNotifyResponse()
        key = (push.serviceInfo.groupName, push.serviceInfo.name)
        self._pushes[key] += 1
        for listener in self._listeners[key]:
            listener(_enabled(push.serviceInfo))
        return NotifySubscriberResponse()

    def _key(self, group: str, service: str) -> dict[str, str]:
        return {"namespace": self._namespace, "groupName": group, "serviceName": service}

    async def _query(self, group: str, service: str) -> Any:
        request = naming.ServiceQueryRequest(**self._key(group, service), cluster="", healthOnly=False)
        return (await self._ask(request)).serviceInfo

    async def _write(self, action: str, group: str, service: str, it: Instance, enabled: bool) -> None:
        row = SdkInstance(
            ip=it.ip,
            port=it.port,
            weight=it.weight,
            enabled=enabled,
            healthy=it.healthy,
            clusterName=it.cluster,
            metadata=it.labels,
        )
        await self._ask(naming.InstanceRequest(**self._key(group, service), type=action, instance=row))

    async def _ask(self, request: Any) -> Any:
        request.put_all_headers({"app": self._name, **await self._login.headers(self._node)})
        if isinstance(request, config.AbstractConfigRequest):
            request.put_all_headers(self._login.sign_config(request.tenant, request.group))
        else:
            request.put_all_headers(self._login.sign_naming(request.groupName, request.serviceName))
        reply = await self._send(request)
        if reply.resultCode == 200:
            return reply
        error = NacosError(reply.message, reply.errorCode)
        if error.denied:
            self._login.denied()
            raise NacosError(f"denied: {self._login.problem or reply.message}", reply.errorCode)
        raise error

    async def _send(self, request: Any) -> Any:
        payload = GrpcUtils.convert_request_to_payload(request)
        for _ in range(20):  # the server sets a connection up without saying when it is done
            try:
                reply = _parsed(await self._grpc.client.request(payload, timeout=_TIMEOUT))
            except (grpc.RpcError, grpc.aio.UsageError):
                break
            if reply.errorCode != _NOT_SET_UP:
                return reply
            await asyncio.sleep(0.1)
        # A write with no answer could still land after a later one. On a new connection it cannot.
        self._client.lost.set()
        raise NacosError("the connection is lost")


def _parsed(payload: Any) -> Any:
    """As the SDK would, but it rejects the nulls in r-nacos's replies."""
    fields = json.loads(
        payload.body.value, object_pairs_hook=lambda pairs: {k: v for k, v in pairs if v is not None}
    )
    return GrpcUtils.remote_type[payload.metadata.type].model_validate(fields)


def _enabled(service: Any) -> list[Instance]:
    return [
        Instance(host.ip, host.port, host.weight, host.healthy, host.clusterName or "DEFAULT", host.metadata)
        for host in service.hosts
        if host.enabled  # the first reply of Nacos 2.0 includes the others
    ]


async def happened(event: asyncio.Event, within: float) -> bool:
    waiting = asyncio.ensure_future(event.wait())
    try:
        # Not wait_for, which before Python 3.12 can swallow a cancellation.
        await asyncio.wait([waiting], timeout=within)
    finally:
        waiting.cancel()
    return event.is_set()
