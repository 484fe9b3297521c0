"""--warm-up in real consumers."""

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


def test_each_companion_and_balancer_ramps(nacos3, service, nacosctl):
    python_app = python.consumer(nacos3, service)
    spring_apps = [spring.consumer(nacos3, service, properties=one) for one in ({}, NACOS_BALANCER)]
    with together(*spring_apps), versions(nacos3, service), python_app:
        urls = [app.url for app in (python_app, *spring_apps)]
        assert all(set(shares(url, 1)) == {"v1"} for url in urls)
        until_ramping(nacos3, service, 3, signal=-1)

        nacosctl(nacos3, service, "online", "--version", "v2", "--warm-up", "10h", "--no-wait")
        nacosctl(nacos3, service, "online", "--version", "v2", "--require-confirmed")
        for cold in (shares(url, 80) for url in urls):
            assert cold["v1"] >= 70 and set(cold) <= {"v1", "v2"}

        nacosctl(nacos3, service, "offline", "--version", "v2")
        done = nacosctl(nacos3, service, "online", "--version", "v2", "--warm-up", "2s")
        assert not any("ramp" in note for note in done.json["notes"])
        for warm in (shares(url, 80) for url in urls):
            assert 18 <= warm["v2"] <= 62


def test_a_consumer_that_starts_in_mid_ramp_joins_it_and_a_rollback_ends_it(servers, service, nacosctl):
    rnacos = servers("r-nacos")
    with versions(rnacos, service):
        promote = nacosctl.start(rnacos, service, "promote", "--warm-up", "10h")
        promote.wait_for("Warming up")
        with python.consumer(rnacos, service) as consumer:
            until_ramping(rnacos, service, 1)
            assert shares(consumer.url, 100)["v1"] >= 90

            nacosctl(rnacos, service, "rollback")

            promote.wait(5)
            assert set(shares(consumer.url, 10)) == {"v1"}
