"""The record is safe, and an emergency switch works without it."""

import json

import pytest

from nacosctl.model.journal import FORMAT, Entry, Journal
from nacosctl.model.observe import observe
from nacosctl.model.registry import Instance, Service
from nacosctl.model.survey import Member, Survey
from nacosctl.planning import promote_plan
from nacosctl.planning.releases import ReleaseSettings
from nacosctl.protocol import codec
from testbed.proxy import answer, drop_write
from tests.resilience.helpers import NEW, OLD, is_lease, journal, side_by_side


def test_with_the_config_store_down_only_no_record_switches(open_shop):
    shop = open_shop("2.0").add("v1", *OLD, settle=False).add("v2", *NEW)
    shop.proxy.on(lambda request: request.is_config, answer(500, "caused: Failed to obtain JDBC Connection;"))
    refused = shop("offline", "--version", "v2", code=3)
    assert "Nothing was changed" in refused.error and "--no-record" in refused.error
    assert "without the record" in shop("list").json["notes"][0]
    assert shop.serving() == OLD | NEW

    shop.proxy.requests.clear()
    assert "record was not updated" in " ".join(
        shop("offline", "--version", "v2", "--no-record").json["notes"]
    )
    assert shop.serving() == OLD
    assert not any(request.is_config for request in shop.proxy.requests)
    shop("offline", "--version", "v1", "--no-record", code=4)  # the floor still holds


def test_a_store_that_keeps_nothing_is_not_taken_for_a_lock(open_shop):
    shop = open_shop("1.4").blue_green()
    shop.proxy.on(lambda request: request.is_write and is_lease(request), drop_write)
    assert "does not store them" in shop("promote", code=3).error
    assert shop.serving() == OLD


def test_a_damaged_or_newer_record_is_never_overwritten(open_shop):
    shop = open_shop("1.4").blue_green()
    shop("promote")
    good = shop.config("journal")
    for text, why in [
        (good[:-20], "is damaged"),
        ("[]", "is damaged"),
        (good.replace('"standby"', '"resting"'), "is damaged"),
        (good.replace("#1#", "#one#"), "is damaged"),
        (good.replace(shop.service, "payments"), "another service's"),
        (good.replace('"format":1', '"format":2'), "Upgrade nacosctl"),
    ]:
        shop.put_config("journal", text)
        assert why in shop("rollback", code=4).error
        assert shop.config("journal") == text
    for arguments in (["guard", "--once"], ["online", "--version", "v1", "--force"]):
        shop(*arguments, code=4)
    assert (shop.config("journal"), shop.serving()) == (text, NEW)
    assert "without the record" in " ".join(shop.status()["notes"])
    shop("forget")
    assert (shop.config("journal"), shop.config("intent")) == (None, None)


def test_an_empty_reply_is_not_taken_for_no_record(open_shop):
    def case(kind):
        shop = open_shop(kind).blue_green()
        shop("promote")
        shop.proxy.on(
            lambda r: r.method == "GET" and r.fields.get("dataId", "")[-8:] == ".journal",
            answer(200),
            times=1,
        )
        # With no record, it would take the standby for the newcomer.
        assert "is finished" in shop("promote", code=4).error
        assert (shop.serving(), journal(shop)["history"][0]["result"]) == (NEW, "done")

    side_by_side(case, ["1.4", "r-nacos"])


def after_releases(service, releases):
    """Each is made by the real planners, on new addresses, with a history entry as long as may be."""
    record, running, sizes = Journal(FORMAT, service.group, service.name, "version"), [], []
    for number in range(releases):
        version, now = f"release-{number}", 1_700_000_000 + number
        deployed = [Instance(f"127.1.{number // 250}.{number % 250}", port, enabled=False) for port in (1, 2)]
        members = [m for m in running if m.instance.enabled] + [Member(i, version) for i in deployed]
        survey = observe(Survey(service, members, record, record, now))
        for half in (promote_plan.bring_online, promote_plan.take_offline):
            survey = half(survey, promote_plan.Goal(version, ReleaseSettings()), promote_plan.ALL).result()
        record, running = survey.journal, survey.members
        record.move_release("confirm")
        record.writing = False
        record.log(Entry(str(number), now, "c" * 300, "done", 4, "u" * 300, "r" * 300, "l" * 300, "0" * 40))
        sizes.append(len(codec.dumps(record)))
    return record, sizes


@pytest.mark.servers
def test_the_record_stays_bounded(shops, servers, service, record_property):
    record, sizes = after_releases(Service("DEFAULT_GROUP", service), 1000)
    assert sizes[-1] < 1.02 * sizes[499]

    shop = shops(servers("2.0"), service)
    shop.put_config("journal", codec.dumps(record))
    side_by_side(lambda port: shop.add("v1" if port > 10 else "v2", port, settle=False), range(1, 2001))
    shop.settle()
    shop("offline", "--version", "v1", "--no-wait")
    assert len(shop.serving()) == 10
    stored = shop.config("journal")
    assert len(json.loads(stored)["instances"]) >= 2000
    assert len(stored) < 500_000  # Nacos stores 1.5 MB
    record_property("journal_bytes", len(stored))
    side_by_side(lambda port: shop.registry.deregister(service, "127.0.0.1", port), range(1, 2001))
