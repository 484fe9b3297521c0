import random

import pytest

from testbed.registry import Registry


class Fleet:
    """Cheap instances of several services, on hosts that no other test uses."""

    def __init__(self, server, nacosctl):
        self.server, self.registry, self._nacosctl = server, Registry(server), nacosctl
        self.net = f"127.{random.randint(1, 250)}.{random.randint(1, 250)}"
        self._unsettled = set()

    def at(self, host, port):
        return f"{self.net}.{host}:{port}"

    def add(self, service, host, port, version=None, **labels):
        group, name = _split(service)
        self.registry.register(
            name, f"{self.net}.{host}", port, version=version, group=group, metadata=labels
        )
        self._unsettled.add((name, group))
        return self

    def online(self, *services):
        """For each service, the hosts on which it is online."""
        found = (self.registry.serving(*reversed(_split(service))) for service in services)
        return [sorted(int(one.split(":")[0].rpartition(".")[2]) for one in addresses) for addresses in found]

    def __call__(self, service, *arguments, server=None, env=None, **how):
        while self._unsettled:
            self.registry.settle(*self._unsettled.pop())
        env = {"NACOSCTL_ASSUME_AFTER": "0"} | (env or {})
        return self._nacosctl(server or self.server, service, *arguments, env=env, **how)


def _split(service):
    group, _, name = service.rpartition("@@")
    return group or "DEFAULT_GROUP", name


@pytest.fixture
def fleet(nacos, nacosctl):
    return Fleet(nacos, nacosctl)


@pytest.fixture
def fleet3(nacos3, nacosctl):
    return Fleet(nacos3, nacosctl)
