"""The tests' own Nacos client: their oracle, and the colleague who uses curl or the console."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from testbed.api import ApiError, require_loopback
from testbed.process import Process, wait_until
from testbed.server import Server
from testbed.unhealthy import hold_unhealthy

Row = dict[str, Any]

DEFAULT_GROUP = "DEFAULT_GROUP"
_PAGE = {"pageNo": 1, "pageSize": 10_000}
_A_DAY = str(24 * 3600 * 1000)
_NO_HEARTBEAT = {"preserved.heart.beat.timeout": _A_DAY, "preserved.ip.delete.timeout": _A_DAY}


@dataclass
class _Known:
    """What a Registry remembers of one address."""

    cluster: str = "DEFAULT"
    ephemeral: bool = True
    holder: Process | None = None
    # Fields that reads must show before `settle` returns. None: the instance must be gone.
    awaited: Row | None = field(default_factory=dict)


class Registry:
    """Behaves the same on every kind of server. Instances are keyed "ip:port"; rows are the server's own."""

    def __init__(self, nacos: Server) -> None:
        self.nacos = nacos
        self.api = nacos.api()
        self._v3 = nacos.kind == "3.1"
        self._rnacos = nacos.kind == "r-nacos"
        self._instance_path = "/v3/admin/ns/instance" if self._v3 else "/v1/ns/instance"
        # In a cluster, only the old route takes a registration to the node that owns its address.
        self._register_path = "/v1/ns/instance" if nacos.clustered else self._instance_path
        self._config_path = "/v3/admin/cs/config" if self._v3 else "/v1/cs/configs"
        self._known: dict[tuple[str, str, str], dict[str, _Known]] = defaultdict(dict)

    def register(
        self,
        service: str,
        ip: str,
        port: int,
        *,
        version: str | None = None,
        enabled: bool = True,
        weight: float = 1.0,
        healthy: bool = True,
        cluster: str = "DEFAULT",
        metadata: Mapping[str, str] | None = None,
        ephemeral: bool = True,
        group: str = DEFAULT_GROUP,
        namespace: str = "",
    ) -> None:
        """An instance that keeps its health with no heartbeat and no open port.

        From 2.0 on, a service's instances are all ephemeral or all persistent.
        """
        require_loopback(ip)
        labels = {**({"version": version} if version else {}), **(metadata or {})}
        key = self._key(service, group, namespace)
        state = {"enabled": enabled, "weight": weight, "healthy": healthy, "ephemeral": ephemeral}
        fields = key | state | {"ip": ip, "port": port, "clusterName": cluster}
        fields["metadata"] = labels if self._rnacos else labels | _NO_HEARTBEAT
        # Not flags or labels: an operator's earlier write may rightly win over them.
        known = _Known(cluster, ephemeral, awaited={"healthy": healthy})
        if self._rnacos and not healthy:
            known.holder = hold_unhealthy(self.nacos, fields)
        else:
            self.api.call("POST", self._register_path, fields)
        if not ephemeral and not self._rnacos:
            self._stop_probing(key, cluster)
        self._known[service, group, namespace][f"{ip}:{port}"] = known

    def deregister(
        self,
        service: str,
        ip: str,
        port: int,
        *,
        cluster: str | None = None,
        ephemeral: bool | None = None,
        group: str = DEFAULT_GROUP,
        namespace: str = "",
    ) -> None:
        known = self._recall(service, ip, port, cluster, group, namespace)
        fields = {"ip": ip, "port": port, "clusterName": known.cluster}
        fields["ephemeral"] = known.ephemeral if ephemeral is None else ephemeral
        self.api.call("DELETE", self._register_path, self._key(service, group, namespace) | fields)
        if known.holder:
            known.holder.kill()
        known.awaited = None

    def update(
        self,
        service: str,
        ip: str,
        port: int,
        *,
        enabled: bool = True,
        weight: float = 1.0,
        metadata: Mapping[str, str] | None = None,
        cluster: str | None = None,
        group: str = DEFAULT_GROUP,
        namespace: str = "",
    ) -> None:
        """An operator's edit. It always writes both `enabled` and `weight`, as 3.x would reset the other."""
        known = self._recall(service, ip, port, cluster, group, namespace)
        fields = self._key(service, group, namespace) | {
            "ip": ip,
            "port": port,
            "clusterName": known.cluster,
            "enabled": enabled,
            "weight": 1.0000001 if self._rnacos and weight == 1 else weight,  # it takes 1 for "not given"
            "metadata": None if metadata is None else {**metadata, **({} if self._rnacos else _NO_HEARTBEAT)},
        }
        if self._v3:
            self.api.call("PUT", f"{self._instance_path}/partial", fields)
        else:
            self.api.call("PATCH", self._instance_path, fields)
        known.awaited = {"enabled": enabled, "weight": weight}

    def instances(
        self, service: str, group: str = DEFAULT_GROUP, namespace: str = "", *, addresses: Iterable[str] = ()
    ) -> dict[str, Row]:
        """Offline ones too. r-nacos hides those, unless this Registry has met them or is told `addresses`."""
        key = self._key(service, group, namespace)
        if self._rnacos:
            known = self._known[service, group, namespace]
            for address in [*addresses, *self.serving(service, group, namespace, healthy_only=False)]:
                known.setdefault(address, _Known())
            rows = [row for address in list(known) if (row := self._one_rnacos_instance(key, address))]
        else:
            rows = [row for cluster in self._clusters(key) for row in self._cluster_instances(key, cluster)]
        return {f"{row['ip']}:{row['port']}": _tidy(row) for row in rows}

    def serving(
        self, service: str, group: str = DEFAULT_GROUP, namespace: str = "", *, healthy_only: bool = True
    ) -> set[str]:
        """The addresses that a consumer is given and would call, whatever their weight."""
        key = self._key(service, group, namespace)
        if self._v3:
            clusters = {"clusterName": ",".join(self._clusters(key))}
            rows = self.api.call("GET", "/v3/client/ns/instance/list", key | clusters)
        else:
            rows = self.api.call("GET", "/v1/ns/instance/list", key | {"healthyOnly": False})["hosts"]
        return {f"{row['ip']}:{row['port']}" for row in rows if row["healthy"] or not healthy_only}

    def settle(self, service: str, group: str = DEFAULT_GROUP, namespace: str = "") -> None:
        """Wait until reads show what this Registry has written since it last settled."""
        known = self._known[service, group, namespace]

        def shown() -> bool:
            rows = self.instances(service, group, namespace)
            return all(_shows(rows.get(address), each.awaited) for address, each in known.items())

        wait_until(shown, f"Nacos {self.nacos.kind} to show the writes to {service}", timeout=30)
        for each in known.values():
            each.awaited = {}

    def configs(self, group: str, namespace: str = "") -> dict[str, str]:
        """Content by data id."""
        path = f"{self._config_path}/list" if self._v3 else self._config_path
        query = self._config_key("", group, namespace) | _PAGE | {"search": "blur"}
        page = wait_until(lambda: self._get(path, query, none_on=(503,)), "a turn to search configs")
        ids = [row["dataId"] for row in page["pageItems"] if row.get("groupName", row.get("group")) == group]
        contents = {data_id: self.config(data_id, group, namespace) for data_id in ids}
        return {data_id: content for data_id, content in contents.items() if content is not None}

    def config(self, data_id: str, group: str, namespace: str = "") -> str | None:
        key = self._config_key(data_id, group, namespace)
        if not self._rnacos:
            row = self._get(self._config_path, key | {"show": "all"}, none_on=(404,))
            return row["content"] if row else None
        try:
            return self.api.text("GET", self._config_path, key)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def put_config(self, data_id: str, content: str, group: str, namespace: str = "") -> None:
        self.api.call(
            "POST", self._config_path, self._config_key(data_id, group, namespace) | {"content": content}
        )

    def delete_config(self, data_id: str, group: str, namespace: str = "") -> None:
        self.api.call("DELETE", self._config_path, self._config_key(data_id, group, namespace))

    def create_namespace(self, id: str, name: str) -> None:
        path = "/v3/admin/core/namespace" if self._v3 else "/v1/console/namespaces"
        fields = {"namespaceId" if self._v3 else "customNamespaceId": id, "namespaceName": name}
        if self.api.call("POST", path, fields | {"namespaceDesc": name}) is not True:
            raise RuntimeError(f"Nacos {self.nacos.kind} refused to create the namespace {id}")

    def close(self) -> None:
        """End the processes that hold unhealthy instances on r-nacos."""
        for service in self._known.values():
            for known in service.values():
                if known.holder:
                    known.holder.kill()

    def _key(self, service: str, group: str, namespace: str) -> Row:
        return {"namespaceId": namespace or "public", "groupName": group, "serviceName": service}

    def _config_key(self, data_id: str, group: str, namespace: str) -> Row:
        if self._v3:
            return {"namespaceId": namespace or "public", "groupName": group, "dataId": data_id}
        return {
            "tenant": None if namespace in ("", "public") else namespace,
            "group": group,
            "dataId": data_id,
        }

    def _recall(
        self, service: str, ip: str, port: int, cluster: str | None, group: str, namespace: str
    ) -> _Known:
        require_loopback(ip)  # on r-nacos, any write registers the address
        known = self._known[service, group, namespace].setdefault(f"{ip}:{port}", _Known())
        known.cluster = cluster or known.cluster
        return known

    def _stop_probing(self, key: Row, cluster: str) -> None:
        """Else Nacos connects to each persistent instance, and finds it dead."""
        prefix = "/v3/admin" if self._v3 else "/v1"
        checker = {"healthChecker": {"type": "NONE"}, "checkPort": 80, "useInstancePort4Check": True}
        name = key["serviceName"] if self._v3 else f"{key['groupName']}@@{key['serviceName']}"
        self.api.call(
            "PUT", f"{prefix}/ns/cluster", key | checker | {"clusterName": cluster, "serviceName": name}
        )

    def _clusters(self, key: Row) -> list[str]:
        if self._v3:
            service = self._get("/v3/admin/ns/service", key, none_on=(400, 404))
            return list(service["clusterMap"]) if service else []
        service = self._get("/v1/ns/catalog/service", key, none_on=(404,))
        return [cluster["name"] for cluster in service["clusters"]] if service else []

    def _cluster_instances(self, key: Row, cluster: str) -> list[Row]:
        query = key | _PAGE | {"clusterName": cluster}
        if self._v3:
            return self._get("/v3/admin/ns/instance/list", query, none_on=(404,)) or []
        page = self._get("/v1/ns/catalog/instances", query, none_on=(404,))
        return page["list"] if page else []

    def _one_rnacos_instance(self, key: Row, address: str) -> Any:
        ip, _, port = address.rpartition(":")
        return self._get(self._instance_path, key | {"ip": ip, "port": port}, none_on=(500,))

    def _get(self, path: str, query: Row, none_on: tuple[int, ...]) -> Any:
        try:
            return self.api.call("GET", path, query)
        except ApiError as error:
            # Older servers also report a missing thing as a 500.
            if error.status in none_on or (error.status == 500 and "not found" in error.text):
                return None
            raise


def _tidy(row: Row) -> Row:
    """Without the traces of this client's own workarounds."""
    labels = {key: value for key, value in row["metadata"].items() if key not in _NO_HEARTBEAT}
    return row | {"metadata": labels, "weight": round(row["weight"], 5)}


def _shows(row: Row | None, awaited: Row | None) -> bool:
    if awaited is None:
        return row is None
    return all(row is not None and row[name] == value for name, value in awaited.items())
