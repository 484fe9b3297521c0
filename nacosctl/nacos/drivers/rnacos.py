"""r-nacos: the 1.x routes, except that no list shows an offline instance."""

from collections.abc import Collection
from dataclasses import replace

from nacosctl.model.registry import WATCHER_AGENT, WATCHERS, Instance, Listing, Service, Subscriber
from nacosctl.nacos.drivers.driver import instance_from
from nacosctl.nacos.drivers.v1 import V1
from nacosctl.nacos.parallel import each


class RNacos(V1):
    def instances(self, service: Service, known: Collection[tuple[str, int]]) -> Listing:
        listed = {(i.ip, i.port): i for i in map(instance_from, self._client_view(service)["hosts"])}
        rows = self._service_rows(service.name, service.group)
        own = [row for row in rows if Service(row["groupName"], row["name"]) == service]
        total, healthy = (sum(row[count] for row in own) for count in ("ipCount", "healthyInstanceCount"))
        online = list(listed.values())
        offline = self._each(service, set(known) - set(listed)) if total != len(online) else []
        # At the protect threshold, or with all of them dead, the list calls the dead healthy and does not say so.
        if all(i.healthy for i in online) and total - healthy > sum(not i.healthy for i in offline):
            online = self._each(service, listed)
        return Listing(online + offline, hidden=max(total - len(online) - len(offline), 0))

    def _each(self, service: Service, addresses: Collection[tuple[str, int]]) -> list[Instance]:
        return [one for one in each(lambda address: self._one(service, *address), addresses) if one]

    def _one(self, service: Service, ip: str, port: int) -> Instance | None:
        reply = self.http.call("GET", "/v1/ns/instance", {**self.key(service), "ip": ip, "port": port})
        return None if (reply.status, reply.text) == (500, "error") else instance_from(reply.json())

    def update(self, service: Service, before: Instance, after: Instance) -> None:
        # A write to an absent instance would register it.
        current = self._one(service, before.ip, before.port)
        if current and (current.cluster, current.metadata) == (before.cluster, before.metadata):
            # A weight of exactly 1 means "keep the weight".
            nudged = replace(after, weight=1.0000001) if after.weight == 1 != current.weight else after
            super().update(service, before, nudged)

    def subscribers(self, service: Service) -> list[Subscriber]:
        rows = self.connections(service)
        watchers = self.connections(WATCHERS) if rows else []
        return [replace(row, agent=WATCHER_AGENT) if row in watchers else row for row in rows]

    def connections(self, service: Service) -> list[Subscriber]:
        wanted = (self.namespace, service.group, service.name)
        return [
            Subscriber(row["ip"], connection=f"{row['ip']}:{row['port']}")
            for row in self._subscriber_rows(service)
            if (row["namespaceId"], row["groupName"], row["serviceName"]) == wanted
        ]

    def connection_of(self, service: Service, instance: Instance) -> str:
        return ""

    def registered(self, group: str) -> dict[Service, list[Instance]] | None:
        return None

    def protect_threshold(self, service: Service) -> float:
        reply = self.http.call("GET", "/v1/ns/service", self.key(service))
        return 0 if reply.text.startswith("service not found") else float(reply.json()["protectThreshold"])

    def read_config(self, group: str, data_id: str) -> str | None:
        reply = self.http.call("GET", "/v1/cs/configs", self._config_key(group, data_id))
        if reply.status == 404 and "not exist" in reply.text and not reply.is_page:
            return None
        if reply.is_page or reply.status != 200 or not reply.text:
            raise reply.failure()
        return reply.text

    def _starting_with(self, prefix: str) -> str:
        return prefix
