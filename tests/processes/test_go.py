"""A real service on nacos-sdk-go that registers two names. Every process here shares one host."""

import contextlib

import pytest

from testbed import go
from testbed.load import Load
from testbed.process import wait_until
from testbed.registry import Registry

# The Go SDK applies a push at once, and has no balancer cache above it.
WAIT = "--assume-after", "3"


@pytest.fixture
def start():
    with contextlib.ExitStack() as stack:

        def provider(nacos, names, version):
            process = stack.enter_context(go.Provider(nacos, names, version))
            registry = Registry(nacos)
            wait_until(lambda: all(process.addresses[n] in registry.instances(n) for n in names), "the lists")
            return process

        yield provider


@pytest.mark.parametrize("named", ["http", "grpc"])
def test_it_is_promoted_by_either_name_and_killed_with_no_failed_call(
    nacosctl, grpc_nacos, service, start, named
):
    names = [f"{service}.http", f"{service}.grpc"]
    waits_in_full = (grpc_nacos.kind, named) == ("3.1", "http")
    old = start(grpc_nacos, names, "v1")
    addresses = set(old.addresses.values())
    with go.Consumer(grpc_nacos, names) as consumer, Load(consumer.url, rate=20) as load:
        assert {call.body for call in load.wait_for(5)} == {"v1 v1"}
        start(grpc_nacos, names, "v2")
        done = nacosctl(
            grpc_nacos, f"{service}.{named}", "promote", "--version", "v2", *WAIT * (not waits_in_full)
        )
        old.kill()
        assert {call.body for call in load.wait_for(20)} == {"v2 v2"}
    assert load.failed == 0
    if waits_in_full:
        assert set(done.json["safe_to_stop"]["addresses"]) == addresses
    assert {row["service"] for row in done.json["consumers"] if row["state"] == "assumed"} == set(names)


def test_the_client_list_tells_one_process_from_its_neighbours(nacosctl, nacos3, service, start):
    names, neighbour = [service, f"admin-{service}"], f"next-{service}"
    first, second = start(nacos3, names, "v1"), start(nacos3, names, "v1")
    start(nacos3, [neighbour], "v1")
    for leaving, staying in ((second, first), (first, second)):
        done = nacosctl(nacos3, service, "offline", "--instance", leaving.addresses[service], "--no-wait")
        assert {name: Registry(nacos3).serving(name) for name in names} == {
            name: {address} for name, address in staying.addresses.items()
        }
        assert neighbour not in done.stdout
        nacosctl(nacos3, names[1], "online", "--instance", leaving.addresses[names[1]], "--no-wait")


def test_two_processes_with_the_names_of_one_are_not_taken_for_one(nacosctl, nacos3, service, start):
    for name in ("http", "grpc"):
        start(nacos3, [f"{service}.{name}"], "v1")
    refused = nacosctl(nacos3, f"{service}.http", "weight", "--version", "v1", "5", code=4)
    assert "different connections" in refused.error


def test_roll_drains_both_names_before_each_restart(nacosctl, nacos3, service, start, tmp_path):
    names, registry = [f"{service}.http", f"{service}.grpc"], Registry(nacos3)
    running = {one.addresses[names[0]]: one for one in (start(nacos3, names, "v1") for _ in range(2))}
    asked = tmp_path / "restart"
    command = f'echo "$NACOSCTL_ADDRESS" > {asked}.new; mv {asked}.new {asked}; while [ -e {asked} ]; do sleep 0.1; done'
    assert names[0] in nacosctl(nacos3, names[1], "roll", "--exec", command, code=4).error

    with go.Consumer(nacos3, names) as consumer, Load(consumer.url, rate=20) as load:
        load.wait_for(5)
        roll = nacosctl.start(nacos3, names[0], "roll", "--exec", command, *WAIT)
        while running:
            wait_until(lambda: asked.exists() or roll.code is not None, "the command")
            assert asked.exists(), roll.stdout
            old = running.pop(asked.read_text().strip())
            assert not any(address in registry.serving(name) for name, address in old.addresses.items())
            old.kill()
            start(nacos3, names, "v2")
            asked.unlink()
        roll.wait()
        assert {call.body for call in load.wait_for(10)} == {"v2 v2"}
    assert load.failed == 0
    assert [len(registry.serving(name)) for name in names] == [2, 2]
