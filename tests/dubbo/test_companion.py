"""Dubbo applications with no Spring Cloud, at both levels of discovery and on both protocols.

Half have Dubbo 3.3 and the starter, and half 3.2 and the agent. The tests share them and run in order.
"""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from nacosctl.protocol import names
from testbed import agent, dubbo
from testbed.cli import Nacosctl
from testbed.load import Load
from testbed.process import wait_until
from testbed.together import together
from tests.spring.apps import UNTIL_RELEASED, get, new_service, reports, states

WAYS = (*dubbo.OVER_DUBBO, *dubbo.OVER_TRI)


@pytest.fixture(scope="module")
def greeter(nacos3):
    name = new_service("greeter")
    v1 = dubbo.provider(nacos3, name, "v1", starter=True, tri=True)
    v2 = agent.attach(dubbo.provider(nacos3, name, "v2", dubbo="3.2", tri=True, enabled=False), fat_jar=True)
    consumers = (
        dubbo.consumer(nacos3, name, starter=True, tri=True),
        agent.attach(dubbo.consumer(nacos3, name, dubbo="3.2", tri=True)),
    )
    with ExitStack() as stack:
        nacosctl = stack.enter_context(Nacosctl())

        def start(*arguments):
            return nacosctl.start(nacos3, name, *arguments, "--version-key", "deploy")

        stack.enter_context(together(v1, v2))
        until_all(nacos3, name, ["drained", "online"])
        stack.enter_context(together(*consumers))
        yield SimpleNamespace(
            name=name, nacos=nacos3, providers={"v1": v1, "v2": v2}, consumers=consumers, start=start
        )


def until_all(nacos, name, wanted):
    """Until the reports of each service have just these states."""
    seen = []

    def matches():
        seen[:] = [states(reports(nacos, each, names.providers)) for each in dubbo.services(name)]
        return all(sorted(set(each)) == wanted for each in seen)

    try:
        wait_until(matches, f"reports that say {wanted}")
    except TimeoutError as error:
        raise AssertionError(f"the last were {seen}") from error


def answers(greeter):
    return {word for each in greeter.consumers for word in str(get(each.url)).split()}


def live_and_other(greeter):
    (live,) = answers(greeter)
    return live, "v2" if live == "v1" else "v1"


def loads(greeter, stack):
    return [stack.enter_context(Load(each.url, rate=5, workers=2)) for each in greeter.consumers]


def test_a_version_deployed_offline_gets_no_call_and_runs_no_job(greeter):
    assert {word for _ in range(5) for word in answers(greeter)} == {"v1"}
    assert greeter.providers["v2"].stats() == {"calls": 0, "waiting": 0, "jobs": 0}
    wait_until(lambda: greeter.providers["v1"].stats()["jobs"], "the live version's job")


def test_every_switch_is_confirmed_and_the_old_version_gets_no_call_after_it(greeter):
    with ExitStack() as stack:
        running = loads(greeter, stack)
        for old, new in ("v1", "v2"), ("v2", "v1"):
            promote = greeter.start("promote", "--version", new, "--require-confirmed").wait()
            served = greeter.providers[old].stats()["calls"]
            calling = [row for row in promote.json["consumers"] if row["app"] == "greeter-consumer"]
            assert states(calling) == ["confirmed"] * 4
            assert old in promote.json["safe_to_stop"]["versions"]
            for load in running:
                assert {call.body for call in load.wait_for(3)} == {" ".join([new] * 4)}
            assert greeter.providers[old].stats()["calls"] == served
    assert [load.failed for load in running] == [0, 0]


def test_a_provider_names_each_caller_at_the_level_where_it_reports(greeter):
    answers(greeter)
    application, hello, goodbye = dubbo.services(greeter.name)

    def callers(service):
        found = reports(greeter.nacos, service, names.providers)
        return {caller for report in found for caller in report.get("callers", [])}

    wait_until(lambda: len(callers(application)) == 2 == len(callers(goodbye)), "both callers at both levels")
    assert all(names.PROCESS_ID.fullmatch(caller) for caller in callers(application))
    assert callers(goodbye) == callers(application)
    assert callers(hello) == set()


def test_long_calls_and_streams_outlast_dubbos_wait_and_hold_the_switch(greeter):
    old, new = live_and_other(greeter)
    provider = greeter.providers[old]
    with ThreadPoolExecutor(10) as threads:
        calls = [
            threads.submit(get, consumer.url, via=way, ms=UNTIL_RELEASED)
            for consumer in greeter.consumers
            for way in (*WAYS, "stream")
        ]
        try:
            wait_until(lambda: provider.stats()["waiting"] == len(calls), "the calls to arrive")
            promote = greeter.start("promote", "--version", new, "--require-confirmed")
            wait_until(lambda: answers(greeter) == {new}, "new calls to move")
            until_all(greeter.nacos, greeter.name, ["draining", "online"])

            def have_run_for_10_s():
                found = reports(greeter.nacos, greeter.name, names.consumers)
                return len(found) == 2 and all(report.get("ages") for report in found)

            wait_until(have_run_for_10_s, "the consumers to report old calls")
            assert promote.code is None
            assert not any(call.done() for call in calls)
        finally:
            provider.release()
    assert [call.result() for call in calls] == [old] * len(calls)
    promote.wait()


def test_a_step_is_by_weight_and_the_error_rate_counts_dubbo_calls(greeter):
    old, new = live_and_other(greeter)
    greeter.start("promote", "--version", new, "--steps", "20", "--until", "20", "--require-confirmed").wait()
    for consumer in greeter.consumers:
        for way in WAYS:
            served = Counter(get(consumer.url, via=",".join([way] * 50)).split())
            assert 7 <= served[new] <= 13, (way, served)

    greeter.providers[new].manage("POST", "fail?on=true")
    with ExitStack() as stack:
        stack.callback(greeter.providers[new].manage, "POST", "fail?on=false")
        loads(greeter, stack)
        gated = greeter.start("promote", "--steps", "20,40", "--bake", "60s", "--max-error-rate", "5%")
        assert "calls failed" in gated.wait(None).error
    assert answers(greeter) == {old}


def test_sigterm_drains_and_a_restart_follows_the_record(greeter):
    live, other = live_and_other(greeter)
    greeter.start("online", "--version", other).wait()
    provider = greeter.providers[live]
    with ExitStack() as stack, ThreadPoolExecutor(8) as threads:
        running = loads(greeter, stack)
        slow = []

        def holds_a_slow_call():
            slow.append(threads.submit(get, greeter.consumers[0].url, via="interface-tri", ms=3000))
            return (
                wait_until(lambda: slow[-1].done() or provider.stats()["waiting"], "it to arrive")
                and (provider.stats()["waiting"])
            )

        wait_until(holds_a_slow_call, "a slow call to that provider")
        provider.process.stop()
        assert slow[-1].result() == live
        assert "All callers have let go" in provider.process.log()
        for load in running:
            load.wait_for(3)
    assert [load.failed for load in running] == [0, 0]

    greeter.start("promote", "--version", other).wait()
    # On new ports, since Nacos keeps the old ones online for a minute.
    with dubbo.provider(greeter.nacos, greeter.name, live, starter=True, tri=True) as restarted:
        until_all(greeter.nacos, greeter.name, ["drained", "online"])
        assert answers(greeter) == {other}
        assert restarted.stats()["calls"] == 0
