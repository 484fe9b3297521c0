"""A service of cheap instances on a real server, known by their ports."""

from nacosctl.protocol import names
from testbed.registry import Registry

IP = "127.0.0.1"


class Shop:
    def __init__(self, server, service, nacosctl, group="DEFAULT_GROUP", namespace=""):
        self.server, self.service, self._nacosctl = server, service, nacosctl
        self.registry = Registry(server)
        self.where = {"group": group, "namespace": namespace}
        self.env = {"NACOSCTL_ASSUME_AFTER": "0", "NACOS_NAMESPACE": namespace, "NACOS_GROUP": group}
        self.hides = server.kind == "r-nacos"
        self._born_offline = []

    def add(self, version, *ports, settle=True, **fields):
        for port in ports:
            self.registry.register(self.service, IP, port, version=version, **self.where, **fields)
        if fields.get("enabled") is False:
            self._born_offline += ports
        return self.settle() if settle else self

    def blue_green(self, old=(1, 2), new=(3, 4)):
        """v1 serves, and v2 is deployed offline."""
        return self.add("v1", *old, settle=False).add("v2", *new, enabled=False)

    def remove(self, *ports):
        for port in ports:
            self.registry.deregister(self.service, IP, port, **self.where)
        return self.settle()

    def console(self, *ports, **fields):
        """Somebody else switches them."""
        for port in ports:
            self.registry.update(self.service, IP, port, **self.where, **fields)
        return self.settle()

    def settle(self):
        self.registry.settle(self.service, **self.where)
        return self

    def rows(self):
        return {row["port"]: row for row in self.registry.instances(self.service, **self.where).values()}

    def serving(self):
        return {
            int(address.rpartition(":")[2]) for address in self.registry.serving(self.service, **self.where)
        }

    def weights(self):
        return {port: row["weight"] for port, row in self.rows().items()}

    def config_id(self, part):
        return f"{names.key(self.where['group'], self.service)}.{part}"

    def config(self, part):
        return self.registry.config(self.config_id(part), names.GROUP, self.where["namespace"])

    def put_config(self, part, content):
        self.registry.put_config(self.config_id(part), content, names.GROUP, self.where["namespace"])

    def find_hidden(self):
        """On r-nacos a pipeline names the instances that it deployed offline."""
        return [word for port in self._born_offline for word in ("--instance", f"{IP}:{port}")] * self.hides

    def start(self, *arguments, env=None, **how):
        if arguments[0] in ("promote", "wait"):
            arguments += tuple(self.find_hidden())
        return self._nacosctl.start(self.server, self.service, *arguments, env=self.env | (env or {}), **how)

    def __call__(self, *arguments, code=0, **how):
        return self.start(*arguments, **how).wait(code)

    def status(self):
        (status,) = self("status").json["services"]
        return status

    def states(self):
        return {row["version"]: row["state"] for row in self.status()["versions"]}


def at(port):
    return f"{IP}:{port}"
