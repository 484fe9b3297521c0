"""A process that serves HTTP in one group and Dubbo in another."""

from nacosctl.protocol import names
from testbed import dubbo
from testbed.load import Load
from testbed.process import wait_until
from testbed.together import together
from tests.spring.apps import reports, states


def test_it_is_promoted_by_either_name_and_then_killed_with_no_failed_call(nacosctl, nacos3, service):
    v1 = dubbo.provider(nacos3, service, "v1", starter=True, cloud=True)
    v2 = dubbo.provider(nacos3, service, "v2", starter=True, cloud=True, enabled=False)

    def reported():
        found = (reports(nacos3, each, names.providers, dubbo.GROUP) for each in dubbo.services(service))
        return all(sorted(states(each)) == ["drained", "online"] for each in found)

    with together(v1, v2):
        wait_until(reported, "both processes to report on Dubbo")
        with (
            dubbo.consumer(nacos3, service, starter=True, cloud=True) as consumer,
            Load(consumer.url, rate=10) as load,
        ):
            assert {call.body for call in load.wait_for(10)} == {"v1 v1 v1"}
            nacosctl(nacos3, service, "promote", "--require-confirmed")
            assert {call.body for call in load.wait_for(10)} == {"v2 v2 v2"}

            by_dubbo = ("--group", dubbo.GROUP, "--version", "v1")
            nacosctl(nacos3, service, "promote", *by_dubbo, "--require-confirmed")
            v2.process.kill()
            assert {call.body for call in load.wait_for(20)} == {"v1 v1 v1"}
    assert load.failed == 0
