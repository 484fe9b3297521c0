import signal

from testbed.process import wait_until
from testbed.proxy import Proxy
from tests.cli.shop import at


def test_status_check_explains_and_guard_once_repairs_only_what_it_may(shop):
    shop.blue_green(new=(3, 4, 5, 6))("promote")
    shop("offline", "--instance", at(5))
    shop("status", "--check")

    shop.console(1, enabled=True).console(6, enabled=False)
    explained = shop("status", "--check", code=9).error
    assert f"{at(1)} is online, but v1 is on standby" in explained
    assert f"{at(6)} is offline, but v2 is live" in explained
    assert at(5) not in explained

    assert at(6) in shop("guard", "--once", code=9).error
    assert shop.serving() == {3, 4}
    shop("online", "--instance", at(6))
    shop("guard", "--once")
    shop("status", "--check")


def test_a_running_guard(shop):
    shop.blue_green()("promote")
    guard = shop.start("guard", as_json=False)
    guard.wait_for("Guarding 1 service")

    shop.registry.update(shop.service, "127.0.0.1", 1, enabled=True)
    guard.wait_for(f"v1 offline: {at(1)}")
    shop.registry.update(shop.service, "127.0.0.1", 4, enabled=False)
    guard.wait_for(f"left as it is: {at(4)}")
    if not shop.hides:
        shop.registry.register(shop.service, "127.0.0.1", 7, version="v2", enabled=False)
        guard.wait_for(f"v2 online: {at(7)}")
    assert shop.serving() - {7} == {3}

    shop("rollback")
    assert shop.serving() == {1, 2}
    guard.process.send_signal(signal.SIGTERM)
    guard.wait(code=143)
    assert guard.stderr.count("offline: ") == 1  # it never fought the rollback


def test_guard_covers_a_namespace_and_never_empties_a_service(shops, nacos3, service):
    one, other, unrecorded = (shops(nacos3, f"{service}-{n}", group=service).blue_green() for n in "abc")
    one("promote", "-s", one.service, "-s", other.service)
    one.console(1, enabled=True)
    other.console(1, enabled=True).remove(3, 4)
    assert other.service in one("guard", "--all", "--once", code=9).error
    assert (one.serving(), other.serving(), unrecorded.serving()) == ({3, 4}, {1}, {1, 2})


def test_guard_reaches_the_last_of_many_services_with_and_without_pushes(shops, nacos3, service):
    many = [shops(nacos3, f"{service}-{number}", group=service) for number in range(10, 30)]
    for shop in many:
        shop.add("v1", 1, settle=False).add("v2", 2, enabled=False, settle=shop is many[-1])
    last = many[-1]
    last("online", "--version", "v1", "--no-wait", "-s", ",".join(shop.service for shop in many))
    last("promote")
    with Proxy(nacos3) as without_grpc:
        for server in nacos3, without_grpc.server:
            last.server = server
            guard = last.start("guard", "--all", as_json=False)
            guard.wait_for("Guarding 20 services")
            last.registry.update(last.service, "127.0.0.1", 1, enabled=True, group=service)
            guard.wait_for(f"{last.service}: v1 offline: {at(1)}")
            guard.process.terminate()
            guard.wait(code=143)
            assert last.serving() == {2}


def test_status_watch_shows_a_change(shop3):
    watch = shop3.blue_green().start("status", "--watch", as_json=False)
    wait_until(lambda: "promote --version v2" in watch.stdout, "the first view")
    shop3("promote")
    wait_until(lambda: "v2 replaced v1" in watch.stdout, "the view to follow")
