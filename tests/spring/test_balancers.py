"""An application's own balancer configuration keeps working, and confirms if its calls can be checked."""

import pytest

from nacosctl.protocol import names
from testbed import spring
from testbed.ports import free_port
from testbed.process import wait_until
from testbed.registry import Registry
from testbed.together import together
from tests.spring.apps import CLIENTS, get, new_service, reports, shares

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
    with spring.consumer(
        rnacos, "nobody", gateway_mvc=True, extras=["Balancers"], properties=properties
    ) as app:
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


def until_consumer(nacos, service, holds):
    """The first consumer's report for which it holds."""
    return wait_until(
        lambda: next(filter(holds, reports(nacos, service, names.consumers)), None), "the consumer's report"
    )


@pytest.fixture
def offline_v1(rnacos, nacosctl):
    """The verdict on the one consumer that has the starter."""

    def run(service):
        until_consumer(rnacos, service, lambda report: not report.get("watching"))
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


@pytest.mark.parametrize("kind", ["cached", "health", "own", "discovering"])
def test_a_balancer_that_may_keep_its_list_confirms_and_no_call_reaches_the_removed(
    consumer, backends, listed, offline_v1, kind
):
    service = listed(kind)
    wait_until(lambda: get(consumer.url, service=service) == "v1", "a call to v1")

    row = offline_v1(service)

    assert (row["state"], row["honours_weights"]) == ("confirmed", False)
    for client in CLIENTS:
        assert set(shares(consumer.url, 8, service=service, client=client)) == {"v2"}, client
    assert set(shares(f"http://{consumer.address}/route", 8, service=service)) == {"v2"}
    assert backends[1].stats()["last_caller"].endswith(backends[1].address)


def test_a_gateway_filter_with_its_own_scheme_and_list_confirms(rnacos, listed, offline_v1):
    service = listed("orders")
    own = {"own.service": service}
    with spring.consumer(rnacos, "nobody", gateway=True, extras=["OwnFilters"], properties=own) as gateway:
        url = f"http://{gateway.address}/own"
        assert set(shares(url, 5)) == {"v1"}

        row = offline_v1(service)

        assert (row["state"], row["honours_weights"]) == ("confirmed", False)
        assert set(shares(url, 10)) == {"v2"}


def test_weights_leave_a_teams_own_routing_the_whole_list(consumer, listed, offline_v1):
    service = listed("tagged", weights=(9, 1))

    assert set(shares(consumer.url, 20, service=service)) == {"v2"}

    row = offline_v1(service)
    assert (row["state"], row["honours_weights"]) == ("confirmed", False)


def test_same_instance_preference_stays_on(consumer, listed):
    assert len(shares(consumer.url, 20, service=listed("same", weights=(2, 3)))) == 1


def test_a_label_that_hides_the_weight_harms_no_call(rnacos, consumer, backends):
    service = new_service("random")
    Registry(rnacos).register(service, "127.0.0.1", backends[0].port, metadata={"nacos.weight": "high"})

    assert get(consumer.url, service=service) == "v1"


def test_a_process_that_only_subscribes_is_watching(rnacos, consumer, listed, nacosctl):
    service = listed("random")
    consumer.manage("GET", f"watch?service={service}")
    until_consumer(rnacos, service, lambda report: report.get("watching"))

    result = nacosctl(rnacos, service, "offline", "--version", "v1", "--assume-after", "0").json

    assert [row["state"] for row in result["consumers"] if row["address"]] == ["watching"]
    assert get(consumer.url, service=service) == "v2"
    until_consumer(rnacos, service, lambda report: "watching" not in report)


def test_a_client_that_the_starter_cannot_count_ends_the_vouching(rnacos, consumer, listed, offline_v1):
    service = listed("random")
    get(consumer.url, service=service)
    wait_until(lambda: any("list" in each for each in reports(rnacos, service, names.consumers)), "a list")

    consumer.manage("GET", f"choose?service={service}")

    wait_until(
        lambda: all("list" not in each for each in reports(rnacos, service, names.consumers)), "no list"
    )
    row = offline_v1(service)
    assert row["state"] == "assumed"
    assert "its own code asks the balancer" in row["reason"]


def test_a_service_from_another_discovery_client_is_still_called(rnacos, consumer, backends):
    assert get(consumer.url, service=STATIC) == "v2"

    report = until_consumer(rnacos, STATIC, lambda report: "Nacos does not list" in report.get("why", ""))
    assert backends[1].address in report["why"]
    assert "list" not in report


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
