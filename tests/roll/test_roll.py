"""`roll` with the real command, real shells and real applications. The simulation has the other cases."""

import signal
from contextlib import contextmanager

import pytest

from testbed import python as py
from testbed.hosts import Hosts
from testbed.load import Load
from testbed.process import wait_until
from testbed.registry import Registry


@contextmanager
def shop(nacos, service, count):
    def make(build, port):
        return py.provider(nacos, service, "1.0.0", port=port, build=build)

    with (
        Hosts(count, make) as hosts,
        py.consumer(nacos, service) as consumer,
        Load(consumer.url, rate=20) as load,
    ):
        load.wait_for(10)
        yield hosts
    assert [call.body for call in load.calls if not call.ok] == []


def states(done):
    return [row["state"] for row in done.json["roll"]["instances"]]


def test_instances_are_replaced_under_load_and_a_bad_build_is_undone(grpc_nacos, nacosctl, service):
    with shop(grpc_nacos, service, 2) as hosts:
        first, second = hosts.running
        command = f'echo "updating $NACOSCTL_ADDRESS"; {hosts.command("new")}'
        done = nacosctl(
            grpc_nacos, service, "roll", "--exec", command, "--check-http", "/hello", "--require-confirmed"
        )
        rows = done.json["roll"]["instances"]
        assert [(row["before"]["build"], row["build"], row["output"]) for row in rows] == [
            ("old", "new", [f"updating 127.0.0.1:{port}"]) for port in (first, second)
        ]
        assert f"Output for 127.0.0.1:{first}:" in done.stderr

        bad = (
            "--exec",
            hosts.command("bad"),
            "--undo-exec",
            hosts.command("new"),
            "--check-http",
            "/hello",
            "--check-cmd",
            "false",
        )
        assert f"127.0.0.1:{first}" in nacosctl(grpc_nacos, service, "roll", *bad, code=7).error
        assert (hosts.restarts, set(hosts.builds.values())) == ([first, second, first, first], {"new"})
        assert len(Registry(grpc_nacos).serving(service)) == 2
        nacosctl(grpc_nacos, service, "status", "--check")


def test_after_a_kill_the_replacement_stays_offline_until_another_run_has_checked_it(
    nacos3, nacosctl, service
):
    with shop(nacos3, service, 2) as hosts:
        first, second = hosts.running
        arguments = ("roll", "--exec", hosts.command("new"))
        hosts.may_start.clear()
        killed = nacosctl.start(nacos3, service, *arguments)
        wait_until(lambda: hosts.restarts, "the first restart")
        killed.process.kill()
        # As Nacos forgets the switch during a slow restart.
        wait_until(lambda: len(Registry(nacos3).instances(service)) == 1, "the old process to go")
        Registry(nacos3).api.call(
            "PUT", "/v3/admin/ns/instance", {"serviceName": service, "ip": "127.0.0.1", "port": first}
        )
        hosts.may_start.set()
        wait_until(
            lambda: hosts.builds[first] == "new" and hasattr(hosts.running[first], "process"), "the new start"
        )
        hosts.running[first].ready()
        nacosctl(nacos3, service, "guard", "--once")
        assert list(Registry(nacos3).serving(service)) == [f"127.0.0.1:{second}"]
        assert "0 of 2 replaced" in nacosctl(nacos3, service, "status", as_json=False).stdout

        assert states(nacosctl(nacos3, service, *arguments)) == ["done", "done"]
        assert hosts.restarts == [first, second]


@pytest.mark.parametrize("kind", ["2.0", "3.1"])
def test_without_the_companion_a_new_process_is_told_from_the_old(servers, kind, nacosctl, service):
    nacos = servers(kind)

    def make(build, port):
        return py.stock_provider(nacos, service, build, port=port)

    with Hosts(2, make) as hosts:
        wait_until(lambda: len(Registry(nacos).serving(service)) == 2, "both to be listed")
        quickly = ("roll", "--assume-after", "0", "--exec")
        stopped = nacosctl(nacos, service, *quickly, "true", "--timeout", "3", code=8)
        assert {"2.0": "--check-http", "3.1": "the old process is still registered"}[kind] in stopped.error
        assert states(stopped) == ["failed", "waiting"]
        done = nacosctl(nacos, service, *quickly, hosts.command("new"))
        assert [(row["version"], row["enabled"]) for row in done.json["instances"]] == [("new", True)] * 2


def test_a_command_that_hangs_or_is_cancelled_is_ended_and_its_instance_named(
    nacos3, nacosctl, service, tmp_path
):
    registry = Registry(nacos3)
    for port in (1, 2):
        registry.register(service, "127.0.0.1", port)
    wait_until(lambda: len(registry.serving(service)) == 2, "both to be listed")
    ended = tmp_path / "ended"
    command = f"trap 'echo >> {ended}; exit' TERM; printf '\\033[31m##[error]x\\n'; sleep 600 & wait"
    arguments = ("roll", "--assume-after", "0", "--exec", command)

    hung = nacosctl(nacos3, service, *arguments, "--exec-timeout", "2", code=8)
    assert "127.0.0.1:1: its command did not end within 2s" in hung.error
    assert "\x1b" not in hung.stderr and "##[error]" not in hung.stderr

    cancelled = nacosctl.start(nacos3, service, *arguments)
    cancelled.wait_for("Output for")
    cancelled.process.send_signal(signal.SIGTERM)
    assert states(cancelled.wait(143)) == ["failed", "waiting"]
    assert ended.read_text() == "\n\n"
    assert list(registry.serving(service)) == ["127.0.0.1:2"]
    assert command not in str(nacosctl(nacos3, service, "history").json)
    registry.close()
