"""What nacosctl needs from one generation of the Nacos API."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from nacosctl.errors import NacosFailure, Unavailable
from nacosctl.model.registry import DEFAULT_CLUSTER, Instance, Listing, Service, Subscriber
from nacosctl.nacos.parallel import both, each
from nacosctl.nacos.reply import Reply
from nacosctl.nacos.transport import Transport

DETOURS = 5  # tries of a write that a node could not pass on, each by way of another node
MAX_ROWS = 100_000
# One large page, because the order of rows is not stable between pages.
PAGE = {"pageNo": 1, "pageSize": MAX_ROWS}


class Driver(ABC):
    clustered = False  # the server says that it is a node of a cluster
    rows_per_peer = 1000  # of the subscribers that a node merges from the others
    member_routes = ("/v1/core/cluster/nodes", "/v1/core/cluster/self")
    owner_route = "/v1/ns/operator/distro/client"
    publisher_route = "/v2/ns/client/service/publisher/list"  # from 2.2 on
    published_route = ""

    def __init__(self, transport: Transport, namespace: str, product: str) -> None:
        self.http = transport
        self.namespace = namespace
        self.product = product
        self._last_clusters: dict[Service, list[str]] = {}

    @property
    def has_grpc(self) -> bool:
        return not self.product.startswith("Nacos 1.")

    def instances(self, service: Service, known: Collection[tuple[str, int]]) -> Listing:
        """Offline ones too. A server that hides those is asked for the `known` addresses."""

        def lists(clusters: list[str]) -> list[Instance]:
            return [one for found in each(partial(self._cluster, service), clusters) for one in found]

        # They are listed cluster by cluster, and the clusters seldom change.
        last = self._last_clusters.get(service, [])
        found, clusters = both(lambda: lists(last), lambda: self._clusters(service))
        self._last_clusters[service] = clusters
        return Listing(found + lists([name for name in clusters if name not in last]))

    @abstractmethod
    def _clusters(self, service: Service) -> list[str]: ...

    @abstractmethod
    def _cluster(self, service: Service, cluster: str) -> list[Instance]: ...

    @abstractmethod
    def notices(self, service: Service) -> list[Instance]:
        """The instances of a report or signal service, as a client sees them."""

    @abstractmethod
    def update(self, service: Service, before: Instance, after: Instance) -> None:
        """Write the enabled flag and the weight. An instance that has gone is left gone."""

    @abstractmethod
    def register(self, service: Service, instance: Instance) -> None:
        """Post a signal. Its address means nothing, and it may show at several."""

    def register_by_old_route(self, service: Service, instance: Instance) -> Reply:
        # The next port belongs to another node.
        return self.by_any_node(
            lambda detour: self.register_at_owner(service, replace(instance, port=instance.port ^ detour))
        )

    def by_any_node(self, write: Callable[[int], Reply]) -> Reply:
        """A node passes a write on to the owner of its address, even for half a minute after that has hung."""
        for detour in range(DETOURS if self.clustered else 1):
            if not (reply := write(detour)).was_not_passed_on:
                break
        return reply

    @abstractmethod
    def subscribers(self, service: Service) -> list[Subscriber]:
        """This node's own."""

    def merged_subscribers(self, service: Service) -> tuple[list[Subscriber], bool]:
        """Those that this node gathers from its cluster, and whether so many came that some may be cut off."""
        return self.subscribers(service), False

    def members(self) -> dict[str, bool]:
        """Whether each node of the cluster is up, by its address. Empty if the server will not say."""
        reply = self.http.get_if_allowed(self.member_routes[0])
        return {str(row["address"]): row["state"] == "UP" for row in reply.json()["data"]} if reply else {}

    @cached_property
    def own_address(self) -> str:
        """What its cluster calls this node. Empty if the server will not say."""
        reply = self.http.get_if_allowed(self.member_routes[1])
        return str(reply.json()["data"]["address"]) if reply else ""

    def owner(self, instance: Instance) -> str:
        """The node to which the others pass on writes for this address. Empty if the server will not say."""
        reply = self.http.get_if_allowed(self.owner_route, {"ip": instance.ip, "port": instance.port})
        found = reply.json() if reply else {}
        return str(found.get("data", found).get("responsibleServer", ""))

    def connection_of(self, service: Service, instance: Instance) -> str:
        """The id of the gRPC connection that registered it. Empty if it has none, or the server will not say."""
        reply = self.http.get_if_allowed(self.publisher_route, self.instance_key(service, instance))
        rows = reply.json()["data"] if reply and reply.status == 200 else []
        # An HTTP registration is named after its address, so the next process has the same id.
        return " ".join(sorted(row["clientId"] for row in rows if "#" not in row["clientId"]))

    def published(self, connection: str) -> list[tuple[Service, Instance]]:
        """The addresses that one connection has registered in the namespace. Empty if the server will not say."""
        if not self.published_route:
            return []
        reply = self.http.get_if_allowed(self.published_route, {"clientId": connection})
        found = []
        for row in reply.json()["data"] if reply and reply.status == 200 else ():
            # Nacos 3 renamed each field.
            at = row.get("publisherInfo") or row["registeredInstance"]
            if (row.get("namespaceId") or row.get("namespace") or "public") == self.namespace:
                cluster = at.get("clusterName") or at.get("cluster") or DEFAULT_CLUSTER
                service = Service(row.get("groupName") or row["group"], row["serviceName"])
                found.append((service, Instance(str(at["ip"]), int(at["port"]), cluster)))
        return found

    def registered(self, group: str) -> dict[Service, list[Instance]] | None:
        """Every instance in the groups whose names contain `group`. None if the server has no such list."""
        return None

    def put(self, service: Service, instance: Instance) -> None:
        """Store a switch, with metadata, for an address at which nothing need be registered."""
        self.http.call("PUT", "/v1/ns/instance", self.put_params(service, instance)).expect("ok")

    def register_at_owner(self, service: Service, instance: Instance) -> Reply:
        params = {**self.instance_key(service, instance), "metadata": json.dumps(instance.metadata)}
        return self.http.call("POST", "/v1/ns/instance", params)

    def beat_interval(self, service: Service, instance: Instance) -> int:
        """The interval that the owner of the address knows for it."""
        reply = self.http.call("PUT", "/v1/ns/instance/beat", self.instance_key(service, instance))
        return int(reply.json()["clientBeatInterval"])

    def connections(self, service: Service) -> list[Subscriber]:
        """A subscriber for each connection to this node, where the server tells them apart."""
        return []

    @abstractmethod
    def protect_threshold(self, service: Service) -> float: ...

    @abstractmethod
    def services(self) -> list[Service]: ...

    @abstractmethod
    def namespaces(self) -> dict[str, str]:
        """Display names by id."""

    @abstractmethod
    def read_config(self, group: str, data_id: str) -> str | None:
        """Never stale."""

    def read_configs(self, group: str, prefix: str, data_ids: Sequence[str]) -> list[str | None]:
        """A few whose ids begin with `prefix`, in one round trip."""
        return each(lambda data_id: self.read_config(group, data_id), data_ids)

    @abstractmethod
    def write_config(self, group: str, data_id: str, content: str) -> None: ...

    @abstractmethod
    def delete_config(self, group: str, data_id: str) -> None: ...

    @abstractmethod
    def list_configs(self, group: str, prefix: str) -> dict[str, str | None]:
        """Contents by id; None where the server lists ids alone."""

    def key(self, service: Service) -> dict[str, str | int]:
        return {"namespaceId": self.namespace, "groupName": service.group, "serviceName": service.name}

    def instance_key(self, service: Service, instance: Instance) -> dict[str, str | int]:
        return {
            **self.key(service),
            "ip": instance.ip,
            "port": instance.port,
            "clusterName": instance.cluster,
        }

    def switch_params(self, service: Service, instance: Instance) -> dict[str, str | int]:
        # Both fields, as an omitted one is reset; no metadata, as sending it pins the labels.
        flags = {"enabled": str(instance.enabled).lower(), "weight": repr(instance.weight)}
        return {**self.instance_key(service, instance), **flags}

    def put_params(self, service: Service, instance: Instance) -> dict[str, str | int]:
        return {**self.switch_params(service, instance), "metadata": json.dumps(instance.metadata)}


