"""Losing Nacos changes nothing in a running application, and reverses no switch."""

import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from nacosctl.protocol import names
from testbed.load import Load
from testbed.nacos import Nacos
from testbed.process import wait_until
from testbed.registry import Registry
from testbed.server import Server
from testbed.stacks import Python, Spring
from testbed.together import together
from tests.spring.apps import (
    chores,
    get,
    reports,
    states,
    switch,
    until_answered_by,
    until_chores,
    until_reported,
    write_intent,
)

pytestmark = pytest.mark.servers
both = pytest.mark.parametrize("stack", [Spring(), Python()], ids=str)


def forget_switches(nacos):
    """As Nacos does once an instance has been away for a minute. Config is stored elsewhere."""
    # r-nacos holds them in memory only. Killed so soon after its first start, it may take no writes again.
    shutil.rmtree(nacos.home / "data" / ("" if nacos.kind == "r-nacos" else "protocol"))


@pytest.mark.parametrize(
    ("stack", "kind"),
    [(Spring("2.7"), "2.0"), (Spring(), "r-nacos"), (Python(), "2.0"), (Python(), "r-nacos")],
    ids=str,
)
def test_a_restart_of_nacos_changes_nothing(stack, kind, service, nacosctl):
    with Nacos(kind) as nacos:
        old = stack.provider(nacos, service, "v1")
        new = stack.provider(nacos, service, "v2", enabled=False)
        with together(old, new, stack.consumer(nacos, service)) as (_, _, consumer):
            until_chores(old, "start")
            # By hand, so that no intent can put it right.
            switch(new, enabled=True, weight=7)
            until_chores(new, "start")
            switch(old, enabled=False)
            until_chores(old, "start", "stop")
            until_answered_by({"v2"}, consumer.url)

            with Load(consumer.url, 20, 2) as load:
                nacos.stop()
                forget_switches(nacos)
                load.wait_for(40)
                nacos.start()
                until_reported(old, state="drained", intent_error=None)
                until_reported(new, state="online", intent_error=None)
                rows = [wait_until(app.registered, "it to register again") for app in (old, new)]
                assert [(row["enabled"], row["weight"]) for row in rows] == [(False, 1), (True, 7)]
                wait_until(lambda: reports(nacos, service, names.consumers), "the consumer to report again")
                result = nacosctl(nacos, service, "offline", "--version", "v1").json

            assert states(result["consumers"]) == ["confirmed"]
            assert {call.body for call in load.calls} == {"v2"}
            assert (chores(old)["calls"], chores(new)["calls"]) == (["start", "stop"], ["start"])


@both
def test_a_nacos_that_hangs_holds_neither_calls_nor_shutdown(stack, service):
    with Nacos("r-nacos") as nacos, stack.provider(nacos, service, "v1", shutdown_timeout=2) as app:
        calls_itself = f"http://{app.address}/call"
        until_answered_by({"v1"}, calls_itself)
        nacos.process.freeze()
        try:
            with ThreadPoolExecutor(8) as pool:  # more than the companion has threads
                first_calls = pool.map(lambda n: get(calls_itself, service=f"new-{n}"), range(8))
                assert list(first_calls) == [500] * 8
            assert get(calls_itself) == "v1"
            app.process.stop()
            assert app.process.returncode in (-signal.SIGTERM, 128 + signal.SIGTERM)
        finally:
            nacos.process.thaw()


@both
def test_instances_follow_a_release_that_they_missed(stack, service):
    with Nacos("r-nacos", auth=True) as nacos:
        old = stack.provider(nacos, service, "v1")
        new = stack.provider(nacos, service, "v2", enabled=False)
        with together(old, new):
            until_chores(old, "start")
            for app in old, new:
                app.process.freeze()
            nacos.restart()
            write_intent(nacos, service, v1="standby", v2="live")
            for app in old, new:
                app.process.thaw()

            until_chores(old, "start", "stop")
            until_chores(new, "start")
            assert Registry(nacos).serving(service) == {new.address}


@both
def test_applications_that_start_during_an_outage_catch_up(stack, service, tmp_path):
    with Nacos("r-nacos") as nacos:
        write_intent(nacos, service, v1="standby", v2="live")
        wait_until(lambda: Registry(nacos).configs(names.GROUP), "the intent to be stored")
        live = stack.provider(nacos, service, "v2", enabled=False)
        if isinstance(stack, Spring):  # as on a host that stays
            live.jvm_flags = (*live.jvm_flags, f"-DJM.SNAPSHOT.PATH={tmp_path}")
        with live:
            nacos.process.stop()
        # Under another name for Nacos it finds nothing on disk, as on a new host.
        renamed = Server(nacos.kind, f"localhost:{nacos.port}")
        standby = stack.provider(renamed, service, "v1")
        standby.nacos = nacos
        with closing(standby.start()), closing(live.start()):
            standby.started()
            assert get(f"http://{standby.address}/call") == 500
            assert get(standby.url) == "v1"
            until_chores(standby, "start")  # it knows only its own settings
            live.started()
            until_chores(live, "start")  # it has the intent on disk

            nacos.start()

            until_reported(standby, state="drained", intent_error=None)
            until_reported(live, state="online", intent_error=None)
            assert (chores(standby)["calls"], chores(live)["calls"]) == (["start", "stop"], ["start"])
            switch(standby, enabled=True)
            until_answered_by({"v1", "v2"}, f"http://{standby.address}/call")
