"""The state event, the application's own work, the state at start-up, and a Nacos that goes away."""

import os
import shutil
import signal
from urllib.parse import quote_plus

import httpx
import pytest

from testbed import python as py
from testbed.journal import Journal
from testbed.load import Load
from testbed.nacos import Nacos
from testbed.ports import free_port
from testbed.process import wait_until
from testbed.registry import Registry
from testbed.together import together
from tests.companion.helpers import put_intent, report_of, states


@pytest.fixture
def journal(tmp_path):
    return Journal(tmp_path)


@pytest.fixture
def observer(service, journal):
    def observer(nacos, version, env=None, **options):
        port = free_port()
        env = {"SAMPLE_JOURNAL": str(journal.folder), **(env or {})}
        app = py.worker(nacos, service, version, "observer", env, port=port, **options)
        app.port, app.address = port, f"127.0.0.1:{port}"
        return app

    return observer


def heard(journal, version):
    return [entry.id for entry in journal.entries("event", "listener", version)]


def switches(journal, version):
    """The states that the listener was told of as changes."""
    return [
        event.split("/")[1] == "True" for event in heard(journal, version) if event.split("/")[2] == "True"
    ]


def work(journal, version, kind="async"):
    """How often it was started and stopped."""
    return tuple(len(journal.entries(event, kind, version)) for event in ("start", "stop"))


def test_events_and_work_follow_the_switch_whatever_other_listeners_do(
    grpc_nacos, service, observer, journal
):
    registry = Registry(grpc_nacos)
    with observer(grpc_nacos, "v1", enabled=False) as app:
        me = app.address
        expected = [f"{me}/False/True/"]

        def then(event):
            expected.append(event)
            wait_until(lambda: len(heard(journal, "v1")) >= len(expected), event)

        wait_until(lambda: app.address in registry.instances(service, addresses=[me]), "it to be listed")
        registry.register(service, "127.0.0.1", 1, weight=2)
        then(f"{me}/False/False/127.0.0.1:1=2")
        registry.deregister(service, "127.0.0.1", 1)
        then(f"{me}/False/False/")
        assert work(journal, "v1") == work(journal, "v1", "plain") == (0, 0)

        registry.update(service, "127.0.0.1", app.port, weight=3)
        then(f"{me}/True/True/{me}=3")
        wait_until(lambda: work(journal, "v1") == work(journal, "v1", "plain") == (1, 0), "the work to start")
        with journal.slow("plain"):
            registry.update(service, "127.0.0.1", app.port, enabled=False, weight=3)
            then(f"{me}/False/True/")
            wait_until(
                lambda: work(journal, "v1") == work(journal, "v1", "plain") == (1, 1), "the work to stop"
            )
            assert (
                report_of(grpc_nacos, service, app.port, lambda report: report.busy == ["plain"]).state
                == "draining"
            )
        report_of(grpc_nacos, service, app.port, lambda report: report.state == "drained")
        assert heard(journal, "v1") == expected
        assert journal.counts("start", "async") == {"own-loop": 1}
        assert journal.counts("event", "throwing")["True"] == 1


def test_sigterm_stops_work_and_waits_for_what_is_in_flight(servers, service, observer, journal):
    nacos = servers("r-nacos")
    with observer(nacos, "v1", shutdown_limit=600) as app:
        wait_until(lambda: work(journal, "v1", "plain") == (1, 0), "the work to start")
        with journal.slow("plain"):
            os.kill(app.process.pid, signal.SIGTERM)
            wait_until(
                lambda: "All callers have let go" in app.process.log(), "it to leave", process=app.process
            )
            report_of(nacos, service, app.port, lambda report: report.busy == ["plain"])
            assert app.process.alive and not Registry(nacos).serving(service)
        assert app.process.wait(120) == -signal.SIGTERM
        assert work(journal, "v1", "plain") == (1, 1)


def test_it_starts_as_the_intent_says_and_a_canary_holds_its_work(grpc_nacos, service, observer, journal):
    put_intent(grpc_nacos, service, v1="standby", v2="live", v3="canary", v4="canary")
    own_settings = {"v1": True, "v2": False, "v3": True, "v4": True, "unlisted": False}
    with together(
        *(observer(grpc_nacos, version, enabled=enabled) for version, enabled in own_settings.items())
    ) as apps:
        wait_until(lambda: all(heard(journal, version) for version in own_settings), "the first events")
        assert [switches(journal, version) for version in own_settings] == [
            [False],
            [True],
            [True],
            [True],
            [False],
        ]
        wait_until(lambda: work(journal, "v2", "plain") == (1, 0), "the live version to work")
        assert {entry.version for entry in journal.entries("start")} == {"v2"}
        put_intent(grpc_nacos, service, v1="standby", v2="live", v3="live", v4="rejected")
        wait_until(lambda: work(journal, "v3") == (1, 0), "the canary to get its work")
        Registry(grpc_nacos).update(service, "127.0.0.1", apps[3].port, enabled=False)
        report_of(grpc_nacos, service, apps[3].port, lambda report: report.state == "drained")
        assert work(journal, "v4") == (0, 0)