def instance_from(row: Any) -> Instance:
    if not isinstance(row.get("enabled"), bool):
        raise NacosFailure(f"Nacos did not say whether {row['ip']}:{row['port']} is enabled.")
    return Instance(
        ip=str(row["ip"]),
        port=int(row["port"]),
        cluster=row.get("clusterName") or DEFAULT_CLUSTER,
        enabled=row["enabled"],
        weight=round(float(row["weight"]), 6),  # r-nacos takes 1.0000001 for 1
        healthy=row["healthy"] is True,
        metadata={
            name: str(value) for name, value in (row.get("metadata") or {}).items() if value is not None
        },
    )


def instances_by_service(rows: Any) -> dict[Service, list[Instance]]:
    return {
        Service(row["groupName"], row["serviceName"]): [
            instance_from({"healthy": host.get("valid"), **host, "clusterName": name})
            for name, cluster in (row["clusterMap"] or {}).items()
            for host in cluster["hosts"] or ()
        ]
        for row in rows
    }


def whole(rows: Any, total: Any, what: str) -> list[Any]:
    """The rows of a page, provided that they are all there are."""
    if total > MAX_ROWS:
        raise NacosFailure(f"Nacos has {total} {what}; nacosctl reads up to {MAX_ROWS}.")
    if len(rows or ()) < total:
        raise Unavailable(f"Nacos counts {total} {what} but listed {len(rows or ())}.")
    return list(rows or ())


def matching_configs(rows: list[Any], group: str, prefix: str) -> dict[str, str | None]:
    # The servers match loosely: `_` is a wildcard, and r-nacos takes any substring.
    return {
        row["dataId"]: row.get("content")
        for row in rows
        if row["dataId"].startswith(prefix) and group in (row.get("group"), row.get("groupName"))
    }
