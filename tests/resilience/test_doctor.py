"""doctor finds each set-up fault, prints its fix, and changes nothing."""

import uuid
from dataclasses import replace

from nacosctl.protocol import carrier, names
from testbed import python as py
from testbed.accounts import account, pipeline_grants
from testbed.cluster import together
from testbed.ports import free_port
from testbed.process import wait_until
from testbed.proxy import Proxy, answer
from testbed.registry import Registry
from tests.resilience.helpers import configs, set_protect_threshold, side_by_side


def found(run, check, state):
    rows = [row for row in run.json["findings"] if (row["check"], row["state"]) == (check, state)]
    assert rows, run.stdout
    assert state == "ok" or all(row["fix"] for row in rows)
    return " ".join(f"{row['message']} {row['fix']}" for row in rows)


def test_it_leaves_nothing_behind_and_sees_the_protect_threshold(shop):
    shop.add("v1", 1, weight=3, settle=False).add("v2", 2, enabled=False)
    set_protect_threshold(shop, 0.5)
    before = shop.rows()
    wait_until(lambda: "It is 0.5" in shop("doctor").stdout, "the threshold to show")
    run = shop("doctor")
    assert "Set it to 0" in found(run, "protect threshold", "warning")
    found(run, "grpc", "warning" if shop.server.kind == "1.4" else "ok")
    assert set(run.json) == {"schema", "ok", "message", "findings"}
    assert set(run.json["findings"][0]) == {"service", "group", "check", "state", "message", "fix"}
    assert [(r["enabled"], r["weight"]) for r in shop.rows().values()] == [
        (r["enabled"], r["weight"]) for r in before.values()
    ]
    assert configs(shop, "") == []


def test_address_console_port_and_login(shop3, servers):
    dead = f"127.0.0.1:{free_port()}"
    assert "8848" in found(shop3("doctor", "--server", dead, code=3), "address", "failed")
    console = servers("r-nacos").console_address
    assert "web console" in found(shop3("doctor", "--server", console, code=3), "address", "failed")
    for env, said in [({"NACOS_USERNAME": ""}, "needs a login"), ({"NACOS_PASSWORD": "other"}, "wrong user")]:
        assert said in found(shop3("doctor", env=env, code=3), "login", "failed")
    listed = shop3("doctor", "--server", f"{shop3.server.address},{dead}", env={"NACOSCTL_SERVICE": ""})
    assert dead in found(listed, "address", "warning")


def test_each_missing_permission_is_named_with_the_grant_that_mends_it(shop3, nacosctl):
    grants = pipeline_grants(shop3.add("v1", 1).service)

    def case(weakened):
        index, left = weakened
        resource = grants[index][1]
        user = account(shop3.server, [*grants[:index], (left, resource), *grants[index + 1 :]])
        said = found(nacosctl(user, shop3.service, "doctor", code=3), "permissions", "failed")
        assert said.count("may not") == 1 and said.endswith(f"rw on public:{resource}")

    side_by_side(case, [(index, left) for index in range(3) for left in "rw"], width=2)
    whole = nacosctl(account(shop3.server, grants), shop3.service, "doctor")
    assert "list the services" in found(whole, "permissions", "warning")


def test_a_namespace_by_its_display_name_and_a_mistyped_service(shop3):
    team = f"team-{uuid.uuid4().hex[:8]}"
    shop3.add("v1", 1).registry.create_namespace(team, f"name-{team}")
    assert f"--namespace {team}" in found(
        shop3("doctor", "-n", f"name-{team}", code=4), "namespace", "failed"
    )
    assert shop3.service in found(shop3("doctor", "-s", shop3.service[:-1], code=4), "service", "failed")


def test_a_closed_grpc_port_and_clocks_that_differ(open_shop):
    shop = open_shop("2.0").add("v1", 1)
    assert f"Port {shop.server.port + 1000}" in found(shop("doctor"), "grpc", "warning")
    with Proxy(shop.registry.nacos) as ahead:
        ahead.on(lambda r: True, lambda r: replace(r.forward(), date="Fri, 01 Jan 2100 00:00:00 GMT"))
        shop.server = together(shop.server, ahead.server)
        assert "NTP" in found(shop("doctor", code=4), "clocks", "failed")


def test_missing_labels_and_a_damaged_record(open_shop):
    shop = open_shop("1.4").add(None, 1, metadata={"deploy": "blue"})
    assert "--version-key from: deploy" in found(shop("doctor"), "labels", "warning")
    assert "127.0.0.1:1" in found(shop.add("v2", 2)("doctor"), "labels", "warning")
    shop.put_config("journal", "{")
    shown = shop("doctor", as_json=False, code=4)
    assert "is damaged" in shown.stdout and "Fix: Restore it" in shown.stdout


def test_a_label_that_a_consumers_balancer_avoids(shop3):
    shop3.add(None, 1, metadata={"release": "a"}).add("v2", 2, enabled=False, metadata={"release": "b"})
    (line,) = carrier.split("c" * 12, 1, '{"app":"blade-gateway","avoids_label":"version"}')
    reports = names.consumers("DEFAULT_GROUP", shop3.service)
    Registry(shop3.server).register(reports, "127.0.0.2", 1, metadata={"report": line}, group=names.GROUP)
    wait_until(lambda: "blade-gateway" in shop3("doctor", code=None).stdout, "the report to show")

    assert "set version_key" in found(shop3("doctor", code=4), "labels", "failed")
    assert "blade-gateway" in shop3("promote", "--version", "v2", code=4).stdout
    found(shop3("doctor", "--version-key", "release"), "labels", "ok")


def test_consumers_without_the_companion(shop3):
    apps = py.provider(shop3.server, shop3.service, "v1"), py.consumer(shop3.server, shop3.service)
    with apps[0].start(), apps[1].start():
        assert shop3("doctor").json["message"] == "Ready to switch."
        with py.silent_subscriber(shop3.server, shop3.service):
            run = shop3.add("v1", 1)("doctor")
    assert "it has no companion" in found(run, "consumers", "warning")
    assert "127.0.0.1:1" in found(run, "providers", "warning")


def test_each_route_that_is_not_served_is_named(open_shop):
    shop = open_shop("2.0").add("v1", 1)
    missing = {
        "PATCH /v1/ns/instance": 405,
        "GET /v1/ns/service/subscribers": 404,
        "POST /v1/ns/instance": 501,
    }
    for route, status in missing.items():
        shop.proxy.on(
            lambda r, route=route: f"{r.method} {r.path.removeprefix('/nacos')}" == route, answer(status)
        )
    said = found(shop("doctor", code=3), "routes", "failed")
    for route, status in missing.items():
        assert f"{route.replace(' ', f' http://{shop.server.address}/nacos')} answered {status}" in said
