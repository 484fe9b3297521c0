"""SIGINT and SIGTERM in every phase: recorded, unlocked and explained."""

import signal
import time

import pytest

from testbed.process import wait_until
from testbed.proxy import before
from tests.resilience.helpers import NEW, OLD, claims, intent, is_lease, is_switch, journal, signalled, writes

# nacosctl allows itself 3.5 s. Any wait that it failed to leave here would last 20 s or more.
PROMPT = 15


def disables(request):
    return request.is_switch and request.fields["enabled"] == "false"


def asks_subscribers(request):
    return "subscriber" in request.path


@pytest.fixture
def ended(record_property):
    def check(run, number):
        signalled_at = time.monotonic()
        run.wait(code=128 + number, timeout=PROMPT)
        record_property("seconds_to_exit", round(time.monotonic() - signalled_at, 2))
        assert run.json["error"]["code"] == "cancelled"
        assert "Traceback" not in run.stderr
        return run.error

    return check


@pytest.mark.parametrize(
    ("number", "when"),
    [(signal.SIGINT, lambda request: True), (signal.SIGTERM, is_lease), (signal.SIGINT, writes("intent"))],
    ids=["connecting", "claiming", "recording"],
)
def test_before_the_first_switch_nothing_is_left(open_shop, ended, number, when):
    shop = open_shop("1.4").blue_green()
    ended(signalled(shop, number, when, "promote"), number)
    assert (shop.serving(), claims(shop)) == (OLD, [])
    assert not shop.config("intent") or intent(shop) == {"v1": "live"}
    shop("promote")
    assert shop.serving() == NEW


@pytest.mark.parametrize(
    ("number", "when", "skip", "options"),
    [
        (signal.SIGTERM, is_switch, 0, ""),
        (signal.SIGINT, disables, 0, ""),
        (signal.SIGTERM, asks_subscribers, 2, "--assume-after 1h"),
        (signal.SIGINT, asks_subscribers, 4, "--steps 50 --bake 1h"),
    ],
    ids=["putting online", "taking offline", "waiting for consumers", "baking"],
)
def test_in_mid_release_it_is_recorded_unlocked_and_explained(open_shop, ended, number, when, skip, options):
    shop = open_shop("1.4").blue_green()
    said = ended(signalled(shop, number, when, "promote", *options.split(), skip=skip), number)
    assert "Sent to Nacos so far: online" in said and "nacosctl promote" in said
    assert (journal(shop)["history"][-1]["result"], claims(shop)) == ("cancelled", [])
    shop("rollback")
    assert shop.serving() == OLD


def test_while_waiting_for_instances_the_lease_or_a_gate(open_shop, ended, tmp_path):
    shop = open_shop("1.4").blue_green(new=(3,))

    def cancel(run):
        run.process.terminate()
        assert "Nothing was changed" in ended(run, signal.SIGTERM)

    waiting = shop.start("promote")
    waiting.wait_for("1 of 2")
    cancel(waiting)

    begun = tmp_path / "begun"
    gated = shop.start("promote", "--min-instances", "1", "--check-cmd", f"touch {begun}; sleep 600")
    wait_until(begun.exists, "the gate")
    cancel(gated)

    shop.put_config("lease.0", f'{{"expires":{int(time.time()) + 150},"holder":"ada"}}')
    queued = shop.start("promote", "--min-instances", "1")
    queued.wait_for("held by ada")
    cancel(queued)
    assert claims(shop) == [shop.config_id("lease.0")]


def test_while_undoing_a_failed_release(open_shop, ended, tmp_path):
    shop, online = open_shop("1.4").blue_green(), tmp_path / "online"
    shop.proxy.on(lambda request: request.is_switch and not disables(request), before(online.touch))
    gate = ("--steps", "50", "--check-cmd", f"test ! -e {online}")
    said = ended(signalled(shop, signal.SIGTERM, disables, "promote", *gate), signal.SIGTERM)
    assert said.endswith("nacosctl rollback")
    assert claims(shop) == []


def test_while_nacos_hangs(open_shop, ended):
    shop = open_shop("1.4").blue_green()
    hang = shop.proxy.on(lambda request: hang.hits or disables(request), shop.proxy.stall)
    run = shop.start("promote")
    wait_until(lambda: hang.hits, "the hang")
    run.process.terminate()
    assert "Still to do, or not read back: offline" in ended(run, signal.SIGTERM)
