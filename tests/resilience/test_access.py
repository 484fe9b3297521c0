"""Login on, under the least-privileged account."""

import uuid

import pytest

from testbed import python as py
from testbed.accounts import account, application_grants, pipeline_grants
from testbed.nacos import KINDS, Nacos
from tests.cli import test_release
from tests.resilience.helpers import NEW, OLD, intent


@pytest.fixture(scope="module", params=KINDS)
def guarded(request, servers):
    """A server on which operators must log in."""
    shared = servers(request.param)
    if shared.username:
        yield shared
    elif request.param != "r-nacos":
        pytest.skip("it takes another JVM, so it is left to NACOSCTL_TEST_LOGIN=least")
    else:
        with Nacos(request.param, auth=True) as nacos:
            yield nacos


@pytest.fixture
def granted(guarded, shops, service):
    def open_shop(grants=pipeline_grants, namespace=""):
        shop = shops(guarded, service, namespace=namespace)
        shop.server = account(guarded, grants(service), namespace)
        return shop

    return open_shop


def test_a_release_needs_no_more_than_the_documented_grants(granted):
    shop = granted()
    test_release.test_promote_then_rollback_and_each_is_safe_to_repeat(shop)
    shop("doctor")
    shop("forget")


def test_another_namespace_is_forbidden_which_is_not_a_bad_password(granted, guarded):
    team = f"team-{uuid.uuid4().hex[:8]}"
    shop = granted(namespace=team).blue_green()
    shop("promote")
    assert shop.serving() == NEW
    assert "is logged in, but may not" in shop("rollback", "-n", "public", code=3).error
    wrong = shop("rollback", env={"NACOS_PASSWORD": "not-the-password"}, code=3)
    assert "wrong user name or password" in wrong.error


def test_a_forbidden_config_store_refuses_and_no_record_switches(granted):
    shop = granted(application_grants).add("v1", *OLD, settle=False).add("v2", *NEW)
    refused = shop("offline", "--version", "v2", code=3)
    assert "may not write" in refused.error and "--no-record" in refused.error
    assert "may not write the record" in str(shop("doctor", code=3).json["findings"])
    assert shop.serving() == OLD | NEW
    shop("offline", "--version", "v2", "--no-record")
    assert shop.serving() == OLD


def test_a_forbidden_switch_leaves_no_intent_for_guard_to_carry_out(shop3):
    (_, own), *rest = pipeline_grants(shop3.service)
    shop3.add("v1", *OLD, settle=False).add("v2", *NEW)
    shop3.server = account(shop3.server, [("r", own), *rest])
    refused = shop3("offline", "--version", "v2", code=3)
    assert f"may not write public:{own}" in refused.error and "Nothing was changed" in refused.error
    assert intent(shop3) == {"v1": "live", "v2": "live"}


def test_companions_need_no_more_than_the_documented_grants(granted, guarded, service):
    if guarded.kind == "1.4":
        pytest.skip("1.4 has no gRPC")
    shop, server = granted(), account(guarded, application_grants(service))
    login = {"env": server.env}
    old, consumer = py.provider(guarded, service, "v1", **login), py.consumer(guarded, service, **login)
    with old.start(), consumer.start():
        shop.add("v2", 3)
        done = shop("offline", "--version", "v1", "--require-confirmed").json
        assert [row["state"] for row in done["consumers"] + done["drains"]] == ["confirmed", "drained"]
        assert not any(report.intent_error for report in py.provider_reports(guarded, service).values())
        assert server.password not in old.process.log() + consumer.process.log()
