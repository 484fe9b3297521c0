"""Being woken when a service changes. Only a hint: whoever uses it also polls."""

import asyncio
import contextlib
import logging
import queue
import tempfile
import threading
from typing import Any
from urllib.parse import urlsplit

from nacosctl.model.registry import WATCHER_AGENT, WATCHERS, Service
from nacosctl.nacos.client import Nacos


class Pushes:
    def __init__(self, nacos: Nacos) -> None:
        self._pushed: queue.SimpleQueue[Service] = queue.SimpleQueue()
        self._nacos = nacos
        self._wanted: list[Service] = []
        self._subscribed: set[Service] = set()
        self._folder = tempfile.TemporaryDirectory(prefix="nacosctl-")  # the SDK insists on a cache and a log
        # The SDK's TLS needs a client certificate, and plain gRPC would expose the token.
        if nacos.has_grpc and nacos.url.startswith("http:"):
            threading.Thread(target=lambda: asyncio.run(self._listen()), daemon=True).start()

    def follow(self, services: list[Service]) -> bool:
        """Whether pushes arrive for all of them."""
        self._wanted = services
        return self._subscribed.issuperset(services)

    def changed(self, within: float) -> set[Service]:
        """The services that have had a push since the last call. Waits for one if none has."""
        try:
            first = self._pushed.get(timeout=within)
        except queue.Empty:
            return set()
        return {first, *(self._pushed.get() for _ in range(self._pushed.qsize()))}

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._folder.cleanup()

    async def _listen(self) -> None:
        from v2.nacos import SubscribeServiceParam  # takes half a second

        async def subscribe(service: Service) -> None:
            async def wake(instances: Any) -> None:
                self._pushed.put(service)

            request = SubscribeServiceParam(
                service_name=service.name, group_name=service.group, subscribe_callback=wake
            )
            await asyncio.wait_for(client.subscribe(request), 5)
            self._subscribed.add(service)

        # The SDK's tasks fail whenever a node restarts, and it reconnects by itself.
        asyncio.get_running_loop().set_exception_handler(lambda loop, context: None)
        with contextlib.suppress(Exception):
            client = await self._connect()
            while True:
                with contextlib.suppress(Exception):
                    # The watchers' service first, or this connection could be taken for a consumer.
                    for service in [WATCHERS, *self._wanted]:
                        if service not in self._subscribed:
                            await subscribe(service)
                await asyncio.sleep(0.3)

    async def _connect(self) -> Any:
        from v2.nacos import ClientConfig, NacosNamingService
        from v2.nacos.common.constants import Constants

        async def add_token(headers: dict[str, str]) -> None:
            # Our own login, because the SDK's puts the password in a URL.
            if token := self._nacos.token():
                headers[Constants.ACCESS_TOKEN] = token

        Constants.CLIENT_VERSION += WATCHER_AGENT
        nodes = [urlsplit(node.http.url) for node in self._nacos.nodes]
        config = ClientConfig(
            server_addresses=",".join(f"{node.hostname}:{node.port or 80}" for node in nodes),
            namespace_id=self._nacos.namespace,
            app_name="nacosctl",
            log_dir=self._folder.name,
            log_level=logging.CRITICAL,
        )
        config.set_cache_dir(self._folder.name).set_update_cache_when_empty(True)
        client = NacosNamingService(config)
        proxy = client.grpc_client_proxy
        proxy.nacos_server_connector.inject_security_info = add_token
        if key := self._nacos.session.access.access_key:
            send = proxy.request_naming_server

            async def send_signed(request: Any, kind: Any) -> Any:
                request.put_all_headers(key.naming(request.groupName, request.serviceName))
                return await send(request, kind)

            proxy.request_naming_server = send_signed
        await proxy.start()
        return client
