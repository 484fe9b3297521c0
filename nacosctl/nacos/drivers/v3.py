"""Nacos 3.x, through its admin API."""

import json
from typing import Any

from nacosctl.errors import Unavailable
from nacosctl.model.registry import Instance, Service, Subscriber
from nacosctl.nacos.drivers.driver import (
    PAGE,
    Driver,
    instance_from,
    instances_by_service,
    matching_configs,
    whole,
)
from nacosctl.nacos.parallel import both, each
from nacosctl.nacos.reply import Reply
from nacosctl.nacos.transport import Params

_NO_RESOURCE, _NO_SERVICE = 20004, 21008


class V3(Driver):
    rows_per_peer = 100
    member_routes = ("/v3/admin/core/cluster/node/list", "/v3/admin/core/cluster/node/self")
    owner_route = "/v3/admin/ns/client/distro"
    publisher_route = "/v3/admin/ns/client/service/publisher/list"
    published_route = "/v3/admin/ns/client/publish/list"

    def _detail(self, service: Service) -> Any:
        return self._data("GET", "/v3/admin/ns/service", self.key(service), may_be_absent=True)

    def _clusters(self, service: Service) -> list[str]:
        detail = self._detail(service)
        return list(detail["clusterMap"]) if detail else []

    def _cluster(self, service: Service, cluster: str) -> list[Instance]:
        # Before 3.2 a blank cluster means DEFAULT, not all.
        params = {**self.key(service), "clusterName": cluster}
        rows = self._data("GET", "/v3/admin/ns/instance/list", params, may_be_absent=True)
        return [instance_from(row) for row in rows or ()]

    def notices(self, service: Service) -> list[Instance]:
        return [
            instance_from(row) for row in self._data("GET", "/v3/client/ns/instance/list", self.key(service))
        ]

    def update(self, service: Service, before: Instance, after: Instance) -> None:
        self._data(
            "PUT", "/v3/admin/ns/instance/partial", self.switch_params(service, after), may_be_absent=True
        )

    def register(self, service: Service, instance: Instance) -> None:
        params = {**self.instance_key(service, instance), "metadata": json.dumps(instance.metadata)}
        # In a cluster each address belongs to one node. Only the old route passes a registration on to that
        # node; on the new one the others say "ok" and drop it.
        reply = self.register_by_old_route(service, instance)
        if not reply.is_unknown_route:
            reply.expect("ok")
            return
        # Addresses that differ in the last digit belong to the nodes in turn, so one of these is this node's.
        first = min(max(instance.port // 10, 1), 6552) * 10
        copies = [{**params, "port": port} for port in range(first, first + 10)]
        each(lambda copy: self._data("POST", "/v3/admin/ns/instance", copy), copies)

    def put(self, service: Service, instance: Instance) -> None:
        reply = self.http.call("PUT", "/v3/admin/ns/instance", self.put_params(service, instance))
        if "service not found" in reply.text:  # a new service reaches the other nodes a second later
            raise Unavailable(reply.failure().message)
        _unwrap(reply)

    def subscribers(self, service: Service) -> list[Subscriber]:
        return self._with_connections(service, merged=not self.clustered)[0]

    def merged_subscribers(self, service: Service) -> tuple[list[Subscriber], bool]:
        return self._with_connections(service, merged=True)

    def _with_connections(self, service: Service, merged: bool) -> tuple[list[Subscriber], bool]:
        own, rows = both(lambda: self.connections(service), lambda: self._subscriber_rows(service, merged))
        covered = {(row.ip, row.app, row.agent) for row in own}
        others = [row for row in rows if (row.ip, row.app, row.agent) not in covered]
        return own + others, len(rows) >= self.rows_per_peer

    def connections(self, service: Service) -> list[Subscriber]:
        return [
            Subscriber(
                _host(row["address"]), row.get("appName") or "", row.get("agent") or "", row["clientId"]
            )
            for row in self._data("GET", "/v3/admin/ns/client/service/subscriber/list", self.key(service))
        ]

    def _subscriber_rows(self, service: Service, merged: bool) -> list[Subscriber]:
        """A row for each address and name."""
        params = {**self.key(service), **PAGE, "aggregation": str(merged).lower()}
        page = self._data("GET", "/v3/admin/ns/service/subscribers", params)
        return [
            Subscriber(row["ip"], row.get("appName") or "", row.get("agent") or "")
            for row in whole(page["pageItems"], page["totalCount"], "subscribers")
        ]

    def protect_threshold(self, service: Service) -> float:
        detail = self._detail(service)
        return float(detail["protectThreshold"]) if detail else 0

    def services(self) -> list[Service]:
        page = self._data("GET", "/v3/admin/ns/service/list", {"namespaceId": self.namespace, **PAGE})
        rows = whole(page["pageItems"], page["totalCount"], "services")
        return [Service(row["groupName"], row["name"]) for row in rows]

    def registered(self, group: str) -> dict[Service, list[Instance]] | None:
        params: Params = {
            "namespaceId": self.namespace,
            "groupNameParam": group,
            "withInstances": "true",
            **PAGE,
        }
        return instances_by_service(self._data("GET", "/v3/admin/ns/service/list", params)["pageItems"])

    def namespaces(self) -> dict[str, str]:
        rows = self._data("GET", "/v3/admin/core/namespace/list", {})
        return {row["namespace"]: row["namespaceShowName"] for row in rows}

    def read_config(self, group: str, data_id: str) -> str | None:
        config = self._data(
            "GET", "/v3/admin/cs/config", self._config_key(group, data_id), may_be_absent=True
        )
        return str(config["content"]) if config else None

    def write_config(self, group: str, data_id: str, content: str) -> None:
        form = {**self._config_key(group, data_id), "content": content, "type": "json"}
        reply = self.http.call("POST", "/v3/admin/cs/config", form=form)
        if _unwrap(reply) is not True:
            raise reply.failure()

    def delete_config(self, group: str, data_id: str) -> None:
        self._data("DELETE", "/v3/admin/cs/config", self._config_key(group, data_id))

    def list_configs(self, group: str, prefix: str) -> dict[str, str | None]:
        params = {**self._config_key(group, f"{prefix}*"), "search": "blur", **PAGE}
        return matching_configs(
            self._data("GET", "/v3/admin/cs/config/list", params)["pageItems"], group, prefix
        )

    def _config_key(self, group: str, data_id: str) -> dict[str, str | int]:
        return {"namespaceId": self.namespace, "groupName": group, "dataId": data_id}

    def _data(self, method: str, path: str, params: Params, may_be_absent: bool = False) -> Any:
        reply = self.http.call(method, path, params)
        return None if may_be_absent and _absent(reply) else _unwrap(reply)


def _unwrap(reply: Reply) -> Any:
    envelope = reply.json()
    if envelope["code"] != 0:
        raise reply.failure()
    return envelope["data"]


def _absent(reply: Reply) -> bool:
    if reply.status not in (400, 404) or reply.is_page:
        return False
    return (
        any(f'"code":{code}' in reply.text for code in (_NO_RESOURCE, _NO_SERVICE))
        or "is not found" in reply.text
    )


def _host(address: str) -> str:
    return address.removesuffix(":0")
