"""One writer per service, and no stuck lock."""

import signal
import time

import pytest

from testbed.process import wait_until
from testbed.proxy import before, drop_write
from tests.cli.shop import at
from tests.resilience.crowd import race
from tests.resilience.helpers import NEW, claims, is_switch, journal, signalled, writes

PIPELINE = {"GITLAB_USER_LOGIN": "ada", "CI_PIPELINE_ID": "7", "CI_JOB_URL": "https://ci.example/jobs/41"}


def test_twenty_hosts_take_themselves_out_one_writer_at_a_time(shop, proxied):
    race(proxied(shop), [shop.proxy])


def test_the_waits_of_several_hosts_overlap(open_shop):
    shop = open_shop("r-nacos").add("v1", *range(1, 6))
    runs = [shop.start("offline", "--instance", at(port), "--assume-after", "1h") for port in range(1, 5)]
    for run in runs:
        run.wait_for("Waiting for consumers")
    assert shop.serving() == {5}
    assert [run.code for run in runs] == [None] * 4


def test_a_dead_holder_is_named_and_its_lease_frees_itself(open_shop, record_property):
    shop = open_shop("2.0").blue_green()
    signalled(shop, signal.SIGKILL, is_switch, "promote", env=PIPELINE).wait(-signal.SIGKILL)
    died = time.monotonic()
    (claim,) = claims(shop)
    impatient = shop("promote", "--timeout", "1", code=5)
    assert "locked by ada (https://ci.example/jobs/41)" in impatient.error
    assert "nacosctl unlock" in impatient.error

    freed = []
    shop.proxy.on(
        lambda request: request.fields.get("dataId") == claim and request.is_write,
        before(lambda: freed.append(time.monotonic() - died)),
    )
    shop("promote")  # it gives up on a holder after 45 s
    assert shop.serving() == NEW
    assert freed[0] > 14, "it was taken while its holder could still have been writing"
    record_property("seconds_until_freed", round(freed[0], 1))


def test_a_holder_frozen_past_its_lease_writes_nothing_when_it_wakes(open_shop):
    def last_look(request):  # r-nacos looks at an instance between the decision to write and the write
        return request.path.endswith("/ns/instance") and any(map(writes("intent"), shop.proxy.requests))

    shop = open_shop("r-nacos").blue_green(old=(1,), new=(3,))
    frozen = signalled(shop, signal.SIGSTOP, last_look, "promote")
    watched, shop.server = shop.proxy, shop.registry.nacos
    shop("rollback")
    record, heard = shop.config("journal"), len(watched.requests)

    frozen.process.send_signal(signal.SIGCONT)
    assert frozen.wait(code=5).json["error"]["code"] == "lease_lost"
    assert {request.method for request in watched.requests[heard:]} <= {"GET", "DELETE"}  # its own claim
    assert (shop.serving(), shop.config("journal")) == ({1}, record)


def test_a_holder_that_was_unlocked_stops_and_undoes_nothing(open_shop):
    def unlock_and_drop(request):  # dropped, so that the holder still has work to do
        for claim in claims(shop):
            shop.registry.delete_config(claim, "NACOSCTL")
        return drop_write(request)

    shop = open_shop("1.4").blue_green(old=(1,), new=(3,))
    shop.proxy.on(lambda request: request.is_switch and request.fields["enabled"] == "false", unlock_and_drop)
    stopped = shop("promote", code=5)
    assert "lost its lease" in stopped.error and f"online {at(3)}" in stopped.error
    assert shop.serving() == {1, 3}


@pytest.mark.parametrize("taken_over", [False, True])
def test_a_lease_that_ran_out_in_an_outage_goes_on_only_if_nobody_took_it(open_shop, taken_over):
    shop = open_shop("r-nacos").blue_green(old=(1,), new=(3,))
    shop("online", "--instance", at(3))
    # Three timeouts make 15 s, which is more than a holder trusts its lease for.
    outage = shop.proxy.on(lambda request: outage.hits or request.is_switch, shop.proxy.stall, times=3)
    run = shop.start("offline", "--version", "v1")
    wait_until(lambda: outage.hits, "the outage")
    if taken_over:
        (claim,) = claims(shop)
        shop.registry.delete_config(claim, "NACOSCTL")
    run.wait(code=5 if taken_over else 0)
    assert shop.serving() == ({1, 3} if taken_over else {3})
    assert journal(shop)["history"][-1].get("result") == (None if taken_over else "done")
    assert claims(shop) == []
