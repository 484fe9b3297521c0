import pytest

from testbed.registry import Registry
from testbed.server import Server


def test_instances_round_trip(registry: Registry, service: str) -> None:
    registry.register(service, "127.0.0.1", 9001, version="v1", weight=3)
    registry.register(service, "127.0.0.1", 9002, version="v2", enabled=False, weight=2, cluster="east")
    registry.register(service, "127.0.0.1", 9003, healthy=False, metadata={"zone": "a"})
    registry.settle(service)

    fields = ("metadata", "enabled", "weight", "healthy", "clusterName", "ephemeral")
    assert {
        address: [row[name] for name in fields] for address, row in registry.instances(service).items()
    } == {
        "127.0.0.1:9001": [{"version": "v1"}, True, 3, True, "DEFAULT", True],
        "127.0.0.1:9002": [{"version": "v2"}, False, 2, True, "east", True],
        "127.0.0.1:9003": [{"zone": "a"}, True, 1, False, "DEFAULT", True],
    }
    assert registry.serving(service) == {"127.0.0.1:9001"}

    registry.update(service, "127.0.0.1", 9002, enabled=True, weight=1)
    registry.update(service, "127.0.0.1", 9001, enabled=False, weight=3)
    registry.deregister(service, "127.0.0.1", 9003)
    registry.settle(service)

    assert {address: row["weight"] for address, row in registry.instances(service).items()} == {
        "127.0.0.1:9001": 3,
        "127.0.0.1:9002": 1,
    }
    assert registry.serving(service) == {"127.0.0.1:9002"}


def test_persistent_instances_round_trip(registry: Registry, service: str) -> None:
    registry.register(service, "127.0.0.2", 9001, ephemeral=False, cluster="west")
    registry.settle(service)
    # Before any edit, after which Nacos 2.0.3 lists it as ephemeral.
    assert registry.instances(service)["127.0.0.2:9001"]["ephemeral"] is False

    registry.update(service, "127.0.0.2", 9001, enabled=True, weight=2)
    registry.settle(service)

    row = registry.instances(service)["127.0.0.2:9001"]
    assert (row["healthy"], row["weight"]) == (True, 2)

    registry.deregister(service, "127.0.0.2", 9001)
    registry.settle(service)
    assert registry.instances(service) == {}


def test_groups_and_namespaces_are_apart(registry: Registry, service: str) -> None:
    registry.create_namespace(service, service)
    registry.register(service, "127.0.0.1", 9001, group="shop", namespace=service)
    registry.settle(service, group="shop", namespace=service)

    assert registry.serving(service, group="shop", namespace=service) == {"127.0.0.1:9001"}
    assert registry.instances(service, group="shop") == {}
    assert registry.instances(service, namespace=service) == {}
    assert registry.serving(service) == set()


@pytest.mark.parametrize("namespace", ["", "staging"])
def test_configs_round_trip(registry: Registry, service: str, namespace: str) -> None:
    registry.put_config("kept", '{"code": 1, "data": "a+b"}', service, namespace)
    registry.put_config("deleted", "x", service, namespace)
    registry.put_config("elsewhere", "x", f"{service}-other", namespace)
    registry.delete_config("deleted", service, namespace)

    assert registry.configs(service, namespace) == {"kept": '{"code": 1, "data": "a+b"}'}


def test_only_loopback_addresses_are_registered() -> None:
    registry = Registry(Server("2.0", "127.0.0.1:1"))

    with pytest.raises(ValueError, match="outside 127"):
        registry.register("orders", "192.0.2.1", 80)
