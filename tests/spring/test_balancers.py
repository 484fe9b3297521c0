"""An application's own balancer configuration keeps working, and confirms only if it can."""

import pytest

from nacosctl.protocol import names
from testbed import spring
from testbed.ports import free_port
from testbed.process import wait_until
from testbed.registry import Registry
from testbed.together import together
from tests.spring.apps import CLIENTS, get, new_service, reports, shares, until_answered_by

BALANCER = "spring.cloud.loadbalancer"
STATIC = new_service("static")


@pytest.fixture(scope="module")
def rnacos(servers):
    return servers("r-nacos")


@pytest.fixture(scope="module")
def backends(rnacos):
    """Stock providers, which each test lists under a service of its own."""
    unlisted = {f"{spring.DISCOVERY}.register-enabled": False}
    with together(
        *(spring.provider(rnacos, "any", v, starter=False, properties=unlisted) for v in ("v1", "v2"))
    ) as both:
        yield both


@pytest.fixture(scope="module")
def consumer(rnacos, backends):
    properties = {
        f"{BALANCER}.health-check.path.default": "/actuator/stats",
        f"{BALANCER}.hint.default": "east",
        f"spring.cloud.discovery.client.simple.instances.{STATIC}[0].uri": f"http://{backends[1].address}",
    }
    with spring.consumer(rnacos, "nobody", extras=["Balancers"], properties=properties) as app:
        yield app


@pytest.fixture
def listed(rnacos, backends):
    """A new service, with v1 in the east."""

    def register(kind, weights=(1, 1)):
        service = new_service(kind)
        for backend, version, zone, weight in zip(
            backends, ("v1", "v2"), ("east", "west"), weights, strict=True
        ):
            labels = {"zone": zone, "hint": zone}
            Registry(rnacos).register(
                service, "127.0.0.1", backend.port, version=version, metadata=labels, weight=weight
            )
        return service

    return register


@pytest.fixture
def offline_v1(rnacos, nacosctl):
    """The verdict on the one consumer that has the starter."""

    def run(service):
        wait_until(lambda: reports(rnacos, service, names.consumers), "the consumer's report")
        result = nacosctl(rnacos, service, "offline", "--version", "v1", "--assume-after", "0").json
        (row,) = (row for row in result["consumers"] if row["stack"] == "spring")
        return row

    return run


@pytest.mark.parametrize(("kind", "before"), [("random", {"v1", "v2"}), ("zone", {"v1"}), ("hint", {"v1"})])
def test_stock_suppliers_over_a_stock_cache_confirm(consumer, listed, offline_v1, kind, before):
    service = listed(kind)
    assert set(shares(consumer.url, 40, service=service)) == before
    assert get(f"http://{consumer.address}/filtered", service=service) in before

    assert offline_v1(service)["state"] == "confirmed"

    assert set(shares(consumer.url, 20, service=service)) == {"v2"}


@pytest.mark.parametrize("kind", ["cached", "health"])
def test_a_supplier_that_keeps_its_list_does_not_confirm(consumer, backends, listed, offline_v1, kind):
    service = listed(kind)
    until_answered_by({"v1", "v2"}, consumer.url, service=service)

    row = offline_v1(service)

    assert (row["state"], row["honours_weights"]) == ("assumed", False)
    assert "v1" in shares(consumer.url, 40, service=service), "a confirmation would have been false"
    assert backends[0].stats()["last_caller"] == ""


def test_a_balancer_of_its_own_follows_at_once_but_does_not_confirm(consumer, listed, offline_v1):
    service = listed("own", weights=(1, 9))
    assert set(shares(consumer.url, 20, service=service)) == {"v1"}

    assert offline_v1(service)["state"] == "assumed"

    until_answered_by({"v2"}, consumer.url, service=service)


def test_a_client_that_the_starter_cannot_count_ends_the_vouching(rnacos, consumer, listed, offline_v1):
    service = listed("random")
    get(consumer.url, service=service)
    wait_until(lambda: any("list" in each for each in reports(rnacos, service, names.consumers)), "a list")

    consumer.manage("GET", f"choose?service={service}")

    wait_until(
        lambda: all("list" not in each for each in reports(rnacos, service, names.consumers)), "no list"
    )
    assert offline_v1(service)["state"] == "assumed"


def test_a_service_from_another_discovery_client_is_still_called(consumer):
    assert get(consumer.url, service=STATIC) == "v2"


def test_the_nacos_balancer_confirms(rnacos, listed, offline_v1):
    service = listed("orders", weights=(1000, 2))
    with spring.consumer(rnacos, service, properties={f"{BALANCER}.nacos.enabled": True}) as app:
        assert shares(app.url, 40)["v1"] > 30
        assert "NacosLoadBalancer" in app.process.log()  # it warns of each call without a cluster

        row = offline_v1(service)

        assert (row["state"], row["honours_weights"]) == ("confirmed", True)
        assert set(shares(app.url, 20)) == {"v2"}


def test_retries_avoid_a_heavy_dead_instance_and_confirm(rnacos, listed, offline_v1):
    service = listed("orders")
    Registry(rnacos).register(service, "127.0.0.1", free_port(), version="v1", weight=100)
    retry = {f"{BALANCER}.retry.enabled": True, f"{BALANCER}.retry.max-retries-on-same-service-instance": 1}
    retry[f"{BALANCER}.retry.retry-on-all-exceptions"] = True
    with spring.consumer(rnacos, service, properties=retry) as app:
        for client in CLIENTS:
            assert set(shares(app.url, 10, client=client)) <= {"v1", "v2"}, client

        assert offline_v1(service)["state"] == "confirmed"
