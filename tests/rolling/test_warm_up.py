"""--warm-up in real consumers."""

import pytest

from testbed import python, spring
from testbed.process import wait_until
from testbed.together import together
from tests.spring.apps import shares

NACOS_BALANCER = {"spring.cloud.loadbalancer.nacos.enabled": True}


def versions(nacos, service):
    return together(*(python.provider(nacos, service, v, enabled=v == "v1") for v in ("v1", "v2")))


def until_ramping(nacos, service, consumers, signal=0):
    def have_it():
        reports = python.consumer_reports(nacos, service).values()
        return sum(report.ramps and report.warm_up > signal for report in reports) == consumers

    wait_until(have_it, "the consumers' reports")


def ramps_up(nacos, service, nacosctl, consumer):
    assert set(shares(consumer.url, 3)) == {"v1"}
    until_ramping(nacos, service, 1, signal=-1)

    nacosctl(nacos, service, "online", "--version", "v2", "--warm-up", "10h", "--no-wait")
    nacosctl(nacos, service, "online", "--version", "v2", "--require-confirmed")
    cold = shares(consumer.url, 100)
    assert cold["v1"] >= 90 and set(cold) <= {"v1", "v2"}

    nacosctl(nacos, service, "offline", "--version", "v2")
    done = nacosctl(nacos, service, "online", "--version", "v2", "--warm-up", "2s")
    assert not any("ramp" in note for note in done.json["notes"])
    assert 25 <= shares(consumer.url, 100)["v2"] <= 75


def test_python(grpc_nacos, service, nacosctl):
    with versions(grpc_nacos, service), python.consumer(grpc_nacos, service) as consumer:
        ramps_up(grpc_nacos, service, nacosctl, consumer)


@pytest.mark.parametrize("properties", [{}, NACOS_BALANCER], ids=["round robin", "NacosLoadBalancer"])
def test_spring(nacos3, service, nacosctl, properties):
    with versions(nacos3, service), spring.consumer(nacos3, service, properties=properties) as consumer:
        ramps_up(nacos3, service, nacosctl, consumer)


def test_a_consumer_that_starts_in_mid_ramp_joins_it_and_a_rollback_ends_it(nacos3, service, nacosctl):
    with versions(nacos3, service):
        promote = nacosctl.start(nacos3, service, "promote", "--warm-up", "10h")
        promote.wait_for("Warming up")
        with python.consumer(nacos3, service) as consumer:
            until_ramping(nacos3, service, 1)
            assert shares(consumer.url, 100)["v1"] >= 90

            nacosctl(nacos3, service, "rollback")

            promote.wait(5)
            assert set(shares(consumer.url, 10)) == {"v1"}
