""" "ok" is not trusted: a faulty proxy stands before a real server."""

import re
import time
from dataclasses import replace

import pytest

from testbed.proxy import Reply, answer, before, drop_write, edit, lose_reply
from tests.cli.shop import at
from tests.resilience.helpers import NEW, OLD, claims, intent, is_lease, is_switch, journal, writes

PAGE = "<html><body><h1>Service is not found. Please sign in.</h1></body></html>"


def released(shop):
    assert shop.serving() == NEW
    assert intent(shop) == {"v1": "standby", "v2": "live"}
    assert (journal(shop)["release"]["phase"], journal(shop)["history"][-1]["result"]) == ("done", "done")


def test_dropped_writes_are_found_and_repeated(shop, proxied):
    proxy = proxied(shop).blue_green().proxy
    faults = [
        proxy.on(is_switch, drop_write, times=1),
        proxy.on(is_switch, drop_write, skip=3, times=1),
        proxy.on(writes("intent"), drop_write, skip=1, times=1),
        proxy.on(
            lambda r: writes("journal")(r) and '"result":"done"' in r.fields["content"], drop_write, times=1
        ),
        proxy.on(lambda r: is_lease(r) and r.method == "POST", drop_write, times=1),
        proxy.on(lambda r: is_lease(r) and r.method == "DELETE", drop_write, skip=1, times=1),
    ]
    shop("promote")
    released(shop)
    assert all(fault.hits for fault in faults)
    flags = [request.fields["enabled"] for request in proxy.requests if request.is_switch]
    assert flags == sorted(flags, reverse=True), "v1 went offline before v2 was really online"


def test_one_dropped_write_among_eighty(open_shop):
    shop = open_shop("2.0").add("v1", *range(1, 81), settle=False).add("v2", 99)
    dropped = shop.proxy.on(is_switch, drop_write, skip=40, times=1)
    shop("offline", "--version", "v1")
    assert (dropped.hits, shop.serving()) == (1, {99})


def test_writes_that_never_land_fail_and_leave_the_old_version_serving(open_shop):
    shop = open_shop("1.4").blue_green()
    shop.proxy.on(is_switch, drop_write)
    assert "does not serve it for 127.0.0.1:3" in shop("promote", code=8).error
    assert shop.serving() == OLD


@pytest.mark.parametrize(
    ("kind", "action"),
    [
        ("3.1", lose_reply),
        ("1.4", answer(500, "caused: oops;")),
        ("r-nacos", answer(503)),
        ("1.4", answer(200, PAGE)),
        ("3.1", answer(502, PAGE)),
        ("1.4", answer(200)),
        ("2.0", edit(lambda text: text[: len(text) // 2])),
    ],
    ids=["lost reply", "500", "503", "page", "502 page", "empty", "cut off"],
)
def test_each_kind_of_request_fails_once(open_shop, kind, action):
    shop = open_shop(kind).blue_green()
    met = set()

    def first_of_its_kind(request):
        kind = (request.method, request.path, re.sub(r"lease\..*", "", request.fields.get("dataId", "")))
        fresh = kind not in met
        met.add(kind)
        # First contact gets only three tries, so it meets one fault.
        return fresh and not request.path.endswith(("switches", "server/state", "login"))

    fault = shop.proxy.on(first_of_its_kind, action)
    shop("promote")
    released(shop)
    assert fault.hits >= 10
    assert claims(shop) == []


def test_a_stall_is_given_up_on_and_tried_again(open_shop):
    shop = open_shop("1.4").blue_green()
    stall = shop.proxy.on(is_switch, shop.proxy.stall, times=1)
    shop("promote")
    released(shop)
    assert stall.hits == 1


def test_tries_are_bounded_and_a_rerun_converges(open_shop):
    shop = open_shop("1.4").add("v1", *range(1, 6), settle=False).add("v2", 9)
    third = shop.proxy.on(lambda r: r.is_switch and r.fields["port"] == "3", answer(500, "oops"))
    failed = shop("offline", "--version", "v1", code=8)
    assert 1 < third.hits <= 12
    assert "Sent to Nacos so far: offline" in failed.error and "nacosctl offline --version v1" in failed.error
    assert (shop.serving(), journal(shop)["history"][-1]["result"]) == ({3, 9}, "partly changed")
    shop.proxy.faults.clear()
    assert [change["port"] for change in shop("offline", "--version", "v1").json["changes"]] == [3]


def test_a_token_that_expires_in_mid_wait_is_replaced(open_shop):
    def with_a_spent_token(request):
        return replace(request, headers=request.headers | {"Authorization": "Bearer spent"}).forward()

    shop = open_shop("3.1").add("v1", 1, 2)
    expiry = shop.proxy.on(lambda request: "subscriber" in request.path, with_a_spent_token, times=1)
    shop("offline", "--instance", at(1))
    assert (expiry.hits, sum(request.is_login for request in shop.proxy.requests)) == (1, 2)
    assert shop.serving() == {2}


def test_a_gateways_clock_does_not_expire_a_live_lease(open_shop):
    shop = open_shop("1.4").blue_green()
    shop.put_config("lease.0", f'{{"expires":{int(time.time()) + 150},"holder":"ada"}}')
    shop.proxy.on(is_lease, lambda request: Reply(502, PAGE, "Fri, 01 Jan 2100 00:00:00 GMT"), times=1)
    assert "locked by ada" in shop("promote", "--timeout", "1", code=5).error


def test_an_instance_that_appears_while_the_record_is_slow_to_come_counts(shop, proxied):
    proxy = proxied(shop).add("v1", 1).proxy

    def late_arrival():
        shop.add("v1", 2, cluster="east")
        time.sleep(0.5)

    proxy.on(lambda request: request.is_config, before(late_arrival), times=1)
    assert {row["port"] for row in shop("list").json["instances"]} == {1, 2}
