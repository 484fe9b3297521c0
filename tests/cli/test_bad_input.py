"""Each mistake gets its cause, what does exist, its exit code, and nothing is written."""

import pytest

from testbed.ports import free_port
from tests.cli.shop import at


def test_what_does_not_exist_is_answered_with_what_does(shop):
    shop.add("v1", 1, metadata={"deploy": "blue"}, settle=False).add("v2", 2)
    for arguments, expected in [
        (["--version", "v3"], "v1 (1 of 1 online), v2"),
        (["--version", "blue"], "--version-key deploy"),
        (["--instance", at(9)], at(1)),
        (["--instance", at(1), "--version", "v2"], "of version v2"),
        (["--version", "v1", "--cluster", "GRAY"], "Clusters: DEFAULT"),
        (["--version", "v1", "-s", shop.service[:-1]], f"nearest first: {shop.service}"),
        (["--version", "v1", "-g", "PAY"], "It is in group DEFAULT_GROUP"),
        (["--version", "v1", "-n", "no-such-namespace"], "Namespaces: public"),
    ]:
        assert expected in shop("offline", *arguments, code=4).error
    assert shop.serving() == {1, 2}
    assert shop.config("journal") is None
    assert shop.registry.configs("NACOSCTL", "no-such-namespace") == {}


def test_a_dubbo_name_without_its_trailing_colons_gets_the_right_one(shops, nacos3, service):
    shop = shops(nacos3, f"providers:com.example.{service}::").add("v1", 1)
    assert f"nearest first: {shop.service}" in shop("list", "-s", shop.service.rstrip(":"), code=4).error


def test_addresses_as_people_type_them(shop):
    shop.add("v1", 1)
    address, dead = shop.server.address, f"127.0.0.1:{free_port()}"
    for typed in (
        f" http://{address}/nacos/\n",
        f"{dead},{address}",
        f"http://{address}/nacos/index.html#/login",
    ):
        assert len(shop("list", env={"NACOS_SERVER_ADDR": typed}).json["instances"]) == 1
    assert "not as the Nacos API" in shop("list", "--server", f"http://{address}/wrong", code=3).error


def test_a_console_port_is_explained(shops, servers, service):
    shop = shops(servers("r-nacos"), service)
    assert (
        "console" in shop("status", "--server", shop.server.console_address, code=3).json["error"]["message"]
    )


def test_a_login_that_is_missing_or_wrong(shop3):
    assert "needs a login" in shop3("list", env={"NACOS_USERNAME": "", "NACOS_PASSWORD": ""}, code=3).error
    assert "no password" in shop3("list", env={"NACOS_PASSWORD": ""}, code=2).error
    for wrong in ({"NACOS_PASSWORD": "not-the-password"}, {"NACOS_USERNAME": "nobody"}):
        run = shop3("list", env=wrong, code=3)
        assert "wrong user name or password" in run.error
        assert "not-the-password" not in run.stdout + run.stderr


def test_nothing_listens_at_the_address(nacosctl):
    dead = f"127.0.0.1:{free_port()}"
    assert f"http://{dead}" in nacosctl(None, "orders", "status", "--server", dead, code=3).error
    proxied = nacosctl(
        None, "orders", "status", "--server", dead, env={"HTTP_PROXY": f"http://me:pw@{dead}"}, code=3
    )
    assert "through the proxy 127.0.0.1" in proxied.error
    assert "pw" not in proxied.stderr


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("weight --version v1 -1", "from 0 to 10000"),
        ("weight --version v1 heavy", "a number"),
        ("offline --version v1 --timeout soon", "--timeout must be a duration"),
        ("offline", "--version VERSION or --instance"),
        ("offline --version v1 --version v2", "takes one value"),
        ("rollback --version=", "--version is empty"),
        ("offline --verison v1", "--version"),
        ("-s orders status", "Options go after the command"),
        ("wait --version v1", "--ready and --drained"),
        ("promote --steps 50,10", "must rise"),
        ("promote --require-confirmed --no-wait", "contradict"),
    ],
)
def test_usage_errors_are_json_too_and_need_no_server(nacosctl, arguments, expected):
    run = nacosctl(None, "orders", *arguments.split(), env={"NACOS_SERVER_ADDR": "127.0.0.1:1"}, code=2)
    assert expected in run.error
    assert (run.json["schema"], run.json["ok"]) == (1, False)
    assert "Traceback" not in run.stderr
