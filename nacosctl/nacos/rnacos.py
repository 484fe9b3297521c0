"""r-nacos: the 1.x routes, except that no list shows an offline instance."""

from collections.abc import Collection
from dataclasses import replace

from nacosctl.nacos.driver import instance_from
from nacosctl.nacos.model import WATCHER_AGENT, WATCHERS, Instance, Listing, Service, Subscriber
from nacosctl.nacos.parallel import each
from nacosctl.nacos.v1 import V1


class RNacos(V1):
    def instances(self, service: Service, known: Collection[tuple[str, int]]) -> Listing:
        view = self._client_view(service)
        listed = {(i.ip, i.port): i for i in map(instance_from, view["hosts"])}
        total = sum(
            row["ipCount"]
            for row in self._service_rows(service.name, service.group)
            if Service(row["groupName"], row["name"]) == service
        )
        ask = set(known) - set(listed) if total != len(listed) else set()
        if view.get("reachProtectionThreshold"):
            # The list then calls dead instances healthy.
            ask, listed = ask | set(listed), {}
        found = [*listed.values(), *filter(None, each(lambda address: self._one(service, *address), ask))]
        return Listing(found, hidden=max(total - len(found), 0))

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
        rows = self._connections(service)
        watchers = self._connections(WATCHERS) if rows and service.group != WATCHERS.group else []
        return [replace(row, agent=WATCHER_AGENT) if row in watchers else row for row in rows]

    def _connections(self, service: Service) -> list[Subscriber]:
        wanted = (self.namespace, service.group, service.name)
        return [
            Subscriber(row["ip"], connection=f"{row['ip']}:{row['port']}")
            for row in self._subscriber_rows(service)
            if (row["namespaceId"], row["groupName"], row["serviceName"]) == wanted
        ]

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
