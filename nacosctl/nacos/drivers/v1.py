"""Nacos 1.4 and 2.x."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from nacosctl.model.registry import Instance, Service, Subscriber
from nacosctl.nacos.drivers.driver import (
    PAGE,
    Driver,
    instance_from,
    instances_by_service,
    matching_configs,
    whole,
)
from nacosctl.nacos.reply import Reply

# Some versions say so with status 400 or 500, hence the text.
_ABSENT = re.compile(r"is not found|instance not found|no ips found|no matched ip|service not found")


class V1(Driver):
    published_route = "/v2/ns/client/publish/list"  # from 2.2 on

    def _detail(self, service: Service) -> Any:
        reply = self.http.call("GET", "/v1/ns/catalog/service", self.key(service))
        return None if _absent(reply) else reply.json()

    def _clusters(self, service: Service) -> list[str]:
        detail = self._detail(service)
        return [] if detail is None else [cluster["name"] for cluster in detail["clusters"]]

    def _cluster(self, service: Service, cluster: str) -> list[Instance]:
        reply = self.http.call(
            "GET", "/v1/ns/catalog/instances", {**self.key(service), "clusterName": cluster, **PAGE}
        )
        if _absent(reply):
            return []
        page = reply.json()
        return [instance_from(row) for row in whole(page["list"], page["count"], "instances")]

    def notices(self, service: Service) -> list[Instance]:
        return [instance_from(row) for row in self._client_view(service)["hosts"]]

    def _client_view(self, service: Service) -> Any:
        return self.http.call(
            "GET", "/v1/ns/instance/list", {**self.key(service), "healthyOnly": "false"}
        ).json()

    def update(self, service: Service, before: Instance, after: Instance) -> None:
        def write(detour: int) -> Reply:
            # Any node can store a switch, and the owner is chosen by the port as it is spelt.
            params = {**self.switch_params(service, after), "port": "0" * detour + str(after.port)}
            return self.http.call("PATCH", "/v1/ns/instance", params)  # PUT would register an absent instance

        reply = self.by_any_node(write)
        if not _absent(reply):
            reply.expect("ok")

    def register(self, service: Service, instance: Instance) -> None:
        self.register_by_old_route(service, instance).expect("ok")

    def subscribers(self, service: Service) -> list[Subscriber]:
        return _subscribers(service, self._subscriber_rows(service, merged=not self.clustered))

    def merged_subscribers(self, service: Service) -> tuple[list[Subscriber], bool]:
        rows = self._subscriber_rows(service)
        return _subscribers(service, rows), len(rows) >= self.rows_per_peer

    def _subscriber_rows(self, service: Service, merged: bool = True) -> list[Any]:
        params = {**self.key(service), **PAGE} | ({} if merged else {"aggregation": "false"})
        page = self.http.call("GET", "/v1/ns/service/subscribers", params).json()
        return whole(page["subscribers"], page["count"], "subscribers")

    def protect_threshold(self, service: Service) -> float:
        detail = self._detail(service)
        return 0 if detail is None else float(detail["service"]["protectThreshold"])

    def services(self) -> list[Service]:
        return [Service(row["groupName"], row["name"]) for row in self._service_rows()]

    def registered(self, group: str) -> dict[Service, list[Instance]] | None:
        params = {"namespaceId": self.namespace, "serviceNameParam": "", "groupNameParam": group}
        reply = self.http.call("GET", "/v1/ns/catalog/services", {**params, "withInstances": "true", **PAGE})
        return instances_by_service(reply.json())

    def _service_rows(self, name: str = "", group: str = "") -> list[Any]:
        params = {"namespaceId": self.namespace, "serviceNameParam": name, "groupNameParam": group}
        page = self.http.call(
            "GET", "/v1/ns/catalog/services", {**params, "withInstances": "false", **PAGE}
        ).json()
        return whole(page["serviceList"], page["count"], "services")

    def namespaces(self) -> dict[str, str]:
        rows = self.http.call("GET", "/v1/console/namespaces").json()["data"]
        return {row["namespace"] or "public": row["namespaceShowName"] for row in rows}

    def read_config(self, group: str, data_id: str) -> str | None:
        # Without show=all the answer comes from a dump that lags writes.
        reply = self.http.call("GET", "/v1/cs/configs", {**self._config_key(group, data_id), "show": "all"})
        if (reply.status, reply.text) != (200, ""):
            self._known_absent.discard((group, data_id))
            return str(reply.json()["content"])
        if (group, data_id) in self._known_absent:
            return None
        # An empty reply means absent, but a broken gateway sends one too. A list says so in words.
        content = self.list_configs(group, data_id).get(data_id)
        if content is None:
            self._known_absent.add((group, data_id))
        return content

    def read_configs(self, group: str, prefix: str, data_ids: Sequence[str]) -> list[str | None]:
        listed = self.list_configs(group, prefix)
        return [listed.get(data_id) for data_id in data_ids]

    @cached_property
    def _known_absent(self) -> set[tuple[str, str]]:
        return set()

    def write_config(self, group: str, data_id: str, content: str) -> None:
        self._known_absent.discard((group, data_id))
        form = {**self._config_key(group, data_id), "content": content, "type": "json"}
        self.http.call("POST", "/v1/cs/configs", form=form).expect("true")

    def delete_config(self, group: str, data_id: str) -> None:
        self.http.call("DELETE", "/v1/cs/configs", self._config_key(group, data_id)).expect("true")

    def list_configs(self, group: str, prefix: str) -> dict[str, str | None]:
        params = {**self._config_key(group, self._starting_with(prefix)), "search": "blur", **PAGE}
        page = self.http.call("GET", "/v1/cs/configs", params).json()
        return matching_configs(page["pageItems"], group, prefix)

    def _starting_with(self, prefix: str) -> str:
        return f"{prefix}*"

    def _config_key(self, group: str, data_id: str) -> dict[str, str | int]:
        # For config, "public" would be a namespace of its own.
        tenant = {} if self.namespace == "public" else {"tenant": self.namespace}
        return {**tenant, "group": group, "dataId": data_id}


def _absent(reply: Reply) -> bool:
    return reply.status in (400, 404, 500) and not reply.is_page and bool(_ABSENT.search(reply.text))


def _subscribers(service: Service, rows: list[Any]) -> list[Subscriber]:
    return [
        Subscriber(row["ip"], row.get("app") or "", row.get("agent") or "")
        for row in rows
        if row["serviceName"] == f"{service.group}@@{service.name}"  # the server matches substrings
    ]
