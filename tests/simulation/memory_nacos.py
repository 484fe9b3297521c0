"""A Nacos driver over a `World`: lists that lag, and the reports that companions would write."""

import functools
import json

from nacosctl.model.registry import Instance, Listing, Subscriber
from nacosctl.nacos.drivers.driver import Driver
from nacosctl.nacos.transport import FENCE
from nacosctl.protocol import carrier, names
from nacosctl.protocol.digest import digest
from tests.simulation.world import IP

GROUP, SERVICE = "DEFAULT_GROUP", "orders"
CONSUMERS, PROVIDERS = names.consumers(GROUP, SERVICE), names.providers(GROUP, SERVICE)
REACTION = 0.1


class MemoryNacos(Driver):
    def __init__(self, transport, world, actor):
        super().__init__(transport, "public", "Nacos 3.1.0")
        self._world, self._actor = world, actor

    def instances(self, service, known):
        self._actor.request()
        return Listing([instance for instance, _ in self._world.listed(self._read_at).values()])

    def notices(self, service):
        self._actor.request()
        if service.name == CONSUMERS:
            return [_carried(one.id, self._consumer(one)) for one in self._world.consumers if one.companion]
        if service.name == PROVIDERS:
            return [_carried(one.id, self._provider(one)) for one in self._providers()]
        leaving = [one for one in self._world.processes if one.said_goodbye]
        return [
            Instance(IP, one.port, metadata={"goodbye": one.id})
            for one in leaving
            if one.ended - 0.5 <= self._read_at < one.ended + 2
        ]

    def subscribers(self, service):
        self._actor.request()
        return [
            Subscriber(
                "127.0.0.2",
                f"app.{one.id}" if one.companion else f"stock{one.id}",
                "Nacos-Java-Client:v2.4.3",
            )
            for one in self._world.consumers
        ]

    def update(self, service, before, after):
        self._write()
        self._world.switch(self._actor, after.port, after.enabled, after.weight)

    def put(self, service, instance):
        self._write()
        self._world.switch_absent(instance.port, instance)

    def connection_of(self, service, instance):
        self._actor.request()
        _, process = self._world.registered.get(instance.port, (None, None))
        return process.id if process and self._world.tells_connections else ""

    def register(self, service, instance):
        self._write()
        if "mark" in instance.metadata:
            self._world.marks.append((self._world.now, int(instance.metadata["mark"])))
        if "warm_up" in instance.metadata:
            self._world.warm_ups.append((self._world.now, instance.metadata["warm_up"]))

    def read_config(self, group, data_id):
        self._actor.request()
        return self._world.configs.get(data_id)

    def write_config(self, group, data_id, content):
        self._write()
        self._world.configs[data_id] = content
        if data_id.endswith(".intent"):
            self._world.previews.append((self._world.now, json.loads(content).get("preview")))

    def delete_config(self, group, data_id):
        self._write()
        self._world.configs.pop(data_id, None)

    def list_configs(self, group, prefix):
        self._actor.request()
        return {name: text for name, text in self._world.configs.items() if name.startswith(prefix)}

    def services(self):
        return []

    def namespaces(self):
        return {"public": "public"}

    def protect_threshold(self, service):
        return 0.0

    def _clusters(self, service):
        raise NotImplementedError

    def _cluster(self, service, cluster):
        raise NotImplementedError

    @property
    def _read_at(self):
        return self._world.now - self._world.read_lag

    def _write(self):
        if fence := FENCE.get():
            fence()
        self._actor.request(is_write=True)

    def _providers(self):
        return [
            one
            for one in self._world.processes
            if one.companion and one.reporting and one.started <= self._read_at < one.ended
        ]

    def _mark(self, since, until):
        return max((mark for at, mark in self._world.marks if since - 30 <= at <= until), default=0)

    def _consumer(self, consumer):
        until = consumer.knows_until(self._read_at)
        online = [(one.dialled, one.weight) for one, _ in self._world.listed(until).values() if one.enabled]
        signals = [int(text.split()[0]) for at, text in self._world.warm_ups if at <= until]
        ramps = {"ramps": True, "warm_up": max(signals, default=0)} if consumer.ramps else {}
        report = {"app": "app", "mark": self._mark(0, until), "list": _digest(tuple(online)), "weights": True}
        if consumer.previews:
            offered = len(self._world.offered(until))
            routes = {self._world.preview(until)["hash"][:12]: offered} if offered else {}
            report |= {"previews": True, "routes": routes}
        return report | ramps

    def _provider(self, process):
        world, when = self._world, self._read_at - REACTION
        is_online = world.is_online(process, when) or when < process.left_at
        quiet = when - max(process.left_at + process.work, process.started - REACTION)
        state = "online" if is_online else "drained" if quiet >= 0 else "draining"
        preview = world.preview(when) if process.previews else None
        return {
            "ip": IP,
            "port": process.port,
            "cluster": process.cluster,
            "labels": process.labels,
            "build": process.build,
            "mark": self._mark(process.started, when),
            "state": state,
            "busy": ["requests"] * (state == "draining"),
            "idle": state == "drained" and quiet >= 60,
            "previews": process.previews,
            "preview": preview["hash"][:12] if preview else "",
            "tagged_calls": {
                name: sum(at <= when for at in times) for name, times in process.tagged_calls.items()
            },
        } | process.says


_digest = functools.lru_cache(maxsize=4096)(digest)


def _carried(process, report):
    (line,) = carrier.split(process, 1, json.dumps(report))
    return Instance(IP, 1, metadata={carrier.METADATA_KEY: line})