@pytest.mark.parametrize("kind", ["2.0", "r-nacos"])
def test_an_unreadable_intent_is_named_and_followed_once_it_can_be_read(servers, service, observer, kind):
    nacos = servers(kind)
    put_intent(nacos, service, "not json")
    with together(observer(nacos, "v1"), observer(nacos, "v2", enabled=False)) as [v1, v2]:
        assert report_of(nacos, service, v1.port, lambda report: report.intent_error).state == "online"
        assert report_of(nacos, service, v2.port, lambda report: report.intent_error).state == "drained"
        put_intent(nacos, service, v1="standby", v2="live")
        report_of(
            nacos, service, v1.port, lambda report: report.state == "drained" and not report.intent_error
        )
        report_of(nacos, service, v2.port, lambda report: report.state == "online")


@pytest.mark.servers
@pytest.mark.parametrize("kind", ["2.0", "r-nacos"])
def test_a_restart_of_nacos_changes_nothing_and_reverses_nothing(request, service, observer, journal, kind):
    with Nacos(kind) as nacos:
        registry = Registry(nacos)
        called = f"{service}-called"
        apps = [observer(nacos, "v1"), observer(nacos, "v2", enabled=False)]
        apps += [py.provider(nacos, called, "v1"), py.consumer(nacos, called)]
        late = observer(nacos, "v3")
        request.addfinalizer(late.stop)
        with together(*apps) as [v1, v2, provider, consumer]:
            wait_until(
                lambda: len(registry.instances(service, addresses=[v1.address, v2.address])) == 2, "both"
            )
            wait_until(lambda: work(journal, "v1") == (1, 0), "v1 to work")
            registry.update(service, "127.0.0.1", v2.port, weight=7)
            registry.update(service, "127.0.0.1", v1.port, enabled=False)
            wait_until(lambda: (work(journal, "v1"), work(journal, "v2")) == ((1, 1), (1, 0)), "the switch")
            wait_until(lambda: httpx.get(consumer.url, timeout=60).is_success, "a call to succeed")
            with Load(consumer.url, rate=10) as load:
                nacos.stop()
                load.wait_for(5)
                late.start()
                wait_until(
                    lambda: "Cannot reach Nacos" in late.process.log(), "it to try", process=late.process
                )
                wait_until(lambda: work(journal, "v3") == (1, 0), "it to work, as its own settings say")
                # Killed so soon after its first start, r-nacos sometimes takes no writes again.
                if kind == "r-nacos":
                    shutil.rmtree(nacos.home / "data")
                nacos.start()
                for app in (v1, v2, late, provider, consumer):
                    app.ready()
                load.wait_for(10)
            assert load.failed == 0
            wait_until(lambda: registry.serving(service) == {v2.address, late.address}, "the same to serve")
            assert registry.instances(service)[v2.address]["weight"] == 7
            assert (switches(journal, "v1"), switches(journal, "v2")) == ([True, False], [False, True])
            assert (work(journal, "v1"), work(journal, "v2")) == ((1, 1), (1, 0))


@pytest.mark.servers
def test_with_login_on_it_works_in_a_namespace_and_leaves_no_file_or_secret(service, nacosctl, tmp_path):
    with Nacos("3.1", auth=True) as nacos:
        Registry(nacos).create_namespace("team", "team")
        scope = {"NACOS_NAMESPACE": "team", "NACOS_GROUP": "PAY"}
        env = scope | {"HOME": str(tmp_path), "SAMPLE_LOG_LEVEL": "DEBUG"}
        v1, v2 = (py.provider(nacos, service, version, env=env) for version in ("v1", "v2"))
        refused = py.provider(nacos, service, "v3", env=env | {"NACOS_PASSWORD": "not-the-password"})
        refused.checks = [
            refused.answers,
            lambda: "check the user name and password" in refused.process.log(),
        ]
        with together(v1, v2, py.consumer(nacos, service, env=env), refused) as apps:
            result = nacosctl(nacos, service, "offline", "--version", "v1", "--require-confirmed", env=scope)
            assert (states(result, "consumers"), states(result, "drains")) == (["confirmed"], ["drained"])
            assert httpx.get(refused.url, timeout=60).text == "v3"
            v1.stop()
            v1.start().ready()
            assert {
                r.state
                for r in py.provider_reports(nacos, service, "PAY", "team").values()
                if r.port == v1.port
            } == {"drained"}
            logs = "".join(app.process.log() for app in apps)
        assert "DEBUG" in logs
        for secret in (
            nacos.password,
            quote_plus(nacos.password),
            "not-the-password",
            "eyJ",
        ):  # the last begins a token
            assert secret not in logs
        assert list(tmp_path.iterdir()) == []
