"""The state that an instance starts in."""

from contextlib import closing

import pytest

from nacosctl.protocol import names
from testbed import python
from testbed.load import Load
from testbed.process import wait_until
from testbed.registry import Registry
from testbed.stacks import Python, Spring
from testbed.together import together
from tests.spring.apps import chores, until_answered_by, until_chores, until_reported, write_intent


@pytest.mark.parametrize(
    ("stack", "kind"),
    # On 2.0 a 3.x client would look for the intent in another namespace.
    [(Spring(), "2.0"), (Python(), "2.0"), (Python(), "3.1"), (Python(), "r-nacos")],
    ids=str,
)
def test_instances_start_as_the_last_release_left_their_versions(stack, kind, servers, service, nacosctl):
    nacos = servers(kind)
    registry = Registry(nacos)
    registry.register(service, "127.0.0.2", 80, version="v1")
    registry.register(service, "127.0.0.3", 80, version="v2", enabled=False, metadata={"build": "4f2a"})
    registry.settle(service)
    nacosctl(nacos, service, "promote", "--assume-after", "0", "--instance", "127.0.0.3:80")

    with together(
        stack.provider(nacos, service, "v1"),
        stack.provider(nacos, service, "v2", enabled=False, build="4f2a"),
        stack.provider(nacos, service, "v3"),
    ) as (standby, scaled_up, rolling_update):
        until_reported(standby, state="drained", intent_error=None, never_online=True, starts_offline=None)
        until_reported(scaled_up, state="online", never_online=None, starts_offline=True)
        until_reported(rolling_update, state="online")
        until_chores(scaled_up, "start")
        assert chores(standby)["calls"] == []
        assert [
            [event["online"] for event in chores(app)["events"] if event["changed"]]
            for app in (standby, scaled_up)
        ] == [[False], [True]]


@pytest.mark.parametrize(
    ("stack", "kind"),
    [(Spring(), "3.1"), (Spring(), "r-nacos"), (Python(), "2.0"), (Python(), "r-nacos")],
    ids=str,
)
def test_an_unreadable_intent_is_reported_and_followed_once_mended(stack, kind, servers, service):
    nacos = servers(kind)
    where = {"group": "PAY", "namespace": "scenarios"}
    intent = names.intent("PAY", service)
    Registry(nacos).put_config(intent, "not JSON", names.GROUP, where["namespace"])
    wait_until(lambda: Registry(nacos).config(intent, names.GROUP, namespace="scenarios"), "it to be stored")
    with stack.provider(nacos, service, "v1", enabled=False, **where) as app:
        assert "JSON" in until_reported(app, **where, state="drained")["intent_error"]

        write_intent(nacos, service, **where, v1="live")

        until_reported(app, **where, state="online", intent_error=None)
        assert app.registered()["enabled"]


@pytest.mark.parametrize("kind", ["2.0", "3.1"])
@pytest.mark.parametrize("stack", [Spring("2.7"), Python()], ids=str)
def test_another_build_at_a_live_address_gets_no_call(stack, kind, servers, service, nacosctl):
    nacos = servers(kind)
    registry = Registry(nacos)
    old = stack.provider(nacos, service, "1.0.0", enabled=False)
    new = stack.provider(nacos, service, "1.0.0", enabled=False, port=old.port, faults=["Broken"])
    with python.consumer(nacos, service) as consumer:
        with old:
            live_build = until_reported(old, state="drained")["build"]
            nacosctl(nacos, service, "promote", "--version", "1.0.0")
            until_answered_by({"1.0.0"}, consumer.url)
        wait_until(lambda: not registry.serving(service), "the old build to go")
        until_answered_by({502}, consumer.url)

        with Load(consumer.url, 20, 1) as load, closing(new.start()):
            new.started()
            if kind == "3.1":  # which lets no application undo a switch
                wait_until(lambda: "until Nacos has forgotten" in new.process.log(), "it to hold back")
                wait_until(lambda: not new.registered(), "its trial registration to go")
            else:
                row = wait_until(
                    lambda: (row := new.registered()) and row["healthy"] and row, "it to register"
                )
                assert not row["enabled"]
                assert until_reported(new, state="drained", never_online=True)["build"] != live_build
                assert new.address in nacosctl(nacos, service, "promote", "--version", "1.0.0", code=4).error
            load.wait_for(10)
            assert chores(new)["calls"] == []
        assert [call for call in load.calls if call.ok] == []


@pytest.mark.parametrize("stack", [Spring("2.7"), Python()], ids=str)
def test_a_label_that_was_released_with_no_companion_vouches_for_no_build(stack, servers, service, nacosctl):
    nacos = servers("3.1")
    registry = Registry(nacos)
    registry.register(service, "127.0.0.2", 80, version="1.0.0", enabled=False)
    registry.settle(service)
    nacosctl(nacos, service, "promote", "--version", "1.0.0", "--assume-after", "0")

    with stack.provider(nacos, service, "1.0.0", enabled=False) as app:
        until_reported(app, state="drained", never_online=True)
        nacosctl(nacos, service, "guard", "--once", code=None)
        assert registry.serving(service) == {"127.0.0.2:80"}

        nacosctl(nacos, service, "online", "--instance", app.address, "--assume-after", "0")
        until_chores(app, "start")

    wait_until(lambda: registry.serving(service) == {"127.0.0.2:80"}, "it to go")
    with stack.provider(nacos, service, "1.0.0", enabled=False) as same_build_elsewhere:
        until_reported(same_build_elsewhere, state="online")
